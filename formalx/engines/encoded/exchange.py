"""Pairs of players of which a cheapest coalition can be assumed to take one before the other."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from formalx.games.circuit import Circuit

_COMPARISONS = 10**8
_PER_PLAYER = 16


def symmetric(
    signatures: Sequence[Hashable], costs: Sequence[int], players: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Of two interchangeable players, the earlier goes first."""
    previous: dict[Hashable, int] = {}
    for player in players:
        if (key := (signatures[player], costs[player])) in previous:
            yield previous[key], player
        previous[key] = player


def _ranks(values: Sequence[Any]) -> list[int]:
    places = {value: place for place, value in enumerate(sorted(set(values)), 1)}
    return [places[value] for value in values]


def dominating(circuit: Circuit, costs: Sequence[int], players: Sequence[int]) -> Iterator[tuple[int, int]]:
    """A player who costs no more than another, and weighs as much in every gate, can take its place.

    A solver without an LP bound would need exponential time to find that out by itself.
    """
    if not (circuit.gates and circuit.negation_free) or len(players) ** 2 * len(circuit.gates) > _COMPARISONS:
        return
    merits = np.zeros((circuit.width, len(circuit.gates) + 1), dtype=np.int32)
    merits[:, -1] = _ranks([-cost for cost in costs])
    for column, (inputs, threshold) in enumerate(circuit.gates):
        for literal, rank in zip(inputs, _ranks(threshold.weights), strict=True):
            if literal <= circuit.width:
                merits[literal - 1, column] = rank
    order = sorted(players, key=lambda player: -merits[player].sum())
    merits = merits[order]
    for place, player in enumerate(order):
        for better in np.flatnonzero((merits[:place] >= merits[place]).all(axis=1))[-_PER_PLAYER:]:
            yield order[better], player
