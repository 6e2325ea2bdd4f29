"""A run's results: choosing and testing them, their folder, and reading them back."""
