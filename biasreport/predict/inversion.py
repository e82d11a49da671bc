"""From readings of the target back to the feature."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells
from biasreport.data.columns.arrow import flagged
from biasreport.data.readers.table import Table
from biasreport.data.rows.derived import source_columns
from biasreport.data.rows.names import find_column
from biasreport.data.rows.new_rows import NewRows, Wanted
from biasreport.errors import InputError
from biasreport.formulas import parse
from biasreport.models.catalog import FAMILIES
from biasreport.models.inverse import BELOW, WITHIN, Inverse
from biasreport.models.limits import LimitFinder
from biasreport.models.weighting import StandardWeights
from biasreport.predict.dilution import DilutionColumn
from biasreport.predict.estimates import Estimates, Readings
from biasreport.predict.samples import Aliquots, first_mixed, gathered, is_unnamed, sample_names, samples_of
from biasreport.predict.task import COUNT, FLAG, NUMBER, TEXT, Answers, ModelTask, flag_cells, number_cells, text_cells
from biasreport.results import Experiment, Results
from biasreport.spec.dataset import DatasetSpec
from biasreport.text import counted, listed

INVERSION_NOTES = {
    "unnamed": "Left out {readings} without a name in the column {by}.",
    "gap": "Left {rows} blank: {target} has no value.",
    "twice": "Left {rows} blank: the curve reaches that {target} twice within its range.",
    "nowhere": "Left {rows} blank: the curve turns or levels off before it reaches that {target}.",
    "standards_weight": "Took the weight of the nearest standards for {rows} without one from `{weights}`.",
    "mean_weight": "Took the training rows' mean weight for {rows} without one. Intervals depend on `{weights}`.",
}
REPEATED_FINDINGS = ("lack_of_fit", "not_monotonic")
SIDES = ("below", "within", "above")


class Inversion(ModelTask):
    """Estimates the feature behind each reading, or behind each sample's readings."""

    def __init__(
        self, results: Results, experiment: str | None, level: float, by: str | None, dilution: str | None
    ) -> None:
        super().__init__(results, experiment, level)
        self._by, self._dilution = by, dilution
        self.keeps_rows = by is None
        self._target = results.dataset.target
        self._inverse = Inverse(self.pipeline)
        if reason := self._why_impossible():
            raise InputError(f"The model of {self.experiment.name} cannot be inverted: {reason}.")
        calibration = self.experiment.calibration
        weighted = [(each.value, each.weight) for each in calibration.standards if each.weight] if calibration else []
        self._standards = StandardWeights(*np.array(weighted).T) if weighted else None
        self._limits = _stored_limits(self.experiment)
        self._limits_for = cache(self._find_limits)
        self._aliquots: Aliquots | None = None

    @property
    def wanted(self) -> list[Wanted]:
        return [Wanted(self._target)]

    @property
    def supplied(self) -> list[str]:
        return [self.features[0].name, self.results.dataset.target]

    @property
    def added_columns(self) -> dict[str, pa.DataType]:
        columns = {"estimate": NUMBER, "lower": NUMBER, "upper": NUMBER, "extrapolated": FLAG}
        columns |= {f"below_{name}_limit": FLAG for name in self._limits} | {"range": TEXT}
        if self._by is None:
            return columns
        return {"readings": COUNT} | columns | {"cv": NUMBER} | ({"dilution": TEXT} if self._dilution else {})

    @property
    def copied_columns(self) -> list[str]:
        table = self.files[0].table
        return table.columns if self._by is None else [find_column(table, self._by), self._target]

    def check(self, tables: Sequence[Table], reading: DatasetSpec) -> None:
        for name in filter(None, [self._by, self._dilution]):
            if tables[0].matching(self._target) == tables[0].matching(find_column(tables[0], name)):
                raise InputError(f"{self._target} holds the readings. Name the column of their samples or dilutions.")
        super().check(tables, reading)
        if self._dilution:
            for file in self.files:
                DilutionColumn(file, find_column(file.table, self._dilution)).refuse_unreadable(self._target)
        if self._by is not None:
            self._aliquots = self._gather()

    def answers(self) -> Iterator[Answers]:
        if self._aliquots is not None:
            yield self._of_samples(self._aliquots)
        elif self._by is None:
            for file in self.files:
                for batch in file.batches():
                    estimates = self._estimate(self._readings(file, batch)).diluted(self._factors(file, batch))
                    yield Answers(batch, file.with_commas, self._cells(estimates))

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        for reason, note in INVERSION_NOTES.items():
            if count := self.counts[reason]:
                rows = counted(count, "row" if self._by is None else "sample")
                names = {"target": self._target, "by": self._by, "weights": self.weights}
                yield note.format(rows=rows, readings=counted(count, "reading"), **names)
        for finding in self.experiment.findings:
            if finding.code in REPEATED_FINDINGS:
                yield f"{finding.code}: {finding.message}"

    def _why_impossible(self) -> str | None:
        if len(self.features) > 1:
            names = listed(each.name for each in self.features)
            return f"it has several features ({names}), which one reading cannot tell apart. Fit it to one of them"
        if self.features[0].kind != "number":
            return f"its feature {self.features[0].name} is a {self.features[0].kind}. Fit it to a numeric one"
        if link := self.pipeline.response.link:
            return f"it has the {link} link, so one reading is no point of its curve. Fit it with `link: identity`"
        if not (family := FAMILIES[self.experiment.selected.model]).is_invertible:
            cause = f"{family.noun} can give one prediction for a whole stretch of values"
            return f"{cause}. Fit a polynomial, a spline or a formula"
        with np.errstate(all="ignore"):
            is_flat = self._inverse.is_flat
        return f"it predicts the same at every {self.features[0].name}" if is_flat else None

    def _readings(self, file: NewRows, batch: list[pa.Array]) -> Readings:
        new = file.read(batch)
        others = dict(new.columns)
        value = others.pop(self._target)
        weight = np.full(len(value), np.nan) if new.weight is None else new.weight
        return Readings(value, np.ones(len(value)), weight, others)

    def _factors(self, file: NewRows, batch: list[pa.Array]) -> np.ndarray:
        if self._dilution is None:
            return np.ones(len(batch[0]))
        return DilutionColumn(file, find_column(file.table, self._dilution)).factors(batch)

    def _gather(self) -> Aliquots | None:
        """Sums the readings by sample. Refuses a sample whose rows may belong to another curve."""
        where_columns = self._columns_of_where(self.files[0].table)
        aliquots = gathered(
            self._aliquots_in(file, batch, where_columns) for file in self.files for batch in file.batches()
        )
        if aliquots and (mixed := first_mixed(aliquots)):
            sample, column = mixed
            raise InputError(
                f"The readings of the sample {sample} differ in {where_columns[column]}, by which the spec's `where` "
                "picked this curve's standards. Keep those that belong to it with --set dataset.where=FORMULA."
            )
        return aliquots

    def _columns_of_where(self, table: Table) -> list[str]:
        """The table's columns that the spec's `where` names, but for the readings and their dilutions."""
        where = self.results.spec["dataset"].get("where")
        named = source_columns(parse(where).names, self.derive) if where else []
        varying = {n for name in [*self.source_columns, self._dilution] if name for n in table.matching(name)}
        return [table.columns[n] for name in named for n in table.matching(name) if n not in varying]

    def _aliquots_in(self, file: NewRows, batch: list[pa.Array], where_columns: list[str]) -> Aliquots:
        column = dict(zip(file.table.columns, batch, strict=True))
        names, readings = sample_names(column[self.copied_columns[0]]), self._readings(file, batch)
        unnamed = is_unnamed(names)
        self.counts["unnamed"] += int(np.sum(unnamed & ~np.isnan(readings.value)))
        readings = readings._replace(value=np.where(unnamed, np.nan, readings.value))
        factors = self._factors(file, batch)
        levels = [cells.levels(column[name], file.formats[name])[0].values for name in where_columns]
        keys = np.array([factors, *levels])
        return Aliquots.of(names, keys, readings, self._estimate(readings).diluted(factors))

    def _of_samples(self, aliquots: Aliquots) -> Answers:
        with np.errstate(all="ignore"):  # a sample may have no reading
            samples = samples_of(aliquots, self._estimate)
        estimates, named = samples.estimates, ~is_unnamed(samples.names)
        counts = number_cells(estimates.readings, named).cast(COUNT)
        columns = [
            samples.names,
            number_cells(estimates.reading, named),
            counts,
            *self._cells(estimates),
            number_cells(samples.cv, named),
        ]
        if self._dilution:
            columns.append(text_cells(samples.dilution_texts()))
        self.counts["gap"] -= int(np.sum(~named))
        names, values, *added = (flagged(column, named) for column in columns)
        file = self.files[0]
        return Answers([names, values], [file.with_commas[file.table.positions[self.copied_columns[0]]], False], added)

    @np.errstate(all="ignore")  # what is undefined gives an empty cell
    def _estimate(self, readings: Readings) -> Estimates:
        """An estimate's variance is (s² / (w·n) + var f(x)) / f′(x)²."""
        x, slope, is_ambiguous, side = self._inverse.solve(readings.value)
        weight, lacks_weight = self._weight(readings, x)
        noise = curve = np.full(len(x), np.nan)
        if self.intervals.spread is not None:
            rows = self._inverse.as_rows(np.where(np.isnan(x), self._inverse.span[0], x))
            middle = self._inverse.as_fitted(readings.value)
            noise = self.intervals.noise_variance(rows, middle, weight) / readings.averaged / slope**2
            curve = np.sqrt(self.intervals.curve_variance(rows, middle)) / np.abs(slope)
        return Estimates(readings.value, readings.averaged, x, side, is_ambiguous, lacks_weight, x, noise, curve)

    def _weight(self, readings: Readings, x: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
        """Each reading's weight, and flags for those that lack their own. A formula is worked out at the estimate."""
        if self.weights is None:
            return None, np.zeros(len(x), bool)
        weight = readings.weight
        x = np.maximum(x, min(self._inverse.span[0], 0))  # no reading is less noisy than a blank's
        if self.curve_weights:
            weight = self.curve_weights.at(readings.others | {self._inverse.feature: x, self._target: readings.value})
        is_lacking = np.isnan(weight) & ~np.isnan(x)
        return (np.where(is_lacking, self._standards.at(x), weight) if self._standards else weight), is_lacking

    @np.errstate(all="ignore")
    def _cells(self, estimates: Estimates) -> list[pa.Array]:
        """Gives the columns of the answer, and counts the rows that need a note."""
        known, is_read = ~np.isnan(estimates.value), ~np.isnan(estimates.reading)
        self.counts["gap"] += int(np.sum(~is_read))
        self.counts["twice"] += int(estimates.is_ambiguous.sum())
        self.counts["nowhere"] += int(np.sum(is_read & ~known & ~estimates.is_ambiguous))
        self.counts["standards_weight" if self._standards else "mean_weight"] += int(estimates.lacks_weight.sum())

        student = np.nan if self.intervals.spread is None else self.intervals.student((1 + self.level) / 2)
        bounds = self._inverse.bounds(estimates.value, student * estimates.deviation)
        columns = [number_cells(values, known) for values in (estimates.value, *bounds)]
        columns.append(flag_cells(estimates.side != WITHIN, known))
        in_well = np.where(known, estimates.undiluted, estimates.side * np.inf)
        counts, index = np.unique(np.maximum(estimates.readings, 1), return_inverse=True)
        for name in self._limits:
            limit = np.array([self._limits_for(int(count))[name] for count in counts])[index]
            columns.append(flag_cells(in_well < limit, ~np.isnan(in_well)))
        sides = number_cells(estimates.side - BELOW, is_read).cast(COUNT)
        return [*columns, text_cells(SIDES).take(sides)]

    def _find_limits(self, readings: int) -> dict[str, float]:
        """The limits for a mean of so many readings. The stored ones stand in where a private report lacks weights."""
        calibration = self.experiment.calibration
        if calibration is None or readings == 1:
            return self._limits
        weights = self.curve_weights, self._standards
        alpha, offset = calibration.alpha, calibration.blank_offset
        finder = LimitFinder(self._inverse, self.intervals, alpha, self._target, *weights, offset)
        limits = finder.limits(readings)
        return limits._asdict() if limits else self._limits


def _stored_limits(experiment: Experiment) -> dict[str, float]:
    """A calibration's limits for one reading, by name. One that the curve never reaches is infinite."""
    calibration = experiment.calibration
    if calibration is None or calibration.has_negative_standards:
        return {}
    limits = {"decision": calibration.decision_limit, "quantification": calibration.quantification_limit}
    if any(each.code == "limit_out_of_range" for each in experiment.findings):
        return {name: np.inf if limit is None else limit for name, limit in limits.items()}
    return {name: limit for name, limit in limits.items() if limit is not None}
