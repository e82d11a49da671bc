"""What a column's levels say of each other: whether they are codes, whether case counts, and whether NA is one."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from biasreport.data.columns.spelling import MISSING_NUMBER
from biasreport.data.columns.units import may_head_a_column

_GENOTYPE = re.compile(r"(([a-z])\2[ /_-]?)+")  # in lower case: aabb
_CODE = re.compile(r"[A-Z][A-Z0-9]{1,4}")
_NUMBERED_CODE = re.compile(r"\d+[A-Za-z]{0,2}|[A-Z]\d+")
_ZERO_PADDED = re.compile(r"0\d")
_SALES_REGIONS = {"EMEA", "APAC", "LATAM"}
_ANSWERS = {"YES", "OFF"}  # beside which NO and ON are words


def case_carries_meaning(labels: Collection[str]) -> bool:
    """Tells whether labels that differ only in case are different levels, as AaBb and AAbb are, unlike no and NO."""
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    for folded, alike in spellings.items():
        if len(alike) < 2 or len(folded) <= 2:  # short codes stay apart anyway
            continue
        # One unusual spelling is a name's own, as in McDonald beside MCDONALD.
        unusual = sum(not _is_usual_case(label) for label in alike)
        if unusual > 1 or _GENOTYPE.fullmatch(folded):
            return True
    return False


def _is_usual_case(label: str) -> bool:
    """Tells whether each word is in small letters, in capitals, or starts with one."""
    return all(word.islower() or word.isupper() or word.istitle() for word in re.findall(r"[^\W\d_]+", label))


def are_codes_like_na(labels: Collection[str]) -> bool:
    """Tells whether NA is a level among these others: they are short codes in capitals, such as EU, AS and AF."""
    if not labels or not all(map(_CODE.fullmatch, labels)) or _ANSWERS.intersection(labels):
        return False
    two_letters = sum(len(label) == 2 and label.isalpha() for label in labels)
    return 2 * two_letters >= len(labels) or bool(_SALES_REGIONS.intersection(labels))


def are_numbered_codes(labels: Collection[str], suffixes: Counter[str]) -> bool:
    """Tells whether labels such as 01, 02 and 7A name things. `suffixes` counts the cells with each ending.

    Codes are padded with zeros, or have letters that recur, as typing errors do not, and that are no units.
    """
    labels = [label for label in labels if label.lower() not in MISSING_NUMBER]
    if all(map(str.isdecimal, labels)) or not all(map(_NUMBERED_CODE.fullmatch, labels)):
        return False
    lettered = sum(not label.isdecimal() for label in labels)
    if lettered == len(labels) and len(suffixes) == 1:  # one unit throughout
        return False
    are_units = all(suffix == "k" or (suffix != "A" and may_head_a_column(suffix)) for suffix in suffixes)
    return any(map(_ZERO_PADDED.match, labels)) or (suffixes.total() >= 2 * lettered and not are_units)
