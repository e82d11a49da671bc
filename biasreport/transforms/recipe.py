"""Learns a transform from training rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from biasreport.data.columns.spelling import level_code
from biasreport.results import Feature, Input, Transform
from biasreport.transforms.encoder import level_names, logged
from biasreport.transforms.logarithm import logarithm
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

    def code_of(self, level: int) -> float:
        """What stands in a row for the level at this position."""
        return level_code(self.feature.levels[level].name, case_sensitive=self.feature.case_sensitive)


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
    is_timed: bool = False  # then a fold's bounds get no margin, since later rows would have a say in it

    def learn(self, ranges: Mapping[str, TrainingRange], x: np.ndarray) -> Transform:
        """The final model's transform. x holds its training rows, or a sample of them."""
        taken = [ranges[name] for name in self.features if self.as_written or not ranges[name].feature.constant]
        learned = [self._category(seen) if seen.feature.levels else self._number(seen) for seen in taken]
        inputs = [each for each in learned if not each.levels or len(level_names(each)) > 1]
        filled = [n for n, each in enumerate(inputs) if self._is_filled(ranges[each.name])]
        medians = _medians(_sorted_values([inputs[n] for n in filled], ranges, x))
        for n, median in zip(filled, medians, strict=True):
            changes = {"fill": self._fill(inputs[n], median), "marks_gaps": ranges[inputs[n].name].has_gaps}
            inputs[n] = inputs[n].model_copy(update=changes)
        return Transform(inputs=tuple(inputs), fills_gaps=self.fills_gaps)

    def relearn(self, final: Transform, ranges: Mapping[str, TrainingRange], x: np.ndarray) -> Transform:
        """A fold's transform: it has the same columns, but fills and bounds from its own training rows x."""
        numbers = [each for each in final.inputs if not each.levels and (each.marks_gaps or each.bounds)]
        values = _sorted_values(numbers, ranges, x)
        spans = _spans(values, has_margin=not self.is_timed)
        relearned = {
            each.name: self._relearned(each, median, span)
            for each, median, span in zip(numbers, _medians(values), spans, strict=True)
        }
        inputs = tuple(relearned.get(each.name, each) for each in final.inputs)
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

    def _number(self, seen: TrainingRange) -> Input:
        log = seen.feature.name in self.logs and not self.as_written
        span = logarithm(np.array([seen.low, seen.high])) if log else (seen.low, seen.high)
        low, high = self.privacy.widened(*map(float, span))
        return Input(name=seen.feature.name, log=log, low=low, high=high, bounds=(low, high) if self.clamps else None)

    def _is_filled(self, seen: TrainingRange) -> bool:
        return self.fills_gaps and not seen.feature.levels and not (seen.has_gaps and self.keeps_gaps)

    def _fill(self, number: Input, median: float) -> float:
        return float(self.privacy.rounded(number.low if math.isnan(median) else median, number.low, number.high))

    def _relearned(self, final: Input, median: float, span: list[float]) -> Input:
        if math.isnan(median):  # these rows have only gaps
            return final
        if final.marks_gaps:
            final = final.model_copy(update={"fill": self._fill(final, median)})
        low, high = max(span[0], final.low), min(span[1], final.high)
        if final.bounds and low < high and (low, high) != final.bounds:
            final = final.model_copy(update={"bounds": (low, high)})
        return final


def _sorted_values(numbers: list[Input], ranges: Mapping[str, TrainingRange], x: np.ndarray) -> np.ndarray:
    """A row for each of these, after any logarithm, and with its gaps last."""
    values = x[[ranges[each.name].position for each in numbers]]
    logs = [n for n, each in enumerate(numbers) if each.log]
    values[logs] = logarithm(values[logs])
    return np.sort(values, axis=1)


def _medians(values: np.ndarray) -> list[float]:
    """The median of each sorted row. That of a row of gaps is NaN."""
    present = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    return np.take_along_axis(values, np.hstack([(present - 1) // 2, present // 2]), axis=1).mean(axis=1).tolist()


def _spans(values: np.ndarray, *, has_margin: bool) -> list[list[float]]:
    """The ends of each sorted row."""
    low, high = values[:, 0], np.fmax.reduce(values, axis=1)
    distinct = 1 + np.count_nonzero(values[:, 1:] > values[:, :-1], axis=1)
    margin = (high - low) * (MARGIN_SHARE + MARGIN_GAPS / distinct) * has_margin
    return np.column_stack([low - margin, high + margin]).tolist()


def simplified(transform: Transform, ranges: Mapping[str, TrainingRange]) -> Transform:
    """Drops the steps that change none but test rows. Models that then look alike share their summaries."""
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
