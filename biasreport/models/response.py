"""The scale on which a target is fitted, and the way back to its own units. Nothing else knows these formulas.

A logarithm of the target changes the observations, and a family then fits those by least squares. A link leaves the
observations alone, and changes their mean: a family then maximises their likelihood, by a few weighted fits.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import scipy

from biasreport.formulas.building import applied, product, total
from biasreport.formulas.tree import Expression, Number, Operation
from biasreport.results import Transform
from biasreport.spec.experiment import Link

LEAST_VARIANCE = 1e-12  # keeps a working target finite where a mean is all but certain
LEAST_COUNT = 0.5  # stands in for a run of zeros, which would take a mean's logarithm down without end
FEWEST_EXPECTED = 1  # a count's error shows the size of its noise only where this many are expected
LEAST_TELLING_VARIANCE = 0.05 * 0.95  # and a share's only from 5% to 95%


@dataclass(frozen=True)
class Response:
    """A target that is fitted as it is. A subclass fits it on another scale."""

    scale: ClassVar[str] = ""  # what a sentence calls that scale
    link: ClassVar[Literal["log", "logit"] | None] = None
    ratio_name: ClassVar[str] = ""  # under a link, of the exponential of a coefficient
    usual_variance: ClassVar[str] = ""  # under a link, what a sentence calls a dispersion of 1
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)  # of a prediction
    is_probability: ClassVar[bool] = False  # its mean tells all of its noise, so an interval bounds the mean

    @property
    def is_identity(self) -> bool:
        """Whether what a family fits is already the prediction."""
        return not self.scale

    def accepts(self, y: np.ndarray) -> np.ndarray:
        """Flags the targets that it can fit."""
        return np.isfinite(self.forward(y))

    def forward(self, y: np.ndarray) -> np.ndarray:
        """Takes observations to the targets that a family is given."""
        return y

    def inverse(self, observations: np.ndarray) -> np.ndarray:
        """Takes those targets back to observations."""
        return observations

    def variance(self, fitted: np.ndarray) -> np.ndarray:
        """How a link makes the noise's variance follow the fitted values. It is also the slope of `mean`."""
        return np.ones_like(fitted)

    def working(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """The targets whose least-squares fit, weighted by `variance`, is a step of Newton's method from `fitted`."""
        return self.forward(y)

    def to_its_end(self, step: np.ndarray, information: np.ndarray) -> np.ndarray:
        """Takes one such step of a constant to about where more would end.

        `information` is the sum of its weights, in units of the smallest target above 0.
        """
        return step

    def stabilised(self, y: np.ndarray) -> np.ndarray:
        """Takes observations to the scale on which their noise is meant to be even."""
        return self.forward(y)

    def centre(self, fitted: np.ndarray) -> np.ndarray:
        """Takes fitted values to the scale of `stabilised`."""
        return fitted

    def unstabilised(self, values: np.ndarray) -> np.ndarray:
        """Undoes `stabilised`."""
        return self.inverse(values)

    def shows_noise(self, fitted: np.ndarray) -> np.ndarray:
        """Flags the rows whose errors tell how large their noise is."""
        return np.ones(len(fitted), bool)

    def noise_sizes(self, means: np.ndarray) -> np.ndarray:
        """The size in the target's units of noise that is 1 on the scale of `stabilised`."""
        return np.ones_like(means)

    def held_within_range(self) -> Self:
        """The same for a model that stays within its training range."""
        return self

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
    stand_in: float | None = None  # for a target that has no logarithm

    def forward(self, y: np.ndarray) -> np.ndarray:
        return np.log(y if self.stand_in is None else np.where(y <= 0, self.stand_in, y))

    def inverse(self, observations: np.ndarray) -> np.ndarray:
        return np.exp(observations)

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        return np.exp(fitted) * np.array(self.smearing)[:, None]

    def as_fitted(self, means: np.ndarray) -> np.ndarray:
        return np.log(means / self.smearing[0])

    def noise_sizes(self, means: np.ndarray) -> np.ndarray:
        return means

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


@dataclass(frozen=True)
class FlooredResponse(Response):
    """A count that is fitted as it is, and whose predictions stop at 0."""

    bounds = (0, np.inf)

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        return np.maximum(fitted, 0)

    def unstabilised(self, values: np.ndarray) -> np.ndarray:
        return self.mean(values)

    def expression(self, fitted: Expression) -> Expression:
        return applied("max", fitted, 0)

    def recorded_in(self, transform: Transform) -> Transform:
        return transform.model_copy(update={"stops_at_zero": True})


@dataclass(frozen=True)
class ProbabilityResponse(Response):
    """A yes or a no, whose probability a formula gives by itself."""

    bounds = (0, 1)
    is_probability = True

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        return np.clip(fitted, 0, 1)

    def expression(self, fitted: Expression) -> Expression:
        return applied("min", applied("max", fitted, 0), 1)

    def recorded_in(self, transform: Transform) -> Transform:
        return transform.model_copy(update={"gives_probability": True})


@dataclass(frozen=True)
class LinkResponse(Response):
    """A target whose mean is a function of what is fitted, with the canonical link of its distribution."""

    def accepts(self, y: np.ndarray) -> np.ndarray:
        return (self.bounds[0] <= y) & (y <= self.bounds[1])

    def forward(self, y: np.ndarray) -> np.ndarray:
        """Only a test row can be out of bounds."""
        return np.clip(y, *self.bounds)

    def working(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return fitted + (self.forward(y) - self.mean(fitted)) / self.variance(fitted)

    def centre(self, fitted: np.ndarray) -> np.ndarray:
        return self.stabilised(self.mean(fitted))

    def recorded_in(self, transform: Transform) -> Transform:
        return transform.model_copy(update={"link": self.link})

    def flat(self, y: np.ndarray, weight: np.ndarray) -> float:
        """The fitted value of a model without features."""
        return float(self.as_fitted(np.average(y, weights=weight)))

    def loss(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """What a fit minimises for each row."""
        raise NotImplementedError

    def log_likelihood(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """Each row's log likelihood: its loss, negated, with the part that no fit changes."""
        return -self.loss(y, fitted)

    def most_variance(self, y: np.ndarray) -> float:
        """The largest `variance` that a fit to these targets should meet, which bounds its curvature."""
        raise NotImplementedError


@dataclass(frozen=True)
class LogitLink(LinkResponse):
    """A yes or a no, whose log odds are fitted."""

    scale, link, ratio_name, usual_variance = "log odds", "logit", "odds ratio", "that of one yes or no"
    bounds = (0, 1)
    is_probability = True

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        return scipy.special.expit(fitted)

    def as_fitted(self, means: np.ndarray) -> np.ndarray:
        return scipy.special.logit(np.clip(means, LEAST_VARIANCE, 1 - LEAST_VARIANCE))

    def variance(self, fitted: np.ndarray) -> np.ndarray:
        probability = self.mean(fitted)
        return np.maximum(probability * (1 - probability), LEAST_VARIANCE)

    def to_its_end(self, step: np.ndarray, information: np.ndarray) -> np.ndarray:
        return np.sign(step) * np.log1p(np.abs(step))

    def shows_noise(self, fitted: np.ndarray) -> np.ndarray:
        return np.zeros(len(fitted), bool)

    def draw(self, fitted: np.ndarray, variance: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        return (rng.random((draws, len(fitted))) < self.mean(fitted)).astype(float)

    def expression(self, fitted: Expression) -> Expression:
        return applied("/", 1, total([Number(1), applied("exp", applied("negate", fitted))]))

    def loss(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.maximum(fitted, 0) + np.log1p(np.exp(-np.abs(fitted))) - y * fitted

    def most_variance(self, y: np.ndarray) -> float:
        return 1 / 4


@dataclass(frozen=True)
class ShareLink(LogitLink):
    """A share from 0 to 1, whose log odds are fitted. Unlike a yes or a no, it has noise of a size of its own."""

    is_probability = False

    def stabilised(self, y: np.ndarray) -> np.ndarray:
        return 2 * np.arcsin(np.sqrt(self.forward(y)))

    def unstabilised(self, values: np.ndarray) -> np.ndarray:
        return np.sin(np.clip(values, 0, np.pi) / 2) ** 2

    def shows_noise(self, fitted: np.ndarray) -> np.ndarray:
        return self.variance(fitted) >= LEAST_TELLING_VARIANCE

    def noise_sizes(self, means: np.ndarray) -> np.ndarray:
        return np.sqrt(means * (1 - means))

    def draw(self, fitted: np.ndarray, variance: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Draws from the beta distribution that has this variance on average."""
        mean = np.clip(np.nan_to_num(self.mean(fitted)), LEAST_VARIANCE, 1 - LEAST_VARIANCE)
        dispersion = np.clip(variance / self.variance(fitted).mean(), LEAST_VARIANCE, 1 - LEAST_VARIANCE)
        precision = 1 / dispersion - 1
        return rng.beta(mean * precision, (1 - mean) * precision, (draws, len(fitted)))

    def recorded_in(self, transform: Transform) -> Transform:
        return super().recorded_in(transform).model_copy(update={"is_share": True})


@dataclass(frozen=True)
class LogLink(LinkResponse):
    """A count or another amount that is never negative. The logarithm of its mean is fitted, as by Poisson."""

    scale, link, ratio_name, usual_variance = "logarithm of the mean", "log", "rate ratio", "Poisson's"
    bounds = (0, np.inf)

    ceiling: float = np.inf  # of a prediction
    learns_ceiling: bool = False

    def held_within_range(self) -> Self:
        """Effects multiply, so features that are each within their range can together give a count far beyond any."""
        return replace(self, learns_ceiling=True)

    def learned(self, y: np.ndarray, fitted: np.ndarray, weight: np.ndarray) -> Self:
        return replace(self, ceiling=max(float(y.max()), LEAST_VARIANCE)) if self.learns_ceiling else self

    def recorded_in(self, transform: Transform) -> Transform:
        ceiling = self.ceiling if np.isfinite(self.ceiling) else None
        return super().recorded_in(transform).model_copy(update={"ceiling": ceiling})

    def mean(self, fitted: np.ndarray) -> np.ndarray:
        return np.minimum(np.exp(fitted), self.ceiling)

    def noise_sizes(self, means: np.ndarray) -> np.ndarray:
        return np.sqrt(means)

    def as_fitted(self, means: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(means, LEAST_VARIANCE))

    def variance(self, fitted: np.ndarray) -> np.ndarray:
        return np.maximum(self.mean(fitted), LEAST_VARIANCE)

    def to_its_end(self, step: np.ndarray, information: np.ndarray) -> np.ndarray:
        """That is the logarithm of the count over the expected one, which is `information`."""
        least_ratio = LEAST_COUNT / (information + FEWEST_EXPECTED)
        return np.log(np.maximum(1 + step, least_ratio))

    def stabilised(self, y: np.ndarray) -> np.ndarray:
        return 2 * np.sqrt(self.forward(y))

    def unstabilised(self, values: np.ndarray) -> np.ndarray:
        return np.square(np.maximum(values, 0) / 2)

    def shows_noise(self, fitted: np.ndarray) -> np.ndarray:
        return self.mean(fitted) >= FEWEST_EXPECTED

    def draw(self, fitted: np.ndarray, variance: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Draws from Poisson's distribution, in the units that give it this variance on average."""
        mean = self.mean(fitted)
        unit = np.maximum(variance / mean.mean(), LEAST_VARIANCE * mean.max())
        return unit * rng.poisson(np.nan_to_num(mean / unit), (draws, len(fitted)))

    def continuation(self, rise: np.ndarray) -> np.ndarray:
        return LogResponse().continuation(rise)

    def continuation_expression(self, rise: Expression) -> Expression:
        return LogResponse().continuation_expression(rise)

    def expression(self, fitted: Expression) -> Expression:
        mean = applied("exp", fitted)
        return applied("min", mean, self.ceiling) if np.isfinite(self.ceiling) else mean

    def loss(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return self.mean(fitted) - y * fitted

    def log_likelihood(self, y: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return -self.loss(y, fitted) - scipy.special.gammaln(y + 1)

    def most_variance(self, y: np.ndarray) -> float:
        return max(float(y.max()), 1)


LINKS: dict[Link | None, LinkResponse] = {each.link: each for each in (LogitLink(), LogLink())}


def response_for(link: Link | None, *, is_logged: bool) -> Response:
    """The response with this link or, without one, that of the target or of its logarithm."""
    return LINKS.get(link) or (LogResponse() if is_logged else Response())


def response_of(transform: Transform) -> Response:
    """The response of a stored model."""
    if transform.smearing is not None:
        return LogResponse((transform.smearing,), transform.grows_exponentially)
    if transform.gives_probability:
        return ProbabilityResponse()
    if transform.is_share:
        return ShareLink()
    if transform.ceiling is not None:
        return LogLink(transform.ceiling)
    return LINKS.get(transform.link) or (FlooredResponse() if transform.stops_at_zero else Response())
