"""Polynomials under a link: logistic and Poisson regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biasreport.models.examples import Examples
from biasreport.models.family import Final, Fits, Validator
from biasreport.models.grid import Grid, Setting
from biasreport.models.linear.links import under_link
from biasreport.models.polynomial.family import PolynomialFamily
from biasreport.models.polynomial.final import describe, start_of
from biasreport.models.polynomial.newton import ElasticPenalty, Likelihood, RidgePenalty
from biasreport.models.polynomial.objective import LinkedObjective, Objective
from biasreport.models.polynomial.proposals import DEGREE, LAMBDA
from biasreport.models.polynomial.ridge import Ridge, RidgePath
from biasreport.models.polynomial.solver import Solutions, Solver
from biasreport.models.response import LinkResponse
from biasreport.results import Finding
from biasreport.spec.experiment import Settings

STEPS_OF_A_FIT = 6  # about
ROW_TERMS = 20  # the link's own functions take as long for a row as so many more terms would
LARGEST_PENALTY = 1e100
NEAR_LAMBDAS = 1  # on each side
SEPARATION = (
    "At λ = 0 the model can tell some rows' outcomes without any error, so the best coefficients are infinite. {} "
    "A rare level with only one outcome is enough for that. Use a λ above 0, or merge or leave out such levels, "
    "and check that no feature gives the target away."
)
IN_THE_FINAL_FIT = "Those shown are merely large, and have no standard errors."
IN_THE_SEARCH = "That happened in validation, though not in the final fit."


class LinkedPolynomialFamily(PolynomialFamily):
    """Polynomials whose value a link turns into the prediction. They are fitted to rows in memory."""

    def solver_for(self, training: Examples) -> Solver:
        assert isinstance(training.response, LinkResponse)
        return LinkedSolver(self.settings, self.problem.negligible, training, training.response)

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        final = super().finish(training, setting, tried)
        if not any(each.code == "rank_deficient" for each in final.findings):
            return final
        ridge = Ridge(*self.prepare(training, int(setting[DEGREE])))
        runs_away = self._runs_away(training, ridge)
        if ridge.is_rank_deficient and not runs_away:
            return final
        where = IN_THE_FINAL_FIT if runs_away and not setting[LAMBDA] else IN_THE_SEARCH
        separation = Finding(code="separation", message=SEPARATION.format(where), set=["lambda=auto"])
        findings = [separation if each.code == "rank_deficient" else each for each in final.findings]
        return replace(final, findings=findings)

    def describe(self, training: Examples, solver: Solver, solution: Solutions, penalty: float) -> Final:
        """At its optimum, the fit is also the least-squares fit to its working rows."""
        scaling = solution.ridge.scaling
        fitted = solution.betas[:, 0] @ scaling.basis.values(training.x) + scaling.basis.target_centre
        working = training.linearised(np.nan_to_num(fitted), {})
        ridge = Ridge(working.summary(scaling.basis).compacted(), scaling)
        solution = replace(solution, ridge=ridge)
        final = describe(working, solver, ridge.summary, solution, penalty / working.mean_variance)
        if final.start:  # its objective is the link's, with the penalty as it was given
            final = replace(final, start=start_of(solver, solution, penalty))
        if len(training.y) < training.count:  # robust and clustered errors would be taken over all the rows
            final = replace(final, sensitivity=None)
        return under_link(final, working, training.response)

    def work(self, setting: Setting) -> float:
        terms = self._basis.at(int(setting[DEGREE])).size
        return super().work(setting) + STEPS_OF_A_FIT * len(self.problem.training.y) * (terms + ROW_TERMS) ** 2

    def narrowed_to(self, setting: Setting, tried: Grid) -> Settings:
        """Each degree and λ takes a fit of its own, so only near ones are kept, and 0 if its fit is determined."""
        narrowed, lambdas = super().narrowed_to(setting, tried), tried.values(LAMBDA)
        chosen = lambdas.index(setting[LAMBDA])
        near = {0.0, *lambdas[max(chosen - NEAR_LAMBDAS, 0) : chosen + NEAR_LAMBDAS + 1]}
        determined = {trial.setting[LAMBDA] for trial in tried.along(LAMBDA, setting) if not trial.undetermined}
        kept = sorted({setting[LAMBDA]} | (near & determined))
        return narrowed.changed(degree=(int(setting[DEGREE]),), lambdas=tuple(kept))

    def leave_one_out(self, training: Examples, settings: Sequence[Setting]) -> tuple[Fits, list[Validator]] | None:
        return None

    @property
    def is_linear_in_targets(self) -> bool:
        return False

    def _runs_away(self, training: Examples, ridge: Ridge) -> bool:
        solver = self.solver_for(training)
        assert isinstance(solver, LinkedSolver)
        return bool(solver.ridge_path(ridge, np.zeros(1)).undetermined[0])


@dataclass
class LinkedSolver(Solver):
    """Minimises (Σ w·ℓ + λ/2 Σθ²) / m on some training rows, where ℓ is the link's loss."""

    training: Examples
    response: LinkResponse

    def exact_path(self, ridge: Ridge, lambdas: np.ndarray) -> RidgePath:
        """At λ = 0 the lasso is no different."""
        sparse = lambdas > 0 if self.settings.l1_ratio else np.zeros(len(lambdas), bool)
        path = self.ridge_path(ridge, lambdas[~sparse])
        is_open = (lambdas[~sparse] == 0) & ridge.is_rank_deficient
        path = replace(path, undetermined=path.undetermined | is_open)
        return path.joined(self._sparse_path(ridge, lambdas[sparse])) if sparse.any() else path

    def ridge_path(self, ridge: Ridge, lambdas: np.ndarray) -> RidgePath:
        """It is solved along the ridge's own directions, which are orthonormal and each have a penalty of their own."""
        scaling, directions = ridge.scaling, ridge.spectrum.directions()
        polynomials, constants = ridge.orthonormal(directions), int(scaling.intercept)
        likelihood = self._likelihood(polynomials.T @ scaling.basis.values(self.training.x))
        start = np.zeros(polynomials.shape[1])
        start[:constants] = self._flat * np.sqrt(ridge.rows)
        found, runs_away = np.zeros((len(start), len(lambdas))), np.zeros(len(lambdas), bool)
        weights = np.minimum((np.sqrt(lambdas[:, None]) / directions.sigma) ** 2, LARGEST_PENALTY)
        penalties = [RidgePenalty(np.append(np.zeros(constants), each)) for each in weights]
        for n, optimum in enumerate(likelihood.optima(penalties, start) if len(start) else []):
            found[:, n], runs_away[n] = optimum
        betas, thetas = polynomials @ found, np.zeros((scaling.terms + 1, len(lambdas)))
        thetas[1 + np.flatnonzero(scaling.gain)] = directions.theta @ (found[constants:] / directions.sigma[:, None])
        thetas[0] = constants * (betas[0] - scaling.lift(thetas)[0])
        betas[0] -= scaling.basis.target_centre
        return RidgePath(betas, thetas, runs_away & (lambdas == 0))

    def objective(self, ridge: Ridge) -> LinkedObjective:
        rows = self._likelihood(ridge.scaling.design(ridge.scaling.basis.values(self.training.x).T).T)
        return LinkedObjective(rows.design.T, rows.y, len(rows.y), response=self.response, weight=rows.weight)

    def _values(self, ridge: Ridge, objectives: list[Objective], betas: np.ndarray, thetas: np.ndarray) -> np.ndarray:
        return np.array([each.value_and_gradient(theta)[0] for each, theta in zip(objectives, thetas.T, strict=True)])

    def _sparse_path(self, ridge: Ridge, lambdas: np.ndarray) -> RidgePath:
        scaling = ridge.scaling
        likelihood = self._likelihood(self.objective(ridge).design.T)
        start = np.append(scaling.intercept * self._flat, np.zeros(scaling.terms))
        penalties = [ElasticPenalty(each, self.settings.l1_ratio) for each in lambdas]
        thetas = np.column_stack([optimum.coefficients for optimum in likelihood.optima(penalties, start)])
        return RidgePath(scaling.betas(thetas), thetas, np.zeros(len(lambdas), bool))

    def _likelihood(self, design: np.ndarray) -> Likelihood:
        training = self.training
        return Likelihood(self.response, design, training.y, training.weight / training.weight.mean())

    @property
    def _flat(self) -> float:
        return self.response.flat(self.training.y, self.training.weight)
