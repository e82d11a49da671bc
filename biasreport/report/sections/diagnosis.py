"""Whether a model under- or overfits: the numbers behind the verdict, and the cost of every setting."""

from biasreport.report import words
from biasreport.report.charts import costs, fits, tradeoff
from biasreport.report.charts.axes import along
from biasreport.report.measure import Measure, every_measure, measure_of
from biasreport.report.page import Block, GroupBlock, Paragraph, TableBlock, Tabs, figures
from biasreport.results import Evidence, Experiment, GridPoint, Results
from biasreport.text import counted, number

MOST_TABLE_ROWS = 60
LITTLE_TO_GAIN = 1.18  # times the floor, which is then 15% lower
DOUBT_SENTENCES = {
    "few_rows": "On {rows}, that may be luck.",
    "target_leak": "But a feature gives the target away, so that says little about new rows.",
    "outlier": "But single rows sway these errors, so they say little about the rest.",
    "lack_of_fit": "But the curve misses the replicates by more than they scatter, so that does not make it right.",
    "mixed_runs": "But the runs differ, so one curve for all of them is off for each.",
    "limit_out_of_range": "But a limit lies above every standard, so the curve cannot measure within its own range.",
    "test_rows": "But the test rows are predicted clearly worse, so the validation rows may not be typical.",
    "drift": "But the target drifts over time in a way that the model does not follow. More rows will not cure that.",
    "end_standards": (
        "But each fold lacks a whole standard, and must reach across that hole or beyond the end. "
        "With all the standards, noise moves the curve little."
    ),
}


def diagnosis(results: Results, experiment: Experiment, *, has_sliders: bool) -> list[Block]:
    """The verdict's reasons and figures. Sliders show the validation curves too, so with them those are folded."""
    measure = measure_of(results)
    curves = costs.validation_curves(experiment, measure)
    shown = [
        *costs.learning(experiment, measure),
        *tradeoff.estimated(results, experiment),
        *fits.refits(results, experiment),
    ]
    folded = [*costs.cost_map(experiment, measure), *costs.descent(experiment)]
    if has_sliders:
        folded = curves + folded
    else:
        shown += curves
    details = [*figures(folded), *_cost_tables(results, experiment)]
    title = f"The {measure.name} of {counted(len(experiment.grid), 'setting')}" if experiment.axes else "The errors"
    return [Paragraph(_reasons(results, experiment)), *figures(shown), GroupBlock(title, details, folded=True)]


def _reasons(results: Results, experiment: Experiment) -> str:
    evidence, selected = experiment.evidence, experiment.selected
    measure = measure_of(results)
    train = f"The training {measure.name} is {measure.text(selected.train_cost)}"
    if evidence is None:
        return f"{train}. Without validation rows there is no verdict."
    ratio = number(measure.ratio(evidence.ratio), 3)
    if ratio == "1":
        level = "Neither its own settings nor the ladder's models reach a lower one"
    elif evidence.floor < results.dataset.negligible_cost:
        level = "Another model is exact, up to rounding"
    else:
        basis = words.basis_of_comparison(experiment)
        lowest = f"the lowest that its own settings or the ladder's models reach {basis}"
        level = f"That is {ratio} times {lowest}, {measure.text(evidence.floor)}"
    both = f"{train}, and the validation {measure.name} {measure.text(selected.validation_cost)}"
    return f"{both}. {level}. {_conclusion(results, experiment, evidence)}".strip()


def _conclusion(results: Results, experiment: Experiment, evidence: Evidence) -> str:
    match experiment.verdict:
        case "high_bias":
            return "Most of the excess would remain with endless rows: the model underfits."
        case "high_variance":
            return "Most of the excess would go with endless rows: the model overfits."
        case "unclear":
            rows = counted(results.dataset.rows.used - results.dataset.rows.test, "row")
            return DOUBT_SENTENCES[evidence.doubt or "few_rows"].format(rows=rows)
    if experiment.next_step:
        return "The fit is good, yet Next step has an edit that is confirmed to do better."
    if evidence.last_value_wins:
        return "Yet carrying the last value or season forward does better than any of them."
    if (evidence.ratio or 1) <= LITTLE_TO_GAIN or not results.methods.tests_gains:
        return "So another model has little to gain."
    return "These rows do not confirm that difference."


def _cost_tables(results: Results, experiment: Experiment) -> list[Block]:
    points = experiment.grid
    note = []
    if len(points) > MOST_TABLE_ROWS:
        lines = (along(points, axis.key, experiment.selected.setting) for axis in experiment.axes)
        listed = {id(point) for line in lines for point in line}
        points = [point for point in points if id(point) in listed]
        note = [Paragraph("These are the lines through the selected setting. costs.csv has every setting.", "aside")]
    tables = [GroupBlock(each.title, [_cost_table(experiment, points, each)]) for each in every_measure(results)]
    return [Tabs(tables), *note]


def _cost_table(experiment: Experiment, points: list[GridPoint], measure: Measure) -> TableBlock:
    is_iterative = experiment.trace is not None

    def row(point: GridPoint) -> list[str]:
        error = measure.standard_error(point.validation_cost, point.validation_se)
        cells = [number(point.setting[axis.key], 5) for axis in experiment.axes]
        cells += [measure.text(point.validation_cost, 5), measure.text(point.train_cost, 5), number(error, 3)]
        if is_iterative:
            outcome = "yes" if point.converged else "diverged" if point.train_cost is None else "no"
            cells += [f"{point.iterations or 0:,}", outcome]
        return cells

    header = [words.capitalised(axis.label) for axis in experiment.axes]
    header += [f"Validation {measure.name}", f"Training {measure.name}", "Validation's standard error"]
    if is_iterative:
        header += ["Iterations", "Converged"]
    marked = [point.setting for point in points].index(experiment.selected.setting)
    return TableBlock(header, [row(point) for point in points], words=(), marked=marked)
