"""A slider for each axis of the grid, which moves the fitted curve or the boundary, and its mark on the costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from biasreport.report.chart import Chart, Mark
from biasreport.report.charts.axes import along, setting_axis, varied_axes, wide_cost_axis
from biasreport.report.charts.costs import cost_lines
from biasreport.report.charts.fits import fit_frame, fitted_curve, only_feature, outside_training, row_dots, truth_line
from biasreport.report.charts.outcomes import boundary
from biasreport.report.measure import MSE, Measure, measure_of
from biasreport.report.page import Fact, Scene, Slider, Sliders
from biasreport.report.words import VERDICTS, capitalised
from biasreport.results import DataDescription, Experiment, GridAxis, GridCurves, Results
from biasreport.text import number

NOT_TRIED = "not tried"
# Every line is in the page once for each position of the other slider, so long ones are kept small.
MOST_DOTS = 15
MOST_LINE_POINTS = 40


def sliders(results: Results, experiment: Experiment) -> list[Sliders]:
    """The sliders, if the run stored curves for several of the experiment's settings."""
    if experiment.grid_curves is None or (background := _background(results.dataset, experiment)) is None:
        return []
    maker = _SceneMaker(experiment, experiment.grid_curves, measure_of(results))
    controls = [maker.slider(axis) for axis in maker.axes]
    positions = product(*(range(len(control.values)) for control in controls))
    scenes = {position: maker.scene(position) for position in positions}
    start = scenes[tuple(control.start for control in controls)]
    fit_marks, *cost_marks = start.marks

    charts = [replace(background, marks=[*background.marks, *fit_marks])]
    charts += [maker.cost_chart(axis, marks) for axis, marks in zip(maker.axes, cost_marks, strict=True)]
    facts = [Fact(label, value) for label, value in maker.facts(experiment.selected.setting).items()]
    return [Sliders(controls, facts, charts, scenes)]


def _background(dataset: DataDescription, experiment: Experiment) -> Chart | None:
    """The chart on which the curve or the boundary moves."""
    if charts := boundary(dataset, experiment):
        caption = "The boundary that this setting gives on the training rows."
        dots = charts[0].marks[:-1]
        return replace(charts[0], title="The boundary at this setting", caption=caption, marks=dots, name="slider-fit")
    feature, fit = only_feature(dataset), fitted_curve(dataset, experiment)
    if feature is None or fit is None:
        return None
    x, y = fit_frame(dataset, feature, fit, experiment)
    marks = [*outside_training(feature, fit.x), *row_dots(dataset), *truth_line(dataset)]
    caption = "The curve that this setting gives on the training rows."
    return Chart("The fit at this setting", caption, x, y, marks, "slider-fit", experiment.name)


class _SceneMaker:
    """Makes the scene for each position of an experiment's sliders."""

    def __init__(self, experiment: Experiment, curves: GridCurves, measure: Measure) -> None:
        self.experiment, self.measure = experiment, measure
        points = [experiment.grid[position] for position in curves.points]
        self.axes = varied_axes(experiment, points)
        lines = zip(curves.own_x or [curves.x] * len(points), curves.y, strict=True)
        self.curves = {_key(point.setting): line for point, line in zip(points, lines, strict=True)}
        self.label = "boundary" if curves.own_x else "fit"
        self.points = {_key(point.setting): point for point in experiment.grid}
        verdicts = zip(points, curves.verdicts, strict=False)
        self.verdicts = {_key(point.setting): VERDICTS[verdict].text for point, verdict in verdicts}
        self.truths = {_key(part.setting): part for part in experiment.true_decomposition}
        self.stops = {
            axis.key: sorted({point.setting[axis.key] for point in points} | {experiment.selected.setting[axis.key]})
            for axis in self.axes
        }
        self._lines: dict[frozenset[tuple[str, float]], list[Mark]] = {}

    def slider(self, axis: GridAxis) -> Slider:
        """One axis's slider, at the selected setting."""
        values = self.stops[axis.key]
        start = values.index(self.experiment.selected.setting[axis.key])
        return Slider(capitalised(axis.label), [number(value) for value in values], start)

    def scene(self, position: Sequence[int]) -> Scene:
        """A setting that the search skipped has no curve and no costs."""
        moved = {key: values[index] for (key, values), index in zip(self.stops.items(), position, strict=True)}
        setting = self.experiment.selected.setting | moved
        point = self.points.get(_key(setting))
        validation = self.measure.of(point.validation_cost) if point else None

        x, y = self.curves.get(_key(setting), ([None], [None]))
        marks = [[Mark("line", x, y, "model", self.label, moves=True)]]
        for key, value in moved.items():
            ring = Mark("ring", [value], [validation], "model", "this setting", moves=True)
            marks.append([*self._cost_lines(key, setting), ring])
        return Scene(marks, list(self.facts(setting).values()))

    def facts(self, setting: Mapping[str, float]) -> dict[str, str]:
        """What is said of a setting, by its label."""
        measure, point, truth = self.measure, self.points.get(_key(setting)), self.truths.get(_key(setting))
        facts = {
            f"Training {measure.name}": measure.text(point.train_cost, 4) if point else NOT_TRIED,
            f"Validation {measure.name}": measure.text(point.validation_cost, 4) if point else NOT_TRIED,
        }
        if setting == self.experiment.selected.setting and self.verdicts:
            facts["This setting"] = f"Selected: {VERDICTS[self.experiment.verdict].text.lower()}"
        elif self.verdicts:
            facts["This setting"] = self.verdicts.get(_key(setting), NOT_TRIED)
        if self.truths:
            facts["True bias², of the MSE"] = MSE.text(truth.bias2) if truth else NOT_TRIED
            facts["True variance, of the MSE"] = MSE.text(truth.variance) if truth else NOT_TRIED
        return facts

    def cost_chart(self, axis: GridAxis, marks: Sequence[Mark]) -> Chart:
        """Its axes hold the whole grid, so that they stand still while the lines move."""
        experiment, measure = self.experiment, self.measure
        values = sorted({point.setting[axis.key] for point in experiment.grid})
        costs = measure.each(cost for point in experiment.grid for cost in (point.train_cost, point.validation_cost))
        x = setting_axis(axis, values)
        y = wide_cost_axis(costs, measure.of(experiment.selected.validation_cost) or 0, measure.label)
        whole_length = Mark("line", values, [None] * len(values), "model")  # draws nothing
        title, name = f"This setting along {axis.label}", f"slider-{axis.label}"
        caption = f"Both errors as only the value of {axis.label} changes. The ring marks this setting."
        return Chart(title, caption, x, y, [whole_length, *marks], name, experiment.name)

    def _cost_lines(self, key: str, setting: Mapping[str, float]) -> list[Mark]:
        """Scenes that differ only on this axis share these marks, which are then drawn once."""
        others = _key({name: value for name, value in setting.items() if name != key})
        if others not in self._lines:
            line = along(self.experiment.grid, key, setting)
            stride = len(line) // MOST_LINE_POINTS + 1
            line = [each for n, each in enumerate(line) if n % stride == 0 or each.setting[key] in self.stops[key]]
            marks = cost_lines([point.setting[key] for point in line], line, self.measure)
            if len({point.setting[key] for point in self.experiment.grid}) > MOST_DOTS:
                marks = [replace(mark, kind="line") for mark in marks]
            self._lines[others] = [replace(mark, moves=True) for mark in marks]
        return self._lines[others]


def _key(setting: Mapping[str, float]) -> frozenset[tuple[str, float]]:
    return frozenset(setting.items())
