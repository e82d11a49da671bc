"""Figures of a yes/no target: the boundary between its outcomes, and whether its probabilities come true."""

import math
from collections.abc import Iterator

import numpy as np

from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.charts.axes import defined
from biasreport.results import DataDescription, Experiment, Feature
from biasreport.results.classification import Thresholds
from biasreport.text import number

NORMAL_REACH = 1.96
LEAST_SHOWN_SHARE = 1e-6  # by which a percentage can be seen to fall short of 100


def percent(share: float) -> str:
    """Such as 30%, 0.25% or 99.95%."""
    digits = math.ceil(-math.log10(max(1 - share, LEAST_SHOWN_SHARE))) if share > 0.99 else 2
    return f"{number(100 * share, digits)}%"


def boundary(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """With two numeric features, the rows by their outcomes, and the boundary. That is the last mark."""
    line = experiment.classification and experiment.classification.boundary
    if not line:
        return []
    x, y = (_whole_range(dataset, each) for each in dataset.details if not each.constant)
    marks = [*_outcome_dots(dataset), Mark("line", line.x, line.y, "model", "boundary")]
    at = f"{dataset.event} a probability of {percent(line.probability)}"
    caption = f"Along the line, the model gives {at}." if defined(line.x) else f"The model nowhere gives {at}."
    return [Chart("The boundary", caption, x, y, marks, "boundary", experiment.name)]


def _whole_range(dataset: DataDescription, feature: Feature) -> Axis:
    return Axis(dataset.label(feature.name), dates=feature.kind == "date", limits=(feature.low, feature.high))


def _outcome_dots(dataset: DataDescription) -> Iterator[Mark]:
    if (points := dataset.points) and points.plane:
        across, up = points.plane
        for outcome, role, label in ((0, "first", "the other"), (1, "second", str(dataset.event))):
            rows = [row for row, own in enumerate(points.y) if own == outcome]
            yield Mark("dots", [across[row] for row in rows], [up[row] for row in rows], role, label)


def reliability(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """How often the event happened, against how likely it was said to be."""
    bins = experiment.classification and experiment.classification.reliability
    if not bins:
        return []
    predicted, observed = ([100 * each for each in shares] for shares in (bins.predicted, bins.observed))
    middle = np.array(predicted)
    reach = NORMAL_REACH * np.sqrt((middle * (100 - middle)).clip(min=0) / (bins.effective_rows or bins.rows))
    low, high = np.clip([middle - reach, middle + reach], 0, 100).tolist()
    top = max(*observed, *high) or 100
    marks = [
        Mark("band", predicted, high, "muted", "chance", low=low),
        Mark("dashed", [0, top], [0, top], "model", "perfect"),
        Mark("joined", predicted, observed, "validation", "held-out rows"),
    ]
    x, y = Axis("Predicted probability (%)"), Axis(f"Were {dataset.event} (%)")
    caption = "Rows with like probabilities are binned. If those are right, 95% of the points lie in the band."
    return [Chart("Do the probabilities come true?", caption, x, y, marks, "reliability", experiment.name)]


def roc_point(cuts: Thresholds, place: int) -> Mark:
    """The ring at one threshold."""
    x, y = _rates(cuts)
    return Mark("ring", [x[place + 1]], [y[place + 1]], "model", "this threshold", moves=True)


def roc(cuts: Thresholds, place: int, experiment: Experiment) -> Chart:
    """The share of events that are caught, against that of the other rows which are called events."""
    guessing = Mark("dashed", [0, 100], [0, 100], "muted", "guessing")
    marks = [guessing, Mark("line", *_rates(cuts), "validation", "model"), roc_point(cuts, place)]
    x, y = Axis("False alarms (% of other rows)", limits=(0, 100)), Axis("Events caught (%)", limits=(0, 100))
    caption = "A lower threshold catches more events, for more false alarms. This is the ROC curve."
    return Chart("What a threshold trades", caption, x, y, marks, "roc", experiment.name)


def _rates(cuts: Thresholds) -> tuple[list[float], list[float]]:
    """In percent, from a threshold of 0 to one of 1."""
    others = [100 * each / (cuts.others or 1) for each in cuts.others_called]
    events = [100 * each / (cuts.events or 1) for each in cuts.events_called]
    return [100, *others, 0], [100, *events, 0]
