"""When a logarithm is worth trying."""

import numpy as np

SKEWED = 1.0
CURED = 1.5  # a logarithm must divide the skewness by this much


def skewness(values: np.ndarray) -> float:
    """The third standardised moment, in any units."""
    scaled = values / np.abs(values).max()
    deviations = scaled - scaled.mean()
    squares = deviations * deviations
    return float(np.mean(squares * deviations) / np.mean(squares) ** 1.5)


def has_long_tail(positive: np.ndarray, skewed: float = SKEWED) -> bool:
    """Whether these values have a long upper tail that a logarithm takes away."""
    values = positive[~np.isnan(positive)]
    return skewness(values) > max(skewed, CURED * abs(skewness(np.log(values))))
