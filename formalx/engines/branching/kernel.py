"""A depth-first search for the minimal sets that meet some inequalities, or rows, in numba.

It takes or leaves each player in turn. A branch is dropped when even the best players that remain cannot meet the rows,
or when no row needs one of the members that are already taken. Gains are never negative, so neither can come right
further down. The stack is kept in arrays, so that the search can return at any node and later go on.
"""

from __future__ import annotations

import numpy as np

from formalx.core.native import compiled, inlined
from formalx.engines.branching.rows import Floats
from formalx.games.forests import Ints
from formalx.games.masks import Block

TAKEN, NEXT, FOUND, BUDGET = range(4)
"""The places of the state."""


@compiled
def tabulate(gains: Floats, best: Floats, ranked: Floats) -> None:
    """Fill `best`: by place, number and row, the most that so many players from that place on can gain."""
    width, rows = gains.shape
    for row in range(rows):
        for place in range(width - 1, -1, -1):
            k = width - 1 - place
            while k and ranked[k - 1] < gains[place, row]:
                ranked[k] = ranked[k - 1]
                k -= 1
            ranked[k] = gains[place, row]
            for k in range(width - place):
                best[place, k + 1, row] = best[place, k, row] + ranked[k]


@inlined
def _meets(sums: Floats, change: Floats, sign: float, needs: Floats, ends: Ints) -> bool:
    row = 0
    for end in ends:
        while row < end and sums[row] + sign * change[row] < needs[row]:
            row += 1
        if row == end:
            return False
        row = end
    return True


@inlined
def _needed(gains: Floats, sums: Floats, more: Floats, low: Floats, high: Floats, witness: Ints, k: int) -> bool:
    """Whether some row that can still be met may need this member. Sums only grow, so if none does, none ever will."""
    row = witness[k]
    for _ in range(len(sums)):
        if gains[row] > 0 and sums[row] - gains[row] < high[row] and sums[row] + more[row] >= low[row]:
            witness[k] = row
            return True
        row = row + 1 if row + 1 < len(sums) else 0
    return False


@compiled
def advance(
    gains: Floats,
    best: Floats,
    needs: Floats,
    ends: Ints,
    players: Ints,
    least: int,
    most: int,
    state: Ints,
    chosen: Ints,
    sums: Floats,
    out: Block,
    sure: Ints,
) -> bool:
    """Put sets of these sizes in `out`, and mark those that surely are minimal winners. Returns whether it is done."""
    width, rows, low, high = len(gains), gains.shape[1], needs[0], needs[1]
    taken, place, found, budget = state[TAKEN], state[NEXT], 0, state[BUDGET]
    while budget > 0 and found < len(out) and taken >= 0:
        budget -= rows + taken
        room = min(most - taken, width - place)
        if room <= 0 or taken + room < least or not _meets(sums[taken], best[place, room], 1.0, low, ends):
            taken -= 1
            place = chosen[0, taken] + 1
            continue
        own = sums[taken + 1]
        for row in range(rows):
            own[row] = sums[taken, row] + gains[place, row]
        chosen[0, taken], place, k = place, place + 1, taken
        while k >= 0 and _needed(gains[chosen[0, k]], own, best[place, room - 1], low, high, chosen[1], k):
            k -= 1
        if k >= 0:
            continue
        if not _meets(own, own, 0.0, low, ends):
            taken += 1
            continue
        wins = _meets(own, own, 0.0, high, ends)
        certain, k = wins, taken if taken + 1 >= least else -2
        while k >= 0:
            member, row = gains[chosen[0, k]], chosen[1, k]
            if not (len(ends) == rows and own[row] - member[row] < low[row]) and _meets(own, member, -1.0, low, ends):
                certain = False
                if _meets(own, member, -1.0, high, ends):
                    break
            k -= 1
        if k == -1:
            for word in range(out.shape[1]):
                out[found, word] = 0
            for k in range(taken + 1):
                player = players[chosen[0, k]]
                out[found, player >> 6] |= np.uint64(1) << np.uint64(player & 63)
            sure[found], found = certain, found + 1
        taken += not wins
    state[TAKEN], state[NEXT], state[FOUND], state[BUDGET] = taken, place, found, budget
    return bool(taken < 0)


@compiled
def first_of_each(
    gains: Floats,
    needs: Floats,
    players: Ints,
    patience: int,
    work: tuple[Floats, Floats, Ints, Ints, Ints, Floats],
    out: Block,
    sure: Ints,
) -> None:
    """For each of many claims whose rows must all be met: the first set of the least size, marked as in `advance`.
    A claim that takes more than the `patience` is left unmarked."""
    best, ranked, ends, state, chosen, sums = work
    for k in range(len(gains)):
        tabulate(gains[k], best, ranked)
        sure[k], state[FOUND], state[BUDGET] = 0, 0, patience
        for size in range(1, gains.shape[1] + 1):
            if state[FOUND] or state[BUDGET] <= 0:
                break
            state[TAKEN], state[NEXT] = 0, 0
            advance(gains[k], best, needs[k], ends, players[k], size, size, state, chosen, sums, out[k:][:1], sure[k:])
