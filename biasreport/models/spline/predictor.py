"""Fitted splines, which look a level's effect up where there are many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasreport.models.examples import Examples
from biasreport.models.linear.predictor import LinearPredictor
from biasreport.models.linear.summary import Summary
from biasreport.models.spline.basis import SplineBasis
from biasreport.models.spline.sums import DenseSums, LevelSums, dense_sums


@dataclass(frozen=True)
class SplineSummary:
    """All that a spline's fit and cost need to know of some rows."""

    basis: SplineBasis
    dense: Summary | DenseSums
    levels: LevelSums | None  # if the basis has sparse terms

    @classmethod
    def of(cls, examples: Examples, basis: SplineBasis) -> "SplineSummary":
        """That of all the rows."""
        levels = LevelSums.of(examples, basis) if basis.sparse_columns else None
        return cls(basis, dense_sums(examples, basis.dense), levels)

    def costs(self, betas: np.ndarray) -> np.ndarray:
        """Half the weighted mean squared error of each model in (1 + terms, models)."""
        dense_betas, level_betas = self.basis.parted(betas)
        costs = self.dense.costs(dense_betas)
        if self.levels is None:
            return costs
        added = self.levels.added_squares(dense_betas, level_betas) / (2 * self.dense.rows * self.dense.mean_weight)
        return np.maximum(costs + added, 0)


@dataclass(frozen=True)
class SplinePredictor(LinearPredictor):
    """Models in runs, one for each number of knots."""

    runs: Sequence[tuple[SplineBasis, np.ndarray]]

    @property
    def width(self) -> int:
        return max(basis.dense.size for basis, _ in self.runs) + self.models

    def predict(self, columns: np.ndarray) -> np.ndarray:
        return np.vstack([basis.combined(betas, columns) + basis.target_centre for basis, betas in self.runs])

    def costs(self, examples: Examples) -> np.ndarray:
        return np.concatenate([SplineSummary.of(examples, basis).costs(betas) for basis, betas in self.runs])
