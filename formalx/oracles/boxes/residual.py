"""Residual trees: an ensemble cut down to a box.

Within a box, a split that sends every point one way can go, and so can one whose leaves are all worth the same. What is
left is a *level*. It gives the same margin as the whole ensemble at each point of the box, and is mostly far smaller.
Each node of the search makes its level from its parent's, so memory is linear in the model.

A level's `bound` is the margin if every tree reached its highest leaf. Each branch holds its *loss* against the highest
leaf below its split. So the margin at a point is the bound, less the losses along the point's paths.

Splits that ask the same question share a *test*. Neighbouring cells that no test of a level tells apart are one *atom*,
and a cell outside the box is in no atom. A test is a rising list of *edges*, and an atom goes right if an odd number
of them are at or before it. So thresholds, gaps and sets of categories are all one kind of test.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.native import compiled, inlined
from formalx.games.forests import Ints

Records = NDArray[Any]
Places = NDArray[np.uint32]
"""numba indexes faster with numbers that cannot be negative."""


def records(**kinds: str) -> np.dtype[Any]:
    return np.dtype([(name, kind) for kind, names in kinds.items() for name in names.split()], align=True)


SPLIT = records(i8="loss_left loss_right", u4="test left right")
"""Split 0 stands for every leaf. The others come after their children."""
CHARGES = records(i8="left right least", f4="use_left use_right", u1="goes_right on_path")
"""What `bound` keeps for each split. A level inherits it."""
TEST = records(i8="weight", u4="feature first_edge end_edge origin", f4="share_right use_left use_right")
"""`origin` is its number among the tests of the whole ensemble. The weight and the averages belong to `bound`."""
AXIS = records(u4="atom test")
"""A feature's first atom and first test. One more row ends the last feature."""
LEVEL = records(
    i8="bound sure parent sides_left", f8="step", u4="first_split end_split first_root end_root end_edge branch side"
)
"""A margin of `sure` or more breaks the claim, whatever the library's rounding."""
QUEUED = records(i8="least", u4="split left right copy", u1="sides")
"""A split that a box reaches, its children in the queue, the least loss below it, and its place in the new level."""

LEFT, RIGHT, BOTH = 1, 2, 3

_UNREACHED = 2**62
"""More than any loss."""
_TOGETHER = 16
"""So many trees are copied at a time: enough to overlap the waits for memory, and few enough to stay in the cache."""


class Store(NamedTuple):
    """Some levels, one after another."""

    levels: Records
    axes: Records
    """By level and feature."""
    roots: Places
    splits: Records
    charges: Records
    tests: Records
    edges: Places
    cells: Places
    """For each atom, its cell that is nearest to the observed one."""


class Selection(NamedTuple):
    """A box, as some of the atoms of a level. Each feature's part of `ranks` and `cells` starts at its first atom."""

    counts: Places
    ranks: Places
    """For each atom, how many of its feature's selected atoms come before it."""
    cells: Places
    """Those of the selected atoms, in order."""
    nearest: Places
    """For each feature, the rank of the selected atom that is nearest to the observed value."""
    sides: NDArray[np.uint8]
    """For each test, where it sends the selected atoms: LEFT, RIGHT or BOTH."""


class Copying(NamedTuple):
    """Scratch for making a level. All arrays except `queue` must be zero between calls."""

    queue: Records
    is_tested: NDArray[np.bool_]
    new_test: Places
    new_atom: Places


@inlined
def goes_right(test: Any, edges: Places, atom: int) -> bool:
    right = edges[test.first_edge] <= atom
    for edge in range(test.first_edge + 1, test.end_edge):
        right ^= edges[edge] <= atom
    return bool(right)


@inlined
def mark_sides(store: Store, axes: Records, box: Selection, feature: int) -> None:
    """Set the `sides` of a feature's tests, once its atoms are selected."""
    count = np.int64(box.counts[feature])
    for place in range(axes[feature].test, axes[feature + 1].test):
        test = store.tests[place]
        right = count - box.ranks[store.edges[test.first_edge]]
        for edge in range(test.first_edge + 1, test.end_edge):
            later = count - box.ranks[store.edges[edge]]
            right += -later if (edge - test.first_edge) & 1 else later
        box.sides[place] = LEFT * (right < count) + RIGHT * (right > 0)


