"""Findings about a curve through standards."""

from collections.abc import Iterator

from biasreport.diagnosis.statistics import SIGNIFICANT
from biasreport.models.family import Final
from biasreport.models.pipeline import Pipeline
from biasreport.results import Calibration, Finding, LackOfFit
from biasreport.text import listed, number
from biasreport.validation.search import Search
from biasreport.validation.standards import Standards, lack_of_fit_test

LACK_OF_FIT_CHANCE = 0.01
MOST_TURNS_NAMED = 4


def with_calibration_findings(general: list[Finding], calibration: Calibration, feature: str) -> list[Finding]:
    """A calibration's intervals do not follow uneven noise, so that finding gets other words, and its remedy."""
    kept = [finding for finding in general if finding.code != "uneven_noise"]
    is_uneven = calibration.better_weights or len(kept) < len(general)
    return [
        *kept,
        *lack_of_fit(calibration.lack_of_fit, LACK_OF_FIT_CHANCE),
        *not_monotonic(calibration.turns, feature),
        *([uneven_noise(calibration.better_weights, feature)] if is_uneven else []),
    ]


def missed_replicates(found: Search, final: Pipeline, described: Final) -> Iterator[Finding]:
    """Any curve through replicates is tested for lack of fit, but as strictly as for other findings."""
    if final.encoder.is_one_number:
        yield from lack_of_fit(lack_of_fit_test(Standards.of(found.learner), final, described), SIGNIFICANT)


def lack_of_fit(test: LackOfFit | None, chance: float) -> Iterator[Finding]:
    """Replicates scatter less than the curve misses them."""
    if test and test.p < chance:
        message = (
            f"The curve misses the replicates' means by more than their scatter explains (F = {number(test.f, 3)}, "
            f"p = {number(test.p, 2)}). If the residuals bend, try another `degree`, a `formula` or a narrower range. "
            "If they jump about, each value has an error of its own, as when its replicates are readings of one "
            "preparation. Then fit their means, or prepare each replicate anew."
        )
        yield Finding(code="lack_of_fit", message=message)


def not_monotonic(turns: list[float], feature: str) -> Iterator[Finding]:
    """The curve turns within its range."""
    if turns:
        message = (
            f"The curve turns at {feature} = {listed(map(number, turns), MOST_TURNS_NAMED)}, so some readings have two "
            "answers, and `invert` gives them none. Keep the standards on one side with `dataset.where`, or fit a "
            "`formula` that levels off."
        )
        yield Finding(code="not_monotonic", message=message)


def uneven_noise(better_weights: str | None, feature: str) -> Finding:
    """The noise's size changes in a way that the weights, if there are any, do not follow."""
    remedy = better_weights or "1 over the noise's variance, as a column or a formula"
    message = (
        f"The noise's size changes along {feature}, and the fit does not follow that. So its intervals are too wide in "
        f"one part of the range, and too narrow in another. Set `dataset.weights` to {remedy}."
    )
    return Finding(code="uneven_noise", message=message)
