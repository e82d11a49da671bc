"""Finds replicates: repeated readings of a few standards or doses, which must not vouch for each other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from biasreport.data.rows.groups import GroupCounter, Groups
from biasreport.data.rows.rows import FREE, Rows
from biasreport.data.rows.survey import Survey
from biasreport.spec.split import MAX_FOLDS, Folds, Split

FEWEST_VALUES = 4
FEWEST_STANDARDS = 3  # of a calibration: a line needs two when the third is left out
MOST_VALUES = 20
MOST_ROWS_A_VALUE = 6  # on average. More are a population at each dose, for which new rows have the same doses


@dataclass(frozen=True)
class Replicates:
    """The rows that share a value of the one feature, or of the target."""

    of_target: bool
    groups: Groups

    def grouped(self, rows: Rows) -> Rows:
        """The rows, with that value as their group."""
        return _grouped(rows, of_target=self.of_target)

    @property
    def are_most_repeated(self) -> bool:
        """Whether most of the values have more than one row."""
        return bool(2 * np.count_nonzero(self.groups.rows > 1) > len(self.groups))


def find_replicates(survey: Survey, split: Split, *, is_calibration: bool) -> Replicates | None:
    """The replicates among the free rows, if there are any and the split is one that they would flatter."""
    has_own_folds = split.validation in (None, "loo") or isinstance(split.validation, Folds)
    kinds = [survey.kinds[name] for name in survey.columns.default_features]
    if not has_own_folds or split.group or split.time or kinds != ["number"]:
        return None
    free = int(survey.counts.marks[FREE])
    if not is_calibration and free > MOST_VALUES * MOST_ROWS_A_VALUE:
        return None
    batches = (rows.take(rows.mark == FREE) for chunk in survey.chunks for rows in chunk.rows())
    candidates = _few_values(batches, most=MAX_FOLDS if is_calibration else MOST_VALUES)
    if is_calibration:
        return _standards(candidates, free)
    for candidate in candidates:
        values = len(candidate.groups)
        if values >= FEWEST_VALUES and candidate.are_most_repeated and free <= MOST_ROWS_A_VALUE * values:
            return candidate
    return None


def _standards(candidates: list[Replicates], free: int) -> Replicates | None:
    """The feature holds the standards, even if only the blank is repeated, unless only the target looks the part."""
    enough = [each for each in candidates if FEWEST_STANDARDS <= len(each.groups) < free]
    plain_to_see = (each for each in enough if each.are_most_repeated)
    of_feature = (each for each in enough if not each.of_target)
    return next(plain_to_see, None) or next(of_feature, None)


def _few_values(batches: Iterable[Rows], most: int) -> list[Replicates]:
    """The feature and then the target, of those that have no more than so many values and no gap."""
    counters = {of_target: GroupCounter(by_time=False) for of_target in (False, True)}
    for rows in batches:
        for of_target, counter in list(counters.items()):
            grouped = _grouped(rows, of_target=of_target)
            counter.parts.append(Groups.of(grouped, by_time=False))
            counter.parts = [counter.total()]
            if len(counter.parts[0]) > most or np.isnan(counter.parts[0].key).any():
                del counters[of_target]
        if not counters:
            break
    return [Replicates(of_target, counter.total()) for of_target, counter in counters.items()]


def _grouped(rows: Rows, *, of_target: bool) -> Rows:
    return replace(rows, group=rows.y if of_target else rows.x[0])
