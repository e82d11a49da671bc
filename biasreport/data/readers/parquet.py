"""Parquet files, a run of row groups at a time."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from biasreport.data.columns.arrow import number_cells
from biasreport.data.readers.column_types import plain_cells, with_types
from biasreport.data.readers.table import (
    BATCH_ROWS,
    BYTES_A_CELL,
    Chunk,
    ReadingNote,
    Table,
    batch_rows,
    refuse_too_wide,
)
from biasreport.errors import InputError
from biasreport.text import listed

_BUFFER_BYTES = 2**18  # a small buffer keeps memory flat however large a row group is
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_UNNAMED_INDEX = "__index_level_"  # as pandas saves one


@dataclass(frozen=True)
class RangeIndex:
    """A column that pandas saves only as its start and step."""

    start: int
    step: int

    def cells(self, first_row: int, rows: int) -> pa.Array:
        """Its values in so many rows."""
        return number_cells(self.start + self.step * np.arange(first_row, first_row + rows))


@dataclass(frozen=True)
class PartitionKey:
    """A column that is saved only in the name of a folder, such as year=2024."""

    value: str

    def cells(self, first_row: int, rows: int) -> pa.Array:
        """Its values in so many rows."""
        return pa.repeat(self.value, rows)


@dataclass(frozen=True)
class RowGroups(Chunk):
    """Some row groups of a file. The `implied` columns follow those that it stores."""

    path: Path
    groups: list[int]
    implied: list[RangeIndex | PartitionKey]

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        with pq.ParquetFile(self.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            schema = file.schema_arrow
            stored = schema.names
            names = [stored[column] for column in columns if column < len(stored)] or stored[:1]
            row = self.first_line - 1
            for batch in file.iter_batches(batch_rows(len(columns)), self.groups, names, use_threads=False):
                yield [
                    plain_cells(batch.column(stored[column]), schema.field(column))
                    if column < len(stored)
                    else self.implied[column - len(stored)].cells(row, len(batch))
                    for column in columns
                ]
                row += len(batch)


def open_parquet(path: Path) -> Table:
    """Opens the file's columns, then a named pandas index, then the keys of the partition folders that it lies in."""
    with pq.ParquetFile(path) as file:
        metadata = file.metadata
        schema = file.schema_arrow
    refuse_too_wide(str(path), len(schema))
    if twice := [name for name, count in Counter(schema.names).items() if count > 1]:
        raise InputError(f"{path}: more than one column is named {listed(twice)}. Rename them.")
    keys = _partition_keys(path)
    implied = {name: each for name, each in (_range_index(schema, metadata) | keys).items() if name not in schema.names}
    chunks: list[RowGroups] = []
    rows = 0
    for group in range(metadata.num_row_groups):
        if not chunks or rows + 1 - chunks[-1].first_line >= BATCH_ROWS:
            chunks.append(RowGroups(rows + 1, path.absolute(), [], list(implied.values())))
        chunks[-1].groups.append(group)
        rows += metadata.row_group(group).num_rows
    names = ["" if name.startswith(_UNNAMED_INDEX) else name.strip() for name in [*schema.names, *implied]]
    table = Table(str(path), names, chunks, BYTES_A_CELL * rows * len(names), [ReadingNote("format", "Parquet")])
    return with_types(table, _as_written(schema, metadata))


def _as_written(schema: pa.Schema, metadata: pq.FileMetaData) -> pa.Schema:
    """Arrow reads a category of numbers back as plain numbers. Only the schema that the writer stored still knows."""
    stored = (metadata.metadata or {}).get(b"ARROW:schema")
    written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else schema
    return written if written.names == schema.names else schema


def _range_index(schema: pa.Schema, metadata: pq.FileMetaData) -> dict[str, RangeIndex]:
    """Finds a named index, unless another program has changed the rows since and left the description as it was."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    return {
        str(index["name"]): RangeIndex(index["start"], index["step"])
        for index in indexes
        if isinstance(index, dict) and index.get("kind") == "range" and index.get("name") is not None
        if len(range(index["start"], index["stop"], index["step"])) == metadata.num_rows
    }


def _partition_keys(path: Path) -> dict[str, PartitionKey]:
    folders = takewhile(lambda name: "=" in name[1:], (folder.name for folder in path.absolute().parents))
    keys = {}
    for folder in reversed(list(folders)):
        name, _, value = folder.partition("=")
        keys[unquote(name)] = PartitionKey("" if value == _NULL_PARTITION else unquote(value))
    return keys
