"""A user's own environment as a problem."""
