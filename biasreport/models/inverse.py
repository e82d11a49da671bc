"""A model of one number, read backwards: from a value of the target to the feature that gives it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from biasreport.models.pipeline import Pipeline

POINTS = 2049  # in each table of the curve
NEAREST, FARTHEST = 1e-6, 1e6  # in ranges: how far beyond its ends the curve is followed
FARTHEST_IN_LOGS = 200
FLAT = 1e-13  # of the largest value: a smaller step of the curve has no direction
SLOPE_STEP = 1e-5  # of the distance over which the curve may bend
FINEST_SCALE = 1e-3  # of the range: that distance near 0
SOLVED = 1e-2  # of the slope's step. After so small a step, Newton's method is left with only rounding
MOST_ITERATIONS = 80
AT_THE_END = 1e-9  # of the range
BELOW, WITHIN, ABOVE = -1, 0, 1  # where a value lies against the range


@dataclass(frozen=True)
class Branch:
    """A table of a stretch on which the curve only rises or only falls, sorted by y."""

    x: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> Self:
        """Makes one from its points, in either order."""
        if y[0] > y[-1]:
            x, y = x[::-1], y[::-1]
        return cls(x, np.maximum.accumulate(y))

    def reaches(self, y: np.ndarray) -> np.ndarray:
        """Flags the values that the curve takes here."""
        return (self.y[0] <= y) & (y <= self.y[-1])

    def around(self, y: np.ndarray) -> np.ndarray:
        """For values that it reaches, as (3, values): a guess, an x that gives less, and one that gives more."""
        above = np.searchsorted(self.y, y).clip(1, len(self.y) - 1)
        under, over = self.x[above - 1], self.x[above]
        share = np.nan_to_num((y - self.y[above - 1]) / (self.y[above] - self.y[above - 1]))
        return np.array([under + share * (over - under), under, over])


class Roots(NamedTuple):
    """Where the curve takes some values. `x` is NaN where it does so twice within its range, or nowhere."""

    x: np.ndarray
    slope: np.ndarray  # of the curve as it was fitted
    is_ambiguous: np.ndarray
    side: np.ndarray  # BELOW, WITHIN or ABOVE, also where there is no x; NaN for a gap


@dataclass(frozen=True)
class Inverse:
    """Solves a model whose one input is a number. The feature is always in its own units."""

    pipeline: Pipeline

    @property
    def feature(self) -> str:
        """The name of what is solved for."""
        return self.pipeline.encoder.transform.inputs[0].name

    @cached_property
    def span(self) -> tuple[float, float]:
        """The training range."""
        only = self.pipeline.encoder.transform.inputs[0]
        return (float(np.exp(only.low)), float(np.exp(only.high))) if only.log else (only.low, only.high)

    @property
    def turns(self) -> list[float]:
        """Where the curve changes direction within its range."""
        x, y = self._table
        turns = []
        for n in _turning_points(y):
            near = np.linspace(x[n - 1], x[n + 1], POINTS)
            turns.append(float(near[np.argmax(self.curve(near) * np.sign(y[n] - y[n + 1]))]))
        return turns

    @property
    def is_flat(self) -> bool:
        """Whether the curve is the same throughout its range."""
        return not _directions(self._table[1]).any()

    def follows(self, x: float) -> bool:
        """Whether this is within the range, or where the curve goes on from there without turning."""
        return any(branch.x.min() <= x <= branch.x.max() for branch in [*self._inside, *self._beyond])

    def bounds(self, x: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ends of an interval that reaches so far from x, taken on the scale on which the feature was fitted."""
        if self._is_logged:
            return x * np.exp(-reach / x), x * np.exp(reach / x)
        return x - reach, x + reach

    def as_rows(self, x: np.ndarray) -> np.ndarray:
        """Values of the feature as the pipeline takes them."""
        return np.broadcast_to(x, (len(self.pipeline.encoder.features), len(x)))

    def as_fitted(self, readings: np.ndarray) -> np.ndarray:
        """Values of the target on the scale of `curve`."""
        return self.pipeline.response.as_fitted(readings)

    def curve(self, x: np.ndarray) -> np.ndarray:
        """The model as it was fitted, which may be to the target's logarithm."""
        return self.pipeline.predict_as_fitted(self.as_rows(x))[0]

    def slope(self, x: np.ndarray, middle: np.ndarray) -> np.ndarray:
        """The slope by a central difference, or a one-sided one where the curve ends. `middle` is the curve at x."""
        step = self._step(x)
        left, right = x - step, x + step
        before, after = self.curve(left), self.curve(right)
        slope = (after - before) / (right - left)
        one_sided = np.where(np.isfinite(after), after - middle, middle - before) / step
        return np.where(np.isfinite(slope), slope, one_sided)

    def solve(self, readings: np.ndarray) -> Roots:
        """Finds the feature's value for each reading.

        Beyond the range, the curve is followed from both ends until it turns, and the nearer answer is taken.
        """
        y = self.as_fitted(readings)
        brackets = np.full((3, len(y)), np.nan)
        times_inside = np.zeros(len(y), int)
        for branch in self._inside:
            reached = branch.reaches(y)
            times_inside += reached
            brackets[:, reached] = branch.around(y[reached])
        for branch in self._beyond:
            reached = np.flatnonzero((times_inside == 0) & branch.reaches(y))
            found = branch.around(y[reached])
            is_nearer = ~(self._distance(brackets[0, reached]) < self._distance(found[0]))
            brackets[:, reached[is_nearer]] = found[:, is_nearer]
        is_ambiguous = times_inside > 1
        brackets[0, is_ambiguous] = np.nan
        x, slope = self._refined(y, *brackets)
        side = np.where(np.isnan(x) & ~is_ambiguous, self._side_of_reading(readings), self._side_of(x))
        return Roots(x, slope, is_ambiguous, side)

    def _side_of(self, x: np.ndarray) -> np.ndarray:
        """A value counts as within the range unless it is beyond it by more than rounding."""
        low, high = self.span
        is_outside = self._distance(x) > AT_THE_END * np.minimum(high - low, np.maximum(np.abs(x), self._finest))
        return np.where(is_outside, np.where(x < low, BELOW, ABOVE), WITHIN)

    def _side_of_reading(self, readings: np.ndarray) -> np.ndarray:
        """One that the curve never reaches is above the range if it lies in the direction that the curve takes."""
        first, last = self.pipeline.predict(self.as_rows(self._table[0][[0, -1]]))[0]
        return np.sign(readings - first) * (1 if last >= first else -1)

    def _refined(
        self, y: np.ndarray, x: np.ndarray, under: np.ndarray, over: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Newton's method, which halves the bracket where it would leave it. Most values need one step."""
        slope = np.full(len(y), np.nan)
        left = np.flatnonzero(~np.isnan(x))
        under, over = under[left], over[left]
        for _ in range(MOST_ITERATIONS):
            if not len(left):
                break
            now = x[left]
            middle = self.curve(now)
            slope[left] = self.slope(now, middle)
            excess = middle - y[left]
            newton = np.where(excess == 0, now, now - excess / slope[left])
            under, over = np.where(excess < 0, now, under), np.where(excess < 0, over, now)
            tolerance = SOLVED * self._step(now)
            is_trusted = (np.abs(newton - now) <= tolerance) | ((newton - under) * (newton - over) < 0)
            x[left] = np.where(is_trusted, newton, (under + over) / 2)
            goes_on = np.abs(x[left] - now) > tolerance
            left, under, over = left[goes_on], under[goes_on], over[goes_on]
        return x, slope

    def _distance(self, x: np.ndarray) -> np.ndarray:
        low, high = self.span
        return np.maximum(np.maximum(low - x, x - high), 0)

    def _step(self, x: np.ndarray) -> np.ndarray:
        """Standards often span decades, and their curve bends the more sharply the nearer it is to 0."""
        low, high = self.span
        return SLOPE_STEP * np.minimum(np.maximum(np.abs(x), self._finest), high - low + self._distance(x))

    @property
    def _is_logged(self) -> bool:
        return self.pipeline.encoder.transform.inputs[0].log

    @property
    def _finest(self) -> float:
        low, high = self.span
        return 0 if self._is_logged else FINEST_SCALE * (high - low)

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        """The curve within its range: at even steps, and at even ratios if no value is negative."""
        low, high = self.span
        x = np.linspace(low, high, POINTS)
        if low >= 0:
            x = np.union1d(x, np.geomspace(low or NEAREST * high, high, POINTS))
            x = x[np.append(True, np.diff(x) > SOLVED * self._step(x[1:]))]  # between near twins, rounding has a say
        y = self.curve(x)
        return x[np.isfinite(y)], y[np.isfinite(y)]

    @cached_property
    def _inside(self) -> list[Branch]:
        x, y = self._table
        cuts = [0, *_turning_points(y), len(x) - 1]
        return [Branch.of(x[first : last + 1], y[first : last + 1]) for first, last in pairwise(cuts)]

    @cached_property
    def _beyond(self) -> list[Branch]:
        x, y = self._table
        directions = _directions(y)
        directions = directions[directions != 0]
        if not len(directions):
            return []
        return [self._continued(x[0], -1, -directions[0]), self._continued(x[-1], 1, directions[-1])]

    def _continued(self, end: float, side: int, direction: float) -> Branch:
        """Follows the curve outwards from one end, for as long as it keeps its direction."""
        low, high = self.span
        if self._is_logged:
            x = end * np.exp(side * np.append(0, np.geomspace(NEAREST, FARTHEST_IN_LOGS, POINTS)))
        else:
            x = end + side * (high - low) * np.append(0, np.geomspace(NEAREST, FARTHEST, POINTS))
            if side * end < 0:  # many formulas end at 0, so it is approached closely
                x = np.union1d(x, end * np.append(0, np.geomspace(NEAREST, 1, POINTS)))[::side]
        y = self.curve(x)
        keeps_on = (direction * np.diff(y) >= -FLAT * np.abs(y[:-1])) & np.isfinite(y[1:])
        points = 1 + int(np.argmin(np.append(keeps_on, False)))
        if points == 1:
            return Branch.of(x[[0, 0]], y[[0, 0]])
        return Branch.of(x[:points], y[:points])


def _directions(y: np.ndarray) -> np.ndarray:
    """For each step of a table: 1 up, −1 down, or 0."""
    steps = np.diff(y)
    return np.sign(steps) * (np.abs(steps) > FLAT * np.abs(y).max(initial=0))


def _turning_points(y: np.ndarray) -> np.ndarray:
    directions = _directions(y)
    moving = np.flatnonzero(directions)
    return moving[1:][np.diff(directions[moving]) != 0]
