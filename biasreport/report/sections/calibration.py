"""What a lab files about a calibration: the curve, its range and limits, and how its standards read back."""

import re
from collections.abc import Sequence
from dataclasses import replace

from biasreport.models.response import response_of
from biasreport.report import equation, spec_text, words
from biasreport.report.chart import Chart
from biasreport.report.charts import fits
from biasreport.report.charts.recovery import recovery
from biasreport.report.commands import command_blocks
from biasreport.report.page import (
    Block,
    Code,
    Fact,
    Facts,
    GroupBlock,
    PageSection,
    Paragraph,
    TableBlock,
    beside,
)
from biasreport.report.sections.advice import advice_notice, how_to_try, next_step, try_or_keep
from biasreport.report.sections.answer import warnings
from biasreport.report.sections.covariance import covariance
from biasreport.report.sections.equation import equation_blocks
from biasreport.report.sections.quantities import quantities
from biasreport.report.sections.samples import samples
from biasreport.results import Calibration, Experiment, Feature, Results
from biasreport.results.calibration import LACK_OF_FIT_LEVEL
from biasreport.text import counted, number

MOST_STANDARDS_UNFOLDED = 25
DOUBTING_FINDINGS = {
    "lack_of_fit",
    "limit_out_of_range",
    "not_monotonic",
    "outlier",
    "residual_pattern",
    "uneven_noise",
}
UNIT_IN_A_LABEL = re.compile(r"[(\[]([^()\[\]]+)[)\]]\s*$")


def opening_section(results: Results, calibration: Calibration) -> PageSection:
    """The first screen, in place of the usual answer."""
    answer = beside(calibration_answer(results, calibration), _fit(results, calibration))
    return PageSection("", [*warnings(results), *answer, *_samples(results, results.best, calibration)], "answer")


def _fit(results: Results, calibration: Calibration) -> list[Chart]:
    """Over decades a line stays straight only if the readings get a log axis too."""
    charts, points = fits.fit(results.dataset, results.best), results.dataset.points
    is_straight = results.best.selected.degree and not results.best.model.transform.inputs[0].log
    if not (charts and points and calibration.log_axis_from and is_straight and min(points.y) > 0):
        return charts
    y = replace(charts[0].y, label=f"{charts[0].y.label} (log scale)", log=True, limits=(min(points.y), max(points.y)))
    return [replace(charts[0], y=y)]


def _samples(results: Results, experiment: Experiment, calibration: Calibration) -> list[Block]:
    return samples(calibration, _known_and_read(results, experiment, calibration)[0])


def tables_to_file(results: Results) -> list[Block]:
    """The samples and the standards without figures, if the results are a calibration's."""
    best, calibration = results.best, results.best.calibration
    if calibration is None:
        return []
    return [*_samples(results, best, calibration), *_standards_table(results, best, calibration)]


def calibration_answer(results: Results, calibration: Calibration, command: Sequence[str] = ()) -> list[Block]:
    """The best experiment's headline, equation, figures and next step. `command` is the one that made the results."""
    best = results.best
    blocks: list[Block] = [Paragraph(_headline(results, calibration), "lead")]
    if reading := equation.as_reading(results, best):
        blocks.append(Paragraph(reading))
    blocks += quantities(best)
    return [*blocks, *_figures_to_file(results, best, calibration), *_advice(results, calibration, command)]


def standards_section(results: Results, calibration: Calibration) -> PageSection:
    """Each standard's back-calculated value."""
    blocks = _standards(results, results.best, calibration)
    return PageSection("How do the standards read back?", blocks, "standards", short="Standards")


def usage_section(results: Results, calibration: Calibration, own_file: str) -> PageSection:
    """The command that turns readings into values, and the equation with its covariance."""
    feature, target = _feature(results, results.best).name, results.dataset.target
    command, read = ("predict", feature) if calibration.target_is_known else ("invert", target)
    opening = f"This report holds the curve. In its folder, a table with the column {read} gives values with intervals"
    opening += ":" if calibration.target_is_known else ". Add --by COLUMN to average the readings of each sample:"
    blocks: list[Block] = [
        Paragraph(opening),
        *command_blocks(["biasreport", command, own_file, "readings.csv"]),
        *equation_blocks(results, results.best),
        *covariance(results.dataset, results.best, calibration),
    ]
    return PageSection("How do you use it?", blocks, "use", short="Use it")


def calibration_blocks(results: Results, experiment: Experiment) -> list[Block]:
    """The same for an experiment that is not the best."""
    calibration = experiment.calibration
    if calibration is None:
        return []
    return [
        *_figures_to_file(results, experiment, calibration),
        *_samples(results, experiment, calibration),
        *_standards(results, experiment, calibration),
        *covariance(results.dataset, experiment, calibration),
    ]


