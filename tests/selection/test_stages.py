"""The ladder's stages: which steps get a first look, which of those run in full, and which are blended."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from stand_ins import costing

from biasreport.selection import ladder
from biasreport.selection.ladder import Ladder
from biasreport.selection.steps import STEPS, Climb
from biasreport.selection.variants import TargetScale

ROWS = 200
RNG = np.random.default_rng(0)
A, B = RNG.uniform(-1, 1, (2, ROWS))
NOISE = RNG.normal(0, 0.1, ROWS)
STEP = {step.name: step for step in STEPS}
ALWAYS = {"mean", "line"}
SURELY, LIKELY, UNSURE = 0.001, 0.05, 0.3  # p-values against the leader


def climbed(climb, *names):
    for name in names:
        learners = [climb.study.learner(each) for each in STEP[name].candidates(climb)]
        climb.searches[name] = ladder._best_of(climb, learners)
    return climb


def line_of(climb):
    (line,) = STEP["line"].candidates(climb)
    return line


def affordable(climb, **variants):
    climb = replace(climb, variants=replace(climb.variants, **variants))
    return {step.name for step in STEPS if step.is_affordable(climb)} - {*ALWAYS, "polynomial"}


@pytest.mark.parametrize("is_a_choice, most_cells", [(True, 300_000), (False, 30_000)])
def test_without_a_pattern_flexible_steps_are_tried_only_where_that_is_cheap(foot_of_ladder, is_a_choice, most_cells):
    climb = climbed(foot_of_ladder({"a": A, "b": B, "y": A + B + NOISE}), "line")
    climb = replace(climb, is_a_choice=is_a_choice)
    assert affordable(climb, cells=most_cells) == {"spline", "trees", "gaussian_process"}
    assert affordable(climb, cells=most_cells + 1) == set()
    assert "gaussian_process" in affordable(climb, terms=400) - affordable(climb, terms=401)


@pytest.mark.parametrize("missed", [A**2, A * B], ids=["along a feature", "along a pair"])
def test_a_pattern_in_the_leader_s_residuals_is_worth_any_cost(foot_of_ladder, missed):
    climb = climbed(foot_of_ladder({"a": A, "b": B, "y": A + B + missed + NOISE}), "line")
    assert affordable(climb, cells=10**9) == {"spline", "trees", "gaussian_process"}


def test_a_feature_that_the_leader_did_not_take_is_worth_any_cost(foot_of_ladder):
    climb = foot_of_ladder({"a": A, "b": B, "y": A + NOISE})
    climb.searches["line"] = ladder._best_of(climb, [climb.study.learner(line_of(climb).changed(features=("a",)))])
    assert "trees" in affordable(climb, cells=10**9)


def test_nothing_flexible_is_tried_after_an_exact_step(foot_of_ladder):
    climb = foot_of_ladder({"a": A, "b": B, "y": A + B})
    climb.searches["line"] = ladder._best_of(climb, [climb.study.learner(line_of(climb).changed(lambdas=(0.0,)))])
    assert affordable(climb) == set()


@pytest.mark.parametrize("rows, is_tried", [(19, False), (20, True)])
def test_flexible_steps_need_twenty_training_rows(foot_of_ladder, rows, is_tried):
    split = {"validation": {"column": "held", "equals": "True"}, "test": "none"}
    climb = foot_of_ladder({"a": A, "b": B, "held": np.arange(ROWS) >= rows, "y": NOISE}, split=split)
    assert bool(affordable(climbed(climb, "mean"))) == is_tried


def test_a_curve_that_fits_gets_a_spline_only_if_that_may_become_the_model(foot_of_ladder):
    climb = climbed(foot_of_ladder({"a": A, "y": A + NOISE}), "line")
    assert affordable(climb) == {"spline"}
    assert affordable(replace(climb, is_a_choice=False)) == set()


def test_a_curve_under_a_link_gets_a_penalised_line(foot_of_ladder):
    assert line_of(foot_of_ladder({"a": A, "y": (A + NOISE > 0).astype(int)})).lambdas == "auto"


@pytest.mark.parametrize("is_a_choice, most_terms", [(True, None), (False, 400)])
def test_a_mere_reference_gets_a_smaller_polynomial(foot_of_ladder, monkeypatch, is_a_choice, most_terms):
    monkeypatch.setattr(ladder, "STEPS", STEPS[:1])
    climb = replace(foot_of_ladder({"a": A, "y": NOISE}), is_a_choice=is_a_choice)
    ladder._take_first_look(climb)
    assert climb.searches["mean"].learner.family.problem.most_terms == most_terms


def finalists(*, is_a_choice=False, prefers_the_blend=False, **searches):
    """Those beside the mean and the line, which are hopeless here. The leader must cost 1."""
    hopeless = {name: costing(100, above=1, p=SURELY) for name in ("mean", "line")}
    for found in hopeless.values():
        found.errors = np.full((1, ROWS), np.sqrt(2 * found.cost))
    splits = SimpleNamespace(weights=lambda rows: np.ones(ROWS), validated=SimpleNamespace(sample=None))
    variants = SimpleNamespace(prefers_the_blend=prefers_the_blend)
    kept = ladder._finalists(Climb(SimpleNamespace(splits=splits), variants, is_a_choice, hopeless | searches))
    assert kept >= ALWAYS
    return kept - ALWAYS


def test_a_step_that_is_surely_beaten_is_not_run_in_full():
    assert finalists(polynomial=costing(1.2, above=1, p=SURELY), trees=costing(1)) == {"trees"}


def test_of_the_steps_that_are_not_surely_beaten_only_the_simplest_is_run_in_full():
    near = {name: costing(1.2, above=1, p=LIKELY) for name in ("polynomial", "spline")}
    assert finalists(**near, trees=costing(1)) == {"polynomial", "trees"}


def test_the_step_that_the_rule_would_choose_is_run_in_full():
    near, tied = costing(1.2, above=1, p=LIKELY), costing(1.005, above=1, p=UNSURE)
    assert finalists(polynomial=near, spline=tied, trees=costing(1)) == {"polynomial", "spline", "trees"}


@pytest.mark.parametrize("is_a_choice, added", [(True, {"second", "third"}), (False, set())])
def test_a_blend_by_cost_gets_the_three_best_steps(is_a_choice, added):
    costs = {"simplest": 1.4, "fourth": 1.3, "third": 1.2, "second": 1.1}
    near = {name: costing(cost, above=1, p=UNSURE) for name, cost in costs.items()}
    kept = finalists(**near, trees=costing(1), is_a_choice=is_a_choice, prefers_the_blend=True)
    assert kept == {"simplest", "trees", *added}


def erring(cost, direction):
    """Errors in different directions are unrelated, so a blend weighs each model by one over its cost."""
    found = costing(cost, above=1, p=SURELY) if cost > 1 else costing(cost)
    found.errors = np.sqrt(4 * cost) * np.cos(2 * np.pi * direction * np.arange(ROWS) / ROWS)[None]
    return found


@pytest.mark.parametrize("cost, is_kept", [(8, True), (10, False)])
def test_a_beaten_step_is_run_in_full_if_it_would_have_a_tenth_of_a_better_blend(cost, is_kept):
    kept = finalists(spline=erring(cost, direction=1), trees=erring(1, direction=2), is_a_choice=True)
    assert ("spline" in kept) == is_kept


def test_a_mere_reference_needs_no_blend(foot_of_ladder, short_ladder):
    assert finalists(spline=erring(2, direction=1), trees=erring(1, direction=2)) == {"trees"}
    climb = foot_of_ladder({"a": A, "b": B, "y": (A + NOISE > 0).astype(int)})
    reference, choice = (
        ladder.climb_ladder(climb.study, climb.variants.base, is_a_choice=each) for each in (False, True)
    )
    assert (list(reference.searches), reference.prefers_the_blend) == (["mean", "line"], False)
    assert (list(choice.searches), choice.prefers_the_blend) == (["mean", "line", "blend"], True)


@pytest.fixture
def offered(monkeypatch):
    """Gives the steps that are offered to a climb's blend, and the scale on which it is fitted."""

    def to_blend_of(climb):
        seen, blender = [], type(climb.study).blender

        def watched(study, settings, members, scaled):
            seen.extend(each.step for each in members)
            return blender(study, settings, members, scaled)

        monkeypatch.setattr(type(climb.study), "blender", watched)
        blend = ladder._blend(climb)
        return seen, TargetScale.of(blend.learner.settings)

    return to_blend_of


