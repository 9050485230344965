"""Sufficient values of a game of any width, from its Möbius transform m.

In the subgame on S, a player's Shapley value is the sum of m(T) / |T| over the terms T that hold it and lie inside S.
Its Banzhaf value has m(T) / 2^(|T| - 1). So its sufficient value is the maximum of a polynomial in the other players.
For a 2-additive game that polynomial is linear, and the maximum is a closed form. Otherwise a table, branch and
bound or a MILP finds it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from formalx.core.clock import Budget, Clock, Work
from formalx.core.exact import integers
from formalx.core.progress import progress_bar
from formalx.errors import OverBudget, Timeout, Unsupported
from formalx.games.masks import mask_of, members
from formalx.games.peaks import Bounds, Peak, Weights, by_table, gains_of, players_in, settled, split, value_at
from formalx.games.players import Players
from formalx.games.terms import SHARES, Terms
from formalx.solvers import backend_named
from formalx.solvers.least import least
from formalx.solvers.program import Program
from formalx.values.attribution import Attribution

ENGINES = ("auto", "branch", "closed", "milp", "scip")

_TABULATED = {True: 17, False: 13}
"""A part of up to so many players is quicker by a table than by a search, if its sums fit machine integers or not."""

_DENSE = 8
"""With so many terms for each player, the closed form settles too little to be worth trying."""

_TERMS_IN_A_SLICE, _SOLVER_TIME = 20, 0.0005
"""The solver reads about so many terms while the search does a slice of work. It gets this much time for each."""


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
    return Peak(value_at(weights, coalition), coalition)


def _in_turns(part: Weights, clock: Clock) -> Iterator[Bounds]:
    """Branch and bound is far quicker on terms that overlap much, and the solver on a few terms of many players. So the
    solver gets a turn whenever the search's work has grown fourfold."""
    from formalx.values.branching import Search

    try:
        search, turn = Search(part, clock), len(part) // _TERMS_IN_A_SLICE + 1
    except Unsupported:
        yield Bounds(peak := _by_solver(part, "milp", clock), peak.value)
        return
    for slices, bounds in enumerate(search.narrowing()):
        yield bounds
        if slices == turn and bounds.best.value < bounds.most:
            turn *= 4
            with suppress(OverBudget):
                with clock.limited(Budget(slices * _SOLVER_TIME, Work.DETERMINISTIC_TIME)):
                    peak = _by_solver(part, "milp", clock)
                yield Bounds(peak, peak.value)
                return


def _all_gains(weights: Weights) -> int:
    return sum(weight for mask, weight in weights.items() if weight > 0 or not mask)


class Sigma:
    def __init__(self, game: Players, terms: Terms, base: str, engine: str, clock: Clock) -> None:
        self._game, self._engine, self._clock, mobius = game, engine, clock, terms.mobius(clock)
        sizes = [*{mask.bit_count() for mask in mobius if mask}]
        shares, unit = integers([SHARES[base](size - 1, 0) for size in sizes])
        share, self._scale = dict(zip(sizes, shares, strict=True)), unit * terms.scale
        weights = {mask: number * share[mask.bit_count()] for mask, number in mobius.items() if mask}
        self._gains = gains_of(weights, len(game.players))

    def _of_part(self, part: Weights) -> Iterator[Bounds]:
        if self._engine == "branch":
            from formalx.values.branching import Search

            yield from Search(part, self._clock).narrowing()
        elif self._engine == "closed":
            raise Unsupported(
                "the closed engine does not settle terms of three or more players with mixed signs; use milp"
            )
        elif self._engine != "auto":
            yield Bounds(peak := _by_solver(part, self._engine, self._clock), peak.value)
        elif players_in(part).bit_count() <= _TABULATED[sum(map(abs, part.values())) < 2**60]:
            yield Bounds(peak := by_table(part), peak.value)
        else:
            yield from _in_turns(part, self._clock)

    def _narrowing(self, player: int) -> Iterator[Bounds]:
        """Ever closer bounds on a player's value. The last has a minimal coalition of the others that attains it."""
        self._clock.check()
        weights = self._gains[player]
        if self._engine not in ("auto", "closed"):
            others = {mask: weight for mask, weight in weights.items() if mask}
            done, hard = Peak(weights.get(0, 0), 0), [others] if others else []
        elif self._engine == "auto" and len(weights) > _DENSE * players_in(weights).bit_count():
            done, hard = split(weights)
        else:
            done, hard = settled(weights)
        while hard:
            for best, most in self._of_part(hard.pop()):
                if best.value < most:
                    yield Bounds(done.beside(best), done.value + most + sum(map(_all_gains, hard)))
            done = done.beside(best)
        yield Bounds(done, done.value)

    def coalition(self, player: int) -> frozenset[str]:
        """A minimal one in which the player attains its sufficient value."""
        *_, found = self._narrowing(player)
        return self._game.coalition(found.best.coalition | 1 << player)

    def everyone(self) -> Attribution:
        """The players take turns, those of few terms first, so that a timeout leaves close bounds on them all."""
        players, found = self._game.players, dict[int, Bounds]()
        order = sorted(range(len(players)), key=lambda player: len(self._gains[player]))
        waiting = deque((player, self._narrowing(player)) for player in order)
        try:
            with progress_bar() as show:
                while waiting:
                    player, narrowing = waiting.popleft()
                    found[player] = bounds = next(narrowing)
                    if bounds.best.value < bounds.most:
                        waiting.append((player, narrowing))
                    show("players", len(players) - len(waiting), len(players))
        except Timeout as late:
            ends = [
                found.get(i) or Bounds(Peak(own.get(0, 0), 0), _all_gains(own)) for i, own in enumerate(self._gains)
            ]
            late.best = Attribution(players, (Fraction(best.value, self._scale) for best, _ in ends))
            late.bound = Attribution(players, (Fraction(most, self._scale) for _, most in ends))
            raise
        peaks = [found[player].best for player in range(len(players))]
        coalitions = (self._game.coalition(peak.coalition | 1 << player) for player, peak in enumerate(peaks))
        return Attribution(players, (Fraction(peak.value, self._scale) for peak in peaks), coalitions)
