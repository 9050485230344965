"""Shapley and Banzhaf power in one inequality, and its chance of being met, from its losing sets by size.

A polynomial counts sets by size, and is held as one number with a digit of `base` bits for each.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import accumulate
from operator import mul

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.base import digits
from formalx.engines.closed import heads, sums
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
        return sums.losers(sums.Table(knapsack, base, clock))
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


def _swings(inequality: Inequality, sized: bool, clock: Clock) -> tuple[int, int, dict[int, int]]:
    """The base; the sets that win; and for each player that has some power, the losing sets that win with it.

    Unless they are `sized` or heads count, sizes are not told apart, and the base is 0."""
    knapsack, alone, forced = inequality.knapsack, members(inequality.alone), members(inequality.forced)
    count = len(knapsack.order) + len(alone) + len(forced)
    x = 1 << (base := count + 1 if sized or inequality.heads else 0)
    (losing, held), every, decisive = _losers(knapsack, base, clock), (1 + x) ** len(knapsack.order), dict[int, int]()
    if counted := inequality.heads:
        holding = x * (1 + x) ** (count - 1)
        held = [heads.losers(counted, holding, inside, base) for inside in held]
        losing = heads.losers(counted, every, losing, base)
    for group, inside in zip(knapsack.symmetric, held, strict=True):
        decisive |= dict.fromkeys(group, (losing - inside - (inside >> base)) * x ** len(forced))
    if inequality.alone_suffices:
        for_alone, for_forced = every * (1 + x) ** len(forced) - (every - losing) * x ** len(forced), every - losing
    else:
        for_alone, for_forced = losing * x ** len(forced), every * (1 + x) ** len(alone) - losing
    decisive |= dict.fromkeys(alone, for_alone) | {i: for_forced * x ** (len(forced) - 1) for i in forced}
    return base, (1 + x) ** count - for_alone if inequality.alone_suffices else for_forced * x ** len(forced), decisive


def _weighed(counts: Mapping[int, int], weights: list[int], total: int, base: int) -> dict[int, Fraction]:
    """Each count by size as one number, where a set of size k weighs weights[k] / total."""
    by_size = {sets: digits(sets, base) if base else {0: sets} for sets in {*counts.values()}}
    shares = {sets: Fraction(sum(n * weights[k] for k, n in own.items()), total) for sets, own in by_size.items()}
    return {player: shares[sets] for player, sets in counts.items()}


def power(inequality: Inequality, index: str, clock: Clock) -> dict[int, Fraction]:
    """The power of each player that has some."""
    base, _, swings = _swings(inequality, index == "shapley", clock)
    if index != "shapley":
        return _weighed(swings, [2] * len(swings), 2 ** len(swings), base)
    orders = [*accumulate(range(1, len(swings)), mul, initial=1)]
    return _weighed(swings, [*map(mul, orders, orders[::-1])], math.factorial(len(swings)), base)


def chance(inequality: Inequality, each: Fraction, clock: Clock) -> tuple[Fraction, dict[int, Fraction]]:
    """Where each player joins with the same chance: that of winning, and each player's of being decisive."""
    (base, winning, swings), (top, bottom) = _swings(inequality, True, clock), each.as_integer_ratio()

    def among(players: int, counts: Mapping[int, int]) -> dict[int, Fraction]:
        weights = [top**size * (bottom - top) ** (players - size) for size in range(players + 1)]
        return _weighed(counts, weights, bottom**players, base)

    return among(len(swings), {0: winning})[0], among(len(swings) - 1, swings)
