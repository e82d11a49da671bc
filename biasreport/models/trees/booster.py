"""One boosting run in LightGBM, which can be taken further, and read at any earlier round."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Self

import numpy as np

from biasreport.errors import MissingLibraryError
from biasreport.models.examples import Examples
from biasreport.models.family import Predictor
from biasreport.models.linear.design import centre_of, power_of_two
from biasreport.models.response import LinkResponse
from biasreport.models.trees.screening import screened_columns
from biasreport.text import one_line
from biasreport.transforms.privacy import PRIVATE_DIGITS, Privacy

PARAMETERS = {
    "objective": "l2",
    "metric": "none",
    "lambda_l2": 3,
    "bagging_freq": 1,
    "max_bin": 127,
    "min_data_in_bin": 1,
    "min_data_per_group": 10,
    "max_cat_to_onehot": 50,
    "cat_smooth": 3,  # of more levels than that, LightGBM ignores those with fewer rows than this
    "feature_fraction_bynode": 0.7,
    "feature_pre_filter": False,
    # The same bytes on any machine's cores: folds run side by side instead.
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
# An outcome or a count tells less than a measurement, so a leaf needs more rows, and a step is bounded.
LINKED_PARAMETERS = {
    "objective": "none",
    "lambda_l2": 10,
    "min_sum_hessian_in_leaf": 3,
    "max_delta_step": 2,
    "max_cat_to_onehot": 12,
}
YES_NO_PARAMETERS = {"cat_smooth": 10, "cat_l2": 300}  # an outcome tells least, so levels are drawn far together
LEARNING_RATE, LEARNING_RATE_IF_SMALL = 0.12, 0.2
SMALL_TREE = 8  # leaves
ROUNDS_IN_TURN = 2  # since a change of parameters takes as long as a small tree
BAGGED_SHARE = 0.7
FEWEST_BAGGED_ROWS = 20
FEWEST_ROWS_IN_A_LEAF = 2
NUMBERS_PER_TREE = 12  # as many as take the time of walking it
SEEDS = 2**31
KEPT_SETS_OF_ROWS = 2  # a fold's training rows, and its validation rows


def lightgbm() -> ModuleType:
    """The library, imported late since most runs do without it."""
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        cause = one_line(str(error))[:200]
        remedy = "Install it with OpenMP's library: `apt install libgomp1` on Linux, or `brew install libomp` on macOS"
        raise MissingLibraryError(
            f"trees need LightGBM, which does not load ({cause}). {remedy}", ("model",)
        ) from error
    return lightgbm


@dataclass(frozen=True)
class Standardiser:
    """Brings columns and target near 1, since LightGBM takes what is under 1e-35 for 0 and its targets are floats."""

    centres: np.ndarray
    scales: np.ndarray
    target_centre: float
    target_scale: float

    @classmethod
    def around(cls, training: Examples, privacy: Privacy) -> Self:
        """The centre of a column is its lowest value, so that even a very skewed one keeps its small values apart."""
        ends = np.nan_to_num([np.fmin.reduce(training.x, axis=1), np.fmax.reduce(training.x, axis=1)])
        low, high = np.array([privacy.widened(*each) for each in ends.T.tolist()]).T
        is_category = [bool(column.levels) for column in training.columns]
        centres, scales = np.where(is_category, 0, low), np.where(is_category, 1, power_of_two(high - low))
        if isinstance(training.response, LinkResponse):
            flat = training.response.flat(training.y, training.weight)
            return cls(centres, scales, flat, 1)
        centre = centre_of(training.y)
        scale = float(power_of_two(np.abs(training.y - centre).mean()))
        return cls(centres, scales, centre, scale)

    def columns(self, x: np.ndarray) -> np.ndarray:
        """(columns, rows) to (rows, columns), in single precision."""
        return ((x.T - self.centres) / self.scales).astype(np.float32, order="C")

    def in_own_units(self, scores: np.ndarray) -> np.ndarray:
        """Predictions of the standardised target, as the target's own."""
        return scores * self.target_scale + self.target_centre


class Scorer:
    """Adds up a model's first trees. A search asks about the same rows again and again, so it keeps their sums."""

    def __init__(self, model: Any, used: np.ndarray) -> None:
        """`used` are the columns that the model was given."""
        self._model, self._used = model, used
        self._known: dict[bytes, dict[int, np.ndarray]] = {}

    def __reduce__(self) -> tuple[type, tuple[Any, np.ndarray]]:
        return Scorer, (self._model, self._used)  # the sums would be of no use on another machine

    def known_for(self, x: np.ndarray) -> dict[int, np.ndarray]:
        """The sums that it has for these rows, by the number of trees."""
        key, none = hashlib.blake2b(x.tobytes()).digest(), {0: np.zeros(len(x))}
        if len(self._known) < KEPT_SETS_OF_ROWS:
            return self._known.setdefault(key, none)
        return self._known.get(key, none)

    def scores(self, x: np.ndarray, stops: Sequence[int]) -> list[np.ndarray]:
        """The sums of these rows after each of these numbers of trees."""
        x = x.take(self._used, axis=1)
        known = self.known_for(x)
        for stop in stops:
            start = max(trees for trees in list(known) if trees <= stop)
            if start < stop:
                known[stop] = known[start] + self._model.predict(x, start, stop - start, num_threads=1)
        return [known[stop] for stop in stops]


