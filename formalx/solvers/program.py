"""Exact constraints on a solver that only takes small integers.

Each threshold is rounded so that no true solution is lost. Every solution is then checked exactly, and one
that fails is cut off, together with everything that fails for the same reason.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from formalx.core.clock import Clock
from formalx.games.circuit import Circuit, Gate, renumbered
from formalx.games.masks import mask_at
from formalx.games.threshold import Rounded, Sum, Threshold
from formalx.solvers.backend import Assignment, Backend, WeightedLiterals

Check = Callable[[Assignment], Callable[[], None] | None]
"""Looks at a solution. If it is not a true one, returns the step that cuts it off."""


class Program:
    def __init__(self, backend: Backend, clock: Clock) -> None:
        self.backend = backend
        self.clock = clock
        self._gates: dict[Gate, int] = {}
        self._conjunctions: dict[tuple[int, ...], int] = {}
        self._guards: set[int] = set()
        self._roundings: list[Check] = []
        self.checks: list[Check] = []
        """Costlier checks, made only on solutions that meet every threshold exactly."""
        self.true = backend.variable()
        backend.clause([self.true])

    @property
    def is_exact(self) -> bool:
        """Whether the solver's solutions need no check."""
        return not self._roundings and not self.checks

    def variables(self, count: int) -> list[int]:
        return [self.backend.variable() for _ in range(count)]

    def clause(self, literals: Sequence[int]) -> None:
        self.backend.clause(literals or [-self.true])

    def conjunction(self, literals: tuple[int, ...]) -> int:
        """A literal that is true exactly where these all are."""
        if len(literals) < 2:
            return literals[0] if literals else self.true
        if (both := self._conjunctions.get(literals)) is None:
            self._conjunctions[literals] = both = self.backend.variable()
            self.clause([both, *(-literal for literal in literals)])
            for literal in literals:
                self.clause([-both, literal])
        return both

    def _linear(self, guard: int, literals: Sequence[int], rounded: Rounded) -> None:
        self.clock.check()
        need = rounded.need
        terms = [(x, min(w, need)) for x, w in zip(literals, rounded.weights, strict=True) if w]
        if need <= 0:
            return
        weights = [weight for _, weight in terms]
        if sum(weights) < need:
            self.clause([-guard])
        elif min(weights) == need:
            self.clause([-guard, *(literal for literal, _ in terms)])
        elif sum(weights) - min(weights) < need:
            for literal, _ in terms:
                self.clause([-guard, literal])
        else:
            self.backend.at_least(guard, terms, need)

    def require(self, guard: int, literals: Sequence[int], threshold: Threshold) -> None:
        """If `guard` is true, the true literals reach the threshold, exactly."""
        bits = self.backend.bits(len(literals))
        if self.backend.exported and isinstance(threshold, Sum) and max(threshold.weights, default=0) >> bits:
            return self._by_digits(guard, literals, threshold, max(2, bits - len(literals).bit_length() - 1))
        self._linear(guard, literals, threshold.rounded(bits, generous=True))
        if not (isinstance(threshold, Sum) and max(threshold.weights, default=0) < 1 << bits):
            self._roundings.append(partial(self._check_rounding, guard, literals, threshold))

    def _by_digits(self, guard: int, literals: Sequence[int], threshold: Sum, bits: int) -> None:
        """A long sum as in written addition. Each column takes the carry from the one before, which is at least -1,
        and may pass on no more than it has. The last must reach its digits of the need."""
        last, carried = (max(*threshold.weights, threshold.need).bit_length() - 1) // bits, list[int]()
        for column in range(last + 1):
            *weights, need = (n >> column * bits & (1 << bits) - 1 for n in (*threshold.weights, threshold.need))
            passed = self.variables((len(literals) + 1).bit_length() * (column < last))
            weights += [*(1 << k for k in range(len(carried))), *(1 << k + bits for k in range(len(passed)))]
            need += bool(carried) + (((1 << len(passed)) - 2) << bits if passed else 0)
            self._linear(guard, [*literals, *carried, *(-x for x in passed)], Rounded(weights, need))
            carried = passed

    def _check_rounding(
        self, guard: int, literals: Sequence[int], threshold: Threshold, value: Assignment
    ) -> Callable[[], None] | None:
        if not value(guard) or threshold.reached(chosen := [*map(value, literals)]):
            return None
        return partial(self._cut, guard, literals, threshold, chosen)

    def _cut(self, guard: int, literals: Sequence[int], threshold: Threshold, chosen: list[bool]) -> None:
        """Grow a losing choice until it is maximal, then ask for more than it has among the k heaviest.

        Swapping a literal for one that is no heavier cannot help, so this cuts off all such swaps at once.
        Without that, many equal weights just below a tie would need exponentially many cuts.
        """
        order = sorted(range(len(literals)), key=threshold.weights.__getitem__, reverse=True)
        for position in reversed(order):
            self.clock.check()
            if not chosen[position]:
                chosen[position] = True
                chosen[position] = not threshold.reached(chosen)
        ways: dict[int, int] = {}
        seen = have = 0
        for _, group in groupby(order, key=threshold.weights.__getitem__):
            flags = [chosen[position] for position in group]
            seen, have = seen + len(flags), have + sum(flags)
            if not all(flags):
                ways[have + 1] = seen  # for one count, the longest prefix covers the shorter ones
        guards = self.variables(len(ways))
        for flag, (count, length) in zip(guards, ways.items(), strict=True):
            self._linear(flag, [literals[position] for position in order[:length]], Rounded([1] * length, count))
        self.clause([-guard, *guards])

    def implying(self, circuit: Circuit, inputs: Sequence[int]) -> int:
        """A literal that can be true exactly where the circuit, fed with these literals, is.

        Equal gates share a variable across calls. Otherwise the solver would have to prove, through the
        rounding, that a gate cannot be both reached and missed, which is a subset-sum problem.
        """
        nodes = [*inputs]
        for node, (reads, threshold) in circuit.numbered():
            gate = Gate(tuple(renumbered(nodes, x) for x in reads), threshold)
            if gate not in self._gates:
                self._gates[gate] = self.backend.variable()
            nodes.append(self._gates[gate])
            for sign in (1, -1):
                if sign * node in circuit.needed and (guard := sign * nodes[-1]) not in self._guards:
                    self._guards.add(guard)
                    self.require(guard, [sign * x for x in gate.inputs], threshold if sign > 0 else threshold.negated())
        return renumbered(nodes, circuit.output)

    def estimate(self, circuit: Circuit, inputs: Sequence[int], generous: bool) -> int:
        """A literal that the inputs determine. If `generous` it is true wherever the circuit is; if not,
        it is true only where the circuit is. No gate of the circuit may read a negated gate."""
        nodes = [*inputs]
        for reads, threshold in circuit.gates:
            literals = [renumbered(nodes, x) for x in reads]
            weights, need = threshold.rounded(self.backend.bits(len(reads)), generous)
            nodes.append(gate := self.backend.variable())
            self._linear(gate, literals, Rounded(weights, need))
            self._linear(-gate, [-x for x in literals], Rounded(weights, sum(weights) - need + 1))
        return renumbered(nodes, circuit.output)

    def at_most(self, literals: Sequence[int], costs: Sequence[int], most: int) -> int:
        """A literal that, if it is true, keeps the total cost of the true literals at `most` or below."""
        guard = self.backend.variable()
        self.require(guard, [-literal for literal in literals], Sum((*costs,), sum(costs) - most))
        return guard

    def solve(self, assumptions: Sequence[int] = (), objective: WeightedLiterals = ()) -> Assignment | None:
        """A true solution, or None. It is optimal if the back end optimises."""
        while (value := self.backend.solve(assumptions, objective, self.clock)) is not None:
            if self.backend.optimises:  # cuts only take solutions away, so no true one is cheaper
                self.backend.floor = sum(weight for literal, weight in objective if value(literal))
            cuts = [cut for check in self._roundings if (cut := check(value))]
            cuts = cuts or [cut for check in self.checks if (cut := check(value))]
            if not cuts:
                return value
            for cut in cuts:
                cut()
        return None


def selected(value: Assignment, selectors: Sequence[int]) -> int:
    """The bit mask of the selectors that a solution makes true."""
    return mask_at(map(value, selectors))
