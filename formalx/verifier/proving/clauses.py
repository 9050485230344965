"""The strategy for clauses of inequalities, as credal, additive and voting models have.

The problem is to show that some member of a clause holds at each point of a part. In logarithms each member is a sum
over the features, and so is any *mix* of the members with multipliers >= 0. If a mix is at least 0 at its own worst
point, the part is closed. The best mix is the dual solution of a linear programme, whose primal solution suggests a
counterexample or a feature to split on.

Floats propose every mix and point. A mix is written only once the checker's integers accept it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from operator import contains

import numpy as np
from numpy.typing import NDArray

from formalx.checker import Box, Claim, Clause, Meter, Point, Region, completed
from formalx.verifier.proving.kernel import Counterexample, Evidence, Split, Strategy, search_from, step
from formalx.verifier.proving.logs import Floats, Knapsack, Logs, flags, maximin, solving_work, whole_mixes


class ClauseStrategy(Strategy):
    def __init__(self, claim: Claim, meter: Meter) -> None:
        super().__init__(claim, meter)
        self.clauses = claim.clauses or []
        self.logs = Logs(claim.x, self.clauses)
        self._cost = sum(member.cost for member in self.logs.members)
        self._last_mixes: dict[int, Floats] = {}

    def open_clauses(self, x: Point, fixed: int) -> list[int]:
        """The clauses that need steps, as no one member holds at every completion. The shortest come first."""
        logs, meter = self.logs, self.meter
        if len(logs.members) == 1 or x is not self.claim.x:  # the sums in `logs` start from the claim's own x
            unmet = [c for c, clause in enumerate(self.clauses) if not any(m.forced(x, fixed, meter) for m in clause)]
        else:
            meter.spend(200 + len(logs.members))
            slack = logs.floor + logs.gains @ flags(fixed, len(x))
            held = slack > 0
            for close in np.flatnonzero(np.abs(slack) <= logs.error):
                held[close] = logs.members[close].forced(x, fixed, meter)
            unmet = np.flatnonzero(~np.logical_or.reduceat(held, logs.starts[:-1])).tolist()
        return sorted(unmet, key=lambda c: len(self.clauses[c]))

    def search(self, region: Region) -> Evidence:
        """Search the shortest clauses first, as they fail soonest, but give the steps in the checker's order."""
        proofs = {}
        for c in self.open_clauses(region.x, region.fixed):
            if len(self.clauses[c]) == 1 and not region.prices:  # The one member fails at its worst point.
                worst = self.clauses[c][0].worst
                if all(map(contains, region.box, completed(region.x, region.fixed, worst))):
                    return Counterexample(worst, c)
            clause = Clause(self.clauses[c], self.meter)
            found = search_from(clause, region, partial(self._decide, c, clause))
            if isinstance(found, Counterexample):
                return found
            proofs[c] = found
        self.meter.spend(self._cost)
        return [line for c in sorted(proofs) for line in proofs[c]]

    def _decide(self, c: int, clause: Clause, part: Region) -> Evidence | Split:
        """Try each member alone, then the mix that served last, then the best mix of a linear programme."""
        logs, span, size = self.logs, self.logs.span(c), len(clause.members)
        base, tables, box, x = logs.base[span], logs.tables[span], part.box, np.array(part.x, dtype=np.intp)
        barred = np.full(tables.shape[1:], np.inf)  # added to a table, it hides the values that are outside the box
        barred[[i for i, values in enumerate(box) for _ in values], [v for values in box for v in values]] = 0
        knapsack = Knapsack({i: price for i, price in part.prices.items() if len(box[i]) > 1}, part.budget)

        def counterexample(points: NDArray[np.intp], mixed: Floats) -> Counterexample | None:
            """The first of these points that fails. `mixed` has the tables of the mix that led to each."""
            sums = base[:, None] + tables[:, logs.features, points].sum(axis=2)
            for k in np.flatnonzero(sums.max(axis=0) <= logs.error):
                if not self.holds(points[k].tolist()):
                    # The fixed features are given their worst values, so that the point tells against other sets too.
                    point = np.where(flags(part.fixed, len(x)), mixed[k].argmin(axis=1), points[k])
                    return Counterexample(point.tolist(), c)
            return None

        def attempt(mixes: Floats) -> tuple[Evidence | None, NDArray[np.intp]]:
            """The evidence, if any, that these mixes give; and the worst affordable point found for each."""
            self.meter.spend(1500 + mixes.size * barred.size // 50)
            mixed = np.tensordot(mixes, tables, 1)
            points = (mixed + barred).argmin(axis=2)
            if len(priced := knapsack.players):
                harms = mixed[:, priced, x[priced]] - (mixed + barred)[:, priced].min(axis=2)
                points[:, priced] = np.where(knapsack.greedy(harms), points[:, priced], x[priced])
            sums = mixes @ base + np.take_along_axis(mixed, points[:, :, None], axis=2).sum(axis=(1, 2))
            for k in np.flatnonzero(sums >= -logs.error * mixes.sum(axis=1))[: size + 1]:
                multipliers = logs.multipliers(mixes[k], range(span.start, span.stop))
                if clause.outweighs(multipliers, part):
                    self._last_mixes[c] = mixes[k]
                    return [step("mix", *multipliers)], points
            return counterexample(points, mixed), points

        last = [self._last_mixes[c]] if c in self._last_mixes else []
        found, points = attempt(np.vstack([np.eye(size), *last]))
        if found is not None:
            return found
        free = [i for i, values in enumerate(box) if len(values) > 1]
        home = [part.x[i] if i in part.prices else values[0] for i, values in enumerate(box)]
        if size > 1 and (relaxed := self._relax(c, box, home, knapsack)) is not None:
            chances, shares = relaxed
            found, points = attempt(whole_mixes(shares))
            likeliest = chances.argmax(axis=1)
            if found is None and sum(price for i, price in part.prices.items() if likeliest[i] != x[i]) < part.budget:
                found = counterexample(likeliest[None], np.tensordot(shares[None], tables, 1))
            if found is not None:
                return found
            # Split on the feature whose value the programme leaves most in doubt, weighted by what it can change.
            spread = np.ptp(tables[shares > 0], axis=2).max(axis=0) * (1 - chances.max(axis=1))
            if spread[i := max(free, key=spread.__getitem__)] > 1e-7:
                return Split([i, int(likeliest[i])])
        i = max(free, key=lambda i: (points[-1, i] != home[i], logs.gains[span, i].max()))
        return Split([i, int(points[-1, i])])

    def _relax(self, c: int, box: Box, home: Sequence[int], knapsack: Knapsack) -> tuple[Floats, Floats] | None:
        """Solve the linear relaxation, in which each feature moves from its `home` value to others with some chance.

        Gives the chances that make the greatest member least, and from the dual, the members' shares in the best mix.
        """
        tables, (sums, _) = self.logs.tables[self.logs.span(c)], self.logs.at(c, home)
        moves = [(i, v, home[i]) for i, values in enumerate(box) for v in values if v != home[i]]
        features, values, homes = np.array(moves).T
        harms = tables[:, features, homes] - tables[:, features, values]
        prices = np.zeros(len(box))
        prices[knapsack.players] = knapsack.shares
        several = np.flatnonzero(np.bincount(features) > 1)
        self.meter.spend(solving_work(harms) + len(several) * len(features) // 10)
        solved = maximin(-sums, harms, np.vstack([several[:, None] == features, prices[features]]))
        if solved is None:
            return None
        chances = np.zeros(tables.shape[1:])
        chances[features, values] = solved[0]
        chances[self.logs.features, home] = 1 - chances.sum(axis=1)
        return chances, solved[1]
