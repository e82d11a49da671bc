"""Rows that are shuffled, although they follow each other in time."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.split.planner import LATE_FOLDS, LATE_SHARE
from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.statistics import FINDING_LEVEL, autocorrelation, ranks, serial_correlation
from biasreport.models.loss import cost_of
from biasreport.results import Finding, GroupedCost, rmse
from biasreport.spec.split import Folds
from biasreport.text import number
from biasreport.validation.search import Search
from biasreport.validation.study import Study

FEWEST_ROWS = 40
IN_STEP = 0.9999  # a serial number's correlation with the row's position
WHOLE = 1e-3  # a step this near to a multiple of the smallest is one
SPARSE = 3  # times the smallest step: with a median step this large, the values count nothing
LATER_LAGS = (2, 3, 4, 5)
# One step follows the last with a correlation of 0 in a random walk, and of −0.5 in noise around a curve.
NOISE_CORRELATION = -0.5
LOWEST_WALK_CORRELATION = -0.2
WALK_MARGIN = 3.3  # standard errors
UNRELATED = 0.1  # the largest correlation at a later lag, beyond two standard errors


@dataclass(frozen=True)
class TimeOrder:
    """A column along which the target follows its own past."""

    column: str
    sign: str  # what was seen, as the end of a sentence about the target
    times: np.ndarray  # of the pool's sample, with NaN where a row has none


def find_order(dataset: Dataset, study: Study) -> TimeOrder | None:
    """The target follows its own past along a date, or wanders like a random walk along a serial number."""
    rows, clock = study.splits.pool.sample, dataset.survey.columns.clock
    dated = np.zeros(len(rows), bool) if rows.time is None else np.abs(rows.time) >= 1  # a time of day is no date
    if clock and rows.time is not None and dated.any():
        correlation, p_value = serial_correlation(rows.time[dated], rows.y[dated])
        if p_value < FINDING_LEVEL:
            strength = f"correlation {number(correlation, 2)} from one date to the next"
            return TimeOrder(clock, f"follows its own past along {clock} ({strength})", rows.time)
    for name, each in study.features.ranges.items():
        values = rows.x[each.position]
        if not each.feature.levels and _is_serial(values, rows.index) and _walks(values, rows.y):
            return TimeOrder(name, f"wanders along {name} like a random walk, with no curve behind it", values)
    return None


def ordered_rows(dataset: Dataset, study: Study, found: Search) -> tuple[GroupedCost | None, list[Finding]]:
    """If shuffled rows have an order, gives the model's cost on later rows, and the finding."""
    split = dataset.plan.split
    is_shuffled = split.shuffle and (isinstance(split.validation, Folds | float) or split.validation == "loo")
    order = find_order(dataset, study) if is_shuffled and not split.time else None
    if order is None:
        return None, []
    edit: dict[str, Any] = {"split.time": order.column}
    asked = dataset.spec.split.validation
    if asked == "loo" or (isinstance(asked, Folds) and asked.repeats > 1):
        edit["split.validation"] = {"folds": Folds().folds}
    folds = ", and `split.validation` to plain folds" if len(edit) > 1 else ""
    cost = _cost_on_later_rows(study, found, order.times)
    message = (
        f"The target {order.sign}, yet rows are shuffled, so the model is scored on the neighbours of its training "
        f"rows. Its RMSE is {number(rmse(cost), 3)} on later rows, and {number(rmse(found.cost), 3)} on shuffled "
        f"ones. To choose and score a model for the future, set `split.time` to {order.column}{folds}."
    )
    later = GroupedCost(column=order.column, validation_cost=cost) if np.isfinite(cost) else None
    return later, [Remark(message, edit).as_finding("ordered_rows")]


def _cost_on_later_rows(study: Study, found: Search, times: np.ndarray) -> float:
    """The cost on the folds that a model which follows the time would get."""
    rows = study.splits.pool.sample
    ends = np.nanquantile(times, np.linspace(1 - LATE_SHARE, 1, LATE_FOLDS.folds + 1), method="lower")
    folds = [(times <= start, (start < times) & (times <= end)) for start, end in pairwise(ends)]

    def errors(fold: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        past, future = map(rows.take, fold)
        return found.errors_of_refit(past, future)

    work = found.learner.family.work(found.selected.setting)
    by_fold = study.map_fits(found.learner, work, errors, folds, "Checking later rows")
    weight = np.concatenate([study.splits.weights(rows)[held] for _, held in folds])
    return float(cost_of(np.concatenate(by_fold), weight))


def _is_serial(values: np.ndarray, position: np.ndarray) -> bool:
    """Whether each row has its own value, and they rise evenly: down the file, or once they are sorted."""
    if len(values) < FEWEST_ROWS:
        return False
    gaps = np.diff(np.sort(values))
    if not gaps.min() > 0:
        return False
    steps = gaps / gaps.min()
    is_even = np.abs(steps - steps.round()).max() < WHOLE and np.median(steps) < SPARSE
    return bool(is_even or abs(np.corrcoef((values - values[0]) / gaps.sum(), position)[0, 1]) > IN_STEP)


def _walks(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the target's steps are unrelated to each other. Those of a smooth curve go on as they went."""
    order = np.argsort(values)
    gaps = np.diff(values[order])
    slopes = np.diff(y[order]) / gaps
    steps = ranks((slopes - np.median(slopes)) * np.sqrt(gaps))
    error = len(steps) ** -0.5
    later = np.array([autocorrelation(steps, lag) for lag in LATER_LAGS])
    is_no_noise = autocorrelation(steps, 1) > max(LOWEST_WALK_CORRELATION, NOISE_CORRELATION + WALK_MARGIN * error)
    return bool(is_no_noise and np.abs(later).max() < UNRELATED + 2 * error and len(np.unique(steps)) > 2)
