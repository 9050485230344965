"""The games that questions about a Boolean function make."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from formalx.core.clock import Clock
from formalx.core.documents import Document, origin_of, origin_of_parts
from formalx.core.labels import label, plain_number
from formalx.errors import InputError
from formalx.games.circuit import Circuit, Cube
from formalx.games.claims import Claim
from formalx.games.conditions import Point
from formalx.games.graphs import Links
from formalx.games.masks import mask_at, members
from formalx.games.simple import SimpleGame

if TYPE_CHECKING:
    from collections.abc import Callable

    from formalx.oracles.adversary import CircuitAdversary

TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y"), True) | dict.fromkeys(("0", "false", "f", "no", "n"), False)


class Body(NamedTuple):
    """A function, as the engines read it and as the user gave it."""

    form: Circuit | Links
    written: Document | None = None
    """The function as a stored document."""
    care: Circuit | None = None
    """Where some outputs do not matter, `form` is true at those too, and this is not."""
    chances: Callable[[int], Fraction] | None = None
    """The probability of each variable."""
    fault_tree: bool = False

    @property
    def links(self) -> Links | None:
        return self.form if isinstance(self.form, Links) else None

    def circuit(self, clock: Clock) -> Circuit:
        """That of a graph is built only for an engine that reads it."""
        return self.form.circuit(clock) if isinstance(self.form, Links) else self.form

    def chance(self, variable: int) -> Fraction:
        if self.chances is None:
            raise InputError("this function has no probabilities; give them with p=, or with_probabilities")
        return self.chances(variable)

    def evaluate(self, mask: int) -> bool:
        return self.form.evaluate(mask)

    def origin(self) -> Document:
        return (
            origin_of(self.written)
            if self.written
            else origin_of_parts(self.links.plain() if self.links else self.form)
        )

    def statement(self, value: bool, at: dict[str, bool] | None = None) -> Document | None:
        where = {} if at is None else {"at": at}
        return self.written and {"model": self.written, **where, "claim": {"kind": "value", "value": value}}


class MonotoneGame(SimpleGame):
    """A coalition wins when a monotone function is true with exactly its players on."""

    def __init__(self, players: Iterable[object], body: Body, title: str, caveat: str) -> None:
        super().__init__(players)
        self._body, self._title, self.caveat = body, title, caveat
        self.offers[Circuit] = body.circuit
        if body.links:
            self.offers[Links] = self._links
        self.fault_tree = body.fault_tree

    def chance(self, player: int) -> Fraction:
        return self._body.chance(player)

    def _links(self, clock: Clock) -> Links | None:
        return self._body.links

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self._body.evaluate(mask)

    def origin(self) -> Document:
        return self._body.origin()

    def statement(self) -> Document | None:
        return self._body.statement(True)

    def describe(self) -> str:
        return self._title


class ValueClaim(Claim):
    """The function has this value. Each player is a literal, and a coalition wins when it forces the value.

    A coalition that holds a literal and its negation has no completion, so it wins; it is never a prime.
    """

    def __init__(
        self,
        players: Iterable[object],
        variables: Sequence[str],
        body: Body,
        literals: Sequence[int],
        value: bool,
        caveat: str,
    ) -> None:
        fixes = [(abs(literal) - 1, int(literal > 0)) for literal in literals]
        super().__init__(players, dict.fromkeys(variables, ("false", "true")), fixes, f"the function is {label(value)}")
        self._body, self._value, self._literals, self.caveat = body, value, literals, caveat
        places = {literal: player for player, literal in enumerate(literals)}
        self.conflicts = tuple((i, places[-x]) for x, i in places.items() if x > 0 and -x in places)
        self.offers[Cube] = self._cube
        self.fault_tree = body.fault_tree and bool(self.conflicts)

    def chance(self, player: int) -> Fraction:
        if not self.conflicts:
            return super().chance(player)
        variable, value = self.fixes[player]
        return self._body.chance(variable) if value else 1 - self._body.chance(variable)

    def _cube(self, clock: Clock) -> Cube:
        circuit = self._body.circuit(clock)
        return Cube(circuit if self._value else circuit.negation(), self._literals, self._body.care)

    def holds(self, point: Point) -> bool:
        return self._body.evaluate(mask_at(point)) == self._value

    def prediction_at(self, point: Point) -> list[str]:
        return [label(self._body.evaluate(mask_at(point)))]

    def value(self, player: int, value: object) -> int | None:
        return TRUTH.get(plain_number(label(value)).lower())

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        if self._body.links:  # monotone, so the worst completion is an extreme one
            fixed = dict(self.fixes[player] for player in members(mask))
            point = tuple(fixed.get(variable, int(not self._value)) for variable in range(len(self.domains)))
            return None if len(fixed) < mask.bit_count() or self.holds(point) else point
        return self._adversary.counterexample([self._literals[player] for player in members(mask)], clock)

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        fixed = {variable: values[0] for variable, values in enumerate(box) if len(values) == 1}
        if self._body.links:
            point = tuple(fixed.get(variable, int(not self._value)) for variable in range(len(box)))
            return None if self.holds(point) else point
        return self._adversary.counterexample([i + 1 if value else -i - 1 for i, value in fixed.items()], clock)

    def origin(self) -> Document:
        return self._body.origin()

    def statement(self) -> Document | None:
        at = None if self.conflicts else {name: x > 0 for name, x in zip(self.players, self._literals, strict=True)}
        return self._body.statement(self._value, at)

    @cached_property
    def _adversary(self) -> CircuitAdversary:
        # Whether a cube forces a circuit is coNP-hard, so the game borrows a solver.
        from formalx.oracles.adversary import CircuitAdversary
        from formalx.solvers.sat import Sat

        return CircuitAdversary(self._cube(Clock()).circuit, Sat)
