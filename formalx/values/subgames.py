"""A value in every subgame at once: phi_i(S, v restricted to S), for all S that hold i."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.errors import InputError, Unsupported
from formalx.games import subsets
from formalx.games.masks import members
from formalx.games.players import Players
from formalx.games.subsets import ByCoalition, halves
from formalx.games.tabulated import Game
from formalx.games.worths import Number, Worths


class Shares(NamedTuple):
    """One player's value in each coalition that holds it, as tops / bottoms. Bottoms are positive."""

    tops: ByCoalition
    bottoms: ByCoalition | int

    @property
    def exact(self) -> bool:
        return self.tops.dtype.kind != "f"

    def at(self, position: int) -> Number:
        top, bottom = (self.tops[position], self.bottoms if isinstance(self.bottoms, int) else self.bottoms[position])
        return Fraction(int(top), int(bottom)) if self.exact else np.float64(top / bottom)

    def best(self, tolerance: float) -> tuple[Number, NDArray[np.bool_]]:
        """The greatest value, and which coalitions attain it."""
        if not self.exact:
            values = self.tops if isinstance(self.bottoms, int) and self.bottoms == 1 else self.tops / self.bottoms
            return values.max(), values >= values.max() - tolerance
        if isinstance(self.bottoms, int):
            return self.at(position := int(self.tops.argmax())), self.tops == self.tops[position]
        tops, bottoms = self.tops, self.bottoms
        while len(tops) > 1:  # a knockout, by cross-multiplication
            (tops, rivals), (bottoms, theirs) = np.split(tops, 2), np.split(bottoms, 2)
            stays = tops * theirs >= rivals * bottoms
            tops, bottoms = np.where(stays, tops, rivals), np.where(stays, bottoms, theirs)
        return Fraction(int(tops[0]), int(bottoms[0])), self.tops * bottoms[0] == tops[0] * self.bottoms

    def first_drop(self, tolerance: float) -> tuple[int, int] | None:
        """A coalition, and the same one with one more player, in which the value is lower."""
        if isinstance(self.bottoms, int) or not self.exact:
            return subsets.first_drop(self.tops if self.exact else self.tops / self.bottoms, tolerance)
        for other in range(subsets.width(self.tops)):
            (top, next_top), (bottom, next_bottom) = halves(self.tops, other), halves(self.bottoms, other)
            if (drops := top * next_bottom > next_top * bottom).any():
                larger = subsets.joined(int(drops.argmax()), other)
                return larger ^ 1 << other, larger
        return None


class Base(ABC):
    """A value, on a game whose worths are taken relative to the empty coalition."""

    def __init__(self, game: Game, clock: Clock) -> None:
        self.game, self.clock = game, clock
        self.worths = game.worths(clock).relative()
        self.width = len(game.players)
        self.tolerance = self.worths.tolerance

    @abstractmethod
    def shares(self, player: int) -> Shares:
        """The player's value in every subgame that holds it."""

    def value(self, player: int) -> Number:
        """The player's value in the whole game."""
        return self.shares(player).at(-1)

    def widened(self, factor: int) -> ByCoalition:
        """The worths, in a type that can hold `factor` times the largest."""
        small = not self.worths.exact or max(1, self.worths.largest) * factor < 2**63
        return self.worths.table if small else self.worths.table.astype(object)


class _FromPotential(Base):
    """A value of the form phi_i(S) = P(S) - P(S without i). Exact potentials are integers, times `unit`."""

    unit: int
    potential: ByCoalition

    def _null(self, player: int) -> bool:
        """Rounding in a float potential must not give a null player a value."""
        table = self.worths.table
        return not table[1 << player] and np.array_equal(*halves(table, player))

    def shares(self, player: int) -> Shares:
        self.clock.check()
        without, within = halves(self.potential, player)
        return Shares((within - (within if self._null(player) else without)).ravel(), self.unit * self.worths.scale)

    def value(self, player: int) -> Number:
        top = self.potential[-1:] - self.potential[-1 if self._null(player) else -1 - (1 << player)]
        return Shares(top, self.unit * self.worths.scale).at(0)


class Shapley(_FromPotential):
    """P(S) = (v(S) + the sum of P(S without i)) / |S|. One pass gives every subgame."""

    def __init__(self, game: Game, clock: Clock) -> None:
        super().__init__(game, clock)
        self.unit = math.lcm(*range(1, self.width + 1)) if self.worths.exact else 1
        table = self.widened(self.unit * (5 * self.width + 1))  # |P| is below 4 times the largest worth
        self.potential = potential = np.zeros_like(table)
        sizes = subsets.sizes(self.width)
        for size in range(1, self.width + 1):
            layer = np.flatnonzero(sizes == size)
            for start in range(0, len(layer), 1 << 14):
                clock.check()
                masks = layer[start : start + (1 << 14)]
                total, left = table.take(masks) * self.unit, masks.copy()
                for _ in range(size):
                    lowest = left & -left
                    left ^= lowest
                    total += potential.take(masks ^ lowest)
                potential[masks] = total // size if self.worths.exact else total / size


