"""A blend: its weights, the rows that score it, and its stored form."""

import json
from pathlib import Path

import numpy as np
import pytest
from modelling import predictions, run
from pytest import approx
from scipy.optimize import minimize

import biasreport
from biasreport.models.blend import stacking_weights

BLEND = {"model": "blend"}


def step_and_wave(rows, seed=0):
    """Trees find the step, and a smooth model the wave."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1, 1, (3, rows))
    return {
        "a": a,
        "b": b,
        "c": c,
        "y": 2.0 * (a > 0) * (c > 0) + np.sin(2 * (a + b + c)) + 0.1 * rng.normal(size=rows),
    }


def test_the_weights_are_those_of_a_constrained_minimiser():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=200) + np.array([[0.5], [0.7], [6]]) * rng.normal(size=(3, 200))
    errors[2] += 3 * errors[0]
    weight = rng.uniform(0.5, 2, 200)
    adds_up = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    right = minimize(
        lambda w: (w @ errors) ** 2 @ weight / 200, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=adds_up
    )
    assert stacking_weights(errors[:, None], weight) == approx(right.x, abs=1e-2)


def test_a_fold_s_weights_come_from_its_training_rows_alone(monkeypatch):
    rows_seen = []

    def counting(errors, weight):
        rows_seen.append(len(weight))
        return stacking_weights(errors, weight)

    monkeypatch.setattr("biasreport.models.blend.stacking_weights", counting)
    run(step_and_wave(90), BLEND)
    assert set(rows_seen) == {60, 90}  # each of three folds, and the final model


@pytest.fixture(scope="module")
def blended():
    return run(step_and_wave(300), BLEND)


def test_it_beats_each_of_its_members_and_its_cost_holds_on_new_rows(blended):
    *singles, blend = blended.ladder
    assert blend.model == "blend" and blend.validation_cost < min(each.validation_cost for each in singles)
    assert len(blended.best.model.members) > 1
    new = step_and_wave(2000, seed=1)
    assert np.mean((predictions(blended, new)[0] - new["y"]) ** 2) / 2 < blend.validation_cost
    assert "% boosted trees" in str(blended)


@pytest.mark.parametrize("key, value", [("weight", 5), ("transform", {"inputs": [{"name": "z"}]})])
def test_an_edited_member_is_refused(blended, key, value):
    stored = blended.model_dump(mode="json")
    stored["experiments"][0]["model"]["fit"]["members"][0][key] = value
    Path("results.json").write_text(json.dumps(stored))
    with pytest.raises(biasreport.InputError, match="damaged"):
        biasreport.load("results.json")
