"""Tables that a Python caller holds: pandas, polars, Arrow, or a dict of arrays."""

import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import number_cells
from biasreport.data.readers.column_types import COMPLEX, plain_cells, with_types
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
from biasreport.text import one_line


@dataclass(frozen=True)
class RowsInMemory(Chunk):
    """A run of a table's rows."""

    rows: pa.Table

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        step = batch_rows(len(columns))
        for start in range(0, len(self.rows), step):
            yield [self._cells(column, start, step) for column in columns]

    def _cells(self, column: int, start: int, rows: int) -> pa.Array:
        parts = self.rows.column(column).slice(start, rows).chunks
        plain = [plain_cells(part, self.rows.field(column)) for part in parts]
        return plain[0] if len(plain) == 1 else pa.concat_arrays(plain)

    def __reduce__(self) -> tuple[object, ...]:
        """A pickled slice would take its whole table to the cluster. Arrow's stream format takes only its rows."""
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.rows.schema) as stream:
            stream.write_table(self.rows)
        return _from_stream, (self.first_line, sink.getvalue())


def _from_stream(first_line: int, content: pa.Buffer) -> RowsInMemory:
    return RowsInMemory(first_line, pa.ipc.open_stream(content).read_all())


def open_in_memory(data: object, label: str = "the table") -> Table:
    """Opens a caller's table. Its columns are shared, not copied, where their types allow it."""
    rows = as_arrow(data)
    if not rows.num_columns:
        raise InputError("The table has no columns.")
    refuse_too_wide(label, rows.num_columns)
    table = Table(
        label=label,
        names=[name.strip() for name in rows.column_names],
        chunks=[RowsInMemory(start + 1, rows.slice(start, BATCH_ROWS)) for start in range(0, len(rows), BATCH_ROWS)],
        size=BYTES_A_CELL * len(rows) * rows.num_columns,
        notes=[ReadingNote("format", "a table in memory")],
    )
    return with_types(table, rows.schema)


def is_frame_of(library: str, data: object) -> bool:
    """Tells whether the data is a DataFrame of pandas or polars, or of a subclass. It imports neither."""
    return isinstance(data, getattr(sys.modules.get(library), "DataFrame", ()))


def as_arrow(data: Any) -> pa.Table:
    """Converts a caller's table. A stream is used up by this."""
    try:
        if isinstance(data, Mapping):
            return _from_mapping(data)
        if is_frame_of("pandas", data):
            return _from_pandas(data)
        if is_frame_of("polars", data):
            return _from_columns([(column.name, column) for column in data.get_columns()])
        if hasattr(data, "__arrow_c_stream__"):
            return pa.RecordBatchReader.from_stream(data).read_all()
        raise TypeError(f"it is a {type(data).__name__}. Give a pandas, polars or Arrow table, or a dict of arrays")
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise InputError(f"The table cannot be read: {one_line(str(error)).rstrip('.')}.") from None


def _from_mapping(data: Mapping[Any, Any]) -> pa.Table:
    """A column may be a dict from the rows' labels to its values, as `DataFrame.to_dict` makes it."""
    columns = dict(data)
    labelled = {name: values for name, values in data.items() if isinstance(values, Mapping)}
    labels = dict.fromkeys(label for values in labelled.values() for label in values)
    columns |= {name: [values.get(label) for label in labels] for name, values in labelled.items()}
    return _from_columns(list(columns.items()))


def _from_pandas(frame: Any) -> pa.Table:
    """Its own export refuses a column of mixed types, and makes a column of an index that only numbers the rows."""
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return _from_columns([*frame.items(), *((name, frame.index.get_level_values(name)) for name in named_levels)])


def _from_columns(columns: Sequence[tuple[Any, Any]]) -> pa.Table:
    names = [str(name) for name, _ in columns]
    arrays = [_column(name, values) for name, values in columns]
    for name, array in zip(names, arrays, strict=True):
        if len(array) != len(arrays[0]):
            raise ValueError(f"{names[0]} has {len(arrays[0]):,} rows, but {name} has {len(array):,}")
    return pa.Table.from_arrays(arrays, names)


def _column(name: Any, values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str | bytes | Set) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} is not a column. Give it as a list or an array of one dimension")
    if type(values) is np.ndarray and values.dtype == np.float64:
        return number_cells(values)
    try:
        if hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc"):  # a polars Series keeps its type
            return pa.chunked_array(values)
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        cells = _from_objects(values)
        return cells.dictionary_encode() if str(getattr(values, "dtype", "")) == "category" else cells


def _from_objects(values: Any) -> pa.Array:
    """What Arrow has no type for, such as numbers among words or of 128 bits, is read like cells of a CSV file."""
    if any(isinstance(value, complex | np.complexfloating) for value in values):
        return pa.nulls(len(values), COMPLEX)
    starts = (getattr(value, "start_time", value) for value in values)  # of a pandas Period
    return pa.array([None if value is None else str(value) for value in starts], pa.string())
