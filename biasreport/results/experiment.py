"""All that the results hold of one experiment."""

from biasreport.results.calibration import Calibration
from biasreport.results.classification import Classification
from biasreport.results.diagnosis import (
    Decomposition,
    ErrorEstimate,
    Evidence,
    Finding,
    GroupedCost,
    Importance,
    MoreData,
    MoreRows,
    NextStep,
    TrueDecomposition,
    Verdict,
    WorstRow,
)
from biasreport.results.figures import CoefficientPath, Curve, CurvePoint, GridCurves, LevelFits, Trace, TrueFits
from biasreport.results.grid import GridAxis, GridPoint, Selected
from biasreport.results.model import Model
from biasreport.results.record import Record, Series
from biasreport.results.time import Timeline


class Losses(Record):
    """The selected model's validation losses, summed in blocks that two runs on the same rows share."""

    fingerprint: str
    rows: int
    sums: Series
    weights: list[float]


class Experiment(Record):
    """One experiment's search, final model and diagnosis."""

    name: str
    verdict: Verdict
    more_data: MoreData
    error: ErrorEstimate | None = None  # None if no rows were held out
    more_rows: MoreRows | None = None  # None if nothing could be measured
    evidence: Evidence | None
    next_step: NextStep | None = None
    selected: Selected
    calibration: Calibration | None = None
    classification: Classification | None = None
    findings: list[Finding]  # the most serious first
    axes: list[GridAxis]  # none for a grid of one point that has no settings
    grid: list[GridPoint]
    learning_curve: list[CurvePoint]
    decomposition: list[Decomposition]  # along one axis, with the others as selected
    true_decomposition: list[TrueDecomposition] = []
    estimated_tradeoffs: dict[str, list[Decomposition]] = {}  # to set beside that: a line along each axis, by its key
    importance: list[Importance] = []  # the most important first
    worst_rows: list[WorstRow] = []
    sampled_rows: int | None = None  # the most rows that a fit saw or was scored on, if that was a sample
    grouped: GroupedCost | None = None  # if that is far higher: the finding `grouped_rows`
    later: GroupedCost | None = None  # on later rows, if shuffled rows have an order: the finding `ordered_rows`
    timelines: list[Timeline] = []  # of the largest series, if the model follows the time
    folds_for_loo: bool = False  # `loo` would have taken too many refits, so five folds were used
    learns_from_test_rows: bool = False  # the stored model was fitted to them too, after they had scored it
    test_rows_spoil_it: bool = False  # it would have been, but that fit failed or was far worse on the other rows
    model: Model
    losses: Losses | None = None
    curves: list[Curve]  # in order of importance
    level_fits: LevelFits | None = None
    grid_curves: GridCurves | None = None
    true_fits: TrueFits | None = None
    residuals: Series  # at `dataset.points`
    trace: Trace | None = None
    path: CoefficientPath | None = None
