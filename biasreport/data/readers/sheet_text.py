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

_MOST_VOTING_TEXTS = 2000  # distinct texts of a column
# Under a format such as h:mm, 30 hours arrive as a date: 6:00 on the day after the workbook's day zero.
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}
_FALSE_LEAP_DAY = timedelta(days=60)  # the system of 1900 counts a 29 February in that year
_LONGEST_BESIDE_TIMES = timedelta(days=1400)  # which is short of 1904


def sheet_as_text(rows: Sequence[Sequence[Any]], decimal: str | None, systems: Sequence[int]) -> tuple[str, str | None]:
    """Gives the text and its decimal mark: the one given, or else that of the numbers that were typed as text.

    `systems` are the years from which the workbook may count its dates.
    """
    columns = [list(map(itemgetter(position), rows)) for position in range(len(rows[0]))]
    others = [[n for n, cell in enumerate(column) if type(cell) is not float] for column in columns]
    decimal = decimal or _decimal_mark(columns, others)
    written = [_written_column(column, where, decimal, systems) for column, where in zip(columns, others, strict=True)]
    return "\n".join(map("\t".join, zip(*written, strict=True))) + "\n", decimal


def _decimal_mark(columns: list[list[Any]], others: list[list[int]]) -> str | None:
    """Gives None only where a text such as 1,234 leaves it open, and no true number depends on it."""
    votes: Counter[str] = Counter()
    for column, where in zip(columns, others, strict=True):
        texts = dict.fromkeys(column[n] for n in where if type(column[n]) is str)
        voters = [text for text in texts if "," in text or "." in text][:_MOST_VOTING_TEXTS]
        numbers = [split_unit(text)[0] for text in voters] if 2 * len(voters) > len(texts) else voters
        votes.update(map(decimal_vote, numbers))
    if mark := sure_winner(votes):
        return mark
    if not votes[",?"]:
        return "."
    has_fractions = any(type(cell) is float and not cell.is_integer() for column in columns for cell in column)
    return "." if has_fractions else None


def _written_column(column: list[Any], others: list[int], decimal: str | None, systems: Sequence[int]) -> list[str]:
    """Arrow writes all the numbers at once. `others` are the rows that hold something else."""
    cells = [column[n] for n in others]
    for n in others:
        column[n] = 0.0
    written = number_cells(np.array(column)).cast(pa.string()).to_pylist()
    if decimal == ",":
        written = [text.replace(".", ",") for text in written]
    for n, cell in zip(others, _with_durations(cells, systems), strict=True):
        written[n] = _written(cell)
    return written


def _with_durations(cells: list[Any], systems: Sequence[int]) -> list[Any]:
    """A column's dates are durations if they all lie just after day zero, or stand beside times without a date."""
    moments = {n: _as_moment(cell) for n, cell in enumerate(cells) if isinstance(cell, date)}
    longest = _LONGEST_BESIDE_TIMES if any(isinstance(cell, time) for cell in cells) else _FALSE_LEAP_DAY
    for system in systems:
        durations = {n: moment - _DAY_ZERO[system] for n, moment in moments.items()}
        if all(timedelta(0) <= each < longest for each in durations.values()):
            if system == 1900:
                durations = {n: each + timedelta(days=each >= _FALSE_LEAP_DAY) for n, each in durations.items()}
            return [durations.get(n, cell) for n, cell in enumerate(cells)]
    return cells


def _as_moment(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime.combine(day, time())


def _written(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, rest = divmod(abs(cell), timedelta(minutes=1))
        fraction = f".{rest.microseconds:06}" if rest.microseconds else ""
        return f"{'-' if cell.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{rest.seconds:02}{fraction}"
    text = " ".join(str(cell).splitlines())
    return '"' + text.replace('"', '""') + '"' if '"' in text or "\t" in text else text
