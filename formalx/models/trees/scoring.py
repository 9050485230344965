"""An ensemble's score as a game against a baseline, with one term for each leaf that some coalition reaches.

For one row of the baseline, a split matters only if the observation and that row leave it by different sides. The
observation's side then needs its feature in the coalition, and the other side needs it out.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from formalx.core import limits
from formalx.core.exact import integers
from formalx.core.native import compiled, inlined
from formalx.domains.boxes import Codes, Point
from formalx.errors import Unsupported
from formalx.games.forests import Ints
from formalx.games.terms import Terms, digits_of
from formalx.models.trees.sums import TreeSums

_TOGETHER = 62
"""So many rows of the baseline go down a tree together, as the bits of a number. The next bit is the observation."""


class _Scratch(NamedTuple):
    path: Ints
    """The literals so far."""
    sides: Ints
    """Their signs by feature, and 0 for the other features."""
    reaching: Ints
    waiting: Ints
    """The branches that are yet to be walked."""


@inlined
def _wait(waiting: Ints, top: int, node: int, rows: int, depth: int, literal: int) -> int:
    """Put a branch on the stack, with the length of its path and the last literal of that. Returns the new top."""
    branch = waiting[np.uint64(top)]
    branch[0], branch[1], branch[2], branch[3] = node, rows, depth, literal
    return top + 1


@inlined
def _mark(starts: Ints, x: Ints, rows: Ints, reaching: Ints) -> None:
    """Set `reaching` to the rows that are in each cell or past it. A feature's cells start at its place in `starts`."""
    reaching[:] = 0
    for feature in range(len(x)):
        reaching[starts[feature] + x[feature]] = 1 << _TOGETHER
        for row in range(len(rows)):
            reaching[starts[feature] + rows[row, feature]] |= 1 << row
        for cell in range(starts[feature + 1] - 1, starts[feature], -1):
            reaching[cell - 1] |= reaching[cell]


@compiled
def _walk(
    nodes: Ints,
    edges: Ints,
    roots: Ints,
    starts: Ints,
    x: Ints,
    rows: Ints,
    found: Ints,
    literals: Ints,
    scratch: _Scratch,
) -> tuple[int, int]:
    """Write the terms as far as there is room, and return how many terms and literals there are.

    The rows of `found` get each term's counts of plain and negated literals, its leaf, and its count of baseline rows.
    """
    path, sides, reaching, waiting = scratch
    terms, written = 0, 0
    for first in range(0, len(rows), _TOGETHER):
        _mark(starts, x, rows[first : first + _TOGETHER], reaching)
        for root in roots:
            node, going, depth, top = root, (1 << min(_TOGETHER, len(rows) - first)) - 1, 0, 0
            while True:
                while going and nodes[np.uint64(node), 0] >= 0:  # numba takes an unsigned index faster
                    split, left = nodes[np.uint64(node)], 0
                    feature = split[0]
                    for edge in range(np.uint64(split[3]), np.uint64(split[4])):
                        left ^= reaching[np.uint64(starts[np.uint64(feature)] + edges[edge])]
                    is_left = left >> _TOGETHER
                    node, other = split[np.uint64(2 - is_left)], split[np.uint64(1 + is_left)]
                    parting = going & (left ^ -is_left)  # the rows that leave the observation here
                    if parting and sides[feature] <= 0:
                        going ^= parting
                        if sides[feature]:
                            top = _wait(waiting, top, other, parting, depth, path[depth - 1])
                        else:
                            top = _wait(waiting, top, other, parting, depth + 1, ~feature)
                            top = _wait(waiting, top, node, parting, depth + 1, feature)
                if going:
                    if terms < found.shape[1] and written + depth <= len(literals):
                        negated = 0
                        for place in range(depth):
                            literals[written + place], negated = path[place], negated + (path[place] < 0)
                        found[0, terms], found[1, terms] = depth - negated, negated
                        found[2, terms], found[3, terms] = node, _count(going)
                    terms, written = terms + 1, written + depth
                for place in range(waiting[top - 1, 2] - 1 if top else 0, depth):
                    sides[max(path[place], ~path[place])] = 0
                if not top:
                    break
                top -= 1
                node, going, depth, literal = waiting[top, 0], waiting[top, 1], waiting[top, 2], waiting[top, 3]
                path[depth - 1], sides[max(literal, ~literal)] = literal, 1 if literal >= 0 else -1
    return terms, written


@inlined
def _count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & bits - 1, count + 1
    return count


class Scorer:
    """The games of one class's score, times a sign. It keeps what they share, and the cells of the last baseline."""

    def __init__(self, sums: TreeSums, y: int, sign: int) -> None:
        self._sums, self._roots = sums, sums.roots_for(y)
        self._starts = np.cumsum([0, *(size + 1 for size in sums.described.sizes)])
        values, self._places = np.unique(np.append(sums.added_to(y), sums.scoring.base[y]), return_inverse=True)
        """The place of each node's value among the distinct values, and last that of the base."""
        divisor = Fraction(sums.scoring.divisor)
        numbers, self._scale = integers([sign * Fraction(value) / divisor for value in values.tolist()])
        self._digits = digits_of(numbers)
        self._last = b"", np.zeros((0, 0), np.int64)
        self._usual = 0.0, 0.0
        """The most terms and literals so far, for each row of a baseline. A walk that lacks room is repeated."""

    def terms(self, x: Point, baseline: Codes) -> Terms:
        if (last := self._last)[0] != (key := baseline.tobytes()):
            last = self._last = key, self._sums.cells_of(baseline).astype(np.int64)
        trees, cells, rows = self._sums.described, np.array(self._sums.cells_at(x)), last[1]
        count, length = (int(1.3 * usual * len(rows)) for usual in self._usual)
        width, reaching = len(cells), np.empty(self._starts[-1], np.int64)
        waiting = np.empty((2 * (width + _TOGETHER), 4), np.int64)
        scratch = _Scratch(np.empty(width, np.int64), np.zeros(width, np.int64), reaching, waiting)
        while True:
            found, literals = np.empty((4, count + 1), np.int64), np.empty(length, np.int64)
            walked = trees.nodes, trees.edges, self._roots, self._starts
            count, length = _walk(*walked, cells, rows, found, literals, scratch)
            if length > limits.SCORE_LITERALS:
                raise Unsupported(
                    f"this game's terms have more than {limits.SCORE_LITERALS:,} literals; use fewer rows"
                )
            if count < found.shape[1] and length <= len(literals):
                break
        self._usual = max(self._usual[0], count / len(rows)), max(self._usual[1], length / len(rows))
        found[:, count] = 0, 0, -1, len(rows)  # the base counts once for each row
        plain, negated, leaves, repeats = found[:, : count + 1]
        digits = self._digits.take(self._places.take(leaves), axis=1) * repeats
        return Terms(plain, negated, literals[:length], digits, self._scale * len(rows))


def score_terms(sums: TreeSums, x: Point, baseline: Codes, y: int, sign: int) -> Terms:
    if (key := (Scorer, y, sign)) not in (kept := sums.described.compiled):
        kept[key] = Scorer(sums, y, sign)
    scorer: Scorer = kept[key]
    return scorer.terms(x, baseline)
