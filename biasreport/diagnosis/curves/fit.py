"""With one feature: the fitted curve, its refits, and the curves of other settings for the sliders."""

from dataclasses import replace

import numpy as np

from biasreport.diagnosis.curves.points import rounded, spaced
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.diagnosis.verdict import Floor, judge
from biasreport.models.grid import Setting, Trial, combinations
from biasreport.models.intervals import Intervals
from biasreport.models.pipeline import Pipeline
from biasreport.results import Calibration, Curve, GridCurves, Transform, Verdict
from biasreport.spec.grids import MAX_DEGREE
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.search import Search
from biasreport.validation.study import Study

CURVE_POINTS = 91
SLIDER_POINTS = 61
BEYOND = 0.12  # of the training range: where overfitting shows
MOST_BEYOND = 4  # times that, to take in validation rows
FAN = 20  # refits that are drawn
FAN_STEP = 3  # they take one point of the curve in so many
SLIDER_WORK = 2e10  # multiplications
MOST_OF_FIRST_AXIS = MAX_DEGREE + 1  # so that no degree is skipped
FEWEST_CURVES = 6  # worth a slider


def fit_curve(
    study: Study, only: TrainingRange, intervals: Intervals, refits: Pipeline | None, *, may_have_a_pole: bool
) -> Curve:
    """The final model, a little beyond its training range."""
    only = with_fitted_logarithm(only, intervals.pipeline.encoder.transform)
    positions = _positions(only, CURVE_POINTS)
    if may_have_a_pole and positions[0] < 0 <= only.lowest:  # a saturation has its pole just below 0
        positions = np.linspace(0, positions[-1], CURVE_POINTS)
    positions = _where_defined(study, only, intervals.pipeline, positions)
    x = rows_at(study, only, positions)
    middle, lower, upper = intervals.predict(x)
    has_band = np.isfinite(lower).all()
    fan = np.zeros((0, 0)) if refits is None else refits.predict(x[:, ::FAN_STEP])[:FAN]
    return Curve(
        feature=only.feature.name,
        x=positions.tolist(),
        y=rounded(middle),
        lower=rounded(lower) if has_band else [],
        upper=rounded(upper) if has_band else [],
        refits=[rounded(each) for each in fan],
    )


def grid_curves(
    found: Search, stored: StoredModel, only: TrainingRange, floor: Floor | None, most: int
) -> GridCurves | None:
    """The curves that the sliders move through, for at most so many settings."""
    positions = _positions(with_fitted_logarithm(only, stored.learner.transform), SLIDER_POINTS)
    if not (predicted := slider_predictions(found, stored, floor, most, rows_at(stored.study, only, positions))):
        return None
    curves, predictions = predicted
    return curves.model_copy(update={"x": positions.tolist(), "y": [rounded(each) for each in predictions]})


def slider_predictions(
    found: Search, stored: StoredModel, floor: Floor | None, most: int, x: np.ndarray
) -> tuple[GridCurves, np.ndarray] | None:
    """Picks the settings for the sliders, the selected one among them, and gives their predictions for x."""
    if most < FEWEST_CURVES:
        return None
    trials = sorted(found.grid.trials, key=lambda each: each.setting)
    position = {trial.setting: n for n, trial in enumerate(trials)}
    settings = [each for each in _thinned_settings(found, most) if each in position]
    if len(settings) < 2 or max(map(found.learner.family.work, settings)) > SLIDER_WORK:
        return None
    study = stored.study
    if study.splits.method == "holdout" and stored.learner is found.learner:  # the fold's models are the final ones
        curves = np.vstack([found.pipeline(study.splits.folds[0], each).predict(x) for each in settings])
    else:
        curves = stored.learner.fit(study.splits.final, settings).pipeline.predict(x)
    points = [position[each] for each in settings]
    verdicts = [_verdict(trials[point], floor) for point in points] if floor else []
    return GridCurves(x=[], points=points, y=[], verdicts=verdicts), curves


