"""The cheapest point at which one margin is 0 or more, where each cell has a price.

It is the branch and bound of `kernel` under a budget, which falls to the cost of each point that is found. A level
keeps only the atoms that the budget can pay for. In its Lagrangian bound, the features no longer choose their atoms
freely: they solve the linear relaxation of a multiple-choice knapsack (Sinha and Zoltners, Operations Research 27,
1979).

Prices must fall and then rise along each feature's cells. An atom then holds its cheapest cell.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined, unlocked
from formalx.games.forests import Ints
from formalx.oracles.boxes.bound import best_atoms, best_paths, most_disputed, note_sides, recharge
from formalx.oracles.boxes.climbing import margin_at
from formalx.oracles.boxes.kernel import BUDGET, FULL, HOLDS, PAUSED, STAGE, TOP, UNOPENED, Prepared, Work
from formalx.oracles.boxes.residual import Places, Records, Selection, Store, goes_right, has_room, mark_sides, restrict

_ROOT_ROUNDS, _ROUNDS, _CHORDS = 12, 5, 5
_TIE = 1e-12
"""A point must be cheaper than the best by this share. It is also far more than floats can lose in a bound."""


class Purchase(NamedTuple):
    prices: NDArray[np.float64]
    """By feature and cell. That of a cell outside the box is infinite."""
    budget: NDArray[np.float64]
    """One number: only points that cost less are looked for."""
    best: Ints
    """The cells of the last point found."""
    points: Places
    """Three points of the open level, as its atoms: the cheapest, one within the budget, and one beyond it."""
    floors: NDArray[np.float64]
    """For each feature, the price of its cheapest atom in the open level."""


@inlined
def _find_cheapest(store: Store, axes: Records, own: Purchase) -> float:
    """Set the cheapest point of a level, and `floors`. Returns its cost."""
    total = 0.0
    for feature in range(len(own.floors)):
        own.floors[feature] = np.inf
        for atom in range(axes[feature].atom, axes[feature + 1].atom):
            if own.prices[feature, store.cells[atom]] < own.floors[feature]:
                own.points[0, feature], own.floors[feature] = atom, own.prices[feature, store.cells[atom]]
        total += own.floors[feature]
    return total


@compiled
def _select(store: Store, axes: Records, box: Selection, own: Purchase, spare: float, test: int, side: int) -> bool:
    """Select the atoms that cost less than `spare` more than their feature's floor, and are on one side of a test.
    A negative test stands for the whole model, in which each cell is an atom. Returns whether each feature has one."""
    for feature in range(len(own.floors)):
        first, count, least = axes[feature].atom, 0, np.inf
        is_tested = test >= 0 and store.tests[test].feature == feature
        for atom in range(first, axes[feature + 1].atom):
            cell = np.int64(atom - first) if test < 0 else np.int64(store.cells[atom])
            box.ranks[atom], price = count, own.prices[feature, cell]
            if is_tested and goes_right(store.tests[test], store.edges, atom) != side:
                continue
            if price - own.floors[feature] < spare:
                if price < least:
                    box.nearest[feature], least = count, price
                box.cells[first + count], count = cell, count + 1
        box.counts[feature] = count
        if not count:
            return False
        mark_sides(store, axes, box, feature)
    return True


@compiled
def _tilted(store: Store, axes: Records, steps: Ints, own: Purchase, rate: float, point: Places) -> tuple[float, float]:
    """The point that collects the most charges, less `rate` times its price. Returns its charges and extra price."""
    collected, paid = 0.0, 0.0
    for feature in range(len(point)):
        total, best, best_total, best_price = 0, -np.inf, 0, 0.0
        for atom in range(axes[feature].atom, axes[feature + 1].atom):
            total += steps[atom]
            price = own.prices[feature, store.cells[atom]] - own.floors[feature]
            worth = total - rate * price
            if worth > best or (worth == best and price < best_price):
                point[feature], best, best_total, best_price = atom, worth, total, price
        collected, paid = collected + best_total, paid + best_price
    return collected, paid


@inlined
def _copy(source: Places, target: Places) -> None:
    for feature in range(len(source)):
        target[feature] = source[feature]


@compiled
def _knapsack(w: Work, axes: Records, own: Purchase, spare: float) -> float:
    """A bound on the charges that a point collects for `spare` more than the cheapest costs.

    Any rate of exchange between price and charges gives one. Each rate is the slope of the chord between a point within
    the budget and one beyond it. The tests' shares move towards the mix of the last two that spends all the budget.
    """
    store, steps, trial, within, beyond = w.store, w.climbing.steps, w.climbing.trial, own.points[1], own.points[2]
    bound, high_price = _tilted(store, axes, steps, own, 0.0, beyond)
    high, error = bound, abs(bound)
    if high_price < spare:
        _copy(beyond, within)
        note_sides(store, axes, within, 1.0)
        return float(bound + _TIE * error)
    low, low_price = _tilted(store, axes, steps, own, 2.0**90 / spare, within)
    for _ in range(_CHORDS):
        rate = max(0.0, (high - low) / (high_price - low_price))
        charges, price = _tilted(store, axes, steps, own, rate, trial)
        bound, error = min(bound, charges + rate * (spare - price)), max(error, abs(charges) + rate * (spare + price))
        if not low_price < price < high_price:
            break
        if price < spare:
            low, low_price = charges, price
            _copy(trial, within)
        else:
            high, high_price = charges, price
            _copy(trial, beyond)
    share = (spare - low_price) / (high_price - low_price)
    note_sides(store, axes, within, 1 - share)
    note_sides(store, axes, beyond, share)
    return float(bound + _TIE * error)


@compiled
def _tried(store: Store, level: Any, own: Purchase, point: Places) -> bool:
    """Whether a point of a level has the margin, and is within the budget. It then becomes the best."""
    cost = 0.0
    for feature in range(len(point)):
        cost += own.prices[feature, store.cells[point[feature]]]
    if cost >= own.budget[0] or margin_at(store, level, point) < 0:
        return False
    own.budget[0] = cost * (1 - _TIE)
    for feature in range(len(point)):
        own.best[feature] = store.cells[point[feature]]
    return True


@compiled
def _settles(w: Work, level: Any, axes: Records, own: Purchase) -> bool:
    """Whether a level is shown to hold no point that is cheaper than the best, which it may first improve."""
    store, least = w.store, _find_cheapest(w.store, axes, own)
    if least >= own.budget[0] or _tried(store, level, own, own.points[0]) or level.first_root == level.end_root:
        return True
    for round_ in range(_ROUNDS if level.parent else _ROOT_ROUNDS):
        if round_:
            recharge(store, level)
        paths = best_paths(store, level)
        if paths + best_atoms(store, axes, w.climbing.steps, w.climbing.point) < 0:
            return True
        if paths + _TIE * abs(paths) + _knapsack(w, axes, own, own.budget[0] - least) < 0:
            return True
    _tried(store, level, own, own.points[1])
    return False


@unlocked
def search(model: Prepared, w: Work, own: Purchase) -> int:
    """Lower the budget to the cost of the cheapest point, if any is within it. HOLDS says that the search is over."""
    state, store, whole, every_cell = w.state, w.store, model.store.levels[0], model.store.axes[0]
    if not state[STAGE]:
        if not has_room(model.store, whole, every_cell, store, 1, w.needs):
            return FULL
        own.floors[:], state[STAGE] = 0.0, 1
        if _select(model.store, every_cell, w.root, own, own.budget[0], -1, 0):
            restrict(model.store, whole, every_cell, w.root, store, 1, w.copying)
            store.levels[1].parent, store.levels[1].sides_left, state[TOP] = 0, UNOPENED, 1
    while state[TOP]:
        level, axes, child = store.levels[state[TOP]], store.axes[state[TOP]], state[TOP] + 1
        if level.bound < 0 or not level.sides_left:
            state[TOP] = level.parent
        elif state[BUDGET] < 0:
            return PAUSED
        elif level.sides_left == UNOPENED:
            state[BUDGET] -= _ROUNDS * (level.end_split - level.first_split + len(own.floors))
            level.sides_left = 0 if _settles(w, level, axes, own) else 2
            if level.sides_left:
                level.branch = most_disputed(store, level, axes, model.is_ordered)
                level.side = store.tests[level.branch].share_right <= 0.5
        elif not has_room(store, level, axes, store, child, w.needs):
            return FULL
        else:
            level.side, level.sides_left = 1 - level.side, level.sides_left - 1
            spare = own.budget[0] - _find_cheapest(store, axes, own)
            if _select(store, axes, w.part, own, spare, level.branch, level.side):
                restrict(store, level, axes, w.part, store, child, w.copying)
                store.levels[child].parent, store.levels[child].sides_left, state[TOP] = state[TOP], UNOPENED, child
    return HOLDS
