"""What a final model's errors show: how they scatter, which rows stand out, and the findings that follow."""

from dataclasses import dataclass
from functools import partial

from biasreport.diagnosis.findings.fit import grid_edge, lack_of_fit, residual_pattern, uneven_noise
from biasreport.diagnosis.findings.outliers import Outliers, find_outliers, outlier
from biasreport.diagnosis.intervals.held_out import LastPeriod
from biasreport.diagnosis.intervals.spread import learn_spread
from biasreport.diagnosis.reruns import errors_with_and_without
from biasreport.diagnosis.row_errors import RowErrors
from biasreport.diagnosis.scores import part_of_test_rows
from biasreport.diagnosis.statistics import FINDING_LEVEL
from biasreport.models.learner import FinalModel
from biasreport.results import Calibration, Finding, Spread
from biasreport.selection.checked_spec import CheckedSpec, ChosenSearch
from biasreport.validation.standards import Standards, lack_of_fit_test


@dataclass(frozen=True)
class Review:
    """What has been learned from a final model's errors."""

    spread: Spread | None
    outliers: Outliers | None
    findings: list[Finding]
    calibration: Calibration | None = None


def review_errors(
    checked: CheckedSpec,
    selection: ChosenSearch,
    final: FinalModel,
    stored: FinalModel,
    held_out: RowErrors | None,
    variance_share: float,
) -> Review:
    """Learns the spread of new rows around the `stored` model, and looks for faults in `final`, which was scored.

    `variance_share` is the part of its cost that is its own variance.
    """
    study, dataset, asked, found = checked.study, checked.dataset, selection.asked, selection.found
    is_fixed = not asked.is_auto and len(found.grid.trials) == 1
    is_classical = final.description.is_least_squares and is_fixed
    last = _last_period(checked, final) if asked.follows_time and study.splits.validates else None
    spread, shape = learn_spread(study, found, stored, last, is_classical=is_classical, variance_share=variance_share)
    outliers = find_outliers(found, held_out, final.pipeline, final.stored, shape)
    measure = partial(errors_with_and_without, checked, selection, final)
    can_take_logarithm = study.target.lowest > 0 and asked.target_logs == [False] and not asked.link
    response, is_weighted = final.pipeline.response, bool(dataset.roles.weights)
    remarks = {
        "outlier": [outlier(dataset, study, outliers, measure)] if outliers else [],
        "grid_edge": [] if asked.is_auto or asked.tests_degrees else grid_edge(found),
        "residual_pattern": residual_pattern(found, final.pipeline),
        "uneven_noise": uneven_noise(shape, response, is_weighted=is_weighted, can_take_logarithm=can_take_logarithm),
    }
    findings = [remark.as_finding(code) for code, own in remarks.items() for remark in own]
    if dataset.replicates and final.pipeline.encoder.is_one_number and not response.link:
        findings += lack_of_fit(lack_of_fit_test(Standards.of(found.learner), final), FINDING_LEVEL)
    return Review(spread, outliers, findings)


def _last_period(checked: CheckedSpec, scored: FinalModel) -> LastPeriod | None:
    """The newest errors say most about the next. Test rows that the user gave teach nothing, not even that."""
    if not checked.dataset.plan.draws_test_rows:
        return None
    part = part_of_test_rows(checked.dataset)
    return LastPeriod(part, part.sample.y - scored.pipeline.predict(part.sample.x))
