"""The results of a run, saved as `results.json`. Reports, diffs, sites and predictions work from these alone.

This is stored data: a field may be added with a default, and any other change needs a new `FORMAT` and a migration.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

FORMAT = 1
NEGLIGIBLE = 1e-20  # of the target's variance: costs below this are equal
DECIMAL_COMMAS = "decimal commas"  # a note in `Dataset.reading` that predictions and formulas act on

Number = float | None  # None where it is undefined
Series = Sequence[Number]
Verdict = Literal["good_fit", "high_bias", "high_variance", "unclear"]
MoreData = Literal["helps", "little", "unclear"]


def rmse(cost: Number) -> Number:
    return None if cost is None else math.sqrt(2 * max(cost, 0))


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True)


class Finding(Record):
    code: str
    message: str


class Costs(Record):
    train_cost: Number
    validation_cost: Number


class Choice(Record):
    degree: int
    penalty: float = Field(validation_alias="lambda", serialization_alias="lambda")


class GridPoint(Costs, Choice):
    validation_se: Number
    iterations: int | None  # with folds, the most that any took
    converged: bool


class Coefficient(Record):
    term: str
    value: Number
    standard_error: Number


class Start(Record):
    objective: Number
    gradient: Series


class Selected(Costs, Choice):
    validation_se: Number
    test_cost: Number
    theta: Series
    coefficients: list[Coefficient]
    start: Start | None = None


class CurvePoint(Costs):
    rows: int


class Decomposition(Choice):
    variance: Number
    bias2_plus_noise: Number


class Suggestion(Record):
    """An edit to an experiment that was run on the same splits, and lowered the validation cost."""

    edit: dict[str, Any]
    dataset: dict[str, Any]  # the edit to `dataset` that goes with it
    validation_cost: float


class Evidence(Record):
    """The numbers behind a verdict."""

    floor: float  # the lowest validation cost that any model reached
    floor_model: Literal["polynomial", "trees"]
    mean_cost: float  # of always predicting the training mean
    ratio: Number  # validation cost over floor
    gap_share: float  # of the validation cost, the part above the training cost
    suggestion: Suggestion | None


class Model(Record):
    """The selected model, on terms of (x − centre) / scale. `Feature` has each centre and scale."""

    degree: int
    interactions: bool
    target_centre: float
    beta: Series
    # A new row b has variance residual_variance · (1 + |uncertainty @ b|²). Each row here omits its leading zeros.
    uncertainty: Sequence[Series] | None = None
    residual_variance: Number = None
    degrees_of_freedom: Number = None
    residual_quantiles: tuple[float, float] | None = None  # instead, above 200 terms
    expanded_is_exact: bool = True  # whether `coefficients` reproduce the predictions in double precision


class Losses(Record):
    """The selected model's validation losses, summed in blocks that two runs on the same rows share."""

    fingerprint: str
    rows: int
    sums: Series
    weights: list[float]


class Curve(Record):
    """The prediction along one feature, with the others at their median or most frequent level."""

    feature: str
    x: list[float]  # for a categorical feature, the index of each level
    y: Series
    lower: Series = []
    upper: Series = []
    refits: Sequence[Series] = []  # bootstrap fits, at every third x


class Trace(Record):
    iterations: list[int]
    objectives: Series


class Experiment(Record):
    name: str
    verdict: Verdict
    more_data: MoreData
    evidence: Evidence | None
    selected: Selected
    findings: list[Finding]
    grid: list[GridPoint]
    learning_curve: list[CurvePoint]
    decomposition: list[Decomposition]
    model: Model
    losses: Losses | None
    curves: list[Curve]
    residuals: Series  # at `dataset.points`
    trace: Trace | None


class Level(Record):
    name: str
    rows: int


class Feature(Record):
    """A feature as the final model's training rows showed it. Numbers are after any logarithm."""

    name: str
    kind: Literal["number", "category", "date"]
    log: bool = False
    constant: bool = False  # then it is in no term
    low: float = 0
    high: float = 0
    centre: float = 0
    scale: float = Field(default=1, gt=0)
    levels: list[Level] = []  # the first has no indicator

    @property
    def shown(self) -> str:
        return f"log({self.name})" if self.log else self.name

    @property
    def inputs(self) -> list[str]:
        if self.constant:
            return []
        return [f"{self.name}[{level.name}]" for level in self.levels[1:]] or [self.shown]


class RowCounts(Record):
    read: int
    dropped: int
    used: int
    test: int
    train: int  # of the selected model
    validation: int


class Points(Record):
    """A thinned sample of rows. `x` is there only if one numeric feature is used."""

    part: list[Literal["train", "validation", "test"]]
    x: list[float]
    y: list[float]


class Histogram(Record):
    edges: list[float]
    shares: list[float]


class Dataset(Record):
    target: str
    features: list[str]
    rows: RowCounts
    labels: dict[str, str]
    reading: list[str]  # how the files were read
    method: Literal["folds", "holdout", "loo", "none"]
    folds: int
    repeats: int
    target_variance: float
    details: list[Feature]
    columns: list[str]
    fingerprints: dict[str, str]
    points: Points | None
    histogram: Histogram | None

    @property
    def negligible_cost(self) -> float:
        return NEGLIGIBLE * self.target_variance

    def label(self, column: str) -> str:
        return self.labels.get(column, column)


class CheckResult(Record):
    experiment: str
    passed: bool
    message: str


class Results(Record):
    format: Literal[1] = 1
    name: str  # the spec's stem
    source: str | None  # the spec's path within its git repository
    title: str
    description: str | None
    best_experiment: str
    checks: list[CheckResult]
    findings: list[Finding]
    spec: dict[str, Any]  # with its defaults filled in
    dataset: Dataset
    experiments: list[Experiment]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.best_experiment not in [experiment.name for experiment in self.experiments]:
            raise ValueError("the best experiment is missing")
        if not {"dataset", "split", "experiments"} <= self.spec.keys():
            raise ValueError("the spec is incomplete")
        return self

    @property
    def best(self) -> Experiment:
        return next(experiment for experiment in self.experiments if experiment.name == self.best_experiment)

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def settings(self, name: str) -> dict[str, Any]:
        return next(each for each in self.spec["experiments"] if each["name"] == name)
