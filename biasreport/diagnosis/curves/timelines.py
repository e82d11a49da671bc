"""In time order: what happened, what was predicted for it from earlier rows, and what is expected next."""

import math

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.data.rows.hashing import key_hashes
from biasreport.data.rows.seasons import DAYS_IN
from biasreport.diagnosis.curves.points import rounded
from biasreport.models.intervals import Intervals
from biasreport.models.pipeline import Pipeline
from biasreport.results.time import Forecast, Timeline
from biasreport.text import number
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.search import Search
from biasreport.validation.study import Study

MOST_SERIES = 4
MOST_TIMES = 240  # of each. More would blur a weekly season
MOST_AHEAD = 0.25  # of the span that is drawn
DAYS_IN_52_WEEKS = 364


def timelines(all_rows: Study, found: Search, scored: Pipeline, stored: Intervals) -> list[Timeline]:
    """Draws the series with the largest targets. `scored` is the model that the test rows scored."""
    features = all_rows.features
    if features.privacy.hides_rows or not found.learner.settings.follows_time:
        return []
    rows = all_rows.splits.pool.gathered()
    of_series = [features.ranges[name] for name in features.series]
    _, series = np.unique(key_hashes(features.series_keys(rows)), return_inverse=True)
    largest = np.argsort(-np.bincount(series, np.abs(rows.y)), kind="stable")[:MOST_SERIES]
    lines = []
    for own in (rows.take(series == each) for each in largest):
        assert own.time is not None
        first_time = np.unique(own.time)[-MOST_TIMES:][0]
        drawn = own.take(own.time >= first_time)
        is_test = found.splits.pool.counts[drawn.unit] == 0
        times, actual, held_out = _by_time(drawn, drawn.y, _held_out(found, scored, drawn, is_test))
        timeline = Timeline(
            name=", ".join(_value_of(each, own) for each in of_series),
            times=times.tolist(),
            actual=rounded(actual),
            held_out=rounded(held_out),
            test_from=np.asarray(drawn.time)[is_test].min() if is_test.any() else None,
            is_whole=len(drawn) == len(own),
            is_averaged=len(times) < len(drawn),
            ahead=_forecast(all_rows, stored, own, MOST_AHEAD * np.ptp(times)),
        )
        lines.append(timeline)
    return lines


def _value_of(seen: TrainingRange, rows: PlacedRows) -> str:
    feature, value = seen.feature, rows.x[seen.position, 0]
    for n, level in enumerate(feature.levels):
        if seen.code_of(n) == value:
            return level.name
    return f"{feature.name} {number(value, 15)}"


def _held_out(found: Search, scored: Pipeline, rows: PlacedRows, is_test: np.ndarray) -> np.ndarray:
    predicted = rows.y - found.validator.errors(rows, found.splits.weights(rows))[0, 0]
    predicted[is_test] = scored.predict(rows.x[:, is_test])[0]
    return predicted


def _by_time(rows: PlacedRows, *values: np.ndarray) -> list[np.ndarray]:
    """The distinct times, and the mean of each of these at them."""
    assert rows.time is not None
    times, index, counts = np.unique(rows.time, return_inverse=True, return_counts=True)
    return [times, *(np.bincount(index, each) / counts for each in values)]


def _forecast(study: Study, stored: Intervals, rows: PlacedRows, farthest: float) -> Forecast | None:
    """Later rows are unknown, so earlier ones stand in: moved on by whole seasons, which keeps their calendar."""
    widening = stored.spread.widening if stored.spread else None
    if widening is None or rows.time is None:
        return None
    distance = min(widening.reach, farthest)
    seasons = {each.season for each in study.features.details if each.season}
    cycle = max((DAYS_IN[each] for each in seasons), default=distance)
    if {"year", "week"} <= seasons:
        cycle = DAYS_IN_52_WEEKS
    shift = math.ceil(distance / cycle) * cycle if distance else 0
    ahead = rows.time + shift - widening.last_time
    earlier = rows.take((ahead > _half_a_step(rows.time)) & (ahead <= distance + _half_a_step(rows.time)))
    if not len(earlier):
        return None
    x = earlier.x.copy()
    x[study.features.ranges[widening.time].position] += shift
    times, predicted, lower, upper = _by_time(earlier, *stored.predict(x))
    return Forecast(
        times=(times + shift).tolist(),
        predicted=rounded(predicted),
        lower=rounded(lower),
        upper=rounded(upper),
        shift=shift,
    )


def _half_a_step(times: np.ndarray) -> float:
    steps = np.diff(np.unique(times))
    return float(np.median(steps)) / 2 if len(steps) else 0
