"""What a column's type says is followed, in memory and through Parquet."""

import subprocess
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from workbench import COMMAND, write, write_spec

import biasreport
from biasreport import InputError
from biasreport.data.readers import table

Y = np.arange(24.0)


@pytest.fixture(params=["memory", "parquet"])
def given(request, opened):
    def run(frame, **keys):
        if request.param == "memory":
            return opened(frame, **keys)
        write_parquet = (
            frame.write_parquet if isinstance(frame, pl.DataFrame) else partial(pq.write_table, pa.table(frame))
        )
        write_parquet("data.parquet")
        return opened(path="data.parquet", **keys)

    return run


@pytest.mark.filterwarnings("ignore:.*Period.*deprecated")
@pytest.mark.parametrize(
    "frequency", ["Y", "Y-MAR", "Q", "Q-JAN", "M", "2M", "W", "W-WED", "B", "D", "h", "15min", "s", "ms", "us"]
)
def test_a_period_is_its_start(given, all_rows, frequency):
    periods = pd.Series(pd.period_range("1969-11-05", periods=24, freq=frequency)).mask(Y == 3)
    days = (periods.dt.start_time - pd.Timestamp(0)).dropna() / pd.Timedelta(days=1)
    dataset = given(pd.DataFrame({"when": periods, "y": Y}), features=["when"])
    assert dataset.survey.kinds["when"] == "date" and all_rows(dataset).x[0] == approx(days.to_numpy(), abs=1e-9)


@pytest.mark.parametrize("right", [True, False])
def test_intervals_are_levels_as_pandas_writes_them(given, right):
    bands = pd.Series(pd.cut(Y, 3, right=right))
    dataset = given(pd.DataFrame({"band": bands.astype("interval"), "y": Y}))
    assert set(dataset.survey.counts.tallies["band"].levels) == set(map(str, bands))


def test_categories_of_intervals_and_of_periods(opened):
    months = pd.Categorical(pd.period_range("2020-01", periods=24, freq="M"))
    dataset = opened(pd.DataFrame({"band": pd.cut(Y, [0, 9, 30]), "month": months, "y": Y}), gaps="fill")
    assert dataset.survey.counts.tallies["band"].levels == {"(0, 9]": 9, "(9, 30]": 14}
    assert dataset.skipped == {"month": "a date"}


def test_the_command_knows_the_types_of_pandas_without_it():
    months = pd.period_range("2020-01", periods=24, freq="M")
    pd.DataFrame({"month": months, "band": pd.cut(Y % 4, 2).astype("interval"), "y": Y}).to_parquet("data.parquet")
    write_spec(path="data.parquet", degree=1, dataset={"features": ["month", "band"]})
    subprocess.run([*COMMAND, "run", "spec.yaml", "-o", "out", "--format", "json"], check=True)
    month, band = biasreport.load("out/spec").dataset.details
    assert (month.low, len(band.levels)) == (18262, 2)


PLATES = [1, 2, 999] * 8


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"plate": pd.Categorical(PLATES), "y": Y}),
        pa.table({"plate": pa.array(PLATES).dictionary_encode(), "y": Y}),
        pl.DataFrame({"plate": map(str, PLATES), "y": Y}).cast({"plate": pl.Enum(["1", "2", "999"])}),
    ],
    ids=["pandas", "arrow", "polars"],
)
def test_a_category_of_numbers_has_levels(given, frame):
    dataset = given(frame)
    assert dataset.survey.kinds["plate"] == "category" and len(dataset.profile.levels[0]) == 3


def test_a_category_of_numbers_is_numbers_where_its_role_needs_them(given, all_rows):
    frame = pd.DataFrame({"x": Y, "year": pd.Categorical(2000 + Y), "y": pd.Categorical(Y % 3)})
    rows = all_rows(given(frame, split={"time": "year"}))
    assert list(rows.time) == list(2000 + Y) and list(rows.y) == list(Y % 3)


def test_a_category_of_numbers_and_words_has_levels(opened):
    assert opened(pd.DataFrame({"rooms": pd.Categorical([1, 2, "3+"] * 8), "y": Y})).survey.kinds["rooms"] == "category"


def test_a_category_with_a_level_for_each_row_is_skipped(given):
    assert list(given(pd.DataFrame({"x": Y, "who": pd.Categorical(range(24)), "y": Y})).skipped) == ["who"]


@pytest.mark.parametrize("values, holds", [(Y + 1j, "complex numbers"), ([[1, 2]] * 24, "lists or records")])
def test_a_column_without_plain_values_stops_only_a_run_that_uses_it(opened, values, holds):
    frame = pd.DataFrame({"x": Y, "z": values, "y": Y})
    assert opened(frame).skipped == {"z": holds}
    with pytest.raises(InputError, match=f"z holds {holds}"):
        opened(frame, features=["x", "z"])


def test_too_many_columns_are_refused(given, opened, monkeypatch):
    monkeypatch.setattr(table, "MOST_COLUMNS", 2)
    with pytest.raises(InputError, match="3 columns, which is over the limit of 2"):
        given(pd.DataFrame({"x": Y, "z": Y, "y": Y}))
    with pytest.raises(InputError, match="over the limit of 2"):
        opened(path=write("wide.csv", "x,z,y\n1,2,3\n"))
