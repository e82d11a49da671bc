"""The schema of an experiment: which models to try, and how to fit them."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biasreport.spec.values import Degrees, Flag, Lambdas, Real, Section, Text, Whole, as_list, shorthand

MAX_GRID = 10_000
MAX_ITERATIONS = 10_000_000

Scaler = Literal["zscore", "minmax", "none"]
Method = Literal["exact", "tnc", "lbfgs", "bfgs", "cg", "gd"]
Order = Literal["random", "file"]
Pitfall = Literal["scale_each_split", "scale_bias_column", "penalty_not_in_gradient"]


class Normalization(Section):
    method: Scaler = "zscore"
    """How each term is scaled, from the training rows."""
    ddof: Annotated[Whole, Field(ge=0, le=1)] = 1
    """For zscore: 1 divides by the sample standard deviation, 0 by the population's."""


class Optimizer(Section):
    method: Method = "exact"
    """exact solves directly; tnc, lbfgs, bfgs and cg are SciPy's; gd is batch gradient descent."""
    learning_rate: Annotated[Real, Field(gt=0)] | None = None
    """For gd: the step. Default: from the problem's curvature."""
    max_iterations: Annotated[Whole, Field(ge=1, le=MAX_ITERATIONS)] | None = None
    """Stop after this many updates. Default: 100,000 for gd, 5,000 otherwise."""
    tolerance: Annotated[Real, Field(ge=0)] | None = None
    """Stop once an update changes the objective by less than this. Default: a rule that does not depend on units."""
    start: Literal["zeros", "ones"] = "zeros"
    """The first θ."""

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        if self.learning_rate is not None and self.method != "gd":
            raise ValueError("`learning_rate` applies to gradient descent only. Add `method: gd`, or remove it")
        if self.method == "exact" and (self.max_iterations or self.tolerance is not None or self.start != "zeros"):
            raise ValueError("the exact solver takes no settings. Name another `method`, or remove them")
        return self

    @property
    def default_iterations(self) -> int:
        return 100_000 if self.method == "gd" else 5000


class LearningCurve(Section):
    order: Order = "random"
    """random averages over several orders of the training rows; file takes the first 1, 2, … rows."""


class Settings(Section):
    degree: Degrees = "auto"
    """The polynomial degrees to try: 6, [1, 2, 3], {from: 1, to: 10} or auto."""
    lambdas: Lambdas = Field(default="auto", alias="lambda")
    """The ridge penalties to try: 1, [0, 0.1, 1], {from: 1e-4, to: 100, count: 25} or auto."""
    normalization: Annotated[
        Normalization, BeforeValidator(shorthand("method"), json_schema_input_type=Scaler | Normalization)
    ] = Field(default_factory=Normalization)
    """How terms are scaled before the penalty applies: zscore, minmax or none."""
    optimizer: Annotated[Optimizer, BeforeValidator(shorthand("method"), json_schema_input_type=Method | Optimizer)] = (
        Field(default_factory=Optimizer)
    )
    """How the objective is minimised: exact, tnc, lbfgs, bfgs, cg, gd, or a mapping with settings."""
    select: Literal["min", "one_se"] = "min"
    """min takes the lowest validation cost; one_se the simplest model within one standard error of it."""
    intercept: Flag = True
    """false forces the curve through the origin."""
    interactions: Flag = True
    """false uses powers of single features only, and no products of features."""
    center: Flag = False
    """true subtracts each numeric feature's training mean before taking powers."""
    learning_curve: Annotated[
        LearningCurve, BeforeValidator(shorthand("order"), json_schema_input_type=Order | LearningCurve)
    ] = Field(default_factory=LearningCurve)
    """How the learning curve picks its rows."""
    pitfalls: Annotated[
        tuple[Pitfall, ...],
        BeforeValidator(as_list, json_schema_input_type=list[Pitfall] | Pitfall),
        AfterValidator(lambda names: tuple(sorted(set(names)))),
    ] = ()
    """Mistakes of popular tutorials to reproduce on purpose. They need gd and one validation set."""

    def as_written(self) -> dict[str, Any]:
        """Every setting, in the shortest spelling that a spec accepts."""
        written = self.model_dump(mode="json", by_alias=True, exclude_none=True)
        for key in ("degree", "lambda"):
            if len(written[key]) == 1:
                written[key] = written[key][0]
        if self.optimizer.method != "exact":
            written["optimizer"].setdefault("max_iterations", self.optimizer.default_iterations)
        plain = {"ddof": 1, "start": "zeros", "max_iterations": self.optimizer.default_iterations}
        for key in ("normalization", "optimizer"):
            if written[key].items() <= (plain | {"method": written[key]["method"]}).items():
                written[key] = written[key]["method"]
        return written


class Experiment(Settings):
    name: Annotated[Text, Field(min_length=1, max_length=200)]
    """What the report, checks and diffs call this experiment."""

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.pitfalls and self.optimizer.method != "gd":
            raise ValueError("`pitfalls` reproduce gradient-descent tutorials. Set `optimizer: gd`")
        if len(self.degree) * len(self.lambdas) > MAX_GRID:
            raise ValueError(f"`degree` × `lambda` is over the limit of {MAX_GRID:,} grid points. Try fewer values")
        return self
