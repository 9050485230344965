"""A depth-first search for the maximal sets of players that can be freed, in numba. Their complements are the primes.

A node has freed some players. Some others are *excluded*, as the sets that free them were searched before. The rest, as
far as each could be freed as well, are its *candidates*. It branches on each candidate in turn.
This is the scheme of Bron and Kerbosch (CACM 16, 1973), for any family of sets that is closed under subsets.

If all the candidates can be freed together, that is the only maximal set below the node, unless an excluded player
still fits. For a smallest prime, a node is dropped when its cheapest candidates already take too much from some row.

A node changes only once all its tests are decided. So the search can return at a close call, and test that node again.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined, sort_by
from formalx.engines.branching.rows import Floats
from formalx.engines.branching.survival import CLOSE, LONE, LONG, LOSES, ROWS, SERIES, STEPS, WINS, Clauses, verdict
from formalx.games.forests import Ints
from formalx.games.masks import Block
from formalx.games.scores import ClauseLogs

DONE, PAUSED, UNSURE = range(3)
"""Why the search returned. UNSURE: exact arithmetic must judge the coalition in `Search.asked`."""

DEPTH, ROOT, LEAST, MOST, IMPROVING, FOUND, PLAYERS = range(7)
"""The places of `Search.state`. DEPTH is how many players the open node has freed, or -1 before the first node; ROOT is
how many must be freed. From LEAST to MOST are wanted, and if IMPROVING, each set that is found raises LEAST past it."""


class Search(NamedTuple):
    clauses: Clauses
    state: Ints
    freed: Ints
    others: Ints
    """By depth: the excluded players, and then the candidates. The last two rows are for starting a search."""
    ends: Ints
    """By depth: where each of those two lists ends."""
    slack: Floats
    """By depth and row, with the freed players at their worst. The last row is scratch."""
    stake: Floats
    """By depth and row: what all the candidates together can take."""
    ranked: Ints
    """For each clause of one condition, the players that are no vetoes, from the least loss up."""
    marked: NDArray[np.bool_]
    """Scratch, by player."""
    everyone: Block
    asked: Block
    judged: Block
    """The latest coalitions that exact arithmetic has judged. There is room for all that one node can ask about."""
    verdicts: Ints


@inlined
def _write(s: Search, count: int, out: Block) -> None:
    """The coalition that is left when the first `count` of `freed` are."""
    for word in range(len(out)):
        out[word] = s.everyone[word]
    for player in s.freed[:count]:
        out[player >> 6] &= ~(np.uint64(1) << np.uint64(player & 63))


@compiled
def _judged(s: Search, count: int) -> int:
    _write(s, count, s.asked)
    for place in range(len(s.judged)):
        word = 0
        while word < len(s.asked) and s.judged[place, word] == s.asked[word]:
            word += 1
        if word == len(s.asked):
            return int(s.verdicts[place])
    return CLOSE


@inlined
def _test(s: Search, slack: Floats, loss: Floats, count: int) -> int:
    s.clauses.counts[STEPS] += 4 + s.clauses.counts[ROWS] // 4
    found: int = verdict(s.clauses, slack, loss, s.freed[:count])
    return _judged(s, count) if found == CLOSE else found


@inlined
def _add_row(c: Clauses, logs: ClauseLogs, condition: int, x: Ints, players: Ints) -> float:
    """Write a condition after the last row. Returns its slack with all these players freed."""
    row, slack, stake = c.counts[ROWS], logs.priors[condition], 0.0
    for feature in range(len(x)):
        slack += logs.values[condition, feature, x[feature]] if x[feature] >= 0 else 0.0
    for player in players:
        c.worst_loss[player, row] = logs.values[condition, player, x[player]] - logs.least[condition, player]
        stake += c.worst_loss[player, row]
    c.slack[row], c.counts[ROWS] = slack, row + 1
    return float(slack - stake)


@inlined
def _add_clause(c: Clauses, logs: ClauseLogs, first: int, end: int, x: Ints, players: Ints) -> None:
    """Add a clause, unless one of its conditions holds even with all these players freed."""
    start = c.counts[ROWS]
    for condition in range(first, end):
        if _add_row(c, logs, condition, x, players) > logs.error:
            c.counts[ROWS] = start
            return
    if end - first == 1:
        c.counts[LONE] += 1
        return
    c.spans[c.counts[LONG], 0], c.spans[c.counts[LONG], 1] = start, c.counts[ROWS]
    c.weights[start : c.counts[ROWS]], c.last_loss[start : c.counts[ROWS]] = 1 / (end - first), 0
    c.counts[LONG] += 1
    for condition in range(first, end):
        for player in players:
            own = logs.values[condition, player]
            for value in range(c.sizes[player]):
                c.losses[player, value, start + condition - first] = own[x[player]] - own[value]


@inlined
def _add_mix(c: Clauses, players: Ints) -> None:
    """Add a weighted mean of the rows so far, in which the tightest count most. It holds wherever they all do."""
    mix, total = c.counts[ROWS], 0.0
    for row in range(mix):
        stake, slack = 0.0, max(c.slack[row], 1e-9)
        for player in players:
            stake += c.worst_loss[player, row]
        c.weights[row] = (stake / slack) ** 4 / slack + 1e-100
        total += c.weights[row]
    c.slack[mix], c.worst_loss[:, mix] = 0.0 if mix else np.inf, 0
    for row in range(mix):
        c.slack[mix] += c.weights[row] / total * c.slack[row]
        for player in players:
            c.worst_loss[player, mix] += c.weights[row] / total * c.worst_loss[player, row]
    c.counts[LONE], c.counts[ROWS] = mix + 1, mix + 1


@inlined
def _without_vetoes(c: Clauses, logs: ClauseLogs, x: Ints, players: Ints) -> int:
    """Move to the front the players that no clause of one condition needs by itself, and count them."""
    count = len(players)
    for clause in range(len(logs.starts) - 1):
        if logs.starts[clause + 1] - logs.starts[clause] == 1:
            c.counts[ROWS], kept = 0, 0
            _add_row(c, logs, logs.starts[clause], x, players[:count])
            for player in players[:count]:
                players[kept] = player
                kept += c.slack[0] - c.worst_loss[player, 0] >= -logs.error
            count = kept
    return count


@compiled
def load(s: Search, logs: ClauseLogs, x: Ints, improving: bool) -> None:
    """Start on the claim at x, where a negative value is missing. The first `state[ROOT]` of `freed` must be freed, and
    the claim must survive that.

    To list, it is best to free the players that take the most first. For a smallest prime, those go last.
    """
    c, count, root = s.clauses, 0, s.state[ROOT]
    s.everyone[:], c.error[0] = 0, logs.error
    for feature in range(len(x)):
        if x[feature] >= 0:
            s.everyone[feature >> 6] |= np.uint64(1) << np.uint64(feature & 63)
            s.others[-1, count], count = feature, count + 1
    players = s.others[-1, : _without_vetoes(c, logs, x, s.others[-1, :count])]
    c.counts[:], c.series_of[:] = 0, -1
    for lone in (True, False):
        for clause in range(len(logs.starts) - 1):
            if (logs.starts[clause + 1] - logs.starts[clause] == 1) == lone:
                _add_clause(c, logs, logs.starts[clause], logs.starts[clause + 1], x, players)
        if lone:
            _add_mix(c, players)
    sort_by(players, c.worst_loss[:, c.counts[LONE] - 1], 1 if improving else -1)
    for row in range(c.counts[LONE]):
        for place in range(len(players)):
            s.ranked[row, place] = players[place]
        sort_by(s.ranked[row, : len(players)], c.worst_loss[:, row], 1)
    s.state[PLAYERS], s.state[IMPROVING] = len(players), improving
    s.state[DEPTH], s.state[LEAST], s.state[MOST] = -1, root, len(x)


@inlined
def _fill(s: Search, depth: int, excluded: Ints, candidates: Ints) -> bool:
    """Give the node at this depth the excluded players, and the candidates that can be freed there. Returns False at a
    close call."""
    c, kept, slack, stake = s.clauses, 0 if s.state[IMPROVING] else len(excluded), s.slack[depth], s.stake[depth]
    stake[: c.counts[ROWS]], s.ends[depth, 0] = 0, kept
    for place in range(kept):
        s.others[depth, place] = excluded[place]
    c.counts[SERIES] += 1
    for player in candidates:
        s.freed[depth] = player
        found = _test(s, slack, c.worst_loss[player], depth + 1)
        if found == CLOSE:
            return False
        if found == WINS:
            s.others[depth, kept], kept = player, kept + 1
            for row in range(0 if s.state[IMPROVING] else c.counts[ROWS]):
                stake[row] += c.worst_loss[player, row]
    s.ends[depth, 1] = kept
    return True


@compiled
def _open_root(s: Search) -> bool:
    c, root, count = s.clauses, s.state[ROOT], 0
    s.marked[:] = False
    for row in range(c.counts[ROWS]):
        s.slack[root, row] = c.slack[row]
        for player in s.freed[:root]:
            s.slack[root, row] -= c.worst_loss[player, row]
            s.marked[player] = True
    for player in s.others[-1, : s.state[PLAYERS]]:
        s.others[-2, count] = player
        count += not s.marked[player]
    return bool(_fill(s, root, s.others[-2, :0], s.others[-2, :count]))


@compiled
def can_free(s: Search, depth: int, wanted: int) -> bool:
    """False only if no `wanted` candidates of a node can be freed together."""
    c, candidates = s.clauses, s.others[depth, s.ends[depth, 0] : s.ends[depth, 1]]
    if wanted <= 1 or wanted > len(candidates):
        return wanted <= len(candidates)
    s.marked[:] = False
    for player in candidates:
        s.marked[player] = True
    for row in range(c.counts[LONE] - 1, -1, -1):
        slack, lacking, place = s.slack[depth, row], wanted, 0
        while lacking:
            player, place = s.ranked[row, place], place + 1
            slack, lacking = slack - s.marked[player] * c.worst_loss[player, row], lacking - s.marked[player]
        c.counts[STEPS] += place
        if slack < -c.error[0]:
            return False
    return True


@inlined
def _all_at_once(s: Search, depth: int) -> int:
    """Whether all the candidates can be freed together. They are left in `freed`.

    When improving, several candidates are not tested but taken to lose, so that the search branches and its bound acts.
    """
    excluded, end = s.ends[depth, 0], s.ends[depth, 1]
    if s.state[IMPROVING] and end - excluded > 1:
        return LOSES
    for place in range(excluded, end):
        s.freed[depth + place - excluded] = s.others[depth, place]
    s.clauses.counts[SERIES] += 1
    return WINS if end - excluded <= 1 else _test(s, s.slack[depth], s.stake[depth], depth + end - excluded)


@inlined
def _one_more(s: Search, depth: int, count: int) -> int:
    """Whether some excluded player can be freed with all the candidates."""
    c, slack = s.clauses, s.slack[-1]
    for row in range(c.counts[ROWS]):
        slack[row] = s.slack[depth, row] - s.stake[depth, row]
    c.counts[SERIES] += 1
    for place in range(s.ends[depth, 0] - 1, -1, -1):
        s.freed[count] = player = s.others[depth, place]
        found = _test(s, slack, c.worst_loss[player], count + 1)
        if found != LOSES:
            return int(found)
    return LOSES


@inlined
def _branch(s: Search, depth: int) -> bool:
    """Open the child that frees the first candidate, which is excluded from then on. Returns False at a close call."""
    c, place = s.clauses, s.ends[depth, 0]
    s.freed[depth] = player = s.others[depth, place]
    for row in range(c.counts[ROWS]):
        s.slack[depth + 1, row] = s.slack[depth, row] - c.worst_loss[player, row]
    if not _fill(s, depth + 1, s.others[depth, :place], s.others[depth, place + 1 : s.ends[depth, 1]]):
        return False
    for row in range(c.counts[ROWS]):
        s.stake[depth, row] -= c.worst_loss[player, row]
    s.ends[depth, 0] += 1
    return True


@compiled
def advance(s: Search, budget: int, out: Block) -> int:
    """Go on until `out` is full, or the budget of steps is spent. `state[FOUND]` counts the primes that are in `out`.

    When improving, no excluded player needs a test: a larger set that frees one would have raised LEAST already.
    """
    state, s.clauses.counts[STEPS], s.state[FOUND] = s.state, 0, 0
    if state[DEPTH] < 0 and not _open_root(s):
        return UNSURE
    state[DEPTH] = max(state[DEPTH], state[ROOT])
    while s.clauses.counts[STEPS] < budget and state[FOUND] < len(out):
        depth = state[DEPTH]
        count, is_open = depth + s.ends[depth, 1] - s.ends[depth, 0], can_free(s, depth, state[LEAST] - depth)
        together = _all_at_once(s, depth) if is_open else LOSES
        if together == LOSES and is_open and depth < state[MOST]:
            if not _branch(s, depth):
                return UNSURE
            state[DEPTH] += 1
            continue
        is_wanted = together == WINS and count <= state[MOST]
        larger = _one_more(s, depth, count) if is_wanted and not state[IMPROVING] else LOSES
        if together == CLOSE or larger == CLOSE:
            return UNSURE
        if is_wanted and larger == LOSES:
            _write(s, count, out[state[FOUND]])
            state[FOUND], state[LEAST] = state[FOUND] + 1, count + 1 if state[IMPROVING] else state[LEAST]
        if depth == state[ROOT]:
            return DONE
        state[DEPTH] -= 1
    return PAUSED


@compiled
def best_of_each(
    s: Search, logs: ClauseLogs, rows: Ints, smallest: bool, budget: int, out: Block, sure: NDArray[np.bool_]
) -> None:
    """A smallest prime, or any, of the claim at each row. It is not `sure` after a close call, or past the budget."""
    for row in range(len(rows)):
        load(s, logs, rows[row], True)
        status, left = PAUSED, budget
        while status == PAUSED and left > 0:
            status = advance(s, left, out[row : row + 1])
            status, left = DONE if s.state[FOUND] and not smallest else status, left - s.clauses.counts[STEPS]
        sure[row] = status == DONE
