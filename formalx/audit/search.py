"""The search for a witness, for every kind of classifier.

It tries rows of data, some random points, a proof that no step of a free feature can do harm, and last the branch
and bound in `splitting`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count, pairwise, product

import numpy as np
from numpy.typing import NDArray

from formalx.audit.splitting import Splitting, is_harmless
from formalx.audit.statements import Pair, Statement, plain_value
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.domains.boxes import Box, Codes, box_splitting, point_in, with_value

_FEW_VALUES = 300
_SAMPLE, _FIRST = 200, 20
"""So many random points are tried, and so many of them before the proof, which can take longer."""


def starts(statement: Statement, rows: Codes, clock: Clock) -> NDArray[np.bool_]:
    """Which of some rows in the domain are the first point of a witness.

    If the free features have few values, each is tried on all the rows at once.
    """
    grid = [statement.values(i, statement.box[i]) for i in statement.free]
    if None in grid or math.prod(len(own or ()) for own in grid) > _FEW_VALUES:
        points = (point_in(rows, row) for row in range(rows.shape[1]))
        return np.array([statement.partner(point, statement.box, clock) is not None for point in points], dtype=bool)
    kept, turned = statement.first.predict_rows(rows, clock), np.zeros(rows.shape[1], dtype=bool)
    is_open = np.ones_like(turned) if statement.wanted is None else kept[:, statement.wanted] & (kept.sum(axis=1) == 1)
    ranks = np.array([*map(statement.rank, rows[statement.free[0]].tolist())]) if statement.direction else None
    for values in product(*(own or () for own in grid)):
        tried = np.flatnonzero(is_open & ~turned & (True if ranks is None else ranks < statement.rank(values[0])))
        moved = rows[:, tried]
        moved[statement.free] = np.array(values, dtype=np.int64)[:, None]
        differs = (statement.counterpart.predict_rows(moved, clock) != kept[tried]).any(axis=1)
        turned[tried[differs][statement.possible_rows(moved[:, differs])]] = True
    return turned


def _usual(statement: Statement) -> Box:
    """The part of the domain that has real values, in the range of the data."""
    pairs = zip(statement.model.domains, statement.box, strict=True)
    return [domain.usual(domain.real(side)) or side for domain, side in pairs]


def _sample(statement: Statement, box: Box) -> Codes:
    random, columns = np.random.default_rng(0), []
    for i, side in enumerate(box):
        if (values := statement.values(i, side)) is None:
            assert side.span is not None
            ends = np.linspace(side.span.low / 2, side.span.high / 2, 33) * 2
            values = [
                plain_value(statement.model.domains[i], own)
                for pair in pairwise(ends.tolist())
                if (own := side.between(*pair))
            ]
        columns.append(random.choice(np.array(values, dtype=np.int64), _SAMPLE))
    return np.array(columns)


def _candidates(statement: Statement, rows: Codes | None, clock: Clock) -> Iterator[Pair]:
    usual = _usual(statement)

    def from_rows(codes: Codes) -> Iterator[Pair]:
        for one in (point_in(codes, row) for row in range(codes.shape[1])):
            boxes = (usual, statement.box) if statement.is_possible(one) else ()
            yield from ((one, other) for box in boxes if (other := statement.partner(one, box, clock)) is not None)

    yield from from_rows(rows) if rows is not None else ()
    yield from from_rows((sample := _sample(statement, usual))[:, :_FIRST])
    if is_harmless(statement, statement.box, clock):
        return
    yield from from_rows(sample[:, _FIRST:])
    splitting = Splitting(statement, clock)
    if usual != statement.box:
        yield from _first_boxes(splitting, usual, clock)
    yield from box_splitting((statement.box, statement.box), splitting.decide, clock)


def _first_boxes(splitting: Splitting, box: Box, clock: Clock) -> Iterator[Pair]:
    """What a short search of a box finds."""
    left = count(_SAMPLE, -1)
    return box_splitting((box, box), lambda part: splitting.decide(part) if next(left) > 0 else (None, ()), clock)


def tidied(statement: Statement, pair: Pair, is_row: bool) -> Pair:
    """With as few differences as will do, and with short numbers that survive float32. A row of data stays."""
    one, other = pair
    for i in statement.free if not statement.direction else ():
        other = undone if statement.is_witness(one, undone := with_value(other, i, one[i])) else other
    for i, domain in enumerate(statement.model.domains):
        for moved in ((0,), (1,)) if i in statement.free else ((0, 1),):
            if (
                not domain.is_numeric
                or (is_row and 0 in moved)
                or not math.isfinite(number := doubles.from_bits((one, other)[moved[0]][i]))
            ):
                continue
            for digits, way in product(range(17), (1, -1)):
                code = doubles.bits(doubles.short(number, number + way * max(abs(number), 1e-3) / 10**digits / 10))
                tried = (
                    (with_value(one, i, code) if 0 in moved else one),
                    (with_value(other, i, code) if 1 in moved else other),
                )
                is_safe = domain.survives_float32(code) and statement.counterpart.domains[i].survives_float32(code)
                if is_safe and statement.is_witness(*tried):
                    one, other = tried
                    break
    return one, other


def witness(statement: Statement, rows: Codes | None, clock: Clock) -> Pair | None:
    """None proves the statement. `rows` are some that start a witness, if any are known."""
    return next(_candidates(statement, rows, clock), None)
