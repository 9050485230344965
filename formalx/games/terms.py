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
from functools import cache, cached_property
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


_DIGIT = 32


def digits_of(numbers: Sequence[int]) -> Ints:
    """A row for each number, of its digits in base 2^32 from the lowest. Only the last may be negative."""
    whole, count = np.array(numbers, dtype=object), max(map(abs, numbers), default=0).bit_length() // _DIGIT + 1
    lower = (whole >> _DIGIT * place & (1 << _DIGIT) - 1 for place in range(count - 1))
    return np.stack([*lower, whole >> _DIGIT * (count - 1)], axis=1).astype(np.int64)


def _joined(digits: Ints) -> NDArray[Any]:
    joined: NDArray[Any] = digits.astype(object) @ (1 << _DIGIT * np.arange(digits.shape[-1], dtype=object))
    return joined


@Warming
def _gather(lengths: Ints, literals: Ints, digits: Ints, sums: Ints) -> None:
    """Add each term to `sums` for each of its players, by how many of its literals are plain and how many negated. The
    first axis is 1 where the player itself is negated."""
    end = 0
    for term in range(len(lengths)):
        start, end, negated = end, end + lengths[term], 0
        for place in range(start, end):
            negated += literals[place] < 0
        for place in range(start, end):
            side, player = (1, ~literals[place]) if literals[place] < 0 else (0, literals[place])
            for digit in range(digits.shape[1]):
                sums[side, end - start - negated, negated, player, digit] += digits[term, digit]


def sums_over_subsets(weights: Mapping[int, int], width: int) -> subsets.ByCoalition:
    """For every coalition, the sum of the weights of the sets inside it."""
    table = np.zeros(1 << width, dtype=np.int64 if sum(map(abs, weights.values())) < 2**60 else object)
    table[[*weights]] = [*weights.values()]
    for player in range(width):
        without, within = subsets.halves(table, player)
        within += without
    return table


@dataclass(frozen=True, eq=False)
class Terms:
    lengths: Ints
    """How many literals each term has."""
    literals: Ints
    """Those of each term in turn. Player j is j, and its negation is ~j."""
    digits: Ints
    """Of each coefficient, which is to be divided by `scale`. Machine integers add such digits without overflow."""
    scale: int
    _expanded: list[dict[int, int]] = field(default_factory=list)

    @classmethod
    def of(cls, products: Mapping[Product, Fraction]) -> Terms:
        kept = {product: number for product, number in products.items() if number}
        literals = [[*members(held), *(~j for j in members(lacked))] for held, lacked in kept]
        numbers, scale = integers([*kept.values()])
        flat = np.fromiter(chain.from_iterable(literals), np.int64)
        return cls(np.array([*map(len, literals)], np.int64), flat, digits_of(numbers), scale)

    @cached_property
    def products(self) -> dict[Product, int]:
        """The terms, with equal products added together."""
        found, literals = defaultdict[Product, int](int), self.literals.tolist()
        spans = pairwise([0, *self.lengths.cumsum().tolist()])
        for (start, end), number in zip(spans, _joined(self.digits).tolist(), strict=True):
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
        if not self._expanded:
            if sum(1 << lacked.bit_count() for _, lacked in self.products) > limits.EXPANDED_TERMS:
                raise Unsupported(f"multiplied out, this game is past the limit of {limits.EXPANDED_TERMS:,} terms")
            found = defaultdict[int, int](int)
            for (held, lacked), number in self.products.items():
                clock.check()
                for some in _subsets(lacked):
                    found[held | some] += -number if some.bit_count() % 2 else number
            self._expanded.append({mask: number for mask, number in found.items() if number})
        return self._expanded[0]

    def value(self, width: int, share: Callable[[int, int], Fraction], clock: Clock) -> list[Fraction]:
        """Each player's part of the terms. `share` is its part of a term in which so many other players have the same
        sign as it has, and so many have the other. A negated player gets minus that."""
        negated = np.diff(np.append(0, (self.literals < 0).cumsum())[np.append(0, self.lengths.cumsum())])
        shape = 2, (self.lengths - negated).max(initial=0) + 1, negated.max(initial=0) + 1, width, self.digits.shape[1]
        _gather(
            len(self.literals) * shape[-1],
            clock,
            self.lengths,
            self.literals,
            self.digits,
            sums := np.zeros(shape, np.int64),
        )
        present = sums.any(axis=(3, 4))
        parts = [
            -share(lacked - 1, held) if side else share(held - 1, lacked)
            for side, held, lacked in np.argwhere(present).tolist()
        ]
        shares, unit = integers(parts)
        totals = _joined(np.tensordot(np.array(shares, dtype=object), sums[present].astype(object), 1))
        return [Fraction(total, unit * self.scale) for total in totals]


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
