"""The settings that a search has tried, and their costs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from biasreport.results import GridAxis

TIED_SHARE = 1e-11  # costs within this share of each other are equal


class Setting(Mapping[str, float]):
    """A value for each of a family's axes, by the axis's key. Settings sort by their first axis, and so on."""

    def __init__(self, values: Mapping[str, float]) -> None:
        self._values = dict(values)
        self._in_order = tuple(self._values.values())

    def __getitem__(self, key: str) -> float:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(self._in_order)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and self._values == other._values

    def __lt__(self, other: "Setting") -> bool:
        return self._in_order < other._in_order

    def changed(self, key: str, value: float) -> "Setting":
        """Gives the same setting with another value on one axis."""
        return Setting(self._values | {key: value})


def combinations(values: Mapping[str, Sequence[float]]) -> list[Setting]:
    """Every setting that takes one of these values on each axis."""
    return [Setting(dict(zip(values, each, strict=True))) for each in product(*values.values())]


def grouped_by(settings: Sequence[Setting], key: str, other: str) -> dict[int, np.ndarray]:
    """For each whole number that sorted settings have on one axis, the values that they have on the other."""
    runs: dict[int, list[float]] = {}
    for setting in settings:
        runs.setdefault(int(setting[key]), []).append(setting[other])
    return {value: np.array(others) for value, others in runs.items()}


@dataclass(frozen=True)
class Trial:
    """One setting, tried on every fold."""

    setting: Setting
    train: float
    validation: float
    standard_error: float  # of the validation cost
    fold_validation: np.ndarray
    iterations: int | None
    converged: bool
    undetermined: bool

    @property
    def cost(self) -> float:
        """The validation cost. An undefined one is infinite, so that it never wins."""
        return self.validation if self.validation < np.inf else np.inf

    @property
    def known_error(self) -> float:
        """The standard error, or 0 if it is undefined."""
        return self.standard_error if self.standard_error < np.inf else 0.0


@dataclass(frozen=True)
class Grid:
    """The trials of one search."""

    axes: Sequence[GridAxis]
    trials: Sequence[Trial]
    negligible: float
    gain_scale: float = 1  # of any share of a cost that counts as a gain

    @cached_property
    def lowest(self) -> float:
        """The lowest validation cost."""
        return min(trial.cost for trial in self.trials)

    @cached_property
    def best(self) -> Trial:
        """The trial with the lowest validation cost, and of equals the simplest."""
        return self.simplest_within(0)

    @property
    def most_flexible(self) -> Trial:
        """The trial that is least simple by the first axis, and so on."""
        return max(self.trials, key=self._complexity)

    def simplest_within(self, margin: float) -> Trial:
        """Of the trials that cost at most `margin` more than the lowest, the simplest by the first axis, and so on."""
        limit = self.lowest + max(margin, TIED_SHARE * self.lowest, self.negligible)
        return min((trial for trial in self.trials if trial.cost <= limit), key=self._complexity)

    def values(self, key: str) -> list[float]:
        """The values tried along an axis, in rising order."""
        return sorted({trial.setting[key] for trial in self.trials})

    def where(self, key: str, value: float) -> "Grid":
        """The trials that have this value on this axis."""
        return replace(self, trials=[trial for trial in self.trials if trial.setting[key] == value])

    def best_at_each(self, key: str) -> list[Trial]:
        """The best trial at each value of an axis, in rising order."""
        return [self.where(key, value).best for value in self.values(key)]

    def along(self, key: str, through: Setting) -> list[Trial]:
        """The trials that differ from a setting on this axis only, in rising order."""
        line = self.trials
        for other in through.keys() - {key}:
            line = [trial for trial in line if trial.setting[other] == through[other]]
        return sorted(line, key=lambda trial: trial.setting)

    def _complexity(self, trial: Trial) -> list[float]:
        return [trial.setting[axis.key] * (1 if axis.lower_is_simpler else -1) for axis in self.axes]
