"""Factors as tables of logarithms or of fractions, and the order in which their variables are eliminated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.games.buckets import Bucket, Exact, Scoped, aligned, buckets, eliminated
from formalx.games.factors import Condition, Factors
from formalx.games.forests import Ints

VARIABLE, BIT, SIZE, START, REST, OUT, FIRST, LAST = range(8)
"""Of a step: its variable, with that one's first bit in a box and its number of values; where its joint table starts;
how many cells its result has, and where they start; and the range of its links."""


class Unsettled(Exception):
    """A quick way through a schedule does not give the answer."""


class Schedule(NamedTuple):
    """One step for each bucket. The last adds up what is left, over a made-up variable that has one value.

    In a joint table, the value of the step's own variable changes fastest."""

    steps: Ints
    links: Ints
    """An earlier step whose result is added, and where its part of `gather` starts."""
    gather: Ints
    """For each cell of the joint table, the cell of that result."""
    own: NDArray[Any]
    """By cell of a joint table and condition: the sum of the tables that are first named in that step."""

    def only(self, rows: list[int]) -> Schedule:
        return self._replace(own=self.own.take(rows, axis=1))


def exact_tables(condition: Condition) -> list[NDArray[Any]]:
    zero, infinity = map(Exact, condition.orders)
    return [
        np.array(
            [zero if r == 0 else infinity if r == math.inf else Exact(0, Fraction(r)) for r in table], dtype=object
        )
        for table in [*condition.ratios, [condition.ratio(condition.prior)]]
    ]


def log_tables(condition: Condition) -> list[NDArray[Any]]:
    """The last is that of the prior."""
    return np.split(condition.logs.values, [*accumulate(map(len, condition.tables))])


def over_players(
    claim: Factors, literal: Condition, flat: Sequence[NDArray[Any]], fill: bool, clock: Clock
) -> list[Scoped]:
    """A literal's tables. With `fill`, the open variables are taken at their worst, or for `some` at their best."""
    scopes = [*claim.scopes, ()]
    tables = [(s, t.reshape(1, *(claim.sizes[v] for v in s))) for s, t in zip(scopes, flat, strict=True)]
    schedule = buckets(scopes, claim.sizes, claim.open if fill else (), limits.NETWORK_CELLS)
    return eliminated(tables, schedule, np.add, np.max if literal.some else np.min, clock)


def scheduled(tables: Sequence[Scoped], sizes: Sequence[int]) -> Schedule:
    """Each row of the tables' leading axis is one condition."""
    count, rows, top = len(tables), len(tables[0][1]), len(sizes)
    order = [*buckets([scope for scope, _ in tables], sizes, range(top), limits.NETWORK_CELLS * 4 // rows)]
    left = {*range(count + len(order))}.difference(*(bucket.inputs for bucket in order))
    order.append(Bucket(top, sorted(left), (top,)))
    sizes, zero = [*sizes, 1], np.array(Exact() if tables[0][1].dtype == object else 0.0)
    bits, links = [*accumulate(sizes, initial=0)], list[tuple[int, int]]()
    steps, gather, own = [], [np.zeros(0, np.int64)], []
    start = out = gathered = 0
    for bucket in order:
        shape, first = [sizes[v] for v in bucket.scope], len(links)
        axis, cells = bucket.scope.index(bucket.variable), math.prod(shape)
        joint = reduce(np.add, (aligned(tables[k], bucket.scope) for k in bucket.inputs if k < count), zero)
        own.append(np.moveaxis(np.broadcast_to(joint, (rows, *shape)), (1 + axis, 0), (-2, -1)).reshape(cells, rows))
        for child in (k - count for k in bucket.inputs if k >= count):
            lengths = [sizes[v] if v in order[child].scope else 1 for v in bucket.scope]
            places = np.broadcast_to(np.arange(math.prod(lengths)).reshape(lengths), shape)
            gather.append(np.moveaxis(places, axis, -1).ravel())
            links.append((child, gathered))
            gathered += cells
        size = sizes[bucket.variable]
        steps.append((bucket.variable, bits[bucket.variable], size, start, cells // size, out, first, len(links)))
        start, out = start + cells, out + cells // size
    arrays = np.array(steps, np.int64), np.array(links, np.int64).reshape(-1, 2)
    return Schedule(*arrays, np.concatenate(gather), np.ascontiguousarray(np.concatenate(own)))
