"""What to do next, and the command and the lines of YAML that do it."""

from collections.abc import Sequence

from biasreport.report import spec_text, words
from biasreport.report.commands import command_blocks, set_options
from biasreport.report.measure import RMSE
from biasreport.report.page import Block, Code, GroupBlock, Notice, Paragraph, Tabs
from biasreport.results import Evidence, Experiment, NextStep, Results

VERDICT_REMEDIES = {"high_bias": "a more flexible model", "high_variance": "a simpler model or a larger penalty"}
DOUBT_REMEDIES = {
    "target_leak": "Leave out what gives the target away, unless it will be known when you predict. Then run again.",
    "outlier": (
        "Check the rows that the findings name. Correct them or leave them out if they are mistakes, and run again."
    ),
    "test_rows": "Find out how the test rows differ from the others before you rely on this model.",
    "lack_of_fit": "Find out why the curve misses the replicates before you use it: see the findings.",
}
DRIFT_REMEDY = "Add earlier values of the target as features, or predict its change."


def next_step(results: Results, experiment: Experiment, command: Sequence[str] = ()) -> list[Block]:
    """`command` is the one that made these results. A page cannot know it, so it names the spec as well as it can."""
    step = experiment.next_step
    if step is None:
        return [advice_notice(_without_an_edit(results, experiment))]
    before, after = (RMSE.text(cost) for cost in (experiment.selected.validation_cost, step.validation_cost))
    family = step.edit.get("model") or experiment.selected.model
    action = "Make this edit" if family == experiment.selected.model else f"Switch to `model: {family}`"
    basis = words.capitalised(words.basis_of_comparison(experiment))
    notice = advice_notice(f"{action}. {basis}, that lowered the validation RMSE from {before} to {after}.")
    return [notice, *try_or_keep(results, step.set, _edited_spec(results, experiment, step), command)]


def advice_notice(text: str) -> Notice:
    """What to do next, under its heading."""
    return Notice("Next step", text, "")


def try_or_keep(results: Results, settings: Sequence[str], edit: list[Block], command: Sequence[str]) -> list[Block]:
    """How to try these settings. A page, which has no `command`, also gets the same as an `edit` of the spec."""
    steps = how_to_try(results, settings, command)
    if command:
        return steps
    return [Tabs([GroupBlock("Try it", steps), GroupBlock("Keep it in the spec", edit)])]


def how_to_try(results: Results, settings: Sequence[str], command: Sequence[str]) -> list[Block]:
    """How to run the spec again with these `KEY=VALUE` settings."""
    options = set_options(settings)
    if command:
        return command_blocks([*command, *options])
    if results.needs_python:
        hint = "Add this to your call of `biasreport.run`, keeping any overrides of your own."
        return [Paragraph(hint, "aside"), Code(f"overrides={list(settings)!r}", "python")]
    folder = "the repository's root" if results.source else "the spec's folder"
    plain_run = ["biasreport", "run", results.source or results.name + results.suffix]
    hint = f"Run this in {folder}, keeping any -o and --set of your own."
    return [Paragraph(hint, "aside"), *command_blocks([*plain_run, *options])]


def _edited_spec(results: Results, experiment: Experiment, step: NextStep) -> list[Block]:
    """The whole experiment with the edit made, so that nothing in `defaults` or in the old entry can spoil it."""
    edited = {**results.settings(experiment.name), **step.edit}
    keys = {key: value for key, value in edited.items() if value is not None}
    if len(results.experiments) == 1:
        place = "Paste this into the spec, in place of any experiments that it has."
        return [Paragraph(place, "aside"), Code(spec_text.document({"experiments": [keys]}), "yaml")]
    return [Paragraph("Paste this over the experiment's entry.", "aside"), Code(spec_text.entry(keys), "yaml")]


def _without_an_edit(results: Results, experiment: Experiment) -> str:
    evidence = experiment.evidence
    if evidence is None:
        return "Set `split.validation` to get a verdict."
    if remedy := DOUBT_REMEDIES.get("target_leak" if results.has_leak else evidence.doubt or ""):
        return remedy
    if evidence.last_value_wins:
        return f"Do not forecast with this model: carrying the last value or season forward does better. {DRIFT_REMEDY}"
    if evidence.doubt == "drift":
        return DRIFT_REMEDY
    if experiment.grouped:
        column = spec_text.inline(experiment.grouped.column)
        return f"If the model is to predict where {column} is new, set `split.group: {column}` and run again."
    if experiment.verdict in ("high_bias", "high_variance"):
        return _beaten(results, evidence, VERDICT_REMEDIES[experiment.verdict])
    if experiment.selected.degree == 0 and experiment.verdict == "good_fit":
        return "Keep this model, or look for other features: with these, nothing did clearly better than the mean."
    if experiment.more_data == "helps" or experiment.verdict == "unclear":
        return "Keep this model, and collect more rows. On these, no other model that was tried did clearly better."
    return "Keep this model. No other that was tried did clearly better."


def _beaten(results: Results, evidence: Evidence, remedy: str) -> str:
    lowest = f"Another model reached a validation RMSE of {RMSE.text(evidence.floor)}"
    if not results.methods.tests_gains:
        return f"{lowest}. Run the spec again to get the edit that leads there."
    if evidence.floor_model == "own":
        return f"{lowest}: the lowest in this experiment's own grid. `select: min` takes that one."
    return f"{lowest}, but these rows cannot confirm the gain. Try {remedy}, or collect more rows to settle it."
