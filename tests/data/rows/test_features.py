"""Which columns are features, and what becomes of their gaps."""

import numpy as np
import pytest
from workbench import table

from biasreport import InputError
from biasreport.data.readers import memory
from biasreport.data.rows import cache


def with_gaps(gaps, rows=200):
    a, b, y = np.random.default_rng(0).normal(size=(3, rows))
    b[rows - gaps :] = np.nan
    return {"a": a, "b": b, "y": y}


@pytest.mark.parametrize(
    "keys, gaps, used",
    [
        ({"gaps": "auto"}, 10, 190),
        ({"gaps": "auto"}, 11, 200),
        ({"gaps": "auto", "features": ["b"]}, 80, 120),
        ({"gaps": "fill"}, 1, 200),
        ({"gaps": "drop"}, 80, 120),
    ],
)
def test_gaps_are_kept_when_dropping_would_lose_much(opened, all_rows, keys, gaps, used):
    dataset = opened(with_gaps(gaps), **keys)
    assert len(all_rows(dataset)) == dataset.survey.counts.used == used
    assert (dataset.fills_gaps, dataset.gaps) == ((True, {"b": gaps}) if used == 200 else (False, {}))
    assert dataset.survey.counts.gaps == ({} if used == 200 else {"b": gaps})


@pytest.mark.parametrize("split", [{}, {"group": "g"}, {"time": "g"}, {"validation": {"column": "g"}}])
@pytest.mark.parametrize("cached_bytes", [0, 2**26])
def test_dropping_gaps_is_like_never_having_them(opened, all_rows, monkeypatch, split, cached_bytes):
    monkeypatch.setattr(memory, "BATCH_ROWS", 64)
    monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", cached_bytes)
    data = with_gaps(0, rows=400) | {"g": np.arange(400) % 23}
    data["b"][[100, 101, 390]] = np.nan
    clean = {name: values[~np.isnan(data["b"])] for name, values in data.items()}
    found, wanted = (all_rows(opened(each, split, gaps="auto")) for each in (data, clean))
    assert np.array_equal(found.x, wanted.x) and np.array_equal(found.unit, wanted.unit)


def test_gaps_are_in_no_range_and_are_no_level(opened):
    data = with_gaps(50) | {"kind": ["p", "q", None, "p"] * 50}
    dataset = opened(data, {"test": "none"}, gaps="fill")
    assert dataset.span(1, dataset.plan.final) == (np.nanmin(data["b"]), np.nanmax(data["b"]))
    assert sorted(dataset.profile.levels[2].values()) == [50, 100] and dataset.gaps == {"b": 50, "kind": 50}


def test_experiments_add_their_own_features(opened):
    table(**with_gaps(0), note=[f"n{n}" for n in range(200)])
    dataset = opened(
        features=["b"], log=[], says={"experiments": [{"name": "e", "features": ["NOTE", "1", "y", "nothing"]}]}
    )
    assert (dataset.default_features, dataset.features) == (["b"], ["b", "note", "a"])
    assert dataset.column_named("1", ("k",)) == "a" and dataset.survey.kinds["note"] == "category"
    for name, message in (("y", "is the target"), ("nothing", "no column")):
        with pytest.raises(InputError, match=message) as raised:
            dataset.column_named(name, ("k",))
        assert raised.value.key == ("k",)


@pytest.mark.parametrize("taken", [True, False])
def test_text_of_many_levels(opened, taken):
    levels = {"most": 1000, "fewest": 51, "too_many": 1001, "ordinary": 50}
    table(**{name: [f"v{n % count}" for n in range(4100)] for name, count in levels.items()}, y=np.arange(4100))
    dataset = opened(says={"defaults": {"model": "trees" if taken else "polynomial"}})
    assert dataset.many_levels == ["most", "fewest"]
    assert dataset.default_features == (["most", "fewest", "ordinary"] if taken else ["ordinary"])
    assert list(dataset.skipped) == (["too_many"] if taken else ["most", "fewest", "too_many"])
    assert opened(where="y < 3000").many_levels == ["fewest"]


