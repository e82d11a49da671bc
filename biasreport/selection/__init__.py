"""Which model to take: the ladder of steps, the one rule of selection, and the next step."""
