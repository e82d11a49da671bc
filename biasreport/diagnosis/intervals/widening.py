"""How errors on later rows grow with their distance from the last training time, and differ between periods."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.intervals.held_out import LastPeriod
from biasreport.models.learner import FinalModel
from biasreport.results.model import Widening
from biasreport.validation.splits import FoldParts
from biasreport.validation.study import Study

GROWTHS = np.append(0, np.geomspace(0.1, 100, 31))  # of the variance, over the farthest distance
FEWEST_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True)
class Periods:
    """The periods that were predicted from earlier rows, for a model that has the time among its features."""

    folds: list[FoldParts]
    time: str
    last_time: float  # of the model's training rows

    @classmethod
    def of(cls, study: Study, final: FinalModel, last: LastPeriod | None) -> Self | None:
        """Gives the periods, unless the model does not take the time or nothing validates it."""
        splits, time = study.splits, study.features.time
        if time is None or not splits.validates or all(each.name != time for each in final.stored.transform.inputs):
            return None
        folds = [*splits.folds, FoldParts(splits.final, last.part)] if last else splits.folds
        return cls(folds, time, final.fitted.training.part.gathered.x[study.features.ranges[time].position].max())

    def distances(self, rows: PlacedRows) -> np.ndarray:
        """For held-out rows, how far each lies after the rows that predicted it."""
        assert rows.time is not None
        distances = np.zeros(len(rows))
        for fold in self.folds:
            own, past = fold.validation.units[rows.unit], fold.train.sample.time
            distances[own] = rows.time[own] - past.max() if past is not None and len(past) else 0
        return distances

    def degrees_of_freedom(self, rows: PlacedRows, errors: np.ndarray) -> float:
        """Satterthwaite's, from how far the errors' variance differs between periods. The next is one more of them."""
        by_period = [errors[fold.validation.units[rows.unit]] for fold in self.folds]
        variances = np.array([np.mean(each**2) for each in by_period if len(each)])
        freedom = 2 * variances.mean() ** 2 / variances.var(ddof=1) if len(variances) > 1 else 0
        return float(max(min(np.nan_to_num(freedom), len(errors)), FEWEST_DEGREES_OF_FREEDOM))


def learn_widening(errors: np.ndarray, distance: np.ndarray, time: str, last_time: float) -> Widening:
    """The variance grows in step with the distance, as a random walk's does. Its rate has the highest likelihood.

    That is of Laplace's distribution, in which a few wild errors decide little.
    """
    reach = float(distance.max()) or 1
    sizes = np.sqrt(1 + GROWTHS[:, None] * distance / reach)
    deviance = np.log(np.mean(np.abs(errors) / sizes, axis=1)) + np.log(sizes).mean(axis=1)
    rate = GROWTHS[deviance.argmin()] / reach
    return Widening(time=time, last_time=last_time, rate=rate, reach=reach, nearest=distance.min())
