"""The figures of a diff: two experiments of any families, drawn over each other."""

from collections.abc import Sequence

from biasreport.history.diff.side import Side
from biasreport.report import words
from biasreport.report.chart import Axis, Chart, Mark, Values
from biasreport.report.charts.axes import defined, padded
from biasreport.report.charts.fits import in_training_range, predictions_at
from biasreport.results import Experiment, GridAxis, rmse

OLD = "second"  # the roles whose colours the two versions take
NEW = "first"
MOST_COMPARED_EFFECTS = 2
COMPARISON_MARGIN = 0.12  # of an axis's range
MOST_ERROR_SHOWN = 5  # times the higher of the two selected models' errors


def old_against_new(old: Side, new: Side) -> list[Chart]:
    """The two models in one figure and, with several features, the effects that matter most to the new one."""
    if old.data.target != new.data.target:
        return [_errors(old, new)]
    old_curves = {curve.feature for curve in old.experiment.curves}
    shared = [curve.feature for curve in new.experiment.curves if curve.feature in old_curves]
    shared = [name for name in shared if old.data.feature(name).kind == new.data.feature(name).kind]
    if shared and len(old.experiment.curves) == len(new.experiment.curves) == 1:
        return [_curves(old, new, shared[0], is_whole_fit=True)]
    effects = [_curves(old, new, name, is_whole_fit=False) for name in shared[:MOST_COMPARED_EFFECTS]]
    return [_predictions(old, new) or _errors(old, new), *effects]


def searches(old: Side, new: Side) -> list[Chart]:
    """The learning curves, and the error along each setting that both families have."""
    old_keys = {axis.key for axis in old.experiment.axes}
    same_family = old.experiment.selected.model == new.experiment.selected.model
    shared = [axis for axis in new.experiment.axes if same_family and axis.key in old_keys]
    charts = [_learning_curves(old, new), *(_along_setting(old, new, axis) for axis in shared)]
    return [chart for chart in charts if chart]


def _models(old: Side, new: Side) -> str:
    return f"Old: {words.short_model(old.experiment)}. New: {words.short_model(new.experiment)}."


def _around(values: Values) -> tuple[float, float] | None:
    return padded(values, COMPARISON_MARGIN) if len(set(defined(values))) > 1 else None


def _curves(old: Side, new: Side, name: str, *, is_whole_fit: bool) -> Chart:
    feature = new.data.feature(name)
    before, after = old.curve(name), new.curve(name)
    label = new.data.label(name)
    points = new.data.points
    if feature.levels:
        x_axis, marks = _by_level(old, new, name)
        shown = [*before.y, *after.y]
    else:
        x_axis = Axis(label, dates=feature.kind == "date")
        marks = [Mark("dashed", before.x, before.y, OLD, "old fit"), Mark("line", after.x, after.y, NEW, "new fit")]
        shown = [*_within_training_range(old, name), *_within_training_range(new, name)]
        if is_whole_fit and points and points.x:
            marks.insert(0, Mark("dots", points.x, points.y, "muted", "rows"))
            shown = [*points.y, *_within_training_range(old, name)]
    y_axis = Axis(new.data.label(new.data.target), limits=_around(shown))
    if is_whole_fit:
        return Chart("Old against new", _models(old, new), x_axis, y_axis, marks)
    caption = "Each model's prediction as this feature alone changes."
    return Chart(f"The effect of {label}", caption, x_axis, y_axis, marks)


def _within_training_range(side: Side, name: str) -> list[float | None]:
    curve = side.curve(name)
    return [curve.y[place] for place in in_training_range(side.data.feature(name), curve)]


def _by_level(old: Side, new: Side, name: str) -> tuple[Axis, list[Mark]]:
    """Each version numbers its levels in its own way, so they are matched by name."""

    def predictions(side: Side) -> dict[str, float | None]:
        levels, curve = side.data.feature(name).levels, side.curve(name)
        return {levels[int(x)].name: y for x, y in zip(curve.x, curve.y, strict=True)}

    before, after = predictions(old), predictions(new)
    names = list(after | before)
    x = range(len(names))
    marks = [
        Mark("ring", x, [before.get(level) for level in names], OLD, "old fit"),
        Mark("dots", x, [after.get(level) for level in names], NEW, "new fit"),
    ]
    return Axis(new.data.label(name), names=names), marks


