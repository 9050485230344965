"""The trees and the scoring in a `formalx/trees` file, which `docs/imported.md` describes.

A forest can have millions of nodes, so each rule of the format is tested on all the nodes of a tree at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, compress, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from formalx.classifiers.bands import Bands
from formalx.classifiers.tracing.operations import Floats
from formalx.core.collector import uncollected
from formalx.core.documents import Document, field, shaped
from formalx.core.exact import shown
from formalx.domains.cells import cells_in
from formalx.domains.schema import Schema
from formalx.domains.stored import choice, double, many_doubles
from formalx.errors import InputError
from formalx.games.forests import Ints
from formalx.models.trees.sums import Scoring, Splits, Tree, TreeSums

_NO_SPLITS = Splits(np.zeros(0, bool), np.zeros(0, int), np.zeros((0, 2), int), np.zeros(0, int), np.zeros(0, int))


def _rows(leaves: Floats) -> list[list[float]]:
    """Equal numbers share one object, since most leaves of a forest of many classes hold little but zeros."""
    bits, inverse = np.unique(leaves.view(np.int64), return_inverse=True)
    rows: list[list[float]] = bits.view(np.float64).astype(object)[inverse.reshape(leaves.shape)].tolist()
    return rows


@uncollected()
def written(sums: TreeSums, skipped: int) -> Document:
    """Without the first scores, which are thresholds."""
    described, trees = sums.described, []
    edges = described.edges.tolist()
    for tree, (root, end) in zip(sums.trees, pairwise(described.roots), strict=True):
        leaves = iter(_rows(tree.leaves))
        nodes = [
            next(leaves) if feature < 0 else [feature, left - root, right - root, edges[start:stop]]
            for feature, left, right, start, stop in zip(*described.nodes[root:end].T.tolist(), strict=True)
        ]
        trees.append({"class": tree.first - skipped, "nodes": nodes})
    return sums.scoring._asdict() | {"base": [*sums.scoring.base[skipped:]], "trees": trees}


def _naturals(values: Iterable[object]) -> Ints:
    """With -1 for anything else."""
    return np.array([n if type(n) is int and 0 <= n < 2**62 else -1 for n in values], dtype=np.int64)


def _splits(nodes: list[list[Any]], sizes: Ints) -> Splits:
    flags = [bool(node) and isinstance(node[-1], list) for node in nodes]
    is_split, splits = np.array(flags, dtype=bool), [*compress(nodes, flags)]
    numbers = _naturals(chain.from_iterable(node[:3] if len(node) == 4 else [-1] * 3 for node in splits)).reshape(-1, 3)
    features, children, lists = numbers[:, 0], numbers[:, 1:], [*map(itemgetter(-1), splits)]
    counts, edges = np.array([*map(len, lists)], dtype=np.int64), _naturals(chain.from_iterable(lists))
    wrong = (features < 0) | (features >= len(sizes)) | (children.min(1) <= np.flatnonzero(is_split)) | (counts % 2 > 0)
    owners = np.arange(len(splits)).repeat(counts)
    wrong[owners[(edges < 0) | (edges > sizes.take(features, mode="clip")[owners])]] = True
    wrong[owners[1:][(np.diff(owners) == 0) & (np.diff(edges) <= 0)]] = True
    if wrong.any():
        node = shown(splits[wrong.argmax()])
        raise InputError(f"a split must be [feature, later node, later node, rising edges of cells], not {node}")
    if not np.array_equal(np.sort(np.append(0, children)), np.arange(len(nodes))):
        raise InputError("each node of a tree but the first must be the child of exactly one split")
    return Splits(is_split, features, children, counts, edges)


def _tree(stored: object, sizes: Ints, classes: int) -> tuple[Tree, Splits]:
    nodes = shaped(field(stored, "nodes", "a tree"), list, '"nodes"')
    for node in nodes if {*map(type, nodes)} - {list} else ():
        shaped(node, list, "a node")
    splits, first, width = _splits(nodes, sizes), field(stored, "class", "a tree"), len(nodes[-1])
    if type(first) is not int or not 0 <= first < first + width <= classes:
        raise InputError('a tree\'s leaves must add to some of the classes, from the place of its "class" on')
    leaves = [*compress(nodes, (~splits.is_split).tolist())]
    if {*map(len, leaves)} != {width}:
        raise InputError("the leaves of one tree must hold equally many numbers")
    return Tree(first, many_doubles([*chain.from_iterable(leaves)], "a leaf").reshape(-1, width)), splits


def read_trees(document: Document, schema: Schema, bands: Bands | None) -> tuple[Sequence[Tree], Splits, Scoring]:
    count, sizes = (
        1 if bands else len(schema.classes),
        np.array([column.size for column in cells_in(schema.domains)] or [0]),
    )
    base = [double(value, '"base"') for value in shaped(field(document, "base"), list, '"base"')]
    precision, divisor = choice(document, "precision", ("double", "single")), field(document, "divisor")
    scoring = Scoring(base, precision, double(divisor, '"divisor"'), choice(document, "softmax", (False, True)))
    if len(base) != count:
        raise InputError('"base" must hold one number for each class, or with "thresholds" just one')
    if bands and scoring.softmax:
        raise InputError('with "thresholds", "softmax" must be false')
    if not (1e-9 <= scoring.divisor <= 1e9 if precision == "double" else scoring.divisor == 1):
        raise InputError('"divisor" must be between 1e-9 and 1e9, and in single precision it must be 1')
    read = [_tree(tree, sizes, count) for tree in shaped(field(document, "trees"), list, '"trees"')]
    trees = [tree for tree, _ in read]
    constants = np.array([*base, *chain.from_iterable(bands.thresholds if bands else ())])
    with np.errstate(over="ignore"):
        if any((own.astype(scoring.dtype) != own).any() for own in [constants, *(t.leaves for t in trees)]):
            raise InputError("in single precision, the base, any threshold and every leaf must be exactly a float32")
    return trees, Splits(*map(np.concatenate, zip(_NO_SPLITS, *(splits for _, splits in read), strict=True))), scoring
