"""The spec's `checks`, judged on the results."""

import operator
from collections.abc import Sequence
from functools import partial

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.errors import InputError
from biasreport.results import CheckResult, Experiment, Number, Selected, rmse
from biasreport.spec.schema import Check
from biasreport.text import number


def refuse_unanswerable(checks: Sequence[Check], dataset: Dataset) -> None:
    """Refuses a check on rows that the split does not have, or on probabilities that are not predicted."""
    split = dataset.plan.split
    for n, check in enumerate(checks):
        part, _, measure = (check.metric or "").partition("_")
        if measure in ("log_loss", "auc") and dataset.survey.event is None:
            problem = f"{dataset.roles.target} is not yes or no, so it has no {measure}. Check another metric"
            raise InputError(problem, ("checks", n, "metric"))
        if getattr(split, part, None) == "none":
            problem = f"there are no {part} rows to measure. Set `split.{part}`, or check another metric"
            raise InputError(problem, ("checks", n, "metric"))


def run_check(check: Check, experiment: Experiment, dataset: Dataset) -> CheckResult:
    """Whether the check passes, and by how much it fails."""
    if check.metric:
        passed, message = _of_metric(check, _measured(check.metric, experiment.selected, dataset))
    else:
        passed, message = _of_verdict(check, experiment)
    return CheckResult(experiment=experiment.name, passed=passed, message=message)


def _of_verdict(check: Check, experiment: Experiment) -> tuple[bool, str]:
    if experiment.verdict == check.verdict:
        return True, f"the verdict is {experiment.verdict}, as required"
    return False, f"the verdict is {experiment.verdict}, not {check.verdict}"


def _measured(metric: str, selected: Selected, dataset: Dataset) -> Number:
    """RMSE and R² follow from a cost, and the selected model holds any other metric under its own name."""
    part, _, measure = metric.partition("_")
    cost = getattr(selected, f"{part}_cost")
    if measure == "rmse":
        return rmse(cost)
    if measure == "r2":
        variance = _target_variance(dataset, dataset.plan.test if part == "test" else dataset.plan.validated)
        return 1 - 2 * cost / variance if cost is not None and variance > 0 else None
    return getattr(selected, metric)


def _target_variance(dataset: Dataset, units: np.ndarray) -> float:
    """The target's variance around these rows' own mean, as scikit-learn's R² has it."""
    origin = dataset.target_span(units)[0]  # so that a far offset costs no digits
    weight, first, second = dataset.passes.run(partial(_moments, units, origin), operator.add, "Checking")
    return float(second / weight - (first / weight) ** 2) if weight else 0


def _moments(units: np.ndarray, origin: float, batch: PlacedRows) -> np.ndarray:
    rows = batch.take(units[batch.unit])
    return np.vander(rows.y - origin, 3, increasing=True).T @ rows.weights(1)


def _of_metric(check: Check, value: Number) -> tuple[bool, str]:
    if value is None:
        return False, f"{check.metric} is undefined"
    measured = f"{check.metric} is {number(value, 5)}"
    if check.min is not None and value < check.min:
        return False, f"{measured}, under the min of {_missed(check.min, value)}"
    if check.max is not None and value > check.max:
        return False, f"{measured}, over the max of {_missed(check.max, value)}"
    bounds = {"min": check.min, "max": check.max}
    within = " and ".join(f"{name} {bound:g}" for name, bound in bounds.items() if bound is not None)
    return True, f"{measured}, within {within}"


def _missed(bound: float, value: float) -> str:
    """Writes a bound and how far it was missed, as in "4.5 by 0.9 (20%)"."""
    excess = abs(value - bound)
    share = f" ({number(100 * excess / abs(bound), 2)}%)" if bound else ""
    return f"{bound:g} by {number(excess, 3)}{share}"
