"""The selected models' scores on the validation rows and the test rows, and the typical error that both give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.statistics import FINDING_LEVEL
from biasreport.models.intervals import LEVEL
from biasreport.models.learner import FinalModel
from biasreport.models.pool import Part
from biasreport.results import ErrorEstimate, Losses, rmse
from biasreport.selection.rule import NOTABLE_GAIN
from biasreport.validation.block_losses import block_losses
from biasreport.validation.blocks import block_cost, shared_part
from biasreport.validation.paired_test import BlockCost
from biasreport.validation.scoring import HeldOut, ScoredRows, Scores, score_each
from biasreport.validation.search import Search
from biasreport.validation.splits import Splits, pool_of
from biasreport.validation.study import Study
from biasreport.validation.worst import WorstErrors

FEW_BLOCKS = 100  # seldom show the tail of the errors


@dataclass(frozen=True)
class Score:
    """How well one model predicts some rows that it did not see. Each row counts alike, or by its weight."""

    cost: float
    standard_error: float
    mean_absolute: float
    rows: int
    blocks: int  # of rows, which are independent of each other
    weight: float  # of all the rows
    shared: float = 1  # the part of the cost that a block's rows have in common

    @property
    def relative_error(self) -> float:
        """The standard error over the cost. On few blocks it is at least what normal noise would give."""
        inverse_count = self.shared / self.blocks + (1 - self.shared) / self.rows  # of independent errors
        of_normal_noise = np.sqrt(2 * inverse_count) if self.blocks < FEW_BLOCKS else 0
        return float(max(self.standard_error / (self.cost or 1), of_normal_noise))

    @classmethod
    def of(cls, scored: ScoredRows, rows: int, related: BlockCost | None, shared: float) -> "Score":
        """One model's score on all of some rows. `related` has their groups or runs in time, whose rows err alike."""
        by_row = Scores.of(scored.sums, rows)
        standard_error, blocks = float(by_row.error[0]), rows
        if related:
            standard_error, blocks = max(standard_error, related.standard_error), related.blocks
        cost, mean_absolute = float(by_row.cost[0]), float(by_row.mean_absolute[0])
        return cls(cost, standard_error, mean_absolute, rows, blocks, by_row.weight, shared)

    @property
    def rmse_interval(self) -> tuple[float, float] | None:
        """The 95% interval of the RMSE. A cost is skewed, so it is Student's t on the cost's logarithm."""
        if not (self.blocks > 1 and np.isfinite(self.cost + self.standard_error)):
            return None
        reach = np.exp(scipy.special.stdtrit(self.blocks - 1, (1 + LEVEL) / 2) * self.relative_error)
        return float(np.sqrt(2 * self.cost / reach)), float(np.sqrt(2 * self.cost * reach))

    def pooled_with(self, other: "Score") -> "Score":
        """Gives the score on both sets of rows together, or its own if the other rows give none."""
        if not np.isfinite(other.cost):
            return self
        shares = np.array([self.weight, other.weight]) / (self.weight + other.weight)
        costs, blocks = np.array([self.cost, other.cost]), np.array([self.blocks, other.blocks])
        within = np.nan_to_num([self.standard_error, other.standard_error]) ** 2
        between = (costs - shares @ costs) ** 2 / blocks
        return Score(
            cost=float(shares @ costs),
            standard_error=float(np.sqrt(shares**2 @ (within + between))),
            mean_absolute=float(shares @ [self.mean_absolute, other.mean_absolute]),
            rows=self.rows + other.rows,
            blocks=self.blocks + other.blocks,
            weight=self.weight + other.weight,
            shared=max(self.shared, other.shared),
        )


@dataclass(frozen=True)
class Validation:
    """A selected setting's held-out errors on all the validated rows."""

    score: Score
    losses: Losses
    worst: WorstErrors


@dataclass(frozen=True)
class Tested:
    """A final model's errors on all the test rows."""

    score: Score
    sample: PlacedRows
    errors: np.ndarray  # on the sample, as (1, rows)
    worst: WorstErrors


