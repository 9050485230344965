"""The start of the search for a smallest prime of a tree ensemble, as one compiled loop.

Most rows of a table are settled within a few dozen contrasts. Each takes the box search some microseconds, which is
less than the way through Python. So this loop joins `hitting_kernel` to the box search directly. It raises the limit on
size from 0, and the first candidate that wins is therefore a smallest prime. At a close call, or when its room or its
budget is spent, it leaves its contrasts and its limit to the general search.
"""

from __future__ import annotations

import numpy as np

from formalx.core.clock import Clock
from formalx.core.native import inlined, run, sort_by, unlocked
from formalx.engines.algorithms import hitting_kernel
from formalx.engines.algorithms.hitting_kernel import BARRED, DONE, FOUND, TAKEN, Stack, add, advance, has
from formalx.engines.algorithms.hitting_sets import Start
from formalx.games.forests import Ints
from formalx.games.masks import Block, pack, unpack
from formalx.oracles.boxes import kernel
from formalx.oracles.boxes.kernel import Prepared, Question, Work
from formalx.oracles.boxes.search import BoxSearch


@inlined
def _learn(q: Question, players: Ints, margin: int, contrast: Block, uses: Ints) -> None:
    """Write down what the counterexample changes. The features that most contrasts hold are the first to be reset."""
    for player in range(len(players)):
        if q.points[margin, players[player]] != q.rows[0, players[player]]:
            add(contrast, player)
            uses[players[player]] += 1
    sort_by(q.order, uses, -1)


@unlocked
def _search(
    model: Prepared, w: Work, q: Question, players: Ints, without: Block, stack: Stack, contrasts: Block, uses: Ints
) -> tuple[bool, int, int]:
    """Whether the open node of the stack is a smallest prime; the limit on size; and the number of contrasts."""
    limit, count, (nodes, spent, score, _) = 0, 0, stack
    while count < len(contrasts) and limit <= len(players):
        status = advance(contrasts[:count], limit, stack, score[:0], 0, False)
        if status == DONE:
            limit, spent[0], spent[-1] = limit + 1, 0, 0
            for word in range(len(without)):
                nodes[0, TAKEN, word], nodes[0, BARRED, word] = 0, without[word]
            continue
        if status != FOUND:
            break
        for player in range(len(players)):
            q.fixed[0, players[player]] = has(nodes[spent[-1], TAKEN], player)
        kernel.restart(w.state, kernel.CHANGE, w.state[kernel.FIRST_MARGIN])
        status = kernel.sweep(model, w, q)
        if status != kernel.BROKEN:
            return status == kernel.HOLDS, limit, count
        _learn(q, players, w.state[kernel.FIRST_MARGIN], contrasts[count], uses)
        count += 1
    return False, limit, count


def started(search: BoxSearch, without: int, clock: Clock) -> Start:
    clock.check()
    players = search.forest.players
    stack, barred = Stack.of((1,) * len(players), without), pack([without], len(players))[0]
    contrasts = np.zeros((hitting_kernel.PLAIN_CONTRASTS, len(barred)), np.uint64)
    uses = np.zeros(len(search.forest.domain), np.int64)
    found, limit, count = run(_search, clock, *search.opened(), players, barred, stack, contrasts, uses)
    if found:
        return Start(unpack(stack.nodes[stack.spent[-1]])[TAKEN], limit)
    return Start(None, limit, unpack(contrasts[:count]))
