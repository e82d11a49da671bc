"""What a column holds, counted over all its rows, and the kind of column that makes it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells, spelling
from biasreport.data.columns.dates import CLOCK_SHAPES, NO_CLUES, DateClues, looks_like_date
from biasreport.data.columns.levels import are_numbered_codes, case_carries_meaning
from biasreport.data.columns.missing_codes import NO_EXTREMES, Extremes
from biasreport.data.columns.units import column_unit, split_unit

Kind = Literal["number", "category", "date", "text", "remarks", "empty"]

TEXT_KINDS = ("category", "text", "remarks")
MOST_AUTOMATIC_LEVELS = 50
_LEVELS_THAT_ALWAYS_PASS = 4
_GAPS_FOR_EACH_REMARK = 4
_NEARLY_ALL = 0.9  # of an ID's values are distinct
_MOST_VOTERS = 300  # cells of a batch that are asked for their decimal mark, or whether they are dates
_FIRST_VOTERS = 20
_DECISIVE_VOTES = 5
_MOST_UNITS = 50  # a column of addresses has a "unit" for each street


@dataclass
class Tally:
    """Counts of what the cells of a column are, from which its kind and its format follow."""

    numbers: int = 0
    words: int = 0
    gaps: int = 0
    gaps_or_levels: int = 0  # such as None: missing among numbers, and levels among words
    is_categorical: bool = False  # by its format, whatever it holds
    distinct_ids: int = 0  # summed over the batches without fractions, in a column that may be an ID
    variety: int = 0  # in the batch where it is greatest: distinct numbers less distinct words
    dated: int = 0  # of the words looked at: dates less other words
    levels: Counter[str] = field(default_factory=Counter)  # only the first thousands
    votes: Counter[str] = field(default_factory=Counter)  # for the decimal mark
    units: Counter[str] = field(default_factory=Counter)
    distinct_with_unit: int = 0  # in the batch where it is greatest
    date_clues: DateClues = NO_CLUES
    extremes: Extremes = NO_EXTREMES
    first_number: float | None = None

    def __add__(self, later: "Tally") -> "Tally":
        return Tally(
            numbers=self.numbers + later.numbers,
            words=self.words + later.words,
            gaps=self.gaps + later.gaps,
            gaps_or_levels=self.gaps_or_levels + later.gaps_or_levels,
            is_categorical=self.is_categorical or later.is_categorical,
            distinct_ids=self.distinct_ids + later.distinct_ids,
            variety=max(self.variety, later.variety),
            dated=self.dated + later.dated,
            levels=self.levels + later.levels if len(self.levels) <= cells.MOST_LABELS else self.levels,
            votes=self.votes + later.votes,
            units=Counter(dict((self.units + later.units).most_common(_MOST_UNITS))),
            distinct_with_unit=max(self.distinct_with_unit, later.distinct_with_unit),
            date_clues=self.date_clues + later.date_clues,
            extremes=self.extremes + later.extremes,
            first_number=later.first_number if self.first_number is None else self.first_number,
        )

    @property
    def filled(self) -> int:
        """Tells how many cells hold a value."""
        return self.numbers + self.words

    @property
    def unit(self) -> str:
        """Gives the unit or currency that the column's numbers carry, or ""."""
        return column_unit(self.units, self.filled, self.distinct_with_unit)

    @property
    def distinct_levels(self) -> int:
        """Tells how many levels the column has: exact up to `MOST_LEVELS`, and one more than that for any beyond."""
        return min(len(self.spellings()), cells.MOST_LEVELS + 1)

    @property
    def is_id(self) -> bool:
        """An ID is named like one, and holds whole numbers or text that are nearly all distinct."""
        return self.distinct_ids >= _NEARLY_ALL * self.filled > 0

    @property
    def numbers_may_be_dates(self) -> bool:
        """Tells whether they look like 20240131, or like a spreadsheet's 45322."""
        return self.first_number is not None and looks_like_date(f"{self.first_number:.15g}")

    @property
    def kind(self) -> Kind:
        """Gives the kind of column that these cells make."""
        if not self.filled:
            return "empty"
        with_level = self.filled + self.gaps_or_levels
        most_levels = min(MOST_AUTOMATIC_LEVELS, max(_LEVELS_THAT_ALWAYS_PASS, with_level / 2))
        if self._holds_numbers and not self.is_categorical and not self._holds_codes(most_levels):
            return "number"
        if self.dated > 0:
            return "date"
        if self.gaps > _GAPS_FOR_EACH_REMARK * with_level:
            return "remarks"
        return "text" if self.distinct_levels > most_levels else "category"

    @property
    def _holds_numbers(self) -> bool:
        """A few words among numbers, or one word many times over, are strays in a numeric column."""
        has_units = bool(self.unit) and 2 * self.units.total() >= self.filled
        return self.numbers >= self.words or self.variety > 0 or has_units or spelling.UNCALCULATED in self.levels

    def _holds_codes(self, most_levels: float) -> bool:
        return are_numbered_codes(self.levels, self.units) and self.distinct_levels <= most_levels

    def spellings(self) -> dict[float, str]:
        """Gives each level's code, and its most common spelling."""
        case_sensitive = case_carries_meaning(self.levels)
        rarest_first = sorted(self.levels, key=lambda label: (-self.levels[label], label), reverse=True)
        return {spelling.level_code(label, case_sensitive=case_sensitive): label for label in rarest_first}


