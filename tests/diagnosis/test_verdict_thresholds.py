"""The verdict, on either side of each threshold that the manual states. The floor is 1."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from stand_ins import costing

from biasreport.diagnosis import verdict
from biasreport.diagnosis.verdict import Case, Floor, diagnose, judge
from biasreport.results import MoreRows

UNCONFIRMED = 0.3  # a p-value


class Rows(SimpleNamespace):
    def __len__(self):
        return len(self.y)


def case_of(cost=1, train=None, p=UNCONFIRMED, rows=500, events=None, is_timed=False, leverage=None, **known):
    """Its final model predicts 0, and has this leverage everywhere."""
    sample = Rows(x=None, y=1.0 * (np.arange(rows) < (events or 0)), time=np.arange(rows))
    part = SimpleNamespace(sample=sample)
    found = costing(cost, above=1, p=p, train=train, negligible=1e-20)
    found.splits = SimpleNamespace(rows=rows, is_timed=is_timed, pool=part, final=part)
    final = SimpleNamespace(
        response=SimpleNamespace(is_probability=events is not None),
        encoder=SimpleNamespace(is_one_number=True),
        predict=lambda x: np.zeros((1, rows)),
        leverage=lambda x: leverage and np.full(len(x), leverage),
    )
    known = {"last_value_cost": None, "warnings": (), "has_replicates": False, "is_auto": False} | known
    return Case(found, final, Floor("line", costing(1)), mean_cost=9, **known)


def said_of(case):
    diagnosis = diagnose(case, None)
    assert (diagnosis.verdict == "unclear") == bool(diagnosis.evidence.doubt)
    return diagnosis.evidence.doubt or diagnosis.verdict


@pytest.mark.parametrize(
    "train, validation, confirmed, expected",
    [
        (0.5, 1.39, False, "good_fit"),
        (1.3, 1.39, False, "good_fit"),
        (1.2, 1.25, True, "high_bias"),
        (0.99, 1.41, False, "high_variance"),
        (1.01, 1.41, False, "high_bias"),
        (1e6, 5e6, False, "high_bias"),
        (1e-6, 1e6, False, "high_variance"),
    ],
)
def test_the_costs_alone(train, validation, confirmed, expected):
    assert judge(train, validation, 1, confirmed=confirmed) == expected
    assert judge(7 * train, 7 * validation, 7, confirmed=confirmed) == expected


@pytest.mark.parametrize(
    "case, expected",
    [
        ({"cost": 1 / 0.86, "p": 1e-9}, "good_fit"),
        ({"cost": 1 / 0.84, "p": 0.019}, "high_bias"),
        ({"cost": 1 / 0.84, "p": 0.021}, "good_fit"),
        ({"rows": 9}, "few_rows"),
        ({"rows": 10}, "good_fit"),
        ({"rows": 99, "cost": 1.24}, "good_fit"),
        ({"rows": 99, "cost": 1.25}, "few_rows"),
        ({"rows": 99, "cost": 1.6}, "few_rows"),
        ({"rows": 99, "cost": 1.61}, "high_bias"),
        ({"rows": 99, "cost": 1.3, "p": 0.019}, "high_bias"),
        ({"rows": 100, "cost": 1.3}, "good_fit"),
        ({"events": 4}, "few_rows"),
        ({"events": 5}, "good_fit"),
        ({"events": 496}, "few_rows"),
        ({"warnings": ["grid_edge"]}, "good_fit"),
        ({"warnings": ["outlier"], "cost": 2}, "high_bias"),
    ],
    ids=str,
)
def test_the_paired_test_and_the_number_of_rows(case, expected):
    assert said_of(case_of(**case)) == expected


@pytest.mark.parametrize(
    "code", ["target_leak", "outlier", "lack_of_fit", "mixed_runs", "limit_out_of_range", "test_rows"]
)
def test_a_warning_puts_a_good_fit_in_doubt(code):
    assert said_of(case_of(warnings=[code])) == code


OVERFITTED = {"cost": 2, "train": 0.5}


@pytest.mark.parametrize(
    "case, correlation, p_value, expected",
    [
        (OVERFITTED, 0.51, 0.0009, "drift"),
        (OVERFITTED, 0.49, 0.0009, "high_variance"),
        (OVERFITTED, 0.51, 0.0011, "high_variance"),
        (OVERFITTED | {"is_timed": False}, 0.9, 0, "high_variance"),
        ({"last_value_cost": 0.99}, 0.9, 0, "drift"),
        ({"last_value_cost": 1}, 0.9, 0, "good_fit"),
        ({"last_value_cost": 0.99, "cost": 2}, 0.9, 0, "high_bias"),
    ],
    ids=str,
)
def test_a_drifting_target(monkeypatch, case, correlation, p_value, expected):
    monkeypatch.setattr(verdict, "serial_correlation", lambda times, residuals: (correlation, p_value))
    assert said_of(case_of(**{"is_timed": True} | case)) == expected


@pytest.mark.parametrize(
    "case, expected",
    [
        ({"leverage": 0.39}, "end_standards"),
        ({"leverage": 0.41}, "high_variance"),
        ({"leverage": None}, "high_variance"),
        ({"leverage": 0.1, "has_replicates": False}, "high_variance"),
        ({"leverage": 0.1, "train": 2}, "high_bias"),
    ],
    ids=str,
)
def test_a_curve_that_all_standards_hold_steady(monkeypatch, case, expected):
    monkeypatch.setattr(verdict, "Inverse", lambda final: SimpleNamespace(span=(0, 1), as_rows=lambda x: x))
    assert said_of(case_of(**OVERFITTED | {"has_replicates": True} | case)) == expected


@pytest.mark.parametrize(
    "case, ratio, lower, expected",
    [
        ({}, 0.95, 0.9, "helps"),
        ({}, 0.951, 0.919, "unclear"),
        ({}, 0.951, 0.921, "little"),
        ({"cost": 2}, 0.8, 0.7, "little"),
        ({"cost": 2, "is_auto": True}, 0.8, 0.7, "helps"),
        ({"cost": 1.5, "rows": 20}, 0.8, 0.7, "helps"),
        ({"rows": 9}, 0.8, 0.7, "unclear"),
        ({"rows": 10}, 0.8, 0.7, "helps"),
    ],
    ids=str,
)
def test_more_data(case, ratio, lower, expected):
    assert diagnose(case_of(**case), MoreRows(ratio=ratio, lower=lower, upper=1)).more_data == expected


@pytest.mark.parametrize("train, gap_share", [(0.5, 0.75), (3, 0)])
def test_the_evidence(train, gap_share):
    evidence = diagnose(case_of(cost=2, train=train), None).evidence
    assert (evidence.floor, evidence.ratio, evidence.gap_share) == (1, 2, gap_share)


@pytest.mark.parametrize("train, noise", [(2 * 0.64, 2 * 0.8), (0, 2 * 0.6), (5, 2)])
def test_the_noise_lies_between_the_floor_s_two_costs(train, noise):
    assert Floor("line", costing(2, train=train)).noise == approx(noise)


@pytest.mark.parametrize(
    "best_of_the_grid, tests_degrees, model", [(0.9, False, "own"), (1, False, "spline"), (0.9, True, "spline")]
)
def test_an_experiment_s_own_grid_may_set_the_floor(best_of_the_grid, tests_degrees, model):
    found = costing(2)
    found.learner.settings = SimpleNamespace(tests_degrees=tests_degrees)
    found.grid.best, found.selecting = best_of_the_grid, costing
    assert Floor.of(found, SimpleNamespace(searches={"spline": costing(1)}, lowest="spline")).model == model


def test_drift_is_judged_by_the_residuals_in_time_order():
    case = case_of(**OVERFITTED, is_timed=True)
    rows, rng = case.found.splits.final.sample, np.random.default_rng(0)
    rows.time = rng.permutation(500)
    rows.y = rows.time + rng.normal(size=500)
    assert said_of(case) == "drift"
    case.final.predict = lambda x: rows.time[None]
    assert said_of(case) == "high_variance"


def test_the_evidence_says_what_was_confirmed_and_what_the_last_value_did():
    evidence = diagnose(case_of(cost=2, p=1e-9, last_value_cost=1.5), None).evidence
    assert evidence.confirmed and evidence.last_value_wins


def test_more_data_is_unclear_where_nothing_was_measured():
    assert diagnose(case_of(), None).more_data == "unclear"
