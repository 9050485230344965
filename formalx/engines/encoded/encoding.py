"""How "the selected players win" and "they lose" are written for each description of a game."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from formalx.core.clock import Clock
from formalx.domains.boxes import Point
from formalx.games.circuit import Builder, Circuit, Cube, renumbered
from formalx.games.factors import Factors, naive_factors
from formalx.games.masks import mask_at, members
from formalx.games.simple import SimpleGame
from formalx.oracles.adversary import CircuitAdversary, clause_fails, one_hot, sharpened
from formalx.oracles.cells import CellAdversary
from formalx.solvers.backend import Assignment, Backend
from formalx.solvers.conditions import best_attacks, held_against
from formalx.solvers.program import Program, selected


class Encoding(ABC):
    """A game, as a solver sees it. `selectors` has one literal per player."""

    circuit: Circuit | None = None
    """The whole game as a circuit over its players, where there is one."""

    @abstractmethod
    def wins(self, mask: int) -> bool:
        """Whether a coalition wins, exactly."""

    @abstractmethod
    def require_win(self, program: Program, selectors: Sequence[int]) -> None: ...

    @abstractmethod
    def require_loss(self, program: Program, selectors: Sequence[int]) -> None: ...

    @abstractmethod
    def signatures(self) -> Sequence[Hashable]:
        """One key per player. Players with equal keys are interchangeable."""


class CircuitEncoding(Encoding):
    circuit: Circuit

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit

    def wins(self, mask: int) -> bool:
        return self.circuit.evaluate(mask)

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        program.clause([program.implying(self.circuit, selectors)])

    def require_loss(self, program: Program, selectors: Sequence[int]) -> None:
        program.clause([program.implying(self.circuit.negation(), selectors)])

    def signatures(self) -> Sequence[Hashable]:
        uses: list[list[object]] = [[] for _ in range(self.circuit.width)]
        for node, (inputs, threshold) in self.circuit.numbered():
            for literal, weight in zip(inputs, threshold.weights, strict=True):
                if abs(literal) <= len(uses):
                    uses[abs(literal) - 1].append((node, literal > 0, weight))
        return [(abs(self.circuit.output) == node, *use) for node, use in enumerate(uses, 1)]


class DualEncoding(Encoding):
    """A coalition wins the dual game when the players left out lose the original."""

    def __init__(self, primal: Encoding, everyone: int) -> None:
        self._primal = primal
        self._everyone = everyone
        self.circuit = primal.circuit and primal.circuit.dual()

    def wins(self, mask: int) -> bool:
        return not self._primal.wins(self._everyone & ~mask)

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        self._primal.require_loss(program, [-selector for selector in selectors])

    def require_loss(self, program: Program, selectors: Sequence[int]) -> None:
        self._primal.require_win(program, [-selector for selector in selectors])

    def signatures(self) -> Sequence[Hashable]:
        return self._primal.signatures()


class TableEncoding(Encoding):
    """A claim over probability tables.

    A clause of one condition splits by feature, so the adversary's best attack on it answers for every
    coalition. In a longer clause the condition that holds may change with the completion. There each
    completion that the adversary finds becomes a constraint: with the free features at those values, the
    clause must hold.
    """

    def __init__(self, tables: Factors, backend: type[Backend], clock: Clock) -> None:
        self._tables, self._clock = tables, clock
        conditions = [condition for clause in tables.clauses for condition in clause]
        self._attacks = dict(zip(conditions, best_attacks(conditions, backend, clock), strict=True))
        self._adversary = CellAdversary(tables, backend)
        builder = Builder(len(tables.sizes))
        gates = []
        for clause in tables.clauses:
            clock.check()
            gates.append([held_against(builder, c, tables.observed, self._attacks[c]) for c in clause])
        self._split = CircuitEncoding(builder.finish(builder.all(g[0] for g in gates if len(g) == 1)))
        self._sufficient = {
            number: builder.finish(builder.any(clause))
            for number, clause in enumerate(gates)
            if len(clause) > 1 and builder.true not in clause
        }
        """For each longer clause, where one of its conditions holds at every completion."""
        self.circuit = None if self._sufficient else self._split.circuit

    def _counterexample(self, number: int, mask: int) -> Point | None:
        if self._sufficient[number].evaluate(mask):
            return None
        clause, observed = self._tables.clauses[number], self._tables.observed
        for attack in map(self._attacks.__getitem__, clause):
            point = self._tables.completed(mask, attack)
            if not any(condition.holds(point) for condition in clause):
                return attack
        found = self._adversary.completion(number, self._tables.sides(mask), self._clock)
        return None if found is None else sharpened(clause, observed, mask, found)

    def wins(self, mask: int) -> bool:
        return self._split.wins(mask) and all(self._counterexample(number, mask) is None for number in self._sufficient)

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        self._split.require_win(program, selectors)

        def answer(number: int, point: Point) -> None:
            builder = Builder(len(selectors))
            gates = [held_against(builder, c, self._tables.observed, point) for c in self._tables.clauses[number]]
            program.clause([program.implying(builder.finish(builder.any(gates)), selectors)])

        def check(number: int, value: Assignment) -> Callable[[], None] | None:
            point = self._counterexample(number, selected(value, selectors))
            return None if point is None else partial(answer, number, point)

        program.checks += [partial(check, number) for number in self._sufficient]

    def require_loss(self, program: Program, selectors: Sequence[int]) -> None:
        failures = [program.implying(self._split.circuit.negation(), selectors)]
        if self._sufficient:
            choices = one_hot(program, self._tables.sizes)
            for selector, choice, seen in zip(selectors, choices, self._tables.observed, strict=True):
                program.clause([-selector, choice[seen]])
            failures += [clause_fails(program, self._tables.clauses[n], choices) for n in self._sufficient]
        program.clause(failures)

    def signatures(self) -> Sequence[Hashable]:
        conditions = [condition for number in self._sufficient for condition in self._tables.clauses[number]]
        return [
            (split, *((seen, condition.tables[i]) for condition in conditions))
            for i, (split, seen) in enumerate(zip(self._split.signatures(), self._tables.observed, strict=True))
        ]


class CubeEncoding(Encoding):
    """Literals that must force a circuit. Each point that makes it false must contradict one of them."""

    def __init__(self, cube: Cube, backend: type[Backend], clock: Clock) -> None:
        self._cube, self._clock = cube, clock
        self._adversary = CircuitAdversary(cube.circuit, backend)

    def _counterexample(self, mask: int) -> Point | None:
        return self._adversary.counterexample([self._cube.literals[player] for player in members(mask)], self._clock)

    def wins(self, mask: int) -> bool:
        return self._counterexample(mask) is None

    def _complete(self, program: Program, selectors: Sequence[int], circuit: Circuit) -> None:
        """Some completion of the selected literals makes the circuit true."""
        inputs = program.variables(circuit.width)
        for selector, x in zip(selectors, self._cube.literals, strict=True):
            program.clause([-selector, renumbered(inputs, x)])
        program.clause([program.implying(circuit, inputs)])

    def _reasons(self, point: Point) -> set[int]:
        """Some literals that are true at the point and keep the circuit false whatever the others are."""
        circuit = self._cube.circuit
        values = circuit.values(mask_at(point))
        reasons = {-circuit.output}
        for node in range(circuit.width + len(circuit.gates), circuit.width, -1):
            sign = 1 if values[node] else -1
            if sign * node in reasons:
                inputs, threshold = circuit.gate(node)
                threshold = threshold if sign > 0 else threshold.negated()
                chosen = [sign * literal in reasons for literal in inputs]
                for position in sorted(range(len(inputs)), key=threshold.weights.__getitem__, reverse=True):
                    if values[sign * inputs[position]] and not threshold.reached(chosen):
                        chosen[position] = True
                        reasons.add(sign * inputs[position])
        return reasons

    def require_win(self, program: Program, selectors: Sequence[int]) -> None:
        self._complete(program, selectors, self._cube.care or self._cube.circuit)

        def check(value: Assignment) -> Callable[[], None] | None:
            if (point := self._counterexample(selected(value, selectors))) is None:
                return None
            reasons = self._reasons(point)
            pairs = zip(selectors, self._cube.literals, strict=True)
            return partial(program.clause, [selector for selector, x in pairs if -x in reasons])

        program.checks.append(check)

    def require_loss(self, program: Program, selectors: Sequence[int]) -> None:
        self._complete(program, selectors, self._cube.circuit.negation())

    def signatures(self) -> Sequence[Hashable]:
        inputs = CircuitEncoding(self._cube.circuit).signatures()
        both_signs = len(self._cube.literals) > len(inputs)
        return [x if both_signs else (x > 0, inputs[abs(x) - 1]) for x in self._cube.literals]


def _over_literals(cube: Cube) -> Circuit:
    """The game of a unate cube, in which each variable that is left free takes its worst value."""
    circuit, needed = cube.circuit, cube.circuit.needed
    builder = Builder(len(cube.literals))
    inputs = [builder.true if -node in needed else builder.false for node in range(1, circuit.width + 1)]
    for player, literal in enumerate(cube.literals, 1):
        if literal in needed:
            inputs[abs(literal) - 1] = player if literal > 0 else -player
    return builder.finish(builder.copy(circuit, inputs))


def encode(claim: SimpleGame, backend: type[Backend], clock: Clock) -> Encoding:
    """The encoding of a naive model's conditions, a circuit, or the literals of a function."""
    if conditions := naive_factors(claim, clock):
        return TableEncoding(conditions, backend, clock)
    if cube := claim.description(Cube, clock):
        return CircuitEncoding(_over_literals(cube)) if cube.unate else CubeEncoding(cube, backend, clock)
    circuit = claim.description(Circuit, clock)
    assert circuit is not None
    return CircuitEncoding(circuit)
