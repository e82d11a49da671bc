"""The schema of a whole spec. A field's description is what editors show for its key."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from biasreport.spec.calibration import CalibrationKey, defaults_for_standards
from biasreport.spec.dataset import DatasetSpec
from biasreport.spec.experiment import ExperimentSpec, Settings, with_defaults
from biasreport.spec.split import Split
from biasreport.spec.values import Flag, Real, Section, Text, Texts, Whole
from biasreport.text import loosely

MAX_EXPERIMENTS = 200
MAX_PARTS = 1000
ONLY_EXPERIMENT = "auto"  # the name of the one that a spec gets if it lists none

Verdict = Literal["good_fit", "high_bias", "high_variance", "unclear"]
Metric = Literal[
    "train_cost",
    "train_rmse",
    "validation_cost",
    "validation_rmse",
    "validation_mae",
    "validation_r2",
    "validation_log_loss",
    "validation_auc",
    "test_cost",
    "test_rmse",
    "test_mae",
    "test_r2",
    "test_log_loss",
    "test_auc",
]


class Check(Section):
    """A condition that a result must meet."""

    experiment: Text | None = Field(
        default=None, description="The experiment to check. Default: the one with the lowest validation cost."
    )
    metric: Metric | None = Field(default=None, description="The figure to hold within `min` and `max`.")
    max: Real | None = Field(default=None, description="The highest value that passes.")
    min: Real | None = Field(default=None, description="The lowest value that passes.")
    verdict: Verdict | None = Field(default=None, description="The verdict that passes.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        bounded = self.max is not None or self.min is not None
        if bounded != (self.metric is not None) or bounded == (self.verdict is not None):
            raise ValueError("a check has either a `metric` with `max` or `min`, or a `verdict`")
        return self


class ReportOptions(Section):
    """What the report shows, and how."""

    points: Flag = Field(default=True, description="false keeps individual rows out of every output, for private data.")
    templates: Text | None = Field(
        default=None,
        description="A folder of your own templates, relative to the spec. It is searched before the built-in ones.",
    )


class Spec(Section):
    """What to fit, and how to judge it."""

    title: Text | None = Field(default=None, description="The report's heading. Default: the spec's file name.")
    description: Text | None = Field(default=None, description="Free text, shown under the heading.")
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = Field(default=0, description="Fixes every random choice.")
    by: Annotated[Texts, Field(min_length=1)] | None = Field(
        default=None, description="A column, or several. The whole spec runs once for each of their levels."
    )
    dataset: DatasetSpec = Field(description="The measurements.")
    calibration: CalibrationKey = Field(
        default=None,
        description="true treats the rows as standards: least squares, limits of detection and a test for lack of fit.",
    )
    split: Split = Field(
        default_factory=Split, description="How the rows are shared out between training, validation and test."
    )
    defaults: Settings = Field(
        default_factory=Settings,
        description="Settings for every experiment. An experiment's own value replaces a default.",
    )
    experiments: Annotated[tuple[ExperimentSpec, ...], Field(min_length=1, max_length=MAX_EXPERIMENTS)] = Field(
        default=(), description="The models to compare. Default: one experiment, named auto."
    )
    checks: Annotated[tuple[Check, ...], Field(max_length=1000)] = Field(
        default=(), description="Conditions that make `run` exit 1 when they fail."
    )
    report: ReportOptions = Field(default_factory=ReportOptions, description="What the report may show.")

    @property
    def named_features(self) -> list[str]:
        """The columns that experiments name, which are read whether or not they are features of the dataset."""
        return list(dict.fromkeys(name for each in self.experiments for name in each.named_features))

    @property
    def takes_many_levels(self) -> bool:
        """Whether some experiment uses text of many levels without being told to."""
        return any(each.takes_many_levels and not each.named_features for each in self.experiments)

    @property
    def has_parts(self) -> bool:
        """Whether it runs once for each level of `by`, or for each of several targets."""
        return bool(self.by) or len(self.dataset.targets) > 1

    @property
    def is_calibration(self) -> bool:
        """Whether the rows are the standards of a calibration."""
        return self.calibration is not None

    @property
    def follows_time(self) -> bool:
        """Whether some experiment uses the time and its seasons."""
        return any(each.follows_time for each in self.experiments)

    @property
    def gaps(self) -> str:
        """What becomes of rows with gaps in features. A standard's value is never made up."""
        return "drop" if self.is_calibration else self.dataset.gaps

    @property
    def takes_only_named_features(self) -> bool:
        """Whether even its ladder has no use for another column: a calibration's keeps to the standards' value."""
        return self.is_calibration and all(each.named_features for each in self.experiments)

    @model_validator(mode="after")
    def _suits_a_calibration(self) -> Self:
        if self.calibration and self.dataset.gaps == "fill":
            problem = "`dataset.gaps: fill` would make up the values of standards"
            raise ValueError(f"{problem}. Remove it, and write each standard's value on every one of its rows")
        if self.calibration and self.calibration.samples and not self.report.points:
            problem = "`calibration.samples` puts single rows into the report, and `points: false` keeps them out"
            raise ValueError(f"{problem}. Give the samples to `invert` instead")
        return self

    @field_validator("experiments")
    @classmethod
    def _with_time(cls, experiments: tuple[ExperimentSpec, ...], info: ValidationInfo) -> tuple[ExperimentSpec, ...]:
        """`auto` and a blend use the time, unless the spec leaves it out of their features."""
        if not {"dataset", "split"} <= info.data.keys():  # their own mistakes are reported
            return experiments
        dataset, time = info.data["dataset"], info.data["split"].time
        if time is None or info.data.get("calibration"):
            if any(each.follows_time for each in experiments):
                problem = "`seasons`, `trend` and `half_life` need `split.time`, and no `calibration`"
                raise ValueError(f"{problem}. Correct that, or remove them")
            return experiments

        def completed(experiment: ExperimentSpec) -> ExperimentSpec:
            features = experiment.features or dataset.features
            is_listed = loosely(time) in map(loosely, features or dataset.exclude)
            is_offered = is_listed if features else not is_listed
            follows = experiment.follows_time or (experiment.climbs_the_ladder and is_offered)
            return experiment.changed(seasons="auto") if follows and experiment.seasons is None else experiment

        return tuple(map(completed, experiments))

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults = given.get("defaults", {})
        experiments = given.get("experiments", [{"name": ONLY_EXPERIMENT}])
        is_calibration = given.get("calibration") not in (None, False)

        def completed(own: dict[str, Any]) -> dict[str, Any]:
            suited = defaults_for_standards(own, defaults) if is_calibration else defaults
            return with_defaults(own, suited)

        if isinstance(defaults, dict) and isinstance(experiments, list | tuple):
            experiments = [completed(each) if isinstance(each, dict) else each for each in experiments]
        return given | {"experiments": experiments}
