"""Figures of what each feature is worth to a model, and of what it does to the prediction."""

import math
from dataclasses import replace

from biasreport.report.chart import SERIES, Axis, Chart, Mark
from biasreport.report.charts.axes import defined, feature_axis, padded
from biasreport.report.measure import measure_of
from biasreport.report.terms import in_level_order
from biasreport.results import Curve, DataDescription, Experiment, Feature, Importance, Results
from biasreport.text import MONTHS, WEEKDAYS, counted, listed, number

MOST_BEAMS = 12
EFFECT_MARGIN = 0.1  # of the effects' range
DAYS_IN_A_YEAR = 366
OTHER_FEATURES = {
    "accumulated": "Other things being equal",
    "at_typical_values": "With the other features at typical values",
}


def features_named(dataset: DataDescription, importance: Importance) -> str:
    """A feature, or a set of near twins."""
    first, *twins = map(dataset.label, importance.features)
    return f"{first} with {listed(twins, 2)}" if twins else first


def ranked_features(experiment: Experiment) -> list[Importance]:
    """The features that the page ranks: those that were refitted or, in results that have none, all."""
    return [each for each in experiment.importance if each.refitted] or experiment.importance


def cost_without(experiment: Experiment, importance: Importance, standard_errors: float = 0) -> float:
    """The validation cost that the model would have without these features. It could always fall back on the mean."""
    own = experiment.selected.validation_cost or 0
    worst = max(experiment.evidence.mean_cost, own) if experiment.evidence else math.inf
    increase = (importance.cost_increase or 0) + standard_errors * (importance.se or 0)
    return min(own + increase, worst)


def importance(results: Results, experiment: Experiment) -> list[Chart]:
    """How much the validation error would rise without each feature."""
    ranked = ranked_features(experiment)[:MOST_BEAMS]
    if not ranked:
        return []
    measure, places = measure_of(results), range(len(ranked))
    own = measure.of(experiment.selected.validation_cost) or 0

    def rises(standard_errors: float) -> list[float]:
        return [(measure.of(cost_without(experiment, each, standard_errors)) or 0) - own for each in reversed(ranked)]

    marks = [Mark("beams", rises(0), places, "train", low=[0] * len(ranked))]
    names = Axis("", names=[features_named(results.dataset, each) for each in reversed(ranked)])
    caption = f"How much higher the validation {measure.name} "
    if ranked[0].refitted:
        marks.append(Mark("spans", rises(1), places, "model", "± 1 standard error", low=rises(-1)))
        caption += "was when this model was fitted again without each feature."
    else:
        caption += "would be if this model were denied each feature."
    if any(len(each.features) > 1 for each in ranked):
        caption += " Near twins stand in for each other, so they count together."
    if len(experiment.importance) > len(ranked):
        caption += f" These are the {len(ranked)} that it leans on most, of {len(experiment.importance):,}."
    x = Axis(f"Rise in validation {measure.name}")
    return [Chart("Importance", caption, x, names, marks, "importance", experiment.name)]


def effects(results: Results, experiment: Experiment) -> list[Chart]:
    """The prediction along each feature, the most important first. All on one scale, so that sizes compare."""
    dataset = results.dataset
    lines = [line for curve in experiment.curves for line in (curve.y, *(each.y for each in curve.subgroups))]
    heights = (y for line in lines for y in line)
    target = Axis(dataset.label(dataset.target), limits=padded(heights, EFFECT_MARGIN))

    charts = []
    for curve in experiment.curves:
        if results.methods.effects == "at_typical_values":
            curve = curve.model_copy(update={"lower": [], "upper": []})  # those bound observations, not the effect
        feature = dataset.feature(curve.feature)
        title = "The trend" if feature.name == dataset.time else f"Effect of {dataset.label(feature.name)}"
        caption = _caption(results, feature, curve)
        if feature.season:
            x, y, curve = _on_the_calendar(dataset, feature, curve, target)
            marks = _curve_marks(dataset, curve)
        elif feature.levels:
            levels = [feature.levels[int(level)].name for level in curve.x]
            upwards = in_level_order(levels, str)[::-1]
            x, y = target, Axis("", names=upwards)
            marks = _level_marks(dataset, curve, [upwards.index(level) for level in levels])
        else:
            x, y = feature_axis(dataset, feature, experiment), target
            marks = _curve_marks(dataset, curve)
        charts.append(Chart(title, caption, x, y, marks, f"effect-{feature.name}", experiment.name))
    return charts


def _on_the_calendar(dataset: DataDescription, feature: Feature, curve: Curve, y: Axis) -> tuple[Axis, Axis, Curve]:
    """Gives a season's axes, and its curve at places on them."""
    label = dataset.label(feature.name)
    if not feature.levels:  # days of the year, with each month's name at its middle
        places = [(day - 1) * len(MONTHS) / DAYS_IN_A_YEAR - 0.5 for day in curve.x]
        return Axis(label, names=MONTHS), y, curve.model_copy(update={"x": places})
    values = [int(feature.levels[int(level)].name) for level in curve.x]
    names = {"year": MONTHS, "week": WEEKDAYS}.get(feature.season or "")
    if names is None:
        return Axis(label, whole=True), y, curve.model_copy(update={"x": values})
    x = Axis(label, names=[names[value - 1] for value in values])
    return x, y, curve.model_copy(update={"x": list(range(len(values)))})


def _subgroup_lines(dataset: DataDescription, curve: Curve) -> list[Mark]:
    other = dataset.label(curve.split_by or "")
    subgroups = zip(SERIES, curve.subgroups, strict=False)
    return [Mark("line", curve.x, subgroup.y, role, f"{other}: {subgroup.label}") for role, subgroup in subgroups]


def _curve_marks(dataset: DataDescription, curve: Curve) -> list[Mark]:
    band = [Mark("band", curve.x, curve.upper, "muted", "95% interval", low=curve.lower)] if curve.lower else []
    average = Mark("line", curve.x, curve.y, "model", "all rows" if curve.subgroups else "")
    return [*band, *_subgroup_lines(dataset, curve), average]


def _level_marks(dataset: DataDescription, curve: Curve, places: list[int]) -> list[Mark]:
    """Levels run down the side, where their names have room."""
    spans = [Mark("spans", curve.upper, places, "muted", "95% interval", low=curve.lower)] if curve.lower else []
    subgroups = [replace(line, kind="dots", x=line.y, y=places) for line in _subgroup_lines(dataset, curve)]
    return [*spans, *subgroups, Mark("dots", curve.y, places, "model", "all rows" if subgroups else "")]


def _caption(results: Results, feature: Feature, curve: Curve) -> str:
    values = defined(curve.y) or [0]
    span = max(values) - min(values)
    others = OTHER_FEATURES[results.methods.effects]
    change = f"moves the average prediction by up to {number(span, 3)}" if span else "does not move the prediction"
    caption = f"{others}, it {change}."
    if curve.moves_with:
        caption += f" Moved along with it, as near twins: {listed(map(results.dataset.label, curve.moves_with), 3)}."
    if curve.split_by:
        caption += f" The effect depends on {results.dataset.label(curve.split_by)}."
    if len(feature.levels) > len(curve.x):
        caption += f" That is among the {len(curve.x)} most frequent of its {counted(len(feature.levels), 'level')}."
    return caption
