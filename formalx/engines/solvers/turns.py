"""SAT, the diagram and CP-SAT in growing turns, for the circuits on which any of them can be far the quickest.

Turns are measured in each engine's own count of its work, so the same one wins on every run and machine.
"""

from __future__ import annotations

from collections.abc import Callable

from formalx.core.clock import Clock
from formalx.errors import Timeout

_FIRST = 2_000_000
"""Propagations of SAT before CP-SAT's first turn."""
_PER_UNIT = 6_000_000
"""Propagations that take about as long as one unit of CP-SAT's deterministic time."""


class Overtaken(Exception):
    """A rival has the answer."""

    def __init__(self, name: str, answer: int | None) -> None:
        self.name, self.answer = name, answer


class Turns(Clock):
    """SAT's clock. Each time that its work doubles, each rival starts afresh with as much."""

    def __init__(self, clock: Clock, rival: Callable[[Clock], Overtaken]) -> None:
        super().__init__()
        self.follow(clock)
        self._rival, self._done, self._due = rival, 0, _FIRST

    def worked(self, amount: int) -> None:
        self._done += amount
        if self._done >= self._due:
            (turn := Clock()).follow(self)
            turn.effort, self._due = self._done / _PER_UNIT, 2 * self._done
            try:
                raise self._rival(turn)
            except Timeout:
                self.check()
