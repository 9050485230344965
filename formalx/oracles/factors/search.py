"""The counterexamples to a network's claim, which is a conjunction of clauses over conditions.

A clause of one condition fails somewhere in a box exactly when the least product of its tables does, and one variable
elimination finds that. In a longer clause, the condition that holds can change from point to point. If some weighted
sum of the conditions' logarithms holds throughout a box, then at each point one of them holds. Where no such sum is
found, the box is split.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, combinations, count

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.domains.boxes import Point, box_splitting
from formalx.games.buckets import Exact
from formalx.games.factors import Condition, Factors
from formalx.games.masks import mask_of, members
from formalx.games.oracle import Oracle
from formalx.oracles.factors.idle import idle_players
from formalx.oracles.factors.least import Least
from formalx.oracles.factors.schedule import (
    VARIABLE,
    Schedule,
    Unsettled,
    exact_tables,
    log_tables,
    over_players,
    scheduled,
)

_GRID = 16
_PAIRED = 6
_BOXES = 300
"""In one search, before a helper is asked. It halves each time."""


def _mixes(literals: int) -> NDArray[np.float64]:
    """Shares of the literals: each alone, and then together."""
    alone = np.eye(literals)
    if literals == 2:
        return np.vstack([alone, [[k / _GRID, 1 - k / _GRID] for k in range(1, _GRID)]])
    pairs = [(a + b) / 2 for a, b in combinations(alone, 2)] if literals <= _PAIRED else []
    return np.vstack([alone, *pairs, alone.mean(axis=0), (alone + alone.mean(axis=0)) / 2])


class Group:
    """Literals that are eliminated together: those of one clause, or those that each stand `alone`."""

    def __init__(self, claim: Factors, literals: Sequence[Condition], alone: bool, clock: Clock) -> None:
        self._claim, self.literals, self.alone = claim, literals, alone
        self._fill, self._exact = not alone or literals[0].some, dict[int, Schedule]()
        each = []
        for literal in literals:
            clock.check()
            each.append(over_players(claim, literal, log_tables(literal), self._fill, clock))
        tables = [(own[0][0], np.concatenate([array for _, array in own])) for own in zip(*each, strict=True)]
        self.mixes = np.eye(0) if alone else _mixes(len(literals))
        self.error = 2 * max(literal.logs.error for literal in literals)
        self.schedule = scheduled(
            tables if alone else [(s, np.tensordot(self.mixes, t, 1)) for s, t in tables], claim.sizes
        )
        self.variables: list[int] = self.schedule.steps[:-1, VARIABLE].tolist()

    def exact(self, row: int, clock: Clock) -> Schedule:
        if row not in self._exact:
            literal = self.literals[row]
            tables = over_players(self._claim, literal, exact_tables(literal), self._fill, clock)
            self._exact[row] = scheduled(tables, self._claim.sizes)
        return self._exact[row]


class _Judge:
    """A group at work for one search. Logarithms answer first, and fractions wherever those leave a doubt."""

    def __init__(self, group: Group) -> None:
        self.group, self.least, self._exact = group, Least(group.schedule), dict[int, Least]()

    def exact(self, row: int, clock: Clock) -> Least:
        return self._exact.get(row) or self._exact.setdefault(row, Least(self.group.exact(row, clock)))

    def failing(self, row: int, box: int, value: float, clock: Clock) -> Least | None:
        """If a literal fails somewhere in the box: what can say where, in its first row if that is exact."""
        if abs(value) > self.group.error:
            return self.least if value < 0 else None
        (least,) = (exact := self.exact(row, clock))(box, clock)
        return exact if least < Exact() or (least == Exact() and self.group.literals[row].strict) else None


def _groups(claim: Factors, clock: Clock) -> Iterator[Group]:
    lone = [clause[0] for clause in claim.clauses if len(clause) == 1]
    wanted = [(tuple(x for x in lone if (x.some and bool(claim.open)) == late), True) for late in (False, True)]
    wanted += [((*clause,), False) for clause in claim.clauses if len(clause) > 1]
    if len(claim.compiled) > 500:
        claim.compiled.clear()
    for key in (key for key in wanted if key[0]):
        group = claim.compiled[key] = claim.compiled.get(key) or Group(claim, *key, clock)
        yield group


class FactorSearch(Oracle):
    helper: Callable[[int, int, Clock], Point | None] | None = None
    """Another way to break a numbered clause at a coalition, once the boxes grow many. All variables are players."""

    def __init__(self, claim: Factors, clock: Clock) -> None:
        self.claim, self._starts = claim, [*accumulate(claim.sizes, initial=0)]
        self.seen, self._others = [0] * len(claim.sizes), []
        for variable, value in zip(claim.players, claim.observed, strict=True):
            self.seen[variable] = value
            self._others.append(((1 << claim.sizes[variable]) - 1 ^ 1 << value) << self._starts[variable])
        self.groups, self._patience = [*_groups(claim, clock)], _BOXES
        self._judges, self.everyone = [*map(_Judge, self.groups)], (1 << len(claim.players)) - 1
        self._latest = 0, (1 << self._starts[-1]) - 1
        """The coalition that was asked about last, and its box. Deletion asks next about one that differs little."""

    def _bits(self, variable: int, values: Sequence[int]) -> int:
        return mask_of(values) << self._starts[variable]

    def _box(self, mask: int) -> int:
        latest, box = self._latest
        for player in members(mask ^ latest):
            box ^= self._others[player]
        self._latest = mask, box
        return box

    def _split(self, judge: _Judge, whole: int, clock: Clock) -> list[int] | None:
        """A point of a box at which every literal of a clause fails."""
        least, group, visited = judge.least, judge.group, count()

        def all_fail(box: int, values: Sequence[float]) -> bool:
            return all(judge.failing(k, box, values[k], clock) for k in range(len(group.literals)))

        def decide(box: int) -> tuple[list[int] | None, Sequence[int]]:
            if self.helper and next(visited) >= self._patience:
                raise Unsettled
            values = least(box, clock)
            if max(values) > group.error or not all_fail(box, values):
                return None, ()
            point = least.where(best := values.index(max(values)), self.seen, clock)
            single = sum(1 << start + value for start, value in zip(self._starts, point, strict=False))
            if all_fail(single, there := least(single, clock)):
                return point, ()
            shares = group.mixes[:, np.argmax(there[: len(group.literals)])]
            leaning = np.where(shares > shares[best], least(box, clock), -np.inf)
            other = least.where(int(leaning.argmax()), self.seen, clock)
            sides = {v: box & (1 << self._starts[v + 1]) - (1 << self._starts[v]) for v in reversed(group.variables)}
            free = [v for v, side in sides.items() if side & side - 1]
            side = sides[next((v for v in free if other[v] != point[v]), free[0])]
            return None, [box ^ side & single, box ^ side & ~single]

        with suppress(Unsettled):
            return next(box_splitting(whole, decide, clock), None)
        assert self.helper is not None
        self._patience = self._patience // 2 + 2
        mask = mask_of(i for i, others in enumerate(self._others) if not whole & others)
        found = self.helper([*map(tuple, self.claim.clauses)].index((*group.literals,)), mask, clock)
        return None if found is None else [*found]

    def _counterexample(self, box: int, clock: Clock, located: bool) -> list[int] | None:
        """Values of all the variables at which the claim fails. Unless `located`, the list may be empty."""
        clock.check()
        for judge in self._judges:
            if not judge.group.alone:
                if (point := self._split(judge, box, clock)) is not None:
                    return point
                continue
            values = judge.least(box, clock)
            while (value := min(values)) <= judge.group.error:
                if least := judge.failing(row := values.index(value), box, value, clock):
                    return least.where(row * (least is judge.least), self.seen, clock) if located else []
                values[row] = math.inf
        return None

    def counterexample_in(self, sides: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        claim, box = self.claim, self._box(0)
        for variable, side in zip(claim.players, sides, strict=True):
            box ^= self._bits(variable, [v for v in range(claim.sizes[variable]) if v not in side])
        if (point := self._counterexample(box, clock, True)) is None:
            return None
        return tuple(
            point[v] if point[v] in side else next(iter(side)) for v, side in zip(claim.players, sides, strict=True)
        )

    @cached_property
    def _order(self) -> list[int]:
        """Neighbours follow one another, so that each elimination shares most with the one before."""
        places = {v: k for k, v in enumerate(self.groups[0].variables)} if self.groups else {}
        return sorted(range(len(self._others)), key=lambda i: places.get(self.claim.players[i], -1))

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self._counterexample(self._box(mask), clock, False) is None

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        return super().prime_inside(mask, clock, self._order if order is None else order)

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        return super().contrast_outside(mask, clock, self._order if order is None else order)

    def bordering(self, freed: int) -> int:
        """The other players that share a table with these, or are joined to them by variables that are no players."""
        claim = self.claim
        reached, hidden = {claim.players[i] for i in members(freed)}, {*range(len(claim.sizes))} - {*claim.players}
        while (
            near := {v for scope in claim.scopes if not reached.isdisjoint(scope) for v in scope}
        ) & hidden - reached:
            reached |= near & hidden
        return mask_of(i for i, variable in enumerate(claim.players) if variable in near) & ~freed

    def gains_from(self, player: int, freed: int, clock: Clock) -> bool:
        """Whether fixing one of the freed players raises the least product of some condition. Each must be a clause."""
        boxes = [self._box(self.everyone & ~freed | own) for own in (0, 1 << player)]
        rows = (judge.exact(row, clock) for judge in self._judges for row in range(len(judge.group.literals)))
        return any(least(boxes[0], clock) != least(boxes[1], clock) for least in rows)

    def idle(self, clock: Clock) -> list[int]:
        return idle_players(self.claim, clock)
