"""The one rule of selection: take the simplest model that the best does not clearly beat."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from biasreport.validation.paired_test import BlockCost, paired_test
from biasreport.validation.search import Search

TIE_SHARE = 0.01  # of the cost: a smaller gain is worth no complexity, however sure it is

NOTABLE_GAIN = 0.15  # of the cost: if it is also sure, the two costs are not called alike
STRAIGHT_STEPS = 2  # the mean and the line
FAR_LOWER = 0.25  # of the cost

# The paired test's levels of significance.
UNTESTED = 1
LIKELY = 0.12  # needed to give up the mean, or a polynomial in several features
SURE = 0.02  # needed to give up a plain curve, to drop a step after a first look, and to tell the user of a gain


def beats(challenger: Search, holder: Search, level: float, least_gain: float = TIE_SHARE) -> bool:
    """Whether the challenger costs less by over this share, and the paired test confirms a gain at this level."""
    if not gains(challenger.cost, holder, least_gain):
        return False
    return level == UNTESTED or holder.cost == np.inf or is_lower(challenger.block_cost, holder.block_cost, level)


def is_lower(challenger: BlockCost, holder: BlockCost, level: float) -> bool:
    """Whether the paired test confirms a gain at this level, which wild errors cannot excuse.

    One wild error makes a t statistic 1, however large it is. So the standard error is at most that of the difference
    between two unrelated costs of normal errors, each of which has √(2/n) of the cost.
    """
    gain = paired_test(challenger, holder)
    standard_error = min(gain.standard_error, 2 * challenger.cost / np.sqrt(challenger.blocks))
    return replace(gain, standard_error=standard_error).p_value < level


def simplest_unbeaten(simplest_first: Sequence[Search]) -> Search:
    """Takes the first search that the one with the lowest cost does not beat."""
    best = lowest(simplest_first)
    return next(found for found in simplest_first if not beats(best, found, _level_to_give_up(found)))


def blend_unless_tied(simplest_first: Sequence[Search]) -> Search:
    """Where validation cannot tell the flexible steps apart, their blend errs less than the one that seems best.

    So the blend, which comes last, gives way only to a mean or line that ties with the best, or to a far lower cost.
    """
    best, blend = lowest(simplest_first[:-1]), simplest_first[-1]
    tied = simplest_tied(simplest_first)
    if any(tied is each for each in simplest_first[:STRAIGHT_STEPS]):
        return tied
    return best if gains(best.cost, blend, FAR_LOWER) or len(blend.members) < 2 else blend


def _level_to_give_up(found: Search) -> float:
    """A curve or a polynomial has an equation that people read. Any other model gives way to a lower cost, untested."""
    degree = found.selected.setting.get("degree")
    if degree != 0 and found.learner.training.encoder.is_one_number:
        return SURE
    return UNTESTED if degree is None else LIKELY


def simplest_tied(simplest_first: Sequence[Search]) -> Search:
    """The same without any test, for variants of one model that are equally easy to read."""
    best = lowest(simplest_first)
    return next(found for found in simplest_first if not gains(best.cost, found, TIE_SHARE))


def lowest(searches: Iterable[Search]) -> Search:
    """Takes the search with the lowest validation cost, and of equals the first."""
    return min(searches, key=lambda found: found.cost)


def gains(cost: float, holder: Search, share: float) -> bool:
    """Whether this cost is lower than the holder's by over this share."""
    return cost < (1 - share * holder.grid.gain_scale) * holder.cost - holder.grid.negligible
