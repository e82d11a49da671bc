"""Reads a file with the stages of a run, and gives back its columns instead of a fit."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from workbench import write

from biasreport import InputError
from biasreport.data.columns.formats import glance
from biasreport.data.columns.settling import settle
from biasreport.data.columns.tally import Tally, read_column
from biasreport.data.readers import open_table
from biasreport.data.rows.faults import ColumnUse, first_bad_cell, refuse_ambiguity
from biasreport.spec.reading import Reading


@dataclass
class ReadBack:
    columns: dict  # numbers and days as floats, levels by name, and None for a gap
    formats: dict
    lines: list
    skipped: str


def read_file(path, wanted=(), **keys):
    reading = Reading(**keys)
    table = open_table(Path(path), reading, wanted)[0]
    positions = {name: n for n, name in enumerate(table.columns)}

    def decide(tallies):
        return {name: tally.kind if tally.kind in ("number", "date") else "category" for name, tally in tallies.items()}

    def read(kinds, formats):
        tallies, values, lines, faults = defaultdict(Tally), defaultdict(list), [], []
        for chunk in table.chunks:
            before = 0
            for batch in chunk.batches(range(len(positions))):
                for name, cells in zip(positions, batch, strict=True):
                    parsed, tally = read_column(cells, kinds[name], formats[0][name])
                    tallies[name] += tally
                    values[name] += parsed.values.tolist()
                    if bad := first_bad_cell(cells, parsed, ColumnUse(name, kinds[name])):
                        faults.append(bad.message(chunk.locate(before + bad.row)))
                before += len(batch[0])
            lines += chunk.lines(np.arange(before)).tolist()
        return (values, lines, faults), [tallies]

    settled = settle([table], reading, list(positions), [glance(table, positions, reading)], decide, read)
    refuse_ambiguity([table], reading, settled.seen, settled.decision)
    values, lines, faults = settled.outcome
    if faults:
        raise InputError(faults[0])
    columns = {}
    for name, kind in settled.decision.items():
        levels = settled.seen[0][name].spellings() if kind == "category" else {}
        columns[name] = [None if np.isnan(value) else levels.get(value, value) for value in values[name]]
    skipped = "; ".join(note.text for note in table.notes if note.kind == "skipped")
    return ReadBack(columns, settled.formats[0], lines, skipped)


def read_text(content, wanted=(), **keys):
    return read_file(write("table.txt", content), wanted, **keys)


def read_cells(cells, **keys):
    """What becomes of one column of a CSV file."""
    text = "n,c\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    return read_text(text, ["c"], **keys).columns["c"]


def refusal(read, *arguments, **keys):
    with pytest.raises(InputError) as error:
        read(*arguments, **keys)
    return str(error.value)
