"""What predicting and inverting share: a stored model, the columns that it needs, and the form of its answers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from biasreport.data.readers.table import Table
from biasreport.data.rows.derived import source_columns
from biasreport.data.rows.new_rows import NewRows, Wanted, WantedColumn, check_rows
from biasreport.errors import InputError
from biasreport.models.catalog import load_pipeline
from biasreport.models.intervals import Intervals
from biasreport.models.weighting import CurveWeights
from biasreport.predict.trained import formulas_of, trained_formats
from biasreport.results import Experiment, Results
from biasreport.spec.dataset import DatasetSpec
from biasreport.text import listed, loosely

MOST_EXPERIMENTS_NAMED = 50
NUMBER, FLAG, COUNT, TEXT = pa.float64(), pa.bool_(), pa.int64(), pa.string()


@dataclass(frozen=True)
class Answers:
    """Some rows of the output."""

    copied: list[pa.Array]  # cells of the input
    with_commas: list[bool]  # for each of those columns, whether it holds numbers with decimal commas
    added: list[pa.Array]


class Task(ABC):
    """One use of a report on new rows. It checks all of them first, so that no error can come halfway."""

    keeps_rows = True  # or else it answers for samples, each of several rows
    answers_per_row = 1

    @property
    @abstractmethod
    def source_columns(self) -> list[str]:
        """The names that a file should have, which help a reader to find its header."""

    @abstractmethod
    def check(self, tables: Sequence[Table], reading: DatasetSpec) -> None:
        """Reads the tables, which have the same columns, and takes them as its rows."""

    @property
    @abstractmethod
    def copied_columns(self) -> list[str]:
        """The input's columns that the output repeats."""

    @property
    @abstractmethod
    def added_columns(self) -> dict[str, pa.DataType]:
        """The names and types of the answers."""

    @abstractmethod
    def answers(self) -> Iterator[Answers]:
        """The output. If it keeps the rows, it has a batch for each one of the tables."""

    @abstractmethod
    def notes(self) -> Iterator[str]:
        """What the output does not show, once all of it has been made."""


class ModelTask(Task):
    """A use of one experiment's model. It counts the rows that it could not answer as usual."""

    def __init__(self, results: Results, experiment: str | None, level: float) -> None:
        if not 0 < level < 1:
            raise InputError(f"The level is {level:g}. Give a share between 0 and 1, such as 0.95.")
        self.results = results
        self.experiment = _choose_experiment(results, experiment)
        self.level = level
        self.files: list[NewRows] = []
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
    def source_columns(self) -> list[str]:
        return source_columns([each.name for each in self.wanted], self.derive)

    def check(self, tables: Sequence[Table], reading: DatasetSpec) -> None:
        wanted = [*self.wanted, *self._read_by_weights(tables[0])]
        weights = None if self.curve_weights else self.weights
        trained = trained_formats(self.results)
        self.files = [check_rows(table, wanted, reading, self.derive, weights, trained) for table in tables]

    @property
    def copied_columns(self) -> list[str]:
        return self.files[0].table.columns

    def notes(self) -> Iterator[str]:
        for file in self.files:
            if skipped := [note.text for note in file.table.notes if note.kind == "skipped"]:
                yield f"{file.table.label}: {listed(skipped)}."

    def _read_by_weights(self, table: Table) -> list[Wanted]:
        known = {loosely(each.name) for each in self.wanted}
        names = self.curve_weights.other_columns if self.curve_weights else []
        return [Wanted(name) for name in names if table.matching(name) and loosely(name) not in known]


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


def text_cells(texts: Sequence[str]) -> pa.Array:
    """Cells that hold these texts."""
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(TEXT, len(texts), [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))])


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
