"""Finds replicates: repeated readings of a few standards or doses, which must not vouch for each other."""

from dataclasses import dataclass, replace

import numpy as np

from biasreport.data.rows.groups import GroupCounter, Groups
from biasreport.data.rows.rows import FREE, Rows
from biasreport.data.rows.survey import Survey
from biasreport.spec.split import Folds, Split, SplitDefaults


@dataclass(frozen=True)
class Replicates:
    """The rows that share a value of the one feature, or of the target."""

    feature: int | None  # its position; None for the target
    groups: Groups

    def grouped(self, rows: Rows) -> Rows:
        """Gives the rows, with that value as their group."""
        return _grouped(rows, self.feature)

    @property
    def are_most_repeated(self) -> bool:
        """Tells whether most of the values have more than one row."""
        return bool(2 * np.count_nonzero(self.groups.rows > 1) > len(self.groups))


def find_replicates(survey: Survey, split: Split, rule: SplitDefaults) -> Replicates | None:
    """Finds the replicates among the free rows, if there are any and the split is one that they would flatter."""
    has_own_folds = split.validation in (None, "loo") or isinstance(split.validation, Folds)
    free = int(survey.counts.marks[FREE])
    is_few = free <= rule.most_values * rule.most_rows_a_value
    if not has_own_folds or split.group or split.time or not is_few:
        return None
    varying = _varying_features(survey)
    if [survey.kinds[survey.columns.features[n]] for n in varying] != ["number"]:
        return None
    fewest = max(rule.fewest_values, free / rule.most_rows_a_value)
    found = (_of_few_values(survey, rule.most_values, feature) for feature in (varying[0], None))
    enough = [each for each in found if each and fewest <= len(each.groups) < free]
    if repeated := [each for each in enough if each.are_most_repeated]:
        return repeated[0]
    return next((each for each in enough if each.feature is not None and not rule.most_must_repeat), None)


def _varying_features(survey: Survey) -> list[int]:
    """Gives the positions of the default features that vary. A constant one must not change the split."""
    count = len(survey.columns.default_features)
    if count == 1:
        return [0]
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    for rows in survey.free_rows():
        low = np.fmin(low, np.fmin.reduce(rows.x[:count], axis=1, initial=np.inf))
        high = np.fmax(high, np.fmax.reduce(rows.x[:count], axis=1, initial=-np.inf))
    return np.flatnonzero(low < high).tolist()


def _of_few_values(survey: Survey, most: int, feature: int | None) -> Replicates | None:
    """Gives None if the column has a gap, or more than so many values."""
    counter = GroupCounter(by_time=False)
    for rows in survey.free_rows():
        counter.count(_grouped(rows, feature))
        values = counter.total().key
        if len(values) > most or np.isnan(values).any():
            return None
    return Replicates(feature, counter.total())


def _grouped(rows: Rows, feature: int | None) -> Rows:
    return replace(rows, group=rows.y if feature is None else rows.x[feature])
