"""The maximum of a pseudo-Boolean polynomial, by branch and bound on its Fourier expansion.

Write each player as (1 + s) / 2, where its sign s is 1 inside the coalition and -1 outside. The polynomial is then a
sum of products of signs, and is at most its constant plus the magnitudes of its other coefficients. Where many terms
overlap, as those of a tree ensemble do, they mostly cancel in that expansion, and the bound is close.

The players are decided from the last to the first. Deciding one adds each product that ends with it to its *parent*,
which is the same product without it. The search runs on weights that are rounded down to machine integers. It keeps
every coalition that the rounding could have put behind the best, and those are compared exactly.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.native import allocating, compiled, inlined, run
from formalx.errors import Unsupported
from formalx.games.forests import Ints
from formalx.games.masks import flags_of, mask_of, members, pack
from formalx.games.peaks import Bounds, Peak, Weights, players_in, value_at

_SLICE = 1_000_000
"""The work between two reports of the bounds: a few thousandths of a second."""

_HALVINGS = 3
"""A long search first halves the gap between its bounds so many times, which costs little beside closing it."""

_BITS = 59
"""Of the sum of the rounded weights' magnitudes. A few such sums still fit a machine integer."""

_TOO_LONG = "the branch engine does not take long terms that overlap little; use milp"
_CLOSED = -(2**63)
_DONE, _FOUND, _PAUSED = range(3)


class _Expansion(NamedTuple):
    """Products of signs, sorted by their last player. The first is the constant."""

    starts: Ints
    """By player: where the products that end with it start. The first of those is that player's sign alone."""
    parents: Ints
    coefficients: Ints
    live: Ints
    """How many of the polynomial's own terms come to this product, of those that hold no player who is left out."""


class _Path(NamedTuple):
    signs: Ints
    """By player, with 0 where it is undecided."""
    bounds: Ints
    """By player: the bounds with it left out and with it taken, or `_CLOSED` for a branch that has been entered."""
    state: Ints
    """The player that is being decided, and the work that is left."""


def _room(terms: int) -> int:
    """For products. A term of k players makes 2^k of them, unless it shares them with other terms."""
    return 4096 + 32 * terms


@allocating
def _expand(terms: NDArray[np.uint8], weights: Ints, counted: int, found: Ints) -> int:
    """Fill the rows of `found` with each product's last player, parent, coefficient, and count of the first `counted`
    terms. Returns the number of products, or 0 if there is no room for them."""
    (last, parents, coefficients, live), width = (found[0], found[1], found[2], found[3]), terms.shape[1]
    places = {-1: 0}

    def extended(parent: int, player: int) -> int:
        place = places.setdefault(parent * width + player, len(places))
        last[place], parents[place] = player, parent
        return place

    last[0] = -1
    for term in range(len(terms)):
        if len(places) + width > len(last):
            return 0
        product = 0
        for player in range(width):
            if terms[term, player]:
                product = extended(product, player)
        coefficients[product] += weights[term]
        live[product] += term < counted
    for player in range(width):
        if 2 * len(places) > len(last):
            return 0
        without = np.full(len(places), -1)  # of each product that holds the player
        for product in range(1, len(without)):
            if last[product] == player:
                without[product] = parents[product]
            elif without[parents[product]] >= 0:
                without[product] = extended(without[parents[product]], last[product])
            if without[product] >= 0:
                coefficients[product] >>= 1
                coefficients[without[product]] += coefficients[product]
    return len(places)


@inlined
def _decide(own: _Expansion, player: int, sign: int, times: int) -> None:
    """Give a player its sign; or, with `times` as -1, take that back."""
    for product in range(own.starts[player], own.starts[player + 1]):
        own.coefficients[own.parents[product]] += times * sign * own.coefficients[product]
        own.live[own.parents[product]] += times * (sign > 0) * own.live[product]


@inlined
def _open(own: _Expansion, path: _Path, player: int, bound: int, error: int) -> None:
    """Bound both branches. A player whose joining always gains is not left out, and one whose joining never does is not
    taken."""
    first, end = own.starts[player], own.starts[player + 1]
    alone, live, swing, left_out, taken = own.coefficients[first], own.live[first], 0, 0, 0
    for product in range(first + 1, end):
        part, rest = own.coefficients[product], own.coefficients[own.parents[product]]
        swing, live = swing + abs(part), live + own.live[product]
        left_out, taken = left_out + abs(rest - part) - abs(rest), taken + abs(rest + part) - abs(rest)
    bound -= swing + abs(alone)
    path.bounds[player, 0] = _CLOSED if alone > swing else bound - alone + left_out
    path.bounds[player, 1] = _CLOSED if not live or 2 * (alone + swing) + error <= 0 else bound + alone + taken
    path.state[0] = player
    path.state[1] -= end - first + 10


