"""Each finding is raised by its cause, and none by clean data."""

import numpy as np
import pytest
from modelling import codes, run

from biasreport.diagnosis.findings import CODES


@pytest.mark.parametrize("seed", range(4))
def test_clean_data_raises_no_finding(fit, curve, seed):
    assert codes(fit(curve(250, seed), penalty="auto", degree="auto")) == set()


DAYS = (np.datetime64("2025-01-01") + np.arange(150)).astype(str)


OTHER = np.random.default_rng(9).uniform(size=150)


STANDARDS = np.repeat(np.arange(10.0), 4)
OF_PATIENTS = np.repeat(np.random.default_rng(4).uniform(-1, 1, (3, 30)), 5, axis=1)
PATIENTS = {"id": [f"p{n // 5}" for n in range(150)], "x": OF_PATIENTS[0], "age": OF_PATIENTS[1]}
PATIENTS["y"] = OF_PATIENTS[2] + OTHER / 10
CAUSES = {
    "rows_dropped": (lambda x, y: {"x": np.append(x[1:], np.nan)}, {}),
    "columns_skipped": (lambda x, y: {"note": [f"row {n}" for n in range(150)]}, {}),
    "constant_feature": (lambda x, y: {"flat": np.resize([0.3, 0.1 + 0.2], 150)}, {}),
    "duplicate_rows": (lambda x, y: {"x": np.append(x[1:], x[1]), "y": np.append(y[1:], y[1])}, {}),
    "rare_level": (lambda x, y: {"kind": ["rare"] * 9 + ["usual"] * 141}, {"degree": 1}),
    "target_leak": (lambda x, y: {"part": OTHER, "rest": y - OTHER}, {"degree": 1}),
    "ordered_rows": (lambda x, y: {"day": DAYS, "x": np.sort(x), "y": y[np.argsort(x)]}, {}),
    "offset_feature": (lambda x, y: {"x": x + 2000}, {}),
    "rank_deficient": (lambda x, y: {"twice": 2 * x}, {}),
    "grid_edge": (lambda x, y: {}, {"penalty": [1, 100]}),
    "not_converged": (lambda x, y: {}, {"optimizer": {"method": "cg", "max_iterations": 2}}),
    "diverged": (lambda x, y: {}, {"penalty": [0, 1e5], "optimizer": {"method": "gd", "learning_rate": 0.1}}),
    "residual_pattern": (lambda x, y: {}, {"degree": 1}),
    "gaps_filled": (lambda x, y: {"other": np.where(OTHER < 0.2, np.nan, OTHER)}, {"degree": 1}),
    "outlier": (lambda x, y: {"y": np.append(y[:-1], y[-1] + 3)}, {}),
    "uneven_noise": (lambda x, y: {"y": y + np.exp(2 * x) * (OTHER - 0.5)}, {}),
    "grouped_rows": (
        lambda x, y: PATIENTS | {"x": PATIENTS["x"] + OTHER / 1000},
        {"degree": 10, "features": ["x", "age"], "center": True, "penalty": 1e-3},
    ),
    "lack_of_fit": (lambda x, y: {"x": STANDARDS, "y": STANDARDS**2 + OTHER[:40]}, {"degree": 1}),
    "separation": (lambda x, y: {"y": x > 0}, {"degree": 1}),
    "extrapolation": (lambda x, y: {"x": np.append(x[1:], 3)}, {}),
}


@pytest.mark.parametrize("code", CAUSES)
def test_each_finding_has_its_cause(fit, short_ladder, curve, code):
    data, (change, settings) = curve(150), CAUSES[code]
    assert code in codes(fit(data | change(**data), **{"degree": 7} | settings))


def test_the_table_that_the_causes_change_is_clean(fit, curve):
    assert codes(fit(curve(150), degree=7)) == set()


def test_every_finding_has_a_cause_here():
    of_calibrations = {"not_monotonic", "mixed_runs", "limit_out_of_range"}
    with_a_spec_of_their_own = {"pitfall", "levels_pooled", "at_bound", *of_calibrations}
    assert set(CODES) - CAUSES.keys() == with_a_spec_of_their_own


@pytest.mark.parametrize("model", ["auto", "spline", "trees"])
@pytest.mark.parametrize("rows", [30, 500])
def test_clean_tables_raise_no_finding_in_any_family(model, rows):
    rng = np.random.default_rng(rows)
    a, b, kind = rng.normal(size=rows), rng.integers(8, size=rows), np.resize(["p", "q"], rows)
    y = np.tanh(a) + b / 4 + (kind == "q") + rng.normal(0, 0.5, rows)
    assert codes(run({"a": a, "b": b, "kind": kind, "y": y}, {"model": model})) == set()


