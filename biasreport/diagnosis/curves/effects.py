"""With several features: the effect of each, averaged over the rows, and split by its strongest interaction.

These are accumulated local effects. Each step along a feature is averaged over rows that really lie near it, so the
model is never asked about a combination that no row has.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.curves.points import rounded, spaced
from biasreport.models.family import in_batches
from biasreport.models.pipeline import Pipeline
from biasreport.results import Curve, Feature, Importance, Subgroup
from biasreport.text import number
from biasreport.transforms.privacy import Privacy
from biasreport.transforms.recipe import TrainingRange
from biasreport.transforms.rounding import rounded_to, step_for
from biasreport.validation.study import RandomStream, Study

MOST_EFFECTS = 6
MOST_LEVELS = 12
POINTS = 25
INNER = (0.02, 0.98)  # the quantiles between which a number is drawn
CELLS = 1.5e7  # numbers computed for all effects together
FEWEST_ROWS, MOST_ROWS = 20, 60  # for each step
MOST_SEARCHED_ROWS = 1500
NEAR_SHARE = 5  # a step takes at most one row in so many
SHARED_STEPS = 0.75  # the share of steps that must have rows of both halves
FEWEST_BAND_DRAWS = 20
BAND_ROWS = 8  # for each step of a refit
NORMAL_REACH = 1.96  # standard deviations, for a band of 95%
MOST_SPLITTERS = 12
FEWEST_SUBGROUP_ROWS = 8
WORTH_SPLITTING = 0.2  # of the variance of the halves' curves


@dataclass(frozen=True)
class LocalSteps:
    """For each step between two drawn points: some rows, moved to its start and to its end."""

    x: np.ndarray  # (features, rows)
    near: np.ndarray  # (steps, rows of each)
    moved: list[int]  # the positions of a feature and its twins
    points: np.ndarray  # their values, as (moved, steps + 1)

    def rises(self, pipeline: Pipeline, rows: int | None = None) -> np.ndarray:
        """How far each row's prediction moves over its step, as (models, steps, rows)."""
        near = self.near[:, :rows]
        step_of = np.repeat(np.arange(len(near)), near.shape[1])
        rises = []
        for some in in_batches(near.size, len(self.x)):
            x = self.x.take(near.ravel()[some], axis=1)
            x[self.moved] = self.points[:, step_of[some]]
            at_start = pipeline.predict(x)
            x[self.moved] = self.points[:, step_of[some] + 1]
            rises.append(pipeline.predict(x) - at_start)
        return np.hstack(rises).reshape(-1, *near.shape)


class _Split(NamedTuple):
    """A feature's curves for two halves of the rows."""

    variance: float  # between their shapes
    by: str
    subgroups: list[Subgroup]


def effect_curves(
    study: Study, final: Pipeline, refits: Pipeline | None, importance: Sequence[Importance]
) -> list[Curve]:
    """Draws the most important features. Of near twins, only the first is drawn, and the others move with it."""
    sets = [each.features for each in importance] or [[each.name] for each in final.encoder.transform.inputs]
    training = study.splits.final.sample
    rows = training.take(study.random(RandomStream.EFFECTS).permutation(len(training))[:MOST_SEARCHED_ROWS])
    of_time = [names for names in sets[MOST_EFFECTS:] if names[0] in study.features.of_time]
    curves = []
    for names in [*sets[:MOST_EFFECTS], *of_time]:
        others = [study.features.ranges[each[0]] for each in sets if each is not names]
        splitters = [each for each in others if not each.feature.season]  # "not 1" would say nothing
        if curve := _effect(study, final, refits, rows, names, splitters[:MOST_SPLITTERS]):
            curves.append(curve)
    return curves


def _effect(
    study: Study,
    final: Pipeline,
    refits: Pipeline | None,
    rows: PlacedRows,
    names: list[str],
    splitters: list[TrainingRange],
) -> Curve | None:
    """The curve of the first of these twins, with its band, and split by whichever splitter changes it most."""
    moved = [study.features.ranges[name] for name in names]
    shown, values = _positions(study, moved)
    if len(shown) < 2:
        return None
    count = int(np.clip(CELLS / (MOST_EFFECTS * 2 * POINTS * final.predictor.work), FEWEST_ROWS, MOST_ROWS))
    steps = _steps(rows.x, moved, values, count)
    nearest = _nearest(rows.x[moved[0].position], among=values[0])
    rises = steps.rises(final)[0]
    average = _accumulated(rises.mean(axis=1), nearest, rows.y.mean()).clip(*final.response.bounds)
    curve = Curve(feature=names[0], x=shown.tolist(), y=rounded(average), moves_with=names[1:])

    if refits is not None and refits.predictor.models >= FEWEST_BAND_DRAWS:
        redrawn = _accumulated(steps.rises(refits, BAND_ROWS).mean(axis=2), nearest, 0)
        reach = NORMAL_REACH * redrawn.std(axis=0, ddof=1)
        lower, upper = np.clip([average - reach, average + reach], *final.response.bounds)
        curve = curve.model_copy(update={"lower": rounded(lower), "upper": rounded(upper)})

    splits = [split for each in splitters if (split := _split_by(each, rows, nearest, steps, rises))]
    if strongest := max(splits, key=lambda split: split.variance, default=None):
        whole_variance = strongest.variance + average[nearest].var()
        if strongest.variance > WORTH_SPLITTING * whole_variance + study.target.negligible:
            curve = curve.model_copy(update={"split_by": strongest.by, "subgroups": strongest.subgroups})
    return curve


