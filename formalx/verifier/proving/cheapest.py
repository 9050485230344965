"""The steps that show that no prime is cheaper than a given one, or that those up to a cost are all listed.

The method is branch and bound over the players. A node stands for the sets that hold `inside`, avoid `outside` and
cost less than the bound. The invariant is that any prime that would refute the answer is in a node on the stack.
How a node is closed depends on the game:

- For contrasts, the oracle shows that no affordable change breaks the claim.
- For inequalities, a linear programme gives multipliers that show that the affordable players gain too little.
- For a circuit, the node's largest set loses.
- For any other claim, a winning set must meet every contrast, and some disjoint contrasts use up the budget.

Floats propose the bounds, and the checker's integers confirm each before it is written.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formalx.checker import Constraints, Function, Point, completed, falls_short, members
from formalx.games.masks import mask_of
from formalx.verifier.proving.clauses import ClauseStrategy
from formalx.verifier.proving.gates import undecided_variable
from formalx.verifier.proving.kernel import Counterexample, Refuted, step
from formalx.verifier.proving.logs import Floats, Knapsack, flags, maximin, solving_work, whole_mixes
from formalx.verifier.proving.writing import Writer


class Node(NamedTuple):
    inside: int
    outside: int
    assumed: tuple[int, ...] = ()
    """The rows of the relaxation that these sets meet."""
    unmet: Sequence[int] = ()
    """The contrasts that the parent's `inside` did not meet, among the first `known` that were found."""
    known: int = 0


class Relaxation:
    """Linear conditions that every winning set meets.

    A row is a member of a clause, read at a point with the set's features as observed. Its sum is `floor` plus the
    `gains` of the set's players. A group has the rows of one clause at one point. A winning set meets some row of
    each group.
    """

    def __init__(self, strategy: ClauseStrategy) -> None:
        self.strategy, self.logs = strategy, strategy.logs
        self.rows: list[tuple[int, int, Point]] = []
        """Clause, member and point."""
        self.starts = [0]
        """The first row of each group, and then the number of rows."""
        self.floor, self.gains = np.zeros(0), np.zeros((0, len(self.logs.features)))
        self._places: dict[tuple[int, ...], int] = {}

    def add(self, counterexamples: list[Counterexample]) -> int:
        """Add the group of each counterexample, unless it is there already. Gives the number of the last one."""
        floors, gains, place = [self.floor], [self.gains], 0
        for point, clause in counterexamples:
            if (place := self._places.setdefault((clause, *point), len(self._places))) == len(self.starts) - 1:
                floor, gain = self.logs.at(clause, point)
                self.rows += [(clause, member, point) for member in range(len(floor))]
                self.starts.append(len(self.rows))
                floors.append(floor)
                gains.append(gain)
        self.floor, self.gains = np.concatenate(floors), np.concatenate(gains)
        return place


