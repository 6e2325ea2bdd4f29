"""Genetic Network Programming: programs as graphs."""
