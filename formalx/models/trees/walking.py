"""The leaves that rows reach, and their sums in the order and the precision of the library.

Nodes and edges are those of `Trees`, and after its -1 a leaf has its place in `leaves`. A tree is its root, its first
class and its number of classes. Many rows go down a tree together, so that the processor can overlap their steps.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import allocating, compiled
from formalx.games.forests import Ints

_TOGETHER = 128


@compiled
def _descend(nodes: Ints, edges: Ints, root: int, cells: Ints, reached: Ints, moving: Ints) -> None:
    """Put each row's leaf in `reached`. `moving` is scratch, for the rows that are not there yet."""
    for row in range(len(cells)):
        reached[row], moving[row] = root, row
    count = len(cells) if nodes[root, 0] >= 0 else 0
    while count:
        kept = 0
        for row in moving[:count]:
            node = nodes[reached[row]]
            cell, left = cells[row, np.uint64(node[0])], False
            for edge in range(np.uint64(node[3]), np.uint64(node[4])):
                left ^= edges[edge] <= cell
            reached[row], moving[np.uint64(kept)] = node[np.uint64(2 - left)], row
            kept += nodes[reached[row], 0] >= 0
        count = kept


@allocating
def add_leaves(
    nodes: Ints,
    edges: Ints,
    trees: Ints,
    leaves: NDArray[Any],
    cells: Ints,
    scores: NDArray[Any],
    marks: NDArray[np.bool_],
) -> None:
    """Each leaf that is reached is also marked, unless there are no `marks`."""
    reached, moving = np.empty(_TOGETHER, np.uint32), np.empty(_TOGETHER, np.uint32)
    for tree in range(len(trees)):
        for start in range(0, len(cells), _TOGETHER):
            some, sums = cells[start : start + _TOGETHER], scores[start : start + _TOGETHER]
            _descend(nodes, edges, trees[tree, 0], some, reached, moving)
            first, width = np.uint64(trees[tree, 1]), np.uint64(trees[tree, 2])
            for row in range(len(some)):
                place = np.uint64(nodes[reached[row], 1])
                if len(marks):
                    marks[reached[row]] = True
                for k in range(width):
                    sums[row, first + k] += scores.dtype.type(leaves[place + k])
