"""The least product of each of many conditions over a box.

A box is a whole number, with one bit for each value that a variable may take. Only the steps that depend on what has
changed since the last box are taken again. The same loops serve logarithms and fractions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.warming import Warming
from formalx.games.forests import Ints
from formalx.oracles.factors.schedule import BIT, OUT, REST, SIZE, Schedule

Array = NDArray[Any]


@Warming
def _refresh(
    steps: Ints, links: Ints, gather: Ints, own: Array, box: bytes, allowed: Ints, fresh: Ints, joint: Array, out: Array
) -> None:
    for k in range(len(steps)):
        _, bit, size, start, rest, place, first, last = steps[k]
        changed = 0
        for b in range(bit, bit + size):
            changed |= allowed[b] ^ box[b >> 3] >> (b & 7) & 1
            allowed[b] = box[b >> 3] >> (b & 7) & 1
        for link in range(first, last):
            changed |= fresh[links[link, 0]]
        fresh[k] = changed
        for cell in range(rest if changed else 0):
            empty = True
            for value in range(size):
                if not allowed[bit + value]:
                    continue
                at = cell * size + value
                for row in range(own.shape[1]):
                    total = own[start + at, row]
                    for link in range(first, last):
                        total = total + out[steps[links[link, 0], OUT] + gather[links[link, 1] + at], row]
                    joint[start + at, row] = total
                    if empty or total < out[place + cell, row]:
                        out[place + cell, row] = total
                empty = False


@Warming
def _trace(
    steps: Ints, links: Ints, gather: Ints, allowed: Ints, joint: Array, row: int, cells: Ints, point: Ints
) -> None:
    cells[-1] = 0
    for k in range(len(steps) - 1, -1, -1):
        variable, bit, size, start, _, _, first, last = steps[k]
        line, best = start + cells[k] * size, point[variable]
        for value in range(size):
            if allowed[bit + value] and (not allowed[bit + best] or joint[line + value, row] < joint[line + best, row]):
                best = value
        point[variable] = best
        for link in range(first, last):
            cells[links[link, 0]] = gather[links[link, 1] + line - start + best]


class Least:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule, last = schedule, schedule.steps[-1].tolist()
        self._top, self._bytes = 1 << last[BIT], last[BIT] // 8 + 1
        self._allowed, self._scratch = (
            np.zeros(last[BIT] + last[SIZE], np.int64),
            np.zeros(len(schedule.steps), np.int64),
        )
        self._joint = np.empty_like(schedule.own)
        self._out = np.empty((last[OUT] + last[REST], schedule.own.shape[1]), schedule.own.dtype)
        self._exact, self._steps = schedule.own.dtype == object, 8 * len(schedule.steps) + schedule.own.size // 2

    def _run(self, loop: Warming, steps: int, clock: Clock, *arguments: Any) -> None:
        if self._exact:
            loop.plain(*arguments)
        else:
            loop(steps, clock, *arguments)

    def __call__(self, box: int, clock: Clock) -> list[Any]:
        bits = (box | self._top).to_bytes(self._bytes, "little")
        self._run(
            _refresh, self._steps, clock, *self._schedule, bits, self._allowed, self._scratch, self._joint, self._out
        )
        values: list[Any] = self._out[-1].tolist()
        return values

    def where(self, row: int, preferred: Sequence[int], clock: Clock) -> list[int]:
        """A point of the last box at which a row is least. On a tie, a variable takes its preferred value."""
        point = np.array([*preferred, 0], np.int64)
        arguments = *self._schedule[:3], self._allowed, self._joint, row, self._scratch, point
        self._run(_trace, 8 * len(point), clock, *arguments)
        found: list[int] = point[:-1].tolist()
        return found
