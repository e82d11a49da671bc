"""Learns how new observations scatter around a final model, which is what its intervals are made of."""

from typing import Any

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.changes import with_each_change
from biasreport.diagnosis.intervals.held_out import HIGHEST_LEVERAGE, HeldOutErrors, LastPeriod, held_out_errors
from biasreport.diagnosis.intervals.noise import NoiseShape, noise_shape
from biasreport.diagnosis.intervals.widening import Periods, learn_widening
from biasreport.diagnosis.statistics import FINDING_LEVEL, ranks
from biasreport.models.intervals import noise_axes
from biasreport.models.learner import FinalModel
from biasreport.models.pipeline import Pipeline
from biasreport.results import Spread
from biasreport.transforms.encoder import UNKNOWN_LEVEL
from biasreport.validation.blocks import blocks_of
from biasreport.validation.search import Search
from biasreport.validation.study import Study

USEFUL_LEVEL = 0.02  # of significance, to use a noise curve. It is reported only when it is surer
# The normal scores at which the errors' quantiles are stored.
SCORES = (-2.576, -2.326, -1.96, -1.645, -1.282, -0.674, 0, 0.674, 1.282, 1.645, 1.96, 2.326, 2.576)
ROWS_WORTH_OF_NORMALITY = 60  # with this many rows, their own quantiles and Student's t count alike
MOST_ALLOWANCE = 1.5  # times the variance, for the luck of the search
FEWEST_BLOCKS = 2
FEWEST_TELLING_ROWS = 30  # that show the size of their noise, for the others to be left out of its variance
CLEAR_OF_ROUNDING = 1e6  # times a negligible cost: below it, the errors have no shape to learn
GAP_CELLS = 4e6  # numbers computed for all features' gaps together
MOST_GAP_ROWS, FEWEST_GAP_ROWS = 200, 20
MOST_GAP_FEATURES = 200  # that are measured


def classical_spread(final: FinalModel) -> Spread | None:
    """Even, normal noise of the size that the training residuals show, if the family can count its parameters."""
    model = final.stored
    if model.residual_variance is None or not model.degrees_of_freedom:
        return None
    return _spread(final, variance=model.residual_variance, degrees_of_freedom=model.degrees_of_freedom)


def learn_spread(
    study: Study,
    found: Search,
    final: FinalModel,
    last: LastPeriod | None,
    *,
    is_classical: bool,
    variance_share: float,
) -> tuple[Spread | None, NoiseShape | None]:
    """Learns the spread from held-out errors. Also gives the shape of their noise, which findings report.

    `is_classical` says that it is a fixed least-squares fit, which keeps the classical formula if the noise is even.
    `variance_share` is the part of the validation cost that is the model's own variance.
    """
    held = held_out_errors(study, found, final.pipeline, last)
    if held is None:
        return classical_spread(final), None
    share = min(variance_share, HIGHEST_LEVERAGE)
    typical_leverage = share / (1 - share)
    errors = held.errors / np.sqrt(1 + (typical_leverage if held.leverage is None else held.leverage))
    response = final.pipeline.response
    slopes = response.variance(held.predicted)
    leverage = typical_leverage * slopes.mean() / np.mean(slopes**2) if held.leverage is None else 0  # as it is fitted

    periods, widening = Periods.of(study, final, last), None
    if periods:
        distance = periods.distances(held.rows)
        widening = learn_widening(errors[0], distance, periods.time, periods.last_time)
        errors = errors / np.sqrt(1 + widening.rate * distance)
    if response.is_probability:
        rows = study.splits.rows
        variance = 1 if response.link else float(np.mean(errors**2))
        return _spread(final, variance=variance, degrees_of_freedom=rows, leverage=leverage, widening=widening), None

    has_classical = final.stored.degrees_of_freedom and held.leverage is not None and not response.link
    keeps_classical = has_classical and not widening and (is_classical or not study.splits.validates)
    level = FINDING_LEVEL if keeps_classical else USEFUL_LEVEL
    shape = _noise_shape(study, found, final.pipeline, held, errors[0], level)
    if keeps_classical and not shape.curves:
        return classical_spread(final), shape

    errors = errors / shape.factors
    is_judged = response.shows_noise(held.predicted)
    # One event where next to none was expected is many times the size of its noise.
    is_telling = is_judged | (np.count_nonzero(is_judged) < FEWEST_TELLING_ROWS)
    variance = float(np.mean(errors[:, is_telling] ** 2))
    if periods:  # the errors' own quantiles would only show which way these few periods drifted
        distribution = {
            "degrees_of_freedom": periods.degrees_of_freedom(held.rows.take(is_telling), errors[0, is_telling])
        }
    else:
        distribution = _distribution(errors / (np.sqrt(variance) or 1))
    spread = _spread(
        final,
        variance=variance * _search_allowance(found),
        **distribution,
        noise_curves=shape.curves,
        widening=widening,
        lowest=0 if study.is_never_negative else None,
        leverage=leverage,
    )
    if not is_judged.all():
        judged = held.take(is_judged)
        shape = _noise_shape(study, found, final.pipeline, judged, judged.errors[0], level)
    return (spread if np.isfinite(variance) else None), shape


