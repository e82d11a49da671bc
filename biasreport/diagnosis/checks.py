"""The spec's `checks`, judged on the results."""

from collections.abc import Sequence

from biasreport.errors import InputError
from biasreport.results import CheckResult, Experiment, rmse
from biasreport.spec.schema import Check
from biasreport.spec.split import Split
from biasreport.text import number


def refuse_unanswerable(checks: Sequence[Check], split: Split) -> None:
    """Refuses a check on rows that the split does not have."""
    for n, check in enumerate(checks):
        part = (check.metric or "").partition("_")[0]
        if getattr(split, part, None) == "none":
            problem = f"there are no {part} rows to measure. Set `split.{part}`, or check another metric"
            raise InputError(problem, ("checks", n, "metric"))


def run_check(check: Check, experiment: Experiment) -> CheckResult:
    """Whether the check passes, and by how much it fails."""
    passed, message = _of_metric(check, experiment) if check.metric else _of_verdict(check, experiment)
    return CheckResult(experiment=experiment.name, passed=passed, message=message)


def _of_verdict(check: Check, experiment: Experiment) -> tuple[bool, str]:
    if experiment.verdict == check.verdict:
        return True, f"the verdict is {experiment.verdict}, as required"
    return False, f"the verdict is {experiment.verdict}, not {check.verdict}"


def _of_metric(check: Check, experiment: Experiment) -> tuple[bool, str]:
    part, _, measure = str(check.metric).partition("_")
    cost = getattr(experiment.selected, f"{part}_cost")
    value = rmse(cost) if measure == "rmse" else cost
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
    """Such as 4.5 by 0.9 (20%)."""
    excess = abs(value - bound)
    share = f" ({number(100 * excess / abs(bound), 2)}%)" if bound else ""
    return f"{bound:g} by {number(excess, 3)}{share}"
