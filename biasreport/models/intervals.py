"""Intervals around a stored model's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from biasreport.models.pipeline import Pipeline
from biasreport.results import NoiseCurve, Spread

LEVEL = 0.95

Kind = Literal["observation", "curve"]


@dataclass(frozen=True)
class Intervals:
    """Predicts with bounds."""

    pipeline: Pipeline
    spread: Spread | None

    def predict(
        self, x: np.ndarray, weight: np.ndarray | None = None, level: float = LEVEL, kind: Kind = "observation"
    ) -> np.ndarray:
        """Takes (features, rows) to (3, rows): the prediction and its bounds, each NaN where there is none."""
        middle = self.pipeline.predict_as_fitted(x)[0]
        response = self.pipeline.response
        kind = "curve" if response.is_probability else kind
        reach = np.array(self._reach(x, middle, weight, level, kind))
        if kind == "curve":
            bounds = response.mean(middle + reach)
        else:
            bounds = response.unstabilised(response.centre(middle) + reach)
        rows = np.vstack([response.mean(middle[None]), bounds])
        if self.spread and self.spread.lowest is not None and kind == "observation":
            rows[1] = np.where(rows[0] > self.spread.lowest, np.maximum(rows[1], self.spread.lowest), rows[1])
        if not self.pipeline.encoder.transform.fills_gaps:
            rows[:, self.pipeline.encoder.has_gaps(x)] = np.nan
        return rows

    def is_outside(self, x: np.ndarray) -> np.ndarray:
        """Flags the rows beyond the training range. A time is within it as far ahead as errors were measured."""
        if widening := self.spread and self.spread.widening:
            position, x = self.pipeline.encoder.features.index(widening.time), x.copy()
            is_measured = x[position] <= widening.last_time + widening.reach
            x[position, is_measured] = np.minimum(x[position, is_measured], widening.last_time)
        return self.pipeline.encoder.is_outside(x)

    def noise_variance(self, x: np.ndarray, middle: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        """The variance of a new observation around the true curve. A row without a weight has the mean weight."""
        variance = self._spread.variance * noise_factors(self._spread.noise_curves, self.pipeline, x, middle) ** 2
        if widening := self._spread.widening:
            distance = x[self.pipeline.encoder.features.index(widening.time)] - widening.last_time
            distance = np.nan_to_num(distance, nan=widening.reach)
            variance *= 1 + widening.rate * np.maximum(distance, widening.nearest)
        if weight is not None and self._spread.mean_weight is not None:
            variance /= np.where(weight > 0, weight / self._spread.mean_weight, 1)
        return variance

    def curve_variance(self, x: np.ndarray, middle: np.ndarray) -> np.ndarray:
        """The variance of the prediction itself."""
        leverage = self.pipeline.leverage(x)
        if leverage is None:
            leverage = np.array(self._spread.leverage)
        return leverage * self.noise_variance(x, middle, None)

    def student(self, share: float) -> float:
        """The quantile of Student's t, on the noise's degrees of freedom."""
        return float(scipy.special.stdtrit(self._spread.degrees_of_freedom, share))

    @property
    def _spread(self) -> Spread:
        """Only `predict` and `is_outside` work for a model that has none."""
        assert self.spread is not None
        return self.spread

    def _reach(
        self, x: np.ndarray, middle: np.ndarray, weight: np.ndarray | None, level: float, kind: Kind
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far the bounds lie from the prediction: on the scale that was fitted, or on that of the noise."""
        if self.spread is None or (kind == "curve" and not self._knows_its_own_variance(x)):
            return middle * np.nan, middle * np.nan
        hidden_variance = self._hidden_variance(x)
        variance = self.curve_variance(x, middle) + hidden_variance
        if kind == "observation":
            variance = variance * self.pipeline.response.variance(middle) + self.noise_variance(x, middle, weight)
            hidden_variance = hidden_variance * self.pipeline.response.variance(middle)
        tail = (1 + level) / 2
        student, deviation = self.student(tail), np.sqrt(variance)
        if kind == "curve" or not self._spread.quantiles:
            return -student * deviation, student * deviation
        score = float(scipy.special.ndtri(tail))
        hidden_share = hidden_variance / np.where(hidden_variance > 0, variance, 1)  # that part lacks the noise's skew
        below = (1 - hidden_share) * self._quantile(-score) - hidden_share * student
        above = (1 - hidden_share) * self._quantile(score) + hidden_share * student
        return below * deviation, above * deviation

    def _knows_its_own_variance(self, x: np.ndarray) -> bool:
        return self._spread.leverage > 0 or self.pipeline.leverage(x[:, :1]) is not None

    def _quantile(self, score: float) -> float:
        """Beyond the stored scores, the tail goes on as it ended."""
        scores, quantiles = self._spread.scores, self._spread.quantiles
        right = int(np.clip(np.searchsorted(scores, score), 1, len(scores) - 1))
        slope = (quantiles[right] - quantiles[right - 1]) / (scores[right] - scores[right - 1])
        return quantiles[right] + slope * (score - scores[right])

    def _hidden_variance(self, x: np.ndarray) -> np.ndarray:
        """What gaps, and levels that the model never saw, add to each row."""
        encoder, variance = self.pipeline.encoder, np.zeros(x.shape[1])
        for n, each in enumerate(encoder.transform.inputs):
            if added := self._spread.gap_variances.get(each.name):
                variance += added * np.isnan(x[encoder.positions[n]])
            if added := self._spread.level_variances.get(each.name):
                variance += added * encoder.is_unknown_level(n, x)
        return variance


def noise_axes(pipeline: Pipeline, x: np.ndarray, middle: np.ndarray) -> dict[str | None, np.ndarray]:
    """What the noise's size may depend on: the prediction, under None, and each feature as the model takes it."""
    names = [each.name for each in pipeline.encoder.transform.inputs]
    return {None: middle, **dict(zip(names, pipeline.encoder.encode(x), strict=False))}


def noise_factors(curves: Sequence[NoiseCurve], pipeline: Pipeline, x: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """The size of each row's noise, over that of the average row."""
    factors = np.ones(len(middle))
    if curves:
        along = noise_axes(pipeline, x, middle)
        for curve in curves:
            factors *= np.exp(np.nan_to_num(np.interp(along[curve.feature], curve.x, np.log(curve.factors))))
    return factors
