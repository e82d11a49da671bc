"""The summaries of all units, from which that of any training set, subset or resample is made."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from biasreport.core.basis import Basis
from biasreport.core.summary import Summary, compact

_CELLS_REMEMBERED = 2**20


@dataclass(frozen=True)
class Summaries:
    """The factors of all units, stacked. With few rows, these are the rows themselves, in file order."""

    basis: Basis
    factor: np.ndarray
    plain: np.ndarray | None  # the same without weights, if there are weights
    unit: np.ndarray  # for each row of the factor
    rows: np.ndarray  # how many rows of data it stands for
    draw: np.ndarray  # what it is resampled with: its own row, its group or its block
    _known: dict[tuple[bytes, bool], Summary] = field(default_factory=dict, init=False)

    def at(self, degree: int) -> Self:
        basis = self.basis.at(degree)
        if basis == self.basis:
            return self
        columns = np.append(np.arange(basis.terms.count() + 1), -1)
        plain = None if self.plain is None else self.plain[:, columns]
        return replace(self, basis=basis, factor=self.factor[:, columns], plain=plain)

    def pick(self, which: np.ndarray, times: np.ndarray | None = None, plain: bool = False) -> Summary:
        """A summary of these rows of the factor, each taken once, or `times` times."""
        factor = (self.plain if plain and self.plain is not None else self.factor)[which]
        if times is None:
            return Summary(compact(factor, once=True), round(self.rows[which].sum()))
        factor *= np.sqrt(times)[:, None]
        return Summary(compact(factor, once=True), round(self.rows[which] @ times))

    def of(self, units: np.ndarray, plain: bool = False) -> Summary:
        key = np.packbits(units).tobytes(), plain and self.plain is not None
        summary = self._known.get(key) or self.pick(units[self.unit], plain=plain)
        if summary.factor.size * (len(self._known) + 1) <= _CELLS_REMEMBERED:
            self._known[key] = summary
        return summary