def _nearest(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each wanted value, the place of the nearest one that is no gap."""
    return np.nan_to_num(np.abs(wanted[:, None] - among), nan=np.inf).argmin(axis=1)


def _steps(x: np.ndarray, moved: Sequence[TrainingRange], values: np.ndarray, count: int) -> LocalSteps:
    """A number's step takes the rows nearest to it. Levels have no order, so their steps all take the same rows."""
    middles = (values[0, 1:] + values[0, :-1]) / 2
    distances = np.abs(x[moved[0].position] - middles[:, None])
    if moved[0].feature.levels:
        distances = np.zeros_like(distances)
        count = count * POINTS // len(middles)  # with fewer steps, each can afford more rows
    else:
        count = min(count, max(x.shape[1] // NEAR_SHARE, FEWEST_ROWS))
    near = np.argsort(distances, axis=1, kind="stable")[:, :count]
    return LocalSteps(x, near, [each.position for each in moved], values)


def _accumulated(rises: np.ndarray, nearest: np.ndarray, mean: float) -> np.ndarray:
    """The curve with these rises along its last axis, whose mean at the rows' nearest points is `mean`."""
    curve = np.cumsum(np.insert(rises, 0, 0, axis=-1), axis=-1)
    return curve - curve[..., nearest].mean(axis=-1, keepdims=True) + mean


def _positions(study: Study, ranges: list[TrainingRange]) -> tuple[np.ndarray, np.ndarray]:
    """Where the first feature's curve is drawn, and the values of all these features there, as (features, points)."""
    training = study.splits.final.sample.x
    feature, own = ranges[0].feature, training[ranges[0].position]
    if feature.levels:
        shown = np.sort(np.argsort([-level.rows for level in feature.levels], kind="stable")[:MOST_LEVELS])
        if feature.season:
            shown = np.argsort([int(level.name) for level in feature.levels])
        values = np.array([ranges[0].code_of(level) for level in shown])
    else:
        shown = values = _numbers(feature, own[~np.isnan(own)], study.features.privacy)
    twins = [
        _twin_values(own, training[each.position], values, bool(feature.levels or each.feature.levels))
        for each in ranges[1:]
    ]
    return shown, np.array([values, *twins])


def _twin_values(own: np.ndarray, twin: np.ndarray, values: np.ndarray, has_levels: bool) -> np.ndarray:
    """A number follows its mean along its twin. Where either has levels, it is the nearest row's value."""
    both = np.flatnonzero(np.isfinite(own + twin))
    if has_levels or len(both) < 2:
        return twin[_nearest(values, among=own)]
    rising = both[np.argsort(own[both])]
    run = np.arange(len(both)) * min(POINTS, len(both)) // len(both)
    sizes = np.bincount(run)
    return np.interp(values, np.bincount(run, own[rising]) / sizes, np.bincount(run, twin[rising]) / sizes)


def _numbers(feature: Feature, present: np.ndarray, privacy: Privacy) -> np.ndarray:
    low, high = np.quantile(present, INNER) if len(present) else (0, 0)
    low, high = privacy.rounded(np.array([low, high]), low, high).clip(feature.low, feature.high)
    if not low < high:
        low, high = feature.low, feature.high
    distinct = np.unique(present)
    if len(distinct) <= POINTS and (distinct % 1 == 0).all() and len(distinct) > 1 and not privacy.hides_rows:
        return distinct
    return spaced(feature, low, high, POINTS)


def _split_by(
    other: TrainingRange, rows: PlacedRows, nearest: np.ndarray, steps: LocalSteps, rises: np.ndarray
) -> _Split | None:
    """Halves the rows by another feature. None if the halves are too small, or lie apart."""
    labels, is_in_first = _halves(other, rows.x[other.position])
    first = is_in_first(rows.x[other.position])
    stepped = is_in_first(steps.x[other.position, steps.near])
    # Where the halves seldom meet at a step, their curves are not of the same stretch of the feature.
    has_both = np.ptp(stepped.astype(int), axis=1) > 0
    if min(first.sum(), (~first).sum()) < FEWEST_SUBGROUP_ROWS or has_both.mean() < SHARED_STEPS:
        return None
    curves = []
    for half, own in ((first, stepped), (~first, ~stepped)):
        own = own | ~has_both[:, None]
        curves.append(_accumulated((rises * own).sum(axis=1) / own.sum(axis=1), nearest[half], rows.y[half].mean()))
    between = first.mean() * (1 - first.mean()) * (curves[0] - curves[1])[nearest].var()
    subgroups = [Subgroup(label=label, y=rounded(curve)) for label, curve in zip(labels, curves, strict=True)]
    return _Split(float(np.nan_to_num(between)), other.feature.name, subgroups)


def _halves(seen: TrainingRange, values: np.ndarray) -> tuple[tuple[str, str], Callable[[np.ndarray], np.ndarray]]:
    """What to call two halves of the rows, and a test for being in the first."""
    feature = seen.feature
    if feature.levels:
        first = feature.levels[0].name
        second = feature.levels[1].name if len(feature.levels) == 2 and not feature.gaps else f"not {first}"
        return (first, second), lambda x: x == seen.code_of(0)
    present = np.sort(values[~np.isnan(values)]) if not np.isnan(values).all() else np.zeros(1)
    step = step_for(present[0], present[-1])
    cut = float(rounded_to(present[len(present) // 2], step))
    if cut >= present[-1]:
        cut = float(rounded_to(present[0], step))
    written = str(np.datetime64(int(cut), "D")) if feature.kind == "date" else number(cut, 8)
    return (f"up to {written}", f"above {written}"), lambda x: x <= cut
