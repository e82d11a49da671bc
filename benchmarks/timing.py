"""What the timing benchmarks share: made-up tables, and a stopwatch for whole processes."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

COMMAND = [sys.executable, "-m", "biasreport"]
HERE = Path(__file__).resolve().parent


def table(rng, rows, width):
    x = rng.uniform(-1, 1, (width, rows))
    return pa.table(
        {f"x{n}": column for n, column in enumerate(x)} | {"y": np.sin(3 * x).sum(0) + rng.normal(0, 0.3, rows)}
    )


def write_spec(folder, spec, name="spec.yaml"):
    (folder / name).write_text(json.dumps(spec))
    return folder / name


def seconds(folder, *command, runs=1):
    """The median over `runs`."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
