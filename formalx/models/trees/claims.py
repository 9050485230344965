"""An ensemble's claim, as a forest over cells for the box search and the solvers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import compress
from operator import is_not
from typing import TYPE_CHECKING

import numpy as np

from formalx.classifiers.bands import pair_place
from formalx.classifiers.imported import Imported
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Point
from formalx.games.forests import Forest
from formalx.games.models import Assertion, Compiled, Fixes
from formalx.games.simple import Form, Offers
from formalx.models.trees.margins import Margins
from formalx.models.trees.sums import TreeSums

if TYPE_CHECKING:
    from formalx.oracles.boxes.search import BoxSearch


class CompiledForest(Compiled):
    form = Form.TREES
    model: Imported

    def __init__(self, model: Imported, assertion: Assertion, x: Point, sums: TreeSums, margins: Margins) -> None:
        super().__init__(model, assertion, x)
        self._sums, self._margins = sums, margins
        self._search: BoxSearch | None = None
        self._sides, self._cells = [*model.schema.everything], [*margins.domain]
        """The box that was asked about last, and its cells. A rule asks about many boxes that differ in one feature."""

    def _cells_of(self, box: Box) -> tuple[int, ...]:
        if box is self.model.schema.everything:
            return self._margins.domain
        for i in compress(range(len(box)), map(is_not, box, self._sides)):
            self._sides[i], self._cells[i] = box[i], self._sums.domains[i].cells_of(box[i])
        return tuple(self._cells)

    @cached_property
    def _whole(self) -> Forest:
        y, rivals = self.model.contest(self.assertion)
        pairs, last = [(y, rival) for rival in rivals], len(self._sums.scoring.base) - 1
        if self.model.bands:  # the later class has the one score, and the earlier has their threshold
            pairs = [(last, pair_place(*pair)) if y > pair[1] else (pair_place(*pair), last) for pair in pairs]
        margins = tuple(self._margins.of(*pair) for pair in pairs)
        alone = bool(self.model.bands) or self.assertion.kind in ("dominates", "does not dominate")
        judge = partial(self._margins.judge, alone)
        seen = np.array(self._sums.cells_at(self.x), dtype=np.int64)
        return Forest(self._sums.described, margins, seen, self._margins.domain, np.arange(len(seen)), judge)

    def _forest(self, box: Box, fixes: Fixes, clock: Clock) -> Forest:
        forest = self._whole._replace(domain=self._cells_of(box))
        if len(fixes) < len(box):
            forest = forest._replace(players=np.array([feature for feature, _ in fixes], dtype=np.int64))
        return forest

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        return {} if boxes[1:] else {Forest: partial(self._forest, boxes[0], fixes)}

    def oracle(self, box: Box, fixes: Fixes, clock: Clock) -> BoxSearch:
        from formalx.oracles.boxes.search import BoxSearch

        return BoxSearch(self._forest(box, fixes, clock), clock)

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        self._search = self._search or self.oracle(self.model.schema.everything, [*enumerate(self.x)], clock)
        if (cells := self._search.counterexample(0, clock, self._cells_of(box))) is None:
            return None
        found = zip(self._sums.domains, cells, box, self.x, strict=True)
        return tuple(domain.member(cell, side, seen) for domain, cell, side, seen in found)
