"""Numbers that stand for "no measurement", such as -999: how they are found, and how they are taken out."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

_NINES = re.compile(r"-?(99+(\.9+)?|9\.99+)|-9\.9|-0\.99+")
_MOST_SUSPECTS = 3  # at each end of a batch
_SHARE_CLOSE_BY = 0.05  # of the range
_SAMPLE = 128  # values of a batch, from which its distinct ones are counted
_SINGLE_PRECISION = 1e-7  # the relative error of a number that was once a float32
_LARGEST_EXACT = 1e15

# How far a code lies from the other values at least. A few values, such as the settings -20, 4 and 25, say little.
ENOUGH_VALUES = 5
_SPACINGS = 10  # in mean steps between the distinct values
_SPACINGS_AMONG_FEW = 50
_SHARE_BELOW_ZERO = 0.1  # of their range, where none is negative
_SHARE_BELOW = 1 / 3
_SHARE_ABOVE = 1
_SHARE_ABOVE_PRICES = 10  # 999 above 199 and 249 is one more price


@dataclass(frozen=True)
class Extremes:
    """The range of a column's numbers, without those at its ends that are written as a code would be."""

    low: float = np.inf
    high: float = -np.inf
    distinct: int = 0  # at least so many lie in the range
    suspects: Counter[float] = field(default_factory=Counter)
    are_prices: bool = False  # most values end in a 9

    @classmethod
    def of(cls, values: np.ndarray) -> "Extremes":
        """Gives the extremes of one batch, in which NaN is a gap."""
        sample = _sample_of(values)
        suspects: Counter[float] = Counter()
        ends = []
        for outermost, nothing in ((np.fmin, np.inf), (np.fmax, -np.inf)):
            end = float(outermost.reduce(values, initial=nothing))
            for _ in range(_MOST_SUSPECTS):
                if not _is_suspect(end, sample, is_lowest=outermost is np.fmin):
                    break
                others = values[values != end]
                suspects[end] = len(values) - len(others)
                values = others
                end = float(outermost.reduce(values, initial=nothing))
            ends.append(end)
        ordinary = _sample_of(values) if suspects else sample  # the suspects may have been nearly all
        are_prices = bool(suspects) and 2 * sum(f"{value:g}".endswith("9") for value in ordinary) > len(ordinary)
        return cls(ends[0], ends[1], len(ordinary), suspects, are_prices)

    def __add__(self, later: "Extremes") -> "Extremes":
        low, high = min(self.low, later.low), max(self.high, later.high)
        distinct = max(self.distinct, later.distinct)
        return Extremes(low, high, distinct, self.suspects + later.suspects, self.are_prices or later.are_prices)

    def widened(self, low: float, high: float) -> "Extremes":
        """Gives these extremes, among many more values from `low` to `high`."""
        distinct = max(self.distinct, ENOUGH_VALUES)
        return replace(self, low=min(self.low, low), high=max(self.high, high), distinct=distinct)

    def codes(self, elsewhere: Collection[float] = ()) -> tuple[float, ...]:
        """Gives the suspects that are codes. Those that are codes `elsewhere` in the table need only lie apart."""
        if not self.suspects or not self.low < self.high:
            return ()
        below = sorted(value for value in self.suspects if value < self.low)
        above = sorted((value for value in self.suspects if value > self.high), reverse=True)
        codes = []
        # The outermost suspects are codes if they all stand apart from the rest, the inner suspects included.
        for suspects in (below, above):
            for count in range(len(suspects), 0, -1):
                inner = suspects[count:]
                rest = replace(self, low=min([self.low, *inner]), high=max([self.high, *inner]))
                if all(rest._is_code(value, elsewhere) for value in suspects[:count]):
                    codes += suspects[:count]
                    break
        return tuple(sorted({_as_written(code) for code in codes}))

    def _is_code(self, value: float, elsewhere: Collection[float]) -> bool:
        spread = self.high - self.low
        gap = max(self.low - value, value - self.high)
        spacing = spread / max(self.distinct - 1, 1)
        is_apart = gap >= spacing * (_SPACINGS if self.distinct >= ENOUGH_VALUES else _SPACINGS_AMONG_FEW)
        if value > self.high:
            return is_apart and gap >= spread * (_SHARE_ABOVE_PRICES if self.are_prices else _SHARE_ABOVE)
        if value > 0 or (value > -1 and self.suspects[value] == 1):  # one -0.99 is a correlation
            return False
        if self.low >= 0 and value < -99 and _is_nines(value):  # however large the other values are
            return True
        if (self.low >= 0 and (_is_nines(value) or self.suspects[value] > 1)) or _as_written(value) in elsewhere:
            return is_apart and gap >= spread * _SHARE_BELOW_ZERO
        return _is_nines(value) and is_apart and gap >= spread * _SHARE_BELOW


NO_EXTREMES = Extremes()


def _sample_of(values: np.ndarray) -> set[float]:
    """Gives the distinct ones among some evenly spread values, however many gaps lie between them."""
    sample = values[:: len(values) // _SAMPLE + 1]
    if np.isnan(sample).any():
        return _sample_of(values[~np.isnan(values)])
    return set(sample.tolist())


def _is_suspect(end: float, sample: set[float], *, is_lowest: bool) -> bool:
    """Tells whether the value at one end of a batch is written as a code is, and has not many others close by."""
    if not (_is_nines(end) or (is_lowest and end < 0 and end.is_integer())):
        return False
    reach = _SHARE_CLOSE_BY * (max(sample, default=end) - min(sample, default=end))
    return sum(abs(value - end) < reach and value * end > 0 for value in sample) <= _MOST_SUSPECTS


def _as_written(value: float) -> float:
    """Gives -99.9 for the float32 that is nearest to it."""
    return value if value.is_integer() else float(f"{value:.7g}")


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(repr(_as_written(value)).removesuffix(".0")))


def without_codes(values: np.ndarray, codes: Iterable[float], *, single_precision: bool) -> np.ndarray:
    """Gives the values with NaN for each code, also where a float32 has rounded it."""
    for code in codes:
        is_exact = code.is_integer() and abs(code) < _LARGEST_EXACT and not single_precision
        if is_exact or np.isinf(code):
            is_code = values == code
        else:
            is_code = np.abs(values - code) <= _SINGLE_PRECISION * abs(code)
        values = np.where(is_code, np.nan, values)
    return values
