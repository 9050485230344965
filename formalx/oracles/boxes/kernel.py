"""Branch and bound over boxes, and deletion on top of it.

To test a box, each rival's trees are first restricted to it, and local search runs from that rival's last point.
Only if no rival gives a counterexample does the proof start. It is depth first: a level that the bound does not
close is split on a test. The open levels always cover every point at which the claim could still fail.

All state is in `Work`, so that the kernel can return at any node, to look at the clock or ask about a tie, and go on.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined, unlocked
from formalx.games.forests import Ints
from formalx.games.masks import Block
from formalx.oracles.boxes.bound import closes, most_disputed, usual_atoms
from formalx.oracles.boxes.climbing import Climbing, climb
from formalx.oracles.boxes.residual import (
    BOTH,
    Copying,
    Records,
    Selection,
    Store,
    goes_right,
    has_room,
    mark_sides,
    restrict,
)

HOLDS, BROKEN, PAUSED, FULL, CLOSE_AT_POINT, CLOSE_IN_BOX = range(6)
"""Why the kernel returned. FULL: the store must grow. CLOSE: the library must judge the point or the open box."""

TEST, CHANGE, SHRINK, GROW = range(4)
"""The modes. After the test, SHRINK frees each fixed feature that it can, and GROW fixes each free one. CHANGE only
undoes those changes of the counterexample that local search can do without."""

MODE, STEP, STAGE, FIRST_MARGIN, MARGIN, TOP, VERDICT, BUDGET, ROW = range(9)
"""The places of `Work.state`. STEP counts the features, and is -1 at the first test. With n margins, stages 0 to n - 1
climb them and the next n prove them. TOP is the open level, or 0. VERDICT is set where the library found a failure.
ROW is the observation that is being swept."""

UNOPENED = -1
_CLIMBS, _SHORT_CLIMBS = 10, 3
_ROOT_ROUNDS, _ROUNDS = 24, 8


class Work(NamedTuple):
    state: Ints
    needs: Ints
    store: Store
    """Level 0 is empty. Then comes one for each margin, and then the stack of the proof."""
    root: Selection
    """The box that is being tested, among all the cells."""
    part: Selection
    """The side of a level that is being entered."""
    copying: Copying
    climbing: Climbing


class Prepared(NamedTuple):
    store: Store
    """One level for each margin. They share one row of axes, in which each cell is an atom."""
    is_ordered: NDArray[np.bool_]
    """Whether a feature's tests are all thresholds, apart from where they send a gap."""


class Question(NamedTuple):
    """What is asked of the kernel, and the counterexamples that it keeps for the next time."""

    domain: Block
    rows: Ints
    """The cells of some observations."""
    fixed: NDArray[np.uint8]
    """By row and feature."""
    order: Ints
    points: Ints
    """By margin: the cells that were last reached."""
    harmful: Ints
    """By margin: the cell that each feature had when it was last free in a counterexample of the mode CHANGE."""


@compiled
def restart(state: Ints, mode: int, margin: int) -> None:
    """Start a sweep with this margin. The budget stays as it is."""
    budget = state[BUDGET]
    state[:] = 0
    state[MODE], state[STEP], state[FIRST_MARGIN], state[BUDGET] = mode, -1, margin, budget


@inlined
def _select(box: Selection, feature: int, first: int, atom: int, cell: int, seen: int, taken: bool) -> None:
    """Pass one atom of a feature whose atoms start at `first`. They must come in order, after its count is set to 0."""
    box.ranks[atom] = count = box.counts[feature]
    if taken:
        box.cells[first + count], box.counts[feature] = cell, count + 1
        if not count or abs(cell - seen) < abs(box.cells[first + box.nearest[feature]] - seen):
            box.nearest[feature] = count


@compiled
def _set_root(whole: Store, box: Selection, feature: int, domain: Block, seen: int, own: bool, others: bool) -> bool:
    """Let a feature take its observed cell, the others of its domain, or both. Returns whether that is any."""
    axes = whole.axes[0]
    first, box.counts[feature] = axes[feature].atom, 0
    for cell in range(axes[feature + 1].atom - first):
        allowed = domain[feature, cell >> 6] >> np.uint64(cell & 63) & np.uint64(1)
        _select(box, feature, first, first + cell, cell, seen, allowed != 0 and (own if cell == seen else others))
    mark_sides(whole, axes, box, feature)
    return bool(box.counts[feature] > 0)


