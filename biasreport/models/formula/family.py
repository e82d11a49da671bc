"""The formula family, as the analysis sees it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.errors import InputError
from biasreport.formulas import parse
from biasreport.formulas.building import Steps, Symbol
from biasreport.formulas.derivatives import derivatives
from biasreport.formulas.tree import Expression
from biasreport.models.examples import Examples
from biasreport.models.family import Family, Final, Fits, Predictor, Problem
from biasreport.models.formula.curve import FormulaPredictor, ParametricCurve
from biasreport.models.formula.equation import formula_expression
from biasreport.models.formula.estimation import estimate_from, estimate_near
from biasreport.models.formula.named import find_starts, formula_of
from biasreport.models.formula.names import quoted_values, with_columns_found
from biasreport.models.formula.solver import Estimate, LeastSquares, from_nearby, length
from biasreport.models.grid import Grid, Setting
from biasreport.results import Coefficient, Finding
from biasreport.results.families import StoredFormula
from biasreport.spec.curves import CURVES
from biasreport.spec.experiment import Settings
from biasreport.text import counted, listed, number
from biasreport.transforms.encoder import Column

# A step's work is counted in cells: one row through one part of the formula. These set how many steps a fit may take.
CELLS_PER_CALL = 1000  # the time that NumPy takes to start on an array
CELLS_FOR_THE_FIT = 5e8
FEWEST_STEPS, MOST_STEPS = 50, 3000  # a curve that nobody asked for gets the fewest
ROWS_FOR_THREADS = 10_000
DECOMPOSITION_SPEED = 4  # multiplications in the time of one cell
REFIT_STEPS = 60
MULTIPLICATIONS_PER_CELL = 200  # over the steps of a usual refit, in their worth of time

LARGEST_SCORED = 1e75  # beyond any target. The spread of larger errors' squares would overflow


class FormulaFamily(Family):
    """A curve that the user writes or names. Its grid is one point, with no settings."""

    name, title, noun = "formula", "formula", "a formula"
    axes = ()
    takes_columns_as_written = True
    learns_basis_from_targets = False

    def __init__(self, settings: Settings, problem: Problem) -> None:
        super().__init__(settings, problem)
        formula = settings.formula or formula_of(str(settings.curve), problem.training.columns[0].name)
        self._written = StoredFormula(
            formula=formula,
            curve=settings.curve,
            parameters=dict.fromkeys(settings.parameter_names, 0.0),
            quoted=quoted_values(formula, problem.features),
            logged=not problem.training.response.is_identity,
        )
        self._curve = ParametricCurve.of(self._written, problem.training.columns)
        self._starts = self._starts_on(self._least_squares(problem.training))
        self._start = self._starts[0]
        most_steps = MOST_STEPS if problem.most_terms is None else FEWEST_STEPS
        self._most_steps = int(np.clip(CELLS_FOR_THE_FIT / self._cells, FEWEST_STEPS, most_steps))
        self._refuse_hopeless_start()

    @classmethod
    def with_columns_found(cls, settings: Settings, dataset: Dataset) -> Settings:
        return with_columns_found(settings, dataset)

    def propose(self, tried: Grid) -> list[Setting]:
        return [] if tried.trials else [Setting({})]

    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        """A fit that does not converge is scored where it stopped. Where it has no value, it predicts the mean."""
        estimate = self._estimate if training is self.problem.training else self._refitted(training)
        mean = float(np.average(training.y, weights=training.weight))
        largest = np.log(LARGEST_SCORED) if self._written.logged else LARGEST_SCORED
        return Fits(
            FormulaPredictor(self._curve, estimate.parameters[None], where_undefined=mean, largest=largest),
            iterations=np.array([estimate.steps]),
            converged=np.array([estimate.converged]),
        )

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        estimate, names = self._estimate, self._curve.parameters
        tangent, uncertainty = estimate.free_tangent, np.zeros((len(names), len(names)))
        uncertainty[: len(tangent.sizes)] = (tangent.directions / tangent.sizes).T / tangent.scales
        spare_rows = len(estimate.residuals) - len(names)
        deviation = estimate.misfit / np.sqrt(spare_rows) if spare_rows else np.nan
        errors = np.where(estimate.is_at_bound, np.nan, deviation * length(uncertainty.T))
        values = dict(zip(names, estimate.parameters.tolist(), strict=True))
        stored = self._written.model_copy(update={"parameters": values, "uncertainty": uncertainty.tolist()})
        return Final(
            stored=stored,
            predictor=self.load(stored, training.columns),
            coefficients=[
                Coefficient(term=name, value=values[name], standard_error=error)
                for name, error in zip(names, errors.tolist(), strict=True)
            ],
            quantities=[
                _quantity(name, text, values, deviation * uncertainty)
                for name, text in (self.settings.quantities or {}).items()
            ],
            findings=list(at_bound(estimate)),
            degrees_of_freedom=spare_rows or None,
            residual_variance=float(deviation**2) if spare_rows else None,
            covariance=(deviation * uncertainty.T) @ (deviation * uncertainty) if spare_rows else None,
            is_least_squares=True,
        )

    @staticmethod
    def load(stored: StoredFormula, columns: Sequence[Column]) -> Predictor:
        return FormulaPredictor.load(stored, columns)

    @staticmethod
    def expression(
        stored: StoredFormula, coefficients: Sequence[Coefficient], symbols: Sequence[Symbol], steps: Steps
    ) -> Expression | None:
        return formula_expression(stored, symbols, steps)

    def work(self, setting: Setting) -> float:
        return MULTIPLICATIONS_PER_CELL * self._cells

    @property
    def gains_from_threads(self) -> bool:
        return len(self._start.residuals) > ROWS_FOR_THREADS

    @cached_property
    def _estimate(self) -> Estimate:
        """The fit to all training rows."""
        if self.settings.curve is None:
            return estimate_from(self._start, self._most_steps)
        try:
            return estimate_near(self._starts, self._most_steps)
        except InputError as error:
            problem = f"these rows do not settle the {CURVES[self.settings.curve].title}"
            remedy = "Name a simpler curve, or give a parameter a `min` or `max`"
            raise InputError(f"{problem}: {str(error).partition('. ')[0]}. {remedy}", ("curve",)) from None

    @property
    def _cells(self) -> float:
        """In one step: the formula, and then the decomposition of its Jacobian."""
        rows = len(self._start.residuals)
        decomposition = rows * len(self._curve.parameters) ** 2 / DECOMPOSITION_SPEED
        return (rows + CELLS_PER_CALL) * self._curve.size + decomposition

    def _refitted(self, training: Examples) -> Estimate:
        """Starts from the fit to all rows only if these rows settle every parameter, so that it leaves no trace."""
        squares = self._least_squares(training)
        if not len(squares.y):
            return squares.at(self._start.parameters)
        start = squares.at(self._estimate.parameters)
        if not start.is_determined:
            start = self._starts_on(squares)[0]
            if self.settings.curve:  # the search has already brought it through so few rows
                return start
        return from_nearby(start, REFIT_STEPS)

    def _starts_on(self, squares: LeastSquares) -> list[Estimate]:
        """The spec's starting values. A named curve finds the others on these rows."""
        starts = {name: self.settings.parameter(name).start for name in self._curve.parameters}
        given = {name: start for name, start in starts.items() if start is not None}
        if self.settings.curve is None:
            return [squares.at(np.array(list(given.values()), float))]
        y = self.problem.training.response.inverse(squares.y)
        weight = squares.root_weight**2
        relative = weight / y**2 if self._written.logged else weight
        found = find_starts(self.settings.curve, squares.x[0], y, relative, given, is_free=not self.settings.parameters)
        return [squares.at(each) for each in found]

    def _least_squares(self, training: Examples) -> LeastSquares:
        """Rows with a gap are left out, since a filled value would bend the parameters."""
        whole = ~training.encoder.has_gaps(training.rows.x)
        weight = training.weight[whole]
        root_weight = np.sqrt(weight * len(weight) / weight.sum())
        parameters = [self.settings.parameter(name) for name in self._curve.parameters]
        lower = np.array([-np.inf if each.min is None else each.min for each in parameters])
        upper = np.array([np.inf if each.max is None else each.max for each in parameters])
        return LeastSquares(self._curve, training.x[:, whole], training.y[whole], root_weight, lower, upper)

    def _refuse_hopeless_start(self) -> None:
        start, names = self._start, self._curve.parameters
        if len(start.residuals) < len(names):
            problem = f"{counted(len(start.residuals), 'training row')} cannot settle {len(names)} parameters"
            raise InputError(f"{problem}. Use a formula with fewer, or more rows", ("parameters",))
        undefined = np.flatnonzero(~np.isfinite(start.residuals))
        if len(undefined) and self.settings.curve:
            problem = f"no {CURVES[self.settings.curve].title} was found that is defined on every training row"
            remedy = "Only `exponential` takes a negative feature, and `log_target` needs a curve above 0"
            raise InputError(f"{problem}. {remedy}", ("curve",))
        if len(undefined):
            lacks = "has no logarithm, which `log_target` needs," if self._written.logged else "is undefined"
            rows = f"{len(undefined):,} of {counted(len(start.residuals), 'training row')}"
            problem = f"with these starting values the formula {lacks} on {rows}{self._example(undefined[0])}"
            remedy = (
                "Choose `parameters` that avoid a division by 0, an overflow, and the logarithm or root of a negative"
            )
            raise InputError(f"{problem}. {remedy}, or leave such rows out with `dataset.where`", ("parameters",))

    def _example(self, row: int) -> str:
        if self.problem.privacy.hides_rows:
            return ""
        kinds = {each.name: each.kind for each in self.problem.features}
        x, positions = self._start.problem.x, self._curve.positions
        values = [f"{name} = {number(x[n, row])}" for name, n in positions.items() if kinds[name] == "number"]
        return f", such as that with {listed(values)}" if values else ""


def _quantity(name: str, text: str, parameters: dict[str, float], errors: np.ndarray) -> Coefficient:
    """Its standard error is the delta method's. `errors` is (directions, parameters), a root of their covariance."""
    formula, values = parse(text), {key: np.array([value]) for key, value in parameters.items()}
    value = float(formula.evaluate(parameters))
    error = float(length(errors @ derivatives(formula.tree, values, list(parameters), rows=1)[:, 0]))
    return Coefficient(term=name, value=value, standard_error=error if np.isfinite(value) and error else None)


def at_bound(estimate: Estimate) -> Iterator[Finding]:
    """The rows would take a parameter beyond its bound."""
    if held := np.array(estimate.problem.curve.parameters)[estimate.is_at_bound].tolist():
        message = (
            f"The fit stops at a bound of {listed(held)}. That has no standard error, and the other errors and the "
            "intervals take it as known. If the bound is no law, widen it in `parameters`."
        )
        yield Finding(code="at_bound", message=message)
