"""The careful way to a ridge path: right for any rank, offset and units.

The problem is min |columns @ c − target|² + λ|θ|², with c = to_columns @ θ. The columns are well conditioned, so rank
is judged there. The map to θ may span hundreds of orders of magnitude, so c never goes through it: it only decides,
through an SVD, how much each direction of the fit shrinks.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from biasreport.models.linear.summary import triangle
from biasreport.models.polynomial.factorisations import accurate_svd, least_norm, pivoted_qr, solve_upper
from biasreport.models.polynomial.terms import Matrix, dense

RANK_TOLERANCE = 1e-12
_SURELY_FULL_RANK = 1e-9
_SMALLEST_REACH = 1e-300  # keeps a logarithm finite
_MOST_GRADING = 14  # the logarithm of the widest ratio between columns' weights


def _is_surely_full_rank(upper: np.ndarray) -> bool:
    """A quick test of a triangle whose columns are of about length 1."""
    if len(upper) < upper.shape[1]:
        return False
    inverse_condition = scipy.linalg.lapack.dtrcon(upper)[0]
    return not min(inverse_condition, np.abs(upper.diagonal()).min()) < _SURELY_FULL_RANK


def _grading(reach: np.ndarray) -> np.ndarray:
    """Weights in the same order as these sizes, up to 1, and squeezed to span at most `_MOST_GRADING`."""
    logarithms = np.log(np.maximum(reach, _SMALLEST_REACH))
    squeeze = min(1, _MOST_GRADING / max(np.ptp(logarithms), 1))
    return np.exp((logarithms - logarithms.max()) * squeeze)


@dataclass(frozen=True)
class Directions:
    """The SVD's directions, in columns. Ridge shrinks each on its own."""

    sigma: np.ndarray
    along: np.ndarray  # the target's part in each
    theta: np.ndarray  # of length 1
    whitened: np.ndarray  # c, such that columns @ c has length 1

    def kept(self, lambdas: np.ndarray) -> np.ndarray:
        """The share σ² / (σ² + λ) of each that a fit keeps, as (directions, lambdas)."""
        return np.where(lambdas > 0, 1 / (1 + (np.sqrt(lambdas) / self.sigma[:, None]) ** 2), 1)


@dataclass(frozen=True)
class Spectrum:
    """The columns reduced to their rank, from which every λ's fit follows."""

    upper: np.ndarray  # (rank, columns); triangular in the columns `basic`
    target: np.ndarray
    basic: np.ndarray
    to_columns: Matrix

    @classmethod
    def of(cls, columns: np.ndarray, target: np.ndarray, norms: np.ndarray, to_columns: Matrix) -> "Spectrum":
        """`norms` are the sizes against which a column's remainder counts as rounding."""
        size = columns.shape[1]
        joint = triangle(np.column_stack([columns, target]))[:size]
        upper, target = joint[:, :size], joint[:, size]
        basic = np.arange(size)
        norms = np.where(norms > 0, norms, 1)
        even = upper / norms
        empty = cls(upper[:0], target[:0], basic[:0], to_columns)
        if not len(upper) or 0 in to_columns.shape:
            return empty
        if _is_surely_full_rank(even):
            return cls(upper, target, basic, to_columns)
        even, target, pivots = pivoted_qr(even, target)
        remainders = np.abs(even[:, pivots].diagonal())
        rank = min(np.count_nonzero(remainders > RANK_TOLERANCE), to_columns.shape[1])
        if not rank:
            return empty
        # Pivot again, with the columns that θ reaches most cheaply first: the SVD needs its rows graded.
        weights = _grading(norms * dense(abs(to_columns).max(axis=1)).ravel())
        even, target, pivots = pivoted_qr(even[:rank] * weights, target[:rank])
        return cls(even / weights * norms, target, pivots[:rank], to_columns)

    @property
    def rank(self) -> int:
        """How many of the columns are independent."""
        return len(self.basic)

    @property
    def is_determined(self) -> bool:
        """Whether the rows settle every coefficient."""
        return self.to_columns.shape == (self.rank, self.rank)

    def _columns_for(self, fitted: np.ndarray, thetas: np.ndarray) -> np.ndarray:
        """The c with these fitted values. θ only settles what the rows leave open."""
        c = self.to_columns @ thetas
        c[self.basic] = 0
        c[self.basic] = solve_upper(self.upper[:, self.basic], fitted - self.upper @ c)
        return c

    def directions(self, smallest_lambda: float = 0) -> Directions:
        """The SVD, accurate for every λ from this one up."""
        u, sigma, v = accurate_svd(self.upper @ self.to_columns, np.sqrt(smallest_lambda))
        return Directions(sigma, u.T @ self.target, v, self._columns_for(u, v / sigma))

    def path(self, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """c and θ for each λ."""
        columns, terms = self.to_columns.shape
        c = np.zeros((columns, len(lambdas)))
        thetas = np.zeros((terms, len(lambdas)))
        penalised = lambdas > 0
        if self.rank and penalised.any():
            directions = self.directions(lambdas[penalised].min())
            fitted = directions.kept(lambdas[penalised]) * directions.along[:, None]
            c[:, penalised] = directions.whitened @ fitted
            thetas[:, penalised] = directions.theta @ (fitted / directions.sigma[:, None])
        if self.rank and not penalised.all():
            c[:, ~penalised], thetas[:, ~penalised] = self._unpenalised()
        return c, thetas

    def _unpenalised(self) -> tuple[np.ndarray, np.ndarray]:
        if self.is_determined:
            c = solve_upper(self.upper[:, self.basic], self.target[:, None])[np.argsort(self.basic)]
            return c, solve_upper(dense(self.to_columns), c)
        theta = least_norm(self.upper @ self.to_columns, self.target)
        return self._columns_for(self.target[:, None], theta), theta

    def uncertainty(self, penalty: float) -> tuple[np.ndarray, float]:
        """L with LLᵀ = (AᵀA + λ)⁻¹ in terms of c, along the directions that the rows reach; and trace(H)."""
        if not penalty and self.is_determined:
            return solve_upper(self.upper[:, self.basic], np.eye(self.rank))[np.argsort(self.basic)], self.rank
        directions = self.directions(penalty)
        kept = directions.kept(np.array([penalty]))[:, 0]
        return directions.whitened * np.sqrt(kept), float(kept.sum())

    def unseen(self, penalty: float) -> np.ndarray:
        """The rest of that L, which only the penalty settles. At λ = 0 it is left out."""
        if not penalty or self.rank == self.to_columns.shape[1]:
            return np.zeros((self.to_columns.shape[0], 0))
        others = np.linalg.qr(self.directions(penalty).theta, mode="complete")[0][:, self.rank :]
        return self.to_columns @ others / np.sqrt(penalty)
