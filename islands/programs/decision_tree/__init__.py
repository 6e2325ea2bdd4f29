"""Decision trees: judgments and sequences inside, actions at the leaves."""
