"""What each operator and function computes."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

SECONDS_A_DAY = 86_400
_MILLISECONDS_A_DAY = 1000 * SECONDS_A_DAY
_DAYS_A_WEEK = 7
_WEEKDAY_OF_DAY_0 = 3  # 1 January 1970 was a Thursday
_FARTHEST_DAY = 1e10  # beyond it, milliseconds overflow


def _compare(test: np.ufunc, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(left) & np.isfinite(right), test(left, right), np.nan)


def _not(value: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(value), value == 0, np.nan)


def _and(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """One false side decides, so that `x > 0 and log(x) < 3` is defined everywhere."""
    is_false = (left == 0) | (right == 0)
    return np.where(is_false, 0.0, np.where(np.isfinite(left) & np.isfinite(right), 1.0, np.nan))


def _or(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return _not(_and(_not(left), _not(right)))


def _year(moment: np.ndarray) -> np.ndarray:
    return moment.astype("datetime64[Y]").astype(int) + 1970


def _month(moment: np.ndarray) -> np.ndarray:
    return _since(moment, start_of="Y", unit="M") + 1


def _weekday(moment: np.ndarray) -> np.ndarray:
    return (moment.astype("datetime64[D]").astype(int) + _WEEKDAY_OF_DAY_0) % _DAYS_A_WEEK + 1


def _hour(moment: np.ndarray) -> np.ndarray:
    return _since(moment, start_of="D", unit="h")


def _day_of_year(moment: np.ndarray) -> np.ndarray:
    return _since(moment, start_of="Y", unit="D") + 1


def _since(moment: np.ndarray, start_of: str, unit: str) -> np.ndarray:
    """Tells how many whole units have passed since the start of the year or the day."""
    return (moment.astype(f"datetime64[{unit}]") - moment.astype(f"datetime64[{start_of}]")).astype(int)


def _part_of_date(part: Callable[[np.ndarray], np.ndarray], days: np.ndarray) -> np.ndarray:
    """Dates are days since 1970. They are rounded to milliseconds, so that 13:00 cannot turn into 12:59:59."""
    is_date = np.abs(days) < _FARTHEST_DAY
    milliseconds = np.rint(np.where(is_date, days, 0) * _MILLISECONDS_A_DAY).astype(np.int64)
    return np.where(is_date, part(milliseconds.astype("datetime64[ms]")), np.nan)


Operations = dict[str, Callable[..., np.ndarray]]

ARITHMETIC: Operations = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negate": np.negative,
    "sum": lambda *terms: reduce(np.add, terms),  # only in built expressions
}
COMPARISONS: Operations = {
    "<": partial(_compare, np.less),
    "<=": partial(_compare, np.less_equal),
    ">": partial(_compare, np.greater),
    ">=": partial(_compare, np.greater_equal),
    "==": partial(_compare, np.equal),
    "!=": partial(_compare, np.not_equal),
}
LOGIC: Operations = {"and": _and, "or": _or, "not": _not}
MATHEMATICAL_FUNCTIONS: Operations = {
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan": np.arctan,
    "tanh": np.tanh,
}
EXTREMES: Operations = {"min": np.minimum, "max": np.maximum}
DATE_FUNCTIONS: Operations = {
    "year": partial(_part_of_date, _year),
    "month": partial(_part_of_date, _month),
    "weekday": partial(_part_of_date, _weekday),
    "hour": partial(_part_of_date, _hour),
    "dayofyear": partial(_part_of_date, _day_of_year),
}
FUNCTIONS = MATHEMATICAL_FUNCTIONS | EXTREMES | DATE_FUNCTIONS
OPERATIONS = ARITHMETIC | COMPARISONS | LOGIC | FUNCTIONS
