"""The first screen: the answer, how sure it is, and what to do."""

from collections.abc import Sequence

from biasreport.report import equation, words
from biasreport.report.chart import Chart
from biasreport.report.charts.effects import importance
from biasreport.report.charts.fits import against_actual, fit
from biasreport.report.charts.outcomes import boundary
from biasreport.report.charts.time import over_time
from biasreport.report.measure import RMSE
from biasreport.report.page import Block, Fact, Facts, Notice, PageSection, Paragraph, beside, figures
from biasreport.report.sections.advice import next_step
from biasreport.report.sections.findings import banners
from biasreport.report.sections.outcomes import outcome_facts
from biasreport.report.sections.penalty import why_this_penalty
from biasreport.report.sections.quantities import quantities
from biasreport.results import DataDescription, Experiment, Results
from biasreport.text import from_to, number

MOST_TERMS_UP_FRONT = 5
YEARS = (1500, 2200)
VERDICT_MEANINGS = {
    "good_fit": "near the best of all the models tried",
    "high_bias": "underfits: too rigid for the shape",
    "high_variance": "overfits: follows the noise",
    "unclear": "the rows cannot tell",
}
MORE_DATA = {"helps": "Would help", "little": "Would help little", "unclear": "Unclear"}


def answer_section(results: Results) -> PageSection:
    """The answer, beside the one picture that shows it best."""
    dataset, best = results.dataset, results.best
    pictures = lead_pictures(dataset, best) or importance(results, best)
    return PageSection("", [*warnings(results), *beside(answer(results), pictures), *figures(pictures[1:])], "answer")


