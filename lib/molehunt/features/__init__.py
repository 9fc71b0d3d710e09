"""Events to user-days."""
