"""What the user changed between two versions: the spec and the data."""

from collections.abc import Iterator
from typing import Any

from biasreport.results import Record, Results
from biasreport.text import listed

_UNORDERED = {"dataset.features", "dataset.categorical", "dataset.log", "dataset.missing", "checks"}
_FOUND_FROM_THE_FILE = {
    f"dataset.{key}" for key in ("sheet", "delimiter", "decimal", "encoding", "header", "skip_rows", "dates")
}


class Change(Record):
    key: str
    old: Any
    new: Any


def spec_changes(old: Results, new: Results, data_changed: bool) -> list[Change]:
    changes = _changes("", _by_name(old), _by_name(new))
    return [change for change in changes if _counts(change, old, new, data_changed)]


def _by_name(results: Results) -> dict[str, Any]:
    return results.spec | {"experiments": {each["name"]: each for each in results.spec["experiments"]}}


def _changes(key: str, old: Any, new: Any) -> Iterator[Change]:
    if key.startswith("experiments.") and isinstance(old, dict) != isinstance(new, dict):
        old, new = ({"method": each} if isinstance(each, str) else each for each in (old, new))  # a shorthand
    if isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from _changes(f"{key}.{name}" if key else name, old.get(name), new.get(name))
    elif old != new:
        yield Change(key=key, old=old, new=new)


def _counts(change: Change, old: Results, new: Results, data_changed: bool) -> bool:
    """Reordering, or spelling out what would have been found anyway, is no change."""
    if change.key == "title":
        return old.title != new.title
    if change.key in _UNORDERED:
        return set(map(str, change.old or [])) != set(map(str, change.new or []))
    return change.key not in _FOUND_FROM_THE_FILE or data_changed or None not in (change.old, change.new)


def data_changes(old: Results, new: Results) -> Iterator[str]:
    before, after = old.dataset, new.dataset
    if before.rows.read != after.rows.read:
        yield f"rows read: {before.rows.read:,} → {after.rows.read:,}"
    elif edited := [key for key, each in after.fingerprints.items() if before.fingerprints.get(key, each) != each]:
        yield f"values changed in {listed(key.rpartition(' as ')[0] for key in edited)}"
    for word, these, those in (("added", after, before), ("removed", before, after)):
        if columns := [name for name in these.columns if name not in those.columns]:
            yield f"columns {word}: {listed(columns)}"
