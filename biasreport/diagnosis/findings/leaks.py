"""Features that give the target away."""

from collections.abc import Iterator

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.findings.advice import Remark, without_features
from biasreport.diagnosis.statistics import evenly_spaced, rounding_variance
from biasreport.text import listed
from biasreport.validation.study import Study

EXACT = 1e-13  # of the target's variance: below the rounding of a 7-digit number
COARSEST_ROUNDING = 1e-4  # of the target's variance
ROUNDING_ALLOWANCE = 1.3
NEEDED_SLOPE = 3  # in residual standard deviations
SPARE_ROWS = 10
MOST_ROWS = 2000
MOST_NUMBERS = 1000
MOST_LEVELS = 20
MOST_GAPS = 0.2
FEWEST_MONOTONIC_ROWS = 30
FEWEST_MONOTONIC_VALUES = 5


def target_leak(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """The target is a linear combination of features, or one of several features is a function of it."""
    if study.target.variance <= study.target.negligible:
        return
    target, rows = dataset.roles.target, study.splits.pool.sample
    left_out = {*study.features.of_time, *(each.name for each in study.features.details if each.constant)}
    varying = [each for name, each in study.features.ranges.items() if name not in left_out]
    numbers = {each.feature.name: rows.x[each.position] for each in varying if not each.feature.levels}
    categories = [rows.x[each.position] for each in varying if 0 < len(each.feature.levels) <= MOST_LEVELS]
    if names := _linear_parts(numbers, categories, rows.y):
        yield Remark(
            f"{target} is, up to rounding, a linear combination of {listed(names)}. If it was computed from them, "
            "a model that uses them only recovers that formula: list them in `dataset.exclude`.",
            without_features(dataset, names),
        )
    elif len(varying) > 1 and (names := [name for name, x in numbers.items() if _is_monotonic(x, rows.y)]):
        yield Remark(
            f"{listed(names)} rises or falls with {target} in every row, as if one was computed from the other. "
            "If so, a model that uses it only recovers that formula: list it in `dataset.exclude`.",
            without_features(dataset, names),
        )


def _is_monotonic(x: np.ndarray, y: np.ndarray) -> bool:
    """Rounding makes ties, but never turns an order round."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    if len(x) < FEWEST_MONOTONIC_ROWS:
        return False
    for some in (slice(FEWEST_MONOTONIC_ROWS), slice(None)):  # the first few rows rule out nearly every feature
        orders = ((sign * x[some])[np.lexsort([sign * x[some], y[some]])] for sign in (1, -1))
        if not any((np.diff(ordered) >= 0).all() for ordered in orders):
            return False
    return min(len(np.unique(x)), len(np.unique(y))) >= FEWEST_MONOTONIC_VALUES


def _linear_parts(numbers: dict[str, np.ndarray], categories: list[np.ndarray], y: np.ndarray) -> list[str]:
    """The numbers in a least-squares fit that leaves no more than rounding, if there is such a fit."""
    numbers = {name: x for name, x in numbers.items() if np.isnan(x).mean() <= MOST_GAPS}
    if not 0 < len(numbers) <= MOST_NUMBERS:
        return []
    x = np.array(list(numbers.values()))
    complete = np.flatnonzero(~np.isnan(x).any(axis=0))
    complete = complete[evenly_spaced(len(complete), MOST_ROWS)]
    x, y = x[:, complete], y[complete]
    indicators = [codes[complete] == code for codes in categories for code in np.unique(codes[complete])[1:]]
    if len(y) < len(x) + len(indicators) + SPARE_ROWS:
        indicators = []
    spare = len(y) - len(x) - len(indicators)
    if spare < SPARE_ROWS or not y.var():
        return []
    terms = np.vstack([x - x[:, :1], *indicators])
    spans = np.maximum(np.abs(terms).max(axis=1, keepdims=True), np.finfo(float).tiny)
    terms = terms / spans - (terms / spans).mean(axis=1, keepdims=True)
    slopes = np.linalg.lstsq(terms.T, y - y.mean())[0]
    left = np.square(y - y.mean() - slopes @ terms).sum() / (spare - 1)
    if not left <= COARSEST_ROUNDING * y.var():
        return []
    effects = np.abs(slopes * terms.std(axis=1))[: len(x)]
    needed = np.flatnonzero(effects > max(NEEDED_SLOPE * np.sqrt(left), np.sqrt(EXACT * y.var())))
    rounding = rounding_variance(y)
    if len(needed) > 1:  # one feature that is exact to its own last digit is just a good instrument
        measured = [n for n in needed if (x[n] % 1).any()]
        rounding += sum((slopes[n] / spans[n, 0]) ** 2 * rounding_variance(x[n]) for n in measured)
    is_rounding = left < EXACT * y.var() + ROUNDING_ALLOWANCE * rounding
    return [list(numbers)[n] for n in needed] if is_rounding else []
