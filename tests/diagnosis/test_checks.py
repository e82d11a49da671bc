"""A spec's `checks`."""

import pytest

import biasreport


def test_a_failed_check_says_by_how_much(table):
    checks = [{"metric": "train_rmse", "max": 0.4}, {"metric": "train_cost", "min": 0.1}, {"verdict": "good_fit"}]
    dataset = {"path": table(x=[0, 0, 1, 1], y=[0, 1, 0, 1]), "target": "y"}
    spec = {"dataset": dataset, "split": {"validation": "none"}, "defaults": {"degree": 1, "lambda": 0}}
    results = biasreport.run(spec | {"checks": checks})
    assert [check.passed for check in results.checks] == [False, True, False]
    assert results.checks[0].message == "train_rmse is 0.5, over the max of 0.4 by 0.1 (25%)"
    with pytest.raises(biasreport.InputError, match="no test rows"):
        biasreport.run(spec | {"checks": [{"metric": "test_cost", "max": 1}]})
