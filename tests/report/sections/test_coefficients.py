"""The tables that a paper takes from a report."""

import numpy as np
import pytest
from pytest import approx
from workbench import SPECS

import biasreport
from biasreport.report.latex import as_latex
from biasreport.report.page import TableBlock
from biasreport.report.sections.coefficients import coefficient_blocks, side_by_side


def run(columns, *experiments, **split):
    spec = {"dataset": {"target": "y"}, "split": {"validation": "none", "test": "none"} | split}
    return biasreport.run(spec | {"defaults": {"lambda": 0}, "experiments": list(experiments)}, data=columns)


def table_and_notes(results):
    (group,) = coefficient_blocks(results, results.best)
    table, notes, *_ = group.blocks
    return table, notes.text


@pytest.mark.parametrize("start", [0, 30, 1545])
def test_the_coefficients_give_the_curve_as_they_are_printed(start):
    x = np.linspace(start, start + 10, 40)
    y = np.sin(x - start) + np.random.default_rng(0).normal(0, 0.01, 40)
    results = run({"x": x, "y": y}, {"name": "e", "degree": 3})
    printed = [float(row[1].replace(",", "")) for row in table_and_notes(results)[0].rows]
    assert np.polyval(printed[::-1], x) == approx(results.predict({"x": x})["prediction"], abs=0.003)


def test_a_curve_with_a_limit_at_0_has_a_table():
    table, _ = table_and_notes(biasreport.run(SPECS / "logistic.yaml"))
    assert len(table.rows) == 4 and table.header[-1] == "p"


def test_the_page_says_what_the_p_values_rest_on():
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=80), np.tile(["a", "a", "b", "c"], 20)
    columns = {"x": x, "kind": kind, "firm": np.arange(80) // 4, "y": x + rng.normal(size=80)}
    fixed = run(columns, {"name": "e", "degree": 1, "features": ["x", "kind"]})
    table, notes = table_and_notes(fixed)
    slope = fixed.best.selected.coefficients[1]
    assert table.rows[1][0] == "x" and table.rows[1][4] == "<0.001"
    assert list(map(float, table.rows[1][3].split(" to "))) == approx([slope.lower, slope.upper], rel=0.005)
    assert "measured from kind[a]" in notes and "classical" in notes and "search" not in notes

    searched = run(columns, {"name": "e", "degree": [1, 2]}, validation=0.25, group="firm")
    assert all(words in table_and_notes(searched)[1] for words in ("clustered by firm", "A search on these rows"))


def test_only_neighbours_are_tested_beneath_the_coefficients():
    x = np.linspace(-1, 1, 30)
    results = run({"x": x, "y": np.exp(x)}, *({"name": str(n), "degree": n} for n in (1, 2, 3)))
    together, tests = (group.blocks[0] for group in side_by_side(results))
    assert [row[0] for row in together.rows] == [
        "Intercept",
        "x",
        "x^2",
        "x^3",
        "Rows",
        "Standard errors",
        "AIC",
        "BIC",
    ]
    assert [row[:4] for row in tests.rows] == [["1", "2", "1", "27"], ["2", "3", "1", "26"]] and len(
        results.nested
    ) == 3


def test_users_text_stays_text_in_latex():
    lines = as_latex(TableBlock(["a_b & 5%", "λ"], [[r"[\input{x}]-1^2", "-1.5e-7* (-2 to 3)"]])).splitlines()
    assert lines[0] == r"\begin{tabular}{lr}" and lines[2] == r"a\_b \& 5\% & $\lambda$ \\"
    assert lines[4] == r"{[}\textbackslash{}input\{x\}]-1$^{2}$ & $-$1.5e-7{*} ($-$2 to 3) \\"


def test_an_odds_ratio_is_that_of_the_two_by_two_table():
    """With Woolf's interval."""
    counts = np.array([30, 10, 15, 25])
    columns = {"x": np.repeat([1, 1, 0, 0], counts), "y": np.repeat([1, 0, 1, 0], counts)}
    table, notes = table_and_notes(run(columns, {"name": "e", "degree": 1}))
    lower, upper = 5 * np.exp(np.array([-1, 1]) * 1.959964 * np.sqrt(np.sum(1 / counts)))
    assert (table.header[-1], table.rows[1][-1]) == ("Odds ratio", f"5 ({lower:.4g} to {upper:.4g})")
    assert "residual" not in notes


def test_greek_letters_need_no_package_in_latex():
    assert as_latex(TableBlock(["R (Ω)", "Δμ"], [])).splitlines()[2] == r"R ($\Omega$) & $\Delta$$\mu$ \\"
