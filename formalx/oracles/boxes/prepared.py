"""A claim's trees as the kernel reads them, and the memory that it works in. Both are kept for the next claim."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.native import run
from formalx.games.forests import Ints, Margin, Trees, ranges
from formalx.oracles.boxes import climbing, residual
from formalx.oracles.boxes.kernel import Prepared, Work
from formalx.oracles.boxes.residual import Copying, Records, Selection, Store

_KEPT_BYTES = 2**28
_STEP = 0.15
"""A charge moves by at most this share of the mean loss in one round."""
_FAR_ABOVE = 2**61
"""A bound that no loss brings below 0."""


def _places(size: int) -> residual.Places:
    return np.zeros(size, dtype=np.uint32)


def _longer(array: NDArray[Any], need: int) -> NDArray[Any]:
    if need <= len(array):
        return array
    longer = np.zeros((2 * need, *array.shape[1:]), dtype=array.dtype)
    longer[: len(array)] = array
    return longer


class Whole(NamedTuple):
    """The whole ensemble, with no values. Split k + 1 is the k-th node that is no leaf."""

    store: Store
    split_of: Ints
    """For each node, or 0 at a leaf."""
    children: Ints
    """For each split, the nodes on its left and on its right."""
    is_ordered: NDArray[np.bool_]
    everything: Selection


class _Asked(NamedTuple):
    """What some splits ask: each has a feature, and so many of the edges."""

    features: Ints
    counts: Ints
    edges: Ints


def _turned(trees: Trees, nodes: Ints) -> tuple[NDArray[np.bool_], _Asked]:
    """Which splits must swap their children for cell 0 to go left, and the edges that are then left inside the range.
    A split that sends all left gets the edges [0, 0]."""
    features, counts = nodes[:, 0], nodes[:, 4] - nodes[:, 3]
    owners, edges = np.arange(len(nodes)).repeat(counts), trees.edges[ranges(nodes[:, 3], counts)]
    turned, inner = np.ones(len(nodes), bool), (edges > 0) & (edges < np.array(trees.sizes)[features].repeat(counts))
    turned[owners[edges == 0]] = False
    counts = np.bincount(owners[inner], minlength=len(nodes))
    edges = np.insert(edges[inner], counts.cumsum()[counts == 0].repeat(2), 0)
    return turned, _Asked(features, np.where(counts, counts, 2), edges)


def _distinct(asked: _Asked, span: int, clock: Clock) -> tuple[_Asked, Ints]:
    """The distinct tests, by feature and then by first edge, and the test of each split. Edges are below `span`."""
    (features, counts, edges), starts = asked, asked.counts.cumsum() - asked.counts
    firsts = features * span + edges[starts]
    kinds, longer, used = np.zeros(len(counts), np.int64), np.arange(len(counts)), 1
    for place in range(1, counts.max(initial=0)):  # splits are of one kind while their later edges agree
        clock.check()
        longer = longer[counts[longer] > place]
        distinct, own = np.unique(kinds[longer] * span + edges[starts[longer] + place], return_inverse=True)
        kinds[longer], used = used + own, used + len(distinct)
    _, kept, test_of = np.unique(firsts * used + kinds, return_index=True, return_inverse=True)
    return _Asked(features[kept], counts[kept], edges[ranges(starts[kept], counts[kept])]), test_of


def _whole(trees: Trees, clock: Clock) -> Whole:
    sizes, is_split = np.array(trees.sizes, dtype=np.int64), trees.nodes[:, 0] >= 0
    firsts, split_of, nodes = np.append(0, sizes.cumsum()), is_split.cumsum() * is_split, trees.nodes[is_split]
    turned, asked = _turned(trees, nodes)
    clock.check()
    (features, counts, edges), test_of = _distinct(asked, max(trees.sizes), clock)
    clock.check()
    tests = np.zeros(len(features), residual.TEST)
    tests["feature"], tests["origin"], tests["share_right"] = features, np.arange(len(tests)), 0.5
    tests["first_edge"], tests["end_edge"] = counts.cumsum() - counts, counts.cumsum()
    among_numbers = np.bincount(np.arange(len(tests)).repeat(counts), edges < (sizes[features] - 1).repeat(counts))
    is_ordered = np.bincount(features, among_numbers > 1, len(sizes)) == 0
    axes = np.zeros((1, len(firsts)), residual.AXIS)
    axes["atom"], axes["test"] = firsts, np.searchsorted(features, np.arange(len(firsts)))

    children = np.where(turned[:, None], nodes[:, 2:0:-1], nodes[:, 1:3])
    splits = np.zeros(len(nodes) + 1, residual.SPLIT)
    splits["test"][1:], (splits["left"][1:], splits["right"][1:]) = test_of, split_of[children].T
    edges = (edges + firsts[features].repeat(counts)).astype(np.uint32)
    ranks = (np.arange(firsts[-1]) - firsts[:-1].repeat(sizes)).astype(np.uint32)
    store = Store(
        np.zeros(0, residual.LEVEL), axes, _places(0), splits, np.zeros(0, residual.CHARGES), tests, edges, _places(0)
    )
    sends_all_left = edges[tests["first_edge"]] == firsts[features]  # only the edges [0, 0] start at a first cell
    sides = np.where(sends_all_left, residual.LEFT, residual.BOTH).astype(np.uint8)
    everything = Selection(sizes.astype(np.uint32), ranks, ranks, _places(0), sides)
    return Whole(store, split_of, children, is_ordered, everything)


def _finish(level: Any, splits: Records, margin: Margin) -> None:
    """Margins differ from the bound by multiples of the losses' common divisor. So the bound can be rounded down to a
    multiple, and no margin changes its sign."""
    losses = splits["loss_left"] + splits["loss_right"]  # one of the two is 0
    spare = int(level["bound"]) % (int(np.gcd.reduce(losses)) or 1)
    level["bound"] -= spare
    level["sure"] = max(0, margin.error_bound - spare)
    level["step"] = _STEP * losses.sum(dtype=float) / max(1, np.count_nonzero(losses))


def _prepared(trees: Trees, whole: Whole, margins: Sequence[Margin], clock: Clock) -> Prepared:
    source = whole.store._replace(splits=whole.store.splits.copy())
    target = source._replace(levels=np.zeros(len(margins), residual.LEVEL), splits=np.zeros(1, residual.SPLIT))
    queue, old = np.zeros(len(source.splits) + 1, residual.QUEUED), np.zeros(1, residual.LEVEL)[0]
    end_split, end_root, tops = 1, 0, np.array(trees.roots)
    for margin, new in zip(margins, target.levels, strict=True):
        clock.check()
        values, roots = margin.values(), tops[[*margin.trees]]
        source.splits["loss_left"][1:], source.splits["loss_right"][1:] = -values[whole.children].T
        source = source._replace(roots=whole.split_of[roots].astype(np.uint32))
        old["end_root"], old["bound"] = len(roots), _FAR_ABOVE
        new["first_split"], new["first_root"], new["end_edge"] = end_split, end_root, len(source.edges)
        splits = _longer(target.splits, end_split + len(source.splits))
        target = target._replace(splits=splits, roots=_longer(target.roots, end_root + len(roots) + 1))
        run(residual.copy_trees, clock, source, old, whole.everything, target, new, queue)
        new["bound"] += margin.constant + int(values[roots].sum()) - _FAR_ABOVE
        _finish(new, splits[end_split : new["end_split"]], margin)
        end_split, end_root = int(new["end_split"]), int(new["end_root"])
    return Prepared(target._replace(splits=target.splits[:end_split].copy()), whole.is_ordered)


class Claimed(NamedTuple):
    """What the searches for one tuple of margins share."""

    prepared: Prepared
    uses: Ints
    """For each feature, how many splits of the margins' trees test it."""


