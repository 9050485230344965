"""Sums of trees: each class's score is a sum of leaves, in floats, exactly as the library adds them."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain, count
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.imported import Ties, greatest
from formalx.domains.boxes import Codes, Point
from formalx.domains.cells import Cells
from formalx.errors import InputError
from formalx.games.forests import Ints, Split, Trees

Floats = NDArray[np.float64]


class Tree(NamedTuple):
    """Node 0 is the root, and each node comes before its children."""

    first: int
    """The class to which a leaf adds its first value. Any others go to the classes after it."""
    splits: Sequence[Split | None]
    leaves: Floats
    """A row for each node. Only those of the leaves count."""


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
    def __init__(self, domains: Sequence[Cells], ties: Ties, trees: Sequence[Tree], scoring: Scoring) -> None:
        self.domains, self.ties, self.trees, self.scoring = domains, ties, trees, scoring
        if not self.reach < 1e30:
            raise InputError("the leaves of these trees are not finite, or add up to more than 1e30")

    @cached_property
    def described(self) -> Trees:
        asked = [(split[0], split[3]) for tree in self.trees for split in tree.splits if split]
        tests = sorted({*asked}, key=lambda test: (test[0], [*filter(None, test[1])], test[1]))
        nodes, numbers = self.arrays[0][:, :3].copy(), dict(zip(tests, count()))
        nodes[nodes[:, 0] >= 0, 0] = np.fromiter(map(numbers.__getitem__, asked), np.int64)
        roots = [*accumulate((len(tree.splits) for tree in self.trees), initial=0)]
        return Trees([column.size for column in self.domains], roots, tests, nodes)

    @cached_property
    def arrays(self) -> tuple[Ints, Ints, Ints, NDArray[Any]]:
        """The nodes, edges, trees and leaves, as `walking` takes them."""
        sizes = np.array([len(tree.splits) for tree in self.trees], dtype=np.int64)
        widths = np.array([tree.leaves.shape[1] for tree in self.trees], dtype=np.int64)
        roots, every = sizes.cumsum() - sizes, [*chain.from_iterable(tree.splits for tree in self.trees)]
        inner, splits = np.fromiter(map(bool, every), bool), [*filter(None, every)]
        nodes = np.zeros((len(every), 5), dtype=np.int64)
        nodes[:, 0], nodes[:, 1] = -1, widths.repeat(sizes).cumsum() - widths.repeat(sizes)
        nodes[inner, :3] = np.fromiter(chain.from_iterable(map(itemgetter(0, 1, 2), splits)), np.int64).reshape(-1, 3)
        nodes[inner, 1:3] += roots.repeat(sizes)[inner, None]
        counts = np.fromiter(map(len, map(itemgetter(3), splits)), np.int64)
        nodes[inner, 3], nodes[inner, 4] = counts.cumsum() - counts, counts.cumsum()
        edges = np.fromiter(chain.from_iterable(map(itemgetter(3), splits)), np.int64)
        trees = np.stack([roots, np.array([tree.first for tree in self.trees], dtype=np.int64), widths], axis=1)
        leaves = np.concatenate([np.zeros(0), *(tree.leaves.ravel() for tree in self.trees)])
        return nodes, edges, trees, leaves.astype(self.scoring.dtype)

    def scores_in(self, cells: Ints) -> NDArray[Any]:
        from formalx.models.trees.walking import add_leaves

        scores = np.array([self.scoring.base], dtype=self.scoring.dtype).repeat(len(cells), axis=0)
        add_leaves(*self.arrays, cells, scores)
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
        return self.scores_in(np.stack([c.cells(own) for c, own in zip(self.domains, codes, strict=True)], axis=1))

    @cached_property
    def reach(self) -> float:
        """No sum of the base and some leaves is larger."""
        return float(sum(np.abs(n).max() for n in [np.array(self.scoring.base), *(t.leaves for t in self.trees)]))
