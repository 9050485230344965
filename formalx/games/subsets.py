"""Passes over a table that has one entry per coalition, indexed by bit mask."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.errors import Unsupported

ByCoalition = NDArray[Any]


def check_width(players: int) -> None:
    """Refuse a game that is too wide to tabulate."""
    if players > limits.TABULATED_PLAYERS:
        power = players + 3
        unit = min(power // 10, 6)
        amount = f"{2 ** (power - 10 * unit):,}" if power < 90 else f"2^{power - 60}"
        raise Unsupported(
            f"a game of {players} players is too wide to tabulate: the limit is {limits.TABULATED_PLAYERS} "
            f"players, and its 2^{players} worths would take {amount} {' KMGTPE'[unit]}iB of memory"
        )


def width(table: ByCoalition) -> int:
    """The number of players."""
    return len(table).bit_length() - 1


def halves(table: ByCoalition, player: int) -> tuple[ByCoalition, ByCoalition]:
    """Views of the coalitions without the player, and of the same ones with it."""
    view = table.reshape(-1, 2, 1 << player)
    return view[:, 0], view[:, 1]


def joined(position: int, player: int) -> int:
    """The mask of the coalition at a flat position of the half that holds the player."""
    high, low = divmod(int(position), 1 << player)
    return (high << 1 | 1) << player | low


def sizes(players: int) -> NDArray[np.uint8]:
    """The size of each coalition."""
    return np.bitwise_count(np.arange(1 << players, dtype=np.uint32))


def max_over_subsets(table: ByCoalition) -> ByCoalition:
    """For each coalition, the greatest entry among its subsets."""
    result = table.copy()
    for player in range(width(table)):
        without, within = halves(result, player)
        np.maximum(without, within, out=within)
    return result


def minimal(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The masks of the marked coalitions that have no marked proper subset."""
    above = max_over_subsets(marked)
    keep = marked.copy()
    for player in range(width(marked)):
        within = halves(keep, player)[1]
        within &= ~halves(above, player)[0]
    return np.flatnonzero(keep)


def first_drop(table: ByCoalition, tolerance: float = 0) -> tuple[int, int] | None:
    """A coalition, and the same one with one more player, whose entry is lower. None if it is monotone."""
    for player in range(width(table)):
        without, within = halves(table, player)
        drops = without > (within + tolerance if tolerance else within)
        if drops.any():
            larger = joined(int(drops.argmax()), player)
            return larger ^ 1 << player, larger
    return None


def restricted(table: ByCoalition, mask: int) -> ByCoalition:
    """The table of the subgame on the players of `mask`."""
    players = width(table)
    index = tuple(slice(None) if mask >> player & 1 else 0 for player in reversed(range(players)))
    return table.reshape((2,) * players)[(*index, ...)].flatten()
