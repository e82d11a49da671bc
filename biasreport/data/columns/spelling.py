"""How people write one value: marks for a missing one, numbers and levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from biasreport.data.columns.units import is_currency, split_unit
from biasreport.text import compiled

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "?", "\\n", "#n/a", "#na"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
# In a column of words, these may be levels.
MISSING_NUMBER = MISSING | {"-", "--", "---", "–", "—", ".", "..", "none", "nil", "missing"}
UNCALCULATED = "#UNCALCULATED"  # stands in a workbook's cell whose formula was saved without its result

_PLAIN = r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]{1,3})?"
_PLAIN_FRACTION = r"-?[0-9]+(?P<mark>[.,])(?![0-9]{3}$)[0-9]+"  # which cannot be thousands
_DRESSED = r"""(?x) (?P<bracket>\()? (?P<sign>[-+])? [ ]?
    (?P<digits>[0-9.,]([0-9.,'’ ]*[0-9.,])?)
    ([eEdD](?P<exponent>[-+]?[0-9]{1,9}))?
    [ ]? (?P<percent>%)? (?(bracket)\)|(?P<trailing_minus>-)?)"""
# By decimal mark: plain digits, thousands in threes or, with a point, as India groups them.
_DIGITS = {
    ".": r"([0-9]+|[1-9][0-9]{0,2}(([,'’ ])[0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?|\.[0-9]+",
    ",": r"([0-9]+|[1-9][0-9]{0,2}(([.'’ ])[0-9]{3})+)(,[0-9]*)?|,[0-9]+",
}
_INFINITE = {"inf", "infinity", "∞"}
_LONGEST_NUMBER = 400  # characters
_CODE_BITS = 53  # what a float holds exactly


def read_bare_number(text: str, decimal: str) -> float | None:
    """Reads the number in `1 234,5`, `(12.5)` or `5%`, or None if the text is not one."""
    if not text.isascii():
        if any(each.isdigit() and not each.isdecimal() for each in text):  # normalising would make 102 of 10²
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = text.strip()
    if text.lstrip("+-").lower() in _INFINITE:
        return float("inf")
    found = compiled(_DRESSED).fullmatch(text) if len(text) < _LONGEST_NUMBER else None
    if not found or not compiled(_DIGITS[decimal]).fullmatch(found["digits"]):
        return None
    digits = re.sub(f"[^0-9{decimal}]", "", found["digits"]).replace(",", ".")
    exponent = int(found["exponent"] or 0)
    if found["percent"]:
        exponent -= 2
    is_negative = found["bracket"] or found["sign"] == "-" or found["trailing_minus"]
    return float(f"{'-' if is_negative else ''}{digits}e{exponent}")


def read_number(text: str, decimal: str) -> float | None:
    """Reads a bare number or an amount of money, such as `$1,200`, or None if the text is neither."""
    if is_plain_number(text) and (decimal in text or text.isdecimal()):
        return float(text.replace(",", "."))
    number, unit = split_unit(text)
    return read_bare_number(number, decimal) if not unit or is_currency(unit) else None


def read_any_number(text: str) -> float | None:
    """Reads a number with a decimal point or, failing that, with a decimal comma."""
    with_point = read_number(text, ".")
    return read_number(text, ",") if with_point is None else with_point


def is_plain_number(text: str) -> bool:
    """Tells whether the text is no more than a sign, digits, a decimal mark and an exponent."""
    return bool(compiled(_PLAIN).fullmatch(text))


def decimal_vote(text: str) -> str:
    """Gives the decimal mark that this value implies: "." or ",", ".?" or ",?" for the likes of 1.234, or ""."""
    if "." not in text and "," not in text:
        return ""
    if plain := compiled(_PLAIN_FRACTION).fullmatch(text):
        return plain["mark"]
    with_point = read_number(text, ".")
    with_comma = read_number(text, ",")
    if with_point == with_comma:
        return ""
    if with_point is not None and with_comma is not None:
        return ",?" if "," in text else ".?"
    return "," if with_point is None else "."


def sure_winner(votes: Counter[str]) -> str | None:
    """Gives the decimal mark with the most votes that leave no doubt, if there are any."""
    return max(".,", key=lambda mark: votes[mark]) if votes["."] or votes[","] else None


def missing_marks(texts: Iterable[str]) -> set[str]:
    """Gives a spec's marks for a missing value as cells are held against them: as labels, in small letters."""
    return {level_label(text).lower() for text in texts}


def level_label(text: str) -> str:
    """Gives a level as it is shown: with single spaces, and 3 for 3.0."""
    label = " ".join(unicodedata.normalize("NFC", text).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label) if label.endswith("0") else label


def level_key(label: str, *, case_sensitive: bool = False) -> str:
    """Gives what is left of a level without its letter case or closing period."""
    key = unicodedata.normalize("NFKC", label)
    is_short_code = len(key) <= 2 and key.lower() != "no"  # as in the genotypes Aa and aa
    return key if case_sensitive or is_short_code else key.casefold().removesuffix(".")


def level_code(label: str, *, case_sensitive: bool = False) -> float:
    """Gives a number that stands for the level's key in every chunk and process."""
    key = level_key(label, case_sensitive=case_sensitive)
    digest = blake2b(key.encode(errors="replace"), digest_size=7).digest()
    return float(int.from_bytes(digest) >> (8 * len(digest) - _CODE_BITS))
