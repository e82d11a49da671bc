"""A column of Arrow cells to floats: numbers, days or level codes, with NaN for a missing value.

Arrow does the regular cases at once; Python sees only the distinct values that are left. `pyarrow.compute` is
imported late, here and in `tally`: a table of floats does without it, and it takes 4 MiB.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from biasreport.data.columns import spelling
from biasreport.data.columns.arrow import floats
from biasreport.data.columns.dates import DateStyle, read_date
from biasreport.data.columns.missing_codes import without_codes
from biasreport.data.columns.units import CURRENCY_CODES, is_known_unit, split_unit
from biasreport.formulas.operations import SECONDS_A_DAY

MOST_LEVELS = 1000
MOST_LABELS = 2 * MOST_LEVELS  # that are counted, since several may spell one level

_PLAIN_NUMBER = r"^[-+]?(\d+[{0}]?\d*|[{0}]\d+)([eE][-+]?\d{{1,3}})?$"
# A column of names, keys or dates may have a million distinct values. These spare Python most of them.
_NEVER_A_NUMBER = r"^\s*\pL(.*\d|.{8,}\S)|^[\da-fA-F-]{16,}$|^\s*\d+[-/:]\d+[-/:]|^\w*[A-Za-z]\w*(\d\d|\d[A-Za-z])"
_MAY_STILL_BE_A_NUMBER = rf"^\s*([A-Z]{{1,2}}\$|{CURRENCY_CODES})|^\d+[dD]\d+$"
_NEVER_A_DATE = r"^\s*\pL\D{8,}\pL\s*$"
_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_FEW_LABELS = 200  # Python reads so many in the time that those patterns take to compile
_TRIAL_CELLS = 200


@dataclass(frozen=True)
class Format:
    """How one column of one file is written."""

    missing: tuple[str, ...] | None = None  # the spec's marks
    decimal: str = "."
    missing_codes: tuple[float, ...] = ()  # found in the column
    unit: str = ""  # dropped from the cells
    unit_in_every_cell: bool = False  # then a bare number is a stray, as 950 is among 1.2k and 3.4k
    dates: DateStyle = field(default_factory=DateStyle)
    holds_times: bool = False  # such as 1:00:55, which are days even where a number is wanted
    case_sensitive: bool = False
    na_is_level: bool = False
    may_be_id: bool = False  # by its name
    is_categorical: bool = False  # by its type or by the spec, so that even numbers are levels

    @property
    def own_marks(self) -> set[str]:
        """Gives the spec's marks for a missing value, in small letters."""
        return spelling.missing_marks(self.missing or ())

    def level_code(self, text: str) -> float:
        """Gives the code that this text would get as a cell of the column."""
        return spelling.level_code(spelling.level_label(text), case_sensitive=self.case_sensitive)


def _no_rows() -> np.ndarray:
    return np.zeros(0, int)


@dataclass(frozen=True)
class Parsed:
    """The values of some cells, and which cells have none because they hold something else."""

    values: np.ndarray
    strays: np.ndarray = field(default_factory=_no_rows)
    other_units: np.ndarray = field(default_factory=_no_rows)  # the strays that are numbers in another unit
    units: Counter[str] = field(default_factory=Counter)  # how many cells have each, whatever the format
    distinct_with_unit: int = 0
    gaps_or_levels: int = 0  # cells such as None, which are missing among numbers and levels among words


def is_number_type(cells: pa.Array | pa.Field) -> bool:
    """Tells whether the file's own type for these cells is one of numbers."""
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_null(cells.type)


def texts(cells: pa.Array) -> pa.Array:
    """Gives any cells as text. What has no text form, such as a list, counts as missing."""
    try:
        return cells if cells.type == pa.string() else cells.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.nulls(len(cells), pa.string())


