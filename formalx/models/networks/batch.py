"""Dominance at many rows at once, in logarithms. Exact arithmetic takes whatever their error leaves in doubt.

One elimination serves rows with any gaps: an observed feature may take only its value, and the table of one that
drops out counts for nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.domains.boxes import Codes
from formalx.errors import Unsupported
from formalx.games.buckets import Scoped, buckets, eliminated
from formalx.models.networks.views import CLASS, IntervalTable, Net

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_CELLS = 2**20
"""Floats in the largest array of one pass."""


class Batch:
    """For rows in which only the `hidden` features can be open."""

    def __init__(self, net: Net, hidden: Iterable[int]) -> None:
        self._net, self._hidden, self._count = net, {*hidden}, net.sizes[CLASS]
        self._tables = [t for t in net.tables if t.classed or (net.precise and not self._hidden.isdisjoint(t.scope))]
        self._named = sorted({v for table in self._tables for v in table.scope if v in self._hidden})
        scopes = [tuple(v for v in table.scope if v in self._hidden) for table in self._tables]
        scopes = [*filter(None, scopes), *((v,) for v in self._named)]
        self._plan = [*buckets(scopes, net.sizes, self._named, limits.NETWORK_CELLS)]
        widest = sum(math.prod(net.sizes[v] for v in bucket.scope) for bucket in self._plan)
        self.rows = max(1, min(4096, _CELLS // ((1 + widest) * self._count ** (2 - net.precise))))
        self._step = 1 + 2 * sum(math.log(table.scale) for table in self._tables)
        """More than all the finite logarithms together."""

    def _kept(self, codes: Codes) -> dict[int, Flags]:
        """For each feature that drops out in some row, the rows in which it does not."""
        net = self._net
        kept = [*(codes >= 0), np.ones(codes.shape[1], dtype=bool)]
        gaps = {*np.flatnonzero(codes.min(axis=1) < 0).tolist()}
        for variable in reversed(net.downwards):
            for parent in gaps.intersection(net.variables[variable].parents):
                kept[parent] = kept[parent] | kept[variable]
        return {v: rows for v in gaps if not (rows := kept[v]).all()}

    def _at(self, table: IntervalTable, codes: Codes, kept: Flags | None) -> Scoped:
        """By row, side, class and hidden feature."""
        logs, hidden = self._net.logs[table.variable], tuple(v for v in table.scope if v in self._hidden)
        seen = [(2 + k, v) for k, v in enumerate(table.scope) if v not in self._hidden]
        logs = np.moveaxis(logs, [axis for axis, _ in seen], range(len(seen)))
        flat = np.zeros(codes.shape[1], dtype=np.intp)
        for _, v in seen:
            flat = flat * self._net.sizes[v] + np.maximum(codes[v], 0)
        found = logs.reshape(-1, *logs.shape[len(seen) :]).take(flat, axis=0)
        if kept is not None:
            found[~kept] = 0
        return hidden, found

    def _ratios(self, logs: Floats) -> Floats:
        """By row, class and rival. A ratio over 0 is infinite, and outweighs every ratio of 0."""
        lower, upper = np.maximum(logs[:, 0, :, None], -2 * self._step), logs[:, 1, None, :]
        return np.where(np.isinf(upper), 4 * self._step * len(self._tables), lower - upper)

    def dominance(self, codes: Codes, clock: Clock) -> tuple[Flags, Flags]:
        """By row, class and rival: whether the class surely dominates, and whether that is in doubt."""
        precise, kept, plain, waiting = self._net.precise, self._kept(codes), np.zeros(1), list[Scoped]()
        for scope, logs in (self._at(table, codes, kept.get(table.variable)) for table in self._tables):
            if scope:
                waiting.append((scope, logs[:, 0] if precise else self._ratios(logs)))
            else:
                plain = plain + logs
        for v in self._named:
            barred = (codes[v, :, None] >= 0) & (codes[v, :, None] != np.arange(self._net.sizes[v]))
            weights = np.where(barred, -np.inf if precise else np.inf, 0)
            waiting.append(((v,), weights[:, None] if precise else weights[:, None, None]))
        left = eliminated(waiting, self._plan, np.add, np.logaddexp.reduce if precise else np.min, clock)
        plain = plain + np.zeros((codes.shape[1], 2, self._count))
        error = 2.0**-44 * self._step * (len(self._tables) + len(self._named) + 1) * (1 + 8 * len(self._tables))
        if precise:
            sums = reduce(np.add, [array for _, array in left], plain[:, 0])
            margins = np.maximum(sums[:, :, None], -4 * self._step) - np.maximum(sums[:, None, :], -4 * self._step)
        else:
            margins = reduce(np.add, [array for _, array in left], self._ratios(plain))
        return margins > error, np.abs(margins) <= error


def undominated(net: Net, codes: Codes, clock: Clock) -> tuple[Flags, list[int]]:
    """For each row and class, whether the class remains possible; and the rows that are too close to call."""
    kept, unsure = np.zeros((codes.shape[1], net.sizes[CLASS]), dtype=bool), np.ones(codes.shape[1], dtype=bool)
    parents = sorted({parent for variable in net.variables for parent in variable.parents} - {CLASS})
    gaps, others = codes[parents] < 0, ~np.eye(net.sizes[CLASS], dtype=bool)
    for rows in np.flatnonzero(~gaps.any(axis=0)), np.flatnonzero(gaps.any(axis=0)):
        with suppress(Unsupported):  # each row alone may be narrower than all of them together
            batch = Batch(net, (v for v, absent in zip(parents, gaps, strict=True) if absent[rows].any()))
            for some in (rows[start : start + batch.rows] for start in range(0, len(rows), batch.rows)):
                clock.check()
                sure, doubted = batch.dominance(codes[:, some], clock)
                maybe = sure | doubted
                kept[some] = ~(sure & ~maybe.transpose(0, 2, 1)).any(axis=1)
                unsure[some] = (maybe & others & kept[some][:, None, :]).any(axis=(1, 2))
    return kept, np.flatnonzero(unsure).tolist()
