"""The rows of a curve as standards with replicates, and the classical tests on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.models.family import Final
from biasreport.models.learner import Learner
from biasreport.models.pipeline import Pipeline
from biasreport.results import LackOfFit
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search

TERM_CHANCE = 0.01
ROUNDING = 1e-13  # of the largest reading: a smaller scatter or miss is none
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
        """Of a learner whose models have one numeric feature."""
        part = learner.training.part
        rows = part.gathered
        x = rows.x[learner.training.encoder.positions[0]]
        rows = rows.take(~np.isnan(x))
        x = x[~np.isnan(x)]
        y = np.log(rows.y) if learner.log_target else rows.y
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
        return float(self.weight.sum() * (ROUNDING * np.abs(self.y).max()) ** 2)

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

    def without(self, left_out: PlacedRows) -> Self:
        """The same, less some rows."""
        kept = ~np.isin(self.rows.index, left_out.index)
        return replace(self, rows=self.rows.take(kept), x=self.x[kept], y=self.y[kept], weight=self.weight[kept])

    @property
    def _known(self) -> np.ndarray:
        return self.rows.y if self.target_is_known else self.x


def with_testable_degrees(learner: Learner) -> Settings:
    """Its settings without the degrees that leave no standard to test them. The lowest always stays."""
    settings = learner.settings
    if settings.degree == "auto":
        return settings
    standards = len(Standards.of(learner).values)
    lowest, *higher = settings.degree
    return settings.changed(degree=(lowest, *(each for each in higher if each + settings.intercept < standards)))


def with_significant_degree(found: Search) -> Search:
    """Selects the highest degree whose own term is significant on the standards' means, or else the lowest."""
    standards, learner = Standards.of(found.learner), found.learner
    x = np.log(standards.x) if learner.transform.inputs[0].log else standards.x
    usable = [degree for degree in found.grid.values(0) if np.isfinite(found.grid.where(0, degree).best.train)]
    lowest, *higher = map(int, usable)
    chances = {degree: _term_chance(standards, x, degree, intercept=learner.settings.intercept) for degree in higher}
    degree = max((degree for degree in higher if chances[degree] < TERM_CHANCE), default=lowest)
    return found.selecting(found.grid.where(0, degree).best)


def _term_chance(standards: Standards, x: np.ndarray, degree: int, *, intercept: bool) -> float:
    """The F test of the highest power. Replicates share their standard's own error, so each mean counts once.

    Means that lie closer to the curve than their replicates allow do so by luck. So the usual test must pass too.
    """
    x, y = standards.means(x), standards.means(standards.y)
    root_weight = np.sqrt(standards.totals(standards.weight))
    scaled = np.interp(x, [x.min(), x.max()], [-1, 1])
    terms = np.polynomial.legendre.legvander(scaled, degree)
    if not intercept:
        terms = terms[:, :-1] * x[:, None]
    spare = len(x) - terms.shape[1]
    if spare < 1:
        return 1
    directions = np.linalg.qr(terms * root_weight[:, None])[0]
    shares = directions.T @ (y * root_weight)
    left = np.square(y * root_weight - directions @ shares).sum()
    on_means = (left, spare)
    on_rows = (left + standards.scatter(standards.weight), spare + standards.repeats)
    return max(
        float(scipy.special.fdtrc(1, freedom, shares[-1] ** 2 / max(squares / freedom, standards.rounding)))
        for squares, freedom in (on_means, on_rows)
    )


def lack_of_fit_test(standards: Standards, final: Pipeline, described: Final) -> LackOfFit | None:
    """None without replicates that scatter, or without a standard to spare."""
    if not described.degrees_of_freedom:
        return None
    spare = len(standards.values) - (standards.fitted_rows - described.degrees_of_freedom)
    scatter = standards.scatter(standards.weight)
    if not standards.repeats or spare < FEWEST_SPARE_STANDARDS or scatter <= standards.rounding:
        return None
    misses = standards.means(standards.y - final.predict_as_fitted(standards.rows.x)[0])
    f = float(standards.totals(standards.weight) @ misses**2 / spare / (scatter / standards.repeats))
    chance = float(scipy.special.fdtrc(spare, standards.repeats, f))
    return LackOfFit(f=f, p=chance, degrees_of_freedom=(spare, standards.repeats))
