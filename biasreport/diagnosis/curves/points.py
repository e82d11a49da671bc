"""The points that figures draw. Their rows are a thinned sample, which does not grow with the table."""

import math

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.results import Feature, Histogram, Points
from biasreport.validation.study import Study

MOST_TRAINING_POINTS = 400
MOST_OTHER_POINTS = 133  # of validation rows, and of test rows
DRAWN_DIGITS = 6
FEWEST_BARS, MOST_BARS = 5, 30
SAFE_SIZE = 1e290  # rounding could overflow beyond this, or below its reciprocal
CONSTANT = 1e-12  # of the largest target: a smaller range has no bars


def rounded(values: np.ndarray) -> list[float]:
    """Rounds to six digits of a typical deviation, which no figure can tell from exact."""
    finite = np.sort(values[np.isfinite(values)])
    spread = float(np.sort(np.abs(finite - finite[len(finite) // 2]))[len(finite) // 2]) if len(finite) else 0
    if not 1 / SAFE_SIZE < spread < SAFE_SIZE:
        return values.tolist()
    digits = DRAWN_DIGITS - 1 - math.floor(math.log10(spread))
    with np.errstate(over="ignore", invalid="ignore"):
        short = values.round(digits)
    return np.where(np.isfinite(short), short, values).tolist()


def spaced(feature: Feature, low: float, high: float, count: int) -> np.ndarray:
    """Values that lie evenly along the feature's axis, which may be logarithmic."""
    return np.geomspace(low, high, count) if feature.log and low > 0 else np.linspace(low, high, count)


def shown_rows(dataset: Dataset) -> PlacedRows:
    """Picks the rows to draw. Each part is thinned alone, so that test rows have no say in the training rows shown."""
    sample, plan = dataset.profile.sample, dataset.plan
    parts = [
        (plan.final, MOST_TRAINING_POINTS),
        (~plan.final & ~plan.test, MOST_OTHER_POINTS),
        (plan.test, MOST_OTHER_POINTS),
    ]
    kept = []
    for units, most in parts:
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(units[sample.unit]))
        kept.append(np.sort(shuffled[:most]))
    return sample.take(np.concatenate(kept))


def points_of(dataset: Dataset, study: Study, rows: PlacedRows) -> Points:
    """The shown rows, as the results store them."""
    plan, only = dataset.plan, study.features.only_number
    part = np.where(plan.test, "test", np.where(plan.final, "train", "validation"))[rows.unit]
    plane = [rounded(rows.x[each.position]) for each in study.plane]
    return Points(part=part.tolist(), x=rounded(rows.x[only.position]) if only else [], y=rounded(rows.y), plane=plane)


def histogram_of(study: Study) -> Histogram | None:
    """Counts the training targets in bars, where no single feature can show them."""
    y = study.splits.final.sample.y
    if study.features.only_number or study.target.is_yes_no or np.ptp(y) <= CONSTANT * np.abs(y).max():
        return None
    counts, edges = np.histogram(y, int(np.clip(np.sqrt(len(y)), FEWEST_BARS, MOST_BARS)))
    shares = (counts / len(y)).round(5)
    return Histogram(edges=edges.tolist(), shares=shares.tolist(), of_a_sample=not study.splits.final.is_in_memory)
