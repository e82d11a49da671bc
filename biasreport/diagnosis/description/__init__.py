"""The data and the spec, as the results record them."""
