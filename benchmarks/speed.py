"""A whole report against the bare search or script that it replaces, and peak memory as the rows grow.

python benchmarks/speed.py [course] [tall] [multi] [wide] [memory]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from timing import COMMAND, HERE, seconds, table, write_spec

PEER = [sys.executable, HERE / "peers.py"]
SEARCHES = {"tall": (1_000_000, 1, 10), "multi": (200_000, 8, 3), "wide": (3000, 20, 3)}
# Linux counts a parent's memory in its child's peak, so the command is started from a small process.
PEAK = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
rng = np.random.default_rng(7)


def search_spec(folder, path, degree):
    experiment = {
        "name": "search",
        "degree": {"from": 1, "to": degree},
        "lambda": {"from": 1e-4, "to": 1e4, "count": 30},
    }
    split = {"validation": {"folds": 5}, "test": "none"}
    return write_spec(folder, {"dataset": {"path": path, "target": "y"}, "split": split, "experiments": [experiment]})


def race(name, folder):
    if name == "course":
        specs = HERE.parent / "specs"
        ours = seconds(folder, *COMMAND, "run", specs / "ex5.yaml", runs=5)
        theirs = seconds(folder, *PEER, "course", specs / "data/ex5.csv", runs=5)
    else:
        rows, width, degree = SEARCHES[name]
        pq.write_table(table(rng, rows, width), folder / "data.parquet")
        ours = seconds(folder, *COMMAND, "run", search_spec(folder, "data.parquet", degree), runs=3)
        theirs = min(seconds(folder, *PEER, route, "data.parquet", degree) for route in ("loo", "folds"))
    print(f"{name}: {theirs / ours:.1f}x ({ours:.2f} s against {theirs:.2f} s)")


def memory(folder):
    command = [*COMMAND, "run", search_spec(folder, "part-*.parquet", 5)]
    for part in range(1, 51):
        pq.write_table(table(rng, 1_000_000, 2), folder / f"part-{part}.parquet")
        if part in (5, 50):
            peak = subprocess.check_output([sys.executable, "-c", PEAK, *command], cwd=folder).split()[-1]
            print(f"memory: {part} million rows, {int(peak) / 1024:.0f} MiB, {seconds(folder, *command):.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["course", *SEARCHES, "memory"]:
        with tempfile.TemporaryDirectory() as scratch:
            memory(Path(scratch)) if name == "memory" else race(name, Path(scratch))
