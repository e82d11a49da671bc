"""The schema of a split: which rows train, validate and test."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from biasreport.spec.calibration import CalibrationSpec
from biasreport.spec.values import Flag, Real, Section, Text, Whole

MAX_FOLDS = 1000
MAX_REPEATS = 100


class Folds(Section):
    """Cross-validation: each fold in turn is scored by a model fitted on the others."""

    folds: Annotated[Whole, Field(ge=2, le=MAX_FOLDS)] = Field(default=5, description="How many folds.")
    repeats: Annotated[Whole, Field(ge=1, le=MAX_REPEATS)] = Field(
        default=1, description="How many times the rows are dealt into folds afresh."
    )
    last: Annotated[Real, Field(gt=0, lt=1)] | None = Field(
        default=None, description="Under `time`: the folds score only this last share of the rows before the test set."
    )

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if self.folds * self.repeats > MAX_FOLDS:
            raise ValueError(f"`folds` × `repeats` is over the limit of {MAX_FOLDS:,}. Use fewer")
        return self


class FromFile(Section):
    """A part whose rows are in files of their own."""

    path: Text = Field(description="A file, or a glob, with the same columns as the dataset.")


class FromColumn(Section):
    """A part whose rows a column marks."""

    column: Text = Field(description="The column that marks the rows.")
    equals: Text | None = Field(
        default=None,
        description="The value that marks them. Without it, each value of the column is a validation fold.",
    )


def _form_of(value: Any) -> str:
    """Picks one member of a union, so that a mistake gets one message. Tags are in <> to tell them from keys."""
    if isinstance(value, Section):
        value = dict(value)
    if not isinstance(value, dict):
        return "<word>" if isinstance(value, str) else "<share>"
    if "path" in value:
        return "<file>"
    return "<column>" if "column" in value or "equals" in value else "<folds>"


def _forms(example: str) -> Discriminator:
    return Discriminator(_form_of, custom_error_type="form", custom_error_message=f"write {example}")


_Share = Annotated[Real, Field(gt=0, lt=1), Tag("<share>")]
_File = Annotated[FromFile, Tag("<file>")]
_Column = Annotated[FromColumn, Tag("<column>")]
Validation = Annotated[
    _Share | _File | _Column | Annotated[Folds, Tag("<folds>")] | Annotated[Literal["loo", "none"], Tag("<word>")],
    _forms("a share such as 0.2, {folds: 5}, loo, none, {path: …} or {column: …}"),
]
Test = Annotated[
    _Share | _File | _Column | Annotated[Literal["none"], Tag("<word>")],
    _forms("a share such as 0.2, none, {path: …} or {column: …, equals: …}"),
]


class Split(Section):
    """Which rows train, validate and test."""

    validation: Validation | None = Field(
        default=None, description="The rows that choose the model. Default: 5 folds, repeated when rows are few."
    )
    test: Test | None = Field(
        default=None,
        description="The rows that score the chosen model, once. Default: 0.2 from 200 rows up, beside any given "
        "validation set.",
    )
    group: Text | None = Field(
        default=None, description="A column. Rows that share its value stay on one side of every split."
    )
    time: Text | None = Field(
        default=None,
        description="A column of dates or numbers. Models are scored only on rows later than their training rows.",
    )
    shuffle: Flag = Field(
        default=True, description="false makes contiguous folds in file order, with the test rows last."
    )

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if isinstance(self.test, FromColumn) and self.test.equals is None:
            raise ValueError("`test` needs `equals`: the value that marks the test rows")
        if isinstance(self.validation, float) and isinstance(self.test, float) and self.validation + self.test >= 1:
            raise ValueError("the `validation` and `test` shares leave no training rows. Make them sum to under 1")
        if self.time and self.validation == "loo":
            raise ValueError("`validation: loo` would train on later rows. With `time`, use folds or a share")
        if isinstance(self.validation, Folds) and self.validation.repeats > 1 and (self.time or not self.shuffle):
            raise ValueError("folds in a fixed order are the same every time. Remove `repeats`")
        if isinstance(self.validation, Folds) and self.validation.last and not self.time:
            raise ValueError("`last` needs an order in time. Set `time`, or remove it")
        return self

    @property
    def columns(self) -> dict[str, str]:
        """Gives the columns that this split names, by key."""
        parts = {"validation": self.validation, "test": self.test}
        named = {key: part.column for key, part in parts.items() if isinstance(part, FromColumn)}
        return named | {key: name for key, name in {"group": self.group, "time": self.time}.items() if name}


@dataclass(frozen=True)
class SplitDefaults:
    """How rows of some kind are split where the spec does not say, and which of them count as replicates."""

    validation: Literal["loo"] | None = None  # None leaves these two to the number of rows
    test: Literal["none"] | None = None
    fewest_values: int = 4  # of the column that replicates share
    most_values: int = 20
    most_rows_a_value: float = 6  # on average. More are a population at each dose, and new rows have the same doses
    most_must_repeat: bool = True  # or else a single repeated value of the feature is enough

    def fill(self, split: Split) -> Split:
        """Gives the split with these defaults for the parts that it leaves out."""
        validation = None if split.time else self.validation  # `loo` would train on later rows
        parts = {"validation": split.validation or validation, "test": split.test or self.test}
        return split.model_copy(update=parts)


def split_defaults(calibration: CalibrationSpec | None) -> SplitDefaults:
    """A calibration leaves out each standard in turn. A line needs two others, and the blank alone may repeat."""
    if calibration is None:
        return SplitDefaults()
    return SplitDefaults(
        "loo", "none", fewest_values=3, most_values=MAX_FOLDS, most_rows_a_value=math.inf, most_must_repeat=False
    )
