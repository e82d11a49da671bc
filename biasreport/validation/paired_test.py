"""The paired test of two models on the same validation rows."""

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.validation.block_losses import time_cuts
from biasreport.validation.scoring import losses_of
from biasreport.validation.search import Search
from biasreport.validation.splits import Splits


def beats(challenger: Search, holder: Search, by_share: float, chance: float) -> bool:
    """Whether the challenger costs less by over this share, and luck would do that with less than this chance."""
    if not challenger.cost < (1 - by_share) * holder.cost - holder.grid.negligible:
        return False
    return chance_of_luck(challenger.errors, holder.errors, holder.splits, holder.splits.validated.sample) < chance


def chance_of_luck(challenger: np.ndarray, holder: np.ndarray, splits: Splits, rows: PlacedRows) -> float:
    """The one-sided p-value that the challenger's errors, as (repeats, rows), are smaller.

    One wild row can hide a gain in squared errors from a t-test, so absolute errors are tested too.
    """
    block, weight = blocks_of(splits, rows), splits.weights(rows)
    squared = losses_of(holder) - losses_of(challenger)
    absolute = np.abs(holder).mean(axis=0) - np.abs(challenger).mean(axis=0)
    return min(_t_test(gains, weight, block) for gains in (squared, absolute))


def blocks_of(splits: Splits, rows: PlacedRows) -> np.ndarray:
    """Numbers the sets of rows whose errors are independent: groups, runs in time, or else single rows."""
    if rows.group is not None:
        return np.unique(rows.group, return_inverse=True)[1]
    if splits.is_timed and rows.time is not None:
        return np.unique(np.searchsorted(time_cuts(rows.time, len(rows)), rows.time), return_inverse=True)[1]
    return np.arange(len(rows))


def block_error(values: np.ndarray, weight: np.ndarray, block: np.ndarray) -> float:
    """The standard error of a weighted mean over rows, of which only the blocks are independent."""
    deviations = np.bincount(block, weight * (values - np.average(values, weights=weight)))
    blocks = len(deviations)
    return float(np.linalg.norm(deviations) * np.sqrt(blocks / (blocks - 1)) / weight.sum()) if blocks > 1 else np.nan


def _t_test(gains: np.ndarray, weight: np.ndarray, block: np.ndarray) -> float:
    gains = gains / np.abs(gains).max()
    score = np.average(gains, weights=weight) / block_error(gains, weight, block)
    return float(np.nan_to_num(scipy.special.stdtr(block.max(), -score), nan=1))
