"""What a page calls a model's terms, and the order of numbered levels."""

import numpy as np
import pytest
from workbench import SPECS

import biasreport
from biasreport.report.chart import Axis, Chart
from biasreport.report.charts.coefficients import MOST_TERMS_DRAWN
from biasreport.report.drawing.layout import Layout
from biasreport.report.parts import page_of
from biasreport.report.sections.coefficients import coefficient_blocks, side_by_side
from biasreport.report.sections.covariance import covariance
from biasreport.report.sections.data import data_section
from biasreport.report.sections.parts import coefficients_section
from biasreport.report.terms import in_level_order

LABELS = {"x": "Dose (mg)", "kind": "Kind", "y": "Yield"}
ROWS = 120


def run(kinds, *experiments, **spec):
    """The first of the kinds is the most frequent."""
    rng = np.random.default_rng(0)
    x, codes = rng.uniform(1, 5, ROWS), np.resize([0, *range(len(kinds))], ROWS)
    y = 5 + x + codes * x + rng.normal(0, 0.1, ROWS)
    data = {"x": x, "kind": np.array(kinds)[codes], "site": np.repeat(["n", "s"], ROWS // 2), "y": y}
    usual = {
        "dataset": {"target": "y", "features": ["x", "kind"], "categorical": ["kind"], "labels": LABELS},
        "split": {"validation": "none", "test": "none"},
        "experiments": [{"name": f"e{n}", "lambda": 0} | each for n, each in enumerate(experiments)],
    }
    return biasreport.run(usual | spec, data=data)


def first_column(table):
    return [row[0] for row in table.rows]


def chart_named(results, name):
    return next(chart for chart in page_of(results).charts if chart.name == name)


def test_coefficients_go_by_their_columns_labels():
    results = run(["a", "3*"], {"degree": 2, "log": ["x"], "log_target": True}, {"degree": 1})
    terms = ["log(Dose (mg))", "Kind[3*]", "log(Dose (mg))^2", "log(Dose (mg))*Kind[3*]"]
    (group,) = coefficient_blocks(results, results.best)
    table, notes, latex, _ = group.blocks
    assert first_column(table) == ["Intercept", *terms]
    assert group.title.endswith("of Yield") and "measured from Kind[a]" in notes.text
    assert "log(Dose (mg))$^{2}$" in latex.blocks[0].text
    assert chart_named(results, "coefficients").y.names == terms[::-1]
    assert first_column(side_by_side(results)[0].blocks[0])[:6] == ["Intercept", *terms, "Dose (mg)"]
    assert results.best.selected.coefficients[1].term == "log(x)"


def test_the_lasso_s_path_and_the_parts_table_go_by_labels():
    lasso = run(["a", "b"], {"degree": 1, "l1_ratio": 1, "lambda": [0.1, 1]}, split={"validation": 0.25})
    assert {"Dose (mg)", "Kind[b]"} <= {mark.label for mark in chart_named(lasso, "coefficient-path").marks}
    parted = run(["a", "b"], {"degree": 1}, by="site")
    assert coefficients_section(parted).blocks[0].header == ["Part", "1", "Dose (mg)", "Kind[b]"]


def test_a_covariance_goes_by_labels_and_a_curve_s_parameters_keep_their_names():
    line, curve = (biasreport.run(SPECS / name) for name in ("assay.yaml", "logistic.yaml"))
    (group,) = covariance(line.dataset, line.best, line.best.calibration)
    assert first_column(group.blocks[0])[:2] == ["1", "Concentration (µg/L)"]
    (group,) = coefficient_blocks(curve, curve.best)
    assert first_column(group.blocks[0]) == list(curve.best.model.fit.parameters)


def test_every_coefficient_is_named_in_its_figure_although_long_labels_wrap():
    names = [f"Distance to the centre (km)*Kind[{n}]" for n in range(MOST_TERMS_DRAWN)]
    layout = Layout(Chart("", "", Axis(""), Axis("", names=names), []))
    assert [tick.label for tick in layout.y_ticks] == names


@pytest.mark.parametrize(
    "ordered",
    [
        ["1", "2", "10", "unknown"],
        ["-10", "-2", "0.25", "0.5", "3"],
        ["0,25", "0,5", "10"],
        ["run-2", "run-10"],
        ["A2", "A10", "B1"],
    ],
)
def test_numbered_levels_go_by_their_numbers(ordered):
    assert in_level_order(sorted(ordered), str) == in_level_order(ordered[::-1], str) == ordered


def test_levels_without_numbers_keep_their_order():
    assert in_level_order(["usual", "a", "b"], str) == ["usual", "a", "b"]


def test_tables_and_figures_list_numbered_levels_by_their_numbers():
    results = run(["20", "1", "10", "2"], {"degree": 2}, {"degree": 1})
    kinds = ["Kind[1]", "Kind[2]", "Kind[10]"]
    terms = ["Intercept", "Dose (mg)", *kinds, "Dose (mg)^2", *(f"Dose (mg)*{kind}" for kind in kinds)]
    table = coefficient_blocks(results, results.best)[0].blocks[0]
    assert first_column(table) == first_column(side_by_side(results)[0].blocks[0])[: len(terms)] == terms
    assert [round(float(row[1])) for row in table.rows[-3:]] == [1, 3, 2]
    assert chart_named(results, "coefficients").y.names == terms[:0:-1]

    labels = [mark.label for mark in chart_named(results, "fit").marks if mark.label]
    assert labels == ["Kind: 1", "Kind: 2", "Kind: 10", "Kind: 20"]
    effect = chart_named(results, "effect-kind")
    assert effect.y.names == ["20", "10", "2", "1"]
    dots = effect.marks[-1]
    assert [effect.y.names[place] for _, place in sorted(zip(dots.x, dots.y, strict=True))] == ["20", "1", "10", "2"]
    assert data_section(results).blocks[1].blocks[0].rows[1][2] == "1 (24), 2 (24), 10 (24), 20 (48)"

    parted = run(["20", "1", "10", "2"], {"degree": 1}, by="site")
    assert coefficients_section(parted).blocks[0].header[3:] == kinds


def test_products_that_cannot_be_taken_apart_keep_the_model_s_order():
    x, other = np.random.default_rng(0).normal(size=(2, 40))
    spec = {"dataset": {"target": "y"}, "experiments": [{"name": "e", "degree": 2, "lambda": 0}]}
    results = biasreport.run(spec, data={"x": x, "a*b": other, "y": np.exp(x) + other})
    table = coefficient_blocks(results, results.best)[0].blocks[0]
    assert first_column(table) == ["Intercept", "x", "a*b", "x^2", "x*a*b", "a*b^2"]


def test_of_many_levels_the_most_frequent_get_a_curve():
    rng = np.random.default_rng(0)
    kind = np.repeat(list("abcdefgh"), [8, 8, 20, 20, 20, 20, 20, 30])
    x = rng.uniform(1, 5, len(kind))
    data = {"x": x, "kind": kind, "y": x + rng.normal(0, 0.1, len(kind))}
    spec = {"dataset": {"target": "y"}, "split": {"test": "none"}, "experiments": [{"name": "e", "degree": 1}]}
    assert sorted(each.label for each in biasreport.run(spec, data=data).best.level_fits.curves) == list("cdefgh")
