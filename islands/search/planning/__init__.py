"""Where there are few situations: explore them, plan in a model of them, and fit graphs to the plan."""
