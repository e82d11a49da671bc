"""A next step names only the keys that matter, in a form that `--set` reads back."""

from types import SimpleNamespace

import pytest
from stand_ins import costing

from biasreport.selection.advice import next_step, set_arguments
from biasreport.spec.experiment import Settings

LINE = {"model": "polynomial", "degree": 1, "lambda": 0}
PARABOLA = LINE | {"degree": 2}
TREES = {"model": "trees"}


def advice(own, wanted, *, cost=0.5, defaults=None, idle=(), many_levels=(), takes_many_levels=False):
    """The arguments that turn an experiment which costs 1 into the ladder's best step."""
    own, wanted, defaults = (Settings.model_validate(each or {}) for each in (own, wanted, defaults))
    better = costing(cost)
    better.learner.family = SimpleNamespace(pinned_to=lambda setting: wanted, idle_keys=lambda trial: set(idle))
    ladder = SimpleNamespace(chosen="best", lowest="best", searches={"best": better})
    spec = SimpleNamespace(defaults=defaults, takes_many_levels=takes_many_levels)
    features = SimpleNamespace(many_levels=many_levels, min_level_rows=1, listed_by=lambda settings: ["a", "shop"])
    step = next_step(spec, "e", own, costing(1, above=cost, p=0.001), ladder, features)
    return step and {each.removeprefix("experiments.e.") for each in step.set}


@pytest.mark.parametrize("cost, arguments", [(0.94, {"degree=2"}), (0.96, None)])
def test_an_edit_must_gain_a_twentieth(cost, arguments):
    assert advice(LINE, PARABOLA, cost=cost) == arguments


def test_a_key_that_changes_nothing_is_left_alone():
    assert advice(LINE, PARABOLA | {"center": True}, idle=["center"]) == {"degree=2"}


def test_another_family_removes_only_the_keys_that_were_set():
    assert advice(LINE, TREES) == {"model=trees", "degree=null", "lambda=null"}


def test_a_default_that_the_new_family_would_pick_up_is_overridden():
    assert "leaves=auto" in advice(LINE, TREES, defaults={"leaves": 2})


@pytest.mark.parametrize(
    "own, wanted, arguments",
    [(None, False, set()), (None, True, {"log_target=true"}), (True, False, {"log_target=false"})],
)
def test_the_target_s_logarithm_is_named_only_where_it_changes(own, wanted, arguments):
    assert advice(LINE | {"log_target": own}, PARABOLA | {"log_target": wanted}) - {"degree=2"} == arguments


@pytest.mark.parametrize(
    "wanted, keys, is_named",
    [
        (TREES, {"many_levels": ["shop"]}, True),
        (TREES, {"many_levels": ["shop"], "takes_many_levels": True}, False),
        (PARABOLA, {"many_levels": ["shop"]}, False),
        (PARABOLA, {"defaults": {"features": ["a"]}}, True),
    ],
)
def test_features_are_named_where_the_edit_would_change_them(wanted, keys, is_named):
    assert ('features=["a", "shop"]' in advice(LINE, wanted, **keys)) == is_named


@pytest.mark.parametrize("wanted, written", [(None, "min_level_rows=1"), (10, "min_level_rows=10")])
def test_a_default_for_rare_levels_gives_way_to_the_step_s_own(wanted, written):
    rare = {"min_level_rows": 30}
    assert written in advice(LINE | rare, PARABOLA | {"min_level_rows": wanted}, defaults=rare)


@pytest.mark.parametrize(
    "value, written",
    [(2.0, "2"), (0.5, "0.5"), ("trees", "trees"), ("true", '"true"'), ("a: b", '"a: b"'), (["größe"], '["größe"]')],
)
def test_a_value_is_written_as_plainly_as_yaml_allows(value, written):
    assert set_arguments({"key": value}) == [f"key={written}"]
