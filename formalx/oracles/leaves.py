"""The MILP over leaves, after Kantchelian, Tygar and Joseph ("Evasion and hardening of tree ensemble classifiers",
ICML 2016). It starts from the trees as they are stored, and shares nothing with the box search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, pairwise

from formalx.core.clock import Clock
from formalx.games.forests import Forest, Margin, Split, Trees
from formalx.games.masks import mask_of, members
from formalx.games.oracle import Oracle
from formalx.games.threshold import Sum
from formalx.solvers.backend import Assignment, Backend
from formalx.solvers.program import Program


def _cell_literals(program: Program, size: int, cells: int) -> list[int]:
    """For each edge of a feature, the literal that its cell comes before that edge. The cell is one of a bit mask."""
    before = [-program.true]
    for cell in range(size):
        if not cells >> cell & 1:
            before.append(before[-1])
        elif cells >> cell + 1:
            before.append(program.backend.variable())
            program.clause([-before[-2], before[-1]])
        else:
            before.append(program.true)
    return before


class Leaves:
    """One point of a box, and the leaves that it reaches, as variables of a program."""

    def __init__(self, program: Program, trees: Trees, box: Sequence[int]) -> None:
        self.program, self._trees, self._box = program, trees, box
        self.before = [_cell_literals(program, *pair) for pair in zip(trees.sizes, box, strict=True)]
        self._tests: dict[tuple[int, ...], int] = {}
        self._leaves: dict[int, dict[int, int]] = {}
        """By tree, and then by the node of each leaf that the box can reach."""

    def _goes_left(self, split: Split) -> int:
        program, before, key = self.program, self.before[split.feature], (split.feature, *split.edges)
        if len(split.edges) == 2 and split.edges[0] == 0:
            return before[split.edges[1]]
        if key not in self._tests:
            self._tests[key] = test = program.backend.variable()
            for run, (start, stop) in enumerate(pairwise([0, *split.edges, len(before) - 1])):
                program.clause([before[start], -before[stop], test if run % 2 else -test])
        return self._tests[key]

    def _tree(self, tree: int) -> dict[int, int]:
        """One leaf is reached, and the leaves on each side of a split need its test."""
        program, nodes, splits = self.program, [self._trees.roots[tree]], dict[int, Split]()
        for node in nodes:
            if (split := self._trees.split(node)) is not None:
                splits[node], cells = split, self._box[split.feature]
                nodes += compress((split.left, split.right), (cells & split.cells, cells & ~split.cells))
        leaves = {node: program.backend.variable() for node in nodes if node not in splits}
        below = {node: [leaf] for node, leaf in leaves.items()}
        for node, split in reversed(splits.items()):
            sides = below.pop(split.left, []), below.pop(split.right, [])
            below[node] = [*sides[0], *sides[1]]
            test = self._goes_left(split) if all(sides) else 0
            for side, other in zip(sides, (-test, test), strict=True) if test else ():
                literals = [-other, *(-leaf for leaf in side)]
                program.require(program.true, literals, Sum((1,) * len(literals), len(side)))
        program.clause([*leaves.values()])
        return leaves

    def require(self, guard: int, margin: Margin) -> None:
        """If `guard` is true, the margin is 0 or more."""
        weights, need, by_node = dict[int, int](), -margin.constant, margin.values()
        for tree in margin.trees:
            self.program.clock.check()
            self._leaves[tree] = self._leaves.get(tree) or self._tree(tree)
            values = {leaf: int(by_node[node]) for node, leaf in self._leaves[tree].items()}
            need -= (least := min(values.values()))
            weights |= {leaf: value - least for leaf, value in values.items() if value > least}
        self.program.require(guard, [*weights], Sum((*weights.values(),), need))

    def cells(self, value: Assignment) -> list[int]:
        """Those of a solution."""
        return [[*map(value, before)].index(True) - 1 for before in self.before]

    def reached(self, cells: Sequence[int], box: Sequence[int]) -> tuple[list[int], list[int]]:
        """The literals of the leaves that a point reaches, and the part of a box that reaches them too."""
        part, literals = [*box], []
        for tree, leaves in self._leaves.items():
            node = self._trees.roots[tree]
            while (split := self._trees.split(node)) is not None:
                left = split.cells >> cells[split.feature] & 1
                part[split.feature] &= split.cells if left else ~split.cells
                node = split.left if left else split.right
            literals.append(leaves[node])
        return literals, part


class LeafProgram:
    """Its solutions are the points at which one rival breaks the claim."""

    def __init__(self, forest: Forest, margin: Margin, backend: Backend, clock: Clock) -> None:
        self._forest, self._margin, self.program = forest, margin, Program(backend, clock)
        self._leaves = Leaves(self.program, forest.trees, forest.domain)
        self._leaves.require(self.program.true, margin)
        self.program.checks.append(self._replay)
        self.cells: list[int] = []
        """The latest true solution."""

    def _replay(self, value: Assignment) -> Callable[[], None] | None:
        """The model judges each solution, and one that is false is cut off with its choice of leaves."""
        reached, box = self._leaves.reached(self._leaves.cells(value), self._box)
        if (found := self._forest.judge(self._margin, box, self.program.clock)) is not None:
            self.cells = [*found]
            return None
        return partial(self.program.clause, [-literal for literal in (*reached, *self._assumed)])

    def solve(self, mask: int, clock: Clock) -> bool:
        """Whether the rival breaks the claim somewhere with these features as observed."""
        seen, self.program.clock = self._forest.observed.tolist(), clock
        self._box = [1 << seen[i] if mask >> i & 1 else cells for i, cells in enumerate(self._forest.domain)]
        before = self._leaves.before
        self._assumed = [x for i in members(mask) for x in (-before[i][seen[i]], before[i][seen[i] + 1])]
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
