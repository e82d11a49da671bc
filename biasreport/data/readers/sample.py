"""The first lines of a text file, split into rows, and the delimiter that splits them best."""

import csv
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from biasreport.data.readers.records import split_lines
from biasreport.data.readers.shape import Row, cell_kind, is_value, typical_rows, usual_length
from biasreport.text import loosely

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}

STARTS_WITH_A_NUMBER = re.compile(r'\s*"?[-+]?[.,]?\d')

_ONE_COLUMN_WITH_COMMAS = re.compile(r"[^\W\d][^,;|\t\n]*(\n[-+]?(\d[\d.]*(,\d+)?|NA)?)+")
_NUMBERS_AND_SPACES = re.compile(r"[-+]?\d+(\s+[-+]?\d+)+")
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_GAP_BEFORE_A_NAME = re.compile(r"\s+(?![\s(\[])")  # so that `Time (s)` stays whole
_JUDGED_COLUMNS = 50

# A delimiter's merit is 1 for equally long rows of words, and 2 for such rows of numbers. These adjust it.
_SPACES_DISCOUNT = 0.8  # spaces are also found within values
_ONE_COLUMN = {"date": 1.3, "quantity": 1.3, "number": 1.0, "word": 0.5, "gap": 0.5}
_BONUS_FOR_WANTED_NAMES = 1.0
_BONUS_FOR_ANY_NAMES = 0.4
_BONUS_FOR_DECIMAL_COMMAS = 0.6
_CONVINCING = 1.95  # then neither spaces nor a single column are tried


@dataclass(frozen=True)
class Sample:
    """Rows of trimmed cells, none of them blank."""

    delimiter: str
    rows: list[Row]
    starts: list[int]  # how many lines precede each row
    ends: list[int]  # and how many precede what follows it


def split_sample(text: str, delimiter: str) -> Sample:
    """Splits lines leniently: whatever is wrong with the table's own rows is reported when they are read."""
    lines = text.split("\n")
    sample = Sample(delimiter, [], [], [])
    offset = 0
    while offset < len(lines):
        offset = _split_from(lines, offset, delimiter, sample)
    if delimiter == " " and sample.rows:
        _join_spaced_names(sample, lines)
    return sample


def _split_from(lines: list[str], offset: int, delimiter: str, sample: Sample) -> int:
    """Adds rows to the sample up to a stray quote, which it removes. Returns the line from which to go on."""
    reader = split_lines("\n".join(lines[offset:]), delimiter)
    start = offset
    try:
        for cells in reader:
            end = offset + reader.line_num
            if end > start + 1 and _swallows_rows(lines[start:end], delimiter):
                lines[start] = lines[start].replace('"', "")
                return start
            row = [cell.strip() for cell in cells]
            if row[:1] == ["#"] and not delimiter.isspace():  # no comment, but the heading of row numbers
                row[0] = ""
            if any(row):
                sample.rows.append(row)
                sample.starts.append(start)
                sample.ends.append(end)
            start = end
    except csv.Error:  # a field too long for any table
        return start + 1
    return len(lines)


def _swallows_rows(lines: Sequence[str], delimiter: str) -> bool:
    """Tells whether a quote in a comment or a title ran on into the table. A name on two lines does not."""
    if '"' not in lines[0]:
        return False
    if lines[0].startswith(("#", "%")):
        return True
    try:
        list(split_lines("\n".join(lines), delimiter, strict=True))
    except csv.Error:  # it ended at a quote that opens another value
        return True
    unquoted = (line.split(delimiter) for line in lines[1:] if '"' not in line)
    return any(len(cells) > 1 and any(cell_kind(cell.strip()) == "number" for cell in cells) for cells in unquoted)


