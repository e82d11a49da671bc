"""Rows give the same results in memory and streamed, in any chunks."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from modelling import costs, rows_of, run
from pytest import approx

from biasreport.data import profile
from biasreport.data.readers import records, table
from biasreport.data.rows import cache
from biasreport.models import pool
from biasreport.models.linear import grams
from biasreport.runner import run_spec
from biasreport.spec.loader import load_spec
from biasreport.validation import splits
from biasreport.workers import open_workers


@pytest.mark.parametrize("split", [{}, {"group": "g"}, {"time": "g"}, {"validation": 0.3, "shuffle": False}], ids=str)
def test_chunks_change_nothing_beyond_rounding(fit, short_ladder, monkeypatch, split):
    data = rows_of(2, 4000) | {"g": np.random.default_rng(2).integers(500, size=4000)}
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", 1000)
    whole = fit(data, split, {"features": ["a", "b"]}, [0, 1], 3, normalization="minmax")
    monkeypatch.setattr(records, "BATCH_BYTES", 30_000)
    monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", 0)
    chunked = fit(data, split, {"features": ["a", "b"]}, [0, 1], 3, normalization="minmax")
    assert costs(chunked) == approx(costs(whole), rel=1e-9)
    assert chunked.best.selected.test_cost == approx(whole.best.selected.test_cost, rel=1e-9)
    assert chunked.best.losses.fingerprint == whole.best.losses.fingerprint
    assert chunked.dataset.fingerprints == whole.dataset.fingerprints


def test_threads_and_streaming_change_no_bit(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 600)
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", 1000)
    for part in range(3):
        pq.write_table(pa.table(rows_of(part, 1500)), tmp_path / f"part{part}.parquet")
    spec, outputs = load_spec({"dataset": {"path": tmp_path / "part*.parquet", "target": "y"}}), set()
    for threads, memory in ((1, 2**26), (3, 2**26), (3, 0), (4, 0)):  # the last has more threads than files
        monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", memory)
        with open_workers(threads=threads) as workers:
            outputs.add(run_spec(spec, workers).model_dump_json())
    assert len(outputs) == 1


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("kind", ["plain", "repeated", "nearly repeated"])
def test_many_terms_summed_as_products_give_the_fit_of_the_rows_in_memory(monkeypatch, short_ladder, kind, weights):
    """Terms that nearly repeat others have no safe Cholesky factor, so their rows are read again and factored."""
    data, wave = rows_of(3, 3000), np.sin(np.arange(3000))
    total = data["a"] + data["b"]
    data |= {"w": 1 + data["a"], "c": {"repeated": total, "nearly repeated": total + 0.03 * wave}.get(kind, wave)}
    dataset = {"features": ["a", "b", "c"], "weights": weights}
    experiment = {"degree": [2, 3], "lambda": [0, 0.1, 10]}
    in_memory = run(data, experiment, dataset=dataset)

    roots, safe_root = [], pool.safe_root
    monkeypatch.setattr(pool, "safe_root", lambda *given: roots.append(safe_root(*given)) or roots[-1])
    monkeypatch.setattr(pool, "MANY_TERMS", 10)
    monkeypatch.setattr(grams, "TABLE_CELLS", 1000)
    monkeypatch.setattr(splits.Pool, "is_in_memory", False)
    streamed = run(data, experiment, dataset=dataset)
    assert {root is None for root in roots} == {kind == "nearly repeated"}
    assert costs(streamed) == approx(costs(in_memory), rel=1e-8)
    assert streamed.best.selected.test_cost == approx(in_memory.best.selected.test_cost, rel=1e-8)


def test_a_streamed_spline_keeps_the_digits_of_a_tiny_cost(monkeypatch, short_ladder):
    rng = np.random.default_rng(0)
    x = rng.random(4000)
    monkeypatch.setattr(splits, "MOST_ROWS_IN_MEMORY", 0)
    monkeypatch.setattr(profile, "FEW_ROWS", 500)
    selected = run({"x": x, "y": 3 * x + rng.normal(0, 3e-9, len(x))}, {"model": "spline"}).best.selected
    assert selected.validation_cost == approx(selected.test_cost, rel=0.3, abs=0)


@pytest.mark.parametrize(
    "newest_first, kept",
    [([1, 2, 500], [1, 2, 500]), ([500, 600, 700, 3], [500, 600, 3]), ([60, 61, 62, 63, 40], [60, 61, 62, 40])],
)
def test_small_summaries_do_not_push_out_large_ones(monkeypatch, newest_first, kept):
    monkeypatch.setattr(pool, "CACHED_SUMMARY_CELLS", 100)
    summaries = [SimpleNamespace(cells=cells) for cells in newest_first]
    assert [each.cells for each in pool._within_cache(summaries)] == kept
