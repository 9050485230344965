"""On a forest, the free players form connected patches, and each patch lowers the least sum by its own amount.

Where a claim can afford only small patches, they can all be listed. One variable for each makes a packing problem,
whose linear relaxation is far tighter than that of the nested inequalities.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.games.factors import Factors
from formalx.games.masks import members
from formalx.solvers.program import Program

Ints = NDArray[np.int64]
Order = Sequence[tuple[int, tuple[int, ...]]]
"""The variables from the leaves up, each with the later ones that it shares a table with."""

LogTables = Sequence[Any]
"""Of one condition: for each table and last for the prior, a whole number for each cell."""

_MIXES, _MOST = 5, 30_000
_PER_CELL = 6
"""Patches for each cell of the tables, past which the nested inequalities are quicker."""


class Patches(NamedTuple):
    """Those that have one variable at their top."""

    masks: list[int]
    changes: Ints
    """By patch, condition and value of the parent: the change in the least sum."""


def _tables(
    claim: Factors, order: Order, logs: Sequence[LogTables], seen: Mapping[int, int]
) -> tuple[dict[int, Ints], Ints]:
    """For each variable, the change in its tables by condition, value and parent's value; and the sums as observed."""
    places = {variable: place for place, (variable, _) in enumerate(order)}
    own = {v: np.zeros((len(logs), claim.sizes[v], claim.sizes[rest[0]] if rest else 1), np.int64) for v, rest in order}
    slack = np.zeros(len(logs), dtype=np.int64)
    for scope, flat in zip([*claim.scopes, ()], zip(*logs, strict=True), strict=True):
        table = np.array(flat, dtype=np.int64).reshape(len(logs), *(claim.sizes[v] for v in scope))
        slack += (observed := np.moveaxis(table, 0, -1)[tuple(map(seen.__getitem__, scope))])
        if scope:
            first = min(scope, key=places.__getitem__)
            table = table if first == scope[0] else table.transpose(0, 2, 1)
            own[first] += table.reshape(len(logs), claim.sizes[first], -1) - observed[:, None, None]
    return own, slack


class _Rows:
    """The sums that are followed. A clause of one condition takes each patch at its worst. A longer one is read several
    times, each with the patch at the worst of one mix of its conditions; some condition must hold each time."""

    def __init__(self, clauses: Sequence[Sequence[LogTables]]) -> None:
        self.logs, self.leaders, self.groups = list[LogTables](), list[int](), list[range]()
        for clause in clauses:
            shares = [[k, _MIXES + 1 - k] for k in range(1, _MIXES + 1)] if len(clause) == 2 else [[1] * len(clause)]
            for mix in shares:
                leader = len(self.logs)
                self.logs += [[np.dot(mix, own) for own in zip(*clause, strict=True)]] * (len(clause) > 1)
                self.groups.append(range(len(self.logs), len(self.logs) + len(clause)))
                self.logs += clause
                self.leaders += [leader] * (len(self.logs) - leader)

    def hold(self, sums: Ints) -> NDArray[np.bool_]:
        """Of sums whose last axis is the row."""
        found: NDArray[np.bool_] = np.all(
            [(sums[..., g.start : g.stop] >= 0).any(axis=-1) for g in self.groups], axis=0
        )
        return found


def _patches(claim: Factors, order: Order, rows: _Rows, clock: Clock) -> tuple[dict[int, Patches], Ints] | None:
    """For each top, the patches that do not break the claim by themselves; and the sums as observed."""
    seen = dict(zip(claim.players, claim.observed, strict=True))
    (own, slack), found, total = _tables(claim, order, rows.logs, seen), dict[int, Patches](), 0
    most = min(_MOST, _PER_CELL * sum(table.size for table in own.values()))
    for variable, rest in order:
        clock.check()
        masks, sums = [1 << variable], np.zeros((1, len(slack), claim.sizes[variable]), dtype=np.int64)
        for child in (v for v, above in order if above == (variable,)):
            ways = np.concatenate([own[child][None, :, seen[child]], found[child].changes])
            if len(sums) * len(ways) * len(slack) > 200 * _MOST:
                return None
            one, other = np.nonzero(rows.hold(sums[:, None, :, seen[variable]] + ways[:, :, seen[variable]] + slack))
            if total + len(one) > most:
                return None
            joining, sums = [0, *found[child].masks], sums[one] + ways[other]
            masks = [masks[a] | joining[b] for a, b in zip(one.tolist(), other.tolist(), strict=True)]
        joint = sums[..., None] + own[variable]
        changes = np.take_along_axis(joint, joint.argmin(axis=2, keepdims=True)[:, rows.leaders], axis=2)[:, :, 0]
        kept = np.flatnonzero(rows.hold(changes[..., seen[rest[0]] if rest else 0] + slack))
        found[variable], total = Patches([masks[k] for k in kept.tolist()], changes[kept]), total + len(kept)
    return {
        v: p._replace(changes=p.changes[..., seen[rest[0]] if rest else 0])
        for (v, rest), p in zip(order, found.values(), strict=True)
    }, slack


def require_affordable(
    program: Program, claim: Factors, order: Order, clauses: Sequence[Sequence[LogTables]], fixed: Mapping[int, int]
) -> bool:
    """What every winner meets, given each variable's selector. False, with nothing written, if this is no forest or
    the patches are too many."""
    if claim.open or not order or any(len(rest) > 1 for _, rest in order):
        return False
    if (listed := _patches(claim, order, rows := _Rows(clauses), program.clock)) is None:
        return False
    (found, slack), backend, literals = listed, program.backend, list[int]()
    holding: dict[int, list[int]] = {variable: [] for variable in found}
    for variable, rest in order:
        literals += (chosen := program.variables(len(found[variable].masks)))
        for literal, mask in zip(chosen, found[variable].masks, strict=True):
            for member in members(mask):
                holding[member].append(literal)
        if rest:
            backend.mixed([(literal, -1) for literal in chosen], [(fixed[rest[0]], 1)], 0)
    for variable, own in holding.items():
        program.clause([fixed[variable], *own])
        backend.mixed([(literal, -1) for literal in own], [(-fixed[variable], 1)], 0)
    changes = np.concatenate([patches.changes for patches in found.values()])
    for group in rows.groups:
        program.clause(guards := program.variables(len(group)))
        for guard, row in zip(guards, group, strict=True):
            shift = max(0, int(np.abs(changes[:, row]).sum() + abs(slack[row])).bit_length() - backend.bits(1) - 4)
            weights, need = (-(-changes[:, row] >> shift)).tolist(), -(int(slack[row]) >> shift)
            excuse = need - sum(sorted(min(0, weight) for weight in weights)[: len(order)])
            backend.mixed([*zip(literals, weights, strict=True)], [(-guard, excuse)] * (excuse > 0), need)
    return True
