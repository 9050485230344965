"""Leaves as bitsets. Memory grows with the leaves and their depth, and not with leaves times cuts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.errors import Unsupported
from formalx.games.forests import Ints, Margin, Trees
from formalx.games.masks import Block, pack

_KEPT_BYTES = 2**29


class Leaves(NamedTuple):
    """The leaves that some point reaches. Each needs one set of cells of each feature on its path."""

    nodes: Ints
    first: Ints
    """Of each tree, its first leaf."""
    need_start: Ints
    needs: Ints
    sets: Block
    """Each distinct set of cells."""
    facts: Ints
    """Of each set: its feature, and its least and greatest cell short of the feature's last, which is "missing"."""


class Masks(NamedTuple):
    """A claim's margins, one after another. A tree has whole words of 64 slots, with its leaves worst first.

    An entry is the leaves of one word that need one set. Entries are ordered by feature, and then by word.
    """

    sets: Block
    facts: Ints
    need_start: Ints
    needs: Ints
    words: Ints
    """How many words the cells of each feature take."""
    margins: Ints
    """Of each: its first tree, its constant and its error bound. A last row ends the trees."""
    tree_word: Ints
    slots: Ints
    """The value and the leaf in each."""
    full: NDArray[np.uint64]
    entry_start: Ints
    entries: Ints
    """The set and the word of each."""
    entry_leaves: NDArray[np.uint64]


def _leaves(trees: Trees) -> Leaves:
    if len(trees.splits) * max(trees.sizes) > limits.BOX_BITS:
        raise Unsupported(
            f"these trees are too large to search: {len(trees.splits):,} nodes, and a feature with "
            f"{max(trees.sizes):,} cells"
        )
    known: dict[tuple[int, int], int] = {}
    nodes: list[int] = []
    needs: list[int] = []
    first, need_start, whole = [0], [0], [(1 << size) - 1 for size in trees.sizes]
    for root in trees.roots[:-1]:
        stack: list[tuple[int, dict[int, int]]] = [(root, {})]
        while stack:
            node, path = stack.pop()
            if (split := trees.splits[node]) is None:
                nodes.append(node)
                needs += [known.setdefault(need, len(known)) for need in path.items()]
                need_start.append(len(needs))
                continue
            cells = path.get(split.feature, whole[split.feature])
            left = cells & split.cells
            stack += [(n, path | {split.feature: c}) for n, c in ((split.right, cells ^ left), (split.left, left)) if c]
        first.append(len(nodes))
    numbers = ((feature, cells & whole[feature] >> 1) for feature, cells in known)
    facts = [(feature, (cells & -cells).bit_length() - 1, cells.bit_length() - 1) for feature, cells in numbers]
    return Leaves(
        np.array(nodes, dtype=np.int64),
        np.array(first, dtype=np.int64),
        np.array(need_start, dtype=np.int64),
        np.array(needs, dtype=np.int64),
        pack([cells for _, cells in known], max(trees.sizes)),
        np.array(facts, dtype=np.int64).reshape(-1, 3),
    )


def _offsets(counts: Ints) -> Ints:
    return np.concatenate([np.zeros(1, dtype=np.int64), np.cumsum(counts)])


def _ranks(counts: Ints) -> Ints:
    """0, 1, 2... within each group of these sizes."""
    return np.arange(counts.sum()) - np.repeat(_offsets(counts)[:-1], counts)


def _masks(trees: Trees, leaves: Leaves, margins: Sequence[Margin]) -> Masks:
    used = np.array([tree for margin in margins for tree in margin.trees], dtype=np.int64)
    tree_start = _offsets(np.array([len(margin.trees) for margin in margins], dtype=np.int64))
    counts = np.diff(leaves.first)[used]
    leaf, ends = np.repeat(leaves.first[used], counts) + _ranks(counts), _offsets(counts)[tree_start]
    value = np.zeros(len(leaf), dtype=np.int64)
    for margin, start, stop in zip(margins, ends, ends[1:], strict=False):
        value[start:stop] = margin.values[leaves.nodes[leaf[start:stop]]]
    order = np.lexsort((-value, np.repeat(np.arange(len(used)), counts)))
    leaf, value, tree_word = leaf[order], value[order], _offsets((counts + 63) // 64)
    width, slot = int(tree_word[-1]), np.repeat(64 * tree_word[:-1], counts) + _ranks(counts)
    slots, full = np.zeros((64 * width, 2), dtype=np.int64), np.zeros(width, dtype=np.uint64)
    slots[slot, 0], slots[slot, 1] = value, leaf
    bits = np.uint64(1) << (slot % 64).astype(np.uint64)
    np.bitwise_or.at(full, slot // 64, bits)

    depths, many = np.diff(leaves.need_start)[leaf], len(leaves.sets) + 1
    need = leaves.needs[np.repeat(leaves.need_start[leaf], depths) + _ranks(depths)]
    keys = (leaves.facts[need, 0] * width + np.repeat(slot // 64, depths)) * many + need
    keys, entry = np.unique(keys, return_inverse=True)
    entry_leaves = np.zeros(len(keys), dtype=np.uint64)
    np.bitwise_or.at(entry_leaves, entry, np.repeat(bits, depths))
    rows = [(start, margin.constant, margin.error_bound) for start, margin in zip(tree_start, margins, strict=False)]
    return Masks(
        leaves.sets,
        leaves.facts,
        leaves.need_start,
        leaves.needs,
        (np.array(trees.sizes, dtype=np.int64) + 63) // 64,
        np.array([*rows, (len(used), 0, 0)], dtype=np.int64),
        tree_word,
        slots,
        full,
        np.searchsorted(keys // many, np.arange(len(trees.sizes) * width + 1)),
        np.stack([keys % many, keys // many % max(1, width)], axis=1),
        entry_leaves,
    )


def masks_of(trees: Trees, margins: tuple[Margin, ...]) -> Masks:
    """Rows with one prediction share their masks."""
    kept = trees.compiled.setdefault(Masks, {})
    if (masks := kept.get(margins)) is None:
        if Leaves not in trees.compiled:
            trees.compiled[Leaves] = _leaves(trees)
        if len(kept) > 500 or sum(array.nbytes for old in kept.values() for array in old[4:]) > _KEPT_BYTES:
            kept.clear()
        masks = kept[margins] = _masks(trees, trees.compiled[Leaves], margins)
    found: Masks = masks
    return found
