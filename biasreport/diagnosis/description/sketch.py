"""Sketches the used rows, so that a later diff can tell added rows from edited ones without the old table."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.data.rows.hashing import mixed, row_hashes
from biasreport.results.sketch import Moments, Sketch, pack
from biasreport.transforms.privacy import Privacy

MOST_CELLS = 8_000_000  # beyond them, another pass would cost too much of the run
MOST_LISTED_ROWS = 5000
MOST_COLUMNS = 100  # with digests of their own
CHECKPOINTS_A_STEP = 16
SMALLEST_STEP = 8  # rows
SMALLEST_PRIVATE_STEP = 16  # rows, which hold far more bits than a digest, so that none can be guessed back
DIGITS_OF_A_DEVIATION = 2
QUANTILES = 21


@dataclass(frozen=True)
class _Digests:
    """What a pass gathers."""

    sums: np.ndarray  # (whole rows + columns, checkpoints + 1): of the hashes between each two checkpoints
    rows: list[int]  # each row's hash, if they are listed

    def merged(self, later: "_Digests") -> "_Digests":
        """The digests of these rows and the later ones."""
        return _Digests(self.sums + later.sums, self.rows + later.rows)


def sketch_table(dataset: Dataset, privacy: Privacy) -> Sketch:
    """Sketches the rows. If they are private, it keeps nothing from which their values could be guessed."""
    columns = [*dataset.features, dataset.roles.target]
    by_column = not privacy.hides_rows and len(columns) <= MOST_COLUMNS
    moments = _moments(dataset, columns, QUANTILES if by_column else 0)
    rows = int(dataset.profile.rows.sum())
    if rows * len(columns) > MOST_CELLS:
        return Sketch(columns=columns, moments=moments)
    checkpoints = _checkpoints(rows, SMALLEST_PRIVATE_STEP if privacy.hides_rows else SMALLEST_STEP)
    lists_rows = not privacy.hides_rows and rows <= MOST_LISTED_ROWS
    task = partial(_digest, np.array(checkpoints, int), by_column=by_column, lists_rows=lists_rows)
    digests = dataset.passes.run(task, _Digests.merged, "Sketching")
    whole, *each_column = (pack(running) for running in digests.sums.cumsum(axis=1)[:, :-1].tolist())
    return Sketch(
        columns=columns,
        moments=moments,
        checkpoints=checkpoints,
        running=whole,
        running_by_column=dict(zip(columns, each_column, strict=True)) if by_column else {},
        row_hashes=pack(digests.rows) if lists_rows else None,
    )


def _checkpoints(rows: int, step: int) -> list[int]:
    """The last few multiples of the step, of twice the step, and so on.

    They are densest at the end, so a table that has grown still has one close to where its earlier version ended.
    """
    checkpoints: set[int] = set()
    while step <= rows:
        checkpoints.update(range(step, rows + 1, step)[-CHECKPOINTS_A_STEP:])
        step *= 2
    return sorted(checkpoints)


def with_one_nan(values: np.ndarray) -> np.ndarray:
    """Gives all gaps the same bits, which otherwise depend on the file's format and would change a hash."""
    return np.where(np.isnan(values), np.nan, values)


def _digest(checkpoints: np.ndarray, rows: PlacedRows, *, by_column: bool, lists_rows: bool) -> _Digests:
    columns = [with_one_nan(values) for values in (*rows.x, rows.y)]
    whole = row_hashes(columns)
    place = mixed(rows.index + 1)
    stretches, starts = np.unique(np.searchsorted(checkpoints, rows.index, side="right"), return_index=True)
    digested = [whole, *columns] if by_column else [whole]
    sums = np.zeros((len(digested), len(checkpoints) + 1), np.uint64)
    for n, values in enumerate(digested):
        sums[n, stretches] = np.add.reduceat(mixed(place + (values + 0).view(np.uint64)), starts)
    return _Digests(sums, whole.tolist() if lists_rows else [])


def _moments(dataset: Dataset, columns: list[str], quantiles: int) -> dict[str, Moments]:
    """Describes the columns of numbers. Dates are left out, since they move on whenever rows are added."""
    sample = dataset.profile.sample
    moments = {}
    for name, column in zip(columns, [*sample.x, sample.y], strict=True):
        values = column[np.isfinite(column)]
        if dataset.survey.kinds[name] == "number" and len(values) and np.isfinite(values.std()):
            moments[name] = _rounded(values, quantiles)
    return moments


def _rounded(values: np.ndarray, quantiles: int) -> Moments:
    mean, deviation = float(values.mean()), float(values.std())
    if np.ptp(values) == 0 or not deviation:  # then the mean is every row's value
        mean = float(f"{mean:.{DIGITS_OF_A_DEVIATION}g}")
        return Moments(mean=mean, deviation=0, quantiles=[mean] * quantiles)
    decimals = DIGITS_OF_A_DEVIATION - math.floor(math.log10(deviation))
    exact = np.quantile(values, np.linspace(0, 1, quantiles)).tolist() if quantiles else []
    levels = [round(each, decimals) for each in exact]
    return Moments(mean=round(mean, decimals), deviation=round(deviation, decimals), quantiles=levels)
