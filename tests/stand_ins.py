"""Searches with given costs and p-values, so that a rule can be tried on either side of each of its thresholds."""

from types import SimpleNamespace

import numpy as np
from scipy import stats

from biasreport.validation.paired_test import BlockCost

BLOCKS = 10


def block_cost(cost, standard_error=0):
    signs = np.resize([1, -1], BLOCKS)
    return BlockCost(cost, signs * standard_error * np.sqrt(BLOCKS - 1) / BLOCKS)


def costing(cost, *, above=0, p=0, train=None, negligible=0, is_curve=False, members=(), **setting):
    """Against a search that costs `above`, the paired test gives this p-value."""
    standard_error = (cost - above) / stats.t.isf(p, BLOCKS - 1) if p else 0
    encoder = SimpleNamespace(is_one_number=is_curve)
    return SimpleNamespace(
        cost=cost,
        block_cost=block_cost(cost, standard_error),
        selected=SimpleNamespace(cost=cost, train=cost if train is None else train, setting=setting),
        grid=SimpleNamespace(negligible=negligible, gain_scale=1),
        learner=SimpleNamespace(training=SimpleNamespace(encoder=encoder), streams=False),
        members=members,
    )