@compiled
def _set_part(store: Store, axes: Records, box: Selection, observed: Ints, test: Any, side: int) -> None:
    """Select the atoms of a level that are on one side of a test."""
    for feature in range(len(observed)):
        first, box.counts[feature] = axes[feature].atom, 0
        for atom in range(first, axes[feature + 1].atom):
            taken = feature != test.feature or goes_right(test, store.edges, atom) == side
            _select(box, feature, first, atom, store.cells[atom], observed[feature], taken)
    box.sides[axes[0].test : axes[-1].test] = BOTH
    mark_sides(store, axes, box, test.feature)


@inlined
def _start_near(store: Store, axes: Records, observed: Ints, cells: Ints, point: Any) -> None:
    """Start at the atom that holds each of these cells. An atom keeps only its cell that is nearest to the observed
    one, so the search looks from the given cell towards the observed one."""
    for feature in range(len(cells)):
        atom, last = axes[feature].atom + 0, axes[feature + 1].atom - 1
        while atom < last and store.cells[atom + 1] <= cells[feature]:
            atom += 1
        point[feature] = atom + (atom < last and store.cells[atom] < cells[feature] <= observed[feature])


@inlined
def _found(w: Work, level: Any, margin: int, cells: Ints) -> int:
    """Save the point's cells, and give the status for its margin. HOLDS says only that it is no counterexample."""
    for feature in range(len(cells)):
        cells[feature] = w.store.cells[w.climbing.point[feature]]
    if margin < 0 or margin >= level.sure:
        return HOLDS if margin < 0 else BROKEN
    return CLOSE_AT_POINT if level.first_root < level.end_root or not w.state[TOP] else CLOSE_IN_BOX


@compiled
def _prove(model: Prepared, w: Work, observed: Ints, cells: Ints) -> int:
    """Work off the stack of levels of one margin."""
    state, store, steps, point = w.state, w.store, w.climbing.steps, w.climbing.point
    while state[TOP]:
        level, axes = store.levels[state[TOP]], store.axes[state[TOP]]
        if level.bound < 0 or not level.sides_left:
            state[TOP] = level.parent
        elif state[BUDGET] < 0:
            return PAUSED
        elif level.sides_left == UNOPENED:
            level.sides_left, rounds = 0, _ROUNDS if level.parent else _ROOT_ROUNDS
            state[BUDGET] -= rounds * (level.end_split - level.first_split + len(cells))
            if closes(store, level, axes, steps, point, rounds * (level.first_root < level.end_root)):
                continue
            if level.first_root < level.end_root:
                level.branch, level.sides_left = most_disputed(store, level, axes, model.is_ordered), 2
                level.side = store.tests[level.branch].share_right <= 0.5
            usual_atoms(store, axes, steps, point)
            margin = climb(store, level, axes, w.climbing, 0 if level.parent else _CLIMBS)
            if margin >= 0:
                return _found(w, level, margin, cells)
        else:
            child = max(state[TOP], len(model.store.levels)) + 1
            if not has_room(store, level, axes, store, child, w.needs):
                return FULL
            level.side, level.sides_left = 1 - level.side, level.sides_left - 1
            _set_part(store, axes, w.part, observed, store.tests[level.branch], level.side)
            restrict(store, level, axes, w.part, store, child, w.copying)
            store.levels[child].parent, store.levels[child].sides_left, state[TOP] = state[TOP], UNOPENED, child
    return HOLDS


@compiled
def _test(model: Prepared, w: Work, observed: Ints, points: Ints) -> int:
    """Test the root. `points` has the cells that were last reached for each margin."""
    state, store, margins, every_cell = w.state, w.store, len(points), model.store.axes[0]
    while not state[VERDICT]:
        if state[TOP]:
            status = _prove(model, w, observed, points[state[MARGIN]])
        elif state[STAGE] == 2 * margins:
            return HOLDS
        elif state[BUDGET] < 0:
            return PAUSED
        else:
            place, status = 1 + state[STAGE] % margins, HOLDS
            state[MARGIN] = (state[FIRST_MARGIN] + state[STAGE]) % margins
            whole, cells = model.store.levels[state[MARGIN]], points[state[MARGIN]]
            if state[STAGE] >= margins:
                store.levels[place].parent, store.levels[place].sides_left, state[TOP] = 0, UNOPENED, place
            elif not has_room(model.store, whole, every_cell, store, place, w.needs):
                return FULL
            else:
                restrict(model.store, whole, every_cell, w.root, store, place, w.copying)
                level, axes = store.levels[place], store.axes[place]
                state[BUDGET] -= 10 * (level.end_split - level.first_split + whole.end_root - whole.first_root)
                if level.bound >= 0:
                    _start_near(store, axes, observed, cells, w.climbing.point)
                    status = _found(w, level, climb(store, level, axes, w.climbing, _CLIMBS), cells)
            state[STAGE] += 1
        if status > BROKEN:
            return status
        state[VERDICT] = status
    state[FIRST_MARGIN] = state[MARGIN]
    return BROKEN


