"""Rows as a family sees them: after the transform, as arrays or as a summary."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.linear.design import Basis, Design
from biasreport.models.linear.summary import Summary
from biasreport.models.memo import cached_property
from biasreport.models.pool import Part
from biasreport.models.response import Response
from biasreport.transforms.encoder import Column, Encoder, OfColumns

ROWS_AT_ONCE = 4096

Extremes = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows of a part, encoded. `x`, `y` and `weight` may be a sample of them, but a summary never is."""

    part: Part
    encoder: Encoder
    columns: list[Column]  # what each row of x is
    response: Response
    gathers: bool  # whether the arrays hold as many rows as may be, or only the pool's small sample
    whole: "Examples | None" = None
    original: "Examples | None" = None  # the same rows before some of their features were made constant

    @property
    def count(self) -> int:
        """How many rows there are in all."""
        return self.part.count

    @property
    def training_set(self) -> "Examples":
        """The rows to learn scaling, knots and the like from: these, or the training set that they are cut from."""
        return self.whole or self

    @property
    def rows(self) -> PlacedRows:
        """The rows behind the arrays."""
        if not self.gathers:
            return self.part.sample
        return self.part.stratified if self.response.is_probability else self.part.gathered

    @cached_property
    def x(self) -> np.ndarray:
        """(columns, rows): numbers, or the indices of levels."""
        return self.encoder.encode(self.rows.x)

    @cached_property
    def y(self) -> np.ndarray:
        """The target, on the scale that is fitted."""
        return self.response.forward(self.rows.y)

    @cached_property
    def weight(self) -> np.ndarray:
        """Each row's weight."""
        return self.rows.weights(self.part.pool.weight_unit)

    def with_targets(self, y: np.ndarray) -> "Examples":
        """The rows behind the arrays, with other targets on the scale that is fitted."""
        rows = replace(self.rows, y=y)
        response = self.response if self.response.link else Response()
        return replace(self, part=self.part.subset(rows), response=response, whole=self.training_set)

    def linearised(self, fitted: np.ndarray, values: dict[Basis, np.ndarray]) -> "WorkingExamples":
        """Under a link, the weighted rows whose least-squares fit is a step of Newton's method from these values."""
        weight = self.weight * self.response.variance(fitted)
        rows = replace(self.rows, y=self.response.working(self.y, fitted), weight=weight * self.part.pool.weight_unit)
        return WorkingExamples(
            self.part.subset(rows),
            self.encoder,
            self.columns,
            Response(),
            self.gathers,
            self.training_set,
            values=values,
            mean_variance=float(weight.sum() / self.weight.sum()),
        )

    def design(self, basis: Basis) -> Design:
        """What turns any rows into a table in this basis."""
        return Design(self.encoder, basis, self.response)

    def summary(self, basis: Basis, weighted: bool = True) -> Summary:
        """A summary of all the rows in this basis."""
        return self.part.summary(self.design(basis), weighted)

    def extremes(self, function: OfColumns) -> Extremes:
        """The lowest and the highest of each value of a hashable, picklable function, over all the rows."""
        pool, units = self.part.pool, self.part.units
        task = partial(_extremes_by_unit, self.encoder, function, len(pool.counts))
        if self.part.listed is not None or pool.is_in_memory:
            values = self.encoder.apply(function, self.part.sample.x)
            return values.min(axis=1), values.max(axis=1)
        low, high = pool.memo.get((self.encoder, function), partial(pool.run, task, _widest, "Finding ranges"))
        return low[units].min(axis=0), high[units].max(axis=0)


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkingExamples(Examples):
    """Rows with the working targets and weights of one step of a fit under a link."""

    values: dict[Basis, np.ndarray]  # of the rows in each basis so far, which all the steps of a fit share
    mean_variance: float  # by which the link has multiplied the weights, on average

    def in_basis(self, basis: Basis) -> np.ndarray:
        """(terms, rows)."""
        if basis not in self.values:
            self.values[basis] = self.encoder.apply(basis.values, self.rows.x)
        return self.values[basis]

    def table(self, basis: Basis, rows: slice, weighted: bool = True) -> np.ndarray:
        """√w·[1, terms, y] of some rows, as (rows, columns)."""
        table = np.vstack([self.in_basis(basis)[:, rows], self.y[rows] - basis.target_centre])
        table *= np.sqrt(self.weight[rows]) if weighted else 1
        return table.T

    def summary(self, basis: Basis, weighted: bool = True) -> Summary:
        return Summary(self.table(basis, slice(None), weighted), self.count)


def _extremes_by_unit(encoder: Encoder, function: OfColumns, units: int, rows: PlacedRows) -> Extremes:
    size = len(encoder.apply(function, rows.x[:, :1]))
    low, high = np.full((units, size), np.inf), np.full((units, size), -np.inf)
    by_unit = np.argsort(rows.unit, kind="stable")
    for first in range(0, len(rows), ROWS_AT_ONCE):
        some = by_unit[first : first + ROWS_AT_ONCE]
        values = encoder.apply(function, rows.x[:, some])
        unit, starts = np.unique(rows.unit[some], return_index=True)
        low[unit] = np.minimum(low[unit], np.minimum.reduceat(values, starts, axis=1).T)
        high[unit] = np.maximum(high[unit], np.maximum.reduceat(values, starts, axis=1).T)
    return low, high


def _widest(a: Extremes, b: Extremes) -> Extremes:
    return np.minimum(a[0], b[0]), np.maximum(a[1], b[1])