@pytest.mark.parametrize("word", ["None", "none", "NIL", "-", "Missing"])
def test_a_word_for_nothing_is_a_level_among_words(opened, all_rows, word):
    dataset = opened({"offer": [word] * 900 + ["Coupon"] * 20, "size": [word, *"123"] * 230, "y": np.arange(920.0)})
    assert dataset.features == ["offer", "size"] and dataset.gaps == {"size": 230}
    assert len(np.unique(all_rows(dataset).x[0])) == 2


def test_a_word_for_nothing_can_be_declared_missing(opened):
    data = {"offer": ["None"] * 90 + ["Coupon"] * 10, "x": np.arange(100.0), "y": np.arange(100.0)}
    assert opened(data, missing=["None"]).skipped == {"offer": "mostly empty text"}


@pytest.mark.parametrize(
    "keys, used",
    [
        ({"where": "plate != 3"}, 30),
        ({"where": "plate < 500"}, 40),
        ({"derive": {"z": "y + plate"}, "target": "z"}, 40),
    ],
)
def test_a_formula_reads_a_numbered_category_as_numbers(opened, keys, used):
    data = {"plate": np.repeat([1, 2, 3, 99], 10), "y": np.arange(40.0)}
    dataset = opened(data, categorical=["plate"], features=["plate"], **keys)
    assert dataset.survey.counts.used == used
    assert set(dataset.profile.levels[0]) <= set(dataset.survey.counts.tallies["plate"].spellings())


@pytest.mark.parametrize("keys", [{}, {"derive": {"z": "log(y)"}, "target": "z"}])
def test_a_target_of_all_nines_may_be_real(opened, keys):
    data = {"x": np.arange(42.0), "y": [*range(1, 41), 999, 999]}
    with pytest.raises(InputError, match=r"999 may be a real value.*`dataset.missing` to \[\].*\[999\]"):
        opened(data, **keys)
    assert [opened(data, missing=marks, **keys).survey.counts.used for marks in ([], [999])] == [42, 40]


@pytest.mark.parametrize("patient, keys", [("P{}", {}), ("{}", {"categorical": ["patient"]})])
def test_private_data_uses_many_levels_only_by_name(opened, patient, keys):
    data = {"patient": [patient.format(n % 51) for n in range(408)], "x": np.arange(408.0), "y": np.arange(408.0)}
    assert opened(data, **keys).features == ["patient", "x"]
    dataset = opened(data, says={"report": {"points": False}}, **keys)
    assert dataset.features == ["x"] and not dataset.many_levels and "points: false" in dataset.skipped["patient"]
    assert opened(data, says={"report": {"points": False}}, features=["patient"], **keys).features == ["patient"]


@pytest.mark.parametrize("name", ["id", "customer_id", "PassengerId", "Sample No.", "userid", "order number", "index"])
@pytest.mark.parametrize("form", [int, float, "C-{}".format])
def test_an_id_is_no_default_feature(opened, name, form):
    data = {name: [form(n) for n in range(1, 41)], "x": np.arange(40.0), "y": np.arange(40.0)}
    assert opened(data).skipped == {name: "an ID"}
    assert opened(data, features=[name]).features == [name]


@pytest.mark.parametrize(
    "name, values",
    [
        *[(name, np.arange(40)) for name in ("humid", "ACID", "atomic number", "heat_index", "casino")],
        ("NO", np.arange(40) / 4),
        ("site_id", np.arange(40) // 2),
    ],
)
def test_what_only_resembles_an_id_is_a_feature(opened, name, values):
    assert opened({name: values, "y": np.arange(40.0)}).features == [name]


def test_an_id_is_judged_on_the_rows_that_are_used(opened):
    data = {"id": np.arange(40) // 2, "visit": np.arange(40) % 2, "y": np.arange(40.0)}
    assert opened(data, where="visit == 1").skipped == {"id": "an ID"}
