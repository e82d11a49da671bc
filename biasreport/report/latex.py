"""A table as LaTeX that needs no package."""

import re
from collections.abc import Iterable

from biasreport.report.page import TableBlock
from biasreport.text import one_line

_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",  # at the start of a line, these two would be read as options of the line break before it
    "*": "{*}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "–": "--",
}
# Labels hold units and symbols, and pdfLaTeX has Greek letters only in mathematics.
_GREEK_LETTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_GREEK_NAMES = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega
"""
_GREEK = {letter: f"$\\{name}$" for letter, name in zip(_GREEK_LETTERS, _GREEK_NAMES.split(), strict=True)}
_SPELLINGS = str.maketrans(_SIGNS | _GREEK)
_MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
_POWER = re.compile(r"\\textasciicircum\{\}(\d+)")


def as_latex(table: TableBlock) -> str:
    """A `tabular`, with rules above and below its header and at its foot."""
    columns = "".join("l" if column in table.words else "r" for column in range(len(table.header)))
    body = [_line(cell.text for cell in row) for row in table.cells]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", _line(table.header), r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}"])


def _line(cells: Iterable[str]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(text: str) -> str:
    escaped = one_line(text).translate(_SPELLINGS)
    return _POWER.sub(r"$^{\1}$", _MINUS.sub("$-$", escaped))
