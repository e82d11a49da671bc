"""Whether a change of the spec moved the validation cost, on the same rows."""

import math

from biasreport.history.diff.effects.judging import INTERVAL_LEVEL, NotComparableError, ValidationBlocks, judged
from biasreport.history.diff.effects.pairing import Pairs, pair_by_place
from biasreport.history.diff.records import Effect
from biasreport.history.diff.side import Side
from biasreport.validation.paired_test import BlockCost, Gain, paired_test


def effect_of_spec(old: Side, new: Side, *, splits_alike: bool) -> Effect:
    """The change in the validation cost, by the paired test.

    `splits_alike` says that both split one table by one rule. Their blocks then differ only through gaps or privacy.
    """
    try:
        before, after = ValidationBlocks.of(old), ValidationBlocks.of(new)
    except NotComparableError as error:
        return Effect(reason=str(error))
    negligible = new.data.negligible_cost
    difference = before.difference_from(after)
    if difference is None:
        return _paired(before.blocks, after.blocks, after.rows, negligible)
    if splits_alike and (pairs := _rows_that_both_keep(old, new)):
        blocks = pairs.old.blocks
        effect = _paired(pairs.old.cost(blocks), pairs.new.cost(blocks), len(pairs), negligible)
        return effect.model_copy(update={"basis": "held-out"})
    if splits_alike and _keep_the_same_rows(old, new):
        unpaired = math.hypot(before.blocks.standard_error, after.blocks.standard_error)
        freedom = min(before.blocks.blocks, after.blocks.blocks) - 1
        gain = Gain(before.blocks.cost - after.blocks.cost, unpaired, freedom)
        return _of_gain(before.blocks.cost, after.blocks.cost, gain, after.rows, negligible)
    return Effect(reason=difference)


def _rows_that_both_keep(old: Side, new: Side) -> Pairs | None:
    """The rows that both held out. There are none unless both list their rows, with the same targets."""
    old_rows, new_rows = old.listed_rows(), new.listed_rows()
    if old_rows is None or new_rows is None:
        return None
    pairs = pair_by_place(old_rows.held_out(), new_rows.held_out())
    return pairs if pairs.has_same_target.all() else None


def _keep_the_same_rows(old: Side, new: Side) -> bool:
    has_same_columns = old.data.fingerprints == new.data.fingerprints
    return has_same_columns and old.data.rows == new.data.rows and not old.results.predates(new.results)


def _paired(old: BlockCost, new: BlockCost, rows: int, negligible: float) -> Effect:
    return _of_gain(old.cost, new.cost, paired_test(new, old), rows, negligible)


def _of_gain(old: float, new: float, gain: Gain, rows: int, negligible: float) -> Effect:
    reach = gain.reach(INTERVAL_LEVEL)
    interval = (new - old - reach, new - old + reach)
    return judged(old, new, gain, interval, rows, negligible, INTERVAL_LEVEL)
