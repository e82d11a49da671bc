"""The rule of selection, on either side of each threshold that the manual states."""

import numpy as np
import pytest
from scipy import stats
from stand_ins import BLOCKS, block_cost, costing

from biasreport.selection.rule import SURE, beats, blend_unless_tied, is_lower, simplest_tied, simplest_unbeaten


@pytest.mark.parametrize(
    "kind, lowest, p, is_kept",
    [
        ({"is_curve": True, "degree": 3}, 0.9, 0.021, True),
        ({"is_curve": True, "degree": 3}, 0.9, 0.019, False),
        ({"is_curve": True, "degree": 3}, 0.991, 1e-9, True),
        ({"is_curve": True, "degree": 3}, 0.989, 1e-9, False),
        ({"degree": 1}, 0.9, 0.125, True),
        ({"degree": 1}, 0.9, 0.115, False),
        ({"degree": 2}, 0.9, 0.125, True),
        ({"degree": 2}, 0.9, 0.115, False),
        ({"is_curve": True, "degree": 0}, 0.9, 0.125, True),
        ({"is_curve": True, "degree": 0}, 0.9, 0.115, False),
        ({"knots": 8}, 0.989, 0.49, False),
        ({"knots": 8}, 0.991, 0.49, True),
    ],
)
def test_an_equation_gives_way_to_a_confirmed_gain_and_other_models_to_any(kind, lowest, p, is_kept):
    simple, flexible = costing(1, above=lowest, p=p, **kind), costing(lowest)
    assert simplest_unbeaten([simple, flexible]) is (simple if is_kept else flexible)


def test_a_negligible_gain_is_none_and_any_cost_beats_an_undefined_one():
    assert not beats(costing(0), costing(0), SURE)
    assert not beats(costing(1e-30), costing(1e-25, negligible=1e-20), SURE)
    assert beats(costing(1e9), costing(np.inf), SURE)


@pytest.mark.parametrize("level, is_confirmed", [(0.051, True), (0.049, False)])
def test_wild_errors_count_as_no_more_than_normal_ones(level, is_confirmed):
    gain = stats.t.isf(0.05, BLOCKS - 1) * 2 * 3 / np.sqrt(BLOCKS)
    assert is_lower(block_cost(3), block_cost(3 + gain, standard_error=1e6), level) == is_confirmed


def test_variants_are_tied_within_one_percent_without_a_test():
    searches = [costing(cost, p=0.49) for cost in (1.011, 1.009, 1)]
    assert simplest_tied(searches) is searches[1]


@pytest.mark.parametrize(
    "costs, members, chosen",
    [
        ((1.005, 1.005, 1, 1, 1), 2, 0),
        ((2, 1.005, 1, 1, 1), 2, 1),
        ((2, 2, 1, 1.1, 1.2), 2, 4),
        ((2, 2, 0.9, 0.76, 1), 2, 4),
        ((2, 2, 0.9, 0.74, 1), 2, 3),
        ((2, 2, 1.2, 1.1, 1), 1, 3),
    ],
)
def test_a_blend_gives_way_to_a_tied_line_or_a_quarter_less_cost_and_needs_two_members(costs, members, chosen):
    *singles, blend = costs
    searches = [*map(costing, singles), costing(blend, members=range(members))]
    assert blend_unless_tied(searches) is searches[chosen]
