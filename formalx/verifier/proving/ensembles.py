"""The strategy for tree ensembles, which shows that a rival loses throughout a box.

A part is closed when the rival's best leaves, one from each tree, add up to a margin below 0. If they do not, either
some point reaches all those leaves, and is very likely a counterexample; or two of them need different cells of a
feature. Cutting between those cells parts the two leaves, and so tends to lower the bound on both sides.

On a deep forest that takes too many cuts. There a part is closed by `charges`, which also say where to cut.

Every cut leaves fewer cells on each side, and a single cell is decided exactly, so the search ends.
"""

from __future__ import annotations

from collections.abc import Sequence

from formalx.checker import Beats, Box, Point, Reach, Region
from formalx.verifier.proving.kernel import Counterexample, Evidence, Split, Strategy, search_from, step

_SMALL_MODEL = 100_000
"""Up to so many nodes, one margin serves all boxes."""

_WHOLE_MARGIN, _EACH_BOX = 50, 3
"""Roughly the work, for each node, to make that one margin; and to fit it to a box."""

_PLAIN_WORK = 3_000_000
"""What the search of one box may spend before it turns to charges."""


class _Long(Exception):
    """The search without charges takes too long."""


def _edges(cells: int) -> list[int]:
    """The inverse of the checker's `cells_between`."""
    edges, changes = [], cells ^ cells << 1
    while changes:
        edges.append(changes.bit_length() - 1)
        changes ^= 1 << edges[-1]
    return edges[::-1]


def _conflicts(part: Reach) -> tuple[list[int], dict[int, list[int]]]:
    """For each feature, the cells that lead to all the rival's best leaves, and those that each such leaf needs."""
    box, shared, needs = part.cells, [*part.cells], dict[int, list[int]]()
    for paths, leaves in zip(part.margin.paths, part.leaves, strict=True):
        for i, cells in paths[leaves.bit_length()].items():
            if box[i] & ~cells:
                shared[i] &= cells
                needs.setdefault(i, []).append(box[i] & cells)
    return shared, needs


def _middle(needs: list[int]) -> int:
    """Of the sets of cells that lie wholly below or above another, the one with the median border."""
    low, high = max(cells & -cells for cells in needs), min(cells.bit_length() for cells in needs)
    borders = [(cells.bit_length(), cells) for cells in needs if cells < low]
    borders += [((cells & -cells).bit_length(), cells) for cells in needs if not cells & (1 << high) - 1]
    return sorted(borders)[len(borders) // 2][1] if borders else min(needs, key=int.bit_count)


def _nearest(bound: Beats, x: Point, box: Box, allowed: list[int]) -> Point:
    """A point of the box in the allowed cells. Each feature keeps its observed cell if it can."""
    point = []
    for cells, seen, side, mask in zip(bound.cells, x, box, allowed, strict=True):
        cell = cells[seen] if mask >> cells[seen] & 1 else mask.bit_length() - 1
        point.append(cells.index(cell) if len(side) == len(cells) else next(k for k in side if cells[k] == cell))
    return point


class EnsembleStrategy(Strategy):
    takes_hints = True
    _spent_anew = _made_anew = 0

    def located(self, texts: Sequence[str]) -> Point | None:
        bound = self.claim.bounds[0]
        assert isinstance(bound, Beats)
        cells = [column.read(text, self.meter).cell for column, text in zip(bound.model.columns, texts, strict=True)]
        return [*map(list.index, bound.cells, cells)] if all(map(list.__contains__, bound.cells, cells)) else None

    def _is_anew(self, bound: Beats) -> bool:
        """A large forest has its margin made anew for each box, unless that has turned out dearer than one for all."""
        nodes = len(bound.model.nodes)
        return nodes > _SMALL_MODEL and self._spent_anew < nodes * max(_WHOLE_MARGIN, _EACH_BOX * self._made_anew)

    def search_bound(self, bound: Beats, region: Region) -> Evidence:
        before, anew = self.meter.left, self._is_anew(bound)
        root = bound.reach(bound.start(region), anew)
        self._spent_anew, self._made_anew = self._spent_anew + anew * (before - self.meter.left), self._made_anew + anew
        found = self._from_root(bound, region, root)
        return found if isinstance(found, Counterexample) else ["cut"] * anew + found

    def _from_root(self, bound: Beats, region: Region, root: Reach) -> Evidence:
        """Most boxes close after a few cuts. One that does not is searched again, with charges."""
        least = self.meter.left - _PLAIN_WORK if any(map(any, root.margin.turns)) else 0

        def plainly(part: Reach) -> Evidence | Split:
            if isinstance(found := self.decide(bound, region, part), Split) and self.meter.left < least:
                raise _Long
            return found

        try:
            return search_from(bound, root, plainly)
        except _Long:
            return self._with_charges(bound, region, root)

    def _with_charges(self, bound: Beats, region: Region, root: Reach) -> Evidence:
        from formalx.verifier.proving.charges import Attempt, Relaxation

        relaxation = Relaxation(bound, root.margin)
        inherited = [relaxation.start()]  # one for each part on the kernel's stack

        def decide(part: Reach) -> Evidence | Split:
            charges, found = inherited.pop(), self._cuts(bound, region, part)
            if not isinstance(found, dict):
                return found
            if numbers := (attempt := Attempt(relaxation, part, charges)).closing():
                return [step("charged", *numbers)]
            inherited.extend([attempt.charges] * 2)
            return self._best(part, attempt.most_disputed() or found)

        return search_from(bound, root, decide)

    def decide(self, bound: Beats, region: Region, part: Reach) -> Evidence | Split:
        found = self._cuts(bound, region, part)
        return self._best(part, found) if isinstance(found, dict) else found

    def _cuts(self, bound: Beats, region: Region, part: Reach) -> Evidence | dict[int, int]:
        """Unless the part is plainly closed or broken: for some features, cells that are worth cutting off."""
        self.meter.spend(30)
        if bound.settled(part):
            return ["settled"]
        shared, needs = _conflicts(part)
        cuts = {i: _middle(needs[i]) for i in sorted(needs, key=lambda i: -len(needs[i])) if not shared[i]}
        if not cuts:
            if not self.holds(point := _nearest(bound, region.x, region.box, shared)):
                return Counterexample(point)
            # The scores are within rounding of a tie. Cut down to single leaves, and if need be to a single cell.
            singles = ((i, cells & -cells) for i, cells in enumerate(part.cells) if cells & cells - 1)
            cuts = {i: own[0] for i, own in needs.items()} or dict([next(singles)])
        return cuts

    def _best(self, part: Reach, cuts: dict[int, int]) -> Split:
        """The first cut with a side that closes at once, or else the one that lowers the bound most on both sides.

        The side with the greater bound is searched first, as it is the likelier to hold a counterexample.
        """
        whole, splits = part.margin.bound(part.leaves), []
        for i, cells in cuts.items():
            self.meter.spend(2 * len(part.margin.groups[i]) + len(part.leaves))
            halves = [part.narrowed(i, part.cells[i] & ~cells), part.narrowed(i, cells)]
            low, high = (half.margin.bound(half.leaves) for half in halves)
            if low > high:
                halves, low, high = halves[::-1], high, low
            if low < 0:
                break
            splits.append(((whole - low + whole // 64 + 1) * (whole - high + whole // 64 + 1), i, halves))
        else:
            _, i, halves = max(splits, key=lambda split: split[0])
        return Split([i, *_edges(halves[1].cells[i])], halves)
