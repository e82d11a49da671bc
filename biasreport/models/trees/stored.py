"""Trees as plain data, which predict without LightGBM.

Each leaf of a tree is a bit. A node at which a row goes right rules out the leaves on its left, and the row ends in
the first leaf that no node rules out. So one table lookup per column serves many trees at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from biasreport.models.family import Predictor
from biasreport.models.trees.booster import Standardiser
from biasreport.results.families import StoredTree, StoredTrees
from biasreport.spec.families import MAX_LEAVES
from biasreport.transforms.encoder import Column

LEAF_DECIMALS = 6  # of the standardised target
CUTS_LEVELS, SENDS_GAPS_LEFT, HAD_GAPS = 1, 2, 8  # the bits of LightGBM's `decision_type`
TREES_AT_ONCE = 256
ALL_LEAVES = 2**MAX_LEAVES - 1
LARGEST_SINGLE = float(np.finfo(np.float32).max)
LARGEST_CUT = float(str(np.float32(LARGEST_SINGLE)))  # as `_single_at_most` writes it


def store(booster: Any, trees: int, standardiser: Standardiser, used: np.ndarray) -> StoredTrees:
    """The first trees of a LightGBM model, which was given the `used` columns."""
    # LightGBM's text format takes an eighth of the time of its JSON.
    text = booster.model_to_string(num_iteration=trees) if trees else ""
    paragraphs = [each for each in text.split("\n\n") if each.lstrip().startswith("Tree=")]
    return StoredTrees(
        target_centre=standardiser.target_centre,
        target_scale=standardiser.target_scale,
        centres=standardiser.centres.tolist(),
        scales=standardiser.scales.tolist(),
        count=len(paragraphs),
        trees=[_parsed(each, used) for each in paragraphs],
    )


def _parsed(paragraph: str, used: np.ndarray) -> StoredTree:
    """Each line has a name, and a value for each node or leaf."""
    lines = (line.partition("=") for line in paragraph.splitlines())
    values = {name: list(map(float, text.split())) for name, _, text in lines}
    cuts: list[float | list[int]] = []
    gaps_left = []
    for node, (kind, threshold) in enumerate(zip(map(int, values["decision_type"]), values["threshold"], strict=True)):
        if kind & CUTS_LEVELS:
            start, stop = map(int, values["cat_boundaries"][int(threshold) : int(threshold) + 2])
            words = np.array(values["cat_threshold"][start:stop], "<u4")
            cuts.append(np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist())
            continue
        cuts.append(_single_at_most(threshold))
        # Where its rows had no gaps, LightGBM reads one as 0.
        if kind & SENDS_GAPS_LEFT if kind & HAD_GAPS else threshold >= 0:
            gaps_left.append(node)
    return StoredTree(
        columns=used[list(map(int, values["split_feature"]))].tolist(),
        cuts=cuts,
        gaps_left=gaps_left,
        left=list(map(int, values["left_child"])),
        right=list(map(int, values["right_child"])),
        leaves=[round(value, LEAF_DECIMALS) for value in values["leaf_value"]],
    )


def _single_at_most(cut: float) -> float:
    """Columns are in single precision, so this parts them as the cut does, in half the digits."""
    single = np.float32(min(cut, LARGEST_SINGLE))
    return float(str(single if float(single) <= cut else np.nextafter(single, np.float32(-np.inf))))


def _suits(cut: float | list[int], levels: int) -> bool:
    """A category is cut at some of its own levels, and a number within single precision."""
    if isinstance(cut, list):
        return bool(cut) and min(cut) >= 0 and max(cut) < levels
    return not levels and abs(cut) <= LARGEST_CUT


@dataclass(frozen=True)
class Node:
    """A cut, and the leaves that are still possible for a row that goes right at it."""

    tree: int
    cut: float | list[int]
    gaps_left: bool
    possible: int


@dataclass(frozen=True)
class Lookup:
    """For one column: the leaves of each tree that are possible at each level, or between each two cuts."""

    column: int
    cuts: np.ndarray | None  # None for a category
    possible: np.ndarray  # (bins, trees); a number's last bin is for a gap

    @classmethod
    def of(cls, column: int, levels: int, nodes: Sequence[Node], trees: int) -> Self:
        """Raises ValueError if a cut does not suit the column."""
        if not all(_suits(node.cut, levels) for node in nodes):
            raise ValueError("a cut does not suit its feature")
        tree = np.array([node.tree for node in nodes])
        masks = np.array([node.possible for node in nodes], np.uint64)
        if levels:
            possible = np.full((levels, trees), ALL_LEAVES, np.uint64)
            for node, mask in zip(nodes, masks, strict=True):
                possible[~np.isin(np.arange(levels), node.cut, kind="sort"), node.tree] &= mask
            return cls(column, None, possible)
        cuts, rank = np.unique(np.array([node.cut for node in nodes], np.float32), return_inverse=True)
        possible = np.full((len(cuts) + 2, trees), ALL_LEAVES, np.uint64)
        np.bitwise_and.at(possible, (rank + 1, tree), masks)
        possible[:-1] = np.bitwise_and.accumulate(possible[:-1])
        gaps_right = np.array([not node.gaps_left for node in nodes])
        np.bitwise_and.at(possible[-1], tree[gaps_right], masks[gaps_right])
        return cls(column, cuts, possible)

    def leaves_for(self, x: np.ndarray) -> np.ndarray:
        """(rows, columns) to (rows, trees)."""
        values = x[:, self.column]
        if self.cuts is None:
            return self.possible[values.astype(np.intp)]
        return self.possible[np.where(np.isnan(values), -1, np.searchsorted(self.cuts, values))]


@dataclass(frozen=True)
class Grove:
    """A few hundred trees, whose tables fit in the processor's cache."""

    lookups: list[Lookup]
    leaves: np.ndarray  # (trees, MAX_LEAVES), from left to right

    @classmethod
    def of(cls, trees: Sequence[StoredTree], columns: Sequence[Column]) -> Self:
        """Raises ValueError if a tree is not whole."""
        nodes: dict[int, list[Node]] = {}
        leaves = np.zeros((len(trees), MAX_LEAVES))
        for n, tree in enumerate(trees):
            values, left_leaves = _walk(tree)
            leaves[n, : len(values)] = values
            for node, (column, cut) in enumerate(zip(tree.columns, tree.cuts, strict=True)):
                possible = ALL_LEAVES ^ left_leaves[node]
                nodes.setdefault(column, []).append(Node(n, cut, node in tree.gaps_left, possible))
        if np.abs(leaves).max() > LARGEST_SINGLE:
            raise ValueError("a leaf is larger than any fit makes it")
        if not nodes.keys() <= set(range(len(columns))):
            raise ValueError("a tree cuts a feature that the model lacks")
        return cls([Lookup.of(n, len(columns[n].levels), own, len(trees)) for n, own in nodes.items()], leaves)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """(rows, columns) to the sum of each row's leaves."""
        possible = np.full((len(x), len(self.leaves)), ALL_LEAVES, np.uint64)
        for lookup in self.lookups:
            possible &= lookup.leaves_for(x)
        first = np.bitwise_count(~possible & (possible - np.uint64(1)))
        return self.leaves.ravel()[first + MAX_LEAVES * np.arange(len(self.leaves))].sum(axis=1)


