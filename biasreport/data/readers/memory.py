"""Tables that a Python caller holds: pandas, polars, Arrow, or a dict of arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import number_cells
from biasreport.data.readers.table import BATCH_ROWS, BYTES_A_CELL, Chunk, ReadingNote, Table, batch_rows, plain_column
from biasreport.errors import InputError
from biasreport.text import one_line

LABEL = "the table"


@dataclass(frozen=True)
class RowsInMemory(Chunk):
    """A run of a table's rows."""

    rows: pa.Table

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        step = batch_rows(len(columns))
        for start in range(0, len(self.rows), step):
            yield [_cells(self.rows.column(column).slice(start, step)) for column in columns]

    def __reduce__(self) -> tuple[object, ...]:
        """A pickled slice would take its whole table to the cluster. Arrow's stream format takes only its rows."""
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.rows.schema) as stream:
            stream.write_table(self.rows)
        return _from_stream, (self.first_line, sink.getvalue())


def _from_stream(first_line: int, content: pa.Buffer) -> RowsInMemory:
    return RowsInMemory(first_line, pa.ipc.open_stream(content).read_all())


def open_in_memory(data: object) -> Table:
    """The table's columns are shared with the caller, not copied, where their types allow it."""
    try:
        table = _as_arrow(data)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"The table cannot be read: {one_line(str(error)).rstrip('.')}.") from None
    if not table.num_columns:
        raise InputError("The table has no columns.")
    chunks = [RowsInMemory(start + 1, table.slice(start, BATCH_ROWS)) for start in range(0, len(table), BATCH_ROWS)]
    return Table(
        label=LABEL,
        names=[name.strip() for name in table.column_names],
        chunks=chunks,
        size=BYTES_A_CELL * len(table) * table.num_columns,
        notes=[ReadingNote("format", "a table in memory")],
        only_numbers=all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in table.schema.types),
    )


def _as_arrow(data: Any) -> pa.Table:
    if isinstance(data, Mapping):
        return _from_columns([(str(name), values) for name, values in data.items()])
    if type(data).__module__.partition(".")[0] == "pandas" and hasattr(data, "columns"):
        # Its own export refuses a column of mixed types, and makes a column of an index that only numbers the rows.
        levels = [(str(name), data.index.get_level_values(name)) for name in data.index.names if name is not None]
        columns = [(str(name), values) for name, values in data.items()]
        names = {name for name, _ in columns}
        return _from_columns(columns + [level for level in levels if level[0] not in names])
    if hasattr(data, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(data).read_all()
    raise TypeError(f"it is a {type(data).__name__}. Give a pandas, polars or Arrow table, or a dict of arrays")


def _from_columns(columns: Sequence[tuple[str, Any]]) -> pa.Table:
    arrays = [_column(name, values) for name, values in columns]
    for (name, _), array in zip(columns, arrays, strict=True):
        if len(array) != len(arrays[0]):
            raise ValueError(f"{columns[0][0]} has {len(arrays[0]):,} rows, but {name} has {len(array):,}")
    return pa.Table.from_arrays(arrays, [name for name, _ in columns])


def _column(name: str, values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} is not a column. Give it as a list or an array of one dimension")
    if type(values) is np.ndarray and values.dtype == np.float64:
        return number_cells(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers among words: read as the cells of a CSV file are
        return pa.array([None if value is None else str(value) for value in values], pa.string())


def _cells(column: pa.ChunkedArray) -> pa.Array:
    """One array, of a type that the later stages know."""
    if pa.types.is_dictionary(column.type):
        decoded = [_plain_text(chunk.dictionary).take(chunk.indices) for chunk in column.chunks]
        column = pa.chunked_array(decoded)
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return plain_column(_plain_text(cells))


def _plain_text(cells: pa.Array) -> pa.Array:
    """Arrow cannot filter the text views that polars gives."""
    return cells.cast(pa.string()) if pa.types.is_string_view(cells.type) else cells
