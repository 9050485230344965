"""A tree ensemble, and the reader of its file, which `docs/imported.md` describes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.denial import Denial
from formalx.classifiers.imported import Imported, Ties, read_head
from formalx.core.clock import Clock
from formalx.core.documents import Document, Format, field, shaped
from formalx.core.exact import shown
from formalx.domains.boxes import Codes, Point
from formalx.domains.cells import cells_in
from formalx.domains.schema import Schema
from formalx.domains.stored import choice, double
from formalx.errors import InputError
from formalx.games.forests import Split
from formalx.games.models import Assertion, Compiled
from formalx.games.scores import Aimer, Estimates
from formalx.models.trees.claims import CompiledForest
from formalx.models.trees.margins import Margins
from formalx.models.trees.sums import Scoring, Tree, TreeSums

_CHUNK = 4096


class Ensemble(Imported):
    def __init__(self, schema: Schema, ties: Ties, trees: Sequence[Tree], scoring: Scoring) -> None:
        super().__init__(schema, ties)
        self._sums = TreeSums(cells_in(schema.domains), ties, trees, scoring)
        self._margins = Margins(self._sums)
        self.title = "decision tree" if len(trees) == 1 else f"ensemble of {len(trees):,} trees"

    def scores_at(self, z: Point) -> list[float]:
        found: list[float] = self._sums.scores_in(np.array([self._sums.cells_at(z)], dtype=np.int64))[0].tolist()
        return found

    def _pick(self, scores: Sequence[float]) -> int:
        return self._sums.pick(scores)

    def estimates(self, codes: Codes, single: bool) -> Estimates:
        """These are the library's very floats. The error leaves room for one that adds its trees in another order."""
        error = (
            self._sums.reach
            / self._sums.scoring.divisor
            * 2.0 ** (-40 if self._sums.scoring.precision == "double" else -22)
        )
        return Estimates(self._sums.scores_of(codes).astype(np.float64), np.full(codes.shape[1], error), replayed=True)

    def aimer(self, codes: Sequence[Codes]) -> Aimer:
        from formalx.models.trees.aiming import TreeAimer

        cells = [column.cells(own) for column, own in zip(self._sums.domains, codes, strict=True)]
        return TreeAimer(*self._sums.arrays[:2], [column.size for column in self._sums.domains], cells)

    def predict_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for start in range(0, len(kept), _CHUNK):
            clock.check()
            scores = self._sums.scores_of(codes[:, start : start + _CHUNK])
            kept[start : start + _CHUNK] = near = scores.max(axis=1, keepdims=True) - scores < 1e-5
            for row in np.flatnonzero(near.sum(axis=1) > 1).tolist():
                kept[start + row] = np.arange(len(self.classes)) == self._pick(scores[row].tolist())
        return kept

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        if assertion.kind == "not" and self.classes[2:]:
            return Denial(self, assertion, x)
        return CompiledForest(self, assertion, x, self._sums, self._margins)

    @cached_property
    def _document(self) -> Document:
        def stored(tree: Tree) -> Document:
            pairs = zip(tree.splits, tree.leaves.tolist(), strict=True)
            return {
                "class": tree.first,
                "nodes": [[*split[:3], [*split.edges]] if split else leaf for split, leaf in pairs],
            }

        scoring = self._sums.scoring._asdict() | {"base": [*self._sums.scoring.base]}
        return FORMAT.document(self._head() | scoring | {"trees": [*map(stored, self._sums.trees)]})


def read_model(document: Document) -> Ensemble:
    schema, ties = read_head(document)
    return Ensemble(schema, ties, *read_trees(document, schema))


FORMAT = Format(
    "formalx/trees", ("classes ties features base precision divisor softmax trees", "input", "whole data"), read_model
)


def _split(node: list[Any], place: int, sizes: Sequence[int]) -> Split:
    *numbers, edges = node
    if (
        len(numbers) != 3
        or {*map(type, [*numbers, *edges])} != {int}
        or not 0 <= numbers[0] < len(sizes)
        or min(numbers[1:]) <= place
        or len(edges) % 2
        or any(a >= b for a, b in pairwise([-1, *edges, sizes[numbers[0]] + 1]))
    ):
        raise InputError(f"a split must be [feature, later node, later node, rising edges of cells], not {shown(node)}")
    return Split(numbers[0], numbers[1], numbers[2], (*edges,))


def _tree(stored: object, sizes: Sequence[int], classes: int) -> Tree:

    nodes = [shaped(node, list, "a node") for node in shaped(field(stored, "nodes", "a tree"), list, '"nodes"')]
    splits = [_split(node, k, sizes) if node and isinstance(node[-1], list) else None for k, node in enumerate(nodes)]
    if sorted([0, *(child for split in splits if split for child in split[1:3])]) != [*range(len(nodes))]:
        raise InputError("each node of a tree but the first must be the child of exactly one split")
    first, width = field(stored, "class", "a tree"), len(nodes[-1])
    if type(first) is not int or not 0 <= first < first + width <= classes:
        raise InputError('a tree\'s leaves must add to some of the classes, from the place of its "class" on')
    if any(len(node) != width for node, split in zip(nodes, splits, strict=True) if not split):
        raise InputError("the leaves of one tree must hold equally many numbers")
    rows = [[0.0] * width if s else [double(v, "a leaf") for v in node] for node, s in zip(nodes, splits, strict=True)]
    return Tree(first, splits, np.array(rows))


def read_trees(document: Document, schema: Schema) -> tuple[list[Tree], Scoring]:

    classes, columns = schema.classes, cells_in(schema.domains)
    base = [double(value, '"base"') for value in shaped(field(document, "base"), list, '"base"')]
    precision, divisor = choice(document, "precision", ("double", "single")), field(document, "divisor")
    scoring = Scoring(base, precision, double(divisor, '"divisor"'), choice(document, "softmax", (False, True)))
    if len(base) != len(classes):
        raise InputError('"base" must hold one number for each class')
    if not (1e-9 <= scoring.divisor <= 1e9 if precision == "double" else scoring.divisor == 1):
        raise InputError('"divisor" must be between 1e-9 and 1e9, and in single precision it must be 1')
    sizes = [column.size for column in columns]
    trees = [_tree(tree, sizes, len(classes)) for tree in shaped(field(document, "trees"), list, '"trees"')]
    with np.errstate(over="ignore"):
        inexact = any(
            (numbers.astype(scoring.dtype) != numbers).any() for numbers in [np.array(base), *(t.leaves for t in trees)]
        )
    if inexact:
        raise InputError("in single precision, the base and every leaf must be exactly a float32")
    return trees, scoring
