"""The `boxes` engine: the algorithms over the box search, for tree ensembles."""

from __future__ import annotations

from formalx.engines.algorithms.engine import OracleEngine
from formalx.games.forests import Forest
from formalx.games.oracle import Oracle
from formalx.games.simple import SimpleGame


class Boxes(OracleEngine):
    def oracle_of(self, game: SimpleGame) -> Oracle:
        if (forest := game.description(Forest, self.clock)) is None:
            self.refuse("serves tree ensembles only, and no `given` formula that ties features together")
        from formalx.oracles.boxes.search import BoxSearch

        return BoxSearch(forest, self.clock)
