"""Seeded damage to good input. Our parsers give an answer or an InputError that is their own, never a crash."""

import random
from pathlib import Path

import numpy as np

from biasreport import InputError
from biasreport.data.columns.dates import DateClues, DateStyle, read_date
from biasreport.data.columns.spelling import read_number
from biasreport.data.columns.units import split_unit
from biasreport.data.readers.delimited import read_text
from biasreport.data.readers.octave import read_octave
from biasreport.data.readers.text_chunks import TextSource
from biasreport.spec.loader import parse_spec
from biasreport.spec.reading import Reading

SCALE = 1
PIECES = [*",;\t \n\"'#.-:[]{}&*!|%?=0179eE\0²٣é", "\r\n", "\n\n", "NA", "Total", "1e999", "<<", "null", "9" * 5000]
TABLE = 'Log\n# note\nid,x,y\n,mm,kg\n"a, b",1.5,2\nc,2,4\nd,3,6\ne,4,8\nf,5,1\n,15.5,21\n'
SPEC = """title: A
dataset: {path: a.csv, target: y, features: [x], labels: {x: X}, encoding: utf-8, delimiter: ";"}
split: {validation: {folds: 3}, test: {column: c, equals: 1}}
defaults: &d {optimizer: {method: gd}, normalization: minmax}
experiments:
  - {<<: *d, name: a, degree: {from: 1, to: 3}, lambda: [0, 1e-3]}
checks:
  - {experiment: a, metric: test_cost, max: 1}
"""
OCTAVE = "# name: X\n# type: matrix\n# rows: 2\n# columns: 1\n 1\n 2\n# name: r\n# type: range\n# base\n1 5 1\n"
KEYS = "dataset experiments a defaults checks 0 split validation test optimizer labels name degree lambda from path x"
VALUES = ["1", "", "[]", "[1, [2]]", "{}", "{name: a}", "[{name: a}]", "[3]", "a", "~", ".nan", ".inf", "true", "[~]"]


def damaged(text, count):
    dice = random.Random(0)
    for _ in range(count * SCALE):
        copy = text
        for _ in range(dice.randint(1, 5)):
            at = dice.randrange(len(copy) + 1)
            copy = copy[:at] + dice.choice(["", *PIECES]) + copy[at + dice.choice([0, 0, 1, 3, 30]) :]
        yield copy


def outcomes(read, inputs, refusal=InputError):
    found = set()
    for each in inputs:
        try:
            read(each)
            found.add("read")
        except refusal:
            found.add("refused")
    return found


def test_tables():
    def read(text):  # without `open_table`, which would call any crash a damaged file
        table = read_text("data", TextSource(text.encode()), Reading(), ["y"])
        rows = sum(len(batch[0]) for batch in table.chunks[0].batches(range(len(table.names))))
        assert not rows or table.chunks[0].locate(rows - 1).startswith("line")

    tables = (text for mark in ",; " for text in damaged(TABLE.replace(",", mark), 400))
    assert outcomes(read, tables) == {"read", "refused"}


def test_the_layout_finder_never_loses_a_row_in_silence():
    """Whatever lines stand around it, each of a table's rows is read, or the file is refused."""
    dice = random.Random(0)
    table = [f"{n + 0.5},{n * n % 17}.25,{n % 5}" for n in range(12)]
    cells = [
        "",
        "",
        "x",
        "y",
        "y",
        "Total",
        "mm",
        "#",
        "# note",
        "% y",
        '"',
        "7",
        "2020",
        "1.5",
        "NA",
        "-",
        "10:30",
        "---",
    ]

    def noise(most):
        return [",".join(dice.choices(cells, k=dice.randint(1, 4))) for _ in range(dice.randint(0, most))]

    def read(lines):
        text = "\n".join(lines).replace(",", dice.choice(",;\t "))
        found = read_text("data", TextSource(text.encode()), Reading(), dice.choice([["y"], []]))
        (chunk,) = found.chunks
        rows = sum(len(batch[0]) for batch in chunk.batches([0]))
        assert set(table) <= {lines[line - 1] for line in chunk.lines(np.arange(rows))}, text

    assert outcomes(read, (noise(5) + table + noise(3) for _ in range(800 * SCALE))) == {"read", "refused"}


def test_values():
    for good in (
        "-1,234.5e3",
        "(12 %)",
        "$1.5/kg",
        "1 day, 2:00:00",
        "3 March 2024 10:15 pm",
        "01/02/24",
        "0001-01-01T00:00+01:00",
    ):
        for text in damaged(good, 400):
            assert all(
                isinstance(each, float | None)
                for each in (read_number(split_unit(text)[0], ","), read_date(text, DateStyle(day_first=True)))
            )
            clues = DateClues.of([text], frozenset())
            assert set(clues.orders) <= {"?", "day_first", "month_first"}


def test_octave():
    assert outcomes(read_octave, damaged(OCTAVE, 1000), ValueError) == {"read", "refused"}


def read_spec(text, overrides=()):
    return parse_spec(text.encode(), Path("spec.yaml"), "spec.yaml", overrides)


def test_specs():
    assert outcomes(read_spec, damaged(SPEC, 500)) == {"read", "refused"}


def test_overrides():
    dice = random.Random(0)
    starts = ["", "", "experiments.a.", "checks.0.", "split.", "defaults.", "dataset."]

    def override():
        return (
            f"{dice.choice(starts)}{'.'.join(dice.choices(KEYS.split(), k=dice.randint(1, 2)))}={dice.choice(VALUES)}"
        )

    lists = ([override() for _ in range(dice.randint(1, 3))] for _ in range(500 * SCALE))
    assert outcomes(lambda overrides: read_spec(SPEC, overrides), lists) == {"read", "refused"}