def _predictions(old: Side, new: Side) -> Chart | None:
    """Predicted against actual, if both versions show rows."""
    if not old.data.points or not new.data.points:
        return None
    before, after = old.data.points.y, new.data.points.y
    everything = [*before, *after]
    ends = [min(everything), max(everything)]
    marks = [
        Mark("dots", before, predictions_at(before, old.experiment), OLD, "old fit"),
        Mark("dots", after, predictions_at(after, new.experiment), NEW, "new fit"),
        Mark("line", ends, ends, "muted", "perfect"),
    ]
    caption = f"{_models(old, new)} Most of these rows were trained on, which flatters the more flexible model."
    x_axis = Axis(f"Actual {new.data.label(new.data.target)}")
    return Chart("Old against new", caption, x_axis, Axis("Predicted", limits=_around(everything)), marks)


def _errors(old: Side, new: Side) -> Chart:
    """The training, validation and test errors, which any two experiments have."""

    def errors(side: Side) -> list[float | None]:
        selected = side.experiment.selected
        return [rmse(selected.train_cost), rmse(selected.validation_cost), rmse(selected.test_cost)]

    parts = ["training", "validation", "test"]
    x = range(len(parts))
    marks = [Mark("ring", x, errors(old), OLD, "old fit"), Mark("dots", x, errors(new), NEW, "new fit")]
    highest = max(defined([*errors(old), *errors(new)]), default=0) or 1
    y_axis = Axis("RMSE", limits=(0, (1 + COMPARISON_MARGIN) * highest))
    return Chart("Old against new", _models(old, new), Axis("Rows", names=parts), y_axis, marks)


def _error_axis(old: Side, new: Side, marks: Sequence[Mark]) -> Axis:
    """From 0, and cut off where a wild fit would flatten all the rest."""
    selected = (side.experiment.selected for side in (old, new))
    reference = max(rmse(each.validation_cost) or rmse(each.train_cost) or 0 for each in selected)
    highest = max((value for mark in marks for value in defined(mark.y)), default=0)
    top = min(highest, MOST_ERROR_SHOWN * reference) or highest or 1
    return Axis("RMSE", limits=(0, (1 + COMPARISON_MARGIN) * top))


def _learning_curves(old: Side, new: Side) -> Chart | None:
    if not old.experiment.learning_curve or not new.experiment.learning_curve:
        return None
    marks = []
    for side, role, age in ((old, OLD, "old"), (new, NEW, "new")):
        curve = side.experiment.learning_curve
        rows = [point.rows for point in curve]
        marks.append(Mark("joined", rows, [rmse(point.validation_cost) for point in curve], role, f"{age} validation"))
        marks.append(Mark("dashed", rows, [rmse(point.train_cost) for point in curve], role, f"{age} training"))
    caption = "Each version's error as its selected model gets more training rows."
    return Chart("Learning curves", caption, Axis("Training rows"), _error_axis(old, new, marks), marks)


def _along_setting(old: Side, new: Side, axis: GridAxis) -> Chart | None:
    marks = []
    for side, role, age in ((old, OLD, "old"), (new, NEW, "new")):
        lowest = _lowest_errors(side.experiment, axis.key)
        marks.append(Mark("joined", list(lowest), list(lowest.values()), role, age))
    if max(len(mark.x) for mark in marks) < 2:
        return None
    is_whole = all(float(value).is_integer() for mark in marks for value in defined(mark.x))
    x_axis = Axis(axis.label, log=axis.log, whole=is_whole and not axis.log)
    caption = "The lowest validation error at each value, over the other settings."
    return Chart(f"Error by {axis.label}", caption, x_axis, _error_axis(old, new, marks), marks)


def _lowest_errors(experiment: Experiment, key: str) -> dict[float, float]:
    lowest: dict[float, float] = {}
    for point in experiment.grid:
        error = rmse(point.validation_cost)
        if error is not None:
            value = point.setting[key]
            lowest[value] = min(error, lowest.get(value, error))
    return dict(sorted(lowest.items()))
