"""Puts a family's expression between the model's transform and the target's own units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from biasreport.formulas.building import ZERO, Steps, Symbol, applied, rewritten, total
from biasreport.formulas.tree import Expression, Number, Operation, Variable, walk
from biasreport.models.catalog import FAMILIES
from biasreport.models.equation.arguments import Argument, Sources
from biasreport.models.equation.encoding import EncodedColumns
from biasreport.models.response import response_of
from biasreport.results import Experiment, Results
from biasreport.transforms.encoder import columns_of, level_names

MOST_SERIES = 60  # whose recent levels an equation lists. A spreadsheet nests at most 64 functions


@dataclass(frozen=True)
class Equation:
    """Gives `predict`'s values. Its names are those of its arguments and its steps."""

    arguments: list[Argument]
    steps: dict[str, Expression]
    result: Expression
    fills_gaps: bool  # otherwise a gap in any argument gives no value, and no step tests for one
    checked: list[str]  # the steps that are derived columns or logarithms: where one is undefined, so is the result

    def parts(self) -> Iterator[Expression]:
        """Every part of its steps and its result."""
        for expression in [*self.steps.values(), self.result]:
            yield from walk(expression)

    def operations(self) -> set[str]:
        """The names of the operations that it uses."""
        return {part.name for part in self.parts() if isinstance(part, Operation)}


def equation_of(results: Results, experiment: Experiment) -> Equation | None:
    """Writes an experiment's model as an equation. None if its family has none, or it is too long to be of use."""
    model, transform = experiment.model, experiment.model.transform
    steps = Steps(reserved=[*results.dataset.columns, *results.spec["dataset"].get("derive", {})])
    sources = Sources(results, {each.name: each.levels for each in transform.inputs if each.levels}, steps)
    found = [sources.of(each.name) for each in transform.inputs]
    columns = EncodedColumns(model, results.asked_logs(experiment.name), steps)
    for each, source in zip(transform.inputs, found, strict=True):
        columns.add(each, source)
    fitted = _fitted(experiment, [*columns.symbols, *columns.markers], steps)
    if fitted is None or (transform.outlook and len(transform.outlook.keys) > MOST_SERIES):
        return None
    values = steps.values
    result = response_of(transform).expression(total([fitted, *columns.beyond, *columns.ahead(sources)]))
    if not transform.fills_gaps:
        values = {name: _without_gaps(value) for name, value in values.items()}
        result = _without_gaps(result)
    checked = [*sources.computed.values(), *columns.logarithms]
    return Equation(
        arguments=list(sources.arguments.values()),
        steps=_needed(values, [result, *checked]),
        result=result,
        fills_gaps=transform.fills_gaps,
        checked=[each.name for each in checked],
    )


def plain_expression_of(experiment: Experiment) -> Expression | None:
    """The model within its training range, for rows without gaps. Its names are features, and those of indicators."""
    transform = experiment.model.transform
    symbols = []
    for each in transform.inputs:
        number = applied("log", Variable(each.name)) if each.log else Variable(each.name)
        indicators: list[Expression] = [Variable(f"{each.name}[{level}]") for level in level_names(each) if each.levels]
        symbols.append(Symbol(each.name, number, indicators))
    markers = columns_of(transform)[len(symbols) :]
    symbols += [Symbol(marker.name, indicators=[Number(1), ZERO]) for marker in markers]
    steps = Steps(reserved=[each.name for each in transform.inputs])
    fitted = _fitted(experiment, symbols, steps)

    def written_out(part: Expression) -> Expression | None:
        if isinstance(part, Variable) and part.name in steps.values:
            return rewritten(steps.values[part.name], written_out)
        return None

    return fitted and response_of(transform).expression(rewritten(fitted, written_out))


def _fitted(experiment: Experiment, symbols: Sequence[Symbol], steps: Steps) -> Expression | None:
    fit = experiment.model.fit
    return FAMILIES[fit.family].expression(fit, experiment.selected.coefficients, symbols, steps)


def _without_gaps(expression: Expression) -> Expression:
    """Takes out the tests for gaps, for arguments that are known to have none."""

    def replacement(part: Expression) -> Expression | None:
        if not isinstance(part, Operation):
            return None
        if _tests_for_gaps(part):
            return ZERO
        if part.name == "cases" and _tests_for_gaps(part.operands[0]):
            rest = part.operands[2:]
            return _without_gaps(Operation("cases", rest) if len(rest) > 1 else rest[0])
        if part.name == "or" and _tests_for_gaps(part.operands[1]):
            return part.operands[0]
        return None

    return rewritten(expression, replacement)


def _tests_for_gaps(part: Expression) -> bool:
    if not isinstance(part, Operation):
        return False
    return part.name == "is_gap" or (part.name == "or" and all(map(_tests_for_gaps, part.operands)))


def _needed(steps: dict[str, Expression], wanted: Sequence[Expression]) -> dict[str, Expression]:
    """The steps that these expressions rest on."""
    names = {part.name for each in wanted for part in walk(each) if isinstance(part, Variable)}
    for name in reversed(steps):
        if name in names:
            names |= {part.name for part in walk(steps[name]) if isinstance(part, Variable)}
    return {name: value for name, value in steps.items() if name in names}
