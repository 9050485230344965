"""The strategy for the claim that an additive model of three or more classes does not predict a given one.

A part is closed by a mix of the class's margins that is negative throughout it. The best mix is the dual solution of a
linear programme, in which each feature spreads its weight over some of its values. The value at which the mix is
greatest joins those, until no new one does (column generation). If no mix serves, the mean of each feature's values is
tried as a counterexample, and then the part is split on the feature whose values lie furthest apart.

Floats propose every mix and point, and the checker's fractions decide.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from formalx.checker import Box, Outscored, Region, Value, decimal, rounded
from formalx.errors import Unsupported
from formalx.verifier.proving.kernel import Counterexample, Evidence, Split, Strategy, Unlisted, step

_ROUNDS = _HALVINGS = 40
_SCALE = 720720 * 2**20
"""Shares become whole multipliers on this scale, on which the simple fractions are exact."""

Weighted = list[tuple[Value, float]]


def _margins(bound: Outscored, i: int, value: Value) -> list[Fraction]:
    own = bound.model.term(i, value, bound.y)
    return [own - bound.model.term(i, value, rival) for rival in bound.rivals]


def _solved(bound: Outscored, columns: Sequence[Sequence[Value]]) -> tuple[list[Weighted], list[int]] | None:
    """The weights that make the least margin greatest, and the rivals' multipliers."""
    from scipy.optimize import linprog

    owners = [i for i, own in enumerate(columns) for _ in own]
    bound.meter.spend(20_000 + len(owners) * len(bound.rivals) * bound.cost)
    base = [bound.base[bound.y] - bound.base[rival] for rival in bound.rivals]
    exact = [*(_margins(bound, i, value) for i, own in enumerate(columns) for value in own), base]
    top = max(abs(margin) for row in exact for margin in row) or 1
    *margins, start = np.array([[float(margin / top) for margin in row] for row in exact])
    upper = np.vstack([-np.array(margins), np.ones(len(base))]).T
    each = np.hstack([np.arange(len(columns))[:, None] == owners, np.zeros((len(columns), 1))])
    limits = [(0, None)] * len(owners) + [(None, None)]
    found = linprog([0] * len(owners) + [-1], upper, start, each, np.ones(len(columns)), limits)
    if not found.success:
        return None
    weights = iter(found.x.tolist())
    weighted = [[(value, weight) for value in own if (weight := next(weights)) > 1e-12] for own in columns]
    return weighted, [max(0, round(-dual * _SCALE)) for dual in found.ineqlin.marginals.tolist()]


def _inside(bound: Outscored, i: int, side: Sequence[int], weighted: Weighted) -> tuple[int, Value]:
    """The value nearest to the mean of those in the heaviest cell, and the listed value that stands for it."""
    cell = max(weighted, key=lambda pair: pair[1])[0].cell
    own = [(value, Fraction(weight)) for value, weight in weighted if value.cell == cell]
    mean = sum(bound.model.variable(i, value) * weight for value, weight in own) / sum(weight for _, weight in own)
    if (i, cell) in bound.model.curves:  # the mean is of the curve's values, so the number that gives it is sought
        ordered = sorted((value for value, _ in own), key=partial(bound.model.variable, i))
        below, above = ordered[0].number, ordered[-1].number
        for _ in range(_HALVINGS):
            middle = Value("", cell, rounded((below + above) / 2))
            below, above = (middle.number, above) if bound.model.variable(i, middle) < mean else (below, middle.number)
        mean = above
    mean = rounded(Fraction(round(mean) if bound.model.columns[i].whole else mean))
    ranges = ((k, bound.lows[i][k], bound.values[i][k].number) for k in side if bound.values[i][k].cell == cell)
    options = [(k, min(max(mean, low), high)) for k, low, high in ranges]
    place, number = min(
        options, key=lambda option: (abs(option[1] - mean), option[1] != bound.values[i][option[0]].number)
    )
    return place, Value("", cell, number)


class OutscoredStrategy(Strategy):
    def decide(self, bound: Outscored, region: Region, part: Region) -> Evidence | Split:
        box, count = part.box, len(bound.rivals)
        for alone in np.eye(count, dtype=int).tolist():
            if bound.outweighed(alone, box):
                return [step("mix", *alone)]
        hulls = [bound.hulls(i, side) for i, side in enumerate(box)]
        columns = [[*{Value("", cell, end): None for cell, ends in own.items() for end in ends}] for own in hulls]
        weighted = [[(own[0], 1.0)] for own in columns]
        for _ in range(_ROUNDS):
            weighted, multipliers = _solved(bound, columns) or (weighted, [1] * count)
            if bound.outweighed(multipliers, box):
                return [step("mix", *multipliers)]
            places, values = zip(*(_inside(bound, i, side, weighted[i]) for i, side in enumerate(box)), strict=True)
            if bound.wins(values):
                _require_listed(bound, dict(enumerate(zip(places, values, strict=True))))
                return Counterexample(places)
            best = (bound.best(i, side, multipliers)[1] for i, side in enumerate(box))
            short = [value._replace(number=rounded(value.number)) for value in best]
            if all(value in own for value, own in zip(short, columns, strict=True)):
                break
            columns = [own if value in own else [*own, value] for value, own in zip(short, columns, strict=True)]
        return _split(bound, box, weighted)


def _require_listed(bound: Outscored, wanted: dict[int, tuple[int, Value]]) -> None:
    unlisted = {
        i: value.number for i, (place, value) in wanted.items() if bound.values[i][place].number != value.number
    }
    if unlisted:
        raise Unlisted({bound.model.columns[i].name: decimal(number) for i, number in unlisted.items()})


def _split(bound: Outscored, box: Box, weighted: list[Weighted]) -> Split:
    """Between cells if the weights are in several. Otherwise inside a cell: at their mean, or else in its middle."""

    def spread(i: int) -> tuple[Fraction, Fraction]:
        """How much the margins differ over the weighted values, and then over the whole side."""
        ends = [Value("", cell, end) for cell, own in bound.hulls(i, box[i]).items() for end in own]
        tables = ([_margins(bound, i, value) for value in values] for values in ([v for v, _ in weighted[i]], ends))
        first, second = (max(max(own) - min(own) for own in zip(*table, strict=True)) for table in tables)
        return first, second

    free = [
        i
        for i, side in enumerate(box)
        if len(hulls := bound.hulls(i, side)) > 1 or any(a < b for a, b in hulls.values())
    ]
    if not free:
        raise Unsupported("a tie among the classes was not settled")
    i = max(free, key=spread)
    side, values, (_, mean) = box[i], bound.values[i], _inside(bound, i, box[i], weighted[i])
    if len(hulls := bound.hulls(i, side)) > 1:
        return Split([i, *(k for k in side if values[k].cell == mean.cell)])
    low, high = hulls[mean.cell]
    cut = mean.number if low < mean.number < high else (low + high) / 2
    cut = max(low, rounded(Fraction(cut // 1) if bound.model.columns[i].whole else cut, way=math.floor))
    straddling = next((k for k in side if bound.lows[i][k] <= cut < values[k].number), None)
    if straddling is not None:
        _require_listed(bound, {i: (straddling, mean._replace(number=cut))})
    return Split([i, *(k for k in side if values[k].number <= cut)])