def key_figures(experiment: Experiment, calibration: Calibration) -> dict[str, str]:
    """What tells one plate's curve from another's, by its heading in a table."""
    recoveries = [each.recovery for each in calibration.standards if each.recovery is not None]
    return {
        "Residual SD": _residual_deviation(experiment).value,
        "R²": _r_squared(calibration),
        "Recoveries": f"{min(recoveries):.0%} to {max(recoveries):.0%}" if recoveries else number(None),
        "Detection limit": number(calibration.detection_limit, 3),
        "Quantification limit": number(calibration.quantification_limit, 3),
    }


def _feature(results: Results, experiment: Experiment) -> Feature:
    return results.dataset.feature(experiment.model.transform.inputs[0].name)


def _known_and_read(results: Results, experiment: Experiment, calibration: Calibration) -> tuple[str, str]:
    """What the page calls the standards' value, and their reading."""
    feature = results.dataset.label(_feature(results, experiment).name)
    target = results.dataset.label(results.dataset.target)
    return (target, feature) if calibration.target_is_known else (feature, target)


def _is_flat(results: Results) -> bool:
    return results.best.selected.degree == 0 or not results.dataset.target_variance


def _headline(results: Results, calibration: Calibration) -> str:
    best = results.best
    known, read = _known_and_read(results, best, calibration)
    model = f"{words.model_phrase(results.dataset, best)} through {counted(calibration.standard_count, 'standard')}"
    if _is_flat(results):
        return f"{read} does not change with {known}, so it cannot tell an unknown's value."
    if len(results.experiments) == 1:
        return f"{words.capitalised(model)} turns {read} into {known}."
    return f"Of {len(results.experiments)} experiments, “{best.name}” is used: {model}. It turns {read} into {known}."


def _figures_to_file(results: Results, experiment: Experiment, calibration: Calibration) -> list[Block]:
    feature = _feature(results, experiment)
    span = _with_unit(f"{number(feature.low, 7)} to {number(feature.high, 7)}", results, feature)
    readings, is_weighted = counted(results.dataset.rows.train, "reading"), words.is_weighted(results)
    facts = [
        Fact("Range", span, f"{results.dataset.label(feature.name)}; {readings}"),
        _residual_deviation(experiment),
        Fact("R²", _r_squared(calibration), "weighted, on the standards" if is_weighted else "on the standards"),
        _lack_of_fit(experiment, calibration),
        _verdict(results, experiment, calibration),
    ]
    note = Paragraph(_note_on_limits(results, experiment, calibration), "aside")
    return [Facts([*facts, *_limits(results, feature, calibration)]), note]


def _r_squared(calibration: Calibration) -> str:
    return number(None) if calibration.r_squared is None else words.share(calibration.r_squared)


def _with_unit(text: str, results: Results, feature: Feature) -> str:
    """The unit is the one in brackets at the end of the feature's label, or else the one in its cells."""
    in_label = UNIT_IN_A_LABEL.search(results.dataset.label(feature.name))
    form = results.dataset.formats.get(feature.name)
    return f"{text} {in_label[1] if in_label else form.unit if form else ''}".strip()


def _verdict(results: Results, experiment: Experiment, calibration: Calibration) -> Fact:
    dataset, verdict = results.dataset, words.VERDICTS[experiment.verdict]
    error = words.typical_error(dataset, experiment)
    is_by_standard = dataset.replicates and dataset.folds == calibration.standard_count and not dataset.rows.test
    source = "leaving out one standard at a time" if is_by_standard else error.source
    detail = f"{words.error_name(results)} {number(error.rmse, 3)} {source}"
    if experiment.evidence and experiment.evidence.doubt:
        detail = f"{words.DOUBTS.get(experiment.evidence.doubt, 'too few readings to tell')}; {detail}"
    return Fact("Verdict", verdict.text, detail, verdict.tone)


def _residual_deviation(experiment: Experiment) -> Fact:
    model, label = experiment.model, "Residual standard deviation"
    if model.residual_variance is None:
        return Fact(label, number(None), "no reading is left to spare")
    details = [f"{number(model.degrees_of_freedom)} degrees of freedom"]
    if scale := response_of(model.transform).scale:
        details.insert(0, f"of the {scale}")
    if model.spread and model.spread.mean_weight:
        at_one = (model.residual_variance * model.spread.mean_weight) ** 0.5
        details.insert(0, f"at the mean weight, and {number(at_one)} at weight 1")
    return Fact(label, number(model.residual_variance**0.5), "; ".join(details))


