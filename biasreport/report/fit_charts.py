"""Figures of the data and of fitted curves."""

from dataclasses import replace

import numpy as np

from biasreport.report.chart import Axis, Chart, Mark, Values
from biasreport.report.cost_charts import defined, variance_share
from biasreport.results import Curve, Dataset, Experiment, Feature
from biasreport.text import number

_PARTS = {"train": "training", "validation": "validation", "test": "test"}


def only_feature(dataset: Dataset) -> Feature | None:
    used = [feature for feature in dataset.details if not feature.constant]
    return used[0] if len(used) == 1 and not used[0].levels else None


def feature_axis(dataset: Dataset, feature: Feature) -> Axis:
    label = dataset.label(feature.name)
    return Axis(f"log({label})" if feature.log else label, dates=feature.kind == "date")


def target_axis(dataset: Dataset, values: Values, margin: float) -> Axis:
    low, high = min(defined(values), default=0), max(defined(values), default=1)
    return Axis(dataset.label(dataset.target), limits=(low - margin * (high - low), high + margin * (high - low)))


def dots(dataset: Dataset, x: Values, y: Values) -> list[Mark]:
    parts = dataset.points.part if dataset.points else []
    rows = {role: [n for n, part in enumerate(parts) if part == role] for role in _PARTS}
    return [Mark("dots", [x[n] for n in at], [y[n] for n in at], role, _PARTS[role]) for role, at in rows.items() if at]


def _thinned(dataset: Dataset) -> str:
    shown = len(dataset.points.y) if dataset.points else 0
    return f" A random {shown:,} of the {dataset.rows.used:,} rows are drawn." if 0 < shown < dataset.rows.used else ""


def data(dataset: Dataset) -> list[Chart]:
    target, feature = dataset.label(dataset.target), only_feature(dataset)
    if dataset.points and feature:
        points = dataset.points
        caption = (
            f"The training rows run from {number(feature.low, 6)} to {number(feature.high, 6)}.{_thinned(dataset)}"
        )
        return [
            Chart("The rows", caption, feature_axis(dataset, feature), Axis(target), dots(dataset, points.x, points.y))
        ]
    if not (histogram := dataset.histogram):
        return []
    middles = ((np.array(histogram.edges[1:]) + histogram.edges[:-1]) / 2).tolist()
    bars = Mark("bars", middles, [100 * share for share in histogram.shares], "train", low=[0] * len(middles))
    caption = (
        f"The target's standard deviation is {number(dataset.target_variance**0.5, 3)}: "
        "the error that a model must beat."
    )
    return [Chart("The target", caption, Axis(target), Axis("% of training rows"), [bars])]


def _beyond(curve: Curve, feature: Feature) -> list[Mark]:
    return [Mark("shade", ends, [], "muted") for ends in ([curve.x[0], feature.low], [feature.high, curve.x[-1]])]


def _band(curve: Curve) -> list[Mark]:
    return [Mark("band", curve.x, curve.upper, "train", "95% interval", curve.lower)] if curve.lower else []


def fit(dataset: Dataset, experiment: Experiment, feature: Feature) -> list[Chart]:
    curve, points = experiment.curves[0], dataset.points
    within = [n for n, x in enumerate(curve.x) if feature.low <= x <= feature.high]
    x = replace(feature_axis(dataset, feature), limits=(curve.x[0], curve.x[-1]))
    y = target_axis(dataset, points.y if points else [curve.y[n] for n in within], 0.15)
    line, rows = Mark("line", curve.x, curve.y, "model", "fit"), dots(dataset, points.x, points.y) if points else []
    widths = [(curve.upper[n] or 0) - (curve.lower[n] or 0) for n in within if curve.lower]
    spread = (
        f"A new measurement should fall within about ±{number(np.median(widths) / 2, 2)} of the curve. "
        if widths
        else ""
    )
    if widths and experiment.verdict == "high_variance":
        spread = "The interval is too narrow, since the model takes noise for shape. "
    caption = f"{spread}Grey is outside the training range.{_thinned(dataset)}"
    charts = [Chart("The fit", caption, x, y, [*_beyond(curve, feature), *_band(curve), *rows, line])]
    if curve.refits:
        fan = [Mark("faint", curve.x[::3], ys, "variance", "refits" * (n == 0)) for n, ys in enumerate(curve.refits)]
        caption = (
            f"{len(fan)} refits on resampled training rows; the wider they fan out, the more variance. "
            f"Here {variance_share(experiment)}."
        )
        charts.append(Chart("The fit, on resampled rows", caption, x, y, [*_beyond(curve, feature), *fan, line]))
    return charts


def _predicted(dataset: Dataset, experiment: Experiment) -> Values:
    actual = dataset.points.y if dataset.points else []
    return [None if error is None else y - error for y, error in zip(actual, experiment.residuals, strict=True)]


def against_actual(dataset: Dataset, experiment: Experiment) -> list[Chart]:
    if not (points := dataset.points):
        return []
    ends, target = [min(points.y), max(points.y)], dataset.label(dataset.target)
    marks = [*dots(dataset, points.y, _predicted(dataset, experiment)), Mark("line", ends, ends, "model", "perfect")]
    miss = number(np.median(np.abs(defined(experiment.residuals) or [0])), 3)
    caption = f"Half of the predictions drawn are within {miss} of the actual value.{_thinned(dataset)}"
    y = replace(target_axis(dataset, points.y, 0.1), label="Predicted")
    return [Chart("Predicted against actual", caption, Axis(f"Actual {target}"), y, marks)]


def residuals(dataset: Dataset, experiment: Experiment) -> list[Chart]:
    points, errors, feature = dataset.points, defined(experiment.residuals), only_feature(dataset)
    if not points or not errors:
        return []
    along = points.x if feature else _predicted(dataset, experiment)
    x = feature_axis(dataset, feature) if feature else replace(target_axis(dataset, points.y, 0.1), label="Predicted")
    reach = min(np.abs(errors).max(), 4 * np.quantile(np.abs(errors), 0.9)) or 1
    patterned = any(finding.code == "residual_pattern" for finding in experiment.findings)
    caption = "No pattern in the training residuals stands out from chance."
    if patterned:
        caption = "The training residuals show a pattern that the model misses."
    elif experiment.verdict == "high_bias":
        caption = "The model underfits, so any bend here is shape that it misses."
    marks = [Mark("rule", [], [0], "muted"), *dots(dataset, along, experiment.residuals)]
    y = Axis("Actual − predicted", limits=(-reach, reach))
    return [Chart("Residuals", caption, x, y, marks)]


def effects(dataset: Dataset, experiment: Experiment) -> list[Chart]:
    """On one scale, so that their sizes compare."""
    features = {feature.name: feature for feature in dataset.details}
    y, charts = target_axis(dataset, [value for curve in experiment.curves for value in curve.y], 0.08), []
    for curve in experiment.curves:
        feature, values = features[curve.feature], defined(curve.y) or [0]
        x, mark = feature_axis(dataset, feature), Mark("line", curve.x, curve.y, "model")
        if feature.levels:
            x = replace(x, names=[feature.levels[int(level)].name for level in curve.x])
            mark = Mark("dots", range(len(curve.x)), curve.y, "model")
        caption = (
            "With the other features at typical values, "
            f"it moves the prediction by {number(max(values) - min(values), 3)}."
        )
        charts.append(Chart(f"Effect of {dataset.label(feature.name)}", caption, x, y, [mark]))
    return charts
