"""Decides each column's format from its tallies: what no single cell can say about how it is written."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import pyarrow as pa

from biasreport.data.columns.cells import Format
from biasreport.data.columns.dates import Clock, DateStyle, full_year, year_of
from biasreport.data.columns.identifiers import is_named_like_id
from biasreport.data.columns.levels import are_codes_like_na, case_carries_meaning
from biasreport.data.columns.missing_codes import ENOUGH_VALUES
from biasreport.data.columns.spelling import sure_winner
from biasreport.data.columns.tally import Tally, read_column
from biasreport.data.columns.units import is_currency
from biasreport.data.readers.table import ReadingNote, Table, reading_errors
from biasreport.spec.reading import Reading
from biasreport.text import listed

GLANCE_ROWS = 500
_HALF_A_CENTURY = 50
_A_NUMBER = Tally(numbers=1)

Seen = Sequence[dict[str, Tally]]  # for each table


@dataclass(frozen=True)
class Trained:
    """What a fitted model knows of a column, so that a few new rows are read as its training rows were."""

    unit: str = ""
    missing_codes: Sequence[float] = ()
    clock: Clock | None = None  # where it held times or durations
    case_sensitive: bool = False
    na_is_level: bool = False
    last_year: int | None = None  # where it had years of two digits
    span: tuple[float, float] | None = None  # of its numbers or days

    @classmethod
    def of(cls, form: Format, tally: Tally) -> "Trained":
        """Gives what is worth keeping of a training column's format."""
        years = [full_year(short, form.dates.last_year) for short in tally.date_clues.short_years]
        return cls(
            unit=form.unit,
            missing_codes=form.missing_codes,
            clock=form.dates.clock if form.holds_times else None,
            case_sensitive=form.case_sensitive,
            na_is_level=form.na_is_level and "NA" in tally.levels,
            last_year=(min(years) + max(years)) // 2 + _HALF_A_CENTURY if years else None,
        )


def glance(table: Table, positions: dict[str, int], reading: Reading, rows: int = GLANCE_ROWS) -> dict[str, Tally]:
    """Tallies a table's first rows."""
    numeric = {name for name in table.numeric - table.categorical if not is_named_like_id(name)}
    unknown = {name: position for name, position in positions.items() if name not in numeric}
    with reading_errors(table.label):
        batch = table.first_batch(list(unknown.values())) if unknown else []
        first = {name: cells[:rows] for name, cells in zip(unknown, batch, strict=False)}
        tallies = tally_columns(table, first, reading)
    return {name: tallies.get(name, _A_NUMBER) for name in positions if name in tallies or name in numeric}


def tally_columns(table: Table, columns: Mapping[str, pa.Array], reading: Reading) -> dict[str, Tally]:
    """Tallies some cells of a table's columns, in the formats that those cells suggest."""
    tallies = {}
    for name, cells in columns.items():
        form = Format(reading.missing, may_be_id=is_named_like_id(name), is_categorical=name in table.categorical)
        tallies[name] = read_column(cells, "number", form)[1]
    for name, form in choose_formats([table], reading, [tallies], columns)[0].items():
        if form.decimal != "." or form.unit:
            tallies[name] = read_column(columns[name], "number", form)[1]
    return tallies


class Polls:
    """Counts the votes for the decimal mark and the order of dates.

    A column's own values decide. If they cannot, the rest of its file does, and then the other files.
    """

    def __init__(self, tables: Sequence[Table], reading: Reading, seen: Seen) -> None:
        self._tables = tables
        self._reading = reading
        self._seen = seen
        self._files = [sum(map(_votes, tallies.values()), Counter[str]()) for tallies in seen]
        self._everything = sum(self._files, Counter[str]())

    def _circles(self, table: int, name: str) -> tuple[Counter[str], Counter[str], Counter[str]]:
        tally = self._seen[table].get(name)
        return _votes(tally) if tally else Counter(), self._files[table], self._everything

    def decimal(self, table: int, name: str) -> str | None:
        """Gives the column's decimal mark, or None if it is ambiguous."""
        source = self._tables[table]
        if mark := source.decimal or self._reading.decimal:
            return mark
        column, file, everything = self._circles(table, name)
        if mark := sure_winner(column) or sure_winner(file) or sure_winner(everything):
            # One mistyped 1,5 must not turn a column of 1.234 into thousands, against the rest of its file.
            other = "," if mark == "." else "."
            return None if column[f"{other}?"] and sure_winner(file - column) == other else mark
        return None if column[",?"] or (column[".?"] and source.semicolons) else "."

    def day_first(self, table: int, name: str) -> bool | None:
        """Tells whether the column's dates start with the day, or None if that is ambiguous."""
        if self._reading.dates:
            return self._reading.dates == "day_first"
        circles = self._circles(table, name)
        for votes in circles:
            if votes["day_first"] or votes["month_first"]:
                return votes["day_first"] >= votes["month_first"]
        return None if circles[0]["?"] else False


