"""A Lagrangian bound on the margin in a level, and where to branch if it does not close the box.

A level's own bound lets each tree choose a point for itself. Here a tree pays a *charge* for each side of a split that
its path takes, and a feature collects the charges of all the sides that its atom lies on. At any one point the features
collect at least what the trees pay. So each tree's best path after charges, plus each feature's best atom, bounds the
margin, for any charges that are not negative. They are whole numbers, and so the bound is exact.

The charges are found by averaged subgradient steps, as in the volume algorithm (Barahona and Anbil, Mathematical
Programming 87, 2000). A side is charged more while the paths use it more often than the atoms do.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined
from formalx.games.forests import Ints
from formalx.oracles.boxes.residual import Places, Records, Store, goes_right

_RATE = np.float32(0.15)
"""The weight of the latest round in each running average."""

_COMMON_STEP, _OWN_STEP = 0.6, np.float32(0.1)
"""A split's step is these shares of the level's step and of its own loss, as a booster's first trees lose far more
than its last."""

_MOST_CHARGED = 2.0**60
"""While the charges add up to less than this, no sum overflows."""


@compiled
def best_atoms(store: Store, axes: Records, steps: Ints, point: Places) -> int:
    """Give each feature the atom for which the tests that send it right weigh most. Returns the sum of those weights.

    The weights are left at 0, and `steps` has how much more each atom collects than the one before it.
    """
    steps[axes[0].atom : axes[-1].atom] = 0
    for test in store.tests[axes[0].test : axes[-1].test]:
        weight, test.weight = test.weight, 0
        for edge in range(test.first_edge, test.end_edge):
            steps[store.edges[edge]] += weight
            weight = -weight
    collected = 0
    for feature in range(len(point)):
        best = axes[feature].atom
        total = highest = steps[best]
        for atom in range(best + 1, axes[feature + 1].atom):
            total += steps[np.uint32(atom)]
            best, highest = np.uint32(atom) if total > highest else best, max(total, highest)
        point[feature], collected = best, collected + highest
    return collected


@inlined
def best_paths(store: Store, level: Any) -> int:
    """The trees' part of the bound. The left charges are added as a constant, so a test's weight is its right charges
    minus its left charges."""
    bound: int = level.bound
    for place in range(level.first_split, level.end_split):
        split, own = store.splits[np.uint32(place)], store.charges[np.uint32(place)]
        left = store.charges[split.left].least + split.loss_left + own.left
        right = store.charges[split.right].least + split.loss_right + own.right
        own.least, own.goes_right, bound = min(left, right), right < left, bound + own.left
        store.tests[split.test].weight += own.right - own.left
    for root in store.roots[level.first_root : level.end_root]:
        store.charges[root].on_path, bound = 1, bound - store.charges[root].least
    return bound


@inlined
def recharge(store: Store, level: Any) -> None:
    """One subgradient step."""
    common, total, one = np.float32(_COMMON_STEP * level.step), 0.0, np.float32(1)
    for place in range(level.end_split - 1, level.first_split - 1, -1):
        split, own = store.splits[np.uint32(place)], store.charges[np.uint32(place)]
        right = own.on_path & own.goes_right
        left, share = own.on_path ^ right, store.tests[split.test].share_right
        store.charges[split.left].on_path, store.charges[split.right].on_path = left, right
        own.use_left += _RATE * (np.float32(left) - own.use_left)
        own.use_right += _RATE * (np.float32(right) - own.use_right)
        step = common + _OWN_STEP * np.float32(split.loss_left + split.loss_right)
        own.left = max(0, own.left + np.int64(step * (own.use_left - (one - share))))
        own.right = max(0, own.right + np.int64(step * (own.use_right - share)))
        total += own.left + own.right
    if total > _MOST_CHARGED:
        for own in store.charges[level.first_split : level.end_split]:
            own.left = own.right = 0


@inlined
def note_sides(store: Store, axes: Records, point: Places, weight: float) -> None:
    """Move each test's running share towards the side that a point takes. `weight` is its part of the round."""
    rate = np.float32(_RATE * weight)
    for test in store.tests[axes[0].test : axes[-1].test]:
        right = np.float32(goes_right(test, store.edges, point[test.feature]))
        test.share_right += rate * (right - test.share_right)


@compiled
def closes(store: Store, level: Any, axes: Records, steps: Ints, point: Places, rounds: int) -> bool:
    """Whether charges are found, in so many rounds, that put the margin below 0 throughout the box."""
    for round_ in range(rounds + 1):
        if best_paths(store, level) + best_atoms(store, axes, steps, point) < 0:
            return True
        note_sides(store, axes, point, 1.0)
        if round_ < rounds:
            recharge(store, level)
    return False


@compiled
def usual_atoms(store: Store, axes: Records, steps: Ints, point: Places) -> None:
    """The point that agrees best with the sides that the atoms took in the latest rounds."""
    for test in store.tests[axes[0].test : axes[-1].test]:
        test.weight = np.int64(1024 * test.share_right) - 512
    best_atoms(store, axes, steps, point)


@compiled
def most_disputed(store: Store, level: Any, axes: Records, is_ordered: NDArray[np.bool_]) -> int:
    """The test to branch on. It maximises the use of the paths that going left cuts off, times the use of those that
    going right cuts off.

    Among thresholds, going left also cuts off the right sides of later tests, and the other way round.
    """
    tests, unused = store.tests, np.float32(1e-3)
    for test in tests[axes[0].test : axes[-1].test]:
        test.use_left = test.use_right = 0
    for place in range(level.first_split, level.end_split):
        test, own = tests[store.splits[place].test], store.charges[place]
        test.use_left += own.use_left + unused
        test.use_right += own.use_right + unused
    best, greatest = axes[0].test + 0, -1.0
    for feature in range(len(is_ordered)):
        earlier, later = 0.0, 0.0
        for test in tests[axes[feature].test : axes[feature + 1].test]:
            later += test.use_right
        for place in range(axes[feature].test, axes[feature + 1].test):
            test = tests[place]
            earlier += test.use_left
            merit = earlier * later if is_ordered[feature] else test.use_left * test.use_right
            later -= test.use_right
            if merit > greatest:
                best, greatest = place, merit
    return int(best)
