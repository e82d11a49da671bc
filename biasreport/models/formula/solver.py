"""Nonlinear least squares, by SciPy's trust-region reflective method on exact derivatives."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from biasreport.models.formula.curve import ParametricCurve

EPS = np.finfo(float).eps
SINGULAR = 1e-12  # of the largest singular value
RESIDUAL_ROUNDING = 4 * EPS  # of the targets
COST_TOLERANCE = 1e-12  # a descent ends at a step that gains less than this share of the cost
CLOSE = 1e-6  # misfits that differ by less than this share are equal
POLISHING_STEPS = 30
NEARBY_STEPS = 15


@dataclass(frozen=True)
class LeastSquares:
    """A curve, and the rows to fit it to."""

    curve: ParametricCurve
    x: np.ndarray
    y: np.ndarray
    root_weight: np.ndarray  # its squares have a mean of 1
    lower: np.ndarray | float = -np.inf  # the parameters' bounds
    upper: np.ndarray | float = np.inf

    def at(self, parameters: np.ndarray, steps: int = 0) -> "Estimate":
        """The fit with these parameters, brought within their bounds."""
        return Estimate(self, np.clip(parameters, self.lower, self.upper), steps)

    @cached_property
    def rounding(self) -> float:
        """The length of residuals that are only rounding errors."""
        return RESIDUAL_ROUNDING * float(length(self.y * self.root_weight))


@dataclass(frozen=True)
class Tangent:
    """The singular value decomposition of a Jacobian, after each parameter's slopes are divided by its scale."""

    scales: np.ndarray
    directions: np.ndarray  # (parameters, directions)
    sizes: np.ndarray  # the largest first
    effects: np.ndarray  # (directions, rows)


@dataclass(frozen=True)
class Estimate:
    """Some values of the parameters, and how well they fit."""

    problem: LeastSquares
    parameters: np.ndarray
    steps: int = 0  # that were tried on the way here
    converged: bool = False

    @cached_property
    def residuals(self) -> np.ndarray:
        """The weighted residuals, which are not finite where the curve is undefined."""
        problem = self.problem
        return (problem.y - problem.curve.values(self.parameters, problem.x)) * problem.root_weight

    @cached_property
    def misfit(self) -> float:
        """The length of the residuals, which is infinite where the curve is undefined."""
        misfit = float(length(self.residuals))
        return misfit if misfit < np.inf else np.inf

    @cached_property
    def jacobian(self) -> np.ndarray:
        """The curve's weighted slopes, as (parameters, rows)."""
        return self.problem.curve.jacobian(self.parameters, self.problem.x) * self.problem.root_weight

    @cached_property
    def sensitivities(self) -> np.ndarray:
        """How far the curve moves for a unit of each parameter."""
        return length(self.jacobian)

    @cached_property
    def tangent(self) -> Tangent:
        """Decomposes the Jacobian, with each parameter's slopes scaled to a length of 1, so that no unit matters."""
        scales = np.where(self.sensitivities > 0, self.sensitivities, 1)
        return Tangent(scales, *np.linalg.svd(np.nan_to_num(self.jacobian / scales[:, None]), full_matrices=False))

    @cached_property
    def free_tangent(self) -> Tangent:
        """The same without the directions of parameters that a bound holds back."""
        is_free, tangent = ~self.is_at_bound, self.tangent
        if is_free.all():
            return tangent
        slopes = np.nan_to_num(self.jacobian / tangent.scales[:, None])[is_free]
        directions, sizes, effects = np.linalg.svd(slopes, full_matrices=False)
        return Tangent(tangent.scales, np.eye(len(is_free))[:, is_free] @ directions, sizes, effects)

    @property
    def natural_units(self) -> np.ndarray:
        """The change in each parameter that moves the curve by the misfit, or 1 where none does."""
        units = self.misfit / self.sensitivities
        return np.where(np.isfinite(units), units, 1)

    @property
    def room(self) -> np.ndarray:
        """The lowest and the highest change that each parameter's bounds allow, as (2, parameters)."""
        return np.array([self.problem.lower - self.parameters, self.problem.upper - self.parameters])

    @cached_property
    def gauss_newton_step(self) -> np.ndarray:
        """The best change in the parameters, within their bounds, if the curve were linear."""
        tangent = self.tangent
        is_real = tangent.sizes > SINGULAR * tangent.sizes[0]
        residuals = is_real * (tangent.effects @ self.residuals) / (self.misfit or 1)
        units = (self.misfit or 1) / tangent.scales
        free_step = units * (tangent.directions @ (residuals / np.where(is_real, tangent.sizes, 1)))
        if np.array_equal(free_step, np.clip(free_step, *self.room)):
            return free_step
        slopes = (tangent.directions * tangent.sizes).T
        return units * scipy.optimize.lsq_linear(slopes, residuals, self.room / units, method="bvls").x

    @cached_property
    def removable(self) -> float:
        """The length of the part of the residuals that such a step would remove."""
        return float(length(self.gauss_newton_step @ self.jacobian))

    @property
    def is_at_bound(self) -> np.ndarray:
        """Flags the parameters that a bound holds back: at it, the curve is no different."""
        distances = np.abs(self.room).min(axis=0)
        return np.isfinite(distances) & (distances * self.sensitivities <= CLOSE * self.misfit)

    @property
    def is_determined(self) -> bool:
        """Whether the rows settle every parameter here."""
        sizes = self.tangent.sizes
        return len(sizes) == len(self.parameters) and sizes[-1] > SINGULAR * sizes[0]

    def is_within(self, share: float) -> bool:
        """Whether a step could remove no more than this share of the residuals."""
        return self.removable <= share * self.misfit + self.problem.rounding

    def is_as_low_as(self, other: "Estimate") -> bool:
        """Whether its misfit is no higher, beyond rounding."""
        return self.misfit <= (1 + CLOSE) * other.misfit + self.problem.rounding


