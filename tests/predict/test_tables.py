"""`results.predict` and `results.invert`, on the tables that Python callers hold."""

import io
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import biasreport

DAYS = [date(2024, 1, 1) + timedelta(n) for n in range(40)]
KINDS = {"dict": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
LEAST_SQUARES = {"defaults": {"degree": 1, "lambda": 0}}


@pytest.fixture(scope="module")
def line():
    x = np.arange(10.0)
    return biasreport.run(
        {"dataset": {"target": "y"}, "calibration": True}, data={"x": x, "y": 2 * x + np.sin(9 * x) / 9}
    )


@pytest.fixture(scope="module")
def mixed():
    """y = n + 10·[kind is b] + days / 2."""
    n, kind = np.arange(40) % 7, np.array(list("aab") * 14)[:40]
    data = {"n": n, "kind": kind, "day": DAYS, "y": n + 10 * (kind == "b") + np.arange(40) / 2}
    return biasreport.run({"dataset": {"target": "y", "features": ["n", "kind", "day"]}} | LEAST_SQUARES, data=data)


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize(
    "command, keywords, options",
    [
        ("predict", {"level": 0.8, "interval": "curve"}, ["--level", "0.8", "--interval", "curve"]),
        ("invert", {}, []),
        ("invert", {"by": "id"}, ["--by", "id"]),
    ],
)
def test_a_table_of_the_same_kind_with_the_commands_columns(cli, line, make, command, keywords, options):
    columns = {"id": [5, 3, 5], "x": [1.5, 2.0, 30.0], "y": [3.0, 50.0, 4.0], "lower": [1, 2, 3]}
    pd.DataFrame(columns).to_csv("new.csv", index=False)
    line.save("model", ["json"])
    printed = pd.read_csv(io.StringIO(cli(command, "model", "new.csv", *options).out))
    given = make(columns)
    out = getattr(biasreport.load("model"), command)(given, **keywords)
    assert type(out) is type(given)
    pd.testing.assert_frame_equal(pa.table(out).to_pandas(), printed, check_dtype=False)
    assert pa.table(given).to_pydict() == columns


def test_pandas_keeps_its_index_and_types(mixed):
    columns = {"n": pd.array([3, None, 1], "Int64"), "kind": pd.Categorical(["b", "a", "a"], ["z", "b", "a"]), 0: 1}
    given = pd.DataFrame(columns, pd.DatetimeIndex([DAYS[4], DAYS[4], DAYS[0]], name="day"))
    with pytest.warns(UserWarning, match="Filled gaps in 1 row") as warned:
        out = mixed.predict(given)
    assert warned[0].filename == __file__
    pd.testing.assert_frame_equal(out[["n", "kind", 0]], given)
    assert list(out.prediction) == approx([15, 3 + 2, 1], abs=0.6) and list(out.filled) == [False, True, False]


def test_polars_keeps_its_types(mixed):
    given = pl.DataFrame({"n": [3, 1], "kind": ["b", None], "day": DAYS[4:6]}).cast({"kind": pl.Categorical})
    with pytest.warns(UserWarning, match="Filled"):
        out = mixed.predict(given)
    assert out.select(given.columns).equals(given) and out.schema["filled"] == pl.Boolean
    assert out["prediction"].to_list() == approx([15, 3.5])


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_gaps_and_empty_tables(line, make):
    with pytest.warns(UserWarning, match="Left 1 row blank"):
        out = line.invert(make({"y": [4.0, None]}))
    assert np.isnan(np.array(out["estimate"], float)).tolist() == [False, True]
    empty = line.predict(make({"x": np.zeros(0)}))
    assert np.asarray(empty["prediction"]).dtype == float and not len(empty["prediction"])


def test_a_long_table_keeps_its_order(line):
    given = pd.DataFrame({"x": np.linspace(0, 9, 150_000)}, index=np.arange(150_000)[::-1])
    assert np.allclose(line.invert(line.predict(given).rename(columns={"prediction": "y"})).estimate, given.x)


@pytest.mark.parametrize(
    "table, keywords, said",
    [
        ({"z": [1]}, {}, "no column 'x'"),
        ([1, 2], {}, "it is a list"),
        (pd.DataFrame({"x": pd.period_range("2020-01", periods=2, freq="M")}), {}, "x holds dates"),
        ({"x": [1]}, {"interval": "mean"}, "observation or curve"),
        ({"x": [1]}, {"experiment": "other"}, "no experiment"),
    ],
)
def test_refusals(line, table, keywords, said):
    with pytest.raises(biasreport.InputError, match=said):
        line.predict(table, **keywords)


@pytest.mark.parametrize("make", [lambda rows, names: pd.DataFrame(rows).T.set_axis(names, axis=1), pa.table])
def test_a_repeated_name_matters_only_if_the_model_needs_it(line, make):
    columns = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
    out = line.predict(make(columns, ["x", "note", "note"]))
    assert np.array(out["prediction"]) == approx([2, 4], abs=0.2) and out.shape == (2, 7)
    with pytest.raises(biasreport.InputError, match="names the columns 1, 2"):
        line.predict(make(columns, ["x", "x", "note"]))


def test_a_stream_is_read_once(line):
    out = line.predict(pa.table({"x": [1.0, 2.0]}).to_reader(max_chunksize=1))
    assert out["x"].to_pylist() == [1, 2] and out["prediction"].to_pylist() == approx([2, 4], abs=0.2)
