"""Sums of products over rows. A spline is fitted by its normal equations, so it needs no more, and they simply add."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Self, TypeVar

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.examples import Examples, WorkingExamples
from biasreport.models.family import in_batches
from biasreport.models.linear.design import Design
from biasreport.models.linear.summary import SparseArray, Summary, gram_of
from biasreport.models.spline.basis import SplineBasis

TABLE_CELLS = 2**21  # multiplied at once


@dataclass(frozen=True)
class DenseSums:
    """FᵀF, where F = √w·[1, dense terms, y]. It stands in for a summary of more rows than fit in one table."""

    gram: np.ndarray
    rows: int

    def __add__(self, other: Self) -> Self:
        return type(self)(self.gram + other.gram, self.rows + other.rows)

    @property
    def mean_weight(self) -> float:
        """The rows' mean weight."""
        return float(self.gram[0, 0]) / self.rows

    def costs(self, betas: np.ndarray) -> np.ndarray:
        """Half the weighted mean squared error of each model in (1 + terms, models)."""
        with_target = np.vstack([betas, -np.ones(betas.shape[1])])
        squares = np.einsum("ij,ij->j", with_target, self.gram @ with_target)
        return np.maximum(squares, 0) / (2 * self.gram[0, 0])


@dataclass(frozen=True)
class LevelSums:
    """The weighted products of Z, the indicators of many levels. Those are nearly all 0, and never written out."""

    with_dense: np.ndarray  # ZᵀW[1, dense terms, y]
    with_levels: SparseArray  # ZᵀWZ

    @classmethod
    def of(cls, examples: Examples, basis: SplineBasis) -> "LevelSums":
        """Those of all the rows."""
        of_batch = partial(_level_sums, examples.design(basis.dense), basis, examples.part.pool.weight_unit)
        return _summed(examples, of_batch, basis.dense.size, key=("levels", examples.design(basis)))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.with_dense + other.with_dense, self.with_levels + other.with_levels)

    def added_squares(self, dense_betas: np.ndarray, level_betas: np.ndarray) -> np.ndarray:
        """For each model, what its levels' effects add to the sum of squared errors of its dense terms."""
        errors_by_level = self.with_dense[:, :-1] @ dense_betas - self.with_dense[:, -1:]
        return np.einsum("ij,ij->j", level_betas, 2 * errors_by_level + self.with_levels @ level_betas)


Sums = TypeVar("Sums", DenseSums, LevelSums)


def dense_sums(examples: Examples, basis: SplineBasis) -> Summary | DenseSums:
    """Rows in memory stay as they are, since that keeps every digit of a tiny cost."""
    if isinstance(examples, WorkingExamples):
        tables = (examples.table(basis, some) for some in in_batches(examples.count, basis.size, TABLE_CELLS))
        return reduce(add, (DenseSums(gram_of(table), len(table)) for table in tables))
    if examples.part.is_in_memory:
        return examples.summary(basis)
    design = examples.design(basis)
    of_batch = partial(_dense_sums, design, examples.part.pool.weight_unit)
    return _summed(examples, of_batch, basis.size, key=("dense", design))


def _dense_sums(design: Design, weight_unit: float, rows: PlacedRows) -> DenseSums:
    table = design.table(rows)
    table *= np.sqrt(rows.weights(weight_unit))[:, None]
    return DenseSums(gram_of(table), len(rows))


def _level_sums(design: Design, basis: SplineBasis, weight_unit: float, rows: PlacedRows) -> LevelSums:
    indicators = basis.sparse_values(design.encoder.encode(rows.x))
    weighted = (indicators * rows.weights(weight_unit)).tocsr()
    return LevelSums(weighted @ design.table(rows), weighted @ indicators.T)


def _summed(examples: Examples, of_batch: Callable[[PlacedRows], Sums], terms: int, key: Hashable) -> Sums:
    """Adds up all the rows. One pass over the files, remembered by `key`, serves every part of a pool."""
    part, pool = examples.part, examples.part.pool
    of_rows = partial(_in_batches, of_batch, terms)
    if part.is_in_memory:
        return of_rows(part.sample)
    task = partial(_by_unit, of_rows, pool.counts > 0)
    by_unit = pool.memo.get(key, partial(pool.run, task, _merged, "Summarising"))
    return reduce(add, (by_unit[unit] for unit in sorted(by_unit) if part.units[unit]))


def _in_batches(of_batch: Callable[[PlacedRows], Sums], terms: int, rows: PlacedRows) -> Sums:
    return reduce(add, (of_batch(rows.take(some)) for some in in_batches(len(rows), terms, TABLE_CELLS)))


def _by_unit(of_rows: Callable[[PlacedRows], Sums], units: np.ndarray, batch: PlacedRows) -> dict[int, Sums]:
    present = np.unique(batch.unit[units[batch.unit]]).tolist()
    return {unit: of_rows(batch.take(batch.unit == unit)) for unit in present}


def _merged(earlier: dict[int, Sums], later: dict[int, Sums]) -> dict[int, Sums]:
    for unit, sums in later.items():
        earlier[unit] = earlier[unit] + sums if unit in earlier else sums
    return earlier
