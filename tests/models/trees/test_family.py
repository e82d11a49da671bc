"""The limits of `model: trees`, and a machine on which LightGBM does not load."""

import sys

import numpy as np
import pytest
from modelling import predictions, rows_of, run
from pytest import approx
from workbench import write

import biasreport
from biasreport.report.folder import report_files

SPEC = "dataset: {path: data.csv, target: y}\nexperiments:\n  - name: e\n"


@pytest.mark.parametrize(
    "keys, said",
    [
        ("model: trees, leaves: 64, rounds: 1000", "line 6: experiments.rounds: 1,000 trees of 64 leaves are over"),
        ("model: trees, leaves: 65", "line 5: experiments.leaves"),
        ("model: trees, degree: 2", "line 5: experiments.degree"),
        ("model: spline, rounds: 20", "line 5: experiments.rounds"),
        ("model: auto, knots: 8", "line 5: experiments.knots"),
    ],
)
def test_a_model_too_large_or_a_key_of_another_family_is_located(cli, keys, said):
    spec = write("spec.yaml", SPEC + "".join(f"    {key}\n" for key in keys.split(", ")))
    assert f"spec.yaml, {said}" in cli("run", spec, code=2).err


def test_without_lightgbm_auto_goes_on_and_saved_trees_still_predict(monkeypatch):
    data = rows_of(0)
    trees = run(data, {"model": "trees", "leaves": 4, "rounds": 10})
    trees.save("report", ["json"])
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert predictions(biasreport.load("report"), data) == approx(predictions(trees, data))

    results = run(data, {"model": "auto"})
    assert [step.model for step in results.ladder] == [
        "mean",
        "line",
        "polynomial",
        "spline",
        "gaussian_process",
        "blend",
    ]
    assert b"LightGBM" in report_files(results, ["md"])["report.md"]
    with pytest.raises(biasreport.InputError, match=r"experiments\.model: trees need LightGBM"):
        run(data, {"model": "trees"})


def test_a_fold_in_which_no_column_can_be_cut():
    data = {"a": np.append(np.zeros(29), 1), "y": np.arange(30.0)}
    assert run(data, {"model": "trees"}).best.selected.validation_cost == approx(data["y"].var() / 2, rel=0.2)


def test_trees_learn_many_levels_of_few_rows_each():
    rng = np.random.default_rng(0)
    level = np.repeat(np.arange(80), 10)
    effect = rng.normal(0, 1, 80)
    data = {"shop": [f"shop {n}" for n in level], "y": effect[level] + rng.normal(0, 0.3, len(level))}
    results = run(data, {"model": "trees", "leaves": 5, "rounds": 45})
    assert np.sqrt(2 * results.best.selected.validation_cost) < effect.std() / 2


def test_random_trees_do_not_repeat_their_cuts():
    a, y = np.random.default_rng(0).normal(size=(2, 400))
    trees = run({"a": a, "y": y}, {"model": "trees", "leaves": 2, "rounds": 80}).best.model.fit.trees
    random_ones = [tree for n, tree in enumerate(trees) if n % 4 >= 2]
    assert len({tree.cuts[0] for tree in random_ones}) > 25
