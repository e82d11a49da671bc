"""Writes a sheet's cells as text with tabs, one line for each row, so that errors count rows."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import number_cells
from biasreport.data.columns.spelling import decimal_vote, sure_winner
from biasreport.data.columns.units import split_unit

_VOTERS = 2000  # distinct texts of a column
# Spreadsheets count days from here. Under a format such as h:mm, 30 hours arrive as 6:00 on the first of January.
_DAY_ZERO = datetime(1899, 12, 31)
_LAST_DAY_AS_HOURS = datetime(1900, 2, 28)


def sheet_as_text(rows: Sequence[Sequence[Any]], decimal: str | None) -> tuple[str, str | None]:
    """The text, and its decimal mark: the one given, or else that of the numbers that were typed as text."""
    columns = [list(map(itemgetter(position), rows)) for position in range(len(rows[0]))]
    others = [[n for n, cell in enumerate(column) if type(cell) is not float] for column in columns]
    decimal = decimal or _decimal_mark(columns, others)
    written = [_written_column(column, where, decimal) for column, where in zip(columns, others, strict=True)]
    return "\n".join(map("\t".join, zip(*written, strict=True))) + "\n", decimal


def _decimal_mark(columns: list[list[Any]], others: list[list[int]]) -> str | None:
    """None only where a text such as 1,234 leaves it open, and no true number depends on it."""
    votes: Counter[str] = Counter()
    for column, where in zip(columns, others, strict=True):
        texts = dict.fromkeys(column[n] for n in where if type(column[n]) is str)
        voters = [text for text in texts if "," in text or "." in text][:_VOTERS]
        numbers = [split_unit(text)[0] for text in voters] if 2 * len(voters) > len(texts) else voters
        votes.update(map(decimal_vote, numbers))
    if mark := sure_winner(votes):
        return mark
    if not votes[",?"]:
        return "."
    has_fractions = any(type(cell) is float and not cell.is_integer() for column in columns for cell in column)
    return "." if has_fractions else None


def _written_column(column: list[Any], others: list[int], decimal: str | None) -> list[str]:
    """Arrow writes all the numbers at once. `others` are the rows that hold something else."""
    cells = [column[n] for n in others]
    for n in others:
        column[n] = 0.0
    written = number_cells(np.array(column)).cast(pa.string()).to_pylist()
    if decimal == ",":
        written = [text.replace(".", ",") for text in written]
    are_hours = all(_as_moment(cell) <= _LAST_DAY_AS_HOURS for cell in cells if isinstance(cell, date))
    for n, cell in zip(others, cells, strict=True):
        written[n] = _written(_as_moment(cell) - _DAY_ZERO if are_hours and isinstance(cell, date) else cell)
    return written


def _as_moment(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime.combine(day, time())


def _written(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, rest = divmod(abs(cell), timedelta(minutes=1))
        fraction = f".{rest.microseconds:06}" if rest.microseconds else ""
        return f"{'-' if cell.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{rest.seconds:02}{fraction}"
    text = " ".join(str(cell).splitlines())
    return '"' + text.replace('"', '""') + '"' if '"' in text or "\t" in text else text
