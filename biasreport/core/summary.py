"""Summaries of rows. A fit and its cost depend on rows only through FᵀF, where F = √w·[1, terms, y].

So any matrix with the same FᵀF stands for those rows: summaries merge by stacking, and shrink to a triangle.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import lapack

from biasreport.core.basis import Basis
from biasreport.core.terms import DENSE_TERMS

SAFE_RCOND = 1e-8  # then a Gram matrix keeps eight digits of every sum of squares
_FEW_COLUMNS = 16


def triangle(matrix: np.ndarray) -> np.ndarray:
    """R with RᵀR = matrixᵀmatrix: by Cholesky where that is shown to be safe, else by QR."""
    rows, columns = matrix.shape
    if rows >= 2 * columns > 2 * _FEW_COLUMNS:
        gram = matrix.T @ matrix
        norms = np.sqrt(gram.diagonal())
        gram /= np.outer(norms, norms)
        upper, failed = lapack.dpotrf(gram.T)
        if not failed and lapack.dpocon(upper, np.abs(gram).sum(0).max())[0] > SAFE_RCOND:
            return upper * norms
    if not matrix.size:
        return matrix[:0]
    return upper_part(lapack.dgeqrf(matrix, lwork=32 * columns)[0][:columns])


@lru_cache(maxsize=256)
def _upper_mask(rows: int, columns: int) -> np.ndarray:
    return ~np.tri(rows, columns, -1, bool)


def upper_part(packed: np.ndarray) -> np.ndarray:
    """As np.triu, which on a small matrix takes longer than its QR."""
    return np.where(_upper_mask(*packed.shape), packed, 0) if len(packed) <= DENSE_TERMS else np.triu(packed)


def compact(factor: np.ndarray, once: bool = False) -> np.ndarray:
    """Shrinks a factor where that saves more than it costs. A wide one that is used only `once` must be far taller."""
    rows, columns = factor.shape
    return triangle(factor) if rows >= (20 if once and columns > DENSE_TERMS else 2) * columns else factor


@dataclass(frozen=True)
class Summary:
    factor: np.ndarray  # (any number of rows, 1 + terms + 1)
    rows: int

    @cached_property
    def mean_weight(self) -> float:
        return float(self.factor[:, 0] @ self.factor[:, 0]) / self.rows

    @property
    def normalised(self) -> Self:
        """With weights of mean 1."""
        weight = self.mean_weight
        return self if abs(weight - 1) < 1e-14 else type(self)(self.factor / np.sqrt(weight), self.rows)

    @cached_property
    def centred(self) -> tuple[np.ndarray, np.ndarray]:
        """The means of all columns but the first, and a factor of their deviations, by one Householder reflection."""
        ones, rest = self.factor[:, 0], self.factor[:, 1:]
        if not ones[1:].any():
            return rest[0] / ones[0], rest[1:]
        norm = np.copysign(np.linalg.norm(ones), ones[0])
        sums = ones @ rest
        # Column by column in memory, which is how a sparse map multiplies it without a copy.
        deviations = np.outer((sums / norm + rest[0]) / -(norm + ones[0]), ones[1:]).T
        deviations += rest[1:]
        return sums / norm**2, deviations

    @property
    def mean_target(self) -> float:
        return float(self.factor[:, 0] @ self.factor[:, -1]) / (self.rows * self.mean_weight)

    def up_to(self, terms: int) -> Self:
        if terms + 2 == self.factor.shape[1]:
            return self
        return type(self)(
            compact(np.column_stack([self.factor[:, : terms + 1], self.factor[:, -1]]), once=True), self.rows
        )

    def mean_square(self, differences: np.ndarray) -> np.ndarray:
        """Half the weighted mean square of polynomials, given as (1 + terms, polynomials)."""
        return self._halved_mean(self.factor[:, : len(differences)] @ differences)

    def costs(self, betas: np.ndarray) -> np.ndarray:
        """Half the weighted mean squared error of each model in (1 + terms, models)."""
        return self._halved_mean(self.factor[:, : len(betas)] @ betas - self.factor[:, -1:])

    def _halved_mean(self, errors: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->j", errors, errors) / (2 * self.rows * self.mean_weight)


@dataclass(frozen=True)
class Blocks:
    """A factor for each unit of rows. `plain` has the same without weights, for scaling, if there are weights."""

    weighted: dict[int, np.ndarray]
    plain: dict[int, np.ndarray]
    rows: Counter[int]

    def merged(self, later: Self) -> Self:
        for own, more in ((self.weighted, later.weighted), (self.plain, later.plain)):
            for unit, factor in more.items():
                # Left to grow a little, since a small factorisation costs mostly its calls.
                stacked = np.vstack([own[unit], factor]) if unit in own else factor
                own[unit] = triangle(stacked) if len(stacked) > max(2 * stacked.shape[1], 150) else stacked
        self.rows.update(later.rows)
        return self

    def shrink(self) -> None:
        for factors in (self.weighted, self.plain):
            for unit, factor in factors.items():
                factors[unit] = compact(factor)


def summarise(basis: Basis, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None, unit: np.ndarray) -> Blocks:
    order = np.argsort(unit.astype(np.int16), kind="stable")
    columns = len(basis.terms.factors) + 1
    step = max(2**18 // columns, 12 * columns)  # rows whose table stays in the processor's cache, if it can
    blocks = Blocks({}, {}, Counter())
    for rows in (order[start : start + step] for start in range(0, len(order), step)):
        table, units = basis.table(x.take(rows, axis=1), y[rows]), unit[rows]
        weighted = table if weight is None else table * np.sqrt(weight[rows, None])
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(units)) + 1).tolist(), len(rows)]):
            each = int(units[start])
            plain = {} if weight is None else {each: compact(table[start:stop])}
            blocks.merged(Blocks({each: compact(weighted[start:stop])}, plain, Counter({each: stop - start})))
    return blocks
