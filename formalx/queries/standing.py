"""How far a search for a smallest prime has come: while it runs, and once it is cut short."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from formalx.core.clock import Clock
from formalx.core.names import braced
from formalx.core.progress import status
from formalx.engines.base import Engine, Standing, Wish
from formalx.errors import Timeout
from formalx.games.masks import members
from formalx.games.simple import SimpleGame

_GRACE = 0.2
"""Seconds for each of the two steps that follow a search that was cut short."""


def in_words(standing: Standing, wish: Wish, names: Sequence[str], noun: str) -> str:
    measure, best = "cost" if wish.costs or wish.unit != 1 else "size", "none was found"
    if (found := standing.best) is not None:
        cost = wish.in_users_terms(wish.cost(found))
        best = f"the best {noun} found is {braced(names[i] for i in members(found))}, of {measure} {cost}"
    return f"{best}, and none has a {measure} below {wish.in_users_terms(standing.bound)}"


def watched(engine: Engine, wish: Wish) -> int | None:
    """`engine.smallest`, with its standing on show while it runs, and in a note on whatever cuts it short."""

    def words() -> str:
        return in_words(engine.standing, wish, engine.game.players, "set")

    try:
        with status(words):
            return engine.smallest(wish)
    except (Timeout, KeyboardInterrupt) as stop:
        stop.add_note(words())
        raise


def salvaged(game: SimpleGame, wish: Wish, engine: Engine | None, timeout: float | None) -> Standing:
    """The standing of a search that was cut short, with what one more moment can add to it.

    Deletion gives a prime. Contrasts that share no player give a bound, as a winner holds a member of each.
    """
    standing, grace = engine.standing if engine else Standing(), _GRACE if timeout is None else min(_GRACE, timeout)
    with suppress(Timeout):
        allowed = game.everyone & ~wish.without
        if (
            standing.best is None
            and not game.conflicts
            and (prime := game.prime_inside(allowed, Clock(grace))) is not None
        ):
            standing.offer(prime, wish)
    with suppress(Timeout):
        clock, taken, bound = Clock(grace), 0, 0
        while contrast := game.contrast_outside(taken, clock):
            taken, bound = taken | contrast, bound + min(wish.cost(1 << player) for player in members(contrast))
            standing.bound = max(standing.bound, bound)
    return standing
