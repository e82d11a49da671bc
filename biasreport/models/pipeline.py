"""Fitted models with their transform: from features as they were read, to predictions in the target's units."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biasreport.models.family import Predictor, in_batches
from biasreport.models.outlook import Outlook
from biasreport.models.response import Response, response_of
from biasreport.results import Transform
from biasreport.transforms.encoder import Encoder

COPIES_OF_FEATURES = 4  # that a row takes even in the narrowest predictor


@dataclass(frozen=True)
class Pipeline:
    """An encoder, a predictor, and the response that takes its values to the target's units."""

    encoder: Encoder
    predictor: Predictor
    response: Response
    outlook: Outlook | None = None

    @classmethod
    def load(cls, encoder: Encoder, predictor: Predictor) -> "Pipeline":
        """That of a stored transform. Raises ValueError if it is damaged."""
        stored = encoder.transform.outlook
        outlook = Outlook.load(stored, encoder) if stored else None
        return cls(encoder, predictor, response_of(encoder.transform), outlook)

    def stored_transform(self, transform: Transform) -> Transform:
        """Adds to a transform what `load` reads back."""
        outlook = self.outlook and self.outlook.stored()
        return self.response.recorded_in(transform).model_copy(update={"outlook": outlook})

    @property
    def is_plain(self) -> bool:
        """Whether the predictor's own values are the predictions, so that its own costs are theirs."""
        return self.response.is_identity and self.outlook is None

    def only(self, model: int) -> "Pipeline":
        """One of its models."""
        outlook = self.outlook and self.outlook.only(model)
        return Pipeline(self.encoder, self.predictor.only(model), self.response.only(model), outlook)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """(features, rows) to (models, rows)."""
        return self.response.mean(self.predict_as_fitted(x))

    def predict_as_fitted(self, x: np.ndarray) -> np.ndarray:
        """The same, on the scale that was fitted."""
        if self.outlook:
            held = replace(self, outlook=None).predict_as_fitted(self.outlook.held_back(self.encoder, x))
            return held + self.outlook.ahead(self.encoder, x)
        batches = in_batches(x.shape[1], max(COPIES_OF_FEATURES * len(x), self.predictor.width))
        apply = partial(self.encoder.apply, self.predictor.predict, continuation=self.response.continuation)
        return np.hstack([apply(x[:, rows]) for rows in batches])

    def leverage(self, x: np.ndarray) -> np.ndarray | None:
        """Each prediction's variance over the noise's, if its one model knows that."""
        if self.predictor.error_directions(self.encoder.encode(x[:, :1])) is None:
            return None

        def directions(columns: np.ndarray) -> np.ndarray:
            return np.asarray(self.predictor.error_directions(columns))

        if self.outlook:
            x = self.outlook.held_back(self.encoder, x)
        batches = in_batches(x.shape[1], 2 * self.predictor.width)
        return np.hstack([np.square(self.encoder.apply(directions, x[:, rows])).sum(axis=0) for rows in batches])
