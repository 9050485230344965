"""The MILP over leaves, after Kantchelian, Tygar and Joseph ("Evasion and hardening of tree ensemble classifiers",
ICML 2016). It starts from the trees as they are stored, and shares nothing with the box search."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from formalx.core.clock import Clock
from formalx.games.forests import Forest, Margin, Split
from formalx.games.masks import mask_of, members
from formalx.games.oracle import Oracle
from formalx.games.threshold import Sum
from formalx.solvers.backend import Assignment, Backend
from formalx.solvers.program import Program


class LeafProgram:
    """Its solutions are the points at which one rival breaks the claim."""

    def __init__(self, forest: Forest, margin: Margin, backend: Backend, clock: Clock) -> None:
        self._forest, self._margin, self.program = forest, margin, (program := Program(backend, clock))
        self._before = [[-program.true, *program.variables(size - 1), program.true] for size in forest.trees.sizes]
        """For each feature and edge, that the cell comes before that edge."""
        for before, domain in zip(self._before, forest.domain, strict=True):
            for cell, (start, stop) in enumerate(pairwise(before)):
                program.clause([-start, stop])
                if not domain >> cell & 1:
                    program.clause([start, -stop])
        self._tests: dict[tuple[int, ...], int] = {}
        self._leaves: dict[int, int] = {}
        weights: dict[int, int] = {}
        need, by_node = -margin.constant, margin.values()
        for tree in margin.trees:
            clock.check()
            values = {self._leaves[node]: int(by_node[node]) for node in self._tree(tree)}
            need -= (least := min(values.values()))
            weights |= {leaf: value - least for leaf, value in values.items() if value > least}
        program.require(program.true, [*weights], Sum((*weights.values(),), need))
        program.checks.append(self._replay)
        self.cells: list[int] = []
        """The latest true solution."""

    def _goes_left(self, split: Split) -> int:
        program, before, key = self.program, self._before[split.feature], (split.feature, *split.edges)
        if len(split.edges) == 2 and split.edges[0] == 0:
            return before[split.edges[1]]
        if key not in self._tests:
            self._tests[key] = test = program.backend.variable()
            for run, (start, stop) in enumerate(pairwise([0, *split.edges, len(before) - 1])):
                program.clause([before[start], -before[stop], test if run % 2 else -test])
        return self._tests[key]

    def _tree(self, tree: int) -> list[int]:
        """One leaf is reached, and the leaves on each side of a split need its test. Returns their nodes."""
        program, trees = self.program, self._forest.trees
        below: dict[int, list[int]] = {}
        for node in reversed(range(trees.roots[tree], trees.roots[tree + 1])):
            if (split := trees.split(node)) is None:
                below[node], self._leaves[node] = [node], program.backend.variable()
                continue
            test, sides = self._goes_left(split), (below.pop(split.left), below.pop(split.right))
            for side, other in zip(sides, (-test, test), strict=True):
                literals = [-other, *(-self._leaves[leaf] for leaf in side)]
                program.require(program.true, literals, Sum((1,) * len(literals), len(side)))
            below[node] = [*sides[0], *sides[1]]
        program.clause([self._leaves[leaf] for leaf in below[trees.roots[tree]]])
        return below[trees.roots[tree]]

    def _replay(self, value: Assignment) -> Callable[[], None] | None:
        """The model judges each solution, and one that is false is cut off with its choice of leaves."""
        forest, box, reached = self._forest, [*self._box], []
        cells = [[*map(value, before)].index(True) - 1 for before in self._before]
        for tree in self._margin.trees:
            node = forest.trees.roots[tree]
            while (split := forest.trees.split(node)) is not None:
                left = split.cells >> cells[split.feature] & 1
                box[split.feature] &= split.cells if left else ~split.cells
                node = split.left if left else split.right
            reached.append(self._leaves[node])
        if (found := forest.judge(self._margin, box, self.program.clock)) is not None:
            self.cells = [*found]
            return None
        return partial(self.program.clause, [-literal for literal in (*reached, *self._assumed)])

    def solve(self, mask: int, clock: Clock) -> bool:
        """Whether the rival breaks the claim somewhere with these features as observed."""
        seen, self.program.clock = self._forest.observed.tolist(), clock
        self._box = [1 << seen[i] if mask >> i & 1 else cells for i, cells in enumerate(self._forest.domain)]
        self._assumed = [x for i in members(mask) for x in (-self._before[i][seen[i]], self._before[i][seen[i] + 1])]
        self._assumed = [literal for literal in self._assumed if literal != self.program.true]
        return self.program.solve(self._assumed) is not None


class OverLeaves(Oracle):
    """An ensemble's claim, as a solver answers it. Coalitions that earlier answers settle take no solve."""

    def __init__(self, forest: Forest, backend: type[Backend]) -> None:
        self.everyone = (1 << len(forest.players)) - 1
        self._forest, self._backend = forest, backend
        self._programs: dict[Margin, LeafProgram] = {}
        self._winners: list[int] = []
        self._losers: list[int] = []

    def losing_cover(self, mask: int, clock: Clock) -> int | None:
        if any(not winner & ~mask for winner in self._winners):
            return None
        if (cover := next((loser for loser in self._losers if not mask & ~loser), None)) is not None:
            return cover
        features = self._forest.players.tolist()
        held = mask_of(features[k] for k in members(mask))
        for margin in self._forest.margins:
            # A program is put back only after a solve that ended, so that an interrupted one is never reused.
            program = self._programs.pop(margin, None) or LeafProgram(self._forest, margin, self._backend(), clock)
            broken, self._programs[margin] = program.solve(held, clock), program
            if broken:
                seen = self._forest.observed
                self._losers.append(mask_of(k for k, i in enumerate(features) if program.cells[i] == seen[i]))
                return self._losers[-1]
        self._winners.append(mask)
        return None

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self.losing_cover(mask, clock) is None
