"""The experiments that make up the ladder. Each is one that a user could have written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from biasreport.spec.experiment import Settings
from biasreport.transforms.logarithm import has_long_tail
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.search import Search
from biasreport.validation.study import Study

SKEWED_TARGET = 0.5
RARE_ROWS = 10
STRAY_SHARE = 0.01
MOST_TERMS_FOR_SMALL_LAMBDAS = 400
PLAIN_FIT_SHARE = 0.01  # λ = 0 brings standard errors, so it is taken if it costs no more than this share more
WIDE_RATIO = 5  # a curve's feature that spans this factor may be straight in its logarithm


@dataclass(frozen=True)
class Candidates:
    """What to try on a study, for the features and logarithms that an experiment asks for."""

    base: Settings  # only its common keys count
    is_curve: bool  # there is one feature, and it is a number
    skewed: tuple[str, ...]
    target_logs: list[bool]
    has_stray_levels: bool
    terms: int  # of a line
    rows: int

    @classmethod
    def of(cls, study: Study, base: Settings) -> Self:
        """Logarithms are tried where the training rows have a long tail."""
        training, names = study.splits.final.sample, study.features.taken_by(base)
        features = [each for each in (study.features.ranges[name].feature for name in names) if not each.constant]
        skewed = [name for name in study.features.skewed(names, training.x) if name not in base.log]
        is_curve = len(features) == 1 and not features[0].levels
        if is_curve and not base.log and _is_wide(study.features.ranges[features[0].name]):
            skewed = [features[0].name]
        target_logs = base.target_logs
        if len(target_logs) > 1 and not (study.target.lowest > 0 and has_long_tail(training.y, SKEWED_TARGET)):
            target_logs = [False]
        rare_rows = sum(level.rows for each in features for level in each.levels if level.rows < RARE_ROWS)
        return cls(
            base=base,
            is_curve=is_curve,
            skewed=tuple(skewed),
            target_logs=target_logs,
            has_stray_levels=0 < rare_rows < STRAY_SHARE * study.splits.final.count,
            terms=sum(len(each.levels) or 1 for each in features if each.name not in study.features.many_levels),
            rows=study.splits.rows,
        )

    def mean(self) -> Settings:
        """A polynomial of degree 0."""
        return self._settings("polynomial", degree=(0,), lambdas=(0.0,), log_target=False)

    def line(self) -> Settings:
        """A polynomial of degree 1, with no logarithm that was not asked for."""
        lambdas = (0.0,) if self.is_curve else self._lambdas
        return self._settings("polynomial", degree=(1,), lambdas=lambdas, log_target=self.target_logs[0])

    def polynomials(self) -> list[Settings]:
        """Centred, so that no offset matters, and with each choice of logarithms."""
        keys: dict[str, Any] = {"center": True, "clamp": True, "lambdas": self._lambdas}
        if self.has_stray_levels:  # each would get products of its own, which no fold can check
            keys["min_level_rows"] = max(RARE_ROWS, self.base.min_level_rows or 0)
        feature_logs = dict.fromkeys([self.base.log, self.base.log + self.skewed])
        choices = [(logs, log_target) for log_target in self.target_logs for logs in feature_logs]
        return [self._settings("polynomial", log=logs, log_target=each, **keys) for logs, each in choices]

    def splines(self) -> list[Settings]:
        """A spline follows a skewed feature either way, but goes on more gently in its logarithm."""
        logs = self.base.log + self.skewed
        return [self._settings("spline", log=logs, log_target=each) for each in self.target_logs]

    def trees(self, log_target_has_won: bool) -> list[Settings]:
        """A feature's logarithm changes no cut. The target's is tried only where it helped a smooth model."""
        choices = self.target_logs if log_target_has_won else self.target_logs[:1]
        return [self._settings("trees", log_target=each) for each in choices]

    @property
    def _lambdas(self) -> tuple[float, ...] | str:
        """Where even a line is costly, few λs, and none of the tiny ones that are slow to solve."""
        if self.terms <= MOST_TERMS_FOR_SMALL_LAMBDAS:
            return "auto"
        return tuple(float(f"{self.rows * share:.0e}") for share in (1e-5, 1e-3, 0.01, 0.1, 1, 10))

    def _settings(self, model: str, **keys: Any) -> Settings:
        return self.base.changed(model=model, **keys)


def _is_wide(seen: TrainingRange) -> bool:
    is_plain_number = seen.feature.kind == "number" and not seen.feature.log
    return is_plain_number and 0 < WIDE_RATIO * seen.lowest < seen.highest


def without_products(polynomial: Settings) -> Settings:
    """Far higher degrees are then affordable."""
    return polynomial.changed(interactions=False)


def plainest(searches: Sequence[Search], is_clearly_beaten: Callable[[Search], bool]) -> Search:
    """Of polynomials' searches, the lowest degree that is not clearly beaten, and if possible without a penalty."""
    options = []
    for found in searches:
        options += [found.selecting(found.grid.where(0, degree).best) for degree in found.grid.values(0)]
    options.sort(key=lambda each: (each.selected.setting[0], each.cost))
    found = next(each for each in options if not is_clearly_beaten(each))
    of_degree = found.grid.where(0, found.selected.setting[0])
    allowed = (1 + PLAIN_FIT_SHARE) * found.cost + found.grid.negligible
    sound = [trial for trial in of_degree.trials if trial.cost <= allowed and not trial.undetermined]
    unpenalised = [trial for trial in sound if not trial.setting[1]]
    return found.selecting(min(unpenalised or sound or [found.selected], key=lambda trial: trial.cost))


def narrowed(found: Search) -> Settings:
    """The settings for running a first look's winner in full: near the size that it chose."""
    settings, size = found.learner.settings, int(found.selected.setting[0])
    if settings.model == "polynomial":
        degrees = [int(degree) for degree in found.grid.values(0) if degree <= size + 1]
        is_cheap = found.learner.family.work((degrees[-1], 0)) < 4 * found.learner.family.work((size, 0))
        return settings.changed(degree=tuple(degrees if is_cheap else range(1, size + 1)))
    return settings.changed(**{found.grid.axes[0].key: (size,)})


def pinned(found: Search) -> Settings:
    """Settings that give exactly the selected cost. A polynomial's name its degree and λ, which a reader can follow."""
    settings = found.learner.settings
    if settings.model != "polynomial":
        return settings
    degree, penalty = found.selected.setting
    return settings.changed(degree=(int(degree),), lambdas=(penalty,))
