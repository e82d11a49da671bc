"""What the rows show of each feature, and which features an experiment takes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.data.columns.levels import case_carries_meaning
from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.errors import InputError
from biasreport.models.catalog import family_for
from biasreport.models.outlook import OutlookRecipe
from biasreport.models.pool import Part
from biasreport.models.response import LINKS
from biasreport.results import Feature, Level
from biasreport.spec.experiment import Settings
from biasreport.spec.schema import Spec
from biasreport.spec.time import USUAL_HALF_LIFE, USUAL_TREND
from biasreport.text import listed, number
from biasreport.transforms.logarithm import has_long_tail
from biasreport.transforms.privacy import Privacy
from biasreport.transforms.recipe import Recipe, TrainingRange
from biasreport.validation.links import with_link
from biasreport.validation.series import find_series

FLAT_SHARE = 4 * np.finfo(float).eps  # a range within this share of its values is only rounding


@dataclass(frozen=True)
class FeatureSet:
    """The dataset's features, and what its spec says about all of them."""

    ranges: dict[str, TrainingRange]  # in the order of the rows of x
    defaults: list[str]
    many_levels: list[str]
    min_level_rows: int
    has_gaps: bool
    drops_gaps: bool
    privacy: Privacy
    is_timed: bool
    time: str | None  # the feature that some experiment follows as the time
    series: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, spec: Spec, final: Part) -> Self:
        """`final` holds the final model's training rows."""
        training, is_timed = final.sample, "time" in dataset.roles.split
        privacy = Privacy(hides_rows=not spec.report.points)
        ranges = {name: _range(dataset, n, training, privacy) for n, name in enumerate(dataset.features)}
        if all(each.feature.constant for each in ranges.values()):
            problem = f"no feature varies on the training rows ({listed(dataset.features)}). Name one that does"
            raise InputError(problem, ("dataset", "features"))
        return cls(
            ranges=ranges,
            defaults=dataset.default_features,
            many_levels=dataset.many_levels,
            min_level_rows=spec.dataset.min_level_rows,
            has_gaps=dataset.fills_gaps,
            drops_gaps=spec.dataset.gaps == "drop",
            privacy=privacy,
            is_timed=is_timed,
            time=dataset.survey.columns.time,
            series=find_series(_apart_from_time(dataset, ranges), final.gathered) if is_timed else (),
        )

    @property
    def details(self) -> list[Feature]:
        """As the results store them."""
        return [each.feature for each in self.ranges.values()]

    @property
    def varying(self) -> list[TrainingRange]:
        """Those that are not constant."""
        return [each for each in self.ranges.values() if not each.feature.constant]

    @property
    def only_number(self) -> TrainingRange | None:
        """The one feature that varies, if there is only one and it is a number."""
        varying = self.varying
        return varying[0] if len(varying) == 1 and not varying[0].feature.levels else None

    @property
    def of_time(self) -> list[str]:
        """The time that is followed, and its seasons."""
        return [each.name for each in self.details if each.season or each.name == self.time]

    def series_keys(self, rows: PlacedRows) -> np.ndarray:
        """The values that tell which series each of these rows is of, as (features, rows)."""
        return rows.x[[self.ranges[name].position for name in self.series]]

    def taken_by(self, settings: Settings) -> list[str]:
        """The features that an experiment takes."""
        if not (settings.follows_time and self.time):
            return self.listed_by(settings)
        shown = [each for each in self.details if each.season]
        seasons = [each.name for each in shown if settings.seasons == "auto" or each.season in (settings.seasons or ())]
        return list(dict.fromkeys([*self.listed_by(settings), self.time, *seasons]))

    def listed_by(self, settings: Settings) -> list[str]:
        """Those of them that its `features` stand for."""
        if settings.named_features:
            return list(settings.named_features)
        offered = self.defaults or [each.name for each in self.details if not each.season]
        if settings.takes_many_levels:
            return offered
        return [name for name in offered if name not in self.many_levels] or offered

    def left_out_by(self, settings: Settings) -> list[str]:
        """The default features of many levels that it does without."""
        taken = self.listed_by(settings)
        return [name for name in self.many_levels if name in self.defaults and name not in taken]

    def recipe_for(self, settings: Settings) -> Recipe:
        """What is done to an experiment's features."""
        family, names = family_for(settings), self.taken_by(settings)
        varying = [name for name in names if not self.ranges[name].feature.constant]
        return Recipe(
            features=tuple(names),
            logs=frozenset([*settings.log, *(name for name in names if self.ranges[name].feature.log)]),
            min_level_rows=settings.min_level_rows or self.min_level_rows,
            clamps=family.clamps(settings),
            fills_gaps=self.has_gaps or (len(varying) > 1 and not self.drops_gaps),
            keeps_gaps=family.keeps_gaps,
            gathers_rows=not family.streams or settings.link in LINKS,
            privacy=self.privacy,
            as_written=family.takes_columns_as_written,
            is_timed=self.is_timed,
        )

    def outlook_for(self, settings: Settings) -> OutlookRecipe | None:
        """How an experiment's model goes on after its last training time, if it follows the time."""
        if not (settings.follows_time and self.time):
            return None
        trend = USUAL_TREND if settings.trend is None else settings.trend
        half_life = settings.half_life or USUAL_HALF_LIFE
        return OutlookRecipe(self.time, self.series, trend, half_life, self.privacy.fewest_rows)

    def skewed(self, names: list[str], x: np.ndarray) -> list[str]:
        """Those of these features that are positive, and have a long tail in the rows x."""
        of_time = self.of_time
        plain = (self.ranges[name] for name in names if name not in of_time)
        numbers = [each for each in plain if each.feature.kind == "number" and not each.feature.log]
        positive = [each for each in numbers if each.lowest > 0 and each.low < each.high]
        return [each.feature.name for each in positive if has_long_tail(x[each.position])]


