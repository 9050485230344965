"""Shapley and Banzhaf power in one inequality, from its losing sets by size.

A polynomial counts sets by size, and is held as one number with a digit of `base` bits for each.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import digits
from formalx.engines.closed import sums
from formalx.engines.closed.counting import packed
from formalx.engines.closed.inequality import Inequality
from formalx.engines.closed.knapsack import Knapsack
from formalx.errors import Unsupported
from formalx.games.masks import members

_STREAMED = 44
"""Up to so many bits of choices, streaming the sums is quicker than a long table of them."""


def _losers(knapsack: Knapsack, base: int, clock: Clock) -> tuple[int, list[int]]:
    streamed = len(knapsack.order) <= limits.STREAMED_PLAYERS
    if sums.suits(knapsack, base, _STREAMED * streamed):
        return sums.losers(knapsack, base, clock)
    if knapsack.wins([]) or not knapsack.order:
        return int(not knapsack.wins([])), [0] * len(knapsack.symmetric)
    if not streamed:
        raise Unsupported(
            f"the closed engine finds the power of at most {limits.STREAMED_PLAYERS} players, unless their weights "
            "are small whole numbers"
        )
    from formalx.engines.closed.stream import Stream

    counts, held = Stream(knapsack, True, clock).holding()
    return packed(counts, base), [packed(own, base) for own in held]


def power(inequality: Inequality, index: str, clock: Clock) -> dict[int, Fraction]:
    """The power of each player that has some. Banzhaf's needs no sizes, and so has a base of 0."""
    knapsack, alone, forced = inequality.knapsack, members(inequality.alone), members(inequality.forced)
    count = len(knapsack.order) + len(alone) + len(forced)
    x = 1 << (base := count + 1 if index == "shapley" else 0)
    (losing, held), every, decisive = _losers(knapsack, base, clock), (1 + x) ** len(knapsack.order), dict[int, int]()
    for group, inside in zip(knapsack.symmetric, held, strict=True):
        decisive |= dict.fromkeys(group, (losing - inside - (inside >> base)) * x ** len(forced))
    if inequality.alone_suffices:
        for_alone, for_forced = every * (1 + x) ** len(forced) - (every - losing) * x ** len(forced), every - losing
    else:
        for_alone, for_forced = losing * x ** len(forced), every * (1 + x) ** len(alone) - losing
    decisive |= dict.fromkeys(alone, for_alone) | {i: for_forced * x ** (len(forced) - 1) for i in forced}

    @cache
    def share(sets: int) -> Fraction:
        if not base:
            return Fraction(sets, 2 ** (count - 1))
        return sum((Fraction(n, count * math.comb(count - 1, k)) for k, n in digits(sets, base).items()), Fraction())

    return {player: share(sets) for player, sets in decisive.items()}
