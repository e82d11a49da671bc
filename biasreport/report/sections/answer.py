"""The first screen: the answer, how sure it is, and what to do."""

from collections.abc import Sequence

from biasreport.report import equation, words
from biasreport.report.charts import fits
from biasreport.report.charts.effects import importance
from biasreport.report.page import Block, Fact, Facts, Notice, PageSection, Paragraph, beside
from biasreport.report.sections.advice import next_step
from biasreport.report.sections.findings import banners
from biasreport.results import Experiment, Results, rmse
from biasreport.text import number

MOST_TERMS_UP_FRONT = 5
WIDE_GAP_PERCENT = 40  # a gap this wide does not explain why more rows help little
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
    pictures = fits.fit(dataset, best) or fits.against_actual(dataset, best) or importance(dataset, best)
    return PageSection("", [*warnings(results), *beside(answer(results), pictures)], "answer")


def answer(results: Results, command: Sequence[str] = ()) -> list[Block]:
    """The headline, the facts behind it and the next step."""
    best = results.best
    blocks: list[Block] = [Paragraph(words.headline(results), "lead")]
    if 0 < len(best.selected.coefficients) <= MOST_TERMS_UP_FRONT and (reading := equation.as_reading(results, best)):
        blocks.append(Paragraph(reading))
    blocks.append(Facts([*_errors(results), _verdict(best), _more_data(best)]))
    if context := " ".join(filter(None, [_against_the_mean(best), _caveat(results), shortcuts(best)])):
        blocks.append(Paragraph(context, "aside"))
    return blocks + next_step(results, best, command)


def warnings(results: Results) -> list[Notice]:
    """What must be read before the answer is believed."""
    failed = [check for check in results.checks if not check.passed]
    notices = banners(results) + [
        Notice("Check failed", f"{each.experiment}: {each.message}.", "bad") for each in failed
    ]
    if surprise := words.surprise(results.dataset, results.best):
        notices.append(Notice("Test rows disagree", surprise, "bad"))
    return notices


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
        low, high = (number(end, 3) for end in error.interval)
        detail += f"; 95% interval {low} to {high}"
    facts = [Fact("Typical error", number(error.rmse, 3), detail)]
    if error.mae is not None:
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
    evidence = experiment.evidence
    if evidence is None:
        return "no rows validate the fit"
    if experiment.more_data == "unclear":
        return "too few rows to tell"
    if evidence.last_value_wins:
        return "the last value predicts better than the model"
    if evidence.doubt == "drift":
        return "more rows cannot stop the drift"
    if experiment.verdict == "high_bias":
        return "more rows cannot remove bias"
    percent = int(100 * evidence.gap_share)
    if experiment.more_data == "little" and percent >= WIDE_GAP_PERCENT:
        return "the learning curve's validation cost falls only slowly"
    if percent:
        return f"the gap to training is {percent}% of the validation cost"
    return "validation is about as good as training" if evidence.gap_share else "validation is no worse than training"


def _against_the_mean(experiment: Experiment) -> str:
    evidence, cost = experiment.evidence, experiment.selected.validation_cost
    if evidence is None or cost is None or not evidence.mean_cost:
        return ""
    r_squared = words.share(1 - cost / evidence.mean_cost)
    mean_error = number(rmse(evidence.mean_cost), 3)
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
