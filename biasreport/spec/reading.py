"""The spec keys that say how to read a file."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from biasreport.spec.values import Flag, Section, Text, Texts, Whole

MAX_LINE = 10**15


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


class Lines(Section):
    """The place of a table, with its header, in a text file or a sheet."""

    model_config = ConfigDict(serialize_by_alias=True)

    start: Annotated[Whole, Field(ge=1, le=MAX_LINE)] = Field(default=1, alias="from", description="Its first line.")
    to: Annotated[Whole, Field(ge=1, le=MAX_LINE)] | None = Field(default=None, description="Its last line.")

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.to is not None and self.to < self.start:
            raise ValueError("`to` comes before `from`. Correct them")
        return self


class Reading(Section):
    """How to read a file. What is left out is found from the file."""

    missing: Texts | None = Field(
        default=None,
        description='Values that mean "no measurement", beside empty, NA, ? and the like. Default: codes such as -999, '
        "if found.",
    )
    sheet: Text | None = Field(default=None, description="The sheet of a workbook. Default: the first sheet with data.")
    delimiter: Annotated[Text, AfterValidator(_delimiter)] | None = Field(
        default=None, description="The character between fields, or tab, or space. Default: found from the file."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, in quotes. Default: found from the file."
    )
    encoding: Annotated[Text, AfterValidator(_encoding)] | None = Field(
        default=None, description="The text encoding, such as utf-8 or cp1252. Default: found from the file."
    )
    header: Flag | None = Field(
        default=None, description="Whether the table starts with column names. Default: found from the file."
    )
    skip_rows: Annotated[Whole, Field(ge=0, le=100_000)] | None = Field(
        default=None, description="How many lines to skip at the top. Default: found from the file."
    )
    lines: Lines | None = Field(
        default=None, description="The table's place among others, with its header, such as {from: 41, to: 96}."
    )
    dates: Literal["day_first", "month_first"] | None = Field(
        default=None, description="How to read a date such as 01/02/2024. Default: found from the file."
    )

    @property
    def lines_above(self) -> int:
        """Tells how many lines the spec skips at the top of a file."""
        return self.lines.start - 1 if self.lines and self.lines.start > 1 else self.skip_rows or 0

    @property
    def last_line(self) -> int | None:
        """Gives the line on which the spec ends the table."""
        return self.lines.to if self.lines else None

    @model_validator(mode="after")
    def _starts_once(self) -> Self:
        if self.skip_rows and self.lines and self.lines.start > 1:
            raise ValueError("`skip_rows` and `lines.from` both say where the table starts. Remove `skip_rows`")
        return self
