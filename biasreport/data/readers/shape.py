"""What the rows of data in a sample look like, and so what any other row is: a title, a comment, names or units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from biasreport.data.columns.dates import looks_like_date
from biasreport.data.columns.spelling import MISSING_NUMBER, UNCALCULATED, is_plain_number, read_any_number
from biasreport.data.columns.units import is_currency, may_head_a_column, split_unit

Row = list[str]
CellKind = Literal["gap", "number", "quantity", "date", "word"]

FEWEST_ROWS = 3  # that make a table, rather than a coincidence
_JUDGED_ROWS = 40
_MAY_BE_A_VALUE = re.compile(r"\D{0,24}\d.{0,40}$|[-+]?(inf|∞)", re.IGNORECASE)
_COMMENT = re.compile(r"[#%](?! of )|//|[;!]", re.IGNORECASE)  # not a name such as `# of rooms`


def cell_kind(cell: str) -> CellKind:
    """Gives what a cell holds, taken alone. A quantity is a number with a unit."""
    if cell.lower() in MISSING_NUMBER:
        return "gap"
    if cell == UNCALCULATED or is_plain_number(cell):
        return "number"
    if not _MAY_BE_A_VALUE.match(cell):
        return "word"
    number, unit = split_unit(cell)
    if read_any_number(number) is not None:
        return "quantity" if unit and not is_currency(unit) else "number"
    return "date" if looks_like_date(cell) else "word"


def is_value(cell: str) -> bool:
    """Tells whether the cell holds a number, a quantity or a date."""
    return cell_kind(cell) not in ("gap", "word")


def has_comment_mark(row: Row) -> bool:
    """Tells whether the row starts as a comment does. So may a row of data, with `#7`."""
    return bool(_COMMENT.match(row[0])) and cell_kind(row[0]) == "word"


def is_rule(row: Row) -> bool:
    """Tells whether this is the line under the header of a Markdown or SQL table."""
    return max(map(len, row)) >= 3 and not "".join(row).strip("-=+:")


def usual_length(rows: Sequence[Row]) -> int:
    """Finds the most common number of fields. Of equally common ones it takes the last, since titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def typical_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """Gives some rows from the table itself, however long the comments and settings above it are. None may be blank."""
    unmarked = [row for row in rows if not has_comment_mark(row)]
    if any(any(map(is_value, row)) for row in unmarked[-_JUDGED_ROWS:]) or not has_comment_mark(rows[-1]):
        rows = unmarked
    # Settings are a name and a value. Rows with more to them are the table, if they stand together.
    rows = rows[_first_under_names(rows) :]
    rich = [n for n, row in enumerate(rows) if _is_richer_than_a_setting(row)]
    lower = rich[len(rich) // 2 :][-_JUDGED_ROWS:]
    if len(rich) >= FEWEST_ROWS and lower[-1] - lower[0] < 2 * len(lower):
        return [rows[n] for n in rich[-max(len(lower), FEWEST_ROWS) :]]
    return rows[len(rows) // 2 :][-_JUDGED_ROWS:]


def _first_under_names(rows: Sequence[Row]) -> int:
    """Tells where rich rows first follow a row of as many names, or 0."""
    for n, row in enumerate(rows[:-FEWEST_ROWS]):
        if is_value(row[0]):  # the table has begun
            break
        below = rows[n + 1 : n + 1 + FEWEST_ROWS]
        is_names = sum(map(bool, row)) > 1 and not any(map(is_value, row))
        fits = is_names and all(len(each) == len(row) and any(map(is_value, each)) for each in below)
        if fits and any(map(_is_richer_than_a_setting, below)):
            return n + 1
    return 0


def _is_richer_than_a_setting(row: Row) -> bool:
    values = (cell for cell in row if is_value(cell))
    return is_value(row[0]) or (next(values, None) is not None and next(values, None) is not None)


@dataclass(frozen=True)
class RowShape:
    """How many fields a row of data has, and which of them hold values rather than words."""

    fields: int
    kinds: dict[int, CellKind]  # by position: number, quantity or date

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "RowShape":
        """Gives the shape of the table among these rows."""
        typical = typical_rows(rows)
        fields = usual_length(typical)
        kinds: dict[int, CellKind] = {}
        for position, column in enumerate(zip(*(row for row in typical if len(row) == fields), strict=True)):
            counts = Counter(map(cell_kind, column))
            filled = len(column) - counts["gap"]
            choices: tuple[CellKind, ...] = ("number", "quantity", "date")
            kind = max(choices, key=lambda each: counts[each])
            if filled and 2 * counts[kind] >= filled:
                kinds[position] = kind
        return cls(fields, kinds)

    @property
    def numeric(self) -> list[int]:
        """Gives the positions of the columns of numbers, with or without a unit."""
        return [position for position, kind in self.kinds.items() if kind != "date"]

    def values_and_words(self, row: Row) -> tuple[list[str], list[str]]:
        """Gives what the row has in the columns of values: the cells that belong there, and those that do not."""
        values, words = [], []
        for position, expected in self.kinds.items():
            found = cell_kind(row[position]) if position < len(row) else "gap"
            if found in (expected, "number"):
                values.append(row[position])
            elif found != "gap":
                words.append(row[position])
        return values, words

    def is_data(self, row: Row) -> bool:
        """Tells whether the row is plainly one of data. A row with many gaps, or a typing error, is not."""
        values, words = self.values_and_words(row)
        is_setting = row[0].endswith(":")
        fits = len(row) >= self.fields and not any(row[self.fields :])
        return fits and 2 * len(values) > len(self.kinds) and not words and not is_setting

    def is_comment(self, row: Row) -> bool:
        """Tells whether the row is a comment, which may still hold the names."""
        return has_comment_mark(row) and not self.is_data(row)

    def is_remark(self, row: Row) -> bool:
        """Tells whether the row is a comment beyond doubt, so that it can be skipped next to the data."""
        has_no_values = bool(self.kinds) and not self.values_and_words(row)[0]
        return has_comment_mark(row) and (0 in self.kinds or has_no_values)

    def is_title(self, row: Row) -> bool:
        """Tells whether the row is a lone text, or a setting that cannot be one of the table's rows."""
        if self.is_data(row) or cell_kind(row[0]) != "word":
            return False
        is_lone = self.fields > 1 and not any(row[1:])
        is_short_setting = 0 in self.kinds and len(row) < self.fields and any(map(is_value, row))
        is_padded_setting = self.fields > 2 and bool(self.kinds) and min(self.kinds) > 1 and not any(row[2:])
        return is_lone or is_short_setting or is_padded_setting

    def is_wordy(self, row: Row) -> bool:
        """Tells whether the row could be a header, whatever its words are."""
        values, words = self.values_and_words(row)
        return not values and (bool(words) or not self.kinds) and not is_rule(row) and not self.is_title(row)

    def is_units(self, row: Row) -> bool:
        """Tells whether the row gives units, with a dash or a 1 for none. Dashes beside a name are missing values."""
        values, words = self.values_and_words(row)
        if set(values) - {"1"} or (values and len(words) < 2):
            return False
        cells = [row[position] for position in self.numeric if position < len(row) and row[position] not in ("", "1")]
        if set(cells) == {"-"}:
            cells = [cell for cell in row if cell]
        units = sum(map(may_head_a_column, cells))
        return bool(cells) and (2 * units >= len(cells) if words else units == len(cells))
