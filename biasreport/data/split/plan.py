"""The split, as sets of units: single rows or groups where there are few, else blocks of them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from biasreport.data.split.related import RelatedRows
from biasreport.data.split.replicates import Replicates
from biasreport.data.split.units import Units
from biasreport.spec.split import Split

FEW_ROWS = 8000  # up to so many, each row is a unit
BLOCKS = 30  # beyond that, the rows that are trained on make about so many units

Together = Replicates | RelatedRows  # rows that were found to belong together, though the spec gives no group
Method = Literal["folds", "holdout", "loo", "none"]


@dataclass(frozen=True)
class Fold:
    """The rows that a model is fitted on, and those that it is scored on, as a flag for each unit."""

    train: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True)
class Plan:
    """Which units train, validate and test."""

    split: Split  # with its defaults filled in, so that it gives this plan again
    method: Method
    units: Units
    together: Together | None
    sizes: np.ndarray  # rows in each unit; with a fold column, roughly
    folds: list[Fold]  # repeat after repeat. For `loo`, five folds for the curves that need some
    repeats: int
    final: np.ndarray  # the units that the selected model is fitted on
    test: np.ndarray

    @property
    def replicates(self) -> Replicates | None:
        """Gives the replicates that are kept together, if any are."""
        return self.together if isinstance(self.together, Replicates) else None

    @property
    def keeps_related_together(self) -> bool:
        """Tells whether rows with equal features stay on one side, by the rule for related rows."""
        return isinstance(self.together, RelatedRows)

    @property
    def draws_test_rows(self) -> bool:
        """Tells whether the test rows are a share that the run drew, and not a set that the user gave."""
        return isinstance(self.split.test, float) and bool(self.test.any())

    @property
    def validated(self) -> np.ndarray:
        """Flags the units that some fold is scored on."""
        return np.any([fold.validation for fold in self.folds], axis=0)
