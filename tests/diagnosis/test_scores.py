"""The typical error and its interval, against the rows' own losses and SciPy's distributions."""

import numpy as np
import pytest
from modelling import run
from pytest import approx
from scipy import stats

from biasreport.data import profile
from biasreport.diagnosis.scores import Score, typical_error
from biasreport.validation import splits


def score_of(errors):
    losses, rows = errors**2 / 2, len(errors)
    return Score(losses.mean(), stats.sem(losses), np.abs(errors).mean(), rows, rows, rows)


def normal_score(cost, rows):
    return Score(cost, cost * np.sqrt(2 / rows), 1, rows, rows, rows)


def interval_of(score):
    """Student's interval of the cost's logarithm, as RMSEs."""
    ends = stats.t.interval(0.95, score.blocks - 1, np.log(score.cost), score.standard_error / score.cost)
    return approx(np.sqrt(2 * np.exp(ends)), rel=1e-3)


@pytest.mark.parametrize("shift", [0, 3])
def test_pooled_scores_are_those_of_all_the_rows(shift):
    rng = np.random.default_rng(0)
    validation, test = rng.uniform(0, 3, 600), rng.uniform(0, 3, 200) + shift
    error, whole = typical_error(score_of(validation), score_of(test), 0), score_of(np.append(validation, test))
    assert (error.rmse, error.mae) == approx((np.sqrt(2 * whole.cost), whole.mean_absolute))
    assert (error.lower, error.upper) == interval_of(whole)
    assert (error.validation_rows, error.test_rows) == (600, 200)


@pytest.mark.parametrize("rows", [2, 5, 99])
def test_few_rows_get_at_least_the_interval_of_normal_noise(rows):
    assert Score(3, 0, 1, rows, rows, rows).rmse_interval == interval_of(normal_score(3, rows))


def test_a_hundred_rows_speak_for_themselves_and_one_says_nothing():
    assert Score(2, 0, 1, 100, 100, 100).rmse_interval == (2, 2)
    assert Score(0, 0, 0, 100, 100, 100).rmse_interval == (0, 0)
    assert Score(2, 0, 1, 100, 1, 100).rmse_interval is None
    assert typical_error(None, None, 0) is None


@pytest.mark.parametrize(
    "share_below, expected", [(0.0009, "better"), (0.0011, None), (0.9989, None), (0.9991, "worse")]
)
def test_test_rows_of_normal_noise_disagree_by_the_f_test(share_below, expected):
    ratio = stats.f.ppf(share_below, 30, 120)
    assert typical_error(normal_score(3, 120), normal_score(3 * ratio, 30), 0).test_is == expected


@pytest.mark.parametrize("ratio, expected", [(0.84, "better"), (0.86, None), (1 / 0.86, None), (1 / 0.84, "worse")])
def test_many_test_rows_disagree_only_by_fifteen_percent(ratio, expected):
    assert typical_error(normal_score(3, 10**6), normal_score(3 * ratio, 10**6), 0).test_is == expected


@pytest.mark.parametrize("costs", [(1e-30, 1e-25), (1e-25, 1e-30)])
def test_negligible_costs_do_not_disagree(costs):
    assert typical_error(*(normal_score(cost, 1000) for cost in costs), 1e-20).test_is is None


@pytest.mark.parametrize("part", ["validation", "test"])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_rows_of_a_group_count_once(short_ladder, part, copies):
    y = np.random.default_rng(0).laplace(size=360)
    parts = np.resize(["train", "validation", "test"], len(y))
    data = {"x": np.arange(len(y)), "y": y, "part": parts, "group": np.arange(len(y))}
    split = {name: {"column": "part", "equals": name} for name in ("validation", "test")} | {"group": "group"}
    copied = {name: np.repeat(values, copies) for name, values in data.items()}
    selected = run(copied, {"degree": 0, "lambda": 0}, split=split).best.selected
    expected = score_of(y[parts == part] - y[parts == "train"].mean())
    assert getattr(selected, f"{part}_mae") == approx(expected.mean_absolute)
    assert getattr(selected, f"{part}_rmse_interval") == interval_of(expected)


