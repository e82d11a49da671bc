"""The names of the columns, from a header that is a comment, has two rows, or consists of numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from biasreport.data.columns.spelling import read_any_number
from biasreport.data.readers.shape import Row, RowShape, cell_kind, has_comment_mark
from biasreport.data.readers.table import numbered_repeats
from biasreport.text import loosely

_UNNAMED = re.compile(r"Unnamed: \d+(_level_\d+)?")  # as pandas writes a blank name
_PROSE = re.compile(r"\b(the|of|by|and|is|are|was|from|with|for|against|versus|vs|this|to|on)\b|[.:]$", re.IGNORECASE)
_RECENT_YEAR = re.compile(r"(1[89]|20)[0-9][0-9]")
_DIGIT = re.compile(r"\d")

SMALLEST_NUMERIC_NAME = 100  # below years and wavelengths, a number in a spec is a position
_FEWEST_TO_COMPARE = 4  # rows under a row of numbers, or numbers along it


def count_found(names: Sequence[str], expected: set[str]) -> int:
    """Tells how many of the expected names, each in its loose form, are among these."""
    return len(expected.intersection(map(loosely, numbered_repeats(names))))


def names_in(row: Row, shape: RowShape, expected: set[str]) -> Row:
    """Gives the row as names. NumPy writes a header as `# x,y`, but in `#,x,y` the # stands over row numbers."""
    if has_comment_mark(row):
        unmarked = row[0].lstrip("#%/;! ")
        if not unmarked and len(row) > shape.fields:
            row = row[1:]
        elif not row[0].startswith("%") or loosely(unmarked) in expected:  # but `% fat` is a name
            row = [unmarked, *row[1:]]
    return ["" if _UNNAMED.fullmatch(name) else name for name in row]


def is_prose(names: Row, shape: RowShape, expected: set[str]) -> bool:
    """Tells whether the words of a comment are a remark, rather than one name for each column."""
    if len(names) != shape.fields:
        return True
    if count_found(names, expected):  # then a name such as `year of birth` may be meant
        return any(_PROSE.fullmatch(name) and loosely(name) not in expected for name in names)
    return any(map(_PROSE.search, names))


def join_two_rows(upper: Row, lower: Row, own: Row, expected: set[str]) -> Row:
    """Gives one name for each column. `own` is the row that counts as the header; the other tells its repeats apart."""
    width = max(len(upper), len(lower))
    upper, lower, own = ([*row, *[""] * (width - len(row))] for row in (upper, lower, own))
    joined = []
    group = ""
    for above, below in zip(upper, lower, strict=True):
        group = above or (group if below else "")  # a group's name stands over its first column only
        joined.append(below if group == below else f"{group} {below}".strip())
    uses = Counter(own)
    mended = [name if name and uses[name] == 1 else both for name, both in zip(own, joined, strict=True)]
    filled = [name or below or above for name, above, below in zip(own, upper, lower, strict=True)]
    return max([mended, filled, joined], key=lambda names: count_found(names, expected))


def may_name_groups(upper: Row, expected: set[str]) -> bool:
    """Tells whether a row just above the header may belong to it. A title or setting fills two cells at most."""
    has_names_further_on = any(upper[2:]) or not upper[0]
    is_one_merged_title = all(upper) and len(set(upper)) == 1
    return bool(count_found(upper, expected)) or (has_names_further_on and not is_one_merged_title)


def counts_the_columns(row: Row, below: Row) -> bool:
    """A row of numbers is surely a header if it is 0, 1, 2 after a blank, as pandas writes it, or rising years."""
    if len(row) > 2 and row == ["", *map(str, range(len(row) - 1))]:
        return True
    numbers = [cell for cell in row if cell_kind(cell) == "number"]
    are_years = 1 < len(numbers) < len(row) and all(map(_RECENT_YEAR.fullmatch, numbers))
    return are_years and numbers == sorted(set(numbers)) and not any(map(_RECENT_YEAR.fullmatch, below))


def may_be_names(row: Row, below: Sequence[Row], shape: RowShape) -> bool:
    """Tells whether a row of numbers differs from the rows below it, as a header of years or wavelengths would."""
    if len(row) > 1 and row == list(map(str, range(len(row)))) and not below[0][0].isdecimal():
        return True
    below = [each for each in below if len(each) >= shape.fields]
    positions = [n for n in shape.numeric if n < len(row) and read_any_number(row[n]) is not None]
    numbers = _numbers([row[n] for n in positions])
    has_label = 0 not in positions
    if len(below) < _FEWEST_TO_COMPARE or len(set(numbers)) < max(len(numbers), 1 if has_label else 2):
        return False
    apart = sum(_stands_apart(row[n], [each[n] for each in below]) for n in positions)
    if apart == len(positions) or (len(positions) >= _FEWEST_TO_COMPARE and 2 * apart >= len(positions)):
        return True
    if _are_evenly_spaced(numbers) and not _are_evenly_spaced(_numbers([below[0][n] for n in positions])):
        return True
    # Such as `well` over A1, A2, or a blank corner over dates.
    is_other_label = has_label and not _DIGIT.search(row[0]) and all(_DIGIT.search(each[0]) for each in below)
    is_blank_corner = not row[0] and all(each[0] for each in below)
    is_ordered = len(numbers) > 1 and numbers in (sorted(numbers), sorted(numbers, reverse=True))
    return (is_other_label or is_blank_corner) and is_ordered and all(number.is_integer() for number in numbers)


def _numbers(cells: Sequence[str]) -> list[float]:
    return [number for number in map(read_any_number, cells) if number is not None]


def _stands_apart(cell: str, column: Sequence[str]) -> bool:
    """Tells whether the cell is far outside the column's range, or a large whole number over fractions."""
    (number,) = _numbers([cell])
    others = _numbers(column)
    if not others or number <= 0:
        return False
    spread = max(others) - min(others)
    is_far = not min(others) - spread <= number <= max(others) + spread
    are_fractions = 2 * sum(each.is_integer() for each in others) < len(others)
    return is_far or (cell.isdecimal() and number >= SMALLEST_NUMERIC_NAME and are_fractions)


def _are_evenly_spaced(numbers: Sequence[float]) -> bool:
    steps = {f"{later - earlier:.6g}" for earlier, later in pairwise(numbers)}
    return len(numbers) >= _FEWEST_TO_COMPARE and len(steps) == 1
