"""Which series of a table in time order are gone. The error then covers fewer series, so it may fall for no gain."""

import math
from collections.abc import Iterator

from biasreport.data.columns.spelling import level_key
from biasreport.history.diff.changes.rows import only_gained_rows
from biasreport.results import DataDescription, Input, Results, Transform
from biasreport.text import number
from biasreport.transforms.encoder import level_names

EVERY_DIGIT = 15


def removed_series(old: Results, new: Results) -> list[str]:
    """Names the levels that are gone or else, where numbers or several features tell series apart, the series."""
    if only_gained_rows(old.dataset, new.dataset):
        return []
    return list(_removed_levels(old.dataset, new.dataset)) or _no_longer_followed(old, new)


def _removed_levels(old: DataDescription, new: DataDescription) -> Iterator[str]:
    for before in old.details:
        if before.name in old.series and before.name in new.features:
            after = new.feature(before.name)
            kept = {level_key(level.name, case_sensitive=after.case_sensitive) for level in after.levels}
            for level in before.levels:
                if kept and level_key(level.name, case_sensitive=after.case_sensitive) not in kept:
                    yield level.name


def _no_longer_followed(old: Results, new: Results) -> list[str]:
    """The results list whole series only where a model stores the recent level of each."""
    before, after = _with_outlook(old), _with_outlook(new)
    if before is None or after is None or old.dataset.series != new.dataset.series:
        return []
    known = {each.name: set(each.levels) for each in after.inputs}
    if not all(each.name in known and set(each.levels) <= known[each.name] for each in _series_inputs(before)):
        return []  # the new model counts some series as one
    kept = set(_series_names(after))
    return sorted(name for name in _series_names(before) if name not in kept)


def _with_outlook(results: Results) -> Transform | None:
    """The best model's transform or, of a blend, its heaviest member's, if that follows the time."""
    model = results.best.model
    transform = model.members[0].transform if model.members else model.transform
    return transform if transform.outlook else None


def _series_inputs(transform: Transform) -> list[Input]:
    assert transform.outlook
    return [each for each in transform.inputs if each.name in transform.outlook.series]


def _series_names(transform: Transform) -> Iterator[str]:
    assert transform.outlook
    inputs = _series_inputs(transform)
    for key in transform.outlook.keys:
        yield " / ".join(map(_value_name, inputs, key))


def _value_name(feature: Input, encoded: float) -> str:
    if feature.levels and encoded in range(len(names := level_names(feature))):
        return names[int(encoded)]
    value = round(math.exp(encoded)) if feature.log else encoded  # only whole numbers name series
    return f"{feature.name} {number(value, EVERY_DIGIT)}"
