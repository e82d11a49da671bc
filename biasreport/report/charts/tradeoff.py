"""Figures of bias and variance: as estimated from the rows, and as they truly are where the rows were simulated."""

from collections.abc import Sequence
from dataclasses import replace

from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.charts.axes import (
    along,
    at_other_axes,
    cost_axis,
    defined,
    heights,
    note_on_arrows,
    padded,
    setting_axis,
    varied_axes,
)
from biasreport.report.measure import MSE, Measure, measure_of
from biasreport.report.words import capitalised, choice, setting_value, short_model
from biasreport.results import DataDescription, Decomposition, Experiment, GridAxis, Results, TrueDecomposition
from biasreport.text import number

AGREEMENT = 1.15  # a validation cost within this factor of the parts' sum agrees with it
SIZEABLE = 0.15  # of the noise: a smaller part explains no verdict
BAR_HEADROOM = 1.3  # above the selected setting's bar
LOG_REACH = 3000  # how far a log axis goes from the lowest true cost
VISIBLE = 0.05  # of the lowest true cost: a smaller variance needs a log axis
TRUTH_MARGIN = 0.15  # of the truth's range


def estimated(results: Results, experiment: Experiment) -> list[Chart]:
    """The expected error as stacked parts along one axis of the grid, with the validation error beside them."""
    parts = experiment.decomposition
    selected = experiment.selected
    own = next((part for part in parts if part.setting == selected.setting), None)
    if own is None or own.variance is None or own.bias2_plus_noise is None:
        return []
    total = own.variance + own.bias2_plus_noise
    if total <= results.dataset.negligible_cost:  # the parts are then rounding errors
        return []
    measure, places = measure_of(results), range(len(parts))
    measured = {choice(point): point.validation_cost for point in experiment.grid}
    costs = measure.each(measured.get(choice(part)) for part in parts)
    marks = _stacked(parts, measure, is_split=own.noise is not None)
    if defined(costs):
        marks.append(Mark("joined", places, costs, "validation", f"validation {measure.name}"))
    if defined(costs) and len(parts) > 1:
        marks.append(Mark("ring", [parts.index(own)], [measure.of(selected.validation_cost)], "model", "selected"))

    if axes := varied_axes(experiment, parts):
        x = Axis(capitalised(axes[0].label), names=[number(part.setting[axes[0].key], 3) for part in parts])
    else:
        x = Axis("", names=[choice(own) or "this model"])
    typical = measure.of(BAR_HEADROOM * max(total, selected.validation_cost or 0)) or 0
    y = cost_axis([*heights(marks), typical], measure.label, typical)
    sentences = [
        _parts_said(results, own, total),
        _against_validation(results, experiment, total),
        _against_verdict(experiment, own),
    ]
    caption = " ".join(filter(None, sentences)) + note_on_arrows(y, heights(marks))
    return [Chart("Bias and variance", caption, x, y, marks, "bias-variance", experiment.name)]


def _stacked(parts: Sequence[Decomposition], measure: Measure, *, is_split: bool) -> list[Mark]:
    """Each part's bar is what it adds to the error of those beneath it."""
    if is_split:
        layers = [("muted", "noise", [part.noise for part in parts]), ("bias", "bias", [part.bias2 for part in parts])]
    else:
        layers = [("muted", "bias and noise", [part.bias2_plus_noise for part in parts])]
    layers.append(("variance", "variance", [part.variance for part in parts]))

    bars = []
    bottoms = [0.0] * len(parts)
    for role, label, sizes in layers:
        tops = [bottom + (size or 0) for bottom, size in zip(bottoms, sizes, strict=True)]
        bars.append(Mark("bars", range(len(parts)), measure.each(tops), role, label, low=measure.each(bottoms)))
        bottoms = tops
    return bars


def _parts_said(results: Results, part: Decomposition, total: float) -> str:
    measure = measure_of(results)
    before, after = measure.text(part.bias2_plus_noise), measure.text(total)
    if part.noise is None:
        source = " over refits to resampled rows" if results.methods.refits == "resampled_rows" else ""
        return f"Bias and noise alone would make the {measure.name} {before}. Variance{source} raises that to {after}."
    noise = measure.text(part.noise)
    return f"Noise alone would make the {measure.name} {noise}. With bias it is {before}, and with variance {after}."


def _against_validation(results: Results, experiment: Experiment, total: float) -> str:
    dataset = results.dataset
    cost = experiment.selected.validation_cost
    if cost is None:
        return ""
    measure = measure_of(results)
    opening = f"The validation {measure.name}, {measure.text(cost)}, is"
    if max(cost, total) <= AGREEMENT * min(cost, total):
        return f"{opening} near that."
    by_chance = "it is one draw of the noise, and the bars are averages over many"
    spread = experiment.model.spread
    has_a_recent_level = spread and spread.widening and experiment.selected.degree != 0
    if cost < total and has_a_recent_level:
        return f"{opening} lower: the bars hold at the training rows, and only later ones get the recent level."
    if cost < total:
        return f"{opening} lower: {by_chance}."
    if results.spec["split"].get("time"):
        return f"{opening} higher: the bars hold at the training rows, and it also pays for forecasting past them."
    if dataset.method == "holdout":
        return f"{opening} higher: {by_chance}."
    return f"{opening} higher: the bars hold at the training rows, and it also pays for the holes that a fold leaves."


