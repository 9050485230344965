"""The `elimination` engine: the algorithms over variable elimination, with two short cuts of its own.

Few players get a table of all their coalitions. Otherwise a cheapest set comes from Pareto fronts, where those stay
short. The general algorithms answer the rest.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from heapq import heappop, heappush
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from formalx.engines.algorithms.engine import SWAPS, OracleEngine
from formalx.engines.base import FEW, Engine, Family, Known, Objective, least_in
from formalx.engines.elimination.table import least_by_coalition, table_cells
from formalx.games import subsets
from formalx.games.factors import Factors
from formalx.games.masks import Block, flags_of, members, pack, unpack
from formalx.games.oracle import Oracle
from formalx.games.simple import Form, SimpleGame
from formalx.oracles.factors.schedule import Unsettled
from formalx.oracles.factors.search import FactorSearch
from formalx.solvers import backend_named

_TABLE = 2**25
"""Floats in one step of the table of all coalitions."""
_CLOSE_CALLS = 4096
"""Close calls in that table, past which a search is quicker."""
_ONE_BY_ONE = 200
"""Primes that are found one by one before the table is made for the rest."""
_BRANCHED = 500
"""Searches for the next smallest primes, before MARCO lists the rest."""
_CONTEXTS, _FIRST_SWAPS = 100, 200
"""Nodes in the search for a player's context, and the swaps that are tried at one whose context is still open."""


