"""A whole report against the bare search or script that it replaces, and peak memory as the rows grow.

It prints rows for the tables in docs/speed.md.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import COMMAND, HERE, print_row, seconds, table, write_spec

PEER = [sys.executable, HERE / "peers.py"]
SEARCHES = {"tall": (1_000_000, 1, 10), "multi": (200_000, 8, 3), "wide": (3000, 20, 3)}  # rows, features, degree
CASES = ["course", *SEARCHES, "memory", "many_terms", "tall_and_wide"]
FILE_ROWS = 1_000_000
FILE_COUNTS = (5, 50)
# Linux counts a parent's memory in its child's peak, so the command is started from a small process.
PRINT_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
rng = np.random.default_rng(7)


def search_spec(folder, path, degree):
    """The grid and the folds that the peer searches."""
    experiment = {
        "name": "search",
        "degree": {"from": 1, "to": degree},
        "lambda": {"from": 1e-4, "to": 1e4, "count": 30},
    }
    split = {"validation": {"folds": 5}, "test": "none"}
    return write_spec(folder, {"dataset": {"path": path, "target": "y"}, "split": split, "experiments": [experiment]})


def print_race(case, peer, ours, theirs):
    """Both times, and their ratio."""
    print_row(case, peer, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")


def course(folder):
    """The dam exercise."""
    specs = HERE.parent / "specs"
    ours = seconds(folder, *COMMAND, "run", specs / "ex5.yaml", runs=3)
    theirs = seconds(folder, *PEER, "course", specs / "data/ex5.csv", runs=3)
    print_race("the dam exercise", "a pyplot script", ours, theirs)


def search(folder, rows, width, degree):
    """Against the faster of scikit-learn's two routes."""
    pq.write_table(table(rng, rows, width), folder / "data.parquet")
    ours = seconds(folder, *COMMAND, "run", search_spec(folder, "data.parquet", degree), runs=3)
    by_loo = seconds(folder, *PEER, "loo", "data.parquet", degree)
    by_folds = seconds(folder, *PEER, "folds", "data.parquet", degree, at_most=by_loo)
    print_race(f"{rows:,} × {width}, degrees 1 to {degree}", "scikit-learn", ours, min(by_loo, by_folds))


def print_time_and_peak(folder, case, spec):
    """Of one run."""
    start = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", PRINT_PEAK_KIB, *COMMAND, "run", spec], cwd=folder))
    print_row(case, f"{time.perf_counter() - start:.1f}", f"{peak / 1024:.0f}")


def memory(folder):
    """One run on a few files, and one on many."""
    spec = search_spec(folder, "part-*.parquet", degree=5)
    print()
    for files in range(1, max(FILE_COUNTS) + 1):
        pq.write_table(table(rng, FILE_ROWS, 2), folder / f"part-{files}.parquet")
        if files in FILE_COUNTS:
            print_time_and_peak(folder, f"{files * FILE_ROWS:,}", spec)


def with_categories(rows, categories, levels):
    """Two numbers, and categories whose levels each shift the target."""
    columns = {name: np.asarray(values) for name, values in table(rng, rows, 2).to_pydict().items()}
    for n in range(categories):
        level = rng.integers(levels, size=rows)
        columns[f"kind{n}"] = np.char.add("k", level.astype(str))
        columns["y"] += rng.normal(size=levels)[level]
    return columns


def spectra(rows, width):
    """Noisy bands, of which the target is the height of one."""
    heights = rng.uniform(size=(2, rows))
    bands = np.sin(np.linspace(0, 3, width)[:, None] * [1, 4]) ** 8
    x = bands @ heights + rng.normal(0, 0.05, (width, rows))
    return {f"at{n}": values for n, values in enumerate(x)} | {"y": heights[0]}


def many_terms(folder):
    """`auto`, on many levels and on more columns than rows."""
    cases = {
        "20,000 rows, a category of 1,000 levels": with_categories(20_000, 1, 1000),
        "6,000 rows, four categories of 900": with_categories(6000, 4, 900),
        "80 rows, 4,000 columns": spectra(80, 4000),
    }
    spec = write_spec(folder, {"dataset": {"path": "data.parquet", "target": "y"}})
    print()
    for case, columns in cases.items():
        pq.write_table(pa.table(columns), folder / "data.parquet")
        print_time_and_peak(folder, case, spec)


def tall_and_wide(folder):
    """Many rows and many terms at once."""
    numbers = table(rng, 200_000, 10)
    outcomes = numbers.drop_columns("y").append_column("y", [numbers["y"].to_numpy() > rng.logistic(size=200_000)])
    town = rng.integers(60, size=200_000)
    places = numbers.append_column("town", [np.char.add("t", town.astype(str))])
    places = places.append_column("region", [np.char.add("r", (town // 10).astype(str))])
    features = places.drop_columns("y").column_names
    cases = {
        "degree 4, of 1,000 terms": (numbers, {"degree": 4}),
        "degree 2 with 60 towns and their 6 regions": (places, {"degree": 2, "features": features}),
        "a spline of 64 knots": (numbers, {"model": "spline", "knots": 64}),
        "a spline for yes or no": (outcomes, {"model": "spline"}),
    }
    print()
    for case, (rows, experiment) in cases.items():
        pq.write_table(rows, folder / "data.parquet")
        spec = {"dataset": {"path": "data.parquet", "target": "y"}, "experiments": [{"name": "e", **experiment}]}
        print_time_and_peak(folder, case, write_spec(folder, spec))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    for case in parser.parse_args().cases:
        with tempfile.TemporaryDirectory() as scratch:
            if case in SEARCHES:
                search(Path(scratch), *SEARCHES[case])
            else:
                others = {"course": course, "memory": memory, "many_terms": many_terms, "tall_and_wide": tall_and_wide}
                others[case](Path(scratch))
