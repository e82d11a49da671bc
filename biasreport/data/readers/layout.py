"""Finds the table in the first rows of a file: its header, and where its data starts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from biasreport.data.spelling import MISSING_NUMBER, looks_numeric
from biasreport.text import counted, loosely

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%°/]|°.|deg ?[CF]?|ppm|ppb|rpm|psi|bar|min|kWh|mph|lbs?|ft|EUR|USD|counts?"
    r"|[kMmµμunc]?(m|g|s|l|L|h|V|A|W|N|J|K|Pa|Hz|Ω|Ohm|mol)[23²³]?(/\w+)?"
)
_UNNAMED = re.compile(r"Unnamed: \d+")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    start: int  # the index of the first row of data
    names: list[str]
    fields: int  # how many a row of data usually has
    notes: list[str]


def usual_length(rows: Sequence[Row]) -> int:
    """The most common number of fields. Of equally common ones, the last seen: titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def find_layout(sample: Sequence[Row], header: bool | None, wanted: Sequence[str]) -> Layout:
    """`sample` has at least one row that is not blank. `wanted` are names that the header should have."""
    rows = {i: [cell.strip() for cell in row] for i, row in enumerate(sample) if any(cell.strip() for cell in row)}
    body = [row for row in rows.values() if not row[0].startswith("#")] or list(rows.values())
    fields = usual_length(body)
    numeric = _numeric_columns([row for row in body if len(row) == fields], fields)
    top = _rows_above_data(rows, numeric, fields)
    at = None if header is False else _header_row(rows, top, numeric, fields, {loosely(name) for name in wanted})
    first = next((i for i, row in rows.items() if i not in top or not _is_title(row, numeric, fields)), min(rows))
    if at is None and header:
        at = first
    if at is None:
        return Layout(first, [""] * fields, fields, ["no header", *_skipped(rows, first)])
    names = ["" if _UNNAMED.fullmatch(name) else name for name in rows[at]]
    if names[0].startswith("#") and _filled(names) > 1:
        names = _uncommented(names, fields)
    below = next((i for i in rows if i > at), None)
    if below is not None and _is_units(rows[below], numeric):
        return Layout(below + 1, names, fields, [*_skipped(rows, at), "a row of units skipped"])
    return Layout(at + 1, names, fields, _skipped(rows, at))


def _skipped(rows: dict[int, Row], start: int) -> list[str]:
    above = sum(i < start for i in rows)
    return [f"{counted(above, 'line')} above the table skipped"] if above else []


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _uncommented(row: Row, fields: int) -> Row:
    """`# x,y` is how NumPy writes a header. In `#,x,y`, the # stands over row numbers."""
    if row[0] == "#":
        return row[1:] if len(row) > fields else ["", *row[1:]]
    return [row[0].lstrip("# "), *row[1:]]


def _numeric_columns(rows: list[Row], fields: int) -> list[int]:
    lower = rows[len(rows) // 2 :][-30:]
    columns = ([row[i] for row in lower if row[i].lower() not in MISSING_NUMBER] for i in range(fields))
    return [i for i, cells in enumerate(columns) if cells and 2 * sum(map(looks_numeric, cells)) >= len(cells)]


def _census(row: Row, numeric: list[int]) -> tuple[int, int]:
    """How many numbers and how many words the row has in the numeric columns."""
    cells = [row[i] for i in numeric if i < len(row) and row[i].lower() not in MISSING_NUMBER]
    numbers = sum(map(looks_numeric, cells))
    return numbers, len(cells) - numbers


def _is_title(row: Row, numeric: list[int], fields: int) -> bool:
    return row[0].startswith("#") or (not _census(row, numeric)[0] and _filled(row) < min(fields, 2))


def _rows_above_data(rows: dict[int, Row], numeric: list[int], fields: int) -> list[int]:
    """The rows before the first run of three that look like data. A lone one may be `Rows:,40`."""
    order, run = list(rows), 0
    for n, row in enumerate(rows.values()):
        numbers, words = _census(row, numeric)
        is_data = numbers and not words and len(row) >= fields and not row[0].endswith(":")
        run = run + 1 if is_data else 0
        if run == 3:
            return order[: n - 2]
    return order[: len(order) - run]


def _header_row(rows: dict[int, Row], top: list[int], numeric: list[int], fields: int, wanted: set[str]) -> int | None:
    def names(i: int) -> Row:
        return _uncommented(rows[i], fields) if rows[i][0].startswith("#") else rows[i]

    def found(i: int) -> int:
        return len(wanted & {loosely(name) for name in names(i) if not name.isdecimal()})

    def is_wordy(i: int) -> bool:
        numbers, words = _census(names(i), numeric)
        if rows[i][0].startswith("#") and (len(names(i)) != fields or _filled(names(i)) < fields - 1):
            return False
        return bool(found(i)) or not numeric or (words > 0 and (not numbers or _years_or_names(names(i), numeric)))

    candidates = [i for i in top if is_wordy(i)]
    if not candidates:
        first = min(rows)
        return first if fields > 1 and rows[first] == [str(n) for n in range(fields)] else None  # pandas's default

    def merit(i: int) -> tuple[int, ...]:
        plain = not rows[i][0].startswith("#")
        # A data row with a stray word also looks like a header, but it follows data.
        after_data = any(j < i and j > candidates[0] and _census(rows[j], numeric)[0] for j in top[:50])
        is_units = _is_units(rows[i], numeric) and i != candidates[0]
        later = i if numeric and len(numeric) > 1 else -i
        return found(i), plain, not is_units, min(_filled(names(i)), fields), not after_data, later

    best = max(candidates, key=merit)
    return best if found(best) or not rows[best][0].startswith("#") or rows[best][0] == "#" else None


def _years_or_names(row: Row, numeric: list[int]) -> bool:
    """A header may have whole numbers among its names, such as years or wavelengths."""
    return all(cell.isdecimal() for cell in row if looks_numeric(cell)) and not any(
        cell[:1].isdigit() and not cell.isdecimal() for cell in row
    )


def _is_units(row: Row, numeric: list[int]) -> bool:
    cells = [row[i] for i in numeric if i < len(row) and row[i]]
    others = [cell for i, cell in enumerate(row) if cell and i not in numeric]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    if not cells or any(map(looks_numeric, cells)):
        return False
    # Dashes alone beside a name are a row of missing values.
    return 2 * units >= len(cells) and not (set(cells) == {"-"} and any(not _UNIT.fullmatch(c) for c in others))