@inlined
def _queue_splits(splits: Records, box: Selection, queue: Records, end: int) -> int:
    """Add to a queue of roots all the splits below them that the box reaches, breadth first. Returns its new end.

    A child is always written, and kept only if it is reached. Which side that is cannot be predicted, so arithmetic
    is much faster than a branch.
    """
    place = 1
    while place < end:
        item = queue[np.uint32(place)]
        split = splits[item.split]
        item.sides = box.sides[split.test]
        has_left, has_right = (item.sides != RIGHT) & (split.left != 0), (item.sides != LEFT) & (split.right != 0)
        queue[np.uint32(end)].split, item.left, end = split.left, end * has_left, end + has_left
        queue[np.uint32(end)].split, item.right, end = split.right, end * has_right, end + has_right
        place += 1
    return end


@inlined
def _copy_splits(source: Store, target: Store, queue: Records, end: int, made: int) -> int:
    """Copy the queued splits that still matter, from the bottom up, to the place `made` and on. Returns the next place.

    A split matters if the box reaches both its sides, and leaves of different worth. Here too, each is written anyway.
    One that does not matter stands for its only copied child, or for a leaf, which is 0. A new copy lies after all its
    children, so a maximum picks among these three cases without a branch.
    """
    for place in range(end - 1, 0, -1):
        item = queue[np.uint32(place)]
        split, left, right = source.splits[item.split], queue[item.left], queue[item.right]
        loss_left = split.loss_left + left.least + _UNREACHED * (item.sides == RIGHT)
        loss_right = split.loss_right + right.least + _UNREACHED * (item.sides == LEFT)
        least, below = min(loss_left, loss_right), np.int64(max(left.copy, right.copy))
        matters = (item.sides == BOTH) & ((below != 0) | (loss_left != loss_right))
        copy = target.splits[np.uint32(made)]
        copy.test, copy.left, copy.right = split.test, left.copy, right.copy
        copy.loss_left, copy.loss_right = loss_left - least, loss_right - least
        if len(source.charges):
            target.charges[np.uint32(made)] = source.charges[item.split]
        item.least, item.copy, made = least, max(below, made * matters), made + matters
    return made


@compiled
def copy_trees(source: Store, old: Any, box: Selection, target: Store, new: Any, queue: Records) -> None:
    """Give a new level the trees of an old one within a box, and their bound. They keep the old numbers of their tests.

    It may stop once the bound is below 0. Place 0 of the queue stands for every leaf.
    """
    new.bound, new.end_split, new.end_root = old.bound, new.first_split, new.first_root
    for first in range(old.first_root, old.end_root, _TOGETHER):
        trees = 1
        for root in source.roots[first : min(first + _TOGETHER, old.end_root)]:
            queue[trees].split, trees = root, trees + (root != 0)
        end = _queue_splits(source.splits, box, queue, trees)
        new.end_split = _copy_splits(source, target, queue, end, np.int64(new.end_split))
        for item in queue[1:trees]:
            target.roots[new.end_root] = item.copy
            new.bound, new.end_root = new.bound - item.least, new.end_root + (item.copy != 0)
        if new.bound < 0:
            return


@inlined
def _copy_edges(old: Places, test: Any, box: Selection, first: int, new: Places, end: int, starts: Places) -> int:
    """Write a test's edges from `end` on, as places among the selected atoms, and mark each in `starts`."""
    start = end
    for edge in range(test.first_edge, test.end_edge):
        place = first + box.ranks[old[edge]]
        if end > start and new[end - 1] == place:  # no selected atom lies between these two
            end -= 1
        elif place < first + box.counts[test.feature]:
            new[end], starts[place], end = place, 1, end + 1
    test.first_edge, test.end_edge = start, end
    return end