def test_an_outlier_is_named_by_a_line_that_excludes_it(fit, curve):
    data = curve(150)
    data["y"][40] += 9
    spoiled = fit(data, degree=7).best
    assert "line 42" in next(each.message for each in spoiled.findings if each.code == "outlier")
    assert (spoiled.worst_rows[0].place, spoiled.verdict) == ("line 42", "unclear")
    assert codes(fit(data, dataset={"exclude_lines": [42]}, degree=7)) == set()


def test_a_random_walk_along_a_serial_number_is_ordered_and_a_smooth_curve_is_not(fit):
    day, steps = 45_000 + np.arange(200), np.random.default_rng(5).normal(size=200)
    assert "ordered_rows" in codes(fit({"day": day, "y": steps.cumsum()}))
    assert "ordered_rows" not in codes(fit({"day": day, "y": 9 * np.sin(day / 20) + steps}))


@pytest.mark.parametrize("noise", [0.001, 0.003])
def test_a_long_and_quiet_wave_is_no_random_walk(short_ladder, fit, noise):
    day = np.arange(5000)
    y = np.sin(0.6 * noise * day) + np.random.default_rng(0).normal(0, noise, 5000)
    assert "ordered_rows" not in codes(fit({"day": day, "y": y}))


def test_a_calibration_curve_that_turns():
    x, noise = np.arange(1.0, 13), np.random.default_rng(6).normal(0, 0.2, 12)
    tables = ({"x": x, "y": x * (top - x) + noise} for top in (40, 16))
    rising, turning = (run(table, {"degree": 2}, split=None, calibration=True) for table in tables)
    assert "not_monotonic" in codes(turning) - codes(rising)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("split", [{"validation": 0.4}, {"time": "t"}, {"group": "g"}], ids=["set", "time", "groups"])
def test_a_large_error_where_the_noise_is_large_is_no_outlier(split, seed):
    rng = np.random.default_rng(seed)
    x, t = rng.uniform(0, 1, 600), np.arange(600)
    data = {"x": x, "y": 10 * x + rng.normal(0, 0.05 * np.exp(4 * x)), "t": t, "g": t % 12}
    results = run(data, {"degree": 1, "lambda": 0}, dataset={"features": ["x"]}, split=split | {"test": "none"})
    assert codes(results) & {"outlier", "uneven_noise"} == {"uneven_noise"}


@pytest.mark.parametrize("column, code", [("y", "outlier"), ("x", "extrapolation")])
def test_a_typo_among_the_drawn_test_rows_is_found(curve, column, code):
    """The stored model learns from it. Unshuffled, the test rows are the last."""
    data = {name: values.copy() for name, values in curve(200).items()}
    data[column][-3] = 500
    results = run(data, {"model": "spline"}, split={"shuffle": False, "test": 0.2})
    assert results.best.learns_from_test_rows
    assert code in codes(results)
    assert results.best.worst_rows[0].actual == data["y"][-3]


def test_a_number_beside_its_square_names_no_subjects():
    rng = np.random.default_rng(0)
    years = np.repeat(np.arange(40.0), 5)
    data = {"years": years, "y": rng.normal(size=40).repeat(5) + rng.normal(0, 0.1, 200)}
    assert "grouped_rows" not in codes(run(data | {"square": years**2, "z": rng.random(200)}, {"model": "trees"}))
    assert "grouped_rows" in codes(
        run(data | {"age": rng.random(40).repeat(5), "z": rng.random(200)}, {"model": "trees"})
    )


def test_merging_is_not_advised_where_it_would_leave_no_level():
    results = run({"kind": list("abc") * 6, "y": OTHER[:18]}, {"degree": 1})
    (finding,) = (each for each in results.findings if each.code == "rare_level")
    assert not finding.set and "min_level_rows" not in finding.message


@pytest.mark.parametrize("level, growth, edits", [(20, 2, ["experiments.e.log_target=true"]), (20, -2, []), (0, 2, [])])
def test_a_logarithm_is_offered_only_for_a_positive_target_whose_noise_grows_with_it(level, growth, edits):
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 400))
    findings = run({"x": x, "y": level + 5 * x + np.exp(growth * x) * noise}, {"degree": 1}).best.findings
    assert [each.set for each in findings if each.code == "uneven_noise"] == [edits]


def test_dropping_gaps_is_not_advised_where_most_rows_have_one():
    data = {"x": OTHER, "rare": np.where(np.arange(150) < 8, OTHER**2, np.nan), "y": OTHER + OTHER[::-1]}
    findings = run(data, {"degree": 1}, dataset={"gaps": "fill"}).findings
    assert [each.set for each in findings if each.code == "gaps_filled"] == [[]]
