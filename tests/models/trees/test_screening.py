"""Trees on more columns than rows."""

import numpy as np
import pytest
from modelling import predictions, run

from biasreport.models.trees.screening import KEPT_COLUMNS
from biasreport.selection import ladder, steps


def test_the_columns_that_matter_are_kept_and_stored_by_their_own_positions(monkeypatch):
    monkeypatch.setattr(ladder, "STEPS", steps.STEPS[:2])
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3 * KEPT_COLUMNS, 150))
    x[:, :5] = np.nan
    kind = rng.integers(3, size=150)
    y = 4.0 * (x[-1] > 0.3) + 2 * (kind == 1)
    data = {f"g{n}": values for n, values in enumerate(x)} | {"kind": np.array(list("abc"))[kind], "y": y}
    results = run(data, {"model": "trees", "leaves": 4, "rounds": 60})
    assert results.best.selected.validation_cost < 0.1 * y.var() / 2
    assert np.median(np.abs(predictions(results, data)[0] - y)) == pytest.approx(0, abs=0.1)
    assert [each.features for each in results.best.importance[:2]] == [[f"g{len(x) - 1}"], ["kind"]]
