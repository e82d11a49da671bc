"""The difference between two results, as the data that `diff --format json` prints."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from biasreport.diff.changes import Change, data_changes, spec_changes
from biasreport.diff.paired import ROUNDING, Comparison, compare_losses
from biasreport.results import Experiment, Finding, Record, Results
from biasreport.text import number


class Pair(Record):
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
    in_data = list(data_changes(old, new))
    in_spec = spec_changes(old, new, bool(in_data))
    before, after = ({each.name: each for each in results.experiments} for results in (old, new))
    negligible = new.dataset.negligible_cost
    outcomes = []
    for name in after | before:
        edited = name in before and name in after and old.settings(name) != new.settings(name)
        outcomes.append(_outcome(name, before.get(name), after.get(name), edited, negligible))
    return Diff(
        identical=not in_data and not in_spec and all(outcome.status == "unchanged" for outcome in outcomes),
        data_changed=bool(in_data),
        data_changes=in_data,
        spec_changes=in_spec,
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
