"""The views and exported policies of the rule pool's controllers."""
