"""How far a search for a smallest prime has come: while it runs, and once it is cut short."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from formalx.core.clock import Clock
from formalx.core.names import braced
from formalx.core.progress import status
from formalx.engines.base import Engine, Incumbent, Objective
from formalx.errors import Timeout
from formalx.games.masks import members
from formalx.games.simple import SimpleGame

_GRACE = 0.2
"""Seconds for each of the two steps that follow a search that was cut short."""


def in_words(incumbent: Incumbent, objective: Objective, names: Sequence[str], noun: str) -> str:
    measure, best = "cost" if objective.costs or objective.unit != 1 else "size", "none was found"
    if (found := incumbent.best) is not None:
        cost = objective.in_users_terms(objective.cost(found))
        best = f"the best {noun} found is {braced(names[i] for i in members(found))}, of {measure} {cost}"
    bound = f", and none has a {measure} below {objective.in_users_terms(incumbent.bound)}"
    return best + bound if incumbent.bound or found is not None else best


def watched(engine: Engine, objective: Objective) -> int | None:
    """`engine.smallest`, with its incumbent on show while it runs, and in a note on any error that cuts it short."""

    def words() -> str:
        return in_words(engine.incumbent, objective, engine.game.players, "set")

    try:
        with status(words):
            return engine.smallest(objective)
    except (Timeout, KeyboardInterrupt) as stop:
        stop.add_note(words())
        raise


def row_clock(game: SimpleGame, clock: Clock, patience: float | None) -> Clock:
    """The clock for one row's search. It starts once the model is prepared, as the first row would pay for that."""
    if patience is not None:
        game.wins_mask(game.everyone, clock)
    return clock.within(patience)


def salvaged(game: SimpleGame, objective: Objective, engine: Engine | None, timeout: float | None) -> Incumbent:
    """The incumbent of a search that was cut short, with what one more moment can add to it.

    Deletion gives a prime. Contrasts that share no player give a bound, as a winner holds a member of each.
    """
    incumbent, grace = engine.incumbent if engine else Incumbent(), _GRACE if timeout is None else min(_GRACE, timeout)
    with suppress(Timeout):
        allowed = game.everyone & ~objective.without
        if (
            incumbent.best is None
            and not game.conflicts
            and (prime := game.prime_inside(allowed, Clock(grace))) is not None
        ):
            incumbent.offer(prime, objective)
    with suppress(Timeout):
        bound = 0
        for contrast in game.disjoint_contrasts(Clock(grace)):
            bound += min(objective.cost(1 << player) for player in members(contrast))
            incumbent.bound = max(incumbent.bound, bound)
    return incumbent