def add_tallies(total: dict[str, Tally], later: Mapping[str, Tally]) -> None:
    """Adds the tallies of later rows to the total, column by column."""
    for name, tally in later.items():
        total[name] = total[name] + tally if name in total else tally


def read_column(column: pa.Array, kind: Kind, form: cells.Format) -> tuple[cells.Parsed, Tally]:
    """Reads cells as the kind that they are thought to be, and counts what they turn out to be."""
    is_duration = pa.types.is_duration(column.type)
    tally = None
    if kind == "date" or (not is_duration and (form.holds_times or pa.types.is_temporal(column.type))):
        parsed = cells.dates(column, form)
        tally = _tally_dates(column, parsed)
    if tally is None:
        as_numbers = cells.numbers(column, form)
        tally = _tally_numbers(column, as_numbers, form)
        if kind != "date":
            parsed = cells.without(as_numbers, list(form.missing_codes), column)
    if is_duration or pa.types.is_time(column.type):
        tally.date_clues = DateClues(clocks=frozenset({"typed"}))
    tally.is_categorical = form.is_categorical
    if kind == "category":
        parsed, tally.levels = cells.levels(column, form)
    elif form.is_categorical:
        tally.levels = cells.levels(column, form)[1]
    return parsed, tally


def _tally_dates(column: pa.Array, parsed: cells.Parsed) -> Tally | None:
    """Gives None if most of the cells are no dates."""
    found = int(np.isfinite(parsed.values).sum())
    if found < len(parsed.strays):
        return None
    tally = Tally(words=found + len(parsed.strays), dated=min(found, _MOST_VOTERS))
    if not pa.types.is_temporal(column.type):
        tally.date_clues = _date_clues(cells.texts(column))
    return tally


def _date_clues(written: pa.Array) -> DateClues:
    import pyarrow.compute as pc

    unclear = written.filter(pc.invert(pc.match_substring_regex(written, r"^\s*\d{4}[-/.]")))
    if not len(unclear):
        return NO_CLUES
    are_times = pc.match_substring_regex(unclear, r"^\s*-?\d+(:| day)")
    times = unclear.filter(are_times)
    clocks = frozenset(shape for shape, pattern in CLOCK_SHAPES.items() if cells.matches(times, pattern).any())
    days = pc.replace_substring_regex(unclear.filter(pc.invert(are_times)), r"[ T,]+\d+:\d\d.*", "")
    return DateClues.of([day.strip() for day in days.unique().to_pylist()], clocks)


def _tally_numbers(column: pa.Array, parsed: cells.Parsed, form: cells.Format) -> Tally:
    is_missing = np.isnan(parsed.values)
    numbers = len(column) - int(is_missing.sum())
    words = len(parsed.strays)
    gaps = len(column) - numbers - words - parsed.gaps_or_levels
    tally = Tally(numbers, words, gaps, parsed.gaps_or_levels, distinct_with_unit=parsed.distinct_with_unit)
    tally.units = parsed.units
    tally.first_number = float(parsed.values[is_missing.argmin()]) if numbers else None
    if form.missing is None and numbers and not form.is_categorical:
        tally.extremes = Extremes.of(parsed.values)
    if not cells.is_number_type(column):
        tally.votes = _decimal_votes(cells.texts(column), with_units=bool(tally.unit))
    if form.may_be_id and tally.filled and not (np.floor(parsed.values) < parsed.values).any():
        import pyarrow.compute as pc

        tally.distinct_ids = pc.count_distinct(column).as_py()
    if words:
        _count_words(column, form, parsed, tally)
    return tally


def _count_words(column: pa.Array, form: cells.Format, as_numbers: cells.Parsed, tally: Tally) -> None:
    labels, index = cells.distinct(column)
    words = np.flatnonzero(np.bincount(index[as_numbers.strays]))
    distinct_numbers = int(np.count_nonzero(np.bincount(index[~np.isnan(as_numbers.values)])))
    tally.variety = distinct_numbers - len(words)
    voters = words[:: len(words) // _MOST_VOTERS + 1].tolist()
    dates = sum(looks_like_date(labels[n].as_py()) for n in voters)
    tally.dated = dates - (len(voters) - dates)
    if tally.dated > 0:
        tally.date_clues = _date_clues(labels)
    tally.levels = cells.levels(labels[: cells.MOST_LABELS], form)[1]


def _decimal_votes(written: pa.Array, *, with_units: bool) -> Counter[str]:
    def poll(voters: pa.Array) -> Counter[str]:
        values = (text or "" for text in voters.to_pylist())
        return Counter(spelling.decimal_vote(split_unit(text)[0] if with_units else text) for text in values)

    votes = poll(written[:_FIRST_VOTERS])
    if votes["."] + votes[","] >= _DECISIVE_VOTES:
        return votes
    import pyarrow.compute as pc

    marked = written.filter(pc.match_substring_regex(written, "[.,]"))
    return poll(marked[:: len(marked) // _MOST_VOTERS + 1])
