"""The `boxes` engine."""

from __future__ import annotations

from formalx.core.clock import Clock
from formalx.engines.sweeping.engine import Sweeping
from formalx.games.forests import Forest
from formalx.games.simple import SimpleGame


class Boxes(Sweeping):
    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        super().__init__(name, game, clock)
        if (forest := game.primal.description(Forest, clock)) is None:
            self.refuse("serves tree ensembles only, and no `given` formula that ties features together")
        from formalx.engines.boxes.search import BoxSearch

        self.search = BoxSearch(forest)
