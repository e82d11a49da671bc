"""How much room text takes. The reader's browser picks the font, so widths are those of a wide one, DejaVu Sans."""

import textwrap
import unicodedata
from functools import cache

from biasreport.text import one_line

FONT_SIZE = 12
LINE_HEIGHT = 14
LONGEST_LINE = 120  # characters; no more fit across a chart
_WIDTHS = {" .,:;'|/ijlI": 0.34, "()[]-frt!": 0.42, "−+=<>×~^#&w": 0.84, "%@mMW…—": 1.0}  # in font sizes


@cache
def _letter_width(letter: str) -> float:
    for letters, share in _WIDTHS.items():
        if letter in letters:
            return share
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.25  # emoji are the widest of these
    if letter.isascii():
        return 0.79 if letter.isupper() else 0.64
    return 1.1 if letter.isupper() else 0.8


def width(text: str) -> float:
    """At most this wide, in the chart's units."""
    return FONT_SIZE * sum(map(_letter_width, text))


def wrapped(text: str, room: float, most_lines: int = 2) -> list[str]:
    """The text in lines that fit the room. If those are too few, it loses its middle: names often differ at the end."""
    text = one_line(text)
    if width(text) <= room:
        return [text] if text else []
    for letters in range(min(len(text), LONGEST_LINE), 1, -1):
        lines = textwrap.wrap(text[: most_lines * LONGEST_LINE], letters)
        if len(lines) > most_lines:
            lines = [*lines[: most_lines - 1], "…" + text[1 - letters :]]
        if all(width(line) <= room for line in lines):
            return lines
    return ["…"]
