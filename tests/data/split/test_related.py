"""Rows with equal features stay together where the file shows that they are related."""

import numpy as np
import pytest

from biasreport.data.readers import memory
from biasreport.data.split import related
from biasreport.workers import open_workers

AB = {"features": ["a", "b"]}


def specimens(count=60, readings=4):
    rng = np.random.default_rng(0)
    which = rng.permutation(np.repeat(np.arange(count), readings))
    own = {name: rng.normal(size=count)[which] for name in ("a", "b", "mass")}
    noise = rng.normal(size=len(which))
    return own | {"Rep": rng.integers(1, 5, len(which)), "row_id": np.arange(len(which)), "y": noise}


def is_parted(dataset, rows):
    plan = dataset.plan
    sides = [(fold.train, fold.validation) for fold in plan.folds] + [(~plan.test, plan.test)]
    return any(set(rows.x[0, one[rows.unit]]) & set(rows.x[0, other[rows.unit]]) for one, other in sides)


@pytest.mark.parametrize("split", [{}, {"validation": 0.3}, {"validation": "loo"}, {"shuffle": False}])
def test_rows_that_agree_elsewhere_stay_on_one_side(opened, all_rows, split):
    dataset = opened(specimens(), split, **AB)
    assert dataset.plan.keeps_related_together and not is_parted(dataset, all_rows(dataset))
    assert dataset.rows_in(dataset.plan.test) == 48


@pytest.mark.parametrize(
    "name, values, is_id",
    [
        ("row_id", [n if n % 5 else None for n in range(240)], True),
        ("row_id", [f"R-{n}" if n % 5 else "" for n in range(240)], True),
        ("NO", np.arange(240) / 4, False),
    ],
)
def test_the_ids_that_are_set_aside_are_those_that_are_no_default_features(opened, name, values, is_id):
    data = specimens() | {name: values}
    assert (opened(data).skipped.get(name) == "an ID") == is_id
    assert opened(data, **AB).plan.keeps_related_together == is_id


def test_many_rows_share_few_keys(opened, all_rows, monkeypatch):
    monkeypatch.setattr(related, "MOST_KEYS", 500)
    monkeypatch.setattr(memory, "BATCH_ROWS", 2000)
    dataset = opened(specimens(3000), **AB)
    rows = all_rows(dataset)
    assert len(np.unique(rows.group)) <= 500 and not is_parted(dataset, rows)


def test_the_features_are_those_that_the_experiments_name(opened):
    dataset = opened(specimens() | {"mass": np.arange(240.0)}, says={"defaults": AB})
    assert dataset.related and not dataset.related.agree_elsewhere


def test_without_other_columns_they_are_kept_together_on_request(opened, all_rows):
    dataset = opened(specimens())
    assert not dataset.plan.keeps_related_together and is_parted(dataset, all_rows(dataset))
    assert len(np.unique(dataset.related.sets(all_rows(dataset)))) == 60
    with open_workers() as workers:
        together = dataset.split(dataset.related, workers)
        assert together.plan.keeps_related_together and not is_parted(together, all_rows(together))


@pytest.mark.parametrize("count, is_found", [(19, False), (20, True)])
def test_few_settings_are_independent_rows(opened, count, is_found):
    assert bool(opened(specimens(count, 30), **AB).related) == is_found


def test_the_target_makes_no_set(opened):
    data = specimens()
    assert opened(data | {"y": data["a"], "a": data["y"]}, **AB).related is None


@pytest.mark.parametrize("seed", range(10))
def test_rows_that_are_merely_alike_do_not_agree(opened, seed):
    rng = np.random.default_rng(seed)
    power = rng.integers(50, 200, 400)
    cylinders = 4 + 2 * ((power + rng.normal(0, 3, 400) - 50) // 50)
    dataset = opened({"power": power, "cylinders": cylinders, "y": rng.normal(size=400)}, features=["power"])
    assert dataset.related and not dataset.plan.keeps_related_together


@pytest.mark.parametrize("keys", [AB, {"says": {"defaults": AB}}, {"exclude": ["b", "mass", "Rep", "row_id"]}])
def test_a_feature_can_be_the_group(opened, all_rows, keys):
    data = specimens()
    dataset = opened(data, {"group": "a"}, **keys)
    rows = all_rows(dataset)
    assert np.array_equal(rows.x[dataset.features.index("a")], data["a"])
    assert np.array_equal(rows.unit, all_rows(opened(data, {"group": "a"})).unit)
