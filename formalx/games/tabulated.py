"""Games in which each coalition has a worth."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.clock import Clock
from formalx.errors import InputError
from formalx.exact import integers, rational, shown
from formalx.games import subsets
from formalx.games.players import Players

if TYPE_CHECKING:
    import pandas as pd

Number = Fraction | float

TOLERANCE = 1e-9
"""Float worths are measurements. They count as equal within this share of the game's largest worth."""


@dataclass(frozen=True, eq=False)
class Worths:
    """One worth per coalition: floats, or integers to be divided by `scale`."""

    table: subsets.Table
    scale: int = 1

    @classmethod
    def of(cls, values: Iterable[object]) -> Worths:
        """Exact worths if all the values are exact, and floats otherwise."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            table = values.astype(float) if values.dtype.kind == "f" else _integer_table(values)
            scale = 1
        else:
            items = [_number(value) for value in values]
            if any(isinstance(item, float) for item in items):
                table, scale = np.array([float(item) for item in items]), 1
            else:
                numerators, scale = integers(items)  # type: ignore[arg-type]
                table = _integer_table(np.array(numerators, dtype=object))
        if table.dtype.kind == "f" and not np.isfinite(table).all():
            raise InputError(f"a worth must be a finite number, not {table[~np.isfinite(table)][0]}")
        return cls(table, scale)

    @property
    def exact(self) -> bool:
        return self.table.dtype.kind != "f"

    @property
    def largest(self) -> Any:
        """The largest magnitude in the table."""
        return np.abs(self.table).max(keepdims=True).item()

    @property
    def tolerance(self) -> float:
        """How far apart two worths, or values made from them, can be and still count as equal."""
        return 0 if self.exact else TOLERANCE * float(self.largest)

    def relative(self) -> Worths:
        """The worths less that of the empty coalition."""
        return Worths(self.table - self.table[0], self.scale) if self.table[0] else self

    def __getitem__(self, mask: int) -> Number:
        value = self.table[mask]
        return Fraction(int(value), self.scale) if self.exact else np.float64(value)


def _integer_table(values: subsets.Table) -> subsets.Table:
    """Machine integers where differences of them cannot overflow, and Python's otherwise."""
    fits = values.size == 0 or max(int(values.max()), -int(values.min())) < 2**60
    return values.astype(np.int64 if fits else object)


def _number(value: object) -> int | Number:
    if isinstance(value, int | np.integer | np.bool_):
        return int(value)
    if isinstance(value, numbers.Rational | Decimal | str):
        return rational(value, "a worth")
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    raise InputError(f"a worth must be a finite number, not {shown(value)}")


class Game(Players):
    """A cooperative game. `worth` maps a frozenset of names to a number, and is asked once per coalition.

    A monotone game whose worths are all 0 or 1 is also accepted wherever a simple game is.
    """

    def __init__(self, players: Iterable[object], worth: Callable[[frozenset[str]], object]) -> None:
        super().__init__(players)
        if not callable(worth):
            raise InputError("worth must be a function of a set of names; for a list, use Game.from_table")
        self._worth = worth
        self._worths: Worths | None = None

    @classmethod
    def from_worths(cls, players: Iterable[object], worths: Worths) -> Game:
        """The game with this table, taken as it is."""
        game = cls.__new__(cls)
        Players.__init__(game, players)
        game._worths = worths
        return game

    @classmethod
    def from_table(cls, players: Iterable[object], worths: Sequence[object] | subsets.Table) -> Game:
        """The game whose worths are listed by bit mask, the first player being the lowest bit."""
        names = Players(players).players
        subsets.check_width(len(names))
        if isinstance(worths, Mapping | str) or not hasattr(worths, "__len__"):
            raise InputError("worths must be a list or array, indexed by bit mask")
        if len(worths) != 1 << len(names) or getattr(worths, "ndim", 1) != 1:
            raise InputError(
                f"{len(names)} players need a flat list of {1 << len(names)} worths, the empty coalition "
                f"first; there are {len(worths)}"
            )
        return cls.from_worths(names, Worths.of(worths))

    @classmethod
    def from_model(
        cls, predict: Callable[[pd.DataFrame], Any], x: Any, baseline: Any, *, progress: bool | None = None
    ) -> Game:
        """The game whose worth of S is `predict` at x on S and at the baseline elsewhere.

        With several baseline rows it is the mean over them. Progress shows on a terminal unless `progress`
        says otherwise.
        """
        from formalx.games.sampled import model_worths

        return cls.from_worths(*model_worths(predict, x, baseline, progress))

    def worths(self, clock: Clock | None = None) -> Worths:
        """The whole table, computed on first use."""
        if self._worths is None:
            subsets.check_width(len(self.players))
            values: list[object] = []
            for start in range(0, self.everyone + 1, 64):
                (clock or Clock()).check()
                masks = np.arange(start, min(start + 64, self.everyone + 1), dtype=np.uint64)
                values += map(self._worth, self.coalitions(masks[:, None]))
            self._worths = Worths.of(values)
        return self._worths

    def worth(self, names: Iterable[object]) -> Number:
        """The worth of these players together."""
        mask = self.mask(names)
        if self._worths is None:
            return Worths.of([self._worth(self.coalition(mask))])[0]
        return self._worths[mask]

    def wins(self, names: Iterable[object]) -> bool:
        """Whether these players are worth 1, in a game of 0s and 1s."""
        worth = self.worth(names)
        if worth not in (0, 1):
            raise InputError(f"only a game of 0s and 1s has winners, and this coalition is worth {worth}")
        return bool(worth)

    def dual(self) -> Game:
        """The game in which a coalition is worth what the others lose without it.

        For worths of 0 and 1, that is 1 - v(the others).
        """
        worths = self.worths()
        top = worths.scale if self.is_boolean() else worths.table[-1]
        return Game.from_worths(self.players, Worths(top - worths.table[::-1], worths.scale))

    def subgame(self, names: Iterable[object]) -> Game:
        """The game played by these players alone."""
        mask, worths = self.mask(names), self.worths()
        return Game.from_worths(self.names(mask), Worths(subsets.restricted(worths.table, mask), worths.scale))

    def monotone_cover(self) -> Game:
        """The least monotone game above this one: each coalition is worth as much as its best subset."""
        worths = self.worths()
        return Game.from_worths(self.players, Worths(subsets.max_over_subsets(worths.table), worths.scale))

    def is_boolean(self, clock: Clock | None = None) -> bool:
        """Whether every worth is 0 or 1."""
        worths = self.worths(clock)
        return bool(((worths.table == 0) | (worths.table == worths.scale)).all())

    def is_monotone(self) -> bool:
        """Whether no coalition loses worth by growing."""
        return subsets.first_drop(self.worths().table, self.worths().tolerance) is None

    def describe(self) -> str:
        if self._worths is None:
            return "game"
        return f"game with {'exact' if self._worths.exact else 'float'} worths, all together {self._worths[-1]}"
