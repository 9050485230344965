"""What the relaxations of an ensemble share: each rival's margin, and the price of each cell."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.domains.boxes import Box, Point, Subset
from formalx.domains.cells import Numbers, cells_in
from formalx.games.claims import Claim
from formalx.games.forests import Forest
from formalx.games.models import Assertion
from formalx.recourse.search import Relaxation


def _nearest_numbers(domain: Numbers, side: Subset, seen: float) -> NDArray[np.float64]:
    """For each cell, the number of a side's range that is nearest to the observed one. NaN where there is none."""
    numbers, span = np.full(domain.size, np.nan), side.span
    if span is not None:
        first, last = (domain.cell(doubles.bits(end)) for end in span)
        cuts = np.array(domain.cuts[first:last], dtype=np.float64)
        lows, highs = np.append(span.low, np.nextafter(cuts, np.inf)), np.append(cuts, span.high)
        if side.whole:
            lows, highs, seen = np.ceil(lows), np.floor(highs), float(round(seen))
        numbers[first : last + 1] = np.where(lows <= highs, np.minimum(np.maximum(lows, seen), highs), np.nan)
    return numbers


class OverCells(Relaxation):
    def forest_against(self, rival: int) -> Forest:
        """Its one margin is 0 or more wherever the wanted class may beat this rival."""
        problem = self.problem
        forest = Claim(problem.model, problem.x, Assertion("bars", (rival, problem.wanted))).description(
            Forest, self.clock
        )
        assert forest is not None
        return forest

    def cell_prices(self, box: Box) -> NDArray[np.float64]:
        """By feature and cell, the price of the cheapest value in a box. It is infinite where there is none."""
        problem, domains = self.problem, cells_in(self.problem.domains)
        prices = np.full((len(box), max(domain.size for domain in domains)), np.inf)
        for i, (domain, side) in enumerate(zip(domains, box, strict=True)):
            if isinstance(domain, Numbers) and side.span:
                seen = doubles.from_bits(problem.x[i])
                own = problem.prices[i] * np.abs(_nearest_numbers(domain, side, seen) - seen)
                prices[i, : domain.size] = np.fmin(own, np.inf)
            for code in side.codes:
                cell = domain.cell(code)
                prices[i, cell] = min(prices[i, cell], problem.price_of(i, code))
        return prices

    def point_in(self, box: Box, cells: Sequence[int]) -> Point:
        """The cheapest point of a box that lies in these cells."""
        point = [*self.problem.x]
        for i, (domain, side, cell) in enumerate(zip(self.problem.domains, box, cells, strict=True)):
            if cell == domain.cell(point[i]) and side.holds(point[i]):
                continue
            part = domain.part_in(cell, side) if isinstance(domain, Numbers) else Subset()
            codes = tuple(code for code in side.codes if domain.cell(code) == cell)
            point[i] = self.problem.nearest_in(i, part._replace(codes=codes))
        return tuple(point)
