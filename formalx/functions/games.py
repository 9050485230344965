"""The games that questions about a Boolean function make."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from formalx.core.clock import Clock
from formalx.core.documents import Document, origin_of, origin_of_parts
from formalx.core.exact import shown
from formalx.core.labels import Gaps, label, plain_number
from formalx.domains.boxes import Box, Point
from formalx.domains.domain import Domain
from formalx.errors import InputError
from formalx.games.circuit import Circuit, Cube
from formalx.games.graphs import Links
from formalx.games.models import Assertion, Compiled, Fixes, Model
from formalx.games.simple import Form, Offers, SimpleGame

if TYPE_CHECKING:
    from collections.abc import Callable

    from formalx.oracles.adversary import CircuitAdversary

TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y"), True) | dict.fromkeys(("0", "false", "f", "no", "n"), False)


def truth(value: object, what: str) -> bool:
    """Read true or false, 1 or 0, yes or no."""
    try:
        return TRUTH[plain_number(label(value)).lower()]
    except KeyError:
        raise InputError(f"{what} must be true or false (or 1 or 0), not {shown(value)}") from None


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
        return origin_of(self.written) if self.written else origin_of_parts(self.form)


class MonotoneGame(SimpleGame):
    """A coalition wins when a monotone function is true with exactly its players on."""

    def __init__(self, players: Iterable[object], body: Body, title: str, caveat: str) -> None:
        super().__init__(players)
        self._body, self._title, self.caveat = body, title, caveat
        self.offers[Circuit] = body.circuit
        if body.links:
            self.offers[Links] = self._links
        self.form, self.fault_tree = Form.GRAPH if body.links else Form.FUNCTION, body.fault_tree

    def chance(self, player: int) -> Fraction:
        return self._body.chance(player)

    def _links(self, clock: Clock) -> Links | None:
        return self._body.links

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        return self._body.evaluate(mask)

    def origin(self) -> Document:
        return self._body.origin()

    def statement(self) -> Document | None:
        return self._body.written and {"model": self._body.written, "claim": {"kind": "value", "value": True}}

    def describe(self) -> str:
        return self._title


class Truth(Domain):
    """The domain of a variable."""

    @property
    def takes_gaps(self) -> bool:
        return False

    def code(self, value: object, gaps: Gaps) -> int:
        return int(truth(value, f"the value of {self.name}"))


class CompiledValue(Compiled):
    """That a function has a value. Whether a cube forces a circuit is coNP-hard, so this borrows a solver."""

    form = Form.LITERALS

    def __init__(self, model: Model, assertion: Assertion, x: Point, body: Body) -> None:
        super().__init__(model, assertion, x)
        self._body, (self._value,) = body, assertion.classes

    def _circuit(self, clock: Clock) -> Circuit:
        circuit = self._body.circuit(clock)
        return circuit if self._value else circuit.negation()

    def _cube(self, fixes: Fixes, clock: Clock) -> Cube:
        return Cube(self._circuit(clock), [i + 1 if value else -i - 1 for i, value in fixes], self._body.care)

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        return {Cube: partial(self._cube, fixes)}

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        fixed = {variable: side.codes[0] for variable, side in enumerate(box) if len(side.codes) == 1}
        if self._body.links:  # monotone, so the worst completion is an extreme one
            point = tuple(fixed.get(variable, 1 - self._value) for variable in range(len(box)))
            return None if self.model.is_true(self.assertion, point) else point
        return self._adversary.counterexample([i + 1 if value else -i - 1 for i, value in fixed.items()], clock)

    @cached_property
    def _adversary(self) -> CircuitAdversary:
        from formalx.oracles.adversary import CircuitAdversary
        from formalx.solvers.sat import Sat

        return CircuitAdversary(self._circuit(Clock()), Sat)
