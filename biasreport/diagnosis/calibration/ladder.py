"""The ladder of a calibration. On few standards a lower cost is often luck, so each step must pass a test to run."""

from biasreport.diagnosis.calibration.findings import LACK_OF_FIT_LEVEL
from biasreport.diagnosis.findings.fit import residual_pattern
from biasreport.selection.choice import AUTO, Ladders, learners_for, search_own
from biasreport.selection.ladder import Ladder
from biasreport.selection.rule import lowest
from biasreport.selection.steps import Climb, mean, splines
from biasreport.selection.variants import Variants
from biasreport.spec.calibration import LEAST_SQUARES
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search, search
from biasreport.validation.standards import Standards, lack_of_fit_test
from biasreport.validation.study import Study

FEWEST_STANDARDS_FOR_A_SPLINE = 6
DEFAULT = Settings.model_validate(LEAST_SQUARES)


class CalibrationLadders(Ladders):
    """The mean, a line, the default curve if that is no line, and a spline if that curve misses the shape."""

    def __init__(self, study: Study, features: tuple[str, ...] | None) -> None:
        """`features` are those of an experiment, which has been checked to take one number."""
        super().__init__(study, is_a_choice=False)
        self._features = features

    def of(self, settings: Settings = AUTO) -> Ladder:
        """Gives the ladder on the feature and logarithms of these settings."""
        features = settings.features or self._features
        base = AUTO.changed(features=features, log=settings.log, log_target=settings.log_target is True)
        if base not in self._climbed:
            self._climbed[base] = Ladder(self._steps(base))
        return self._climbed[base]

    def adviser_of(self, settings: Settings) -> Ladder:
        """A calibration never takes a second feature."""
        return self.of()

    def _steps(self, base: Settings) -> dict[str, Search]:
        study = self._study
        default = DEFAULT.changed(features=base.features, log=base.log, log_target=base.log_target)
        curve = search_own(study, learners_for(study, default))
        steps = {
            "mean": search(study, study.learner(mean(base))),
            "line": curve.selecting(curve.grid.where("degree", 1).best),
        }
        if curve.selected is not steps["line"].selected:
            steps["polynomial"] = curve
        if _may_miss_the_shape(curve):
            candidates = splines(Climb(study, Variants.of(study, base), is_a_choice=False))
            steps["spline"] = lowest(search(study, study.learner(each)) for each in candidates)
        return steps


def _may_miss_the_shape(curve: Search) -> bool:
    """Whether it needs the highest degree that it may have, lacks fit, or leaves a pattern."""
    standards = Standards.of(curve.learner)
    if len(standards.values) < FEWEST_STANDARDS_FOR_A_SPLINE:
        return False
    final = curve.fit_final()
    test = lack_of_fit_test(standards, final)
    needs_every_term = curve.selected.setting["degree"] == DEFAULT.degree[-1]
    lacks_fit = test is not None and test.p < LACK_OF_FIT_LEVEL
    return needs_every_term or lacks_fit or any(residual_pattern(curve, final.pipeline))
