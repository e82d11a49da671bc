"""The one protocol through which the later stages see a kind of model.

A new family subclasses `Family` and `Predictor`, and writes their abstract methods. The rest have defaults that suit
any model, and are there to be overridden by a family that can do better.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.formulas.building import Steps, Symbol
from biasreport.formulas.tree import Expression
from biasreport.models.examples import Examples
from biasreport.models.grid import Grid, Setting, Trial
from biasreport.models.linear.design import Basis
from biasreport.results import Coefficient, CoefficientPath, Feature, Finding, GridAxis, Start, Trace
from biasreport.results.families import StoredFit
from biasreport.spec.experiment import Settings
from biasreport.transforms.encoder import Column
from biasreport.transforms.privacy import Privacy

T = TypeVar("T")
R = TypeVar("R")

CELLS_AT_ONCE = 2**19
FEWEST_ROWS_AT_ONCE = 32
MOST_REMEMBERED_FOLDS = 64  # for which what a fit has learned is kept
MOST_EQUATION_TERMS = 600  # nobody copies more


class Predictor(ABC):
    """One or more fitted models. It is picklable, since rows are scored where they are read."""

    @property
    @abstractmethod
    def models(self) -> int:
        """How many models it holds."""

    @abstractmethod
    def predict(self, columns: np.ndarray) -> np.ndarray:
        """(columns, rows) to (models, rows)."""

    @abstractmethod
    def only(self, model: int) -> "Predictor":
        """One of its models."""

    @property
    def width(self) -> int:
        """Roughly how many numbers a row takes while it is predicted."""
        return self.models

    @property
    def work(self) -> int:
        """Roughly how many numbers are computed for a row. It decides how many rows a diagnosis can afford."""
        return self.width

    def costs(self, examples: Examples) -> np.ndarray | None:
        """Each model's cost, if it has a quicker way to them than predicting every row."""
        return None

    def error_directions(self, columns: np.ndarray) -> np.ndarray | None:
        """(directions, rows), whose squares add up to a prediction's variance over the noise's, if that is known."""
        return None

    def adapted_to(self, held_out: Examples) -> "Predictor":
        """The models as they are applied to these rows. A sound model is the same for all."""
        return self


@dataclass(frozen=True)
class Stack(Predictor):
    """Predictors of one model each, side by side."""

    predictors: Sequence[Predictor]

    @property
    def models(self) -> int:
        return len(self.predictors)

    @property
    def width(self) -> int:
        return self.predictors[0].width + self.models

    @property
    def work(self) -> int:
        return self.predictors[0].work + self.models

    def predict(self, columns: np.ndarray) -> np.ndarray:
        return np.vstack([each.predict(columns) for each in self.predictors])

    def only(self, model: int) -> Predictor:
        return self.predictors[model]


class Validator(Protocol):
    """Gives each row's error from models that never saw it. It is picklable."""

    @property
    def models(self) -> int:
        """How many settings it validates."""

    @property
    def width(self) -> int:
        """Roughly how many numbers a row takes while it is scored."""

    def only(self, model: int) -> "Validator":
        """The same for one setting."""

    def errors(self, rows: PlacedRows, weight: np.ndarray) -> np.ndarray:
        """Actual less predicted, as (repeats, models, rows)."""


@dataclass(frozen=True)
class Fits:
    """A model for each of some settings, all fitted to the same rows. Each array has an entry for each setting."""

    predictor: Predictor
    train_costs: np.ndarray | None = None  # where the fit has them anyway; else they are computed
    iterations: np.ndarray | None = None
    converged: np.ndarray | None = None
    undetermined: np.ndarray | None = None  # the rows leave a part of the fit open


@dataclass(frozen=True)
class Sensitivity:
    """How the coefficients of an unpenalised linear fit follow its rows. Robust and clustered errors need it."""

    basis: Basis
    directions: np.ndarray  # L as (terms, directions), where LLᵀ = (BᵀWB)⁻¹ and B holds the rows in the basis
    coefficients: np.ndarray  # the same directions, as moves of the coefficients in the data's own units
    mean_weight: float  # by which the rows' weights were divided, to give W


