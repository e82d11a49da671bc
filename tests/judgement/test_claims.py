"""What the report claims, against theory and against what then happens."""

import numpy as np
import pytest
from modelling import codes, predictions, run
from pytest import approx

import biasreport
from biasreport.report import words
from biasreport.report.folder import report_files

LINE = {"degree": 1, "lambda": 0}
NO_TEST = {"test": "none"}
GIVEN_TEST = {"test": {"column": "part", "equals": "test"}}


def page(results):
    return report_files(results, ["md"])["report.md"].decode()


def line_through(rows, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return {"x": x, "y": x + noise}


@pytest.mark.parametrize("terms, rows, word", [(1, 300, "little"), (12, 60, "helps"), (25, 50, "helps")])
def test_twice_the_rows_do_what_the_theory_of_least_squares_says(short_ladder, terms, rows, word):
    """On p normal features and n rows, the MSE is 1 + p / (n − p − 1) times the noise's."""
    found = []
    for seed in range(3):
        x = np.random.default_rng(seed).normal(size=(terms + 1, rows))
        data = {f"x{n}": x[n] for n in range(terms)} | {"y": x.sum(axis=0)}
        found.append(run(data, LINE, split={"validation": {"folds": 5, "repeats": 1}, **NO_TEST}).best)
    now, then = (1 + terms / (0.8 * n - terms - 1) for n in (rows, 2 * rows))
    assert np.median([each.more_rows.ratio for each in found]) == approx(np.sqrt(then / now), abs=0.09)
    assert [each.more_data for each in found].count(word) >= 2


def test_more_rows_do_not_close_the_gap_that_a_drifting_target_leaves():
    x, steps = np.random.default_rng(0).normal(size=(2, 500))
    data = {"day": np.arange(500), "x": x, "y": steps.cumsum()}
    best = run(data, LINE, split={"time": "day", **NO_TEST}).best
    assert best.selected.validation_cost > 5 * best.selected.train_cost
    assert best.more_rows.ratio > 0.99


def test_the_learning_curve_ends_at_the_validation_cost_and_goes_on_to_twice_the_rows(short_ladder):
    results = run(line_through(400), {"model": "trees", "leaves": 4, "rounds": 2000})
    assert results.best.learning_curve[-1].validation_cost == results.best.selected.validation_cost
    assert "wice the rows would lower the error by" in page(results)


def test_the_typical_error_counts_every_held_out_row_alike():
    results = run(line_through(300), LINE, split=None)
    best, rows = results.best, results.dataset.rows
    costs = [best.selected.validation_cost, best.selected.test_cost]
    assert best.error.rmse == approx(np.sqrt(2 * np.average(costs, weights=[rows.validation, rows.test])))
    assert best.error.lower < 1 < best.error.upper and best.error.test_is is None


@pytest.mark.parametrize("factor, side, verdict", [(2, "worse", "unclear"), (0.4, "better", "good_fit")])
def test_test_rows_that_disagree_are_told_either_way(factor, side, verdict):
    data, is_test = line_through(400), np.arange(400) >= 300
    data["y"] += np.where(is_test, factor - 1, 0) * (data["y"] - data["x"])
    results = run(data | {"part": np.where(is_test, "test", "")}, LINE, dataset={"features": ["x"]}, split=GIVEN_TEST)
    assert (results.best.error.test_is, results.best.verdict) == (side, verdict)
    assert "Test rows disagree" in page(results)


@pytest.mark.parametrize("model", ["spline", "trees", "gaussian_process", "blend"])
def test_a_drawn_test_share_goes_back_into_every_family(model):
    """Each level has two rows, so the training rows alone lack some levels."""
    data = line_through(60) | {"kind": [f"k{n % 30}" for n in range(60)]}
    results = run(data, {"model": model}, split={"validation": {"folds": 3, "repeats": 1}, "test": 0.6})
    assert results.best.learns_from_test_rows and len(results.best.model.transform.inputs[1].levels) == 30


def test_coefficients_are_those_of_all_rows_unless_the_user_gave_the_test_rows(short_ladder):
    data = line_through(250)
    drawn = run(data, LINE, split=None)
    assert drawn.best.selected.coefficients[1].value == approx(np.polyfit(data["x"], data["y"], 1)[0])
    part = np.where(np.arange(250) < 200, "train", "test")
    given = run(data | {"part": part}, LINE, split=GIVEN_TEST)
    assert given.best.selected.coefficients[1].value == approx(np.polyfit(data["x"][:200], data["y"][:200], 1)[0])


def test_importance_is_the_cost_of_a_run_without_the_feature_and_noise_is_not_ranked(short_ladder):
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 300))
    data = {"a": a, "b": b, "c": c, "y": 2 * a + b + noise}
    results = run(data, LINE, split=NO_TEST)
    for each in results.best.importance:
        without = run(data, LINE, dataset={"exclude": each.features}, split=NO_TEST).best.selected.validation_cost
        assert each.refitted and results.best.selected.validation_cost + each.cost_increase == approx(without, rel=0.01)
    assert "within noise: c." in page(results)


