"""Predictions and their 95% intervals, from a stored model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biasreport.core.basis import Basis

LEVEL = 0.95


@dataclass(frozen=True)
class Predictor:
    basis: Basis
    beta: np.ndarray
    uncertainty: np.ndarray | None = None  # (directions, 1 + terms)
    variance: float | None = None
    freedom: float | None = None
    quantiles: Sequence[float] | None = None

    def predict(self, x: np.ndarray) -> np.ndarray:
        """(features, rows) to (3, rows): the prediction, and the bounds on a new observation, or NaN."""
        return np.hstack([self._predict(design) for design in self._designs(x)])

    def values(self, x: np.ndarray) -> np.ndarray:
        """The prediction alone."""
        return np.hstack([self.beta @ design for design in self._designs(x)]) + self.basis.target_centre

    def _designs(self, x: np.ndarray) -> Iterator[np.ndarray]:
        step = max(2**19 // len(self.beta), 1)
        return (self.basis.design(x[:, start : start + step]) for start in range(0, max(x.shape[1], 1), step))

    def _predict(self, design: np.ndarray) -> np.ndarray:
        middle = self.beta @ design + self.basis.target_centre
        below, above = self.quantiles or (np.nan, np.nan)
        if self.uncertainty is not None and self.variance is not None:
            from scipy.special import stdtrit

            leverage = ((self.uncertainty @ design) ** 2).sum(0)
            above = stdtrit(self.freedom, (1 + LEVEL) / 2) * np.sqrt(self.variance * (1 + leverage))
            below = -above
        return np.array([middle, middle + below, middle + above])
