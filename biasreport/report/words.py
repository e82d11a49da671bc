"""The answer, in plain words."""

import json
import re
from typing import Any

from biasreport.report.page import Cell
from biasreport.results import Choice, Dataset, Experiment, Results, rmse
from biasreport.text import counted, number

VERDICTS = {
    "good_fit": Cell("Good fit", tone="good"),
    "high_bias": Cell("High bias", tone="bad"),
    "high_variance": Cell("High variance", tone="bad"),
    "unclear": Cell("Unclear", tone="warn"),
}
MEANINGS = {
    "good_fit": "near the best that these rows allow",
    "high_bias": "underfits: too rigid for the shape",
    "high_variance": "overfits: follows the noise",
    "unclear": "the rows cannot tell",
}
MORE_DATA = {"helps": "Would help", "little": "Would help little", "unclear": "Unclear"}
BEATS_THE_MEAN = 0.97


def choice(point: Choice) -> str:
    return f"degree {point.degree}, λ = {number(point.penalty)}"


def inline(value: Any) -> str:
    """A spec value on one line, as YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, float):
        return re.sub(r"\.0$|(?<=e-)0|(?<=e)\+", "", repr(value))
    is_plain = (
        isinstance(value, str)
        and re.fullmatch(r"[^\W\d][\w./-]*", value)
        and value.lower() not in ("true", "false", "null")
    )
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def validation_rows(dataset: Dataset) -> str:
    if dataset.method == "folds":
        return f"{dataset.folds}-fold cross-validation" + (
            f", repeated {dataset.repeats} times" if dataset.repeats > 1 else ""
        )
    return "leave-one-out validation" if dataset.method == "loo" else counted(dataset.rows.validation, "validation row")


def typical_error(dataset: Dataset, experiment: Experiment) -> tuple[str, str]:
    """The RMSE that a user should quote, and where it comes from."""
    selected = experiment.selected
    if selected.test_cost is not None:
        return number(rmse(selected.test_cost), 3), f"RMSE on {counted(dataset.rows.test, 'test row')}"
    if selected.validation_cost is not None:
        return number(rmse(selected.validation_cost), 3), f"RMSE from {validation_rows(dataset)}"
    return number(rmse(selected.train_cost), 3), f"RMSE on its own {counted(dataset.rows.train, 'training row')}"


def r_squared(experiment: Experiment) -> float | None:
    """On validation rows, against predicting the training mean."""
    evidence, cost = experiment.evidence, experiment.selected.validation_cost
    return 1 - cost / evidence.mean_cost if evidence and evidence.mean_cost and cost is not None else None


def share(value: float | None) -> str:
    """With enough digits to tell 0.9999997 from 1."""
    if value is None or not 0.99 < value < 1:
        return number(value, 3)
    return f"{value:.{min(len(f'{1 / (1 - value):.0f}') + 1, 12)}f}"


def headline(results: Results) -> str:
    dataset, best = results.dataset, results.best
    target, (error, source) = dataset.label(dataset.target), typical_error(dataset, best)
    if not dataset.target_variance:
        return f"{target} is the same in every row, so there is nothing to predict."
    several = len(results.experiments) > 1
    model = f"{best.name} ({choice(best.selected)})" if several else f"of {choice(best.selected)}"
    opening = "The first model," if dataset.method == "none" else "The best model,"
    sentence = f"{opening} {model}," if several else f"A polynomial {model},"
    sentence += f" predicts {target} with a typical error of {error} ({source})."
    if best.evidence and (best.selected.validation_cost or 0) > BEATS_THE_MEAN * best.evidence.mean_cost:
        return f"No model here predicts {target} better than its mean does. {sentence}"
    return sentence


def caveat(results: Results) -> str:
    if results.dataset.method == "none":
        return "No rows validate this fit, so nothing shows whether it under- or overfits." + (
            "" if results.dataset.rows.test else " Its error on new rows will be larger."
        )
    if results.dataset.rows.test:
        return ""
    return "There are no test rows. The validation rows also chose the model, so this figure is optimistic."


def diagnosis(dataset: Dataset, experiment: Experiment) -> str:
    """The numbers behind the verdict."""
    evidence, selected = experiment.evidence, experiment.selected
    if evidence is None:
        return f"The training cost is {number(selected.train_cost)}. Without validation rows there is no verdict."
    train, floor = number(selected.train_cost), number(evidence.floor)
    reached = "boosted trees reach" if evidence.floor_model == "trees" else "the best reference model reaches"
    ratio = number(evidence.ratio, 3)
    level = f"is {ratio} times the {floor} that {reached}" if ratio != "1" else "is as low as any reference model's"
    reason = {
        "good_fit": "so another model has little to gain",
        "high_bias": f"and the training cost, {train}, is too high as well: the model underfits",
        "high_variance": f"while the training cost is only {train}: the model overfits",
        "unclear": f"but on {counted(dataset.rows.used - dataset.rows.test, 'row')} that may be luck",
    }[experiment.verdict]
    return f"The validation cost, {number(selected.validation_cost)}, {level} on the same rows, {reason}."


def more_data(experiment: Experiment) -> str:
    if not experiment.evidence or experiment.more_data == "unclear":
        return "too few validation rows to tell"
    if experiment.verdict == "high_bias":
        return "more rows cannot remove bias"
    if not experiment.evidence.gap_share:
        return "validation is no worse than training"
    return f"the gap to training is {int(100 * experiment.evidence.gap_share)}% of the validation cost"


def surprise(dataset: Dataset, experiment: Experiment) -> str:
    """When the test rows contradict the validation rows. It is said beside the verdict, which they never feed."""
    test, validation = experiment.selected.test_cost, experiment.selected.validation_cost
    allowed = 2 if dataset.rows.test >= 50 else 4
    if test is None or validation is None or test <= allowed * validation + dataset.negligible_cost:
        return ""
    return (
        f"The test RMSE, {number(rmse(test), 3)}, is far above the validation RMSE, "
        f"{number(rmse(validation), 3)}. Some "
        "test rows are unlike the training rows: look for rare levels, values out of range or a drift over time. "
        "`biasreport predict` marks such rows as extrapolated."
    )


def next_step(experiment: Experiment) -> tuple[str, str]:
    """What to do, and the lines to paste into the spec, if any."""
    evidence, cost = experiment.evidence, experiment.selected.validation_cost
    if evidence is None:
        return "Set `split.validation` to get a verdict.", ""
    trees = f"boosted trees reach a validation RMSE of {number(rmse(evidence.floor), 3)}"
    trees_win = evidence.floor_model == "trees" and experiment.verdict != "good_fit"
    if suggestion := evidence.suggestion:
        opening = "This edit gains a little more" if experiment.verdict == "good_fit" else "Make this edit"
        before, after = (number(rmse(each), 3) for each in (cost, suggestion.validation_cost))
        text = f"{opening}. On the same splits, it lowered the validation RMSE from {before} to {after}."
        if trees_win and evidence.floor < 0.8 * suggestion.validation_cost:
            text += f" Only a model that is not a polynomial did better still: {trees}."
        lines = []
        for place, edit in (
            (f"the experiment {inline(experiment.name)}", suggestion.edit),
            ("dataset", suggestion.dataset),
        ):
            lines += [f"# in {place}", *(f"{key}: {inline(value)}" for key, value in edit.items())] if edit else []
        return text, "\n".join(lines)
    if trees_win:
        remedy = "Use one, or add features that capture the shape"
        return f"Only a model that is not a polynomial did clearly better: {trees}. {remedy}.", ""
    if experiment.more_data == "helps" or experiment.verdict == "unclear":
        return "Collect more rows. No other degree or λ did clearly better on these.", ""
    return "Keep this degree and λ. No other did clearly better: a lower error needs new features or less noise.", ""
