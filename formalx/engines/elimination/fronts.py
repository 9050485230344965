"""A cheapest winning set of a network's claim, by dynamic programming over the steps of an elimination, in numba.

A partial solution says which of the players below a step are chosen. It has a cost, and a table of margins that it
passes up to the next step. Each step keeps only the Pareto front of these, as Nemhauser and Ullmann (1969) do for a
knapsack. A partial solution is dropped if another costs no more and has no lower margin, since that other one then
serves at least as well in any whole solution. With a price on each condition, it is also dropped if another is sure to
be better by more than a given gap.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import allocating
from formalx.games.forests import Ints
from formalx.games.masks import Block
from formalx.oracles.factors.schedule import FIRST, LAST, SIZE, START, VARIABLE

Floats = NDArray[np.float64]
Front = tuple[Floats, Block, Floats]
"""Costs, sets, and tables by cell and condition."""

_CELLS = 2**24


@allocating
def _pruned(front: Front, prices: Floats, gap: float, budget: Ints) -> Front:
    costs, masks, tables = front
    count, cells, rows = tables.shape
    keys, kept, found = costs.copy(), np.empty(count, np.int64), 0
    for solution in range(count):  # in the order of these keys, each comes after all that dominate it
        for cell in range(cells):
            for row in range(rows):
                keys[solution] -= tables[solution, cell, row] * (prices[row] + 1e-9) / cells
    for solution in np.argsort(keys, kind="mergesort"):
        k = found - 1
        while k >= 0:
            other = kept[k]
            ahead = costs[solution] - costs[other]
            covered = ahead >= 0
            for row in range(rows):
                if not covered and gap == np.inf:
                    break
                lead = np.inf
                for cell in range(cells):
                    lead = min(lead, tables[other, cell, row] - tables[solution, cell, row])
                ahead, covered = ahead + prices[row] * lead, covered and lead >= 0
            if covered or ahead > gap:
                break
            k -= 1
        budget[0] -= (found - k) * cells * rows
        if budget[0] < 0:
            break
        if k < 0:
            kept[found], found = solution, found + 1
    return costs[kept[:found]], masks[kept[:found]], tables[kept[:found]]


@allocating
def _joined(one: Front, other: Front, places: Ints, seen: int, floors: Floats, budget: Ints) -> Front:
    """Each pair whose sums at the `seen` cell reach the floors. `places` are the other's cells."""
    (count, cells, rows), more, found = one[2].shape, len(other[0]), 0
    budget[0] -= count * more * cells * rows
    if count * more * cells * rows > _CELLS:
        budget[0], count = -1, 0
    costs, tables = np.empty(count * more), np.empty((count * more, cells, rows))
    masks = np.empty((count * more, one[1].shape[1]), np.uint64)
    for a in range(count):
        for b in range(more):
            costs[found], possible = one[0][a] + other[0][b], True
            for word in range(masks.shape[1]):
                masks[found, word] = one[1][a, word] | other[1][b, word]
            for row in range(rows):
                for cell in range(cells):
                    tables[found, cell, row] = one[2][a, cell, row] + other[2][b, places[cell], row]
                possible = possible and tables[found, seen, row] >= floors[row]
            found += possible
    return costs[:found], masks[:found], tables[:found]


@allocating
def _centred(steps: Ints, links: Ints, gather: Ints, own: Floats, seen: Ints) -> tuple[Ints, Floats]:
    """Each step's joint cell at the observation, and the conditions' sums there."""
    cells, sums = np.zeros(len(steps), np.int64), np.zeros(own.shape[1])
    for k in range(len(steps) - 1, -1, -1):
        cells[k] = cells[k] * steps[k, SIZE] + seen[steps[k, VARIABLE]]
        for row in range(len(sums)):
            sums[row] += own[steps[k, START] + cells[k], row]
        for link in range(steps[k, FIRST], steps[k, LAST]):
            cells[links[link, 0]] = gather[links[link, 1] + cells[k]]
    return cells, sums


@allocating
def last_front(
    schedule: tuple[Ints, Ints, Ints, Floats],
    seen: Ints,
    players: Ints,
    costs: Floats,
    dual: bool,
    spare: float,
    prices: Floats,
    gap: float,
    budget: Ints,
) -> tuple[Floats, Block, Floats]:
    """Costs, sets and the conditions' sums. `seen` and `players` are by variable, with -1 for no player; an infinite
    cost bars a player. In the `dual`, a chosen player is free and the sums are negated. Otherwise no sum is below
    minus `spare`. If the budget runs out, the answer means nothing."""
    steps, links, gather, own = schedule
    (centres, sums), rows, sign = _centred(steps, links, gather, own, seen), own.shape[1], -1.0 if dual else 1.0
    nobody = np.zeros((1, (len(costs) + 63) // 64), np.uint64)
    # Tables are relative to the observation. Freeing more players only lowers them, so a partial solution that is
    # already below the floor is dropped.
    floors, fronts = -sums - (np.inf if dual else spare), [(np.zeros(1), nobody, np.zeros((1, 1, rows)))][:0]
    for k in range(len(steps)):
        variable, _, size, start, rest, _, first, last = steps[k]
        player, options = players[variable], fronts[:0]
        for chosen in range(2 if player >= 0 and costs[player] < np.inf else 1):
            free = player < 0 or bool(chosen) == dual
            cells = np.arange(rest * size) if free else np.arange(seen[variable], rest * size, size)
            table, mask = np.empty((1, len(cells), rows)), nobody.copy()
            for cell in range(len(cells)):
                for row in range(rows):
                    table[0, cell, row] = sign * (own[start + cells[cell], row] - own[start + centres[k], row])
            if chosen:
                mask[0, player >> 6] = np.uint64(1) << np.uint64(player & 63)
            front = np.full(1, costs[player] if chosen else 0.0), mask, table
            for link in range(first, last):
                places, centre = gather[links[link, 1] + cells], centres[k] if free else centres[k] // size
                front = _joined(front, fronts[links[link, 0]], places, centre, floors, budget)
                if first < link < last - 1:
                    front = _pruned(front, prices, gap, budget)
            options.append(front)
        count, found = len(options[0][0]) + len(options[-1][0]) * (len(options) - 1), 0
        both = np.empty(count), np.empty((count, nobody.shape[1]), np.uint64), np.empty((count, rest, rows))
        for spent, masks, tables in options:
            width = tables.shape[1] // rest
            for solution in range(len(spent)):
                both[0][found], possible = spent[solution], True
                for word in range(masks.shape[1]):
                    both[1][found, word] = masks[solution, word]
                for row in range(rows):
                    for cell in range(rest):
                        least = np.inf
                        for value in range(width):
                            least = min(least, sign * tables[solution, cell * width + value, row])
                        both[2][found, cell, row] = sign * least
                    possible = possible and both[2][found, centres[k] // size, row] >= floors[row]
                found += possible
        fronts.append(_pruned((both[0][:found], both[1][:found], both[2][:found]), prices, gap, budget))
        for link in range(first, last):
            fronts[links[link, 0]] = np.zeros(1), nobody, np.zeros((1, 1, rows))
        if budget[0] < 0:
            return np.zeros(0), nobody[:0], np.zeros((0, rows))
    return fronts[-1][0], fronts[-1][1], fronts[-1][2][:, 0] + sign * sums
