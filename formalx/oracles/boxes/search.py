"""The box search on one claim."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from formalx.core.clock import Clock
from formalx.core.native import run
from formalx.games.forests import Forest, Ints
from formalx.games.masks import Block, pack, unpack
from formalx.games.oracle import Oracle
from formalx.oracles.boxes import kernel
from formalx.oracles.boxes.masks import masks_of

_BUDGET = 100_000
"""The work between two looks at the clock: about a hundredth of a second."""

_BITS, _DIGITS = bytes.maketrans(b"01", b"\0\1"), bytes.maketrans(b"\0\1", b"01")


class BoxSearch(Oracle):
    """Its deletion runs inside the compiled kernel."""

    def __init__(self, forest: Forest) -> None:
        self.forest, self._width, self._bits = forest, len(forest.domain), max(forest.trees.sizes)
        self.everyone = (1 << len(forest.players)) - 1
        self._masks = masks = masks_of(forest.trees, forest.margins)
        last = forest.trees.compiled.get(BoxSearch)
        if last is None or last[0] is not forest.domain:  # most rows share the model's own domain
            uses = np.bincount(masks.facts[masks.needs, 0], minlength=self._width)
            last = forest.domain, pack(forest.domain, self._bits), np.argsort(uses[forest.players], kind="stable")
            forest.trees.compiled[BoxSearch] = last
        self._domain: Block = last[1]
        self.order: Ints = last[2]
        """The players, from the one that the fewest leaves need."""
        width, words, trees, depth = self._width, masks.sets.shape[1], len(masks.tree_word), self._width + 32
        self._work = kernel.Work(
            np.zeros(7, np.int64),
            np.empty(width, np.int64),
            np.zeros((width, words), np.uint64),
            np.empty((width, len(masks.full)), np.uint64),
            np.empty((depth, width, words), np.uint64),
            np.empty((depth, len(masks.full)), np.uint64),
            np.zeros((width + 3, words), np.uint64),
            np.empty((width, 2 * trees + 1), np.int64),
            np.empty((2, trees), np.int64),
        )

    def _sweep(
        self, mode: int, mask: int, order: Sequence[int] | None, domain: Block, clock: Clock
    ) -> tuple[bool, int]:
        """Whether the claim held at the first test, and the fixed features at the end."""
        forest, state = self.forest, self._work.state
        players, fixed = forest.players, np.zeros(self._width, np.uint8)
        bits = f"{mask | 1 << len(players):b}"[:0:-1].encode().translate(_BITS)
        fixed[players], features = np.frombuffer(bits, np.uint8), players[self.order if order is None else [*order]]
        state[kernel.MODE], state[kernel.STEP], state[kernel.TRIED], state[kernel.VERDICT] = mode, -1, 0, 0
        while True:
            clock.check()
            state[kernel.BUDGET], work = _BUDGET, self._work
            status = run(kernel.sweep, clock, self._masks, work, domain, forest.observed, fixed, features)
            if status in (kernel.HOLDS, kernel.BROKEN):
                return status == kernel.HOLDS, int(b"0" + fixed[players].tobytes().translate(_DIGITS)[::-1], 2)
            if status == kernel.FULL:
                boxes, alive = (np.concatenate([stack, stack]) for stack in (work.boxes, work.alive))
                self._work = work._replace(boxes=boxes, alive=alive)
            elif status == kernel.TIE:
                cells = forest.judge(forest.margins[state[kernel.MARGIN]], unpack(work.meet[: self._width]), clock)
                if cells is not None:
                    work.meet[: self._width], state[kernel.VERDICT] = pack([1 << c for c in cells], self._bits), 1

    def counterexample(self, mask: int, clock: Clock, box: Sequence[int] | None = None) -> list[int] | None:
        """Cells at which the claim fails, with the features of `mask` as observed and the others in the box."""
        domain = self._domain if box is None else pack(box, self._bits)
        return None if self._sweep(kernel.TEST, mask, None, domain, clock)[0] else self._work.point.tolist()

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self._sweep(kernel.TEST, mask, None, self._domain, clock)[0]

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        holds, prime = self._sweep(kernel.SHRINK, mask, order, self._domain, clock)
        return prime if holds else None

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        holds, kept = self._sweep(kernel.GROW, mask, order, self._domain, clock)
        return None if holds else self.everyone & ~kept

    def idle(self, clock: Clock) -> list[int]:
        """The features that no leaf of any margin needs."""
        used = self._masks.facts[self._masks.entries[:, 0], 0]
        return np.flatnonzero(~np.isin(self.forest.players, used)).tolist()