def _distribution(standardised: np.ndarray) -> dict[str, Any]:
    """The fields of a `Spread` that give the shape of these errors, which are (repeats, rows)."""
    rows = standardised.shape[1]
    return {"degrees_of_freedom": rows - 1, "scores": list(SCORES), "quantiles": _quantiles(standardised.ravel(), rows)}


def _noise_shape(
    study: Study, found: Search, final: Pipeline, held: HeldOutErrors, errors: np.ndarray, level: float
) -> NoiseShape:
    """How the size of these errors varies, if a test shows that at this level."""
    block = blocks_of(study.splits, held.rows)
    if len(block) < FEWEST_BLOCKS or not found.selected.train > CLEAR_OF_ROUNDING * study.target.negligible:
        return NoiseShape([], np.ones(len(block)), 1)
    categories = [each.name for each in final.encoder.transform.inputs if each.levels]
    along = noise_axes(final, held.rows.x, held.predicted)
    return noise_shape(errors, along, categories, block, level, study.features.privacy)


def _spread(final: FinalModel, **of_the_noise: Any) -> Spread:
    """Adds what a new row's weight, gaps and unseen levels do to its interval."""
    pipeline, training = final.pipeline, final.fitted.training.part.sample
    transform = pipeline.encoder.transform
    filled = [each.name for each in transform.inputs] if transform.fills_gaps else []
    categories = [each.name for each in transform.inputs if each.levels]
    return Spread(
        mean_weight=None if training.weight is None else float(training.weight.mean()),
        gap_variances=_mean_square_moves(pipeline, training, filled, np.nan),
        level_variances=_mean_square_moves(pipeline, training, categories, UNKNOWN_LEVEL),
        **of_the_noise,
    )


def _quantiles(standardised: np.ndarray, rows: int) -> list[float]:
    """The errors' own quantiles where there are enough of them to tell, and else Student's t."""
    shares = scipy.special.ndtr(SCORES)
    student = scipy.special.stdtrit(rows - 1, shares)
    # A new error falls below the k-th of n with level k / (n + 1).
    places = np.clip((shares * (rows + 1) - 0.5) / rows, 0, 1)
    own = np.quantile(standardised, places, method="hazen")
    trust = rows / (rows + ROWS_WORTH_OF_NORMALITY)
    return np.sort(trust * own + (1 - trust) * student).tolist()


def _search_allowance(found: Search) -> float:
    """How much more a setting costs on a fold when only the other folds may choose it."""
    costs = np.array([trial.fold_validation for trial in found.grid.trials if np.isfinite(trial.cost)])
    if costs.ndim < 2 or min(costs.shape) < 2 or found.cost <= found.grid.negligible:
        return 1
    by_repeat = costs.reshape(len(costs), found.splits.repeats, -1)
    on_other_folds = by_repeat.sum(axis=2, keepdims=True) - by_repeat
    chosen = on_other_folds.argmin(axis=0)
    fair = np.take_along_axis(by_repeat, chosen[None], axis=0).mean()
    return float(np.clip(fair / found.cost, 1, MOST_ALLOWANCE))


def _mean_square_moves(final: Pipeline, training: PlacedRows, names: list[str], value: float) -> dict[str, float]:
    """For each of these features, the mean square by which predictions move when it is given this value.

    Of very many, only some are measured, and the others get the median of those.
    """
    if not names:
        return {}
    position = {name: n for n, name in enumerate(final.encoder.features)}
    measured = _closest_to_target(final, training, names) if len(names) > MOST_GAP_FEATURES else names
    rows = int(np.clip(GAP_CELLS / len(measured) / final.predictor.work, FEWEST_GAP_ROWS, MOST_GAP_ROWS))
    x = training.x[:, :: max(len(training) // rows, 1)][:, :rows]
    whole = final.predict_as_fitted(x)[0]
    hidden = with_each_change(final.predict_as_fitted, x, [([position[name]], value) for name in measured])
    variances = dict(zip(measured, np.nan_to_num(np.mean((hidden - whole) ** 2, axis=1)).tolist(), strict=True))
    return dict.fromkeys(names, float(np.median(list(variances.values())))) | variances


def _closest_to_target(final: Pipeline, training: PlacedRows, names: list[str]) -> list[str]:
    """Those of these features that follow the target most closely, by rank."""
    inputs, target = final.encoder.transform.inputs, ranks(training.y)
    columns = final.encoder.encode(training.x)
    closeness = {each.name: abs(ranks(values) @ target) for each, values in zip(inputs, columns, strict=False)}
    return sorted(names, key=lambda name: -closeness[name])[:MOST_GAP_FEATURES]
