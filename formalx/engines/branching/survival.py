"""Whether a claim survives when some of its players are freed, in numba.

The claim is an "and" of clauses. A clause of one condition survives while its slack covers what each freed player can
take from it. A longer clause is the claim that some predicted class beats one outsider, and the class that does so can
change with the completion. To break it is NP-hard, so four tests are tried, the cheapest first:

1. One condition holds at its own worst completion. Then the clause survives.
2. The completion that was tried last on this clause breaks it.
3. A weighted mean of the conditions holds at its own worst completion, so that one of them does. Or that completion
   breaks the clause. If neither is so, the weights move towards the condition that stood best (fictitious play).
4. Branch and bound over the values of the freed players. It also gets a short try after the first round of test 3.

A sum within the error bound of 0 decides nothing. The verdict is then CLOSE, and is left to exact arithmetic.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined
from formalx.engines.branching.rows import Floats
from formalx.games.forests import Ints

LOSES, WINS, CLOSE = range(3)

_ROUNDS = 12
_MOST_NODES = 300_000
"""Past so many nodes, the branch and bound gives up, and a solver that heeds the clock takes over."""
_FEW_NODES = 100
"""The short try. It mostly ends within so many nodes, for less than the other rounds would cost."""

LONE, LONG, ROWS, STEPS, SERIES = range(5)
"""The places of `Clauses.counts`: the clauses of one condition, the longer ones, all their rows, and the work done.
SERIES numbers the runs of tests that differ only in the last freed player. The caller raises it before each run."""


class Clauses(NamedTuple):
    """One claim. Each condition is a row, and the rows of the clauses of one condition come first."""

    counts: Ints
    error: Floats
    """One number, which bounds the error of every sum."""
    slack: Floats
    """By how much each row holds at the observation."""
    worst_loss: Floats
    """By player and row: the most that freeing the player takes from the row."""
    losses: Floats
    """By player, value and row, for the longer clauses: what that value takes from the row."""
    sizes: Ints
    """How many values each player has."""
    spans: NDArray[np.uint32]
    """For each longer clause, its first row and the one past its last. The clause that failed last is in front.
    numba indexes faster with numbers that cannot be negative."""
    weights: Floats
    """By row. Those of one clause add up to 1."""
    last_loss: Floats
    """By row and player: the loss at the value that was tried last on the row's clause."""
    shared: Floats
    """By row: the slack at those values of all the freed players but the last."""
    series_of: Ints
    """By a clause's first row: the series for which its part of `shared` holds."""
    left: Floats
    """Scratch, by depth and row: the slack once the players above that depth have their values."""
    at_stake: Floats
    """Scratch, by depth and row: the most that the players from that depth on can take. Last is the weighted mean."""
    tried: Ints
    """Scratch: how many values have been tried at each depth."""


@inlined
def _best_row(c: Clauses, first: int, end: int, freed: Ints) -> int:
    """Put the slack at the clause's completion in `left[0]`, and give the row that has the most."""
    best, most = int(first), -np.inf
    for row in range(first, end):
        left, losses = c.slack[row], c.last_loss[row]
        for player in freed:
            left -= losses[np.uint64(player)]
        c.left[0, row] = left
        if left > most:
            best, most = int(row), left
    return best


@inlined
def _breaks_again(c: Clauses, first: int, end: int, freed: Ints) -> bool:
    """Test 2. It settles most tests, so those of one series share all the sum but its last term."""
    if c.series_of[first] != c.counts[SERIES]:
        c.series_of[first] = c.counts[SERIES]
        _best_row(c, first, end, freed[:-1])
        for row in range(first, end):
            c.shared[row] = c.left[0, row]
    most, last = -np.inf, np.uint64(freed[-1])
    for row in range(first, end):
        most = max(most, c.shared[row] - c.last_loss[row, last])
    return bool(most < -c.error[0])


@inlined
def _mean(c: Clauses, first: int, end: int, by_row: Floats) -> float:
    total = 0.0
    for row in range(first, end):
        total += c.weights[row] * by_row[row]
    return total


