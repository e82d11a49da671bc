"""On simulated data: the true bias² and variance of every setting, over fresh training sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.data.simulation import draw_x, draw_y, noise_of, truth_at
from biasreport.diagnosis.curves.decomposition import estimated_tradeoffs
from biasreport.diagnosis.curves.points import rounded
from biasreport.diagnosis.verdict import Floor
from biasreport.models.grid import Setting
from biasreport.models.loss import loss
from biasreport.models.pipeline import Pipeline
from biasreport.models.pool import Part
from biasreport.models.response import Response
from biasreport.results import Decomposition, TrueDecomposition, TrueFits, Truth
from biasreport.selection.checked_spec import CheckedSpec
from biasreport.spec.dataset import DatasetSpec
from biasreport.spec.simulation import Simulation
from biasreport.validation.search import Search
from biasreport.validation.study import RandomStream, Study

DRAWN_POINTS = 91
PROBES = 200  # inputs over which bias and variance are averaged
FEWEST_SHOWN_FITS, SHOWN_FITS = 2, 20
WORK = 6e9  # multiplications, which set the number of training sets
FEWEST_SETS, MOST_SETS = 8, 400
FEWEST_SETS_TO_WEIGH = 100
EMPTY_ENDS = (1.5, 3, 6, 12)  # a set of random inputs leaves such an end empty with a chance of exp(−this)
FEWEST_ROWS = 2  # in a training set
MOST_NUDGES = 200
NUDGED_CELLS = 1e7


@dataclass(frozen=True)
class _Moments:
    """The mean and variance of predictions from one set's inputs, as (settings, probes and then drawn points)."""

    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class KnownTruth:
    """What only simulated data can show of an experiment."""

    decomposition: list[TrueDecomposition] = field(default_factory=list)
    fits: TrueFits | None = None
    estimates: dict[str, list[Decomposition]] = field(default_factory=dict)  # from the one sample, to set beside it


def simulated_truth(checked: CheckedSpec, found: Search, final: Pipeline, floor: Floor | None) -> KnownTruth:
    """Measures the true bias² and variance, and estimates them from the one sample. It is empty for real data."""
    simulation, study = checked.spec.dataset.simulate, checked.study
    if not simulation or not _is_like_fresh_rows(checked.spec.dataset, study):
        return KnownTruth()
    estimates = estimated_tradeoffs(study, found, final, floor.noise) if floor else {}
    return KnownTruth(*_true_decomposition(study, found, simulation), estimates)


def truth_of(simulation: Simulation) -> Truth:
    """The true curve, to draw."""
    x = _drawn_x(simulation)
    return Truth(x=x.tolist(), y=rounded(truth_at(simulation, x)), noise=noise_of(simulation, x))


def _is_like_fresh_rows(dataset: DatasetSpec, study: Study) -> bool:
    """Whether models learn from the rows as they are drawn: all of them, unweighted, with the number x alone."""
    takes_x_alone = [(each.name, each.kind) for each in study.features.details] == [("x", "number")]
    return takes_x_alone and dataset.where is None and dataset.weights is None


def _true_decomposition(
    study: Study, found: Search, simulation: Simulation
) -> tuple[list[TrueDecomposition], TrueFits]:
    """Where a model is linear in the targets, the noise's part is exact, and only inputs are drawn."""
    learner = found.learner
    family = learner.family
    settings = sorted(trial.setting for trial in found.grid.trials)
    is_exact = family.is_linear_in_targets and learner.response.is_identity
    work = _work(found, simulation, settings, is_exact=is_exact)
    sets = int(np.clip(WORK / work, FEWEST_SETS, MOST_SETS))
    if is_exact and simulation.spacing == "even" and not family.learns_basis_from_targets:
        sets = 1  # every set has the same inputs
    shown_sets = min(int(WORK / work) + FEWEST_SHOWN_FITS, SHOWN_FITS)
    rng = study.random(RandomStream.TRUTH)
    fresh_part = partial(_fresh_part, study, rng, learner.response)
    shown = [fresh_part(simulation) for _ in range(shown_sets)]
    if is_exact and simulation.spacing == "random" and sets >= FEWEST_SETS_TO_WEIGH:
        parts, weights = _with_empty_ends(simulation, sets, fresh_part)
    else:
        parts = shown[:sets] + [fresh_part(simulation) for _ in range(shown_sets, sets)]
        weights = np.full(sets, 1 / sets)

    probes = _probes(simulation)
    x = np.append(probes, _drawn_x(simulation))[None]
    task = partial(_exact_moments, study, simulation) if is_exact else _one_fit
    moments = study.map_fits(learner, work, partial(task, found, settings, x), parts, "Simulating")
    bias2, variance = _bias2_and_variance(moments, weights, truth_at(simulation, probes))
    noise = float(loss(np.array(noise_of(simulation, probes))))
    split = [
        TrueDecomposition(setting=dict(each), bias2=bias2[n], variance=variance[n], noise=noise)
        for n, each in enumerate(settings)
    ]

    selected = found.selected.setting
    some = [learner.fit(part, [selected]).pipeline.predict(x[:, PROBES:])[0] for part in shown]
    place = settings.index(selected)
    average = weights @ [each.mean[place, PROBES:] for each in moments]
    return split, TrueFits(some=[rounded(each) for each in some], average=rounded(average))


