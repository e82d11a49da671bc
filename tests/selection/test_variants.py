"""Which logarithms and links the training rows suggest."""

import numpy as np
import pytest
from scipy import stats

from biasreport.selection.variants import TargetScale, Variants

ROWS = 200
RNG = np.random.default_rng(0)
EVEN, OTHER = RNG.uniform(1, 2, (2, ROWS))
NORMAL = RNG.permutation(stats.norm.ppf((np.arange(ROWS) + 0.5) / ROWS))
SKEWED = np.exp(NORMAL)
WIDE = np.linspace(1, 10, ROWS)
YES_NO = (NORMAL > 0).astype(int)
ALL_ROWS = {"validation": {"folds": 3, "repeats": 1}, "test": "none"}
PLAIN, LOGGED, LINKED = TargetScale(False, None), TargetScale(True, None), TargetScale(False, "log")


@pytest.fixture
def variants(foot_of_ladder):
    def of(columns, dataset=(), **asked):
        climb = foot_of_ladder(columns, dataset=dataset, split=ALL_ROWS)
        return Variants.of(climb.study, climb.variants.base.changed(**asked))

    return of


def counts(zeros, around):
    """This share is 0, and the others are even around a value, so that none makes a long tail."""
    return np.where(np.arange(ROWS) < zeros * ROWS, 0, around + np.arange(ROWS) % 3 - 1)


TARGETS = {
    "even": (EVEN, {}, [PLAIN]),
    "a mild tail": (np.exp(0.25 * NORMAL), {}, [PLAIN, LOGGED]),
    "a tail, with no logarithm wanted": (SKEWED, {"log_target": False}, [PLAIN]),
    "a logarithm that was asked for": (SKEWED, {"log_target": True}, [LOGGED]),
    "a link that was asked for": (SKEWED, {"link": "log"}, [LINKED]),
    "even, over time": (EVEN, {"trend": 0.0}, [PLAIN, LOGGED]),
    "a tail, and negative values": (SKEWED - 1, {}, [PLAIN]),
    "a tail from 0": (SKEWED - SKEWED.min(), {}, [PLAIN, LINKED]),
    "counts, a fifth of them 0": (counts(0.2, 20), {}, [LINKED]),
    "counts, with no logarithm wanted": (counts(0.2, 20), {"log_target": False}, [LINKED]),
    "counts with fewer zeros": (counts(0.19, 20), {}, [PLAIN]),
    "larger counts": (counts(0.2, 21), {}, [PLAIN]),
    "fractions with as many zeros": (counts(0.2, 19.5), {}, [PLAIN]),
    "counts, with no link wanted": (counts(0.2, 20), {"link": "none"}, [TargetScale(False, "none")]),
}


@pytest.mark.parametrize("target", TARGETS)
def test_the_scales_that_are_tried_for_a_target(variants, target):
    y, asked, scales = TARGETS[target]
    assert variants({"a": EVEN, "b": OTHER, "y": y}, **asked).scales == scales


@pytest.mark.parametrize(
    "features, is_curve",
    [({"a": EVEN, "same": np.ones(ROWS)}, True), ({"kind": np.resize(["p", "q"], ROWS)}, False)],
    ids=["beside a constant", "of levels"],
)
def test_a_curve_is_along_one_number_that_varies(variants, features, is_curve):
    assert variants(features | {"y": NORMAL}).is_curve == is_curve


def test_a_line_has_a_term_for_each_number_and_level(variants):
    assert variants({"a": EVEN, "kind": np.resize(["p", "q", "r"], ROWS), "y": NORMAL}).terms == 4


@pytest.mark.parametrize("x", [SKEWED, WIDE], ids=["skewed", "wide"])
def test_a_logarithm_that_was_asked_for_is_taken_once(variants, x):
    assert variants({"x": x, "y": NORMAL}, log=("x",)).logs == ("x",)


def test_a_wide_range_suggests_a_logarithm_only_for_a_lone_plain_number(variants):
    days = np.datetime64("1970-01-02") + np.arange(ROWS)
    assert variants({"x": WIDE, "y": NORMAL}).logs == ("x",)
    assert variants({"x": WIDE, "b": EVEN, "y": NORMAL}).logs == ()
    assert variants({"x": WIDE, "y": NORMAL}, trend=0.0).logs == ()
    assert variants({"x": WIDE, "y": NORMAL}, dataset={"log": ["x"]}).logs == ()
    assert variants({"x": days, "y": NORMAL}, dataset={"features": ["x"]}).logs == ()


def test_the_blend_is_preferred_over_time_and_under_a_link_in_several_features(variants):
    assert variants({"a": EVEN, "b": OTHER, "y": NORMAL}, trend=0.0).prefers_the_blend
    assert variants({"a": EVEN, "b": OTHER, "y": YES_NO}).prefers_the_blend
    assert not variants({"a": EVEN, "y": YES_NO}).prefers_the_blend
    assert not variants({"a": EVEN, "b": OTHER, "y": NORMAL}).prefers_the_blend


@pytest.mark.parametrize("strays, are_few", [(1, True), (2, False)])
def test_stray_levels_hold_under_a_hundredth_of_the_rows(variants, strays, are_few):
    kind = np.where(np.arange(ROWS) < strays, "stray", np.resize(["p", "q"], ROWS))
    assert variants({"a": EVEN, "kind": kind, "y": NORMAL}).has_stray_levels == are_few
