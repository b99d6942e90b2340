"""Places to show frames. Each joins a planner to a host."""
