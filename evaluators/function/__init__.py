"""A simulator that is a plain function, and calls the evolved program itself."""
