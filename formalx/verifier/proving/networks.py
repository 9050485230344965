"""The strategy for Bayesian and credal networks, whose claims are clauses of dominances.

A part is closed by a *mix*: multipliers for the clause's members, such that the product of their powers is at least 1
throughout the part. Variable elimination in floats finds where a mix is least. That point is either a counterexample,
or some member holds there, and the next mix gives that member more weight. After a few rounds the part is split on a
feature in which the worst points differ.

Floats propose every mix and point. A mix is written only once the checker's fractions accept it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from formalx.checker import Box, Claim, Dominance, Dominances, Factor, Meter, Region, eliminate
from formalx.verifier.proving.kernel import Counterexample, Evidence, Split, Strategy, step
from formalx.verifier.proving.logs import log_ratio

Traced = tuple[float, tuple[tuple[Any, int], ...]]
"""A sum of logarithms, and the values at which it is reached."""

_ROUNDS = 12
_ORDER = 1e5
"""The logarithm that stands for one order of a ratio, which is a factor of infinity."""


def _added(a: Traced, b: Traced) -> Traced:
    return a[0] + b[0], a[1] + b[1]


class NetworkStrategy(Strategy):
    takes_hints = True

    def __init__(self, claim: Claim, meter: Meter) -> None:
        super().__init__(claim, meter)
        self._logs: dict[Dominance, list[Factor]] = {}

    def _least(self, bound: Dominances, mix: Sequence[int], box: Box) -> tuple[float, list[int]]:
        """The least logarithm of a mix in the box, in floats, and a point at which it is reached."""
        products, factors, ways = bound.products, list[Factor](), dict[Any, Any]()
        for term, (k, member) in enumerate((k, member) for k, member in zip(mix, bound.members, strict=True) if k):
            if member not in self._logs:
                self._logs[member] = [
                    (
                        scope,
                        {z: o * _ORDER + log_ratio((0, n.numerator, n.denominator, 0)) for z, (o, n) in own.items()},
                    )
                    for scope, own in products.mixed([(1, member)])[0]
                ]
            for scope, own in self._logs[member]:
                named = tuple((v, term if v in products.hidden else -1) for v, _ in scope)
                factors.append((named, {z: (k * log, ()) for z, log in own.items()}))
            ways |= {(v, term): (products.values(v), min if member[2] else max) for v in products.hidden}
        for name, side in zip(products.seen, box, strict=True):
            ways[name, -1] = side, min
            factors.append((((name, -1),), {(value,): (0.0, ((name, value),)) for value in side}))
        left = eliminate(factors, ways, _added, lambda v: ways[v][0], lambda work: products.meter.spend(10 * work))
        least, values = reduce(_added, [entries[()] for _, entries in left])
        return least, [*map(dict(values).__getitem__, products.seen)]

    def decide(self, bound: Dominances, region: Region, part: Region) -> Evidence | Split:
        """Try each member alone. Then start from the best, and in each round add the member that held best."""
        clause, box = bound.members, part.box
        alone = [[int(k == m) for k in range(len(clause))] for m in range(len(clause))]
        mixes, points = [*alone], []
        for mix in mixes:  # the list grows as it is read
            least, point = self._least(bound, mix, box)
            if least > -1e-6 and bound.outweighs(mix, box):
                return [step("mix", *mix)]
            points.append((least / sum(mix), point))
            if len(clause) > 1 and len(points) < len(clause):
                continue
            best = max(points)[1] if len(points) == len(clause) else point
            there = [self._least(bound, own, [(v,) for v in best])[0] for own in alone]
            if max(there) < 1e-6 and not self.holds(best):
                return Counterexample(best)
            if len(points) < len(clause) + _ROUNDS and len(clause) > 1:
                start = mixes[points.index(max(points))] if len(points) == len(clause) else mix
                mixes.append([k + (own == max(there)) for k, own in zip(start, there, strict=True)])
        (_, point), *others = sorted(points, reverse=True)
        free = [i for i, side in enumerate(box) if len(side) > 1]
        if not free:
            return Counterexample(point)
        i = next((i for _, other in others for i in free if other[i] != point[i]), free[0])
        return Split([i, point[i]])
