"""An ensemble's claim. A position is one cell of a feature's domain."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.classifiers.cells import Numbers
from formalx.classifiers.claims import Assertion, Coded
from formalx.classifiers.imported import ImportedClaim
from formalx.classifiers.knowledge.logic import Box, Side
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.lazy import Mapped
from formalx.games.axes import Axis, Ends, Positions
from formalx.games.conditions import Point
from formalx.games.forests import Forest
from formalx.games.masks import mask_of
from formalx.games.simple import Offers
from formalx.models.trees.model import Ensemble

if TYPE_CHECKING:
    from formalx.oracles.boxes.search import BoxSearch


def _ends(column: Numbers, cells: Sequence[int], seen: int, run: range) -> Ends:
    """The numbers in a run of positions, as a rule states them."""
    span = column.span(seen)
    return column.shown(Ends(column.ends(cells[run[0]], span).low, column.ends(cells[run[-1]], span).high))


class EnsembleClaim(ImportedClaim):
    model: Ensemble

    def __init__(self, model: Ensemble, x: Coded, assertion: Assertion) -> None:
        super().__init__(model, x, assertion)
        self.offers[Forest] = self._described
        self._cells, self._domain = model._margins.cells, model._margins.domain
        self._seen = model._cells(x)
        if unusual := {i for i, cell in enumerate(self._seen) if not self._domain[i] >> cell & 1}:
            self._cells = [model._columns[i].domain(x[i]) if i in unusual else own for i, own in enumerate(self._cells)]
            self._domain = tuple(mask_of(self._cells[i]) if i in unusual else m for i, m in enumerate(self._domain))

    @cached_property
    def _forest(self) -> Forest:
        model, kind, y = self.model, self.assertion.kind, self.winner
        margins = tuple(model._margins.of(y, rival) for rival in self.rivals)
        judge = partial(model._margins.judge, y, kind == "dominates")
        seen = np.array(self._seen, dtype=np.int64)
        return Forest(model._trees, margins, seen, self._domain, np.arange(len(seen)), judge)

    def _described(self, clock: Clock, **narrower: Any) -> Forest:
        return self._forest._replace(**narrower)

    def __getstate__(self) -> dict[str, Any]:
        """The search's working memory is left out of a pickle."""
        return {name: value for name, value in vars(self).items() if name != "_search"}

    def _met(self, feature: int, side: Side) -> int:
        """The cells that have a value of a side."""
        cell = self.model._columns[feature].cell
        low, high = (cell(doubles.bits(end)) for end in side.span) if side.span else (0, -1)
        return self._domain[feature] & ((1 << high + 1) - (1 << low) | mask_of({*map(cell, side.codes)}))

    def narrowed(self, boxes: Sequence[Box], kept: Sequence[int]) -> Offers:
        if boxes[1:]:
            return {}
        domain, players = tuple(self._met(i, boxes[0][i]) for i in self.features), np.array(kept, dtype=np.int64)
        return {Forest: partial(self._described, domain=domain, players=players)}

    @cached_property
    def _search(self) -> BoxSearch:
        from formalx.oracles.boxes.search import BoxSearch

        return BoxSearch(self._forest)

    def codes(self, feature: int) -> Sequence[int]:
        return Mapped(partial(self.model._columns[feature].near, code=self.x[feature]), self._cells[feature])

    def position(self, feature: int, code: int) -> int | None:
        column, cells = self.model._columns[feature], self._cells[feature]
        if isinstance(column, Numbers) and column.outside(code, self.x[feature]):
            return None
        place = bisect_left(cells, cell := column.cell(code))
        return place if cells[place : place + 1] == [cell] else None

    def _point(self, cells: Sequence[int] | None) -> Point | None:
        return None if cells is None else tuple(map(bisect_left, self._cells, cells))

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        return self._point(self._search.counterexample(mask, clock))

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        return self._search.prime_inside(mask, clock, order)

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        return self._search.contrast_outside(mask, clock, order)

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self._search.counterexample(mask, clock) is None

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        def mask(cells: list[int], side: Sequence[int]) -> int:
            run, others = (side.run, side.others) if isinstance(side, Positions) else (range(0), side)
            return mask_of(cells[p] for p in others) | (((1 << len(run)) - 1) << cells[run[0]] if run else 0)

        return self._point(self._search.counterexample(0, clock, [*map(mask, self._cells, box)]))

    def axis(self, feature: int) -> Axis:
        column, cells = self.model._columns[feature], self._cells[feature]
        if not isinstance(column, Numbers):
            return self._axis(feature, range(len(cells)))
        ranges, ends = range(bisect_left(cells, column.size - 1)), partial(_ends, column, cells, self.x[feature])
        return self._axis(feature, range(len(ranges), len(cells)), ordered=ranges, ends=ends, seeds=ranges)