def _against_verdict(experiment: Experiment, part: Decomposition) -> str:
    if part.bias2 is None or part.variance is None or part.noise is None:
        return ""
    larger = "bias" if part.bias2 > part.variance else "variance"
    is_sizeable = max(part.bias2, part.variance) > SIZEABLE * part.noise
    if experiment.verdict == f"high_{larger}" and is_sizeable:
        return f"Of the two parts that a model can change, {larger} is the larger, as the verdict says."
    if experiment.verdict in ("high_bias", "high_variance"):
        return "The verdict goes by the validation rows, not by this split."
    if part.noise > part.bias2 + part.variance:
        return "The largest part is noise, which none of the models tried could remove."
    return "The verdict asks only whether another model does better on these rows." if experiment.evidence else ""


def fresh_fits(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """The truth, the selected setting's fits to fresh samples, and their average."""
    truth, fits = dataset.truth, experiment.true_fits
    if truth is None or fits is None:
        return []
    marks = [Mark("faint", truth.x, y, "variance") for y in fits.some]
    marks[0] = replace(marks[0], label="fits")
    marks.append(Mark("line", truth.x, fits.average, "model", "their average"))
    marks.append(Mark("dashed", truth.x, truth.y, "truth", "truth"))

    low, high = padded(truth.y, TRUTH_MARGIN)
    y = Axis(dataset.label(dataset.target), limits=(low - truth.noise, high + truth.noise))
    caption = f"{capitalised(short_model(experiment))}, fitted to {len(fits.some)} fresh samples."
    for part in experiment.true_decomposition:
        if part.setting == experiment.selected.setting:
            caption += f" The true bias² is {MSE.text(part.bias2)}, and the true variance {MSE.text(part.variance)}."
    title, x = f"Fits to fresh samples: {experiment.name}", Axis(dataset.label(dataset.features[0]))
    return [Chart(title, caption, x, y, marks, "fresh-fits", experiment.name)]


def true_curves(experiment: Experiment) -> list[Chart]:
    """The true parts of the MSE along each axis of the grid, beside the estimates where there are any."""
    return [chart for axis in experiment.axes for chart in _true_curve(experiment, axis)]


def _total(part: TrueDecomposition) -> float | None:
    return None if part.bias2 is None or part.variance is None else part.bias2 + part.variance + part.noise


def _true_curve(experiment: Experiment, axis: GridAxis) -> list[Chart]:
    through_selected = along(experiment.decomposition, axis.key, experiment.selected.setting)
    estimates = experiment.estimated_tradeoffs.get(axis.key) or through_selected
    through = estimates[0].setting if estimates else experiment.selected.setting
    line = along(experiment.true_decomposition, axis.key, through)
    totals = MSE.each(map(_total, line))
    if len(line) < 2 or not defined(totals):
        return []
    x = [part.setting[axis.key] for part in line]
    variances = MSE.each(part.variance for part in line)
    true_marks = [
        Mark("joined", x, MSE.each(part.bias2 for part in line), "bias", "bias²"),
        Mark("joined", x, variances, "variance", "variance"),
        Mark("joined", x, totals, "model", "total"),
    ]

    lowest = min(defined(totals))
    if max(defined(variances)) >= VISIBLE * lowest:
        y = cost_axis(totals, "Expected MSE", lowest)
    else:
        highest = min(max(defined(totals)), LOG_REACH * lowest)
        y = Axis("Expected MSE (log scale)", log=True, limits=(lowest / LOG_REACH, highest))
    best = setting_value(axis.key, x[totals.index(lowest)])
    caption = f"{at_other_axes(through, but=axis.key)} true total is lowest at {best}, where it is {number(lowest, 3)}."
    if len(estimates) > 1:
        caption += " The coloured dashes are estimates from the one sample."
    caption += note_on_arrows(y, heights(true_marks))
    marks = [*true_marks, Mark("rule", [], [MSE.of(line[0].noise)], "muted", "noise"), *_dashed(estimates, axis)]
    title, name = f"True bias² and variance against {axis.label}", f"true-bias-variance-{axis.label}"
    return [Chart(title, caption, setting_axis(axis, x), y, marks, name, experiment.name)]


def _dashed(line: Sequence[Decomposition], axis: GridAxis) -> list[Mark]:
    if len(line) < 2:
        return []
    x = [part.setting[axis.key] for part in line]
    return [
        Mark("dashed", x, MSE.each(part.bias2 for part in line), "bias", "estimated bias²"),
        Mark("dashed", x, MSE.each(part.variance for part in line), "variance", "estimated variance"),
    ]
