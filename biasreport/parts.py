"""A spec with `by`, or with several targets, as one ordinary spec for each part; and their results as one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

from biasreport.data.columns.spelling import level_code
from biasreport.data.parts import cut_into_parts
from biasreport.data.readers.table import Table, numbered_repeats
from biasreport.data.rows.exclusions import excluded_rows, without_folders
from biasreport.data.rows.names import find_column, with_columns
from biasreport.data.rows.roles import assign_roles
from biasreport.errors import InputError
from biasreport.formulas.tokens import written_name, written_text
from biasreport.release import VERSION
from biasreport.results import PartedResults, PartKey, Results
from biasreport.results.spec import ResolvedSpec
from biasreport.spec.schema import MAX_PARTS, Spec
from biasreport.text import listed

WITHHELD = "the reason may quote a row. To see it, set `report.points` to true, in a report that you do not share."


@dataclass(frozen=True)
class SpecPart:
    """The spec and the rows of one part."""

    key: PartKey
    spec: Spec
    tables: list[Table]
    rows: int


@dataclass(frozen=True)
class Division:
    """A spec, divided into its parts."""

    spec: Spec
    by: list[str]
    parts: dict[str, SpecPart]
    rows_without_part: int

    @classmethod
    def of(cls, spec: Spec, tables: list[Table]) -> Self:
        """Reads the tables, and refuses first what is wrong with every part alike."""
        named = with_columns(tables[0], spec.dataset.derive)
        by = list(dict.fromkeys(find_column(named, name, ("by",)) for name in spec.by or ()))
        targets = list(dict.fromkeys(find_column(named, name, ("dataset", "target")) for name in spec.dataset.targets))
        if both := [name for name in by if name in targets]:
            raise InputError(f"{listed(both)} is a target, so it cannot name the parts. Remove it", ("by",))
        if len(targets) > MAX_PARTS:
            raise InputError(f"this is over the limit of {MAX_PARTS:,} parts. Name fewer", ("dataset", "target"))
        specs = {target: _alone(spec, target, [*by, *targets]) for target in targets}
        assign_roles(specs[targets[0]], tables[0])
        excluded_rows(tables, spec.dataset.exclude_lines)

        cut = cut_into_parts(tables, by, spec.dataset)
        parts = [
            SpecPart(PartKey(levels=levels, target=target), specs[target], own.tables, own.rows)
            for levels, own in cut.items()
            if levels is not None
            for target in targets
        ]
        if not parts:
            raise InputError(f"no row of {tables[0].label} has a part. Check this key, and `dataset.where`", ("by",))
        names_target = len(targets) > 1 or not by
        names = [" / ".join([*each.key.levels, each.key.target] if names_target else each.key.levels) for each in parts]
        distinct = numbered_repeats(names)
        return cls(spec, by, dict(zip(distinct, parts, strict=True)), cut[None].rows if None in cut else 0)

    def joined(self, outcomes: Mapping[str, Results | InputError]) -> PartedResults:
        """Takes what became of each part. If none could be fitted, the first one's error is raised."""
        fitted = {name: each for name, each in outcomes.items() if isinstance(each, Results)}
        errors = {name: each for name, each in outcomes.items() if isinstance(each, InputError)}
        if not fitted:
            name, error = next(iter(errors.items()))
            raise InputError(f"no part could be fitted. In {name}: {error}", error.key)
        _refuse_two_events(fitted.values())
        first = next(iter(fitted.values()))
        return PartedResults(
            name=first.name,
            version=VERSION,
            source=first.source,
            needs_python=first.needs_python,
            title=first.title,
            description=first.description,
            spec=self._whole_spec(first),
            by=self.by,
            part_keys={name: part.key for name, part in self.parts.items()},
            failures={name: self._reason(name, error) for name, error in errors.items()},
            rows_without_part=self.rows_without_part,
            parts={name: self._as_part(name, each) for name, each in fitted.items()},
        )

    def _as_part(self, name: str, results: Results) -> Results:
        """Gives a part's results the `where` that picks its rows, so that its spec can be run again alone."""
        dataset, derived = results.spec["dataset"], self.spec.dataset.derive
        conditions = [
            f"{written_name(column)} == {level if column in derived else written_text(level)}"
            for column, level in zip(self.by, self.parts[name].key.levels, strict=True)
        ]
        if "where" in dataset:
            conditions.append(f"({dataset['where']})")
        spec = {**results.spec, "dataset": {**dataset, "where": " and ".join(conditions)}} if self.by else results.spec
        return results.model_copy(update={"title": f"{results.title}: {name}", "spec": spec})

    def _whole_spec(self, part: Results) -> ResolvedSpec:
        """Gives the spec of the whole run: a part's, less what its own rows settled."""
        targets = list(dict.fromkeys(each.key.target for each in self.parts.values()))
        own = {"target": targets if len(targets) > 1 else targets[0], "exclude": list(self.spec.dataset.exclude)}
        spec: dict[str, Any] = {
            **part.spec,
            "dataset": {**part.spec["dataset"], **own},
            "split": {**part.spec["split"]},
        }
        for key in {"dataset.features", "split.validation", "split.test"} & {*(part.dataset.left_to_the_data or ())}:
            section, name = key.split(".")
            spec[section].pop(name, None)
        spec["dataset"]["categorical"] = list(self.spec.dataset.categorical)
        return cast(ResolvedSpec, {"by": self.by, **spec} if self.by else spec)

    def _reason(self, name: str, error: InputError) -> str:
        """Says why a part failed. This is stored, so it names no folder of this machine."""
        if not self.spec.report.points:
            return WITHHELD
        reason = without_folders(str(error), self.parts[name].tables)
        return reason if reason.endswith((".", "?")) else f"{reason}."


def _refuse_two_events(parts: Iterable[Results]) -> None:
    """By default each part takes its own rarer value, and one column of predictions would then mix opposites."""
    events: dict[str, str] = {}
    for data in (part.dataset for part in parts):
        if data.event and level_code(first := events.setdefault(data.target, data.event)) != level_code(data.event):
            problem = f"the rarer value of {data.target} is {first} in one part, and {data.event} in another"
            raise InputError(f"{problem}. Name the one whose probability you want", ("dataset", "event"))


def _alone(spec: Spec, target: str, taken: list[str]) -> Spec:
    """Gives the spec for one target, to which the other `taken` columns are no default features."""
    exclude = dict.fromkeys([*spec.dataset.exclude, *(name for name in taken if name != target)])
    dataset = spec.dataset.model_copy(update={"targets": (target,), "exclude": tuple(exclude)})
    return spec.model_copy(update={"by": None, "dataset": dataset})
