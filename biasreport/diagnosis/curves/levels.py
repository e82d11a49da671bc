"""In a table of several features: a model of one number as a curve, or with a feature of levels too, one for each."""

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.curves.fit import SLIDER_POINTS, rows_at, with_fitted_logarithm
from biasreport.diagnosis.curves.points import rounded, spaced
from biasreport.models.pipeline import Pipeline
from biasreport.results.figures import LevelCurve, LevelFits
from biasreport.text import number
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.study import Study

MOST_CURVES = 6  # as many as there are colours


def level_fits(study: Study, final: Pipeline, shown: PlacedRows | None) -> LevelFits | None:
    """Draws such a model. Each curve spans the rows of its own level, where those are shown."""
    taken = [study.features.ranges[each.name] for each in final.encoder.transform.inputs]
    if study.features.only_number or len(taken) > 2:
        return None
    numbers = [each for each in taken if not _levels(each, shown)]
    if len(numbers) != 1:
        return None
    along = with_fitted_logarithm(numbers[0], final.encoder.transform)

    def curve(label: str, fixed: dict[int, float]) -> LevelCurve:
        """`fixed` is the level's code, by its feature's place in a row."""
        x, y = _own_rows(shown, along, fixed)
        low, high = (x.min(), x.max()) if len(np.unique(x)) > 1 else (along.feature.low, along.feature.high)
        positions = spaced(along.feature, low, high, SLIDER_POINTS)
        rows = rows_at(study, along, positions)
        for place, code in fixed.items():
            rows[place] = code
        fitted = rounded(final.predict(rows)[0])
        return LevelCurve(label=label, x=positions.tolist(), y=fitted, rows_x=rounded(x), rows_y=rounded(y))

    if len(taken) == 1:
        return LevelFits(feature=along.feature.name, by=None, curves=[curve("", {})])
    (by,) = (each for each in taken if each is not numbers[0])
    curves = [curve(label, {by.position: code}) for label, code in _levels(by, shown).items()]
    return LevelFits(feature=along.feature.name, by=by.feature.name, curves=curves)


def _own_rows(shown: PlacedRows | None, along: TrainingRange, fixed: dict[int, float]) -> tuple[np.ndarray, np.ndarray]:
    if shown is None:
        return np.empty(0), np.empty(0)
    is_own = ~np.isnan(shown.x[along.position])
    for place, code in fixed.items():
        is_own &= shown.x[place] == code
    return shown.x[along.position, is_own], shown.y[is_own]


def _levels(seen: TrainingRange, shown: PlacedRows | None) -> dict[str, float]:
    """What stands for each level in a row, by its name. A number of two values counts too, if rows may be shown."""
    feature = seen.feature
    if feature.levels or shown is None or feature.kind != "number":
        most_rows_first = sorted(range(len(feature.levels)), key=lambda n: -feature.levels[n].rows)
        return {feature.levels[n].name: seen.code_of(n) for n in sorted(most_rows_first[:MOST_CURVES])}
    values = np.unique(shown.x[seen.position])
    values = values[~np.isnan(values)]
    return {number(value, 8): value for value in values.tolist()} if len(values) == 2 else {}
