"""The specs that `init` writes."""

from pathlib import Path

import numpy as np
import yaml
from workbench import table, wave

import biasreport


def test_an_id_is_skipped_and_many_levels_are_kept(cli):
    table(id=range(300), **wave(300), town=[f"town {n % 60}" for n in range(300)], note=[f"n{n}" for n in range(300)])
    cli("init", "data.csv")
    text = Path("data.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text)["dataset"] == {"path": "data.csv", "target": "y"} and "id (an ID: skipped)" in text
    assert "features: [x, town]" in text and "note (text with many levels: skipped)" in text
    assert "from x, town;" in cli("validate", "data.yaml").out


def test_a_calibration_finds_its_standards_among_a_labs_columns(cli):
    known = np.repeat([1, 2, 5, 10, 20], 2)
    area = 7 * known + np.random.default_rng(0).normal(0, 0.1, 10)
    table(No=range(10), Name=[f"Std {each}" for each in known], Rep=[1, 2] * 5, **{"c (mg/L)": known, "Area": area})
    assert "takes Area as the reading" in cli("init", "data.csv", "--calibration").out
    spec = Path("data.yaml")
    spec.write_text(spec.read_text(encoding="utf-8").replace("# weights", "weights"), encoding="utf-8")
    results = biasreport.run(spec)
    assert results.dataset.features == ["c (mg/L)"] and results.best.calibration.standards[1].weight == 0.25


def test_a_calibration_does_not_guess_between_two_numbers(cli):
    table(**wave(), z=wave(seed=1)["x"])
    assert "dataset.features" in cli("init", "data.csv", "--calibration", code=2).err
    assert not Path("data.yaml").exists()
    cli("init", "data.csv", "--calibration", "--set", "dataset.features=[z]")