class Cheapest:
    def __init__(self, writer: Writer, constraints: Constraints, listed: Sequence[int] = ()) -> None:
        """The `listed` primes may meet the constraints. No other may."""
        self.listed = {prime: place for place, prime in enumerate(listed)}
        self.writer, self.game, self.oracle, self.constraints = writer, writer.game, writer.oracle, constraints
        self.clauses = self.game.claim.clauses or []
        self.relaxation = None
        strategy = self.oracle.strategy
        self.logs = strategy.logs if isinstance(strategy, ClauseStrategy) else None
        if isinstance(strategy, ClauseStrategy) and not self.game.dual:
            self.relaxation = Relaxation(strategy)
            ranked = sorted(enumerate(self.clauses), key=lambda pair: len(pair[1]))
            self.relaxation.add([Counterexample(member.worst, c) for c, clause in ranked for member in clause])
        self.certain = [*range(sum(len(clause) == 1 for clause in self.clauses))]
        """The rows of the clauses of one member, which every winning set meets."""
        self.contrasts: list[tuple[int, int]] = []
        """For each counterexample found, the features that it changes, and its number in the proof."""

    def write(self) -> None:
        game, constraints = self.game, self.constraints
        stack = [Node(*root) for root in constraints.roots(game)]
        while stack:
            node = stack.pop()
            prices, budget = constraints.prices(game, node.inside, node.outside)
            if budget <= 0:
                continue
            node = node._replace(outside=game.everyone & ~node.inside & ~mask_of(prices))
            if (held := self._held(node.inside)) is not None:
                self.writer.steps.append(f"listed {self.listed[held]}")
            elif constraints.containing and (spared := self.oracle.play(node.inside & ~constraints.containing))[0]:
                self.writer.write(spared[1], "spare")
            elif game.dual:
                stack += self._in_dual(node, prices, budget)[::-1]
            elif self.relaxation is not None:
                stack += self._by_relaxation(node, prices, budget, self.relaxation)[::-1]
            elif isinstance(game.model, Function):
                stack += self._by_gates(node, prices, game.model)[::-1]
            else:
                stack += self._by_hitting_sets(node, prices, budget)[::-1]

    def _held(self, mask: int) -> int | None:
        """A listed prime within a set."""
        if not self.listed or mask in self.listed:
            return mask if self.listed else None
        self.game.meter.spend(len(self.listed))
        return next((prime for prime in self.listed if not prime & ~mask), None)

    def _branch(self, node: Node, player: int) -> list[Node]:
        self.writer.steps.append(f"branch {player}")
        return [node._replace(inside=node.inside | 1 << player), node._replace(outside=node.outside | 1 << player)]

    def _winner(self, node: Node, mask: int) -> list[Node]:
        """Act on a cheap winning set of this node.

        It refutes the answer, unless it holds a listed prime or wins without the player that it must hold. In those
        cases, branch on one of its players.
        """
        game, containing = self.game, self.constraints.containing
        if (held := self._held(mask)) is not None:
            return self._branch(node, members(held & ~node.inside)[0])
        if not containing or not self.oracle.play(mask & ~containing)[0]:
            fault = "not listed" if self.listed else "cheaper than any given"
            raise Refuted(f"the prime {game.braced(self.oracle.shrunk(mask))} qualifies, and is {fault}")
        logs, added = self.logs, members(mask & ~node.inside)
        return self._branch(node, added[0] if logs is None else added[int(logs.gains[:, added].sum(axis=0).argmax())])

    def _in_dual(self, node: Node, prices: dict[int, int], budget: int) -> list[Node]:
        """Write a node's step, and give its branches from first to last. The three `_by` methods do likewise."""
        found = self.oracle.search(node.outside, prices, budget)
        if isinstance(found, Counterexample):
            changed = mask_of(i for i in prices if found.point[i] != self.game.x[i])
            if self.constraints.cost(changed) >= budget:  # the strategy ignored the prices
                return self._branch(node, members(changed)[0])
            return self._winner(node, node.inside | changed)
        self.writer.write(found, "loses")
        return []

    def _by_hitting_sets(self, node: Node, prices: dict[int, int], budget: int) -> list[Node]:
        """Pack contrasts that share no undecided player. If they leave some budget, branch within the shortest."""
        game, contrasts, free = self.game, self.contrasts, ~node.outside
        unmet = [k for k in [*node.unmet, *range(node.known, len(contrasts))] if not contrasts[k][0] & node.inside]
        if not unmet:
            found = self.oracle.search(node.inside, few_changes=True)
            if not isinstance(found, Counterexample):
                return self._winner(node, node.inside)
            point = completed(game.x, node.inside, found.point)
            unmet.append(len(contrasts))
            changed = mask_of(i for i, value in enumerate(point) if value != game.x[i])
            contrasts.append((changed, self.writer.point(point)))
        game.meter.spend(300 + 3 * len(unmet))
        unmet.sort(key=lambda k: (contrasts[k][0] & free).bit_count())
        taken, used = 0, []
        for k in unmet:
            if not (changed := contrasts[k][0] & free) & taken:
                taken, budget = taken | changed, budget - min(map(prices.__getitem__, members(changed)), default=budget)
                used.append(contrasts[k][1])
                if budget <= 0:
                    self.writer.steps.append(step("apart", *used))
                    return []
        shortest, near = contrasts[unmet[0]][0] & free, [contrasts[k][0] for k in unmet[:64]]
        player = max(members(shortest), key=lambda i: sum(changed >> i & 1 for changed in near) / prices[i])
        return self._branch(node._replace(unmet=unmet, known=len(contrasts)), player)

    def _by_gates(self, node: Node, prices: dict[int, int], function: Function) -> list[Node]:
        game = self.game
        wins, evidence = self.oracle.play(game.everyone & ~node.outside)
        if not wins:
            self.writer.write(evidence, "loses")
            return []
        if self.oracle.play(node.inside)[0]:
            return self._winner(node, node.inside)
        # Take the players inside as observed and those outside as changed, and see which the output still depends on.
        sure = function.sure([(0, 1) if i in prices else (v ^ node.outside >> i & 1,) for i, v in enumerate(game.x)])
        decided = sure[function.output] or sure[-function.output]
        return self._branch(node, next(iter(prices)) if decided else undecided_variable(function, sure))

    def _by_relaxation(self, node: Node, prices: dict[int, int], budget: int, relaxation: Relaxation) -> list[Node]:
        """Try to close the node by one row, and then by a mix of rows. Otherwise take cases, or branch on a player."""
        game, logs = self.game, relaxation.logs
        knapsack, rows = Knapsack(prices, budget), [*self.certain, *node.assumed]
        unmet = relaxation.strategy.open_clauses(game.x, game.everyone & ~node.outside)
        if unmet and len(self.clauses[unmet[0]]) == 1:
            self.writer.write(Counterexample(self.clauses[unmet[0]][0].worst), "loses")
            return []
        game.meter.spend(2000 + relaxation.gains.size // 4)
        base = relaxation.floor + relaxation.gains @ flags(node.inside, game.width)
        gains = relaxation.gains[:, knapsack.players]
        reach = base + knapsack.reach(gains)
        for row in sorted((row for row in rows if reach[row] <= logs.error), key=reach.__getitem__)[:3]:
            promising = base[row] + knapsack.best(gains[[row]])[0] <= logs.error
            if promising and self._bound(node, prices, budget, relaxation, [row], np.ones(1)):
                return []
        # Keep the rows that some set could fail. `chances` is a fractional set that meets them as well as any does.
        rows = [row for row in rows if base[row] + gains[row].clip(max=0).sum() <= logs.error]
        chances = knapsack.greedy(gains[rows])[0].astype(np.float64) if rows else np.zeros(len(prices))
        if len(rows) > 1 and prices:
            game.meter.spend(solving_work(gains[rows]))
            if (solved := maximin(base[rows], gains[rows], knapsack.shares[None])) is not None:
                chances, mixes = solved[0], whole_mixes(solved[1])
                bounds = mixes @ base[rows] + knapsack.best(mixes @ gains[rows])
                for mix in mixes[bounds <= logs.error * mixes.sum(axis=1)][:2]:
                    if self._bound(node, prices, budget, relaxation, rows, mix):
                        return []
        slack = base + gains @ chances
        if (group := self._broken(node, relaxation, slack, reach)) is not None:
            return self._cases(node, relaxation, group)
        # Round it to a set. If that meets the rows, it either wins, or gives a counterexample and so a new group.
        chosen = knapsack.greedy((chances * knapsack.shares)[None])[0]
        candidate = node.inside | mask_of(knapsack.players[chosen].tolist())
        if not prices or (base[rows] + gains[rows] @ chosen >= -logs.error).all():
            found = self.oracle.search(candidate)
            if not isinstance(found, Counterexample):
                return self._winner(node, candidate)
            if not prices:
                self.writer.write(found, "loses")
                return []
            if len(self.clauses[found.clause]) > 1:
                group = relaxation.add([found])
                if not any(relaxation.starts[group] <= row < relaxation.starts[group + 1] for row in node.assumed):
                    return self._cases(node, relaxation, group)
        weight = np.abs(gains[rows] if rows else gains).max(axis=0)
        return self._branch(node, int(knapsack.players[(weight * (np.minimum(chances, 1 - chances) + 1e-4)).argmax()]))

    def _broken(self, node: Node, relaxation: Relaxation, slack: Floats, reach: Floats) -> int | None:
        """Of the groups in which the fractional set meets no row, the one with the fewest rows that can be met."""
        starts = relaxation.starts[:-1]
        best, alive = np.maximum.reduceat(slack, starts), np.add.reduceat(reach > 0, starts)
        best[: len(self.certain)] = best[np.searchsorted(starts, node.assumed, side="right") - 1] = 0
        broken = np.flatnonzero(best < -relaxation.logs.error)
        return int(min(broken, key=lambda group: (alive[group], best[group]))) if len(broken) else None

    def _cases(self, node: Node, relaxation: Relaxation, group: int) -> list[Node]:
        clause, _, point = relaxation.rows[relaxation.starts[group]]
        self.writer.steps.append(step("cases", clause, self.writer.point(point)))
        return [node._replace(assumed=(*node.assumed, row)) for row in range(*relaxation.starts[group : group + 2])]

    def _bound(
        self, node: Node, prices: dict[int, int], budget: int, relaxation: Relaxation, rows: list[int], mix: Floats
    ) -> bool:
        """Write this mix of rows as a `bound` step, if the checker accepts it."""
        used = [relaxation.rows[row] for row, k in zip(rows, mix, strict=True) if k]
        multipliers = relaxation.logs.multipliers(mix[mix > 0], [relaxation.logs.starts[c] + m for c, m, _ in used])
        terms = [(k, c, m, point) for k, (c, m, point) in zip(multipliers, used, strict=True)]
        if not falls_short(
            self.game, [(k, self.clauses[c][m], z) for k, c, m, z in terms], node.inside, prices, budget
        ):
            return False
        self.writer.steps.append(step("bound", *(n for k, c, m, z in terms for n in (k, c, m, self.writer.point(z)))))
        return True