class Banzhaf(_FromPotential):
    """P(S) is twice the mean worth of the subsets of S."""

    def __init__(self, game: Game, clock: Clock) -> None:
        super().__init__(game, clock)
        self.unit = 1 << self.width if self.worths.exact else 1
        self.potential = self.widened(4 * self.unit) * (2 * self.unit)
        for player in range(self.width):
            clock.check()
            without, within = halves(self.potential, player)
            within[...] = (within + without) // 2 if self.worths.exact else (within + without) / 2


class Proportional(Base):
    """phi_i(S) = v(S) v({i}) / the sum of v({j}) over S.

    Where that sum is 0, v(S) is split equally among the players who are not null in the subgame on S.
    """

    def __init__(self, game: Game, clock: Clock) -> None:
        super().__init__(game, clock)
        if (drop := subsets.first_drop(self.worths.table, self.tolerance)) is not None:
            lower, upper = (f"{game.braces(mask)} is worth {game.worths()[mask]}" for mask in drop)
            raise InputError(
                f"proportional division needs a monotone game, but {lower} and {upper}; use another base (shapley "
                "or banzhaf), or the game's monotone cover (game.monotone_cover(), or --monotone-cover)"
            )
        reach = max(1, self.worths.largest) ** 2 * (self.width + 1) * self.worths.scale if self.worths.exact else 1
        self._table = self.widened(reach)
        self._alone = [x if (x := self._table[1 << i]) > self.tolerance else 0 for i in range(self.width)]
        self._sums = np.zeros_like(self._table)
        for player, worth in enumerate(self._alone):
            halves(self._sums, player)[1][...] += worth

    def _matters(self, player: int) -> NDArray[np.bool_]:
        """For each coalition that holds the player, whether it is not null in the subgame there."""
        self.clock.check()
        without, within = halves(self._table, player)
        return subsets.max_over_subsets((within - without > self.tolerance).ravel())

    @cached_property
    def _divisors(self) -> ByCoalition:
        """The sum of single worths or, where that is 0, the number of players who matter."""
        active = np.zeros(len(self._table), dtype=np.uint8)
        for player in (player for player, worth in enumerate(self._alone) if not worth):
            within = halves(active, player)[1]
            within += self._matters(player).reshape(within.shape)
        return np.where(self._sums > 0, self._sums, np.maximum(active, 1).astype(self._sums.dtype)) * self.worths.scale

    def shares(self, player: int) -> Shares:
        self.clock.check()
        worths, sums, divisors = (halves(t, player)[1].ravel() for t in (self._table, self._sums, self._divisors))
        if self._alone[player]:
            alone = self._alone[player]  # floats divide first, so that tiny worths do not underflow
            return Shares(worths * alone, divisors) if self.worths.exact else Shares(worths * (alone / divisors), 1)
        return Shares(np.where((sums == 0) & self._matters(player), worths, 0), divisors)


class Supplied(Base):
    """A user's value, called on every subgame."""

    def __init__(self, game: Game, clock: Clock, value: Callable[[Game], Mapping[str, Any]]) -> None:
        if len(game.players) > limits.SUPPLIED_PLAYERS:
            raise Unsupported(
                f"a value of your own is called on each of the 2^{len(game.players)} subgames; "
                f"the limit is {limits.SUPPLIED_PLAYERS} players"
            )
        super().__init__(game, clock)
        relative = Game.from_worths(game.players, self.worths)
        self._values: list[list[object]] = [[] for _ in game.players]
        for mask in range(1, game.everyone + 1):
            clock.check()
            subgame = relative.subgame(game.names(mask))
            for player, number in zip(members(mask), by_player(subgame, value(subgame)), strict=True):
                self._values[player].append(number)
        if any(isinstance(number, float | np.floating) for values in self._values for number in values):
            self.tolerance = self.worths.float_tolerance

    def shares(self, player: int) -> Shares:
        values = Worths.of(self._values[player])
        return Shares(values.table, values.scale)


def by_player(game: Players, values: Any) -> list[Any]:
    """What a user's value returned, in the players' order."""
    try:
        return [values[name] for name in game.players]
    except (KeyError, TypeError, IndexError):
        raise InputError(f"a value must map every player to a number, but it gave {shown(values)}") from None
