"""Changes that can lower the error without making the model any better: a target that has shifted, or that leaks."""

import math
from collections.abc import Iterator

import numpy as np

from biasreport.history.diff.changes.data import target_fingerprint
from biasreport.history.diff.changes.rows import only_gained_rows
from biasreport.history.diff.changes.shifts import STANDARD_ERRORS, number_moves
from biasreport.history.diff.effects.pairing import Pairs, pair_rows
from biasreport.history.diff.records import Alarm
from biasreport.history.diff.side import Side
from biasreport.results import Results
from biasreport.text import counted, from_to, listed

SMALLEST_TARGET_SHIFT = 0.25  # of the old model's mean absolute error
LEAST_SHARE_MATCHED = 0.5  # of the smaller table's rows


def alarms(old: Results, on_new_data: Results | None, new: Results) -> Iterator[Alarm]:
    """Yields the alarms of a change. `on_new_data` are the old spec's results on the new data, if it changed."""
    if on_new_data and (shift := _target_shift(old, on_new_data)):
        yield Alarm(code="target_shifted", message=f"The target {old.dataset.target} has shifted {shift}.")
    if new.has_leak and not old.has_leak:
        yield Alarm(code="target_leak", message=f"A feature now gives the target {new.dataset.target} away.")


def is_same_target(old: Results, new: Results) -> bool:
    """Whether the target has the same name or, under another, the same values."""
    if old.dataset.target == new.dataset.target or target_fingerprint(old) == target_fingerprint(new):
        return True
    pairs = _shared_rows(old, new)
    return pairs is not None and bool(pairs.has_same_target.all())


def _shared_rows(old: Results, new: Results) -> Pairs | None:
    """The rows that have the same features in both tables, or None where those are few."""
    old_rows, new_rows = Side.best_of(old).listed_rows(), Side.best_of(new).listed_rows()
    if old_rows is None or new_rows is None:
        return None
    pairs = pair_rows(old_rows, new_rows)
    pairs = pairs.take(pairs.has_same_features)
    return pairs if len(pairs) >= LEAST_SHARE_MATCHED * min(len(old_rows), len(new_rows)) else None


def _target_shift(old: Results, new: Results) -> str | None:
    if target_fingerprint(old) == target_fingerprint(new):
        return None
    pairs, error = _shared_rows(old, new), old.best.error
    if pairs and error and error.mae is not None:
        move = _paired_move(pairs.old.targets, pairs.new.targets, SMALLEST_TARGET_SHIFT * error.mae)
        return move and f"in the {counted(len(pairs), 'row')} that both tables have: {move}"
    if only_gained_rows(old.dataset, new.dataset):
        return None
    moves = number_moves(old.dataset, new.dataset, old.dataset.target, old.dataset.rows.used + new.dataset.rows.used)
    return f"as a whole: {listed(moves)}" if moves else None


def _paired_move(old: np.ndarray, new: np.ndarray, smallest: float) -> str | None:
    """Values that were measured again go both ways, and a few that were corrected are too few for a sign test."""
    old_side, new_side = old - old.mean(), new - old.mean()
    for name, before, after in [("mean", old, new), ("mean distance from the middle", abs(old_side), abs(new_side))]:
        if abs(after.mean() - before.mean()) > smallest and _go_one_way(after - before):
            return f"{name} {from_to(before.mean(), after.mean(), between='→')}"
    agreement = np.sign(old_side) * np.sign(new_side)
    return "high and low values have changed places" if agreement.sum() < 0 and _go_one_way(agreement) else None


def _go_one_way(moves: np.ndarray) -> bool:
    """A sign test. On a table too small for it, all rows must agree."""
    return bool(abs(np.sign(moves).sum()) >= min(STANDARD_ERRORS * math.sqrt(np.count_nonzero(moves)), len(moves)))
