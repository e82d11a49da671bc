"""The quick way to a ridge path with many terms: the normal equations, for each λ at which they are safe."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Self

import numpy as np
import scipy

from biasreport.models.linear.summary import BLOCK_SIZE
from biasreport.models.memo import cached_property

LARGEST_CONDITION = 1e9  # leaves θ seven digits, and a cost more
MOST_FACTORISATIONS = 4  # for more λs, one tridiagonal reduction is quicker
SMALLEST_REDUCTION = 3


class NormalSolver:
    """Solves (AᵀA + λ)θ = b. With fewer rows than terms, it works on the smaller AAᵀ."""

    def __init__(self, gram: np.ndarray, right: np.ndarray, wide_design: np.ndarray | None = None) -> None:
        """Takes AᵀA and Aᵀy, or else AAᵀ, y and A."""
        self._gram, self._right, self._design = gram, right, wide_design
        self._factor = lru_cache(maxsize=1)(partial(ShiftedCholesky, gram))

    @classmethod
    def of(cls, design: np.ndarray, target: np.ndarray) -> Self:
        """Takes A and y."""
        if len(design) < design.shape[1]:
            return cls(design @ design.T, target, design)
        return cls(design.T @ design, target @ design)

    def only(self, terms: np.ndarray) -> Self:
        """The same for the terms that are flagged."""
        if self._design is not None:
            return self.of(self._design[:, terms], self._right)
        return type(self)(self._gram[np.ix_(terms, terms)], self._right[terms])

    def path(self, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """θ = (AᵀA + λ)⁻¹Aᵀy as (terms, λ), and whether each can be trusted."""
        solutions, safe = gram_path(self._gram, self._right, lambdas, self._factor)
        return solutions if self._design is None else self._design.T @ solutions, safe

    def solve(self, right: np.ndarray, penalty: float) -> tuple[np.ndarray, bool]:
        """θ for right sides of the form Aᵀe, and whether it can be trusted."""
        factor = self._factor(penalty)
        if self._design is None:
            return factor.solve(right), factor.is_safe
        if not penalty or np.linalg.norm(self._gram) > LARGEST_CONDITION * penalty:  # the difference would cancel
            return right, False
        return (right - self._design.T @ factor.solve(self._design @ right)) / penalty, factor.is_safe


class ShiftedCholesky:
    """The factor of gram + λ."""

    def __init__(self, gram: np.ndarray, penalty: float) -> None:
        lapack = scipy.linalg.lapack
        shifted = gram.T.copy(order="F")
        np.fill_diagonal(shifted, gram.diagonal() + penalty)
        self._upper, self._failed = lapack.dpotrf(shifted, overwrite_a=True)
        self._gram, self._penalty = gram, penalty

    @cached_property
    def is_safe(self) -> bool:
        """Whether its solutions keep enough digits."""
        if self._failed:
            return False
        norm = np.linalg.norm(self._gram) + self._penalty  # no less than the largest eigenvalue
        is_damped = norm < LARGEST_CONDITION * self._penalty
        return is_damped or scipy.linalg.lapack.dpocon(self._upper, norm)[0] > 0.1 / LARGEST_CONDITION

    def inverse_root(self) -> np.ndarray:
        """L, with LLᵀ = (gram + λ)⁻¹."""
        return scipy.linalg.lapack.dtrtri(self._upper)[0]

    def solve(self, right: np.ndarray) -> np.ndarray:
        """(gram + λ)⁻¹ right, or zeros if that matrix is not positive."""
        return np.zeros_like(right) if self._failed else scipy.linalg.lapack.dpotrs(self._upper, right)[0]


def gram_path(
    gram: np.ndarray, right: np.ndarray, lambdas: np.ndarray, factor: Callable[[float], ShiftedCholesky] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(gram + λ)⁻¹ right as (terms, λ), and whether each can be trusted. `factor` may have a factor at hand."""
    if not np.isfinite(gram.trace()):
        return np.zeros((len(gram), len(lambdas))), np.zeros(len(lambdas), bool)
    if len(lambdas) > MOST_FACTORISATIONS and len(gram) >= SMALLEST_REDUCTION:
        return _by_tridiagonal(gram.T, right, lambdas)
    factors = [factor(penalty) if factor else ShiftedCholesky(gram, penalty) for penalty in lambdas]
    return np.column_stack([each.solve(right) for each in factors]), np.array([each.is_safe for each in factors])


def _by_tridiagonal(gram: np.ndarray, right: np.ndarray, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram = QTQᵀ costs a third of an eigendecomposition, and T + λ is then solved in linear time."""
    lapack, size = scipy.linalg.lapack, len(gram)
    packed, diagonal, beside, tau, _ = lapack.dsytrd(gram, lower=True, lwork=BLOCK_SIZE * size)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(vectors: np.ndarray, transpose: str) -> np.ndarray:
        work = 64 * vectors.shape[1] + 65 * 64  # what dormqr asks for its largest block
        return np.vstack([vectors[:1], lapack.dormqr("L", transpose, reflectors, tau, vectors[1:], work)[0]])

    inner = rotated(right[:, None], "T")
    solutions = np.hstack([lapack.dptsv(diagonal + penalty, beside, inner)[2] for penalty in lambdas])
    # No eigenvalue is above Gershgorin's bound, and none is below a shift that leaves T positive definite.
    largest = np.max(diagonal + np.abs(np.append(beside, 0)) + np.abs(np.append(0, beside)))
    shifts = (largest + lambdas) / LARGEST_CONDITION - lambdas
    safe = np.array([not lapack.dpttrf(diagonal - shift, beside)[2] for shift in shifts])
    return rotated(solutions, "N"), safe
