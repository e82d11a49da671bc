"""The figure of a model's coefficients, with their intervals."""

from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.terms import CONSTANT_TERM, TermNames
from biasreport.results import DataDescription, Experiment

MOST_TERMS_DRAWN = 24


def coefficient_intervals(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """Without the intercept, whose size would flatten the rest."""
    terms = TermNames(dataset, experiment)
    coefficients = terms.in_order(experiment.selected.coefficients)
    known = [each for each in coefficients if each.lower is not None and each.term != CONSTANT_TERM]
    drawn = known[:MOST_TERMS_DRAWN][::-1]
    if not drawn:
        return []
    places = range(len(drawn))
    marks = [
        Mark("upright", [0], [], "muted"),
        Mark("spans", [each.upper for each in drawn], places, "train", "95% interval", [each.lower for each in drawn]),
        Mark("dots", [each.value for each in drawn], places, "model"),
    ]
    caption = "An interval that crosses 0 leaves the sign open. Each term has its own units, so sizes do not compare."
    if len(known) > len(drawn):
        caption += f" These are the first {len(drawn)} of {len(known):,} terms."
    names = Axis("", names=[terms.label(each.term) for each in drawn])
    return [Chart("The coefficients", caption, Axis("Coefficient"), names, marks, "coefficients", experiment.name)]
