"""The test of dependence, against Student's t and under the null."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from biasreport.diagnosis.statistics import dependence, hotelling_p_value, smooth_shapes


def test_hotelling_s_test_of_one_score_is_student_s():
    scores = np.random.default_rng(0).normal(0.5, 1, (7, 1))
    assert hotelling_p_value(scores) == approx(stats.ttest_1samp(scores[:, 0], 0).pvalue)


def test_hotelling_s_test_of_several_scores_follows_the_textbook():
    blocks, count = 9, 3
    scores = np.random.default_rng(0).normal(0.5, 1, (blocks, count))
    mean = scores.mean(axis=0)
    t_squared = blocks * mean @ np.linalg.solve(np.cov(scores.T), mean)
    f = (blocks - count) / (count * (blocks - 1)) * t_squared
    assert hotelling_p_value(scores) == approx(stats.f.sf(f, count, blocks - count))


@pytest.mark.parametrize("blocks", [3, 5, 12, 240])
def test_dependence_holds_its_level_on_any_number_of_blocks(blocks):
    rng = np.random.default_rng(blocks)
    shapes, block = smooth_shapes(rng.random(240), 4), np.arange(240) % blocks
    p_values = np.array([dependence(shapes, rng.normal(size=240), block)[1] for _ in range(600)])
    assert np.mean(p_values < 0.1) == approx(0.1, abs=0.04)


def test_one_block_shows_nothing():
    x = np.linspace(-1, 1, 50)
    assert dependence(smooth_shapes(x, 4), x, np.zeros(50, int))[1] == 1
