"""Widening a box around a prime, while the claim still holds throughout it.

Each member takes what values it can, one member at a time. A value that was refused once stays refused as the box
grows, so the result is a widest box (Izza, Ignatiev, Stuckey and Marques-Silva, "Delivering inflated explanations",
AAAI 2024). There are many such boxes, and the first member would take all the room. So two steps come before: the box
takes in as many rows of data as it can; and numbers that add to a score share what is left of its margin.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Codes, Ends, Point, Subset, with_side, with_value
from formalx.errors import ClaimError
from formalx.games.claims import Claim
from formalx.games.masks import members

_HALVINGS = 24
_PARTS = 12
"""Among cells, a search cuts this near to the failing end: one part in so many of what is left."""
_PEELS = 300
"""After so many rounds of peeling, each round also discards every second row, to bound the time."""


def reach(
    claim: Claim,
    box: Box,
    feature: int,
    side: Subset,
    way: tuple[float, float],
    clock: Clock,
    holds_at_start: bool = False,
) -> float | None:
    """Move a feature from `way[0]` towards `way[1]`, within `side`, and return the last number at which the claim still
    holds throughout the box. None if it fails at the start. With `holds_at_start`, that is not tested.

    The search is by bisection, and proves no part twice. Where the feature has cells, a proof costs far more than a
    counterexample, however narrow the part. So there it cuts near the failing end, and needs only a proof or two.
    """
    (start, end), domain, stops = way, claim.model.domains[feature], claim.stops(feature)
    step, parts = 1 if end >= start else -1, 2 if stops is None else _PARTS

    def place_of(number: float) -> int:
        return doubles.rank(number) if stops is None else bisect_left(stops, number)

    def last_in(place: int) -> float:
        if place == final or stops is None:
            return end if place == final else doubles.from_rank(place)
        return stops[place] if step > 0 else doubles.after(stops[place - 1])

    first, final = place_of(start), place_of(end)
    good, bad, place = first if holds_at_start else first - step, final + step, final
    cleared = last_in(first) if holds_at_start else None
    while abs(bad - good) > 1:
        clock.check()
        since, until = start if cleared is None else math.nextafter(cleared, step * math.inf), last_in(place)
        part = domain.between(side, min(since, until), max(since, until))
        if not part or (z := claim.counterexample_in(with_side(box, feature, part), clock)) is None:
            good, cleared = place, until
        else:
            bad = place if (number := domain.number(z[feature])) is None else place_of(number)
        place = bad - step * max(1, abs(bad - good) // parts)
    return cleared


class Widening:
    """The claim is true at every point of `box`, at all times."""

    def __init__(self, claim: Claim, mask: int, clock: Clock) -> None:
        self.claim, self._clock, self._domains = claim, clock, claim.model.domains
        self.members = [claim.features[player] for player in members(mask)]
        self.box = [*claim.box_of(mask)]
        if not self._holds(self.box):
            raise ClaimError(f"{claim.braces(mask)} does not force the claim that {claim.claim}")
        for i in self.members:
            self.box[i] = self._hull(i, Subset(), claim.x[i])

    def _holds(self, box: Box) -> bool:
        self._clock.check()
        return self.claim.counterexample_in(box, self._clock) is None

    def _admitted(self, feature: int, codes: Iterable[int]) -> list[int]:
        """Those of some values that a member can take. They are tried together, so that one proof serves them all."""
        left = [*codes]
        while left:
            self._clock.check()
            if (z := self.claim.counterexample_in(with_side(self.box, feature, Subset((*left,))), self._clock)) is None:
                break
            left.remove(z[feature])
        return left

    def _ranging(self, feature: int, low: float, high: float, singles: tuple[int, ...]) -> Subset:
        part = self._domains[feature].between(self.claim.box[feature], low, high)
        return part._replace(codes=(*part.codes, *singles))

    def _hull(self, feature: int, side: Subset, code: int) -> Subset:
        """Extend a side of the rule just enough to include one more value."""
        domain = self._domains[feature]
        if code in domain.singles(self.claim.box[feature]):
            return side.including(code)
        places = [*(domain.line(side) or ()), domain.number(code) or 0]
        return self._ranging(feature, min(places), max(places), domain.singles(side))

    def _seed(self, feature: int, line: Ends) -> float | None:
        """Where a range may start, for a feature whose observed value is not on its line."""
        domain, claim = self._domains[feature], self.claim
        if (seen := domain.number(claim.x[feature])) is not None:
            return line.nearest(seen)
        codes = (
            code
            for code in claim.candidates(feature) or map(doubles.bits, line)
            if code not in claim.box[feature].codes
        )
        return next((domain.number(code) for code in codes if self._admitted(feature, [code])), None)

    def widest(self, feature: int) -> Subset:
        """What a member can take, with the others as they are."""
        domain, every, own = self._domains[feature], self.claim.box[feature], self.box[feature]
        admitted = {*own.codes, *self._admitted(feature, [k for k in domain.singles(every) if k not in own.codes])}
        singles = tuple(code for code in domain.singles(every) if code in admitted)
        if (line := domain.line(every)) is None:
            return Subset(singles)
        has_range = (held := domain.line(own)) is not None
        if held is None:
            if (seed := self._seed(feature, line)) is None:
                return Subset(singles)
            held = Ends(seed, seed)
        low, high = (
            reach(self.claim, self.box, feature, every, way, self._clock, has_range)
            for way in zip(held, line, strict=True)
        )
        low, high = doubles.after(held.low) if low is None else low, doubles.before(held.high) if high is None else high
        return self._ranging(feature, low, high, singles)

    def finish(self, features: Iterable[int]) -> None:
        for feature in features:
            self.box[feature] = self.widest(feature)

    def _grown(self, features: Sequence[int], share: float) -> list[Subset]:
        """The box in which these members have gone this share of the way to both ends of their ranges."""
        box = [*self.box]
        for i in features:
            ways = zip(box[i].span or (), self.claim.box[i].span or (), strict=True)
            low, high = (near * (1 - share) + far * share for near, far in ways)
            own = box[i].span or Ends(low, high)
            box[i] = self._ranging(i, min(low, own.low), max(high, own.high), box[i].codes)
        return box

    def _greatest_share(self, features: Sequence[int]) -> float:
        steps = 1 << _HALVINGS
        return doubles.last(lambda k: self._holds(self._grown(features, k / steps)), 0, steps + 1) / steps

    def share(self) -> None:
        """Grow all the numbers that add to a score by the same share of their ranges. If there are other members, first
        grow by half of what is possible, then widen those members fully, and then grow again."""
        numbers = [i for i in self.members if self.box[i].span and self.claim.stops(i) is None]
        if numbers and (others := [i for i in self.members if i not in numbers]):
            self.box = self._grown(numbers, self._greatest_share(numbers) / 2)
            self.finish(others)
        if numbers[1:]:
            self.box = self._grown(numbers, self._greatest_share(numbers))

    def _places(self, feature: int, codes: Codes) -> NDArray[Any]:
        """Where values lie on a feature's line. NaN for those that a rule names one by one."""
        domain = self._domains[feature]
        places = codes.view(np.float64) if domain.is_numeric else codes
        return np.where(np.isin(codes, domain.singles(self.claim.box[feature])), np.nan, places)

    def _around(self, rows: Codes) -> list[Subset]:
        """The least box of a rule that holds the present one and these rows."""
        box = [*self.box]
        for i in self.members:
            places = self._places(i, rows[i])
            ordered = rows[i][~np.isnan(places)][np.argsort(places[~np.isnan(places)])]
            for code in [*np.unique(rows[i][np.isnan(places)]).tolist(), *ordered[:1].tolist(), *ordered[-1:].tolist()]:
                box[i] = self._hull(i, box[i], code)
        return box

    def _beyond(self, feature: int, code: int, rows: Codes) -> NDArray[np.bool_]:
        """The rows that must go, for the box around the rest to leave out this value."""
        seen, (place,) = self._domains[feature].number(self.claim.x[feature]), self._places(feature, np.array([code]))
        if math.isnan(place):
            return np.isin(rows[feature], [code])
        places = self._places(feature, rows[feature])
        upwards = place > (np.nanmedian(places) if seen is None else seen)
        beyond: NDArray[np.bool_] = places >= place if upwards else places <= place
        return beyond

    def _nearer(self, z: Point, feature: int, rows: Codes) -> Point:
        """A counterexample in which one member has gone back to its observed value, or to one of a row on the way."""

        def moved(code: int) -> Point:
            return with_value(z, feature, code)

        if not self.claim.holds(back := moved(self.claim.x[feature])):
            return back
        start, end = self._places(feature, np.array([self.claim.x[feature], z[feature]]))
        codes = np.unique(rows[feature])
        with np.errstate(all="ignore"):
            shares = (self._places(feature, codes) - start) / (end - start)
        way = [
            *codes[(shares > 0) & (shares < 1)][np.argsort(shares[(shares > 0) & (shares < 1)])].tolist(),
            z[feature],
        ]
        return moved(way[doubles.last(lambda k: not self.claim.holds(moved(way[k])), len(way) - 1, -1)])

    def take_in(self, rows: Codes) -> None:
        """Take in many of these rows, by peeling. Each must lie in the claim's domain.

        It starts from the box around all the rows that could be in a rule. While that has a counterexample, this is
        moved near the observation, and is cut off at the member where that loses the fewest rows.
        """
        claim = self.claim
        for i in self.members:
            rows = rows[:, self.widest(i).holds_each(rows[i])]
        if (true := claim.true_in_bulk(rows, self._clock)) is not None:
            rows = rows[:, true]
        for peeled in count():
            if (z := claim.counterexample_in(box := self._around(rows), self._clock)) is None:
                self.box = box
                return
            losses = {i: self._beyond(i, z[i], rows).sum() for i in self.members if z[i] != claim.x[i]}
            for i in sorted(losses, key=losses.__getitem__):
                z = self._nearer(z, i, rows)
            peels = (self._beyond(i, z[i], rows) for i in self.members if z[i] != claim.x[i])
            rows = rows[:, ~min(peels, key=lambda lost: lost.sum() or math.inf)]
            rows = rows[:, 1::2] if peeled >= _PEELS else rows
