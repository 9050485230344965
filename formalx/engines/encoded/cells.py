"""That the selected players win a network's claim: at each completion that has broken it, it must hold."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import count

from formalx.core.clock import Clock
from formalx.engines.encoded.encoding import Encoding
from formalx.games.circuit import Builder
from formalx.games.factors import Factors
from formalx.games.masks import mask_of, members
from formalx.oracles.cells import CellAdversary, Cells, Counterexample, Values
from formalx.solvers.backend import Assignment, Backend
from formalx.solvers.conditions import condition_gate
from formalx.solvers.program import Program, selected

_CHANGED = 4
"""A cut reads the table at each mix of observed and changed values. Past so many changes in one, it is a clause."""


class CellEncoding(Encoding):
    def __init__(self, claim: Factors, backend: type[Backend], clock: Clock) -> None:
        self.claim, self._backend, self._clock, self._adversary = claim, backend, clock, CellAdversary(claim, backend)
        self.player = {variable: i for i, variable in enumerate(claim.players)}
        self._winners: list[int] = []
        self._losers: list[int] = []

    def _changed(self, found: Counterexample) -> int:
        return mask_of(self.player[v] for v, k in found.values.items() if k != self.claim.observed[self.player[v]])

    def _counterexamples(self, mask: int) -> Iterator[tuple[int, Counterexample]]:
        if any(not winner & ~mask for winner in self._winners):
            return
        values, wins = {self.claim.players[i]: self.claim.observed[i] for i in members(mask)}, True
        for number in range(len(self.claim.clauses)):
            if found := self._adversary.counterexample(number, values, self._clock):
                self._losers.append(self._changed(found))
                wins = False
                yield number, found
        self._winners += [mask] * wins

    def wins(self, mask: int) -> bool:
        return all(changed & mask for changed in self._losers) and next(self._counterexamples(mask), None) is None

    def _cells(self, program: Program, selectors: Sequence[int], values: Values) -> Iterator[list[tuple[int, int]]]:
        """For each table, the cells that can be read when a selected player is as observed and any other variable
        has these values. Each comes with a literal that is true exactly where it is the one."""
        claim = self.claim
        for scope in claim.scopes:
            cells: list[tuple[tuple[int, ...], int]] = [((), 0)]
            for v in scope:
                i, ways = self.player.get(v), list[tuple[tuple[int, ...], int]]([((), values[v])])
                if i is not None and claim.observed[i] != values[v]:
                    ways = [((selectors[i],), claim.observed[i]), ((-selectors[i],), values[v])]
                cells = [(one + other, place * claim.sizes[v] + k) for one, place in cells for other, k in ways]
            yield [(program.conjunction(literals), place) for literals, place in cells]

    def _cut(self, program: Program, selectors: Sequence[int], number: int, found: Counterexample) -> None:
        changed, clause, gates = self._changed(found), self.claim.clauses[number], []
        program.clause([selectors[i] for i in members(changed)])
        counts = (sum(v in self.player and changed >> self.player[v] & 1 for v in s) for s in self.claim.scopes)
        if max(counts, default=0) > _CHANGED or any(literal not in found.completions for literal in clause):
            return
        for literal in clause:
            tables = [*self._cells(program, selectors, found.values | found.completions[literal])]
            inputs = [cell for table in tables for cell, _ in table]
            builder, numbers = Builder(len(inputs)), count(1)
            pairs = zip(tables, literal.ratios, strict=True)
            options = [[(next(numbers), ratios[place]) for _, place in table] for table, ratios in pairs]
            gates.append(program.implying(builder.finish(condition_gate(builder, literal, options)), inputs))
        program.clause(gates)

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        def check(value: Assignment) -> Callable[[], None] | None:
            found = [*self._counterexamples(selected(value, selectors))]
            return partial(self._cut_all, program, selectors, found) if found else None

        for changed in self._losers:
            program.clause([selectors[i] for i in members(changed)])
        program.checks.append(check)

    def _cut_all(self, program: Program, selectors: Sequence[int], found: Sequence[tuple[int, Counterexample]]) -> None:
        for number, counterexample in found:
            self._cut(program, selectors, number, counterexample)

    def require_loss(self, program: Program, selectors: Sequence[int]) -> None:
        cells = Cells(self.claim, program)
        for variable, literals in cells.choices.items():
            program.clause([-selectors[self.player[variable]], literals[self.claim.observed[self.player[variable]]]])
        program.clause([cells.fails(clause, self._backend) for clause in self.claim.clauses])

    def signatures(self) -> Sequence[Hashable]:
        named = {variable for scope in self.claim.scopes for variable in scope}
        return [variable if variable in named else None for variable in self.claim.players]
