"""The `boxes` engine: the algorithms over the box search, for tree ensembles."""

from __future__ import annotations

from formalx.engines.algorithms.engine import OracleEngine
from formalx.engines.algorithms.hitting_sets import Start
from formalx.engines.algorithms.marco import never_held
from formalx.engines.base import Known, Objective
from formalx.games.forests import Forest
from formalx.games.masks import mask_of, members
from formalx.games.oracle import Oracle
from formalx.games.simple import SimpleGame


class Boxes(OracleEngine):
    def oracle_of(self, game: SimpleGame) -> Oracle:
        if (forest := game.description(Forest, self.clock)) is None:
            self.refuse("serves tree ensembles only, and no `given` formula that ties features together")
        from formalx.oracles.boxes.search import BoxSearch

        self._search = BoxSearch(forest, self.clock)
        return self._search

    def nulls(self, known: Known) -> list[int]:
        """To show that one player is null takes every prime and contrast. So one list serves all the players."""
        if self.width > self.narrow:
            return super().nulls(known)
        doubtful = self.game.everyone & ~mask_of(self._idle)
        return sorted(self._idle + members(never_held(self.oracle, self._proposed(Objective()), doubtful, self.clock)))

    def _start(self, objective: Objective) -> Start:
        if objective.query != "smallest" or self.oracle is not self._search:
            return Start()
        from formalx.engines.algorithms.hitting_boxes import started

        return started(self._search, objective.without, self.clock)