@pytest.mark.parametrize(
    "split, members",
    [({"validation": {"folds": 3}}, ["mean", "line"]), ({"validation": 0.3}, ["line"]), ({"time": "t"}, ["line"])],
    ids=["folds", "one set", "time"],
)
def test_without_other_rows_to_learn_weights_from_beaten_steps_are_not_blended(foot_of_ladder, offered, split, members):
    climb = foot_of_ladder({"a": A, "t": np.arange(ROWS), "y": A + NOISE}, split=split)
    assert offered(climbed(climb, "mean", "line"))[0] == members


def test_a_step_that_repeats_a_simpler_one_is_blended_once(foot_of_ladder, offered):
    climb = climbed(foot_of_ladder({"a": A, "y": A + NOISE}), "mean", "line")
    climb.searches["polynomial"] = replace(climb.searches["line"])
    assert offered(climb)[0] == ["mean", "line"]


@pytest.mark.parametrize("split, is_logged", [({"time": "t"}, True), ({"validation": {"folds": 3}}, False)])
def test_only_over_time_does_a_blend_take_the_leader_s_logarithm(foot_of_ladder, offered, split, is_logged):
    climb = foot_of_ladder({"a": A, "t": np.arange(ROWS), "y": np.exp(3 * A + NOISE)}, split=split)
    logged = line_of(climb).changed(log_target=True)
    climb.searches["line"] = ladder._best_of(climb, [climb.study.learner(logged)])
    assert offered(climb)[1] == TargetScale(is_logged, None)


