"""Probability intervals: checking them, tightening them, and the posterior that they give."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from operator import mul, sub
from typing import NamedTuple

from formalx.core.exact import integers, rational
from formalx.errors import InputError

_ROUNDING = Fraction(2, 100)
"""People round, so a precise distribution may sum this far from 1."""


class Interval(NamedTuple):
    lower: Fraction
    upper: Fraction


def tighten(intervals: Sequence[Interval], outcomes: Sequence[str], what: str) -> list[Interval]:
    """The bounds that some distribution within the intervals really attains."""
    bounds, one = integers([bound for interval in intervals for bound in interval])
    lowers, uppers = bounds[::2], bounds[1::2]
    for outcome, lower, upper in zip(outcomes, lowers, uppers, strict=True):
        if not 0 <= lower <= upper <= one:
            problem = "has its lower bound above its upper one" if lower > upper else "is not between 0 and 1"
            raise InputError(f"{what} is impossible: the probability of {outcome} {problem}")
    least, most = sum(lowers), sum(uppers)
    if least == most and abs(least - one) <= _ROUNDING * one:
        return list(intervals)
    if least > one or most < one:
        kind = "probabilities" if least == most else "lower bounds" if least > one else "upper bounds"
        total, side = (least, "above") if least > one else (most, "below")
        raise InputError(f"{what} is impossible: its {kind} sum to {total / one:.15g}, which is {side} 1")
    if max(map(sub, uppers, lowers)) <= min(one - least, most - one):
        return list(intervals)
    return [
        Interval(Fraction(max(lower, one - most + upper), one), Fraction(min(upper, one - least + lower), one))
        for lower, upper in zip(lowers, uppers, strict=True)
    ]


def contaminated(intervals: Iterable[Interval], e: object) -> list[Interval]:
    """With chance e, the law is any other."""
    if not 0 <= (share := rational(e, "the contamination")) <= 1:
        raise InputError(f"the contamination must be between 0 and 1, not {e}")
    return [Interval((1 - share) * lower, (1 - share) * upper + share) for lower, upper in intervals]


def posteriors(prior: Factor, lowest: Sequence[int], highest: Sequence[int]) -> list[Interval | None]:
    """The least and greatest P(y | x) of each class, from the bounds on P(x | class) on one scale.

    At either end y's prior is at its own bound, and the rest goes first to the rivals that help that end most.
    None means that x is impossible.
    """
    lower, upper = ([row[0] for row in side] for side in (prior.lower, prior.upper))
    free = prior.scale - sum(lower)

    def rivals(likelihoods: Sequence[int], own: Sequence[int], most: bool) -> Iterator[int]:
        order = sorted(range(len(own)), key=likelihoods.__getitem__, reverse=most)
        least = sum(map(mul, lower, likelihoods))
        for y, taken in enumerate(own):
            spare, total = free - (taken - lower[y]), least - lower[y] * likelihoods[y]
            for c in order:
                if spare <= 0:
                    break
                extra = 0 if c == y else min(spare, upper[c] - lower[c])
                spare, total = spare - extra, total + extra * likelihoods[c]
            yield total

    ends = map(mul, lower, lowest), map(mul, upper, highest), rivals(highest, lower, True), rivals(lowest, upper, False)
    return [
        Interval(Fraction(low, low + most) if most else Fraction(1), Fraction(high, high + least or 1))
        if high or most
        else None
        for low, high, most, least in zip(*ends, strict=True)
    ]


class Factor(NamedTuple):
    """The tightened bounds of one feature, or of the prior, as integers on a scale that all classes share."""

    lower: list[list[int]]
    """By class, then by value. The prior has one value."""
    upper: list[list[int]]
    scale: int

    @classmethod
    def of(cls, by_class: Sequence[Sequence[Interval]]) -> Factor:
        scale = math.lcm(*{bound.denominator for row in by_class for interval in row for bound in interval})
        lower, upper = (
            [[i[side].numerator * (scale // i[side].denominator) for i in row] for row in by_class] for side in (0, 1)
        )
        return cls(lower, upper, scale)

    def interval(self, y: int, value: int) -> Interval:
        return Interval(Fraction(self.lower[y][value], self.scale), Fraction(self.upper[y][value], self.scale))
