"""Summaries of rows. A linear fit and its cost depend on rows only through FᵀF, where F = √w·[1, terms, y].

So any matrix with the same FᵀF stands for those rows: summaries merge by stacking, and shrink to a triangle.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import scipy

from biasreport.models.linear.roots import safe_root
from biasreport.models.memo import cached_property

FEW_CELLS = 4000  # up to here, QR is as quick as Cholesky
MANY_COLUMNS = 300
VERY_TALL = 20  # rows a column
SPARSE_SHARE = 0.06  # of the cells are not zero
PROBED_ROWS = 50
BLOCK_SIZE = 32  # of LAPACK's work arrays

SparseArray = Any  # of SciPy


def is_sparse(matrix: np.ndarray) -> bool:
    """Whether it is wide and nearly all zeros, as the indicators of many levels are."""
    if matrix.shape[1] <= MANY_COLUMNS or not len(matrix):
        return False
    some = matrix[:: len(matrix) // PROBED_ROWS + 1]
    return bool(np.count_nonzero(some) < SPARSE_SHARE * some.size)


def as_sparse(matrix: np.ndarray) -> SparseArray:
    """The same matrix. SciPy's own conversion takes several times as long."""
    rows, columns = np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1])
    return scipy.sparse.csr_array((matrix[rows, columns], (rows, columns)), matrix.shape)


def gram_of(matrix: np.ndarray | SparseArray) -> np.ndarray:
    """The products of its columns, matrixᵀmatrix."""
    if isinstance(matrix, np.ndarray) and not is_sparse(matrix):
        return matrix.T @ matrix
    sparse = as_sparse(matrix) if isinstance(matrix, np.ndarray) else matrix
    return (sparse.T @ sparse).toarray()


def dense_factor(table: SparseArray) -> np.ndarray:
    """A dense matrix that stands for a sparse table, which is never written out whole if it is tall."""
    rows, columns = table.shape
    if rows >= 2 * columns and (upper := _safe_cholesky(table)) is not None:
        return upper
    factor = np.zeros((0, columns))
    for first in range(0, rows, 2 * columns):
        factor = np.vstack([compact(factor), table[first : first + 2 * columns].toarray()])
    return compact(factor)


def triangle(matrix: np.ndarray) -> np.ndarray:
    """R with RᵀR = matrixᵀmatrix: by Cholesky where that is shown to be safe, else by QR."""
    rows, columns = matrix.shape
    if matrix.size > FEW_CELLS and rows >= 2 * columns and (upper := _safe_cholesky(matrix)) is not None:
        return upper
    if not matrix.size:
        return matrix[:0]
    packed = scipy.linalg.lapack.dgeqrf(matrix, lwork=BLOCK_SIZE * columns)[0]
    return upper_part(packed[:columns])


def _safe_cholesky(matrix: np.ndarray | SparseArray) -> np.ndarray | None:
    gram = gram_of(matrix)
    has_underflowed = abs(matrix[:, np.flatnonzero(gram.diagonal() == 0)]).sum()
    return None if has_underflowed else safe_root(gram, lambda: matrix)


@lru_cache(maxsize=256)
def _upper_mask(rows: int, columns: int) -> np.ndarray:
    return ~np.tri(rows, columns, -1, bool)


def upper_part(packed: np.ndarray) -> np.ndarray:
    """As np.triu, which on a small matrix takes longer than its QR."""
    if len(packed) > MANY_COLUMNS:
        return np.triu(packed)
    return np.where(_upper_mask(*packed.shape), packed, 0)


def compact(factor: np.ndarray, used_once: bool = False) -> np.ndarray:
    """Shrinks a factor to a triangle, where it is tall enough for that to save more than it costs."""
    rows, columns = factor.shape
    if rows < 2 * columns:
        return factor
    if not used_once or columns <= MANY_COLUMNS or rows >= VERY_TALL * columns:
        return triangle(factor)
    upper = _safe_cholesky(factor) if is_sparse(factor) else None
    return factor if upper is None else upper


@dataclass(frozen=True)
class Summary:
    """A matrix that stands for some rows in every linear fit and cost."""

    factor: np.ndarray  # (any number of rows, 1 + terms + 1)
    rows: int

    @cached_property
    def mean_weight(self) -> float:
        """The rows' mean weight."""
        return float(self.factor[:, 0] @ self.factor[:, 0]) / self.rows

    @property
    def gram(self) -> np.ndarray:
        """FᵀF."""
        return gram_of(self.factor)

    @property
    def normalised(self) -> "Summary":
        """The same with weights of mean 1."""
        if abs(self.mean_weight - 1) < 1e-14:
            return self
        return Summary(self.factor / np.sqrt(self.mean_weight), self.rows)

    @cached_property
    def centred(self) -> tuple[np.ndarray, np.ndarray]:
        """The means of all columns but the first, and a factor of their deviations, by one Householder reflection."""
        ones, rest = self.factor[:, 0], self.factor[:, 1:]
        if not ones[1:].any():
            return rest[0] / ones[0], rest[1:]
        norm = np.copysign(np.linalg.norm(ones), ones[0])
        sums = ones @ rest
        shifts = (sums / norm + rest[0]) / -(norm + ones[0])
        # Column by column in memory, which is how a sparse map multiplies it without a copy.
        deviations = np.outer(shifts, ones[1:]).T
        deviations += rest[1:]
        return sums / norm**2, deviations

    def compacted(self) -> Self:
        """The same rows in a smaller matrix, if that pays."""
        return type(self)(compact(self.factor, used_once=True), self.rows)

    def up_to(self, terms: int) -> Self:
        """The summary of the first terms only."""
        if terms + 2 == self.factor.shape[1]:
            return self
        leading = np.column_stack([self.factor[:, : terms + 1], self.factor[:, -1]])
        return type(self)(leading, self.rows).compacted()

    def costs(self, betas: np.ndarray) -> np.ndarray:
        """Half the weighted mean squared error of each model in (1 + terms, models)."""
        errors = self.factor[:, : len(betas)] @ betas - self.factor[:, -1:]
        return np.einsum("ij,ij->j", errors, errors) / (2 * self.rows * self.mean_weight)
