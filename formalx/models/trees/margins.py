"""A rival's margin over the winner, as whole numbers that leave room for the library's rounding.

Each addition is wrong by at most half a unit in the last place of the running sum. A margin within that drift of 0 is
in doubt, and the library's arithmetic is replayed there. Leaves that are short binary fractions, such as a forest's
votes, add up with no drift at all. So only the other leaves carry it, and a tie of votes needs no replay.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from formalx.classifiers.imported import keeps_ties
from formalx.classifiers.tracing.operations import Floats
from formalx.core.clock import Clock
from formalx.games.forests import Margin
from formalx.models.trees.sums import Tree, TreeSums


def _values(tree: Tree, y: int) -> Floats:
    inside = 0 <= y - tree.first < tree.leaves.shape[1]
    return tree.leaves[:, y - tree.first] if inside else np.zeros(len(tree.leaves))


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

    def of(self, y: int, rival: int) -> Margin:
        if (y, rival) not in self._known:
            if len(self._known) * len(self._sums.described.splits) > 2**25:
                self._known.clear()
            self._known[y, rival] = self._margin(y, rival)
        return self._known[y, rival]

    def _margin(self, y: int, rival: int) -> Margin:
        model, scoring, sums = self._sums, self._sums.scoring, self._running[:, [y, rival]]
        used, roots = np.flatnonzero(sums[1:].any(axis=1)).tolist(), model.described.roots
        largest = max(sums.max(), 2.0**-60, scoring.divisor * scoring.softmax)
        scale, step = 2.0 ** (49 - math.frexp(largest)[1]), float(np.finfo(scoring.dtype).eps)
        drift = math.ceil(scale * step * (sums.sum() * (0.5 + len(used) * step) + 4 * largest)) + 2
        can_be_exact = scoring.precision == "double" and not scoring.softmax

        def lead(own: Floats, theirs: Floats) -> Floats:
            upper = np.ceil(theirs * scale) - np.floor(own * scale)
            rough = (own * scale % 1 != 0) | (theirs * scale % 1 != 0)
            result: Floats = upper + drift * rough * can_be_exact
            return result

        values = np.zeros(roots[-1], dtype=np.int64)
        for place in used:
            tree = model.trees[place]
            values[roots[place] : roots[place + 1]] = lead(_values(tree, y), _values(tree, rival))
        base = int(lead(*np.array(scoring.base)[[y, rival], None])[0])
        if can_be_exact:
            return Margin(rival, used, values, base - keeps_ties(y, rival, model.ties), (len(used) + 2) * (drift + 2))
        return Margin(rival, used, values, base + drift, 2 * drift + 2 * len(used) + 2)

    def judge(self, y: int, alone: bool, margin: Margin, box: Sequence[int], clock: Clock) -> list[int] | None:
        """Cells at which y loses to the rival, if they are taken `alone`, or else among all the classes."""
        model, stack, pair = self._sums, [[*box]], sorted([y, margin.rival])
        while stack:
            clock.check()
            cells = [(mask & -mask).bit_length() - 1 for mask in stack[-1]]
            scores = model.scores_in(np.array([cells], dtype=np.int64))[0].tolist()
            if (pair[model.pick([scores[k] for k in pair])] if alone else model.pick(scores)) != y:
                return cells
            behind = scores[y] >= scores[margin.rival] and keeps_ties(y, margin.rival, model.ties)
            if alone or behind or not 0 < abs(scores[y] - scores[margin.rival]) < 1e-6 * model.scoring.softmax:
                return None
            stack += self._halves(stack.pop())  # whether two probabilities round to one depends on the other classes
        return None

    def _halves(self, box: list[int]) -> list[list[int]]:
        """The box on each side of some split that it straddles, if there is one."""
        trees = self._sums.described
        for node in trees.roots[:-1]:
            while split := trees.splits[node]:
                sides = box[split.feature] & split.cells, box[split.feature] & ~split.cells
                if all(sides):
                    return [[*box[: split.feature], side, *box[split.feature + 1 :]] for side in sides]
                node = split.left if sides[0] else split.right
        return []
