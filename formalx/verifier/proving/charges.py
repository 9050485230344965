"""Charges on the turns of an ensemble that close a part of a box, or the cut that helps most if none are found.

The checker's section on tree ensembles says why charges bound the margin. They are found by averaged subgradient steps:
a turn is charged more while the trees' best paths take it more often than the features' best cells lie on its side.
Floats find them, and the checker's own test decides whether they close the part.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from formalx.checker import FRACTION, Beats, Margin, Reach, cells_between

Ints = NDArray[np.intp]
Floats = NDArray[np.float64]

_ROUNDS, _RATE, _STEP = 50, 0.15, 0.04
"""For one part: the most steps, the weight of the latest in each average, and a step's length over the spread."""

_FINE = 10
"""A charge is written in units of about 2^-10 of the spread of the leaves' values."""


class Charges(NamedTuple):
    """By turn. A part inherits them."""

    amounts: Floats
    taken: Floats
    """How often the best path took the turn in the latest rounds."""
    agreed: Floats
    """How often the best cell lay on its side."""


def _flags(masks: Sequence[int], sizes: Sequence[int]) -> NDArray[np.bool_]:
    """Some masks of so many bits, one after another."""
    digits = "".join(f"{mask:0{size}b}"[::-1] for mask, size in zip(masks, sizes, strict=True))
    return np.not_equal(np.frombuffer(digits.encode(), np.uint8), ord("0"))


def _first_best(values: Floats, starts: Ints, owners: Ints) -> tuple[Ints, float]:
    """In each run of values, the place of the greatest; and the sum of those."""
    greatest = np.maximum.reduceat(values, starts)
    places = np.flatnonzero(values == greatest[owners])
    return places[places.searchsorted(starts)], float(greatest.sum())


class Relaxation:
    """One margin, as matrices. Cells are numbered through all the features, with a spare number after each."""

    def __init__(self, bound: Beats, margin: Margin) -> None:
        self.bound, self.margin, model = bound, margin, bound.model
        self.counts = [len(values) - 1 for values in margin.values]
        self.trees = np.arange(len(self.counts)).repeat(self.counts)
        spread = (sum(values[-1] - values[1] for values in margin.values) << FRACTION) // len(margin.values)
        self.power = max(0, spread.bit_length() - _FINE)
        self.spread = spread / (1 << self.power)
        """How far a tree's best leaf is above its worst, on average. Like all the floats here, it is in those units."""
        self.values = np.array(
            [(value << FRACTION) / (1 << self.power) for values in margin.values for value in values[1:]]
        )
        self.constant = (margin.constant << FRACTION) / (1 << self.power)
        paths = [turns for tree in margin.turns for turns in tree[1:]]
        self.turns, places = np.unique(np.fromiter(chain.from_iterable(paths), np.intp), return_inverse=True)
        self.paths = csr_array((np.ones(len(places)), places, np.cumsum([0, *map(len, paths)])))
        """By leaf and turn."""
        self.sizes = [column.size + 1 for column in model.columns]
        self.firsts, nodes = np.cumsum([0, *self.sizes]), [model.nodes[turn >> 1] for turn in self.turns.tolist()]
        sides = [
            [0, *node[3], self.sizes[node[0]] - 1] if turn & 1 else node[3]
            for turn, node in zip(self.turns.tolist(), nodes, strict=True)
        ]
        lengths, edges = np.array([*map(len, sides)]), np.fromiter(chain.from_iterable(sides), np.intp)
        edges += self.firsts[[node[0] for node in nodes]].repeat(lengths)
        signs = np.resize([1.0, -1.0], len(edges))
        self.sides = csr_array((signs, edges, np.append(0, lengths.cumsum())), (len(nodes), self.firsts[-1]))
        """By turn and cell: 1 where a run of the side's cells starts, and -1 just past its end."""

    def start(self) -> Charges:
        return Charges(np.zeros(len(self.turns)), np.zeros(len(self.turns)), np.full(len(self.turns), 0.5))


