"""A prime, widened into a rule."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.names import braced
from formalx.core.text import fixing, visible
from formalx.errors import ClaimError, InputError
from formalx.games.axes import Axis, Ends, Positions
from formalx.games.claims import Claim, claim_of
from formalx.games.masks import members
from formalx.games.simple import SimpleGame


def _limit(end: float, seen: float, outwards: int) -> tuple[bool, str]:
    """An end of a range as a reader sees it: whether it is included, and its shortest spelling.

    It may move inwards in its seventh digit, but not past the observed number. So what is printed is still true.
    """
    slack = 0 if math.isnan(seen) else min(abs(end) * 1e-6, abs(end - seen))
    inner = end - outwards * slack
    low, high = sorted([end, inner if outwards * (inner - seen) >= 0 or not slack else seen])
    closed, beyond = doubles.plain(low, high, outwards * math.inf), math.nextafter(end, outwards * math.inf)
    return min((True, doubles.text(closed)), (False, doubles.text(beyond)), key=lambda way: len(way[1]))


@dataclass(frozen=True, repr=False)
class Allowed:
    """The values that a rule lets one feature take. `value in allowed` tests one."""

    name: str
    _axis: Axis
    _positions: Positions

    @property
    def range(self) -> Ends | None:
        """The `low` and `high` ends, both included, if there is a range of numbers."""
        run = self._positions.run
        return self._axis.ends(run) if run and self._axis.ends else None

    @property
    def values(self) -> tuple[str, ...]:
        """The categories, and "?" if the feature may be missing."""
        return tuple(map(self._axis.label, self._positions.others))

    def __contains__(self, value: object) -> bool:
        return self._axis.place(value) in self._positions

    def _range_in_words(self, low: float, high: float) -> str:
        if low == high:
            return fixing(self.name, doubles.text(low))
        below, above = "", ""
        if high < math.inf:
            closed, text = _limit(high, self._axis.number, 1)
            below = f" <{'=' * closed} {text}"
        if low > -math.inf:
            closed, text = _limit(low, self._axis.number, -1)
            above = f"{text} <{'=' * closed} "
            if not below:
                return f"{self.name} >{'=' * closed} {text}"
        return f"{above}{self.name}{below or ' is any number'}"

    def __repr__(self) -> str:
        ways, values = [self._range_in_words(*self.range)] if self.range else [], self.values
        ways += (
            [fixing(self.name, *values) if len(values) == 1 else f"{self.name} in {braced(map(visible, values))}"]
            if values
            else []
        )
        return ways[0] if len(ways) == 1 else f"({' or '.join(ways)})"


class Rule(Mapping[str, Allowed]):
    """For each member of a prime, the values that it may take. It prints as a sentence."""

    def __init__(self, parts: Iterable[Allowed], assumes: str = "") -> None:
        self._parts = {part.name: part for part in parts}
        self.assumes = assumes
        """What is fixed, allowed or given. The rule says nothing of other points."""

    def __getitem__(self, name: str) -> Allowed:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __repr__(self) -> str:
        words = " and ".join(map(repr, self.values())) or "always"
        return f"{words}, provided that: {self.assumes}" if self.assumes else words

    def as_dict(self) -> Document:
        """As JSON: each feature's `range`, with null for an open end, and its other `values`."""
        return {
            name: {"range": part.range and [None if math.isinf(end) else end for end in part.range]}
            | {"values": [*part.values]}
            for name, part in self.items()
        }


def _widened(claim: Claim, box: list[Positions], feature: int, axis: Axis, clock: Clock) -> Positions:
    """The box holds the claim, so only what would join it needs a test."""

    def can_join(run: range = range(0), others: Sequence[int] = ()) -> bool:
        clock.check()
        return claim.holds_in([*box[:feature], Positions(run, (*others,)), *box[feature + 1 :]], clock)

    others = tuple(other for other in axis.others if other == axis.seen or can_join(others=[other]))
    seeds = (seed for seed in axis.seeds if can_join(range(seed, seed + 1)))
    if (start := axis.seen if axis.seen in axis.ordered else next(seeds, None)) is None:
        return Positions(range(0), others)

    def reach(step: int, beyond: int) -> int:
        cleared = start

        def holds(end: int) -> bool:
            nonlocal cleared
            if joins := can_join(range(min(cleared + step, end), max(cleared + step, end) + 1)):
                cleared = end
            return joins

        return doubles.last(holds, start, beyond)

    return Positions(range(reach(-1, axis.ordered.start - 1), reach(1, axis.ordered.stop) + 1), others)


def widen(game: SimpleGame, prime: Iterable[object], *, timeout: float | None = None) -> Rule:
    """A rule: for each member of a prime, the values that it may take while the claim still holds.

    Every point inside keeps the claim, and no further value, or adjoining range of numbers, can join. The members
    widen one at a time, in the order of the features, so an earlier one may take room from a later. These are the
    inflated explanations of Izza, Ignatiev, Stuckey and Marques-Silva (AAAI 2024).

    >>> from sklearn.ensemble import HistGradientBoostingClassifier
    >>> rooms = pd.DataFrame({"rooms": [1, 2, 3, 4] * 20})
    >>> model = fx.from_sklearn(HistGradientBoostingClassifier().fit(rooms, rooms["rooms"] > 2))
    >>> rule = fx.widen(model.why({"rooms": 4}), ["rooms"])
    >>> rule, 2.6 in rule["rooms"]
    (rooms > 2.5, True)
    """
    if (stated := claim_of(game)) is None or stated is not game:
        raise InputError("a rule needs the game of a claim about one point, as `why` returns, and not its dual")
    claim, mask, clock = stated.finest(), stated.mask(prime), Clock(timeout)
    axes = [*map(claim.axis, range(len(claim.players)))]
    box = [Positions(axis.ordered, (*axis.others,)) for axis in axes]
    for feature in members(mask):
        seen, nothing = axes[feature].seen, Positions(range(0), ())
        ordered = seen in axes[feature].ordered
        box[feature] = replace(nothing, run=range(seen, seen + 1)) if ordered else replace(nothing, others=(seen,))
    if not claim.holds_in(box, clock):
        raise ClaimError(f"{claim.braces(mask)} does not force the claim that {claim.claim}")
    for feature in members(mask):
        box[feature] = _widened(claim, box, feature, axes[feature], clock)
    return Rule((Allowed(claim.players[i], axes[i], box[i]) for i in members(mask)), claim.knowledge)