def test_rows_that_stay_in_their_files_all_count(monkeypatch, short_ladder):
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", 1000)
    x, y = np.random.default_rng(0).normal(size=(2, 20_000))
    split = {"validation": 0.5, "test": "none", "shuffle": False}
    error = run({"x": x, "y": y}, {"degree": 0, "lambda": 0}, split=split).best.error
    assert error.rmse == approx(np.sqrt(np.mean((y[10_000:] - y[:10_000].mean()) ** 2)))
    assert np.log(error.upper / error.lower) == approx(1.96 * np.sqrt(2 / 10_000), rel=0.15)


def test_every_held_out_row_counts_by_its_weight(short_ladder):
    rng = np.random.default_rng(0)
    parts = np.resize(["train", "validation", "test"], 300)
    y, w = rng.normal(size=300) * np.where(parts == "test", 2, 1), rng.uniform(0.1, 1, 300)
    split = {name: {"column": "part", "equals": name} for name in ("validation", "test")}
    data = {"x": np.arange(300), "y": y, "w": w, "part": parts}
    error = run(data, {"degree": 0, "lambda": 0}, split=split, dataset={"weights": "w"}).best.error
    held = parts != "train"
    misses = y[held] - np.average(y[~held], weights=w[~held])
    assert error.rmse**2 == approx(np.average(misses**2, weights=w[held]))
    assert error.mae == approx(np.average(np.abs(misses), weights=w[held]))


def test_heavy_tails_in_validation_excuse_a_test_cost_that_normal_noise_would_not():
    test, heavy_tailed = normal_score(6, 200), Score(3, 1.5, 1, 800, 800, 800)
    assert typical_error(normal_score(3, 800), test, 0).test_is == "worse"
    assert typical_error(heavy_tailed, test, 0).test_is is None


def test_test_rows_alone_give_the_error():
    error = typical_error(None, normal_score(2, 50), 0)
    assert (error.rmse, error.validation_rows, error.test_rows) == (2, 0, 50)


@pytest.mark.parametrize("grouped", [False, True])
def test_the_interval_of_a_large_table_knows_of_errors_that_its_sample_lacks(monkeypatch, short_ladder, grouped):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 20_000))
    y[[12_345, 17_000]] = 150, -100
    data = {"x": x, "y": y, "part": np.repeat(["train", "held"], 10_000), "g": np.arange(20_000) // 4}
    split = {"validation": {"column": "part", "equals": "held"}, "test": "none", "group": "g" if grouped else None}
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", 300)
    error = run(data, {"degree": 0, "lambda": 0}, split=split, dataset={"features": ["x"]}).best.error
    whole = score_of(y[10_000:] - y[:10_000].mean())
    assert error.mae == approx(whole.mean_absolute)
    assert np.log(error.upper / error.lower) == approx(1.96 * whole.standard_error / whole.cost, rel=0.02)


def test_rows_of_a_large_table_that_share_their_error_count_once(monkeypatch, short_ladder):
    rng = np.random.default_rng(0)
    group = np.arange(20_000) // 5
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", 300)
    data = {"x": rng.normal(size=20_000), "y": rng.normal(size=4000)[group], "g": group}
    error = run(data, {"degree": 0, "lambda": 0}, split={"group": "g", "test": "none"}).best.error
    assert np.log(error.upper / error.lower) == approx(1.96 * np.sqrt(2 / 4000), rel=0.15)


@pytest.mark.parametrize("shared, narrowest, widest", [(0, 1.1, 1.25), (0.9, 1.6, 2.5)])
def test_groups_widen_the_interval_only_as_far_as_their_rows_err_alike(short_ladder, shared, narrowest, widest):
    rng = np.random.default_rng(0)
    group, (x, own) = np.arange(600) // 30, rng.normal(size=(2, 600))
    y = x + np.sqrt(shared) * rng.normal(size=20)[group] + np.sqrt(1 - shared) * own
    error = run({"x": x, "y": y, "g": group}, {"degree": 1}, split={"group": "g", "test": "none"}).best.error
    assert narrowest < error.upper / error.lower < widest and error.lower < 1 < error.upper
