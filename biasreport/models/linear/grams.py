"""Keeps one square matrix per block of rows, for many terms: the Gram matrix FᵀF or, where that is unsafe, F's R."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.models.linear.design import Design
from biasreport.models.linear.summary import BLOCK_SIZE, gram_of

TABLE_CELLS = 2**21  # multiplied at once


@dataclass(frozen=True)
class BlockGrams:
    """A Gram matrix of [1, terms, y] for each unit. They merge by adding, which is far the quickest way."""

    design: Design
    weighted: dict[int, np.ndarray]
    unweighted: dict[int, np.ndarray]  # empty if there are no weights

    @classmethod
    def of_batch(cls, design: Design, units: np.ndarray, weight_unit: float, batch: PlacedRows) -> Self:
        """Those of a batch's rows that are in these units."""
        grams, step = cls(design, {}, {}), TABLE_CELLS // design.basis.size
        for unit in np.unique(batch.unit[units[batch.unit]]).tolist():
            own = np.flatnonzero(batch.unit == unit)
            for first in range(0, len(own), step):
                rows = batch.take(own[first : first + step])
                table = design.table(rows)
                if rows.weight is not None:
                    grams.unweighted[unit] = cls._with_rows(grams.unweighted.get(unit), table)
                    table *= np.sqrt(rows.weights(weight_unit))[:, None]
                grams.weighted[unit] = cls._with_rows(grams.weighted.get(unit), table)
        return grams

    @property
    def cells(self) -> int:
        """How many numbers it holds for the weighted rows."""
        return sum(gram.size for gram in self.weighted.values())

    def merged(self, later: Self) -> Self:
        """Adds the later rows, in place."""
        for own, more in ((self.weighted, later.weighted), (self.unweighted, later.unweighted)):
            for unit, matrix in more.items():
                own[unit] = self._added(own[unit], matrix) if unit in own else matrix
        return self

    def total(self, units: np.ndarray, terms: int, weighted: bool = True) -> np.ndarray:
        """That of these units together, for the target and the first `terms` functions of the basis."""
        grams = self.weighted if weighted else self.unweighted or self.weighted
        kept = np.append(np.arange(terms), -1)
        total = np.zeros((terms + 1, terms + 1))
        for unit in sorted(grams):
            if units[unit]:
                total += grams[unit] if terms == self.design.basis.size else grams[unit][np.ix_(kept, kept)]
        return total

    @staticmethod
    def _with_rows(total: np.ndarray | None, table: np.ndarray) -> np.ndarray:
        return gram_of(table) if total is None else np.add(total, gram_of(table), out=total)

    @staticmethod
    def _added(total: np.ndarray, more: np.ndarray) -> np.ndarray:
        return np.add(total, more, out=total)


class BlockTriangles(BlockGrams):
    """The same with QR's triangle for each unit, which keeps the digits of terms that nearly repeat each other."""

    def total(self, units: np.ndarray, terms: int, weighted: bool = True) -> np.ndarray:
        triangles = self.weighted if weighted else self.unweighted or self.weighted
        first, *others = (triangles[unit] for unit in sorted(triangles) if units[unit])
        return reduce(self._added, others, first.copy(order="F"))[:, np.append(np.arange(terms), -1)]

    @staticmethod
    def _with_rows(total: np.ndarray | None, table: np.ndarray) -> np.ndarray:
        columns = table.shape[1]
        return _stacked_qr(np.zeros((columns, columns), order="F") if total is None else total, table, 0)

    @staticmethod
    def _added(total: np.ndarray, more: np.ndarray) -> np.ndarray:
        return _stacked_qr(total, more, len(more))


def _stacked_qr(upper: np.ndarray, below: np.ndarray, triangular_rows: int) -> np.ndarray:
    """R of a triangle over another matrix, in the triangle's place. It skips the zeros of both."""
    block_size = min(2 * BLOCK_SIZE, len(upper))
    return scipy.linalg.lapack.dtpqrt(triangular_rows, block_size, upper, below, overwrite_a=True)[0]
