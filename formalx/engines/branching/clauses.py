"""The search over freed players, on one claim whose clauses may have several conditions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from formalx.core.clock import Work
from formalx.core.native import run
from formalx.domains.boxes import Point
from formalx.engines.base import Engine
from formalx.engines.branching import freeing
from formalx.engines.branching.freeing import DEPTH, FOUND, LEAST, MOST, ROOT, Search
from formalx.engines.branching.rows import CLOSE_CALL, SLICE
from formalx.engines.branching.survival import CLOSE, LOSES, STEPS, WINS, Clauses
from formalx.games.masks import Block, members, unpack
from formalx.games.scores import ClauseLogs


def memory_for(logs: ClauseLogs) -> Search:
    (conditions, width, values), words = logs.values.shape, -(-len(logs.sizes) // 64)
    rows, depths = conditions + 1, width + 3
    slack, stake, left = np.empty((3, depths, rows))
    clauses = Clauses(
        counts=np.zeros(5, np.int64),
        error=np.zeros(1),
        slack=np.empty(rows),
        worst_loss=np.zeros((width, rows)),
        losses=np.empty((width, values, rows)),
        sizes=logs.sizes,
        spans=np.empty((len(logs.starts), 2), np.uint32),
        weights=np.empty(rows),
        last_loss=np.empty((rows, width)),
        shared=np.empty(rows),
        series_of=np.empty(rows, np.int64),
        left=left,
        at_stake=np.empty((depths, rows + 1)),
        tried=np.empty(depths, np.int64),
    )
    return Search(
        clauses=clauses,
        state=np.zeros(7, np.int64),
        freed=np.empty(depths, np.int64),
        others=np.empty((depths, depths), np.int64),
        ends=np.empty((depths, 2), np.int64),
        slack=slack,
        stake=stake,
        ranked=np.empty((rows, width), np.int64),
        marked=np.empty(width, bool),
        everyone=np.empty(words, np.uint64),
        asked=np.empty(words, np.uint64),
        judged=np.zeros((depths, words), np.uint64),
        verdicts=np.full(depths, CLOSE),
    )


class Freeing:
    """The claim must survive when the players of `without` are freed."""

    def __init__(self, engine: Engine, logs: ClauseLogs, observed: Point, improving: bool, without: int = 0) -> None:
        self._engine, self._search, self._judged = engine, memory_for(logs), 0
        self._search.state[ROOT] = count = without.bit_count()
        self._search.freed[:count] = members(without)
        run(freeing.load, engine.clock, self._search, logs, np.array(observed, np.int64), improving)

    def _advance(self, budget: int, out: Block) -> int:
        search, clock = self._search, self._engine.clock
        clock.check()
        status: int = run(freeing.advance, clock, search, budget, out)
        if status == freeing.UNSURE:
            place, self._judged = self._judged % len(search.judged), self._judged + 1
            search.verdicts[place] = WINS if self._engine.wins(unpack(search.asked[None])[0]) else LOSES
            search.judged[place] = search.asked
        clock.spend(int(search.clauses.counts[STEPS]) + CLOSE_CALL * (status == freeing.UNSURE), Work.STEPS)
        return status

    def least(self) -> int:
        """No smaller set wins. It must be asked before any prime is."""
        search, width = self._search, self._engine.width
        while search.state[DEPTH] < 0:
            self._advance(0, np.empty((0, len(search.asked)), np.uint64))
        root, most = int(search.state[ROOT]), int(search.state[freeing.PLAYERS])
        while not run(freeing.can_free, self._engine.clock, search, root, most - root):
            most -= 1
        return width - most

    def primes(self, room: int, size: int | None = None) -> Iterator[Block]:
        """Those of one size, or of any. When improving, each is smaller than the one before."""
        search, status = self._search, freeing.PAUSED
        if size is not None:
            search.state[DEPTH], search.state[[LEAST, MOST]] = -1, self._engine.width - size
        while status != freeing.DONE:
            status = self._advance(SLICE, out := np.empty((room, len(search.asked)), np.uint64))
            if search.state[FOUND]:
                yield out[: search.state[FOUND]]