class Elimination(OracleEngine):
    few_players = FEW

    def oracle_of(self, game: SimpleGame) -> Oracle:
        self._dual = game is not self.game
        if (factors := game.description(Factors, self.clock)) is None:
            self.refuse("serves networks and naive credal models only, and no long `given` formula")
        self.search = FactorSearch(factors, self.clock)
        self._players = {variable: player for player, variable in enumerate(factors.players)}
        return self.search

    def join(self, plan: Engine) -> None:
        """On a naive model it keeps its own searches, and a solver breaks the clauses that take too many boxes."""
        if self.game.form is not Form.NAIVE:
            return super().join(plan)
        from formalx.oracles.cells import CellAdversary

        claim = self.search.claim
        adversary = cache(lambda: CellAdversary(claim, backend_named("milp")))
        self.search.helper = lambda number, mask, clock: adversary().completion(number, claim.sides(mask), clock)

    @cached_property
    def table(self) -> Block | None:
        """Every prime, by size, from a table of all coalitions. None where that is too large or does not decide."""
        groups, players = self.search.groups, self._players
        if not 0 < self.width <= self.narrow or not all(group.alone for group in groups):
            return None
        if any(table_cells(group.schedule, players) > _TABLE for group in groups):
            return None
        sure, maybe = np.ones((2, *[2] * self.width), dtype=bool)
        for group in groups:
            for row in range(len(group.literals)):
                least = least_by_coalition(group.schedule, row, players, self.search.seen, self.clock)
                sure &= least > group.error
                maybe &= least >= -group.error
        if len(close := np.flatnonzero(sure != maybe)) > _CLOSE_CALLS:
            return None
        winning: NDArray[np.bool_] = sure.ravel()
        winning[close] = [self.search.wins_mask(mask, self.clock) for mask in close.tolist()]
        primes = subsets.minimal(~winning[::-1] if self._dual else winning).astype(np.uint64)
        return primes[np.argsort(np.bitwise_count(primes), kind="stable"), None]

    def _from_table(self, table: Block, objective: Objective) -> int | None:
        wanted = np.uint64(0 if objective.containing is None else 1 << objective.containing)
        table = table[(table[:, 0] & np.uint64(objective.without) == 0) & (table[:, 0] & wanted == wanted)]
        if objective.costs and len(table):
            costs = np.array(objective.costs, dtype=object if sum(objective.costs) >> 62 else np.int64)
            table = table[[np.einsum("ij,j", flags_of(table, self.width), costs).argmin()]]
        return int(table[0, 0]) if len(table) else None

    def _from_fronts(self, objective: Objective) -> int | None:
        """The fronts read only the clauses of one literal. Raises `Unsettled` where that does not give the answer."""
        from formalx.engines.elimination.cheapest import Cheapest

        groups = self.search.groups
        if (
            not groups
            or not groups[0].alone
            or (self._dual and not groups[-1].alone)
            or sum(objective.costs or ()) >> 40
        ):
            raise Unsettled
        cheapest = Cheapest(self.search.seen, self._players, objective, self._dual, self.clock)
        if not self.settings.short_cuts:
            cheapest.unpriced = 0
        if self._dual:
            found = [cheapest(g.schedule.only([row]), g.error) for g in groups for row in range(len(g.literals))]
        else:
            found = [cheapest(groups[0].schedule, groups[0].error)]
        best = min((mask for mask in found if mask is not None), key=objective.cost, default=None)
        if best is not None and not self.wins(best):
            raise Unsettled
        return best

    def _searched(self, objective: Objective) -> int | None:
        if objective.containing is None and self.width > self.few:
            with suppress(Unsettled):
                return self._from_fronts(objective)
        if self.table is not None:
            return self._from_table(self.table, objective)
        return super()._searched(objective)

    def _near_cheapest(self, objective: Objective, player: int) -> int | None:
        """What a player adds to a condition depends only on its *context*: the free players that are joined to it, and
        the fixed ones around those. In many contexts it adds nothing, and then no swap elsewhere makes a winner need
        it. So this branches on the players next to the context, always at the node with the cheapest winner."""
        if self._dual or not all(group.alone for group in self.search.groups):
            return super()._near_cheapest(objective, player)
        waiting = [(0, 0, 1 << player, 1 << player)]  # a bound, its winner if that is known, the fixed and the freed
        unsettled = math.inf  # the least bound of a context in which the swaps found nothing
        for _ in range(_CONTEXTS):
            if not waiting or waiting[0][0] > unsettled:
                break
            bound, winner, taken, freed = heappop(waiting)
            own = replace(objective, without=objective.without | freed ^ 1 << player)
            undecided = members(self.search.bordering(freed) & ~taken)
            if not undecided and not self.search.gains_from(player, freed, self.clock):
                continue
            if not winner:
                if found := self._cheapest_with(own, taken):
                    heappush(waiting, (objective.cost(found), found, taken, freed))
            elif found := self._needing(own, winner, taken, player, _FIRST_SWAPS if undecided else SWAPS):
                return found
            elif undecided:
                bit = 1 << undecided[0]
                heappush(waiting, (bound, winner if winner & bit else 0, taken | bit, freed))
                heappush(waiting, (bound, 0 if winner & bit else winner, taken, freed | bit))
            else:
                unsettled = bound
        return None

    def _first(self, by_size: bool) -> Iterator[int]:
        """No prime holds another, so the next smallest lacks some member of each one before it. It is therefore found
        by a search for a smallest prime without those members, and every choice of them is tried, smallest first."""
        if not by_size or self.width <= self.narrow:
            yield from super()._first(by_size)
            return
        waiting, given, tried = [(0, True, 0, 0)], set[int](), set[int]()
        while waiting and len(tried) < _BRANCHED:
            size, unsolved, without, prime = heappop(waiting)
            if not unsolved:
                yield from {prime} - given
                given.add(prime)
                for player in members(prime):
                    heappush(waiting, (size, True, without | 1 << player, 0))
            elif without not in tried:
                tried.add(without)
                try:
                    found = self._from_fronts(Objective(without=without))
                except Unsettled:
                    yield from () if given else super()._first(by_size)
                    return
                if found is not None:
                    heappush(waiting, (found.bit_count(), False, without, found))

    def least_primes(self, known: Known) -> list[int | None]:
        return super().least_primes(known) if self.table is None else least_in([self.table], self.width)

    @cached_property
    def primes(self) -> Family:
        return _Primes(self)


class _Primes(Family):
    engine: Elimination

    def masks(self, by_size: bool) -> Iterator[int]:
        """The first come at once, without the table."""
        engine, known = self.engine, []
        listed = engine.listed(by_size)
        for prime in islice(listed, 1 if by_size or self.width <= 16 else _ONE_BY_ONE):
            known.append(prime)
            yield prime
        if engine.table is None:
            yield from listed
            return
        rest = engine.table[~np.isin(engine.table[:, 0], pack(known, self.width))]
        for start in range(0, len(rest), 4096):
            self.clock.check()
            yield from unpack(rest[start : start + 4096])

    def _counted_blocks(self, size: int | None = None) -> Iterator[Block]:
        if (table := self.engine.table) is None:
            return super()._counted_blocks(size)
        return iter([table if size is None else table[np.bitwise_count(table[:, 0]) <= size]])
