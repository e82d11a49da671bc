"""Rows that lie far outside the range of the others."""

from collections.abc import Iterator

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.split.plan import Fold
from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.results import Finding
from biasreport.text import listed, number
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.search import Search
from biasreport.validation.study import Study

FAR = 0.1  # of the training range
FEWEST_VALUES = 15  # the ends of a smaller design do not count
MOST_APART = 3  # rows
TAIL = 10  # gaps, which show how wide one may be
UNUSUAL = 14  # times that: about one clean feature in 3,000 has such a gap
SURELY_APART = 1.5  # times the range of the rest
DRIFTED_SHARE = 0.25


def extrapolation(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """A row stands apart from all that the stored model learns from, or many validation rows lie beyond the others."""
    if not study.splits.validates:
        return
    numbers = [each for each in study.features.ranges.values() if not each.feature.levels and each.low < each.high]
    of_time = study.features.of_time
    fold = dataset.plan.folds[-1]
    beyond = {each.feature.name: _beyond(study, fold, each) for each in numbers if each.feature.name not in of_time}
    far = sorted((name for name, share in beyond.items() if share > FAR), key=lambda name: -beyond[name])
    if far:
        names = listed((f"{name} (by {number(100 * beyond[name], 2)}% of it)" for name in far), 6)
        skewed = study.features.skewed(far, study.splits.final.sample.x)
        remedy = f"add {listed(skewed)} to `dataset.log`" if skewed else "train on a wider range"
        yield Remark(
            f"Some rows lie far outside the others' range of {names}. No model knows what happens out there, "
            f"so a few rows may decide the choice or the fit. Check them for mistakes, or {remedy}.",
            {"dataset.log": [*dataset.spec.dataset.log, *skewed]} if skewed else {},
        )


def impossible_target(dataset: Dataset, found: Search, stored: StoredModel) -> Iterator[Finding]:
    """The stored model has learned from a test row whose target its logarithm or link cannot take."""
    if not stored.study.splits.final.units[dataset.plan.test].any():
        return
    ends, response = np.array(dataset.target_span(dataset.plan.test)), found.learner.response
    for value in np.unique(ends[~response.accepts(ends)]):
        counted_as = float(response.inverse(stored.learner.response.forward(value)))
        given, taken = f"is {number(value)}", number(counted_as)
        if stored.study.features.privacy.hides_rows:
            given, taken = "has a value", "the nearest that is possible"
        message = (
            f"In a test row, {dataset.roles.target} {given}, which the model's scale rules out. "
            f"The stored model counts it as {taken}. Check it for a mistake."
        )
        yield Finding(code="extrapolation", message=message)


def _beyond(study: Study, fold: Fold, seen: TrainingRange) -> float:
    """How far such rows lie outside the others' range, as a share of it. It is 0 if there are none."""
    splits = study.splits

    def scaled(values: np.ndarray) -> np.ndarray:
        values = values[~np.isnan(values)]
        return np.log(values) if seen.feature.log else values

    values = np.unique(scaled(np.append(splits.pool.sample.x[seen.position], [seen.lowest, seen.highest])))
    if len(values) < FEWEST_VALUES:
        return 0
    # A sample's own extremes say nothing of the gap to those of all rows.
    apart = max(_apart(values), _apart(-values[::-1])) if splits.pool.is_in_memory else _apart_surely(values)
    if apart or not (splits.method == "holdout" or splits.is_timed):
        return apart
    rows = splits.pool.sample
    trained, held = (scaled(rows.x[seen.position, units[rows.unit]]) for units in (fold.train, fold.validation))
    if len(trained) < 2 or not len(held):
        return 0
    outside = np.maximum(trained.min() - held, held - trained.max()) / np.ptp(trained)
    return float(outside.max()) if np.mean(outside > FAR) > DRIFTED_SHARE else 0


def _apart(rising: np.ndarray) -> float:
    """The gap below the few highest values, over the range of the rest, if the tail below does not explain it."""
    gaps = np.diff(rising)[::-1]
    # In a tail that falls off exponentially, the kth gap from the end is 1 / k of the first.
    weighted = gaps * np.arange(1, len(gaps) + 1)
    for n in range(MOST_APART):
        share = gaps[n] / (rising[-2 - n] - rising[0])
        if weighted[n] > UNUSUAL * weighted[n + 1 : n + 1 + TAIL].mean() or share > SURELY_APART:
            return float(share)
    return 0


def _apart_surely(rising: np.ndarray) -> float:
    share = max(rising[-1] - rising[-2], rising[1] - rising[0]) / (rising[-2] - rising[1])
    return float(share) if share > SURELY_APART else 0
