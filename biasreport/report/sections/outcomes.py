"""What is said of a yes/no target: its scores, whether its probabilities come true, and the counts at a threshold."""

import math

from biasreport.report import words
from biasreport.report.charts import outcomes
from biasreport.report.charts.outcomes import percent
from biasreport.report.page import Block, Fact, Paragraph, Scene, Slider, Sliders, TableBlock, beside
from biasreport.results import DataDescription, Experiment, Number, Results
from biasreport.results.classification import Reliability, Thresholds
from biasreport.text import counted, number

USUAL_THRESHOLD = 0.5
QUOTED_PROBABILITY = 0.3


def outcome_facts(results: Results, experiment: Experiment) -> list[Fact]:
    """The event, and the scores of its probabilities."""
    share, selected = results.dataset.event_share, experiment.selected
    if share is None:
        return []
    facts = [Fact("The event", str(results.dataset.event), f"in {percent(share)} of the rows{_by_weight(results)}")]
    if selected.validation_log_loss is not None:
        guessing = -sum(each * math.log(each) for each in (share, 1 - share) if each)
        detail = f"{_on_test_rows(selected.test_log_loss)}; guessing that share gives {number(guessing, 3)}"
        facts.append(Fact("Log loss", number(selected.validation_log_loss, 3), detail))
    if selected.validation_auc is not None:
        detail = f"{_on_test_rows(selected.test_auc)}; guessing gives 0.5"
        facts.append(Fact("AUC", words.share(selected.validation_auc), detail))
    return facts


def _on_test_rows(score: Number) -> str:
    return "in validation" if score is None else f"in validation, and {number(score, 3)} on the test rows"


def _by_weight(results: Results) -> str:
    return ", by weight" if words.is_weighted(results) else ""


def probabilities(results: Results, experiment: Experiment) -> list[Block]:
    """Whether they come true, and what a threshold makes of them."""
    dataset, shown, weighted = results.dataset, experiment.classification, _by_weight(results)
    if shown is None or shown.reliability is None or shown.thresholds is None:
        return []
    bins = shown.reliability
    rows = [
        [percent(given), percent(came), f"{count:,}"]
        for given, came, count in zip(bins.predicted, bins.observed, bins.rows, strict=True)
    ]
    table = TableBlock(["Predicted", f"Were {dataset.event}", "Rows"], rows, words=())
    came_true = Paragraph(f"{_came_true(dataset, bins)}{weighted}.")
    opening = beside([came_true, table], outcomes.reliability(dataset, experiment))
    cuts = shown.thresholds
    counts = f"{counted(sum(bins.rows), 'held-out row')}, of which {_count(cuts.events)} were {dataset.event}{weighted}"
    rule = Paragraph(f"To decide, call a row {dataset.event} from some probability up. These are the {counts}.")
    return [*opening, rule, _threshold_slider(cuts, experiment)]


def _came_true(dataset: DataDescription, bins: Reliability) -> str:
    n = min(range(len(bins.rows)), key=lambda each: abs(bins.predicted[each] - QUOTED_PROBABILITY))
    given = f"{counted(bins.rows[n], 'held-out row')} that were given about {percent(bins.predicted[n])}"
    return f"Of the {given}, {percent(bins.observed[n])} were {dataset.event}"


def _threshold_slider(cuts: Thresholds, experiment: Experiment) -> Sliders:
    places = range(len(cuts.probabilities))
    start = min(places, key=lambda place: abs(cuts.probabilities[place] - USUAL_THRESHOLD))
    scenes: dict[tuple[int, ...], Scene] = {
        (n,): Scene([[outcomes.roc_point(cuts, n)]], list(_counts(cuts, n).values())) for n in places
    }
    facts = [Fact(label, value) for label, value in _counts(cuts, start).items()]
    slider = Slider("Threshold", [percent(each) for each in cuts.probabilities], start)
    return Sliders([slider], facts, [outcomes.roc(cuts, start, experiment)], scenes)


def _counts(cuts: Thresholds, place: int) -> dict[str, str]:
    caught, false_alarms = cuts.events_called[place], cuts.others_called[place]
    right = (caught + cuts.others - false_alarms) / (cuts.events + cuts.others)
    return {
        "Events caught": _count(caught),
        "Events missed": _count(cuts.events - caught),
        "False alarms": _count(false_alarms),
        "Rightly let pass": _count(cuts.others - false_alarms),
        "Right in all": percent(right),
    }


def _count(rows: float) -> str:
    """By their weights, rows need not add up to a whole number."""
    return f"{rows:,.0f}" if rows >= 10 else number(rows, 2)