def length(vectors: np.ndarray) -> np.ndarray:
    """The Euclidean length along the last axis, also of numbers whose squares are too large or small for a float."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), np.finfo(float).tiny)
    return largest[..., 0] * np.sqrt(np.square(vectors / largest).sum(axis=-1))


def descend(start: Estimate, most_steps: int, units: np.ndarray | None = None) -> Estimate:
    """Goes downhill until nothing more can be gained, or the steps run out.

    Steps are measured in a unit for each parameter, and one whose unit is 0 is held. Without `units`, they are
    measured by how far each parameter moves the curve.
    """
    scaling = "jac" if units is None else 1
    units = start.natural_units if units is None else units
    is_free = units > 0
    if start.misfit == np.inf or start.is_within(CLOSE) or not is_free.any():
        return replace(start, converged=start.misfit < np.inf)

    # SciPy sees shifts from the start and residuals of length 1, whatever the data's units.
    def shifted(shifts: np.ndarray) -> Estimate:
        parameters = start.parameters.copy()
        parameters[is_free] += shifts * units[is_free]
        return start.problem.at(parameters)

    def errors(shifts: np.ndarray) -> np.ndarray:
        return -shifted(shifts).residuals / start.misfit

    def slopes(shifts: np.ndarray) -> np.ndarray:
        return np.nan_to_num(shifted(shifts).jacobian[is_free].T * (units[is_free] / start.misfit))

    found = scipy.optimize.least_squares(
        errors,
        np.zeros(is_free.sum()),
        slopes,
        bounds=start.room[:, is_free] / units[is_free],
        method="trf",
        x_scale=scaling,
        ftol=COST_TOLERANCE,
        xtol=EPS,
        gtol=None,
        max_nfev=most_steps,
    )
    return replace(shifted(found.x), steps=start.steps + found.nfev, converged=found.success)


def from_nearby(start: Estimate, most_steps: int) -> Estimate:
    """Near a minimum, a few Gauss–Newton steps reach it far sooner. From the first that fails, `descend` takes over."""
    estimate = start
    while estimate.steps < NEARBY_STEPS and estimate.misfit < np.inf and not estimate.is_within(CLOSE):
        moved = estimate.problem.at(estimate.parameters + estimate.gauss_newton_step, estimate.steps + 1)
        if not moved.misfit < estimate.misfit:
            break
        estimate = moved
    return descend(estimate, most_steps)


def polished(estimate: Estimate) -> Estimate:
    """Near the minimum the cost is too flat to show a gain, so Gauss–Newton steps find the last digits."""
    best = estimate
    for _ in range(POLISHING_STEPS):
        moved = best.problem.at(best.parameters + best.gauss_newton_step)
        if not (moved.is_as_low_as(estimate) and moved.removable < best.removable):
            break
        best = moved
    return replace(best, steps=estimate.steps, converged=estimate.converged)
