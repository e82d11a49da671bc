"""A final model as data: all that `predict` needs."""

from biasreport.results.families import StoredBlend, StoredFit, StoredFormula, StoredMember
from biasreport.results.record import Record
from biasreport.results.transform import Transform


class NoiseCurve(Record):
    """By what factor the noise's size changes along a feature, or along the prediction."""

    feature: str | None  # None for the prediction
    x: list[float]  # as the transform gives it
    factors: list[float]  # their logarithm is straight between the x, and flat beyond them


class Widening(Record):
    """How the variance of the errors grows with the distance from the last training time."""

    time: str
    last_time: float
    rate: float  # the variance is 1 + rate × distance times that at the last training time
    reach: float  # the farthest distance at which errors were measured
    nearest: float = 0  # and the nearest. Nothing shows that errors are smaller short of it


class Spread(Record):
    """How new observations scatter around a model's predictions."""

    variance: float  # of the noise on a row of mean weight
    degrees_of_freedom: float
    mean_weight: float | None = None  # of the training rows, if they had weights
    # Errors over their standard deviation have these quantiles at these normal scores. Without them, Student's t.
    scores: list[float] = []
    quantiles: list[float] = []
    noise_curves: list[NoiseCurve] = []
    widening: Widening | None = None
    lowest: float | None = None  # no observation is expected below this
    leverage: float = 0  # a prediction's own variance over the noise's, where the fit stores no uncertainty
    gap_variances: dict[str, float] = {}  # what a filled gap adds, by feature
    level_variances: dict[str, float] = {}  # what a level that the model never saw adds, by feature


class Model(Record):
    """A fitted model, from a row's features to a prediction and its interval."""

    transform: Transform
    fit: StoredFit
    spread: Spread | None = None
    # The least-squares residuals on the training rows, where the family can count its degrees of freedom.
    residual_variance: float | None = None
    degrees_of_freedom: float | None = None

    @property
    def curve(self) -> str | None:
        """The name of its curve, if that is a named one."""
        return self.fit.curve if isinstance(self.fit, StoredFormula) else None

    @property
    def members(self) -> list[StoredMember]:
        """The models that it blends, if it is a blend."""
        return self.fit.members if isinstance(self.fit, StoredBlend) else []
