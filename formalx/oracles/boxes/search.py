"""The box search on one claim."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock, Work
from formalx.core.native import run
from formalx.games.forests import Forest, Ints
from formalx.games.masks import Block, block_of, mask_of, pack
from formalx.games.oracle import Oracle
from formalx.oracles.boxes import hybrids, kernel
from formalx.oracles.boxes.prepared import Memory, claimed, with_room

_BUDGET = 1_000_000
"""The work between two looks at the clock: about a hundredth of a second."""

_BITS, _DIGITS = bytes.maketrans(b"01", b"\0\1"), bytes.maketrans(b"\0\1", b"01")


class BoxSearch(Oracle):
    """Its deletion runs inside the compiled kernel."""

    def __init__(self, forest: Forest, clock: Clock) -> None:
        self.forest, self._width, self._bits = forest, len(forest.domain), max(forest.trees.sizes)
        self.everyone, kept = (1 << len(forest.players)) - 1, forest.trees.compiled
        self._prepared, self._uses = claimed(forest.trees, forest.margins, clock)
        self._memory: Memory = kept.get(Memory) or kept.setdefault(Memory, Memory(forest.trees))
        last = kept.get(BoxSearch)
        if last is None or last[0] is not forest.domain:  # most rows share the model's own domain
            last = kept[BoxSearch] = forest.domain, pack(forest.domain, self._bits)
        self._domain: Block = last[1]
        self._order: Ints = forest.players[self._uses[forest.players].argsort(kind="stable")]
        """The players' features, from the one that the fewest splits test."""
        self._points: Ints = forest.observed[None].repeat(len(forest.margins), axis=0)
        self._harmful: Ints = self._points.copy()
        self.has_inequalities = len(forest.margins) <= 2  # each is of one rival, and says nothing of the others
        self._margin = 0
        """The one that gave the last counterexample, which is its row of `_points`."""

    def _features(self, order: Sequence[int] | None) -> Ints:
        return self._order if order is None else self.forest.players[[*order]]

    def _mask(self, flags: NDArray[Any]) -> int:
        """The players whose features are flagged."""
        return int(b"0" + flags[self.forest.players].tobytes().translate(_DIGITS)[::-1], 2)

    def _open_box(self, work: kernel.Work) -> list[int]:
        """The cells of the open level: those of the root, on the sides that were taken since."""
        firsts, tests, root = self._prepared.store.axes[0]["atom"].tolist(), self._prepared.store.tests, work.root
        cells = [root.cells[first : first + count] for first, count in zip(firsts, root.counts.tolist(), strict=False)]
        place = work.store.levels[work.state[kernel.TOP]]["parent"]
        while place:
            level = work.store.levels[place]
            test = tests[work.store.tests[level["branch"]]["origin"]]
            feature, edges = test["feature"], self._prepared.store.edges[test["first_edge"] : test["end_edge"]]
            sides = np.searchsorted(edges, cells[feature] + firsts[feature], "right") % 2
            cells[feature], place = cells[feature][sides == level["side"]], level["parent"]
        return [mask_of(own.tolist()) for own in cells]

    def _judge(self, work: kernel.Work, whole_box: bool, clock: Clock) -> None:
        margin = work.state[kernel.MARGIN]
        box = self._open_box(work) if whole_box else [1 << cell for cell in self._points[margin].tolist()]
        if (cells := self.forest.judge(self.forest.margins[margin], box, clock)) is not None:
            self._points[margin], work.state[kernel.VERDICT] = cells, kernel.BROKEN

    def _run(self, mode: int, rows: Ints, fixed: NDArray[np.uint8], order: Ints, domain: Block, clock: Clock) -> bool:
        """Whether the claim held at the first test, at the last of these rows."""
        state = (work := self._memory.work).state
        question = kernel.Question(domain, rows, fixed, order, self._points, self._harmful)
        run(kernel.restart, clock, state, mode, self._margin)
        while True:
            clock.check()
            state[kernel.BUDGET] = _BUDGET
            status: int = run(kernel.sweep, clock, self._prepared, work, question)
            clock.spend(_BUDGET - int(state[kernel.BUDGET]), Work.STEPS)
            if status in (kernel.HOLDS, kernel.BROKEN):
                self._margin = int(state[kernel.FIRST_MARGIN])
                return status == kernel.HOLDS
            if status == kernel.FULL:
                work = self._memory.work = with_room(work)
            elif status != kernel.PAUSED:
                self._judge(work, status == kernel.CLOSE_IN_BOX, clock)

    def _sweep(
        self, mode: int, mask: int, order: Sequence[int] | None, domain: Block, clock: Clock
    ) -> tuple[bool, int]:
        """Whether the claim held at the first test, and the fixed players at the end."""
        players, fixed = self.forest.players, np.zeros(self._width, np.uint8)
        bits = f"{mask | 1 << len(players):b}"[:0:-1].encode().translate(_BITS)
        fixed[players] = np.frombuffer(bits, np.uint8)
        holds = self._run(mode, self.forest.observed[None], fixed[None], self._features(order), domain, clock)
        return holds, self._mask(fixed)

    def primes_at(self, rows: Ints, clock: Clock) -> Block:
        """One prime at each of some other rows of cells, where the same claim holds and every feature is a player."""
        self._run(kernel.SHRINK, rows, fixed := np.ones(rows.shape, np.uint8), self._order, self._domain, clock)
        return block_of(fixed.view(bool))

    def counterexample(self, mask: int, clock: Clock, box: Sequence[int] | None = None) -> list[int] | None:
        """Cells at which the claim fails, with the features of `mask` as observed and the others in the box."""
        domain = self._domain if box is None else pack(box, self._bits)
        return None if self._sweep(kernel.TEST, mask, None, domain, clock)[0] else self._points[self._margin].tolist()

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self._sweep(kernel.TEST, mask, None, self._domain, clock)[0]

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        holds, prime = self._sweep(kernel.SHRINK, mask, order, self._domain, clock)
        return prime if holds else None

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        holds, kept = self._sweep(kernel.GROW, mask, order, self._domain, clock)
        return None if holds else self.everyone & ~kept

    def changes_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        """After one exact test, local search alone shrinks the counterexample. So the set may not be minimal."""
        holds, _ = self._sweep(kernel.CHANGE, mask, order, self._domain, clock)
        return None if holds else self._mask(self._points[self._margin] != self.forest.observed)

    def opened(self) -> tuple[kernel.Prepared, kernel.Work, kernel.Question]:
        """The arguments of the kernel, for a compiled loop that calls it within one slice of work."""
        work, fixed = self._memory.work, np.zeros((1, self._width), np.uint8)
        work.state[kernel.BUDGET], work.state[kernel.FIRST_MARGIN] = _BUDGET, self._margin
        own = self.forest.observed[None], fixed, self.forest.players.copy(), self._points, self._harmful
        return self._prepared, work, kernel.Question(self._domain, *own)

    @cached_property
    def _hybrids(self) -> hybrids.Hybrids:
        return hybrids.Hybrids.of(len(self._prepared.store.splits), self._width)

    def inequality(self, sets: Block, room: int, worths: Ints, clock: Clock) -> int:
        own = self._prepared.store, self._margin, self._hybrids, self._harmful[self._margin], self.forest.observed
        need: int = run(hybrids.inequality, clock, *own, self.forest.players, sets, room, worths)
        return need

    def idle(self, clock: Clock) -> list[int]:
        """The features that no tree of any margin tests."""
        return np.flatnonzero(self._uses[self.forest.players] == 0).tolist()
