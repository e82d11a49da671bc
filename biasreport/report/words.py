"""The words that reports, diffs and sites share: names for verdicts, models and findings, and the headline."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from biasreport.models.catalog import FAMILIES
from biasreport.models.response import LogResponse, response_of
from biasreport.report.drawing.ticks import NAIVE_EPOCH
from biasreport.report.measure import RMSE
from biasreport.report.page import Cell
from biasreport.results import Choice, DataDescription, Experiment, Feature, Number, Results, Transform, rmse
from biasreport.spec.curves import CURVES
from biasreport.text import counted, digits_apart, listed, number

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
    "test_rows": "it does worse on the test rows",
    "drift": "the target drifts over time",
    "mixed_runs": "it pools runs that differ",
    "limit_out_of_range": "a limit lies above every standard",
    "end_standards": "it is unsteady only without one of its standards",
}
FINDING_HEADINGS = {
    "at_bound": "A parameter is at its bound",
    "columns_skipped": "Some columns were not used",
    "constant_feature": "A feature never changes",
    "diverged": "Gradient descent diverged",
    "duplicate_rows": "Rows are repeated",
    "extrapolation": "Some rows lie beyond the training range",
    "gaps_filled": "Gaps were filled",
    "grid_edge": "The best setting is at the edge of those tried",
    "grouped_rows": "Related rows flatter the error",
    "lack_of_fit": "The curve misses the replicates",
    "levels_pooled": "Small levels were pooled",
    "limit_out_of_range": "A limit lies above every standard",
    "mixed_runs": "Several runs share one curve",
    "not_converged": "The optimizer stopped early",
    "not_monotonic": "The curve turns",
    "offset_feature": "A feature lies far from zero",
    "ordered_rows": "The rows have an order",
    "outlier": "Single rows sway the result",
    "pitfall": "A mistake made on purpose",
    "rank_deficient": "Some rows do not determine their fit",
    "rare_level": "Some levels are rare",
    "residual_pattern": "The errors show a pattern",
    "rows_dropped": "Rows were dropped",
    "separation": "Some outcomes are perfectly separated",
    "target_leak": "A feature gives the target away",
    "uneven_noise": "The noise is uneven",
}

STEP_MEANINGS = {
    "mean": "one value for every row",
    "line": "a straight effect for each feature",
    "polynomial": "adds powers and products",
    "spline": "a smooth curve for each feature",
    "trees": "steps, and any interaction",
    "gaussian_process": "a smooth surface in all features",
    "blend": "an average of other steps",
    "last_value": "each series' last target, carried forward",
    "last_season": "its last target at the same point of the season",
}

REGRESSIONS: dict[str | None, str] = {"logit": "a logistic regression", "log": "a Poisson regression"}
SEASONS = {"year": "yearly", "week": "weekly", "day": "daily"}

FOLDS_FOR_LOO = "5-fold cross-validation"

GAIN_ON_THE_MEAN = 0.03  # of its validation cost, for a model to be said to beat it
MOST_LOGS_NAMED = 3
MOST_SHARE_DECIMALS = 12


class TypicalError(NamedTuple):
    """The error that a user should quote, and the rows that it comes from."""

    rmse: Number
    source: str
    interval: tuple[Number, Number] | None = None
    mae: Number = None

    @property
    def digits(self) -> int:
        """Three, or as many as tell the ends of its interval apart."""
        return digits_apart(*(self.interval or (None, None)), 3)


def capitalised(text: str) -> str:
    """With a capital first letter, unless that is a symbol such as λ."""
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def finding_heading(code: str) -> str:
    """A finding's code, in words."""
    return FINDING_HEADINGS.get(code, capitalised(code.replace("_", " ")))


def step_name(step: str) -> str:
    """What a step of the ladder is called."""
    if step in CURVES:
        return CURVES[step].title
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
    """The shares of a blend's members. It is empty for any other model."""
    return shares_of_steps({each.step: each.weight for each in experiment.model.members})


def shares_of_steps(weights: Mapping[str, float]) -> str:
    """Such as "60% boosted trees, 40% splines"."""
    return ", ".join(f"{weight:.0%} {step_name(step)}" for step, weight in weights.items())


def short_model(experiment: Experiment) -> str:
    """The selected family, setting and logarithms, for a table."""
    selected = experiment.selected
    logs = logarithms(_logged_columns(experiment, "target"))
    name = step_name(experiment.model.curve or selected.model)
    return ", ".join(filter(None, [name, choice(selected), blended(experiment), logs]))


def _logged_columns(experiment: Experiment, target: str) -> list[str]:
    transform = experiment.model.transform
    features = [each.name for each in transform.inputs if each.log]
    return [target, *features] if isinstance(response_of(transform), LogResponse) else features


