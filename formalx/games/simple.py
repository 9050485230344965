"""Monotone games in which a coalition wins or loses."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from enum import Enum
from fractions import Fraction
from typing import Any, TypeVar

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.errors import InputError
from formalx.games.masks import members
from formalx.games.oracle import Dual, Oracle
from formalx.games.players import Players

D = TypeVar("D")
Offers = dict[type, Callable[[Clock], Any]]


class Form(Enum):
    """What a game, or the game that it is the dual of, is described as."""

    NAIVE = "Naive credal models"
    ADDITIVE = "Additive models"
    TREES = "Tree ensembles"
    NETWORK = "Networks"
    FUNCTION = "Monotone functions and votes"
    LITERALS = "Other functions, and `why` of a function"
    GRAPH = "Connectivity"
    NONE = "Any other game"


class SimpleGame(Players, Oracle):
    """A game in which a winning coalition still wins when it grows. Its primes are the minimal winners."""

    conflicts: tuple[tuple[int, int], ...] = ()
    """Pairs of players that no prime may hold together."""

    fault_tree = False
    """Whether its primes are cut sets."""

    form = Form.NONE

    absent: tuple[str, ...] = ()
    """Features that would be players, had they been observed."""

    def __init__(self, players: Iterable[object], kind: str = "player") -> None:
        super().__init__(players, kind)
        self.offers: Offers = {}
        """The descriptions that engines may read, by their type, each with the step that compiles it."""
        self._descriptions: dict[type, Any] = {}

    def wins(self, names: Iterable[object]) -> bool:
        """Whether these players win together."""
        return self.wins_mask(self.mask(names), Clock())

    def contradictory(self, mask: int) -> bool:
        return any(mask >> one & mask >> other & 1 for one, other in self.conflicts)

    def chance(self, player: int) -> Fraction:
        """The probability that the player is true, in the game of a function that has such."""
        raise InputError("probabilities go with the primes of a fault tree or other Boolean function")

    def joint_chance(self, mask: int) -> Fraction:
        return math.prod(map(self.chance, members(mask)), start=Fraction(1))

    def description(self, kind: type[D], clock: Clock) -> D | None:
        """The game in this form, if it offers it."""
        if kind in self.offers and kind not in self._descriptions:
            self._descriptions[kind] = self.offers[kind](clock)
        return self._descriptions.get(kind)

    def statement(self) -> Document | None:
        """The `model`, `at` and `claim` of a certificate, as the user gave them. None if the model has no file."""
        return None

    def dual(self) -> SimpleGame:
        """The game won by the coalitions whose complement loses this one."""
        if self.conflicts:
            raise InputError("a game on literals has no dual; blocking coalitions need a monotone function")
        return DualGame(self)

    @property
    def primal(self) -> SimpleGame:
        """The game that this one is the dual of, or else this game."""
        return self


class DualGame(Dual, SimpleGame):
    """Its primes block the original game: they are the contrastive explanations of a claim."""

    def __init__(self, game: SimpleGame) -> None:
        SimpleGame.__init__(self, game.players, game.roster.kind)
        Dual.__init__(self, game)
        self._game, self.caveat, self.form = game, game.caveat, game.form

    def statement(self) -> Document | None:
        statement = self._game.statement()
        return statement and statement | {"claim": statement["claim"] | {"contrastive": True}}

    def origin(self) -> Document:
        return self._game.origin()

    def dual(self) -> SimpleGame:
        return self._game

    @property
    def primal(self) -> SimpleGame:
        return self._game

    def describe(self) -> str:
        return f"dual of the {self._game.describe()}"
