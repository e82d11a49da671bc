"""Repeated readings of one standard stay together."""

import numpy as np
import pytest

CALIBRATION = {"calibration": True}


def readings(repeats):
    x = np.repeat(np.arange(len(repeats), dtype=float), repeats)
    return {"x": x, "y": x + np.random.default_rng(0).normal(0, 0.1, len(x))}


@pytest.mark.parametrize("validation, folds", [(None, 25), ("loo", 8), ({"folds": 10}, 8), ({"folds": 3}, 3)])
@pytest.mark.parametrize("target", ["x", "y"])
def test_replicates_are_never_on_both_sides(opened, all_rows, validation, folds, target):
    data = readings([4] * 8)
    dataset = opened(data, {"validation": validation}, target=target)
    unit = all_rows(dataset).unit
    assert dataset.replicates == "x" and len(dataset.plan.folds) == folds
    for fold in dataset.plan.folds:
        assert set(data["x"][fold.train[unit]]).isdisjoint(data["x"][fold.validation[unit]])
    again = opened(data, dataset.plan.split.model_dump(exclude_none=True), target=target)
    assert np.array_equal([fold.train for fold in again.plan.folds], [fold.train for fold in dataset.plan.folds])


@pytest.mark.parametrize("repeats", [[3] * 3, [2] * 21, [7] * 5, [1, 1, 1, 2, 2, 2]])
def test_other_rows_are_no_replicates(opened, repeats):
    assert opened(readings(repeats)).replicates is None


def test_several_features_make_no_replicates(opened):
    assert opened(readings([4] * 8) | {"z": np.arange(32)}).replicates is None


def test_marked_test_rows_may_share_a_standard(opened):
    data = readings([4] * 8) | {"part": ["fit", "fit", "fit", "test"] * 8}
    dataset = opened(data, {"test": {"column": "part", "equals": "test"}})
    assert dataset.replicates == "x" and dataset.rows_in(dataset.plan.test) == 8


@pytest.mark.parametrize("repeats", [[2] * 3, [50] * 6, [3] * 30, [5, 1, 1, 1, 1]])
def test_a_calibration_leaves_out_one_standard(opened, repeats):
    dataset = opened(readings(repeats), says=CALIBRATION)
    assert sorted(dataset.rows_in(fold.validation) for fold in dataset.plan.folds) == sorted(repeats)
    assert (dataset.plan.split.validation, dataset.plan.split.test) == ("loo", "none")


def test_a_calibration_of_three_single_readings(opened):
    assert opened(readings([1] * 3), says=CALIBRATION).plan.method == "loo"
