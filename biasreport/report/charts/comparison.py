"""Figures that set models side by side: the steps of the ladder, and the spec's experiments."""

from dataclasses import replace

from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.charts.axes import defined, error_axis
from biasreport.report.charts.fits import (
    MOST_NAMED_LINES,
    ROW_KINDS,
    fit_frame,
    fitted_curve,
    named_line,
    only_feature,
    row_dots,
)
from biasreport.report.measure import measure_of
from biasreport.report.words import capitalised, step_name
from biasreport.results import Experiment, LadderStep, Number, Results

MOST_EXPERIMENTS = 24  # in the figure of errors


def ladder(results: Results) -> Chart:
    """Each step's validation error, with its uncertainty, and the best experiment's as a line."""
    steps = results.ladder[::-1]  # the simplest at the top
    places = range(len(steps))
    measure = measure_of(results)
    errors = measure.each(step.validation_cost for step in steps)
    lows, highs = (measure.each(_cost_at(step, side) for step in steps) for side in (-1, 1))
    own = measure.of(results.best.selected.validation_cost)
    chosen = [place for place in places if steps[place].chosen]

    marks = [Mark("upright", [own], [], "model", "this model")]
    if defined(highs):
        marks.append(Mark("spans", highs, places, "train", "± 1 standard error", low=lows))
    marks.append(Mark("dots", errors, places, "train"))
    if chosen:
        marks.append(Mark("ring", [errors[place] for place in chosen], chosen, "model", "the choice"))
    x = error_axis([*errors, own], f"Validation {measure.name}")
    if x.limits:
        x = replace(x, limits=(0, max([x.limits[1], *defined(highs)])))

    caption = f"The best validation {measure.name} of each kind of model, from the simplest down."
    if any(step.chosen and step.members for step in steps):
        caption += " The ring marks the blend, which is safer than picking one of several close steps."
    elif chosen:
        caption += " The ring marks the simplest that the best does not clearly beat."
    if any(step.is_yardstick for step in steps):
        caption += " What is carried forward is only a yardstick, and cannot be selected."
    if any(step.estimated for step in steps):
        caption += " A step marked ≈ was dropped after a first look, so its error is approximate."
    names = [capitalised(step_name(step.model)) + (" ≈" if step.estimated else "") for step in steps]
    return Chart("The ladder of models", caption, x, Axis("", names=names), marks, "ladder")


def _cost_at(step: LadderStep, standard_errors: int) -> Number:
    if step.validation_cost is None or step.validation_se is None:
        return None
    return max(step.validation_cost + standard_errors * step.validation_se, 0)


def errors_side_by_side(results: Results) -> Chart:
    """Each experiment's training, validation and test error."""
    experiments = _at_most(results, MOST_EXPERIMENTS)[::-1]
    places = range(len(experiments))
    measure, dots = measure_of(results), []
    for role, label in ROW_KINDS.items():
        errors = measure.each(getattr(each.selected, f"{role}_cost") for each in experiments)
        if defined(errors):
            dots.append(Mark("dots", errors, places, role, label))
    links = [Mark("faint", [mark.x[place] for mark in dots], [place] * len(dots), "muted") for place in places]

    x = error_axis([error for mark in dots for error in mark.x], measure.label)
    caption = "Far to the right throughout is a sign of bias; training far left of the rest, of variance."
    names = Axis("", names=[each.name for each in experiments])
    return Chart("The experiments' errors", caption + _left_out(results, experiments), x, names, links + dots, "errors")


def fits_overlaid(results: Results) -> list[Chart]:
    """With one feature, every experiment's curve over the rows."""
    dataset = results.dataset
    feature = only_feature(dataset)
    best_curve = fitted_curve(dataset, results.best)
    if feature is None or best_curve is None:
        return []
    experiments = _at_most(results, MOST_NAMED_LINES)
    lines = []
    for index, experiment in enumerate(experiments):
        if curve := fitted_curve(dataset, experiment):
            lines.append(named_line(index, experiment.name, curve.x, curve.y))
    rows = [replace(mark, role="muted", label="") for mark in row_dots(dataset)]
    x, y = fit_frame(dataset, feature, best_curve, results.best)
    caption = "Each experiment's selected model" + (", over the rows." if rows else ".")
    return [Chart("The experiments' fits", caption + _left_out(results, experiments), x, y, rows + lines, "fits")]


def _at_most(results: Results, count: int) -> list[Experiment]:
    """Those with the lowest validation costs, in the spec's order."""
    ranked = sorted(results.experiments, key=lambda each: each.selected.validation_cost or 0)
    kept = {each.name for each in ranked[:count]}
    return [each for each in results.experiments if each.name in kept]


def _left_out(results: Results, drawn: list[Experiment]) -> str:
    count = len(results.experiments)
    return f" Only the best {len(drawn)} of {count} experiments are drawn." if len(drawn) < count else ""
