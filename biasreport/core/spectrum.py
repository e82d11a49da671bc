"""The careful way to a ridge path: right for any rank, offset and units.

The problem is min |columns @ c − target|² + λ|θ|², with c = to_columns @ θ. The columns are well conditioned, so rank
is judged there. The map to θ may span hundreds of orders of magnitude, so c never goes through it: it only decides,
through an SVD, how much each direction of the fit shrinks.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from biasreport.core.summary import triangle

RANK_TOLERANCE = 1e-12
_SURELY_FULL_RANK = 1e-9


def solve_upper(upper: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not upper.size:
        return right
    solution, singular = lapack.dtrtrs(upper, right)
    return solution * np.nan if singular else solution


def _pivoted_qr(matrix: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """R in the matrix's own column order, Qᵀ·target, and the pivots."""
    packed, pivots, tau, _, _ = lapack.dgeqp3(matrix, lwork=34 * (matrix.shape[1] + 1))
    rotated = lapack.dormqr("L", "T", packed[:, : len(tau)], tau, target[:, None], 64)[0]
    return np.triu(packed[: len(tau)])[:, np.argsort(pivots)], rotated[: len(tau), 0], pivots - 1


def _svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, σ and V of a matrix that is not tall. Where σ is widely spread, by Jacobi's method, which keeps small ones."""
    if not matrix.size:
        return matrix[:, :0], np.zeros(0), matrix.T
    size = np.abs(matrix).max()
    u, sigma, vt, failed = lapack.dgesdd(matrix / size, full_matrices=False)
    if not failed and sigma[-1] > 1e-7 * sigma[0]:
        return u, sigma * size, vt.T
    sigma, v, u, *_ = lapack.dgejsv(matrix.T / size, joba=2, jobr=0, jobp=0)
    return u, sigma * size, v


@dataclass(frozen=True)
class Spectrum:
    upper: np.ndarray  # (rank, columns); triangular in the columns `basic`
    target: np.ndarray
    basic: np.ndarray
    to_columns: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, target: np.ndarray, norms: np.ndarray, to_columns: np.ndarray) -> "Spectrum":
        """`norms` are the sizes against which a column's remainder counts as rounding."""
        size = columns.shape[1]
        joint = triangle(np.column_stack([columns, target]))[:size]
        upper, target, basic = joint[:, :size], joint[:, size], np.arange(size)
        norms = np.where(norms > 0, norms, 1)
        even = upper / norms
        if not len(upper) or not to_columns.size:
            return cls(upper[:0], target[:0], basic[:0], to_columns)
        if len(upper) < size or min(lapack.dtrcon(even)[0], np.abs(even.diagonal()).min()) < _SURELY_FULL_RANK:
            even, target, pivots = _pivoted_qr(even, target)
            rank = min(np.count_nonzero(np.abs(even[:, pivots].diagonal()) > RANK_TOLERANCE), to_columns.shape[1])
            if not rank:
                return cls(upper[:0], target[:0], basic[:0], to_columns)
            # Pivot again, with the columns that θ reaches most cheaply first: the SVD needs its rows graded.
            reach = np.log(np.maximum(norms * np.abs(to_columns).max(1), 1e-300))
            weights = np.exp((reach - reach.max()) * min(1, 14 / max(np.ptp(reach), 1)))
            even, target, pivots = _pivoted_qr(even[:rank] * weights, target[:rank])
            upper, basic = even / weights * norms, pivots[:rank]
        return cls(upper, target, basic, to_columns)

    @property
    def rank(self) -> int:
        return len(self.basic)

    @cached_property
    def directions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each direction: σ, the target along it, its θ, and its c, scaled so that columns @ c has length 1."""
        u, sigma, v = _svd(self.upper @ self.to_columns)
        whitened = self.to_columns @ v / sigma
        whitened[self.basic] = 0
        whitened[self.basic] = solve_upper(self.upper[:, self.basic], u - self.upper @ whitened)
        return sigma, u.T @ self.target, v, whitened

    def kept(self, lambdas: np.ndarray) -> np.ndarray:
        """The share σ² / (σ² + λ) of each direction that the fit keeps, as (rank, lambdas)."""
        return np.where(lambdas > 0, 1 / (1 + (np.sqrt(lambdas) / self.directions[0][:, None]) ** 2), 1)

    def path(self, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """c and θ for each λ."""
        if not lambdas.any() and self.to_columns.shape == (self.rank, self.rank):  # then no SVD is needed
            c = np.empty((self.rank, len(lambdas)))
            c[self.basic] = solve_upper(self.upper[:, self.basic], self.target[:, None])
            return c, solve_upper(self.to_columns, c)
        sigma, along, v, whitened = self.directions
        fitted = self.kept(lambdas) * along[:, None]
        return whitened @ fitted, v @ (fitted / sigma[:, None])

    def uncertainty(self, penalty: float) -> np.ndarray:
        """L with LLᵀ = (AᵀA + λ)⁻¹, in terms of c. At λ = 0, directions that no row determines are left out."""
        _, _, v, whitened = self.directions
        seen = whitened * np.sqrt(self.kept(np.array([penalty]))[:, 0])
        if not penalty or self.rank == len(v):
            return seen
        unseen = np.linalg.qr(v, mode="complete")[0][:, self.rank :]
        return np.hstack([seen, self.to_columns @ unseen / np.sqrt(penalty)])
