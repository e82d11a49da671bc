"""Codes for "missing" are found, and real values that resemble them are left alone."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from read_back import read_cells, read_file, read_text

from biasreport.data.columns.missing_codes import Extremes

RNG = np.random.default_rng(0)
POSITIVE = RNG.uniform(5, 150, 40).round(2).tolist()
SIGNED = RNG.uniform(-30, 35, 40).round(1).tolist()
RATINGS = [1, 2, 3, 4, 5] * 8


@pytest.mark.parametrize(
    "real, codes",
    [
        (POSITIVE, [-9999]),
        (POSITIVE, [-99.99]),
        (POSITIVE, [9999]),
        (POSITIVE, [999.9, -999]),
        (POSITIVE, [-200, -200]),
        (POSITIVE, [-9999, -8888, -8888]),
        (SIGNED, [-99.9]),
        (list(range(7, 1200, 9)), [-200] * 3000),
        (SIGNED, [-999] * 200),
        (RATINGS, [99]),
        (list(range(4, 360, 5)), [999]),
        ([n / 50 for n in range(30)], [-0.99, -0.99]),
        (RATINGS, [-9, -9]),
        ([20_000, 55_000, 31_000], [-999]),
    ],
)
def test_codes_become_gaps(real, codes):
    assert read_cells(real + codes) == real + [None] * len(codes)
    assert read_cells(real + codes, missing=[]) == real + codes


@pytest.mark.parametrize(
    "real",
    [
        [*POSITIVE, -200],
        [*POSITIVE, 5000, 5000],
        [*SIGNED, -200, -200],
        [*range(18, 66), 99],
        [*range(100)],
        [-1, 0, 1] * 9,
        [-1, 1] * 9,
        [-80, 4, 25] * 5,
        [-40, 25, 85, 125] * 5,
        [-2, -2, *range(12)],
        [*range(-85, -30), -99],
        [*range(19, 260, 10), 999],
        [0, 99, 0, 0, 99],
    ],
)
def test_real_values_stay(real):
    assert read_cells(real) == real


def test_random_columns_raise_no_alarm():
    rng = np.random.default_rng(1)
    for _ in range(300):
        rows = int(rng.integers(5, 400))
        draws = (
            rng.normal(0, 40, rows),
            rng.poisson(4, rows) - 2.0,
            rng.lognormal(2, 0.7, rows),
            rng.uniform(0, 99, rows),
        )
        assert not [values for values in draws if Extremes.of(values.round()).codes()]


def test_batches_agree_with_the_whole():
    values = np.array([-999.0] * 30 + POSITIVE + [9999.0])
    merged = Extremes()
    for batch in np.array_split(values, 4):
        merged += Extremes.of(batch)
    assert merged.codes() == Extremes.of(values).codes() == (-999, 9999)


def test_a_code_of_one_column_counts_in_a_signed_one():
    rows = [*zip(POSITIVE, SIGNED, strict=True), (-200, -200), (-200, 3)]
    found = read_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))
    assert found.columns["b"] == [*SIGNED, None, 3]


def test_a_list_of_marks_is_complete():
    assert read_cells([*POSITIVE, -1, 9999], missing=["-1"]) == [*POSITIVE, None, 9999]


@pytest.mark.parametrize("keys", [{}, {"missing": ["-99.9"]}])
def test_single_precision(keys):
    pq.write_table(pa.table({"x": np.float32([*RATINGS, -99.9])}), "single.parquet")
    assert read_file("single.parquet", **keys).columns["x"] == [*RATINGS, None]
