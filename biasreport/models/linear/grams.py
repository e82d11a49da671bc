"""Keeps one Gram matrix FᵀF per block of rows. They merge by adding, which with many terms is far the quickest way."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.linear.design import Design
from biasreport.models.linear.summary import gram_of

TABLE_CELLS = 2**21  # multiplied at once


@dataclass(frozen=True)
class BlockGrams:
    """A Gram matrix of [1, terms, y] for each unit."""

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
                    _add(grams.unweighted, {unit: gram_of(table)})
                    table *= np.sqrt(rows.weights(weight_unit))[:, None]
                _add(grams.weighted, {unit: gram_of(table)})
        return grams

    @property
    def cells(self) -> int:
        """How many numbers it holds for the weighted rows."""
        return sum(gram.size for gram in self.weighted.values())

    def merged(self, later: Self) -> Self:
        """Adds the later rows, in place."""
        _add(self.weighted, later.weighted)
        _add(self.unweighted, later.unweighted)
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


def _add(totals: dict[int, np.ndarray], more: dict[int, np.ndarray]) -> None:
    for unit, gram in more.items():
        if unit in totals:
            totals[unit] += gram
        else:
            totals[unit] = gram
