"""A model's transform as expressions, step for step as `transforms.encoder` applies it."""

from dataclasses import replace

import numpy as np

from biasreport.formulas.building import Steps, Symbol, applied, cases, chained, less, product, total
from biasreport.formulas.tree import Expression, Number, Variable
from biasreport.models.catalog import load_pipeline
from biasreport.models.equation.arguments import Source, Sources
from biasreport.models.response import Response, response_of
from biasreport.results import Input, Model
from biasreport.results.transform import StoredOutlook
from biasreport.transforms.encoder import columns_of, level_names


class EncodedColumns:
    """Collects a symbol for each column that a family was fitted to."""

    def __init__(self, model: Model, asked_logs: set[str], steps: Steps) -> None:
        self.symbols: list[Symbol] = []  # for the inputs
        self.markers: list[Symbol] = []  # for the columns that follow those, and mark gaps
        self.logarithms: list[Variable] = []
        self.beyond: list[Expression] = []  # the terms that carry a plain curve on past its bounds
        self._model, self._asked_logs, self._steps = model, asked_logs, steps
        self._is_one_column = len(columns_of(model.transform)) == 1

    def add(self, feature: Input, source: Source) -> None:
        """Takes the model's next input."""
        if feature.levels:
            self.symbols.append(Symbol(feature.name, indicators=_indicators(feature, source, self._steps)))
            return
        outlook = self._model.transform.outlook
        if outlook and outlook.time == feature.name:
            source = replace(source, value=applied("min", source.value, outlook.last_time))
        number = self._unclamped(feature, source)
        if feature.bounds:
            if self._is_one_column:
                self.beyond = _straight_beyond(self._model, number)
            low, high = feature.bounds
            number = self._steps.define(f"{feature.name} held", applied("min", applied("max", number, low), high))
        self.symbols.append(Symbol(feature.name, number))
        if feature.marks_gaps:
            self.markers.append(Symbol(feature.name, indicators=[applied("not", source.is_gap), source.is_gap]))

    def ahead(self, sources: Sources) -> list[Expression]:
        """The term for times after the last training time, if the model has one."""
        outlook = self._model.transform.outlook
        if outlook is None:
            return []
        symbols = {each.name: each for each in self.symbols}
        return [self._steps.define("ahead", _ahead(outlook, sources.of(outlook.time).value, symbols))]

    def _unclamped(self, number: Input, source: Source) -> Expression:
        """The number after any logarithm and fill. A logarithm that the model chose takes 0 as its lowest value."""
        branches = [] if number.fill is None else [(source.is_gap, Number(number.fill))]
        if not number.log:
            filled = cases(branches, source.value)
            return self._steps.define(f"{number.name} filled", filled) if branches else filled
        if number.bounds and number.name not in self._asked_logs:
            branches.append((applied("<=", source.value, 0), Number(number.bounds[0])))
        logarithm = self._steps.define(f"log {number.name}", cases(branches, applied("log", source.value)))
        self.logarithms.append(logarithm)
        return logarithm


def _indicators(category: Input, source: Source, steps: Steps) -> list[Expression]:
    """An indicator for each level. Only a formula tests for the first, and there no unknown level counts as that."""
    tests = [source.is_level(level) for level in category.levels]
    names = [f"{category.name} is {level}" for level in level_names(category)]
    indicators: list[Expression] = [steps.define(name, test) for name, test in zip(names, tests, strict=False)]
    if category.pools_others:
        is_other = applied("not", total([*indicators, source.is_gap]))
        indicators.append(steps.define(names[len(indicators)], is_other))
    if category.marks_gaps:
        indicators.append(steps.define(names[-1], source.is_gap))
    else:
        indicators[0] = applied("or", indicators[0], source.is_gap)
    return indicators


def _straight_beyond(model: Model, number: Expression) -> list[Expression]:
    """The terms that carry a curve on straight, one for each side. Both are 0 within the bounds."""
    only = model.transform.inputs[0]
    assert only.bounds
    low, high = only.bounds
    places = np.array([2 * low - high, low, high, 2 * high - low])
    straight = replace(load_pipeline(model, [only.name]), response=Response(), outlook=None)
    values = straight.predict_as_fitted(np.exp([places]) if only.log else places[None])[0]
    slope_below, _, slope_above = np.diff(values) / np.diff(places)
    below = product(slope_below, applied("min", less(number, low), 0))
    above = product(slope_above, applied("max", less(number, high), 0))
    return [response_of(model.transform).continuation_expression(each) for each in (below, above)]


def _ahead(outlook: StoredOutlook, time: Expression, symbols: dict[str, Symbol]) -> Expression:
    """Each series' level and slope after the last training time, as `Outlook.ahead` adds them."""

    def has_value(symbol: Symbol, value: float) -> Expression:
        if not symbol.indicators:
            return applied("==", symbol.number, value)
        return symbol.indicators[int(value)] if value else applied("not", total(symbol.indicators[1:]))

    distance = less(time, outlook.last_time)
    lines = [
        total([Number(level), product(slope, distance)])
        for level, slope in zip(outlook.levels, outlook.slopes, strict=True)
    ]
    branches: list[tuple[Expression, Expression]] = [(applied("<=", time, outlook.last_time), Number(0))]
    for key, line in zip(outlook.keys if outlook.series else (), lines, strict=False):
        tests = [has_value(symbols[name], value) for name, value in zip(outlook.series, key, strict=True)]
        branches.append((chained("and", tests), line))
    return cases(branches, lines[-1])
