"""What the results say about how good a model is, and what to do next."""

from typing import Any, Literal

from biasreport.results.grid import Choice
from biasreport.results.record import Number, Record

Verdict = Literal["good_fit", "high_bias", "high_variance", "unclear"]
MoreData = Literal["helps", "little", "unclear"]
DoubtCode = Literal[
    "few_rows",
    "target_leak",
    "outlier",
    "lack_of_fit",
    "mixed_runs",
    "limit_out_of_range",
    "test_rows",
    "drift",
    "end_standards",
]

HELPFUL_RATIO = 0.95  # of the RMSE with twice the rows, over today's


class Finding(Record):
    """Something in the data or a fit that the user should know, and what to do about it."""

    code: str
    message: str
    set: list[str] = []  # arguments for --set, if it advises an edit


class LadderStep(Choice):
    """The best that one kind of model reached on the spec's splits."""

    model: str  # mean, line, a family's name, last_value or last_season
    validation_cost: Number
    validation_se: Number = None
    logs: list[str] = []  # the features, and perhaps the target, whose logarithm it took
    left_out: list[str] = []  # categories of many levels, which other steps take
    members: dict[str, float] = {}  # of a blend: the weight of each step
    estimated: bool = False  # it was dropped after a first look at one fold or a sample, so its cost is approximate
    chosen: bool = False  # it is the simplest step that the best does not clearly beat

    @property
    def is_yardstick(self) -> bool:
        """Whether it is only something to beat, and cannot be selected."""
        return self.model in ("last_value", "last_season")


class Evidence(Record):
    """The numbers behind a verdict."""

    floor: float  # the lowest validation cost that any model reached
    floor_model: str  # a step of the ladder, or "own" for the experiment's own grid
    mean_cost: float  # of always predicting the training mean
    ratio: Number  # validation cost over floor
    gap_share: float  # of the validation cost, the part above the training cost
    confirmed: bool = False  # a paired test confirms that the floor is lower
    doubt: DoubtCode | None = None  # why a verdict is unclear
    last_value_wins: bool = False  # under `split.time`, carrying the last target forward costs less


class ErrorEstimate(Record):
    """The typical error to expect on new rows, with its 95% interval. Every held-out row counts alike."""

    rmse: Number
    lower: Number
    upper: Number
    mae: Number
    validation_rows: int
    test_rows: int
    test_is: Literal["worse", "better"] | None = None  # if the test and validation rows disagree beyond chance


class MoreRows(Record):
    """The RMSE that the same spec would reach with twice the rows, over today's, with an 80% range."""

    ratio: float
    lower: float
    upper: float

    @property
    def is_helpful(self) -> bool:
        """Whether the expected gain is worth the rows."""
        return self.ratio <= HELPFUL_RATIO


class NextStep(Record):
    """An edit that was run on the same splits, and whose gain a paired test confirmed."""

    set: list[str]  # arguments for --set
    validation_cost: float
    model: str  # the step of the ladder that it leads to
    edit: dict[str, Any]  # the same as keys of the experiment; None removes one


class Decomposition(Choice):
    """A setting's expected cost, split by drawing the targets again at the same inputs."""

    variance: Number
    bias2_plus_noise: Number
    bias2: Number = None
    noise: Number = None


class TrueDecomposition(Choice):
    """A setting's expected cost over fresh training sets, split with the help of a known truth."""

    bias2: Number
    variance: Number
    noise: float


class Importance(Record):
    """The validation cost that is lost without a feature, or without a set of near twins."""

    features: list[str]
    cost_increase: Number
    refitted: bool = False  # it was measured by fitting again without them, and not estimated by swapping values
    se: Number = None  # the standard error of a refit's increase
    confirmed: bool | None = None  # whether the paired test is sure of that increase


class NestedTest(Record):
    """The F test of the terms that one unpenalised experiment adds to another's."""

    smaller: str
    larger: str
    f: float
    p: float
    degrees_of_freedom: tuple[int, int]
    wald_p: Number = None  # of the same terms by the larger's standard errors, if those are robust or clustered


class GroupedCost(Record):
    """The validation cost when the rows that share a level of a column are kept together."""

    column: str
    validation_cost: float


class WorstRow(Record):
    """A row that was predicted badly while it was held out."""

    place: str  # such as "line 17"
    actual: float
    predicted: Number
