"""Rows that are shuffled, although they follow each other in time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.statistics import FINDING_LEVEL, autocorrelation, ranks, serial_correlation
from biasreport.spec.split import Folds
from biasreport.text import number
from biasreport.validation.study import Study

FEWEST_ROWS = 40
IN_STEP = 0.9999  # a serial number's correlation with the row's position
WHOLE = 1e-3
LATER_LAGS = (2, 3, 4, 5)
# One step follows the last with a correlation of 0 in a random walk, and of −0.5 in noise around a curve.
NOISE_CORRELATION = -0.5
LOWEST_WALK_CORRELATION = -0.2
WALK_MARGIN = 3.3  # standard errors
UNRELATED = 0.1


def ordered_rows(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """The target follows its own past along a date, or wanders like a random walk along a serial number."""
    split, rows = dataset.plan.split, study.splits.pool.sample
    is_shuffled = isinstance(split.validation, Folds | float) or split.validation == "loo"
    if split.time or not split.shuffle or not is_shuffled:
        return
    clock, seen = dataset.survey.columns.clock, None
    dated = np.zeros(len(rows), bool) if rows.time is None else np.abs(rows.time) >= 1  # a time of day is no date
    if rows.time is not None and dated.any():
        correlation, p_value = serial_correlation(rows.time[dated], rows.y[dated])
        if p_value < FINDING_LEVEL:
            strength = f"correlation {number(correlation, 2)} from one date to the next"
            seen = f"follows its own past along {clock} ({strength})"
    for name, each in study.features.ranges.items():
        values = rows.x[each.position]
        if not seen and not each.feature.levels and _is_serial(values, rows.index) and _walks(values, rows.y):
            clock, seen = name, f"wanders along {name} like a random walk, with no curve behind it"
    if seen:
        edit: dict[str, Any] = {"split.time": clock}
        asked = dataset.spec.split.validation
        if asked == "loo" or (isinstance(asked, Folds) and asked.repeats > 1):
            edit["split.validation"] = {"folds": Folds().folds}
        folds = ", and `split.validation` to plain folds" if len(edit) > 1 else ""
        yield Remark(
            f"The target {seen}, yet rows are shuffled, so the model is scored on the neighbours of its training "
            f"rows. To score it on the future, set `split.time` to {clock}{folds}.",
            edit,
        )


def _is_serial(values: np.ndarray, position: np.ndarray) -> bool:
    """Whether each row has its own value, and they rise evenly: down the file, or once they are sorted."""
    if len(values) < FEWEST_ROWS:
        return False
    gaps = np.diff(np.sort(values))
    if not gaps.min() > 0:
        return False
    steps = gaps / gaps.min()
    is_even = np.median(steps) < 3 and np.abs(steps - steps.round()).max() < WHOLE
    return bool(is_even or abs(np.corrcoef((values - values[0]) / gaps.sum(), position)[0, 1]) > IN_STEP)


def _walks(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the target's steps are unrelated to each other. Those of a smooth curve go on as they went."""
    order = np.argsort(values)
    gaps = np.diff(values[order])
    slopes = np.diff(y[order]) / gaps
    steps = ranks((slopes - np.median(slopes)) * np.sqrt(gaps))
    error = len(steps) ** -0.5
    later = np.array([autocorrelation(steps, lag) for lag in LATER_LAGS])
    first = autocorrelation(steps, 1) - max(later.mean(), 0)
    is_no_noise = first > max(LOWEST_WALK_CORRELATION, NOISE_CORRELATION + WALK_MARGIN * error)
    return bool(is_no_noise and np.abs(later).max() < UNRELATED + 2 * error and len(np.unique(steps)) > 2)
