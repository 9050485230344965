"""A point in a box at which a tree ensemble's claim fails, by branch and bound, in numba.

A box is a set of cells for each feature. A rival's margin in the box is at most the sum, over the trees, of the highest
leaf that the box reaches. If that bound is below 0, the box is closed. If those leaves share a point, the bound is met
there. Otherwise they conflict on some features, and a few cuts of each are tried. Where one side of a cut closes at
once, the search goes on in the other. Failing that, it branches on the cut whose two sides lower the bound most, by the
product of the two drops. The open boxes always cover every point at which the claim could still fail.

All state is in `Work`, so that the kernel can return at any node, to look at the clock or ask about a tie, and go on.
numba fails to type some uses of `:=`, so the kernels have none.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined
from formalx.games.forests import Ints
from formalx.games.masks import Block
from formalx.oracles.boxes.masks import Masks

HOLDS, BROKEN, PAUSED, TIE, FULL = range(5)
"""Why the kernel returned. TIE: the library must judge the box `meet`. FULL: the stack must grow."""

MODE, STEP, MARGIN, TRIED, DEPTH, VERDICT, BUDGET = range(7)
"""The places of `Work.state`."""

TEST, SHRINK, GROW = range(3)
"""The modes. After the test, SHRINK frees each fixed feature that it can, and GROW fixes each free one."""

_TRIALS = 3
_NONE, _ONE = np.uint64(0), np.uint64(1)


class Work(NamedTuple):
    state: Ints
    point: Ints
    """The latest point that broke the claim."""
    root: Block
    """The box that is being tested."""
    reach: Block
    """For each feature, the leaves that its part of the root leaves reachable."""
    boxes: NDArray[np.uint64]
    alive: Block
    """With `boxes`, the stack of open boxes and their reachable leaves."""
    meet: Block
    """What the worst leaves share of the box. Three rows more are scratch."""
    wants: Ints
    """For each feature: how many worst leaves need only a part of it, and then the tree and the set of each."""
    worst: Ints
    """The slot of each tree's worst leaf. A second row is scratch."""


@inlined
def _apart(a: Block, i: int, b: Block, j: int, words: int) -> bool:
    shared = a[i, 0] & b[j, 0]
    for k in range(1, words):
        shared |= a[i, k] & b[j, k]
    return bool(shared == _NONE)


@inlined
def _copy(target: Block, i: int, source: Block, j: int) -> None:
    for k in range(target.shape[1]):
        target[i, k] = source[j, k]


@compiled
def _cut_off(m: Masks, alive: Block, row: int, f: int, cells: Block, i: int, first: int, last: int) -> None:
    """In these words, drop the leaves that need none of the cells."""
    base, words = f * len(m.full), m.words[f]
    for e in range(m.entry_start[base + first], m.entry_start[base + last]):
        lost = m.entry_leaves[e] if _apart(m.sets, m.entries[e, 0], cells, i, words) else _NONE
        alive[row, m.entries[e, 1]] &= ~lost


@inlined
def _drop(m: Masks, w: Work, depth: int, f: int, side: int, enough: int) -> int:
    """How far the bound falls if the feature is kept to the cells in this row of `meet`."""
    total, base, words = 0, f * len(m.full), m.words[f]
    for n in range(w.wants[f, 0]):
        if _apart(m.sets, w.wants[f, 2 * n + 2], w.meet, side, words):
            slot = w.worst[0, w.wants[f, 2 * n + 1]]
            word = slot >> 6
            while True:  # the box is not empty, so some leaf of the tree is left
                left = w.alive[depth, word]
                if left != _NONE:
                    for e in range(m.entry_start[base + word], m.entry_start[base + word + 1]):
                        left &= ~(m.entry_leaves[e] if _apart(m.sets, m.entries[e, 0], w.meet, side, words) else _NONE)
                    if left != _NONE:
                        break
                word += 1
            total += m.slots[slot, 0] - m.slots[64 * word + np.int64(trailing_zeros(left)), 0]
            if total > enough:
                break
    return total


@inlined
def _gather(m: Masks, w: Work, box: Block, first: int, last: int) -> None:
    """Fill `meet` and `wants` from the worst leaves of these trees."""
    for f in range(len(box)):
        w.wants[f, 0] = 0
        _copy(w.meet, f, box, f)
    for tree in range(first, last):
        leaf = m.slots[w.worst[0, tree], 1]
        for need in range(m.need_start[leaf], m.need_start[leaf + 1]):
            cells = m.needs[need]
            f, outside = m.facts[cells, 0], _NONE
            for k in range(m.words[f]):
                outside |= box[f, k] & ~m.sets[cells, k]
                w.meet[f, k] &= m.sets[cells, k]
            n = w.wants[f, 0]
            w.wants[f, 2 * n + 1], w.wants[f, 2 * n + 2] = tree, cells
            w.wants[f, 0] = n + (outside != _NONE)


