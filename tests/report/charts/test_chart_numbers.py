"""Each chart holds the numbers that its title, legend and caption promise."""

import math
from dataclasses import replace

import numpy as np
import pytest
from drawn import Drawn, corners, day_of
from pytest import approx
from scipy import stats
from workbench import SPECS, spec, table, wave

import biasreport
from biasreport.report.charts.sliders import sliders
from biasreport.report.content import report_page
from biasreport.report.drawing.svg import draw_chart
from biasreport.report.render import as_html
from biasreport.text import number


def charts_of(results):
    """By title. Of two with one title, the best experiment's."""
    return {chart.title: chart for chart in reversed(report_page(results).charts)}


def marks_of(chart):
    return {mark.label or mark.kind: mark for mark in chart.marks}


def root(cost):
    return math.sqrt(2 * cost)


@pytest.fixture(scope="module")
def dam(example):
    return example("ex5")


@pytest.fixture(scope="module")
def sine(example):
    return example("tradeoff")


@pytest.fixture
def several():
    """y rises with a only where kind is "on". b matters less, and c not at all."""
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(0, 1, (3, 300))
    kind = rng.choice(["on", "off"], 300)
    table(a=a, b=b, c=c, kind=kind, y=6 * a * (kind == "on") + b + rng.normal(0, 0.1, 300))
    return biasreport.run(spec(degree=2, experiment={"lambda": "auto"}))


def test_the_fit_shows_the_files_rows_and_the_equations_curve(dam):
    marks = marks_of(charts_of(dam)["The fit"])
    rows = np.genfromtxt(SPECS / "data/ex5.csv", delimiter=",", skip_header=1, names=True, dtype=None, encoding="utf-8")
    for label, part in (("training", "train"), ("validation", "validation"), ("test", "test")):
        own = rows[np.char.startswith(rows["part"], part)]
        assert np.array(sorted(zip(marks[label].x, marks[label].y, strict=True))) == approx(
            np.array(sorted(zip(own["level"], own["flow"], strict=True))), abs=1e-3
        )
    coefficients = [each.value for each in dam.best.selected.coefficients]
    assert marks["fit"].y == approx(np.polynomial.polynomial.polyval(marks["fit"].x, coefficients), abs=1e-2)
    band = marks["95% interval"]
    assert np.all(np.less(band.low, marks["fit"].y) & np.less(marks["fit"].y, band.y))


def test_residuals_are_actual_minus_predicted(dam):
    charts = charts_of(dam)
    rows, errors = (marks_of(charts[title])["test"] for title in ("The fit", "Residuals"))
    assert errors.x == rows.x and np.mean(np.square(errors.y)) / 2 == approx(dam.best.selected.test_cost, rel=1e-3)
    predicted = np.polynomial.polynomial.polyval(rows.x, [each.value for each in dam.best.selected.coefficients])
    assert errors.y == approx(rows.y - predicted, abs=1e-2)


def test_the_learning_curve_and_the_validation_curve(dam):
    charts, best = charts_of(dam), dam.best
    for title, points, x in [
        ("Learning curve", best.learning_curve, [point.rows for point in best.learning_curve]),
        ("Cost against λ", best.grid, [point.penalty for point in best.grid]),
    ]:
        marks = marks_of(charts[title])
        assert marks["training"].x == marks["validation"].x == x
        assert marks["training"].y == [point.train_cost for point in points]
        assert marks["validation"].y == [point.validation_cost for point in points]
    ring = marks_of(charts["Cost against λ"])["selected"]
    assert (ring.x, ring.y) == ([2.56], [approx(3.504, abs=1e-3)])


def test_the_ladder_names_each_steps_error_and_uncertainty(dam):
    chart = charts_of(dam)["The ladder of models"]
    marks = marks_of(chart)
    mean = dam.ladder[0]
    assert chart.y.names[-2:] == ["Line", "Mean"] and list(marks["dots"].y) == list(range(len(dam.ladder)))
    assert marks["dots"].x[::-1] == [step.validation_cost for step in dam.ladder]
    span = marks["± 1 standard error"]
    assert (span.low[-1], span.x[-1]) == approx([mean.validation_cost + n * mean.validation_se for n in (-1, 1)])
    assert marks["this model"].x == [dam.best.selected.validation_cost]
    assert dam.ladder[::-1][marks["the choice"].y[0]].chosen


def test_experiments_are_drawn_under_their_own_names(dam):
    charts = charts_of(dam)
    errors, fits = marks_of(charts["The experiments' errors"]), marks_of(charts["The experiments' fits"])
    for experiment in dam.experiments:
        row = charts["The experiments' errors"].y.names.index(experiment.name)
        selected = experiment.selected
        drawn = [errors[label].x[row] for label in ("training", "validation", "test")]
        assert drawn == [selected.train_cost, selected.validation_cost, selected.test_cost]
        assert fits[experiment.name].y == experiment.curves[0].y
    assert len({fits[each.name].role for each in dam.experiments}) == len(dam.experiments)


