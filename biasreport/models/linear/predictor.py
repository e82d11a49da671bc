"""Fitted models that are linear in a basis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasreport.models.examples import Examples
from biasreport.models.family import Predictor
from biasreport.models.linear.design import Basis
from biasreport.models.linear.summary import triangle
from biasreport.results.families import StoredLinear

MOST_TERMS_WITH_UNCERTAINTY = 200  # its size grows with their square


@dataclass(frozen=True)
class LinearPredictor(Predictor):
    """Models in runs. Each run has a basis, and a column of coefficients for each of its models."""

    runs: Sequence[tuple[Basis, np.ndarray]]
    uncertainty: np.ndarray | None = None  # (directions, 1 + terms), for one model

    @classmethod
    def load(cls, basis: Basis, stored: StoredLinear) -> Self:
        """Raises ValueError if the stored numbers do not fit the basis."""
        if len(stored.beta) != basis.size:
            raise ValueError("its coefficients do not fit its terms")
        runs = [(basis, np.array(stored.beta, float)[:, None])]
        if stored.uncertainty is None:
            return cls(runs)
        if any(len(row) != basis.size - n for n, row in enumerate(stored.uncertainty)):
            raise ValueError("its uncertainty does not fit its terms")
        rows = [[*[0.0] * n, *row] for n, row in enumerate(stored.uncertainty)]
        return cls(runs, np.array(rows, float).reshape(-1, basis.size))

    @property
    def models(self) -> int:
        return sum(betas.shape[1] for _, betas in self.runs)

    @property
    def width(self) -> int:
        return max(basis.size for basis, _ in self.runs) + self.models

    def only(self, model: int) -> Self:
        for basis, betas in self.runs:
            if model < betas.shape[1]:
                return replace(self, runs=[(basis, betas[:, [model]])])
            model -= betas.shape[1]
        raise IndexError(model)

    def predict(self, columns: np.ndarray) -> np.ndarray:
        values = {basis: basis.values(columns) for basis in dict.fromkeys(self._widest)}
        runs = zip(self._widest, self.runs, strict=True)
        return np.vstack([betas.T @ values[wide][: len(betas)] + wide.target_centre for wide, (_, betas) in runs])

    def costs(self, examples: Examples) -> np.ndarray:
        summaries = {basis: examples.summary(basis) for basis in dict.fromkeys(self._widest)}
        runs = zip(self._widest, self.runs, strict=True)
        return np.concatenate([summaries[wide].costs(betas) for wide, (_, betas) in runs])

    def error_directions(self, columns: np.ndarray) -> np.ndarray | None:
        return None if self.uncertainty is None else self.uncertainty @ self.runs[0][0].values(columns)

    @property
    def _widest(self) -> list[Basis]:
        """For each run, a basis that starts with its own: the last run's if possible, so that one serves all."""
        last = self.runs[-1][0]
        return [last if last.starts_with(basis) else basis for basis, _ in self.runs]


def packed(uncertainty: np.ndarray) -> list[list[float]] | None:
    """L, where LLᵀ is the coefficients' covariance over the noise's variance, as the rows of a triangle."""
    if len(uncertainty) > MOST_TERMS_WITH_UNCERTAINTY + 1:
        return None
    return [row[n:].tolist() for n, row in enumerate(triangle(uncertainty.T))]


def target_changes(examples: Examples, targets: np.ndarray) -> np.ndarray:
    """W(targets − y) as (rows, draws). Its products with the terms are all that a linear fit needs to know of it."""
    changes = (targets - examples.y) * (examples.weight / examples.weight.mean())
    # A sample's noise adds up to that of all rows, if it is scaled by the root of their ratio.
    return changes.T * np.sqrt(examples.count / len(examples.y))
