"""Task allocation: workers accept or reject machine-learning tasks, whose outcomes come from a table."""