def _verdict(trial: Trial, floor: Floor) -> Verdict:
    least = floor.search.grid.negligible
    costs = np.maximum([trial.train, trial.cost, floor.search.cost], least)
    return judge(*costs, confirmed=False) if np.isfinite(costs).all() else "unclear"


def _thinned_settings(found: Search, most: int) -> list[Setting]:
    """Combines some values of each axis. The first is kept whole, and the later ones share what room it leaves."""
    selected = found.selected.setting
    kept = {key: found.grid.values(key) for key in selected}
    varied = [key for key, values in kept.items() if len(values) > 1]
    room = MOST_OF_FIRST_AXIS if len(varied) > 1 else max(most, MOST_OF_FIRST_AXIS)
    for key in varied:
        values = kept[key]
        count = len(values) if len(values) <= room else max(room - 1, 1)  # which leaves a place for the selected
        spaced = {values[round(place)] for place in np.linspace(0, len(values) - 1, count)}
        kept[key] = sorted(spaced | {selected[key]})
        room = most = most // len(kept[key])
    return combinations(kept)


def as_drawn(only: TrainingRange, calibration: Calibration | None) -> TrainingRange:
    """Standards that span decades are drawn on a log axis, from the lowest that is no blank."""
    if calibration is None or calibration.log_axis_from is None:
        return only
    return replace(only, feature=only.feature.model_copy(update={"log": True, "low": calibration.log_axis_from}))


def with_fitted_logarithm(only: TrainingRange, transform: Transform) -> TrainingRange:
    """Gives the feature a log axis if the model takes its logarithm, even where the dataset does not."""
    is_logged = any(each.log for each in transform.inputs if each.name == only.feature.name)
    return replace(only, feature=only.feature.model_copy(update={"log": only.feature.log or is_logged}))


def _positions(only: TrainingRange, count: int) -> np.ndarray:
    """Where to draw a curve: evenly along the feature's axis, over its range and a margin on each side."""
    feature = only.feature
    ends = np.array([feature.low, feature.high, only.lowest, only.highest])
    if feature.log:
        ends[0] = ends[0] if ends[0] > 0 else 10 ** np.floor(np.log10(only.low))  # it was rounded down to 0
        ends = np.log(np.where(ends > 0, ends, ends[0]))
    low, high, lowest, highest = ends
    margin = BEYOND * (high - low)
    needed = np.array([low - lowest, highest - high]) / margin
    below, above = margin * np.clip(np.ceil(np.nan_to_num(needed)), 1, MOST_BEYOND)
    positions = np.linspace(low - below, high + above, count)
    if feature.log and only.lowest == 0:  # a blank, for which a log axis has a place of its own
        return np.append(0, np.exp(positions[1:]))
    return np.exp(positions) if feature.log else positions


def _where_defined(study: Study, only: TrainingRange, final: Pipeline, positions: np.ndarray) -> np.ndarray:
    """Cuts off a margin in which the model has no value, as a root has none below 0."""
    is_defined = np.isfinite(final.predict(rows_at(study, only, positions))[0])
    if is_defined.all():
        return positions
    low, high = only.feature.low, only.feature.high
    first = positions[0] if is_defined[positions < low].all() else low
    last = positions[-1] if is_defined[positions > high].all() else high
    return spaced(only.feature, first, last, len(positions))


def constant_rows(study: Study, count: int) -> np.ndarray:
    """So many equal rows, in which a constant feature has its value."""
    ranges = study.features.ranges.values()
    constants = [each.code_of(0) if each.feature.levels else each.feature.low for each in ranges]
    return np.repeat(np.array(constants)[:, None], count, axis=1)


def rows_at(study: Study, only: TrainingRange, positions: np.ndarray) -> np.ndarray:
    """Rows in which one number takes these values, and any constant feature has its own."""
    x = constant_rows(study, len(positions))
    x[only.position] = positions
    return x
