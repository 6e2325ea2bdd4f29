"""Environments from Gymnasium and PettingZoo. Both need the `gym` extra."""
