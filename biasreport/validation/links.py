"""Which link an experiment gets, and whether the target and the family can take it."""

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.errors import InputError
from biasreport.models.catalog import FAMILIES
from biasreport.models.response import LINKS, LinkResponse
from biasreport.spec.experiment import Settings
from biasreport.text import number


def with_link(dataset: Dataset, settings: Settings) -> Settings:
    """A yes/no target gets the logit, unless the experiment names a link, or a formula gives the probability itself."""
    if dataset.survey.event and settings.link is None and not settings.gives_its_own_mean:
        settings = settings.changed(link="logit")
    if settings.link in LINKS and (problem := _problem_with(LINKS[settings.link], dataset, settings)):
        raise InputError(problem, ("link",))
    return settings


def _problem_with(response: LinkResponse, dataset: Dataset, settings: Settings) -> str | None:
    link, without = f"the {response.link} link", "Set `link: identity`, or use another"
    if not settings.is_auto and not FAMILIES[settings.model].takes_a_link:
        return f"{FAMILIES[settings.model].noun} cannot take {link}. {without} `model`"
    needs_no_link = {
        "`log_target`": settings.log_target is True,
        "`pitfalls`": settings.pitfalls,
        "`select: significance`": settings.tests_degrees,
        "`calibration`": dataset.spec.is_calibration,
    }
    for key, is_set in needs_no_link.items():
        if is_set:
            return f"{key} does not go with {link}. Remove it, or set `link: identity`"
    span = dataset.target_span(~dataset.plan.test)
    if response.accepts(np.array(span)).all():
        return None
    low, high = map(number, span)
    needed = "between 0 and 1" if response.is_probability else "that is never negative"
    return f"{link} needs a target {needed}, and {dataset.roles.target} runs from {low} to {high}. {without} target"
