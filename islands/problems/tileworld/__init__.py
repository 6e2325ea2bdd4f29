"""The tile-world, in which agents push tiles into holes."""
