"""A spec's data, opened, checked and split. `open_dataset` takes the rows through every stage, in order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.data.columns.formats import glance
from biasreport.data.evidence.duplicates import count_duplicates
from biasreport.data.evidence.lines import find_places
from biasreport.data.evidence.subjects import find_subjects
from biasreport.data.passes import Passes, PlacedRows
from biasreport.data.profile import Profile, profile_rows
from biasreport.data.readers.table import Table
from biasreport.data.refusals import blaming_gaps, check_split, check_survey
from biasreport.data.rows.exclusions import Line
from biasreport.data.rows.kinds import many_levels
from biasreport.data.rows.names import find_column, with_columns
from biasreport.data.rows.roles import Roles, assign_roles
from biasreport.data.rows.survey import Survey, survey
from biasreport.data.split.plan import Plan, Together
from biasreport.data.split.planner import plan_split
from biasreport.data.split.related import RelatedRows, find_related
from biasreport.data.split.replicates import find_replicates
from biasreport.errors import Key
from biasreport.spec.reading import Reading
from biasreport.spec.schema import Spec
from biasreport.spec.split import Split, split_defaults
from biasreport.workers import Workers

_COLUMNS_SEARCHED_FOR_A_DATE = 100
_ROWS_SEARCHED_FOR_A_DATE = 30


@dataclass(frozen=True)
class SurveyedRows:
    """The rows of a run, before they are split."""

    spec: Spec  # with the parts of the split that its files or its kind bring
    tables: list[Table]
    roles: Roles
    survey: Survey
    related: RelatedRows | None  # sets of rows with equal features, whether or not a plan keeps them together

    def split(self, together: Together | None, workers: Workers) -> "Dataset":
        """Splits the rows as the spec asks, and so that these stay together."""
        spec, tables, roles, found = self.spec, self.tables, self.roles, self.survey
        features = found.columns.features
        categorical = [n for n, name in enumerate(features) if found.columns.kinds[name] == "category"]
        with blaming_gaps(found.counts, roles.target):
            plan = plan_split(spec.split, found, spec.seed, together)
        passes = Passes(found, plan, workers)
        profile = profile_rows(passes, plan, len(features), categorical, found.telling_share)
        if roles.fold_column:  # the test share may have taken a whole fold
            plan = replace(plan, folds=[fold for fold in plan.folds if profile.rows[fold.validation].any()])
        with blaming_gaps(found.counts, roles.target):
            check_split(plan, profile, roles.target, len(features))

        subjects = find_subjects(tables, roles, found, profile, spec.dataset)
        if subjects:
            profile = replace(profile, sample=replace(profile.sample, subjects=np.array(list(subjects.values()))))
        return Dataset(spec, tables, roles, found, self.related, plan, profile, passes, subject_columns=list(subjects))


@dataclass(frozen=True)
class Dataset(SurveyedRows):
    """The rows of a run: what they hold, how they are split, and the means to pass over them."""

    plan: Plan
    profile: Profile
    passes: Passes
    subject_columns: list[str]  # those in `profile.sample.subjects`

    @property
    def features(self) -> list[str]:
        """Gives the columns of `x`: the dataset's own features, then the others that experiments name."""
        return self.survey.columns.features

    @property
    def default_features(self) -> list[str]:
        """Gives the features of an experiment that names none."""
        return self.survey.columns.default_features

    @property
    def many_levels(self) -> list[str]:
        """Gives the text columns that only some models take without being told to."""
        return many_levels(self.roles, self.survey.counts.tallies)

    @property
    def skipped(self) -> dict[str, str]:
        """Gives the columns that would have been features, and why each is not."""
        return self.survey.columns.skipped

    @cached_property
    def gaps(self) -> dict[str, int]:
        """Tells how many gaps the used rows have, for each feature that has any."""
        kept_gaps = self.survey.counts.kept_gaps
        return {name: kept_gaps[name] for name in self.features if kept_gaps[name]}

    @property
    def fills_gaps(self) -> bool:
        """Tells whether rows with gaps in features were kept, so that `x` holds NaN."""
        return bool(self.gaps)

    @property
    def replicates(self) -> str | None:
        """Gives the column whose equal values were found to be replicates, and are the rows' groups."""
        if self.plan.replicates is None:
            return None
        feature = self.plan.replicates.feature
        return self.roles.target if feature is None else self.features[feature]

    def column_named(self, name: str, key: Key) -> str:
        """Gives the feature that an experiment means by this name or position. A mistake is an error at `key`."""
        column = find_column(with_columns(self.tables[0], self.roles.derived), name, key)
        self.roles.refuse_as_feature(column, key)
        return column

    def training_on_test_rows(self) -> Self:
        """Gives the same dataset with its test rows among the final model's training rows."""
        plan = replace(self.plan, final=self.plan.final | self.plan.test, test=np.zeros_like(self.plan.test))
        categorical, telling_share = list(self.profile.levels), self.survey.telling_share
        profile = profile_rows(self.passes, plan, len(self.features), categorical, telling_share)
        return replace(self, plan=plan, profile=profile)

    def rows_in(self, units: np.ndarray) -> int:
        """Tells how many rows these units have."""
        return int(self.profile.rows[units].sum())

    def span(self, column: int, units: np.ndarray) -> tuple[float, float]:
        """Gives the range over these units of a feature, or of the target and the time, which follow the features."""
        return self.profile.span(column, units)

    def target_span(self, units: np.ndarray) -> tuple[float, float]:
        """Gives the lowest and the highest target in these units."""
        return self.span(len(self.features), units)

    def place_of(self, rows: PlacedRows) -> list[str]:
        """Tells where a user finds each row: "line 17", or "line 17 of march.csv". This reads the file again."""
        return [str(place) for place in find_places(self.tables, self.survey, rows.index)]

    def lines_of(self, rows: PlacedRows) -> list[Line]:
        """Gives each row as `exclude_lines` takes it. This reads the file again."""
        return [place.line for place in find_places(self.tables, self.survey, rows.index)]

    def duplicates(self) -> int:
        """Tells how many rows repeat an earlier one in every column of the file, or 0 if chance explains them."""
        if self.replicates:  # they are expected to tie, and no fold parts them
            return 0
        return count_duplicates(self.tables, self.survey, self.profile)


