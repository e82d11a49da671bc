"""The gate fails when the model is in trouble, only then, and says which."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from workbench import Html, spec, table, write, write_spec

import biasreport
from biasreport.history.diff.effects.of_data import _standard_error_by_row, effect_of_data
from biasreport.history.diff.effects.pairing import pair_rows
from biasreport.history.diff.gate import gate
from biasreport.history.diff.showing.content import diff_page
from biasreport.history.diff.side import ListedRows, Side

ROWS = 240
pytestmark = pytest.mark.usefixtures("short_ladder")


def drawn(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise = *rng.uniform(0, 10, (2, 2 * ROWS)), rng.normal(size=2 * ROWS)
    return some({"a": a, "b": b, "y": 2 * a + b + noise}, slice(rows))


def some(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def run(columns, **keys):
    return biasreport.run(spec(degree=1, **keys), data=columns)


@pytest.fixture(scope="module")
def old():
    return run(drawn())


A, B, Y = drawn().values()
PLACE = np.arange(ROWS)


@pytest.mark.parametrize(
    "new, said",
    [
        (drawn() | {"y": Y / 1000}, "y has shifted in the 240 rows that both tables have: mean"),
        (drawn() | {"y": Y + 0.5}, "shifted"),
        (some(drawn() | {"y": np.minimum(Y, 20)}, slice(None, None, -1)), "shifted"),
        (drawn() | {"y": Y.mean() + 0.8 * (Y - Y.mean())}, "distance from the middle"),
        (drawn() | {"y": 2 * Y.mean() - Y}, "changed places"),
        (drawn(seed=1) | {"y": drawn(seed=1)["y"] / 10}, "shifted as a whole"),
        (drawn() | {"billed": 1.2 * Y}, "gives the target y away"),
    ],
)
def test_a_broken_target_fails_and_is_never_better(old, new, said):
    found = biasreport.diff(old, run(new))
    assert said in found.gate_failure(5) and '"better"' not in found.model_dump_json()


def test_one_wild_row_cannot_excuse_itself_and_its_correction_is_better(old):
    wild = run(drawn() | {"y": np.where(PLACE == 7, 1000 * Y, Y)})
    assert "data's change" in biasreport.diff(old, wild).gate_failure(5)
    mended = biasreport.diff(wild, old)
    assert mended.gate_failure(5) is None and mended.best.data_effect.assessment == "better"


def test_chance_excuses_other_rows_even_over_the_limit(old):
    other = run(drawn(seed=3))
    effects = [biasreport.diff(*pair) for pair in ((old, other), (other, old))]
    assert max(each.best.data_effect.change for each in effects) > 0
    assert all(each.gate_failure(0) is None and each.best.data_effect.assessment == "within_noise" for each in effects)


def test_chance_excuses_no_edit_of_the_features(old):
    """Both are too slight for the test to confirm."""
    nudged = drawn() | {"b": B + 1.2 * (PLACE < 3)}
    assert "cannot confirm it" in biasreport.diff(old, run(nudged)).gate_failure(0)

    weak = [drawn(rows) | {"y": drawn(rows)["y"] - 0.9 * drawn(rows)["b"]} for rows in (ROWS, ROWS + 1)]
    weak[1]["b"] = np.where(np.arange(ROWS + 1) % 3, weak[1]["b"], 0)
    found = biasreport.diff(*map(run, weak))
    assert found.shifted_columns == ["b"] and "cannot confirm it" in found.gate_failure(0)


@pytest.mark.parametrize("points", [True, False])
def test_shared_rows_are_paired_so_a_new_row_hides_nothing(points):
    """The harm is less than a wholly new table could do by chance."""
    blurred = drawn(ROWS + 1)
    blurred["b"] = blurred["b"] + np.random.default_rng(1).normal(0, 0.6, ROWS + 1)
    table("old.csv", **drawn())
    table("new.csv", **some(blurred, slice(None, None, -1)))
    found = biasreport.diff(*(spec(name, 1, report={"points": points}) for name in ("old.csv", "new.csv")))
    effect = found.best.data_effect
    assert effect.assessment == "worse" and effect.change / effect.costs[0] < stats.norm.isf(0.005) * (4 / ROWS) ** 0.5
    assert effect.costs == approx([found.best.error.old**2 / 2, found.best.error.new**2 / 2])


def test_a_yes_or_no_target_with_its_labels_swapped():
    labels = [np.where(Y > 17, *names) for names in (("yes", "no"), ("no", "yes"), ("sold", "kept"))]
    old, swapped, renamed = (run(drawn() | {"y": y}, experiment={"lambda": 1}) for y in labels)
    assert "shifted" in biasreport.diff(old, swapped).gate_failure(5)
    assert biasreport.diff(old, renamed).data_changes[0] == "the event was yes, and is now sold"


def test_the_test_rows_count():
    timed = drawn(ROWS + 10) | {"day": np.arange(ROWS + 10)}
    broken = timed | {"y": timed["y"] * np.where(timed["day"] < ROWS, 1, 1000)}
    found = biasreport.diff(*(run(each, split={"time": "day"}) for each in (some(timed, slice(ROWS)), broken)))
    assert (
        "-fold" in found.gate_failure(5) and found.best.validation_cost.new < 1 and "day" not in found.shifted_columns
    )


def test_listed_losses_give_the_typical_error_and_no_private_row_is_listed(old):
    assert Side.best_of(old).listed_rows().losses.mean() == approx(old.best.error.rmse**2 / 2)
    private = run(drawn(), report={"points": False})
    assert private.listing is None and not any(each.quantiles for each in private.dataset.sketch.moments.values())
    assert biasreport.diff(old, private).gate_failure(0) is None
    assert "as a whole" in biasreport.diff(
        private, run(drawn() | {"y": Y / 10}, report={"points": False})
    ).gate_failure(5)


def test_specs_that_drop_other_rows_are_compared_on_those_that_both_keep():
    """The gaps are in the worst rows, so dropping them alone would look like a gain."""
    is_wild = PLACE % 40 == 0
    columns = drawn() | {"y": Y + 30 * is_wild, "idle": np.where(is_wild, np.nan, np.cos(PLACE))}
    without, idle = (run(columns, dataset={"features": names}) for names in (["a", "b"], ["a", "b", "idle"]))
    best = biasreport.diff(without, idle).best
    kept = ~is_wild
    losses = [Side.best_of(without).listed_rows().losses[kept], Side.best_of(idle).listed_rows().losses]
    assert best.rows == kept.sum() and best.costs == approx([each.mean() for each in losses])
    assert best.p_value == approx(stats.ttest_rel(*losses).pvalue) and best.costs[0] < best.validation_cost.old / 5


@pytest.mark.parametrize("rows", [ROWS, ROWS + 3])
def test_renamed_columns_are_the_same(old, rows):
    table(**dict(zip(["first", "b", "flow"], drawn(rows).values(), strict=True)))
    found = biasreport.diff(old, spec(degree=1, dataset={"target": "flow"}))
    assert found.gate_failure(5) is None and found.best.data_effect.assessment == "within_noise"
    assert rows > ROWS or found.data_changes == ["a renamed to first", "y renamed to flow"]


@pytest.mark.parametrize("form", ["text", "md", "html", "json"])
@pytest.mark.parametrize("percent, word, code", [(5, "failed", 1), (5000, "passed", 0)])
def test_every_format_leads_with_the_gate(cli, saved, form, percent, word, code):
    for _ in range(2):  # the second replaces the first
        cli("diff", saved[3], saved[1], "--fail-if-worse", percent, "--format", form, "-o", "change", code=code)
    text = Path("change").read_text(encoding="utf-8")
    if form == "json":
        assert json.loads(text)["gate"]["passed"] == (not code)
        return
    first = Html(text.partition("<body>")[2] or text).text.strip().splitlines()[0]
    assert first.removeprefix("# ").startswith(f"Gate {word}: With the spec's change, the validation RMSE rose by")
    assert percent != 5 or "2.47% in RMSE" in first


def test_a_gate_that_passed_is_never_printed_with_exit_1(cli, saved):
    assert cli("diff", saved[1], saved[3], "--fail-if-worse", 5, "--exit-code", code=1).out.startswith("Gate failed")


def test_the_column_that_shifted_is_drawn(old):
    new = run(drawn() | {"b": np.where(PLACE % 3, B, 0)})
    chart = diff_page(biasreport.diff(old, new), old, new, "").charts[0]
    assert chart.title == "b shifted" and chart.marks[1].y[:7] == [0] * 7
    assert chart.marks[0].y == approx(np.quantile(B, np.linspace(0, 1, 21)), abs=0.01)


def test_parts_are_one_report(cli):
    plates = drawn(60) | {"plate": np.array(list("ABC") * 20)}
    table(**some(plates, plates["plate"] != "C"))
    cli("publish", write_spec(degree=1, by="plate"), "--to", "site")
    before = next(Path("site").glob("spec/v1-*/report.html"))
    assert biasreport.diff(before, before).identical

    table(**plates | {"b": np.where(plates["plate"] == "B", plates["b"][::-1], plates["b"])})
    cli("publish", "spec.yaml", "--to", "site")
    after = next(Path("site").glob("spec/v2-*/report.html"))
    assert cli("diff", before, after, "--fail-if-worse", 5, code=1).out.startswith("Gate failed: Part B. ")
    found = biasreport.diff(after, before)
    assert found.gate_failure(5) is None and found.parts_removed == ["C"] and found.parts["A"].identical
    history = Html(Path("site/spec/index.html").read_text(encoding="utf-8")).text
    assert "Worse (data)" in history and "parts added: C; data changed in: B" in history


def shops(kept=lambda rows: rows["day"] >= 0, features=("shop", "item"), model=None, **keys):
    """Two items in each of 25 shops, of which one is too small a share to count as a shift."""
    day, shop, item = (each.ravel() for each in np.indices((30, 25, 2)))
    y = 10 + shop % 5 + item + np.random.default_rng(0).normal(size=len(day))
    rows = {"day": day, "shop": np.char.add("s", shop.astype(str)), "item": np.array(["tea", "jam"])[item], "y": y}
    rows["till"] = 1 + 2 * shop + item
    dataset = {"target": "y", "features": [*features]}
    experiment = {"name": "fit", **({"degree": 1, "lambda": 0, "trend": 0} if model is None else model)}
    written = {"dataset": dataset, "split": {"time": "day"}, "experiments": [experiment], **keys}
    return biasreport.run(written, data=some(rows, kept(rows)))


@pytest.mark.parametrize(
    "kept, keys, gone",
    [
        (lambda rows: rows["shop"] != "s7", {}, "s7"),
        (lambda rows: rows["shop"] != "s7", {"model": {"degree": 1, "lambda": 0}}, "s7"),
        (lambda rows: rows["item"] != "jam", {}, "jam"),
        (lambda rows: rows["till"] != 16, {}, "s7 / jam"),
        (lambda rows: rows["till"] != 16, {"features": ["till"]}, "till 16"),
        (lambda rows: rows["till"] != 16, {"features": ["shop"], "by": "item"}, "s7 in jam"),
    ],
)
def test_a_series_that_is_gone_is_named(kept, keys, gone):
    found = biasreport.diff(shops(**keys), shops(kept, **keys))
    assert gate(found, 50).reason.endswith(f" Series that are gone: {gone}.") and found.gate_failure(50) is None
    assert "series removed" in str(found)


def test_a_window_that_moves_on_loses_no_series():
    found = biasreport.diff(shops(lambda rows: rows["day"] < 25), shops(lambda rows: rows["day"] >= 5))
    assert found.data_changed and found.series_removed == []


def test_the_release_alone_is_no_change(cli, saved):
    results = json.loads((saved[3] / "results.json").read_bytes()) | {"version": "9.9.9"}
    later = write("later.json", json.dumps(results))
    cli("diff", saved[3], later, "--exit-code")
    cli("publish", saved[3], "--to", "site")
    assert "unchanged" in cli("publish", later, "--to", "site").out


def listed(features, targets, losses=None):
    places = np.arange(len(targets))
    losses = np.ones(len(places)) if losses is None else losses
    return ListedRows(np.array(features), np.array(targets, float), places, places, np.ones(len(places)), losses)


def test_rows_are_paired_by_the_surest_sign():
    old = listed([1, 1, 2, 3, 4, 5], [0, 0, 0, 7, 0, 9])
    new = listed([8, 2, 1, 1, 6], [7, 5, 0, 0, 0])
    pairs = pair_rows(old, new)
    assert dict(zip(pairs.old.places, pairs.new.places, strict=True)) == {0: 2, 1: 3, 2: 1, 3: 0, 4: 4}


@pytest.mark.parametrize("kept", [slice(0, 330), slice(30, 330), slice(0, 60), slice(300, 600)])
def test_chance_is_how_far_other_rows_move_the_cost(kept):
    """By simulation, for rows that are added, replaced, removed, or all drawn again."""
    rng = np.random.default_rng(0)
    changes, expected = [], []
    for _ in range(200):
        rows = listed(np.arange(600), np.arange(600), rng.normal(size=600) ** 2)
        old, new = rows.take(slice(300)), rows.take(kept)
        changes.append(new.losses.mean() - old.losses.mean())
        expected.append(_standard_error_by_row(old, replace(new, places=np.arange(len(new))))[0])
    assert np.mean(expected) == approx(np.std(changes), rel=0.15)


def test_two_groups_and_many_parts_overflow_nothing():
    sites = [drawn(20, seed) | {"site": np.arange(20) % 2} for seed in (0, 1)]
    old, new = (Side.best_of(run(each, split={"group": "site"})) for each in sites)
    assert effect_of_data(old, new, (), level=1e-9).assessment == "within_noise"


@pytest.mark.parametrize("damage", [{"targets": "AAAA"}, {"features": ""}, {"losses": {}}, {"blocks": "AAAAAA=="}])
def test_a_damaged_list_of_rows_is_refused(cli, saved, damage):
    results = json.loads((saved[3] / "results.json").read_bytes())
    write("bad.json", json.dumps(results | {"listing": results["listing"] | damage}))
    assert "list of rows" in cli("diff", saved[1], "bad.json", code=2).err
