"""What each feature may change to, and at what price."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.exact import rational, shown
from formalx.core.labels import label
from formalx.core.names import listed, several
from formalx.core.text import joined
from formalx.domains.assumptions import Assumptions
from formalx.domains.boxes import GAP, Box, Ends, Point, Subset, box_at
from formalx.domains.cells import Categories, Numbers
from formalx.domains.domain import Domain
from formalx.domains.order import is_ordered, rank_of
from formalx.domains.schema import Schema
from formalx.errors import Inapplicable, InputError
from formalx.games.claims import Claim

_OPEN = Ends(-math.inf, math.inf)


class NoRange(InputError):
    """Some number could change, and nothing says how far."""


class Moves(NamedTuple):
    """What the user said of the changes, besides the constraints of a claim."""

    costs: Mapping[Any, object] | None = None
    up: Sequence[object] = ()
    down: Sequence[object] = ()

    @classmethod
    def of(cls, costs: Mapping[Any, object] | None, up: Iterable[object], down: Iterable[object]) -> Moves:
        if costs is not None and not hasattr(costs, "items"):
            raise InputError(f"costs must map features to positive numbers, not {shown(costs)}")
        return cls(None if costs is None else dict(costs.items()), [*several(up)], [*several(down)])


def directions(schema: Schema, moves: Moves) -> tuple[set[int], set[int]]:
    """The features that may only rise, and those that may only fall."""
    up, down = ({*map(schema.features.index, names)} for names in (moves.up, moves.down))
    if unordered := [schema.features[i] for i in sorted(up | down) if not is_ordered(schema.domains[i])]:
        raise InputError(
            f"the values of {listed(unordered)} have no order, so up and down do not apply; "
            "list the values that are allowed instead"
        )
    return up, down


def moves_in_words(up: Sequence[str], down: Sequence[str], still: Sequence[str] = ()) -> list[str]:
    said = {"cannot change": still, "may only rise": up, "may only fall": down}
    return [f"{joined(names)} {limit}" for limit, names in said.items() if names]


def _closed(ends: Ends, fallback: Ends | None) -> Ends:
    """With each open end taken from the fallback."""
    return Ends(*(end if math.isfinite(end) else other for end, other in zip(ends, fallback or _OPEN, strict=True)))


def _width(domain: Numbers, side: Subset) -> Fraction:
    """That of the range by which a number's default price is set."""
    numbers = [*(side.span or ()), *map(doubles.from_bits, side.codes)]
    low, high = _closed(_closed(domain.bounds, domain.in_data), Ends(min(numbers), max(numbers)))
    return max(Fraction(repr(high)) - Fraction(repr(low)), Fraction(0))


def _ranged(domain: Numbers, side: Subset, seen: float, is_allowed: bool, direction: Ends) -> Subset | None:
    """The numbers of a side that lie in a direction from the observed one, with each open end closed by the data's.
    None if an end stays open."""
    singles = tuple(code for code in side.codes if direction.low <= doubles.from_bits(code) <= direction.high)
    if (ends := domain.ends(side)) is None:
        return Subset(singles)
    data = domain.in_data
    if data is not None and not is_allowed:  # a domain widens to hold the observed number
        data = Ends(min(data.low, seen), max(data.high, seen))
    low, high = _closed(ends, data)
    if low > high:
        raise Inapplicable(f"the range of {domain.name} lies outside the data's, so it needs both of its ends")
    low, high = max(low, direction.low), min(high, direction.high)
    return None if math.isinf(low) or math.isinf(high) else side.between(low, high)._replace(codes=singles)


def _directed(domain: Domain, side: Subset, seen: int, rises: bool, falls: bool) -> Subset:
    """The labels of a side that lie in a direction from the observed one."""
    if (origin := rank_of(domain, seen)) is None:  # an unknown category lies in no direction
        return Subset((seen,))
    ranks = ((code, rank_of(domain, code)) for code in side.codes)
    inside = (
        code
        for code, rank in ranks
        if rank is not None and not (rises and rank < origin) and not (falls and rank > origin)
    )
    return Subset(tuple(inside))


