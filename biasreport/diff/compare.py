"""The difference between two results, as the data that `diff --format json` prints."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from biasreport.diff.paired import ROUNDING, Comparison, compare_losses
from biasreport.results import Experiment, Finding, Record, Results
from biasreport.text import listed, number

_SETS = {"dataset.features", "dataset.categorical", "dataset.log", "dataset.missing"}
_FOUND_FROM_THE_FILE = {
    f"dataset.{key}" for key in ("sheet", "delimiter", "decimal", "encoding", "header", "skip_rows", "dates")
}


class Pair(Record):
    old: Any
    new: Any


class Change(Record):
    key: str
    old: Any
    new: Any


class Findings(Record):
    added: list[Finding]
    removed: list[Finding]


class Outcome(Comparison):
    name: str
    status: Literal["changed", "unchanged", "added", "removed"]
    degree: Pair
    penalty: Pair = Field(validation_alias="lambda", serialization_alias="lambda")
    train_cost: Pair
    validation_cost: Pair
    test_cost: Pair
    verdict: Pair
    findings: Findings


class Diff(Record):
    identical: bool
    data_changed: bool
    data_changes: list[str]
    spec_changes: list[Change]
    best_experiment: Pair
    best: Outcome  # the best of each version, whatever their names
    experiments: list[Outcome]
    findings: Findings
    notes: list[str]


def compare(old: Results, new: Results, notes: Sequence[str] = ()) -> Diff:
    data_changes = list(_data_changes(old, new))
    spec_changes = [
        change for change in _changes("", _by_name(old), _by_name(new)) if _counts(change, old, new, bool(data_changes))
    ]
    before, after = ({each.name: each for each in results.experiments} for results in (old, new))
    negligible = 1e-20 * new.dataset.target_variance
    outcomes = []
    for name in after | before:
        edited = name in before and name in after and old.settings(name) != new.settings(name)
        outcomes.append(_outcome(name, before.get(name), after.get(name), edited, negligible))
    return Diff(
        identical=not data_changes and not spec_changes and all(outcome.status == "unchanged" for outcome in outcomes),
        data_changed=bool(data_changes),
        data_changes=data_changes,
        spec_changes=spec_changes,
        best_experiment=Pair(old=old.best_experiment, new=new.best_experiment),
        best=_outcome(new.best_experiment, old.best, new.best, False, negligible),
        experiments=outcomes,
        findings=_findings(old.findings, new.findings),
        notes=list(notes),
    )


def gate_failure(diff: Diff, percent: float) -> str | None:
    """Why `--fail-if-worse` fails, if it does."""
    best = diff.best
    if best.assessment == "not_comparable":
        return f"The best experiments cannot be compared: {best.reason}."
    old, new = best.validation_cost.old, best.validation_cost.new
    if best.change and new > old * (1 + percent / 100):
        rise = f" by {number(100 * (new / old - 1), 3)}%" if old else ""
        return (
            f"The best validation cost rose{rise}, from {number(old)} to {number(new)}: over the {percent:g}% allowed."
        )
    return None


def _by_name(results: Results) -> dict[str, Any]:
    return results.spec | {"experiments": {each["name"]: each for each in results.spec["experiments"]}}


def _changes(key: str, old: Any, new: Any) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from _changes(f"{key}.{name}" if key else name, old.get(name), new.get(name))
    elif old != new and not (key in _SETS and sorted(old or []) == sorted(new or [])):
        yield Change(key=key, old=old, new=new)


def _counts(change: Change, old: Results, new: Results, data_changed: bool) -> bool:
    """Spelling out what would have been found anyway is no change."""
    if change.key == "title":
        return old.title != new.title
    return change.key not in _FOUND_FROM_THE_FILE or data_changed or None not in (change.old, change.new)


def _data_changes(old: Results, new: Results) -> Iterator[str]:
    before, after = old.dataset, new.dataset
    if before.rows.read != after.rows.read:
        yield f"rows read: {before.rows.read:,} → {after.rows.read:,}"
    elif edited := [key for key, each in after.fingerprints.items() if before.fingerprints.get(key, each) != each]:
        yield f"values changed in {listed(key.rpartition(' as ')[0] for key in edited)}"
    for word, these, those in (("added", after, before), ("removed", before, after)):
        if columns := [name for name in these.columns if name not in those.columns]:
            yield f"columns {word}: {listed(columns)}"


def _findings(old: list[Finding], new: list[Finding]) -> Findings:
    def beyond(these: list[Finding], those: list[Finding]) -> list[Finding]:
        return [each for each in these if each.code not in {other.code for other in those}]

    return Findings(added=beyond(new, old), removed=beyond(old, new))


def _outcome(name: str, old: Experiment | None, new: Experiment | None, edited: bool, negligible: float) -> Outcome:
    fields = ("degree", "penalty", "train_cost", "validation_cost", "test_cost")
    pairs = {
        key: Pair(old=old and getattr(old.selected, key), new=new and getattr(new.selected, key)) for key in fields
    }
    verdict = Pair(old=old and old.verdict, new=new and new.verdict)
    findings = _findings(old.findings if old else [], new.findings if new else [])
    if old and new:
        moved = any(not _same(pair.old, pair.new, 0 if key == "penalty" else negligible) for key, pair in pairs.items())
        status = (
            "changed"
            if edited or moved or verdict.old != verdict.new or findings.added or findings.removed
            else "unchanged"
        )
        comparison = compare_losses(old.losses, new.losses, negligible)
    else:
        status, comparison = "added" if new else "removed", Comparison(reason="only one version has this experiment")
    return Outcome.model_validate(
        {"name": name, "status": status, "verdict": verdict, "findings": findings} | pairs | dict(comparison)
    )


def _same(old: float | None, new: float | None, negligible: float) -> bool:
    return old == new or (
        old is not None and new is not None and math.isclose(old, new, rel_tol=ROUNDING, abs_tol=negligible)
    )
