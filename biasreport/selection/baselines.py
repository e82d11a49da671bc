"""What a forecast must beat. These are shown on the ladder, but cannot be selected."""

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.data.rows.hashing import key_hashes, places_among
from biasreport.data.rows.seasons import CALENDAR, DAYS_IN
from biasreport.formulas.operations import DATE_FUNCTIONS
from biasreport.models.loss import cost_of
from biasreport.results import LadderStep
from biasreport.validation.study import Study


def yardsticks(dataset: Dataset, study: Study) -> list[LadderStep]:
    """In time order: each series' last value; and its last at the same place in the season, if the dates show one."""
    if not (study.splits.is_timed and study.splits.validates):
        return []
    steps = [_carried_forward(study, "last_value", [])]
    has_dates = dataset.survey.kinds[dataset.roles.split["time"]] == "date"
    times = np.unique(np.asarray(study.splits.pool.sample.time))
    shown = [part for part in CALENDAR if has_dates and part.is_shown_by(times)]
    if shown:
        within_a_week = [part.function for part in shown if DAYS_IN[part.season] <= DAYS_IN["week"]]
        steps.append(_carried_forward(study, "last_season", within_a_week or ["month"]))
    return steps


def _carried_forward(study: Study, name: str, calendar: list[str]) -> LadderStep:
    """`calendar` names the date functions in which a row must also agree with the one that it is predicted from."""

    def keys(rows: PlacedRows) -> np.ndarray:
        places_in_season = (DATE_FUNCTIONS[function](rows.time) for function in calendar)
        return key_hashes(np.vstack([study.features.series_keys(rows), *places_in_season]))

    costs = []
    for fold in study.splits.folds:
        past, future = fold.train.gathered, fold.validation.stratified
        if len(past) and len(future):
            errors = future.y - _latest(past, keys(past), keys(future))
            costs.append(cost_of(errors, study.splits.weights(future)))
    error = np.std(costs, ddof=1) / np.sqrt(len(costs)) if len(costs) > 1 else None
    return LadderStep(model=name, setting={}, validation_cost=np.mean(costs), validation_se=error)


def _latest(past: PlacedRows, keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted key, the mean target at the latest time that has it. A key that none has gets the mean of all."""
    assert past.time is not None
    known, index = np.unique(keys, return_inverse=True)
    last_time = np.full(len(known), -np.inf)
    np.maximum.at(last_time, index, past.time)
    is_last = past.time == last_time[index]
    means = np.bincount(index, past.y * is_last) / np.bincount(index, is_last)
    return np.append(means, past.y.mean())[places_among(known, wanted)]
