"""A calibration's limits of decision, detection and quantification. For an unweighted line they are DIN 32645's.

They are found on the scale of the readings, as Currie defines them, so they need no slope at 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biasreport.models.intervals import Intervals
from biasreport.models.inverse import Inverse
from biasreport.models.weighting import CurveWeights, StandardWeights
from biasreport.results.calibration import BlankOffset

QUANTIFIABLE = 3  # DIN 32645's k: at the quantification limit, the interval reaches a third of the value
SEARCH_POINTS = 400
SEARCH_ROUNDS = 4
SEARCHED_BEYOND = 100  # times the highest standard
SEARCHED_DECADES = 17
BLANK = np.zeros(1)


class Limits(NamedTuple):
    """The limits. Each is in the feature's units, and infinite if the curve never reaches it."""

    decision: float
    detection: float
    quantification: float


@dataclass(frozen=True)
class LimitFinder:
    """A curve, and what is known of the noise along it."""

    inverse: Inverse
    intervals: Intervals
    alpha: float
    target: str
    formula: CurveWeights | None  # of the weights, in the feature and the target
    standards: StandardWeights | None
    offset: BlankOffset

    def limits(self, readings: int = 1) -> Limits | None:
        """The limits for the mean of so many readings. None if a blank has no place on the curve, or no known noise."""
        inverse, intervals = self.inverse, self.intervals
        if intervals.spread is None or inverse.is_flat or not inverse.follows(0):
            return None
        blank = inverse.curve(BLANK)
        blank_variance = intervals.curve_variance(inverse.as_rows(BLANK), blank) + self.offset.variance

        def margin(x: np.ndarray) -> np.ndarray:
            """By more than this, a sample that holds x is misread in one direction with the chance alpha."""
            return intervals.student(1 - self.alpha) * np.sqrt(self._noise_variance(x) / readings + blank_variance)

        def is_quantified(x: np.ndarray) -> np.ndarray:
            middle = inverse.curve(x)
            variance = self._noise_variance(x) / readings + intervals.curve_variance(inverse.as_rows(x), middle)
            reach = intervals.student(1 - self.alpha / 2) * np.sqrt(variance) / np.abs(inverse.slope(x, middle))
            return np.asarray(x >= QUANTIFIABLE * reach)

        critical = margin(BLANK)
        if not np.isfinite(blank + critical).all():
            return None
        # A blank that reads high is too often detected, and with one that reads low a sample is too often missed.
        high, either = max(self.offset.size, 0), abs(self.offset.size)
        decision = self._lowest(lambda x: np.abs(inverse.curve(x) - blank) >= high + critical)
        detection = self._lowest(lambda x: np.abs(inverse.curve(x) - blank) >= either + critical + margin(x))
        return Limits(decision, detection, quantification=max(self._lowest(is_quantified), detection))

    @cached_property
    def noise_floor(self) -> float:
        """Below this value the noise is taken not to fall: the lowest standard, unless the weights say more."""
        if not self._is_weighted:
            return 0
        if self.formula and np.isfinite(self.formula.at({self.inverse.feature: BLANK})).all():
            return 0
        return max(float(self.standards.values[0]) if self.standards else self.inverse.span[0], 0)

    @property
    def _is_weighted(self) -> bool:
        spread = self.intervals.spread
        return spread is not None and spread.mean_weight is not None

    def _noise_variance(self, x: np.ndarray) -> np.ndarray:
        """The variance of one reading of a sample that holds x. NaN if its weight is unknown."""
        x = np.maximum(x, self.noise_floor)
        rows, middle = self.inverse.as_rows(x), self.inverse.curve(x)
        if not self._is_weighted:
            return self.intervals.noise_variance(rows, middle, None)
        if self.formula and not self.formula.other_columns:
            weight = self.formula.at({self.inverse.feature: x, self.target: self.inverse.pipeline.predict(rows)[0]})
        else:
            weight = self.standards.at(x) if self.standards else x * np.nan
        return np.where(np.isnan(weight), np.nan, self.intervals.noise_variance(rows, middle, weight))

    def _lowest(self, is_enough: Callable[[np.ndarray], np.ndarray]) -> float:
        """The lowest value above 0 of which this holds, before the curve turns."""
        high = SEARCHED_BEYOND * np.abs(self.inverse.span).max()
        low = high / 10**SEARCHED_DECADES
        for _ in range(SEARCH_ROUNDS):
            x = np.geomspace(low, high, SEARCH_POINTS)
            enough = np.flatnonzero(is_enough(x))
            if not len(enough):
                return np.inf
            low, high = x[max(enough[0] - 1, 0)], x[enough[0]]
        return float(high) if self.inverse.follows(high) else np.inf
