"""Each row's validation error, for many models at once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasreport.core.basis import Basis
from biasreport.core.ridge import Ridge

_FULL_LEVERAGE = 1e-11


@dataclass(frozen=True)
class HeldOut:
    """Models that never saw the rows they score. `fold` says, for each repeat, which fold validates each unit."""

    basis: Basis
    betas: np.ndarray  # (folds, 1 + terms, models)
    fold: np.ndarray  # (repeats, units)

    @property
    def models(self) -> int:
        return self.betas.shape[2]

    @property
    def size(self) -> int:
        """Roughly how many numbers a row takes while it is scored."""
        return self.betas.shape[1] + len(self.betas) * self.models

    def only(self, model: int) -> Self:
        return replace(self, betas=self.betas[:, :, [model]])

    def errors(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray, unit: np.ndarray) -> np.ndarray:
        """(repeats, models, rows)."""
        table = self.basis.table(x, y).T
        predicted = self.betas.transpose(0, 2, 1) @ table[:-1]
        if len(predicted) > 1:
            predicted = np.take_along_axis(predicted, self.fold[:, None, unit], axis=0)
        return table[-1] - predicted


@dataclass(frozen=True)
class LeaveOneOut:
    """The error of the fit without a row is its residual over 1 − its leverage."""

    basis: Basis
    orthonormal: np.ndarray  # (1 + terms, directions)
    unpenalised: np.ndarray  # β at λ = 0
    along: np.ndarray  # the target along each direction
    lost: np.ndarray  # (directions, models): the share that each λ takes from each direction
    limit: np.ndarray  # the same over λ, so that it stays defined at λ = 0
    mean_weight: float

    @classmethod
    def of(cls, ridge: Ridge, lambdas: np.ndarray, mean_weight: float) -> "LeaveOneOut":
        directions = ridge.spectrum.directions()
        root, sigma = np.sqrt(lambdas), directions.sigma[:, None]
        lost = 1 / (1 + (sigma / root) ** 2)
        limit = (np.hypot(sigma.min(initial=np.inf), root) / np.hypot(sigma, root)) ** 2
        free = ((int(ridge.scaling.intercept), 0), (0, 0))  # the intercept loses nothing
        unpenalised = ridge.path(np.zeros(1)).betas[:, 0]
        parts = np.pad(directions.along, free[0]), np.pad(lost, free), np.pad(limit, free)
        return cls(ridge.scaling.basis, ridge.orthonormal(directions), unpenalised, *parts, mean_weight)

    @property
    def models(self) -> int:
        return self.lost.shape[1]

    @property
    def size(self) -> int:
        return 2 * len(self.orthonormal) + 3 * self.models

    def only(self, model: int) -> Self:
        return replace(self, lost=self.lost[:, [model]], limit=self.limit[:, [model]])

    def errors(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray, unit: np.ndarray) -> np.ndarray:
        """(1, models, rows). Both parts are sums without cancellation, so they hold as the leverage nears 1."""
        table = self.basis.table(x, y).T
        directions = self.orthonormal.T @ table[:-1]
        leverages = directions**2 * (weight / self.mean_weight)
        outside = 1 - leverages.sum(0)
        residual = (self.lost.T * self.along) @ directions + (table[-1] - self.unpenalised @ table[:-1])
        errors = residual / (self.lost.T @ leverages + outside)
        if (alone := outside < _FULL_LEVERAGE).any():
            errors[:, alone] = (self.limit.T * self.along) @ directions[:, alone] / (self.limit.T @ leverages[:, alone])
        return errors[None]
