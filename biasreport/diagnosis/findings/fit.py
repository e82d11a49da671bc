"""Findings about one experiment's fit, of whatever family."""

from collections.abc import Iterator

import numpy as np

from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.intervals.noise import NoiseShape
from biasreport.diagnosis.statistics import (
    FINDING_LEVEL,
    ONLY_ROUNDING,
    dependence,
    evenly_spaced,
    smooth_shapes,
    with_ties_restored,
)
from biasreport.models.intervals import noise_axes
from biasreport.models.pipeline import Pipeline
from biasreport.models.response import Response
from biasreport.results import Finding, LackOfFit
from biasreport.text import listed, number
from biasreport.validation.search import Search

SLIGHT_GAIN = 0.02  # of the cost: an automatic search stops on purpose where it gains less
VISIBLE_PATTERN = 0.02  # of the residuals' variance
PATTERN_ROWS = 4000
PATTERN_SHAPES = 8
NOTABLY_UNEVEN = 1.5  # the largest size of the noise over the smallest


def grid_edge(found: Search) -> Iterator[Remark]:
    """The cost still falls where the grid ends, by over a standard error."""
    grid, selected = found.grid, found.selected
    for axis in grid.axes:
        is_automatic = found.learner.settings.value_of(axis.key) == "auto"
        slight = SLIGHT_GAIN * selected.cost if is_automatic else 0
        enough = selected.cost + max(selected.known_error, grid.negligible, slight)
        value = selected.setting[axis.key]
        # The first axis is judged by the best at each of its values, and a later one along the selected line.
        line = grid.best_at_each(axis.key) if axis is grid.axes[0] else grid.along(axis.key, selected.setting)
        if len(line) < 2:
            continue
        edit = {} if is_automatic else {axis.key: "auto"}
        falling = f"The validation error is still falling at {axis.label} {number(value)}"
        if value == line[-1].setting[axis.key] and line[-2].cost > enough:
            yield Remark(f"{falling}, the highest tried. Add higher ones to `{axis.key}`.", edit)
        if 0 < value == line[0].setting[axis.key] and not axis.lower_is_simpler and line[1].cost > enough:
            yield Remark(f"{falling}, the lowest tried. Add lower ones to `{axis.key}`.", edit)


def residual_pattern(found: Search, final: Pipeline) -> Iterator[Remark]:
    """The training residuals depend smoothly on a feature, or on the fitted value."""
    training = found.splits.final.sample
    rows = training.take(evenly_spaced(len(training), PATTERN_ROWS))
    fitted, weight = final.predict(rows.x)[0], found.splits.weights(rows)
    residuals = rows.y - fitted
    shows_later_drift = found.learner.settings.follows_time
    if not found.learner.family.is_linear_in_targets and found.splits.validates and not shows_later_drift:
        # A model that all but passes through its own rows shows what it misses only on others.
        validated = found.splits.validated.sample
        some = evenly_spaced(len(validated), PATTERN_ROWS)
        rows, residuals = validated.take(some), found.errors[0, some]
        fitted, weight = with_ties_restored(rows.y - residuals, rows.y), found.splits.weights(rows)
    if not ONLY_ROUNDING * found.grid.negligible < residuals.var() < np.inf:
        return
    along = noise_axes(final, rows.x, fitted)
    if final.encoder.is_one_number:
        del along[None]
    if outlook := final.outlook:  # each series' recent level and slope make up for those
        along = {name: x for name, x in along.items() if name not in (None, outlook.time, *outlook.series)}
    root = np.sqrt(weight)
    centred = (residuals - np.average(residuals, weights=weight)) * root
    block = np.arange(len(rows)) if rows.group is None else np.unique(rows.group, return_inverse=True)[1]
    tests = {name: dependence(smooth_shapes(x, PATTERN_SHAPES, root), centred, block) for name, x in along.items()}
    seen = {name: share for name, (share, p_value) in tests.items() if p_value * len(tests) < FINDING_LEVEL}
    visible = sorted((name for name in seen if seen[name] > VISIBLE_PATTERN), key=lambda name: -seen[name])
    if visible:
        names = listed((f"{name or 'the fitted value'} ({seen[name]:.0%} of their variance)" for name in visible), 4)
        yield Remark(
            f"The residuals depend on {names}, so the model misses part of the shape. "
            "If Next step has no edit, try a transformed or a new feature."
        )


def uneven_noise(
    shape: NoiseShape | None, response: Response, *, is_weighted: bool, can_take_logarithm: bool
) -> Iterator[Remark]:
    """The size of the errors changes along the prediction or a feature."""
    if shape is None or shape.p_value >= FINDING_LEVEL:
        return
    curve = shape.curves[0]
    if max(curve.factors) <= NOTABLY_UNEVEN * min(curve.factors):
        return
    allowed_for = ["the weights"] if is_weighted else []
    if not response.is_identity:
        allowed_for.append("the link" if response.link else f"the {response.scale}")
    subject = f"Even with {' and '.join(allowed_for)}, errors" if allowed_for else "Errors"
    times = f"{number(shape.contrast, 2)} times" if np.isfinite(shape.contrast) else "many times"
    logarithm_helps = can_take_logarithm and shape.grows
    remedy = "`dataset.weights`, or `log_target` to true" if logarithm_helps else "`dataset.weights`"
    yield Remark(
        f"{subject} average {times} as much at some values of {curve.feature or 'the prediction'} "
        "as at others. The intervals follow that, but the typical error is an average, and the noisiest rows "
        f"decide most of the fit. To even them out, set {remedy}.",
        {"log_target": True} if logarithm_helps else {},
    )


def lack_of_fit(test: LackOfFit | None, level: float) -> Iterator[Finding]:
    """Replicates scatter less than the curve misses them."""
    if test and test.p < level:
        message = (
            f"The curve misses the replicates' means by more than their scatter explains (F = {number(test.f, 3)}, "
            f"p = {number(test.p, 2)}). If the residuals bend, try another degree, a formula or a narrower range. "
            "If they jump about, each value has an error of its own, as when its replicates are readings of one "
            "preparation. Then fit their means, or prepare each replicate anew."
        )
        yield Finding(code="lack_of_fit", message=message)
