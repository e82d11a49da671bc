"""What a model expects after its last training time: each series' recent level, and a share of its recent slope.

A family sees the time as one more feature, so that the trend is not taken for another feature's effect. No family is
asked about a later time, where trees would go flat and a polynomial wild. It is held at the last one instead.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasreport.data.rows.hashing import key_hashes, places_among
from biasreport.models.examples import Examples
from biasreport.results.transform import StoredOutlook
from biasreport.transforms.encoder import Encoder

SLOPE_HALF_LIFE = 0.06  # of the span, added to the level's: a slope needs more rows
HALF_LIVES_KEPT = 5  # of the slope's. An older row would count for under 4% of a new one


@dataclass(frozen=True)
class Outlook:
    """A level and a slope for each model and series. The last column is for a series that is new."""

    time: str
    last_time: float
    series: tuple[str, ...]
    keys: np.ndarray  # (series' inputs, series), in the order of their hashes
    levels: np.ndarray  # (models, series + 1)
    slopes: np.ndarray

    @classmethod
    def load(cls, stored: StoredOutlook, encoder: Encoder) -> Self:
        """Reads a record. Raises ValueError if its numbers do not fit each other, or the model's features."""
        are_inputs = {stored.time, *stored.series} <= {each.name for each in encoder.transform.inputs}
        if not are_inputs or not len(stored.levels) == len(stored.slopes) == len(stored.keys) + 1:
            raise ValueError("its recent levels do not fit its series")
        keys = np.array(stored.keys).reshape(len(stored.keys), len(stored.series)).T
        if not np.array_equal(key_hashes(keys), np.unique(key_hashes(keys))):
            raise ValueError("its series are out of order")
        levels, slopes = np.array([stored.levels]), np.array([stored.slopes])
        return cls(stored.time, stored.last_time, stored.series, keys, levels, slopes)

    def stored(self) -> StoredOutlook:
        """The outlook of its one model, as a record."""
        return StoredOutlook(
            time=self.time,
            last_time=self.last_time,
            series=self.series,
            keys=self.keys.T.tolist(),
            levels=self.levels[0].tolist(),
            slopes=self.slopes[0].tolist(),
        )

    def only(self, model: int) -> Self:
        """The outlook of one of the models."""
        return replace(self, levels=self.levels[[model]], slopes=self.slopes[[model]])

    def held_back(self, encoder: Encoder, x: np.ndarray) -> np.ndarray:
        """Gives the same rows, with no time after the last training time."""
        position, held = encoder.features.index(self.time), x.copy()
        held[position] = np.minimum(x[position], self.last_time)
        return held

    def ahead(self, encoder: Encoder, x: np.ndarray) -> np.ndarray:
        """What is added to each row, as (models, rows). It is NaN for a row without a time."""
        distance = x[encoder.features.index(self.time)] - self.last_time
        if (distance <= 0).all():
            return np.zeros((len(self.levels), len(distance)))
        series = places_among(key_hashes(self.keys), key_hashes(_keys_of(encoder, self.series, x)))
        return np.where(distance <= 0, 0, self.levels[:, series] + self.slopes[:, series] * distance)


def _keys_of(encoder: Encoder, series: tuple[str, ...], x: np.ndarray) -> np.ndarray:
    """Levels are told apart as the model tells them apart."""
    names = [each.name for each in encoder.transform.inputs]
    return np.nan_to_num(encoder.encode(x)[[names.index(name) for name in series]]) if series else x[:0]


@dataclass(frozen=True)
class OutlookRecipe:
    """How an outlook is learned. `trend` and `half_life` are the experiment's keys."""

    time: str
    series: tuple[str, ...]
    trend: float
    half_life: float
    fewest_rows: int  # that must stand behind a series' own level

    def learn(self, training: Examples, encoder: Encoder, predict: Callable[[np.ndarray], np.ndarray]) -> Outlook:
        """Learns from the recent residuals. `predict` takes rows to the family's values, as (models, rows)."""
        rows, position = training.part.gathered, encoder.features.index(self.time)
        last_time = float(rows.x[position].max())
        span = last_time - rows.x[position].min() or 1
        rows = rows.take(last_time - rows.x[position] <= HALF_LIVES_KEPT * (self.half_life + SLOPE_HALF_LIFE) * span)
        age = last_time - rows.x[position]
        names = tuple(each.name for each in encoder.transform.inputs if each.name in self.series)
        keys = _keys_of(encoder, names, rows.x)
        _, first_row, series = np.unique(key_hashes(keys), return_index=True, return_inverse=True)
        response, fitted = training.response, predict(rows.x)
        weight = rows.weights(training.part.pool.weight_unit) * response.variance(fitted).mean(axis=0)

        def recent(half_life: float) -> _Series:
            return _Series(series, weight * 0.5 ** (age / span / half_life))

        residuals = response.working(rows.y, fitted) - fitted
        latest = recent(self.half_life)
        information = latest.total_weights / rows.y.min(where=rows.y > 0, initial=np.inf)
        levels = response.to_its_end(latest.means(residuals, self.fewest_rows), information)
        slopes = np.zeros_like(levels)
        if self.trend:
            at_last_time = rows.x.copy()
            at_last_time[position] = last_time
            with_trend = response.working(rows.y, fitted + levels[:, series]) - predict(at_last_time)
            slopes = self.trend * recent(self.half_life + SLOPE_HALF_LIFE).slopes(-age, with_trend, self.fewest_rows)
        is_named = np.bincount(series) >= self.fewest_rows  # a key may be one row's own number
        kept = np.append(is_named, True)
        return Outlook(self.time, last_time, names, keys[:, first_row[is_named]], levels[:, kept], slopes[:, kept])


@dataclass(frozen=True)
class _Series:
    """Weighted rows, each of some series. Values are (models, rows), and answers (models, series + all together)."""

    of_row: np.ndarray
    weight: np.ndarray

    def means(self, values: np.ndarray, fewest_rows: int) -> np.ndarray:
        """Each series' weighted mean. One of too few rows gets the mean of all."""
        return self._of_enough_rows(self._sums(values) / self.total_weights, fewest_rows)

    def slopes(self, time: np.ndarray, values: np.ndarray, fewest_rows: int) -> np.ndarray:
        """Least squares within each series. A typical series' slope is drawn halfway to that of all."""
        centred = time - self.means(time[None], 1)[0, self.of_row]
        products, squares = self._sums(values * centred), self._sums(centred[None] ** 2)
        typical_products, typical_squares = products[:, :-1].mean(axis=1, keepdims=True), squares[:, :-1].mean()
        return self._of_enough_rows((products + typical_products) / (squares + typical_squares), fewest_rows)

    @property
    def total_weights(self) -> np.ndarray:
        """The weight of each series, and of all."""
        return self._sums(np.ones((1, len(self.weight))))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.array([np.bincount(self.of_row, each * self.weight) for each in values])
        return np.column_stack([sums, sums.sum(axis=1)])

    def _of_enough_rows(self, answers: np.ndarray, fewest_rows: int) -> np.ndarray:
        """Gives a series of too few rows the answer of all. Rows count by their weights, against its heaviest."""
        heaviest = np.zeros(answers.shape[1] - 1)
        np.maximum.at(heaviest, self.of_row, self.weight)
        rows = self.total_weights / np.append(heaviest, heaviest.max())
        answers = np.where(rows >= fewest_rows, answers, np.nan)
        return np.nan_to_num(np.where(np.isnan(answers), answers[:, -1:], answers))
