"""Whether the parts of stored results agree. An edited or merged file can have every field, and still be wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from biasreport.core.terms import MAX_TERMS, Terms
from biasreport.errors import InputError
from biasreport.results import Dataset, Experiment, Results
from biasreport.text import one_line


def contradictions(results: Results) -> Iterator[str]:
    """Those that could give a wrong answer without any error."""
    dataset, names = results.dataset, [experiment.name for experiment in results.experiments]
    settings, reading = results.spec["experiments"], results.spec["dataset"]
    named = [each.get("name") for each in settings if isinstance(each, dict)] if isinstance(settings, list) else []
    if named != names or len(set(names)) < len(names):
        yield "its experiments are not those of its spec"
    if not isinstance(reading, dict) or not isinstance(reading.get("path"), str):
        yield "its spec names no data"
    elif not isinstance(reading.get("missing", []), list) or not isinstance(reading.get("dates", ""), str):
        yield "its spec does not say how to read the data"
    if [feature.name for feature in dataset.details] != dataset.features:
        yield "its two lists of features differ"
    for feature in dataset.details:
        if (feature.kind == "category") != bool(feature.levels) or feature.low > feature.high:
            yield f"the levels or the range of {feature.name} are impossible"
    for experiment in results.experiments:
        if not _model_fits(dataset, experiment):
            yield f"the model of {experiment.name} does not fit its features and degree"
        losses = experiment.losses
        if losses and (len(losses.sums) != len(losses.weights) or min(losses.weights, default=0) <= 0):
            yield f"the validation losses of {experiment.name} do not fit their weights"


def _model_fits(dataset: Dataset, experiment: Experiment) -> bool:
    model = experiment.model
    levels = tuple(max(len(feature.levels) - 1, 0) for feature in dataset.details if not feature.constant)
    if model.degree != experiment.selected.degree or not 0 < model.degree <= MAX_TERMS:
        return False
    size = 1 + Terms(levels, model.degree, model.interactions).count()
    if size != len(model.beta) or size != len(experiment.selected.coefficients):
        return False
    return model.uncertainty is None or (
        all(len(row) == size - n for n, row in enumerate(model.uncertainty))
        and (model.residual_variance or 0) >= 0
        and (model.degrees_of_freedom or 0) > 0
    )


@contextmanager
def suspecting(*labels: str) -> Iterator[None]:
    """Any other contradiction shows when the saved results with these labels are used. Users get one sentence."""
    try:
        yield
    except (LookupError, ValueError, TypeError, ArithmeticError, AttributeError, StopIteration) as error:
        if not labels:
            raise
        cause = f"{type(error).__name__}: {one_line(str(error))[:200]}".rstrip(": ")
        raise InputError(
            f"{' or '.join(labels)} is damaged: its parts do not agree ({cause}). Run its spec again."
        ) from error