@inlined
def _most_harmful(c: Clauses, first: int, end: int, player: int) -> int:
    """The value that takes the most from the weighted mean."""
    best, most = 0, -np.inf
    for value in range(c.sizes[player]):
        loss = _mean(c, first, end, c.losses[player, value])
        if loss > most:
            best, most = value, loss
    return best


@compiled
def _by_branching(c: Clauses, first: int, end: int, freed: Ints, nodes: int) -> int:
    left, at_stake, error, depth = c.left, c.at_stake, c.error[0], len(freed)
    at_stake[depth, first:end], at_stake[depth, -1] = 0, 0
    while depth:
        depth -= 1
        player = freed[depth]
        harm = _mean(c, first, end, c.losses[player, _most_harmful(c, first, end, player)])
        at_stake[depth, -1] = at_stake[depth + 1, -1] + harm
        for row in range(first, end):
            at_stake[depth, row] = at_stake[depth + 1, row] + c.worst_loss[player, row]
            left[0, row] = c.slack[row]
    c.tried[0] = 0
    for _ in range(nodes):
        while c.tried[depth] == c.sizes[freed[depth]]:
            if not depth:
                return WINS
            depth -= 1
        losses, safest = c.losses[freed[depth], c.tried[depth]], -np.inf
        c.tried[depth] += 1
        c.counts[STEPS] += 2 * (end - first)
        for row in range(first, end):
            left[depth + 1, row] = left[depth, row] - losses[row]
            safest = max(safest, left[depth + 1, row] - at_stake[depth + 1, row])
        if max(safest, _mean(c, first, end, left[depth + 1]) - at_stake[depth + 1, -1]) > error:
            continue
        if depth + 1 == len(freed):
            return LOSES if safest < -error else CLOSE
        depth += 1
        c.tried[depth] = 0
    return CLOSE


@compiled
def _by_weights(c: Clauses, first: int, end: int, freed: Ints) -> int:
    c.series_of[first] = -1
    for round_ in range(_ROUNDS):
        c.counts[STEPS] += 4 * len(freed) * (end - first)
        for player in freed:
            value = _most_harmful(c, first, end, player)
            for row in range(first, end):
                c.last_loss[row, player] = c.losses[player, value, row]
        best = _best_row(c, first, end, freed)
        if _mean(c, first, end, c.left[0]) > c.error[0]:
            return WINS
        if c.left[0, best] < -c.error[0]:
            return LOSES
        for row in range(first, end):
            c.weights[row] += ((row == best) - c.weights[row]) / (round_ + 3)
        if len(freed) and (not round_ or round_ == _ROUNDS - 1):
            found: int = _by_branching(c, first, end, freed, _MOST_NODES if round_ else _FEW_NODES)
            if found != CLOSE:
                return found
    return CLOSE


@inlined
def verdict(c: Clauses, slack: Floats, loss: Floats, freed: Ints) -> int:
    """Whether the claim survives with these players freed, who are one or more.

    By row, `slack` is what is left once some of them are at their worst, and `loss` is the most that the others take.
    """
    error, found, spans = c.error[0], WINS, c.spans
    for row in range(c.counts[LONE]):
        if slack[row] - loss[row] <= error:
            if slack[row] - loss[row] < -error:
                return LOSES
            found = CLOSE
    for place in range(c.counts[LONG]):
        first, end = spans[place, 0], spans[place, 1]
        row = int(first)
        while row < end and slack[np.uint32(row)] - loss[np.uint32(row)] <= error:
            row += 1
        if row < end:
            continue
        c.counts[STEPS] += len(freed) * (end - first)
        own = LOSES if _breaks_again(c, first, end, freed) else _by_weights(c, first, end, freed)
        if own == LOSES:
            for later in range(place, 0, -1):
                spans[later, 0], spans[later, 1] = spans[later - 1, 0], spans[later - 1, 1]
            spans[0, 0], spans[0, 1] = first, end
            return LOSES
        found = CLOSE if own == CLOSE else found
    return found
