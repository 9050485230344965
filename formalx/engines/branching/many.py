"""One prime for each of many claims whose rows must all be met. A close call is left to exact arithmetic."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.engines.branching.rows import Floats, helpful, mixes
from formalx.games.forests import Ints
from formalx.games.masks import Block, block_of
from formalx.games.scores import ClauseLogs

Found = tuple[Block, NDArray[np.bool_]]
"""A set for each claim, and whether it is sure."""

_PATIENCE, _TOGETHER = 2_000_000, 64
"""The work on one claim, and the claims between two looks at the clock."""


def by_deletion(gains: Floats, low: Floats, high: Floats) -> Found:
    """The least helpful players go first. With one row, that leaves a smallest prime."""
    order, claims = helpful(gains, low), np.arange(len(gains))
    sums, kept = gains.sum(axis=2), np.zeros(order.shape, dtype=bool)
    sure = (sums >= high).all(axis=1)
    for players in order.T[::-1]:
        less = sums - gains[claims, :, players]
        kept[claims, players] = needed = (less < low).any(axis=1)
        sure &= needed | (less >= high).all(axis=1)
        sums = np.where(needed[:, None], sums, less)
    return block_of(kept), sure


def smallest(gains: Floats, low: Floats, high: Floats, clock: Clock) -> Found:
    (count, rows, width), (out, sure) = gains.shape, by_deletion(gains, low, high)
    if rows == 1:
        return out, sure
    from formalx.core.native import run
    from formalx.engines.branching.kernel import first_of_each

    (more, needs), order = mixes(gains, low, np.ones(rows, dtype=bool)), helpful(gains, low)
    if (width + 1) ** 2 * (rows := rows + needs.shape[1]) > limits.BRANCH_CELLS:
        return out, np.zeros(count, dtype=bool)
    ordered = np.concatenate([gains, more], axis=1).transpose(0, 2, 1)[np.arange(count)[:, None], order]
    both = np.stack([np.hstack([low, needs]), np.hstack([high, needs])], axis=1)
    tables = np.zeros((width + 1, width + 1, rows)), np.empty(width), np.arange(1, rows + 1)
    work = *tables, np.zeros(4, np.int64), np.zeros((2, width + 1), np.int64), np.zeros((width + 1, rows))
    found, marks = np.empty_like(out), np.empty(count, np.int64)
    for some in (slice(start, start + _TOGETHER) for start in range(0, count, _TOGETHER)):
        clock.check()
        own = np.ascontiguousarray(ordered[some]), both[some], order[some]
        run(first_of_each, clock, *own, _PATIENCE, work, found[some], marks[some])
    empty = (low <= 0).all(axis=1)  # the search does not try the empty set
    return np.where(np.expand_dims(empty, 1), out, found), np.where(empty, sure & ~out.any(axis=1), marks != 0)


def at_rows(logs: ClauseLogs, rows: Ints, smallest: bool, clock: Clock) -> Found:
    """For one claim at many observations, by the search over freed players."""
    from formalx.core.native import run
    from formalx.engines.branching.clauses import memory_for
    from formalx.engines.branching.freeing import best_of_each

    search, out, sure = memory_for(logs), block_of(rows >= 0), np.zeros(len(rows), dtype=bool)
    for some in (slice(start, start + _TOGETHER) for start in range(0, len(rows), _TOGETHER)):
        clock.check()
        run(best_of_each, clock, search, logs, rows[some], smallest, _PATIENCE, out[some], sure[some])
    return out, sure