@inlined
def _join_atoms(box: Selection, feature: int, first: int, starts: Places, cells: Places, atom: int) -> int:
    """Make one new atom of each run of selected ones. `starts` marks where a run starts, and gets its new atom."""
    start = 0
    for rank in range(1, box.counts[feature] + 1):
        if rank == box.counts[feature] or starts[first + rank]:
            starts[first + start] = atom
            cells[atom] = box.cells[first + min(max(box.nearest[feature], start), rank - 1)]
            atom, start = atom + 1, rank
    return atom


@compiled
def _copy_tests(source: Store, old: Records, box: Selection, target: Store, level: int, scratch: Copying) -> None:
    """Give a level the tests that its trees use, and the atoms that those tell apart. `old` are the source's axes."""
    new, axes, numbers, starts = target.levels[level], target.axes[level], scratch.new_test, scratch.new_atom
    for place in range(new.first_split, new.end_split):
        used = target.splits[place].test
        numbers[used], scratch.is_tested[source.tests[used].feature] = 1, True
    atom, made, edge = axes[0].atom + 0, axes[0].test + 0, new.end_edge + 0
    for feature in range(len(box.counts)):
        first, count, first_edge = old[feature].atom, box.counts[feature], edge
        if not scratch.is_tested[feature]:
            target.cells[atom], atom = box.cells[first + box.nearest[feature]], atom + 1
            axes[feature + 1].atom, axes[feature + 1].test = atom, made
            continue
        for used in range(old[feature].test, old[feature + 1].test):
            if numbers[used]:
                target.tests[made], numbers[used] = source.tests[used], made
                edge = _copy_edges(source.edges, target.tests[made], box, first, target.edges, edge, starts)
                made += 1
        atom = _join_atoms(box, feature, first, starts, target.cells, atom)
        for own in range(first_edge, edge):
            target.edges[own] = starts[target.edges[own]]
        starts[first : first + count] = 0
        axes[feature + 1].atom, axes[feature + 1].test = atom, made
    new.end_edge = edge
    for place in range(new.first_split, new.end_split):
        target.splits[place].test = numbers[target.splits[place].test]
    for feature in range(len(box.counts)):
        if scratch.is_tested[feature]:
            numbers[old[feature].test : old[feature + 1].test], scratch.is_tested[feature] = 0, False


@compiled
def has_room(source: Store, old: Any, axes: Records, target: Store, level: int, needs: Ints) -> bool:
    """Whether any part of an old level would fit at this place. `needs` gets the lengths that the target must have."""
    last, ends, splits = target.levels[level - 1], target.axes[level - 1, -1], old.end_split - old.first_split
    needs[0], needs[1] = level + 1, last.end_root + old.end_root - old.first_root + 1
    needs[2], needs[3] = last.end_split + splits + 1, ends.test + axes[-1].test - axes[0].test
    first_edge = source.tests[axes[0].test].first_edge if axes[0].test < axes[-1].test else old.end_edge
    needs[4], needs[5] = last.end_edge + old.end_edge - first_edge, ends.atom + axes[-1].atom - axes[0].atom + 1
    lengths = len(target.levels), len(target.roots), len(target.splits), len(target.tests), len(target.edges)
    for kind in range(5):
        if needs[kind] > lengths[kind]:
            return False
    return bool(needs[5] <= len(target.cells))


@compiled
def restrict(
    source: Store, old: Any, axes: Records, box: Selection, target: Store, level: int, scratch: Copying
) -> None:
    """Make a level, just after the one before it in the target, from an old one and its axes."""
    new, last = target.levels[level], target.levels[level - 1]
    new.first_split, new.first_root, new.end_edge = last.end_split, last.end_root, last.end_edge
    new.sure, new.step = old.sure, old.step
    target.axes[level, 0] = target.axes[level, -1] = target.axes[level - 1, -1]
    copy_trees(source, old, box, target, new, scratch.queue)
    if new.bound < 0:
        return
    _copy_tests(source, axes, box, target, level, scratch)
    if not len(source.charges):  # the whole ensemble has none to inherit
        for place in range(new.first_split, new.end_split):
            target.charges[np.uint32(place)] = target.charges[0]