def _work(found: Search, simulation: Simulation, settings: Sequence[Setting], *, is_exact: bool) -> float:
    """Roughly the multiplications that one training set takes."""
    family = found.learner.family
    scale = max(simulation.rows / family.problem.fold_rows, 1)
    costliest = max(map(family.work, settings))
    return scale * costliest * (len(settings) if is_exact or found.learner.response.link else 1)


def _with_empty_ends(
    simulation: Simulation, sets: int, fresh_part: Callable[[Simulation], Part]
) -> tuple[list[Part], np.ndarray]:
    """Training sets by importance sampling, with weights that add up to 1.

    Most of a flexible curve's variance comes from the rare sets that leave an end of the range empty. So two thirds are
    drawn to do that, and each set is weighted by its true chance over its chance in this mixture.
    """
    span, rows = simulation.x, simulation.rows
    whole = (span.start, span.to)
    gaps = -(span.to - span.start) * np.expm1(-np.array(EMPTY_ENDS) / rows)
    cycle = [each for gap in gaps for each in (whole, (span.start + gap, span.to), (span.start, span.to - gap))]
    starts, ends = np.resize(cycle, (sets, 2)).T
    parts = [
        fresh_part(simulation.model_copy(update={"x": span.model_copy(update={"start": start, "to": end})}))
        for start, end in zip(starts, ends, strict=True)
    ]
    densities = ((span.to - span.start) / (ends - starts)) ** rows
    inputs = (part.sample.x for part in parts)
    weights = np.array([1 / densities[(starts <= x.min()) & (x.max() <= ends)].sum() for x in inputs])
    return parts, weights / weights.sum()


def _bias2_and_variance(
    moments: Sequence[_Moments], weights: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gives both as costs, for each setting. `truth` is at the probes."""
    means = np.array([each.mean[:, :PROBES] for each in moments])
    average = np.tensordot(weights, means, 1)
    scatter = np.square(means - average).mean(axis=2) / (1 - weights @ weights or 1)
    within_sets = weights @ [each.variance[:, :PROBES].mean(axis=1) for each in moments]
    # The average of few fits is itself off by chance, which would count as bias.
    bias2 = np.square(average - truth).mean(axis=1) - weights**2 @ scatter
    return np.maximum(bias2, 0) / 2, (within_sets + weights @ scatter) / 2


def _probes(simulation: Simulation) -> np.ndarray:
    """The middles of equal steps across the inputs' range."""
    span = simulation.x
    return span.start + (span.to - span.start) * (np.arange(PROBES) + 0.5) / PROBES


def _drawn_x(simulation: Simulation) -> np.ndarray:
    return np.linspace(simulation.x.start, simulation.x.to, DRAWN_POINTS)


def _fresh_part(study: Study, rng: np.random.Generator, response: Response, simulation: Simulation) -> Part:
    """Draws a training set. It keeps the rows whose target the response accepts, as it does all of the dataset's."""
    x = y = np.empty(0)
    while len(y) < FEWEST_ROWS:
        x = draw_x(simulation, rng)
        y = draw_y(simulation, x, rng)
        kept = response.accepts(y)
        x, y = x[kept], y[kept]
    zeros = np.zeros(len(x), np.int8)
    rows = PlacedRows(x[None], y, zeros, index=np.arange(len(x)), unit=zeros)
    return study.splits.pool.part_of(rows)


def _one_fit(found: Search, settings: Sequence[Setting], x: np.ndarray, part: Part) -> _Moments:
    predictions = found.learner.fit(part, settings).pipeline.predict(x)
    return _Moments(predictions, np.zeros_like(predictions))


def _exact_moments(
    study: Study, simulation: Simulation, found: Search, settings: Sequence[Setting], x: np.ndarray, part: Part
) -> _Moments:
    """The fit to the bare truth is the mean fit. The variance adds up how it moves when each target is nudged."""
    truth = truth_at(simulation, part.sample.x[0])
    if len(truth) <= MOST_NUDGES:
        nudges = np.eye(len(truth))
    else:  # random mixtures of those have the same sum of squares, on average
        count = int(np.clip(NUDGED_CELLS / len(truth), FEWEST_SETS, MOST_NUDGES))
        nudges = study.random(RandomStream.TRUTH).standard_normal((count, len(truth))) / np.sqrt(count)
    targets = np.vstack([truth, truth + simulation.noise * nudges])
    predictions = [each.predict(x) for each in found.learner.refit(part, settings, targets)]
    variances = [np.square(each[1:] - each[0]).sum(axis=0) for each in predictions]
    return _Moments(np.array([each[0] for each in predictions]), np.array(variances))
