"""The types that Parquet files and tables in memory give their columns, made into cells that later stages know."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import floats
from biasreport.data.columns.cells import is_number_type
from biasreport.data.columns.dates import MONTH_NUMBERS
from biasreport.data.readers.table import Table

COMPLEX = pa.struct({"real": pa.float64(), "imaginary": pa.float64()})  # Arrow has no type for these

_PERIOD = "pandas.period"
_INTERVAL = "pandas.interval"
_INTERVAL_LABELS = {"right": "({}, {}]", "left": "[{}, {})", "both": "[{}, {}]", "neither": "({}, {})"}
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_MONTHS_A_PERIOD = {"Y": 12, "A": 12, "Q": 3, "M": 1, "ME": 1}
_NUMPY_UNITS = {"min": "m", "T": "m", "H": "h", "S": "s", "L": "ms", "U": "us", "N": "ns"}  # where pandas differs
_START_OF_WEEK_0 = np.datetime64("1969-12-22")  # for weeks that end on a Sunday


def with_types(table: Table, schema: pa.Schema) -> Table:
    """Adds to the table what the types of its first columns, which the schema has, say of them."""
    fields = dict(zip(table.columns, schema, strict=False))
    categorical = [name for name, field in fields.items() if pa.types.is_dictionary(field.type)]
    nested = [name for name, field in fields.items() if pa.types.is_nested(field.type) and not _extension(field)[0]]
    numeric = [name for name, field in fields.items() if is_number_type(field) and not _extension(field)[0]]
    return replace(
        table,
        categorical=frozenset(categorical),
        unreadable={name: "complex numbers" if fields[name].type == COMPLEX else "lists or records" for name in nested},
        numeric=frozenset(numeric),
    )


def plain_cells(cells: pa.Array, field: pa.Field) -> pa.Array:
    """Turns a column of this field into numbers, text, booleans, dates or durations, if it is any of those."""
    if pa.types.is_dictionary(cells.type):
        return plain_cells(cells.dictionary, field.with_type(cells.type.value_type)).take(cells.indices)
    extension, settings = _extension(field)
    if isinstance(cells, pa.ExtensionArray):
        cells = cells.storage
    if extension == _PERIOD:
        starts = _period_starts(cells.fill_null(0).to_numpy(), json.loads(settings)["freq"])
        return pa.array(starts.astype("datetime64[us]"), mask=np.isnan(floats(cells)))
    if extension == _INTERVAL:
        label = _INTERVAL_LABELS[json.loads(settings)["closed"]]
        return pa.array([ends and label.format(ends["left"], ends["right"]) for ends in cells.to_pylist()], pa.string())
    if pa.types.is_decimal(cells.type):  # as floats, so that no guess about a decimal mark applies to them
        return cells.cast(pa.string()).cast(pa.float64())  # the direct cast is not correctly rounded
    if pa.types.is_string_view(cells.type):  # Arrow cannot filter these, which polars gives
        return cells.cast(pa.string())
    return cells


def _extension(field: pa.Field) -> tuple[str, bytes]:
    """Gives the name and the settings of an extension type. Until pandas registers its own, they are only metadata."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    metadata = field.metadata or {}
    return metadata.get(b"ARROW:extension:name", b"").decode(), metadata.get(b"ARROW:extension:metadata", b"")


def _period_starts(ordinals: np.ndarray, frequency: str) -> np.ndarray:
    """Finds when periods start. pandas counts them from 1970, and names them by their end: Q-MAR, W-SUN."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    if unit in _MONTHS_A_PERIOD:
        months_early = 12 - MONTH_NUMBERS[end.lower() or "dec"]
        return (ordinals * _MONTHS_A_PERIOD[unit] - months_early).astype("datetime64[M]")
    if unit == "W":
        return _START_OF_WEEK_0 + _WEEKDAYS.index(end) + 7 * ordinals
    if unit == "B":
        return np.busday_offset(np.zeros(1, "datetime64[D]"), ordinals)
    return ordinals.astype(f"datetime64[{_NUMPY_UNITS.get(unit, unit)}]")
