"""A calibration's limits and intervals keep their rates on new readings: a small run of the benchmark."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))


@pytest.mark.parametrize("assay", ["line", "weighted line", "sigmoid"])
def test_the_stated_rates_hold(assay):
    rates = list(BENCHMARK["mean_rates"](BENCHMARK["ASSAYS"][assay], calibrations=10).values())
    errors, coverages = rates[:3], rates[3:]
    assert all(0.015 < rate < 0.09 for rate in errors) and all(0.89 < rate < 0.985 for rate in coverages), rates


def test_a_curve_through_the_origin_does_not_take_a_background_for_a_sample():
    rates = BENCHMARK["mean_rates"](BENCHMARK["ASSAYS"]["background"], calibrations=10)
    assert rates["a blank is detected"] < 0.08 and rates["a mean of 3 blanks is detected"] < 0.08


def test_a_reading_below_a_blank_s_is_no_more_precise():
    results = BENCHMARK["ASSAYS"]["weighted line"].calibrate(np.random.default_rng(0))
    found = results.invert({"y": [1, -0.9]})
    at_blank, below = found["upper"] - found["lower"]
    assert below > 0.95 * at_blank


@pytest.mark.parametrize("standards", [[1, 50], [40, 45, 50, 55, 60]], ids=["two", "far from 0"])
def test_standards_that_cannot_show_a_background_leave_the_limits_to_the_curve(standards):
    assay = replace(BENCHMARK["ASSAYS"]["background"], standards=np.array(standards, float))
    found = assay.calibrate(np.random.default_rng(0), split={"validation": "none"}).best.calibration
    assert found.blank_offset.variance == 0 and found.detection_limit < 10


def test_a_calibration_line_goes_on_below_zero():
    assay = replace(BENCHMARK["SHAPES"]["line"], standards=np.arange(8.0), noise=lambda x: 0)
    assay = replace(assay, curve=lambda x: np.maximum(2 * x - 0.2, 0.01))
    assert not assay.calibrate(np.random.default_rng(0)).best.model.transform.stops_at_zero
