"""Applies a stored model to a file of new rows, and writes them out as CSV with their predictions."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from biasreport.data import cells
from biasreport.data.columns import find_column
from biasreport.data.faults import column_fault, describe, refuse_ambiguity
from biasreport.data.formats import choose_formats, glance
from biasreport.data.readers.table import Table, reading_errors
from biasreport.data.spelling import level_code
from biasreport.data.tally import Tally, read_column
from biasreport.errors import InputError
from biasreport.model import predictor_of
from biasreport.results import Experiment, Feature, Results
from biasreport.spec.schema import Reading
from biasreport.text import FORMULA_START, SIGNED_NUMBER, as_cell, listed

ADDED = ["prediction", "lower", "upper", "extrapolated"]


def choose_experiment(results: Results, name: str | None) -> Experiment:
    named = {each.name: each for each in results.experiments}
    if name is not None and name not in named:
        raise InputError(f"The report has no experiment {name!r}. Its experiments are: {listed(named, 50)}.")
    return named[name or results.best_experiment]


@dataclass(frozen=True)
class _Input:
    """A file of new rows that has been checked, so that an error cannot come halfway through the output."""

    table: Table
    positions: dict[str, int]  # of the model's features
    formats: dict[str, cells.Format]  # of every column
    unseen: dict[str, list[str]]


def write_predictions(
    results: Results, experiment: Experiment, tables: list[Table], reading: Reading, out: IO[bytes]
) -> list[str]:
    """Returns what the user should know."""
    features, columns = results.dataset.details, tables[0].columns
    if other := next((table for table in tables if table.columns != columns), None):
        raise InputError(f"{other.label} and {tables[0].label} differ in their columns. Predict them one at a time.")
    inputs = [_checked(table, [each for each in features if not each.constant], reading) for table in tables]
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow([as_cell(n) + " (input)" * (n in ADDED) for n in columns] + ADDED)
    out.write(header.getvalue().encode())
    predictor = predictor_of(features, experiment.model)
    for source in inputs:
        forms = [source.formats[name] for name in columns]
        for _, batch in _batches(source.table, range(len(columns))):
            x = np.zeros((len(features), len(batch[0])))
            for n, feature in enumerate(features):
                if (at := source.positions.get(feature.name)) is not None:
                    values = read_column(batch[at], feature.kind, forms[at])[0].values
                    x[n] = np.log(values) if feature.log else values
            known = np.isnan(x).sum(0) == 0
            added = [_column(values, known & np.isfinite(values)) for values in predictor.predict(x)]
            flags = _column(_outside(features, x).astype(float), known).cast(pa.bool_())
            _write([*map(_copied, batch, forms), *added, flags], out)
    unseen = {name: listed(levels) for source in inputs for name, levels in source.unseen.items() if levels}
    advice = "Their rows are predicted as the most frequent level, and marked as extrapolated."
    return [f"The model never saw these levels of {name}: {levels}. {advice}" for name, levels in unseen.items()]


def _batches(table: Table, positions: range | list[int]) -> Iterator[tuple[tuple[int, int], list[pa.Array]]]:
    """Each batch, with its piece and its first row there."""
    with reading_errors(table.label):
        for n, piece in enumerate(table.pieces):
            row = 0
            for batch in piece.batches(positions):
                yield (n, row), batch
                row += len(batch[0])


def _checked(table: Table, features: list[Feature], reading: Reading) -> _Input:
    columns = table.columns
    names = {each.name: each.name if each.name in columns else find_column(table, each.name) for each in features}
    positions = {name: columns.index(column) for name, column in names.items()}
    seen = glance(table, {name: n for n, name in enumerate(columns)}, reading)
    formats = choose_formats([table], reading, [seen], columns)[0]
    for _ in range(3):
        tallies: dict[str, Tally] = defaultdict(Tally)
        faults: list[str] = []
        for (piece, start), batch in _batches(table, list(positions.values())):
            for feature, column in zip(features, batch, strict=True):
                parsed, tally = read_column(column, feature.kind, formats[names[feature.name]])
                tallies[names[feature.name]].add(tally)
                if not faults and (fault := column_fault(parsed, feature.kind, "feature", feature.log)):
                    where = f"{table.label}, {table.pieces[piece].locate(start + fault[0])}"
                    faults.append(describe(where, feature.name, column, *fault))
        guessed, formats = formats, choose_formats([table], reading, [seen | tallies], columns)[0]
        if guessed == formats:
            break
    refuse_ambiguity([table], reading, [seen | tallies], {names[each.name]: each.kind for each in features})
    if faults:
        raise InputError(faults[0])
    unseen = {}
    for feature in (each for each in features if each.levels):
        known = {level_code(level.name) for level in feature.levels}
        unseen[feature.name] = sorted(
            label for code, label in tallies[names[feature.name]].spellings().items() if code not in known
        )
    return _Input(table, positions, formats, unseen)


def _outside(features: list[Feature], x: np.ndarray) -> np.ndarray:
    outside = np.zeros(x.shape[1], bool)
    for feature, values in zip(features, x, strict=True):
        if feature.levels and not feature.constant:
            outside |= ~np.isin(values, [level_code(level.name) for level in feature.levels])
        elif not feature.constant:
            outside |= (values < feature.low) | (values > feature.high)
    return outside


def _column(values: np.ndarray, present: np.ndarray) -> pa.Array:
    buffers = [np.packbits(present, bitorder="little"), np.ascontiguousarray(values)]
    return pa.Array.from_buffers(pa.float64(), len(values), [pa.py_buffer(buffer) for buffer in buffers])


def _copied(column: pa.Array, form: cells.Format) -> pa.Array:
    """Input cells as text that a spreadsheet will not run, and with decimal points, like the predictions."""
    if cells.is_number_type(column):
        return column
    text = cells.texts(column)
    if form.decimal == ",":
        pointed = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
        text = pc.if_else(
            pc.match_substring_regex(text, r"^\s*[-+]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?\s*$"), pointed, text
        )
    if not pc.match_substring_regex(text, r"[^0-9.,-]|.-").true_count:
        return text
    text = pc.replace_substring_regex(text, r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd")
    risky = pc.and_not(pc.match_substring_regex(text, FORMULA_START), pc.match_substring_regex(text, SIGNED_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _write(columns: list[pa.Array], out: IO[bytes]) -> None:
    batch = pa.RecordBatch.from_arrays(columns, [str(n) for n in range(len(columns))])
    for quoting in ("none", "needed"):  # "needed" quotes all text, and "none" refuses text that needs it
        sink = pa.BufferOutputStream()
        try:
            pyarrow.csv.write_csv(batch, sink, pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting))
        except pa.ArrowInvalid:
            continue
        out.write(sink.getvalue())
        return
