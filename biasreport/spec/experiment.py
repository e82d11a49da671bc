"""The schema of an experiment: which family of models to try, on which columns, and how to choose among them."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from biasreport.formulas import parse
from biasreport.spec.curves import formula_problems
from biasreport.spec.families import COMMON_KEYS_NOT_OF, KEYS_OF, EveryFamilysKeys, ModelName
from biasreport.spec.grids import Auto
from biasreport.spec.time import TimeKeys
from biasreport.spec.values import Flag, Section, Text, Texts, Whole, shorthand

MAX_GRID = 10_000

Order = Literal["random", "file"]
Link = Literal["identity", "log", "logit"]

# Without `model`, any of these makes an experiment a polynomial.
POLYNOMIAL_SIGNS = {"degree", "lambda", "l1_ratio", "normalization", "optimizer", "intercept", "interactions"}
POLYNOMIAL_SIGNS |= {"center", "clamp", "pitfalls", "select", "learning_curve"}
FORMULA_SIGNS = {"formula", "curve"}  # likewise. An experiment's own replaces the other in `defaults`


class LearningCurve(Section):
    """How a learning curve picks its rows."""

    order: Order = Field(
        default="random",
        description="random averages over several orders of the training rows; file takes the first 1, 2, … rows.",
    )


class CommonKeys(Section):
    """The keys that every family takes."""

    model: ModelName = Field(
        default="auto",
        description="The family. auto tries a line and every family but a formula, and takes the simplest that is as "
        "good as any.",
    )
    features: Annotated[Texts, Field(min_length=1)] | None = Field(
        default=None, description="The columns to predict from. Default: those of the dataset."
    )
    log: Texts = Field(
        default=(), description="Features to replace by their natural logarithm, beside those in `dataset.log`."
    )
    log_target: Flag | Auto | None = Field(
        default=None,
        description="Whether to fit the target's logarithm. auto tries both. Default: auto for `model: auto` and "
        "a blend, else false.",
    )
    link: Link | None = Field(
        default=None,
        description="How the model's sum becomes a prediction: as it is, as a rate, or as a probability. Default: "
        "logit for a yes/no target, else identity, beside which auto may try log.",
    )
    min_level_rows: Annotated[Whole, Field(ge=1)] | None = Field(
        default=None,
        description="A level with fewer training rows is treated as its feature's most frequent level. Default: the "
        "dataset's.",
    )
    select: Literal["min", "one_se", "significance"] = Field(
        default="min",
        description="min takes the lowest validation cost; one_se the simplest model within one standard error of it; "
        "significance the highest degree whose term is significant at 1% or, under auto, a calibration's curve.",
    )
    learning_curve: Annotated[LearningCurve, shorthand("order", Order | LearningCurve)] = Field(
        default_factory=LearningCurve, description="How the learning curve picks its rows."
    )


class Settings(EveryFamilysKeys, TimeKeys, CommonKeys):
    """All that an experiment can set, but its name."""

    @property
    def is_auto(self) -> bool:
        """Whether the family is left to the rule of selection."""
        return self.model == "auto"

    @property
    def climbs_the_ladder(self) -> bool:
        """Whether its model comes from the ladder, and not from a search of its own."""
        return self.model in ("auto", "blend")

    @property
    def tests_degrees(self) -> bool:
        """Whether its degree is chosen by significance, and not by validation."""
        return self.select == "significance"

    @property
    def takes_many_levels(self) -> bool:
        """Whether it uses text of many levels without being told to. A polynomial would multiply them."""
        return self.model != "polynomial" and not (self.curve or self.tests_degrees)

    @property
    def gives_its_own_mean(self) -> bool:
        """Whether it writes the prediction out, so that it needs no link to give a probability."""
        return self.model == "formula"

    @property
    def target_logs(self) -> list[bool]:
        """Whether to take the target's logarithm: each answer that is to be tried."""
        if self.log_target == "auto" or (self.log_target is None and self.climbs_the_ladder):
            return [False, True]
        return [bool(self.log_target)]

    @property
    def named_features(self) -> tuple[str, ...]:
        """The columns that it names, in `features` or in its formula."""
        if self.formula is None:
            return self.features or ()
        return tuple(name for name in parse(self.formula).names if name not in self.parameter_names)

    def value_of(self, key: str) -> Any:
        """One key's value, in the shortest spelling that a spec accepts."""
        value = getattr(self, _FIELD_OF.get(key, key))
        if hasattr(value, "as_written"):
            return value.as_written()
        if isinstance(value, Section):
            return value.model_dump()
        if isinstance(value, dict):
            return self.model_dump(include={key}, exclude_none=True)[key]
        if isinstance(value, tuple):
            is_one_number = len(value) == 1 and not isinstance(value[0], str)
            return value[0] if is_one_number else list(value)
        return value

    def as_written(self) -> dict[str, Any]:
        """Every key of its family that has a value."""
        written = {key: self.value_of(key) for key in keys_of(self.model)}
        written["log_target"] = "auto" if len(self.target_logs) > 1 else self.target_logs[0]
        return {key: value for key, value in written.items() if value is not None}

    def changed(self, **keys: Any) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=keys)


