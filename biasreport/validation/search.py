"""Tries the settings that a family proposes on every fold, and selects one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.errors import InputError
from biasreport.models.blend import Member
from biasreport.models.family import Fits, Validator
from biasreport.models.grid import Grid, Setting, Trial
from biasreport.models.learner import FinalModel, Learner
from biasreport.models.pipeline import Pipeline
from biasreport.validation.blocks import block_cost
from biasreport.validation.paired_test import BlockCost
from biasreport.validation.scoring import HeldOut, score_rows
from biasreport.validation.splits import FoldParts, Splits
from biasreport.validation.study import Study

MAX_FITS = 1_000_000
AUTOMATIC_VALUES = 25  # about as many as `auto` tries along one axis


@dataclass(frozen=True)
class Search:
    """A finished search, and the trial that it selects."""

    learner: Learner
    splits: Splits
    grid: Grid
    selected: Trial
    validators: dict[Setting, tuple[Validator, int]]  # and which of its models
    folds: list[FoldParts]  # behind each trial's fold costs; none for a closed form
    members: Sequence[tuple["Search", float]] = ()  # if it is a blend: the searches behind it, with their final weights

    @property
    def cost(self) -> float:
        """The selected trial's validation cost."""
        return self.selected.cost

    @cached_property
    def validator(self) -> Validator:
        """That of the selected setting alone."""
        validator, model = self.validators[self.selected.setting]
        return validator.only(model)

    @cached_property
    def errors(self) -> np.ndarray:
        """The selected setting's errors on the sample of validated rows, as (repeats, rows)."""
        rows = self.splits.validated.sample
        return self.validator.errors(rows, self.splits.weights(rows))[:, 0]

    @cached_property
    def block_cost(self) -> BlockCost:
        """The cost of those errors, as the paired test takes it."""
        return block_cost(self.splits, self.splits.validated.sample, self.errors)

    @property
    def used_split_folds(self) -> bool:
        """Whether its folds are those of its splits. Under `loo` they seldom are."""
        return self.folds is self.splits.folds

    def selecting(self, trial: Trial) -> "Search":
        """The same with another of its trials selected."""
        return self if trial is self.selected else replace(self, selected=trial)

    def fit_final(self) -> FinalModel:
        """Fits the selected setting to all the training rows."""
        return self.learner.finish(self.selected.setting, self.grid)

    def errors_of_refit(self, training: PlacedRows, held_out: PlacedRows) -> np.ndarray:
        """Fits the selected setting to any rows, and gives its errors on others."""
        fitted = self.learner.fit(self.splits.pool.part_of(training), [self.selected.setting])
        return held_out.y - fitted.pipeline.predict(held_out.x)[0]

    def as_member(self, step: str) -> Member:
        """The selected setting, as a blend takes it."""
        setting, folds = self.selected.setting, self.folds if self.used_split_folds else []
        pipelines = {fold.train: self.pipeline(fold, setting) for fold in folds}
        return Member(step, self.learner, setting, self.grid, pipelines, self.splits.validated.sample, self.errors)

    def pipeline(self, fold: FoldParts, setting: Setting) -> Pipeline:
        """A setting's model for one of the splits' folds."""
        validator, model = self.validators[setting]
        if isinstance(validator, HeldOut) and self.used_split_folds:
            return validator.pipelines[self.folds.index(fold)].only(model)
        return self.learner.fit(fold.train, [setting]).pipeline


def check_search(splits: Splits, learner: Learner) -> None:
    """Refuses a search that cannot choose, or that is too long."""
    fits = len(splits.folds)
    for axis in learner.family.axes:
        values = learner.settings.value_of(axis.key)
        count = AUTOMATIC_VALUES if values == "auto" else np.size(values)
        is_chosen_by_a_test = axis.key == "degree" and learner.settings.tests_degrees
        if not splits.validates and count > 1 and not is_chosen_by_a_test:
            problem = f"without validation rows nothing can choose among the values of `{axis.key}`"
            raise InputError(f"{problem}. Give one value, or set `split.validation`", (axis.key,))
        fits *= count
        if fits > MAX_FITS:
            raise InputError(f"settings × folds is over the limit of {MAX_FITS:,} fits. Try fewer", (axis.key,))


def search(study: Study, learner: Learner) -> Search:
    """Goes on until the family has nothing more to propose."""
    return finish_search(study, begin_search(study, learner))


def begin_search(study: Study, learner: Learner) -> Search:
    """Only the family's first proposals, which are enough to compare it with a near variant."""
    nothing = Grid(learner.family.axes, [], study.target.negligible, study.target.gain_scale)
    return _extended(study, learner, nothing, {}, learner.family.propose(nothing))


def begin_searches(study: Study, learners: Sequence[Learner]) -> list[Search]:
    """A single fold leaves threads idle, so there the learners run side by side."""
    begin = partial(begin_search, study)
    if len(study.splits.folds) > 1 or study.splits.method == "loo":
        return [begin(learner) for learner in learners]
    return study.map_fits(learners[0], math.inf, begin, learners, "Fitting")