@inlined
def _candidates(m: Masks, w: Work, f: int) -> int:
    """Put the sets that are worth cutting at in the scratch row of `worst`, in the order of their cuts."""
    low, high, count = -1, 1 << 40, 0
    for n in range(w.wants[f, 0]):
        cells = w.wants[f, 2 * n + 2]
        low, high = max(low, m.facts[cells, 1]), min(high, m.facts[cells, 2])
    for n in range(w.wants[f, 0]):
        cells = w.wants[f, 2 * n + 2]
        below = m.facts[cells, 2] < low
        if below or m.facts[cells, 1] > high or low <= high:  # categories conflict without lying apart
            key, place = (m.facts[cells, 2] + 1 if below else m.facts[cells, 1] + 0) << 32 | cells, count
            while place and w.worst[1, place - 1] > key:
                w.worst[1, place] = w.worst[1, place - 1]
                place -= 1
            w.worst[1, place], count = key, count + 1
    return count


@inlined
def _push(w: Work, depth: int, first: int, last: int) -> None:
    for f in range(w.boxes.shape[1]):
        _copy(w.boxes[depth + 1], f, w.boxes[depth], f)
    for word in range(first, last):
        w.alive[depth + 1, word] = w.alive[depth, word]


@compiled
def _narrow(m: Masks, w: Work, depth: int, f: int, row: int, inside: bool, first: int, last: int) -> None:
    """Keep an open box to the cells in this row of `meet`, or to the others."""
    for k in range(m.words[f]):
        w.boxes[depth, f, k] &= w.meet[row, k] if inside else ~w.meet[row, k]
    _cut_off(m, w.alive, depth, f, w.boxes[depth], f, first, last)


