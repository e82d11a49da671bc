"""Two versions of a spec: what changed, what it did, and whether that is real."""
