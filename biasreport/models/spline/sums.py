"""Sums of products over rows. A spline is fitted by its normal equations, so it needs no more, and they simply add."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, iadd
from typing import Self

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.examples import Examples, WorkingExamples
from biasreport.models.family import in_batches
from biasreport.models.linear.design import Design
from biasreport.models.linear.grams import TABLE_CELLS
from biasreport.models.linear.roots import SAFE_RCOND
from biasreport.models.linear.summary import SparseArray, Summary, gram_of
from biasreport.models.spline.basis import SplineBasis


@dataclass(frozen=True)
class DenseSums:
    """FᵀF, where F = √w·[1, dense terms, y]. It stands in for a summary of more rows than fit in one table."""

    gram: np.ndarray
    rows: int
    summary: Callable[[], Summary]  # of the same rows, for a cost so small that the sums have lost its digits

    @property
    def mean_weight(self) -> float:
        """The rows' mean weight."""
        return float(self.gram[0, 0]) / self.rows

    def costs(self, betas: np.ndarray) -> np.ndarray:
        """Half the weighted mean squared error of each model in (1 + terms, models)."""
        with_target = np.vstack([betas, -np.ones(betas.shape[1])])
        squares = np.einsum("ij,ij->j", with_target, self.gram @ with_target)
        if (squares < SAFE_RCOND * self.gram[-1, -1]).any():
            return self.summary().costs(betas)
        return squares / (2 * self.gram[0, 0])


@dataclass(frozen=True)
class LevelSums:
    """The weighted products of Z, the indicators of many levels. Those are nearly all 0, and never written out."""

    with_dense: np.ndarray  # ZᵀW[1, dense terms, y]
    with_levels: SparseArray  # ZᵀWZ

    @classmethod
    def of(cls, examples: Examples, basis: SplineBasis) -> "LevelSums":
        """Those of all the rows. One pass over the files serves every part of a pool."""
        part, pool, design = examples.part, examples.part.pool, examples.design(basis.dense)
        if part.is_in_memory:
            return _sums(design, basis, pool.weight_unit, part.sample)
        task = partial(_sums_by_unit, design, basis, pool.weight_unit, pool.counts > 0)
        by_unit = pool.memo.get(examples.design(basis), partial(pool.run, task, _merged, "Summarising"))
        return reduce(add, (sums for unit, sums in sorted(by_unit.items()) if part.units[unit]))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.with_dense + other.with_dense, self.with_levels + other.with_levels)

    def added_squares(self, dense_betas: np.ndarray, level_betas: np.ndarray) -> np.ndarray:
        """For each model, what its levels' effects add to the sum of squared errors of its dense terms."""
        errors_by_level = self.with_dense[:, :-1] @ dense_betas - self.with_dense[:, -1:]
        return np.einsum("ij,ij->j", level_betas, 2 * errors_by_level + self.with_levels @ level_betas)


def dense_sums(examples: Examples, basis: SplineBasis) -> Summary | DenseSums:
    """Rows in memory stay as they are, since all of a search's fits share their table."""
    part, summary = examples.part, partial(examples.summary, basis)
    if isinstance(examples, WorkingExamples):
        tables = (examples.table(basis, some) for some in in_batches(part.count, basis.size, TABLE_CELLS))
        return DenseSums(reduce(iadd, map(gram_of, tables)), part.count, summary)
    if part.is_in_memory:
        return summary()
    return DenseSums(part.pool.grams(examples.design(basis)).total(part.units, basis.size), part.count, summary)


def _sums(design: Design, basis: SplineBasis, weight_unit: float, rows: PlacedRows) -> LevelSums:
    def of_batch(some: PlacedRows) -> LevelSums:
        indicators = basis.sparse_values(design.encoder.encode(some.x))
        weighted = (indicators * some.weights(weight_unit)).tocsr()
        return LevelSums(weighted @ design.table(some), weighted @ indicators.T)

    return reduce(add, (of_batch(rows.take(some)) for some in in_batches(len(rows), design.basis.size)))


def _sums_by_unit(
    design: Design, basis: SplineBasis, weight_unit: float, units: np.ndarray, batch: PlacedRows
) -> dict[int, LevelSums]:
    present = np.unique(batch.unit[units[batch.unit]]).tolist()
    return {unit: _sums(design, basis, weight_unit, batch.take(batch.unit == unit)) for unit in present}


def _merged(earlier: dict[int, LevelSums], later: dict[int, LevelSums]) -> dict[int, LevelSums]:
    for unit, sums in later.items():
        earlier[unit] = earlier[unit] + sums if unit in earlier else sums
    return earlier
