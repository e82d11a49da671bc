"""What changed in the data, as far as the results of two runs show it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from biasreport.history.diff.changes.defaults import left_to_the_data
from biasreport.history.diff.changes.rows import Alignment, align, columns_that_differ, earlier_rows_differ
from biasreport.history.diff.changes.series import removed_series
from biasreport.history.diff.changes.shifts import shifts
from biasreport.history.diff.records import RowChanges
from biasreport.results import DataDescription, Results
from biasreport.results.sketch import unpack
from biasreport.text import counted, listed

# If these keys differ, then so do the rows or values that were fingerprinted, even in the same file.
_KEYS_THAT_PICK_ROWS = ("where", "exclude_lines")
_KEYS_THAT_SHAPE_ROWS = (*_KEYS_THAT_PICK_ROWS, "derive", "gaps", "weights", "missing")
MOST_SHIFTS = 12


@dataclass(frozen=True)
class DataChanges:
    """The changes in words, and the rows' changes in numbers if those are known."""

    lines: list[str]
    rows: RowChanges | None = None
    shifted_columns: Sequence[str] = ()
    series_removed: Sequence[str] = ()


def data_changes(old: Results, new: Results) -> DataChanges:
    """Compares the two tables. It can say most when both results come from the same spec."""
    before, after = old.dataset, new.dataset
    lines = list(_changes_in_shape(before, after))
    if not _same_keys(old, new, _KEYS_THAT_PICK_ROWS):
        return DataChanges(lines)
    lines += _columns_read_differently(old, new)
    unequal = _unequal_columns(before, after)
    if not unequal:
        return DataChanges(lines)

    can_match_rows = _same_keys(old, new, _KEYS_THAT_SHAPE_ROWS) and _sketched_alike(before, after)
    alignment = _alignment(before, after) if can_match_rows else None
    if alignment:
        lines += _row_counts(alignment.changes, before, after)
    if before.rows.read == after.rows.read and not _rows_moved(alignment, before, after):
        lines.append(f"values changed in {listed(unequal)}")
    elif can_match_rows:
        lines += _edits_among_other_changes(before, after, alignment)
    if can_match_rows and before.rows.dropped != after.rows.dropped:
        lines.append(f"rows dropped for a gap: {before.rows.dropped:,} → {after.rows.dropped:,}")
    if gone := removed_series(old, new):
        lines.append(f"series removed: {listed(gone)}")
    steady = [name for name in unequal if name != new.spec["split"].get("time")]  # the time is meant to move on
    shifted = shifts(before, after, steady, _rows_changed(before, after, alignment))
    lines += [f"{name} shifted ({moves})" for name, moves in shifted.items()][:MOST_SHIFTS]
    if len(shifted) > MOST_SHIFTS:
        lines.append(f"{counted(len(shifted) - MOST_SHIFTS, 'more column')} shifted")
    return DataChanges(lines, alignment.changes if alignment else None, list(shifted), gone)


def may_differ(old: Results, new: Results) -> bool:
    """Whether the data could have changed. Only a run of the old spec on the new data can always tell."""
    return bool(data_changes(old, new).lines) or not _same_keys(old, new, _KEYS_THAT_PICK_ROWS)


def target_fingerprint(results: Results) -> str | None:
    """What is equal in two runs only if their targets hold the same values, in the same order."""
    return _fingerprints(results.dataset).get(results.dataset.target)


def _fingerprints(data: DataDescription) -> dict[str, str]:
    return {_column_of(key): fingerprint for key, fingerprint in data.fingerprints.items()}


def _column_of(key: str) -> str:
    """A fingerprint's key is "COLUMN as KIND"."""
    return key.rpartition(" as ")[0]


def _same_keys(old: Results, new: Results, keys: tuple[str, ...]) -> bool:
    return all((old.spec["dataset"].get(key) or None) == (new.spec["dataset"].get(key) or None) for key in keys)


def _changes_in_shape(old: DataDescription, new: DataDescription) -> Iterator[str]:
    if old.rows.read != new.rows.read:
        yield f"rows read: {old.rows.read:,} → {new.rows.read:,}"
    added = [name for name in new.columns if name not in old.columns]
    removed = [name for name in old.columns if name not in new.columns]
    gone = {fingerprint: name for name, fingerprint in _fingerprints(old).items() if name in removed}
    for name, fingerprint in _fingerprints(new).items():
        if name in added and (earlier := gone.pop(fingerprint, None)):
            yield f"{earlier} renamed to {name}"
            added.remove(name)
            removed.remove(earlier)
    if added:
        yield f"columns added: {listed(added)}"
    if removed:
        yield f"columns removed: {listed(removed)}"


