"""Workbooks (xlsx, xls, ods). A sheet is written out as text, so that one reader finds the table in both."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import time, timedelta
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from biasreport.data.columns.spelling import UNCALCULATED
from biasreport.data.readers.delimited import SAMPLE_LINES, read_text
from biasreport.data.readers.shape import FEWEST_ROWS, cell_kind
from biasreport.data.readers.sheet_marks import Place, SheetMarks, read_marks
from biasreport.data.readers.sheet_signs import negative_numbers
from biasreport.data.readers.sheet_text import sheet_as_text
from biasreport.data.readers.table import BYTES_A_CELL, ReadingNote, Table
from biasreport.data.readers.text_chunks import TextSource
from biasreport.errors import InputError, ReadingError
from biasreport.spec.reading import Reading
from biasreport.text import counted, listed, loosely

Grid = list[list[Any]]  # rows of equal length, from cell A1, with "" for an empty cell

_NUMERIC = ("number", "quantity")


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, as its user sees it."""

    name: str
    rows: Grid
    marks: SheetMarks


def open_sheet(path: Path, reading: Reading, wanted: Sequence[str]) -> Table:
    """Opens the table in the sheet that `reading` names, or else in the first visible one with data."""
    with path.open("rb") as file:
        try:
            book = CalamineWorkbook.from_filelike(file)
        except CalamineError:
            raise InputError(
                f"{path}: this is a damaged or password-protected workbook, or a zip archive. "
                "Save it again without a password, or unpack it."
            ) from None
        sheet = _first_with_data(book, path, _sheet_names(book, path, reading.sheet))
    rows = _within_lines(sheet.rows, reading) if reading.lines else sheet.rows
    text, decimal = sheet_as_text(rows, reading.decimal, sheet.marks.date_systems)
    as_text = reading.model_copy(update={"delimiter": "\t", "decimal": decimal})
    table = read_text(f"{path}, sheet {sheet.name}", TextSource(text.encode()), as_text, wanted, line_word="row")
    notes = [ReadingNote("format", f"sheet {sheet.name}"), *table.notes]
    if hidden_rows := sheet.marks.hidden_rows:
        notes.append(ReadingNote("skipped", f"{counted(hidden_rows, 'hidden row')} read like the others"))
    return replace(table, size=BYTES_A_CELL * len(rows) * len(table.names), notes=notes)


def _within_lines(rows: Grid, reading: Reading) -> Grid:
    """Other tables must not decide how this one's columns are read, or how many it has."""
    own = rows[reading.lines_above : reading.last_line]
    width = max((n for row in own for n, cell in enumerate(row, 1) if cell != ""), default=1)
    return [[""] * width] * min(reading.lines_above, len(rows)) + [row[:width] for row in own]


def _sheet_names(book: CalamineWorkbook, path: Path, wanted: str | None) -> list[str]:
    """Gives the sheets to look in. A hidden one is read only when it is asked for."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    by_name = [name for name in names if loosely(name) == loosely(wanted)]
    by_position = [name for position, name in enumerate(names, 1) if str(position) == wanted]
    if not by_name and not by_position:
        raise InputError(f"{path} has no sheet {wanted!r}. Its sheets are: {listed(names)}", ("dataset", "sheet"))
    return by_name or by_position


def _first_with_data(book: CalamineWorkbook, path: Path, names: list[str]) -> Sheet:
    fallback = None
    for name in names:
        sheet = _load(book, path, name)
        rows = sheet.rows
        numeric = [row for row in rows[:SAMPLE_LINES] if any(cell_kind(str(cell)) in _NUMERIC for cell in row)]
        if sum(sum(cell != "" for cell in row) > 1 for row in numeric) >= FEWEST_ROWS:  # more than a sheet of notes
            return sheet
        if rows and (fallback is None or numeric):
            fallback = sheet
    if fallback is None:
        raise ReadingError(f"{path}: there is no data in {listed(names)}. Check the workbook, or `dataset.sheet`.")
    return fallback


def _load(book: CalamineWorkbook, path: Path, name: str) -> Sheet:
    with ThreadPoolExecutor(1) as pool:  # both readers unpack the sheet, and neither holds Python up meanwhile
        reading_marks = pool.submit(read_marks, path, name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows: Grid = sheet.to_python(skip_empty_area=False)
        marks = reading_marks.result()
    if marks is None:
        marks = SheetMarks(merged=book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges)
        if any(isinstance(cell, time) for row in rows for cell in row):
            marks.negative = negative_numbers(path, name)
    if marks.uncalculated:
        _extend(rows, marks.uncalculated)
    for row, column in marks.uncalculated:
        rows[row][column] = UNCALCULATED
    for (row, column), days in marks.negative.items():
        if isinstance(rows[row][column], time):  # calamine has turned -6:00 into 18:00
            rows[row][column] = timedelta(days=days)
    for first, last in marks.merged:
        _fill(rows, first, last)
    return Sheet(name, rows, marks)


def _extend(rows: Grid, places: Sequence[Place]) -> None:
    """Makes room for these cells, which may lie beyond the last value."""
    width = max(len(rows[0]) if rows else 0, 1 + max(column for _, column in places))
    rows += [[] for _ in range(len(rows), 1 + max(row for row, _ in places))]
    for row in rows:
        row += [""] * (width - len(row))


def _fill(rows: Grid, first: Place, last: Place) -> None:
    """Gives every cell of a merged range its value. A text that is alone in its row stays a title or a note."""
    top, left = first
    bottom, right = last
    if top >= len(rows) or left >= len(rows[top]):
        return
    value = rows[top][left]
    is_alone = sum(cell != "" for cell in rows[top]) == 1
    if isinstance(value, str) and is_alone and right > left:
        return
    for row in rows[top : bottom + 1]:
        width = len(row[left : right + 1])
        row[left : left + width] = [value] * width
