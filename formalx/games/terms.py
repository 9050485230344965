"""A game as a sum of terms, which needs no table and so may have any number of players.

A term is a coefficient times a product of players and negated players: it counts in the coalitions that hold the former
and none of the latter. With no negations, the coefficients are the game's Möbius transform, or Harsanyi dividends
(Grabisch, "Set functions, games and capacities in decision making", 2016).
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.exact import integers
from formalx.core.warming import Warming
from formalx.errors import Unsupported
from formalx.games import subsets
from formalx.games.forests import Ints
from formalx.games.masks import members

Product = tuple[int, int]
"""The players that must be in the coalition, and those that must not, as bit masks."""

Share = Callable[[int, int], Fraction]
"""A player's part of a term in which so many other players have the same sign as it has, and so many have the other. A
negated player gets minus that."""

_DIGIT = 32


def digits_of(numbers: Sequence[int]) -> Ints:
    """A column for each number, of its digits in base 2^32 from the lowest. Only the last may be negative."""
    whole, count = np.array(numbers, dtype=object), max(map(abs, numbers), default=0).bit_length() // _DIGIT + 1
    lower = (whole >> _DIGIT * place & (1 << _DIGIT) - 1 for place in range(count - 1))
    return np.stack([*lower, whole >> _DIGIT * (count - 1)]).astype(np.int64)


def _joined(digits: NDArray[Any]) -> list[int]:
    """The number of each column."""
    numbers, *lower = digits[::-1].tolist()
    for row in lower:
        numbers = [(number << _DIGIT) + digit for number, digit in zip(numbers, row, strict=True)]
    return [*numbers]


@Warming
def _gather(plain: Ints, negated: Ints, literals: Ints, digits: Ints, sums: Ints) -> None:
    """Add each term to `sums` for each of its players. The axes are the counts of its plain and its negated literals,
    whether the player is negated, the digit, and the player."""
    end = 0
    for term in range(len(plain)):
        start, end, own = end, end + plain[term] + negated[term], sums[plain[term], negated[term]]
        for place in range(np.uint64(start), np.uint64(end)):
            side, player = int(literals[place] < 0), np.uint64(max(literals[place], ~literals[place]))
            for digit in range(len(digits)):
                own[side, digit, player] += digits[digit, term]


@lru_cache(256)
def _shares(share: Share, shape: tuple[int, int, int], longest: int) -> tuple[NDArray[Any], int, int]:
    """A player's part of a term, flat over the first three axes of `_gather`. They come as numerators, with their
    denominator and the sum of their magnitudes."""
    parts = []
    for plain, negated, is_negated in np.ndindex(shape):
        alike, opposed, sign = (negated, plain, -1) if is_negated else (plain, negated, 1)
        parts.append(sign * share(alike - 1, opposed) if 0 < alike <= longest - opposed else Fraction(0))
    numerators, unit = integers(parts)
    total = sum(map(abs, numerators))
    return np.array(numerators, np.int64 if total < 2**63 else object), unit, total


def sums_over_subsets(weights: Mapping[int, int], width: int) -> subsets.ByCoalition:
    """For every coalition, the sum of the weights of the sets inside it."""
    table = np.zeros(1 << width, dtype=np.int64 if sum(map(abs, weights.values())) < 2**60 else object)
    table[[*weights]] = [*weights.values()]
    for player in range(width):
        without, within = subsets.halves(table, player)
        within += without
    return table


@dataclass(eq=False)
class Terms:
    plain: Ints
    negated: Ints
    """How many literals of either kind each term has."""
    literals: Ints
    """Those of each term in turn. Player j is j, and its negation is ~j."""
    digits: Ints
    """Of each coefficient, which is to be divided by `scale`. Machine integers add such digits without overflow."""
    scale: int
    _expanded: dict[int, int] | None = field(default=None, init=False)

    @classmethod
    def of(cls, products: Mapping[Product, Fraction]) -> Terms:
        kept = {product: number for product, number in products.items() if number}
        literals = [[*members(held), *(~j for j in members(lacked))] for held, lacked in kept]
        numbers, scale = integers([*kept.values()])
        flat = np.fromiter(chain.from_iterable(literals), np.int64)
        plain, negated = (np.array([product[side].bit_count() for product in kept], np.int64) for side in (0, 1))
        return cls(plain, negated, flat, digits_of(numbers), scale)

    @cached_property
    def products(self) -> dict[Product, int]:
        """The terms, with equal products added together."""
        found, literals = defaultdict[Product, int](int), self.literals.tolist()
        spans = pairwise([0, *(self.plain + self.negated).cumsum().tolist()])
        for (start, end), number in zip(spans, _joined(self.digits), strict=True):
            held = lacked = 0
            for literal in literals[start:end]:
                held, lacked = (held | 1 << literal, lacked) if literal >= 0 else (held, lacked | 1 << ~literal)
            found[held, lacked] += number
        return {product: number for product, number in found.items() if number}

    def worth(self, mask: int) -> Fraction:
        counting = (number for (held, lacked), number in self.products.items() if not (held & ~mask or lacked & mask))
        return Fraction(sum(counting), self.scale)

    def mapped(
        self, change: Callable[[int, int], Product | None], sign: int = 1, constant: Fraction | int = 0
    ) -> Terms:
        """A constant, plus or minus these terms with each product changed, or dropped."""
        found = defaultdict[Product, Fraction](Fraction, {(0, 0): Fraction(constant)})
        for product, number in self.products.items():
            if (changed := change(*product)) is not None:
                found[changed] += Fraction(sign * number, self.scale)
        return Terms.of(found)

    def mobius(self, clock: Clock) -> dict[int, int]:
        """The terms multiplied out, on the same scale. The empty set has the constant."""
        if self._expanded is None:
            if sum(1 << lacked.bit_count() for _, lacked in self.products) > limits.EXPANDED_TERMS:
                raise Unsupported(f"multiplied out, this game is past the limit of {limits.EXPANDED_TERMS:,} terms")
            found = defaultdict[int, int](int)
            for (held, lacked), number in self.products.items():
                clock.check()
                for some in _subsets(lacked):
                    found[held | some] += -number if some.bit_count() % 2 else number
            self._expanded = {mask: number for mask, number in found.items() if number}
        return self._expanded

    def value(self, width: int, share: Share, clock: Clock) -> list[Fraction]:
        """Each player's part of the terms."""
        shape = int(self.plain.max(initial=0)) + 1, int(self.negated.max(initial=0)) + 1, 2
        shares, unit, total = _shares(share, shape, int((self.plain + self.negated).max(initial=0)))
        sums: NDArray[Any] = np.zeros((*shape, len(self.digits), width), np.int64)
        _gather(
            len(self.literals) * len(self.digits), clock, self.plain, self.negated, self.literals, self.digits, sums
        )
        sums = sums.reshape(len(shares), -1)
        if total * int(abs(sums).max(initial=0)) >= 2**63:  # machine integers could overflow
            present = sums.any(axis=1)
            shares, sums = shares[present].astype(object), sums[present].astype(object)
        totals, unit = np.einsum("i,ij", shares, sums), unit * self.scale  # on integers, this is quicker than @
        return [Fraction(number, unit) for number in _joined(totals.reshape(len(self.digits), width))]


def _subsets(mask: int) -> Iterator[int]:
    some = mask
    while some:
        yield some
        some = some - 1 & mask
    yield 0


@cache
def shapley_share(alike: int, opposed: int) -> Fraction:
    """The chance, in a random order, that some players all come before a given one, and some others all after it."""
    return Fraction(1, (alike + opposed + 1) * math.comb(alike + opposed, alike))


@cache
def banzhaf_share(alike: int, opposed: int) -> Fraction:
    return Fraction(1, 1 << alike + opposed)


SHARES = {"shapley": shapley_share, "banzhaf": banzhaf_share}
