"""The short and long ways to write the values of a grid's axis: one, a list, a range or auto."""

import math
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from biasreport.spec.values import Real, Section, Whole, as_list

MAX_DEGREE = 30
MAX_AXIS_VALUES = 1000
LAMBDAS_IN_A_RANGE = 25  # unless it says otherwise
LAMBDA_DIGITS = 14  # so that a range passes through 0.1, and not 0.10000000000000002


class DegreeRange(Section):
    """Every degree from one to another."""

    start: Whole = Field(alias="from", description="The lowest degree.")
    to: Whole = Field(description="The highest degree.")


class LambdaRange(Section):
    """Penalties that are evenly spaced on a log scale."""

    start: Real = Field(alias="from", description="The smallest λ, above 0.")
    to: Real = Field(description="The largest λ.")
    count: Whole = Field(default=LAMBDAS_IN_A_RANGE, description="How many values, evenly spaced on a log scale.")


def _refuse_number_as_text(value: Any) -> None:
    if isinstance(value, str) and re.fullmatch(r"\d+([.,]\d+)?([eE][-+]?\d+)?", value):
        raise ValueError(f"{value!r} is text. A number takes no quotes, and a decimal point, not a comma")


def _degree(value: Any) -> int:
    _refuse_number_as_text(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1 != 0:
        raise ValueError(f"{value!r} is not a whole number. Write 6, [1, 2, 3], {{from: 1, to: 10}} or auto")
    if not 0 <= value <= MAX_DEGREE:
        raise ValueError(f"degree {value} is out of range. Use a degree from 0 up to the limit of {MAX_DEGREE}")
    return int(value)


def _lambda(value: Any) -> float:
    _refuse_number_as_text(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"{value!r} is not a number. Write 1, [0, 0.1, 1], {{from: 1e-4, to: 100, count: 25}} or auto")
    if not (value == 0 or 1e-200 <= value <= 1e200):
        raise ValueError(f"{value} cannot be a lambda. Use 0, or a number from 1e-200 to 1e200")
    return float(value)


def _ends(value: dict[str, Any], read: Callable[[Any], Any], *optional: str) -> tuple[Any, Any]:
    if set(value) - set(optional) != {"from", "to"}:
        raise ValueError(f"a range has the keys {', '.join(['from', 'to', *optional])}, not {', '.join(value)}")
    start, end = read(value["from"]), read(value["to"])
    if start > end:
        raise ValueError("`from` is above `to`. Swap them")
    return start, end


def _degree_range(value: dict[str, Any]) -> list[int]:
    start, end = _ends(value, _degree)
    return list(range(start, end + 1))


def _lambda_range(value: dict[str, Any]) -> list[float]:
    start, end = _ends(value, _lambda, "count")
    count = value.get("count", LAMBDAS_IN_A_RANGE)
    if start == 0:
        raise ValueError("a log-spaced range cannot start at 0. Start at 1e-6, or list the values")
    if type(count) is not int or not 2 <= count <= MAX_AXIS_VALUES:
        raise ValueError(f"`count` must be a whole number from 2 up to the limit of {MAX_AXIS_VALUES}")
    low, high = math.log10(start), math.log10(end)
    exponents = (low + (high - low) * i / (count - 1) for i in range(count))
    return [float(f"{10**exponent:.{LAMBDA_DIGITS}g}") for exponent in exponents]


def _grid(read: Callable[[Any], Any], expand: Callable[[dict[str, Any]], list[Any]]) -> Callable[[Any], Any]:
    def grid(value: Any) -> Any:
        if isinstance(value, str) and value.lower() == "auto":
            return "auto"
        values = expand(value) if isinstance(value, dict) else as_list(value)
        if not 1 <= len(values) <= MAX_AXIS_VALUES:
            raise ValueError(f"list from 1 value up to the limit of {MAX_AXIS_VALUES}")
        return tuple(sorted({read(item) for item in values}))

    return grid


Auto = Literal["auto"]
Degrees = Annotated[
    tuple[int, ...] | Auto,
    BeforeValidator(_grid(_degree, _degree_range), json_schema_input_type=int | list[int] | DegreeRange | Auto),
]
Lambdas = Annotated[
    tuple[float, ...] | Auto,
    BeforeValidator(_grid(_lambda, _lambda_range), json_schema_input_type=float | list[float] | LambdaRange | Auto),
]


def counts(lowest: int, highest: int) -> BeforeValidator:
    """Reads one whole number within these limits, a list of them, or auto."""

    def read(value: Any) -> int:
        _refuse_number_as_text(value)
        if type(value) is not int:
            raise ValueError(f"{value!r} is not a whole number. Write one, a list of them, or auto")
        if not lowest <= value <= highest:
            raise ValueError(f"{value} is out of range. Use a number from {lowest} up to the limit of {highest:,}")
        return value

    return BeforeValidator(_grid(read, expand=lambda mapping: [mapping]), json_schema_input_type=int | list[int] | Auto)
