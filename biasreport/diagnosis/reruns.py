"""What an edit to the spec gives is found by running it, where that is quick."""

from biasreport.data.rows.exclusions import Line
from biasreport.diagnosis.calibration.ladder import CalibrationLadders
from biasreport.diagnosis.scores import scores_on_test_rows, typical_error, validate
from biasreport.errors import InputError
from biasreport.models.learner import FinalModel
from biasreport.results import ErrorEstimate, Number
from biasreport.selection.checked_spec import CheckedSpec, ChosenSearch
from biasreport.selection.choice import Ladders
from biasreport.validation.refits import refit_work
from biasreport.validation.search import Search

MOST_ROWS = 5000
MOST_WORK = 1e8  # multiplications in one fit


def errors_with_and_without(
    checked: CheckedSpec, selection: ChosenSearch, final: FinalModel, lines: list[Line]
) -> tuple[Number, Number] | None:
    """An experiment's typical error with its `final` model, and with these lines in `exclude_lines`."""
    study, found, spec = checked.study, selection.found, checked.spec
    climbs_a_long_ladder = selection.asked.climbs_the_ladder and not study.features.only_number
    if climbs_a_long_ladder or study.splits.rows > MOST_ROWS or refit_work(found) > MOST_WORK:
        return None
    dataset = spec.dataset.model_copy(update={"exclude_lines": (*spec.dataset.exclude_lines, *lines)})
    try:
        edited = checked.with_spec(spec.model_copy(update={"dataset": dataset}))
        again = edited.search_for(selection.name, ladders_for(edited))
    except InputError:  # such as too few rows
        return None
    before = _typical_error(checked, found, final)
    after = _typical_error(edited, again, again.fit_final())
    return (before.rmse, after.rmse) if before and after else None


def ladders_for(checked: CheckedSpec) -> Ladders:
    """The ladders on which a spec's experiments are chosen and judged."""
    if checked.spec.is_calibration:
        return CalibrationLadders(checked.study, checked.settings[0].features)
    return Ladders(checked.study, is_a_choice=any(each.climbs_the_ladder for each in checked.settings))


def _typical_error(checked: CheckedSpec, found: Search, final: FinalModel) -> ErrorEstimate | None:
    (test,) = scores_on_test_rows(checked.dataset, found.splits, [final])
    (validation,) = validate(checked.dataset, checked.study, [found])
    return typical_error(validation.score if validation else None, test.score if test else None, found.grid.negligible)
