"""Three ways to solve (AᵀA + λ)θ = b, where A holds the centred terms, each times its expected size.

They work in the terms, in the rows where those are fewer, or around the indicators of many levels.
"""

from functools import cached_property
from typing import Protocol

import numpy as np

from biasreport.models.linear.normal import ShiftedCholesky
from biasreport.models.linear.summary import SparseArray

TOLERANCE = 1e-8  # of conjugate gradients, as a share of the first residual
MOST_ITERATIONS = 300


class SplineSolver(Protocol):
    """The equations at one λ."""

    def fit(self) -> np.ndarray:
        """θ for the target."""

    def solve(self, right: np.ndarray) -> np.ndarray:
        """θ for each column of `right`."""

    def freedom(self) -> np.ndarray:
        """The degrees of freedom that each term spends: the diagonal of (AᵀA + λ)⁻¹AᵀA."""


class TermSolver(SplineSolver):
    """Factors AᵀA + λ."""

    def __init__(self, gram: np.ndarray, right: np.ndarray, penalty: float) -> None:
        self._factor, self._right, self._penalty = ShiftedCholesky(gram, penalty), right, penalty

    def fit(self) -> np.ndarray:
        return self.solve(self._right)

    def solve(self, right: np.ndarray) -> np.ndarray:
        return self._factor.solve(right)

    def freedom(self) -> np.ndarray:
        return 1 - self._penalty * _row_squares(self.root)

    @cached_property
    def root(self) -> np.ndarray:
        """L, with LLᵀ = (AᵀA + λ)⁻¹."""
        return self._factor.inverse_root()


class RowSolver(SplineSolver):
    """Factors AAᵀ + λ, by Woodbury's identity."""

    def __init__(self, design: np.ndarray, kernel: np.ndarray, target: np.ndarray, penalty: float) -> None:
        """`kernel` is AAᵀ."""
        self._design, self._target, self._penalty = design, target, penalty
        self._factor = ShiftedCholesky(kernel, penalty)

    def fit(self) -> np.ndarray:
        return self._design.T @ self._factor.solve(self._target)

    def solve(self, right: np.ndarray) -> np.ndarray:
        return (right - self._design.T @ self._factor.solve(self._design @ right)) / self._penalty

    def freedom(self) -> np.ndarray:
        return _row_squares(self._design.T @ self._factor.inverse_root())


class LevelSolver(SplineSolver):
    """Eliminates one category, whose indicators share no row, so that only the dense terms need a factor.

    With one category that is exact. With more, it preconditions conjugate gradients, and the degrees of freedom are
    those that each further category would have if the others' effects were known.
    Its sums are not centred, which would fill them in. Instead the first dense term is the constant, with no penalty.
    """

    def __init__(
        self,
        gram: np.ndarray,
        across: np.ndarray,
        levels: SparseArray,
        is_level: np.ndarray,
        eliminated: slice,
        right: np.ndarray,
        penalty: float,
    ) -> None:
        """The blocks of AᵀA are `gram` for the dense terms, `levels`, and `across`, which is (levels, dense terms)."""
        self._across, self._levels, self._eliminated = across, levels, eliminated
        self._is_level, self._right, self._penalty = is_level, right, penalty
        self._gram = gram + np.diag(penalty * (np.arange(len(gram)) > 0))
        self._diagonal = levels.diagonal()[:, None] + penalty
        self._carried = across[eliminated] / self._diagonal[eliminated]
        self._complement = ShiftedCholesky(self._gram - across[eliminated].T @ self._carried, 0)

    def fit(self) -> np.ndarray:
        return self.solve(self._right[:, None])[:, 0]

    def solve(self, right: np.ndarray) -> np.ndarray:
        constant = np.zeros_like(right[:1])
        found = self._conjugate_gradients(np.vstack([constant, right[~self._is_level], right[self._is_level]]))
        return in_order_of_terms(self._is_level, *np.split(found, [len(self._gram)]))

    def freedom(self) -> np.ndarray:
        root = self._complement.inverse_root()
        of_levels = 1 / self._diagonal[:, 0]
        of_levels[self._eliminated] += _row_squares(self._carried @ root)
        return 1 - self._penalty * in_order_of_terms(self._is_level, _row_squares(root), of_levels)

    def _conjugate_gradients(self, residual: np.ndarray) -> np.ndarray:
        """For all columns side by side, which SciPy's does not offer."""
        found = np.zeros_like(residual)
        direction = self._roughly_solved(residual)
        size = first_size = np.vecdot(residual.T, direction.T)
        for _ in range(MOST_ITERATIONS):
            if np.all(size <= TOLERANCE**2 * first_size):
                break
            image = self._multiplied(direction)
            step = _ratio(size, np.vecdot(direction.T, image.T))
            found += step * direction
            residual = residual - step * image
            rough = self._roughly_solved(residual)
            earlier_size, size = size, np.vecdot(residual.T, rough.T)
            direction = rough + _ratio(size, earlier_size) * direction
        return found

    def _multiplied(self, vectors: np.ndarray) -> np.ndarray:
        dense, levels = np.split(vectors, [len(self._gram)])
        of_levels = self._across @ dense + self._levels @ levels + self._penalty * levels
        return np.vstack([self._gram @ dense + self._across.T @ levels, of_levels])

    def _roughly_solved(self, right: np.ndarray) -> np.ndarray:
        dense, levels = np.split(right, [len(self._gram)])
        dense = self._complement.solve(dense - self._carried.T @ levels[self._eliminated])
        levels = levels / self._diagonal
        levels[self._eliminated] -= self._carried @ dense
        return np.vstack([dense, levels])


def in_order_of_terms(is_level: np.ndarray, dense: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Merges the values of the dense terms and of the levels, and leaves out the first, which is the constant's."""
    ordered = np.empty((len(is_level), *dense.shape[1:]))
    ordered[~is_level], ordered[is_level] = dense[1:], levels
    return ordered


def _row_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", matrix, matrix)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """It is 0 for a column that is already solved."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
