"""Dates, times of day and durations. All of them become days, and dates count from 1970."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

from biasreport.formulas.operations import SECONDS_A_DAY
from biasreport.text import compiled

USUAL_LAST_YEAR = 2029  # as in Excel, years of two digits are from 1930 to 2029

Clock = Literal["hours", "minutes"]  # what the first number of 12:30 counts

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(_MONTHS, 1) for length in (3, 4, len(name))}

_CLOCK = r"""(?ix) (?:^(?P<minus>-)?|[ T,]+) (?P<first>\d{1,6}) :(?P<second>[0-5]\d) (?::(?P<third>[0-6]\d))?
    (?P<fraction>[.,]\d+)? \s? (?P<half>[ap]m)?$"""
_BEFORE_THE_COLON = 7  # characters at most: a sign or a space, and the hours
_SERIAL = r"[2-7]\d{4}([.,]\d+)?"  # a spreadsheet's number for a day from 1954 to 2119
_SERIAL_OF_EPOCH = 25569
_WHOLE_DAYS = r"(-?\d{1,6}) days?"  # as pandas and Python write a long duration
_YEAR = r"(?P<year>\d\d|\d{4})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NUMERIC_DATE = rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_YEAR}"
_MONTH_AND_YEAR = rf"(?i){_MONTH_NAME}[-,/' ]*{_YEAR}"
_ORDERED_DATES = [
    r"(?i)(?P<year>\d{4})[-/. ]?q(?P<quarter>[1-4])",
    r"(?i)q(?P<quarter>[1-4])[-/. ]+(?P<year>\d{4})",
    r"(?i)(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]{3})(?:[-/.](?P<day>\d\d?))?",
    rf"(?i)(?P<year>\d{{4}}) {_MONTH_NAME}(?: {_DAY})?",
    rf"(?i){_WEEKDAY}{_DAY}[-./ ]*{_MONTH_NAME}[-,/ ]*{_YEAR}",
    rf"(?i){_WEEKDAY}{_MONTH_NAME}[-, ]*{_DAY}[-, ]+{_YEAR}",
    _MONTH_AND_YEAR,
]

_LONGEST_STEP = 5  # between the years of a column that runs on past either end of that century
_FARTHEST_SHIFT = 40  # years by which such a column moves the century


@dataclass(frozen=True)
class DateStyle:
    """What one cell leaves open, and its column settles."""

    day_first: bool = False
    last_year: int = USUAL_LAST_YEAR  # a year of two digits lies in the hundred years up to this one
    clock: Clock = "hours"


def read_date(text: str, style: DateStyle) -> float | None:
    """Days since 1970 for a date, days for a time or a duration, and None for other text."""
    text = " ".join(text.split())
    if compiled(_SERIAL).fullmatch(text):
        return float(text.replace(",", ".")) - _SERIAL_OF_EPOCH
    if not text[:4].isdecimal():  # not ISO 8601
        return _read_day_and_clock(text, style)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _read_day_and_clock(text, style)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds() / SECONDS_A_DAY


def looks_like_date(text: str) -> bool:
    """Tells whether the text is a date, a time or a duration in any style."""
    return any(read_date(text, DateStyle(day_first=day_first)) is not None for day_first in (True, False))


def _read_day_and_clock(text: str, style: DateStyle) -> float | None:
    colon = text.find(":")
    clock = compiled(_CLOCK).search(text, max(colon - _BEFORE_THE_COLON, 0)) if colon >= 0 else None
    if not clock:
        return _read_day(text, style.day_first, style.last_year)
    if not clock.start():
        return _seconds(clock, style.clock) / SECONDS_A_DAY
    day = _read_day(text[: clock.start()].rstrip(", "), style.day_first, style.last_year)
    return None if day is None else day + _seconds(clock, "hours") / SECONDS_A_DAY


def _seconds(clock: re.Match[str], first_counts: Clock) -> float:
    first = int(clock["first"])
    if clock["half"]:
        first = first % 12 + (12 if clock["half"].lower() == "pm" else 0)
    fraction = float("0" + (clock["fraction"] or "").replace(",", "."))
    seconds = 60 * first + int(clock["second"])
    if clock["third"]:
        seconds = 60 * seconds + int(clock["third"])
    elif clock["half"] or (first_counts == "hours" and not clock["fraction"]):
        seconds = 60 * seconds
    return -(seconds + fraction) if clock["minus"] else seconds + fraction


@lru_cache(maxsize=2**14)  # every moment of a day asks for it
def _read_day(text: str, day_first: bool, last_year: int) -> float | None:
    if found := compiled(_WHOLE_DAYS).fullmatch(text):
        return float(found[1])
    if found := compiled(_NUMERIC_DATE).fullmatch(text):
        day, month = found.group("first", "second") if day_first else found.group("second", "first")
    elif found := _match_ordered(text):
        parts = found.groupdict()
        day = parts.get("day") or "1"
        month = parts.get("month") or str(3 * int(parts["quarter"]) - 2)
    else:
        return None
    year = int(found["year"])
    if len(found["year"]) == 2:
        year = full_year(year, last_year)
    month_number = int(month) if month.isdecimal() else MONTH_NUMBERS.get(month.lower(), 0)
    try:
        return float((date(year, month_number, int(day)) - _EPOCH.date()).days)
    except ValueError:  # there is no such day
        return None


def _match_ordered(text: str) -> re.Match[str] | None:
    return next(filter(None, (compiled(pattern).fullmatch(text) for pattern in _ORDERED_DATES)), None)


def full_year(two_digits: int, last_year: int) -> int:
    """Gives the year that ends in these digits, in the century up to `last_year`."""
    return last_year - (last_year - two_digits) % 100


def year_of(days: float) -> int:
    """Gives the year, give or take a day, that lies so many days after the start of 1970."""
    return _EPOCH.year + int(days // 365.2425)


ClockShape = Literal["two_parts", "two_parts_past_23", "three_parts", "three_parts_early", "typed"]
# RE2 patterns, which Arrow tries on every cell.
CLOCK_SHAPES: dict[ClockShape, str] = {
    "two_parts": r"^\s*-?\d+:\d\d\s*$",
    "two_parts_past_23": r"^\s*-?(2[4-9]|[3-5]\d):\d\d\s*$",
    "three_parts": r"^\s*-?\d+(:\d\d:\d\d|:\d\d[.,]\d|:\d\d\s?[aApP]| days?)",
    "three_parts_early": r"^\s*-?(0?[0-2]:\d\d:\d\d|\d+:\d\d[.,]\d)",
}


@dataclass(frozen=True)
class DateClues:
    """What the cells of a column reveal of its `DateStyle`."""

    orders: Counter[str] = field(default_factory=Counter)  # day_first, month_first, or "?" for 01/02/2024
    short_years: frozenset[int] = frozenset()  # those written with two digits
    first_numbers: frozenset[int] = frozenset()  # of dates such as 24-01-31
    lone_months: frozenset[str] = frozenset()  # of dates such as Jan-20
    clocks: frozenset[ClockShape] = frozenset()  # of times without a date

    @classmethod
    def of(cls, days: Sequence[str], clocks: frozenset[ClockShape]) -> "DateClues":
        """Gathers the clues in these dates, which are given without their times of day."""
        numeric = [found for day in days if (found := compiled(_NUMERIC_DATE).fullmatch(day))]
        short = [found for found in [*numeric, *map(_match_ordered, days)] if found and len(found["year"]) == 2]
        return cls(
            orders=Counter(map(_order_of, numeric)),
            short_years=frozenset(int(found["year"]) for found in short),
            first_numbers=frozenset(int(found["first"]) for found in numeric if len(found["year"]) == 2),
            lone_months=frozenset(found["month"].lower() for found in short if found.re.pattern == _MONTH_AND_YEAR),
            clocks=clocks,
        )

    def __add__(self, later: "DateClues") -> "DateClues":
        return DateClues(
            self.orders + later.orders,
            self.short_years | later.short_years,
            self.first_numbers | later.first_numbers,
            self.lone_months | later.lone_months,
            self.clocks | later.clocks,
        )

    @property
    def clock(self) -> Clock | None:
        """Tells how times are read, if there are any. A stopwatch drops its hours; 8:30 beside 8:30:15 does not."""
        if not self.clocks:
            return None
        has_passed_an_hour = {"three_parts", "two_parts_past_23"} <= self.clocks or "three_parts_early" in self.clocks
        return "minutes" if "two_parts" in self.clocks and has_passed_an_hour else "hours"

    @property
    def last_year(self) -> int:
        """Finds where the century of two-digit years ends. It moves so as not to cut a run, forwards if it can."""
        if not self.short_years:
            return USUAL_LAST_YEAR
        later = range(USUAL_LAST_YEAR, USUAL_LAST_YEAR + _FARTHEST_SHIFT)
        earlier = range(USUAL_LAST_YEAR, USUAL_LAST_YEAR - _FARTHEST_SHIFT, -1)
        return next((year for year in [*later, *earlier] if not self._runs_on_past(year)), USUAL_LAST_YEAR)

    def _runs_on_past(self, year: int) -> bool:
        back = min((year - short) % 100 for short in self.short_years)
        ahead = min((short - year - 1) % 100 + 1 for short in self.short_years)
        return back + ahead <= _LONGEST_STEP

    @property
    def _years_may_be_days(self) -> bool:
        return bool(self.short_years) and 1 <= min(self.short_years) <= max(self.short_years) <= 31

    @property
    def may_lack_the_year(self) -> bool:
        """Tells whether Jan-20 may be the 20th: the numbers fit days, and change more often than the months."""
        return self._years_may_be_days and 0 < len(self.lone_months) < len(self.short_years)

    @property
    def may_start_with_the_year(self) -> bool:
        """Tells whether 24-01-31 may be in 2024: the last numbers fit days, and the first ones change less."""
        firsts = self.first_numbers
        if not firsts or not self._years_may_be_days or not 12 < min(firsts) <= max(firsts) <= USUAL_LAST_YEAR % 100:
            return False
        return len(firsts) < len(self.short_years)


NO_CLUES = DateClues()


def _order_of(numeric: re.Match[str]) -> str:
    if int(numeric["second"]) > 12:
        return "month_first"
    return "day_first" if int(numeric["first"]) > 12 or numeric["mark"] == "." else "?"
