"""Genetic programming: programs as trees."""
