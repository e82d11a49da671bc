"""A next step, applied through `--set`, gives exactly its cost. `follow` asserts that, and that the steps end."""

import numpy as np
import pytest
from modelling import THREE_FOLDS, follow, rows_of, run

LINE = {"degree": 1, "lambda": 0}


def staircase(rows):
    rng = np.random.default_rng(1)
    a, b = rng.uniform(-1, 1, (2, rows)).round(1)
    return {"a": a, "b": b, "y": (a > 0) * (b > 0.3) + rng.normal(0, 0.02, rows)}


def kinked(rows):
    rng = np.random.default_rng(2)
    a = rng.uniform(-1, 1, rows)
    return {"a": a, "y": np.exp(-60 * a**2) + rng.normal(0, 0.02, rows)}


def multiplied(rows):
    rng = np.random.default_rng(3)
    a, b = rng.lognormal(0, 1, (2, rows))
    return {"a": a, "b": b, "y": a**0.8 * b**0.5 * rng.lognormal(0, 0.05, rows)}


@pytest.mark.parametrize("skewed", [False, True])
def test_a_next_step_ends_in_a_good_fit(ladder_without_trees, skewed):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 3, (2, 300))
    data = {"a": np.exp(3 * a) if skewed else a, "b": b, "y": a * b + rng.normal(0, 0.1, 300)}
    before, after = follow(data, {"degree": 1, "lambda": 50, "normalization": "minmax"})
    assert before.best.next_step.edit.get("log", []) == (["a"] if skewed else [])
    assert after.best.verdict == "good_fit"


def test_only_trees_fit_a_staircase():
    before, after = follow(staircase(600), {"model": "polynomial"})
    assert before.best.verdict != "good_fit"
    assert after.best.selected.model == "trees"


DEFAULTS = {
    "polynomial keys": {"degree": 1, "lambda": 3, "normalization": "none", "intercept": False, "interactions": False},
    "lasso": {"degree": 1, "l1_ratio": 1, "select": "one_se"},
    "optimizer": {"degree": 1, "lambda": 0, "optimizer": {"method": "gd", "max_iterations": 20}},
    "other families": {"model": "trees", "leaves": 2, "rounds": 3, "knots": 2, "lambda": 1000},
    "columns": {"degree": 1, "features": ["a"], "log": ["a"], "log_target": True, "min_level_rows": 30},
    "formula": {"formula": "p * a", "parameters": {"p": 1}},
}


@pytest.mark.parametrize("defaults", DEFAULTS)
def test_whatever_the_defaults(ladder_without_trees, defaults):
    data = rows_of(0, 120) | {"kind": np.resize(["p", "p", "p", "p", "q"], 120)}
    data["y"] += data["kind"] == "q"
    assert len(follow(data, {}, defaults=DEFAULTS[defaults])) > 1


@pytest.mark.parametrize(
    "table, experiment",
    [
        (kinked(200), {"degree": [1, 2], "optimizer": "cg", "normalization": "none", "lambda": 1}),
        (staircase(300), {"model": "spline", "features": ["b"], "select": "one_se"}),
        (multiplied(200), {"model": "trees", "rounds": 5}),
        (rows_of(0, 120), {"model": "auto", "features": ["b"], "log_target": True}),
    ],
    ids=["optimizer", "own features", "logarithms", "auto"],
)
def test_whatever_the_experiment(table, experiment):
    assert len(follow(table, experiment)) > 1


@pytest.mark.parametrize(
    "split", [{"validation": 0.3}, {"validation": "loo"}, {"time": "t"}, THREE_FOLDS | {"group": "t"}], ids=str
)
def test_whatever_the_split(ladder_without_trees, split):
    data = rows_of(1, 120) | {"t": np.arange(120) // 3}
    assert len(follow(data, LINE, dataset={"features": ["a", "b"]}, split=split)) > 1


@pytest.mark.parametrize("experiment", [LINE, LINE | {"features": ["a", "shop"]}], ids=["skipped", "named"])
def test_text_of_many_levels(ladder_without_trees, experiment):
    data, shop = rows_of(2, 600), np.arange(600) % 60
    data |= {"shop": [f"shop {n}" for n in shop], "y": data["y"] + np.sin(shop)}
    assert len(follow(data, experiment)) > 1


@pytest.mark.parametrize("experiment", [LINE | {"features": ["a", "z"]}, {"formula": "p * z", "parameters": {"p": 1}}])
def test_a_column_that_only_the_experiment_brings_in_and_whose_gaps_drop_rows(ladder_without_trees, experiment):
    data = rows_of(0, 120) | {"z": np.where(np.arange(120) % 40 == 3, np.nan, np.arange(120) % 7)}
    assert len(follow(data, experiment, dataset={"exclude": ["z"]})) > 1


def test_a_date_as_the_only_feature():
    days = np.random.default_rng(5).permutation(100)
    data = {"day": np.datetime64("2024-01-01") + days, "y": (days - 40) ** 2 + 50 * np.sin(7 * days)}
    assert len(follow(data, LINE | {"features": ["day"]})) > 1


def test_a_name_with_a_dot_and_an_equals_sign(ladder_without_trees):
    assert len(follow(rows_of(0), LINE | {"name": "lambda=0.0"})) > 1


def test_rows_that_stay_in_their_files():
    rng = np.random.default_rng(4)
    a = rng.uniform(-1, 1, 40_000)
    assert len(follow({"a": a, "y": np.abs(a) + rng.normal(0, 0.02, len(a))}, LINE)) > 1


def test_a_stray_level_is_merged_by_the_advice_and_flagged_without_it(monkeypatch):
    monkeypatch.setattr("biasreport.selection.steps.FEWEST_ROWS", np.inf)  # only a polynomial multiplies levels
    rng = np.random.default_rng(7)
    a, b = rng.uniform(-1, 1, (2, 1000))
    kind = np.where(np.arange(1000) < 4, "stray", rng.choice(["p", "q"], 1000))
    held = np.arange(1000) % 4 > 2
    a[:3] *= 0.01
    data = {"a": a, "b": b, "kind": kind, "held": held, "y": a * b + (kind == "q") + rng.normal(0, 0.1, 1000)}
    split = THREE_FOLDS | {"test": {"column": "held", "equals": "True"}}
    before, merged = follow(data, LINE, split=split)
    assert before.best.next_step.edit["min_level_rows"] == 10
    assert merged.best.error.test_is is None

    kept = run(data, {"degree": 3, "lambda": 0}, split=split)
    assert list(kept.predict({"a": [0, 0], "b": [0, 0], "kind": ["stray", "p"]})["extrapolated"]) == [True, False]


def test_an_edit_is_not_undone_by_a_link_in_the_defaults():
    assert len(follow(rows_of(0), LINE, defaults={"link": "log"})) > 1