def test_over_time_all_steps_share_one_outlook(foot_of_ladder):
    base = foot_of_ladder({"t": np.arange(ROWS), "y": NOISE}, split={"time": "t"}).variants.base
    assert base.trend is not None and base.half_life is not None


def test_a_blend_of_counts_takes_their_link(foot_of_ladder, offered):
    climb = foot_of_ladder({"a": A, "b": B, "y": np.floor(np.exp(A + NOISE))})
    assert offered(climbed(climb, "mean", "line"))[1] == TargetScale(False, "log")


def test_a_preferred_blend_is_chosen_over_a_step_that_costs_a_little_less():
    line, trees = costing(2, above=1, p=SURELY), costing(1)
    blend = costing(1.1, above=1, p=UNSURE, members=[line, trees])
    searches = {"mean": costing(3, above=1, p=SURELY), "line": line, "trees": trees, "blend": blend}
    assert (Ladder(searches).chosen, Ladder(searches, prefers_the_blend=True).chosen) == ("trees", "blend")


ALL_TAKEN = SimpleNamespace(left_out_by=lambda settings: [])


def recorded(cost, *, log_target=False):
    found = costing(cost, above=0, p=SURELY)
    found.selected.validation, found.selected.known_error = cost, cost / 10
    found.learner.settings = SimpleNamespace(log=("a",), log_target=log_target)
    return found


def test_a_dropped_step_s_cost_is_scaled_as_the_best_step_s_was():
    first_look = {"mean": recorded(9), "line": recorded(2), "trees": recorded(4, log_target=True)}
    mean, line, trees = Ladder({"mean": recorded(9), "line": recorded(3)}, first_look).records("y", ALL_TAKEN)
    assert [(each.validation_cost, each.estimated) for each in (mean, line, trees)] == [
        (9, False),
        (3, False),
        (6, True),
    ]
    assert trees.validation_se == pytest.approx(0.6)
    assert (line.logs, trees.logs) == (["a"], ["a", "y"])


def test_an_exact_step_and_one_without_an_error_over_folds_are_recorded():
    exact, once = recorded(0), recorded(2)
    once.selected.known_error = 0
    steps = Ladder({"mean": once, "line": exact}, {"line": exact, "trees": recorded(1)}).records("y", ALL_TAKEN)
    by_name = {each.model: each for each in steps}
    assert by_name["trees"].validation_cost == 0
    assert by_name["mean"].validation_se == once.block_cost.standard_error > 0


def test_merging_stray_levels_keeps_a_higher_least_count(foot_of_ladder):
    climb = foot_of_ladder({"a": A, "y": NOISE})
    variants = replace(climb.variants, has_stray_levels=True, base=climb.variants.base.changed(min_level_rows=30))
    assert STEP["polynomial"].candidates(replace(climb, variants=variants))[0].min_level_rows == 30