@compiled
def _descend(m: Masks, w: Work, margin: int) -> int:
    """Work off the stack of boxes for one margin."""
    state, width = w.state, len(m.words)
    start, stop = m.margins[margin, 0], m.margins[margin + 1, 0]
    first, last, chosen = m.tree_word[start], m.tree_word[stop], width + 2
    while state[DEPTH] >= 0:
        depth = state[DEPTH]
        if state[BUDGET] < 0:
            return PAUSED
        if depth + width + 2 > len(w.boxes):
            return FULL
        state[BUDGET] -= width + last - first
        box, bound = w.boxes[depth], m.margins[margin, 1]
        for tree in range(start, stop):
            word = m.tree_word[tree]
            while w.alive[depth, word] == _NONE:
                word += 1
            w.worst[0, tree] = slot = 64 * word + np.int64(trailing_zeros(w.alive[depth, word]))
            bound += m.slots[slot, 0]
        if bound < 0:
            state[DEPTH] -= 1
            continue
        _gather(m, w, box, start, stop)
        feature, merit, narrowed = -1, -1.0, False
        for f in range(width):
            if not _apart(w.meet, f, w.meet, f, m.words[f]):
                continue
            count = _candidates(m, w, f)
            trials, previous = min(count, _TRIALS), -1
            for trial in range(trials):
                cells = w.worst[1, (2 * trial + 1) * count // (2 * trials)] & 0xFFFFFFFF
                if cells == previous:
                    continue
                previous = cells
                for k in range(m.words[f]):
                    w.meet[width, k] = box[f, k] & m.sets[cells, k]
                    w.meet[width + 1, k] = box[f, k] & ~m.sets[cells, k]
                inner, outer = _drop(m, w, depth, f, width, bound), _drop(m, w, depth, f, width + 1, bound)
                if min(inner, outer) > bound:
                    state[DEPTH] -= 1
                    break
                if max(inner, outer) > bound:
                    _narrow(m, w, depth, f, width, outer > bound, first, last)
                    narrowed = True
                    break
                product = (inner + bound / 64 + 1.0) * (outer + bound / 64 + 1.0)
                if product > merit:
                    feature, merit = f, product
                    _copy(w.meet, chosen, w.meet, width + (outer < inner))
            if state[DEPTH] < depth:
                break
        if narrowed or state[DEPTH] < depth:
            continue
        if feature >= 0:
            _push(w, depth, first, last)
            _narrow(m, w, depth, feature, chosen, False, first, last)
            _narrow(m, w, depth + 1, feature, chosen, True, first, last)
            state[DEPTH] += 1
        elif bound >= m.margins[margin, 2]:
            return BROKEN
        else:  # what is left of the box, once `meet` is taken out, stays open
            for f in range(width):
                if w.wants[f, 0]:
                    _push(w, depth, first, last)
                    _narrow(m, w, depth, f, f, False, first, last)
                    depth += 1
                    _narrow(m, w, depth, f, f, True, first, last)
            state[DEPTH] = depth - 1
            return TIE
    return HOLDS


@compiled
def _set_root(m: Masks, w: Work, f: int, domain: Block, cell: int, own: bool, others: bool) -> bool:
    """Let a feature take its own cell, the others of its domain, or both. Returns whether that is any."""
    changed, some = False, False
    for k in range(m.words[f]):
        bit = _ONE << np.uint64(cell & 63) if k == cell >> 6 else _NONE
        cells = domain[f, k] & ((bit if own else _NONE) | (~bit if others else _NONE))
        changed, some, w.root[f, k] = changed or cells != w.root[f, k], some or cells != _NONE, cells
    if changed:
        for word in range(len(m.full)):
            w.reach[f, word] = m.full[word]
        _cut_off(m, w.reach, f, f, w.root, f, 0, len(m.full))
    return some


@inlined
def _nearest(meet: Block, f: int, cell: int) -> int:
    for distance in range(64 * meet.shape[1]):
        for other in (cell - distance, cell + distance):
            if 0 <= other < 64 * meet.shape[1] and meet[f, other >> 6] >> np.uint64(other & 63) & _ONE:
                return other
    return cell


@compiled
def _test(m: Masks, w: Work) -> int:
    """Try each margin on the root, starting with the one that last gave a counterexample."""
    state, margins = w.state, len(m.margins) - 1
    if state[VERDICT]:
        state[VERDICT] = 0
        return BROKEN
    while True:
        status = _descend(m, w, state[MARGIN]) if state[TRIED] else HOLDS
        if status != HOLDS:
            return status
        if state[TRIED] == margins:
            return HOLDS
        state[MARGIN] = margin = (state[MARGIN] + (state[TRIED] > 0)) % margins
        state[TRIED], state[DEPTH] = state[TRIED] + 1, 0
        first, last = m.tree_word[m.margins[margin, 0]], m.tree_word[m.margins[margin + 1, 0]]
        alive = w.alive[0, first:last]
        alive[:] = ~_NONE
        for f in range(len(m.words)):
            _copy(w.boxes[0], f, w.root, f)
            reach = w.reach[f, first:last]
            for word in range(last - first):
                alive[word] &= reach[word]


@compiled
def sweep(m: Masks, w: Work, domain: Block, cells: Ints, fixed: NDArray[np.uint8], order: Ints) -> int:
    """Test the box in which the `fixed` features keep their cells, and then go through `order` as the mode says.

    STEP is -1 at the first test. Of a box that has been cleared, the next test covers only what is new.
    """
    state, mode = w.state, w.state[MODE]
    while state[STEP] < len(order):
        f, status = order[state[STEP]] if state[STEP] >= 0 else -1, HOLDS
        if f < 0 and not state[TRIED]:
            for i in range(len(cells)):
                _set_root(m, w, i, domain, cells[i], True, fixed[i] == 0)
        if f >= 0 and (fixed[f] != 0) == (mode == GROW):
            state[STEP] += 1
            continue
        if f < 0 or state[TRIED] or _set_root(m, w, f, domain, cells[f], mode == GROW, mode == SHRINK):
            status = _test(m, w)
        if status > BROKEN:
            return status
        state[STEP], state[TRIED] = state[STEP] + 1, 0
        if status == BROKEN and mode != SHRINK:
            for i in range(len(cells)):
                w.point[i] = _nearest(w.meet, i, cells[i])
                if mode == GROW and w.point[i] == cells[i] and not fixed[i]:
                    fixed[i] = 1
                    _set_root(m, w, i, domain, cells[i], True, False)
        if f < 0:
            if mode == TEST or (status == BROKEN) == (mode == SHRINK):
                return status
        elif mode == SHRINK:
            fixed[f] = status == BROKEN
            _set_root(m, w, f, domain, cells[f], True, status == HOLDS)
        elif status == HOLDS:
            _set_root(m, w, f, domain, cells[f], False, True)
    return HOLDS if mode == SHRINK else BROKEN
