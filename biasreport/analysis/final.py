"""The selected model, fitted on its training rows: coefficients, standard errors and what `predict` needs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biasreport.analysis.search import Search
from biasreport.analysis.trainer import Fits, Trainer
from biasreport.core import coefficients
from biasreport.core.objective import Objective
from biasreport.core.prediction import LEVEL
from biasreport.core.residuals import HeldOut
from biasreport.core.ridge import Ridge
from biasreport.core.summary import Summary, triangle
from biasreport.results import Coefficient, Model, Selected, Start, Trace

MOST_TERMS_WITH_LEVERAGE = 200
TRACE_POINTS = 60


@dataclass(frozen=True)
class Final:
    selected: Selected  # without its test cost
    model: Model
    trace: Trace | None
    converged: bool
    undetermined: bool
    tester: HeldOut


def fit_final(trainer: Trainer, found: Search) -> Final:
    study, (row_index, column) = trainer.study, found.selected
    row, penalty = found.rows[row_index], float(found.lambdas[column])
    summary, scaling = trainer.prepare(study.plan.final)
    fits = trainer.fit(summary, scaling, np.array([penalty]))
    scaling, basis = fits.scaling, fits.scaling.basis
    beta, values = fits.betas[:, 0], coefficients.from_theta(scaling, fits.thetas[:, 0])
    classical = not penalty and not fits.undetermined
    errors, spread = np.full(len(beta), np.nan), dict[str, Any]()
    if classical or scaling.terms <= MOST_TERMS_WITH_LEVERAGE:
        uncertainty, spare = Ridge(summary, scaling).uncertainty(penalty)
        if classical and trainer.is_exact and study.is_small and scaling.intercept and scaling.gain.all():
            rows = study.training
            precise = coefficients.polished(basis, beta, uncertainty, rows.x, rows.y, study.weights(rows))
            beta, values = precise.astype(float), coefficients.from_beta(basis, precise)
        if spare > 1e-6:
            variance = 2 * summary.rows * float(summary.costs(beta[:, None])[0]) / spare
            errors = coefficients.standard_errors(basis, uncertainty, variance) if classical else errors
            spread = {"uncertainty": _packed(uncertainty), "residual_variance": variance, "degrees_of_freedom": spare}
    if scaling.terms > MOST_TERMS_WITH_LEVERAGE:
        spread = {"residual_quantiles": _residual_quantiles(trainer, found)}
    errors[np.append(not scaling.intercept, scaling.gain == 0)] = np.nan
    names = basis.terms.names([name for feature in study.features for name in feature.inputs])
    table = zip(names, _as_floats(values), _as_floats(errors), strict=True)
    selected = Selected(
        degree=row.degree,
        penalty=penalty,
        train_cost=row.train[column],
        validation_cost=row.validation[column],
        validation_se=row.error[column],
        test_cost=None,
        theta=fits.thetas[:, 0].tolist(),
        coefficients=[Coefficient(term=name, value=value, standard_error=error) for name, value, error in table],
        start=_start(trainer, summary, fits, penalty),
    )
    model = Model(
        degree=row.degree,
        interactions=basis.interactions,
        target_centre=basis.target_centre,
        beta=beta.tolist(),
        expanded_is_exact=_reproduces(trainer, beta, values.astype(float)),
        **spread,
    )
    tester = HeldOut(
        basis, trainer.betas_for(replace(fits, betas=beta[:, None]), study.plan.test)[None], np.zeros((1, 0))
    )
    return Final(selected, model, _trace(fits), bool(fits.converged[0]), fits.undetermined, tester)


def _as_floats(values: np.ndarray) -> list[float]:
    """One that is too small for a float is undefined, not 0."""
    return np.where((values != 0) & (np.abs(values) < 1e-307), np.nan, values).astype(float).tolist()


def _packed(uncertainty: np.ndarray) -> list[list[float]]:
    return [row[n:].tolist() for n, row in enumerate(triangle(uncertainty.T))]


def _residual_quantiles(trainer: Trainer, found: Search) -> tuple[float, float] | None:
    study, (row, column) = trainer.study, found.selected
    rows = study.sample.take(study.plan.validated[study.sample.unit])
    if not len(rows):
        return None
    weight = study.weights(rows)
    errors = found.rows[row].scorer_of(column).errors(rows.x, rows.y, weight, rows.unit) * np.sqrt(
        weight / weight.mean()
    )
    low, high = np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="weibull")
    return (low, high) if np.isfinite(high - low) else None


def _reproduces(trainer: Trainer, beta: np.ndarray, values: np.ndarray) -> bool:
    """Whether the expanded polynomial keeps nine digits of the target's spread. With a timestamp it cannot."""
    basis, x = trainer.summaries.basis, trainer.study.training.x[:, :200]
    raw = replace(basis, features=tuple(replace(feature, centre=0.0, scale=1.0) for feature in basis.features))
    terms, predicted = raw.design(x), beta @ basis.design(x) + basis.target_centre
    doubt = np.abs(values @ terms - predicted) + 2e-16 * (np.abs(values) @ np.abs(terms))
    return bool(doubt.max() <= 1e-9 * trainer.study.target_variance**0.5 + 1e-14 * np.abs(predicted).max())


def _start(trainer: Trainer, summary: Summary, fits: Fits, penalty: float) -> Start | None:
    if trainer.is_exact:
        return None
    objective = replace(Objective.of(summary, fits.scaling), penalty=penalty)
    value, gradient = objective.value_and_gradient(trainer.start(fits.scaling))
    return Start(objective=float(value), gradient=gradient.tolist())


def _trace(fits: Fits) -> Trace | None:
    if not fits.descents:
        return None
    objectives = fits.descents[0].objectives
    kept = np.unique(np.geomspace(1, len(objectives), TRACE_POINTS).round().astype(int)) - 1
    return Trace(iterations=kept.tolist(), objectives=objectives[kept].tolist())
