"""Figures of costs: against the number of rows, the grid's axes and the optimizer's iterations."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from biasreport.report.chart import SERIES, Axis, Chart, Mark, Values
from biasreport.report.charts.axes import (
    EXPLODING,
    along,
    at_other_axes,
    cost_axis,
    defined,
    heights,
    note_on_arrows,
    range_within,
    setting_axis,
    varied_axes,
    wide_cost_axis,
)
from biasreport.report.measure import Measure
from biasreport.report.terms import TermNames
from biasreport.report.words import capitalised, setting_value, twice_the_rows
from biasreport.results import Costs, DataDescription, Experiment, GridAxis, MoreRows
from biasreport.text import counted, number

ROWS_FOR_A_LOG_AXIS = 60
MANY_ITERATIONS = 100
NEAR_THE_BEST = 1.05  # times the lowest cost
PATH_REACH = 3  # times the largest coefficient at the selected setting
DEEPEST_DESCENT = 1e-6  # of the first objective; the axis does not follow it further
FAINTEST = 4  # times the lowest cost


def cost_lines(x: Values, points: Sequence[Costs], measure: Measure) -> list[Mark]:
    """The training error and the validation error at each x."""
    return [
        Mark("joined", x, measure.each(point.train_cost for point in points), "train", "training"),
        Mark("joined", x, measure.each(point.validation_cost for point in points), "validation", "validation"),
    ]


def learning(experiment: Experiment, measure: Measure) -> list[Chart]:
    """Both costs against the number of training rows."""
    curve = experiment.learning_curve
    if not curve:
        return []
    rows = [point.rows for point in curve]
    marks = [mark for mark in cost_lines(rows, curve, measure) if defined(mark.y)]
    if experiment.evidence:
        marks.insert(0, Mark("rule", [], [measure.of(experiment.evidence.floor)], "muted", "lowest reached"))

    # The first fits, on a few rows, can be wild. The later half sets the scale.
    last, doubling = curve[-1], twice_the_rows(experiment)
    if doubling and experiment.more_rows and last.validation_cost is not None:
        marks += _with_twice_the_rows(last.rows, last.validation_cost, experiment.more_rows, measure)
    final = max(last.train_cost or 0, last.validation_cost or 0)
    later = [point.validation_cost or point.train_cost or 0 for point in curve[len(curve) // 2 :]]
    typical = min(max(median(later), final), EXPLODING * final)
    y = cost_axis(heights(marks), measure.label, measure.of(typical) or 0)
    is_wide = max(rows) > ROWS_FOR_A_LOG_AXIS
    x = Axis("Training rows (log scale)", log=True) if is_wide else Axis("Training rows", whole=True)
    caption = f"With {counted(last.rows, 'row')}, the training {measure.name} is {measure.text(last.train_cost)}"
    if last.validation_cost is not None:
        caption += f" and the validation {measure.name} {measure.text(last.validation_cost)}"
    if doubling:
        caption += f". {capitalised(doubling)}"
    caption += f".{note_on_arrows(y, heights(marks))}"
    return [Chart("Learning curve", caption, x, y, marks, "learning-curve", experiment.name)]


def _with_twice_the_rows(rows: int, cost: float, more: MoreRows, measure: Measure) -> list[Mark]:
    x = [rows, 2 * rows]
    ratios = (more.ratio, more.lower, more.upper)
    expected, lowest, highest = (measure.each([cost, cost * ratio**2]) for ratio in ratios)
    return [
        Mark("band", x, highest, "validation", low=lowest),
        Mark("dashed", x, expected, "validation", "expected with twice the rows"),
    ]


def validation_curves(experiment: Experiment, measure: Measure) -> list[Chart]:
    """Both costs along each axis of the grid, through the selected setting."""
    return [chart for axis in experiment.axes for chart in _validation_curve(experiment, axis, measure)]


def _validation_curve(experiment: Experiment, axis: GridAxis, measure: Measure) -> list[Chart]:
    selected = experiment.selected
    line = along(experiment.grid, axis.key, selected.setting)
    costs = defined(point.validation_cost for point in line)
    if len(line) < 2 or not costs:
        return []
    x = [point.setting[axis.key] for point in line]
    chosen = selected.setting[axis.key]
    own = measure.of(selected.validation_cost)
    marks = [*cost_lines(x, line, measure), Mark("ring", [chosen], [own], "model", "selected")]
    y = wide_cost_axis(heights(marks), own or 0, measure.label)
    span = f"between {measure.text(min(costs))} and {measure.text(max(costs))}"
    caption = (
        f"{at_other_axes(selected.setting, but=axis.key)} validation {measure.name} lies {span}; "
        f"{setting_value(axis.key, chosen)} is selected.{note_on_arrows(y, heights(marks))}"
    )
    title, name = f"{measure.label} against {axis.label}", f"validation-curve-{axis.label}"
    return [Chart(title, caption, setting_axis(axis, x), y, marks, name, experiment.name)]


def cost_map(experiment: Experiment, measure: Measure) -> list[Chart]:
    """The validation cost of every setting, where the grid has two axes."""
    axes = varied_axes(experiment, experiment.grid)
    costs = measure.each(point.validation_cost for point in experiment.grid)
    if len(axes) != 2 or not defined(costs):
        return []
    lowest = min(defined(costs))

    def side(axis: GridAxis) -> tuple[Axis, list[int], int]:
        """The axis, each point's place on it, and the selected one's."""
        values = sorted({point.setting[axis.key] for point in experiment.grid})
        place = {value: index for index, value in enumerate(values)}
        names = [number(value, 3) for value in values]
        places = [place[point.setting[axis.key]] for point in experiment.grid]
        return Axis(capitalised(axis.label), names=names), places, place[experiment.selected.setting[axis.key]]

    y, rows, selected_row = side(axes[0])
    x, columns, selected_column = side(axes[1])
    strengths = [_strength(cost, lowest) for cost in costs]
    marks = [
        Mark("cells", columns, rows, "validation", f"lower {measure.name}", strength=strengths),
        Mark("ring", [selected_column], [selected_row], "model", "selected"),
    ]
    near = sum(cost <= NEAR_THE_BEST * lowest for cost in defined(costs))
    caption = (
        f"Within {NEAR_THE_BEST - 1:.0%} of the lowest validation {measure.name}: {near:,} of {len(costs):,} settings. "
        f"Colour fades as it rises, up to {FAINTEST} times the lowest."
    )
    title = f"{measure.label} by {axes[0].label} and {axes[1].label}"
    return [Chart(title, caption, x, y, marks, "validation-map", experiment.name)]


def _strength(cost: float | None, lowest: float) -> float | None:
    """1 at the lowest cost. It falls fastest near there, where the differences matter."""
    if cost is None:
        return None
    if cost >= FAINTEST * lowest:
        return float(cost == lowest)
    return 1 - math.sqrt(math.log(cost / lowest, FAINTEST))


def descent(experiment: Experiment) -> list[Chart]:
    """An optimizer's objective against its iterations."""
    trace = experiment.trace
    if trace is None:
        return []
    first, last = trace.objectives[0], trace.objectives[-1]
    steps = trace.iterations[-1]
    y = wide_cost_axis(trace.objectives, max(last or 0, DEEPEST_DESCENT * (first or 0)), "Objective")
    x = Axis("Iteration (log scale)", log=True) if steps > MANY_ITERATIONS else Axis("Iteration", whole=True)
    caption = f"In {counted(steps, 'iteration')}, the objective goes from {number(first)} to {number(last)}."
    line = Mark("line", trace.iterations, trace.objectives, "train")
    return [Chart("The optimizer's progress", caption, x, y, [line], "optimizer", experiment.name)]