def finish_search(study: Study, found: Search) -> Search:
    """Takes a search that was begun to its end. Refuses one in which no setting has a cost."""
    family = found.learner.family
    while settings := family.propose(found.grid):
        found = _extended(study, found.learner, found.grid, found.validators, settings)
    is_validated = study.splits.validates
    if not any(np.isfinite(trial.cost if is_validated else trial.train) for trial in found.grid.trials):
        raise InputError(*family.explain_failure())
    return found


def _extended(
    study: Study,
    learner: Learner,
    tried: Grid,
    validators: dict[Setting, tuple[Validator, int]],
    settings: list[Setting],
) -> Search:
    family, splits = learner.family, study.splits
    folds: list[FoldParts] = []
    outcome = _in_closed_form(splits, learner, settings)
    if outcome is None:
        folds = splits.folds
        if splits.method == "loo" and splits.rows <= family.most_refits:
            folds = splits.rows_alone_from_whole if family.leaves_out_from_whole else splits.rows_alone
        outcome = _on_folds(study, learner, folds, settings)
    trials, own = outcome
    models = [(validator, model) for validator in own for model in range(validator.models)]
    grid = replace(tried, trials=[*tried.trials, *trials])
    margin = grid.best.known_error if learner.settings.select == "one_se" else 0
    validators = validators | dict(zip(settings, models, strict=True))
    return Search(learner, splits, grid, grid.simplest_within(margin), validators, folds)


TrialsAndValidators = tuple[list[Trial], list[Validator]]


@dataclass(frozen=True)
class _FoldResult:
    """What one fold says about some settings."""

    fits: Fits
    pipeline: Pipeline
    train: np.ndarray
    validation: np.ndarray


def _on_folds(
    study: Study, learner: Learner, folds: list[FoldParts], settings: Sequence[Setting]
) -> TrialsAndValidators:
    splits, work = study.splits, learner.family.work(settings[-1])
    results = study.map_fits(learner, work, partial(_fit_fold, learner, settings), folds, "Fitting")
    units = [fold.validation.units for fold in folds]
    validator = HeldOut([each.pipeline for each in results], units, splits.repeats)
    train = np.array([each.train for each in results])
    validation = np.array([each.validation for each in results])
    train = train * [[splits.cost_scale(fold.train)] for fold in folds]
    validation = validation * [[splits.cost_scale(fold.validation)] for fold in folds]
    costs, errors = validation.mean(axis=0), validation[0] * np.nan
    if len(folds) > 1:
        errors = validation.std(axis=0, ddof=1) / np.sqrt(len(folds) / splits.repeats)
    if folds is not splits.folds:  # rows alone, which count by their weights
        scores = score_rows([validator], splits.validated)
        costs, errors = scores.cost, scores.error
    elif splits.method == "holdout":
        errors = score_rows([validator], splits.validated).error
    return _trials(settings, [each.fits for each in results], train, validation, costs, errors), [validator]


def _fit_fold(learner: Learner, settings: Sequence[Setting], fold: FoldParts) -> _FoldResult:
    fitted = learner.fit(fold.train, settings)
    pipeline = fitted.applied_to(fold.validation)
    return _FoldResult(fitted.fits, pipeline, fitted.train_costs, fitted.costs(fold.validation))


def _in_closed_form(splits: Splits, learner: Learner, settings: Sequence[Setting]) -> TrialsAndValidators | None:
    if splits.method != "loo" or not learner.is_plain:
        return None
    closed = learner.family.leave_one_out(learner.training, settings)
    if closed is None:
        return None
    fits, validators = closed
    train, scores = learner.fitted(splits.final, fits).train_costs, score_rows(validators, splits.validated)
    return _trials(settings, [fits], train[None], scores.cost[None], scores.cost, scores.error), validators


def _trials(
    settings: Sequence[Setting],
    fits: Sequence[Fits],
    train: np.ndarray,
    validation: np.ndarray,
    costs: np.ndarray,
    errors: np.ndarray,
) -> list[Trial]:
    """`fits`, `train` and `validation` have an entry for each fold."""

    def over_folds(name: str, default: object) -> np.ndarray:
        given = [getattr(each, name) for each in fits]
        return np.full((1, len(settings)), default) if given[0] is None else np.array(given)

    iterations = over_folds("iterations", -1).max(axis=0).tolist()
    converged = over_folds("converged", True).min(axis=0).tolist()
    undetermined = over_folds("undetermined", False).max(axis=0).tolist()
    mean_train = train.mean(axis=0).tolist()
    return [
        Trial(
            setting=setting,
            train=mean_train[n],
            validation=float(costs[n]),
            standard_error=float(errors[n]),
            fold_validation=validation[:, n],
            iterations=None if iterations[n] < 0 else iterations[n],
            converged=converged[n],
            undetermined=undetermined[n],
        )
        for n, setting in enumerate(settings)
    ]
