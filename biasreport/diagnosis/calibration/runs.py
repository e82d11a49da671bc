"""Finds a column, such as a plate or a day, whose levels each have a curve of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from biasreport.data.columns import cells
from biasreport.data.dataset import Dataset
from biasreport.data.evidence.rereading import shared_columns, used_cells
from biasreport.data.evidence.subjects import MOST_REREAD_CELLS
from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.statistics import FINDING_LEVEL
from biasreport.models.learner import FinalModel
from biasreport.results import Finding
from biasreport.validation.standards import Standards

FEWEST_STANDARDS_A_RUN = 3
VISIBLE_SHARE = 0.1  # of the errors' variance
NOISE_POWERS = (0, 1, 2)  # of the reading, as which the noise's variance may grow


class _RunLines(NamedTuple):
    """What is left of the errors once each run has an offset and a gain of its own."""

    squares: float
    likelihood: float  # twice the log of the restricted likelihood of the weights


def mixed_runs(dataset: Dataset, standards: Standards, final: FinalModel) -> Iterator[Finding]:
    """An F test of an offset and a gain for each level of an unused column, against one curve for all."""
    if standards.target_is_known:
        return
    fitted = final.pipeline.predict_as_fitted(standards.rows.x)[0]
    errors = _Errors(standards, fitted, parameters=standards.fitted_rows - (final.stored.degrees_of_freedom or 0))
    columns = {name: level[standards.rows.index] for name, level in _unused_columns(dataset)}
    tests = {name: test for name, level in columns.items() if (test := errors.explained_by(level))}
    if not tests:
        return
    column = min(tests, key=lambda name: tests[name])
    p_value, share = tests[column]
    if p_value * len(tests) < FINDING_LEVEL and share > VISIBLE_SHARE:
        message = (
            f"The levels of {column} each have a curve of their own, which explains {share:.0%} of this one's errors. "
            f"Read from the pooled curve, a sample is off by its run's own shift. To fit each, name {column} in `by`."
        )
        yield Remark(message, {"by": column} if dataset.tables[0].is_whole else {}).as_finding("mixed_runs")


def _unused_columns(dataset: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    """Gives each with its level codes on the used rows. A very large table is not read again for this."""
    tables, roles = dataset.tables, dataset.roles
    taken = {roles.target, roles.weights, *tables[0].unreadable}
    names = [name for name in shared_columns(tables) if name not in taken]
    if len(names) < 2 or dataset.survey.counts.read * len(names) > MOST_REREAD_CELLS:
        return
    for name, batches in zip(names, zip(*used_cells(tables, dataset.survey, names), strict=True), strict=True):
        column = pa.concat_arrays([cells.texts(each) for each in batches])
        if 1 < len(cells.distinct(column)[0]) <= len(column) / FEWEST_STANDARDS_A_RUN:
            yield name, cells.levels(column, cells.Format())[0].values


@dataclass(frozen=True)
class _Errors:
    """The standards around one curve."""

    standards: Standards
    fitted: np.ndarray
    parameters: float

    def explained_by(self, level: np.ndarray) -> tuple[float, float] | None:
        """The p-value, and the share of the errors that is explained. None unless two levels are runs.

        Noise that grows would pass for a gain at the top standard, so the test takes the likeliest of some weights.
        """
        is_kept = self._in_runs(level)
        run = np.unique(level[is_kept], return_inverse=True)[1]
        spent = 2 * int(run.max(initial=0))
        spare = len(run) - self.parameters - spent
        if not spent or spare < 1:
            return None
        fitted, errors = self.fitted[is_kept], (self.standards.y - self.fitted)[is_kept]
        weights = [self.standards.weight[is_kept], *(self._signal[is_kept] ** -power for power in NOISE_POWERS)]
        weight = max(weights, key=lambda each: _lines(run, fitted, errors, each).likelihood)
        pooled, apart = (_lines(each, fitted, errors, weight).squares for each in (np.zeros_like(run), run))
        if not pooled > self.standards.rounding * weight.sum() / self.standards.weight.sum():
            return None
        f = np.divide((pooled - apart) / spent, apart / spare)
        return float(scipy.special.fdtrc(spent, spare, f)), 1 - apart / pooled

    def _in_runs(self, level: np.ndarray) -> np.ndarray:
        """Flags the rows of the levels that have several standards, on both sides of the middle one."""
        codes, count = np.unique(level, return_inverse=True)[1], len(self.standards.values)
        code, standard = np.divmod(np.unique(codes * count + self.standards.index), count)
        below, above = (np.bincount(code, side * (2 * standard - count + 1) > 0) for side in (-1, 1))
        is_run = (np.bincount(code) >= FEWEST_STANDARDS_A_RUN) & (below > 0) & (above > 0)
        return is_run[codes] & ~np.isnan(level)

    @property
    def _signal(self) -> np.ndarray:
        """The size of each row's fitted value, but no less than that of the second smallest standard."""
        sizes = np.abs(self.fitted)
        return np.maximum(sizes, np.unique(sizes)[:2].max())


def _lines(run: np.ndarray, x: np.ndarray, y: np.ndarray, weight: np.ndarray) -> _RunLines:
    """Fits a weighted line of y in x to each run."""
    totals = np.bincount(run, weight)
    x, y = (values - (np.bincount(run, weight * values) / totals)[run] for values in (x, y))
    spreads = np.bincount(run, weight * x**2)
    squares = float(weight @ (y - (np.bincount(run, weight * x * y) / spreads)[run] * x) ** 2)
    spare = len(run) - 2 * len(totals)
    return _RunLines(squares, np.log(weight).sum() - np.log(totals * spreads).sum() - spare * np.log(squares))
