"""A tree ensemble: each class's score is a sum of leaves, in floats, exactly as the library adds them."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Codes
from formalx.classifiers.cells import Cells
from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.comparing import Aimer, Estimates
from formalx.classifiers.imported import Imported, Ties
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.errors import InputError
from formalx.games.forests import Ints, Split, Trees

if TYPE_CHECKING:
    from formalx.models.trees.margins import Margins

Floats = NDArray[np.float64]

_CHUNK = 4096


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


class Ensemble(Imported):
    def __init__(
        self, classes: Iterable[object], columns: Sequence[Cells], ties: Ties, trees: Sequence[Tree], scoring: Scoring
    ) -> None:
        super().__init__(classes, columns, ties)
        self._members, self._scoring = trees, scoring
        self._title = "decision tree" if len(trees) == 1 else f"ensemble of {len(trees):,} trees"  # type: ignore[misc]
        if not self._reach < 1e30:
            raise InputError("the leaves of these trees are not finite, or add up to more than 1e30")

    @cached_property
    def _trees(self) -> Trees:
        roots = [*accumulate((len(tree.splits) for tree in self._members), initial=0)]
        splits = [
            split and Split(split[0], split[1] + root, split[2] + root, split[3])
            for tree, root in zip(self._members, roots, strict=False)
            for split in tree.splits
        ]
        return Trees([column.size for column in self._columns], roots, splits)

    @cached_property
    def _margins(self) -> Margins:
        from formalx.models.trees.margins import Margins

        return Margins(self)

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints, Ints, NDArray[Any]]:
        """The nodes, edges, trees and leaves, as `walking` takes them."""
        sizes = np.array([len(tree.splits) for tree in self._members], dtype=np.int64)
        widths = np.array([tree.leaves.shape[1] for tree in self._members], dtype=np.int64)
        roots, every = sizes.cumsum() - sizes, [*chain.from_iterable(tree.splits for tree in self._members)]
        inner, splits = np.fromiter(map(bool, every), bool), [*filter(None, every)]
        nodes = np.zeros((len(every), 5), dtype=np.int64)
        nodes[:, 0], nodes[:, 1] = -1, widths.repeat(sizes).cumsum() - widths.repeat(sizes)
        nodes[inner, :3] = np.fromiter(chain.from_iterable(map(itemgetter(0, 1, 2), splits)), np.int64).reshape(-1, 3)
        nodes[inner, 1:3] += roots.repeat(sizes)[inner, None]
        counts = np.fromiter(map(len, map(itemgetter(3), splits)), np.int64)
        nodes[inner, 3], nodes[inner, 4] = counts.cumsum() - counts, counts.cumsum()
        edges = np.fromiter(chain.from_iterable(map(itemgetter(3), splits)), np.int64)
        trees = np.stack([roots, np.array([tree.first for tree in self._members], dtype=np.int64), widths], axis=1)
        leaves = np.concatenate([np.zeros(0), *(tree.leaves.ravel() for tree in self._members)])
        return nodes, edges, trees, leaves.astype(self._scoring.dtype)

    def _scores_at(self, cells: Ints) -> NDArray[Any]:
        from formalx.models.trees.walking import add_leaves

        scores = np.array([self._scoring.base], dtype=self._scoring.dtype).repeat(len(cells), axis=0)
        add_leaves(*self._arrays, cells, scores)
        return scores if self._scoring.divisor == 1 else scores / self._scoring.divisor

    @cached_property
    def _cuts(self) -> tuple[list[Sequence[float]], list[int]]:
        """The cuts of each feature, and the features that hold categories."""
        return [getattr(c, "cuts", ()) for c in self._columns], [i for i, c in enumerate(self._columns) if not c.exact]

    def _cells(self, z: Coded) -> list[int]:
        """`Cells.cell` of each feature, without a call for each number."""
        numbers, (cuts, others) = array("d", array("q", z.values()).tobytes()), self._cuts
        cells = [*map(bisect_left, cuts, numbers)]
        for i in range(len(cells)) if math.isnan(sum(numbers)) else others:
            cells[i] = self._columns[i].cell(z[i])
        return cells

    def _scores(self, z: Coded) -> list[float]:
        found: list[float] = self._scores_at(np.array([self._cells(z)], dtype=np.int64))[0].tolist()
        return found

    def _pick(self, scores: Sequence[float]) -> int:
        """Two scores that differ in the last place can have one probability."""
        if self._scoring.softmax and any(0 < max(scores) - score < 1e-6 for score in scores):
            rounded, total = self._scoring.dtype, 0.0
            powers = [rounded(math.exp(rounded(score) - rounded(max(scores)))) for score in scores]
            for power in powers:
                total += float(power)
            scores = [float(power / rounded(total)) for power in powers]
        return super()._pick(scores)

    def _scores_of(self, codes: Codes) -> NDArray[Any]:
        return self._scores_at(np.stack([c.cells(own) for c, own in zip(self._columns, codes, strict=True)], axis=1))

    @cached_property
    def _reach(self) -> float:
        """No sum of the base and some leaves is larger."""
        return float(sum(np.abs(n).max() for n in [np.array(self._scoring.base), *(t.leaves for t in self._members)]))

    def _estimates(self, codes: Codes, single: bool) -> Estimates:
        """These are the library's very floats. The error leaves room for one that adds its trees in another order."""
        error = self._reach / self._scoring.divisor * 2.0 ** (-40 if self._scoring.precision == "double" else -22)
        return Estimates(self._scores_of(codes).astype(np.float64), np.full(codes.shape[1], error), replayed=True)

    def _aimer(self, codes: Sequence[Codes]) -> Aimer:
        from formalx.models.trees.aiming import TreeAimer

        cells = [column.cells(own) for column, own in zip(self._columns, codes, strict=True)]
        return TreeAimer(*self._arrays[:2], [column.size for column in self._columns], cells)

    def _predicted_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for start in range(0, len(kept), _CHUNK):
            clock.check()
            scores = self._scores_of(codes[:, start : start + _CHUNK])
            kept[start : start + _CHUNK] = near = scores.max(axis=1, keepdims=True) - scores < 1e-5
            for row in np.flatnonzero(near.sum(axis=1) > 1).tolist():
                kept[start + row] = np.arange(len(self.classes)) == self._pick(scores[row].tolist())
        return kept

    def _claim(self, x: Coded, assertion: Assertion) -> ClassClaim:
        from formalx.classifiers.denial import Denial
        from formalx.models.trees.claims import EnsembleClaim

        return (Denial if assertion.kind == "not" and self.classes[2:] else EnsembleClaim)(self, x, assertion)

    def _stored(self) -> Document:
        from formalx.models.trees.stored import model_document

        return model_document(self)
