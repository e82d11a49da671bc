"""What each step of the ladder tries on a table, as the manual's table has it."""

from types import SimpleNamespace

import numpy as np
import pytest
from modelling import run

from biasreport.selection import ladder
from biasreport.selection.steps import STEPS

ROWS = 120
RNG = np.random.default_rng(0)
EVEN, OTHER, NOISE = RNG.uniform(1, 2, ROWS), RNG.uniform(1, 2, ROWS), RNG.normal(0, 0.1, ROWS)
SKEWED = RNG.lognormal(0, 1, ROWS)


class FirstLookTaken(Exception):
    pass


@pytest.fixture
def tried(monkeypatch):
    """Gives the candidates of each affordable step. Only the mean is fitted."""

    def first_look(look):
        look.searches["mean"] = ladder._best_of(look, [look.study.learner(each) for each in STEPS[0].candidates(look)])
        raise FirstLookTaken({step.name: step.candidates(look) for step in STEPS if step.is_affordable(look)})

    def on(columns, **keys):
        with pytest.raises(FirstLookTaken) as taken:
            run(columns, {"model": "auto"}, **keys)
        return SimpleNamespace(**taken.value.args[0])

    monkeypatch.setattr(ladder, "_take_first_look", first_look)
    return on


def test_a_curve_gets_a_plain_line_and_no_gaussian_process(tried):
    steps = tried({"x": EVEN, "y": EVEN + NOISE})
    assert [(each.degree, each.lambdas, each.clamp) for each in steps.line] == [((1,), (0,), False)]
    assert [(each.center, each.clamp, each.log) for each in steps.polynomial] == [(True, True, ())]
    assert not hasattr(steps, "gaussian_process")


@pytest.mark.parametrize("ratio, logs", [(4.9, [()]), (5.1, [(), ("x",)])])
def test_a_lone_feature_that_spans_a_factor_of_five_is_tried_in_its_logarithm(tried, ratio, logs):
    steps = tried({"x": np.linspace(0.01, 0.01 * ratio, ROWS), "y": NOISE})
    assert [each.log for each in steps.polynomial] == logs


def test_smooth_steps_take_the_logarithm_of_a_skewed_feature_and_trees_do_not(tried):
    steps = tried({"a": SKEWED, "b": EVEN, "y": NOISE})
    assert [each.lambdas for each in steps.line] == ["auto"]
    assert [each.log for each in [*steps.spline, *steps.gaussian_process, *steps.trees]] == [("a",), ("a",), ()]
    assert steps.trees[0].leaves == (32,)


def test_the_target_s_logarithm_goes_on_only_if_it_helped(tried):
    steps = tried({"a": EVEN, "b": OTHER, "y": SKEWED})
    assert [each.log_target for each in steps.spline] == [False, True]
    assert [each.log_target for each in [*steps.mean, *steps.line, *steps.trees]] == [False] * 3


def test_counts_with_many_zeros_keep_their_link_in_every_step(tried):
    steps = tried({"a": EVEN, "b": OTHER, "y": np.floor(SKEWED)})
    assert {each.link for step in vars(steps).values() for each in step} == {"log"}
    assert steps.line[0].clamp and not hasattr(steps, "gaussian_process")


def test_an_amount_that_stops_at_zero_is_fitted_as_it_is(tried):
    steps = tried({"a": EVEN, "b": OTHER, "y": np.maximum(1000 * (EVEN - 1.3), 0).round()})
    assert [each.link for each in steps.gaussian_process] == [None]


@pytest.mark.parametrize("strays, least", [(0, None), (5, 10), (30, None)])
def test_a_polynomial_merges_rare_levels_only_if_they_hold_few_rows(tried, strays, least):
    kind = [f"stray {n // 5}" if n < strays else "ab"[n % 2] for n in range(1000)]
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    assert tried({"kind": kind, "x": x, "y": y}).polynomial[0].min_level_rows == least


@pytest.mark.parametrize("features, degrees", [(2, (1, 2)), (40, (1,))])
def test_over_time_a_polynomial_is_at_most_a_parabola(tried, features, degrees):
    columns = {f"x{n}": x for n, x in enumerate(np.random.default_rng(0).normal(size=(features, ROWS)))}
    steps = tried(columns | {"t": np.arange(ROWS), "y": NOISE}, split={"time": "t"})
    assert steps.polynomial[0].degree == degrees and not steps.mean[0].follows_time


def test_a_few_rows_get_no_step_above_the_polynomial(tried):
    assert list(vars(tried({"a": EVEN[:18], "b": OTHER[:18], "y": NOISE[:18]}))) == ["mean", "line", "polynomial"]
