"""The ladder of a calibration. On few standards a lower cost is often luck, so each step must pass a test to run."""

from biasreport.diagnosis.calibration.curves import POLYNOMIALS, candidates_for, simplest_unbeaten_curve
from biasreport.diagnosis.findings.fit import residual_pattern
from biasreport.results.calibration import LACK_OF_FIT_LEVEL
from biasreport.selection.choice import AUTO, Ladders
from biasreport.selection.ladder import Ladder
from biasreport.selection.rule import simplest_tied
from biasreport.selection.steps import mean
from biasreport.selection.variants import Variants
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search, search
from biasreport.validation.standards import Standards, lack_of_fit_test
from biasreport.validation.study import Study

FEWEST_STANDARDS_FOR_A_SPLINE = 6


class CalibrationLadders(Ladders):
    """The mean, a line, the default curve if that is no line, and a spline if that curve misses the shape."""

    def __init__(self, study: Study, features: tuple[str, ...] | None) -> None:
        """`features` are those of an experiment, which has been checked to take one number."""
        super().__init__(study, is_a_choice=False)
        self._features = features
        self._default_curves: dict[Settings, Search] = {}

    def of(self, settings: Settings = AUTO) -> Ladder:
        """Gives the ladder on the feature and logarithms of these settings."""
        return self._climbed[self._climb(settings, log_target=settings.log_target is True)]

    def adviser_of(self, settings: Settings) -> Ladder:
        """A calibration never takes a second feature."""
        return self.of()

    def choice_for(self, settings: Settings) -> Search:
        """An experiment that names no model gets the default curve."""
        if not settings.tests_degrees:
            return super().choice_for(settings)
        logs = [each for each in settings.target_logs if not each or self._study.target.lowest > 0]
        return simplest_tied([self._default_curves[self._climb(settings, log_target=each)] for each in logs])

    def _climb(self, settings: Settings, *, log_target: bool) -> Settings:
        """Climbs a ladder unless that has been done, and returns its key."""
        study = self._study
        base = AUTO.changed(features=settings.features or self._features, log=settings.log, log_target=log_target)
        if base in self._climbed:
            return base
        candidates = candidates_for(study, base)
        chosen = simplest_unbeaten_curve(candidates)
        steps = {"mean": search(study, study.learner(mean(study, base)))}
        steps |= {each.name: each.found for each in (candidates[0], chosen)}
        if study.splits.validates and _may_miss_the_shape(chosen.found):
            smooth = base.changed(model="spline", log=Variants.of(study, base).logs)
            steps["spline"] = search(study, study.learner(smooth))
        self._climbed[base], self._default_curves[base] = Ladder(steps), chosen.found
        return base


def _may_miss_the_shape(curve: Search) -> bool:
    """Whether it needs the highest degree that it may have, lacks fit, or leaves a pattern."""
    standards = Standards.of(curve.learner)
    if len(standards.values) < FEWEST_STANDARDS_FOR_A_SPLINE:
        return False
    final = curve.fit_final()
    test = lack_of_fit_test(standards, final)
    needs_every_term = curve.selected.setting.get("degree") == POLYNOMIALS.degree[-1]
    lacks_fit = test is not None and test.p < LACK_OF_FIT_LEVEL
    return needs_every_term or lacks_fit or any(residual_pattern(curve, final.pipeline))
