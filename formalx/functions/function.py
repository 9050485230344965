"""A Boolean function of named variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.exact import rational, shown
from formalx.core.names import listed
from formalx.domains.boxes import Point
from formalx.domains.domain import Values
from formalx.domains.schema import Schema
from formalx.errors import InputError
from formalx.functions.games import Body, CompiledValue, MonotoneGame, Truth, truth
from formalx.games import subsets
from formalx.games.circuit import Circuit
from formalx.games.claims import Claim
from formalx.games.gates import Gates
from formalx.games.masks import mask_at, mask_of, members
from formalx.games.models import Assertion, Compiled, Model
from formalx.games.players import Players
from formalx.games.simple import SimpleGame
from formalx.games.tabulated import Game
from formalx.games.worths import Worths

# Deciding whether a circuit is monotone.


_TABULATED = 16
"""Up to this many variables, the truth table is quicker than a solver."""


def find_breach(circuit: Circuit, clock: Clock) -> tuple[int, int] | None:
    """A true point, and a false one with one more variable on. None if the function is monotone."""
    if circuit.positive:
        return None
    if circuit.width <= _TABULATED:
        return subsets.first_drop(circuit.truth_table(clock))

    from formalx.solvers.program import Program, selected
    from formalx.solvers.sat import Sat

    program = Program(Sat(), clock)
    below, above = program.variables(circuit.width), program.variables(circuit.width)
    for node, (low, high) in enumerate(zip(below, above, strict=True), 1):
        program.clause([-low, high])
        if -node not in circuit.needed:  # raising a variable that is never negated cannot be the cause
            program.clause([low, -high])
    program.clause([program.implying(circuit, below)])
    program.clause([program.implying(circuit.negation(), above)])
    if (value := program.solve()) is None:
        return None
    point = selected(value, below)
    for variable in members(selected(value, above) & ~point):
        clock.check()
        if not circuit.evaluate(point | 1 << variable):
            return point, point | 1 << variable
        point |= 1 << variable
    raise AssertionError("a path from a true point to a false one must cross over")


class BooleanFunction(Players, Model):
    """A function of named variables. Get one from `formula`, `load`, `weighted_game` and the like.

    A monotone one is accepted wherever a game is. For any other, `smallest`, `primes` and `count` work on the
    literals "a" and "~a".

    >>> f = fx.formula("a & ~b")
    >>> f({"a": True, "b": False}), f.is_monotone(), sorted(fx.smallest(f))
    (True, False, ['a', '~b'])
    """

    def __init__(self, variables: Iterable[object], body: Body, title: str) -> None:
        super().__init__(variables, "variable")
        self._body, self.title = body, title
        self._breaches: list[tuple[int, int]] | None = None

    @classmethod
    def from_gates(
        cls,
        variables: Iterable[object],
        gates: Gates,
        output: int,
        title: str,
        care: int | None = None,
        clock: Clock | None = None,
    ) -> BooleanFunction:
        # Where some outputs do not matter, `output` is true unless the function is false, and `care` if it is true.
        names = Players(variables, "variable").players
        written = {"format": "formalx/function", "version": 1, "variables": [*names], "gates": gates.written}
        written |= {"output": output} if care is None else {"output": output, "care": care}
        needed = None if care is None else gates.compiled(care, Clock())
        return cls(names, Body(gates.compiled(output, clock or Clock()), written, care=needed), title)

    @classmethod
    def from_outputs(
        cls, variables: Iterable[object], outputs: NDArray[np.bool_], clock: Clock | None = None
    ) -> BooleanFunction:
        gates = Gates(subsets.width(outputs))
        return cls.from_gates(
            variables, gates, gates.table(range(1, gates.width + 1), outputs), "Boolean function", clock=clock
        )

    def _point(self, x: Mapping[Any, object]) -> int:
        if not hasattr(x, "items"):
            raise InputError(f"a point must map each variable to true or false, not {shown(x)}")
        values = {self.roster.index(name): truth(value, f"the value of {name}") for name, value in x.items()}
        if missing := self.names(self.everyone & ~mask_of(values)):
            raise InputError(f"the point gives no value for {listed(missing)}")
        return mask_of(variable for variable, value in values.items() if value)

    def _at(self, mask: int) -> bool:
        value, care = self._body.evaluate(mask), self._body.care
        if value and care and not care.evaluate(mask):
            raise InputError(f"the function has no value where just {self.braces(mask)} are true: it does not matter")
        return value

    def _require_total(self) -> None:
        if self._body.care:
            raise InputError("this needs a value at every point, and some outputs of this function do not matter")

    def __call__(self, x: Mapping[Any, object]) -> bool:
        """The value at a point."""
        return self._at(self._point(x))

    def wins(self, names: Iterable[object]) -> bool:
        """The value where these variables are true and the others false."""
        return self._at(self.mask(names))

    def why(self, x: Mapping[Any, object]) -> Claim:
        """The game won by the sets of variables whose values at x force the function's value there."""
        self._require_total()
        point = self._point(x)
        z = tuple(point >> variable & 1 for variable in range(len(self.players)))
        claim = Claim(self, z, Assertion("value", (int(self._at(point)),)))
        claim.caveat = self.caveat
        return claim

    def _breach(self, clock: Clock) -> tuple[int, int] | None:
        if self._breaches is None:
            found = None if self._body.links else find_breach(self._body.circuit(clock), clock)
            self._breaches = [found] if found else []
        return self._breaches[0] if self._breaches else None

    def is_monotone(self, *, timeout: float | None = None) -> bool:
        """Whether it has a value at every point, and turning a variable on never turns it off.

        This is decided, not read off the syntax.
        """
        return not self._body.care and self._breach(Clock(timeout)) is None

    def game(self, *, timeout: float | None = None) -> SimpleGame:
        """The game won by the sets of variables that make the function true. It must be monotone."""
        self._require_total()
        if (breach := self._breach(Clock(timeout))) is not None:
            lower, upper = map(self.braces, breach)
            raise InputError(
                f"this needs a monotone function, but it is true at {lower} and false at {upper} "
                "(each point is written as the set of its true variables)"
            )
        return MonotoneGame(self.players, self._body, self.title, self.caveat)

    def tabulated(self, *, timeout: float | None = None) -> Game:
        """The function as a general game of 0s and 1s, which need not be monotone."""
        self._require_total()
        subsets.check_width(len(self.players))
        clock = Clock(timeout)
        return Game.from_worths(self.players, Worths.of(self._body.circuit(clock).truth_table(clock)), self.caveat)

    def literal_game(self) -> Claim:
        """The game whose players are the literals, and whose primes are the prime implicants."""
        claim = Claim(self, (1,) * len(self.players), Assertion("value", (1,)), literals=True)
        claim.caveat, claim.fault_tree = self.caveat, self._body.fault_tree
        return claim

    def dual(self, *, timeout: float | None = None) -> SimpleGame:
        """The game whose primes are the minimal blocking coalitions. The function must be monotone."""
        return self.game(timeout=timeout).dual()

    def with_probabilities(self, p: Mapping[Any, object]) -> BooleanFunction:
        """The same function, in which these variables are true with these chances. Others keep any that they had."""
        if not hasattr(p, "items"):
            raise InputError(f"p must map variables to probabilities, not {shown(p)}")
        given = {self.roster.index(name): rational(own, f"the probability of {name}") for name, own in p.items()}
        if wrong := [self.players[i] for i, own in given.items() if not 0 <= own <= 1]:
            raise InputError(f"the probability of {wrong[0]} is not between 0 and 1")
        other = copy(self)
        other._body = self._body._replace(chances=partial(self._chance, given))
        return other

    def _chance(self, given: Mapping[int, Fraction], variable: int) -> Fraction:
        if variable not in given and self._body.chances is None:
            raise InputError(f"no probability is given for {self.players[variable]}")
        return given[variable] if variable in given else self._body.chance(variable)

    @cached_property
    def schema(self) -> Schema:  # type: ignore[override]
        values = Values(["false", "true"], "value")
        return Schema(values, [Truth(name, values) for name in self.players])

    def predict_at(self, z: Point) -> list[int]:
        return [int(self._body.evaluate(mask_at(z)))]

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        return CompiledValue(self, assertion, x, self._body)

    def chance(self, feature: int) -> Fraction:
        return self._body.chance(feature)

    def stored(self) -> Document | None:
        return self._body.written

    def origin(self) -> Document:
        return self._body.origin()

    def describe(self) -> str:
        return self.title