class Problem:
    """To find cheap points of `box` at which a `why_not` claim fails."""

    def __init__(self, claim: Claim, moves: Moves) -> None:
        self.claim, self.moves, self.model, self.x = claim, moves, claim.model, claim.x
        self.domains, (self.wanted,) = claim.model.domains, claim.assertion.classes
        features = claim.model.schema.features
        self.up, self.down = directions(claim.model.schema, moves)
        sides = [self._side(i) for i in range(len(features))]
        if unbounded := [name for name, side in zip(features, sides, strict=True) if side is None]:
            raise NoRange(
                f"recourse needs to know how far {listed(unbounded, 5)} can change; import the model with data= or "
                "bounds= (--trained-on or --bounds), or give allowed= or fixed= (--allow or --fixed)"
            )
        self.box: Box = [(side or Subset()).including(seen) for side, seen in zip(sides, self.x, strict=True)]
        self.movable = [i for i, side in enumerate(self.box) if side != Subset((self.x[i],))]
        self.exact_prices = self._prices()
        self.prices = [*map(float, self.exact_prices)]
        """Of one unit of a number, and of one change of anything else."""

    def _is_missing(self, feature: int) -> bool:
        domain, seen = self.domains[feature], self.x[feature]
        if isinstance(domain, Numbers):
            return not math.isfinite(doubles.from_bits(seen))  # no finite cost would move an infinite number either
        if isinstance(domain, Categories):
            return seen == domain.size - 1
        if seen == GAP or seen != domain.gap or self.claim.question is None:
            return seen == GAP
        schema = self.model.schema  # this library takes a gap for an unknown category, so only the cell can tell
        cells = {schema.features.find(name): cell for name, cell in schema.named(self.claim.question.x).items()}
        return label(cells.get(feature)) in ("", "?")

    def _side(self, feature: int) -> Subset | None:
        domain, seen = self.domains[feature], self.x[feature]
        side, rises, falls = domain.real(self.claim.box[feature]), feature in self.up, feature in self.down
        if self._is_missing(feature) or feature in self.claim.constraints.fixed or (rises and falls):
            return Subset((seen,))
        if not isinstance(domain, Numbers):
            return _directed(domain, side, seen, rises, falls) if rises or falls else side
        number = doubles.from_bits(seen)
        direction = Ends(number if rises else -math.inf, number if falls else math.inf)
        return _ranged(domain, side, number, feature in self.claim.constraints.allowed, direction)

    def _prices(self) -> list[Fraction]:
        prices = [Fraction(1)] * len(self.x)
        for i in self.movable:
            if isinstance(domain := self.domains[i], Numbers):
                prices[i] = 1 / (_width(domain, self._undirected(i)) or Fraction(1))
        for name, cost in (self.moves.costs or {}).items():
            prices[self.model.schema.features.index(name)] = price = rational(cost, f"the cost of {name}")
            if not Fraction(1, 10**100) < price < 10**100:
                raise InputError(f"the cost of {name} must be positive, and between 1e-100 and 1e100, not {cost}")
        return prices

    def _undirected(self, feature: int) -> Subset:
        """What is allowed for a number, whichever way it may move. An end that is open is that of its side."""
        domain, side = self.domains[feature], self.domains[feature].real(self.claim.box[feature])
        if (ends := domain.ends(side)) is None:
            return side
        seen = doubles.from_bits(self.x[feature])
        return Subset(span=_closed(ends, self.box[feature].span or Ends(seen, seen)))

    # Costs, in floats. They steer the search.

    def price_of(self, feature: int, code: int) -> float:
        if code == self.x[feature]:
            return 0.0
        if not self.domains[feature].is_numeric:
            return self.prices[feature]
        return self.prices[feature] * abs(doubles.from_bits(code) - doubles.from_bits(self.x[feature]))

    def cost(self, point: Point) -> float:
        return sum(self.price_of(i, point[i]) for i in self.changed(point))

    def changed(self, point: Point) -> list[int]:
        return [i for i in self.movable if point[i] != self.x[i]]

    def nearest_in(self, feature: int, side: Subset) -> int:
        """The cheapest value of a side."""
        seen, codes = self.x[feature], [*side.codes]
        if side.holds(seen):
            return seen
        if side.span:
            number = side.span.nearest(doubles.from_bits(seen))
            codes += map(doubles.bits, side.around(Fraction(number)))
        return min(codes, key=lambda code: self.price_of(feature, code))

    def nearest(self, box: Box) -> Point:
        return tuple(map(self.nearest_in, range(len(box)), box))

    def dearest(self, box: Box) -> list[float]:
        """For each feature, the price of its dearest value."""
        ends = ([*side.codes, *map(doubles.bits, side.span or ())] for side in box)
        return [max(self.price_of(i, code) for code in codes) for i, codes in enumerate(ends)]

    def within(self, box: Box, budget: float) -> Box | None:
        """A part of a box that holds all of its points that cost less than a budget. None if there are none."""
        if budget == math.inf:
            return box
        nearest, part = self.nearest(box), [*box]
        if (spare := budget - self.cost(nearest)) <= 0:
            return None
        for i in self.movable:
            most = (spare + self.price_of(i, nearest[i])) * (1 + 1e-12)
            codes = tuple(code for code in box[i].codes if self.price_of(i, code) <= most)
            seen, reach = doubles.from_bits(self.x[i]), most / self.prices[i]
            part[i] = box[i].between(seen - reach, seen + reach)._replace(codes=codes).including(nearest[i])
        return part

    def exact_cost(self, point: Point) -> Fraction:
        """With each number taken as the decimal that it prints as."""
        total = Fraction(0)
        for i in self.changed(point):
            old, new = (self.domains[i].text(z[i]) for z in (self.x, point))
            total += self.exact_prices[i] * (abs(Fraction(new) - Fraction(old)) if self.domains[i].is_numeric else 1)
        return total

    def wins(self, point: Point) -> bool:
        return self.model.predict_at(point) == [self.wanted]

    def winner_near(self, box: Box, point: Point, features: list[int], share: float, clock: Clock) -> Point | None:
        """A winning point of a box, in which these numbers are within a share of their leeway, and the rest stay."""
        part = [*box_at(point)]
        for i in features:
            number, reach = doubles.from_bits(point[i]), self.leeway(i) * share
            low, high = doubles.before(number - reach), doubles.after(number + reach)
            if (seen := doubles.from_bits(self.x[i])) != number:  # what changes is to stay changed
                low, high = (
                    (max(low, doubles.after(seen)), high) if number > seen else (low, min(high, doubles.before(seen)))
                )
            part[i] = box[i].between(low, high).including(point[i])
        return self.claim.counterexample_in(part, clock)

    def leeway(self, feature: int) -> float:
        """A thousandth of a number's range, by which it may be rounded. It is 0 for a whole number, or a label."""
        domain, side = self.domains[feature], self.box[feature]
        if not isinstance(domain, Numbers) or side.span is None or side.whole:
            return 0.0
        return min(side.span.high - side.span.low, float(_width(domain, self._undirected(feature))) or math.inf) / 1000

    @cached_property
    def assumes(self) -> list[str]:
        """All that limits the changes, in words."""
        features, (fixed, *_, words) = self.model.features, self.claim.constraints
        still = {*range(len(self.x))} - {*self.movable}
        ranges = Assumptions.of(self.domains, self.box, still).limits
        ranges = [text for text in ranges if not text.startswith(("no value", "no category"))]
        rising, falling = ([features[i] for i in sorted(own - still)] for own in (self.up, self.down))
        moves = moves_in_words(rising, falling, [features[i] for i in sorted(still - {*fixed})])
        return [*filter(None, [words]), *moves, *ranges, "no value becomes missing or unknown"]
