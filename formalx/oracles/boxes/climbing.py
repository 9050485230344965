"""Local search for a point of a level at which the margin is high.

One pass over the trees gives the exact gain of every move of one feature to another atom. The search takes all the
moves that gain at once. If they spoil one another it takes the better half, and so on. The margin never falls.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined
from formalx.games.forests import Ints
from formalx.oracles.boxes.residual import Places, Records, Store, goes_right, records

MOVE = records(i8="gain", u4="feature atom")
PART = records(i8="loss", u4="split low high")
"""The atoms from `low` up to `high` reach this split with this loss."""


class Climbing(NamedTuple):
    point: Places
    """An atom of each feature."""
    trial: Places
    steps: Ints
    """For each atom, how much more it gains than the one before it."""
    moves: Records
    parts: Records
    last_tree: Ints
    """For each feature, the last root on whose path it was met."""
    frozen: NDArray[np.bool_]
    """The features that may not move."""


@compiled
def margin_at(store: Store, level: Any, point: Places) -> int:
    margin: int = level.bound
    for root in range(level.first_root, level.end_root):
        place = store.roots[root]
        while place:
            split = store.splits[place]
            test = store.tests[split.test]
            if goes_right(test, store.edges, point[test.feature]):
                place, margin = split.right, margin - split.loss_right
            else:
                place, margin = split.left, margin - split.loss_left
    return margin


@inlined
def _vary(store: Store, axes: Records, own: Climbing, place: int, feature: int) -> None:
    """Add to `steps` what one subtree gives each atom of a feature, with the other features as they are."""
    parts, waiting, loss, low, high = own.parts, 0, 0, axes[feature].atom, axes[feature + 1].atom
    while True:
        while place:
            split = store.splits[place]
            test, right = store.tests[split.test], False
            if test.feature != feature:
                right = goes_right(test, store.edges, own.point[test.feature])
            else:
                for edge in range(test.first_edge, test.end_edge):
                    atom = store.edges[edge]
                    if low < atom < high:
                        part, waiting = parts[waiting], waiting + 1
                        part.split, part.low, part.high, low = split.right if right else split.left, low, atom, atom
                        part.loss = loss + (split.loss_right if right else split.loss_left)
                    right ^= atom < high
            place, loss = (split.right, loss + split.loss_right) if right else (split.left, loss + split.loss_left)
        own.steps[low] -= loss
        own.steps[high] += loss
        if not waiting:
            return
        waiting -= 1
        place, loss, low, high = parts[waiting].split, parts[waiting].loss, parts[waiting].low, parts[waiting].high


@inlined
def _find_steps(store: Store, level: Any, axes: Records, own: Climbing) -> None:
    own.steps[axes[0].atom : axes[-1].atom + 1], own.last_tree[:] = 0, -1
    for root in range(level.first_root, level.end_root):
        place = store.roots[root]
        while place:
            split = store.splits[place]
            test = store.tests[split.test]
            if own.last_tree[test.feature] != root and not own.frozen[test.feature]:
                own.last_tree[test.feature] = root
                _vary(store, axes, own, place, test.feature)
            place = split.right if goes_right(test, store.edges, own.point[test.feature]) else split.left


@inlined
def _find_moves(axes: Records, own: Climbing, round_: int) -> tuple[int, int]:
    """List each feature's best move, from the greatest gain down. Returns how many there are, and how many gain.

    Among equal atoms a hash picks one, so that the search can wander over a plateau.
    """
    moves, count, gaining, total = own.moves, 0, 0, 0
    for feature in range(len(own.point)):
        best, highest, now = axes[feature].atom + 0, total + own.steps[axes[feature].atom], 0
        for atom in range(axes[feature].atom, axes[feature + 1].atom):
            total += own.steps[atom]
            now = total if atom == own.point[feature] else now
            if total > highest or (total == highest and (atom * 40503 + round_ * 7919) & 128):
                best, highest = atom, total
        if best != own.point[feature] and not own.frozen[feature]:
            place, count, gaining = count, count + 1, gaining + (highest > now)
            while place and moves[place - 1].gain < highest - now:
                moves[place], place = moves[place - 1], place - 1
            moves[place].gain, moves[place].feature, moves[place].atom = highest - now, feature, best
    return count, gaining


@compiled
def climb(store: Store, level: Any, axes: Records, own: Climbing, rounds: int) -> int:
    """Move `own.point` until it surely breaks the claim, or for so many rounds. Returns the margin there."""
    margin, plateaus = margin_at(store, level, own.point), 0
    for round_ in range(rounds):
        if margin >= level.sure:
            break
        _find_steps(store, level, axes, own)
        count, gaining = _find_moves(axes, own, round_)
        plateaus += not gaining
        if not count or plateaus > 1:
            break
        taken = gaining or count
        while True:
            for feature in range(len(own.point)):
                own.trial[feature] = own.point[feature]
            for move in own.moves[:taken]:
                own.trial[move.feature] = move.atom
            reached = margin_at(store, level, own.trial)
            if reached >= margin + (gaining > 0) or taken == 1:
                break
            taken = (taken + 1) // 2
        for move in own.moves[:taken]:  # a single move never loses
            own.point[move.feature] = move.atom
        margin = reached
    return int(margin)
