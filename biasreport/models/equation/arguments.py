"""What an equation is given, and how each feature of a model follows from that."""

from dataclasses import dataclass
from typing import Literal

from biasreport.data.columns.spelling import MISSING, level_key, missing_marks
from biasreport.data.rows.derived import ColumnFormula
from biasreport.formulas import parse
from biasreport.formulas.building import ZERO, Steps, applied, cases, chained, rewritten
from biasreport.formulas.tree import Expression, Quoted, Variable
from biasreport.results import DataDescription, Results
from biasreport.results.data import ColumnFormat
from biasreport.text import loosely


@dataclass(frozen=True)
class Argument:
    """One column that an equation takes. Dates are days since 1970, and times and durations are days."""

    name: str
    kind: Literal["number", "date", "time", "category"]
    unit: str = ""
    formula: str = ""  # of a derived column that the equation does not compute itself
    levels: tuple[str, ...] = ()  # that the model knows
    case_sensitive: bool = False
    gap_marks: tuple[str, ...] = ()  # the texts that are no level, in small letters

    def key_of(self, level: str) -> str:
        """What all spellings of this level have in common."""
        return level_key(level, case_sensitive=self.case_sensitive)


@dataclass(frozen=True)
class Source:
    """A feature, as an expression in the arguments."""

    value: Expression
    is_gap: Expression
    is_text: bool = False

    def is_level(self, name: str) -> Expression:
        """The test for a level. Those of a computed column are numbers."""
        if self.is_text:
            assert isinstance(self.value, Variable)
            return applied("==", self.value, Quoted(name, self.value.name))
        return applied("and", applied("not", self.is_gap), applied("==", self.value, float(name)))


class Sources:
    """Finds the arguments behind features. A derived column is computed in the equation, unless it reads text."""

    def __init__(self, results: Results, levels: dict[str, tuple[str, ...]], steps: Steps) -> None:
        """`levels` are those that the model knows of each category."""
        self.arguments: dict[str, Argument] = {}
        self.computed: dict[str, Variable] = {}
        self._dataset, self._levels, self._steps = results.dataset, levels, steps
        self._features = {each.name: each for each in results.dataset.details}
        self._derive = results.derived_columns
        self._own_marks = missing_marks(results.spec["dataset"].get("missing", ()))
        self._needs: dict[str, list[str]] = {}  # the arguments behind each computed column

    def of(self, name: str) -> Source:
        """Gives the source of a feature, or of a column that one is derived from."""
        if name not in self.computed and self._can_compute(name):
            self._compute(name)
        if name in self.computed:
            return Source(self.computed[name], _any_gap(self._needs[name]))
        self.arguments.setdefault(name, self._argument(name))
        return Source(Variable(name), _any_gap([name]), is_text=name in self._levels)

    def _can_compute(self, name: str) -> bool:
        if name not in self._derive:
            return False
        inputs = [self._spelled(typed) for typed in parse(self._derive[name]).names]
        are_numbers = all(self._dataset.formula_inputs.get(each) in ("number", "date") for each in inputs)
        return bool(inputs) and are_numbers and self._levels.keys().isdisjoint(inputs)

    def _compute(self, name: str) -> None:
        formula = parse(self._derive[name])
        spelled = {typed: self._spelled(typed) for typed in formula.names}
        values = {typed: self.of(column).value for typed, column in spelled.items()}
        dates = [typed for typed, column in spelled.items() if self._dataset.formula_inputs.get(column) == "date"]
        tree = ColumnFormula(formula, ()).for_kinds(dict.fromkeys(dates, "date")).formula.tree

        def replacement(part: Expression) -> Expression | None:
            return values[part.name] if isinstance(part, Variable) else None

        needs = [each for column in spelled.values() for each in self._needs.get(column, [column])]
        self._needs[name] = list(dict.fromkeys(needs))
        value = cases([(_any_gap(self._needs[name]), ZERO)], rewritten(tree, replacement))
        self.computed[name] = self._steps.define(name, value)

    def _spelled(self, typed: str) -> str:
        known = self._dataset.formula_inputs
        return typed if typed in known else next((each for each in known if loosely(each) == loosely(typed)), typed)

    def _argument(self, name: str) -> Argument:
        form, formula = self._dataset.formats.get(name, ColumnFormat()), self._derive.get(name, "")
        feature = self._features.get(name)
        if feature and name in self._levels:
            marks = tuple(sorted((MISSING - {"na"} if form.na_is_level else MISSING) | self._own_marks))
            return Argument(name, "category", "", formula, self._levels[name], feature.case_sensitive, marks)
        if holds_times(self._dataset, name):
            return Argument(name, "time")
        is_date = "date" in (self._dataset.formula_inputs.get(name), feature and feature.kind)
        return Argument(name, "date" if is_date else "number", form.unit, formula)


def holds_times(dataset: DataDescription, name: str) -> bool:
    """Whether a column holds times of day or durations."""
    return bool(dataset.formats.get(name, ColumnFormat()).clock)


def _any_gap(names: list[str]) -> Expression:
    return chained("or", [applied("is_gap", Variable(name)) for name in names])
