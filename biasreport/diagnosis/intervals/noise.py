"""How the size of the noise changes along the prediction and the features."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from biasreport.diagnosis.statistics import dependence, evenly_spaced, ranks, smooth_shapes
from biasreport.results import NoiseCurve
from biasreport.transforms.privacy import Privacy

MOST_CURVES = 4
TESTED_SHAPES = 4
MOST_TESTED_ROWS = 3000
MOST_LEVELS = 12
ROWS_PER_KNOT = 120
FEWEST_KNOTS, MOST_KNOTS = 2, 8
WILDEST = 5  # times the expected size: a larger error counts as this, so that one typo cannot bend a curve
DAMPING = 2  # in rows: how strongly each factor is drawn to 1
STEPS = 12
FIFTHS = (0.2, 0.4, 0.6, 0.8)
FEWEST_COMPARED_ROWS = 10
GROWING = 0.5**0.5  # the rank correlation at which the prediction explains half of how the noise varies

Along = str | None  # a feature, or None for the prediction


@dataclass(frozen=True)
class NoiseShape:
    """Curves whose product gives each error's expected size, against that of the average one."""

    curves: list[NoiseCurve]
    factors: np.ndarray  # for each row
    p_value: float  # of the first curve, against even noise
    contrast: float = 1  # along the first curve, the largest mean size of the errors over the smallest
    grows: bool = False  # with the prediction, more than it does anything else


def noise_shape(
    errors: np.ndarray,
    along: Mapping[Along, np.ndarray],
    categories: Collection[Along],
    block: np.ndarray,
    level: float,
    privacy: Privacy,
) -> NoiseShape:
    """Adds one curve at a time, while the size of the errors depends on something at this level of significance."""
    sizes, factors = np.abs(errors), np.ones(len(errors))
    tested = evenly_spaced(len(errors), MOST_TESTED_ROWS)
    block = np.unique(block[tested], return_inverse=True)[1]
    usable = {name: x for name, x in along.items() if name not in categories or x.max() < MOST_LEVELS}
    shapes = {name: smooth_shapes(x[tested], TESTED_SHAPES) for name, x in usable.items()}
    knots: dict[Along, np.ndarray] = {}
    curves: list[NoiseCurve] = []
    first_p_value = 1.0
    while shapes and len(knots) < MOST_CURVES and sizes.any():
        ranked = ranks((sizes / factors)[tested])
        tests = {name: dependence(own, ranked, block) for name, own in shapes.items()}
        name = min(tests, key=lambda name: (tests[name][1], -tests[name][0]))
        if (p_value := tests[name][1] * len(tests)) >= level:
            break
        first_p_value = first_p_value if knots else p_value
        knots[name] = np.unique(along[name]) if name in categories else _knots(along[name], privacy)
        del shapes[name]
        curves, factors = _fit(sizes, along, knots)
    if not curves:
        return NoiseShape(curves, factors, first_p_value)
    first = curves[0].feature
    contrast = _contrast(sizes, along[first], is_category=first in categories)
    grows = np.corrcoef(ranks(factors), ranks(along[None]))[0, 1] > GROWING
    return NoiseShape(curves, factors, first_p_value, contrast, bool(grows))


def _contrast(sizes: np.ndarray, along: np.ndarray, *, is_category: bool) -> float:
    """The largest mean size over the smallest, among levels or fifths of the rows, as a reader could count it."""
    part = along if is_category else np.searchsorted(np.nanquantile(along, FIFTHS), along)
    _, index, counts = np.unique(part, return_inverse=True, return_counts=True)
    means = (np.bincount(index, sizes) / counts)[counts >= min(FEWEST_COMPARED_ROWS, np.median(counts))]
    return float(means.max() / means.min()) if means.min() else np.inf


def _knots(values: np.ndarray, privacy: Privacy) -> np.ndarray:
    values = values[~np.isnan(values)]
    count = int(np.clip(len(values) / ROWS_PER_KNOT + FEWEST_KNOTS, FEWEST_KNOTS, MOST_KNOTS))
    knots = np.quantile(values, np.linspace(0, 1, count))
    return np.unique(privacy.rounded(knots, knots[0], knots[-1]))


def _fit(
    sizes: np.ndarray, along: Mapping[Along, np.ndarray], knots: Mapping[Along, np.ndarray]
) -> tuple[list[NoiseCurve], np.ndarray]:
    """A gamma regression of the errors' sizes, whose logarithm is straight between the knots."""
    hats = [np.interp(along[name], own, peak) for name, own in knots.items() for peak in np.eye(len(own))]
    design = np.nan_to_num(hats)
    curvature = design @ design.T + DAMPING * np.eye(len(design))
    sizes, logs = sizes / sizes.mean(), np.zeros(len(design))
    for _ in range(STEPS):
        excess = np.minimum(sizes / np.exp(logs @ design), WILDEST) - 1
        logs += np.clip(np.linalg.solve(curvature, design @ excess - DAMPING * logs), -1, 1)
    by_curve = np.split(np.exp(logs), np.cumsum([len(own) for own in knots.values()])[:-1])
    curves = [
        NoiseCurve(feature=name, x=own.tolist(), factors=factors.tolist())
        for (name, own), factors in zip(knots.items(), by_curve, strict=True)
    ]
    return curves, np.exp(logs @ design)
