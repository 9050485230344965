"""Players that are in no prime, by dead-end elimination (Goldstein, 1994).

A value is dead if another lowers every product of a clause, whatever live values the rest take. No completion needs it
to break that clause. The observed value stays live, since a coalition may hold it. A player with no other live value
might as well be fixed.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from formalx.core.clock import Clock
from formalx.games.factors import Condition, Factors
from formalx.oracles.factors.schedule import log_tables

_RIVALS = 8
"""The values that are tried in place of each, starting with the observed one."""


def _moved(claim: Factors, clause: Sequence[Condition], clock: Clock) -> set[int]:
    """The players' variables that may have to change for a clause to fail."""
    errors = np.array([4 * literal.logs.error for literal in clause])
    live = [[*range(size)] for size in claim.sizes]
    for variable, seen in zip(claim.players, claim.observed, strict=True):
        live[variable].sort(key=seen.__ne__)
    reading: dict[int, list[int]] = {variable: [] for variable in claim.players}
    tables = [np.stack(own, axis=-1) for own in zip(*(log_tables(x) for x in clause), strict=True)]
    for k, scope in enumerate(claim.scopes):
        tables[k] = tables[k].reshape(*(claim.sizes[v] for v in scope), len(clause))
        for variable in reading.keys() & scope:
            reading[variable].append(k)
    waiting = {variable for variable, own in reading.items() if own}
    while waiting:
        clock.check()
        values = live[variable := waiting.pop()]
        rises = np.zeros((len(values), len(values[:_RIVALS]), len(clause)))
        for k in reading[variable]:
            table = tables[k][np.ix_(*(live[v] for v in claim.scopes[k]))].swapaxes(0, claim.scopes[k].index(variable))
            table = table.reshape(len(values), 1, -1, len(clause))
            rises += (table - table[:_RIVALS, 0]).min(axis=2)
        dead = [better.any() for better in (rises[1:] - errors).min(axis=2) > 0]
        if any(dead):
            live[variable] = [values[0], *(value for value, gone in zip(values[1:], dead, strict=True) if not gone)]
            waiting |= {v for k in reading[variable] for v in claim.scopes[k] if v in reading}
    return {variable for variable, own in reading.items() if own and live[variable][1:]}


def idle_players(claim: Factors, clock: Clock) -> list[int]:
    moved = set[int]().union(*(_moved(claim, clause, clock) for clause in claim.clauses if clause))
    return [player for player, variable in enumerate(claim.players) if variable not in moved]
