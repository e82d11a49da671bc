"""What the final model's training rows show of each feature."""

import math

import numpy as np

from biasreport.core.basis import centre_of, power_of_two
from biasreport.core.scaling import EPS
from biasreport.data.dataset import Dataset
from biasreport.errors import InputError
from biasreport.results import Feature, Level
from biasreport.text import listed


def describe_features(dataset: Dataset, min_level_rows: int, private: bool) -> list[Feature]:
    sample = dataset.profile.sample
    training = sample.x[:, dataset.plan.final[sample.unit]]
    features = [
        _category(dataset, n, min_level_rows)
        if n in dataset.profile.levels
        else _number(dataset, n, training[n], private)
        for n in range(len(dataset.features))
    ]
    if all(feature.constant for feature in features):
        problem = f"no feature varies on the training rows ({listed(dataset.features)}). Name one that does"
        raise InputError(problem, ("dataset", "features"))
    return features


def _category(dataset: Dataset, n: int, fewest: int) -> Feature:
    name = dataset.features[n]
    labels = dataset.survey.counts.tallies[name].spellings()
    levels = [Level(name=labels[code], rows=rows) for code, rows in dataset.profile.levels[n].items()]
    levels.sort(key=lambda level: level.name)
    usual = max(levels, key=lambda level: level.rows)
    levels = [usual, *(level for level in levels if level is not usual and level.rows >= fewest)]
    return Feature(name=name, kind="category", levels=levels, constant=len(levels) < 2)


def _number(dataset: Dataset, n: int, sample: np.ndarray, private: bool) -> Feature:
    name, (low, high) = dataset.features[n], dataset.span(n, dataset.plan.final)
    centre, constant = centre_of(sample), bool(high - low <= 4 * EPS * max(high, -low))
    scale = float(power_of_two(max(high - centre, centre - low)))
    if private and not constant:  # an extreme is one row's value
        step = 10.0 ** math.floor(math.log10(high - low) - 1)
        low, high = (math.ceil(low / step) - 1) * step, (math.floor(high / step) + 1) * step
    return Feature(
        name=name,
        kind="date" if dataset.survey.kinds[name] == "date" else "number",
        log=name in dataset.roles.log,
        constant=constant,
        low=low,
        high=high,
        centre=centre,
        scale=scale,
    )