def claimed(trees: Trees, margins: tuple[Margin, ...], clock: Clock) -> Claimed:
    kept: dict[tuple[Margin, ...], Claimed] = trees.compiled.setdefault(Claimed, {})
    if (found := kept.get(margins)) is None:
        whole = trees.compiled[Whole] = trees.compiled.get(Whole) or _whole(trees, clock)
        if len(kept) > 500 or sum(old.prepared.store.splits.nbytes for old in [*kept.values()]) > _KEPT_BYTES:
            kept.clear()
        used = np.isin(np.arange(len(trees.roots) - 1), [tree for margin in margins for tree in margin.trees])
        uses = np.bincount(trees.nodes[used.repeat(np.diff(trees.roots)), 0] + 1, minlength=len(trees.sizes) + 1)[1:]
        found = kept[margins] = Claimed(_prepared(trees, whole, margins, clock), uses)
    return found


def with_room(work: Work) -> Work:
    """The same work, with the lengths that the kernel asked for."""
    levels, roots, splits, tests, edges, atoms = work.needs.tolist()
    store = Store(*map(_longer, work.store, (levels, levels, roots, splits, splits, tests, edges, atoms)))
    atoms, tests, (_, ranks, cells, _, sides) = len(store.cells), len(store.tests), work.part
    copying = work.copying._replace(
        new_test=_longer(work.copying.new_test, tests), new_atom=_longer(work.copying.new_atom, atoms)
    )
    part = work.part._replace(ranks=_longer(ranks, atoms), cells=_longer(cells, atoms), sides=_longer(sides, tests))
    own = work.climbing._replace(steps=_longer(work.climbing.steps, atoms))
    return work._replace(store=store, part=part, copying=copying, climbing=own)


class Memory(threading.local):
    """Each thread has one `Work` for all its searches on some trees. Every sweep starts by resetting its state."""

    def __init__(self, trees: Trees) -> None:
        width, cells, splits = len(trees.sizes), sum(trees.sizes), len(trees.nodes) // 2
        store = Store(
            np.zeros(1, residual.LEVEL),
            np.zeros((1, width + 1), residual.AXIS),
            _places(0),
            np.zeros(1, residual.SPLIT),
            np.zeros(1, residual.CHARGES),
            np.zeros(0, residual.TEST),
            _places(0),
            _places(0),
        )
        store.levels["end_split"] = 1
        root, part = (
            Selection(_places(width), _places(cells), _places(cells), _places(width), np.zeros(splits, np.uint8))
            for _ in range(2)
        )
        queue = np.zeros(splits + 2, residual.QUEUED)
        copying = Copying(queue, np.zeros(width, dtype=bool), _places(splits), _places(cells))
        moves, parts = np.zeros(width, climbing.MOVE), np.zeros(max(trees.sizes, default=0), climbing.PART)
        by_feature = np.zeros(width, np.int64), np.zeros(width, bool)
        own = climbing.Climbing(_places(width), _places(width), np.zeros(0, np.int64), moves, parts, *by_feature)
        self.work = Work(np.zeros(9, np.int64), np.zeros(6, np.int64), store, root, part, copying, own)
