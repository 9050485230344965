"""Blocks of primes as rows, at millions a second."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from formalx.core.documents import dumps
from formalx.core.files import csv_cell
from formalx.core.text import fixing, printable, scientific, visible
from formalx.games.claims import claim_of
from formalx.games.masks import Block, Pieces, unpack
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import Contrast
from formalx.report.content import Batch, Record

Lister = Callable[[Block, Sequence[str]], str]


def _woven(*columns: Sequence[str]) -> str:
    """The columns, read row by row, as one text."""
    cells = [""] * sum(map(len, columns))
    for place, column in enumerate(columns):
        cells[place :: len(columns)] = column
    return "".join(cells)


def _lister(words: Sequence[str], before: str) -> Lister:
    """Writes each prime as `before`, its members' words joined by commas, and that row's ending."""

    def piece(span: range, held: list[int], first: bool) -> str:
        return before * (span.start == 0) + "".join(f", {words[player]}" for player in held)[2 * first :]

    pieces = Pieces(len(words), piece)
    return lambda block, endings: _woven(*(pieces(block) or [[before] * len(block)]), endings)


class Wording:
    """How the primes of one game read."""

    def __init__(self, game: SimpleGame, chances: bool = False) -> None:
        self.game, self.claim, self.chances = game, claim_of(game), chances
        self.key = "explanation" if self.claim else "prime"
        self.values = [*self.claim.observation.values()] if self.claim else ["1"] * len(game.players)
        """What each player is fixed to."""
        self.members = [*map(fixing, game.players, self.values)] if self.claim else game.players

    def __reduce__(self) -> tuple[type[Wording], tuple[SimpleGame, bool]]:
        """The writers are left out of a pickle."""
        return Wording, (self.game, self.chances)

    @cached_property
    def within(self) -> str:
        assumed = self.claim and (self.claim.constraints.words or self.claim.assumptions().clauses())
        return ", within what is assumed above" * bool(assumed)

    @cached_property
    def text(self) -> Lister:
        return _lister([*map(printable, self.members)], "  {")

    @cached_property
    def json_lines(self) -> Lister:
        return _lister([*map(dumps, self.game.players)], f'{{"{self.key}": [')

    @cached_property
    def json_items(self) -> Lister:
        return _lister([*map(dumps, self.game.players)], "[")

    @cached_property
    def csv(self) -> Lister:
        """The size, then one column per player, filled where the prime holds the player."""
        cells, sizes = [csv_cell(visible(value)) for value in self.values], [*map(str, range(len(self.values) + 1))]
        pieces = Pieces(len(cells), lambda span, held, _: "".join(f",{cells[i]}" if i in held else "," for i in span))
        return lambda block, endings: _woven(
            [*map(sizes.__getitem__, np.bitwise_count(block).sum(axis=1).tolist())], *pieces(block), endings
        )


class Primes(Batch):
    """Some primes and, in a contrastive answer, the change behind each."""

    def __init__(self, wording: Wording, block: Block, contrasts: Sequence[Contrast]) -> None:
        self.wording, self.block, self.contrasts = wording, block, contrasts

    def __len__(self) -> int:
        return len(self.block)

    @cached_property
    def _chances(self) -> list[Fraction]:
        return [*map(self.wording.game.joint_chance, unpack(self.block))] if self.wording.chances else []

    def _words(self) -> list[str]:
        return [*(contrast.in_words() for contrast in self.contrasts), *map(scientific, self._chances)]

    def _changes(self) -> list[dict[str, Any]]:
        if self._chances:
            return [{"probability": float(chance)} for chance in self._chances]
        return [asdict(c) | {"prediction": c.prediction and sorted(c.prediction)} for c in self.contrasts]

    def records(self) -> list[Record]:
        rows = zip(unpack(self.block), self._changes() or [{}] * len(self), strict=True)
        return [{self.wording.key: self.wording.game.names(prime)} | change for prime, change in rows]

    def text(self) -> str:
        empty = self.wording.claim is not None and not self.block[0].any()
        ending = f"}}: the claim holds whatever the values are{self.wording.within}\n" if empty else "}\n"
        endings = [f"}}: {printable(words)}\n" for words in self._words()]
        return self.wording.text(self.block, endings or [ending] * len(self))

    def csv(self, end: str) -> str:
        endings = [f",{csv_cell(words)}{end}" for words in self._words()]
        return self.wording.csv(self.block, endings or [end] * len(self))

    def json_lines(self) -> str:
        endings = [f"], {dumps(change)[1:]}\n" for change in self._changes()]
        return self.wording.json_lines(self.block, endings or ["]}\n"] * len(self))

    def json_items(self) -> dict[str, str]:
        items = {f"{self.wording.key}s": self.wording.json_items(self.block, [*["], "] * (len(self) - 1), "]"])}
        items |= {"probabilities": dumps([*map(float, self._chances)])[1:-1]} if self._chances else {}
        return items | ({"contrasts": dumps(self._changes())[1:-1]} if self.contrasts else {})
