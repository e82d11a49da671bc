"""Opens the tables that a spec names: the dataset's, and any that hold its validation or test rows."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from biasreport.data.readers import open_table
from biasreport.data.readers.memory import open_in_memory
from biasreport.data.readers.table import Part, ReadingNote, Table
from biasreport.data.rows.derived import source_columns
from biasreport.data.simulation import simulated_table
from biasreport.errors import InputError, Key
from biasreport.spec.dataset import IN_MEMORY, DatasetSpec
from biasreport.spec.schema import Spec
from biasreport.spec.split import FromFile, Split
from biasreport.text import listed, loosely

Locate = Callable[[str], list[Path]]  # a path or glob from the spec, to files

_HELD_OUT: tuple[Part, ...] = ("validation", "test")


def open_tables(spec: Spec, locate: Locate, in_memory: object | None) -> tuple[list[Table], Split]:
    """Opens the tables to read, and the split with any parts that an array file brings."""
    dataset = spec.dataset
    own = _own_tables(spec, locate, in_memory)
    tables = [table for table in own if table.part == "train"]
    _refuse_other_columns(tables)
    split = spec.split
    for part in _HELD_OUT:
        given = getattr(split, part)
        brought = [table for table in own if table.part == part]
        if brought and given in (None, FromFile(path=dataset.path)):
            tables += brought
            split = split.model_copy(update={part: FromFile(path=dataset.path)})
        elif isinstance(given, FromFile):
            key = ("split", part, "path")
            added = [table for table in _open_files(given.path, key, dataset, locate) if table.part == "train"]
            if twice := {table.label for table in added} & {table.label for table in tables}:
                raise InputError(f"{listed(sorted(twice))} is in two parts. Narrow the paths", key)
            tables += [replace(table, part=part) for table in added]
        elif brought:
            note = ReadingNote("skipped", f"its {part} variables left out, as `split` says")
            tables[0] = replace(tables[0], notes=[*tables[0].notes, note])
    return tables, split


def _own_tables(spec: Spec, locate: Locate, in_memory: object | None) -> list[Table]:
    dataset = spec.dataset
    if dataset.simulate:
        return [simulated_table(dataset.simulate, spec.seed)]
    if in_memory is not None:
        return [open_in_memory(in_memory)]
    if dataset.path == IN_MEMORY:
        problem = "these rows were a table in memory. Give it again as `data=`, or name a file"
        raise InputError(problem, ("dataset", "path"))
    return _open_files(dataset.path, ("dataset", "path"), dataset, locate)


def _open_files(pattern: str, key: Key, dataset: DatasetSpec, locate: Locate) -> list[Table]:
    try:
        paths = locate(pattern)
    except InputError as error:
        raise InputError(str(error), key) from None
    expected = source_columns([dataset.target, *(dataset.features or ())], dataset.derive)
    return [table for path in paths for table in open_table(path, dataset, expected)]


def _refuse_other_columns(tables: list[Table]) -> None:
    first = tables[0]
    for table in tables[1:]:
        if odd := {*map(loosely, table.columns)} ^ {*map(loosely, first.columns)}:
            problem = f"{table.label} and {first.label} differ in the columns {listed(sorted(odd))}"
            raise InputError(f"{problem}. Make the glob match only parts of one table", ("dataset", "path"))
