"""GNP graphs that start small and grow. Each link draws its target from a few rivals."""
