"""How the best model compares: with other kinds of model, and with the spec's other experiments."""

from biasreport.report import words
from biasreport.report.charts import comparison
from biasreport.report.measure import Measure, every_measure, measure_of
from biasreport.report.page import (
    Beside,
    Block,
    Cell,
    Figures,
    GroupBlock,
    Notice,
    PageSection,
    Paragraph,
    Rows,
    TableBlock,
    Tabs,
)
from biasreport.report.sections.coefficients import side_by_side
from biasreport.results import Experiment, LadderStep, Results, Selected, rmse
from biasreport.text import listed, number

SMALL_GAIN = 1.025  # of errors: about the least gain for which Next step offers an edit
MOST_LOGS_IN_A_CELL = 20
AS_GOOD = 1.005  # errors within this ratio round to the same percentage


def anchor_of(results: Results, experiment: Experiment) -> str:
    """Where on the page an experiment is."""
    if experiment is results.best:
        return "answer"
    names = [each.name for each in results.experiments]
    return f"experiment-{names.index(experiment.name) + 1}"


def unavailable_notices(results: Results) -> list[Notice]:
    """The steps that could not run on the machine."""
    return [Notice(f"Not tried: {words.step_name(step)}", why) for step, why in results.unavailable.items()]


def ladder_section(results: Results) -> PageSection:
    """Every kind of model's best error on the same splits."""
    blocks: list[Block] = [*unavailable_notices(results)]
    if any(step.validation_cost is not None for step in results.ladder):
        blocks.append(Beside([Paragraph(_ladder_answer(results)), _ladder_table(results)], comparison.ladder(results)))
    return PageSection("Would another kind of model do better?", blocks, "ladder", short="Other models")


def _ladder_answer(results: Results) -> str:
    """Whether the best step beats the report's own model, in a sentence or two."""
    measure, own_cost = measure_of(results), results.best.selected.validation_cost
    steps = [step for step in results.ladder if step.validation_cost is not None]
    leader = min(steps, key=lambda step: step.validation_cost or 0)
    own, lowest = rmse(own_cost) or 0, rmse(leader.validation_cost) or 0
    negligible = rmse(results.dataset.negligible_cost) or 0
    basis = words.basis_of_comparison(results.best)
    if own <= AS_GOOD * lowest + negligible:
        beaten = f"this model's validation {measure.name} of {measure.text(own_cost)}"
        return f"No. {words.capitalised(basis)}, none of these beats {beaten}."
    ratio = measure.ratio((lowest / own) ** 2) or 0
    share = f"{1 - ratio:.0%}".replace("100%", "over 99%")
    gain = (
        f"{words.capitalised(words.step_name(leader.model))}: a validation {measure.name} of "
        f"{measure.text(leader.validation_cost)}, {share} below this model's {measure.text(own_cost)} {basis}"
    )
    if results.best.next_step or (leader.is_yardstick and own > SMALL_GAIN * lowest):
        return f"Yes. {gain}."
    if results.has_leak:
        return f"Perhaps, but only by making more of the leak. {gain}."
    if own <= SMALL_GAIN * lowest:
        return f"Hardly. {gain}, which is too small a gain to advise a change."
    return f"Not clearly. {gain}, but these rows cannot confirm that gain."


def _ladder_table(results: Results) -> TableBlock:
    """The marked row is the report's own model: a step, or else a row of its own beneath them."""
    measure, best = measure_of(results), results.best

    def error(scored: LadderStep | Selected) -> str:
        standard_error = measure.standard_error(scored.validation_cost, scored.validation_se)
        return measure.text(scored.validation_cost) + (f" ± {number(standard_error, 2)}" if standard_error else "")

    rows = [
        [
            words.capitalised(words.step_name(step.model)),
            ("≈ " if step.estimated else "") + error(step),
            _step_described(step),
        ]
        for step in results.ladder
    ]
    own = [n for n, step in enumerate(results.ladder) if step.validation_cost == best.selected.validation_cost]
    if not own:
        own = [len(rows)]
        rows.append(["This model", error(best.selected), words.short_model(best)])
    header = ["Step", f"Validation {measure.name}", "What it is, and its best setting"]
    return TableBlock(header, rows, words=(0, 2), marked=own[0])


def _step_described(step: LadderStep) -> str:
    """How a step differs from those before it, and what its search found."""
    meaning = words.STEP_MEANINGS.get(step.model, "")
    if step.degree == 1 and step.model != "line":
        meaning = "no power or product helped, so it stayed straight"
    if step.left_out and step.model != "mean":
        meaning += f"; without {listed(step.left_out)} (too many levels)"
    goes_without_saying = {"degree": (step.degree or 0) <= 1, "lambda": not step.penalty}
    setting = [
        words.setting_value(key, value) for key, value in step.setting.items() if not goes_without_saying.get(key)
    ]
    logs = words.logarithms(step.logs, MOST_LOGS_IN_A_CELL)
    return "; ".join(filter(None, [meaning, ", ".join(setting), words.shares_of_steps(step.members), logs]))


def experiments_section(results: Results) -> PageSection:
    """The spec's experiments in one table and two figures, if there are several."""
    blocks: list[Block] = []
    if len(results.experiments) > 1:
        tables = [GroupBlock(each.title, [experiments_table(results, each)]) for each in every_measure(results)]
        blocks.append(Tabs(tables))
        blocks.append(Figures([*comparison.fits_overlaid(results), comparison.errors_side_by_side(results)]))
        blocks += side_by_side(results)
    return PageSection("How do the experiments compare?", blocks, "experiments", short="Experiments")


def experiments_table(results: Results, measure: Measure) -> TableBlock:
    """Each experiment's verdict, errors and selected model."""
    parts = {"validation_cost": "Validation", "test_cost": "Test", "train_cost": "Training"}
    parts = {field: name for field, name in parts.items() if getattr(results.best.selected, field) is not None}
    rows: Rows = []
    for each in results.experiments:
        name = Cell(each.name, f"#{anchor_of(results, each)}")
        errors = [measure.text(getattr(each.selected, field), 4) for field in parts]
        rows.append([name, words.VERDICTS[each.verdict], *errors, words.short_model(each)])
    header = ["Experiment", "Verdict", *(f"{name} {measure.name}" for name in parts.values()), "Model"]
    best = [each.name for each in results.experiments].index(results.best_experiment)
    return TableBlock(header, rows, words=(0, 1, len(header) - 1), marked=best, is_copied=True)
