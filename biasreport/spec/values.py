"""The building blocks of the schema: sections, texts, numbers and their short forms."""

import os
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from biasreport.errors import InputError
from biasreport.formulas import parse


class Section(BaseModel):
    """A part of a spec, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | os.PathLike) else value


Text = Annotated[str, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Whole = Annotated[int, Field(strict=True)]
Real = Annotated[float, Field(strict=True)]
Flag = Annotated[bool, Field(strict=True)]


def _formula(text: str) -> str:
    try:
        parse(text)
    except InputError as error:
        raise ValueError(str(error)) from None
    return text


FormulaText = Annotated[Text, AfterValidator(_formula)]


def as_list(value: Any) -> Any:
    """Lets one value stand for a list of one."""
    return value if isinstance(value, list | tuple | dict) else [value]


Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=list[Text] | Text)]


def shorthand(key: str, forms: Any) -> BeforeValidator:
    """Lets `word` stand for `{key: word}`. `forms` are the types that an editor should accept."""

    def long_form(value: Any) -> Any:
        return {key: value} if isinstance(value, str) else value

    return BeforeValidator(long_form, json_schema_input_type=forms)