def lead_pictures(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """Those that show its model best. A yes/no target's rows would say nothing against their predictions."""
    pictures = over_time(dataset, experiment) or boundary(dataset, experiment) or fit(dataset, experiment)
    return pictures or ([] if experiment.classification else against_actual(dataset, experiment))


def answer(results: Results, command: Sequence[str] = ()) -> list[Block]:
    """The headline, the facts behind it and the next step."""
    best = results.best
    blocks: list[Block] = [Paragraph(words.headline(results), "lead")]
    if 0 < len(best.selected.coefficients) <= MOST_TERMS_UP_FRONT and (reading := equation.as_reading(results, best)):
        blocks.append(Paragraph(reading))
    blocks += quantities(best)
    blocks.append(Facts([*outcome_facts(results, best), *_errors(results), _verdict(best), _more_data(best)]))
    sentences = [
        _parts_of_the_error(results),
        _horizon(results),
        _against_the_mean(best),
        _caveat(results),
        _rows_used(results),
        shortcuts(best),
    ]
    if context := " ".join(filter(None, sentences)):
        blocks.append(Paragraph(context, "aside"))
    return [*blocks, *why_this_penalty(results, best), *next_step(results, best, command)]


def warnings(results: Results, command: Sequence[str] = ()) -> list[Block]:
    """What must be read before the answer is believed."""
    return [*banners(results, command), *failed_checks(results), *disagreement(results.best)]


def failed_checks(results: Results, label: str = "Check failed") -> list[Block]:
    """A notice for each."""
    return [Notice(label, f"{each.experiment}: {each.message}.", "bad") for each in results.checks if not each.passed]


def disagreement(experiment: Experiment) -> list[Block]:
    """A notice, if the test rows and the validation rows disagree beyond chance."""
    if experiment.error is None or experiment.error.test_is is None or experiment.selected.test_cost is None:
        return []
    selected = experiment.selected
    test, validation = (RMSE.text(cost) for cost in (selected.test_cost, selected.validation_cost))
    side = "above" if experiment.error.test_is == "worse" else "below"
    text = (
        f"The test RMSE, {test}, is {side} the validation RMSE, {validation}, by more than chance explains. "
        "The typical error counts both. Look for outliers, rare levels, values out of range or a drift over time."
    )
    return [Notice("Test rows disagree", text, "bad")]


def shortcuts(experiment: Experiment) -> str:
    """Where the run did less than the spec asked, to bound its work."""
    notes = []
    if experiment.sampled_rows:
        notes.append(f"This model was fitted and validated on a sample of at most {experiment.sampled_rows:,} rows.")
    if experiment.folds_for_loo:
        notes.append(f"Leave-one-out would take this model too many refits, so it had {words.FOLDS_FOR_LOO}.")
    return " ".join(notes)


def _errors(results: Results) -> list[Fact]:
    error = words.typical_error(results.dataset, results.best)
    detail = f"{words.error_name(results)} {error.source}"
    if error.interval and None not in error.interval:
        detail += f"; 95% interval {from_to(*error.interval, error.digits)}"
    facts = [Fact("Typical error", number(error.rmse, error.digits), detail)]
    if error.mae is not None and results.dataset.event is None:
        facts.append(Fact("Mean absolute error", number(error.mae, 3), "on the same rows"))
    return facts


def _verdict(experiment: Experiment) -> Fact:
    verdict = words.VERDICTS[experiment.verdict]
    doubt = experiment.evidence.doubt if experiment.evidence else None
    meaning = words.DOUBTS.get(doubt or "", VERDICT_MEANINGS[experiment.verdict])
    return Fact("Verdict", verdict.text, meaning, verdict.tone)


def _more_data(experiment: Experiment) -> Fact:
    return Fact("More data", MORE_DATA[experiment.more_data], _why_more_data(experiment))


def _why_more_data(experiment: Experiment) -> str:
    if experiment.evidence is None:
        return "no rows validate the fit"
    if doubling := words.twice_the_rows(experiment):
        return doubling
    if experiment.verdict == "high_bias":
        return "more rows cannot remove bias"
    if experiment.sampled_rows:
        return "this model already learns from only a sample of the rows"
    return "it was not measured" if experiment.more_data == "unclear" else "judged by its gap to the training error"


def _rows_used(results: Results) -> str:
    notes = []
    if results.dataset.keeps_related_together:
        notes.append("Rows with equal features are related, so they stayed on one side of every split.")
    time, inputs = results.spec["split"].get("time"), results.best.model.transform.inputs
    if time and time not in [each.name for each in inputs]:
        notes.append(f"This model does not use {time}. `seasons: auto` gives it a trend, seasons and a recent level.")
    if _has_fractional_times(results):
        notes.append(f"Only dates have seasons. If {time} holds fractions of years, write it as dates.")
    if results.best.learns_from_test_rows:
        notes.append("Once the test rows had scored the model, it was fitted to them too.")
    if results.best.test_rows_spoil_it:
        notes.append("The model was not fitted to the test rows, since some would spoil it. Check them for mistakes.")
    return " ".join(notes)


def _has_fractional_times(results: Results) -> bool:
    dataset = results.dataset
    if not dataset.time or (time := dataset.feature(dataset.time)).kind == "date":
        return False
    is_fractional = any(each % 1 for line in results.best.timelines for each in line.times)
    return is_fractional and YEARS[0] <= time.low and time.high <= YEARS[1]


def _parts_of_the_error(results: Results) -> str:
    """The other sections speak of the validation rows alone."""
    selected, error = results.best.selected, results.best.error
    if selected.validation_cost is None or selected.test_cost is None or (error and error.test_is):
        return ""
    validation, test = (RMSE.text(cost) for cost in (selected.validation_cost, selected.test_cost))
    return f"The {words.error_name(results)} is {validation} in validation, and {test} on the test rows."


def _horizon(results: Results) -> str:
    """An error in time order means little without it."""
    spread = results.best.model.spread
    if not (spread and spread.widening):
        return ""
    unit = "days" if results.dataset.feature(spread.widening.time).kind == "date" else "units of time"
    return f"Held-out rows were predicted up to {number(spread.widening.reach, 3)} {unit} ahead."


def _against_the_mean(experiment: Experiment) -> str:
    evidence, cost = experiment.evidence, experiment.selected.validation_cost
    if evidence is None or cost is None or not evidence.mean_cost:
        return ""
    r_squared = words.share(1 - cost / evidence.mean_cost)
    mean_error = RMSE.text(evidence.mean_cost)
    return f"In validation, R² is {r_squared}, and predicting the mean has an RMSE of {mean_error}."


def _caveat(results: Results) -> str:
    dataset = results.dataset
    if dataset.method == "none":
        caveat = "No rows validate this fit, so nothing shows whether it under- or overfits."
        return caveat if dataset.rows.test else f"{caveat} Expect a larger error on new rows."
    if dataset.rows.test:
        is_scored = results.best.selected.test_cost is not None
        return "" if is_scored else "The model has no finite value on some test rows, so they give it no score."
    was_chosen = len(results.best.grid) > 1 or len(results.experiments) > 1
    if was_chosen or results.settings(results.best_experiment)["model"] != results.best.selected.model:
        return "There are no test rows, and the validation rows also chose the model, so its error is optimistic."
    return "There are no test rows."
