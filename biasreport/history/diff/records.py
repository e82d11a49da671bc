"""A diff as plain data: what `diff --format json` prints."""

from typing import Any, Literal

from pydantic import Field

from biasreport.results import Finding, Number, Record

Assessment = Literal["better", "worse", "within_noise", "not_comparable"]
AlarmCode = Literal["target_shifted", "target_leak"]
Status = Literal["changed", "unchanged", "added", "removed"]


class OldAndNew(Record):
    """One value in each version."""

    old: Any
    new: Any


class ValidationCosts(OldAndNew):
    """The validation cost in each version and, if the old spec was run on the new data, what it reached there."""

    old_on_new_data: Number = None


class SpecChange(Record):
    """A key of the spec whose value differs. None stands for a key that is not there."""

    key: str
    old: Any
    new: Any


class RowChanges(Record):
    """How the used rows differ, where both versions list their rows' hashes."""

    added: int
    removed: int
    edited: int
    reordered: bool


class Effect(Record):
    """A change in a cost, and whether it is more than noise."""

    assessment: Assessment = "not_comparable"
    reason: str | None = None  # why not
    basis: Literal["validation", "held-out"] = "validation"  # the rows behind the costs. Test rows are held out too
    costs: tuple[float, float] | None = None  # the earlier and the later
    change: float | None = None  # the later less the earlier
    interval: tuple[float, float] | None = None  # 95%
    p_value: float | None = None
    chance: float | None = None  # the largest such change that other rows would explain, if they may be its cause
    rows: int | None = None


class Alarm(Record):
    """A reason why the new error does not mean what the old one did, however low it is."""

    code: AlarmCode
    message: str


class Gate(Record):
    """What `--fail-if-worse` decided, and why."""

    passed: bool
    reason: str


class FindingChanges(Record):
    """The findings that only one version has."""

    added: list[Finding]
    removed: list[Finding]


class ExperimentDiff(Effect):
    """One experiment in both versions. Its own effect is that of the spec's change, on the same rows."""

    name: str
    status: Status
    model: OldAndNew
    setting: OldAndNew
    degree: OldAndNew
    penalty: OldAndNew = Field(validation_alias="lambda", serialization_alias="lambda")
    error: OldAndNew  # the typical error, as an RMSE
    train_cost: OldAndNew
    validation_cost: ValidationCosts
    test_cost: OldAndNew
    verdict: OldAndNew
    findings: FindingChanges
    data_effect: Effect | None = None  # on all held-out rows: from the old version to its spec on the new data


class Diff(Record):
    """All that differs between two ordinary sets of results."""

    gate: Gate | None = None

    identical: bool
    data_changed: bool
    data_changes: list[str]
    row_changes: RowChanges | None = None
    shifted_columns: list[str]
    series_removed: list[str]
    spec_changes: list[SpecChange]
    alarms: list[Alarm]
    best_experiment: OldAndNew
    best: ExperimentDiff  # the best of each version, whatever their names
    experiments: list[ExperimentDiff]
    findings: FindingChanges
    notes: list[str]


class PartedDiff(Record):
    """All that differs between two versions, of which one or both have parts."""

    gate: Gate | None = None
    identical: bool
    data_changed: bool
    spec_changes: list[SpecChange]
    parts_added: list[str]
    parts_removed: list[str]
    failures: dict[str, str]  # why each part could not be fitted, of those that did not fail before
    parts: dict[str, Diff]  # those that both versions fitted
    notes: list[str]


AnyDiff = Diff | PartedDiff


def parts_of_diff(diff: AnyDiff) -> dict[str, Diff]:
    """The diffs of the parts by name. A diff without parts is its own only one, which has no name."""
    return diff.parts if isinstance(diff, PartedDiff) else {"": diff}
