"""Which columns trees may cut, where there are more columns than rows.

Each cut would look at all of them, and so few rows can show only what a column does on its own.
"""

import numpy as np

from biasreport.models.examples import Examples

KEPT_COLUMNS = 100


def screened_columns(training: Examples) -> np.ndarray:
    """The columns whose best single cut explains most of the target. Levels have no order, so categories all stay."""
    x, rows = training.x, len(training.y)
    if len(x) <= max(KEPT_COLUMNS, rows):
        return np.arange(len(x))
    order = np.argsort(x, axis=1, kind="stable")
    weight = training.weight / training.weight.sum()
    deviations = weight * (training.y - weight @ training.y)
    sums = np.cumsum(deviations[order], axis=1)[:, :-1]
    shares = np.cumsum(weight[order], axis=1)[:, :-1]
    rising = np.take_along_axis(x, order, axis=1)
    is_a_cut = ~np.isnan(rising[:, :-1]) & (rising[:, :-1] != rising[:, 1:]) & (shares > 0) & (shares < 1)
    explained = np.divide(sums**2, shares * (1 - shares), out=np.zeros_like(sums), where=is_a_cut)
    best = np.argsort(-explained.max(axis=1, initial=0), kind="stable")[:KEPT_COLUMNS]
    categories = np.flatnonzero([bool(column.levels) for column in training.columns])
    return np.union1d(best, categories)
