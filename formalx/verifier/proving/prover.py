"""The certificate of an answer about a statement, or the reason why the answer is wrong.

A prover builds the checker's own game from the stored model, and looks for a proof by steps or, for a Boolean
function, by a diagram. Each attempt has a share of the checker's limit on work, so a proof that is found is one that
the checker has the time to read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from formalx import checker
from formalx.checker import Constraints, Diagram, Document, Function, Game, members
from formalx.core.clock import Clock
from formalx.core.collector import uncollected
from formalx.errors import Unsupported
from formalx.games.masks import Block, mask_of
from formalx.verifier.proving import diagrams
from formalx.verifier.proving.cheapest import Cheapest
from formalx.verifier.proving.kernel import Counterexample, Refuted, TimedMeter, Unlisted
from formalx.verifier.proving.lists import Layout, check_by_diagram
from formalx.verifier.proving.oracle import Hint, Oracle
from formalx.verifier.proving.ranges import check_by_ranges
from formalx.verifier.proving.writing import Writer

P = ParamSpec("P")
T = TypeVar("T")

_MOST_MARKS = 200

_last: list[tuple[Document, checker.Checker]] = []
"""The model that was read last. Holding its document keeps that object's identity from being reused."""


def checker_for(document: Document, meter: checker.Meter | None = None) -> checker.Checker:
    """A model's document is read once for as long as the same object comes back, so it must not be changed."""
    found = next((own for known, own in _last if known is document), None)
    with uncollected():
        _last[:] = [(document, found := found or checker.Checker(document, meter))]
    return found


def prover_for(statement: Document, players: Sequence[str], clock: Clock, hint: Hint | None = None) -> Prover:
    """The prover of a statement's `model`, `at` and `claim`. Bit j of a mask is `players[j]`."""
    meter = TimedMeter(clock)
    with meter.allowing():
        model = checker_for(statement["model"], meter).model
        return Prover(statement, Game(model, statement, meter), players, meter, hint)


