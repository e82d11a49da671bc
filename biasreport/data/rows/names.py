"""From a name that a user typed to the column that it means."""

from collections.abc import Iterable
from dataclasses import replace

from biasreport.data.readers.table import Table
from biasreport.errors import InputError, Key, ReadingError, did_you_mean
from biasreport.text import listed

_MOST_LISTED_COLUMNS = 60
_MOST_DIGITS_IN_POSITION = 8


def find_column(table: Table, name: str, key: Key = (), *, by_position: bool = True) -> str:
    """Finds the column with this name, or else, for a name under a `key` of the spec, the one at this position."""
    columns = table.columns
    matches = table.matching(name)
    if len(matches) > 1:
        places = listed(str(match + 1) for match in matches)
        raise InputError(f"{table.label}: {name!r} names the columns {places}. Rename one, or give a position.", key)
    if matches:
        return columns[matches[0]]
    is_number = name.isascii() and name.isdecimal() and len(name) <= _MOST_DIGITS_IN_POSITION
    if key and by_position and is_number and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    raise _no_such_column(table, name, key)


def with_columns(table: Table, added: Iterable[str]) -> Table:
    """Gives the table as if it had these columns too, for looking names up."""
    present = set(table.names)
    return replace(table, names=[*table.names, *(name for name in added if name not in present)])


def _no_such_column(table: Table, name: str, key: Key) -> InputError:
    columns = table.columns
    message = f"{table.label} has no column {name!r}. Its columns are: {listed(columns, _MOST_LISTED_COLUMNS)}."
    if not any(table.names):
        return ReadingError(f"{message} No header was found, so give a position, or set `dataset.header` to true.", key)
    if hint := did_you_mean(name, columns):
        return InputError(message + hint, key)
    if not "".join(columns).isascii():
        return ReadingError(f"{message} If these names look garbled, set `dataset.encoding`.", key)
    return InputError(message, key)
