"""The paired t-test of two models' losses on the same validation rows."""

import math
from typing import Literal

from biasreport.results import Losses, Record

LEVEL = 0.05
ROUNDING = 1e-9  # relative

Assessment = Literal["better", "worse", "within_noise", "not_comparable"]


class Comparison(Record):
    assessment: Assessment = "not_comparable"
    reason: str | None = None  # why not
    change: float | None = None  # in validation cost, new less old
    interval: tuple[float, float] | None = None  # 95%
    p_value: float | None = None
    rows: int | None = None


def compare_losses(old: Losses | None, new: Losses | None, negligible: float) -> Comparison:
    """Blocks are the independent units. They may differ in size, so the change is a ratio of two sums."""
    if old is None or new is None:
        return Comparison(reason="a version has no validation rows")
    if old.fingerprint != new.fingerprint or len(old.weights) != len(new.weights):
        return Comparison(reason="the validation rows, their targets or their grouping differ")
    if not all(math.isclose(a, b, rel_tol=1e-6) for a, b in zip(old.weights, new.weights, strict=True)):
        return Comparison(reason="the validation rows have other weights")
    pairs = [(a, b) for a, b in zip(old.sums, new.sums, strict=True) if a is not None and b is not None]
    if len(pairs) < len(old.sums):
        return Comparison(reason="a validation loss is undefined")
    gains, total, blocks = [b - a for a, b in pairs], math.fsum(old.weights), len(pairs)
    change = math.fsum(gains) / total
    if abs(change) <= ROUNDING * math.fsum(a for a, _ in pairs) / total + negligible:
        return Comparison(assessment="within_noise", change=0, interval=(0, 0), p_value=1, rows=old.rows)
    if blocks < 2:
        return Comparison(assessment="within_noise", change=change, rows=old.rows)
    from scipy.special import stdtr, stdtrit

    spread = math.hypot(*(gain - change * weight for gain, weight in zip(gains, old.weights, strict=True)))
    error = spread * math.sqrt(blocks / (blocks - 1)) / total
    p = 2 * float(stdtr(blocks - 1, -abs(change) / error)) if error else 0
    reach = float(stdtrit(blocks - 1, 1 - LEVEL / 2)) * error
    assessment: Assessment = "within_noise" if p >= LEVEL else "worse" if change > 0 else "better"
    return Comparison(
        assessment=assessment, change=change, interval=(change - reach, change + reach), p_value=p, rows=old.rows
    )
