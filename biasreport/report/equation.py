"""The selected model as text to copy, with every digit that reproduces its predictions."""

import keyword
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from biasreport.model import basis_of
from biasreport.results import DECIMAL_COMMAS, Experiment, Feature, Results
from biasreport.text import number, one_line

MOST_TERMS = 600
LONGEST_FORMULA = 8192  # Excel's limit


@dataclass(frozen=True)
class Language:
    power: str
    log: str
    date: str
    is_level: Callable[[str, str], str]


PYTHON = Language("**", "log({})", "{}", lambda name, level: f"(str({name}) == {level!r})")
SHEET = Language(
    "^", "LN({})", "({}-25569)", lambda name, level: '({}&""="{}")'.format(name, one_line(level).replace('"', '""'))
)


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value)!r}"


def _inputs(feature: Feature, name: str, language: Language, expanded: bool) -> list[str]:
    if feature.levels:
        return [language.is_level(name, level.name) for level in feature.levels[1:]]
    value = language.log.format(name) if feature.log else language.date.format(name) if feature.kind == "date" else name
    return [value if expanded else f"(({value} {_signed(-feature.centre)}) / {feature.scale!r})"]


def _summands(results: Results, experiment: Experiment, names: list[str], language: Language) -> list[str]:
    model, features = experiment.model, _used(results)
    expanded = model.expanded_is_exact
    inputs = [
        each
        for feature, name in zip(features, names, strict=True)
        for each in _inputs(feature, name, language, expanded)
    ]
    values = (
        [each.value or 0.0 for each in experiment.selected.coefficients] if expanded else [b or 0.0 for b in model.beta]
    )
    summands = [repr(values[0] + (0 if expanded else model.target_centre))]
    factors = basis_of(features, 0, model.degree, model.interactions).terms.factors
    for term, value in zip(factors[1:], values[1:], strict=True):
        powers = (inputs[n] + (f"{language.power}{power}" if power > 1 else "") for n, power in Counter(term).items())
        summands += [" * ".join([_signed(value), *powers])] if value else []
    return summands


def _used(results: Results) -> list[Feature]:
    return [feature for feature in results.dataset.details if not feature.constant]


def _identifiers(features: list[Feature]) -> list[str]:
    names: list[str] = []
    for n, feature in enumerate(features, 1):
        name = re.sub(r"[^A-Za-z0-9]+", "_", feature.name).strip("_")[:30].rstrip("_")
        taken = keyword.iskeyword(name) or name in (*names, "log", "str") or re.fullmatch(r"x_\d+", name)
        names.append(name if name.isidentifier() and not taken else f"x_{n}")
    return names


def as_python(results: Results, experiment: Experiment) -> str:
    features = _used(results)
    names = _identifiers(features)
    lines = ["from math import log", "", ""] if any(feature.log for feature in features) else []
    lines.append(f"def predict({', '.join(names)}):")
    for feature, name in zip(features, names, strict=True):
        if name != feature.name or feature.kind == "date":
            lines.append(f"    # {name}: {one_line(feature.name)}{', in days since 1970' * (feature.kind == 'date')}")
    summands = _summands(results, experiment, names, PYTHON)
    return "\n".join([*lines, "    return (", *(f"        {summand}" for summand in summands), "    )"])


def as_formula(results: Results, experiment: Experiment) -> tuple[str, str] | None:
    """A spreadsheet formula, and which cell holds which feature."""
    features = _used(results)
    cells = [(chr(64 + n // 26) if n >= 26 else "") + chr(65 + n % 26) + "2" for n in range(len(features))]
    formula = "=" + " ".join(_summands(results, experiment, cells, SHEET))
    if DECIMAL_COMMAS in results.dataset.reading:  # in numbers, which are outside quotes
        formula = '"'.join(part if n % 2 else part.replace(".", ",") for n, part in enumerate(formula.split('"')))
    where = ", ".join(f"{feature.name} in {cell}" for feature, cell in zip(features, cells, strict=True))
    return (formula, where) if len(formula) <= LONGEST_FORMULA else None


def as_reading(results: Results, experiment: Experiment) -> str:
    """Rounded, for the eye. Empty if that would mislead, or be too long."""
    coefficients = experiment.selected.coefficients
    if len(coefficients) > 11 or not experiment.model.expanded_is_exact:
        return ""
    first, *rest = ((each.value or 0, each.term) for each in coefficients)
    terms = (
        f"{'−' if value < 0 else '+'} {number(abs(value), 5).replace('-', '−')}·{term}" for value, term in rest if value
    )
    return " ".join([results.dataset.target, "≈", number(first[0], 5), *terms]).replace("≈ -", "≈ −")