class Attempt:
    """On one part, with only the leaves that it reaches. An *atom* is a run of cells that no turn of theirs divides."""

    def __init__(self, whole: Relaxation, part: Reach, inherited: Charges) -> None:
        self._whole, self._part = whole, part
        reached = np.flatnonzero(_flags(part.leaves, whole.counts))
        self._values, self._trees, paths = whole.values[reached], whole.trees[reached], whole.paths[reached]
        used = np.unique(paths.indices)
        sides = whole.sides[used]
        self._cells = np.union1d(sides.indices, whole.firsts[:-1])
        """The first of each atom."""
        self._features = whole.firsts.searchsorted(self._cells, "right") - 1
        self._is_in = np.logical_or.reduceat(_flags(part.cells, whole.sizes), self._cells)
        sides = csr_array(
            (sides.data, self._cells.searchsorted(sides.indices), sides.indptr), (len(used), len(self._cells))
        )
        before, feature = self._is_in.cumsum() - self._is_in, self._features[sides.indices[sides.indptr[:-1]]]
        is_open = -(sides @ before) < np.bincount(self._features, self._is_in)[feature]
        self._open, self._sides = used[is_open], sides[is_open]
        """The turns that some cells of the part are not on."""
        self._paths = paths[:, self._open]
        self.charges = Charges(*map(np.copy, inherited))

    def closing(self) -> list[int] | None:
        """The numbers of a `charged` step that closes the part, if one is found."""
        whole, paths, sides, atoms = self._whole, self._paths, self._sides, np.arange(len(self._cells))
        by_turn, by_atom = paths.T, sides.T
        tree_starts = self._trees.searchsorted(np.arange(len(whole.counts)))
        feature_starts = self._features.searchsorted(np.arange(len(whole.sizes)))
        step = _STEP * whole.spread
        amounts, taken, agreed = (own[self._open] for own in self.charges)
        barred, chosen = np.where(self._is_in, 0, -np.inf), np.zeros(len(self._values))
        for _ in range(_ROUNDS):
            whole.bound.meter.spend(1000 + paths.nnz // 20)
            rounded = np.rint(amounts)
            leaves, kept = _first_best(self._values - paths @ rounded, tree_starts, self._trees)
            best, collected = _first_best((by_atom @ rounded).cumsum() + barred, feature_starts, self._features)
            if whole.constant + kept + collected < 0:
                pairs = np.stack([whole.turns[self._open], rounded.astype(np.intp)], axis=1)[rounded > 0]
                if whole.bound.charged(self._part, numbers := [whole.power, *pairs.ravel().tolist()]):
                    return numbers
            chosen[:], chosen[leaves] = 0, 1
            taken += _RATE * (by_turn @ chosen - taken)
            agreed += _RATE * (sides @ (atoms <= best[self._features]) - agreed)
            amounts = np.maximum(0, amounts + step * (taken - agreed))
        for own, latest in zip(self.charges, (amounts, taken, agreed), strict=True):
            own[self._open] = latest
        return None

    def most_disputed(self) -> dict[int, int]:
        """A feature and some of its cells: those below some atom, or those of one atom. The cut is the one for which
        the use of the turns that each half rules out has the greatest product."""
        if not len(self._open):
            return {}
        sides, use, count = self._sides, self.charges.taken[self._open] + 1e-3, len(self._cells)
        inside = np.flatnonzero(self._is_in)
        starts, stops = (inside.searchsorted(sides.indices[end::2]) for end in (0, 1))
        low = np.minimum.reduceat(np.where(starts < stops, starts, count), sides.indptr[:-1] // 2)
        high = np.maximum.reduceat(np.where(starts < stops, stops - 1, 0), sides.indptr[:-1] // 2)
        features = self._features[inside]
        totals = np.bincount(features[low], use, len(self._whole.sizes))
        lows, highs = (np.bincount(ends, use, len(inside)) for ends in (low, high))
        above = totals.cumsum()[features] - lows.cumsum() + lows
        below = highs.cumsum() - highs - (totals.cumsum() - totals)[features]
        only = np.bincount(low, use * (low == high), len(inside))
        merits = np.stack([above * below, only * (totals[features] - (sides.T @ use).cumsum()[inside])])
        alone, place = np.unravel_index(merits.argmax(), merits.shape)
        feature, atom = int(features[place]), inside[place]
        first, stop = (
            np.append(self._cells, self._whole.firsts[-1])[[atom, atom + 1]] - self._whole.firsts[feature]
        ).tolist()
        cells = self._part.cells[feature] & cells_between([first, stop] if alone else [0, first])
        return {feature: cells} if cells not in (0, self._part.cells[feature]) else {}
