"""The leaves that rows reach, and their sums in the order and the precision of the library.

A node is its feature, its children and its span of `edges`; a leaf has -1, and then its place in `leaves`. A tree is
its root, its first class and its number of classes.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined
from formalx.games.forests import Ints


@inlined
def _leaf(nodes: Ints, edges: Ints, node: int, cells: Ints, row: int) -> int:
    while nodes[node, 0] >= 0:
        cell, passed = cells[row, nodes[node, 0]], 0
        for edge in range(nodes[node, 3], nodes[node, 4]):
            passed += edges[edge] <= cell
        node = nodes[node, 2 - passed % 2]
    return node


@compiled
def add_leaves(nodes: Ints, edges: Ints, trees: Ints, leaves: NDArray[Any], cells: Ints, scores: NDArray[Any]) -> None:
    for tree in range(len(trees)):
        for row in range(len(cells)):
            place = nodes[_leaf(nodes, edges, trees[tree, 0], cells, row), 1]
            for k in range(trees[tree, 2]):
                scores[row, trees[tree, 1] + k] += scores.dtype.type(leaves[place + k])


@compiled
def mark_leaves(nodes: Ints, edges: Ints, roots: Ints, cells: Ints, reached: NDArray[np.bool_]) -> None:
    for root in roots:
        for row in range(len(cells)):
            reached[_leaf(nodes, edges, root, cells, row)] = True
