"""What `points: false` means for a model: nothing is learned from a few rows, and no row's own value is kept."""

import math
from dataclasses import dataclass

import numpy as np

from biasreport.transforms.rounding import rounded_to, step_for

FEWEST_PRIVATE_ROWS = 5
PRIVATE_DIGITS = 3  # of a range, for the knots and cuts of a model
SURE_DECIMALS = 6  # of a quotient, since 0.3 / 0.1 is not quite 3


@dataclass(frozen=True)
class Privacy:
    """The least counts and the rounding that a run keeps to. Where rows may be shown, it changes nothing."""

    hides_rows: bool

    @property
    def fewest_rows(self) -> int:
        """How many rows must stand behind a level, a leaf or a sum that is stored."""
        return FEWEST_PRIVATE_ROWS if self.hides_rows else 1

    def rounded(self, values: np.ndarray | float, low: float, high: float, digits: int = 2) -> np.ndarray:
        """Rounds values that may be those of single rows to so many digits of their range."""
        return rounded_to(values, step_for(low, high, digits)) if self.hides_rows else np.asarray(values)

    def widened(self, low: float, high: float) -> tuple[float, float]:
        """Gives a round range that holds this one and shares neither end with it, since an end is a row's value."""
        if not self.hides_rows:
            return low, high
        step = step_for(low, high)
        low_steps = round(low / step, SURE_DECIMALS)
        high_steps = round(high / step, SURE_DECIMALS)
        return (math.ceil(low_steps) - 1) * step, (math.floor(high_steps) + 1) * step