def _votes(tally: Tally) -> Counter[str]:
    return tally.votes + tally.date_clues.orders if tally.date_clues.orders else tally.votes


def whole_column(seen: Seen, name: str) -> Tally:
    """Gives the column's tally over all tables."""
    parts = [tallies[name] for tallies in seen if name in tallies]
    return reduce(operator.add, parts) if parts else Tally()


def choose_formats(
    tables: Sequence[Table],
    reading: Reading,
    seen: Seen,
    names: Iterable[str],
    trained: Mapping[str, Trained] | None = None,
) -> list[dict[str, Format]]:
    """Chooses each column's format in each table. In new rows, what a model was `trained` on comes first."""
    polls = Polls(tables, reading, seen)
    columns = {name: whole_column(seen, name) for name in names}
    codes_anywhere = {code for tally in columns.values() for code in tally.extremes.codes()}
    formats: list[dict[str, Format]] = [{} for _ in tables]
    for name, whole in columns.items():
        units = [tallies[name].unit if name in tallies else "" for tallies in seen]
        shared = _shared_format(whole, next(filter(None, units), ""), reading, codes_anywhere)
        if trained and name in trained:
            shared = _as_trained(shared, whole, trained[name])
        for table, own_unit in enumerate(units):
            formats[table][name] = replace(
                shared,
                decimal=polls.decimal(table, name) or ".",
                dates=replace(shared.dates, day_first=bool(polls.day_first(table, name))),
                unit_in_every_cell=bool(own_unit) and not is_currency(own_unit),
                may_be_id=is_named_like_id(name),
                is_categorical=name in tables[0].categorical,
            )
    return formats


def _shared_format(whole: Tally, unit: str, reading: Reading, codes_anywhere: set[float]) -> Format:
    """Gives what must be the same in every file, since the values would not compare otherwise."""
    clues = whole.date_clues
    return Format(
        missing=reading.missing,
        missing_codes=whole.extremes.codes(codes_anywhere),
        unit=unit,
        dates=DateStyle(last_year=clues.last_year, clock=clues.clock or "hours"),
        holds_times=clues.clock is not None and (whole.kind == "date" or "typed" in clues.clocks),
        case_sensitive=case_carries_meaning(whole.levels),
        na_is_level=are_codes_like_na(whole.levels.keys() - {"NA"}),
    )


def _as_trained(form: Format, new_rows: Tally, trained: Trained) -> Format:
    dates = replace(form.dates, last_year=trained.last_year or form.dates.last_year)
    codes = set(trained.missing_codes) if form.missing is None else set()
    if trained.span:
        extremes = new_rows.extremes
        # Someone who types a few rows may well ask about 999.
        has_many_rows = extremes.distinct >= ENOUGH_VALUES
        codes |= {code for code in extremes.widened(*trained.span).codes() if code < 0 or has_many_rows}
        if new_rows.date_clues.short_years:
            dates = replace(dates, last_year=year_of(sum(trained.span) / 2) + _HALF_A_CENTURY)
    if trained.clock == "minutes":
        dates = replace(dates, clock="minutes")
    return replace(
        form,
        missing_codes=tuple(sorted(codes)),
        unit=trained.unit or form.unit,
        dates=dates,
        holds_times=form.holds_times and trained.clock is not None,
        case_sensitive=trained.case_sensitive,
        na_is_level=trained.na_is_level,
    )


def notes_on_codes(formats: Mapping[str, Format]) -> Iterator[ReadingNote]:
    """Says which numbers of these columns were taken for gaps, and how to have them back."""
    columns = defaultdict(list)
    for name, form in formats.items():
        if form.missing_codes:
            columns[listed(f"{code:.15g}" for code in form.missing_codes)].append(name)
    if columns:
        found = "; ".join(f"{codes} in {listed(names)}" for codes, names in columns.items())
        yield ReadingNote("skipped", f"{found} left out as missing (`dataset.missing: []` keeps every number)")
