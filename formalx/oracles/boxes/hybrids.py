"""A bound for the search for a smallest prime, from one counterexample.

A *hybrid* has the observed cell in the fixed features, and the counterexample's in the others. A set of features wins
only if the claim holds at its hybrid. That is a choice between two cells for each feature, so the trees shrink to the
splits that tell those two apart. As in `bound`, charges on the sides of those splits let the trees and the features
choose separately, but here they choose so as to lower the margin. The result is a linear inequality that every winning
set must meet. The charges are whole numbers, so it is exact.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import inlined, sort_by, unlocked
from formalx.games.forests import Ints
from formalx.games.masks import Block
from formalx.oracles.boxes.residual import Records, Store, goes_right, records

FREE, FIXED = range(2)

FORK = records(i8="loss_free loss_fixed most", u4="split feature free fixed", u1="free_right takes_fixed on_path")
"""A split that an open feature's two cells leave by different sides, and the forks below it. Index 0 is any leaf."""
FORK_CHARGES = records(i8="free fixed", f4="use_free use_fixed")
"""The charges on a fork's sides, and the running averages of their use."""

_ROUNDS, _RATE = 5, np.float32(0.15)
_MOST_CHARGED = 2.0**60


class Hybrids(NamedTuple):
    forks: Records
    charges: Records
    """By split. Each call goes on from where the last one stopped."""
    shares: NDArray[np.float32]
    """For each feature, how often it was among the worthiest."""
    atoms: Ints
    """For each feature: its atom if it is left free, and if it is fixed."""
    worths: Ints
    ranked: Ints
    """The features, from the worthiest down."""

    @classmethod
    def of(cls, splits: int, width: int) -> Hybrids:
        forks, charges = np.zeros(splits + 2, FORK), np.zeros(splits, FORK_CHARGES)
        by_feature = np.zeros((width, 2), np.int64), np.zeros(width, np.int64), np.arange(width)
        return cls(forks, charges, np.full(width, 0.5, np.float32), *by_feature)


@inlined
def _next_fork(store: Store, atoms: Ints, place: int, loss: int) -> tuple[int, int, bool]:
    """Go down to a split that parts a feature's two atoms. Gives it, the loss so far, and the free atom's side."""
    right = False
    while place:
        split = store.splits[place]
        test = store.tests[split.test]
        right = goes_right(test, store.edges, atoms[test.feature, FREE])
        if right != goes_right(test, store.edges, atoms[test.feature, FIXED]):
            break
        place, loss = (split.right, loss + split.loss_right) if right else (split.left, loss + split.loss_left)
    return place, loss, right


@inlined
def _list_forks(store: Store, level: Any, atoms: Ints, forks: Records) -> tuple[int, int, int]:
    """Gives where the roots end and where all the forks do, and the loss on the way to the roots."""
    end, lost = 1, 0
    for root in range(level.first_root, level.end_root):
        forks[end].split, lost, forks[end].free_right = _next_fork(store, atoms, store.roots[root], lost)
        end += forks[end].split != 0
    roots, place = end, 1
    while place < end:
        fork = forks[place]
        split, right = store.splits[fork.split], fork.free_right
        fork.feature = store.tests[split.test].feature
        child, loss = (split.right, split.loss_right) if right else (split.left, split.loss_left)
        forks[end].split, fork.loss_free, forks[end].free_right = _next_fork(store, atoms, child, loss)
        fork.free, end = end * (forks[end].split != 0), end + (forks[end].split != 0)
        child, loss = (split.left, split.loss_left) if right else (split.right, split.loss_right)
        forks[end].split, fork.loss_fixed, forks[end].free_right = _next_fork(store, atoms, child, loss)
        fork.fixed, end = end * (forks[end].split != 0), end + (forks[end].split != 0)
        place += 1
    return roots, end, lost


@inlined
def _worst_paths(h: Hybrids, roots: int, end: int) -> int:
    """Set `worths`, and give the rest of the bound: the trees lose at most that, plus the fixed features' worths."""
    h.worths[:], total = 0, 0
    for place in range(end - 1, 0, -1):
        fork = h.forks[np.uint32(place)]
        charge = h.charges[fork.split]
        free = h.forks[fork.free].most + fork.loss_free - charge.free
        fixed = h.forks[fork.fixed].most + fork.loss_fixed - charge.fixed
        fork.most, fork.takes_fixed, total = max(free, fixed), fixed > free, total + charge.free
        h.worths[fork.feature] += charge.fixed - charge.free
    for place in range(1, roots):
        h.forks[place].on_path, total = 1, total + h.forks[place].most
    return total


@inlined
def _worthiest(h: Hybrids, room: int) -> int:
    """The most that so many features are worth. It also moves `shares` towards those features."""
    sort_by(h.ranked, h.worths, -1)
    next_best, total = max(0, h.worths[h.ranked[room]]) if room < len(h.worths) else 0, 0
    for feature in h.ranked[:room]:
        total += max(0, h.worths[feature])
    for feature in range(len(h.worths)):
        h.shares[feature] += _RATE * (np.float32(h.worths[feature] > next_best) - h.shares[feature])
    return int(total)


@inlined
def _recharge(h: Hybrids, end: int, step: float) -> None:
    most = np.int64(_MOST_CHARGED / len(h.charges))  # so that no sum overflows
    for place in range(1, end):
        fork = h.forks[np.uint32(place)]
        charge, share, fixed = h.charges[fork.split], h.shares[fork.feature], fork.on_path & fork.takes_fixed
        h.forks[fork.fixed].on_path, h.forks[fork.free].on_path = fixed, fork.on_path ^ fixed
        charge.use_free += _RATE * (np.float32(fork.on_path ^ fixed) - charge.use_free)
        charge.use_fixed += _RATE * (np.float32(fixed) - charge.use_fixed)
        charge.free = min(most, max(0, charge.free + np.int64(step * (charge.use_free - np.float32(1) + share))))
        charge.fixed = min(most, max(0, charge.fixed + np.int64(step * (charge.use_fixed - share))))


@unlocked
def inequality(
    store: Store,
    margin: int,
    h: Hybrids,
    harmful: Ints,
    seen: Ints,
    players: Ints,
    sets: Block,
    room: int,
    worths: Ints,
) -> int:
    """`harmful` are the counterexample's cells, and `seen` the observed ones. The rest is as in `Oracle.inequality`."""
    level, axes = store.levels[margin], store.axes[0]
    for feature in range(len(h.atoms)):
        h.atoms[feature, FREE] = h.atoms[feature, FIXED] = axes[feature].atom + seen[feature]
    for player in range(len(players)):
        feature, bit = players[player], np.uint64(1) << np.uint64(player & 63)
        if not sets[0, player >> 6] & bit:
            h.atoms[feature, FREE] = axes[feature].atom + harmful[feature]
            if sets[1, player >> 6] & bit:
                h.atoms[feature, FIXED] = h.atoms[feature, FREE]
    roots, end, lost = _list_forks(store, level, h.atoms, h.forks)
    least, need = 0, 0
    for round_ in range(_ROUNDS + 1):
        # The claim holds at a hybrid only if the losses there bring the margin from `bound` to below `sure`.
        lacking = level.bound - level.sure + 1 - lost - _worst_paths(h, roots, end)
        spare = _worthiest(h, room) - lacking
        if spare < least or not round_:
            least, need = spare, lacking
            for player in range(len(players)):
                worths[player] = max(0, h.worths[players[player]])
        if spare < 0 or round_ == _ROUNDS:
            break
        _recharge(h, end, np.float32(level.step))
    return int(need)