@compiled
def _sweep(
    model: Prepared, w: Work, domain: Block, observed: Ints, fixed: NDArray[np.uint8], order: Ints, points: Ints
) -> int:
    """Test the box in which the `fixed` features keep their cells, and then go through `order` as the mode says.

    When a feature is freed, the box in which it is fixed has been proved already. So only its other cells are tested.
    """
    state, mode, whole = w.state, w.state[MODE], model.store
    while state[STEP] < len(order):
        own, status = order[state[STEP]] if state[STEP] >= 0 else -1, HOLDS
        if own >= 0 and (fixed[own] != 0) != (mode == SHRINK):
            state[STEP] += 1
            continue
        for feature in range(len(observed) if own < 0 and not state[STAGE] else 0):
            _set_root(whole, w.root, feature, domain, observed[feature], True, fixed[feature] == 0)
        if (
            own < 0
            or state[STAGE]
            or _set_root(whole, w.root, own, domain, observed[own], mode == GROW, mode == SHRINK)
        ):
            status = _test(model, w, observed, points)
        if status > BROKEN:
            return status
        state[STEP], state[STAGE], state[TOP], state[VERDICT] = state[STEP] + 1, 0, 0, 0
        if own < 0 and (mode <= CHANGE or (status == BROKEN) == (mode == SHRINK)):
            return status
        if mode == GROW and status == BROKEN:  # the features that the counterexample leaves as observed can be fixed
            for feature in range(len(observed)):
                if points[state[MARGIN], feature] == observed[feature] and not fixed[feature]:
                    fixed[feature] = 1
                    _set_root(whole, w.root, feature, domain, observed[feature], True, False)
        elif own >= 0:
            fixed[own] = status == BROKEN
            _set_root(whole, w.root, own, domain, observed[own], mode == SHRINK, status == HOLDS)
    return HOLDS if mode == SHRINK else BROKEN


@compiled
def _undo_changes(w: Work, place: int, observed: Ints, order: Ints, cells: Ints) -> None:
    """Reset each changed feature of a counterexample in turn, and keep the reset if local search on the other changed
    ones still finds a counterexample. The level at this place must hold it."""
    level, axes, frozen = w.store.levels[place], w.store.axes[place], w.climbing.frozen
    for own in order:
        cell, cells[own] = cells[own], observed[own]
        if cell == observed[own]:
            continue
        for feature in range(len(cells)):
            frozen[feature] = cells[feature] == observed[feature]
        _start_near(w.store, axes, observed, cells, w.climbing.point)
        if climb(w.store, level, axes, w.climbing, _SHORT_CLIMBS) >= level.sure:
            _found(w, level, level.sure, cells)
        else:
            cells[own] = cell
    frozen[:] = False


@inlined
def _set_points(q: Question, row: int, mode: int) -> None:
    """Local search starts from the cells that did harm before, or else from a row's own."""
    for margin in range(len(q.points)):
        for feature in range(q.points.shape[1]):
            q.points[margin, feature] = q.harmful[margin, feature] if mode == CHANGE else q.rows[row, feature]


@unlocked
def sweep(model: Prepared, w: Work, q: Question) -> int:
    """Sweep at each row in turn. Gives the status of the last. The mode CHANGE takes one row."""
    state, mode, first = w.state, w.state[MODE], w.state[FIRST_MARGIN]
    while True:
        row = state[ROW]
        if (mode == CHANGE or row) and state[STEP] < 0 and not state[STAGE]:
            _set_points(q, row, mode)
        status: int = _sweep(model, w, q.domain, q.rows[row], q.fixed[row], q.order, q.points)
        if status > BROKEN or row + 1 == len(q.rows):
            break
        state[ROW], state[STEP] = row + 1, -1
    if mode == CHANGE and status == BROKEN:
        margin = state[MARGIN]
        for feature in range(q.points.shape[1]):
            if not q.fixed[0, feature]:
                q.harmful[margin, feature] = q.points[margin, feature]
        _undo_changes(w, 1 + (margin - first) % len(q.points), q.rows[0], q.order, q.points[margin])
    return status
