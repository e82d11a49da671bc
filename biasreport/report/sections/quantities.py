"""What the spec derives from a curve's parameters, such as a half-life."""

from biasreport.report.page import Block, Fact, Facts
from biasreport.results import Coefficient, Experiment
from biasreport.text import digits_apart, from_to, number


def quantities(experiment: Experiment) -> list[Block]:
    """Each with its interval, if the experiment has any."""
    facts = [
        Fact(each.term, number(each.value, digits_apart(each.lower, each.upper)), _uncertainty(each))
        for each in experiment.selected.quantities
    ]
    return [Facts(facts)] if facts else []


def _uncertainty(quantity: Coefficient) -> str:
    if quantity.standard_error is None:
        return "it has no standard error"
    interval = from_to(quantity.lower, quantity.upper)
    return f"95% interval {interval}; standard error {number(quantity.standard_error, 3)}"