@pytest.mark.parametrize("seed", range(2))
def test_readings_of_one_specimen_do_not_vouch_for_each_other(seed):
    rng = np.random.default_rng(seed)
    x, own = np.repeat([rng.uniform(0, 10, 30).round(2), rng.normal(size=30)], 4, axis=1)
    results = run({"x": x, "y": x + own + 0.1 * rng.normal(size=120)}, {"model": "auto"}, split=None)
    assert results.dataset.keeps_related_together and 0.6 < results.best.error.rmse < 1.5
    assert np.abs(predictions(results, {"x": np.linspace(1, 9, 50)})[0] - np.linspace(1, 9, 50)).max() < 2


def test_one_level_that_holds_most_rows_is_no_subject():
    rng = np.random.default_rng(0)
    is_named = np.arange(400) < 120
    who = np.where(is_named, np.char.add("p", (np.arange(400) // 3).astype(str)), "not_applicable")
    x = rng.normal(size=400)
    assert "grouped_rows" not in codes(
        run(
            {"who": who, "x": x, "y": x + 9 * ~is_named + rng.normal(size=400)},
            {"degree": 1, "lambda": 0.1, "features": ["who", "x"]},
            split=NO_TEST,
        )
    )


def test_a_new_level_s_interval_holds_the_spread_between_levels():
    rng = np.random.default_rng(0)
    site, effects = np.arange(300) % 30, 3 * rng.normal(size=30)
    results = run({"site": [f"s{n}" for n in site], "y": effects[site] + 0.2 * rng.normal(size=300)}, LINE)
    _, lower, upper = predictions(results, {"site": ["s1", "elsewhere"]})
    assert upper[0] - lower[0] < 1 and np.mean((lower[1] < effects) & (effects < upper[1])) >= 0.9


def test_beyond_its_range_a_logged_curve_rises_in_a_straight_line():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 80)
    results = run({"x": x, "y": np.exp(x + 0.05 * rng.normal(size=80))}, {"model": "spline", "log_target": True})
    steps = np.diff(predictions(results, {"x": [5, 15, 25]})[0])
    assert steps[0] == approx(steps[1]) == approx(10 * np.exp(3), rel=0.3)


def test_an_outlier_s_figure_is_what_its_command_gives():
    data = line_through(30)
    data["y"][7] += 15
    (finding,) = (each for each in run(data, LINE).best.findings if each.code == "outlier")
    after = run(data, LINE, finding.set)
    assert "outlier" not in codes(after) and f"is {words.number(after.best.error.rmse, 3)}, not" in finding.message


def test_a_finding_is_said_once_with_its_whole_key_and_its_command_cures_it():
    data = line_through(100)
    data["x"] += 2000
    experiments = [{"name": name, "degree": 3, "lambda": 1} for name in ("one", "two")]
    spec = {"dataset": {"target": "y"}, "experiments": experiments}
    results = biasreport.run(spec, data=data)
    (finding,) = (each for each in results.best.findings if each.code == "offset_feature")
    assert "`experiments.one.center`" in finding.message
    assert page(results).count("A feature lies far from zero") == 1 and "also two" in page(results)
    cured = biasreport.run(spec, data=data, overrides=finding.set).experiments[0]
    assert "offset_feature" not in {each.code for each in cured.findings}


def test_pooled_levels_are_announced():
    grade = ["staff"] * 92 + ["chief"] * 4 + ["deputy"] * 4
    assert "levels_pooled" in codes(run(line_through(100) | {"grade": grade}, LINE, report={"points": False}))


@pytest.mark.parametrize(
    "experiment, column, value",
    [
        ({"model": "spline", "log_target": True}, "y", 0),
        ({"model": "spline", "link": "log"}, "y", -1),
        ({"model": "spline", "log": ["x"]}, "x", 0),
        ({"model": "gaussian_process", "log": ["x"], "log_target": True}, "x", -1),
        ({"model": "blend", "log_target": True}, "y", -1),
    ],
)
def test_a_test_row_that_the_scale_cannot_take_does_not_keep_the_others_out(experiment, column, value):
    """Only the test rows show the bend beyond 8."""
    rng = np.random.default_rng(0)
    x = np.linspace(1, 10, 400)
    data = {"x": x, "z": rng.uniform(size=400), "y": np.exp(1 + 0.1 * np.maximum(x - 8, 0) + rng.normal(0, 0.01, 400))}
    data[column][330] = value
    results = run(data, experiment, split={"shuffle": False, "test": 0.2})
    assert results.best.learns_from_test_rows and page(results)
    if column == "y":
        assert f"In a test row, y is {value}" in " ".join(each.message for each in results.best.findings)
    assert predictions(results, {"x": [9.8], "z": [0.5]})[0] > np.exp(1.09)  # halfway from the level before


def drawn_test_row(data):
    """A huge target in a test row leaves the validation cost small."""
    rows = np.arange(len(data["y"]))
    marked = (data | {"y": np.where(rows == row, 1e6, data["y"])} for row in rows)
    return next(n for n, each in enumerate(marked) if run(each, LINE, split=None).best.selected.validation_cost < 1e3)


@pytest.mark.parametrize("column", ["x", "y"])
def test_a_typo_among_the_test_rows_is_kept_out_of_the_stored_model(short_ladder, column):
    data = line_through(250)
    row, clean = drawn_test_row(data), run(data, LINE, split=None).best
    data[column][row] = 5000
    results = run(data, LINE, split=None)
    assert (results.best.learns_from_test_rows, results.best.test_rows_spoil_it) == (False, True)
    assert results.best.selected.coefficients[1].value == approx(clean.selected.coefficients[1].value, rel=0.05)
    (finding,) = (each for each in results.best.findings if each.code == "outlier")
    assert finding.set == [f"dataset.exclude_lines=[{row + 1}]"] and "some would spoil it" in page(results)


def test_a_test_row_that_overflows_leaves_the_typical_error_to_the_others(short_ladder):
    data = line_through(250)
    data["y"] = np.exp(data["y"] / 10)
    data["x"][drawn_test_row(data)] = 1e9
    best = run(data, LINE | {"log_target": True}, split=None).best
    assert (
        best.error.rmse == approx(np.sqrt(2 * best.selected.validation_cost), rel=0.01) and best.verdict != "good_fit"
    )


def test_a_curve_in_a_logarithm_is_drawn_although_a_test_row_has_none():
    rng = np.random.default_rng(0)
    x = rng.uniform(0.1, 3, 300)
    data = {"x": np.where(np.arange(300) == 295, 0, x), "y": 2 * np.log(x) + rng.normal(0, 0.1, 300)}
    results = run(data, {"degree": 1, "log": ["x"], "clamp": True}, split={"shuffle": False, "test": 0.2})
    assert min(results.best.curves[0].x) >= 0 and page(results)


def test_a_private_report_names_no_impossible_target():
    data = line_through(250)
    data["y"] = np.append(np.exp(data["y"][:-1] / 10), -12.347)
    results = run(data, LINE | {"log_target": True}, split={"shuffle": False, "test": 0.2}, report={"points": False})
    (finding,) = (each for each in results.best.findings if each.code == "extrapolation")
    assert not any(character.isdigit() for character in finding.message)


def test_a_test_row_without_a_prediction_hides_no_outlier(short_ladder):
    x = np.append(np.random.default_rng(0).uniform(1, 9, 249), -1)
    y = np.where(np.arange(250) == 10, 50, 2 + np.random.default_rng(1).normal(0, 0.1, 250))
    formula = {"formula": "p * log(x) + q", "parameters": {"p": 1, "q": 1}}
    assert "outlier" in codes(run({"x": x, "y": y}, formula, split={"shuffle": False, "test": 0.2}))


def test_one_validation_set_beyond_the_training_rows_is_told_despite_a_drawn_test_share(short_ladder):
    x = np.arange(300.0)
    data = {"x": x, "y": x + np.random.default_rng(0).normal(size=300)}
    assert "extrapolation" in codes(run(data, LINE, split={"shuffle": False, "validation": 0.2}))