def validate(dataset: Dataset, study: Study, searches: Sequence[Search]) -> Sequence[Validation | None]:
    """Scores all the selected settings in one pass."""
    splits = study.splits
    if not splits.validates:
        return [None] * len(searches)
    validators = [each.validator for each in searches]
    losses, scored = block_losses(dataset, splits, validators, study.features.privacy)
    each_search = zip(searches, losses, scored, strict=True)
    return [Validation(_validation_score(found, sums, own), sums, own.worst) for found, sums, own in each_search]


def _validation_score(found: Search, losses: Losses, scored: ScoredRows) -> Score:
    splits, validated = found.splits, found.splits.validated
    shared = shared_part(splits, validated.sample, found.errors)
    if not validated.is_in_memory:  # the sample may lack the few large errors that make most of a cost's scatter
        are_related = validated.sample.group is not None or splits.is_timed
        blocks = BlockCost.of(np.array(losses.sums, float), np.array(losses.weights))
        return Score.of(scored, validated.count, blocks if are_related else None, shared)
    weight, blocks = splits.weights(validated.sample), found.block_cost
    mean_absolute = float(np.average(np.abs(found.errors).mean(axis=0), weights=weight))
    return Score(blocks.cost, blocks.standard_error, mean_absolute, len(weight), blocks.blocks, weight.sum(), shared)


def part_of_test_rows(dataset: Dataset) -> Part:
    """Gives the test rows, in a pool of their own."""
    return pool_of(dataset, dataset.plan.test).part(dataset.plan.test)


def validator_of_test_rows(test: Part, final: FinalModel) -> HeldOut:
    """Gives the final model's errors on the test rows."""
    return HeldOut([final.fitted.applied_to(test)], [test.units])


def scores_on_test_rows(dataset: Dataset, splits: Splits, finals: Sequence[FinalModel]) -> list[Tested | None]:
    """Scores all the final models in one pass."""
    if not dataset.rows_in(dataset.plan.test):
        return [None] * len(finals)
    test = part_of_test_rows(dataset)
    validators = [validator_of_test_rows(test, each) for each in finals]
    rows = test.sample
    tested: list[Tested | None] = []
    for validator, scored in zip(validators, score_each(validators, test), strict=True):
        errors = validator.errors(rows, splits.weights(rows))[:, 0]
        blocks = block_cost(splits, rows, errors)
        related = blocks if blocks.blocks < len(rows) else None
        score = Score.of(scored, test.count, related, shared_part(splits, rows, errors))
        tested.append(Tested(score, rows, errors, scored.worst))
    return tested


def typical_error(validation: Score | None, test: Score | None, negligible: float) -> ErrorEstimate | None:
    """What to expect on new rows, from all the rows that were held out."""
    pooled = validation.pooled_with(test) if validation and test else validation or test
    if pooled is None:
        return None
    lower, upper = pooled.rmse_interval or (None, None)
    return ErrorEstimate(
        rmse=rmse(pooled.cost),
        lower=lower,
        upper=upper,
        mae=pooled.mean_absolute,
        validation_rows=validation.rows if validation else 0,
        test_rows=pooled.rows - (validation.rows if validation else 0),
        test_is=_how_the_test_differs(validation, test, negligible) if validation and test else None,
    )


def _how_the_test_differs(validation: Score, test: Score, negligible: float) -> Literal["worse", "better"] | None:
    """An F test on Satterthwaite's degrees of freedom. The validation rows set them, so no wild test row can hide."""
    ratio = (test.cost + negligible) / (validation.cost + negligible)
    freedom = 2 / validation.relative_error**2 if validation.relative_error else validation.blocks
    share_below = scipy.special.fdtr(freedom * test.rows / validation.rows, freedom, ratio)
    if share_below > 1 - FINDING_LEVEL and 1 / ratio < 1 - NOTABLE_GAIN:
        return "worse"
    return "better" if share_below < FINDING_LEVEL and ratio < 1 - NOTABLE_GAIN else None
