"""Whether the parts of stored results agree. An edited or merged file can have every field, and still be wrong."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from biasreport.errors import InputError
from biasreport.formulas import parse
from biasreport.models.catalog import load_pipeline
from biasreport.models.equation.assembly import equation_of
from biasreport.models.response import LINKS, Response, response_for, response_of
from biasreport.results import DataDescription, Experiment, Feature, Model, Results, Spread, Transform
from biasreport.results.families import StoredBlend, StoredFormula
from biasreport.results.spec import ResolvedDataset
from biasreport.spec.families import KEYS_OF
from biasreport.stored.figures import broken_figures
from biasreport.transforms.encoder import level_names


def contradictions(results: Results) -> Iterator[str]:
    """Yields what would give a wrong answer or an error later. Take only the first: later checks rely on it."""
    yield from _of_spec(results)
    yield from _of_dataset(results.dataset)
    if results.listing and not results.listing.fits(results.dataset.rows.used, results.experiments):
        yield "its list of rows does not fit its table"
    for experiment in results.experiments:
        yield from _of_experiment(experiment, results)


def _of_spec(results: Results) -> Iterator[str]:
    names = [experiment.name for experiment in results.experiments]
    settings = results.spec["experiments"]
    if [each["name"] for each in settings] != names or _repeats(names):
        yield "its experiments are not those of its spec"
    if not {results.methods.default_model, *(each["model"] for each in settings)} <= KEYS_OF.keys():
        yield "its spec names an unknown model"
    if not _can_be_computed(results.spec["dataset"], results.dataset.columns):
        yield "its derived columns or weights cannot be computed"


def _can_be_computed(keys: ResolvedDataset, columns: list[str]) -> bool:
    """Whether each formula can be read, and none needs its own result."""
    formulas = dict(keys["derive"])
    if (weights := keys.get("weights")) and weights not in columns:
        formulas.setdefault(weights, weights)
    try:
        needs = {name: set(parse(text).names) - set(columns) for name, text in formulas.items()}
        TopologicalSorter(needs).prepare()
    except (InputError, CycleError):
        return False
    return True


def _of_dataset(dataset: DataDescription) -> Iterator[str]:
    if [feature.name for feature in dataset.details] != dataset.features:
        yield "its two lists of features differ"
    for feature in dataset.details:
        if _is_impossible_feature(feature):
            yield f"the levels or the range of {feature.name} are impossible"
    if all(feature.constant for feature in dataset.details):
        yield "none of its features varies"
    if dataset.target_variance < 0:
        yield "its target has a negative variance"


def _of_experiment(experiment: Experiment, results: Results) -> Iterator[str]:
    dataset = results.dataset
    if fault := _fault_of_model(experiment.model, dataset):
        yield f"the model of {experiment.name} cannot be used: {fault}"
    if experiment.selected.model != experiment.model.fit.family:
        yield f"the model of {experiment.name} is not of the selected family"
    if len({each.scale for each in _stated_responses(experiment.model, results.settings(experiment.name))}) > 1:
        yield f"the model of {experiment.name} has lost its link or its target's logarithm, or has gained one"
    for field in broken_figures(dataset, experiment):
        yield f"the {field} of {experiment.name} cannot be drawn"
    try:
        equation_of(results, experiment)  # only its family knows which coefficients a model must have
    except ValueError:
        yield f"the coefficients of {experiment.name} are not those of its model"
    losses = experiment.losses
    if losses and (len(losses.sums) != len(losses.weights) or min(losses.weights, default=0) <= 0):
        yield f"the validation losses of {experiment.name} do not fit their weights"


def _stated_responses(model: Model, settings: Mapping[str, object]) -> Iterator[Response]:
    """Wherever the results say on what scale the target was fitted. A key that is lost gets its default silently."""
    own, fit = response_of(model.transform), model.fit
    yield own
    if isinstance(fit, StoredFormula):
        yield response_for(None, is_logged=fit.logged)
    if isinstance(fit, StoredBlend):
        yield response_for(fit.link, is_logged=fit.logged)
    if not own.is_identity:  # or else each member may have a scale of its own
        yield from (response_of(member.transform) for member in model.members)
    if settings["model"] == fit.family and not model.members:  # a ladder may settle on another scale than was asked
        yield from (response for link, response in LINKS.items() if settings.get("link") == link)
        if settings.get("log_target") is True:
            yield response_for(None, is_logged=True)


def _is_impossible_feature(feature: Feature) -> bool:
    has_wrong_levels = (feature.kind == "category") != bool(feature.levels)
    return (has_wrong_levels and not feature.constant) or feature.low > feature.high


def _fault_of_transform(transform: Transform, dataset: DataDescription) -> str | None:
    named = {feature.name: feature for feature in dataset.details}
    for each in transform.inputs:
        if each.name not in named or bool(each.levels) != bool(named[each.name].levels):
            return f"its feature {each.name} is not the dataset's"
        if each.levels and each.fill not in (None, *range(len(level_names(each)))):
            return f"it fills {each.name} with a level that it lacks"
        if each.low > each.high or (each.bounds and each.bounds[0] > each.bounds[1]):
            return f"its range of {each.name} is impossible"
        if not set(each.levels) <= {level.name for level in named[each.name].levels} or _repeats(each.levels):
            return f"its levels of {each.name} are not the dataset's"
    used = [each.name for each in transform.inputs]
    if not used or _repeats(used):
        return "it has no feature, or has one twice"
    if transform.smearing is not None and transform.smearing <= 0:
        return "its way back from the target's logarithm is impossible"
    if transform.ceiling is not None and transform.link != "log":
        return "it has lost its link"
    return None


def _fault_of_model(model: Model, dataset: DataDescription) -> str | None:
    for transform in [model.transform, *(member.transform for member in model.members)]:
        if fault := _fault_of_transform(transform, dataset):
            return fault
    if (model.residual_variance or 0) < 0:
        return "its residual variance is negative"
    if model.spread and not _is_possible_spread(model.spread, {each.name for each in model.transform.inputs}):
        return "its intervals are impossible"
    try:
        load_pipeline(model, dataset.features)
    except ValueError as error:
        return str(error)
    return None


def _is_possible_spread(spread: Spread, features: set[str]) -> bool:
    curves_fit = all(
        each.feature in {None, *features} and len(each.x) == len(each.factors) and min(each.factors, default=0) > 0
        for each in spread.noise_curves
    )
    count = len(spread.scores)  # there are none, or enough to interpolate between
    quantiles_fit = count == len(spread.quantiles) and count != 1 and not _repeats(spread.scores)
    rising = [spread.scores, spread.quantiles, *(each.x for each in spread.noise_curves)]
    are_in_order = all(values == sorted(values) for values in rising)
    variances = [spread.variance, spread.leverage, *spread.gap_variances.values()]
    if widening := spread.widening:
        variances += [widening.rate if widening.time in features else -1, widening.nearest, widening.reach]
    has_weight = spread.mean_weight is None or spread.mean_weight > 0
    has_size = min(variances) >= 0 and spread.degrees_of_freedom > 0 and has_weight
    return curves_fit and quantiles_fit and are_in_order and has_size and spread.gap_variances.keys() <= features


def _repeats(values: Sequence[Hashable]) -> bool:
    return len(set(values)) < len(values)
