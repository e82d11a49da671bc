"""The schema of a whole spec. A docstring under a key is the description that editors show."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from biasreport.spec.experiment import Experiment, Settings
from biasreport.spec.split import Split
from biasreport.spec.values import Flag, Real, Section, Text, Texts, Whole

MAX_EXPERIMENTS = 200
ARRAY_SUFFIXES = (".mat", ".npz")

Verdict = Literal["good_fit", "high_bias", "high_variance", "unclear"]
Metric = Literal["train_cost", "validation_cost", "test_cost", "train_rmse", "validation_rmse", "test_rmse"]


def _delimiter(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
        raise ValueError('write one character in quotes, such as ";", or tab, or space')
    return text


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding. Try utf-8, cp1252 or gb18030") from None
    return name


class Reading(Section):
    """How to read a file. What is left out is found from the file."""

    missing: Texts = ()
    """Values that mean "no measurement", beside empty, NA, N/A, NaN, null, ?, #N/A and the like."""
    sheet: Text | None = None
    """The sheet of a workbook. Default: the first sheet with data."""
    delimiter: Annotated[Text, AfterValidator(_delimiter)] | None = None
    """The character between fields, or tab, or space. Default: found from the file."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, in quotes. Default: found from the file."""
    encoding: Annotated[Text, AfterValidator(_encoding)] | None = None
    """The text encoding, such as utf-8 or cp1252. Default: found from the file."""
    header: Flag | None = None
    """Whether the table starts with column names. Default: found from the file."""
    skip_rows: Annotated[Whole, Field(ge=0, le=100_000)] | None = None
    """How many lines to skip at the top. Default: found from the file."""
    dates: Literal["day_first", "month_first"] | None = None
    """How to read a date such as 01/02/2024. Default: found from the file."""


class Dataset(Reading):
    path: Annotated[Text, Field(min_length=1)]
    """A file, or a glob of files with the same columns, relative to the spec."""
    target: Text
    """The column to predict: a name, or a position counted from 1."""
    features: Annotated[Texts, Field(min_length=1)] | None = None
    """The columns to predict from. Default: every other usable column."""
    categorical: Texts = ()
    """Features whose values are levels, not amounts. Text columns are categorical anyway."""
    log: Texts = ()
    """Features to replace by their natural logarithm."""
    min_level_rows: Annotated[Whole, Field(ge=1)] = 1
    """A level with fewer training rows is treated as its feature's most frequent level."""
    weights: Text | None = None
    """A column of relative row weights."""
    labels: dict[Text, Text] = Field(default_factory=dict)
    """What the report calls each column, such as {horsepower: Engine power (hp)}."""

    @model_validator(mode="before")
    @classmethod
    def _arrays_have_a_target(cls, given: Any) -> Any:
        if isinstance(given, dict) and str(given.get("path")).lower().endswith(ARRAY_SUFFIXES):
            return {"target": "y"} | given
        return given


class Check(Section):
    experiment: Text | None = None
    """The experiment to check. Default: the one with the lowest validation cost."""
    metric: Metric | None = None
    """The figure to hold within `min` and `max`."""
    max: Real | None = None
    """The highest value that passes."""
    min: Real | None = None
    """The lowest value that passes."""
    verdict: Verdict | None = None
    """The verdict that passes."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        bounded = self.max is not None or self.min is not None
        if bounded != (self.metric is not None) or bounded == (self.verdict is not None):
            raise ValueError("a check has either a `metric` with `max` or `min`, or a `verdict`")
        return self


class ReportOptions(Section):
    points: Flag = True
    """false keeps individual rows out of every output, for private data."""


class Spec(Section):
    """What to fit, and how to judge it."""

    title: Text | None = None
    """The report's heading. Default: the spec's file name."""
    description: Text | None = None
    """Free text, shown under the heading."""
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    """Fixes every random choice."""
    dataset: Dataset
    """The measurements."""
    split: Split = Field(default_factory=Split)
    """Which rows train, validate and test."""
    defaults: Settings = Field(default_factory=Settings)
    """Settings for every experiment. An experiment's own value replaces a default."""
    experiments: Annotated[tuple[Experiment, ...], Field(min_length=1, max_length=MAX_EXPERIMENTS)] = ()
    """The models to compare. Default: one experiment, named auto."""
    checks: Annotated[tuple[Check, ...], Field(max_length=1000)] = ()
    """Conditions that make `run` exit 1 when they fail."""
    report: ReportOptions = Field(default_factory=ReportOptions)
    """What the report may show."""

    @model_validator(mode="before")
    @classmethod
    def _apply_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults, experiments = given.get("defaults", {}), given.get("experiments", [{"name": "auto"}])
        if isinstance(defaults, dict) and isinstance(experiments, list | tuple):
            experiments = [defaults | each if isinstance(each, dict) else each for each in experiments]
        return given | {"experiments": experiments}
