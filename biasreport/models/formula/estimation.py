"""The fit from some starting values, and what to tell the user when there is none."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from biasreport.errors import InputError
from biasreport.formulas.operations import COMPARISONS, EXTREMES
from biasreport.formulas.tree import Operation, walk
from biasreport.models.formula.solver import CLOSE, SINGULAR, Estimate, descend, from_nearby, polished
from biasreport.text import listed, number

KEY = ("parameters",)
STATIONARY = 1e-4  # of the residuals: at a minimum, no step could remove more
# Where a descent ends short of a minimum, this share of the largest effect counts as none.
FAINT = 1e-6
INVOLVED = 1e-3  # of a direction that the rows leave open
NEARLY = 0.01  # of the residuals: what may be left to remove, where no step succeeds
CANCELLATION = 1e7  # how far terms that cancel may magnify rounding
CORNERS = {"abs", *EXTREMES, *COMPARISONS}
FEW_STEPS = 20


def estimate_from(start: Estimate, most_steps: int) -> Estimate:
    """Fits from one start. Raises InputError unless it ends at a minimum where the rows settle every parameter."""
    return _settled([_finished(each, most_steps) for each in _descents(start, most_steps)], start)


def estimate_near(starts: list[Estimate], most_steps: int) -> Estimate:
    """Does the same from starts that a search has found, for each of which one descent is enough."""
    return _settled([_finished(from_nearby(each, most_steps), most_steps) for each in starts], starts[0])


def _settled(ends: list[Estimate], start: Estimate) -> Estimate:
    lowest = min(ends, key=lambda each: each.misfit)
    # Of equals the first, since two terms that could swap places should stay where they started.
    for estimate in ends:
        if estimate.is_as_low_as(lowest) and not _complaint_about(estimate, start):
            return estimate
    raise InputError(str(_complaint_about(lowest, start)), KEY)


def _descents(start: Estimate, most_steps: int) -> Iterator[Estimate]:
    """Two ways down from one start. Each finds minima that the other misses."""
    sizes = np.abs(start.parameters)
    yield descend(start, most_steps, np.where(sizes > 0, sizes, start.natural_units))
    yield descend(descend(start, FEW_STEPS, _are_linear(start) * start.natural_units), most_steps)


def _are_linear(start: Estimate) -> np.ndarray:
    """Flags the parameters, such as a height or an offset, whose own value does not change their effect."""
    moved = start.parameters + np.diag(1 + np.abs(start.parameters))
    slopes = [Estimate(start.problem, parameters).jacobian[n] for n, parameters in enumerate(moved)]
    return np.asarray(np.isclose(slopes, start.jacobian, rtol=CLOSE, atol=0).all(axis=1))


def _finished(estimate: Estimate, most_steps: int) -> Estimate:
    """Takes a descent that has ended on to the very minimum, if there is one."""
    # The units that suit a far start are too coarse near the minimum, so a descent begins again with finer ones.
    while estimate.converged and estimate.steps < most_steps:
        before, estimate = estimate, descend(estimate, most_steps - estimate.steps)
        if before.is_as_low_as(estimate):
            break
    if estimate.is_within(STATIONARY):
        return polished(estimate)
    if estimate.converged and _has_corners(estimate):
        # At a corner, as of max(x - b, 0), every step that moves b fails. With b held, the others may still gain.
        for is_held in np.eye(len(estimate.parameters), dtype=bool):
            estimate = descend(estimate, FEW_STEPS, ~is_held * estimate.natural_units)
        return replace(estimate, converged=True)
    return estimate


def _has_corners(estimate: Estimate) -> bool:
    parts = walk(estimate.problem.curve.formula.tree)
    return any(isinstance(part, Operation) and part.name in CORNERS for part in parts)


def _complaint_about(estimate: Estimate, start: Estimate) -> str | None:
    """Why this is no fit, and what to do. None if it is one."""
    names = np.array(estimate.problem.curve.parameters)
    reached = listed(f"{name} = {number(value)}" for name, value in zip(names, estimate.parameters, strict=True))
    is_minimum = estimate.is_within(STATIONARY)
    sizes = np.maximum(np.abs(estimate.parameters), np.abs(start.parameters))
    is_faint = (sizes > 0) & (estimate.sensitivities * sizes < FAINT * estimate.misfit)
    idle = names[(estimate.sensitivities == 0) | (is_faint & (not is_minimum))]
    if len(idle):
        return (
            f"at {reached}, the curve does not depend on {listed(idle)}, so the data cannot settle that. "
            "Start from values that put the curve near the data, or take it out of the formula"
        )
    tangent = estimate.free_tangent
    is_open = tangent.sizes <= (SINGULAR if is_minimum else FAINT) * tangent.sizes.max(initial=0)
    if is_open.any() and estimate.converged:
        alike = names[np.linalg.norm(tangent.directions[:, is_open], axis=1) > INVOLVED]
        return (
            f"the data cannot tell {listed(alike)} apart: at {reached}, a change in one is undone by the others. "
            "Write a number in place of one of them, or start from other values"
        )
    if not is_minimum and _is_at_edge(estimate, sizes):
        return (
            f"the fit did not converge: it stopped at {reached}, beyond which the formula is undefined on some row. "
            "Start from other values, or keep the formula defined, as in sqrt(max(x - b, 0))"
        )
    if not estimate.converged:
        return (
            f"the fit did not converge in {estimate.steps:,} steps, and had reached {reached}. "
            "Start from values that put the curve nearer the data. If one runs off towards 0 or infinity, "
            "the data do not show that part of the curve: use a formula without it"
        )
    if not _may_stall(estimate):
        return (
            f"the fit did not converge: it stalled at {reached}, short of a minimum. "
            "Start from values that put the curve nearer the data"
        )
    return None


def _may_stall(estimate: Estimate) -> bool:
    """Whether a corner, or the formula's own rounding, explains why no step gains."""
    excusable = NEARLY * estimate.misfit + CANCELLATION * estimate.problem.rounding
    return _has_corners(estimate) or estimate.removable <= excusable


def _is_at_edge(estimate: Estimate, sizes: np.ndarray) -> bool:
    nudges = np.diag(CLOSE * sizes)
    return any(estimate.problem.at(estimate.parameters + nudge).misfit == np.inf for nudge in [*nudges, *-nudges])
