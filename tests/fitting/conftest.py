import csv
import itertools

import numpy as np
import pytest

import biasreport


@pytest.fixture
def table(tmp_path):
    """Writes columns to a new CSV file, and returns its path."""
    names = (tmp_path / f"table{n}.csv" for n in itertools.count())

    def write(**columns):
        with (path := next(names)).open("w", newline="", encoding="utf-8") as file:
            rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
            csv.writer(file).writerows([columns, *rows])
        return str(path)

    return write


@pytest.fixture
def fit(table):
    """Runs one experiment on columns, of which y is the target."""

    def run(columns, split=None, dataset=None, penalty=0, degree=1, **settings):
        experiment = {"name": "e", "degree": degree, "lambda": penalty, **settings}
        dataset = {"path": table(**columns), "target": "y", **(dataset or {})}
        return biasreport.run({"dataset": dataset, "split": split, "experiments": [experiment]})

    return run


@pytest.fixture
def curve():
    def make(rows, seed=0, noise=0.2):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, rows)
        return {"x": x, "y": np.cos(4 * x + 1) + rng.normal(0, noise, rows)}

    return make
