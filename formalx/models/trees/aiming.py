"""Points that reach chosen nodes of an ensemble, so that an import can be compared with its library there.

Each feature has a list of trial values, in the order of its cells. A point aims at a node. For each feature on the
path to that node, it starts at a random trial value, and jumps to the next edge of any split that sends it the wrong
way. Past the last value it starts again from the first, once. If that fails too, no point reaches the node.

Trial values are numbered through all the features, so that every point moves at once, in numpy.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from formalx.games.forests import Ints, Trees
from formalx.games.scores import Aimer, Aims

_FEW = 2_000
"""An ensemble that has fewer sides of cuts than this is aimed at them several times, along other paths."""

_MANY = 10
"""Where there are more than so many edges for each point, only a sample of them is looked at."""

_WALKS = 2_000_000
"""Points times trees that are spent on trying a value at more than one of the splits that test it."""


class TreeAimer(Aimer):
    """It aims first at cuts, and then at the leaves that no point has reached yet."""

    def __init__(self, trees: Trees, cells: Sequence[Ints]) -> None:
        """`cells` has, for each feature, the cell of each trial value."""
        nodes, edges, sizes = trees.nodes, trees.edges, trees.sizes
        self._feature, self._left, self._right, self._first_edge, self._last_edge = nodes.T
        self._splits, self.settled = np.flatnonzero(self._feature >= 0), self._feature >= 0
        """Whether each node is a split, or a leaf that has been reached or aimed at."""
        self._parent = np.full(len(nodes), -1)
        self._parent[self._left[self._splits]] = self._parent[self._right[self._splits]] = self._splits
        self._starts = np.cumsum([0, *map(len, cells)])
        """Where each feature's values start."""
        offsets = np.cumsum([0, *sizes])
        self._owner = np.repeat(np.arange(len(nodes)), self._last_edge - self._first_edge)
        """The split that each edge belongs to."""
        every = np.concatenate([own + offset for own, offset in zip(cells, offsets, strict=False)])
        before = np.append(0, np.bincount(every, minlength=offsets[-1]).cumsum())
        self._edges = before[edges + offsets[self._feature[self._owner]]]
        """Each edge, as the first value that is past it."""
        self._keys = self._owner * (len(every) + 1) + self._edges

    def _paths(self, targets: Ints) -> tuple[Ints, Ints, Ints]:
        """Each split above each target: the target's place, the split, and whether the path goes left there."""
        points, below, found = np.arange(len(targets)), targets, []
        while len(points):
            inner = self._parent[below] >= 0
            points, below = points[inner], below[inner]
            found.append(np.stack([points, above := self._parent[below], self._left[above] == below]))
            below = above
        point, split, left = np.concatenate([np.zeros((3, 0), dtype=np.int64), *found], axis=1)
        return point, split, left

    def _reaching(self, targets: Ints, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
        """Triples of a target's place, a feature on its path, and a value that keeps to that path."""
        (point, split, left), width = self._paths(targets), len(self._starts) - 1
        pairs, slot = np.unique(point * width + self._feature[split], return_inverse=True)
        low, high = self._starts[pairs % width], self._starts[pairs % width + 1]
        value, wraps = random.integers(low, high), np.zeros(len(pairs), dtype=np.int64)
        while len(split):
            following = np.searchsorted(self._keys, split * (self._starts[-1] + 1) + value[slot], "right")
            wrong = (following - self._first_edge[split]) % 2 != left
            ahead = np.where(following < self._last_edge[split], self._edges.take(following, mode="clip"), high[slot])
            np.maximum.at(value, slot[wrong], ahead[wrong])
            wraps += (past := value == high)
            value[past] = low[past]
            moved = np.zeros(len(pairs), dtype=bool)
            moved[slot[wrong]] = True
            going = moved[slot] & (wraps[slot] < 2)
            split, left, slot = split[going], left[going], slot[going]
        return pairs // width, pairs % width, value

    def _beside_cuts(self, most: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Pairs of a split and a value of its feature: on each side of each edge, and the last, which is the gap if the
        feature takes one. Each value comes once, at some split, before any comes twice."""
        size = _MANY * most
        edges, splits = (
            np.arange(n) if n <= size else random.integers(n, size=size) for n in (len(self._edges), len(self._splits))
        )
        owners, edges, splits = self._owner[edges], self._edges[edges], self._splits[splits]
        split = np.concatenate([owners, owners, splits])
        value = np.concatenate([edges - 1, edges, self._starts[self._feature[splits] + 1] - 1])
        inside = (self._starts[self._feature[split]] <= value) & (value < self._starts[self._feature[split] + 1])
        order = random.permutation(np.flatnonzero(inside))
        holder = np.full(self._starts[-1], -1)
        holder[value[order]] = order  # of the pairs that share a value, one is left
        once = random.permutation(holder[holder >= 0])
        every = np.append(once, order[holder[value[order]] != order])
        affordable = min(len(every), _WALKS // max(1, int(np.count_nonzero(self._parent < 0))))
        chosen = np.resize(every, min(most, max(len(once), affordable, min(_FEW, 8 * len(every)))))
        return split[chosen], value[chosen]

    def at_cuts(self, most: int, random: np.random.Generator) -> Aims:
        splits, beside = self._beside_cuts(most, random)
        point, feature, value = self._reaching(splits, random)
        others = feature != self._feature[splits[point]]
        point, feature = (
            np.append(point[others], np.arange(len(splits))),
            np.append(feature[others], self._feature[splits]),
        )
        return Aims(len(splits), point, feature, np.append(value[others], beside) - self._starts[feature])

    def in_leaves(self, most: int, random: np.random.Generator) -> Aims:
        leaves = random.permutation(np.flatnonzero(~self.settled))[:most]
        self.settled[leaves] = True
        point, feature, value = self._reaching(leaves, random)
        return Aims(len(leaves), point, feature, value - self._starts[feature])
