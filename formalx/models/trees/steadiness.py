"""Whether a step of one feature can move any tree in a harmful way. Rounding never reverses an order, so if no tree
can, then no sum of them can."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from formalx.core.clock import Clock
from formalx.games.masks import mask_of
from formalx.models.trees.sums import TreeSums


def never_harms(
    sums: TreeSums,
    signs: Sequence[int],
    feature: int,
    steps: Sequence[tuple[int, int]],
    box: Sequence[int],
    clock: Clock,
) -> bool:
    """Each score may only rise, only fall or not move, as its sign is 1, -1 or 0. The steps are pairs of cells, and the
    box has a bit mask of cells for each feature.

    Two points go down each tree together. They agree on every other feature, whose cells are in `path`. `live` is a
    bit mask of the steps that would bring them to these two nodes.
    """
    trees, split_at = sums.described, cache(sums.described.split)

    @cache
    def going_left(end: int, cells: int) -> int:
        return mask_of(k for k, step in enumerate(steps) if cells >> step[end] & 1)

    for tree, (root, stop) in enumerate(zip(trees.roots, trees.roots[1:], strict=False)):
        if feature not in trees.nodes[root:stop, 0]:
            continue
        first, stack = sums.trees[tree].first, [((root, root), (1 << len(steps)) - 1, dict[int, int]())]
        while stack:
            clock.check()
            nodes, live, path = stack.pop()
            end = int(split_at(nodes[0]) is None or (split_at(nodes[1]) is not None and nodes[1] < nodes[0]))
            if (split := split_at(nodes[end])) is None:
                moves = enumerate(sums.leaf(tree, nodes[1]) - sums.leaf(tree, nodes[0]), first)
                if any(move and move * signs[y] <= 0 for y, move in moves):
                    return False
                continue
            for child, cells in (split.left, split.cells), (split.right, ~split.cells):
                moved = (nodes[0], child) if end else (child, nodes[1])
                if split.feature == feature:
                    stack += [(moved, own, path)] if (own := live & going_left(end, cells)) else []
                elif own := path.get(split.feature, box[split.feature]) & cells:
                    stack.append((moved, live, path | {split.feature: own}))
    return True
