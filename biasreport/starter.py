"""A first spec for a data file, with the columns found and the keys worth knowing as comments."""

import os
from pathlib import Path

from jinja2 import Environment, PackageLoader

from biasreport.data.columns import WHY_SKIPPED, find_column
from biasreport.data.formats import glance
from biasreport.data.readers import find_files, open_table
from biasreport.errors import InputError
from biasreport.report.words import inline
from biasreport.runner import open_study
from biasreport.spec.loader import parse_spec
from biasreport.spec.schema import Reading
from biasreport.text import listed, one_line
from biasreport.workers import Workers


def write_starter(data: str, target: str | None, path: Path, reading: Reading, workers: Workers) -> str:
    """Writes the spec once it is known to run, and returns its target."""
    if path.exists():
        raise InputError(f"{path} exists, and is left as it is. Choose another name with -o.")
    table = open_table(find_files(Path(), data)[0], reading, [target] if target else [])[0]
    columns = table.columns
    tallies = glance(table, {name: n for n, name in enumerate(columns)}, reading, rows=5000)
    kinds = {name: tally.kind for name, tally in tallies.items()}
    numeric = [name for name, kind in kinds.items() if kind == "number"]
    if target is None and not numeric:
        raise InputError(f"{table.label} has no numeric column to predict. Its columns are: {listed(columns, 60)}.")
    chosen = find_column(table, target, ("target",)) if target else "y" if "y" in numeric else numeric[-1]
    described = {
        name: WHY_SKIPPED.get(kind, kind) + ": skipped" * (kind in WHY_SKIPPED) for name, kind in kinds.items()
    }
    environment = Environment(
        loader=PackageLoader("biasreport.templates", ""), trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"yaml": inline, "comment": one_line}
    text = environment.get_template("starter.yaml.j2").render(
        name=path.stem,
        data=_from_spec(data, path),
        target=chosen,
        columns=described,
        reading=reading.model_dump(exclude_defaults=True),
        features=[name for name, kind in kinds.items() if name != chosen and kind not in WHY_SKIPPED][:8],
        date=next((name for name, kind in kinds.items() if kind == "date"), "date"),
    )
    open_study(parse_spec(text.encode(), path, "the new spec"), workers, lambda _: find_files(Path(), data))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
    return chosen


def _from_spec(data: str, spec: Path) -> str:
    place = Path(data).expanduser().absolute()
    place = place.parent.resolve() / place.name
    return Path(
        os.path.relpath(place, spec.parent.resolve()) if place.anchor == spec.resolve().anchor else place
    ).as_posix()