def test_the_parts_stack_up_beside_the_validation_cost(sine):
    chart, best = charts_of(sine)["Bias and variance"], sine.best
    marks = marks_of(chart)
    for label, field in (("noise", "noise"), ("bias", "bias2"), ("variance", "variance")):
        sizes = np.subtract(marks[label].y, marks[label].low)
        assert sizes == approx([getattr(part, field) for part in best.decomposition])
    assert marks["bias"].low == marks["noise"].y and marks["variance"].low == marks["bias"].y
    costs = {(point.degree, point.penalty): point.validation_cost for point in best.grid}
    assert marks["validation cost"].y == [costs[part.degree, part.penalty] for part in best.decomposition]
    assert chart.x.names[marks["selected"].x[0]] == str(best.selected.degree)
    assert number(best.selected.validation_cost) in chart.caption


def test_the_map_is_darkest_at_the_selected_setting(sine):
    chart, selected = charts_of(sine)["Cost by degree and λ"], sine.best.selected
    cells, ring = chart.marks
    darkest = int(np.argmax(cells.strength))
    assert ([cells.x[darkest]], [cells.y[darkest]]) == (ring.x, ring.y)
    assert (int(chart.y.names[ring.y[0]]), float(chart.x.names[ring.x[0]])) == (selected.degree, selected.penalty)


def test_the_truth_is_the_sine_and_a_lines_average_is_its_best_line(sine):
    marks = marks_of(charts_of(sine)["Fits to fresh samples: too rigid"])
    x = np.array(marks["truth"].x)
    assert marks["truth"].y == approx(np.sin(2 * np.pi * x), abs=1e-4)
    design = np.linspace(0, 1, 25)
    best_line = np.polyfit(design, np.sin(2 * np.pi * design), 1)
    assert marks["their average"].y == approx(np.polyval(best_line, x), abs=0.03)


@pytest.mark.parametrize("label, moved, held", [("degree", "degree", "penalty"), ("λ", "penalty", "degree")])
def test_true_costs_run_through_the_setting_that_the_caption_names(sine, label, moved, held):
    chart = charts_of(sine)[f"True bias² and variance against {label}"]
    marks = marks_of(chart)
    value = float(chart.caption.partition(",")[0].split()[-1])
    ratios = np.divide(marks["estimated variance"].y, marks["variance"].y)
    assert marks["estimated variance"].x == marks["variance"].x and np.all((ratios > 0.5) & (ratios < 2))
    parts = [each for each in sine.best.true_decomposition if getattr(each, held) == value]
    assert marks["bias²"].x == [getattr(part, moved) for part in parts]
    assert marks["bias²"].y == [2 * part.bias2 for part in parts] and marks["noise"].y == approx([0.3**2])
    assert marks["variance"].y == [2 * part.variance for part in parts]
    assert marks["total"].y == approx([2 * (part.bias2 + part.variance) + 0.3**2 for part in parts])


def test_importance_and_effects_show_what_was_built_in(several):
    charts = charts_of(several)
    importance = charts["Importance"]
    assert list(importance.y.names[:2]) == ["c", "b"] and np.all(np.diff(importance.marks[0].x) > 0)
    cost, first = several.best.selected.validation_cost, several.best.importance[0]
    assert importance.marks[0].x[-1] == approx(root(cost + first.cost_increase) - root(cost))
    effects = [chart.title for chart in report_page(several).charts if chart.title.startswith("Effect")]
    assert effects[2] == "Effect of b"

    lines = marks_of(charts["Effect of a"])
    slopes = {label: np.polyfit(lines[label].x, lines[label].y, 1)[0] for label in ("kind: on", "kind: off")}
    assert slopes == approx({"kind: on": 6, "kind: off": 0}, abs=0.2)
    levels = charts["Effect of kind"]
    averages = {levels.y.names[row]: x for x, row in zip(levels.marks[-1].x, levels.marks[-1].y, strict=True)}
    rows = np.genfromtxt("data.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert averages["on"] - averages["off"] == approx(6 * rows["a"].mean(), rel=0.02)
    assert np.mean([averages[kind] for kind in rows["kind"]]) == approx(rows["y"].mean(), rel=0.05)  # less test rows


def test_predicted_against_actual_has_the_actual_values_across(several):
    dots = marks_of(charts_of(several)["Predicted against actual"])["test"]
    rows = np.genfromtxt("data.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    drawn = [np.abs(rows["y"] - actual).argmin() for actual in dots.x]
    assert len(drawn) == several.dataset.rows.test and dots.x == approx(rows["y"][drawn], abs=1e-4)
    assert np.mean((np.array(dots.y) - dots.x) ** 2) / 2 == approx(several.best.selected.test_cost, rel=1e-3)


def test_the_lassos_path_ends_with_the_one_term_that_matters():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 80))
    table(a=a, b=b, y=3 * a + rng.normal(0, 0.3, 80))
    results = biasreport.run(spec(degree=1, experiment={"l1_ratio": 1, "lambda": [0.01, 1, 30]}))
    marks = marks_of(charts_of(results)["The path of the coefficients"])
    assert marks["a"].x == [0.01, 1, 30] and marks["a"].y[0] > marks["a"].y[-1] > 0 == marks["b"].y[-1]
    assert marks["selected"].x == [results.best.selected.penalty]


