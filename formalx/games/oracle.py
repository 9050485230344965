"""Oracles, which say whether a coalition wins, and deletion, which finds a minimal set with any of them.

Deletion takes a set that has some monotone property, and drops each member in turn unless the property is then lost.
The set always keeps the property, and a member that was needed once stays needed as the set shrinks, so the result is
minimal (Bakker, Dikker, Tempelman and Wognum, IJCAI 1993). On winning sets it gives a prime, which for a claim is an
abductive explanation. In the dual game it gives a contrast, a minimal set that every winner meets.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.games.masks import Block, members
from formalx.games.threshold import Sum


def deletion(mask: int, order: Iterable[int], core: Callable[[int], int | None]) -> int:
    """A minimal set inside one that has the property, trying to drop the players in this order.

    `core` gives None for a set that lacks the property. Otherwise it gives that set, or a subset that has it too.
    """
    for player in order:
        if mask >> player & 1 and (smaller := core(mask ^ 1 << player)) is not None:
            mask = smaller
    return mask


def shrunk(mask: int, wins: Callable[[int], bool], order: Iterable[int] | None = None) -> int:
    """A prime inside a winning coalition. By default, the last player is the first to be dropped."""
    return deletion(
        mask, reversed(members(mask)) if order is None else order, lambda rest: rest if wins(rest) else None
    )


class Oracle(ABC):
    """It answers for a monotone game, in bit masks. Only `wins_mask` is required; the rest may be made faster."""

    everyone: int
    """The mask of all the players."""

    has_inequalities = False

    @abstractmethod
    def wins_mask(self, mask: int, clock: Clock) -> bool:
        """Whether the coalition with this bit mask wins."""

    def losing_cover(self, mask: int, clock: Clock) -> int | None:
        """A losing coalition that holds this one, such as the players that a counterexample agrees with. None if this
        one wins."""
        return None if self.wins_mask(mask, clock) else mask

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        """A prime inside a coalition, by dropping its players in this order. None if the coalition loses."""

        def wins(coalition: int) -> bool:
            clock.check()
            return self.wins_mask(coalition, clock)

        return shrunk(mask, wins, order) if wins(mask) else None

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        """A contrast among the other players, by adding them to the coalition in this order. None if it wins."""

        def core(outside: int) -> int | None:
            clock.check()
            cover = self.losing_cover(self.everyone & ~outside, clock)
            return None if cover is None else self.everyone & ~cover

        found = core(self.everyone & ~mask)
        return None if found is None else deletion(found, members(found) if order is None else order, core)

    def changes_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        """The same, but the set need only hold a contrast, if that is much quicker to find."""
        return self.contrast_outside(mask, clock, order)

    def inequality(self, sets: Block, room: int, worths: NDArray[np.int64], clock: Clock) -> int:
        """What the latest counterexample asks of a winner that holds the first of two sets and avoids the second: the
        `worths` of its other members, which this fills in, add up to the number returned. It is made tight for winners
        of at most `room` other members. An oracle that `has_inequalities` gives this."""
        raise NotImplementedError

    def disjoint_contrasts(self, clock: Clock) -> Iterator[int]:
        """Contrasts that share no player, until their players win together. A winner holds a member of each."""
        taken = 0
        while contrast := self.contrast_outside(taken, clock):
            yield contrast
            taken |= contrast

    def idle(self, clock: Clock) -> list[int]:
        """Some players that are in no prime, as far as that shows without a search."""
        return []


class Cuts(NamedTuple):
    """Linear inequalities that the contrasts of a game meet, one at a time."""

    against: Callable[[int, Clock], Sum | None]
    """For some players that hold no contrast: an inequality over all the players that these fail, if one is found."""


class Dual(Oracle):
    """A coalition wins when the other players lose. So primes and contrasts change places."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle, self.everyone = oracle, oracle.everyone

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return not self._oracle.wins_mask(self.everyone & ~mask, clock)

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        return self._oracle.contrast_outside(self.everyone & ~mask, clock, order)

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        return self._oracle.prime_inside(self.everyone & ~mask, clock, order)

    def idle(self, clock: Clock) -> list[int]:
        return self._oracle.idle(clock)
