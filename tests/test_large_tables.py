"""What is said of a large table holds for all its rows, and not only for its sample."""

import numpy as np
import pytest
from modelling import codes, predictions, run
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from biasreport.data import profile
from biasreport.models import pool
from biasreport.report import words
from biasreport.report.content import report_page
from biasreport.report.render import as_html
from biasreport.selection import ladder, steps
from biasreport.selection.steps import STEPS
from biasreport.validation import splits

ROWS, SAMPLED, GATHERED = 12_000, 400, 1500
LINE = {"degree": 1, "lambda": 0}
TREES = {"model": "trees", "leaves": 4, "rounds": 5}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, short_ladder):
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", SAMPLED)
    monkeypatch.setattr(pool.Pool.gathered, "__defaults__", (GATHERED,))


def noisy_line(typo_at=None):
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    y = x + rng.normal(0, 0.5, ROWS)
    if typo_at is not None:
        y[typo_at] = 2345
    return {"x": x, "y": y, "w": rng.uniform(0.5, 2, ROWS)}


def run_on(data, experiment, **dataset):
    split = {"validation": {"folds": 3, "repeats": 1}, "test": "none"}
    return run(data, experiment, split=split, dataset={"features": ["x"], **dataset})


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("experiment", [LINE, TREES], ids=["all rows", "gathered rows"])
@pytest.mark.parametrize("typo_at", [5, 4321, 11_999])
def test_one_typo_is_named_and_counts_alike_in_every_cost(experiment, typo_at, weights):
    results = run_on(noisy_line(typo_at), experiment, weights=weights)
    best = results.best
    (finding,) = (each for each in best.findings if each.code == "outlier")
    assert finding.set == [f"dataset.exclude_lines=[{typo_at + 1}]"]
    assert (best.worst_rows[0].actual, best.verdict) == (2345, "unclear")
    assert best.selected.validation_cost == approx(best.error.rmse**2 / 2, rel=0.1)
    assert best.selected.validation_cost == approx(best.evidence.mean_cost, rel=0.1)


def test_a_typo_within_the_sample_counts_no_more_than_another(monkeypatch):
    samples, init = [], pool.Pool.__init__
    monkeypatch.setattr(pool.Pool, "__init__", lambda *given: samples.append(given[1]) or init(*given))
    run_on(noisy_line(), LINE)
    results = run_on(noisy_line(typo_at=samples[0].index[7]), TREES)
    assert "outlier" in codes(results)
    assert results.best.selected.validation_cost == approx(results.best.error.rmse**2 / 2, rel=0.1)


def test_the_worst_rows_are_the_worst_of_all():
    data = noisy_line()
    results = run(data, LINE, split={"validation": 0.5, "test": "none", "shuffle": False}, dataset={"features": ["x"]})
    x, y, half = data["x"], data["y"], ROWS // 2
    errors = y[half:] - np.polyval(np.polyfit(x[:half], y[:half], 1), x[half:])
    assert [row.actual for row in results.best.worst_rows] == y[half:][np.argsort(-np.abs(errors))[:5]].tolist()
    assert "outlier" not in codes(results)


def test_extreme_targets_leave_an_ordinary_cost_as_it_is():
    best = run_on(noisy_line(), TREES).best
    assert best.sampled_rows < 1.2 * GATHERED
    assert best.selected.validation_cost == approx(best.error.rmse**2 / 2, rel=0.08)


def test_the_targets_histogram_says_that_it_is_of_a_sample():
    assert "In a sample of the rows, its standard deviation" in as_html(report_page(run(noisy_line(), LINE)))


def rare_events(rows=ROWS, log_odds=-5.3):
    rng = np.random.default_rng(1)
    x = rng.normal(size=rows)
    return {"x": x, "z": rng.normal(size=rows), "y": rng.random(rows) < expit(log_odds + 0.9 * x)}


def test_a_rare_events_model_learns_from_every_event_and_keeps_their_share(monkeypatch):
    monkeypatch.setattr(profile, "_TELLING_ROWS", 1)
    data = rare_events()
    results = run_on(data, LINE)
    whole = LogisticRegression(C=1e12).fit(data["x"][:, None], data["y"])
    assert results.best.sampled_rows < ROWS / 5
    assert predictions(results, {"x": [0.0, 2.0]})[0] == approx(whole.predict_proba([[0], [2]])[:, 1], rel=0.1)
    assert results.best.selected.validation_auc == approx(roc_auc_score(data["y"], data["x"]), abs=0.02)
    counts = results.best.classification.thresholds
    assert counts.events + counts.others == results.best.sampled_rows  # a fair share, since they have no weights


def test_the_sample_grows_until_it_holds_enough_of_a_rare_event(monkeypatch):
    samples, init = [], pool.Pool.__init__
    monkeypatch.setattr(pool.Pool, "__init__", lambda *given: samples.append(given[1]) or init(*given))
    monkeypatch.setattr(profile, "_TELLING_ROWS", 40)
    run_on(rare_events(), LINE)
    assert samples[0].y.sum() == approx(40, abs=12)


def test_a_feature_that_tells_a_rare_event_is_used_though_it_removes_under_1_percent_of_the_cost():
    results = run(rare_events(40_000, -6), {"model": "auto"})
    best = results.best
    assert best.selected.validation_cost > 0.99 * best.evidence.mean_cost
    assert best.selected.degree == 1
    assert "better than its mean" not in words.headline(results)


def test_a_blend_for_a_rare_event_gives_the_mean_little_weight():
    """Their costs differ by about 1%, which for a common event would split the weight evenly."""
    members = run(rare_events(20_000, -4.5), {"model": "blend"}).best.model.members
    assert members[0].step == "line" and members[0].weight > 2 / 3


def test_every_step_is_tried_again_if_a_wild_row_breaks_the_first_looks_leader(monkeypatch):
    monkeypatch.setattr(ladder, "STEPS", [step for step in STEPS if step.name in ("mean", "line", "trees")])
    monkeypatch.setattr(steps, "CHEAP_CELLS_FOR_A_CHOICE", 0)
    data = noisy_line()
    data["x"][4321] = 30_000
    results = run(data, {"model": "auto"}, split={"test": "none"})
    assert results.best.error.rmse == approx(0.5, rel=0.1)


def test_a_target_that_is_constant_only_in_the_sample_is_not_called_constant():
    data = noisy_line() | {"y": np.where(np.arange(ROWS) == 4321, 6.0, 5.0)}
    results = run_on(data, LINE)
    assert results.dataset.target_variance == approx(data["y"].var(), rel=0.01)
    assert "same in every row" in words.headline(run_on(data | {"y": np.full(ROWS, 5.0)}, LINE))
