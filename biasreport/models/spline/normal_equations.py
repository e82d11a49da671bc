"""A spline's penalised least squares, under the penalty λ Σ (β / size)², in whichever form is the smallest."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from biasreport.models.examples import Examples
from biasreport.models.linear.predictor import MOST_TERMS_WITH_UNCERTAINTY
from biasreport.models.linear.summary import Summary
from biasreport.models.spline.basis import SplineBasis
from biasreport.models.spline.predictor import SplineSummary
from biasreport.models.spline.solvers import LevelSolver, RowSolver, SplineSolver, TermSolver, in_order_of_terms
from biasreport.models.spline.sums import DenseSums, LevelSums

SMALLEST_LAMBDA = 1e-14  # of the largest diagonal entry, for each term


class NormalEquations(ABC):
    """The sums of the centred terms and target, with weights of mean 1."""

    rows: int
    means: np.ndarray  # of the terms, and then of the target
    squares: np.ndarray  # likewise
    right: np.ndarray  # each term's products with the target

    @abstractmethod
    def scaled(self, sizes: np.ndarray) -> Callable[[float], SplineSolver]:
        """For coefficients in units of these sizes, what gives the solver at any λ."""

    def path(self, sizes: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
        """β for each λ, as (1 + terms, λ)."""
        solver_at = self.scaled(sizes)
        slopes = np.column_stack([solver_at(self._solvable(each, sizes)).fit() * sizes for each in lambdas])
        return np.vstack([self.means[-1] - self.means[:-1] @ slopes, slopes])

    def response(self, sizes: np.ndarray, penalty: float, shift: np.ndarray) -> np.ndarray:
        """How β moves when the targets change by e, where `shift` is BᵀWe as (1 + terms, changes)."""
        centred = shift[1:] - np.outer(self.means[:-1], shift[0])
        slopes = self.scaled(sizes)(self._solvable(penalty, sizes)).solve(centred * sizes[:, None]) * sizes[:, None]
        return np.vstack([shift[0] / self.rows - self.means[:-1] @ slopes, slopes])

    def uncertainty(self, sizes: np.ndarray, penalty: float) -> tuple[np.ndarray | None, float]:
        """L, where LLᵀ is β's covariance over the noise's variance, if it is at hand; and the rows left to spare."""
        solver = self.scaled(sizes)(self._solvable(penalty, sizes))
        spare_rows = self.rows - 1 - float(solver.freedom().sum())
        if not isinstance(solver, TermSolver):
            return None, spare_rows
        slopes = solver.root * sizes[:, None]
        constant = np.append(self.rows**-0.5, -self.means[:-1] @ slopes)
        return np.vstack([constant, np.pad(slopes, ((0, 0), (1, 0)))]), spare_rows

    def _solvable(self, penalty: float, sizes: np.ndarray) -> float:
        """Splines on few distinct values repeat each other, so some penalty is always kept."""
        return max(penalty, SMALLEST_LAMBDA * len(sizes) * (self.squares[:-1] * sizes**2).max() or 1)


def normal_equations(examples: Examples, summary: SplineSummary) -> NormalEquations:
    """Few terms are always solved as they are, since that also gives their uncertainty."""
    basis = summary.basis
    if basis.dense.size > max(examples.count, 1 + MOST_TERMS_WITH_UNCERTAINTY):
        return InRows(examples.summary(basis))
    return InTerms(summary.dense) if summary.levels is None else AroundLevels(basis, summary.dense, summary.levels)


class InTerms(NormalEquations):
    """The usual form, with a row and a column for each term."""

    def __init__(self, summary: Summary | DenseSums) -> None:
        products = summary.gram / summary.mean_weight
        self.rows, self.means = summary.rows, products[0, 1:] / summary.rows
        self._products = products[1:, 1:] - self.rows * np.outer(self.means, self.means)
        self.squares, self.right = self._products.diagonal(), self._products[-1, :-1]

    def scaled(self, sizes: np.ndarray) -> Callable[[float], SplineSolver]:
        return partial(TermSolver, self._products[:-1, :-1] * np.outer(sizes, sizes), self.right * sizes)


class InRows(NormalEquations):
    """The form for more terms than rows."""

    def __init__(self, summary: Summary) -> None:
        self.rows = summary.rows
        self.means, deviations = summary.normalised.centred
        self._deviations = deviations if len(deviations) else np.zeros((1, len(self.means)))  # one row has none
        self.squares = np.einsum("ij,ij->j", deviations, deviations)
        self.right = deviations[:, -1] @ deviations[:, :-1]

    def scaled(self, sizes: np.ndarray) -> Callable[[float], SplineSolver]:
        design = self._deviations[:, :-1] * sizes
        return partial(RowSolver, design, design @ design.T, self._deviations[:, -1])


class AroundLevels(NormalEquations):
    """The form for categories of many levels."""

    def __init__(self, basis: SplineBasis, dense: Summary | DenseSums, levels: LevelSums) -> None:
        self.rows, self._is_level, self._largest = dense.rows, basis.is_sparse[1:], basis.largest_category
        self._gram = dense.gram / dense.mean_weight
        self._across, self._levels = levels.with_dense / dense.mean_weight, levels.with_levels / dense.mean_weight
        self.means = self._in_order(self._gram[0], self._across[:, 0]) / self.rows
        self.squares = self._in_order(self._gram.diagonal(), self._levels.diagonal()) - self.rows * self.means**2
        with_target = self._in_order(self._gram[-1], self._across[:, -1]) - self.rows * self.means * self.means[-1]
        self.right = with_target[:-1]

    def scaled(self, sizes: np.ndarray) -> Callable[[float], SplineSolver]:
        dense, levels = np.append(1, sizes[~self._is_level]), sizes[self._is_level]
        return partial(
            LevelSolver,
            self._gram[:-1, :-1] * np.outer(dense, dense),
            self._across[:, :-1] * np.outer(levels, dense),
            (self._levels * levels * levels[:, None]).tocsr(),
            self._is_level,
            self._largest,
            self.right * sizes,
        )

    def _in_order(self, dense: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """From values for [1, dense terms, y] and for the levels, to those for [terms, y]."""
        return in_order_of_terms(np.append(self._is_level, False), dense, levels)
