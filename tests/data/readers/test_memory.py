"""Tables in memory give the rows that their CSV file gives."""

import pickle
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from workbench import spec, table, wave

import biasreport
from biasreport import InputError
from biasreport.data.readers.memory import open_in_memory

COLUMNS = {
    "count": [None if n % 7 == 0 else n for n in range(40)],
    "kind": [None if n % 11 == 0 else "pqr"[n % 3] for n in range(40)],
    "flag": [None if n == 5 else n % 2 == 0 for n in range(40)],
    "day": [None if n == 3 else date(2024, 1, 1) + timedelta(n) for n in range(40)],
    "y": [n / 4 for n in range(40)],
}
KEYS = {"features": ["count", "kind", "flag", "day"], "gaps": "fill", "where": "y != 2"}


def in_two_chunks():
    halves = [pa.table(COLUMNS).slice(0, 15), pa.table(COLUMNS).slice(15)]
    return pa.concat_tables(
        half.set_column(1, "kind", pa.array(half["kind"].to_pylist()).dictionary_encode()) for half in halves
    )


class Survey(pd.DataFrame):
    _constructor = property(lambda self: Survey)


def labelled_in_other_orders():
    columns = pd.DataFrame(COLUMNS).to_dict()
    return columns | {"y": dict(reversed(columns["y"].items()))}


TABLES = {
    "pandas subclass": lambda: Survey(COLUMNS),
    "to_dict": labelled_in_other_orders,
    "polars series": lambda: pl.DataFrame(COLUMNS).to_dict(),
    "lists": lambda: COLUMNS,
    "arrow": lambda: pa.table(COLUMNS),
    "arrow in chunks": in_two_chunks,
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas categorical": lambda: pd.DataFrame(COLUMNS).astype({"kind": "category", "day": "datetime64[ns]"}),
    "pandas indexed": lambda: pd.DataFrame(COLUMNS).set_index(["day", "kind"]),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars categorical": lambda: pl.DataFrame(COLUMNS).cast({"kind": pl.Categorical, "day": pl.Datetime}),
    "polars enum": lambda: pl.DataFrame(COLUMNS).cast({"kind": pl.Enum(["r", "q", "p", "unused"])}),
    "polars of 128 bits": lambda: pl.DataFrame(COLUMNS).cast({"count": pl.Int128}),
    "decimals": lambda: COLUMNS | {"y": [Decimal(n) / 4 for n in range(40)]},
    "mixed": lambda: pd.DataFrame(COLUMNS | {"count": ["n/a" if n % 7 == 0 else n for n in range(40)]}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_the_rows_of_its_file(opened, all_rows, kind):
    table(**COLUMNS | {"flag": [None if flag is None else str(flag).lower() for flag in COLUMNS["flag"]]})
    found, wanted = all_rows(opened(TABLES[kind](), **KEYS)), all_rows(opened(**KEYS))
    assert np.array_equal(found.x, wanted.x, equal_nan=True) and np.array_equal(found.y, wanted.y)


def test_a_chunk_goes_to_a_worker_without_the_rest_of_its_table():
    chunk = open_in_memory({"x": np.arange(300_000.0)}).chunks[-1]
    content = pickle.dumps(chunk)
    assert pickle.loads(content) == chunk and len(content) < 9 * len(chunk.rows)


def test_a_run_on_a_table_is_the_run_on_its_file():
    from_file = biasreport.run(spec())
    from_table = biasreport.run(spec() | {"dataset": {"target": "y"}}, data=pd.DataFrame(wave()))
    assert from_table.best.grid == from_file.best.grid
    assert from_table.dataset.fingerprints == from_file.dataset.fingerprints
    with pytest.raises(InputError, match="Give it again"):
        biasreport.run(from_table.spec)


@pytest.mark.parametrize("kind", [pd.DataFrame, Survey])
def test_an_index_without_a_name_is_no_feature(opened, kind):
    frame = kind(COLUMNS).sample(frac=1, random_state=0)
    dataset = opened(frame[["count", "y"]])
    assert dataset.features == ["count"] and not dataset.skipped


@pytest.mark.parametrize(
    "data, message",
    [
        ([1, 2], "it is a list"),
        ({}, "no columns"),
        ({"x": {1, 2}, "y": [1, 2]}, "x is not a column"),
        ({"x": [], "y": []}, "no rows"),
        ({"x": [1, 2], "y": [1]}, "x has 2 rows, but y has 1"),
        ({"x": np.ones((2, 2)), "y": [1, 2]}, "x is not a column"),
        ({"x": [1, 2, 3], "y": [1, "?!", 3]}, "row 2, column y"),
    ],
)
def test_mistakes_are_named(opened, data, message):
    with pytest.raises(InputError, match=message):
        opened(data)