@pytest.mark.parametrize("levels", [("a", "b"), (0, 1)])
def test_each_level_has_a_curve_over_its_own_rows(levels):
    x, is_second = np.linspace(0, 10, 60), np.arange(60) >= 35
    table(kind=np.where(is_second, *levels[::-1]), x=x, y=x * (1 + is_second))
    chart = charts_of(biasreport.run(spec(degree=2)))["The fit"]
    for slope, level in enumerate(levels, 1):
        line = marks_of(chart)[f"kind: {level}"]
        (dots,) = (mark for mark in chart.marks if mark.kind == "dots" and mark.role == line.role)
        own = x[is_second == (slope == 2)]
        assert dots.x == approx(own, abs=1e-4) and dots.y == approx(slope * own, abs=1e-3)
        assert (line.x[0], line.x[-1]) == (own[0], own[-1]) and line.y == approx(slope * np.array(line.x), abs=1e-3)


def test_an_experiment_that_takes_one_of_several_features_has_a_fit_too():
    x = np.linspace(0, 10, 30)
    table(other=wave(30)["x"], x=x, y=2 * x)
    dots, line = charts_of(biasreport.run(spec(degree=1, experiment={"features": ["x"]})))["The fit"].marks
    assert dots.x == approx(x, abs=1e-4) and line.y == approx(2 * np.array(line.x), abs=1e-3)


def test_the_q_q_plot_and_the_coefficients_are_those_of_the_logarithm():
    x, noise = np.linspace(0, 3, 50), np.random.default_rng(0).normal(0, 0.1, 50)
    table(x=x, y=np.exp(2 * x + noise))
    charts = charts_of(biasreport.run(spec(degree=1, experiment={"log_target": True})))
    line = stats.linregress(x, 2 * x + noise)
    residuals = 2 * x + noise - line.intercept - line.slope * x
    dots = charts["Q–Q plot"].marks[0]
    assert dots.y == approx(np.sort(stats.zscore(residuals, ddof=1)), abs=0.01)
    assert dots.x == approx(stats.norm.ppf((np.arange(50) + 0.5) / 50))
    span = marks_of(charts["The coefficients"])["95% interval"]
    assert (*span.low, *span.x) == approx(stats.t.interval(0.95, 48, line.slope, line.stderr))


def test_a_log_feature_is_drawn_in_its_own_units():
    dose = np.geomspace(0.01, 1000, 30)
    table(dose=dose, y=np.log(dose) + wave(30)["x"])
    chart = charts_of(biasreport.run(spec(degree=1, dataset={"log": ["dose"]})))["The fit"]
    figure = Drawn(draw_chart(replace(chart, marks=[marks_of(chart)["training"]])))
    assert sorted(figure.values("x", corners(figure.paths(0)[0])[0], log=True)) == approx(dose, rel=0.02)


def test_a_date_feature_is_drawn_at_its_dates():
    days = [f"{year}-{month:02}-15" for year in (2021, 2022, 2023) for month in range(1, 13)]
    table(day=days, y=wave(36)["y"])
    results = biasreport.run(spec(degree=1, dataset={"features": ["day"]}))
    chart = charts_of(results)["The fit"]
    figure = Drawn(draw_chart(replace(chart, marks=[marks_of(chart)["training"]])))
    drawn = figure.values("x", corners(figure.paths(0)[0])[0], read=day_of)
    assert sorted(drawn) == approx([day_of(day) for day in days], abs=2)
    assert "2021-01-15 to 2023-12-15" in as_html(report_page(results))


@pytest.mark.parametrize("names", ["a", "abc"])
def test_sliders_add_under_200_kb_to_large_grids(names):
    large = {"degree": {"from": 0, "to": 20}, "lambda": {"from": 1e-6, "to": 100, "count": 40}}
    results = biasreport.run(spec(experiments=[{"name": name, **large} for name in names]))
    experiments = [each.model_copy(update={"grid_curves": None}) for each in results.experiments]
    without = results.model_copy(update={"experiments": experiments})
    sizes = [len(as_html(report_page(each), results=each).encode()) for each in (results, without)]
    assert 20_000 < sizes[0] - sizes[1] < 200_000


def test_the_trade_offs_sliders_stop_at_every_setting(sine):
    (block,) = sliders(sine, sine.best)
    starts = [float(slider.values[slider.start]) for slider in block.sliders]
    assert len(block.scenes) == len(sine.best.grid) and starts == [
        sine.best.selected.degree,
        sine.best.selected.penalty,
    ]
