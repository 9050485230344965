"""The check that two families of sets are each other's minimal hitting sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

import numpy as np

from formalx import engines
from formalx.core.clock import Clock
from formalx.errors import Timeout
from formalx.games.masks import members, pack
from formalx.games.players import Players
from formalx.games.simple import SimpleGame
from formalx.solvers.program import Program, selected
from formalx.solvers.sat import Sat
from formalx.verifier.report import Outcome, Report


def _not_minimal_hitting(sets: Sequence[int], others: Sequence[int], width: int, clock: Clock) -> int | None:
    """A set that misses one of the others, or has a member that is not alone in hitting any."""
    rows = pack(others, width)
    for mask, words in zip(sets, pack(sets, width), strict=True):
        clock.check()
        shared = rows & words
        sizes = np.bitwise_count(shared).sum(axis=1)
        if not sizes.all() or (np.bitwise_or.reduce(shared[sizes == 1], axis=0) != words).any():
            return mask
    return None


def hitting_flaw(game: Players, primes: Sequence[int], contrasts: Sequence[int], clock: Clock) -> str | None:
    """What is wrong, or None if each family is all the minimal hitting sets of the other."""
    width = len(game.players)
    for sets, others in ((primes, contrasts), (contrasts, primes)):
        if (wrong := _not_minimal_hitting(sets, others, width, clock)) is not None:
            return f"{game.braces(wrong)} is not a minimal hitting set of the other list"
    program = Program(Sat(), clock)
    selectors = program.variables(width)
    for sets, sign in ((primes, -1), (contrasts, 1)):
        for mask in sets:
            clock.check()
            program.clause([sign * selectors[player] for player in members(mask)])
    if (value := program.solve()) is not None:
        return f"{game.braces(selected(value, selectors))} hits every prime of the dual but holds no listed prime"
    return None


def check_duality(report: Report, game: SimpleGame, primes: Sequence[int], limit: int, clock: Clock) -> None:
    """Add the result to the report. Running out of time here leaves the verdict as it is."""
    if game.conflicts:
        return None
    outcome = Outcome("agreed", "primes and contrasts are each other's minimal hitting sets")
    try:
        contrasts = list(islice(engines.start("auto", game.dual(), clock).primes.masks(False), limit + 1))
        if len(contrasts) > limit:
            outcome = Outcome("skipped", f"there are more than {limit:,} contrasts")
        elif flaw := hitting_flaw(game, primes, contrasts, clock):
            return report.disagree("duality", flaw)
    except Timeout:
        outcome = Outcome("out of time", "the primes were not compared with the contrasts")
    report.checks["duality"] = outcome
    return None
