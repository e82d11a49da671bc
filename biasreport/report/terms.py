"""How a page names a model's terms."""

import re

from biasreport.results import DataDescription, Experiment
from biasreport.transforms.encoder import columns_of

CONSTANT_TERM = "1"

_PRODUCT_SIGN = re.compile(r"\*(?![^\[]*\])")  # a star within brackets belongs to a level's name


class TermNames:
    """Writes an experiment's terms, such as log(dose)^2*batch[7], with the spec's labels for their columns."""

    def __init__(self, dataset: DataDescription, experiment: Experiment) -> None:
        self._labels: dict[str, str] = {}  # of each number and each indicator
        for column in columns_of(experiment.model.transform):
            feature = column.source.name if column.source else column.name
            label = dataset.label(feature)
            if column.levels:
                self._labels |= {f"{feature}[{level}]": f"{label}[{level}]" for level in column.levels}
            else:
                self._labels[column.name] = label if column.name == feature else f"log({label})"

    def label(self, term: str) -> str:
        """What is no product of columns, such as a formula's parameter, keeps its name."""
        factors = self._factors(term)
        if not factors:
            return term
        return "*".join(self._labels[name] + (f"^{power}" if power > 1 else "") for name, power in factors)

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