def _join_spaced_names(sample: Sample, lines: list[str]) -> None:
    """Between spaces, names such as `Flow rate` show by the wider gaps around them."""
    fields = usual_length(typical_rows(sample.rows))
    for n, row in enumerate(sample.rows):
        if len(row) > fields and not is_value(row[0]) and row[0] not in ("#", "%", "//", ";", "!"):
            for gap in (_WIDE_GAP, _GAP_BEFORE_A_NAME):
                names = gap.split(lines[sample.starts[n]].strip())
                if len(names) == fields:
                    sample.rows[n] = [name.strip('" ') for name in names]
                    break


def choose_delimiter(text: str, wanted: Collection[str]) -> str:
    """Chooses the delimiter that makes the most regular table of the text, with the `wanted` names if it can."""
    if "," in text and _ONE_COLUMN_WITH_COMMAS.fullmatch(text):
        return ";"
    names = {loosely(name) for name in wanted if not name.isdecimal()}
    present = [each for each in DELIMITERS if each in text]
    absent = [each for each in ",;\t|" if each not in text]  # any of them leaves one column
    merits = {each: _merit(split_sample(text, each).rows, each, names) for each in present if each != " "}
    if max(merits.values(), default=0) < _CONVINCING:
        for each in absent[:1] + ([" "] if " " in present else []):
            merits[each] = _merit(split_sample(text, each).rows, each, names)
    return max(merits, key=lambda each: merits[each])


def _merit(rows: list[Row], delimiter: str, names: set[str]) -> float:
    if not rows:
        return 0
    typical = typical_rows(rows)
    fields = usual_length(typical)
    regular = [row for row in typical if len(row) == fields]
    cells = [cell for row in regular for cell in row[:_JUDGED_COLUMNS] if cell]
    if fields == 1:
        merit = sum(_ONE_COLUMN[cell_kind(cell)] for cell in cells) / len(cells)
    else:
        flaws = sum(_flaws(cell, delimiter) for cell in cells)
        merit = len(regular) / len(typical) * (2 - flaws / max(len(cells), 1))
    if delimiter == " ":
        merit *= _SPACES_DISCOUNT
    if names and _has_names(rows, fields, names):
        merit += _BONUS_FOR_WANTED_NAMES
    elif fields > 1 and any(map(is_value, regular[0])) and _has_any_names(rows, regular[0]):
        merit += _BONUS_FOR_ANY_NAMES
    if delimiter != "," and _has_decimal_commas(regular):
        merit += _BONUS_FOR_DECIMAL_COMMAS
    return merit


def _flaws(cell: str, delimiter: str) -> int:
    """Counts one for a word, and two for a cell that another delimiter would have split."""
    if delimiter == "," and _NUMBERS_AND_SPACES.fullmatch(cell):  # the middle of `1,25 6,5`
        return 2
    if cell_kind(cell) == "number":
        return 0
    others = "\t;,|" if delimiter == " " else "\t;|"
    return 2 if any(other in cell for other in others) else 1


def _has_names(rows: list[Row], fields: int, names: set[str]) -> bool:
    """Tells whether a row of the usual length holds all these names, above the first that starts with a number."""
    above = takewhile(
        lambda row: not STARTS_WITH_A_NUMBER.match(row[0]) or row is rows[0],
        (row for row in rows if len(row) == fields),
    )
    return any(names <= set(map(loosely, row)) for row in above)


def _has_any_names(rows: list[Row], typical: Row) -> bool:
    """Tells whether the rows like this one lead up to a row of as many words."""
    for row in reversed(rows[: rows.index(typical)]):
        if len(row) != len(typical):
            return False
        if not any(map(is_value, row)):
            return True
    return False


def _has_decimal_commas(rows: list[Row]) -> bool:
    """Tells whether every comma is inside a number. One in a row says little, since `Site 1,5` is a name and a 5."""
    with_comma = [cell for row in rows for cell in row[:_JUDGED_COLUMNS] if "," in cell]
    return len(with_comma) > len(rows) and all(cell_kind(cell) in ("number", "quantity") for cell in with_comma)
