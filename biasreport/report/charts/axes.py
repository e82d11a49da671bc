"""The axes that several figures share, and the lines through a grid that they are drawn along."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import TypeVar

from biasreport.report.chart import Axis, Mark, Values
from biasreport.report.words import capitalised, setting_value
from biasreport.results import Choice, DataDescription, Experiment, Feature, GridAxis

Point = TypeVar("Point", bound=Choice)

EXPLODING = 4  # times the typical cost: above this, the axis is cut off
CUT_OFF = 3  # times the typical cost
COST_RATIO_FOR_A_LOG_AXIS = 25
LOG_REACH_DOWN, LOG_REACH_UP = 30, 1000  # how far a log axis goes from the best cost
ABOVE_THE_MEDIAN = 10  # it goes on to this multiple of the median cost in any case


def defined(values: Iterable[float | None]) -> list[float]:
    """The values without their gaps."""
    return [value for value in values if value is not None]


def heights(marks: Iterable[Mark]) -> list[float]:
    """Every y of the marks."""
    return defined(value for mark in marks for value in mark.y)


def note_on_arrows(axis: Axis, values: Iterable[float | None]) -> str:
    """What a caption must add if some of these points are drawn as arrows."""
    if axis.limits is None:
        return ""
    low, high = axis.limits
    return "" if all(low <= value <= high for value in defined(values)) else " Arrows mark values beyond the frame."


def cost_axis(values: Values, label: str, typical: float = 0) -> Axis:
    """From 0, and cut off where one exploding point would flatten the rest."""
    highest = max(defined(values), default=1) or 1
    if typical and highest > EXPLODING * typical:
        highest = CUT_OFF * typical
    return Axis(label, limits=(0, highest))


def wide_cost_axis(values: Values, best: float, label: str) -> Axis:
    """Logarithmic where costs span decades, within a few decades of the best."""
    positive = [value for value in defined(values) if value > 0]
    if not positive or not best or max(positive) < COST_RATIO_FOR_A_LOG_AXIS * best:
        return cost_axis(values, label)
    low = max(min(positive), best / LOG_REACH_DOWN)
    high = min(max(positive), max(LOG_REACH_UP * best, ABOVE_THE_MEDIAN * median(positive)))
    return Axis(f"{label} (log scale)", log=True, limits=(low, high))


def error_axis(errors: Values, label: str) -> Axis:
    """For errors side by side: from 0, unless the smaller ones could not then be told apart."""
    known = defined(errors) or [0]
    if 0 < COST_RATIO_FOR_A_LOG_AXIS * min(known) < max(known):
        return Axis(f"{label} (log scale)", log=True)
    return Axis(label, limits=(0, max(known) or 1))


def padded(values: Iterable[float | None], margin: float) -> tuple[float, float]:
    """The values' range, widened at each end by a share of itself."""
    known = defined(values) or [0, 1]
    extra = margin * (max(known) - min(known))
    return min(known) - extra, max(known) + extra


def range_within(values: Iterable[float | None], low: float, high: float) -> tuple[float, float]:
    """The values' range, as far as it lies between `low` and `high`."""
    return padded((min(max(value, low), high) for value in defined(values)), margin=0)


def feature_axis(dataset: DataDescription, feature: Feature, experiment: Experiment | None = None) -> Axis:
    """In the feature's own units. It is logarithmic if the feature's logarithm is taken, or standards span decades."""
    inputs = experiment.model.transform.inputs if experiment else ()
    label = dataset.label(feature.name)
    spans_decades = experiment and experiment.calibration and experiment.calibration.log_axis_from
    if feature.log or spans_decades or any(each.log for each in inputs if each.name == feature.name):
        return Axis(f"{label} (log scale)", log=True)
    return Axis(label, dates=feature.kind == "date")


def setting_axis(axis: GridAxis, values: Iterable[float]) -> Axis:
    """One direction of a grid."""
    label = capitalised(axis.label)
    is_whole = all(float(value).is_integer() for value in values)
    return Axis(f"{label} (log scale)" if axis.log else label, log=axis.log, whole=is_whole)


def along(points: Iterable[Point], key: str, through: Mapping[str, float]) -> list[Point]:
    """The points that differ from a setting on one axis only, in rising order."""
    line = [point for point in points if {**point.setting, key: through[key]} == through]
    return sorted(line, key=lambda point: point.setting[key])


def varied_axes(experiment: Experiment, points: Sequence[Choice]) -> list[GridAxis]:
    """The axes on which the points differ."""
    return [axis for axis in experiment.axes if len({point.setting[axis.key] for point in points}) > 1]


def at_other_axes(setting: Mapping[str, float], but: str) -> str:
    """The start of a caption that names the other axes' values, such as "At degree 3, the"."""
    others = ", ".join(setting_value(key, value) for key, value in setting.items() if key != but)
    return f"At {others}, the" if others else "The"
