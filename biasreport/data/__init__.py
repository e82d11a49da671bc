"""Files to typed columns to numbered splits, in chunks."""