def distinct(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Gives the distinct texts, and each cell's index among them."""
    encoded = texts(cells).dictionary_encode(null_encoding="encode")
    return encoded.dictionary, floats(encoded.indices).astype(np.intp)


def matches(written: pa.Array, pattern: str) -> np.ndarray:
    """Tells which texts hold the RE2 pattern."""
    import pyarrow.compute as pc

    return floats(pc.match_substring_regex(written, pattern)) == 1


def _cast(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        if len(cells) > _TRIAL_CELLS:
            cells[:_TRIAL_CELLS].cast(to)  # a cast that fails on every cell is slow
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None


def _worth_reading(
    labels: pa.Array, hopeless: np.ndarray, form: Format, is_gap: np.ndarray
) -> Iterator[tuple[int, str]]:
    """Yields the labels that may hold a value, with their indices. Marks for a missing one are set in `is_gap`."""
    missing = spelling.MISSING_NUMBER | form.own_marks
    wanted = range(len(labels)) if form.missing else np.flatnonzero(~hopeless).tolist()
    written = labels.to_pylist() if wanted else []
    for n in wanted:
        if written[n] is None or written[n].strip().lower() in missing:
            is_gap[n] = True
        elif not hopeless[n]:
            yield n, written[n]


def numbers(cells: pa.Array, form: Format) -> Parsed:
    """Reads cells as numbers, without those that the spec calls missing. The format's `missing_codes` stay in."""
    if pa.types.is_duration(cells.type):
        return Parsed(_days(cells))
    plain = cells if is_number_type(cells) else _plain_numbers(texts(cells), form)
    parsed = Parsed(floats(plain)) if plain is not None else _written_numbers(texts(cells), form)
    return without(parsed, _numeric_marks(form), cells)


def _plain_numbers(written: pa.Array, form: Format) -> pa.Array | None:
    """Casts the texts all at once, or gives None unless each is a bare number or NA."""
    import pyarrow.compute as pc

    if form.unit_in_every_cell:
        return None
    if form.decimal == ",":  # then a point marks thousands, and must make the cast fail
        written = pc.replace_substring(pc.replace_substring(written, ".", "_"), ",", ".")
    plain = _cast(written, pa.float64())
    return _cast(pc.replace_substring(written, "NA", "nan"), pa.float64()) if plain is None else plain


def _numeric_marks(form: Format) -> list[float]:
    return [mark for mark in map(spelling.read_any_number, form.missing or ()) if mark is not None]


def without(parsed: Parsed, codes: list[float], cells: pa.Array) -> Parsed:
    """Gives the numbers of these cells, with gaps for the codes."""
    if not codes:
        return parsed
    return replace(parsed, values=without_codes(parsed.values, codes, single_precision=cells.type == pa.float32()))


def _written_numbers(cells: pa.Array, form: Format) -> Parsed:
    import pyarrow.compute as pc

    cells = pc.utf8_trim_whitespace(cells)
    plain = pc.and_kleene(pc.match_substring_regex(cells, _PLAIN_NUMBER.format(form.decimal)), cells.is_valid())
    is_plain = floats(plain) == 1
    other_rows = np.flatnonzero(~is_plain)
    others = cells.filter(pc.invert(plain))
    dressed = _dressed_numbers(others, form)

    values = np.empty(len(cells))
    values[is_plain] = floats(pc.replace_substring(cells.filter(plain), ",", "."))
    values[other_rows] = dressed.values

    has_other_unit = np.zeros(len(cells), bool)
    has_other_unit[other_rows[dressed.other_units]] = True
    is_bare = is_plain & ~np.isin(values, _numeric_marks(form))
    if form.unit_in_every_cell:
        has_other_unit |= is_bare & (values > 0)  # not 0, which needs no unit, nor a code such as -999
    percentages = other_rows[(floats(pc.ends_with(others, "%")) == 1) & ~np.isnan(dressed.values)]
    # 0.07 beside 5% is a share, but 7 has probably lost its sign. The fewer of the two kinds are the odd ones.
    if len(percentages):
        has_other_unit[min(percentages, np.flatnonzero(is_bare & (values > 1)), key=len)] = True
    values[has_other_unit] = np.nan

    is_stray = has_other_unit.copy()
    is_stray[other_rows[dressed.strays]] = True
    return replace(dressed, values=values, strays=np.flatnonzero(is_stray), other_units=np.flatnonzero(has_other_unit))


def _dressed_numbers(cells: pa.Array, form: Format) -> Parsed:
    """Numbers with thousands marks, brackets or units, among gaps and words."""
    labels, index = distinct(cells)
    occurrences = np.bincount(index).tolist()
    hopeless = np.zeros(len(labels), bool)
    if len(labels) > _FEW_LABELS:
        hopeless = matches(labels, _NEVER_A_NUMBER) & ~matches(labels, _MAY_STILL_BE_A_NUMBER)
    values = np.full(len(labels), np.nan)
    is_gap = np.zeros(len(labels), bool)
    has_other_unit = np.zeros(len(labels), bool)
    units: Counter[str] = Counter()
    distinct_with_unit = 0
    for n, label in _worth_reading(labels, hopeless, form, is_gap):
        number, unit = split_unit(label)
        if unit:
            units[unit] += occurrences[n]
            distinct_with_unit += 1
        value = spelling.read_bare_number(number, form.decimal)
        if value is None:
            continue
        if unit == form.unit or not (unit or form.unit_in_every_cell):
            values[n] = value
        else:
            has_other_unit[n] = bool(form.unit) or is_known_unit(unit)
    strays = np.flatnonzero((np.isnan(values) & ~is_gap)[index])
    other_units = np.flatnonzero(has_other_unit[index])
    gaps_or_levels = sum(occurrences[n] for n in np.flatnonzero(is_gap) if not _is_gap_among_words(labels[n], form))
    return Parsed(values[index], strays, other_units, units, distinct_with_unit, gaps_or_levels)


def _is_gap_among_words(label: pa.Scalar, form: Format) -> bool:
    return (label.as_py() or "").strip().lower() in spelling.MISSING | form.own_marks


def _days(cells: pa.Array) -> np.ndarray:
    return floats(cells.cast(pa.int64())) / _TICKS_A_SECOND[cells.type.unit] / SECONDS_A_DAY


def dates(cells: pa.Array, form: Format) -> Parsed:
    """Gives the cells as days: since 1970 where they are dates."""
    if pa.types.is_duration(cells.type) or (pa.types.is_timestamp(cells.type) and not form.missing):
        return Parsed(_days(cells))
    if not form.missing and (moments := _cast(texts(cells), pa.timestamp("us"))) is not None:
        return Parsed(_days(moments))
    labels, index = distinct(cells)
    values = np.full(len(labels), np.nan)
    is_gap = np.zeros(len(labels), bool)
    for n, label in _worth_reading(labels, matches(labels, _NEVER_A_DATE), form, is_gap):
        if (value := read_date(label, form.dates)) is not None:
            values[n] = value
    return Parsed(values[index], np.flatnonzero((np.isnan(values) & ~is_gap)[index]))


def levels(cells: pa.Array, form: Format) -> tuple[Parsed, Counter[str]]:
    """Gives each cell's level code, and how often each label occurs."""
    written, index = distinct(cells)
    missing = spelling.MISSING | form.own_marks
    spared = "NA" if form.na_is_level and "na" not in form.own_marks else None
    labels = [spelling.level_label(text or "") for text in written.to_pylist()]
    codes = np.array([spelling.level_code(label, case_sensitive=form.case_sensitive) for label in labels])
    codes[[label.lower() in missing and label != spared for label in labels]] = np.nan
    occurrences = np.bincount(index)
    counts: Counter[str] = Counter()
    for n in np.flatnonzero(~np.isnan(codes[:MOST_LABELS])).tolist():
        counts[labels[n]] += int(occurrences[n])
    parsed = Parsed(codes[index])
    if spelling.UNCALCULATED in counts:
        parsed = replace(parsed, strays=np.flatnonzero(parsed.values == form.level_code(spelling.UNCALCULATED)))
    return parsed, counts
