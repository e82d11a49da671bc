"""Rounding to some digits of a range."""

import math

import numpy as np


def step_for(low: float, high: float, digits: int = 2) -> float:
    """The power of ten that keeps this many digits of a range."""
    span = high - low or abs(high) or 1
    return 10.0 ** (math.floor(math.log10(span)) + 1 - digits)


def rounded_to(values: np.ndarray | float, step: float) -> np.ndarray:
    """The nearest multiples of the step."""
    return np.round(np.asarray(values) / step) * step