def _walk(tree: StoredTree) -> tuple[list[float], dict[int, int]]:
    """The leaves' values from left to right, and for each node the bits of those on its left."""
    nodes = len(tree.columns)
    children = sorted([*tree.left, *tree.right, 0 if nodes else -1])
    is_sized = len(tree.left) == len(tree.right) == len(tree.leaves) - 1 == nodes < MAX_LEAVES
    has_every_cut = len(tree.cuts) == nodes and set(tree.gaps_left) <= set(range(nodes))
    if not is_sized or not has_every_cut or children != list(range(-nodes - 1, nodes)):
        raise ValueError("a tree's nodes and leaves do not fit together")
    values: list[float] = []
    left_leaves = {}

    def visit(node: int) -> None:
        if node < 0:
            values.append(tree.leaves[-1 - node])
            return
        start = len(values)
        visit(tree.left[node])
        left_leaves[node] = 2 ** len(values) - 2**start
        visit(tree.right[node])

    visit(0 if nodes else -1)
    if len(left_leaves) < nodes:
        raise ValueError("a tree has nodes that no row can reach")
    return values, left_leaves


@dataclass(frozen=True)
class Forest(Predictor):
    """One stored model."""

    standardiser: Standardiser
    groves: list[Grove]

    @classmethod
    def load(cls, stored: StoredTrees, columns: Sequence[Column]) -> Self:
        """Raises ValueError if the trees are damaged, or do not fit the columns."""
        if not len(stored.centres) == len(stored.scales) == len(columns) or min(stored.scales) <= 0:
            raise ValueError("its centres and scales do not fit its features")
        of_categories = {(stored.centres[n], stored.scales[n]) for n, each in enumerate(columns) if each.levels}
        if stored.target_scale <= 0 or not of_categories <= {(0, 1)}:
            raise ValueError("the scale of its target or of a category is impossible")
        if len(stored.trees) != stored.count:
            raise ValueError("it has lost or gained trees")
        centres, scales = np.array(stored.centres), np.array(stored.scales)
        starts = range(0, len(stored.trees), TREES_AT_ONCE)
        groves = [Grove.of(stored.trees[start : start + TREES_AT_ONCE], columns) for start in starts]
        return cls(Standardiser(centres, scales, stored.target_centre, stored.target_scale), groves)

    @property
    def models(self) -> int:
        return 1

    @property
    def width(self) -> int:
        return 4 * TREES_AT_ONCE

    def only(self, model: int) -> Self:
        return self

    def predict(self, columns: np.ndarray) -> np.ndarray:
        x = self.standardiser.columns(columns)
        scores = sum((grove.predict(x) for grove in self.groves), np.zeros(len(x)))
        return self.standardiser.in_own_units(scores)[None]
