"""The trees and the scoring in a `formalx/trees` file, which `docs/imported.md` describes.

A forest can have millions of nodes, so each rule of the format is tested on all the nodes of a tree at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import chain, compress, pairwise
from operator import iadd
from typing import Any

import numpy as np

from formalx.classifiers.bands import Bands
from formalx.classifiers.tracing.operations import Floats
from formalx.core.collector import uncollected
from formalx.core.documents import Document, field, json_object, shaped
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
    with suppress(OverflowError):
        if {*map(type, values := [*values])} <= {int}:
            return np.maximum(np.fromiter(values, np.int64, len(values)), -1)
    return np.array([n if type(n) is int and 0 <= n < 2**62 else -1 for n in values], dtype=np.int64)


_SPLIT = "a split must be [feature, later node, later node, rising edges of cells]"


def _splits(nodes: list[list[Any]]) -> Splits:
    flags = [bool(node) and type(node[-1]) is list for node in nodes]
    is_split, splits = np.array(flags, dtype=bool), [*compress(nodes, flags)]
    if {*map(len, splits)} - {4}:
        raise InputError(f"{_SPLIT}, not {shown(next(node for node in splits if len(node) != 4))}")
    *numbers, lists = zip(*splits, strict=True) if splits else [()] * 4
    features, children = _naturals(numbers[0]), np.stack([*map(_naturals, numbers[1:])], axis=1)
    counts, edges = np.fromiter(map(len, lists), np.int64, len(lists)), _naturals(chain.from_iterable(lists))
    wrong = (features < 0) | (children.min(1) <= np.flatnonzero(is_split)) | (counts % 2 > 0)
    owners = np.arange(len(splits)).repeat(counts)
    wrong[owners[edges < 0]] = wrong[owners[1:][(np.diff(owners) == 0) & (np.diff(edges) <= 0)]] = True
    if wrong.any():
        raise InputError(f"{_SPLIT}, not {shown(splits[wrong.argmax()])}")
    if not np.array_equal(np.sort(np.append(0, children)), np.arange(len(nodes))):
        raise InputError("each node of a tree but the first must be the child of exactly one split")
    return Splits(is_split, features, children, counts, edges)


def _packed(stored: object) -> tuple[Floats, Splits]:
    """The leaves and the splits of a tree's "nodes"."""
    nodes = shaped(stored, list, '"nodes"')
    for node in nodes if {*map(type, nodes)} - {list} else ():
        shaped(node, list, "a node")
    leaves = [*compress(nodes, (~(splits := _splits(nodes)).is_split).tolist())]
    if len({*map(len, leaves)}) > 1:
        raise InputError("the leaves of one tree must hold equally many numbers")
    return many_doubles(reduce(iadd, leaves, []), "a leaf").reshape(len(leaves), -1), splits


def packing(pairs: list[tuple[str, Any]]) -> Document:
    """An object of the file, with any nodes of a tree put into arrays."""
    stored = json_object(pairs)
    return stored | {"nodes": _packed(stored["nodes"])} if stored.keys() == {"class", "nodes"} else stored


def _tree(stored: object, sizes: Ints, classes: int) -> tuple[Tree, Splits]:
    nodes, first = field(stored, "nodes", "a tree"), field(stored, "class", "a tree")
    leaves, splits = nodes if isinstance(nodes, tuple) else _packed(nodes)
    if (splits.features >= len(sizes)).any() or (splits.edges > sizes[splits.features].repeat(splits.counts)).any():
        raise InputError(f"{_SPLIT}, and one has a feature or a cell that the model lacks")
    if type(first) is not int or not 0 <= first < first + leaves.shape[1] <= classes:
        raise InputError('a tree\'s leaves must add to some of the classes, from the place of its "class" on')
    return Tree(first, leaves), splits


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
