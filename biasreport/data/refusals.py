"""Refuses data on which no model could be fitted and judged, naming the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from biasreport.data.columns.cells import MOST_LEVELS
from biasreport.data.profile import Profile
from biasreport.data.rows.counts import Counts
from biasreport.data.rows.roles import Roles
from biasreport.data.rows.rows import FREE, TEST, VALIDATION
from biasreport.data.rows.survey import Survey
from biasreport.data.split.plan import Plan
from biasreport.errors import InputError
from biasreport.spec.split import FromFile, Split
from biasreport.text import counted, listed

SMALLEST_SPREAD = 1e-70  # of the target: the variance of a squared error needs its fourth power
FEWEST_TRAINING_ROWS = 2


def check_survey(label: str, roles: Roles, survey: Survey, split: Split) -> None:
    """Refuses a table without rows or features, and a given part without rows."""
    counts = survey.counts
    if not counts.read:
        raise InputError(f"{label}: there is a header but no rows. Check the file.")
    if counts.filtered == counts.read:
        key = ("dataset", "where" if roles.where else "exclude_lines")
        raise InputError(f"this leaves none of the {counted(counts.read, 'row')} of {label}. Correct it", key)
    if not counts.used and survey.columns.features:
        gaps = listed(f"{name} in {counted(n, 'row')}" for name, n in counts.gaps.most_common()) or "every weight is 0"
        raise InputError(f"{label}: no row is usable (missing: {gaps}). Fill them, or leave those columns out.")
    _check_features(label, roles, survey)
    _check_given_parts(roles, counts, split)


def _check_features(label: str, roles: Roles, survey: Survey) -> None:
    kinds = survey.kinds
    counts = survey.counts
    if not survey.columns.features:
        why = listed(f"{name} is {reason}" for name, reason in survey.columns.skipped.items()) or "there is no other"
        in_time = f", or set `split.time` to {survey.columns.clock} for `auto`" if survey.columns.clock else ""
        problem = f"{label} has no column to predict {roles.target} from ({why}). Name one{in_time}"
        raise InputError(problem, ("dataset", "features"))
    for name in survey.columns.features:
        if kinds[name] == "category" and counts.tallies[name].distinct_levels > MOST_LEVELS:
            problem = f"{name} is over the limit of {MOST_LEVELS:,} levels. Leave it out, or merge its levels"
            raise InputError(problem, ("dataset", "categorical" if name in roles.categorical else "features"))
        is_named = roles.features_are_named or name in roles.of_experiments
        if is_named and counts.kept_gaps[name] == counts.used:
            raise InputError(f"{name} is missing in every usable row. Leave it out", ("dataset", "features"))


def _check_given_parts(roles: Roles, counts: Counts, split: Split) -> None:
    for part, mark in (("validation", VALIDATION), ("test", TEST)):
        if counts.marks[mark]:
            continue
        if part in roles.marks:
            column = roles.split[part]
            values = listed(sorted(counts.tallies[column].spellings().values()))
            raise InputError(f"no usable row has this value in {column}. Use one of: {values}", ("split", part))
        if isinstance(getattr(split, part), FromFile):
            raise InputError("this file has no usable row. Check it", ("split", part))
    if not counts.marks[FREE]:
        raise InputError("no row is left to train on. Mark fewer rows", ("split",))


def check_split(plan: Plan, profile: Profile, target: str, features: int) -> None:
    """Refuses folds that are too small or out of time order, and a target that hardly varies."""
    for fold in plan.folds:
        is_unscored = plan.method != "none" and not profile.rows[fold.validation].any()
        if profile.rows[fold.train].sum() < FEWEST_TRAINING_ROWS or is_unscored:
            rows = counted(int(profile.rows.sum()), "usable row")
            problem = f"with {rows}, this split leaves under 2 to train on, or none to validate on. Add rows"
            raise InputError(problem, ("split", "validation"))
    target_column = features
    time_column = features + 1
    if plan.split.time:
        pairs = [(fold.train, fold.validation) for fold in plan.folds] + [(~plan.test, plan.test)]
        if any(profile.span(time_column, train)[1] >= profile.span(time_column, held)[0] for train, held in pairs):
            problem = "the given split scores rows that are not later than its training rows"
            raise InputError(f"{problem}. Correct it, or remove `time`", ("split", "time"))
    low, high = profile.span(target_column, ~plan.test)
    if 0 < high - low < SMALLEST_SPREAD:
        problem = f"{target} varies by less than the limit of {SMALLEST_SPREAD:g}. Use smaller units"
        raise InputError(problem, ("dataset", "target"))


@contextmanager
def blaming_gaps(counts: Counts, target: str) -> Iterator[None]:
    """When a split fails and most rows were dropped, that is the cause to name."""
    try:
        yield
    except InputError:
        if counts.used > counts.dropped or not counts.gaps:
            raise
        name, gaps = counts.gaps.most_common(1)[0]
        problem = f"too few rows are left to split, since {gaps:,} of {counts.read:,} lack {name}"
        if name == target:
            raise InputError(f"{problem}. Only rows with a target can be used", ("dataset", "target")) from None
        raise InputError(f"{problem}. Fill its gaps, or leave it out", ("dataset", "features")) from None
