"""`biasreport-site.json`: every report on a site and its versions. This is stored data, like the results."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from biasreport.diff.paired import Assessment
from biasreport.results import Number, Record, Verdict

FORMAT = 1
MANIFEST = "biasreport-site.json"

Folder = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$")]


class Entry(Record):
    folder: Folder  # holds report.html, and diff.html after the first
    title: str
    headline: str
    model: str
    verdict: Verdict
    validation_cost: Number
    test_cost: Number
    passed: bool  # its checks
    assessment: Assessment | None  # against the version before


class History(Record):
    name: str
    folder: Folder
    source: str | None
    target: str
    data: str
    versions: Annotated[list[Entry], Field(min_length=1)]


class Manifest(Record):
    format: Literal[1] = 1
    reports: list[History]

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        names, folders = {each.name for each in self.reports}, {each.folder for each in self.reports}
        if min(len(names), len(folders)) < len(self.reports):
            raise ValueError("two reports share a name or a folder")
        return self
