"""Ties a formula's names and quoted texts to the data's columns."""

from collections.abc import Sequence

import numpy as np

from biasreport.data.columns.cells import dates
from biasreport.data.columns.spelling import level_code, level_label
from biasreport.data.dataset import Dataset
from biasreport.data.readers.table import reading_errors
from biasreport.data.rows.derived import ColumnFormula, is_on_the_calendar
from biasreport.data.rows.names import with_columns
from biasreport.data.rows.zones import on_local_clock
from biasreport.errors import InputError, did_you_mean
from biasreport.formulas import Formula, parse
from biasreport.formulas.operations import COMPARISONS
from biasreport.formulas.tokens import renamed
from biasreport.formulas.tree import Number, Operation, Quoted, Variable, walk
from biasreport.models.formula.curve import quoted_in
from biasreport.results import Feature
from biasreport.spec.experiment import Settings
from biasreport.text import listed

KEY = ("formula",)
EQUALITIES = ("==", "!=")


def with_columns_found(settings: Settings, dataset: Dataset) -> Settings:
    """The formula with its columns as the file spells them, or a named curve with its feature."""
    if settings.curve:
        return settings.changed(features=(_only_feature(settings, dataset),))
    assert settings.formula and settings.parameters
    table = with_columns(dataset.tables[0], dataset.roles.derived)
    for name in settings.parameters:
        if name in table.columns:
            problem = f"{name} is also a column of {table.label}"
            remedy = "Give the parameter another name or, if you mean the column, remove it here"
            raise InputError(f"{problem}. {remedy}", ("parameters", name))
    spelled = {}
    for name in settings.named_features:
        if not table.matching(name):
            hint = did_you_mean(name, [*table.columns, *settings.parameters])
            if name == "e":
                hint = " For e^x, write exp(x)."
            remedy = f"Give it a starting value, as in `{name}: 1`, or name one of the columns: {listed(table.columns)}"
            raise InputError(f"{name} in the formula is no column, and has no start.{hint} {remedy}", ("parameters",))
        spelled[name] = dataset.column_named(name, KEY)
    text = renamed(settings.formula, spelled)
    for name in spelled.values():
        if dataset.survey.kinds[name] == "date" and is_on_the_calendar(parse(text), name):
            _refuse_time_zones(dataset, name)
    return settings.changed(formula=text)


def _only_feature(settings: Settings, dataset: Dataset) -> str:
    """The feature of a named curve: the one that varies among those that it is offered."""
    named = [dataset.column_named(name, ("features",)) for name in settings.features or ()]
    offered = named or [name for name in dataset.default_features if name not in dataset.many_levels]
    spans = {name: dataset.span(dataset.features.index(name), dataset.plan.final) for name in offered}
    varying = [name for name, (low, high) in spans.items() if low < high] or offered
    if [dataset.survey.kinds[name] for name in varying] != ["number"]:
        found = listed(f"{name} (a {dataset.survey.kinds[name]})" for name in varying)
        remedy = "Name one in `features`. For a curve at each level of another column, name that in `by`"
        raise InputError(f"a named curve needs one numeric feature, and this has {found}. {remedy}", ("curve",))
    if varying[0] in settings.parameter_names:
        problem = f"{varying[0]} is both the feature and a parameter of this curve"
        raise InputError(f"{problem}. Copy the column under another name with `dataset.derive`", ("curve",))
    return varying[0]


def _refuse_time_zones(dataset: Dataset, name: str) -> None:
    """A model gets moments in UTC, so it cannot know their hour or day on the local clock."""
    table, form = dataset.tables[0], dataset.survey.formats[0][name]
    with reading_errors(table.label):
        batches = (batch for chunk in table.chunks for batch in chunk.batches([table.columns.index(name)]))
        cells = next(batches)[0]
    if not np.allclose(dates(cells, form).values, dates(on_local_clock(cells), form).values, rtol=0, equal_nan=True):
        remedy = f"Compute that in `dataset.derive`, as in {{h: hour({name})}}, and use the new column here"
        raise InputError(f"{name} has a time zone, and this formula asks for its local date or time. {remedy}", KEY)


def quoted_values(text: str, features: Sequence[Feature]) -> list[float]:
    """What each quoted text stands for. Refuses a column that is used as what it is not."""
    formula = parse(text)
    named = {each.name: each for each in features if each.name in formula.names}
    _refuse_arithmetic_on_text(formula, [name for name, each in named.items() if each.kind == "category"])
    for quoted in quoted_in(formula):
        if quoted.column not in named or named[quoted.column].kind == "number":
            problem = f"{quoted.column} is a number, so it cannot be compared with the text {quoted.text!r}"
            raise InputError(f"{problem}. Remove the quotes", KEY)
    dated = ColumnFormula(formula, KEY).for_kinds({name: each.kind for name, each in named.items()}).formula
    values: dict[Quoted, float] = {}
    for typed, read in zip(walk(formula.tree), walk(dated.tree), strict=True):
        if isinstance(typed, Quoted):
            values[typed] = read.value if isinstance(read, Number) else _level_index(typed, named[typed.column])
    return list(values.values())


def _refuse_arithmetic_on_text(formula: Formula, categories: list[str]) -> None:
    for part in walk(formula.tree):
        if not isinstance(part, Operation):
            continue
        if part.name in EQUALITIES and any(isinstance(each, Quoted) for each in part.operands):
            continue
        for operand in part.operands:
            if isinstance(operand, Variable) and operand.name in categories:
                use = "ordered or compared with a number" if part.name in COMPARISONS else "used as a number"
                remedy = f'Compare it with a level in quotes, as in b * ({operand.name} == "A")'
                raise InputError(f"{operand.name} is a category, so it cannot be {use}. {remedy}", KEY)


def _level_index(quoted: Quoted, feature: Feature) -> float:
    """A model that takes its columns as written keeps every level of the feature, in the same order."""
    names = [level.name for level in feature.levels]
    codes = [level_code(name, case_sensitive=feature.case_sensitive) for name in names]
    wanted = level_code(level_label(quoted.text), case_sensitive=feature.case_sensitive)
    if wanted not in codes:
        problem = f"{feature.name} has no level {quoted.text!r} on the training rows.{did_you_mean(quoted.text, names)}"
        raise InputError(f"{problem} Use one of: {listed(names)}", KEY)
    return codes.index(wanted)
