"""Reading the trees of a stored ensemble."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from formalx.core.documents import Document, field, shaped
from formalx.core.exact import shown
from formalx.domains.cells import cells_in
from formalx.domains.schema import Schema
from formalx.domains.stored import choice, double
from formalx.errors import InputError
from formalx.games.forests import Split
from formalx.models.trees.sums import Scoring, Tree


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
