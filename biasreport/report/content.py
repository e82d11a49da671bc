"""What a report says, in the order that someone with one minute needs it."""

from collections.abc import Sequence

from biasreport.report import words
from biasreport.report.charts.sliders import sliders
from biasreport.report.measure import measure_of
from biasreport.report.page import Block, GroupBlock, Page, PageSection, Paragraph, beside
from biasreport.report.sections import calibration, comparison, findings
from biasreport.report.sections.advice import next_step
from biasreport.report.sections.answer import answer, answer_section, lead_pictures, shortcuts, warnings
from biasreport.report.sections.coefficients import coefficient_blocks
from biasreport.report.sections.data import data_section
from biasreport.report.sections.diagnosis import diagnosis
from biasreport.report.sections.equation import equation_blocks, usage
from biasreport.report.sections.influence import misses, what_matters
from biasreport.report.sections.outcomes import probabilities
from biasreport.report.sections.penalty import why_this_penalty
from biasreport.report.sections.quantities import quantities
from biasreport.report.sections.truth import true_figures, truth
from biasreport.results import Experiment, Results
from biasreport.text import counted, listed, number

DIAGNOSIS_TITLE = "Does the selected model underfit or overfit?"
MOST_FEATURES_NAMED = 20
MOST_IN_FULL = 20  # experiments, since each one's figures add 40 to 150 kB
IN_BRIEF = f"Only the {MOST_IN_FULL} best experiments have figures. To see this one's, run it with fewer others."


def report_page(results: Results, own_file: str = "report.html") -> Page:
    """The answer, then a section for each question about the best experiment. One with nothing to say is left out.

    `own_file` is what its commands call the report.
    """
    best = results.best
    controls = sliders(results, best)
    reasons = diagnosis(results, best, has_sliders=bool(controls))
    coefficients, others = coefficient_blocks(results, best), _other_experiments(results)
    sections = [
        *_leading_sections(results, own_file),
        PageSection("Can you act on it?", probabilities(results, best), "probabilities", short="Probabilities"),
        comparison.experiments_section(results),
        comparison.ladder_section(results),
        PageSection(DIAGNOSIS_TITLE, reasons, "diagnosis", words.VERDICTS[best.verdict], "Diagnosis"),
        PageSection("What do other settings do?", controls, "settings", short="Settings"),
        PageSection("What are the true bias and variance?", truth(results), "truth", short="The truth"),
        PageSection("What matters?", what_matters(results, best), "importance", short="What matters"),
        PageSection("What are its coefficients?", coefficients, "coefficients", short="Coefficients"),
        PageSection("Where does it miss?", misses(results, best), "misses", short="Misses"),
        PageSection("How do you use it?", [] if best.calibration else usage(results, own_file), "use", short="Use it"),
        PageSection("What about the other experiments?", others, "others", short="Other experiments"),
        findings.checks_section(results),
        data_section(results),
    ]
    return Page(results.title, [section for section in sections if section.blocks], results.description or "")


def _leading_sections(results: Results, own_file: str) -> list[PageSection]:
    """A calibration leads with all that a lab files."""
    filed = results.best.calibration
    if filed is None:
        return [answer_section(results), findings.findings_section(results)]
    return [
        calibration.opening_section(results, filed),
        findings.findings_section(results),
        calibration.standards_section(results, filed),
        calibration.usage_section(results, filed, own_file),
    ]


def _other_experiments(results: Results) -> list[Block]:
    others = [each for each in results.experiments if each is not results.best]
    ranked = sorted(others, key=lambda each: each.selected.validation_cost or 0)
    in_full = {each.name for each in ranked[: MOST_IN_FULL - 1]}
    groups: list[Block] = []
    for each in others:
        blocks = _in_full(results, each) if each.name in in_full else _in_brief(results, each)
        anchor = comparison.anchor_of(results, each)
        groups.append(GroupBlock(each.name, blocks, folded=True, anchor=anchor, badge=words.VERDICTS[each.verdict]))
    return groups


def _in_words(results: Results, experiment: Experiment) -> list[Block]:
    dataset = results.dataset
    error = words.typical_error(dataset, experiment)
    model = words.capitalised(words.model_phrase(dataset, experiment))
    opening = f"{model}, with an RMSE of {number(error.rmse, 3)} {error.source}. {shortcuts(experiment)}"
    return [
        Paragraph(opening.strip()),
        *quantities(experiment),
        *why_this_penalty(results, experiment),
        *findings.experiment_notices(results, experiment),
        *next_step(results, experiment),
    ]


def _in_brief(results: Results, experiment: Experiment) -> list[Block]:
    return [*_in_words(results, experiment), Paragraph(IN_BRIEF, "aside")]


def _in_full(results: Results, experiment: Experiment) -> list[Block]:
    """All that the page says of the best experiment."""
    dataset = results.dataset
    controls = sliders(results, experiment)
    return [
        *beside(_in_words(results, experiment), lead_pictures(dataset, experiment)),
        *probabilities(results, experiment),
        *calibration.calibration_blocks(results, experiment),
        *diagnosis(results, experiment, has_sliders=bool(controls)),
        *controls,
        *true_figures(results, experiment),
        *what_matters(results, experiment),
        *coefficient_blocks(results, experiment),
        *misses(results, experiment),
        *equation_blocks(results, experiment),
    ]


def summary_page(results: Results, command: Sequence[str] = ()) -> Page:
    """What the terminal shows. `command` is the one that made the results."""
    dataset = results.dataset
    skipped = "".join(f"; {note.text}" for note in dataset.reading if note.kind == "skipped")
    source = f"From {listed(dataset.features, MOST_FEATURES_NAMED)}, in {counted(dataset.rows.used, 'row')}{skipped}."
    filed = results.best.calibration
    opening = calibration.calibration_answer(results, filed, command) if filed else answer(results, command)
    blocks: list[Block] = [Paragraph(source), *warnings(results, command), *opening]
    if len(results.experiments) > 1:
        blocks.append(comparison.experiments_table(results, measure_of(results)))
    blocks += comparison.unavailable_notices(results)
    blocks += findings.all_below_banners(results, command)
    return Page(results.title, [PageSection("", blocks)])
