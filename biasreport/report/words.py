"""The words that reports, diffs and sites share: names for verdicts, models and findings, and the headline."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from biasreport.models.catalog import FAMILIES
from biasreport.models.response import response_of
from biasreport.report.drawing.ticks import NAIVE_EPOCH
from biasreport.report.page import Cell
from biasreport.results import Choice, DataDescription, Experiment, Feature, Number, Results, rmse
from biasreport.text import counted, number

VERDICTS = {
    "good_fit": Cell("Good fit", tone="good"),
    "high_bias": Cell("High bias", tone="bad"),
    "high_variance": Cell("High variance", tone="bad"),
    "unclear": Cell("Unclear", tone="warn"),
}
DOUBTS = {
    "target_leak": "a feature gives the target away",
    "outlier": "single rows sway the result",
    "lack_of_fit": "the curve misses the replicates",
    "drift": "the target drifts over time",
    "end_standards": "only its reach to the end standards is poor",
}
FINDING_HEADINGS = {
    "columns_skipped": "Some columns were not used",
    "constant_feature": "A feature never changes",
    "diverged": "Gradient descent diverged",
    "duplicate_rows": "Rows are repeated",
    "extrapolation": "Some rows lie beyond the training range",
    "gaps_filled": "Gaps were filled",
    "grid_edge": "The best setting is at the edge of those tried",
    "grouped_rows": "Related rows flatter the error",
    "lack_of_fit": "The curve misses the replicates",
    "not_converged": "The optimizer stopped early",
    "not_monotonic": "The curve turns",
    "offset_feature": "A feature lies far from zero",
    "ordered_rows": "The rows have an order",
    "outlier": "Single rows sway the result",
    "pitfall": "A mistake made on purpose",
    "rank_deficient": "The rows do not determine the fit",
    "rare_level": "Some levels are rare",
    "residual_pattern": "The errors show a pattern",
    "rows_dropped": "Rows were dropped",
    "target_leak": "A feature gives the target away",
    "uneven_noise": "The noise is uneven",
}

FOLDS_FOR_LOO = "5-fold cross-validation"

BEATS_THE_MEAN = 0.97  # of the mean's validation cost
MANY_TEST_ROWS = 50
SURPRISE_WITH_MANY, SURPRISE_WITH_FEW = 2, 4  # times the validation cost
MOST_LOGS_NAMED = 2
MOST_SHARE_DECIMALS = 12


class TypicalError(NamedTuple):
    """The error that a user should quote, and the rows that it comes from."""

    rmse: Number
    source: str
    interval: tuple[Number, Number] | None = None
    mae: Number = None


def capitalised(text: str) -> str:
    """With a capital first letter, unless that is a symbol such as λ."""
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def finding_heading(code: str) -> str:
    """A finding's code, in words."""
    return FINDING_HEADINGS.get(code, capitalised(code.replace("_", " ")))


def step_name(step: str) -> str:
    """What a step of the ladder is called."""
    return FAMILIES[step].title if step in FAMILIES else step.replace("_", " ")


def setting_value(key: str, value: float) -> str:
    """One axis of a grid at one value, such as "degree 3" or "λ = 0.1"."""
    if key == "degree":
        return f"degree {number(value)}"
    return f"{'λ' if key == 'lambda' else key} = {number(value)}"


def choice(point: Choice) -> str:
    """A point of a grid, such as "degree 3, λ = 0.1"."""
    return ", ".join(setting_value(key, value) for key, value in point.setting.items())


def blended(experiment: Experiment) -> str:
    """The members of a blend, such as "60% boosted trees, 40% splines"."""
    return ", ".join(f"{each.weight:.0%} {step_name(each.step)}" for each in experiment.model.members)


def short_model(experiment: Experiment) -> str:
    """The selected family, setting and logarithms, for a table."""
    selected = experiment.selected
    logs = logarithms(_logged_columns(experiment, "target"))
    return ", ".join(filter(None, [step_name(selected.model), choice(selected), blended(experiment), logs]))


def _logged_columns(experiment: Experiment, target: str) -> list[str]:
    transform = experiment.model.transform
    features = [each.name for each in transform.inputs if each.log]
    return features if response_of(transform).is_identity else [target, *features]


def logarithms(columns: Sequence[str]) -> str:
    """Which columns a model takes the logarithm of."""
    if len(columns) > MOST_LOGS_NAMED:
        return f"{len(columns)} logarithms"
    return ", ".join(f"log({column})" for column in columns)


