"""The polynomial family, as the analysis sees it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from biasreport.data.split.plan import BLOCKS
from biasreport.errors import InputError
from biasreport.formulas.building import Steps, Symbol
from biasreport.formulas.tree import Expression
from biasreport.models.examples import Examples
from biasreport.models.family import Family, Final, Fits, Predictor, Problem, Validator
from biasreport.models.grid import Grid, Setting, Trial, grouped_by
from biasreport.models.linear.predictor import LinearPredictor, target_changes
from biasreport.models.linear.summary import Summary
from biasreport.models.polynomial.basis import PolynomialBasis
from biasreport.models.polynomial.equation import polynomial_expression
from biasreport.models.polynomial.final import coefficient_path, describe
from biasreport.models.polynomial.findings import polynomial_findings
from biasreport.models.polynomial.leave_one_out import LeaveOneOut
from biasreport.models.polynomial.proposals import DEGREE, LAMBDA, Proposals
from biasreport.models.polynomial.ridge import Ridge
from biasreport.models.polynomial.scaling import Powers, Scaling, learn_scaling
from biasreport.models.polynomial.solver import Solutions, Solver
from biasreport.models.polynomial.terms import Terms
from biasreport.results import Coefficient, GridAxis
from biasreport.results.families import StoredPolynomial
from biasreport.spec.experiment import Settings
from biasreport.spec.split import MAX_FOLDS
from biasreport.transforms.encoder import Column

# In multiplications' worth of time.
CALLS_OF_A_FIT = 3e6
OPTIMIZER_PER_TERM = 1e7

CHEAP_NEXT_DEGREE = 4  # times the work of the one before


class PolynomialFamily(Family):
    """Powers and products of the columns, up to a degree, with a penalty λ on the scaled coefficients."""

    name, title, noun = "polynomial", "polynomial", "a polynomial"
    axes = (GridAxis(key=DEGREE, label="degree"), GridAxis(key=LAMBDA, label="λ", log=True, lower_is_simpler=False))
    decomposed_along = DEGREE
    streams = takes_a_link = True
    learns_basis_from_targets = False

    def __init__(self, settings: Settings, problem: Problem) -> None:
        super().__init__(settings, problem)
        self.solver = Solver(settings, problem.negligible)
        self._basis = PolynomialBasis.around(problem.training, settings.interactions)
        self._proposals = Proposals(settings, problem, self._basis, self._lambda_max)
        self._uncentred_powers: dict[PolynomialBasis, Powers] = {}
        self._final_ridge: Ridge | None = None  # kept, since its refits share its costly parts
        self._scalings: dict[tuple[Examples, int], Scaling] = {}

    @classmethod
    def clamps(cls, settings: Settings) -> bool:
        return settings.clamp

    def propose(self, tried: Grid) -> list[Setting]:
        return self._proposals.next(tried)

    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        return self._fits(self._solve(training, settings))

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        degree, penalty = int(setting[DEGREE]), setting[LAMBDA]
        ridge = self._final_ridge = Ridge(*self.prepare(training, degree))
        solver = self.solver_for(training)
        solution = solver.solve(ridge, np.array([penalty]))
        final = self.describe(training, solver, solution, penalty)
        if self.settings.l1_ratio:
            lambdas = np.array([trial.setting[LAMBDA] for trial in tried.along(LAMBDA, setting)])
            final = replace(final, path=coefficient_path(final, lambdas, solver.solve(ridge, lambdas)))
        findings = polynomial_findings(self.settings, training, tried, setting, solution)
        return replace(final, findings=findings)

    @staticmethod
    def load(stored: StoredPolynomial, columns: Sequence[Column]) -> Predictor:
        return LinearPredictor.load(PolynomialBasis.load(stored, columns), stored)

    @staticmethod
    def expression(
        stored: StoredPolynomial, coefficients: Sequence[Coefficient], symbols: Sequence[Symbol], steps: Steps
    ) -> Expression | None:
        return polynomial_expression(stored, coefficients, symbols, steps)

    @staticmethod
    def rows_per_level(stored: StoredPolynomial, columns: Sequence[Column], category: int) -> int:
        """A level has a term of its own for each term of the other columns, of one degree less."""
        others = tuple(column.indicators for n, column in enumerate(columns) if n != category)
        return 1 + Terms(others, stored.degree - 1).count() if stored.interactions else 1

    def work(self, setting: Setting) -> float:
        terms = self._basis.at(int(setting[DEGREE])).size
        solving = min(self.problem.fold_rows, BLOCKS * terms) * terms**2
        is_slow = self.settings.l1_ratio or not self.solver.is_exact
        return solving + (OPTIMIZER_PER_TERM * terms if is_slow else CALLS_OF_A_FIT)

    @property
    def gains_from_threads(self) -> bool:
        return self.solver.is_exact

    @property
    def most_refits(self) -> int:
        return super().most_refits if self.solver.is_exact else MAX_FOLDS

    @property
    def leaves_out_from_whole(self) -> bool:
        return True

    def leave_one_out(self, training: Examples, settings: Sequence[Setting]) -> tuple[Fits, list[Validator]] | None:
        if not self.solver.is_exact or self.settings.l1_ratio:
            return None
        solutions = self._solve(training, settings)
        mean_weight = training.summary(self._basis).mean_weight
        validators: list[Validator] = [
            LeaveOneOut.of(training.design(each.ridge.scaling.basis), each.ridge, lambdas, mean_weight)
            for each, lambdas in zip(solutions, grouped_by(settings, DEGREE, LAMBDA).values(), strict=True)
        ]
        return self._fits(solutions), validators

    @property
    def is_linear_in_targets(self) -> bool:
        return not self.settings.l1_ratio

    def refit(self, training: Examples, settings: Sequence[Setting], targets: np.ndarray) -> list[Predictor]:
        """Solved exactly, whatever the optimizer."""
        if not self.is_linear_in_targets:
            return super().refit(training, settings, targets)
        runs = grouped_by(settings, DEGREE, LAMBDA)
        highest = self._final_ridge
        if training is not self.problem.training or highest is None or highest.scaling.basis.degree != max(runs):
            highest = Ridge(*self.prepare(training, max(runs)))
        shift = highest.scaling.basis.values(training.x) @ target_changes(training, targets)
        predictors: list[Predictor] = []
        for degree, lambdas in runs.items():
            scaled = highest.scaling.at(degree)
            ridge = highest if scaled is highest.scaling else Ridge(highest.summary.up_to(scaled.terms), scaled)
            for penalty, beta in zip(lambdas, ridge.path(lambdas).betas.T, strict=True):
                betas = beta[:, None] + ridge.response(penalty, shift[: len(beta)])
                predictors.append(LinearPredictor([(scaled.basis, betas)]))
        return predictors

    def simpler_choices(self, tried: Grid, tie_share: float) -> list[Trial]:
        """Each degree offers its best trial, or that without a penalty if it ties, since it has standard errors."""
        choices = []
        for degree in tried.values(DEGREE):
            of_degree = tried.where(DEGREE, degree)
            allowed = (1 + tie_share) * of_degree.lowest + tried.negligible
            tied = [trial for trial in of_degree.trials if trial.cost <= allowed and not trial.undetermined]
            unpenalised = [trial for trial in tied if not trial.setting[LAMBDA]]
            choices.append(min(unpenalised or tied or [of_degree.best], key=lambda trial: trial.cost))
        return choices

    def narrowed_to(self, setting: Setting, tried: Grid) -> Settings:
        """More rows may bear one more degree, so that is kept if it is cheap."""
        higher = setting.changed(DEGREE, setting[DEGREE] + 1)
        is_cheap = self.work(higher) < CHEAP_NEXT_DEGREE * self.work(setting)
        highest = (higher if is_cheap else setting)[DEGREE]
        return self.settings.changed(degree=tuple(int(each) for each in tried.values(DEGREE) if each <= highest))

    def with_settings(self, narrowed: Settings) -> Self:
        return type(self)(narrowed, self.problem)

    def pinned_to(self, setting: Setting) -> Settings:
        return self.settings.changed(degree=(int(setting[DEGREE]),), lambdas=(setting[LAMBDA],))

    def idle_keys(self, trial: Trial) -> set[str]:
        keys = super().idle_keys(trial) | {"select"}
        if trial.setting[DEGREE] <= 1:
            keys |= {"center", "interactions"}
        if not trial.setting[LAMBDA] and not trial.undetermined:
            keys |= {"center", "normalization", "l1_ratio"}
        return keys

    def explain_failure(self) -> tuple[str, tuple[str, ...]]:
        if self.settings.optimizer.method == "gd":
            problem = "every fit diverged. Lower `learning_rate`, or leave it out to get a safe step"
            return problem, ("optimizer", "learning_rate")
        return "every cost is too large for a float. Lower the degree, or check for a far outlier", ("degree",)

    def prepare(self, training: Examples, degree: int) -> tuple[Summary, Scaling]:
        """The rows' summary up to a degree, and the scaling that their training set gives its terms."""
        basis = self._basis.at(max(degree, 1))
        summary = training.summary(basis).compacted()
        if training.whole is None:
            is_unweighted = training.rows.weight is None
            scaling = self.learn_scaling(training, basis, summary if is_unweighted else None)
        else:
            key = (training.whole, basis.degree)
            if key not in self._scalings:
                self._scalings[key] = self.learn_scaling(training.whole, basis)
            scaling = self._scalings[key]
        scaling = scaling.at(degree)
        return summary.up_to(scaling.terms), scaling

    def learn_scaling(self, rows: Examples, basis: PolynomialBasis, unweighted: Summary | None = None) -> Scaling:
        """What these rows teach about the terms. `unweighted` is their summary, if it is at hand."""
        settings = self.settings
        unweighted = unweighted or rows.summary(basis, weighted=False).compacted()
        powers = self._uncentred_powers.get(basis) or Powers.of(basis, unweighted, settings.center)
        if not settings.center:  # then they are the same in every fold, and one pass finds their ranges for all
            powers = self._uncentred_powers.setdefault(basis, powers)
        method, ddof = settings.normalization.method, settings.normalization.ddof
        ranges = rows.extremes(powers.less_constant) if method == "minmax" else None
        try:
            return learn_scaling(basis, unweighted, powers, method, ddof, settings.intercept, ranges)
        except OverflowError:
            problem = "unscaled powers of these features do not fit in a float. Use zscore, or a lower degree"
            raise InputError(problem, ("normalization",)) from None

    def solver_for(self, training: Examples) -> Solver:
        """What fits these rows. Least squares needs only their summary."""
        return self.solver

    def describe(self, training: Examples, solver: Solver, solution: Solutions, penalty: float) -> Final:
        """The final model, from its one fit."""
        return describe(training, solver, solution.ridge.summary, solution, penalty)

    def predictor_of(self, solutions: Sequence[Solutions]) -> Predictor:
        """The models of several degrees, together."""
        return LinearPredictor([(each.ridge.scaling.basis, each.betas) for each in solutions])

    def _solve(self, training: Examples, settings: Sequence[Setting]) -> list[Solutions]:
        runs, solver = grouped_by(settings, DEGREE, LAMBDA), self.solver_for(training)
        ridges = self._ridges(training, tuple(runs))
        return [solver.solve(ridge, lambdas) for ridge, lambdas in zip(ridges, runs.values(), strict=True)]

    def _ridges(self, training: Examples, degrees: tuple[int, ...]) -> list[Ridge]:
        """A lower degree's summary is the first columns of the highest one's."""
        if training.original and (original := training.part.original):
            shared = original.memo.get((self, degrees), partial(self._ridges, training.original, degrees))
            return [each.without(np.ptp(training.x, axis=1) == 0) for each in shared]
        summary, scaling = self.prepare(training, max(degrees))
        return [Ridge(summary.up_to(scaled.terms), scaled) for scaled in map(scaling.at, degrees)]

    def _fits(self, solutions: Sequence[Solutions]) -> Fits:
        iterations = [descent.iterations for each in solutions for descent in each.descents]
        return Fits(
            predictor=self.predictor_of(solutions),
            train_costs=np.concatenate([each.costs for each in solutions]),
            iterations=np.array(iterations) if iterations else None,
            converged=np.concatenate([each.converged for each in solutions]),
            undetermined=np.concatenate([each.undetermined for each in solutions]),
        )

    def _lambda_max(self, degree: int) -> float:
        return Ridge(*self.prepare(self.problem.training, degree)).lambda_max()
