"""Cholesky's factor stands for the rows as QR's does, or is refused."""

import numpy as np
import pytest
import scipy
from pytest import approx

from biasreport.models.linear.roots import safe_root

ROWS = 3000


def towns_and_regions(seed):
    """[1, x, 11 of 12 towns, 3 of their 4 regions, a level without rows, y], in units far apart."""
    rng = np.random.default_rng(seed)
    town = rng.integers(12, size=ROWS)
    towns, regions = town == np.arange(1, 12)[:, None], town // 3 == np.arange(1, 4)[:, None]
    table = np.vstack([np.ones(ROWS), rng.normal(size=ROWS), towns, regions, np.zeros(ROWS), rng.normal(size=ROWS)]).T
    return table * 10.0 ** rng.integers(-6, 7, table.shape[1])


def root_of(table, checked=slice(None)):
    return safe_root(table.T @ table, lambda: table[checked])


@pytest.mark.parametrize("seed", range(10))
def test_columns_that_repeat_others_keep_the_products_and_the_rank_of_every_leading_set(seed):
    table = towns_and_regions(seed)
    lengths = np.linalg.norm(table, axis=0).clip(1e-100)
    root, table = root_of(table, slice(200)) / lengths, table / lengths
    assert root.T @ root == approx(table.T @ table, abs=1e-13)
    assert not np.tril(root, -1).any()
    for size in range(1, table.shape[1] + 1):
        assert np.linalg.matrix_rank(root[:, :size], 1e-14) == np.linalg.matrix_rank(table[:, :size], 1e-11)


def test_a_repeat_is_exact_beside_columns_that_are_barely_apart():
    """Else a product that is 0 in every row would keep some rounding, which its z-score would blow up."""
    rng = np.random.default_rng(0)
    a, b, c, d = rng.normal(size=(4, ROWS))
    root = root_of(np.column_stack([c, c + 1e-3 * d, a, b, a + b]))
    assert not root[:, 4][4:].any()
    assert root[:, 4] == approx(root[:, 2] + root[:, 3], abs=1e-14 * np.sqrt(ROWS))


@pytest.mark.parametrize("gap", 10.0 ** np.arange(-12, -4))
def test_a_column_that_only_nearly_repeats_others_is_left_to_qr(gap):
    a, b, c = np.random.default_rng(0).normal(size=(3, ROWS))
    assert root_of(np.column_stack([a, b, a + b + gap * c]), slice(200)) is None


def test_a_row_that_breaks_a_repeat_counts_though_it_is_not_among_those_checked():
    a, b = np.random.default_rng(0).normal(size=(2, ROWS))
    total = a + b
    total[-1] += 1e-3
    assert root_of(np.column_stack([a, b, total]), slice(200)) is None


def test_the_rows_may_be_sparse():
    table = towns_and_regions(0)
    assert np.array_equal(safe_root(table.T @ table, lambda: scipy.sparse.csr_array(table)), root_of(table))


def test_near_repeats_that_miss_in_opposite_ways_do_not_hide_each_other():
    a, miss = np.random.default_rng(0).normal(size=(2, ROWS))
    assert root_of(np.column_stack([a, a + 1e-10 * miss, a - 1e-10 * miss])) is None
