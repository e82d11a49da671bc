"""Whether the noise grows with the standards' values, and which weights would even it out."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from biasreport.formulas.tokens import written_name
from biasreport.models.pipeline import Pipeline
from biasreport.validation.standards import Standards

POWERS = (1, 2)
# Twice the log of a likelihood ratio. Weights that are right are beaten by this much with a chance of 1% at most.
CLEARLY_LIKELIER = 5.41
COST_OF_A_SHIFT = 2  # likewise: Akaike's price for one more parameter
SHIFT_DIGITS = (1, 1.5, 2, 3, 5, 7)  # in each decade
MOST_SHIFT_DECADES = 6
FEWEST_REPEATED_STANDARDS = 3
FEWEST_SPARE_ROWS = 3


def better_weights(standards: Standards, final: Pipeline) -> str | None:
    """A formula, 1/x or 1/x², if the noise is clearly likelier with it than with the weights that the rows have.

    Where the noise has a floor, x is shifted by a round number. A blank always needs that.
    """
    likelihood = _likelihood(standards, final)
    if likelihood is None or standards.values[0] < 0:
        return None

    def merit(choice: tuple[int, float]) -> float:
        power, shift = choice
        weight = ((standards.x + shift) / standards.values[-1]) ** -power
        return likelihood(weight) - COST_OF_A_SHIFT * bool(shift)

    power, shift = max([(0, 0.0), *product(POWERS, _shifts(standards.values))], key=merit)
    if not power or not merit((power, shift)) - likelihood(standards.weight) > CLEARLY_LIKELIER:
        return None
    name = written_name(final.encoder.transform.inputs[0].name)
    base = f"({name} + {shift:g})" if shift else name
    return f"1 / {base}" if power == 1 else f"1 / {base}^{power}"


def _shifts(values: np.ndarray) -> list[float]:
    """From the decade of the lowest standard that is no blank, up to the highest standard."""
    first = math.floor(math.log10(values[values > 0][0]))
    decades = range(first, first + MOST_SHIFT_DECADES)
    shifts = [float(f"{digits}e{decade}") for decade in decades for digits in SHIFT_DIGITS]
    return [each for each in [0.0, *shifts] if each + values[0] > 0 and each < values[-1]]


def _likelihood(standards: Standards, final: Pipeline) -> Callable[[np.ndarray], float] | None:
    """Twice the log of the restricted likelihood of some weights, if there is any noise to judge them by."""
    if standards.target_is_known:
        return None
    if np.count_nonzero(np.bincount(standards.index) > 1) >= FEWEST_REPEATED_STANDARDS:
        return partial(_of_replicates, standards) if standards.scatter(standards.weight) > standards.rounding else None
    directions = standards.directions(final)
    residuals = standards.y - final.predict_as_fitted(standards.rows.x)[0]
    if directions is None or len(residuals) - len(directions) < FEWEST_SPARE_ROWS:
        return None
    if standards.weight @ residuals**2 <= standards.rounding:
        return None
    return partial(_of_residuals, directions[directions.any(axis=1)].T, residuals)  # one at its bound has none


def _of_replicates(standards: Standards, weight: np.ndarray) -> float:
    """The likelihood from the replicates' scatter, which does not depend on the curve being right."""
    fitted = np.log(standards.totals(weight)).sum()
    return float(np.log(weight).sum() - fitted - standards.repeats * np.log(standards.scatter(weight)))


def _of_residuals(directions: np.ndarray, residuals: np.ndarray, weight: np.ndarray) -> float:
    """The likelihood once the curve is fitted again, along the (rows, directions) in which its parameters move it."""
    root = np.sqrt(weight)
    basis, triangle = np.linalg.qr(directions * root[:, None])
    left = residuals * root - basis @ (basis.T @ (residuals * root))
    fitted = 2 * np.log(np.abs(triangle.diagonal())).sum()
    return float(np.log(weight).sum() - fitted - (len(residuals) - len(triangle)) * np.log(left @ left))
