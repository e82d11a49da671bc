"""The top of `results.json`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from biasreport.results.data import DataDescription
from biasreport.results.diagnosis import Finding, LadderStep, NestedTest
from biasreport.results.experiment import Experiment
from biasreport.results.listing import Listing
from biasreport.results.record import Record
from biasreport.results.spec import ResolvedExperiment, SpecField
from biasreport.text import printable

FORMAT = 3

PrintableText = Annotated[str, AfterValidator(printable)]  # a file's name need not be valid text


class CheckResult(Record):
    """How one of the spec's `checks` came out."""

    experiment: str
    passed: bool
    message: str


class Methods(Record):
    """How the results were made, where releases differ in that. Today's are the defaults."""

    default_model: str = "auto"  # of an experiment that sets nothing
    effects: Literal["accumulated", "at_typical_values"] = "accumulated"  # the second has observations' intervals
    refits: Literal["redrawn_noise", "resampled_rows"] = "redrawn_noise"
    tests_gains: bool = True  # whether a paired test is asked to confirm that another model is better


class Results(Record):
    """Everything that one run of a spec found."""

    format: Literal[3] = 3
    name: PrintableText  # the spec's stem
    source: PrintableText | None  # the spec's path within its git repository
    suffix: PrintableText = ".yaml"  # what follows the stem in the name of the spec's file
    version: str | None = None  # the release that wrote them, from 0.3.0 on
    needs_python: bool = False  # its spec was a dict or its rows were in memory, so no command can run it again
    migrated_from: int | None = None  # the format that these results were first stored in, if an older one
    title: PrintableText  # the stem again, unless the spec has a title
    description: str | None
    best_experiment: str
    checks: list[CheckResult]
    findings: list[Finding]  # the most serious first
    methods: Methods = Field(default_factory=Methods)
    spec: SpecField
    dataset: DataDescription
    ladder: list[LadderStep] = []  # the steps that ran, the simplest first
    unavailable: dict[str, str] = {}  # steps that could not run on this machine, and why
    experiments: list[Experiment]
    asks_for_points: bool = False  # the spec itself says `report.points: true`, which `publish --push` requires
    listing: Listing | None = None  # left out under `points: false`, and for many rows
    nested: list[NestedTest] = []

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.best_experiment not in [experiment.name for experiment in self.experiments]:
            raise ValueError("the best experiment is missing")
        return self

    @property
    def best(self) -> Experiment:
        """The experiment with the lowest validation cost."""
        return next(experiment for experiment in self.experiments if experiment.name == self.best_experiment)

    @property
    def has_leak(self) -> bool:
        """Whether a feature gives the target away."""
        return any(each.code == "target_leak" for each in self.findings)

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return all(check.passed for check in self.checks)

    @property
    def derived_columns(self) -> dict[str, str]:
        """The formula of each column that the spec derives, and of each season."""
        return self.spec["dataset"]["derive"] | {each.name: each.name for each in self.dataset.details if each.season}

    def predates(self, other: "Results") -> bool:
        """Whether an earlier release made these than the other results, as far as their formats show."""
        return (self.migrated_from or self.format) < (other.migrated_from or other.format)

    def settings(self, name: str) -> ResolvedExperiment:
        """The keys of one experiment in the spec."""
        return next(each for each in self.spec["experiments"] if each["name"] == name)

    def asked_logs(self, name: str) -> set[str]:
        """The features whose logarithm the spec asks of one experiment, which may take others by itself."""
        return {*self.settings(name).get("log", ()), *(each.name for each in self.dataset.details if each.log)}
