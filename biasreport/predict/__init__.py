"""A stored model, applied to files of new rows."""
