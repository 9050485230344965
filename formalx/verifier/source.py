"""The model's own word on a coalition. It reads what the user wrote, and nothing that was compiled for the engines."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import islice, product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.games.claims import Claim
from formalx.games.masks import members
from formalx.games.simple import Form, SimpleGame
from formalx.verifier.proving import prover_for


class Source(Protocol):
    def wins(self, mask: int) -> bool: ...

    def counterexample(self, mask: int) -> dict[str, str] | None:
        """For the claim, and not its dual: a completion at which it fails."""

    def holds(self, point: Mapping[str, Any]) -> bool: ...

    def flaw(self, mask: int) -> str | None:
        """Why a coalition is not a prime, or None if it is one."""


def source_of(game: SimpleGame, clock: Clock) -> Source:
    statement = game.statement()
    return _Definition(game, clock) if statement is None else prover_for(statement, game.players, clock)


class _Definition:
    """For a model that the checker cannot read, such as a black box.

    If it offers the engines a description, they do not use the game's own test, so that test can judge them. If it
    offers none they do, and then the model is asked at every point.
    """

    def __init__(self, game: SimpleGame, clock: Clock) -> None:
        self.game, self.clock = game, clock

    @cached_property
    def _failures(self) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The points at which the claim fails, and which players agree with each."""
        claim = self.game.primal
        assert isinstance(claim, Claim)
        remaining = product(*claim.grid())
        found = [np.zeros((0, len(claim.x)), dtype=np.int64)]
        while some := list(islice(remaining, 1 << 14)):
            self.clock.check()
            found.append(np.array(some, dtype=np.int64)[[not holds for holds in claim.holds_at(some)]])
        points = np.concatenate(found)
        return points, points[:, [at for at, _ in claim.fixes]] == [value for _, value in claim.fixes]

    def counterexample(self, mask: int) -> dict[str, str] | None:
        claim = self.game.primal
        assert isinstance(claim, Claim)
        if claim.form is not Form.NONE or claim.points() > limits.FUNCTION_POINTS:
            point = claim.counterexample(mask, self.clock)
            return None if point is None else claim.named(point)
        points, agreeing = self._failures
        completes = agreeing[:, members(mask)].all(axis=1)
        return claim.named(tuple(points[completes.argmax()].tolist())) if completes.any() else None

    def holds(self, point: Mapping[str, Any]) -> bool:
        claim = self.game.primal
        assert isinstance(claim, Claim)
        codes = {i: claim.model.schema.code(i, point[claim.model.features[i]]) for i in claim.features}
        return claim.holds_at([tuple(codes.get(i, seen) for i, seen in enumerate(claim.x))])[0]

    def wins(self, mask: int) -> bool:
        self.clock.check()
        if not isinstance(self.game.primal, Claim):
            return self.game.wins_mask(mask, self.clock)
        if self.game.primal is self.game:
            return self.counterexample(mask) is None
        return self.counterexample(self.game.everyone & ~mask) is not None

    def flaw(self, mask: int) -> str | None:
        if self.game.contradictory(mask):
            return f"{self.game.braces(mask)} holds a literal and its negation"
        if not self.wins(mask):
            return f"{self.game.braces(mask)} is not an implicant"
        spare = next((player for player in members(mask) if self.wins(mask ^ 1 << player)), None)
        return (
            None if spare is None else f"{self.game.braces(mask)} is not minimal, as {self.game.players[spare]} can go"
        )
