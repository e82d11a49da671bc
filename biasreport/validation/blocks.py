"""Which rows err independently of each other: single rows, groups, or runs in time."""

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.loss import loss, row_losses
from biasreport.validation.paired_test import BlockCost
from biasreport.validation.splits import Splits

FEWEST_RUNS, MOST_RUNS = 5, 32


def blocks_of(splits: Splits, rows: PlacedRows) -> np.ndarray:
    """Numbers each row's block, from 0."""
    if rows.group is not None:
        return np.unique(rows.group, return_inverse=True)[1]
    if splits.is_timed and rows.time is not None and len(rows):
        return np.unique(np.searchsorted(time_cuts(rows.time, len(rows)), rows.time), return_inverse=True)[1]
    return np.unique(rows.index, return_inverse=True)[1]


def block_cost(splits: Splits, rows: PlacedRows, errors: np.ndarray) -> BlockCost:
    """The cost of these rows' errors, which are given as (repeats, rows). A row may be there more than once."""
    block, weight = blocks_of(splits, rows), splits.weights(rows)
    return BlockCost.of(np.bincount(block, weight * row_losses(errors)), np.bincount(block, weight))


def shared_part(splits: Splits, rows: PlacedRows, errors: np.ndarray) -> float:
    """The share of the errors' cost that lies in their blocks' means."""
    block, weight = blocks_of(splits, rows), splits.weights(rows)
    means = np.bincount(block, weight * errors.mean(axis=0)) / np.bincount(block, weight)
    total = row_losses(errors) @ weight
    return float(loss(means[block]) @ weight / total) if 0 < total < np.inf else 1


def time_cuts(times: np.ndarray, rows: int, most: int = MOST_RUNS) -> np.ndarray:
    """Where to cut rows into runs that are long enough to be independent, since errors stay alike for a while."""
    count = min(most, int(np.clip(np.sqrt(rows) / 2, FEWEST_RUNS, MOST_RUNS)))
    return np.quantile(times, np.arange(1, count) / count, method="lower")
