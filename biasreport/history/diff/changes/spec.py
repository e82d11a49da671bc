"""What the user changed in the spec."""

from collections.abc import Iterable, Iterator
from typing import Any

from biasreport.history.diff.changes.defaults import (
    Keys,
    family_defaults,
    left_to_the_data,
    sets_nothing,
    with_todays_defaults,
)
from biasreport.history.diff.records import SpecChange
from biasreport.results import AnyResults, Results
from biasreport.spec.keys import LIST_KEYS
from biasreport.spec.reading import Reading
from biasreport.stored.format_1 import comparable

# These say where the table is and how it is laid out. Left out, they are found from the file.
LAYOUT_KEYS = [key for key in Reading.model_fields if key != "missing"]
KEYS_OF_THE_DATA = ("path", "simulate", *LAYOUT_KEYS)  # under `dataset`
KEYS_THAT_CHANGE_NO_COST = (
    "title",
    "description",
    "checks",
    "dataset.labels",
    "calibration.samples",
    "report.templates",
)


def spec_changes(old: Results, new: Results, *, data_changed: bool) -> list[SpecChange]:
    """Every key that differs. Reordering, or spelling out what would have been found anyway, is no change."""
    old, new = comparable(old, new), comparable(new, old)
    before = _comparable_keys(old, new, data_changed=data_changed)
    after = _comparable_keys(new, old, data_changed=data_changed)
    old_experiments = _by_name(before.pop("experiments"))
    new_experiments = _by_name(after.pop("experiments"))
    changes = list(_changes((), before, after))
    upgraded = upgraded_experiments(old, new)
    for name in new_experiments | old_experiments:
        if name not in upgraded:
            changes += _experiment_changes(name, old_experiments.get(name), new_experiments.get(name))
    return [*changes, *_change_of_order(old, new)]


def changes_under(changes: Iterable[SpecChange], keys: Iterable[str]) -> list[SpecChange]:
    """The changes of these keys, or of keys within them."""
    prefixes = tuple(f"{key}." for key in keys)
    return [change for change in changes if f"{change.key}.".startswith(prefixes)]


def may_change_a_cost(changes: list[SpecChange]) -> bool:
    """Whether any of these changes could matter on the same rows."""
    harmless = [*KEYS_THAT_CHANGE_NO_COST, *(f"dataset.{key}" for key in KEYS_OF_THE_DATA)]
    return changes_under(changes, harmless) != changes


def changes_as_written(old: AnyResults, new: AnyResults, keys: Iterable[str]) -> list[SpecChange]:
    """The changes of some keys that the data never fills in."""
    return changes_under(_changes((), with_todays_defaults(old), with_todays_defaults(new)), keys)


def _comparable_keys(results: Results, other: Results, *, data_changed: bool) -> Keys:
    """One version's spec, without what could differ from the other's though nobody edited it."""
    keys = with_todays_defaults(results)
    dataset = keys["dataset"]
    if results.spec.get("title") or other.spec.get("title"):
        keys["title"] = results.title
    # Text columns are listed here whenever they are features.
    dataset["categorical"] = [name for name in dataset["categorical"] if name in other.dataset.features]
    for key in left_to_the_data(results) & left_to_the_data(other):
        section, name = key.split(".")
        keys[section].pop(name, None)
    if not data_changed:
        for name in LAYOUT_KEYS:
            if name not in other.spec["dataset"]:
                dataset.pop(name, None)
    return keys


def upgraded_experiments(old: Results, new: Results) -> list[str]:
    """The experiments that set nothing, and changed their model only because a release changed the default."""
    if old.methods.default_model == new.methods.default_model:
        return []
    silent_before = _silent_experiments(old)
    return [name for name in _silent_experiments(new) if name in silent_before]


def _silent_experiments(results: Results) -> list[str]:
    experiments = with_todays_defaults(results)["experiments"]
    return [each["name"] for each in experiments if sets_nothing(each, results.methods.default_model)]


def _by_name(experiments: list[Keys]) -> dict[str, Keys]:
    return {experiment["name"]: experiment for experiment in experiments}


def _experiment_changes(name: str, old: Keys | None, new: Keys | None) -> Iterator[SpecChange]:
    place = ("experiments", name)
    if old is None or new is None:
        yield SpecChange(key=".".join(place), old=old and _own_keys(old), new=new and _own_keys(new))
    elif old["model"] == new["model"]:
        yield from _changes(place, old, new)
    else:  # each family's defaults come and go with it
        yield from _changes(place, _own_keys(old), _own_keys(new))


def _own_keys(experiment: Keys) -> Keys:
    """The family, and the keys that are not at its defaults."""
    defaults = family_defaults(experiment["model"])
    return {key: value for key, value in experiment.items() if key == "model" or value != defaults.get(key)}


def _changes(place: tuple[str, ...], old: Any, new: Any) -> Iterator[SpecChange]:
    if place[:1] == ("experiments",) and isinstance(old, dict) != isinstance(new, dict):
        old, new = _long_form(old), _long_form(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from _changes((*place, name), old.get(name), new.get(name))
    elif not _is_same(place[-1], old, new):
        yield SpecChange(key=".".join(place), old=old, new=new)


def _long_form(value: Any) -> Any:
    return {"method": value} if isinstance(value, str) else value


def _is_same(name: str, old: Any, new: Any) -> bool:
    if name in LIST_KEYS and isinstance(old, list) and isinstance(new, list):
        return set(map(str, old)) == set(map(str, new))
    return old == new


def _change_of_order(old: Results, new: Results) -> Iterator[SpecChange]:
    """The first experiment is the best of equals, and so of all if no rows validate them."""
    before = [experiment.name for experiment in old.experiments]
    after = [experiment.name for experiment in new.experiments]
    bests = {old.best_experiment, new.best_experiment} & set(before) & set(after)
    if sorted(bests, key=before.index) != sorted(bests, key=after.index):
        yield SpecChange(key="experiments", old=before, new=after)
