"""Games in which each coalition has a worth."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.documents import Document, dumps, origin_of_parts
from formalx.core.exact import rational, shown
from formalx.core.files import FilePath, replacing
from formalx.core.names import several
from formalx.core.text import number
from formalx.errors import InputError, Unsupported
from formalx.games import game_file, subsets
from formalx.games.masks import mask_of, members
from formalx.games.peaks import is_monotone
from formalx.games.players import Players
from formalx.games.terms import Product, Terms, sums_over_subsets
from formalx.games.worths import Number, Worths

if TYPE_CHECKING:
    import pandas as pd

_TRIED = 50

AGAINST_BASELINE = (
    "These sets hold only against the baseline: they suffice with the other features at their baseline values, "
    "and may fail at other values."
)


class Game(Players):
    """A cooperative game. `worth` maps a frozenset of names to a number, and is asked once per coalition.

    A monotone game whose worths are all 0 or 1 is also accepted wherever a simple game is.

    >>> game = fx.Game(["a", "b"], lambda names: len(names) ** 2)
    >>> game.worth({"a", "b"}), game.is_monotone()
    (Fraction(4, 1), True)
    """

    terms: Terms | None = None
    """If it is kept as its terms. It is then tabulated only when a query needs that."""

    def __init__(self, players: Iterable[object], worth: Callable[[frozenset[str]], object]) -> None:
        super().__init__(players)
        if not callable(worth):
            raise InputError("worth must be a function of a set of names; for a list, use Game.from_table")
        self._worth = worth
        self._worths: Worths | None = None

    @classmethod
    def from_worths(cls, players: Iterable[object], worths: Worths | Terms, caveat: str = "") -> Game:
        # The game with this table or these terms, taken as they are.
        game = cls.__new__(cls)
        Players.__init__(game, players)
        game._worths, game.terms = (None, worths) if isinstance(worths, Terms) else (worths, None)
        game.caveat = caveat
        return game

    @classmethod
    def from_mobius(cls, players: Iterable[object], terms: Mapping[Any, object]) -> Game:
        """The game in which a coalition is worth the sum of the terms of the sets inside it. It may be of any width.

        `terms` maps sets of names to numbers. They are exact, and a float stands for its shortest decimal.

        >>> game = fx.Game.from_mobius(["a", "b"], {frozenset("a"): 0.1, frozenset("ab"): 2})
        >>> game.worth({"a", "b"})
        Fraction(21, 10)
        """
        if not isinstance(terms, Mapping):
            raise InputError(f"terms must map sets of players to numbers, not {shown(terms)}")
        roster, products = Players(players), dict[Product, Fraction]()
        for names, value in terms.items():
            if (product := (roster.mask(several(names)), 0)) in products:
                raise InputError(f"the term of {roster.braces(product[0])} is given twice")
            products[product] = rational(value, "a term")
        return cls.from_worths(roster.players, Terms.of(products))

    @classmethod
    def from_table(cls, players: Iterable[object], worths: Sequence[object] | subsets.ByCoalition) -> Game:
        """The game whose worths are listed by bit mask, the first player being the lowest bit.

        >>> fx.Game.from_table(["a", "b"], [0, 1, 2, 5]).worth({"b"})
        Fraction(2, 1)
        """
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
        says otherwise. A prime of this game holds only against the baseline; for sets that hold at every
        completion, use `classifier`.

        >>> game = fx.Game.from_model(lambda rows: rows["a"] * rows["b"], {"a": 2, "b": 3}, {"a": 1, "b": 0})
        >>> game.worth({"b"})
        Fraction(3, 1)
        """
        from formalx.games.sampled import model_worths

        return cls.from_worths(*model_worths(predict, x, baseline, progress), AGAINST_BASELINE)

    def worths(self, clock: Clock | None = None) -> Worths:
        """The whole table, computed on first use."""
        if self._worths is None:
            subsets.check_width(len(self.players))
        if self._worths is None and self.terms:
            table = sums_over_subsets(self.terms.mobius(clock or Clock()), len(self.players))
            self._worths = Worths(table, self.terms.scale)
        elif self._worths is None:
            values: list[object] = []
            check = (clock or Clock()).check
            for start in range(0, self.everyone + 1, 4096):
                masks = np.arange(start, min(start + 4096, self.everyone + 1), dtype=np.uint64)
                for names in self.coalitions(masks[:, None]):
                    check()
                    values.append(self._worth(names))
            self._worths = Worths.of(values)
        return self._worths

    @property
    def wide_terms(self) -> Terms | None:
        """Its terms, if it has too many players for a table to be the better way."""
        return self.terms if len(self.players) > limits.TABULATED_TERMS else None

    def worth(self, names: Iterable[object]) -> Number:
        """The worth of these players together."""
        mask = self.mask(names)
        if self._worths is None and self.terms:
            return self.terms.worth(mask)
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
        if (terms := self.wide_terms) and not self.is_boolean():
            turned = terms.mapped(lambda held, lacked: (lacked, held), -1, terms.worth(self.everyone))
            return Game.from_worths(self.players, turned, self.caveat)
        worths = self.worths()
        top = worths.scale if self.is_boolean() else worths.table[-1]
        return Game.from_worths(self.players, worths.like(top - worths.table[::-1]), self.caveat)

    def subgame(self, names: Iterable[object]) -> Game:
        """The game played by these players alone."""
        mask = self.mask(names)
        if terms := self.wide_terms:
            places = {player: place for place, player in enumerate(members(mask))}

            def moved(players: int) -> int:
                return mask_of(map(places.__getitem__, members(players & mask)))

            inside = terms.mapped(lambda held, lacked: None if held & ~mask else (moved(held), moved(lacked)))
            return Game.from_worths(self.names(mask), inside, self.caveat)
        worths = self.worths()
        return Game.from_worths(self.names(mask), worths.like(subsets.restricted(worths.table, mask)), self.caveat)

    def monotone_cover(self) -> Game:
        """The least monotone game above this one: each coalition is worth as much as its best subset."""
        worths = self.worths()
        return Game.from_worths(self.players, worths.like(subsets.max_over_subsets(worths.table)), self.caveat)

    def is_boolean(self, clock: Clock | None = None) -> bool:
        """Whether every worth is 0 or 1."""
        if terms := self.wide_terms:  # a few coalitions mostly show that it is not
            some = [self.everyone, 0, *(held for held, _ in islice(terms.products, _TRIED))]
            if any(terms.worth(mask) not in (0, 1) for mask in some):
                return False
        worths = self.worths(clock)
        return bool(((worths.table == 0) | (worths.table == worths.scale)).all())

    def is_monotone(self) -> bool:
        """Whether no coalition loses worth by growing."""
        if self.terms and len(self.players) > limits.TABULATED_PLAYERS:
            return is_monotone(self.terms.mobius(Clock()), len(self.players))
        return subsets.first_drop(self.worths().table, self.worths().tolerance) is None

    def save(self, path: FilePath) -> None:
        """Write its terms, or else its table, as a JSON file that `load` reads."""
        text = dumps(game_file.document_of(self, self.terms or self.worths()))
        if len(text.encode()) > limits.MODEL_BYTES:
            raise Unsupported(f"this game's file would be past the limit of {limits.MODEL_BYTES >> 20} MiB")
        with replacing(path) as file:
            file.write(text + "\n")

    def origin(self) -> Document:
        if terms := self.wide_terms:
            return origin_of_parts(self.players, dumps(game_file.document_of(self, terms)["terms"]))
        table, scale = self.worths().table, self.worths().scale
        return origin_of_parts(self.players, scale, table.tolist() if table.dtype == object else table.tobytes())

    def describe(self) -> str:
        if self.terms:
            return f"game with exact worths, all together {number(self.terms.worth(self.everyone))}"
        if self._worths is None:
            return "game"
        return f"game with {'exact' if self._worths.exact else 'float'} worths, all together {self._worths[-1]}"
