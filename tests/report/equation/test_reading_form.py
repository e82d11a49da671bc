"""The rounded equation, typed in as it stands, gives the model's values."""

import re

import numpy as np
import pytest
from pytest import approx
from workbench import table

import biasreport
from biasreport.models.catalog import load_pipeline
from biasreport.report.equation import as_reading


def read(experiment, dataset=(), **columns):
    table(**columns)
    dataset = {"path": "data.csv", "target": "y", **dict(dataset)}
    results = biasreport.run(
        {"dataset": dataset, "split": {"validation": "none"}, "experiments": [{"name": "e", **experiment}]}
    )
    return as_reading(results, results.best), results.best.model


def typed_in(text, x):
    code = text.partition("≈")[2].partition(", for")[0].replace("−", "-").replace("·", "*").replace("^", "**")
    return eval(code, {"x": x, "log": np.log, "exp": np.exp})


@pytest.mark.parametrize("first, degree", [(0, 3), (70, 4), (1970, 2), (1970, 6), (1.7e9, 3), (-1e-3, 5)])
@pytest.mark.parametrize("keys", [{}, {"log_target": True, "clamp": True}])
def test_terms_that_cancel_keep_the_digits_that_they_need(first, degree, keys):
    years = np.repeat(np.arange(13.0), 3)
    y = 18 + years + 2 * np.sin(years) + np.random.default_rng(0).normal(size=len(years))
    text, model = read({"degree": degree, "lambda": 0, **keys}, x=first + years, y=y)
    x = first + np.linspace(0, 12, 50)
    assert typed_in(text, x) == approx(load_pipeline(model, ["x"]).predict(x[None])[0], abs=0.02)
    assert bool(re.search(r", for x from \S+ to \S+$", text)) == bool(keys)


def test_a_line_has_five_digits_unless_its_own_error_is_smaller():
    x = np.arange(10.0)
    assert read({"degree": 1, "lambda": 0}, x=x, y=np.e * x - 1 / 3)[0] == "y ≈ −0.33333 + 2.718282·x"
    noisy = np.e * x - 1 / 3 + 0.1 * np.array([1, -1, -1, 1, 0, 0, 1, -1, -1, 1])
    assert read({"degree": 1, "lambda": 0}, x=x, y=noisy)[0] == "y ≈ −0.33333 + 2.7183·x"


def test_a_formula_keeps_its_shape_and_its_thresholds():
    x = np.linspace(0, 5, 30)
    experiment = {"formula": "a * exp(-b * x) + c * (x > 1.2345678) * pi", "parameters": dict.fromkeys("abc", 1)}
    text = read(experiment, x=x, y=2 * np.exp(-0.5 * x) - 3 * np.pi * (x > 1.2345678))[0]
    assert text == "y ≈ 2·exp(−0.5·x) − 3·(x > 1.2345678)·π"


def test_a_date_is_given_its_unit():
    days = [f"2024-01-{day:02}" for day in range(1, 11)]
    text = read({"degree": 1, "lambda": 0}, {"features": ["day"]}, day=days, y=range(10))[0]
    assert text == "y ≈ −19723 + 1·day, with day in days since 1970"
