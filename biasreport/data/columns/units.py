"""Units and currencies: in a cell beside its number, or in a row under the header."""

import unicodedata
from collections import Counter

from biasreport.text import compiled

CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL"
_CURRENCY = rf"(?:[A-Z]{{1,2}})?\$|[€£¥₹₩₽₺₪￥]|{CURRENCY_CODES}"
_QUANTITY = rf"""(?x) (?P<opening>\(?[-+−]?) \s? (?P<before>{_CURRENCY})? \s?
    (?P<number>[-+−(]? [\d.,'’\s]*\d (?:[eEdD][-+]?\d+)? (?:\.$)?) \s*
    (?P<after>(?:[^\W\d_²³¹⁰-₉]|[°‰℃℉㎀-㏟$€£¥₹₩₽₺₪]|/[a-z]) (?:[\w°/·^%$. ]|-\d){{0,15}}?)?
    (?P<closing>[-)]?)"""
_LONGEST_QUANTITY = 60  # characters
# These follow a number in ranks, dates and serial numbers.
_NOT_A_UNIT = r"(?i)st|nd|rd|th|[ap]\.?m\.?|[^/]*\d\d.*|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SYMBOL = (
    r"[kMGhdcmµμunp]?(m|g|s|l|L|V|A|W|Wh|Ah|VA|N|Nm|J|K|Pa|Hz|Ω|[Oo]hms?|mol|M|S|bar|eV|cal|t)|h|hrs?|min|sec"
    r"|° ?[CFK]?|[Dd]eg(rees)? ?[CF]?|[CF]|rad|‰|pp[mb]|rpm|psi|atm|mmHg|dB[Am]?|mph|kph|kts?|lbs?|oz|ft|in|mi|hp|cc"
    r"|[kKMGT]B|lx|lux|[Vv]olts?|counts?"
)
_KNOWN_UNIT = rf"({_SYMBOL})(\^?-?[123²³])?([/·]\w*(\^?-?[123])?)*|1/\w+"
_PERIOD = r"(second|minute|hour|day|week|month|year|yr)s?|d"
_NO_UNIT = r"[(\[].*[)\]]|[-%/#]|%\w+"  # in a row of units; anything in brackets passes too

FEW_VALUES = 12  # a column with no more, such as 2WD and 4WD, may well hold levels
DOMINANT_SHARE = 0.9


def split_unit(text: str) -> tuple[str, str]:
    """Gives the number and the unit of `12.5 kg` or `-$3`. Other text comes back whole, with an empty unit."""
    text = text.strip()
    found = compiled(_QUANTITY).fullmatch(text) if len(text) <= _LONGEST_QUANTITY else None
    if not found or not (found["before"] or found["after"]) or compiled(_NOT_A_UNIT).fullmatch(found["after"] or ""):
        return text, ""
    unit = unicodedata.normalize("NFKC", (found["before"] or "") + (found["after"] or "").strip())
    return found["opening"] + found["number"] + found["closing"], unit


def is_currency(unit: str) -> bool:
    """Tells whether the unit is one of money."""
    return bool(compiled(_CURRENCY).fullmatch(unit))


def is_known_unit(text: str) -> bool:
    """Tells whether the text is a common unit of measurement or a currency."""
    return bool(compiled(_KNOWN_UNIT).fullmatch(text)) or is_currency(text)


def may_head_a_column(text: str) -> bool:
    """Tells whether the text is what a row of units holds."""
    return is_known_unit(text) or bool(compiled(_PERIOD).fullmatch(text) or compiled(_NO_UNIT).fullmatch(text))


def column_unit(units: Counter[str], filled: int, distinct: int) -> str:
    """Gives the unit that makes a column one of numbers, or "" if its cells are better taken as they are.

    `units` counts the cells that have each, `distinct` their different values, and `filled` all cells with a value.
    """
    if not units:
        return ""
    unit, count = max(units.items(), key=lambda item: (item[1], item[0]))
    if is_currency(unit):
        return unit
    if 2 * units.total() <= filled:
        return ""
    if distinct > FEW_VALUES or distinct > max(4, filled / 2):
        return unit if is_known_unit(unit) or count >= DOMINANT_SHARE * units.total() else ""
    # Few values are levels, as in 10 mg, 20 mg, placebo, or the seats 1A and 1C, unless every one is a measurement.
    if count == filled and compiled(_PERIOD).fullmatch(unit):
        return unit
    are_measurements = all(is_known_unit(each) and not (len(each) == 1 and each.isupper()) for each in units)
    is_one_symbol = len(units) == 1 and is_known_unit(unit)
    return unit if units.total() == filled and (are_measurements or is_one_symbol) else ""