def _unequal_columns(old: DataDescription, new: DataDescription) -> list[str]:
    shared = (key for key in new.fingerprints if key in old.fingerprints)
    return [_column_of(key) for key in shared if old.fingerprints[key] != new.fingerprints[key]]


def _columns_read_differently(old: Results, new: Results) -> Iterator[str]:
    """Columns that the data, not the spec, turned into something else."""
    before, after = old.dataset, new.dataset
    left_to_both = left_to_the_data(old) & left_to_the_data(new)
    if before.event and after.event and before.event != after.event and _same_keys(old, new, ("target", "event")):
        yield f"the event was {before.event}, and is now {after.event}"
    old_kinds = {feature.name: feature.kind for feature in before.details}
    new_kinds = {feature.name: feature.kind for feature in after.details}
    if "dataset.categorical" in left_to_both and _same_keys(old, new, ("missing", "log", "derive")):
        for name, kind in old_kinds.items():
            if new_kinds.get(name, kind) != kind:
                yield f"{name} was a {kind}, and is now a {new_kinds[name]}"
    if "dataset.features" in left_to_both and _same_roles(old, new):
        for name in (name for name in before.columns if name in after.columns):
            if (name in old_kinds) != (name in new_kinds):
                yield f"{name} is {'now' if name in new_kinds else 'no longer'} usable as a feature"


def _same_roles(old: Results, new: Results) -> bool:
    """Whether the same columns would be features, if they held the same."""
    same_dataset = _same_keys(old, new, ("target", "exclude", "weights", "derive", "missing"))
    return same_dataset and _roles_outside_dataset(old) == _roles_outside_dataset(new)


def _roles_outside_dataset(results: Results) -> list[object]:
    split = results.spec["split"]
    held_out = (split["validation"], split.get("test"))
    marking = [each["column"] for each in held_out if isinstance(each, dict) and "column" in each]
    experiments = [(each["model"], each.get("features")) for each in results.spec["experiments"]]
    return [split.get("group"), split.get("time"), marking, experiments]


def _sketched_alike(old: DataDescription, new: DataDescription) -> bool:
    """Whether the sketches are of the same columns, read in the same way."""
    if old.sketch is None or new.sketch is None or old.sketch.columns != new.sketch.columns:
        return False
    return [feature.kind for feature in old.details] == [feature.kind for feature in new.details]


def _alignment(old: DataDescription, new: DataDescription) -> Alignment | None:
    if old.sketch and new.sketch and old.sketch.row_hashes and new.sketch.row_hashes:
        return align(unpack(old.sketch.row_hashes), unpack(new.sketch.row_hashes))
    return None


def _rows_moved(alignment: Alignment | None, old: DataDescription, new: DataDescription) -> bool:
    """Whether rows came, went or changed places in the file. A row that gains a gap goes only from the used rows."""
    if alignment is None or old.rows.used != new.rows.used:
        return False
    rows = alignment.changes
    return bool(rows.added or rows.removed or rows.reordered)


def _row_counts(rows: RowChanges, old: DataDescription, new: DataDescription) -> Iterator[str]:
    all_are_used = all(data.rows.used == data.rows.read for data in (old, new))
    noun = "row" if all_are_used else "used row"
    for what, count in {"added": rows.added, "removed": rows.removed, "edited": rows.edited}.items():
        if count:
            yield f"{counted(count, noun)} {what}"
    if rows.reordered:
        yield "rows in another order"


def _edits_among_other_changes(
    old: DataDescription, new: DataDescription, alignment: Alignment | None
) -> Iterator[str]:
    assert old.sketch and new.sketch
    if alignment:
        if columns := columns_that_differ(old.sketch, new.sketch, within=alignment.rows_in_place):
            yield f"values changed in {listed(columns)}"
    elif earlier_rows_differ(old.sketch, new.sketch):
        columns = columns_that_differ(old.sketch, new.sketch, within=old.rows.used)
        if not columns:
            yield "earlier rows were edited, removed or moved"
        elif new.target in columns:  # it would be, had rows moved
            yield f"earlier rows were edited, removed or moved, and differ in {listed(columns)}"
        else:
            yield f"values changed in {listed(columns)}"


def _rows_changed(old: DataDescription, new: DataDescription, alignment: Alignment | None) -> int:
    """How many rows are in one table only, or else the most that can be."""
    if alignment:
        return alignment.changes.added + alignment.changes.removed + 2 * alignment.changes.edited
    return old.rows.used + new.rows.used
