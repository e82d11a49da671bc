"""The numbers behind the figures: learning curves, bias and variance, fits and effects."""
