"""How a page names a model's terms, and the order in which it lists them and a category's levels."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from biasreport.results import Coefficient, DataDescription, Experiment
from biasreport.transforms.encoder import columns_of

CONSTANT_TERM = "1"

_PRODUCT_SIGN = re.compile(r"\*(?![^\[]*\])")  # a star within brackets belongs to a level's name
_NUMBER_IN_A_NAME = re.compile(r"((?:^-)?\d+(?:[.,]\d+)?)")

Named = TypeVar("Named")


def in_level_order(items: Sequence[Named], level: Callable[[Named], str]) -> list[Named]:
    """Numbered levels go by their numbers, as in 1, 2, 10. Where none has a number, they stay as they are."""
    if not any(_NUMBER_IN_A_NAME.search(level(each)) for each in items):
        return list(items)
    return sorted(items, key=lambda each: _text_and_numbers(level(each)))


def _text_and_numbers(name: str) -> list[str | float]:
    pieces = _NUMBER_IN_A_NAME.split(name)  # text and numbers by turns
    return [float(piece.replace(",", ".")) if index % 2 else piece for index, piece in enumerate(pieces)]


class TermNames:
    """Writes an experiment's terms, such as log(dose)^2*batch[7], with the spec's labels for their columns."""

    def __init__(self, dataset: DataDescription, experiment: Experiment) -> None:
        self._labels: dict[str, str] = {}  # of each number and each indicator, in the order of the page
        for column in columns_of(experiment.model.transform):
            feature = column.source.name if column.source else column.name
            label = dataset.label(feature)
            if column.levels:
                own = column.source.levels if column.source else ()
                levels = [*in_level_order(own, str), *column.levels[len(own) :]]  # those for others and gaps stay last
                self._labels |= {f"{feature}[{level}]": f"{label}[{level}]" for level in levels}
            else:
                self._labels[column.name] = label if column.name == feature else f"log({label})"

    def label(self, term: str) -> str:
        """What is no product of columns, such as a formula's parameter, keeps its name."""
        factors = self._factors(term)
        if not factors:
            return term
        return "*".join(self._labels[name] + (f"^{power}" if power > 1 else "") for name, power in factors)

    def in_order(self, coefficients: Sequence[Coefficient]) -> list[Coefficient]:
        """By degree and then by column, as a polynomial has them, but with numbered levels by their numbers."""
        if not all(self._factors(each.term) for each in coefficients if each.term != CONSTANT_TERM):
            return list(coefficients)  # a formula's parameters, or products of a column whose own name has a star
        places = {name: place for place, name in enumerate(self._labels)}

        def rank(coefficient: Coefficient) -> tuple[int, list[int]]:
            factors = [places[name] for name, power in self._factors(coefficient.term) for _ in range(power)]
            return len(factors), factors

        return sorted(coefficients, key=rank)

    def _factors(self, term: str) -> list[tuple[str, int]]:
        """Each number or indicator of a product, with its power. Any other term has none."""
        if term == CONSTANT_TERM:
            return []
        factors = []
        for factor in [term] if term in self._labels else _PRODUCT_SIGN.split(term):
            name, _, power = factor.rpartition("^")
            if factor in self._labels:
                factors.append((factor, 1))
            elif name in self._labels and power.isdecimal():
                factors.append((name, int(power)))
            else:
                return []
        return factors
