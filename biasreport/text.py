"""Users' text, on its way in and out."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
FORMULA_START = r"^\s*[-+=@＝＋－＠]"
SIGNED_NUMBER = r"^\s*[-+][\d.,]*(\d[eE][-+]?\d+)?%?\s*$"

# A shortlist makes the guess far more reliable on files that are mostly digits.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5"]
_ANY_CHAOS = 2  # a table of symbols and digits looks like a mess to a test that is made for prose
_LONGEST_SLUG = 60
_DIGEST_LENGTH = 10
_ALWAYS_GROUPED = 1e4  # from here up to the next limit, a whole number is written out, with commas
_ALWAYS_EXPONENT = 1e13
_DIGITS_OF_A_FLOAT = 17
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern on first use, which spares most runs the time. In a loop, `re`'s own cache is slower."""
    return re.compile(pattern)


def find_encoding(content: bytes) -> str | None:
    """Finds the encoding of these bytes, or None if they are not text."""
    if content.isascii() and b"\0" not in content:  # nothing to guess, so most runs are spared the import
        return "ascii"
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=_ANY_CHAOS, preemptive_behaviour=False)
    # A few names are too little to tell languages apart, so of equally clean readings the more common one wins.
    best = min(
        matches,
        key=lambda match: (match.encoding != "utf_8", match.chaos, _ENCODINGS.index(match.encoding)),
        default=None,
    )
    return None if best is None else best.encoding


def printable(text: str) -> str:
    """Replaces characters that would steer a terminal or break XML. Line breaks and tabs stay."""
    return _CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Gives the text on one line, safe to print."""
    return printable(" ".join(text.split()))


def loosely(name: str) -> str:
    """Gives what is left of a name once letter case, spacing and Unicode spelling are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def slug(name: str) -> str:
    """Gives a name that is safe in a path, a URL and an id on every system."""
    decomposed = unicodedata.normalize("NFKD", name).lower()
    return re.sub(r"[^a-z0-9]+", "-", decomposed).strip("-")[:_LONGEST_SLUG]


def counted(count: int, noun: str) -> str:
    """Writes a count with its noun, as in 1 row, or 1,200 rows."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 12) -> str:
    """Gives the first few items, and how many more there are."""
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def number(value: float | None, digits: int = 4) -> str:
    """Gives a number to significant digits, without an exponent where people would write none."""
    if value is None:
        return "–"
    text = f"{value + 0.0:.{digits}g}"  # adding 0 turns −0 into 0
    rounded = float(text)
    if min(10**digits, _ALWAYS_GROUPED) <= abs(rounded) < _ALWAYS_EXPONENT and rounded.is_integer():
        return f"{rounded:,.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)  # e+08 becomes e8


def digits_apart(a: float | None, b: float | None, fewest: int = 4) -> int:
    """Gives the significant digits that it takes for two numbers to look different."""
    enough = (digits for digits in range(fewest, _DIGITS_OF_A_FLOAT) if number(a, digits) != number(b, digits))
    return next(enough, fewest)


def from_to(first: float | None, last: float | None, fewest_digits: int = 4, *, between: str = "to") -> str:
    """Writes a range or a change, as in 1.002 to 1.004. Its ends look alike only if they are."""
    digits = digits_apart(first, last, fewest_digits)
    return f"{number(first, digits)} {between} {number(last, digits)}"


def as_cell(text: str) -> str:
    """Gives text for a CSV cell that a spreadsheet will not run as a formula. Negative numbers stay numbers."""
    would_run = re.match(FORMULA_START, text) and not re.match(SIGNED_NUMBER, text)
    return printable(f"'{text}" if would_run else text)


def digest(content: str | bytes, length: int = _DIGEST_LENGTH) -> str:
    """Gives a few hexadecimal digits that tell this content from any other."""
    raw = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(raw).hexdigest()[:length]
