"""The selected models' scores: on the validation rows, and on the test rows, which are used for nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from biasreport.data.dataset import Dataset
from biasreport.models.intervals import LEVEL
from biasreport.models.learner import FinalModel
from biasreport.validation.blocks import block_cost
from biasreport.validation.scoring import HeldOut, score_rows
from biasreport.validation.search import Search
from biasreport.validation.splits import Splits, pool_of

FEW_ROWS = 100  # seldom show the tail of the errors


@dataclass(frozen=True)
class Score:
    """How well one model predicts some rows that it did not see."""

    cost: float | None = None
    mean_absolute: float | None = None
    rmse_interval: tuple[float, float] | None = None


def validation_score(found: Search) -> Score:
    """Scores a search's selected setting on its held-out errors."""
    splits, cost = found.splits, found.selected.validation
    if splits.method == "none":
        return Score(cost)
    rows, blocks = splits.validated.sample, found.block_cost
    mean_absolute = float(np.average(np.abs(found.errors).mean(axis=0), weights=splits.weights(rows)))
    standard_error = blocks.standard_error
    if blocks.blocks == len(rows):  # the rows that the sample leaves out narrow it further
        standard_error *= np.sqrt(len(rows) / splits.validated.count)
    return Score(cost, mean_absolute, rmse_interval(cost, standard_error, blocks.blocks))


def scores_on_test_rows(dataset: Dataset, splits: Splits, finals: Sequence[FinalModel]) -> list[Score]:
    """Scores all the final models in one pass."""
    units = dataset.plan.test
    if not dataset.rows_in(units):
        return [Score()] * len(finals)
    test = pool_of(dataset, units).part(units)
    validators = [HeldOut([each.fitted.applied_to(test)], [units]) for each in finals]
    by_row, rows, scores = score_rows(validators, test), test.sample, []
    for n, validator in enumerate(validators):
        cost, standard_error, independent = float(by_row.cost[n]), float(by_row.error[n]), test.count
        blocks = block_cost(splits, rows, validator.errors(rows, splits.weights(rows))[:, 0])
        if blocks.blocks < len(rows):  # rows of one group or run in time err alike
            standard_error, independent = max(standard_error, blocks.standard_error), blocks.blocks
        scores.append(Score(cost, float(by_row.mean_absolute[n]), rmse_interval(cost, standard_error, independent)))
    return scores


def rmse_interval(cost: float, standard_error: float, blocks: int) -> tuple[float, float] | None:
    """The 95% interval of an RMSE. A cost is skewed, so it is Student's t on the cost's logarithm."""
    if not (blocks > 1 and np.isfinite(cost + standard_error)):
        return None
    if not cost:
        return 0, 0
    of_normal_noise = np.sqrt(2 / blocks) if blocks < FEW_ROWS else 0
    relative = max(standard_error / cost, of_normal_noise)
    reach = np.exp(scipy.special.stdtrit(blocks - 1, (1 + LEVEL) / 2) * relative)
    return float(np.sqrt(2 * cost / reach)), float(np.sqrt(2 * cost * reach))
