"""Covariances of coefficients that hold under uneven noise, or within groups. Each takes one pass over the rows.

Both are S M Sᵀ, where S is the fit's `Sensitivity.coefficients`, and M adds up the outer products of the rows' scores.
Each is given as a factor F with FFᵀ for the covariance, since the squares of a high power's errors may fit in no float.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.data.rows.hashing import mixed
from biasreport.models.family import Sensitivity, in_batches
from biasreport.models.learner import FinalModel
from biasreport.models.pipeline import Pipeline

FULL_LEVERAGE = 1 - 1e-8
MOST_SUMMED_CELLS = 5_000_000  # groups × coefficients. Beyond, groups are joined at random, which keeps memory flat

GroupSums = tuple[np.ndarray, np.ndarray]  # each group's key, and its scores as (groups, directions)


@dataclass(frozen=True)
class RowScores:
    """Tells how hard each training row pulls on a fit. It is picklable."""

    pipeline: Pipeline
    sensitivity: Sensitivity
    units: np.ndarray  # that the model was fitted to
    mean_weight: float  # in the file's own units

    @classmethod
    def of(cls, final: FinalModel, sensitivity: Sensitivity) -> Self:
        """Prepares to score a final model's own training rows."""
        part = final.fitted.training.part
        return cls(final.pipeline, sensitivity, part.units, part.pool.weight_unit * sensitivity.mean_weight)

    def batches(self, batch: PlacedRows) -> Iterator[PlacedRows]:
        """The training rows among these, a few at a time."""
        rows = batch.take(self.units[batch.unit])
        return (rows.take(some) for some in in_batches(len(rows), self.sensitivity.basis.size))

    def weighted(self, rows: PlacedRows) -> tuple[np.ndarray, np.ndarray]:
        """The rows' terms as (directions, rows) and their residuals, both times the root of their weights.

        A row's score is the product of the two, and its leverage is the squared length of the first.
        """
        terms = self.pipeline.encoder.apply(self.sensitivity.basis.values, rows.x)
        fitted = self.pipeline.encoder.apply(self.pipeline.predictor.predict, rows.x)
        root_weight = np.sqrt(rows.weights(self.mean_weight) * self.pipeline.response.variance(fitted[0]))
        residuals = self.pipeline.response.working(rows.y, fitted[0]) - fitted[0]
        return self.sensitivity.directions.T @ terms * root_weight, residuals * root_weight


def robust_factor(final: FinalModel, sensitivity: Sensitivity) -> np.ndarray:
    """HC3 of MacKinnon and White (1985): each residual is as it would be if its row were left out."""
    deviation = np.sqrt(final.stored.residual_variance or 1)
    task = partial(_robust_sum, RowScores.of(final, sensitivity), deviation)
    middle = final.fitted.training.part.pool.run(task, operator.add, "Finding standard errors")
    sizes, directions = np.linalg.eigh(middle)
    return sensitivity.coefficients @ directions * np.sqrt(sizes.clip(min=0))


def _robust_sum(row_scores: RowScores, deviation: float, batch: PlacedRows) -> np.ndarray:
    size = row_scores.sensitivity.directions.shape[1]
    total = np.zeros((size, size))
    for rows in row_scores.batches(batch):
        terms, residuals = row_scores.weighted(rows)
        leverage = np.square(terms).sum(axis=0)
        # The fit goes through the only row of a level, whose residual then shows nothing of its noise.
        is_free = leverage < FULL_LEVERAGE
        scores = terms * np.divide(residuals, 1 - leverage, out=np.full(len(rows), deviation), where=is_free)
        total += scores @ scores.T
    return total


def clustered_factor(final: FinalModel, sensitivity: Sensitivity, most_groups: int) -> np.ndarray:
    """CR1, as in Cameron and Miller (2015), with a column for each group. The whole table has `most_groups`."""
    training, size = final.fitted.training, sensitivity.directions.shape[1]
    buckets = MOST_SUMMED_CELLS // size if most_groups * size > MOST_SUMMED_CELLS else None
    task = partial(_group_sums, RowScores.of(final, sensitivity), buckets)
    _, scores = training.part.pool.run(task, _joined, "Finding standard errors")
    groups, rows = len(scores), training.count
    correction = groups / max(groups - 1, 1) * (rows - 1) / (rows - size)
    return np.sqrt(correction) * sensitivity.coefficients @ scores.T


def _group_sums(row_scores: RowScores, buckets: int | None, batch: PlacedRows) -> GroupSums:
    """Rows are taken group by group, so that the sums of a few at a time stay small."""

    def keys(rows: PlacedRows) -> np.ndarray:
        assert rows.group is not None
        return mixed(rows.group) % np.uint64(buckets) if buckets else rows.group

    sums = []
    for rows in row_scores.batches(batch.take(np.argsort(keys(batch), kind="stable"))):
        terms, residuals = row_scores.weighted(rows)
        sums.append(_joined((keys(rows), (terms * residuals).T)))
    return _joined(*sums)


def _joined(*parts: GroupSums) -> GroupSums:
    keys, scores = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return distinct, np.add.reduceat(scores[order], starts)
