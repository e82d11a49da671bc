"""How smooth each curve should be, learned from the training rows' summary alone.

Each group of terms has a smoothing parameter: the variance that its coefficients are expected to have, over the
noise's. MacKay's updates move them towards the restricted maximum likelihood, so a feature that does nothing is
flattened while one that wiggles is left free.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from biasreport.models.linear.normal import ShiftedCholesky, gram_path
from biasreport.models.linear.summary import Summary, gram_of
from biasreport.models.spline.basis import Group

UPDATES = 8
UPDATES_IF_COSTLY, COSTLY_TERMS = 4, 400
SETTLED = 0.15  # the updates stop once no group's degrees of freedom move by more than this
POOLING = 0.5  # degrees of freedom with which a group is drawn towards the others of its kind
LARGEST_DIAGONAL = 1e11  # of the scaled normal equations, beside a penalty of 1: beyond it Cholesky may fail
SMALLEST_VARIANCE = 1e-12
SMALLEST_LAMBDA = 1e-14  # of their largest diagonal entry


@dataclass(frozen=True)
class NormalEquations:
    """The sums of squares and products of the centred terms and target."""

    rows: int
    means: np.ndarray  # of the terms, and then of the target
    products: np.ndarray  # likewise

    @classmethod
    def of(cls, summary: Summary) -> Self:
        """With weights of mean 1."""
        products = gram_of(summary.factor) / summary.mean_weight
        means = products[0, 1:] / summary.rows
        return cls(summary.rows, means, products[1:, 1:] - summary.rows * np.outer(means, means))

    def scaled(self, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrix and the right side for coefficients in units of these sizes."""
        return self.products[:-1, :-1] * np.outer(sizes, sizes), self.products[-1, :-1] * sizes

    def path(self, sizes: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
        """β for each λ, as (1 + terms, λ), under the penalty λ Σ (β / size)²."""
        gram, right = self.scaled(sizes)
        slopes = gram_path(gram, right, _solvable(lambdas, gram))[0] * sizes[:, None]
        return np.vstack([self.means[-1] - self.means[:-1] @ slopes, slopes])

    def response(self, sizes: np.ndarray, penalty: float, shift: np.ndarray) -> np.ndarray:
        """How β moves when the targets change by e, where `shift` is BᵀWe as (1 + terms, changes)."""
        gram = self.scaled(sizes)[0]
        centred = shift[1:] - np.outer(self.means[:-1], shift[0])
        slopes = ShiftedCholesky(gram, _solvable(penalty, gram)).solve(centred * sizes[:, None]) * sizes[:, None]
        return np.vstack([shift[0] / self.rows - self.means[:-1] @ slopes, slopes])

    def uncertainty(self, sizes: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
        """L, where LLᵀ is β's covariance over the noise's variance; and the rows that the fit leaves to spare."""
        gram = self.scaled(sizes)[0]
        penalty = _solvable(penalty, gram)
        root = _inverse_root(gram, penalty)
        spent = 1 + len(sizes) - penalty * np.square(root).sum()
        slopes = root * sizes[:, None]
        constant = np.append(self.rows**-0.5, -self.means[:-1] @ slopes)
        return np.vstack([constant, np.pad(slopes, ((0, 0), (1, 0)))]), self.rows - spent


def learn_sizes(equations: NormalEquations, groups: Sequence[Group]) -> np.ndarray:
    """How large each coefficient is expected to be, over the noise's standard deviation."""
    group_of = np.repeat(np.arange(len(groups)), [len(group.sizes) for group in groups])
    shape = np.concatenate([group.sizes for group in groups])
    kind_of = np.unique([group.kind for group in groups], return_inverse=True)[1]
    of_its_kind = np.bincount(kind_of)[kind_of]
    total = equations.products[-1, -1]
    squares = np.bincount(group_of, equations.products.diagonal()[:-1].clip(0) * shape**2)
    largest = LARGEST_DIAGONAL / np.maximum(squares, 1)
    variances = np.minimum(1 / of_its_kind, largest)
    earlier_freedom = np.full(len(groups), np.inf)
    updates = UPDATES if len(shape) <= COSTLY_TERMS else UPDATES_IF_COSTLY
    for _ in range(updates if total > 0 else 0):
        gram, right = equations.scaled(np.sqrt(variances)[group_of] * shape)
        root = _inverse_root(gram, penalty=1)
        theta = root @ (right @ root)
        noise = max(total - theta @ right, total / LARGEST_DIAGONAL) / max(equations.rows - 1, 1)
        freedom = np.bincount(group_of, 1 - np.einsum("ij,ij->i", root, root)).clip(SMALLEST_VARIANCE)
        strength = np.bincount(group_of, theta**2) / noise
        typical = np.exp(np.bincount(kind_of, np.log(variances))[kind_of] / of_its_kind)
        typical *= (np.bincount(kind_of, strength) / np.bincount(kind_of, freedom))[kind_of]
        variances = (variances * strength + POOLING * typical) / (freedom + POOLING)
        variances = np.clip(variances, SMALLEST_VARIANCE * np.minimum(largest, 1), largest)
        if np.abs(freedom - earlier_freedom).max() < SETTLED:
            break
        earlier_freedom = freedom
    return np.sqrt(variances)[group_of] * shape


def _inverse_root(gram: np.ndarray, penalty: float) -> np.ndarray:
    """R⁻¹, where RᵀR = gram + λ. It overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += penalty
    upper = scipy.linalg.lapack.dpotrf(gram.T, overwrite_a=True)[0]
    return scipy.linalg.lapack.dtrtri(upper, overwrite_c=True)[0]


def _solvable(lambdas: Any, gram: np.ndarray) -> Any:
    """Splines on few distinct values repeat each other, so some penalty is always kept."""
    return np.maximum(lambdas, SMALLEST_LAMBDA * len(gram) * gram.diagonal().max() or 1)
