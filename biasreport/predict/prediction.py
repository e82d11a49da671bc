"""From features to the target."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
import pyarrow as pa

from biasreport.data.rows.new_rows import NewValues
from biasreport.errors import InputError
from biasreport.models.catalog import FAMILIES
from biasreport.models.intervals import Kind
from biasreport.predict.task import FLAG, NUMBER, Answers, ModelTask, flag_cells, number_cells
from biasreport.results import Feature, Results
from biasreport.text import counted, listed
from biasreport.transforms.encoder import level_codes_of

PREDICTION_NOTES = {
    "filled": "Filled gaps in {rows}; see the column `filled`.",
    "gap": "Left {rows} blank: a feature has no value.",
    "undefined": "Left {rows} blank: a logarithm or a formula is undefined.",
    "not_finite": "Left {rows} blank: the model has no finite value there.",
    "no_weight": "Took the training rows' mean weight for {rows} without one. Intervals depend on `{weights}`.",
}


class Prediction(ModelTask):
    """Predicts each row's target, with an interval for a new observation or for the curve itself."""

    def __init__(self, results: Results, experiment: str | None, level: float, kind: Kind) -> None:
        if kind not in get_args(Kind):
            raise InputError(f"The interval is {kind!r}. Give {' or '.join(get_args(Kind))}.")
        super().__init__(results, experiment, level)
        self._kind = kind
        self._fills_gaps = self.experiment.model.transform.fills_gaps

    @property
    def wanted(self) -> list[Feature]:
        return self.features

    @property
    def supplied(self) -> list[str]:
        return [self.results.dataset.target, *(each.name for each in self.features if each.kind == "number")]

    @property
    def added_columns(self) -> dict[str, pa.DataType]:
        columns = {"prediction": NUMBER, "lower": NUMBER, "upper": NUMBER, "extrapolated": FLAG}
        return columns | {"filled": FLAG} if self._fills_gaps else columns

    def answers(self) -> Iterator[Answers]:
        for file in self.files:
            for cells in file.batches():
                with np.errstate(all="ignore"):  # an overflow gives an empty cell
                    added = self._predict(file.read(cells))
                yield Answers(cells, file.with_commas, added)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        yield from self._unseen_levels()
        for reason, note in PREDICTION_NOTES.items():
            if self.counts[reason]:
                yield note.format(rows=counted(self.counts[reason], "row"), weights=self.weights)

    def _predict(self, new: NewValues) -> list[pa.Array]:
        x = np.array([new.columns[each.name] for each in self.features])
        weight = self._weight(new, x)
        predicted = self.intervals.predict(x, weight, self.level, self._kind)
        is_undefined = new.undefined | self._lacks_a_logarithm(new)
        has_gaps = np.isnan(x).any(axis=0) & ~is_undefined
        known = ~is_undefined if self._fills_gaps else ~is_undefined & ~has_gaps

        self.counts["filled" if self._fills_gaps else "gap"] += int(has_gaps.sum())
        self.counts["undefined"] += int(is_undefined.sum())
        self.counts["not_finite"] += int(np.sum(known & ~np.isfinite(predicted[0])))
        if self.weights and self._kind == "observation":
            self.counts["no_weight"] += int(np.sum(known if weight is None else known & np.isnan(weight)))

        is_outside = self.intervals.is_outside(x) | self._in_thin_levels(x)
        added = [*(number_cells(values, known) for values in predicted), flag_cells(is_outside, known)]
        return [*added, flag_cells(has_gaps, known)] if self._fills_gaps else added

    def _weight(self, new: NewValues, x: np.ndarray) -> np.ndarray | None:
        """A formula in the target is worked out at the prediction."""
        if self.curve_weights is None:
            return new.weight
        return self.curve_weights.at(new.columns | {self.results.dataset.target: self.pipeline.predict(x)[0]})

    def _lacks_a_logarithm(self, new: NewValues) -> np.ndarray:
        """Flags the rows without a logarithm that the spec asks for. One that the model chose is held to its range."""
        asked = self.results.asked_logs(self.experiment.name)
        lacks = np.zeros_like(new.undefined)
        for feature in self.features:
            if feature.name in asked:
                lacks |= new.columns[feature.name] <= 0
        return lacks

    def _in_thin_levels(self, x: np.ndarray) -> np.ndarray:
        """Flags the rows of a level that had fewer training rows than the model needs for one."""
        model = self.experiment.model
        thin = np.zeros(x.shape[1], bool)
        for n, category in enumerate(model.transform.inputs):
            if category.levels:
                needed = FAMILIES[model.fit.family].rows_per_level(model.fit, self.pipeline.encoder.columns, n)
                rows = {level.name: level.rows for level in self.features[n].levels}
                is_thin = np.array([rows.get(name, 0) < needed for name in category.levels])
                thin |= np.isin(x[n], level_codes_of(category)[is_thin])
        return thin

    def _unseen_levels(self) -> Iterator[str]:
        for category in self.experiment.model.transform.inputs:
            if not category.levels:
                continue
            found = {
                code: name for file in self.files for code, name in file.tallies[category.name].spellings().items()
            }
            unseen = sorted(found[code] for code in found.keys() - set(level_codes_of(category)))
            most_frequent = f"{category.levels[0]}, the most frequent"
            stand_in = "its small levels together" if category.pools_others else most_frequent
            if unseen:
                yield (
                    f"The model does not know these levels of {category.name}: {listed(unseen)}. "
                    f"Their rows are predicted as {stand_in}, and marked as extrapolated."
                )
