"""The spec's `dataset` section."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from biasreport.spec.reading import Reading
from biasreport.spec.simulation import Simulation
from biasreport.spec.values import FormulaText, Text, Texts, Whole, as_list

ARRAY_SUFFIXES = (".mat", ".npz")
MAX_DERIVED = 100
SIMULATED = "(simulated)"  # these stand in for `path` where the rows come from no file
IN_MEMORY = "(table in memory)"


def _line(value: Any) -> int | str:
    if isinstance(value, bool) or not re.fullmatch(r"(.+:)?[1-9][0-9]{0,14}", str(value)):
        raise ValueError(f"{value!r:.60} is not a line. Write its number, such as 17, or with its file: march.csv:17")
    return int(value) if str(value).isdecimal() else value


def _new_columns(derive: dict[str, str]) -> dict[str, str]:
    if len(derive) > MAX_DERIVED:
        raise ValueError(f"this is over the limit of {MAX_DERIVED} new columns. Derive fewer")
    if any(not name or name != name.strip() for name in derive):
        raise ValueError("a new column needs a name, without spaces around it")
    return derive


def _without_required_keys(schema: dict[str, Any]) -> None:
    """An editor must not ask for `path` and `target`, which `simulate` replaces."""
    del schema["required"]


Line = Annotated[int | str, BeforeValidator(_line)]
LineList = Annotated[tuple[Line, ...], BeforeValidator(as_list, json_schema_input_type=list[Line] | Line)]


class DatasetSpec(Reading):
    """Which table to read, which of its rows to use, and the role of each column."""

    model_config = ConfigDict(json_schema_extra=_without_required_keys, serialize_by_alias=True)

    path: Annotated[Text, Field(min_length=1)] = Field(
        description="A file, or a glob of files with the same columns, relative to the spec."
    )
    targets: Annotated[Texts, Field(min_length=1)] = Field(
        alias="target",
        description="The column to predict: a name, or a position counted from 1. A list runs the spec once for each.",
    )
    event: Text | None = Field(
        default=None,
        description="Of a target with two values, the one whose probability is predicted. Default: 1, true, yes or y, "
        "or else the rarer.",
    )
    features: Annotated[Texts, Field(min_length=1)] | None = Field(
        default=None, description="The columns to predict from. Default: every other usable column."
    )
    exclude: Texts = Field(default=(), description="Columns to leave out of the default features.")
    derive: Annotated[dict[Text, FormulaText], AfterValidator(_new_columns)] = Field(
        default_factory=dict, description="New columns, each given by a formula, such as {ln_area: log(area)}."
    )
    where: FormulaText | None = Field(
        default=None, description="A formula that is true on the rows to use, such as year >= 2000."
    )
    exclude_lines: LineList = Field(default=(), description="Lines of the file to leave out, as findings name them.")
    gaps: Literal["auto", "fill", "drop"] = Field(
        default="auto",
        description="Whether to fill the gaps in features, or drop their rows. auto drops them if that loses at most "
        "5%.",
    )
    categorical: Texts = Field(
        default=(), description="Features whose values are levels, not amounts. Text columns are categorical anyway."
    )
    log: Texts = Field(default=(), description="Features to replace by their natural logarithm.")
    min_level_rows: Annotated[Whole, Field(ge=1)] = Field(
        default=1, description="A level with fewer training rows is treated as its feature's most frequent level."
    )
    weights: Text | None = Field(
        default=None, description="Relative row weights: a column, or else a formula, such as 1 / conc^2."
    )
    labels: dict[Text, Text] = Field(
        default_factory=dict, description="What the report calls each column, such as {horsepower: Engine power (hp)}."
    )
    simulate: Simulation | None = Field(
        default=None, description="Rows drawn from a known truth, in place of `path` and `target`."
    )

    @property
    def target(self) -> str:
        """The first target. A part has no other."""
        return self.targets[0]

    @model_validator(mode="before")
    @classmethod
    def _fill_in_source(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("simulate") is not None:
            if given.get("path", SIMULATED) != SIMULATED or given.get("target", "y") != "y":
                raise ValueError("`simulate` makes its own rows, with the target y. Remove `path`, `target` or `data=`")
            return {"path": SIMULATED, "target": "y"} | given
        if str(given.get("path")).lower().endswith(ARRAY_SUFFIXES):
            return {"target": "y"} | given
        return given