class ExperimentSpec(Settings):
    """One entry of a spec's `experiments`."""

    name: Annotated[Text, Field(min_length=1, max_length=200)] = Field(
        description="What the report, checks and diffs call this experiment."
    )

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.pitfalls and self.optimizer.method != "gd":
            raise ValueError("`pitfalls` reproduce gradient-descent tutorials. Set `optimizer: gd`")
        if self.formula and self.features:
            raise ValueError("a `formula` names its own columns. Remove `features`")
        if self.select == "significance" and self.model not in ("polynomial", "auto"):
            raise ValueError("`select: significance` chooses a polynomial's degree. Use min or one_se")
        if self.l1_ratio and self.optimizer.method != "exact":
            raise ValueError("`l1_ratio` has a solver of its own. Remove `optimizer`")
        if self.model == "formula" and (problem := next(formula_problems(self), None)):
            raise ValueError(problem)
        grids = [self.degree, self.lambdas, self.knots, self.leaves, self.rounds]
        if math.prod(len(values) for values in grids if values != "auto") > MAX_GRID:
            raise ValueError(f"the lists multiply to over the limit of {MAX_GRID:,} grid points. Try fewer values")
        return self


_FIELD_OF = {field.alias: name for name, field in Settings.model_fields.items() if field.alias}


@cache
def keys_of(model: str) -> list[str]:
    """The keys that an experiment of this family may set."""
    fields = CommonKeys.model_fields | KEYS_OF[model].model_fields | TimeKeys.model_fields
    return [field.alias or name for name, field in fields.items() if name not in COMMON_KEYS_NOT_OF.get(model, ())]


def families_with(key: str) -> list[str]:
    """The families that take this key. None do if it is no key at all."""
    return [model for model in KEYS_OF if key in keys_of(model)]


def model_of(own: Mapping[str, Any], defaults: Mapping[str, Any]) -> Any:
    """The family that an experiment's keys name or imply."""
    keys = {**defaults, **own}
    if own.keys() & FORMULA_SIGNS:
        return own.get("model", "formula")
    if defaults.keys() & FORMULA_SIGNS and not own.keys() & (POLYNOMIAL_SIGNS - set(keys_of("formula"))):
        return keys.get("model", "formula")
    return keys.get("model", "polynomial" if keys.keys() & POLYNOMIAL_SIGNS else "auto")


def with_defaults(own: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """An experiment's keys, with its family named, and the defaults that fit that family."""
    model = model_of(own, defaults)
    if not isinstance(model, str) or model not in KEYS_OF:
        return {**defaults, **own}  # validation names the mistake
    replaced = FORMULA_SIGNS if own.keys() & FORMULA_SIGNS else set()
    fitting = {key: value for key, value in defaults.items() if key in keys_of(model) and key not in replaced}
    if "formula" in {*fitting, *own}:  # which names its own columns
        fitting.pop("features", None)
    return {**fitting, **own, "model": model}
