"""A run while it runs: its progress on a terminal or in a notebook, its results so far, and a callback."""
