"""Result tables: reading them as tools and people write them, and building them by training models."""
