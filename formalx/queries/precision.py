"""Short reasons: a few features that keep a claim on most of the data. They need not force it.

Precision is that of anchors (Ribeiro, Singh and Guestrin, AAAI 2018), counted exactly over a table and not sampled.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from formalx.core.clock import Clock
from formalx.core.exact import rational
from formalx.core.names import several
from formalx.domains.boxes import GAP, Codes, point_in
from formalx.domains.rows import Rows
from formalx.errors import ClaimError, Inapplicable, InputError
from formalx.games.claims import Claim, claim_of
from formalx.games.masks import mask_of, members
from formalx.games.simple import SimpleGame

USUAL = Fraction(95, 100)

_GLIMPSE = 2_000
"""The next feature is chosen on about so many rows, evenly spaced. Whether a set will do is judged on all."""


class Short(NamedTuple):
    """With the observed values of these features put into each row of a table, the claim holds at `kept` of the
    `counted` points that the claim speaks of."""

    features: list[str]
    """Where they were chosen, the one that does most comes first."""
    kept: int
    counted: int

    @property
    def precision(self) -> Fraction:
        return Fraction(self.kept, self.counted)

    @property
    def percent(self) -> str:
        """It is rounded down."""
        return f"{1000 * self.kept // self.counted / 10:g}%"


def least_precision(value: object) -> Fraction:
    if not 0 <= (least := rational(USUAL if value is None else value, "precision")) <= 1:
        raise InputError(f"precision is a share, from 0 to 1, not {value}")
    return least


class Precision:
    def __init__(self, claim: Claim, codes: Codes, clock: Clock) -> None:
        self._claim, self._clock, self._codes = claim, clock, codes.astype(np.int64)
        for i in (i for i, seen in enumerate(claim.x) if seen == GAP or i in claim.constraints.fixed):
            self._codes[i] = claim.x[i]

    def _points(self, mask: int, step: int = 1) -> Codes:
        """Those that count."""
        points = self._codes[:, ::step].copy()
        for feature, code in map(self._claim.fixes.__getitem__, members(mask)):
            points[feature] = code
        return points[:, self._claim.covered(points)]

    def _kept(self, points: Codes) -> int:
        if (true := self._claim.true_in_bulk(points, self._clock)) is not None:
            return int(true.sum())
        distinct, counts = np.unique(points, axis=1, return_counts=True)
        return sum(n for row, n in enumerate(counts.tolist()) if self._holds(point_in(distinct, row)))

    def _holds(self, point: tuple[int, ...]) -> bool:
        self._clock.check()
        return self._claim.model.is_true(self._claim.assertion, point)

    def players(self, features: Iterable[object]) -> list[int]:
        """A fixed feature may be named too. It is no player, and its value is put in anyway."""
        names, fixed = self._claim.model.schema.features, self._claim.constraints.fixed
        return members(self._claim.mask([name for name in several(features) if names.find(name) not in fixed]))

    def of(self, players: Sequence[int]) -> Short:
        if not (points := self._points(mask_of(players))).shape[1]:
            raise Inapplicable("with those values, no row of the data lies in the domain, as it is allowed and given")
        return Short([self._claim.players[k] for k in players], self._kept(points), points.shape[1])

    def _reaches(self, players: Iterable[int], least: Fraction) -> bool:
        """It stops as soon as too many points have failed."""
        points = self._points(mask_of(players))
        spare = (1 - least) * points.shape[1]
        for start in range(0, points.shape[1], _GLIMPSE):
            some = points[:, start : start + _GLIMPSE]
            if (spare := spare - some.shape[1] + self._kept(some)) < 0:
                return False
        return bool(points.shape[1])

    def ranked(self, mask: int) -> Iterator[int]:
        """The players of a coalition: always the one that adds most to the precision of those before it."""
        chosen, step = 0, max(1, self._codes.shape[1] // _GLIMPSE)

        def share(player: int) -> Fraction:
            points = self._points(chosen | 1 << player, step)
            return Fraction(self._kept(points), points.shape[1] or 1)

        while rest := members(mask & ~chosen):
            yield (best := max(rest, key=share))
            chosen |= 1 << best

    def shortened(self, mask: int, least: Fraction) -> Short:
        """Add players until the precision is reached, and then drop any that can go."""
        chosen, ranked = list[int](), self.ranked(mask)
        while not self._reaches(chosen, least):
            if (player := next(ranked, None)) is None:
                whole = self.of(chosen)
                raise ClaimError(f"all of {self._claim.braces(mask)} has a precision of only {whole.percent}")
            chosen.append(player)
        while (spare := next((k for k in chosen[::-1] if self._reaches({*chosen} - {k}, least)), None)) is not None:
            chosen.remove(spare)
        return self.of(chosen)


def _over(game: SimpleGame, data: Any, timeout: float | None) -> tuple[Claim, Precision]:
    if (claim := claim_of(game)) is None or claim is not game:
        raise InputError("precision needs the game of a claim about one point, as `why` returns, and not its dual")
    schema, clock = claim.model.schema, Clock(timeout)
    return claim, Precision(claim, Rows.read(schema, data).codes, clock)


def precision(game: SimpleGame, features: Iterable[object], data: Any, *, timeout: float | None = None) -> Fraction:
    """Put the observed values of these features, and of the fixed ones, into each row of `data`. This is the exact
    share of those points at which the claim holds. Points outside the domain, `allowed` or `given` do not count.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> game = model.why({"ears": "long", "tail": "short", "hair": "long"}, "dog", over="horse")
    >>> fx.precision(game, fx.smallest(game), "instances/animals.csv")
    Fraction(1, 1)
    """
    _, counter = _over(game, data, timeout)
    return counter.of(counter.players(features)).precision


def shorten(
    game: SimpleGame, prime: Iterable[object], data: Any, precision: object = 0.95, *, timeout: float | None = None
) -> frozenset[str]:
    """A subset of a prime that has at least this `precision` on the data, and from which no one member can go.

    It need not force the claim, so it is no implicant. The search is greedy, and a smaller subset may exist.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> game = model.why({"ears": "long", "tail": "short", "hair": "long"}, "dog", over="horse")
    >>> fx.shorten(game, fx.smallest(game), "instances/animals.csv", precision=0) == set()
    True
    """
    claim, counter = _over(game, data, timeout)
    return frozenset(counter.shortened(claim.mask(prime), least_precision(precision)).features)
