"""When a logarithm is tried, and the way back from one."""

import numpy as np
from pytest import approx
from scipy import stats

from biasreport.models.response import LogResponse
from biasreport.transforms.logarithm import has_long_tail, skewness

NORMAL = np.random.default_rng(0).normal(size=20_000)


def test_skewness_is_that_of_scipy_in_any_units():
    assert [skewness(np.exp(NORMAL) * unit) for unit in (1e-200, 1, 1e200)] == approx([stats.skew(np.exp(NORMAL))] * 3)


def test_only_a_tail_that_a_logarithm_removes_counts():
    assert has_long_tail(np.exp(NORMAL))
    assert not has_long_tail(NORMAL + 10)
    assert not has_long_tail(np.exp(NORMAL) + 1e4)


def test_smearing_is_the_mean_of_a_lognormal():
    response = LogResponse().learned(NORMAL / 2, np.zeros((1, 20_000)), np.ones(20_000))
    assert response.mean(np.zeros((1, 1))) == approx(np.exp(0.5**2 / 2), rel=0.01)
