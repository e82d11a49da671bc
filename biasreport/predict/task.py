"""What predicting and inverting share: a stored model, the columns that it needs, and the form of its answers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from biasreport.data.columns.tally import Kind
from biasreport.data.readers.table import Table
from biasreport.data.rows.derived import source_columns
from biasreport.errors import InputError
from biasreport.models.catalog import load_pipeline
from biasreport.models.intervals import Intervals
from biasreport.models.weighting import CurveWeights
from biasreport.predict.new_rows import NewRows, WantedColumn, check_rows, formulas_of, trained_formats
from biasreport.results import Experiment, Results
from biasreport.spec.reading import Reading
from biasreport.text import listed, loosely

MOST_EXPERIMENTS_NAMED = 50
NUMBER, FLAG, COUNT = pa.float64(), pa.bool_(), pa.int64()


class NumberColumn(NamedTuple):
    """A column that is wanted as numbers."""

    name: str
    kind: Kind = "number"


@dataclass(frozen=True)
class Answers:
    """Some rows of the output."""

    copied: list[pa.Array]  # cells of the input
    with_commas: list[bool]  # for each of those columns, whether it holds numbers with decimal commas
    added: list[pa.Array]


class Task(ABC):
    """One use of one experiment's model. It counts the rows that it could not answer as usual."""

    command: ClassVar[str]

    def __init__(self, results: Results, experiment: str | None, level: float) -> None:
        if not 0 < level < 1:
            raise InputError(f"The level is {level:g}. Give a share between 0 and 1, such as 0.95.")
        self.results = results
        self.experiment = _choose_experiment(results, experiment)
        self.level = level
        self.counts: Counter[str] = Counter()
        model = self.experiment.model
        details = {each.name: each for each in results.dataset.details}
        self.features = [details[each.name] for each in model.transform.inputs]
        self.pipeline = load_pipeline(model, [each.name for each in self.features])
        self.intervals = Intervals(self.pipeline, model.spread)
        self.derive = formulas_of(results)
        is_weighted = model.spread is not None and model.spread.mean_weight is not None
        self.weights = results.spec["dataset"].get("weights") if is_weighted else None
        self.curve_weights = CurveWeights.find(self.weights, self.derive, self.supplied)

    @property
    @abstractmethod
    def wanted(self) -> Sequence[WantedColumn]:
        """The columns that the rows must have."""

    @property
    @abstractmethod
    def supplied(self) -> Collection[str]:
        """The columns whose values the task has at hand for a formula of weights, read or estimated."""

    @property
    @abstractmethod
    def added_columns(self) -> dict[str, pa.DataType]:
        """The names and types of the answers."""

    @abstractmethod
    def answers(self, files: Sequence[NewRows]) -> Iterator[Answers]:
        """The output, a batch at a time."""

    def copied_columns(self, table: Table) -> list[str]:
        """The input's columns that the output repeats."""
        return table.columns

    def notes(self, files: Sequence[NewRows]) -> Iterator[str]:
        """What the output does not show, once all of it has been made."""
        for file in files:
            if skipped := [note.text for note in file.table.notes if note.kind == "skipped"]:
                yield f"{file.table.label}: {listed(skipped)}."

    def check(self, table: Table, reading: Reading) -> NewRows:
        """Reads the whole table, so that no error can come halfway through the output."""
        wanted = [*self.wanted, *self._read_by_weights(table)]
        weights = None if self.curve_weights else self.weights
        return check_rows(table, wanted, reading, self.derive, weights, trained_formats(self.results))

    @property
    def source_columns(self) -> list[str]:
        """The names that a file should have, which help a reader to find its header."""
        return source_columns([each.name for each in self.wanted], self.derive)

    def _read_by_weights(self, table: Table) -> list[NumberColumn]:
        known = {loosely(each.name) for each in self.wanted}
        names = self.curve_weights.other_columns if self.curve_weights else []
        return [NumberColumn(name) for name in names if table.matching(name) and loosely(name) not in known]


def _choose_experiment(results: Results, name: str | None) -> Experiment:
    named = {each.name: each for each in results.experiments}
    if name is not None and name not in named:
        known = listed(named, MOST_EXPERIMENTS_NAMED)
        raise InputError(f"The report has no experiment {name!r}. Its experiments are: {known}.")
    return named[name or results.best_experiment]


def number_cells(values: np.ndarray, known: np.ndarray) -> pa.Array:
    """Empty where a value is not known or not finite. From buffers, since `pa.array` imports pandas if it can."""
    buffers = [_bits(known & np.isfinite(values)), pa.py_buffer(np.ascontiguousarray(values, float))]
    return pa.Array.from_buffers(NUMBER, len(values), buffers)


def flag_cells(flags: np.ndarray, known: np.ndarray) -> pa.Array:
    """True or false, and empty where it is not known."""
    return pa.Array.from_buffers(FLAG, len(flags), [_bits(known), _bits(flags)])


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def apart_from(added: Collection[str], names: Sequence[str]) -> list[str]:
    """The input's names, none of which is also that of an answer: the input may be an earlier output."""
    distinct: list[str] = []
    for name in names:
        while name in added or name in distinct:
            name += " (input)"
        distinct.append(name)
    return distinct