def _lack_of_fit(experiment: Experiment, calibration: Calibration) -> Fact:
    test = calibration.lack_of_fit
    if test is None:
        return Fact("Lack of fit", "Not tested", "it needs replicates that differ, and a standard to spare")
    freedom = " and ".join(number(each, 3) for each in test.degrees_of_freedom)
    detail = f"F = {number(test.f, 3)} on {freedom} degrees of freedom; p = {number(test.p, 2)}"
    if any(finding.code == "lack_of_fit" for finding in experiment.findings):
        return Fact("Lack of fit", f"Significant at {LACK_OF_FIT_LEVEL:.0%}", detail, "bad")
    return Fact("Lack of fit", f"None at {LACK_OF_FIT_LEVEL:.0%}", detail, "good")


def _limits(results: Results, feature: Feature, calibration: Calibration) -> list[Fact]:
    def fact(name: str, limit: float | None, meaning: str) -> Fact:
        if limit is None:
            return Fact(f"{name} limit", number(None), "the curve never reaches it")
        return Fact(f"{name} limit", _with_unit(number(limit, 3), results, feature), meaning)

    if calibration.decision_limit is None:
        return []
    return [
        fact("Decision", calibration.decision_limit, "a blank seldom gives more"),
        fact("Detection", calibration.detection_limit, "this much is seldom missed"),
        fact("Quantification", calibration.quantification_limit, "the interval is a third of the value"),
    ]


def _note_on_limits(results: Results, experiment: Experiment, calibration: Calibration) -> str:
    known, _ = _known_and_read(results, experiment, calibration)
    if calibration.target_is_known:
        why = f"the standards are values of the target. For limits, make {known} the feature"
        return f"There are no limits of detection, since {why}."
    if calibration.decision_limit is None:
        why = f"the curve must have a value where {known} is 0, and move from there by more than the noise"
        return f"There are no limits of detection, since {why}."
    note = f"Limits of {known} for one reading, at α = {calibration.alpha:g}. For a line they follow DIN 32645."
    if calibration.noise_floor:
        which = f", {number(calibration.noise_floor)}" if calibration.standards else ""  # or else it is rounded
        note += f" A blank is taken to be as noisy as the lowest standard{which}."
    if calibration.blank_offset.variance:
        note += " The curve passes through 0, but they allow for a blank that does not, as far as the standards tell."
    if calibration.has_negative_standards:
        note += " They count from 0, although some standards lie below it."
    return note


def _advice(results: Results, calibration: Calibration, command: Sequence[str]) -> list[Block]:
    best = results.best
    if runs := next((finding for finding in best.findings if finding.code == "mixed_runs"), None):
        notice = advice_notice("Fit a curve for each run: see the findings.")
        return [notice, *how_to_try(results, runs.set, command)] if runs.set and not command else [notice]
    if best.next_step:
        return next_step(results, best, command)
    if _is_flat(results):
        return [advice_notice("Check that the target is the column that the instrument reads.")]
    if calibration.standard_count <= results.dataset.rows.train - (best.model.degrees_of_freedom or 0):
        why = "This curve passes through every standard's mean, so nothing shows whether its shape is right."
        return [advice_notice(f"Add standards of other values. {why}")]
    if calibration.better_weights:
        return _weights_to_use(results, calibration.better_weights, command)
    if any(finding.code in DOUBTING_FINDINGS for finding in best.findings):
        return [advice_notice("Settle the findings before you use this curve.")]
    if best.verdict in ("high_bias", "high_variance"):
        return next_step(results, best, command)
    way = "predict" if calibration.target_is_known else "invert"
    return [advice_notice(f"Use this curve: `biasreport {way}` turns readings into values.")]


def _weights_to_use(results: Results, weights: str, command: Sequence[str]) -> list[Block]:
    notice = advice_notice(f"Weight the standards by {weights}, since their noise grows.")
    place = Paragraph("Paste this under `dataset`, in place of any weights that it has.", "aside")
    edit = Code(f"  weights: {spec_text.inline(weights)}", "yaml")
    return [notice, *try_or_keep(results, [f"dataset.weights={weights}"], [place, edit], command)]


def _standards(results: Results, experiment: Experiment, calibration: Calibration) -> list[Block]:
    known, _ = _known_and_read(results, experiment, calibration)
    return beside(_standards_table(results, experiment, calibration), recovery(calibration, known, experiment.name))


def _standards_table(results: Results, experiment: Experiment, calibration: Calibration) -> list[Block]:
    if not calibration.standards:
        return []
    known, read = _known_and_read(results, experiment, calibration)
    rows = [
        [
            number(each.value, 7),
            number(None) if each.recovery is None else f"{each.recovery:.1%}",
            number(each.back_calculated, 5),
            number(each.mean_reading, 6),
            str(each.readings),
        ]
        for each in calibration.standards
    ]
    header = [known, "Recovery", "Back-calculated", f"Mean {read}", "Readings"]
    table = TableBlock(header, rows, words=(), is_copied=True)
    if len(rows) > MOST_STANDARDS_UNFOLDED:
        return [GroupBlock(counted(len(rows), "standard"), [table], folded=True, is_printed=True)]
    return [table]