def _apart_from_time(dataset: Dataset, ranges: dict[str, TrainingRange]) -> dict[str, TrainingRange]:
    time = dataset.roles.split["time"]
    return {name: each for name, each in ranges.items() if name != time and not each.feature.season}


def with_column_names(dataset: Dataset, settings: Settings) -> Settings:
    """The settings with their columns named as the file spells them. Refuses a logarithm that some row lacks."""
    if not settings.is_auto:
        settings = family_for(settings).with_columns_found(settings, dataset)
    features = [dataset.column_named(name, ("features",)) for name in settings.features or ()]
    logs = [dataset.column_named(name, ("log",)) for name in settings.log]
    # A model that is held within its training range takes a test row of 0 as the lowest that it has seen.
    is_clamped = settings.climbs_the_ladder or family_for(settings).clamps(settings)
    every_unit = np.ones_like(dataset.plan.test)
    for name in logs:
        if name not in (features or dataset.default_features) or dataset.survey.kinds[name] != "number":
            raise InputError(f"{name} is not a numeric feature of this experiment. Remove it", ("log",))
        lowest = dataset.span(dataset.features.index(name), ~dataset.plan.test if is_clamped else every_unit)[0]
        if lowest <= 0:
            raise InputError(f"{name} goes down to {number(lowest)}, which has no logarithm. Remove it", ("log",))
    lowest = dataset.target_span(~dataset.plan.test)[0]
    if settings.log_target is True and lowest <= 0:
        problem = f"{dataset.roles.target} goes down to {number(lowest)}, which has no logarithm"
        raise InputError(f"{problem}. Remove this key, or leave those rows out with `dataset.where`", ("log_target",))
    settings = with_link(dataset, settings)
    return settings.changed(features=tuple(dict.fromkeys(features)) or None, log=tuple(dict.fromkeys(logs)))


def _range(dataset: Dataset, n: int, training: PlacedRows, privacy: Privacy) -> TrainingRange:
    low, high = dataset.span(n, dataset.plan.final)
    gaps = int(np.isnan(training.x[n]).sum())
    has_gaps = gaps >= privacy.fewest_rows
    if n in dataset.profile.levels:
        feature = _category(dataset, n, has_gaps, privacy)
    else:
        feature = _number(dataset, n, (low, high), has_gaps, privacy)
    if part := dataset.survey.columns.calendar.get(feature.name):
        feature = feature.model_copy(update={"season": part.season})
    return TrainingRange(feature, n, low, high, has_gaps, *dataset.span(n, ~dataset.plan.test))


def _category(dataset: Dataset, n: int, has_gaps: bool, privacy: Privacy) -> Feature:
    name = dataset.features[n]
    spellings = dataset.survey.counts.tallies[name].spellings()
    levels = [Level(name=spellings[code], rows=rows) for code, rows in dataset.profile.levels[n].items()]
    named = [level for level in levels if level.rows >= privacy.fewest_rows]
    named.sort(key=lambda level: level.name)
    if named:
        usual = max(named, key=lambda level: level.rows)
        named.sort(key=lambda level: level is not usual)
    unnamed_rows = sum(level.rows for level in levels) - sum(level.rows for level in named)
    distinct = len(named) + has_gaps + (unnamed_rows >= privacy.fewest_rows)
    return Feature(
        name=name,
        kind="category",
        constant=not named or distinct < 2,
        levels=named,
        case_sensitive=case_carries_meaning(dataset.survey.counts.tallies[name].levels),
        unnamed_rows=unnamed_rows,
        gaps=dataset.gaps.get(name, 0),
    )


def _number(dataset: Dataset, n: int, span: tuple[float, float], has_gaps: bool, privacy: Privacy) -> Feature:
    name, is_empty = dataset.features[n], span[0] > span[1]
    low, high = (0.0, 0.0) if is_empty else span
    is_flat = bool(high - low <= FLAT_SHARE * max(high, -low))
    if not is_flat or name in dataset.gaps:
        low, high = privacy.widened(low, high)
    return Feature(
        name=name,
        kind="date" if dataset.survey.kinds[name] == "date" else "number",
        log=name in dataset.roles.log,
        constant=is_empty or (is_flat and not has_gaps),
        low=low,
        high=high,
        gaps=dataset.gaps.get(name, 0),
    )