def logarithms(columns: Sequence[str], most: int = MOST_LOGS_NAMED) -> str:
    """Which columns a model takes the logarithm of."""
    return listed((f"log({column})" for column in columns), most)


def model_phrase(dataset: DataDescription, experiment: Experiment) -> str:
    """The selected model, as the subject of a sentence."""
    selected = experiment.selected
    transform = experiment.model.transform
    if selected.degree == 0:
        return "a constant"
    logs = _logged_columns(experiment, dataset.target)

    name = FAMILIES[selected.model].noun
    if curve := experiment.model.curve:
        name = f"{'an' if curve[0] in 'aeiou' else 'a'} {step_name(curve)}"
    details = [choice(selected), blended(experiment)]
    if selected.degree == 1:
        is_one_number = len(transform.inputs) == 1 and not transform.inputs[0].levels
        name = "a straight line" if is_one_number else "a linear model"
        name = REGRESSIONS.get(transform.link, name)
        details = [setting_value("lambda", selected.penalty)] if selected.penalty else []
    elif transform.link:
        details.append(f"{transform.link} link")
    if dataset.time and any(each.outlook for each in [transform, *(one.transform for one in experiment.model.members)]):
        details.append(_seasons_and_level(dataset, transform))
    said = "; ".join(filter(None, [*details, logarithms(logs)]))
    return f"{name} ({said})" if said else name


def _seasons_and_level(dataset: DataDescription, transform: Transform) -> str:
    used = {each.name for each in transform.inputs}
    seasons = [SEASONS[each.season] for each in dataset.details if each.season and each.name in used]
    level = f"a recent level for each {' and '.join(dataset.series)}" if dataset.series else "the recent level"
    if not seasons:
        return f"with {level}"
    *longer, shortest = seasons
    named = f"{', '.join(longer)} and {shortest}" if longer else shortest
    return f"with {named} seasons, and {level}"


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
        return f"{dataset.folds} later periods" if dataset.time else f"{dataset.folds}-fold cross-validation{repeated}"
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
    """From all held-out rows or, if there are none, from the training rows."""
    error = experiment.error
    if error is None:
        source = f"on its own {counted(dataset.rows.train, 'training row')}"
        return TypicalError(rmse(experiment.selected.train_cost), source)
    sources = []
    if error.validation_rows:
        sources.append(FOLDS_FOR_LOO if experiment.folds_for_loo else validation_rows(dataset))
    if error.test_rows:
        sources.append(counted(error.test_rows, "test row"))
    return TypicalError(error.rmse, f"from {' and '.join(sources)}", (error.lower, error.upper), error.mae)


def twice_the_rows(experiment: Experiment) -> str:
    """What more rows are expected to do, if that was measured and does not rest on a cure for bias."""
    more = experiment.more_rows
    if more is None or (experiment.more_data == "little" and more.is_helpful):
        return ""
    gain, least, most = (round(100 * (1 - ratio)) for ratio in (more.ratio, more.upper, more.lower))
    if gain < 1:
        return f"twice the rows would lower the error by {max(most, 1)}% at most"
    return f"twice the rows would lower the error by about {gain}%; 80% range {max(least, 0)} to {most}%"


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
    if dataset.event is None:
        sentence = f"{subject} predicts {target} with a typical error of {error}."
    else:
        sentence = f"{subject} gives the probability that {target} is {dataset.event}{_with_auc(best)}."
    if best.later:
        sentence += f" On later rows, expect a typical error of {RMSE.text(best.later.validation_cost)}."
    if best.grouped:
        column = dataset.label(best.grouped.column)
        on_new_subjects = RMSE.text(best.grouped.validation_cost)
        sentence += f" Where {column} is new to it, expect a typical error of {on_new_subjects}."
    if best.evidence and (best.selected.validation_cost or 0) > _share_to_beat(dataset) * best.evidence.mean_cost:
        rivals = "This model does not predict" if _another_beats_the_mean(results) else "No model here predicts"
        return f"{rivals} {target} better than its mean does. {sentence}"
    return sentence


def _with_auc(experiment: Experiment) -> str:
    auc = experiment.selected.validation_auc
    return "" if auc is None else f", with a validation AUC of {share(auc)}"


def _another_beats_the_mean(results: Results) -> bool:
    evidence = results.best.evidence
    assert evidence
    costs = [evidence.floor, *(step.validation_cost for step in results.ladder if step.validation_cost is not None)]
    return min(costs) <= _share_to_beat(results.dataset) * evidence.mean_cost


def _share_to_beat(dataset: DataDescription) -> float:
    return 1 - GAIN_ON_THE_MEAN * dataset.gain_scale
