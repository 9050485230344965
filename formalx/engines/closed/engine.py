"""The engine for games that are one inequality."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import numpy as np

from formalx.core.clock import Clock
from formalx.engines.base import Chances, Engine, Family, Known, Objective, Query, digits
from formalx.engines.closed import rounding, sums
from formalx.engines.closed.counting import TABULATED, endings
from formalx.engines.closed.heads import DoubleMajority
from formalx.engines.closed.inequality import inequality_of
from formalx.engines.closed.knapsack import Knapsack
from formalx.engines.closed.listing import Lister
from formalx.engines.closed.power import chance, power
from formalx.errors import Timeout, Unsupported
from formalx.games.masks import Block, mask_of, members, pack, unpack
from formalx.games.simple import SimpleGame

_SOON_LISTED, _SOON_COUNTED = 10**6, 52
"""So many primes are listed, and so many bits of choices are counted, in a moment."""


class Closed(Engine):
    has_short_cuts = True
    tabulated = 16
    """Up to this many players, a table of all coalitions gives their power before numba has loaded."""

    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        inequality = inequality_of(game, clock)
        if inequality is None:
            self.refuse(
                "serves one inequality only: a pair, a two-class prediction, one weighted rule or a double majority"
            )
        self.inequality = inequality
        self.knapsack = inequality.knapsack

    def wins(self, mask: int) -> bool:
        self.clock.check()
        return self.inequality.wins(mask)

    def greedy(self, without: int) -> list[int] | None:
        """The largest gains, until they are enough."""
        order = [player for player in self.knapsack.order if not without >> player & 1]
        size = bisect_left(range(len(order) + 1), True, key=lambda size: self.knapsack.wins(order[:size]))
        if heads := self.inequality.heads:
            size = min(max(size, heads.fewest), heads.enough)
        return order[:size] if size <= len(order) else None

    def smallest(self, objective: Objective) -> int | None:
        if objective.costs is not None or objective.containing is not None:
            self.refuse("does not take costs or a required player, as both are NP-hard; use milp or sat")
        candidates = self.inequality.shortcuts()
        if (greedy := self.greedy(objective.without)) is not None:
            candidates.append(self.inequality.forced | mask_of(greedy))
        return min(filter(objective.allows, candidates), key=int.bit_count, default=None)

    def one(self) -> int | None:
        return self.smallest(Objective()) if self.inequality.heads else super().one()

    def least_primes(self, known: Known) -> list[int | None]:
        self.refuse("does not find null players or sigma01, as both are NP-hard; use milp or sat")

    def easy_primes(self) -> Known:
        """In a double majority, a winner of the least size is a prime. So is a prime of the weighted rule whose size
        leaves the decision to the weights."""
        known, order = self._easy_by_gains(), self.knapsack.order
        if not (heads := self.inequality.heads):
            return known
        found = {player: prime for player, prime in known.items() if (prime or 0).bit_count() < heads.enough}
        heaviest = mask_of(order[: heads.fewest - 1])
        for player in order if heads.fewest else ():
            self.clock.check()
            least = heaviest | 1 << (order[heads.fewest - 1] if heaviest >> player & 1 else player)
            found |= {player: least} if self.inequality.wins(least) else {}
        return found

    def _easy_by_gains(self) -> Known:
        """A prime that holds i needs at least the k heaviest others. If they lose without i, that is one. If they
        win, swapping one of them for a lighter player usually finds k that need i."""
        knapsack, inequality = self.knapsack, self.inequality
        if inequality.alone or inequality.forced or knapsack.wins([]):
            return {}
        (fixed, low, high), order = knapsack.fixed, knapsack.order
        known: dict[int, int | None] = dict.fromkeys({*range(self.width)} - {*order})
        gains, heads = np.array(fixed, dtype=np.int64), [*accumulate((1 << player for player in order), initial=0)]
        for place, player in enumerate(order):
            self.clock.check()
            others = np.delete(gains, place)
            sums = np.concatenate([[0], others.cumsum()])
            if (size := int(np.searchsorted(sums, high - gains[place]))) == len(sums) or (
                size and sums[size - 1] + gains[place] >= low
            ):
                continue
            prime, lighter = heads[size + (size > place)] | 1 << player, -others[size:]
            if sums[size] >= low:
                swaps = np.searchsorted(lighter, sums[size] - others[:size] - low, side="right")
                swaps[swaps == len(lighter)] = -1
                fits = (swaps >= 0) & (sums[size] - others[:size] - np.append(lighter, 0)[swaps] >= high - gains[place])
                if not fits.any():
                    continue
                prime ^= mask_of(
                    order[k + (k >= place)] for k in (int(fits.argmax()), size + int(swaps[fits.argmax()]))
                )
            known[player] = prime
        return known

    def power(self, index: str) -> list[Fraction] | None:
        if self.width <= self.tabulated and self.settings.short_cuts:
            return None
        found = power(self.inequality, index, self.clock)
        return [found.get(player, Fraction()) for player in range(self.width)]

    def chance(self, slopes: bool) -> Chances:
        players = [*self.knapsack.order, *members(self.inequality.alone | self.inequality.forced)]
        if len(chances := {*map(self.game.chance, players)}) != 1:
            self.refuse("finds probabilities only where all players have the same")
        top, found = chance(self.inequality, own := chances.pop(), self.clock)
        return top, {player: (own, slope) for player, slope in found.items()}

    def vetoes(self) -> list[int]:
        """A player is a veto exactly when it blocks alone."""
        dual = self.inequality.dual()
        return [] if dual.wins(0) else [player for player in range(self.width) if dual.wins(1 << player)]

    @cached_property
    def primes(self) -> Family:
        heads = self.inequality.heads
        return DoubleMajority(self, self.knapsack, heads) if heads else ClosedFamily(self)

    def family(self, query: Query) -> Family:
        if isinstance(self.primes, DoubleMajority):
            self.primes.require(query)
        return self.primes


class ClosedFamily(Family):
    def __init__(self, engine: Closed) -> None:
        super().__init__(engine)
        self._closed, self.inequality, self.knapsack = engine, engine.inequality, engine.knapsack

    def _blocks(self, by_size: bool) -> Iterator[Block]:
        forced, greedy = self.inequality.forced, self._closed.greedy(0)
        shortcuts = self.inequality.shortcuts()
        if greedy == []:
            yield pack(sorted([*shortcuts, forced], key=int.bit_count), self.width)
            return
        yield pack(shortcuts, self.width)
        if greedy is not None:
            lister = Lister(self.knapsack, self.width, forced, self.clock)
            yield from lister.by_size(len(greedy)) if by_size else lister.blocks()

    def blocks(self, by_size: bool) -> Iterator[Block]:
        return (block for block in self._blocks(by_size) if len(block))

    @property
    def _plain(self) -> bool:
        """Whether the knapsack is so one-sided that the primes are just a few."""
        return self.knapsack.wins([]) or not self.knapsack.wins(range(self.width))

    def _by_sums(self, base: int) -> bool:
        return sums.suits(self.knapsack, base, TABULATED[base > 0])

    def _of_knapsack(self, base: int) -> int:
        if self._by_sums(base):
            return sums.count_primes(sums.Table(self.knapsack, base, self.clock))
        return sum(map(sum, endings(self.knapsack, base, self.clock)))

    def _packed(self, base: int) -> int:
        own = self._of_knapsack(base) << base * self.inequality.forced.bit_count()
        return own + sum(1 << base * prime.bit_count() for prime in self.inequality.shortcuts())

    def count(self) -> int:
        return super().count() if self._plain else self._packed(0)

    def count_by_size(self, most: int | None = None) -> dict[int, int]:
        if self._plain:
            return super().count_by_size(most)
        if most is not None:  # a few small primes are listed sooner than all are counted
            limit, self.engine.most_counted = self.engine.most_counted, _SOON_LISTED
            try:
                with suppress(Unsupported):
                    return super().count_by_size(most)
            finally:
                self.engine.most_counted = limit
        counts = digits(self._packed(self.width + 1), self.width + 1)
        return {size: count for size, count in counts.items() if most is None or size <= most}

    def rough_bounds(self, clock: Clock, apart: Fraction = Fraction(1, 1000)) -> tuple[int, int]:
        if self._plain:
            return super().rough_bounds(clock)
        extra, (low, high) = len(self.inequality.shortcuts()), (1, math.comb(self.width, self.width // 2))
        with suppress(Timeout):
            for found in rounding.bounds(self.knapsack, clock):
                low, high = max(low, found[0]), min(high, found[1])
                if high - low <= apart * low:
                    break
        return low + extra, high + extra

    def at_least(self, clock: Clock) -> int:
        return self.rough_bounds(clock, Fraction(1, 2))[0]

    def bounds(self) -> tuple[int, int]:
        """A first look says whether counting is worth a try, and stands if the time runs out."""
        if self._plain:
            return super().bounds()
        soon, summed = self.knapsack.bits <= _SOON_COUNTED, self._by_sums(0)
        first = self.rough_bounds(self.clock, Fraction(1, 10) if summed and not soon else Fraction(2**self.width))
        if soon or summed or first[1] < 2**40:
            with suppress(Unsupported, Timeout):
                return (count := self.count()), count
        low, high = self.rough_bounds(self.clock)
        return max(low, first[0]), min(high, first[1])

    def sample(self, size: int, random: np.random.Generator) -> list[int]:
        if self._plain:
            return super().sample(size, random)
        lister, drawn = Lister(self.knapsack, self.width, self.inequality.forced, self.clock), list[int]()
        blocks = rounding.draws(
            self.knapsack, lister, pack(self.inequality.shortcuts(), self.width), random, self.clock
        )
        while len(drawn) < size:
            drawn += unpack(next(blocks)[: size - len(drawn)])
        return drawn

    def _soon_listed(self, count: int) -> bool:
        return self._plain or (count <= _SOON_LISTED and not sums.suits(self.knapsack, self.width + 1, math.inf))

    def occurrences(self) -> tuple[int, list[int]]:
        if self._soon_listed(count := self.count()):
            return super().occurrences()
        return count, self._holding(0)

    def occurrences_by_size(self) -> list[dict[int, int]]:
        if self._soon_listed(self.count()):
            return super().occurrences_by_size()
        return [digits(number, self.width + 1) for number in self._holding(self.width + 1)]

    def _by_groups(self, base: int) -> Iterator[int]:
        """For each group of symmetric players, the number of primes that hold a given one of them.

        Either that player is the one lightest member. Or the other members are a prime of the knapsack that is left
        once the player is taken, and the lightest of them is no heavier than the player."""
        knapsack = self.knapsack
        for group, own in zip(knapsack.symmetric, endings(knapsack, base, self.clock), strict=True):
            gain, count = knapsack.gains[group[0]], own[0] // len(group)
            others = {player: g for player, g in knapsack.gains.items() if player != group[0]}
            rest = Knapsack(others, knapsack.lacking(gain), knapsack.strict, knapsack.ratios)
            if not rest.wins([]):
                pairs = zip(rest.symmetric, endings(rest, base, self.clock), strict=True)
                count += sum(sum(counts) for symmetric, counts in pairs if others[symmetric[0]] <= gain) << base
            yield count

    def _holding(self, base: int) -> list[int]:
        knapsack, forced, held = self.knapsack, self.inequality.forced, [0] * self.width
        summed = self._by_sums(base)
        counts = sums.primes_holding(sums.Table(knapsack, base, self.clock)) if summed else self._by_groups(base)
        groups = [*zip(knapsack.symmetric, counts, strict=True)]
        for group, count in groups + ([(members(forced), self._of_knapsack(base))] if forced else []):
            for player in group:
                held[player] = count << base * forced.bit_count()
        for prime in self.inequality.shortcuts():
            for player in members(prime):
                held[player] += 1 << base * prime.bit_count()
        return held
