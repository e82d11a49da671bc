"""Where a model's residuals still depend on the columns, as seen in bins: along one column, or along a pair."""

from collections.abc import Sequence

import numpy as np
import scipy

from biasreport.transforms.encoder import Column

PAIR_BINS = 4
MOST_PAIR_LEVELS = 12
MOST_PAIRED_COLUMNS = 40
FINE_BINS = 64
ROWS_PER_FINE_BIN = 15
MOST_ROWS = 20_000


def pair_log_p_values(
    x: np.ndarray, columns: Sequence[Column], y: np.ndarray, residuals: np.ndarray
) -> dict[tuple[int, int], float]:
    """For pairs of columns, the logarithm of the p-value of a χ² test for a pattern in their cells.

    The p-values allow for the number of pairs. Of many columns, only those that tell most about y are paired.
    """
    every = len(y) // MOST_ROWS + 1
    x, y, residuals = x[:, ::every], y[::every], _standardised(residuals[::every])
    usable = [n for n, column in enumerate(columns) if len(column.levels) <= MOST_PAIR_LEVELS]
    bins = {n: _bins(x[n], columns[n], PAIR_BINS) for n in usable}
    told = {n: _explained(bins[n], y - y.mean())[0] for n in usable}
    chosen = sorted(sorted(usable, key=lambda n: -told[n])[:MOST_PAIRED_COLUMNS])
    if len(chosen) < 2:
        return {}
    # With an indicator for every bin, two matrix products give each cell's count and sum for all pairs at once.
    blocks = [bins[n] == np.arange(bins[n].max() + 1)[:, None] for n in chosen]
    starts = np.cumsum([0, *map(len, blocks[:-1])])
    indicators = np.vstack(blocks).astype(np.float32)
    counts = indicators @ indicators.T
    sums = (indicators * residuals.astype(np.float32)) @ indicators.T

    def by_pair(cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.add.reduceat(cells, starts, axis=0), starts, axis=1)

    explained, cells = by_pair(sums**2 / np.maximum(counts, 1)), by_pair((counts > 0).astype(int))
    first, second = np.triu_indices(len(chosen), 1)
    # What each column explains alone is no interaction.
    statistic = explained[first, second] - explained[first, first] - explained[second, second]
    freedom = cells[first, second] - cells[first, first] - cells[second, second] + 1
    log_p = _log_p_value(statistic, freedom) + np.log(len(first))
    return {(chosen[a], chosen[b]): float(each) for a, b, each in zip(first, second, log_p, strict=True)}


def column_log_p_values(x: np.ndarray, columns: Sequence[Column], residuals: np.ndarray) -> np.ndarray:
    """For each column, the logarithm of the p-value of a χ² test for a pattern in its bins, which are finer."""
    count = int(np.clip(len(residuals) // ROWS_PER_FINE_BIN, PAIR_BINS, FINE_BINS))
    residuals = _standardised(residuals)
    found = [_explained(_bins(values, column, count), residuals) for values, column in zip(x, columns, strict=True)]
    statistic, cells = np.array(found).T
    return _log_p_value(statistic, cells - 1) + np.log(len(columns))


def _standardised(residuals: np.ndarray) -> np.ndarray:
    return np.nan_to_num((residuals - residuals.mean()) / residuals.std(), posinf=0, neginf=0)


def _bins(values: np.ndarray, column: Column, count: int) -> np.ndarray:
    """Each row's level, or its bin among about equally full ones."""
    if column.levels:
        return values.astype(np.intp)
    edges = np.unique(np.sort(values)[np.arange(1, count) * len(values) // count])
    return np.searchsorted(edges, values, side="left" if edges[0] == values.min() else "right")


def _explained(bins: np.ndarray, deviations: np.ndarray) -> tuple[float, int]:
    """The sum of squares that the bins' means explain, and how many bins hold rows."""
    counts = np.bincount(bins)
    return float((np.bincount(bins, deviations) ** 2 / np.maximum(counts, 1)).sum()), int(np.count_nonzero(counts))


def _log_p_value(statistic: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The logarithm of the p-value of a χ², by Wilson and Hilferty's cube root, which does not underflow."""
    spread = 2 / (9 * np.maximum(freedom, 1))
    score = (np.cbrt(statistic.astype(float) / np.maximum(freedom, 1)) - 1 + spread) / np.sqrt(spread)
    return np.where(freedom > 0, scipy.special.log_ndtr(-score), 0)
