"""The least margin of a condition for every coalition at once, where the players are few.

It is variable elimination in which each step's result has one column for each set of the players below that step. A
free player's variable is minimised over, and a fixed one's is read at its observed value.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.oracles.factors.schedule import REST, Schedule


def table_cells(schedule: Schedule, players: Mapping[int, int]) -> int:
    """How many floats the largest result has."""
    below: list[int] = []
    for variable, *_, first, last in schedule.steps.tolist():
        below.append((variable in players) + sum(below[child] for child in schedule.links[first:last, 0].tolist()))
    return max(int(step[REST]) << count for step, count in zip(schedule.steps.tolist(), below, strict=True))


def least_by_coalition(
    schedule: Schedule, row: int, players: Mapping[int, int], seen: Sequence[int], clock: Clock
) -> NDArray[np.float64]:
    """One condition's least sum, with an axis for each player from the last: free, then fixed. `players` has each
    one's position by its variable. The axis of one that no table names has one place."""
    results: dict[int, tuple[list[int], NDArray[np.float64]]] = {}
    for k, (variable, _, size, start, rest, _, first, last) in enumerate(schedule.steps.tolist()):
        below = [(place, *results.pop(child)) for child, place in schedule.links[first:last].tolist()]
        named = [players[variable]] if variable in players else []
        held = [player for _, own, _ in reversed(below) for player in own]
        result = np.empty((rest, 1 << len(named), 1 << len(held)))
        for value in range(size):
            clock.check()
            cells = np.arange(value, rest * size, size)
            joint = schedule.own[start + cells, row, None]
            for place, _, theirs in below:
                joint = (theirs[schedule.gather[place + cells], :, None] + joint[:, None]).reshape(rest, -1)
            np.minimum(result[:, 0] if value else joint, joint, out=result[:, 0])
            if named and value == seen[variable]:
                result[:, 1] = joint
        results[k] = named + held, result.reshape(rest, -1)
    ((held, result),) = results.values()
    shape = [1 + (player in held) for player in reversed(range(len(players)))]
    return result.reshape([2] * len(held)).transpose(np.argsort(held)[::-1]).reshape(shape)
