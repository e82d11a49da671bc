"""Every feature, through the command and through Python, on few and on many rows.

python benchmarks/features.py [ROWS] [CASE...]
"""

import gzip
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq
from openpyxl import Workbook
from scipy.io import savemat
from timing import COMMAND, seconds, table, write_spec

import biasreport
from biasreport.cli.versions import open_version
from biasreport.publish.folder import publish_to_folder

FIXED = {"name": "fixed", "degree": 4, "lambda": [0.01, 1, 100]}
rng = np.random.default_rng(11)


def write_text(data, path):
    pyarrow.csv.write_csv(data, plain := path.with_name("plain"))
    text = plain.read_bytes()
    forms = {"european.csv": text.replace(b",", b";").replace(b".", b","), "spaces.txt": text.replace(b",", b"   ")}
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else forms.get(path.name, text))


def write_workbook(data, path):
    sheet = (book := Workbook(write_only=True)).create_sheet()
    for row in [data.column_names, *zip(*data.to_pydict().values(), strict=True)]:
        sheet.append(row)
    book.save(path)


WRITERS = {
    "data.parquet": pq.write_table,
    **dict.fromkeys(["data.csv", "data.csv.gz", "european.csv", "spaces.txt"], write_text),
    "data.xlsx": write_workbook,
    "data.npz": lambda data, path: np.savez(path, **data.to_pydict()),
    "data.mat": lambda data, path: savemat(path, data.to_pydict()),
}
RICH = {"path": "rich.csv", "features": ["x0", "x1"]}
SPECS = {name: {"dataset": {"path": name}} for name in WRITERS} | {
    "two keys": {"experiments": None},
    "categories": {"dataset": RICH | {"features": ["x0", "x1", "site"]}},
    "weights": {"dataset": RICH | {"weights": "weight"}},
    "groups": {"dataset": RICH, "split": {"group": "subject"}},
    "time": {"dataset": RICH, "split": {"time": "when"}},
    "holdout": {"split": {"validation": 0.2}},
    "loo": {"split": {"validation": "loo"}},
    "minmax": {"defaults": {"normalization": "minmax"}},
    **{method: {"defaults": {"optimizer": method}} for method in ("tnc", "lbfgs", "bfgs", "cg", "gd")},
    "20 experiments": {"experiments": [FIXED | {"name": f"e{n}", "degree": n % 5 + 1} for n in range(20)]},
}
COMMANDS = {
    "predict": ["predict", "output/old", "data.csv"],
    "diff": ["diff", "output/old", "output/new", "--format", "html"],
    "publish": ["publish", "output/old", "output/new", "--to", "site"],
}


def spec_of(case, folder):
    spec = {"experiments": [FIXED]} | SPECS[case]
    dataset = {"path": "data.parquet", "target": "y"} | spec.get("dataset", {})
    return spec | {"dataset": dataset | {"path": str(folder / dataset["path"])}}


def prepare(folder, rows, cases):
    data = table(rng, rows, 2)
    for name in {"data.parquet", "data.csv", *cases} & WRITERS.keys():
        WRITERS[name](data, folder / name)
    extra = {
        "site": rng.choice(["north", "south", "east", "west"], rows),
        "weight": rng.uniform(0.5, 2, rows),
        "subject": np.char.add("s", rng.integers(rows // 20, size=rows).astype(str)),
        "when": np.datetime64("2020-01-01T00:00:00") + np.arange(rows) * 60,
    }
    pyarrow.csv.write_csv(
        pyarrow.table(dict(zip(data.column_names, data.columns, strict=True)) | extra), folder / "rich.csv"
    )
    for name, case in {"old": "data.parquet", "new": "minmax"}.items():
        biasreport.run(write_spec(folder, spec_of(case, folder), f"{name}.yaml")).save(folder / "output" / name)


def measure(case, folder):
    if case in COMMANDS:
        return f"{seconds(folder, *COMMAND, *COMMANDS[case]):6.2f}       -"
    path = write_spec(folder, spec_of(case, folder))
    command, start = seconds(folder, *COMMAND, "run", path), time.perf_counter()
    biasreport.run(path)
    return f"{command:6.2f}  {time.perf_counter() - start:6.2f}"


def history(folder, versions=200):
    """Adding to a long history should cost what adding to a short one does."""
    spec = spec_of("data.parquet", folder)
    results = biasreport.run(spec)
    for version in range(1, versions + 2):
        results.model_copy(update={"description": f"Version {version}"}).save(folder / "report")
        command = ["publish", str(folder / "report"), "--to", str(folder / "long")]
        if version in (2, versions + 1):
            print(f"publish version {version}: {seconds(folder, *COMMAND, *command):.2f} s")
        else:
            publish_to_folder(folder / "long", [open_version(command[1], lambda *_: None)], None)


if __name__ == "__main__":
    many, cases = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, sys.argv[2:] or [*SPECS, *COMMANDS, "history"]
    for rows in (1000, many):
        with tempfile.TemporaryDirectory() as scratch:
            prepare(Path(scratch), rows, cases)
            print(f"{f'{rows:,} rows':16} command  Python  (seconds)")
            for case in (case for case in cases if case != "history"):
                print(f"{case:17}{measure(case, Path(scratch))}", flush=True)
            if "history" in cases and rows == 1000:
                history(Path(scratch))