@compiled
def _descend(own: _Expansion, path: _Path, floor: int, error: int) -> int:
    """Go on to the next coalition whose rounded value is `floor` or more. The root is a player past the last."""
    while path.state[1] > 0:
        player = path.state[0]
        if player == len(path.signs):
            return _DONE
        if path.signs[player]:
            _decide(own, player, path.signs[player], -1)
        side = int(path.bounds[player, 1] > path.bounds[player, 0])
        bound, path.bounds[player, side] = path.bounds[player, side], _CLOSED
        path.signs[player] = 0 if bound < floor else 2 * side - 1
        if bound < floor:
            path.state[0] += 1
            continue
        _decide(own, player, path.signs[player], 1)
        if not player:
            return _FOUND
        _open(own, path, player - 1, bound, error)
    return _PAUSED


def _expansion(masks: list[int], weights: Ints, counted: int, clock: Clock) -> tuple[list[int], _Expansion]:
    """The players, from the one of least weight to the one that is best decided first, and the products of them."""
    players = members(everyone := players_in(masks))
    terms = flags_of(pack(masks, everyone.bit_length()), everyone.bit_length())[:, players]
    sizes = abs(weights) >> terms.sum(axis=1, dtype=np.int64)
    order = np.argsort([sizes @ column for column in terms.T], kind="stable")
    found = np.zeros((4, _room(counted)), np.int64)
    if not (count := run(_expand, clock, np.ascontiguousarray(terms[:, order]), weights, counted, found)):
        raise Unsupported(_TOO_LONG)
    rising = np.lexsort((found[1, :count] > 0, found[0, :count]))
    last, parents, coefficients, live = (row.take(rising) for row in found)
    starts = np.searchsorted(last, np.arange(len(players) + 2))
    return [players[place] for place in order], _Expansion(starts, rising.argsort()[parents], coefficients, live)


class Search:
    """For weights of sets that are not empty.

    It maximises a *score*: the value in units greater than the number of players, less 1 for each member. So the best
    coalition is a smallest one of the greatest value.
    """

    def __init__(self, weights: Weights, clock: Clock) -> None:
        self._weights, self._clock, self._best = weights, clock, Peak(0, 0)
        self._degree = max(map(int.bit_count, weights))
        if 1 << self._degree > _room(len(weights)):
            raise Unsupported(_TOO_LONG)
        singles = [1 << player for player in members(players_in(weights))]
        self._unit = unit = len(singles) + 1
        scores = [weight * unit for weight in weights.values()] + [-1] * len(singles)
        self._shift = shift = max(0, sum(map(abs, scores)).bit_length() + self._degree - _BITS)
        self._error = len(scores) << self._degree if shift else 0
        """The most that rounding takes off a coalition's score, in the units of the search."""
        rounded = np.array([score >> shift for score in scores]) << self._degree  # so that each halving is exact
        self._players, self._expansion = _expansion([*weights, *singles], rounded, len(weights), clock)

    def _score(self, peak: Peak) -> int:
        return peak.value * self._unit - peak.coalition.bit_count()

    def _slices(self, target: int) -> Iterator[int]:
        """Find the best coalition, if its value is `target` or more. After each slice of work, it gives a bound on the
        value of any coalition that is still to be tried."""
        own, size = _Expansion(*map(np.copy, self._expansion)), len(self._players)
        path = _Path(np.zeros(size + 1, np.int64), np.full((size + 1, 2), _CLOSED), np.array([size, _SLICE]))
        path.bounds[size, 0] = own.coefficients[0] + abs(own.coefficients[1:]).sum()
        while True:
            self._clock.check()
            needed = max(self._score(self._best) + 1, target * self._unit - size)
            floor = (needed >> self._shift << self._degree) - self._error
            status = run(_descend, self._clock, own, path, floor, self._error)
            if status == _DONE:
                return
            if status == _FOUND:
                coalition = mask_of(player for player, sign in zip(self._players, path.signs, strict=False) if sign > 0)
                self._best = max(self._best, Peak(value_at(self._weights, coalition), coalition), key=self._score)
                path.state[1] -= 20 * len(self._weights)
            else:
                score = (int(path.bounds.max()) + self._error) >> self._degree << self._shift
                yield (score + size) // self._unit
                path.state[1] = _SLICE

    def narrowing(self) -> Iterator[Bounds]:
        """The bounds after each slice of work, and last the peak itself."""
        if (bound := next(self._slices(0), None)) is not None:  # most searches end within one slice
            for halving in range(_HALVINGS + 1):
                target = (self._best.value + bound) // 2 if halving < _HALVINGS else 0
                for unseen in self._slices(target):
                    bound = max(self._best.value, min(bound, max(unseen, target)))
                    yield Bounds(self._best, bound)
                bound = min(bound, target)
                if self._best.value >= target:
                    break
        yield Bounds(self._best, self._best.value)