@dataclass(frozen=True)
class Final:
    """The final model, and what its family has to say about it."""

    stored: StoredFit
    predictor: Predictor
    coefficients: list[Coefficient] = field(default_factory=list)
    quantities: list[Coefficient] = field(default_factory=list)  # that the spec derives from them
    covariance: np.ndarray | None = None  # of the coefficients, if they have standard errors and are few
    degrees_of_freedom: float | None = None  # the rows, less the parameters that the fit spends
    residual_variance: float | None = None  # if it does not follow from the cost on all training rows
    is_least_squares: bool = False  # no penalty holds it back, so the classical formulas apply
    has_known_dispersion: bool = False  # the noise's size is not estimated, so its tests are normal, and not t
    sensitivity: Sensitivity | None = None
    theta: list[float] = field(default_factory=list)
    start: Start | None = None
    trace: Trace | None = None
    path: CoefficientPath | None = None
    findings: list[Finding] = field(default_factory=list)


class MapFits(Protocol):
    """Runs tasks that each take about this many multiplications: on threads, where that pays."""

    def __call__(self, task: Callable[[T], R], items: Sequence[T], doing: str, work: float) -> list[R]: ...


@dataclass(frozen=True)
class Problem:
    """What a family may know of a run before it fits anything."""

    training: Examples  # of the final model
    features: Sequence[Feature]  # of the dataset
    rows: int  # all but the test rows
    fold_rows: int  # that a fold trains on
    method: str  # of validation
    negligible: float  # costs that differ by less are equal
    gain_scale: float  # below 1 for a rare event
    seed: int
    privacy: Privacy
    most_terms: int | None  # if an automatic search is to be kept shorter than usual
    map_fits: MapFits


