"""What the forms for programming languages share: names that are safe, and what to say of each argument."""

import re
import unicodedata
from collections.abc import Collection

from biasreport.formulas.operations import ARITHMETIC, MATHEMATICAL_FUNCTIONS
from biasreport.models.equation.arguments import Argument
from biasreport.models.equation.assembly import Equation

INDENT = "    "
LONGEST_NAME = 30
TIME_UNITS = {"date": "in days since 1970", "time": "in days"}
PASS_ON_NAN = {*ARITHMETIC, *MATHEMATICAL_FUNCTIONS}


class Identifiers:
    """Hands out names of plain letters and digits, each once."""

    def __init__(self, reserved: Collection[str] = ()) -> None:
        self._taken = set(reserved)

    def new(self, text: str) -> str:
        """One that recalls the text."""
        unaccented = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
        stem = re.sub(r"[^A-Za-z0-9]+", "_", unaccented).strip("_")[:LONGEST_NAME].rstrip("_")
        stem = stem if stem[:1].isalpha() else f"x_{stem}".rstrip("_")
        name, count = stem, 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name

    def of(self, equation: Equation) -> dict[str, str]:
        """For each argument and each step."""
        return {name: self.new(name) for name in [*(each.name for each in equation.arguments), *equation.steps]}


def argument_note(argument: Argument, identifier: str) -> str:
    """What a caller must know of an argument. Empty if its identifier says it all."""
    facts = [argument.name] if argument.name != identifier.rstrip("_") else []
    if argument.formula:
        facts.append(f"derived as {argument.formula}")
    if argument.kind in TIME_UNITS:
        facts.append(TIME_UNITS[argument.kind])
    elif argument.unit:
        facts.append(f"in {argument.unit}")
    return f"{identifier}: {', '.join(facts)}" if facts else ""


def must_stop_at_gaps(equation: Equation) -> bool:
    """Whether a gap would otherwise get a value that `predict` does not give it."""
    has_levels = any(each.levels for each in equation.arguments)
    return not equation.fills_gaps and (has_levels or not equation.operations() <= PASS_ON_NAN)
