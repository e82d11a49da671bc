"""What a forecast must beat. These are shown on the ladder, but cannot be selected."""

import numpy as np

from biasreport.models.loss import cost_of
from biasreport.results import LadderStep
from biasreport.validation.splits import Splits


def last_value(splits: Splits) -> LadderStep:
    """The last training target, carried forward."""
    costs = []
    for fold in splits.folds:
        past, future = fold.train.gathered, fold.validation.gathered
        assert past.time is not None
        if len(past) and len(future):
            last = past.y[past.time == past.time.max()].mean()
            costs.append(cost_of(future.y - last, splits.weights(future)))
    error = np.std(costs, ddof=1) / np.sqrt(len(costs)) if len(costs) > 1 else None
    return LadderStep(model="last_value", setting={}, validation_cost=np.mean(costs), validation_se=error)
