"""Lines, subjects and duplicates."""

import numpy as np
import pytest
from workbench import table, write

from biasreport import InputError
from biasreport.data.evidence import rereading, subjects
from biasreport.data.readers import memory, records

WHOLE = {"validation": "none", "test": "none"}


def test_every_row_is_found_on_its_line_and_can_be_excluded(opened, all_rows, monkeypatch):
    monkeypatch.setattr(records, "BATCH_BYTES", 3000)
    lines = ["# an export", "x,z,y"]
    for number in range(3, 2000):
        lines.append({0: "", 1: f",1,{number}", 2: f"1,-1,{number}"}.get(number % 13, f"{number},1,{number}"))
    write("data.csv", "\n".join(lines))
    keys = {"where": "z > 0", "gaps": "drop"}
    dataset = opened(**keys)
    rows = all_rows(dataset).take(np.arange(1500, 0, -7))
    assert dataset.place_of(rows) == [f"line {number:.0f}" for number in rows.y]
    left = all_rows(opened(exclude_lines=dataset.lines_of(rows), **keys))
    assert set(left.y) == set(all_rows(dataset).y) - set(rows.y)


def test_lines_of_several_files_name_their_file(opened, all_rows):
    table("a/part.csv", x=[1, 2, 3], y=[1, 2, 3])
    table("b/part.csv", x=[4, 5, 6], y=[4, 5, 6])
    dataset = opened(split=WHOLE, path="*/part.csv")
    rows = all_rows(dataset).take(np.array([4, 0]))
    assert dataset.place_of(rows) == ["line 3 of b/part.csv", "line 2 of a/part.csv"]
    left = opened(split=WHOLE, path="*/part.csv", exclude_lines=dataset.lines_of(rows))
    assert all_rows(left).y.tolist() == [2, 3, 4, 6]
    with pytest.raises(InputError, match="several files"):
        opened(path="*/part.csv", exclude_lines=[2])


@pytest.mark.parametrize("features", [None, ["x", "ward"]])
def test_subjects_are_found_whether_features_or_not(opened, monkeypatch, features):
    y = np.arange(3000)
    text = {name: [f"v{n % levels}" for n in y] for name, levels in {"kind": 10, "ward": 20, "patient": 1200}.items()}
    table(**text, note=[f"n{n}" for n in y], x=y, y=y)
    dataset = opened(features=features, where="y > 9")
    sample = dataset.profile.sample
    assert dataset.subject_columns == ["patient", "ward"]
    assert len(set(zip(sample.subjects[0], sample.y % 1200, strict=True))) == len(set(sample.subjects[0])) == 1200
    monkeypatch.setattr(subjects, "MOST_REREAD_CELLS", 100)
    assert opened(features=features).subject_columns == ["ward"]


def measurements(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return {"x": x.round(5), "kind": rng.choice(["p", "q"], rows), "y": (x + rng.normal(size=rows)).round(5)}


@pytest.mark.parametrize("copies", [1, 40, 300])
def test_copied_rows_are_counted(opened, copies):
    data = {name: np.append(values, values[:copies]) for name, values in measurements(300).items()}
    assert opened(data).duplicates() == copies
    assert opened(data | {"id": np.arange(300 + copies)}, features=["x"]).duplicates() == 0


def test_copies_are_found_among_coarse_features_when_the_target_is_fine(opened):
    x = np.arange(600) % 30
    y = (2 * x + np.random.default_rng(0).normal(size=600)).round(6)
    assert opened({"x": np.append(x, x[:100]), "y": np.append(y, y[:100])}).duplicates() == 100


def test_a_table_pasted_twice_is_found_beyond_the_judged_rows(opened, monkeypatch):
    monkeypatch.setattr(rereading, "JUDGED_CELLS", 900)
    monkeypatch.setattr(memory, "BATCH_ROWS", 300)
    assert opened({name: np.tile(values, 2) for name, values in measurements(2000).items()}).duplicates() == 2000


@pytest.mark.parametrize("values, rows", [(6, 18), (8, 32), (20, 40), (30, 600), (300, 600), (1000, 50_000)])
@pytest.mark.parametrize("noise", [0.35, 0.5, 5, 50])
def test_coarse_columns_and_replicates_are_chance(opened, values, rows, noise):
    for seed in range(5):
        x = np.arange(rows) % values
        y = (2 * x + noise * np.random.default_rng(seed).normal(size=rows)).round()
        assert opened({"x": x, "y": y}).duplicates() == 0
