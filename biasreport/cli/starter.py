"""A first spec for a data file, with the columns found and the keys worth knowing as comments."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from biasreport.data.columns.formats import glance
from biasreport.data.columns.identifiers import is_named_like_counter
from biasreport.data.readers import find_files, open_table
from biasreport.data.readers.table import Table
from biasreport.data.rows.names import find_column
from biasreport.diagnosis.findings.order import find_order
from biasreport.errors import InputError
from biasreport.formulas.tokens import written_name
from biasreport.report.spec_text import inline
from biasreport.runner import open_spec
from biasreport.selection.checked_spec import CheckedSpec
from biasreport.spec.dataset import DatasetSpec
from biasreport.spec.loader import parse_spec
from biasreport.text import listed, one_line
from biasreport.workers import Workers

MOST_LISTED = 200
MOST_NAMED_IN_AN_ERROR = 60
GLANCED_ROWS = 5000
_NUMBERS_THE_STANDARDS = re.compile(r"level|std|vial|well", re.IGNORECASE)


@dataclass(frozen=True)
class Starter:
    """What a first spec says."""

    data: str  # as the command was given it
    path: Path
    target: str
    kinds: dict[str, str]  # of every column, at a glance
    given: dict[str, Any]  # keys of `dataset`
    has_split: bool
    is_calibration: bool
    is_timed: bool = False

    @property
    def date(self) -> str | None:
        """The first column of dates."""
        return next((name for name, kind in self.kinds.items() if kind == "date"), None)

    def checked(self, workers: Workers) -> CheckedSpec:
        """Reads the data as the spec says, and refuses what cannot be run."""
        loaded = parse_spec(self.text().encode(), self.path, "No spec was written (change a key with --set)")
        loaded.origin.lines.clear()  # the user has no file to find them in
        with loaded.locating_errors():
            return open_spec(loaded, lambda _: find_files(Path(), self.data)).check(workers)

    def text(self, checked: CheckedSpec | None = None) -> str:
        """Writes the spec. Once it has been checked, its comments say what the run makes of each column."""
        environment = Environment(
            loader=PackageLoader("biasreport.templates", ""), trim_blocks=True, keep_trailing_newline=True
        )
        environment.filters |= {"yaml": inline, "comment": one_line, "in_formula": written_name}
        features = checked.dataset.default_features if checked else []
        if self.is_timed and self.date:
            features = [*features, self.date]
        elif len(features) > MOST_LISTED:
            features = []
        columns = [(name, self._role(name, checked)) for name in self.kinds] if checked else []
        return environment.get_template("starter.yaml.j2").render(
            name=self.path.stem,
            data=_from_spec(self.data, self.path),
            target=self.target,
            columns=columns[:MOST_LISTED],
            unlisted=max(len(columns) - MOST_LISTED, 0),
            given=self.given,
            has_split=self.has_split,
            is_calibration=self.is_calibration,
            features=features,
            date=self.date or "date",
            is_timed=self.is_timed,
        )

    def _role(self, name: str, checked: CheckedSpec) -> str:
        dataset = checked.dataset
        if name == dataset.roles.target:
            return "the target"
        if self.is_timed and name == self.date:
            return "the time"
        if name in dataset.skipped:
            return f"{dataset.skipped[name]}: skipped"
        if name not in dataset.features:
            return "the weights" if name == dataset.roles.weights else "left out"
        if name in dataset.many_levels:
            return "text with many levels: for splines and trees"
        return "the standards' known value" if self.is_calibration else dataset.survey.kinds[name]


def write_starter(
    data: str, target: str | None, path: Path, reading: DatasetSpec, workers: Workers, *, is_calibration: bool
) -> str:
    """Writes the spec once it is known to run, and returns its target."""
    if path.exists():
        raise InputError(f"{path} exists, and is left as it is. Choose another name with -o.")
    table, *held_out = open_table(find_files(Path(), data)[0], reading, [target] if target else [])
    kinds = _kinds(table, reading)
    target = find_column(table, target, ("target",)) if target else _likely_target(table, kinds)
    given = reading.model_dump(exclude_defaults=True, exclude={"path", "targets"})
    if is_calibration and "features" not in given and not reading.derive:
        given |= _known_values(table, kinds, target, reading)
    starter = Starter(data, path, target, kinds, given, has_split=bool(held_out), is_calibration=is_calibration)

    checked = _checked_in_time_order(starter, workers)
    starter = replace(starter, is_timed=checked is not None)
    checked = checked or starter.checked(workers)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(starter.text(checked))
    return target


def _checked_in_time_order(starter: Starter, workers: Workers) -> CheckedSpec | None:
    """Checks the spec with `split.time`, if a date orders the target or is all there is to predict it from."""
    if starter.date is None or starter.has_split or starter.is_calibration:
        return None
    try:
        checked = replace(starter, is_timed=True).checked(workers)
    except InputError:  # such as too few dates
        return None
    order = find_order(checked.dataset, checked.study)
    return checked if (order and order.column == starter.date) or not checked.dataset.default_features else None


def _kinds(table: Table, reading: DatasetSpec) -> dict[str, str]:
    tallies = glance(table, table.positions, reading, rows=GLANCED_ROWS)
    if not tallies:
        raise InputError(f"{table.label}: there is a header but no rows. Check the file.")
    kinds = {name: "id" if tally.is_id else tally.kind for name, tally in tallies.items()}
    return kinds | dict.fromkeys(table.unnamed, "unnamed")


def _likely_target(table: Table, kinds: dict[str, str]) -> str:
    numeric = [name for name, kind in kinds.items() if kind == "number"]
    if not numeric:
        columns = listed(table.columns, MOST_NAMED_IN_AN_ERROR)
        raise InputError(f"{table.label} has no numeric column to predict. Its columns are: {columns}.")
    return "y" if "y" in numeric else numeric[-1]


def _known_values(table: Table, kinds: dict[str, str], target: str, reading: DatasetSpec) -> dict[str, list[str]]:
    """A calibration names its one feature, so that more columns may be logged later."""
    taken = {table.columns[n] for name in (*reading.exclude, reading.weights or target) for n in table.matching(name)}
    numeric = [name for name in table.features or kinds if kinds[name] == "number" and name not in {target, *taken}]
    known = [name for name in numeric if not is_named_like_counter(name) and not _NUMBERS_THE_STANDARDS.fullmatch(name)]
    return {"features": known or numeric} if numeric else {}


def _from_spec(data: str, spec: Path) -> str:
    """Gives the data's path from the spec's folder, or in full if that is on another drive."""
    place = Path(data).expanduser().absolute()
    place = place.parent.resolve() / place.name
    if place.anchor != spec.resolve().anchor:
        return place.as_posix()
    return Path(os.path.relpath(place, spec.parent.resolve())).as_posix()