def model_phrase(dataset: DataDescription, experiment: Experiment) -> str:
    """The selected model, as the subject of a sentence."""
    selected = experiment.selected
    transform = experiment.model.transform
    if selected.degree == 0:
        return "a constant"
    logs = _logged_columns(experiment, dataset.target)

    name = FAMILIES[selected.model].noun
    details = [choice(selected), blended(experiment)]
    if selected.degree == 1:
        is_one_number = len(transform.inputs) == 1 and not transform.inputs[0].levels
        name = "a straight line" if is_one_number else "a linear model"
        details = [setting_value("lambda", selected.penalty)] if selected.penalty else []
    said = "; ".join(filter(None, [*details, logarithms(logs)]))
    return f"{name} ({said})" if said else name


def feature_value(feature: Feature, value: float) -> str:
    """A number, or a date as a date."""
    if feature.kind != "date":
        return number(value, 6)
    moment = NAIVE_EPOCH + timedelta(days=value)
    return moment.isoformat(" ", "minutes").removesuffix(" 00:00")


def validation_rows(dataset: DataDescription) -> str:
    """How the models were validated."""
    if dataset.method == "folds":
        repeated = f", repeated {dataset.repeats} times" if dataset.repeats > 1 else ""
        return f"{dataset.folds}-fold cross-validation{repeated}"
    if dataset.method == "loo":
        return "leave-one-out validation"
    return counted(dataset.rows.validation, "validation row")


def is_weighted(results: Results) -> bool:
    """Whether rows count by their weights in every error."""
    return bool(results.spec["dataset"].get("weights"))


def error_name(results: Results) -> str:
    """What the typical error is."""
    return "weighted RMSE" if is_weighted(results) else "RMSE"


def basis_of_comparison(experiment: Experiment) -> str:
    """What an experiment's validation cost shares with the other models'."""
    return "on the same rows" if experiment.folds_for_loo else "on the same splits"


def typical_error(dataset: DataDescription, experiment: Experiment) -> TypicalError:
    """From the test rows, or else the validation rows, or else the training rows."""
    selected = experiment.selected
    if selected.test_cost is not None:
        source = f"on {counted(dataset.rows.test, 'test row')}"
        return TypicalError(rmse(selected.test_cost), source, selected.test_rmse_interval, selected.test_mae)
    if selected.validation_cost is not None:
        source = f"from {FOLDS_FOR_LOO if experiment.folds_for_loo else validation_rows(dataset)}"
        interval = selected.validation_rmse_interval
        return TypicalError(rmse(selected.validation_cost), source, interval, selected.validation_mae)
    return TypicalError(rmse(selected.train_cost), f"on its own {counted(dataset.rows.train, 'training row')}")


def share(value: float) -> str:
    """With enough digits to tell 0.9999997 from 1."""
    if not 0.99 < value < 1:
        return number(value, 3)
    decimals = len(f"{1 / (1 - value):.0f}") + 1
    return f"{value:.{min(decimals, MOST_SHARE_DECIMALS)}f}"


def headline(results: Results) -> str:
    """The whole answer in a sentence or two."""
    dataset, best = results.dataset, results.best
    target = dataset.label(dataset.target)
    if not dataset.target_variance:
        return f"{target} is the same in every row, so there is nothing to predict."

    error = number(typical_error(dataset, best).rmse, 3)
    model = model_phrase(dataset, best)
    count = len(results.experiments)
    if count == 1:
        subject = capitalised(model)
    else:
        rank = "first" if dataset.method == "none" else "better" if count == 2 else "best"
        subject = f"The {rank} of {count} experiments is “{best.name}”, {model}. It"
    sentence = f"{subject} predicts {target} with a typical error of {error}."
    if best.grouped:
        column = dataset.label(best.grouped.column)
        sentence += f" Where {column} is new to it, expect {number(rmse(best.grouped.validation_cost), 3)}."
    if best.evidence and (best.selected.validation_cost or 0) > BEATS_THE_MEAN * best.evidence.mean_cost:
        rivals = "This model does not predict" if _another_beats_the_mean(best) else "No model here predicts"
        return f"{rivals} {target} better than its mean does. {sentence}"
    return sentence


def _another_beats_the_mean(experiment: Experiment) -> bool:
    evidence = experiment.evidence
    is_beaten = experiment.verdict in ("high_bias", "high_variance")
    return evidence is not None and is_beaten and evidence.floor < BEATS_THE_MEAN * evidence.mean_cost


def surprise(dataset: DataDescription, experiment: Experiment) -> str:
    """When the test rows contradict the validation rows. It is said beside the verdict, which they never feed."""
    test, validation = experiment.selected.test_cost, experiment.selected.validation_cost
    allowed = SURPRISE_WITH_MANY if dataset.rows.test >= MANY_TEST_ROWS else SURPRISE_WITH_FEW
    if test is None or validation is None or test <= allowed * validation + dataset.negligible_cost:
        return ""
    return (
        f"The test RMSE, {number(rmse(test), 3)}, is far above the validation RMSE, {number(rmse(validation), 3)}. "
        "Some test rows are unlike the training rows: look for outliers, rare levels, values out of range or a drift "
        "over time."
    )