def coefficient_path(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """How the lasso's penalty takes terms out of the model."""
    path = experiment.path
    if path is None or len(path.x) < 2:
        return []
    axis = next(axis for axis in experiment.axes if axis.key == path.axis)
    chosen = experiment.selected.setting[axis.key]
    names = TermNames(dataset, experiment)
    terms = [(names.label(term), line) for term, line in path.terms.items()]
    named = [Mark("line", path.x, y, role, term) for role, (term, y) in zip(SERIES, terms, strict=False)]
    others = [Mark("faint", path.x, y, "muted") for _, y in terms[len(named) :]]
    marks = [*others, *named, Mark("upright", [chosen], [], "model", "selected")]

    caption = f"The scaled coefficients of the {counted(len(terms), 'largest term')}."
    y = Axis("Coefficient")
    if chosen in path.x:
        place = path.x.index(chosen)
        caption += f" At {setting_value(axis.key, chosen)}, the model keeps {counted(path.nonzero[place], 'term')}."
        # Without a penalty, near twins can have huge coefficients, which would flatten the rest.
        reach = PATH_REACH * max(abs(line[place] or 0) for _, line in terms) or math.inf
        y = replace(y, limits=range_within(heights(named + others), -reach, reach))
    x = setting_axis(axis, path.x)
    return [Chart("The path of the coefficients", caption, x, y, marks, "coefficient-path", experiment.name)]
