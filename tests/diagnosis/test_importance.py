"""What matters, against fitting again without it."""

import numpy as np
import pytest
from modelling import run
from pytest import approx

ROWS = 700
pytestmark = pytest.mark.usefixtures("short_ladder")


@pytest.mark.parametrize(
    "experiment",
    [{"degree": 2, "lambda": 0}, {"model": "trees", "leaves": 6, "rounds": 70}],
    ids=["polynomial", "trees"],
)
def test_the_cost_lost_is_that_of_a_fit_without_the_feature(experiment):
    rng = np.random.default_rng(0)
    a, own, idle, noise = rng.normal(size=(4, ROWS))
    related, kind = 0.8 * a + 0.6 * own, rng.choice(["p", "q"], ROWS)
    features = {"a": a, "related": related, "idle": idle, "kind": kind}
    data = features | {"y": 3 * a + related + 2 * (kind == "q") + noise / 2}
    whole = run(data, experiment).best
    lost = {each.features[0]: each.cost_increase for each in whole.importance}
    assert list(lost) == ["a", "kind", "related", "idle"]
    for name in ("a", "related"):
        without = run(data, experiment | {"features": [other for other in features if other != name]}).best
        assert lost[name] == approx(without.selected.validation_cost - whole.selected.validation_cost, rel=0.35)
    assert abs(lost["idle"]) < 0.02


def test_near_twins_are_ranked_together():
    rng = np.random.default_rng(1)
    metres, other, noise = rng.normal(size=(3, 300))
    data = {"metres": metres, "other": other, "feet": 3.28 * metres + rng.normal(0, 0.02, 300)}
    first, second = run(data | {"y": 2 * metres + other + noise / 4}, {"degree": 1, "lambda": 0}).best.importance
    assert (first.features, second.features) == (["metres", "feet"], ["other"])
    assert (first.cost_increase, second.cost_increase) == approx((2**2 / 2, 1 / 2), rel=0.25)


def test_a_chain_of_twins_is_one_set_though_its_ends_differ():
    rng = np.random.default_rng(0)
    angles, (u, v, other) = np.linspace(0, np.pi / 2, 12), rng.normal(size=(3, 300))
    chain = {f"x{n}": np.cos(angle) * u + np.sin(angle) * v for n, angle in enumerate(angles)}
    results = run(chain | {"other": other, "y": u + 0.1 * rng.normal(size=300)}, {"degree": 1, "lambda": 1})
    assert [each.features for each in results.best.importance] == [list(chain), ["other"]]


@pytest.mark.parametrize(
    "rows, degree, penalty",
    [(200, 2, 0), (200, 2, 30), (200, 8, 30), (60, 8, 30), (30, 8, 30)],
    ids=["unpenalised", "few terms", "many terms", "more terms than rows", "also without it"],
)
def test_a_polynomial_loses_every_term_of_the_feature_and_nothing_else(rows, degree, penalty):
    a, b, c, noise = np.random.default_rng(2).normal(5, 1, size=(4, rows))
    data, experiment = {"a": a, "b": b, "c": c, "y": a * b + c**2 + noise}, {"degree": degree, "lambda": penalty}
    split = {"validation": {"folds": 5, "repeats": 1}}
    whole = run(data, experiment, split=split).best
    lost = {each.features[0]: each.cost_increase for each in whole.importance}
    without = run(data, experiment | {"features": ["b", "c"]}, split=split).best
    assert lost["a"] == approx(without.selected.validation_cost - whole.selected.validation_cost, rel=1e-6)


def test_a_loss_that_lies_in_a_few_rows_is_still_confirmed():
    rng = np.random.default_rng(0)
    a, idle = np.append(rng.exponential(5, 98), [200, 900]), rng.normal(size=100)
    first, second = run(
        {"a": a, "idle": idle, "y": a + rng.normal(size=100)}, {"degree": 1, "lambda": 0}
    ).best.importance
    assert first.cost_increase < 2 * first.se
    assert (first.features, first.confirmed, second.confirmed) == (["a"], True, False)
