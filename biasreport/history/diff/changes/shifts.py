"""Which columns' values lie elsewhere than they did, by more than other rows of the same kind would explain."""

import math
from collections.abc import Collection, Iterator

from biasreport.results import DataDescription, Feature
from biasreport.results.sketch import Moments
from biasreport.text import from_to, listed

STANDARD_ERRORS = 4  # many columns are looked at, and few have normal tails
SMALLEST_MEAN_SHIFT = 0.1  # of a standard deviation
SMALLEST_SPREAD_RATIO = 1.25
SMALLEST_SHARE_SHIFT = 0.05  # of the rows
MOST_LEVELS_LISTED = 5


def shifts(old: DataDescription, new: DataDescription, columns: Collection[str], rows_changed: int) -> dict[str, str]:
    """How each of these columns shifted, if it did. `rows_changed` is how many rows the two tables do not share."""
    noise = _noise(old, new, rows_changed)
    old_features = {feature.name: feature for feature in old.details}
    new_features = {feature.name: feature for feature in new.details}
    shifted = {}
    for name in columns:
        moves = number_moves(old, new, name, rows_changed)
        if name in old_features and name in new_features:
            before, after = old_features[name], new_features[name]
            moves += _share_moves("gaps", before.gaps / old.rows.used, after.gaps / new.rows.used, noise)
            moves += _level_moves(before, after, noise)
        if moves:
            shifted[name] = listed(moves, MOST_LEVELS_LISTED)
    return shifted


def _noise(old: DataDescription, new: DataDescription, rows_changed: int) -> float:
    """In standard deviations: how far apart two means can be by chance, given the rows that they share."""
    return STANDARD_ERRORS * math.sqrt(rows_changed / (old.rows.used * new.rows.used))


def moments_of(data: DataDescription, column: str) -> Moments | None:
    """Where a column's values lie, if they are numbers and the results say so."""
    return data.sketch.moments.get(column) if data.sketch else None


def number_moves(old: DataDescription, new: DataDescription, column: str, rows_changed: int) -> list[str]:
    """How a numeric column's mean and spread shifted."""
    before, after = moments_of(old, column), moments_of(new, column)
    if before is None or after is None:
        return []
    noise = _noise(old, new, rows_changed)
    narrower, wider = sorted([before.deviation, after.deviation])
    moves = []
    if abs(after.mean - before.mean) > max(SMALLEST_MEAN_SHIFT, noise) * narrower:
        moves.append(f"mean {from_to(before.mean, after.mean, between='→')}")
    if wider > max(SMALLEST_SPREAD_RATIO, 1 + noise) * narrower:
        moves.append(f"standard deviation {from_to(before.deviation, after.deviation, between='→')}")
    return moves


def _level_moves(old: Feature, new: Feature, noise: float) -> Iterator[str]:
    before, after = level_shares(old), level_shares(new)
    if not before or not after:
        return
    # Levels are counted on training rows, which a new split changes too.
    noise = max(noise, STANDARD_ERRORS / math.sqrt(sum(level.rows for level in new.levels)) / 2)
    for level in after | before:
        yield from _share_moves(level, before.get(level, 0), after.get(level, 0), noise)


def level_shares(feature: Feature) -> dict[str, float]:
    """Each level's share of the training rows, the largest first."""
    rows = sum(level.rows for level in feature.levels) + feature.unnamed_rows
    return {level.name: level.rows / rows for level in feature.levels if level.rows}


def _share_moves(what: str, old: float, new: float, noise: float) -> Iterator[str]:
    middle = (old + new) / 2
    if abs(new - old) > max(SMALLEST_SHARE_SHIFT, noise * math.sqrt(middle * (1 - middle))):
        yield f"{what} {old:.0%} → {new:.0%}"
