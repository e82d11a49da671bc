"""What the results record of each feature."""

import numpy as np
from modelling import rows_of, run


def test_spellings_of_one_level_merge(fit):
    kinds = ["north", "north", "North", "north.", "Aa", "aa"] * 5
    levels = fit({"kind": kinds, "y": range(30)}).dataset.details[0].levels
    assert [(level.name, level.rows) for level in levels] == [("north", 20), ("Aa", 5), ("aa", 5)]


def test_without_points_the_only_value_of_a_column_is_not_stored():
    data = rows_of(0) | {"rare": np.append(12.3456789, np.full(79, np.nan))}
    results = run(data, {"degree": 1, "lambda": 0}, report={"points": False})
    assert results.dataset.features == ["a", "b", "rare"]
    assert "12.345" not in results.model_dump_json()