def _marking(method: Callable[Concatenate[Prover, P], T]) -> Callable[Concatenate[Prover, P], T]:
    """A search that needs a number which the claim does not list starts again, once the claim lists it."""

    @wraps(method)
    def again(self: Prover, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        while True:
            try:
                return method(self, *arguments, **keywords)
            except Unlisted as needed:
                self.mark(needed.marks)

    return again


class Prover:
    """Any method raises `Unsupported` past the checker's limit on work, and `Timeout` past the deadline."""

    def __init__(
        self, statement: Document, game: Game, players: Sequence[str], meter: TimedMeter, hint: Hint | None
    ) -> None:
        self._statement, self._game, self._meter, self.players = statement, game, meter, tuple(players)
        if not set(game.claim.values) <= set(players) <= set(game.names):
            raise Refuted(f"the players are {checker.braced(players)}, not {checker.braced(game.claim.values)}")
        self._places = [game.players[name] for name in players]
        self._same_bits = self._places == [*range(len(players))]
        self._hint = hint if self._same_bits else None

    def _own(self, mask: int) -> int:
        """A mask in the checker's order of players."""
        return mask if self._same_bits else mask_of(self._places[j] for j in members(mask))

    @cached_property
    def _oracle(self) -> Oracle:
        return Oracle(self._game, self._hint)

    @cached_property
    def _diagram(self) -> Diagram:
        if type(self._game.model) is not Function:
            raise Unsupported("only a Boolean function has a diagram")
        return diagrams.build(self._game)

    @property
    def claim(self) -> checker.Claim:
        """As the checker reads it."""
        return self._game.claim

    def mark(self, marks: Mapping[str, str]) -> None:
        """Have the claim list one more number for each of these features."""
        stated = self._statement["claim"]
        known = stated.get("marks", {})
        if max(map(len, known.values()), default=0) >= _MOST_MARKS:
            raise Unsupported(f"a proof would cut a range at more than {_MOST_MARKS} numbers")
        known = known | {name: [*known.get(name, ()), number] for name, number in marks.items()}
        self._statement = self._statement | {"claim": stated | {"marks": known}}
        with self._meter.allowing():
            self._game = Game(self._game.model, self._statement, self._meter)
        vars(self).pop("_oracle", None)

    def holds(self, point: Mapping[str, Any]) -> bool:
        """Whether the claim holds where each feature has the value of this name. A variable may be a bool."""
        named = {name: str(value).lower() if isinstance(value, bool) else value for name, value in point.items()}
        with self._meter.allowing():
            claim = self._game.claim
            if all(named[name] in values for name, values in claim.values.items()):
                return claim.holds([values.index(named[name]) for name, values in claim.values.items()])
            at = self._statement["at"] | named  # The claim does not list this point, so take it as the observation.
            claim = checker.claim_of(self._game.model, at, self._statement["claim"], self._meter)
            return claim.holds(claim.x)

    @_marking
    def wins(self, mask: int) -> bool:
        """Whether a set wins. One that holds a variable and its negation has no completion, so it does."""
        own = self._own(mask)
        with self._meter.allowing():
            return bool(own & own >> self._game.width) or self._oracle.play(own)[0]

    @_marking
    def counterexample(self, mask: int) -> dict[str, str] | None:
        """A completion of these players at which the claim fails, if there is one."""
        if (own := self._own(mask)) & own >> self._game.width:
            return None
        with self._meter.allowing():
            found = self._oracle.search(own)
        return self._oracle.named(own, found) if isinstance(found, Counterexample) else None

    @_marking
    def flaw(self, mask: int) -> str | None:
        """Why a set is no prime, or None if it is one."""
        try:
            self._proof([self._own(mask)], False, None)
        except Refuted as error:
            return str(error)
        return None

    def count(self) -> int:
        """The number of a function's primes, by the checker's diagram."""
        with self._meter.allowing():
            return self._diagram.counts()[self._diagram.root]

    def _require_claim(self) -> None:
        game = self._game
        with self._meter.allowing():
            if game.observed and not game.claim.holds(game.x):
                raise Refuted(f'the claim "{game.claim.words}" is false at the observation')

    @_marking
    def certificate(
        self,
        primes: Sequence[int],
        *,
        complete: bool = False,
        smallest: bool = False,
        costs: Sequence[int | Fraction] | None = None,
        without: int = 0,
        containing: int | None = None,
        most: int | None = None,
    ) -> Document:
        """The certificate that these are primes, or `Refuted` if the answer is wrong.

        With `smallest`, no prime that avoids the mask `without` and holds the player at the position `containing`
        is cheaper than the first. With those constraints and no primes, the statement is that no prime meets them.
        With `most`, the list is complete only among the primes of at most so many players.
        """
        game, names = self._game, self.players
        if not primes and (without or containing is not None):
            complete, smallest = False, True
        body: Document = {key: self._statement[key] for key in ("at", "claim") if self._statement.get(key) is not None}
        body["primes"] = [[names[j] for j in members(prime)] for prime in primes]
        body |= {"complete": complete and most is None, "smallest": smallest}
        body |= {} if most is None else {"complete_up_to": most}
        if smallest and costs is not None:
            body["costs"] = {name: _written(cost) for name, cost in zip(names, costs, strict=True) if cost != 1}
        if smallest and without:
            body["without"] = [names[j] for j in members(without)]
        if smallest and containing is not None:
            body["containing"] = names[containing]
        own = [*map(self._own, primes)]
        self._require_claim()
        with self._meter.allowing():
            constraints = checker.read_constraints(game, body, own) if smallest else None
        _require_constraints(game, own, constraints)
        body["proof"] = proof = self._proof(own, complete, constraints, most)
        texts = [*proof.get("steps", ()), *(name for prime in body["primes"] for name in prime)]
        if sum(map(len, texts)) + 8 * len(texts) + 8 * game.width * len(proof.get("points", ())) > checker.BYTES * 0.9:
            raise Unsupported("the certificate would be longer than the checker reads")
        return first_line(self._statement["model"]) | body

    def _proof(
        self, primes: list[int], complete: bool, constraints: Constraints | None, most: int | None = None
    ) -> Document:
        game = self._game

        def by_steps() -> Document:
            writer = Writer(self._oracle)
            if most is not None:
                writer.primes(primes)
                Cheapest(writer, Constraints([1] * game.width, most + 1), primes).write()
            elif complete:
                writer.complete(primes)
            else:
                writer.primes(primes)
            if constraints and not complete:
                Cheapest(writer, constraints).write()
            game.meter.spend(len(writer.steps) * (30 + game.width // 8))
            return writer.proof()

        def by_diagram() -> Document:
            diagrams.confirm(self._diagram, primes, complete, constraints, most)
            return {"order": self._diagram.order}

        # Each attempt is a method, and the percentage of the checker's limit on work that it may use.
        attempts: list[tuple[Callable[[], Document], int]] = [(by_steps, 90)]
        if game.care or (not game.plain and (complete or constraints)):
            attempts = [(by_diagram, 90)]
        elif type(game.model) is Function and not (complete and game.sole and most is None):
            if complete:
                attempts = [(by_diagram, 90), (by_steps, 30)]
            else:  # A few steps are quicker to check than a diagram, so try for those briefly first.
                no_search = (
                    len(primes) == 1 and most is None and (game.sole or (game.model.monotone and not constraints))
                )
                attempts = [(by_steps, 30 if no_search else 1), (by_diagram, 90), *attempts]
        for attempt, percent in attempts[:-1]:
            try:
                with self._meter.allowing(percent):
                    return attempt()
            except Unsupported:
                continue
        with self._meter.allowing(attempts[-1][1]):
            return attempts[-1][0]()

    def check_whole(self, blocks: Iterable[Block]) -> tuple[str, int]:
        """Check that a stream is exactly the primes, each once. Gives the name of the method, and their number."""
        self._require_claim()
        layout = Layout(self._game, self._places)
        with self._meter.allowing():
            if self._game.sole is not None:
                return check_by_ranges(layout, self._game.sole, blocks, self._meter.clock)
            if type(self._game.model) is not Function:
                raise Unsupported("only one inequality, or a Boolean function, has a check of a whole long list")
            return check_by_diagram(layout, self._diagram, blocks, self._meter.clock)


def _written(cost: int | Fraction) -> int | str:
    return int(cost) if cost.denominator == 1 else str(cost)


def _require_constraints(game: Game, primes: list[int], constraints: Constraints | None) -> None:
    seen: set[int] = set()
    for prime in primes:
        if prime in seen:
            raise Refuted(f"{game.braced(prime)} is listed twice")
        if constraints and not seen and not constraints.admits(prime):
            raise Refuted(f"{game.braced(prime)} holds a player that it must avoid, or lacks the one that it must hold")
        if constraints and constraints.admits(prime) and constraints.cost(prime) < constraints.below:
            raise Refuted(f"{game.braced(prime)} is listed, and is cheaper than the first")
        seen.add(prime)


def first_line(model: Document) -> Document:
    """The head of a certificate. A table's file has it once, then a line for each row, and then a last line.

    It has the lowest version in which every claim about this kind of model can be stated.
    """
    version = 2 if model.get("format") in ("formalx/additive", "formalx/trees", "formalx/graph") else 1
    return {"format": checker.FORMAT, "version": version, "model": model}


def row_line(row: int, certificate: Document) -> Document:
    return {"row": row} | {key: value for key, value in certificate.items() if key not in first_line({})}


def last_line(certificates: int, whole: bool) -> Document:
    return {"certificates": certificates, "whole": whole}
