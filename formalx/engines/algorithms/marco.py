"""All primes, by MARCO (Liffiton, Previti, Malik and Marques-Silva, "Fast, flexible MUS enumeration", 2016).

A solver proposes a set that meets every known contrast and holds no known prime. If the set wins, deletion finds a new
prime inside it. If it loses, deletion finds a new contrast outside it. Either way it is ruled out. When no set is left,
every prime and every contrast is known.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from formalx.core.clock import Clock
from formalx.engines.algorithms.hitting_sets import SolverCandidates
from formalx.games.masks import members
from formalx.games.oracle import Oracle


def _in_any_order(oracle: Oracle, sets: SolverCandidates, clock: Clock) -> Iterator[int]:
    """Large sets are proposed, as they mostly win, and so give a prime at once."""
    sets.prefer_large()
    for mask in sets.within(len(sets.costs), clock):
        if (prime := oracle.prime_inside(mask, clock)) is None:
            sets.meet(oracle.contrast_outside(mask, clock) or 0)
        else:
            yield prime
            sets.exclude(prime)


def _by_size(oracle: Oracle, sets: SolverCandidates, size: int, clock: Clock) -> Iterator[int]:
    """All smaller primes are excluded by the time that a size is reached, so each winner of that size is a prime."""

    def winners(limit: int) -> Iterator[int]:
        for mask in sets.within(limit, clock):
            if (contrast := oracle.contrast_outside(mask, clock)) is None:
                yield mask
            else:
                sets.meet(contrast)

    while True:
        for prime in winners(size):
            yield prime
            sets.exclude(prime)
        if next(winners(len(sets.costs)), None) is None:
            return
        size += 1


def never_held(oracle: Oracle, sets: SolverCandidates, players: int, clock: Clock) -> int:
    """Those of some players that are in no prime. The list stops once each has been in a prime or a contrast, and
    deletion favours those that have not."""
    sets.prefer_large()
    for mask in sets.within(len(sets.costs), clock):
        order = members(oracle.everyone & ~players) + members(players)
        if (found := oracle.prime_inside(mask, clock, order)) is None:
            sets.meet(found := oracle.contrast_outside(mask, clock, order) or 0)
        else:
            sets.exclude(found)
        if not (players := players & ~found):
            break
    return players


def marco(oracle: Oracle, sets: SolverCandidates, known: Sequence[int], by_size: bool, clock: Clock) -> Iterator[int]:
    """Every prime but the `known`. By size, the first of those must be a smallest."""
    for prime in known:
        sets.exclude(prime)
    return _by_size(oracle, sets, known[0].bit_count(), clock) if by_size else _in_any_order(oracle, sets, clock)
