"""The `boxes` engine: the algorithms over the box search, for tree ensembles."""

from __future__ import annotations

from formalx.engines.algorithms.engine import OracleEngine
from formalx.engines.algorithms.hitting_sets import Start
from formalx.engines.base import Objective
from formalx.games.forests import Forest
from formalx.games.oracle import Oracle
from formalx.games.simple import SimpleGame


class Boxes(OracleEngine):
    def oracle_of(self, game: SimpleGame) -> Oracle:
        if (forest := game.description(Forest, self.clock)) is None:
            self.refuse("serves tree ensembles only, and no `given` formula that ties features together")
        from formalx.oracles.boxes.search import BoxSearch

        self._search = BoxSearch(forest, self.clock)
        return self._search

    def _start(self, objective: Objective) -> Start:
        if objective.query != "smallest" or self.oracle is not self._search:
            return Start()
        from formalx.engines.algorithms.hitting_boxes import started

        return started(self._search, objective.without, self.clock)
