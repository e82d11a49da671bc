"""The bootstrap: refits on resampled training rows split the validation cost into variance and bias² + noise."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from biasreport.analysis.trainer import Trainer
from biasreport.core.ridge import Ridge
from biasreport.core.scaling import Scaling
from biasreport.data.splits import Fold
from biasreport.results import Decomposition

MOST_REFITS = 60
FEWEST_REFITS = 4
# Each refit shows the variance along every term, so more terms need fewer refits for the same precision.
TERMS_TIMES_REFITS = 1500


@dataclass(frozen=True)
class Bootstrap:
    parts: list[Decomposition]
    refits: dict[int, np.ndarray]  # for each degree: (1 + terms, refits)


def bootstrap(trainer: Trainer, degrees: list[int], penalty: float) -> Bootstrap:
    """Solved exactly, with the scaling of the whole training part."""
    study, summaries = trainer.study, trainer.summaries
    rng = np.random.default_rng([study.seed, 2])
    refits = int(np.clip(TERMS_TIMES_REFITS / summaries.factor.shape[1], FEWEST_REFITS, MOST_REFITS))
    refits = min(refits, 40) if len(degrees) > 3 else refits
    # With many rows the folds agree, and preparing each would cost more than its refits.
    folds = study.typical_folds[: max(refits // 8, 1) if study.is_small else 1]
    variances, costs, every = [], [], []
    for fold in folds:
        scaling, held_out = trainer.prepare(fold.train)[1], summaries.of(fold.validation)
        resamples = [_resample(trainer, fold, rng) for _ in range(refits // len(folds))]
        task = partial(_refit, trainer, [scaling.at(degree) for degree in degrees], penalty)
        by_degree = [np.hstack(betas) for betas in zip(*trainer.map(task, resamples, "Bootstrap"), strict=True)]
        spreads = [held_out.mean_square(betas - betas.mean(1, keepdims=True)) for betas in by_degree]
        variances.append([spread.sum() / (len(spread) - 1) for spread in spreads])
        costs.append([held_out.costs(betas).mean() for betas in by_degree])
        every.append(by_degree)
    parts = [
        Decomposition(degree=degree, penalty=penalty, variance=variance, bias2_plus_noise=max(cost - variance, 0))
        for degree, variance, cost in zip(degrees, np.mean(variances, axis=0), np.mean(costs, axis=0), strict=True)
    ]
    return Bootstrap(parts, {degree: np.hstack(betas) for degree, *betas in zip(degrees, *every, strict=True)})


def _resample(trainer: Trainer, fold: Fold, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows of the factor, and how often each was drawn."""
    which = np.flatnonzero(fold.train[trainer.summaries.unit])
    names, draw = np.unique(trainer.summaries.draw[which], return_inverse=True)
    times = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[draw]
    return which[times > 0], times[times > 0]


def _refit(
    trainer: Trainer, scalings: list[Scaling], penalty: float, resample: tuple[np.ndarray, np.ndarray]
) -> list[np.ndarray]:
    summary = trainer.summaries.pick(*resample)
    return [Ridge(summary.up_to(scaling.terms), scaling).path(np.array([penalty])).betas for scaling in scalings]
