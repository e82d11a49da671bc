"""The variants of a model that are worth trying on a table: which logarithms, and which rare levels to merge."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from biasreport.models.response import LINKS
from biasreport.spec.experiment import Link, Settings
from biasreport.transforms.logarithm import has_long_tail, skewness
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.study import Study

SKEWED_TARGET = 0.5
MANY_ZEROS = 0.2  # of a count's rows. A fit without a link would then put many means at 0, or below
SMALL_COUNT = 20  # the median of the other rows. Zeros beside larger ones are an amount's floor, and not Poisson's
RARE_ROWS = 10
STRAY_SHARE = 0.01  # of the rows: rare levels that hold fewer are merged for a polynomial
WIDE_RATIO = 5  # a curve's feature that spans this factor may be straight in its logarithm


class TargetScale(NamedTuple):
    """One way to fit the target."""

    log_target: bool
    link: Link | None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """That of a candidate."""
        return cls(settings.log_target is True, settings.link)

    def given_to(self, settings: Settings) -> Settings:
        """Gives the same settings on this scale."""
        return settings.changed(log_target=self.log_target, link=self.link)


@dataclass(frozen=True)
class Variants:
    """What the training rows suggest, for the features and logarithms that an experiment asks for."""

    base: Settings  # only its common keys count
    is_curve: bool  # there is one feature, and it is a number
    logs: tuple[str, ...]  # those that were asked for, and those of features with a long tail
    scales: list[TargetScale]  # the plainest first
    has_stray_levels: bool
    terms: int  # of a line
    cells: int  # rows × features of the whole table, and not only of a first look's sample

    @property
    def prefers_the_blend(self) -> bool:
        """Whether validation tells models apart too poorly to pick one: over time, or under a link's own noise."""
        return self.base.follows_time or (self.scales[0].link in LINKS and not self.is_curve)

    @classmethod
    def of(cls, study: Study, base: Settings) -> Self:
        """Looks at the final model's training rows."""
        training, names = study.splits.final.sample, study.features.taken_by(base)
        features = [each for each in (study.features.ranges[name].feature for name in names) if not each.constant]
        skewed = [name for name in study.features.skewed(names, training.x) if name not in base.log]
        is_curve = len(features) == 1 and not features[0].levels
        if is_curve and not base.log and not base.follows_time and _is_wide(study.features.ranges[features[0].name]):
            skewed = [features[0].name]
        rare_rows = sum(level.rows for each in features for level in each.levels if level.rows < RARE_ROWS)
        return cls(
            base=base,
            is_curve=is_curve,
            logs=(*base.log, *skewed),
            scales=_scales(study, base),
            has_stray_levels=0 < rare_rows < STRAY_SHARE * study.splits.final.count,
            terms=sum(len(each.levels) or 1 for each in features),
            cells=study.splits.rows * len(names),
        )


def _scales(study: Study, base: Settings) -> list[TargetScale]:
    """A target with a long tail may multiply. Its logarithm is tried or, if it has zeros, that of its mean."""
    own = TargetScale(base.target_logs[0], base.link)
    y, target = study.splits.final.sample.y, study.target
    if (len(base.target_logs) == 1 and own.log_target) or base.link in LINKS:
        return [own]
    if target.lowest > 0:  # over time, seasons and growth often multiply, whatever the tail
        may_multiply = len(base.target_logs) > 1 and (base.follows_time or has_long_tail(y, SKEWED_TARGET))
        return [own, TargetScale(True, base.link)] if may_multiply else [own]
    if target.lowest < 0 or base.link or not target.variance:
        return [own]
    if target.is_count and np.mean(y == 0) >= MANY_ZEROS and np.median(y[y > 0]) <= SMALL_COUNT:
        return [TargetScale(False, "log")]
    return [own, TargetScale(False, "log")] if skewness(y) > SKEWED_TARGET else [own]


def _is_wide(seen: TrainingRange) -> bool:
    is_plain_number = seen.feature.kind == "number" and not seen.feature.log
    return is_plain_number and 0 < WIDE_RATIO * seen.lowest < seen.highest
