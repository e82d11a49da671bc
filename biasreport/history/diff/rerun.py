"""Runs the old version's spec on the new version's data, which separates what the spec did from what the data did."""

import copy
import os
from dataclasses import dataclass, replace
from functools import cached_property

from biasreport.errors import InputError
from biasreport.history.diff.changes.defaults import Keys, left_to_the_data, with_todays_defaults
from biasreport.history.diff.changes.spec import (
    KEYS_OF_THE_DATA,
    KEYS_THAT_CHANGE_NO_COST,
    may_change_a_cost,
    spec_changes,
    upgraded_experiments,
)
from biasreport.history.versions.version import Version
from biasreport.results import AnyResults, Results, parts_of
from biasreport.spec.loader import LoadedSpec, load_spec
from biasreport.stored.format_1 import comparable
from biasreport.text import one_line

_FAILED = "the old spec cannot run on the new data"


@dataclass(frozen=True)
class Rerun:
    """The old spec on the new data: its results, or why there are none. It has neither if that data is not at hand."""

    results: Results | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Rerunner:
    """Runs the old spec when that is first needed, and only once for all its parts."""

    old: Version
    new: Version

    def of_part(self, name: str) -> Rerun:
        """Gives the part that has this name in the old version."""
        outcome = self._outcome
        if outcome is None or isinstance(outcome, str):
            return Rerun(failure=outcome)
        part = parts_of(outcome).get(name)
        return Rerun(part) if part else Rerun(failure=_FAILED)

    @cached_property
    def _outcome(self) -> AnyResults | str | None:
        live = self.new.live
        if live is None:
            return None
        old = self.old
        keys = copy.deepcopy(old.live.loaded.origin.given if old.live else _as_written(old.report, self.new.report))
        for key in KEYS_THAT_CHANGE_NO_COST:
            _remove(keys, key)
        _point_at_data(keys, live.loaded.origin.given)
        try:
            loaded = load_spec(keys)
            return live.run(replace(live.loaded, spec=loaded.spec, origin=loaded.origin))
        except InputError as error:
            return _failure(error, live.loaded)


def would_be_the_same_run(old: Results, new: Results) -> bool:
    """Whether the old spec would give the new results on the new data."""
    old = comparable(old, new)
    if upgraded_experiments(old, new) or left_to_the_data(old) != left_to_the_data(new):
        return False
    same_order = [each.name for each in old.experiments] == [each.name for each in new.experiments]
    return same_order and not may_change_a_cost(spec_changes(old, new, data_changed=True))


def _failure(error: InputError, new: LoadedSpec) -> str:
    """Says why the run failed. A diff is shared, so it names no folder of this machine, nor a private table's cell."""
    if not new.spec.report.points:
        return _FAILED
    cause = str(error).replace(f"{new.folder}{os.sep}", "") if new.folder.is_absolute() else str(error)
    return f"{_FAILED} ({one_line(cause).rstrip('.')})"


def _as_written(stored: AnyResults, new: AnyResults) -> Keys:
    """A stored spec without what its data had filled in. One with parts is stored that way."""
    if not isinstance(stored, Results):
        return with_todays_defaults(stored)
    stored = comparable(stored, next(iter(parts_of(new).values())))
    keys = copy.deepcopy(with_todays_defaults(stored))
    categorical = keys["dataset"]["categorical"]
    keys["dataset"]["categorical"] = [name for name in categorical if name not in stored.dataset.text_features]
    for key in left_to_the_data(stored):
        _remove(keys, key)
    return keys


def _remove(keys: Keys, dotted: str) -> None:
    section, _, name = dotted.rpartition(".")
    within = keys.get(section) if section else keys
    if isinstance(within, dict):
        within.pop(name, None)


def _point_at_data(keys: Keys, new: Keys) -> None:
    for name in KEYS_OF_THE_DATA:
        keys["dataset"][name] = new["dataset"].get(name)
    for name in ("validation", "test"):
        parts = [spec.get("split", {}).get(name) for spec in (keys, new)]
        if all(isinstance(part, dict) and "path" in part for part in parts):
            keys["split"][name] = parts[1]
