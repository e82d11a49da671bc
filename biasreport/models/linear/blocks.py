"""Keeps one summary per block of rows. Any training set's summary is a merge of these."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.models.linear.design import Design
from biasreport.models.linear.summary import (
    MANY_COLUMNS,
    PROBED_ROWS,
    SparseArray,
    Summary,
    as_sparse,
    compact,
    dense_factor,
    is_sparse,
    triangle,
)

CACHED_CELLS = 2**17  # a table of this size stays in the processor's cache
FEWEST_ROWS_PER_COLUMN = 12  # in one step, so that shrinking it is worth while
LOOSE_ROWS = 150  # a factor is left to grow to this, since a small factorisation costs mostly its calls


@dataclass(frozen=True)
class BlockSummaries:
    """The factors of all blocks, stacked. For rows that are in memory, these are the rows themselves."""

    design: Design
    weighted: np.ndarray | SparseArray
    unweighted: np.ndarray | SparseArray  # the same array, if there are no weights
    unit: np.ndarray  # for each row of the factors

    @classmethod
    def of_rows(cls, design: Design, rows: PlacedRows, weight_unit: float) -> Self:
        """With each row as a block of its own."""
        table = _table_to_keep(design, rows)
        return cls(design, _weighted(table, rows, weight_unit), table, rows.unit)

    @property
    def cells(self) -> int:
        """How many numbers it holds for the weighted rows."""
        return self.weighted.size

    def narrowed(self, design: Design) -> Self:
        """The same in a design that its own starts with."""
        if design.basis.size == self.design.basis.size:
            return self
        columns = np.append(np.arange(design.basis.size), -1)
        weighted = self.weighted[:, columns]
        unweighted = weighted if self.unweighted is self.weighted else self.unweighted[:, columns]
        return replace(self, design=design, weighted=weighted, unweighted=unweighted)

    def merge(self, units: np.ndarray | None, rows: int, weighted: bool) -> Summary:
        """The summary of these units, or of all, which have this many rows."""
        factor = self.weighted if weighted else self.unweighted
        own = factor if units is None or units[self.unit].all() else _flagged_rows(factor, units[self.unit])
        return Summary(own if isinstance(own, np.ndarray) else dense_factor(own), rows)


@dataclass(frozen=True)
class GrowingSummaries:
    """A factor for each unit, while a pass over the rows is adding to them."""

    weighted: dict[int, np.ndarray]
    unweighted: dict[int, np.ndarray]  # empty if there are no weights
    rows: Counter[int]

    def merged(self, later: Self) -> Self:
        """Adds the later rows, in place."""
        for own, more in ((self.weighted, later.weighted), (self.unweighted, later.unweighted)):
            for unit, factor in more.items():
                stacked = np.vstack([own[unit], factor]) if unit in own else factor
                is_tall = len(stacked) > max(2 * stacked.shape[1], LOOSE_ROWS)
                own[unit] = triangle(stacked) if is_tall else stacked
        self.rows.update(later.rows)
        return self

    def finished(self, design: Design) -> BlockSummaries:
        """Stacks the factors, and empties itself so that they are not held twice."""
        units = sorted(self.rows)
        factors = [compact(self.weighted.pop(unit)) for unit in units]
        weighted = unweighted = np.vstack(factors)
        if self.unweighted:
            unweighted = np.vstack([compact(self.unweighted.pop(unit)) for unit in units])
        return BlockSummaries(design, weighted, unweighted, np.repeat(units, [len(each) for each in factors]))


def summarise(design: Design, units: np.ndarray, weight_unit: float, batch: PlacedRows) -> GrowingSummaries:
    """The summaries of those of a batch's rows that are in these units."""
    wanted = np.flatnonzero(units[batch.unit])
    by_unit = wanted[np.argsort(batch.unit[wanted].astype(np.int16), kind="stable")]
    columns = design.basis.size + 1
    step = max(CACHED_CELLS // columns, FEWEST_ROWS_PER_COLUMN * columns)
    summaries = GrowingSummaries({}, {}, Counter())
    for first in range(0, len(by_unit), step):
        rows = batch.take(by_unit[first : first + step])
        table = design.table(rows)
        weighted = _weighted(table, rows, weight_unit)
        unit_starts = (np.flatnonzero(np.diff(rows.unit)) + 1).tolist()
        for start, stop in pairwise([0, *unit_starts, len(rows)]):
            unit = int(rows.unit[start])
            unweighted = {} if weighted is table else {unit: compact(table[start:stop])}
            own = GrowingSummaries({unit: compact(weighted[start:stop])}, unweighted, Counter({unit: stop - start}))
            summaries.merged(own)
    return summaries


def _table_to_keep(design: Design, rows: PlacedRows) -> np.ndarray | SparseArray:
    """One that is tall and nearly all zeros is made a little at a time, and kept sparse."""
    size = design.basis.size
    is_large = MANY_COLUMNS < size < len(rows) / 2
    if not is_large or not is_sparse(design.table(rows.take(slice(None, None, len(rows) // PROBED_ROWS)))):
        return design.table(rows)
    step = CACHED_CELLS // size
    batches = (rows.take(slice(first, first + step)) for first in range(0, len(rows), step))
    return scipy.sparse.vstack([as_sparse(design.table(batch).T).T for batch in batches], format="csr")


def _flagged_rows(table: np.ndarray | SparseArray, flags: np.ndarray) -> np.ndarray | SparseArray:
    """A table that lies column by column in memory stays so, since turning it takes longer than a small fit."""
    if isinstance(table, np.ndarray) and table.flags.f_contiguous:
        return table.T.compress(flags, axis=1).T
    return table[flags]


def _weighted(table: np.ndarray | SparseArray, rows: PlacedRows, weight_unit: float) -> np.ndarray | SparseArray:
    if rows.weight is None:
        return table
    weighted = table * np.sqrt(rows.weights(weight_unit))[:, None]
    return weighted if isinstance(weighted, np.ndarray) else weighted.tocsr()
