"""The one objective that every iterative optimizer minimises."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.models.linear.summary import Summary
from biasreport.models.polynomial.scaling import Scaling

SMALL_SHARE = 1e-10
ROUNDING = 1e-14


@dataclass(frozen=True)
class Objective:
    """(|design @ θ − target|² + λ Σ_{j≥1} θ_j²) / 2m. Methods take one θ, or one in each row of a matrix."""

    design: np.ndarray
    target: np.ndarray
    rows: int
    penalty: float = 0.0

    @classmethod
    def of(cls, summary: Summary, scaling: Scaling) -> Self:
        """That of these rows, without a penalty."""
        factor = summary.normalised.factor
        return cls(scaling.design(factor), scaling.target(factor), summary.rows)

    @cached_property
    def _penalties(self) -> np.ndarray:
        return self.penalty * (np.arange(self.design.shape[1]) > 0)

    def value_and_gradient(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both at once, since they share the errors."""
        errors = theta @ self.design.T - self.target
        of_penalty = self._penalties * theta
        value = (np.vecdot(errors, errors) + np.vecdot(of_penalty, theta)) / (2 * self.rows)
        return value, (errors @ self.design + of_penalty) / self.rows

    @cached_property
    def hessian(self) -> np.ndarray:
        """The second derivatives, which are the same everywhere."""
        return (self.design.T @ self.design + np.diag(self._penalties)) / self.rows

    @cached_property
    def curvature(self) -> float:
        """The Hessian's largest eigenvalue."""
        if not np.isfinite(self.hessian).all():
            return np.inf
        return float(np.linalg.eigvalsh(self.hessian)[-1]) or 1.0

    @cached_property
    def small_gradient(self) -> float:
        """Where to stop: relative to the gradient of a flat fit, so that no unit or offset of the target counts."""
        at_zeros = self.value_and_gradient(np.zeros(self.design.shape[1]))[1]
        flat = np.zeros(len(at_zeros))
        flat[0] = -at_zeros[0]
        at_flat = self.value_and_gradient(flat)[1]
        return float(SMALL_SHARE * np.linalg.norm(at_flat) + ROUNDING * np.linalg.norm(at_zeros))