def open_dataset(spec: Spec, tables: list[Table], split: Split, workers: Workers) -> Dataset:
    """Reads, checks and splits a spec's rows. The tables and the split are as `open_tables` gives them."""
    defaults = split_defaults(spec.calibration)
    spec = spec.model_copy(update={"split": defaults.fill(split)})
    roles = _with_unused_date(assign_roles(spec, tables[0]), tables[0], spec.dataset)
    tables = [replace(each, categorical=roles.as_levels(tables[0].categorical)) for each in tables]
    found = survey(tables, roles, spec, workers)
    check_survey(tables[0].label, roles, found, spec.split)
    replicates = find_replicates(found, spec.split, defaults)
    related = None if replicates else find_related(tables, roles, found, spec)
    rows = SurveyedRows(spec, tables, roles, found, related)
    return rows.split(related if related and related.agree_elsewhere else replicates, workers)


def _with_unused_date(roles: Roles, table: Table, reading: Reading) -> Roles:
    """Adds the first column of dates that has no role, so that a finding can tell when shuffling is wrong."""
    if "time" in roles.split:
        return roles
    played = set(roles.played)
    searched = table.columns[:_COLUMNS_SEARCHED_FOR_A_DATE]
    unused = {name: n for n, name in enumerate(searched) if name not in played}
    tallies = glance(table, unused, reading, rows=_ROWS_SEARCHED_FOR_A_DATE) if unused else {}
    return replace(roles, date=next((name for name, tally in tallies.items() if tally.kind == "date"), None))
