"""What a finding advises, as an edit to the spec that the report can turn into a command."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from biasreport.data.dataset import Dataset
from biasreport.results import Finding
from biasreport.selection.advice import set_arguments
from biasreport.spec.experiment import families_with

QUOTED_KEY = r"`(([a-z_0-9]+)[a-z_.]*)`"  # the whole key, and its first word


@dataclass(frozen=True)
class Remark:
    """What was seen and what to do, and that as keys of the spec. An experiment's own keys lack their section."""

    message: str
    edit: Mapping[str, Any] = field(default_factory=dict)

    def as_finding(self, code: str) -> Finding:
        """Makes a finding of it, with the edit as arguments for `--set`."""
        return Finding(code=code, message=self.message, set=set_arguments(self.edit))


def placed_in(experiment: str, finding: Finding) -> Finding:
    """Gives the keys of an experiment their whole place, in the message and in the edit."""
    place = f"experiments.{experiment}."

    def placed(quoted: re.Match[str]) -> str:
        return f"`{place}{quoted[1]}`" if families_with(quoted[2]) else quoted[0]

    edits = [place + each if families_with(re.split("[.=]", each)[0]) else each for each in finding.set]
    return Finding(code=finding.code, message=re.sub(QUOTED_KEY, placed, finding.message), set=edits)


def without_features(dataset: Dataset, names: list[str]) -> dict[str, Any]:
    """The edit that leaves these features out. There is none where experiments name them themselves."""
    keys = dataset.spec.dataset
    if set(names) & set(dataset.roles.of_experiments) or set(names) >= set(dataset.default_features):
        return {}
    if keys.features:
        return {"dataset.features": [name for name in dataset.default_features if name not in names]}
    return {"dataset.exclude": [*keys.exclude, *names]}
