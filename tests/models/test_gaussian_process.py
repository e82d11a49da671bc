"""The Gaussian process, against scikit-learn's, and within its stated bounds."""

import numpy as np
import pytest
from modelling import predictions, run
from pytest import approx
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import biasreport
from biasreport.models.gaussian_process import family, likelihood, regression

ALONE = {"model": "gaussian_process", "lambda": 1}
WHOLE = {"validation": "none", "test": "none"}


def smooth(rows, seed=0):
    """The feature c does nothing."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1, 1, (3, rows))
    return {"a": a, "b": 100 * b, "c": c, "y": np.sin(3 * a * b + a) + 0.03 * rng.normal(size=rows)}


def test_with_its_own_hyperparameters_it_is_scikit_learn_s(monkeypatch):
    monkeypatch.setattr(regression, "LEFT_OUT_VARIANCE", 0)
    learned = []
    learn = family.learn_hyperparameters
    monkeypatch.setattr(family, "learn_hyperparameters", lambda *given: learned.append(learn(*given)) or learned[-1])
    data, new = smooth(150), {name: 0.9 * values for name, values in smooth(50, seed=1).items()}
    results = run(data, ALONE, split=WHOLE)
    kernel = Matern(np.sqrt(5) * np.array(results.best.model.fit.length_scales), nu=2.5)
    x, new_x = (np.column_stack([each[name] for name in "abc"]) for each in (data, new))
    peer = GaussianProcessRegressor(kernel, alpha=learned[0].noise, optimizer=None).fit(x, data["y"] - data["y"].mean())
    assert predictions(results, new)[0] == approx(peer.predict(new_x) + data["y"].mean(), abs=1e-4)


def test_the_likelihood_s_slopes_are_its_differences():
    rng = np.random.default_rng(0)
    points, y, noise = rng.normal(size=(30, 3)), rng.normal(size=30), rng.uniform(0.1, 0.5, 30)

    def value(logs):
        return likelihood._negative_log_likelihood(points / np.exp(logs[:3]), y, noise * np.exp(logs[3]))[0]

    _, by_coordinate, by_noise = likelihood._negative_log_likelihood(points, y, noise)
    assert [*by_coordinate, by_noise] == approx(approx_fprime(np.zeros(4), value, 1e-6), rel=1e-3)


def test_a_feature_that_does_nothing_gets_a_long_length_scale():
    a, _, c = run(smooth(200), ALONE, split=WHOLE).best.model.fit.length_scales
    assert c > 20 * a


def test_beyond_its_bound_it_stores_few_rows_and_still_learns_from_all(monkeypatch):
    monkeypatch.setattr(family, "MOST_STORED_VALUES", 3 * 150)
    few, many, new = run(smooth(150), ALONE, split=WHOLE), run(smooth(1500), ALONE, split=WHOLE), smooth(1000, seed=1)
    assert np.size(many.best.model.fit.centres) <= 3 * 150
    excess = [np.mean((predictions(each, new)[0] - new["y"]) ** 2) - 0.03**2 for each in (few, many)]
    assert excess[1] < excess[0] / 3


def test_on_pure_noise_it_does_not_beat_the_mean():
    """It would, if validation rows had a say in its length scales."""
    x = np.random.default_rng(0).normal(size=(16, 90))
    best = run({f"x{n}": x[n] for n in range(15)} | {"y": x[15]}, {"model": "gaussian_process"}).best
    assert best.selected.validation_cost > 0.95 * best.evidence.mean_cost


def test_a_private_run_refuses_it_by_name_and_leaves_it_out_of_auto():
    private = {"report": {"points": False}}
    with pytest.raises(biasreport.InputError, match="points"):
        run(smooth(100), ALONE, **private)
    results = run(smooth(100), {"model": "auto"}, **private)
    assert "stores training rows" in results.unavailable["gaussian_process"]
    assert "gaussian_process" not in results.best.model.model_dump_json()


@pytest.mark.parametrize("typo", [3e4, -1e10])
def test_one_mistyped_value_leaves_the_other_rows_apart(typo):
    data, new = smooth(200), smooth(200, seed=1)
    data["a"][0] = typo
    assert np.std(predictions(run(data, ALONE, split=WHOLE), new)[0] - new["y"]) < 0.06
