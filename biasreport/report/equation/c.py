"""An equation as a C99 function. A level is a constant of an enum, so that firmware compares no text."""

import re
from collections.abc import Sequence
from typing import ClassVar

from biasreport.formulas.operations import DATE_FUNCTIONS
from biasreport.formulas.tree import Expression, Quoted, Variable
from biasreport.models.equation.arguments import Argument
from biasreport.models.equation.assembly import Equation
from biasreport.report.equation.printer import Printer, Text
from biasreport.report.equation.programs import INDENT, LONGEST_NAME, Identifiers, argument_note, must_stop_at_gaps
from biasreport.text import one_line

# No keyword, and no name in a standard header, starts or ends like these. So a column can be called anything.
CONSTANT_PREFIX = "PREDICT_"
VARIABLE_SUFFIX = "_"

MOMENT_IN_C = """static struct tm moment(double days)
{
    time_t seconds = (time_t) floor(round(days * 86400000.0) / 1000.0);
    return *gmtime(&seconds);
}"""


def as_c(equation: Equation, notes: Sequence[str] = ()) -> str:
    """A file with a function `predict`. `notes` become comments."""
    printer = _CPrinter(equation)
    names = printer.names
    comments = [*notes, *(argument_note(each, names[each.name]) for each in equation.arguments)]
    if equation.fills_gaps:
        comments.append("Give NAN for a gap in a number.")
    used = {part.name for part in equation.parts() if isinstance(part, Variable)}
    body = [f"(void) {names[each.name]};" for each in equation.arguments if each.name not in used]
    if must_stop_at_gaps(equation):
        body.append(f"if ({' || '.join(printer.is_gap(each.name) for each in equation.arguments)}) return NAN;")
    for name, value in equation.steps.items():
        body += printer.statement(f"const double {names[name]} =", value)
        if name in equation.checked:
            body.append(f"if (!isfinite({names[name]})) return NAN;")
    body += printer.statement("return", equation.result)
    declared = [
        f"{f'enum {names[each.name]}' if each.levels else 'double'} {names[each.name]}" for each in equation.arguments
    ]
    heading = [*(_comment(each) for each in comments if each), f"double predict({', '.join(declared)})"]
    function = "\n".join([*heading, "{", *(INDENT + line for line in body), "}"])
    preamble = ["#include <math.h>"]
    if not equation.operations().isdisjoint(DATE_FUNCTIONS):
        preamble = ["#include <math.h>\n#include <time.h>", MOMENT_IN_C]
    enums = [printer.enum(each) for each in equation.arguments if each.levels]
    return "\n\n".join([*preamble, *enums, function])


def _comment(text: str) -> str:
    """On one line, and with nothing in it that ends a comment, opens one, or is a trigraph."""
    return "/* " + re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", one_line(text)) + " */"


class _CPrinter(Printer):
    """Every number is a double, so that no division is one of integers."""

    templates: ClassVar = {
        "and": "({0} && {1})",
        "or": "({0} || {1})",
        "not": "!({0})",
        "abs": "fabs({0})",
        "min": "fmin({0}, {1})",
        "max": "fmax({0}, {1})",
        "year": "(moment({0}).tm_year + 1900.0)",
        "month": "(moment({0}).tm_mon + 1.0)",
        "weekday": "((moment({0}).tm_wday + 6) % 7 + 1.0)",
        "hour": "(moment({0}).tm_hour + 0.0)",
        "dayofyear": "(moment({0}).tm_yday + 1.0)",
    }
    condition_as_number = "({0} ? 1.0 : 0.0)"
    branch = "{condition} ? {value} :"

    def __init__(self, equation: Equation) -> None:
        identifiers = Identifiers()
        self.names = {name: stem + VARIABLE_SUFFIX for name, stem in identifiers.of(equation).items()}
        self._constants: dict[str, list[str]] = {}  # of each category: its levels, then any other, then a gap
        self._levels = {each.name: each.levels for each in equation.arguments if each.levels}
        for name, levels in self._levels.items():
            stem = self.names[name][: LONGEST_NAME // 2]
            self._constants[name] = [
                CONSTANT_PREFIX + identifiers.new(f"{stem} {each}".upper()) for each in [*levels, "other", "missing"]
            ]

    def enum(self, category: Argument) -> str:
        """The declaration of a category's constants."""
        meanings = [*category.levels, "any other level", "a gap"]
        pairs = zip(self._constants[category.name], meanings, strict=True)
        lines = [f"{INDENT}{constant}, {_comment(meaning)}" for constant, meaning in pairs]
        return "\n".join([f"enum {self.names[category.name]} {{", *lines, "};"])

    def statement(self, opening: str, value: Expression) -> list[str]:
        """Its lines."""
        lines = self.lines(value)
        if len(lines) == 1:
            return [f"{opening} {lines[0]};"]
        return [opening, *(INDENT + line for line in lines[:-1]), f"{INDENT}{lines[-1]};"]

    def variable(self, name: str) -> Text:
        return Text(self.names[name])

    def is_level(self, level: Quoted) -> str:
        constant = self._constants[level.column][self._levels[level.column].index(level.text)]
        return f"{self.names[level.column]} == {constant}"

    def is_gap(self, name: str) -> str:
        if name in self._constants:
            return f"{self.names[name]} == {self._constants[name][-1]}"
        return f"isnan({self.names[name]})"

    def power(self, base: Expression, exponent: Expression) -> Text:
        return self.function("pow", [base, exponent])
