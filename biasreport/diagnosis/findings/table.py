"""Findings about what was read: rows, columns, gaps and levels."""

from collections.abc import Iterator

from biasreport.data.dataset import Dataset
from biasreport.data.profile import MOST_HASHES
from biasreport.diagnosis.findings.advice import Remark, without_features
from biasreport.selection.variants import RARE_ROWS
from biasreport.text import counted, listed
from biasreport.validation.study import Study

MOST_NAMED = 4  # features with rare levels


def rows_dropped(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """Rows lack a value that is needed, or have a weight of 0."""
    counts = dataset.survey.counts
    if not counts.dropped:
        return
    reasons = [f"{name} is missing in {count:,}" for name, count in counts.gaps.most_common() if count]
    if dataset.roles.weights:
        reasons.append("a weight may be 0")
    remedy, edit = "Only rows with a target can be used.", {}
    if any(counts.gaps[name] for name in dataset.features) and not dataset.fills_gaps:
        remedy = "To keep those with a target, set `dataset.gaps` to fill."
        edit = {"dataset.gaps": "fill"}
        if dataset.spec.is_calibration:
            remedy, edit = "If they are replicates of a standard, write its value on every one of its rows.", {}
    yield Remark(f"{counts.dropped:,} of {counted(counts.read, 'row')} dropped: {listed(reasons, 5)}. {remedy}", edit)


def levels_pooled(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """Under `points: false`, levels of a few rows were not told apart."""
    pooled = [
        f"{each.name} ({counted(each.unnamed_rows, 'row')})" for each in study.features.details if each.unnamed_rows
    ]
    if pooled:
        yield Remark(
            f"Levels of under {study.features.privacy.fewest_rows} rows were pooled, so that no one can be picked out: "
            f"{listed(pooled, 6)}. The model cannot tell them apart, which may raise its error. To see by how much, "
            "set `report.points` to true, in a report that you do not share.",
            {"report.points": True},
        )


def gaps_filled(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """Rows with gaps in features were kept."""
    if gaps := sorted(dataset.gaps.items(), key=lambda pair: -pair[1]):
        remedy, edit = "To drop these rows instead, set `dataset.gaps` to drop.", {"dataset.gaps": "drop"}
        if study.splits.pool.sample.is_complete.mean() < 1 / 2:
            remedy, edit = "Most rows have one. List any column that is nearly empty in `dataset.exclude`.", {}
        yield Remark(
            f"Gaps were kept and filled: {listed((f'{name} ({count:,})' for name, count in gaps), 6)}. A number gets "
            f"its training median and a marker, and a category a level of its own; trees take a gap as it is. {remedy}",
            edit,
        )


def columns_skipped(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """Columns are no features, although the spec did not leave them out."""
    if dataset.skipped:
        names = listed(f"{name} ({why})" for name, why in dataset.skipped.items())
        yield Remark(
            f"Not used as features: {names}. To use one, name it in `dataset.features`; to order rows by a date, "
            "set `split.time`."
        )


def constant_feature(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """A feature has one value on the training rows."""
    if names := [feature.name for feature in study.features.details if feature.constant and not feature.season]:
        yield Remark(
            f"Constant on the training rows, and so left out of the model: {listed(names)}. "
            "List them in `dataset.exclude`.",
            without_features(dataset, names),
        )


def duplicate_rows(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """Rows repeat in every column, more than chance explains."""
    if repeats := dataset.duplicates():
        how = " (estimated from a hash sample)" if dataset.profile.rows.sum() > MOST_HASHES else ""
        effect = "Copies on both sides of a split flatter the validation error"
        if dataset.plan.keeps_related_together:
            effect = "Copies stay on one side of every split, but count more than once in the fit"
        yield Remark(
            f"Repeats of an earlier row in every column: {repeats:,}{how}. {effect}. "
            "Remove them, unless they are separate measurements."
        )


def rare_level(dataset: Dataset, study: Study) -> Iterator[Remark]:
    """Levels have few rows, or none in training. Not those that `min_level_rows` merges, or that are expected to."""
    features = study.features
    by_feature, can_merge = {}, True
    for n, trained in dataset.profile.levels.items():
        name = dataset.features[n]
        spellings = dataset.survey.counts.tallies[name].spellings()
        counts = {code: rows for (owner, code), rows in dataset.profile.used_levels.items() if owner == n}
        if features.min_level_rows > 1:
            counts = {code: rows for code, rows in counts.items() if trained[code] >= features.min_level_rows}
        rare = {code: rows for code, rows in counts.items() if rows < RARE_ROWS or not trained[code]}
        if rare and name not in [*features.many_levels, *features.of_time]:
            notes = [
                f"{spellings[code]} ({rows}{'' if trained[code] else ', none in training'})"
                for code, rows in rare.items()
            ]
            by_feature[name] = counted(len(rare), "level") if features.privacy.hides_rows else listed(sorted(notes), 3)
            can_merge &= sum(rows >= RARE_ROWS for rows in trained.values()) > 1  # or nothing of it would be left
    if by_feature:
        named = [f"{name}: {levels}" for name, levels in by_feature.items()]
        if len(named) > MOST_NAMED:
            named[MOST_NAMED:] = [f"and in {counted(len(named) - MOST_NAMED, 'more feature')}"]
        merge = f"set `dataset.min_level_rows` to {RARE_ROWS} to treat each as its feature's most frequent level"
        yield Remark(
            f"Some levels have few rows, so their effects are guesses. {'; '.join(named)}. "
            f"Check their spelling, or {merge if can_merge else 'collect more rows of them'}.",
            {"dataset.min_level_rows": RARE_ROWS} if can_merge else {},
        )
