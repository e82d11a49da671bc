"""A few new rows are read as the training rows were."""

import csv
import io

import pytest
from pytest import approx
from workbench import spec, table, write

import biasreport

X = [1.5 * n for n in range(1, 31)]


def train(x, y, **dataset):
    table(x=x, y=y)
    dataset = {"features": ["x"]} | dataset
    results = biasreport.run(spec(degree=1, dataset=dataset, split={"validation": "none", "test": "none"}))
    results.save("model", ["json"])
    return [note.text for note in results.dataset.reading]


@pytest.fixture
def predict(cli):
    def run(*cells):
        printed = cli("predict", "model", write("new.csv", "\n".join(["X", *cells])))
        return [
            float(row["prediction"]) if row["prediction"] else None for row in csv.DictReader(io.StringIO(printed.out))
        ]

    return run


def test_a_unit(cli, predict):
    assert "x in kg" in train([f"{x} kg" for x in X], X)
    assert predict("3 kg") == predict("3") == approx([3])
    assert "not in the unit" in cli("predict", "model", write("new.csv", "x\n3000 g\n"), code=2).err


def test_codes_for_missing(cli, predict):
    train([*X, -200, -200], [*X, 1, 2])
    assert predict("-200", "-9999", "3", "999") == approx([None, None, 3, 999])
    assert "-200 in x left out as missing" in cli("predict", "model", write("new.csv", "x\n-200\n")).err
    train(X, X, missing=[])
    assert predict("-9999") == approx([-9999])


def test_a_code_in_a_column_that_a_formula_reads(predict):
    notes = train([*X, -200, -200], [*X, 1, 2], derive={"half": "x / 2"}, features=["half"])
    assert notes[-1].startswith("-200 in x left out")
    assert predict("-200", "3") == approx([None, 3])


def test_a_stopwatch(predict):
    assert "x in days, with 12:30 as minutes and seconds" in train(["10:00", "59:30", "1:00:55"], [600, 3570, 3655])
    assert predict("20:00") == approx([1200])


@pytest.mark.parametrize("keys", [{}, {"derive": {"year": "year(x)"}, "features": ["year"]}])
def test_years_of_two_digits(predict, keys):
    years = range(2025, 2036)
    train([f"3/25/{year % 100}" for year in years], years, **keys)
    assert predict("3/25/41") == approx([2041], abs=0.01)


@pytest.mark.parametrize("levels", [["AABB", "aabb", "AaBb"], ["EU", "NA", "AS"]])
def test_levels(predict, levels):
    train(levels * 4, [1, 5, 9] * 4)
    assert predict(levels[1]) + predict(levels[0]) == approx([5, 1])


def test_a_duration_as_the_target(predict):
    assert "y in days" in train([1, 2, 3], ["12:00:00", "24:00:00", "36:00:00"])
    assert predict("4") == approx([2])
