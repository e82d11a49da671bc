"""Learns a transform from training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from biasreport.results import Feature, Input, Transform
from biasreport.transforms.encoder import level_names, logged
from biasreport.transforms.privacy import Privacy

# A fold's range falls short of the final model's by a few gaps between values. Clamping there would only add error.
MARGIN_GAPS = 4
MARGIN_SHARE = 0.05


@dataclass(frozen=True)
class TrainingRange:
    """What all the rows show of one feature, whether or not they are in the sample."""

    feature: Feature
    position: int  # its row in x
    low: float  # on the final model's training rows
    high: float
    has_gaps: bool  # on those
    lowest: float  # on all but the test rows
    highest: float


@dataclass(frozen=True)
class Recipe:
    """Which features a model takes, and what is to be done to them."""

    features: tuple[str, ...]
    logs: frozenset[str]
    min_level_rows: int
    clamps: bool
    fills_gaps: bool
    keeps_gaps: bool  # the family takes a gap in a number as it is
    gathers_rows: bool  # the family needs its rows in memory
    privacy: Privacy
    as_written: bool = False  # no feature is logged or left out, and no level counts as another

    def learn(self, ranges: Mapping[str, TrainingRange], x: np.ndarray) -> Transform:
        """The final model's transform. x holds its training rows, or a sample of them."""
        inputs = []
        for name in self.features:
            seen = ranges[name]
            if seen.feature.constant and not self.as_written:
                continue
            learned = self._category(seen) if seen.feature.levels else self._number(seen, x[seen.position])
            if not learned.levels or len(level_names(learned)) > 1:
                inputs.append(learned)
        return Transform(inputs=tuple(inputs), fills_gaps=self.fills_gaps)

    def relearn(self, final: Transform, ranges: Mapping[str, TrainingRange], x: np.ndarray) -> Transform:
        """A fold's transform: it has the same columns, but fills and bounds from its own training rows x."""
        inputs = tuple(self._relearned(each, ranges[each.name], x) for each in final.inputs)
        return final if inputs == final.inputs else final.model_copy(update={"inputs": inputs})

    def _category(self, seen: TrainingRange) -> Input:
        usual, *rest = seen.feature.levels
        kept = [level.name for level in rest if self.as_written or level.rows >= self.min_level_rows]
        fewest_pooled = max(self.privacy.fewest_rows, self.min_level_rows)
        pools_others = self.as_written or seen.feature.unnamed_rows >= fewest_pooled
        category = Input(
            name=seen.feature.name,
            levels=(usual.name, *kept),
            case_sensitive=seen.feature.case_sensitive,
            pools_others=pools_others,
            marks_gaps=seen.has_gaps,
        )
        return category.model_copy(update={"fill": float(len(level_names(category)) - 1 if seen.has_gaps else 0)})

    def _number(self, seen: TrainingRange, values: np.ndarray) -> Input:
        number = Input(name=seen.feature.name, log=seen.feature.name in self.logs and not self.as_written)
        low, high = logged(number, np.array([seen.low, seen.high])).tolist()
        low, high = self.privacy.widened(low, high)
        number = number.model_copy(update={"low": low, "high": high, "bounds": (low, high) if self.clamps else None})
        if not self.fills_gaps or (seen.has_gaps and self.keeps_gaps):
            return number
        return number.model_copy(update={"fill": self._median(number, values), "marks_gaps": seen.has_gaps})

    def _relearned(self, final: Input, seen: TrainingRange, x: np.ndarray) -> Input:
        values = x[seen.position]
        if final.levels or np.isnan(values).all():
            return final
        if final.marks_gaps:
            final = final.model_copy(update={"fill": self._median(final, values)})
        if final.bounds:
            distinct = np.unique(logged(final, values[~np.isnan(values)]))
            margin = (distinct[-1] - distinct[0]) * (MARGIN_SHARE + MARGIN_GAPS / len(distinct))
            low, high = max(distinct[0] - margin, final.low), min(distinct[-1] + margin, final.high)
            if low < high:
                final = final.model_copy(update={"bounds": (float(low), float(high))})
        return final

    def _median(self, number: Input, values: np.ndarray) -> float:
        present = logged(number, values[~np.isnan(values)])
        median = float(np.median(present)) if len(present) else number.low
        return float(self.privacy.rounded(median, number.low, number.high))


def simplified(transform: Transform, ranges: Mapping[str, TrainingRange]) -> Transform:
    """Without the steps that change none but test rows. Models that then look alike share their summaries."""
    inputs = []
    for each in transform.inputs:
        seen = ranges[each.name]
        lowest, highest = logged(each, np.array([seen.lowest, seen.highest]))
        changes: dict[str, None] = {}
        if each.bounds and each.bounds[0] <= lowest and highest <= each.bounds[1]:
            changes["bounds"] = None
        if not each.levels and not seen.feature.gaps:
            changes["fill"] = None
        inputs.append(each.model_copy(update=changes))
    return Transform(inputs=tuple(inputs))
