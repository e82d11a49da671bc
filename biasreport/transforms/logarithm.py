"""The logarithm of a feature, and when one is worth trying."""

import numpy as np

SKEWED = 1.0  # the skewness from which a tail is long
CURED = 1.5  # a logarithm must divide the skewness by this much


def logarithm(values: np.ndarray) -> np.ndarray:
    """Takes 0 or less to minus infinity, so that it differs from a gap."""
    return np.log(np.maximum(values, 0))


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
