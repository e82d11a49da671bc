"""Trees stored as data predict what LightGBM itself does."""

import lightgbm
import numpy as np
import pytest
from pytest import approx

from biasreport.models.trees.booster import PARAMETERS, Standardiser
from biasreport.models.trees.stored import Forest, store
from biasreport.results.families import StoredTrees
from biasreport.transforms.encoder import Column

LEVELS = 40
COLUMNS = [Column("smooth"), Column("gappy"), Column("whole"), Column("kind", tuple(map(str, range(LEVELS))))]
AS_THEY_ARE = Standardiser(np.zeros(4), np.ones(4), 0, 1)


def draw(rng, rows):
    gappy = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    return np.array([rng.normal(size=rows), gappy, rng.integers(-3, 4, rows), rng.integers(LEVELS - 2, size=rows)])


@pytest.mark.parametrize("leaves, rounds, extra_trees", [(2, 5, False), (64, 20, False), (6, 300, True)])
def test_gaps_categories_and_values_on_a_cut(leaves, rounds, extra_trees):
    rng = np.random.default_rng(leaves)
    x = draw(rng, 1500)
    y = x[0] * x[2] + np.nan_to_num(x[1], nan=3) + np.sin(x[3]) + rng.normal(0, 0.1, 1500)
    parameters = PARAMETERS | {"num_leaves": leaves, "extra_trees": extra_trees}
    booster = lightgbm.train(parameters, lightgbm.Dataset(AS_THEY_ARE.columns(x), y, categorical_feature=[3]), rounds)
    stored = StoredTrees.model_validate_json(store(booster, rounds, AS_THEY_ARE, np.arange(4)).model_dump_json())

    new = draw(rng, 6000)
    new[3] = rng.integers(LEVELS, size=6000)  # two of which no tree has seen
    for column in range(3):
        cuts = [cut for tree in stored.trees for n, cut in zip(tree.columns, tree.cuts, strict=True) if n == column]
        cuts = np.array([*cuts, 0], np.float32)
        awkward = [*cuts, *np.nextafter(cuts, np.float32(9)), *np.nextafter(cuts, np.float32(-9))]
        new[column, :3000] = rng.choice(awkward, 3000)
        new[column, 3000:4000] = rng.choice([np.nan, np.inf, -np.inf, 1e30, 0], 1000)
    new[np.abs(new) < 1e-30] = 0  # as LightGBM reads them; standardised columns have no such values
    expected = booster.predict(AS_THEY_ARE.columns(new), num_threads=1)
    assert Forest.load(stored, COLUMNS).predict(new)[0] == approx(expected, abs=5e-5)
