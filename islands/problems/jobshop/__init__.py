"""Dispatching in a dynamic job shop."""
