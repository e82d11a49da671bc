"""Iterative optimizers. A new one is a function from an objective and its settings to a `Descent`, in `OPTIMIZERS`."""

import contextlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from biasreport.core.objective import Objective


@dataclass(frozen=True)
class Controls:
    start: np.ndarray
    max_iterations: int
    learning_rate: float | None = None
    tolerance: float | None = None


@dataclass(frozen=True)
class Descent:
    theta: np.ndarray  # NaN if it diverged
    objectives: np.ndarray  # at the start, and after each update

    @property
    def iterations(self) -> int:
        return len(self.objectives) - 1


def gradient_descent(objective: Objective, controls: Controls, watched: Objective | None = None) -> Descent:
    """θ ← θ − rate · gradient. `watched` is the objective that the stopping rule looks at, if that is another.

    The gradient is linear in θ, so a run of updates is one matrix product: the steps are those of a plain loop, but
    thousands are taken at once.
    """
    rate, most = controls.learning_rate or 1 / objective.curvature, controls.max_iterations
    size = len(controls.start)
    at_zeros = objective.value_and_gradient(np.zeros(size))[1]
    leap, push = np.eye(size) - rate * objective.hessian, -rate * at_zeros  # len(run) updates: θ @ leap + push
    run = thetas = controls.start[None]
    history = [(watched or objective).value_and_gradient(thetas)[0]]
    first, done = objective.value_and_gradient(controls.start)[0], 0
    while True:
        thetas = run @ leap + push
        if len(run) < 2048 and done + 1 == len(run):
            run, leap, push = np.vstack([run, thetas]), leap @ leap, push @ leap + push
        else:
            run = thetas
        values, gradients = objective.value_and_gradient(thetas)
        shown = watched.value_and_gradient(thetas)[0] if watched else values
        if controls.tolerance is None:
            stop = np.linalg.norm(gradients, axis=1) <= objective.small_gradient
        else:
            stop = np.abs(np.diff(shown, prepend=history[-1][-1])) < controls.tolerance
        stop |= ~np.isfinite(values) | (np.arange(done + 1, done + 1 + len(thetas)) >= most)
        last = int(stop.argmax()) if stop.any() else len(thetas) - 1
        history.append(shown[: last + 1])
        done += last + 1
        if stop.any():
            # With a stable step the objective never rises.
            after = objective.value_and_gradient(thetas[last] - rate * gradients[last])[0]
            stable = after <= values[last] + 1e-9 * first and values[last] <= first * (1 + 1e-9)
            return Descent(thetas[last] if stable else np.full(size, np.nan), np.concatenate(history))


class _Stop(Exception):  # TNC cannot be stopped by StopIteration, and has no limit on iterations
    pass


def _scipy(method: str, options: dict[str, Any], objective: Objective, controls: Controls) -> Descent:
    from scipy.optimize import minimize

    start, most = controls.start, controls.max_iterations
    first = float(objective.value_and_gradient(start)[0])
    if not (first > 0 and np.isfinite(first * objective.curvature)):
        return Descent(start if first == 0 else start * np.nan, np.array([first]))
    unit = np.sqrt(first / objective.curvature)  # SciPy sees a problem of size 1, whatever the data's units
    latest, history = [start], [first]

    def scaled(moved: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective.value_and_gradient(start + unit * moved)
        return float(value) / first, gradient * (unit / first)

    def record(moved: np.ndarray) -> None:
        latest[0] = start + unit * moved
        history.append(float(objective.value_and_gradient(latest[0])[0]))
        # Past the objective's own rounding, a line search only wastes evaluations.
        if len(history) > most or abs(history[-1] - history[-2]) < (controls.tolerance or 1e-14 * history[-1]):
            raise _Stop

    with contextlib.suppress(_Stop), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a line search that gives up shows as `converged: false`
        options = options | {"gtol": objective.small_gradient * unit / first}
        minimize(scaled, np.zeros(len(start)), jac=True, method=method, callback=record, options=options)
    return Descent(latest[0], np.array(history))


_NO_LIMIT = 2**30
OPTIMIZERS: dict[str, Callable[[Objective, Controls], Descent]] = {
    "gd": gradient_descent,
    # TNC finds curvature by differences of gradients. Ours are linear, so a long difference is the more accurate.
    "tnc": partial(_scipy, "TNC", {"maxfun": _NO_LIMIT, "ftol": 0, "xtol": 0, "maxCGit": 100, "accuracy": 1e-3}),
    "lbfgs": partial(_scipy, "L-BFGS-B", {"maxfun": _NO_LIMIT, "maxiter": _NO_LIMIT, "ftol": 0}),
    "bfgs": partial(_scipy, "BFGS", {"maxiter": _NO_LIMIT}),
    "cg": partial(_scipy, "CG", {"maxiter": _NO_LIMIT}),
}
