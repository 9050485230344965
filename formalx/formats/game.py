"""A game, from its `formalx/game` file."""

from __future__ import annotations

from formalx.core.documents import Document, Format
from formalx.games import game_file
from formalx.games.tabulated import Game


def read_game(document: Document) -> Game:
    players, worths, caveat = game_file.FORMAT.reader(document)
    return Game.from_worths(players.players, worths, caveat)


FORMAT = Format(game_file.FORMAT.name, game_file.FORMAT.keys, read_game)
