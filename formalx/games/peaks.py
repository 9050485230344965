"""The greatest sum of the weights of the sets that lie inside a coalition, as far as it takes no solver.

That is the maximum of a pseudo-Boolean polynomial, which is NP-hard. But a player whose joining always gains is in
every best coalition, and one whose joining never gains is in no minimal one. Settling those settles any polynomial
of degree one, and splits many others into small independent parts (Boros and Hammer, "Pseudo-Boolean optimization",
2002).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from formalx.core import limits
from formalx.errors import Unsupported
from formalx.games.masks import mask_of, members
from formalx.games.terms import sums_over_subsets

Weights = Mapping[int, int]
"""By set of players."""


class Peak(NamedTuple):
    """A minimal coalition at which a sum is greatest, and that sum."""

    value: int
    coalition: int

    def beside(self, other: Peak) -> Peak:
        """For two sums that share no player."""
        return Peak(self.value + other.value, self.coalition | other.coalition)


class Bounds(NamedTuple):
    """The best coalition found so far, and a number that no coalition's sum is above."""

    best: Peak
    most: int


def value_at(weights: Weights, coalition: int) -> int:
    outside = ~coalition
    return sum(weight for mask, weight in weights.items() if not mask & outside)


def gains_of(weights: Weights, width: int) -> list[dict[int, int]]:
    """For each player, the weights of the sets that hold it, by their other members."""
    gains: list[dict[int, int]] = [{} for _ in range(width)]
    for mask, weight in weights.items():
        for player in members(mask):
            gains[player][mask ^ 1 << player] = weight
    return gains


def _forced(weights: Weights) -> tuple[int, int]:
    """The players whose joining always gains, and those whose joining never does."""
    least, most = defaultdict[int, int](int), defaultdict[int, int](int)
    for mask, weight in weights.items():
        alone, rest = not mask & mask - 1, mask
        while rest:
            rest ^= (player := rest & -rest)
            least[player] += weight if alone or weight < 0 else 0
            most[player] += weight if alone or weight > 0 else 0
    return sum(player for player in least if least[player] > 0), sum(player for player in most if most[player] <= 0)


def _parts(weights: Weights) -> list[dict[int, int]]:
    spans: list[int] = []
    latest = 0
    for mask in weights:
        if mask & latest != mask:
            latest = mask | sum(span for span in spans if span & mask)
            spans = [*(span for span in spans if not span & mask), latest]
    return [{mask: weight for mask, weight in weights.items() if mask & span} for span in spans]


def split(weights: Weights) -> tuple[Peak, list[dict[int, int]]]:
    """The peak of the constant and of the independent parts that have no negative weight, and the other parts."""
    peak, hard = Peak(weights.get(0, 0), 0), []
    for part in _parts(weights):
        if min(part.values()) > 0:
            peak = peak.beside(Peak(sum(part.values()), players_in(part)))
        else:
            hard.append(part)
    return peak, hard


def settled(weights: Weights) -> tuple[Peak, list[dict[int, int]]]:
    """What the closed form settles, and the independent parts that are left."""
    joined = 0
    while True:
        taken, barred = _forced(weights)
        left = defaultdict[int, int](int)
        for mask, weight in weights.items():
            left[mask & ~taken] += 0 if mask & barred else weight
        joined, weights = joined | taken, {mask: weight for mask, weight in left.items() if weight}
        if not taken | barred:
            peak, hard = split(weights)
            return peak.beside(Peak(0, joined)), hard


def players_in(sets: Iterable[int]) -> int:
    players = 0
    for mask in sets:
        players |= mask
    return players


def by_table(weights: Weights) -> Peak:
    players = members(players_in(weights))
    places = {player: place for place, player in enumerate(players)}
    moved = {mask_of(map(places.__getitem__, members(mask))): weight for mask, weight in weights.items()}
    best = int(np.argmax(table := sums_over_subsets(moved, len(players))))  # the first holds no other
    return Peak(int(table[best]), mask_of(players[place] for place in members(best)))


def is_monotone(mobius: Weights, width: int) -> bool:
    """Whether no player's joining ever loses."""
    for gains in gains_of(mobius, width):
        peak, hard = settled({mask: -weight for mask, weight in gains.items()})
        small = [part for part in hard if players_in(part).bit_count() <= limits.TABULATED_PLAYERS]
        if peak.value + sum(by_table(part).value for part in small) > 0:
            return False
        if len(small) < len(hard):
            raise Unsupported(
                f"whether this game is monotone rests on more than {limits.TABULATED_PLAYERS} players at once"
            )
    return True