class Family(ABC):
    """A kind of model, and the grid of settings to try. Its methods may be called from several threads."""

    name: ClassVar[str]  # in a spec, and in stored results
    title: ClassVar[str]  # in a table, such as "boosted trees"
    noun: ClassVar[str]  # as the subject of a sentence, such as "a model of boosted trees"
    axes: ClassVar[tuple[GridAxis, ...]]  # a setting has a value for each
    decomposed_along: ClassVar[str] = ""  # the key of the axis along which bias and variance are shown, if any
    is_invertible: ClassVar[bool] = True  # its curve has no jumps, so it can be read backwards
    streams: ClassVar[bool] = False  # it fits from summaries; otherwise it gets its rows in memory
    takes_a_link: ClassVar[bool] = False  # it can maximise the likelihood of `training.response`, where that is a link
    keeps_gaps: ClassVar[bool] = False  # it takes NaN for a gap in a number; otherwise gaps are filled
    takes_columns_as_written: ClassVar[bool] = False  # none is logged or left out, and no level is merged
    has_outlook: ClassVar[bool] = True  # where it follows the time, it is held at the last one, and an outlook added
    learns_basis_from_targets: ClassVar[bool] = True  # `refit` then leaves out a part of its variance

    def __init__(self, settings: Settings, problem: Problem) -> None:
        """Raises InputError if the settings cannot be run on this problem."""
        self.settings, self.problem = settings, problem

    @abstractmethod
    def propose(self, tried: Grid) -> list[Setting]:
        """The settings to try next. There are none when the search is done."""

    @abstractmethod
    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        """Many at once, since they may share one factorisation or one boosting run."""

    @abstractmethod
    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        """Fits the final model."""

    @staticmethod
    @abstractmethod
    def load(stored: Any, columns: Sequence[Column]) -> Predictor:
        """The final model, from its stored record. Raises ValueError if that does not fit the columns."""

    @staticmethod
    def expression(
        stored: Any, coefficients: Sequence[Coefficient], symbols: Sequence[Symbol], steps: Steps
    ) -> Expression | None:
        """The final model as an expression in a symbol for each column, if it has one of `MOST_EQUATION_TERMS`."""
        return None

    @staticmethod
    def rows_per_level(stored: Any, columns: Sequence[Column], category: int) -> int:
        """The fewest training rows that settle the model at one level of this column."""
        return 1

    @classmethod
    def with_columns_found(cls, settings: Settings, dataset: Dataset) -> Settings:
        """The settings, with any columns that its own keys name spelled as the file spells them."""
        return settings

    @classmethod
    def clamps(cls, settings: Settings) -> bool:
        """Whether the transform holds numbers within their training range."""
        return False

    def work(self, setting: Setting) -> float:
        """Roughly the multiplications in one fit, or their worth in time. It decides how many refits are afforded."""
        return 1000.0 * self.problem.fold_rows * len(self.problem.training.columns)

    @property
    def gains_from_threads(self) -> bool:
        """Whether a costly fit spends its time outside Python's lock."""
        return True

    @property
    def most_refits(self) -> int:
        """`loo` refits once per row up to this many rows. Beyond, it uses five folds."""
        return 100

    @property
    def leaves_out_from_whole(self) -> bool:
        """Whether the refits of `loo` keep what the whole training set teaches, as a closed form would."""
        return False

    def leave_one_out(self, training: Examples, settings: Sequence[Setting]) -> tuple[Fits, list[Validator]] | None:
        """The fits to all rows, and each row's error without it, if there is a closed form for that.

        The validators' models, one after the other, are those of the settings.
        """
        return None

    @property
    def is_linear_in_targets(self) -> bool:
        """Whether `refit` is exact and cheap for any number of draws."""
        return False

    def refit(self, training: Examples, settings: Sequence[Setting], targets: np.ndarray) -> list[Predictor]:
        """For each setting, a predictor with a model for each draw in `targets`, which is (draws, rows)."""

        def fit(draw: np.ndarray) -> Predictor:
            return self.fit(training.with_targets(draw), settings).predictor

        work = self.work(settings[-1]) if self.gains_from_threads else 0
        fits = self.problem.map_fits(fit, list(targets), "Refitting", work)
        return [Stack([each.only(n) for each in fits]) for n in range(len(settings))]

    def simpler_choices(self, tried: Grid, tie_share: float) -> list[Trial]:
        """The trials that the ladder may take, the simplest first. Costs within `tie_share` count as equal."""
        return [tried.best]

    def narrowed_to(self, setting: Setting, tried: Grid) -> Settings:
        """Its settings for a shorter search, near a setting that a first look chose."""
        return self.settings

    def with_settings(self, narrowed: Settings) -> Self:
        """The same family for a narrowed search. It shares what its fits have learned, so that is not done again."""
        family = copy.copy(self)
        family.settings = narrowed
        return family

    def on_other_rows(self, problem: Problem, make_learner: Callable[[Settings], Any]) -> Self:
        """The same family for another study. `make_learner` gives that study's learner for any model within it."""
        return type(self)(self.settings, problem)

    def pinned_to(self, setting: Setting) -> Settings:
        """Its settings for a search that selects this setting."""
        return self.settings

    def idle_keys(self, trial: Trial) -> set[str]:
        """The keys whose values would not change this trial's cost."""
        return {"learning_curve"}

    def explain_failure(self) -> tuple[str, tuple[str, ...]]:
        """Why no setting has a cost, and the key to change."""
        return "every cost is too large for a float. Check for a far outlier", ("model",)


def in_batches(rows: int, width: int, cells: int = CELLS_AT_ONCE) -> Iterator[slice]:
    """Slices of the rows, each small enough to stay in the processor's cache. There is one even for no rows."""
    step = max(cells // width, FEWEST_ROWS_AT_ONCE)
    return (slice(start, start + step) for start in range(0, max(rows, 1), step))
