"""Whether a change of the data moved the cost by more than other rows of the same kind would."""

import math
import sys
from collections.abc import Collection

import numpy as np

from biasreport.history.diff.changes.data import target_fingerprint
from biasreport.history.diff.changes.shifts import SMALLEST_SHARE_SHIFT
from biasreport.history.diff.effects.judging import INTERVAL_LEVEL, NotComparableError, ValidationBlocks, judged
from biasreport.history.diff.effects.pairing import pair_rows
from biasreport.history.diff.records import Effect
from biasreport.history.diff.side import ListedRows, Side
from biasreport.models.loss import loss
from biasreport.validation.paired_test import Gain, paired_test

DATA_LEVEL = 0.01  # stricter, since losses are skewed and a gate meets every new row
FARTHEST_REACH = 50  # of a logarithm. With two or three blocks, a farther one would overflow


def effect_of_data(old: Side, new: Side, shifted_columns: Collection[str], level: float) -> Effect:
    """The change in one spec's cost on all held-out rows, against what adding, removing or redrawing rows does.

    Chance is judged from the table with the lower cost, so that wild losses cannot excuse themselves. A cost is skewed,
    so it is Student's t on the cost's logarithm.
    """
    try:
        before, after = _held_out_cost(old), _held_out_cost(new)
        calm, wild = (old, new) if before <= after else (new, old)
        standard_error, freedom = _standard_error(calm, wild)
    except NotComparableError as error:
        return Effect(reason=str(error))
    rows, negligible = new.data.rows.validation + new.data.rows.test, new.data.negligible_cost
    floor = max(negligible, sys.float_info.min)
    growth = math.log(after + floor) - math.log(before + floor)
    gain = Gain(-growth, standard_error / (min(before, after) + floor), freedom)
    reach, excused = (min(gain.reach(each), FARTHEST_REACH) for each in (INTERVAL_LEVEL, level))
    interval = (after * math.exp(-reach) - before, after * math.exp(reach) - before)
    effect = judged(before, after, gain, interval, rows, negligible, level)
    is_excusable = freedom and not _comes_from_edits(old, new, shifted_columns)
    chance = before * math.expm1(math.copysign(excused, growth)) if is_excusable else None
    return effect.model_copy(update={"basis": "held-out", "chance": chance})


def _comes_from_edits(old: Side, new: Side, shifted_columns: Collection[str]) -> bool:
    """Whether only features were edited, or many were and one has shifted. Other rows are then no explanation."""
    same_targets = target_fingerprint(old.results) == target_fingerprint(new.results)
    if same_targets and old.data.rows == new.data.rows:
        return not old.results.predates(new.results)
    if old.data.features != new.data.features or set(shifted_columns).isdisjoint(new.data.features):
        return False
    old_rows, new_rows = old.listed_rows(), new.listed_rows()
    if old_rows is None or new_rows is None:
        return False
    pairs = pair_rows(old_rows, new_rows)
    return bool(np.sum(pairs.has_same_target & ~pairs.has_same_features) >= SMALLEST_SHARE_SHIFT * len(old_rows))


def _held_out_cost(side: Side) -> float:
    """The cost behind the typical error. An earlier release took that from the test rows alone, so both are pooled."""
    rows, selected, error = side.data.rows, side.experiment.selected, side.experiment.error
    if error is None or error.rmse is None:
        raise NotComparableError("a version has no error on held-out rows")
    if error.validation_rows or selected.validation_cost is None:
        return float(loss(np.array(error.rmse)))
    return float(np.average([selected.validation_cost, selected.test_cost], weights=[rows.validation, rows.test]))


def _standard_error(calm: Side, wild: Side) -> tuple[float, int]:
    """That of the difference of the two costs, with its degrees of freedom. `calm` has the lower cost."""
    calm_rows, wild_rows = (rows and rows.held_out() for rows in (calm.listed_rows(), wild.listed_rows()))
    if calm_rows and wild_rows:
        return _standard_error_by_row(calm_rows, wild_rows)
    return _standard_error_by_block(ValidationBlocks.of(calm), ValidationBlocks.of(wild))


def _standard_error_by_row(calm: ListedRows, wild: ListedRows) -> tuple[float, int]:
    """A row that only one table has varies as a calm row does. Shared rows vary by the paired test, up to two draws."""
    blocks = calm.cost(calm.blocks)
    of_one_row = blocks.standard_error**2 * len(calm)
    pairs = pair_rows(calm, wild)
    variance = of_one_row * (len(calm) + len(wild) - 2 * len(pairs))
    is_unchanged = pairs.has_same_features & pairs.has_same_target
    for alike in filter(None, [pairs.take(is_unchanged), pairs.take(~is_unchanged)]):
        paired = paired_test(alike.new.cost(alike.old.blocks), alike.old.cost(alike.old.blocks))
        variance += np.fmin((paired.standard_error * len(alike)) ** 2, 2 * len(alike) * of_one_row)
    return math.sqrt(variance / (len(calm) * len(wild))), blocks.blocks - 1


def _standard_error_by_block(calm: ValidationBlocks, wild: ValidationBlocks) -> tuple[float, int]:
    """Where rows are not listed, they all count as redrawn, unless the validation targets are the same."""
    standard_error = calm.blocks.standard_error * math.sqrt(1 + calm.rows / wild.rows)
    if calm.difference_from(wild) is None:
        standard_error = min(standard_error, paired_test(wild.blocks, calm.blocks).standard_error)
    return standard_error, calm.blocks.blocks - 1
