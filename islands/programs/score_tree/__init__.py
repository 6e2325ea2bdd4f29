"""Score trees: formulas over the inputs."""
