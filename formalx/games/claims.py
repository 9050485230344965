"""A claim as a game: it is won by fixing enough features that the claim holds whatever the others are."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, islice, product
from operator import not_
from typing import Any

from formalx.core.clock import Clock
from formalx.core.labels import label
from formalx.core.text import table_html
from formalx.errors import InputError
from formalx.games.axes import Axis
from formalx.games.conditions import Point
from formalx.games.masks import mask_of
from formalx.games.simple import SimpleGame


class Claim(SimpleGame):
    """Something true at one point. Each player fixes one feature to one value.

    `holds` and `counterexample` are all that the engines need. A description in `offers` only makes them faster.
    """

    knowledge = ""
    """In words: what is fixed, allowed or given."""

    shown_as_rule = False
    """Whether a prime is shown as a rule unasked: some values are numbers that stand for many, and it is quick."""

    def __init__(
        self,
        players: Iterable[object],
        domains: dict[str, Sequence[str]] | None,
        fixes: Sequence[tuple[int, int]] | None,
        claim: str,
    ) -> None:
        """A subclass that works out `domains` and `fixes` only when they are asked for passes None."""
        super().__init__(players, "feature")
        if domains is not None and fixes is not None:
            self.domains = domains
            """The values of each feature."""
            self.fixes = fixes
            """For each player, the positions of its feature and of its value."""
        self.claim = claim
        """The claim, in words."""

    @abstractmethod
    def holds(self, point: Point) -> bool:
        """Ask the model itself, and not a description of it, whether the claim holds at a point."""

    @abstractmethod
    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        """A completion of the coalition that breaks the claim, or None if the coalition wins."""

    @abstractmethod
    def prediction_at(self, point: Point) -> list[str]:
        """What the model says at a point."""

    def least_counterexample(self, mask: int, clock: Clock) -> Point | None:
        """One that changes a minimal set of the other players."""
        changed = self.contrast_outside(mask, clock)
        return None if changed is None else self.counterexample(self.everyone & ~changed, clock)

    def holds_in(self, box: Sequence[Sequence[int]], clock: Clock) -> bool:
        return self.counterexample_in(box, clock) is None

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        """A point at which the claim fails, where each feature takes one of these positions. None if there is none."""
        points = product(*box)
        while some := list(islice(points, 4096)):
            clock.check()
            if (found := next(compress(some, map(not_, self.holds_at(some))), None)) is not None:
                return found
        return None

    def axis(self, feature: int) -> Axis:
        """How a rule may widen over this feature's values."""
        values = self.domains[self.players[feature]]
        return Axis(self.observed[feature], range(len(values)), values.__getitem__, partial(self.place, feature))

    def place(self, feature: int, value: Any) -> int | None:
        """As `value`, but None too for one that the model refuses."""
        try:
            return self.value(feature, value)
        except InputError:
            return None

    def finest(self) -> Claim:
        """The same claim, with a position for every value at which a rule may end."""
        return self

    def holds_at(self, points: Sequence[Point]) -> Iterable[bool]:
        """`holds` at many points, which some models answer faster together."""
        return map(self.holds, points)

    def change(self, kept: int, point: Point, clock: Clock) -> tuple[Point, frozenset[str] | None, str | None]:
        """For a contrast: the breaking point to show, the prediction there, and a word for the effect."""
        return point, None, None

    def value(self, player: int, value: object) -> int | None:
        """The position of a value of this player's feature."""
        values, text = self.domains[self.players[player]], label(value)
        return values.index(text) if text in values else None

    def points(self) -> int:
        return math.prod(map(len, self.domains.values()))

    def agreeing(self, point: Point) -> int:
        """The players whose values the point has."""
        return mask_of(player for player, (feature, value) in enumerate(self.fixes) if point[feature] == value)

    def losing_cover(self, mask: int, clock: Clock) -> int | None:
        point = self.counterexample(mask, clock)
        return None if point is None else self.agreeing(point)

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self.counterexample(mask, clock) is None

    @property
    def observed(self) -> Point:
        return tuple(value for _, value in self.fixes)

    @property
    def observation(self) -> dict[str, str]:
        """The observed features and their values."""
        return self.named(self.observed)

    def named(self, point: Point) -> dict[str, str]:
        """A point as feature -> value."""
        return {name: values[value] for (name, values), value in zip(self.domains.items(), point, strict=True)}

    def describe(self) -> str:
        return f"game of the claim: {self.claim}"

    def _repr_html_(self) -> str | None:
        if self.conflicts:
            return None
        return table_html(f"Claim: {self.claim}", ["feature", "observed"], self.observation.items())


def claim_of(game: object) -> Claim | None:
    """The claim about one observation that a game stands for, or is the dual of."""
    primal = game.primal if isinstance(game, SimpleGame) else None
    return primal if isinstance(primal, Claim) and not primal.conflicts else None


def points(game: SimpleGame) -> int:
    """How many points, or coalitions, the definition of a game ranges over."""
    return game.primal.points() if isinstance(game.primal, Claim) else game.everyone + 1
