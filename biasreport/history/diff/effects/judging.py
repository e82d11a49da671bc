"""What the effects of a spec and of the data share: the stored blocks, and how a test becomes an assessment."""

from dataclasses import dataclass, replace

import numpy as np

from biasreport.history.diff.records import Assessment, Effect
from biasreport.history.diff.side import Side
from biasreport.validation.paired_test import BlockCost, Gain

INTERVAL_LEVEL = 0.05  # of significance, for a change either way. It also confirms the effect of a spec
MACHINE_DIFFERENCE = 1e-9  # of a cost: another machine's arithmetic differs by less
WEIGHT_ROUNDING = 1e-6


class NotComparableError(Exception):
    """Says why there is no comparison."""


@dataclass(frozen=True)
class ValidationBlocks:
    """A validation cost, and the independent blocks of rows that it is made of."""

    blocks: BlockCost
    weights: list[float]
    fingerprint: str
    rows: int

    @classmethod
    def of(cls, side: Side) -> "ValidationBlocks":
        """Reads the stored blocks, which give only the uncertainty of the reported cost."""
        losses, cost = side.experiment.losses, side.experiment.selected.validation_cost
        if losses is None:
            raise NotComparableError("a version has no validation rows")
        if cost is None or None in losses.sums:
            raise NotComparableError("a validation loss is undefined")
        stored = BlockCost.of(np.array(losses.sums), np.array(losses.weights))
        scaled = BlockCost(cost, stored.deviations * (cost / (stored.cost or 1)))
        return cls(scaled, losses.weights, losses.fingerprint, losses.rows)

    def difference_from(self, other: "ValidationBlocks") -> str | None:
        """Tells why the two cannot be paired block by block, if they cannot."""
        if self.fingerprint != other.fingerprint or len(self.weights) != len(other.weights):
            return "the validation rows, their targets or their grouping differ"
        if not np.allclose(self.weights, other.weights, rtol=WEIGHT_ROUNDING, atol=0):
            return "the validation rows have other weights"
        return None


def judged(
    old: float, new: float, gain: Gain, interval: tuple[float, float], rows: int, negligible: float, level: float
) -> Effect:
    """Assesses a change of cost. Costs within `negligible` of each other are equal, and one block confirms nothing."""
    change = new - old
    if abs(change) <= MACHINE_DIFFERENCE * old + negligible:
        return Effect(assessment="within_noise", costs=(old, new), change=0, interval=(0, 0), p_value=1, rows=rows)
    if not gain.degrees_of_freedom:
        return Effect(assessment="within_noise", costs=(old, new), change=change, rows=rows)
    p_value = 2 * replace(gain, size=abs(gain.size)).p_value
    assessment: Assessment = "within_noise"
    if p_value < level:
        assessment = "worse" if new > old else "better"
    return Effect(assessment=assessment, costs=(old, new), change=change, interval=interval, p_value=p_value, rows=rows)
