"""Fitted models with their transform: from features as they were read, to predictions in the target's units."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from biasreport.models.family import Predictor, in_batches
from biasreport.models.response import Response
from biasreport.transforms.encoder import Encoder


@dataclass(frozen=True)
class Pipeline:
    """An encoder, a predictor, and the response that takes its values to the target's units."""

    encoder: Encoder
    predictor: Predictor
    response: Response

    def only(self, model: int) -> "Pipeline":
        """One of its models."""
        return Pipeline(self.encoder, self.predictor.only(model), self.response.only(model))

    def predict(self, x: np.ndarray) -> np.ndarray:
        """(features, rows) to (models, rows)."""
        return self.response.mean(self.predict_as_fitted(x))

    def predict_as_fitted(self, x: np.ndarray) -> np.ndarray:
        """The same, on the scale that was fitted."""
        batches = in_batches(x.shape[1], self.predictor.width)
        apply = partial(self.encoder.apply, self.predictor.predict, continuation=self.response.continuation)
        return np.hstack([apply(x[:, rows]) for rows in batches])

    def leverage(self, x: np.ndarray) -> np.ndarray | None:
        """Each prediction's variance over the noise's, if its one model knows that."""
        if self.predictor.error_directions(self.encoder.encode(x[:, :1])) is None:
            return None

        def directions(columns: np.ndarray) -> np.ndarray:
            return np.asarray(self.predictor.error_directions(columns))

        batches = in_batches(x.shape[1], 2 * self.predictor.width)
        return np.hstack([np.square(self.encoder.apply(directions, x[:, rows])).sum(axis=0) for rows in batches])
