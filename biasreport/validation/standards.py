"""The rows of a curve as standards with replicates, and the classical test for lack of fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.models.learner import FinalModel, Learner
from biasreport.models.pipeline import Pipeline
from biasreport.results import LackOfFit

READING_ROUNDING = 1e-13  # of the largest reading: a smaller scatter or miss is none
FEWEST_SPARE_STANDARDS = 0.5  # a spline spends a fraction of one


@dataclass(frozen=True)
class Standards:
    """The final model's training rows. Those that share a known value are the replicates of one standard."""

    rows: PlacedRows
    x: np.ndarray  # the feature, in its own units
    y: np.ndarray  # the target, on the scale that is fitted
    weight: np.ndarray
    fitted_rows: int  # of which a very large table gives only a sample
    target_is_known: bool  # only the target repeats, so the feature is what was read

    @classmethod
    def of(cls, learner: Learner) -> Self:
        """Takes them from a learner whose models have one numeric feature."""
        part = learner.training.part
        rows = part.gathered
        x = rows.x[learner.training.encoder.positions[0]]
        rows = rows.take(~np.isnan(x))
        x = x[~np.isnan(x)]
        y = learner.response.forward(rows.y)
        target_is_known = rows.group is not None and np.array_equal(rows.group, rows.y) and bool(np.any(x != rows.y))
        return cls(rows, x, y, rows.weights(part.pool.weight_unit), part.count, target_is_known)

    @cached_property
    def values(self) -> np.ndarray:
        """The known values, in rising order."""
        return np.unique(self._known)

    @cached_property
    def index(self) -> np.ndarray:
        """Each row's standard."""
        return np.searchsorted(self.values, self._known)

    @property
    def repeats(self) -> int:
        """How many rows repeat an earlier one's feature: the degrees of freedom of their scatter."""
        return 0 if self.target_is_known else len(self.x) - len(self.values)

    @property
    def rounding(self) -> float:
        """A weighted sum of squares that rounding alone could give."""
        return float(self.weight.sum() * (READING_ROUNDING * np.abs(self.y).max()) ** 2)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Each standard's sum of a value of its rows."""
        return np.bincount(self.index, values)

    def means(self, values: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        """Each standard's weighted mean, by default with the rows' own weights."""
        weight = self.weight if weight is None else weight
        return self.totals(weight * values) / self.totals(weight)

    def scatter(self, weight: np.ndarray) -> float:
        """The weighted sum of squares of the readings around their standards' means."""
        return float(weight @ (self.y - self.means(self.y, weight)[self.index]) ** 2)

    def misses(self, curve: Pipeline) -> float:
        """The weighted sum of squares of the standards' means around a curve."""
        distances = self.means(self.y - curve.predict_as_fitted(self.rows.x)[0])
        return float(self.totals(self.weight) @ distances**2)

    def directions(self, curve: Pipeline) -> np.ndarray | None:
        """How a curve's parameters move it at these rows, as (directions, rows), if that is known at every one."""
        directions = curve.predictor.error_directions(curve.encoder.encode(self.rows.x))
        return directions if directions is not None and np.isfinite(directions).all() else None

    def p_value_of_gain(self, gain: float, spent: int, misses: float, spare: int) -> float:
        """The F test of a curve that has `misses` and standards to `spare`, and spent parameters to gain on another.

        Replicates share their standard's own error, so each mean counts once. But means that lie closer to the curve
        than their replicates allow do so by luck, so the usual test on single readings must pass too.
        """
        if spare < 1 or not gain > 0:
            return 1
        on_means, on_rows = (misses, spare), (misses + self.scatter(self.weight), spare + self.repeats)
        return max(
            float(scipy.special.fdtrc(spent, freedom, gain / spent / max(squares / freedom, self.rounding)))
            for squares, freedom in (on_means, on_rows)
        )

    def without(self, left_out: PlacedRows) -> Self:
        """The same, less some rows."""
        kept = ~np.isin(self.rows.index, left_out.index)
        return replace(self, rows=self.rows.take(kept), x=self.x[kept], y=self.y[kept], weight=self.weight[kept])

    @property
    def _known(self) -> np.ndarray:
        return self.rows.y if self.target_is_known else self.x


def lack_of_fit_test(standards: Standards, final: FinalModel) -> LackOfFit | None:
    """None without replicates that scatter, or without a standard to spare."""
    freedom = final.stored.degrees_of_freedom
    if not freedom:
        return None
    spare = len(standards.values) - (standards.fitted_rows - freedom)
    scatter = standards.scatter(standards.weight)
    if not standards.repeats or spare < FEWEST_SPARE_STANDARDS or scatter <= standards.rounding:
        return None
    f = standards.misses(final.pipeline) / spare / (scatter / standards.repeats)
    p_value = float(scipy.special.fdtrc(spare, standards.repeats, f))
    return LackOfFit(f=f, p=p_value, degrees_of_freedom=(spare, standards.repeats))
