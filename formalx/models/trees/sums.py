"""Sums of trees: each class's score is a sum of leaves, in floats, exactly as the library adds them."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.imported import Ties, greatest
from formalx.classifiers.tracing.operations import Floats
from formalx.domains.boxes import Codes, Point
from formalx.domains.cells import Cells
from formalx.errors import InputError
from formalx.games.forests import Ints, Trees
from formalx.games.scores import Aimer


class Tree(NamedTuple):
    """What one tree adds to the scores."""

    first: int
    """The class to which a leaf adds its first value. Any others go to the classes after it."""
    leaves: Floats
    """A row for each leaf, in the order of the nodes."""

    def column(self, y: int) -> Floats:
        """What each leaf adds to a class."""
        return (
            self.leaves[:, y - self.first] if 0 <= y - self.first < self.leaves.shape[1] else np.zeros(len(self.leaves))
        )


class Splits(NamedTuple):
    """The nodes of all the trees, one tree after another. In each, the root is first, and children follow parents."""

    is_split: NDArray[np.bool_]
    features: Ints
    """By split, as are the children and the counts."""
    children: Ints
    """The left and the right, numbered from the root of their own tree."""
    counts: Ints
    edges: Ints
    """So many for each split in turn."""


class Scoring(NamedTuple):
    """A score starts at its `base`, gains the leaves in order, and is divided. The greatest wins, or with `softmax`
    the one of greatest probability. Every result is rounded to the `precision`."""

    base: Sequence[float]
    precision: Literal["double", "single"] = "double"
    divisor: float = 1.0
    softmax: bool = False

    @property
    def dtype(self) -> type[np.floating[Any]]:
        return np.float64 if self.precision == "double" else np.float32


class TreeSums:
    def __init__(
        self, domains: Sequence[Cells], ties: Ties, trees: Sequence[Tree], splits: Splits, scoring: Scoring
    ) -> None:
        self.domains, self.ties, self.scoring = domains, ties, scoring
        self.reach = float(sum(np.abs(n).max() for n in [np.array(scoring.base), *(t.leaves for t in trees)]))
        """No sum of the base and some leaves is larger."""
        if not self.reach < 1e30:
            raise InputError("the leaves of these trees are not finite, or add up to more than 1e30")
        firsts = np.array([tree.first for tree in trees], dtype=np.int64)
        counts, widths = np.array([tree.leaves.shape for tree in trees], dtype=np.int64).reshape(-1, 2).T
        roots, is_split, ends = np.append(0, (2 * counts - 1).cumsum()), splits.is_split, splits.counts.cumsum()
        nodes = np.zeros((len(is_split), 5), dtype=np.int64)
        nodes[is_split, 0], nodes[is_split, 1:3] = (
            splits.features,
            splits.children + roots[:-1, None].repeat(counts - 1, 0),
        )
        nodes[is_split, 3], nodes[is_split, 4] = ends - splits.counts, ends
        nodes[~is_split, 0], nodes[~is_split, 1] = -1, widths.repeat(counts).cumsum() - widths.repeat(counts)
        self.described = Trees([column.size for column in domains], roots.tolist(), nodes, splits.edges)
        self._heads = np.stack([roots[:-1], firsts, widths], axis=1)
        self._leaves = np.concatenate([np.zeros(0), *(tree.leaves.ravel() for tree in trees)])

    @cached_property
    def trees(self) -> list[Tree]:
        """Their leaves are views of one array."""
        counts = (np.diff(self.described.roots) + 1) // 2
        parts = np.split(self._leaves, (counts * self._heads[:, 2]).cumsum())
        return [
            Tree(first, own.reshape(-1, width))
            for (_, first, width), own in zip(self._heads.tolist(), parts, strict=False)
        ]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle would copy the leaves once more for their views."""
        return {key: value for key, value in vars(self).items() if key != "trees"}

    def leaf(self, tree: int, node: int) -> Floats:
        start = self.described.nodes[node, 1]
        return self._leaves[start : start + self._heads[tree, 2]]

    def roots_for(self, y: int) -> Ints:
        """Those of the trees that add to a class."""
        roots, firsts, widths = self._heads.T
        return np.compress((firsts <= y) & (y < firsts + widths), roots)

    def added_to(self, y: int) -> Floats:
        """By node: what it adds to a class's score, which for a split is 0."""
        added = np.zeros(len(self.described.nodes))
        added[self.described.nodes[:, 0] < 0] = np.concatenate([np.zeros(0), *(tree.column(y) for tree in self.trees)])
        return added

    def cells_of(self, codes: Codes) -> Ints:
        """By row and feature."""
        return np.stack([column.cells(own) for column, own in zip(self.domains, codes, strict=True)], axis=1)

    def scores_in(self, cells: Ints, marks: NDArray[np.bool_] = Aimer.settled) -> NDArray[Any]:
        from formalx.models.trees.walking import add_leaves

        scores = np.array([self.scoring.base], dtype=self.scoring.dtype).repeat(len(cells), axis=0)
        add_leaves(
            self.described.nodes, self.described.edges, self._heads, self._leaves, cells.astype(np.int32), scores, marks
        )
        return scores if self.scoring.divisor == 1 else scores / self.scoring.divisor

    @cached_property
    def _cuts(self) -> tuple[list[Sequence[float]], list[int]]:
        """The cuts of each feature, and the features that hold categories."""
        return [getattr(c, "cuts", ()) for c in self.domains], [
            i for i, c in enumerate(self.domains) if not c.is_numeric
        ]

    def cells_at(self, z: Point) -> list[int]:
        """`Cells.cell` of each feature, without a call for each number."""
        numbers, (cuts, others) = array("d", array("q", z).tobytes()), self._cuts
        cells = [*map(bisect_left, cuts, numbers)]
        for i in range(len(cells)) if math.isnan(sum(numbers)) else others:
            cells[i] = self.domains[i].cell(z[i])
        return cells

    def pick(self, scores: Sequence[float]) -> int:
        """Two scores that differ in the last place can have one probability."""
        if self.scoring.softmax and any(0 < max(scores) - score < 1e-6 for score in scores):
            rounded, total = self.scoring.dtype, 0.0
            powers = [rounded(math.exp(rounded(score) - rounded(max(scores)))) for score in scores]
            for power in powers:
                total += float(power)
            scores = [float(power / rounded(total)) for power in powers]
        return greatest(scores, self.ties)

    def scores_of(self, codes: Codes) -> NDArray[Any]:
        return self.scores_in(self.cells_of(codes))
