"""The keys of a polynomial experiment."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biasreport.spec.grids import Degrees, Lambdas
from biasreport.spec.values import Flag, Real, Section, Whole, as_list, shorthand

MAX_ITERATIONS = 10_000_000

Scaler = Literal["zscore", "minmax", "none"]
Method = Literal["exact", "tnc", "lbfgs", "bfgs", "cg", "gd"]
Pitfall = Literal["scale_each_split", "scale_bias_column", "penalty_not_in_gradient"]


class Normalization(Section):
    """How a polynomial's terms are scaled before the penalty applies."""

    method: Scaler = Field(default="zscore", description="How each term is scaled, from the training rows.")
    ddof: Annotated[Whole, Field(ge=0, le=1)] = Field(
        default=1, description="For zscore: 1 divides by the sample standard deviation, 0 by the population's."
    )

    def as_written(self) -> str | dict[str, Any]:
        """The shortest spelling that a spec accepts."""
        return self.method if self.ddof == 1 else self.model_dump()


class Optimizer(Section):
    """How a polynomial's objective is minimised."""

    method: Method = Field(
        default="exact",
        description="exact solves directly; tnc, lbfgs, bfgs and cg are SciPy's; gd is batch gradient descent.",
    )
    learning_rate: Annotated[Real, Field(gt=0)] | None = Field(
        default=None, description="For gd: the step. Default: from the problem's curvature."
    )
    max_iterations: Annotated[Whole, Field(ge=1, le=MAX_ITERATIONS)] | None = Field(
        default=None, description="Stop after this many updates. Default: 100,000 for gd, 5,000 otherwise."
    )
    tolerance: Annotated[Real, Field(ge=0)] | None = Field(
        default=None,
        description="Stop once an update changes the objective by less than this. Default: a rule that does not depend "
        "on units.",
    )
    start: Literal["zeros", "ones"] = Field(default="zeros", description="The first θ.")

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        if self.learning_rate is not None and self.method != "gd":
            raise ValueError("`learning_rate` applies to gradient descent only. Add `method: gd`, or remove it")
        if self.method == "exact" and (self.max_iterations or self.tolerance is not None or self.start != "zeros"):
            raise ValueError("the exact solver takes no settings. Name another `method`, or remove them")
        return self

    @property
    def default_iterations(self) -> int:
        """The most updates, unless `max_iterations` says otherwise."""
        return 100_000 if self.method == "gd" else 5000

    def as_written(self) -> str | dict[str, Any]:
        """The shortest spelling that a spec accepts."""
        written = self.model_dump(exclude_none=True)
        if self.method != "exact":
            written.setdefault("max_iterations", self.default_iterations)
        plain = {"method": self.method, "start": "zeros", "max_iterations": self.default_iterations}
        return self.method if written.items() <= plain.items() else written


class PenaltyKeys(Section):
    """The keys of every family that has a penalty."""

    lambdas: Lambdas = Field(
        default="auto",
        alias="lambda",
        description="The penalties to try: 1, [0, 0.1, 1], {from: 1e-4, to: 100, count: 25} or auto.",
    )


class PolynomialKeys(PenaltyKeys):
    """The keys of `model: polynomial`."""

    degree: Degrees = Field(
        default="auto", description="The polynomial degrees to try: 6, [1, 2, 3], {from: 1, to: 10} or auto."
    )
    l1_ratio: Annotated[Real, Field(ge=0, le=1)] = Field(
        default=0,
        description="The lasso's share of the penalty: 0 is ridge, 1 is the lasso, and between is the elastic net.",
    )
    normalization: Annotated[Normalization, shorthand("method", Scaler | Normalization)] = Field(
        default_factory=Normalization,
        description="How terms are scaled before the penalty applies: zscore, minmax or none.",
    )
    optimizer: Annotated[Optimizer, shorthand("method", Method | Optimizer)] = Field(
        default_factory=Optimizer,
        description="How the objective is minimised: exact, tnc, lbfgs, bfgs, cg, gd, or a mapping with settings.",
    )
    intercept: Flag = Field(default=True, description="false forces the curve through the origin.")
    interactions: Flag = Field(
        default=True, description="false uses powers of single features only, and no products of features."
    )
    center: Flag = Field(
        default=False, description="true subtracts each numeric feature's training mean before taking powers."
    )
    clamp: Flag = Field(
        default=False, description="true goes on flat beyond the training range, or straight if there is one feature."
    )
    pitfalls: Annotated[
        tuple[Pitfall, ...],
        BeforeValidator(as_list, json_schema_input_type=list[Pitfall] | Pitfall),
        AfterValidator(lambda names: tuple(sorted(set(names)))),
    ] = Field(
        default=(),
        description="Mistakes of popular tutorials to reproduce on purpose. They need gd and one validation set.",
    )
