"""The curve of a calibration that names no model: the simplest that no other clearly beats.

On few standards a lower validation cost is often luck, since an end standard decides it. So curves beat each other by
F tests, and validation only rules out those that are unsteady.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from biasreport.errors import InputError
from biasreport.models.grid import Grid, Setting
from biasreport.models.inverse import Inverse
from biasreport.models.learner import FinalModel
from biasreport.selection.choice import learners_for
from biasreport.selection.significance import TERM_LEVEL
from biasreport.spec.calibration import LEAST_SQUARES
from biasreport.spec.curves import CURVES
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search, search
from biasreport.validation.standards import Standards
from biasreport.validation.study import Study

POLYNOMIALS = Settings.model_validate(LEAST_SQUARES)
LINE, LOG_LINE = "line", "line_in_the_logarithm"  # as the ladder names them
LENIENT_LEVEL = 0.05  # of significance, for a named curve against one that is bent already
WILD = 10  # times another curve's validation cost


@dataclass(frozen=True, eq=False)
class CandidateCurve:
    """One curve. It is fitted, and validated, only if the choice depends on it."""

    name: str
    parameters: int
    standards: Standards
    fit: Callable[[], FinalModel]
    validate: Callable[[], Search]

    @cached_property
    def misses(self) -> float | None:
        """How far it is from the standards. None if it cannot be fitted, or turns within their range."""
        try:
            curve = self.fit().pipeline
        except InputError:
            return None
        return None if Inverse(curve).turns else self.standards.misses(curve)

    @cached_property
    def found(self) -> Search:
        """Its search, with its validation cost."""
        return self.validate()

    def is_steadier_than(self, other: "CandidateCurve", times: float = 1) -> bool:
        """Whether it can be fitted, and validates so many times better. Without validation rows, nothing is worse."""
        if self.misses is None:
            return False
        return times * self.found.cost < other.found.cost if other.found.splits.validates else times == 1

    def beats(self, holder: "CandidateCurve", line: "CandidateCurve") -> bool:
        """Whether it is clearly the better curve. A straight one is given up least readily."""
        if holder.name in (LINE, LOG_LINE):
            return self._fits_closer(holder, TERM_LEVEL) and all(map(self.is_steadier_than, (holder, line)))
        if self._fits_closer(holder, LENIENT_LEVEL if self.name in CURVES else TERM_LEVEL):
            return self.is_steadier_than(line)
        may_be_wild = holder.name not in CURVES and self.parameters <= holder.parameters
        return may_be_wild and self.is_steadier_than(holder, WILD)

    def _fits_closer(self, holder: "CandidateCurve", level: float) -> bool:
        """One with no more parameters than the holder is tested as if it had one more."""
        assert holder.misses is not None
        spent, spare = max(self.parameters - holder.parameters, 1), len(self.standards.values) - self.parameters

        def is_significant(gain: float, misses: float) -> bool:
            return self.standards.p_value_of_gain(gain, spent, misses, spare) < level

        if not is_significant(holder.misses, misses=0):  # not even a perfect curve would be, so none need be fitted
            return False
        return self.misses is not None and is_significant(holder.misses - self.misses, self.misses)


def simplest_unbeaten_curve(candidates: list[CandidateCurve]) -> CandidateCurve:
    """Chooses among candidates that come simplest first. None is taken that validates worse than the first, a line."""
    line = candidates[0]

    def is_unbeaten(holder: CandidateCurve) -> bool:
        return not any(each.beats(holder, line) for each in candidates if each is not holder)

    def is_sound(curve: CandidateCurve) -> bool:
        return curve is line or curve.is_steadier_than(line)

    for holder in candidates:
        if holder.misses is not None and is_unbeaten(holder) and is_sound(holder):
            return holder
    return min(filter(is_sound, candidates), key=lambda each: each.found.cost)


def candidates_for(study: Study, base: Settings) -> list[CandidateCurve]:
    """Lists the curves, the fewest parameters first, and of equals a polynomial.

    `base` has the feature and the logarithms to use.
    """
    settings = POLYNOMIALS.changed(features=base.features, log=base.log, log_target=base.log_target)
    polynomials = search(study, learners_for(study, settings)[0])
    standards, only = Standards.of(polynomials.learner), polynomials.learner.transform.inputs[0]

    def searched(name: str, found: Search) -> CandidateCurve:
        parameters = int(found.selected.setting["degree"]) + 1
        return CandidateCurve(name, parameters, standards, found.fit_final, lambda: found)

    line, *bent = (polynomials.selecting(trial) for trial in polynomials.grid.best_at_each("degree"))
    candidates = [searched(LINE, line), *(searched(each.learner.family.name, each) for each in bent)]
    if study.features.ranges[only.name].lowest > 0 and not only.log:
        in_logarithm = study.learner(settings.changed(degree=(1,), log=(only.name,)))
        candidates.append(searched(LOG_LINE, search(study, in_logarithm)))
    for name, curve in CURVES.items():
        if only.name in curve.parameters:  # its formula could not tell the two apart
            continue
        named = Settings(model="formula").changed(curve=name, features=(only.name,), log_target=base.log_target)
        fit, validate = partial(_fit_briefly, study, named), partial(_validate, study, named)
        candidates.append(CandidateCurve(name, len(curve.parameters), standards, fit, validate))
    testable = [each for each in candidates[1:] if each.parameters < len(standards.values)]
    return [candidates[0], *sorted(testable, key=lambda each: each.parameters)]


def _fit_briefly(study: Study, settings: Settings) -> FinalModel:
    """A curve that the standards do not settle would otherwise run off for thousands of steps."""
    learner = study.learner(settings, most_terms=len(settings.parameter_names))
    return learner.finish(Setting({}), Grid((), [], study.target.negligible))


def _validate(study: Study, settings: Settings) -> Search:
    return search(study, study.learner(settings))
