"""How the best model compares: with other kinds of model, and with the spec's other experiments."""

from biasreport.report import words
from biasreport.report.charts import comparison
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
from biasreport.report.sections.units import COST, MSE, RMSE, Unit
from biasreport.results import Experiment, LadderStep, Results, rmse
from biasreport.text import number

SMALL_GAIN = 1.025  # of errors: about the least gain for which Next step offers an edit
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
        blocks.append(Beside([Paragraph(_standing(results)), _ladder_table(results)], comparison.ladder(results)))
    return PageSection("Would another kind of model do better?", blocks, "ladder", short="Other models")


def _standing(results: Results) -> str:
    own = rmse(results.best.selected.validation_cost) or 0
    steps = [step for step in results.ladder if step.validation_cost is not None]
    leader = min(steps, key=lambda step: step.validation_cost or 0)
    lowest = rmse(leader.validation_cost) or 0
    negligible = rmse(results.dataset.negligible_cost) or 0
    basis = words.basis_of_comparison(results.best)
    if own <= AS_GOOD * lowest + negligible:
        return f"No. {words.capitalised(basis)}, none of these beats this model's validation RMSE of {number(own, 3)}."
    share = f"{1 - lowest / own:.0%}".replace("100%", "over 99%")
    gain = (
        f"{words.capitalised(words.step_name(leader.model))}: a validation RMSE of {number(lowest, 3)}, "
        f"{share} below this model's {number(own, 3)} {basis}"
    )
    if results.best.next_step or leader.is_yardstick:
        return f"Yes. {gain}."
    if any(each.code == "target_leak" for each in results.findings):
        return f"Perhaps, but only by making more of the leak. {gain}."
    if own <= SMALL_GAIN * lowest:
        return f"Hardly. {gain}, which is too small a gain to advise a change."
    return f"Not clearly. {gain}, but these rows cannot confirm that gain."


def _ladder_table(results: Results) -> TableBlock:
    def row(step: LadderStep) -> list[str]:
        error = ("≈ " if step.estimated else "") + number(rmse(step.validation_cost), 3)
        if standard_error := RMSE.standard_error(step.validation_cost, step.validation_se):
            error += f" ± {number(standard_error, 2)}"
        logs = words.logarithms(step.logs)
        chosen = words.choice(step) if step.model != "mean" else ""
        setting = "; ".join(filter(None, [chosen, words.shares_of_steps(step.members), logs]))
        return [words.capitalised(words.step_name(step.model)), error, setting]

    chosen = next((index for index, step in enumerate(results.ladder) if step.chosen), None)
    header = ["Step", "Validation RMSE", "Its best setting"]
    return TableBlock(header, [row(step) for step in results.ladder], words=(0, 2), marked=chosen)


def experiments_section(results: Results) -> PageSection:
    """The spec's experiments in one table and two figures, if there are several."""
    blocks: list[Block] = []
    if len(results.experiments) > 1:
        blocks.append(Tabs([GroupBlock(unit.title, [experiments_table(results, unit)]) for unit in (RMSE, MSE, COST)]))
        blocks.append(Figures([*comparison.fits_overlaid(results), comparison.errors_side_by_side(results)]))
    return PageSection("How do the experiments compare?", blocks, "experiments", short="Experiments")


def experiments_table(results: Results, unit: Unit) -> TableBlock:
    """Each experiment's verdict, errors and selected model."""
    parts = {"validation_cost": "Validation", "test_cost": "Test", "train_cost": "Training"}
    parts = {field: name for field, name in parts.items() if getattr(results.best.selected, field) is not None}
    rows: Rows = []
    for each in results.experiments:
        name = Cell(each.name, f"#{anchor_of(results, each)}")
        errors = [number(unit.of(getattr(each.selected, field))) for field in parts]
        rows.append([name, words.VERDICTS[each.verdict], *errors, words.short_model(each)])
    header = ["Experiment", "Verdict", *(f"{name} {unit.name}" for name in parts.values()), "Model"]
    best = [each.name for each in results.experiments].index(results.best_experiment)
    return TableBlock(header, rows, words=(0, 1, len(header) - 1), marked=best)
