"""The scale on which a target is fitted, and the way back to its own units. Nothing else knows these formulas."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from biasreport.formulas.building import applied, product, total
from biasreport.formulas.tree import Expression, Number, Operation
from biasreport.results import Transform
from biasreport.spec.experiment import Settings


@dataclass(frozen=True)
class Response:
    """A target that is fitted as it is. A subclass fits it on another scale."""

    scale: ClassVar[str] = ""  # what a sentence calls that scale

    @property
    def is_identity(self) -> bool:
        """Whether what a family fits is already the prediction."""
        return not self.scale

    def accepts(self, y: np.ndarray) -> np.ndarray:
        """Flags the targets that it can fit."""
        return np.isfinite(self.forward(y))

    def forward(self, y: np.ndarray) -> np.ndarray:
        """Takes observations to the scale that is fitted."""
        return y

    def inverse(self, observations: np.ndarray) -> np.ndarray:
        """Takes observations, or their quantiles, back to the target's units."""
        return observations

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        """Turns fitted values, as (models, rows), into predictions of the target's mean."""
        return fitted

    def as_fitted(self, means: np.ndarray) -> np.ndarray:
        """Undoes `mean`, for one model."""
        return means

    def draw(self, fitted: np.ndarray, variance: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Draws new observations around one model's fitted values, as (draws, rows) on the scale that is fitted."""
        return fitted + np.sqrt(variance) * rng.standard_normal((draws, len(fitted)))

    def continuation(self, rise: np.ndarray) -> np.ndarray:
        """Tames a straight rise on the scale that is fitted, so that it is no faster in the target's own units."""
        return rise

    def continuation_expression(self, rise: Expression) -> Expression:
        """Writes `continuation` as a part of an equation."""
        return rise

    def learned(self, y: np.ndarray, fitted: np.ndarray, weight: np.ndarray) -> Self:
        """Learns what `mean` needs from the training rows. `y` is on the scale that is fitted."""
        return self

    def only(self, model: int) -> Self:
        """Keeps what it has learned for one of the models."""
        return self

    def expression(self, fitted: Expression) -> Expression:
        """Writes `mean` as a part of an equation."""
        return fitted

    def recorded_in(self, transform: Transform) -> Transform:
        """Adds to a transform what `response_of` reads back."""
        return transform


@dataclass(frozen=True)
class LogResponse(Response):
    """A target whose logarithm is fitted. Duan's smearing factor turns the exponential of that into a mean."""

    scale = "logarithm"

    smearing: tuple[float, ...] = (1.0,)  # for each model, or one for all
    grows_exponentially: bool = False

    def forward(self, y: np.ndarray) -> np.ndarray:
        return np.log(y)

    def inverse(self, observations: np.ndarray) -> np.ndarray:
        return np.exp(observations)

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        return np.exp(fitted) * np.array(self.smearing)[:, None]

    def as_fitted(self, means: np.ndarray) -> np.ndarray:
        return np.log(means / self.smearing[0])

    def continuation(self, rise: np.ndarray) -> np.ndarray:
        return rise if self.grows_exponentially else np.log1p(np.maximum(rise, 0)) + np.minimum(rise, 0)

    def continuation_expression(self, rise: Expression) -> Expression:
        if self.grows_exponentially:
            return rise
        return total([applied("log", total([Number(1), applied("max", rise, 0)])), applied("min", rise, 0)])

    def learned(self, y: np.ndarray, fitted: np.ndarray, weight: np.ndarray) -> Self:
        smearing = np.exp(y - fitted) @ weight / weight.sum()
        return replace(self, smearing=tuple(smearing.tolist()))

    def only(self, model: int) -> Self:
        return replace(self, smearing=(self.smearing[model],))

    def expression(self, fitted: Expression) -> Expression:
        if isinstance(fitted, Operation) and fitted.name == "log":
            return product(self.smearing[0], fitted.operands[0])
        return product(self.smearing[0], applied("exp", fitted))

    def recorded_in(self, transform: Transform) -> Transform:
        return transform.model_copy(update={"smearing": self.smearing[0]})


def response_for(settings: Settings) -> Response:
    """The response that an experiment's settings ask for."""
    return LogResponse() if settings.log_target is True else Response()


def response_of(transform: Transform) -> Response:
    """The response of a stored model."""
    return (
        Response() if transform.smearing is None else LogResponse((transform.smearing,), transform.grows_exponentially)
    )
