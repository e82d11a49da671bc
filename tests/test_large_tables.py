"""What is said of a large table holds for all its rows, and not only for its sample."""

import numpy as np
import pytest
from modelling import codes, run
from pytest import approx

from biasreport.data import profile
from biasreport.models import pool
from biasreport.report.content import report_page
from biasreport.report.render import as_html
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
