"""Sufficient values of a game of any width, from its Möbius transform m.

In the subgame on S, a player's Shapley value is the sum of m(T) / |T| over the terms T that hold it and lie inside S.
Its Banzhaf value has m(T) / 2^(|T| - 1). So its sufficient value is the maximum of a polynomial in the other players.
For a 2-additive game that polynomial is linear, and the maximum is a closed form. Otherwise it is a small MILP.
"""

from __future__ import annotations

from fractions import Fraction

from formalx.core.clock import Clock
from formalx.core.exact import integers
from formalx.core.progress import progress_bar
from formalx.errors import Timeout, Unsupported
from formalx.games.masks import mask_of, members
from formalx.games.peaks import Peak, Weights, by_table, gains_of, players_in, settled
from formalx.games.players import Players
from formalx.games.terms import SHARES, Terms
from formalx.solvers import backend_named
from formalx.solvers.least import least
from formalx.solvers.program import Program
from formalx.values.attribution import Attribution

ENGINES = ("auto", "closed", "milp", "scip")

_TABULATED = {True: 17, False: 13}
"""A part of up to so many players is quicker by a table than by a solver, if its sums fit machine integers or not."""


def _by_solver(weights: Weights, solver: str, clock: Clock) -> Peak:
    """It minimises what is forgone and lost. Each member costs a little too, so that the coalition is minimal."""
    program, players = Program(backend_named(solver)(), clock), members(players_in(weights))
    chosen = dict(zip(players, program.variables(len(players)), strict=True))
    costs = [(variable, 1) for variable in chosen.values()]
    for mask, weight in weights.items():
        inside, (counts,) = [chosen[player] for player in members(mask)], program.variables(1)
        for clause in [[-counts, own] for own in inside] if weight > 0 else [[counts, *(-own for own in inside)]]:
            program.clause(clause)
        costs.append((-counts if weight > 0 else counts, abs(weight) * (len(players) + 1)))
    value = least(program, costs)
    coalition = mask_of(player for player in players if value(chosen[player]))
    return Peak(sum(weight for mask, weight in weights.items() if not mask & ~coalition), coalition)


class Sigma:
    def __init__(self, game: Players, terms: Terms, base: str, engine: str, clock: Clock) -> None:
        self._game, self._engine, self._clock, mobius = game, engine, clock, terms.mobius(clock)
        sizes = [*{mask.bit_count() for mask in mobius if mask}]
        shares, unit = integers([SHARES[base](size - 1, 0) for size in sizes])
        share, self._scale = dict(zip(sizes, shares, strict=True)), unit * terms.scale
        weights = {mask: number * share[mask.bit_count()] for mask, number in mobius.items() if mask}
        self._gains = gains_of(weights, len(game.players))

    def _peak(self, weights: Weights) -> Peak:
        if self._engine not in ("auto", "closed"):
            others = {mask: weight for mask, weight in weights.items() if mask}
            return Peak(weights.get(0, 0), 0).beside(_by_solver(others, self._engine, self._clock))
        peak, hard = settled(weights)
        if hard and self._engine == "closed":
            raise Unsupported(
                "the closed engine does not settle terms of three or more players with mixed signs; use milp"
            )
        for part in hard:
            is_small = players_in(part).bit_count() <= _TABULATED[sum(map(abs, part.values())) < 2**60]
            peak = peak.beside(by_table(part) if is_small else _by_solver(part, "milp", self._clock))
        return peak

    def of(self, player: int) -> tuple[Fraction, frozenset[str]]:
        """A player's sufficient value, and a minimal coalition that attains it."""
        self._clock.check()
        value, others = self._peak(self._gains[player])
        return Fraction(value, self._scale), self._game.coalition(others | 1 << player)

    def everyone(self) -> Attribution:
        """Players of few terms come first. Out of time, any other has its worth alone, and at most all its gains."""
        players, found = self._game.players, dict[int, tuple[Fraction, frozenset[str]]]()
        try:
            with progress_bar() as show:
                for player in sorted(range(len(players)), key=lambda player: len(self._gains[player])):
                    found[player] = self.of(player)
                    show("players", len(found), len(players))
        except Timeout as late:
            lows = (own.get(0, 0) for own in self._gains)
            highs = (sum(weight for mask, weight in own.items() if weight > 0 or not mask) for own in self._gains)
            late.best, late.bound = (
                Attribution(
                    players, (found[i][0] if i in found else Fraction(end, self._scale) for i, end in enumerate(ends))
                )
                for ends in (lows, highs)
            )
            raise
        ordered = [found[player] for player in range(len(players))]
        return Attribution(players, (value for value, _ in ordered), (coalition for _, coalition in ordered))
