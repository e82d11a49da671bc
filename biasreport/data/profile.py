"""The second pass over the rows, once they are split: ranges and levels by unit, and a sample of bounded size."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from biasreport.data.passes import Passes, PlacedRows
from biasreport.data.rows.hashing import drawn, hash_limit, is_drawn, mixed, row_hashes
from biasreport.data.split.plan import FEW_ROWS, Plan

MOST_HASHES = 1_000_000  # up to so many rows, each one's hash is kept, to look for duplicates
_DRAWN_HASHES = 250_000  # of more rows, about so many
_MOST_SAMPLED_CELLS = 4_000_000
_FEWEST_SAMPLED_ROWS = 500
_SAMPLED_TEST_ROWS = 1000
_TELLING_ROWS = 200  # that a sample should hold, where nearly all rows have the same target
_MOST_SAMPLED_ROWS = 50_000  # even so


@dataclass(frozen=True)
class Profile:
    """What the used rows hold. Gaps count neither in ranges nor as levels."""

    rows: np.ndarray  # by unit
    low: np.ndarray  # (features + target + time, units)
    high: np.ndarray
    levels: dict[int, Counter[float]]  # for each categorical feature, on the final model's training rows
    used_levels: Counter[tuple[int, float]]  # the same on all rows, by feature and level
    validated: dict[int, int]  # each batch's first index, and how many of its rows are validation rows
    hashes: list[np.ndarray]  # of the rows' features and target
    sample: PlacedRows

    def span(self, column: int, units: np.ndarray) -> tuple[float, float]:
        """Gives the range of a column over these units. Without a value there, it is from inf to −inf."""
        return float(self.low[column, units].min(initial=np.inf)), float(self.high[column, units].max(initial=-np.inf))

    def merged(self, later: "Profile") -> "Profile":
        """Gives the profile of these rows and the later ones."""
        return Profile(
            rows=self.rows + later.rows,
            low=np.minimum(self.low, later.low),
            high=np.maximum(self.high, later.high),
            levels={feature: counts + later.levels[feature] for feature, counts in self.levels.items()},
            used_levels=self.used_levels + later.used_levels,
            validated=self.validated | later.validated,
            hashes=self.hashes + later.hashes,
            sample=self.sample + later.sample,
        )


def profile_rows(passes: Passes, plan: Plan, features: int, categorical: list[int], telling_share: float) -> Profile:
    """Makes one pass. `categorical` are the positions of those features."""
    profiler = _Profiler(
        final=plan.final,
        validated=plan.validated,
        sample_limits=hash_limit(_sampling_shares(plan, features, telling_share)),
        hashed_share=hashed_share(round(plan.sizes.sum())),
        categorical=categorical,
    )
    return passes.run(profiler, Profile.merged, "Splitting")


def hashed_share(rows: int) -> float:
    """Gives the share of the distinct rows whose hashes are kept."""
    return 1.0 if rows <= MOST_HASHES else _DRAWN_HASHES / rows


def _sampling_shares(plan: Plan, features: int, telling_share: float) -> np.ndarray:
    """Each part is sampled at its own rate, so that a large part cannot crowd out a small one."""
    needed = _TELLING_ROWS / max(telling_share, _TELLING_ROWS / _MOST_SAMPLED_ROWS)
    most = max(min(max(FEW_ROWS, needed), _MOST_SAMPLED_CELLS // features), _FEWEST_SAMPLED_ROWS)
    validation = ~plan.test & ~plan.final
    shares = np.zeros(len(plan.sizes))
    for units, wanted in ((plan.final, most), (validation, most), (plan.test, _SAMPLED_TEST_ROWS)):
        shares[units] = wanted / max(plan.sizes[units].sum(), 1)
    return shares


@dataclass(frozen=True)
class _Profiler:
    """The task that profiles one batch."""

    final: np.ndarray
    validated: np.ndarray
    sample_limits: np.ndarray  # by unit
    hashed_share: float
    categorical: list[int]

    def __call__(self, rows: PlacedRows) -> Profile:
        unit = rows.unit.astype(np.intp)
        sizes = np.bincount(unit, minlength=len(self.final))
        low, high = self._ranges(rows, unit)
        levels = {n: _level_counts(rows.x[n, self.final[unit]]) for n in self.categorical}
        used_levels: Counter[tuple[int, float]] = Counter()
        for n in self.categorical:
            used_levels.update({(n, code): count for code, count in _level_counts(rows.x[n]).items()})
        return Profile(
            rows=sizes,
            low=low,
            high=high,
            levels=levels,
            used_levels=used_levels,
            validated={int(rows.index[0]): int(sizes[self.validated].sum())},
            hashes=[drawn(row_hashes([*rows.x, rows.y]), self.hashed_share)],
            sample=rows.take(is_drawn(mixed(rows.index + 1), self.sample_limits[unit])),
        )

    def _ranges(self, rows: PlacedRows, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = [*rows.x, rows.y] if rows.time is None else [*rows.x, rows.y, rows.time]
        low = np.full((len(columns), len(self.final)), np.inf)
        high = np.full((len(columns), len(self.final)), -np.inf)
        for n, values in enumerate(columns):
            np.fmin.at(low[n], unit, values)
            np.fmax.at(high[n], unit, values)
        return low, high


def _level_counts(values: np.ndarray) -> Counter[float]:
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return Counter(dict(zip(codes.tolist(), counts.tolist(), strict=True)))
