"""Online bin packing."""
