"""A rival's margin over the winner, as whole numbers that leave room for the library's rounding.

Each addition is wrong by at most half a unit in the last place of the running sum. A margin within that drift of 0 is
in doubt, and the library's arithmetic is replayed there. Leaves that are short binary fractions, such as a forest's
votes, add up with no drift at all. So only the other leaves carry it, and a tie of votes needs no replay.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.imported import keeps_ties
from formalx.classifiers.tracing.operations import Floats
from formalx.core.clock import Clock
from formalx.games.forests import Ints, Margin
from formalx.models.trees.sums import TreeSums

_SHORT = 2.0**20


def _lead(scale: float, drift: int, own: Floats, theirs: Floats) -> Floats:
    """The rival's lead in whole numbers, rounded up. Where there was any rounding, the drift is added."""
    least, most = np.floor(own * scale), np.ceil(theirs * scale)
    lead: Floats = most - least + drift * ((least != own * scale) | (most != theirs * scale))
    return lead


def _halves(sums: TreeSums, place: int, box: list[int], classes: Iterable[int]) -> list[list[int]]:
    """The box on each side of the first split that it straddles, unless the tree gives these classes the same
    throughout."""
    tree, root = sums.trees[place], sums.described.roots[place]
    columns = [y - tree.first for y in classes if 0 <= y - tree.first < tree.leaves.shape[1]]
    stack, leaves, halves = [root] if columns else [], set[tuple[float, ...]](), list[list[int]]()
    while stack and len(leaves) < 2:
        if (split := sums.described.split(node := stack.pop())) is None:
            leaves.add((*sums.leaf(place, node)[columns],))
            continue
        sides = box[split.feature] & split.cells, box[split.feature] & ~split.cells
        stack += compress((split.left, split.right), sides)
        if all(sides) and not halves:
            halves = [[*box[: split.feature], side, *box[split.feature + 1 :]] for side in sides]
    return halves if len(leaves) > 1 else []


class Margins:
    def __init__(self, sums: TreeSums) -> None:
        self._sums, self._known = sums, dict[tuple[int, int], Margin]()
        self.domain = tuple(domain.cells_of(domain.everything) for domain in sums.domains)
        """The cells that each feature ranges over, as a bit mask."""

    @cached_property
    def _running(self) -> Floats:
        """For each tree and class, a bound on the size of the running sum."""
        model = self._sums
        sizes = np.zeros((len(model.trees) + 1, len(model.scoring.base)))
        sizes[0] = np.abs(model.scoring.base)
        for row, tree in zip(sizes[1:], model.trees, strict=True):
            row[tree.first : tree.first + tree.leaves.shape[1]] = np.abs(tree.leaves).max(axis=0)
        return np.where(sizes > 0, sizes.cumsum(axis=0), 0)

    @cached_property
    def _is_short(self) -> NDArray[np.bool_]:
        """For each class, whether its base and all its leaves are whole multiples of 1 / `_SHORT`."""
        short: NDArray[np.bool_] = np.array(self._sums.scoring.base) * _SHORT % 1 == 0
        for tree in self._sums.trees:
            short[tree.first : tree.first + tree.leaves.shape[1]] &= (tree.leaves * _SHORT % 1 == 0).all(axis=0)
        return short

    def of(self, y: int, rival: int) -> Margin:
        return self._known.get((y, rival)) or self._known.setdefault((y, rival), self._margin(y, rival))

    def _margin(self, y: int, rival: int) -> Margin:
        scoring, sums = self._sums.scoring, self._running[:, [y, rival]]
        used = np.flatnonzero(sums[1:].any(axis=1)).tolist()
        largest = max(sums.max(), 2.0**-60, scoring.divisor * scoring.softmax)
        scale, step = 2.0 ** (49 - math.frexp(largest)[1]), float(np.finfo(scoring.dtype).eps)
        drift = math.ceil(scale * step * (sums.sum() * (0.5 + len(used) * step) + 4 * largest)) + 2
        can_be_exact = scoring.precision == "double" and not scoring.softmax
        lead = partial(_lead, scale, drift * can_be_exact)
        values, base = partial(self._values, y, rival, used, lead), int(lead(*np.array(scoring.base)[[y, rival]]))
        if not can_be_exact:
            return Margin(rival, used, values, base + drift, 2 * drift + 2 * len(used) + 2, y)
        is_exact = scale >= _SHORT and self._is_short[[y, rival]].all()
        error_bound = 0 if is_exact else (len(used) + 2) * (drift + 2)
        return Margin(rival, used, values, base - keeps_ties(y, rival, self._sums.ties), error_bound, y)

    def _values(self, y: int, rival: int, used: Sequence[int], lead: Callable[[Floats, Floats], Floats]) -> Ints:
        values = np.zeros(self._sums.described.roots[-1], dtype=np.int64)
        for place in used:
            tree = self._sums.trees[place]
            values[self._leaf_nodes[place]] = lead(tree.column(y), tree.column(rival))
        return values

    @cached_property
    def _leaf_nodes(self) -> list[Ints]:
        """By tree."""
        leaves = np.flatnonzero(self._sums.described.nodes[:, 0] < 0)
        return np.split(leaves, leaves.searchsorted(self._sums.described.roots[1:-1]))

    def judge(self, alone: bool, margin: Margin, box: Sequence[int], clock: Clock) -> list[int] | None:
        """Cells at which the winner loses to the rival, if they are taken `alone`, or else among all the classes.

        It tries one point of the box, and halves the box for as long as a score that counts can differ within it.
        """
        model, stack, y = self._sums, [[*box]], margin.winner
        pair = sorted([y, margin.rival])
        while stack:
            clock.check()
            part = stack.pop()
            cells = [(mask & -mask).bit_length() - 1 for mask in part]
            scores = model.scores_in(np.array([cells], dtype=np.int64))[0].tolist()
            if (pair[model.pick([scores[k] for k in pair])] if alone else model.pick(scores)) != y:
                return cells
            # Whether two probabilities round to one depends on the other classes too.
            behind = scores[y] >= scores[margin.rival] and keeps_ties(y, margin.rival, model.ties)
            on_all = not (alone or behind) and 0 < abs(scores[y] - scores[margin.rival]) < 1e-6 * model.scoring.softmax
            if any(mask & mask - 1 for mask in part):
                classes = range(len(scores)) if on_all else pair
                halves = (_halves(model, tree, part, classes) for tree in range(len(model.trees)))
                stack += next(filter(None, halves), [])
        return None
