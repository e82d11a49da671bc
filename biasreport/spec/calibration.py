"""The spec's `calibration` section, and what it changes about experiments."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from biasreport.spec.experiment import model_of
from biasreport.spec.reading import Reading
from biasreport.spec.values import FormulaText, Real, Section, Text, shorthand

LEAST_SQUARES = {"model": "polynomial", "degree": [1, 2, 3], "lambda": 0, "select": "significance"}
ANY_CURVE = {"model": "auto", "select": "significance", "log_target": False}
NOT_OF_NAMED_CURVES = {"log", "link"}  # so an experiment with one of these keys asks for a polynomial


class SamplesSpec(Reading):
    """Readings of unknowns, which the report turns into values."""

    path: Annotated[Text, Field(min_length=1)] = Field(description="A file, or a glob, relative to the spec.")
    by: Text | None = Field(default=None, description="The column that names each sample, to average its readings.")
    dilution: Text | None = Field(default=None, description="The column of dilution factors, such as 10 or 1:10.")
    where: FormulaText | None = Field(default=None, description="A formula that is true on the rows to take.")


class CalibrationSpec(Section):
    """The rows are standards: the one feature is their known value, and the target is what was read."""

    alpha: Annotated[Real, Field(gt=0, lt=0.5)] = Field(
        default=0.05, description="The chance of error behind the decision, detection and quantification limits."
    )
    samples: Annotated[SamplesSpec | None, shorthand("path", str | SamplesSpec | None)] = Field(
        default=None, description="Unknowns to put into the report, as `invert` prints them."
    )


def _as_section(given: Any) -> Any:
    if isinstance(given, bool):
        return {} if given else None
    if given is not None and not isinstance(given, dict | CalibrationSpec):
        raise ValueError("write `calibration: true`, or a mapping such as {alpha: 0.01}")
    return given


CalibrationKey = Annotated[
    CalibrationSpec | None, BeforeValidator(_as_section, json_schema_input_type=bool | CalibrationSpec | None)
]


def defaults_for_standards(own: Mapping[str, Any], defaults: Mapping[str, Any]) -> Mapping[str, Any]:
    """An experiment's defaults. One that names no model gets any curve, and a polynomial plain least squares."""
    model = model_of(own, defaults)
    if model == "auto" and "model" not in {**defaults, **own}:
        return {**(LEAST_SQUARES if {*defaults, *own} & NOT_OF_NAMED_CURVES else ANY_CURVE), **defaults}
    return {**LEAST_SQUARES, **defaults} if model == "polynomial" else defaults