class Booster:
    """Trees of one size, fitted one after the other to what the earlier ones left."""

    def __init__(self, training: Examples, leaves: int, seed: int, privacy: Privacy) -> None:
        # It is of these rows alone, since where 0 lies moves LightGBM's bins.
        self.standardiser = standardiser = Standardiser.around(training, privacy)
        parameters = PARAMETERS | {"num_leaves": leaves, "seed": seed % SEEDS}
        parameters["bagging_fraction"] = BAGGED_SHARE if len(training.y) >= FEWEST_BAGGED_ROWS else 1
        parameters["learning_rate"] = LEARNING_RATE_IF_SMALL if leaves <= SMALL_TREE else LEARNING_RATE
        parameters["min_data_in_leaf"] = max(FEWEST_ROWS_IN_A_LEAF, privacy.fewest_rows)
        self._objective = None
        if isinstance(training.response, LinkResponse):
            parameters |= LINKED_PARAMETERS | (YES_NO_PARAMETERS if training.response.is_probability else {})
            self._objective = _objective(training, training.response, standardiser.target_centre)
        self.used = screened_columns(training)
        x, columns = training.x.copy(), [training.columns[n] for n in self.used]
        for n, column in zip(self.used, columns, strict=True):
            if not column.levels:  # a cut lies halfway between two rows
                x[n] = privacy.rounded(x[n], column.low, column.high, PRIVATE_DIGITS)
        self._x = standardiser.columns(x).take(self.used, axis=1)
        rows = lightgbm().Dataset(
            self._x,
            (training.y - standardiser.target_centre) / standardiser.target_scale,
            weight=training.weight / training.weight.mean(),
            categorical_feature=[n for n, column in enumerate(columns) if column.levels],
            params=parameters,
        )
        self.model = lightgbm().Booster(parameters, rows)
        self.scorer = Scorer(self.model, self.used)
        self._seeds = np.random.default_rng(seed)
        self._can_cut = any(rows.feature_num_bin(n) > 1 for n in range(len(columns)))
        self.trees_after = [0]  # for each number of rounds, since a round that finds no cut adds no tree

    def run_to(self, rounds: int) -> None:
        """Trees take turns to cut at the best places, which finds sharp edges, and at random ones, which smooths."""
        first = len(self.trees_after) - 1
        if rounds <= first:
            return
        if self._objective and not self._can_cut:  # the trees would all be flat, and the centre is that already
            self.trees_after += [0] * (rounds - first)
            return
        for done in range(first, rounds):
            turn, within = divmod(done, ROUNDS_IN_TURN)
            # Each reset starts the random cuts from their seed again, so each turn needs its own.
            seed = int(self._seeds.random() * SEEDS / 2)
            if self._can_cut and (done == first or not within):  # LightGBM must be silenced anew on each thread
                self.model.reset_parameter({"extra_trees": turn % 2 == 1, "extra_seed": seed, "verbose": -1})
            self.model.update(fobj=self._objective)
            self.trees_after.append(self.model.current_iteration())
        self.model.eval_train(self._keep_scores)

    def _keep_scores(self, scores: np.ndarray, _: Any) -> list[Any]:
        """LightGBM has the scores of its own rows at hand, and shows them to a function that evaluates them."""
        self.scorer.known_for(self._x)[self.trees_after[-1]] = scores.copy()
        return []


def _objective(training: Examples, response: LinkResponse, centre: float) -> Callable[..., tuple[Any, Any]]:
    """The gradient and the curvature of a link's loss. A row of a flat fit has a curvature of 1, as without a link."""
    weight = training.weight / training.weight.mean() / response.variance(np.array(centre))

    def derivatives(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        fitted = scores + centre
        return weight * (response.mean(fitted) - training.y), weight * response.variance(fitted)

    return derivatives


@dataclass(frozen=True)
class BoostedPredictor(Predictor):
    """Boosting runs, each read after some numbers of trees."""

    standardiser: Standardiser
    runs: Sequence[tuple[Scorer, Sequence[int]]]  # each with rising numbers of trees

    @property
    def models(self) -> int:
        return sum(len(stops) for _, stops in self.runs)

    @property
    def work(self) -> int:
        return self.models + NUMBERS_PER_TREE * sum(stops[-1] for _, stops in self.runs)

    def only(self, model: int) -> Self:
        each_model = [(scorer, [stop]) for scorer, stops in self.runs for stop in stops]
        return replace(self, runs=[each_model[model]])

    def predict(self, columns: np.ndarray) -> np.ndarray:
        x = self.standardiser.columns(columns)
        if not len(x):
            return np.zeros((self.models, 0))
        scores = [each for scorer, stops in self.runs for each in scorer.scores(x, stops)]
        return self.standardiser.in_own_units(np.array(scores))
