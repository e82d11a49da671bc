"""Scores the final models on the test rows, which is the only use of those."""

from collections.abc import Sequence

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.experiment import Outcome
from biasreport.results import Selected
from biasreport.validation.paired_test import block_error, blocks_of
from biasreport.validation.scoring import HeldOut, rmse_interval, score_rows
from biasreport.validation.splits import pool_of


def with_test_scores(dataset: Dataset, outcomes: Sequence[Outcome]) -> list[Selected]:
    """Each outcome's selected model, with its test cost, mean absolute error and interval. It takes one pass."""
    units = dataset.plan.test
    if not dataset.rows_in(units):
        return [each.result.selected for each in outcomes]
    test = pool_of(dataset, units).part(units)
    validators = [HeldOut([each.final.applied_to(test)], [units]) for each in outcomes]
    scores = score_rows(validators, test)
    selected = []
    for n, (outcome, validator) in enumerate(zip(outcomes, validators, strict=True)):
        rows, weight = test.sample, outcome.search.splits.weights(test.sample)
        block = blocks_of(outcome.search.splits, rows) if len(rows) else np.zeros(0, int)
        error, independent = float(scores.error[n]), test.count
        if len(block) and block.max() + 1 < len(rows):  # rows of one group or stretch of time err alike
            losses = validator.errors(rows, weight)[0, 0] ** 2 / 2
            error = max(error, block_error(losses, weight, block))
            independent = int(block.max()) + 1
        update = {
            "test_cost": float(scores.cost[n]),
            "test_mae": float(scores.mean_absolute[n]),
            "test_rmse_interval": rmse_interval(float(scores.cost[n]), error, independent),
        }
        selected.append(outcome.result.selected.model_copy(update=update))
    return selected
