"""The one objective that every iterative optimizer minimises."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.core.scaling import Scaling
from biasreport.core.summary import Summary


@dataclass(frozen=True)
class Objective:
    """(|design @ θ − target|² + λ Σ_{j≥1} θ_j²) / 2m. Methods take one θ, or one in each row of a matrix."""

    design: np.ndarray
    target: np.ndarray
    rows: int
    penalty: float = 0.0

    @classmethod
    def of(cls, summary: Summary, scaling: Scaling) -> Self:
        factor = summary.normalised.factor
        return cls(scaling.design(factor), scaling.target(factor), summary.rows)

    @cached_property
    def _penalties(self) -> np.ndarray:
        return self.penalty * (np.arange(self.design.shape[1]) > 0)

    def value_and_gradient(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors, pull = theta @ self.design.T - self.target, self._penalties * theta
        value = (np.vecdot(errors, errors) + np.vecdot(pull, theta)) / (2 * self.rows)
        return value, (errors @ self.design + pull) / self.rows

    @cached_property
    def hessian(self) -> np.ndarray:
        return (self.design.T @ self.design + np.diag(self._penalties)) / self.rows

    @cached_property
    def curvature(self) -> float:
        """The Hessian's largest eigenvalue."""
        finite = np.isfinite(self.hessian).all()
        return (float(np.linalg.eigvalsh(self.hessian)[-1]) or 1.0) if finite else np.inf

    @cached_property
    def small_gradient(self) -> float:
        """Where to stop: relative to the gradient of a flat fit, so that no unit or offset of the target counts."""
        at_zeros = self.value_and_gradient(np.zeros(self.design.shape[1]))[1]
        at_flat = self.value_and_gradient(np.where(np.arange(len(at_zeros)), 0, -at_zeros))[1]
        return float(1e-10 * np.linalg.norm(at_flat) + 1e-14 * np.linalg.norm(at_zeros))
