"""An inventory with lost sales."""
