"""Where every change has one price, a cheapest way is a cheapest contrast, which any engine of primes can find."""

from __future__ import annotations

from formalx import engines
from formalx.core.clock import Clock
from formalx.domains.boxes import GAP, Box, Point
from formalx.engines.base import Objective
from formalx.engines.catalogue import method_for
from formalx.errors import Timeout
from formalx.games.claims import Claim, Constraints
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import contrast
from formalx.queries.searches import objective_for
from formalx.recourse.moves import Problem
from formalx.recourse.search import Relaxation, Relaxed


def contrast_game(problem: Problem, box: Box) -> tuple[SimpleGame, Objective]:
    """The game whose cheapest primes are the features that the cheapest ways in a box change."""
    x, every = problem.x, problem.model.schema.everything
    fixed = tuple(i for i, side in enumerate(box) if side.codes == (x[i],) and x[i] != GAP)
    allowed = {i: side for i, side in enumerate(box) if side.codes != (x[i],) and side != every[i]}
    constraints = Constraints(fixed, allowed, problem.claim.constraints.given)
    game = Claim(problem.model, x, problem.claim.assertion, constraints).dual()
    return game, objective_for(game, {name: problem.exact_prices[i] for name, i in _players(game)}, (), None)


def _players(game: SimpleGame) -> list[tuple[str, int]]:
    assert isinstance(game.primal, Claim)
    return [*zip(game.players, game.primal.features, strict=True)]


class Contrasts(Relaxation):
    """Its points meet what is given, so the search only ever fixes features, and each box holds the observation."""

    def __init__(self, problem: Problem, clock: Clock, name: str) -> None:
        super().__init__(problem, clock, name)
        self._asked = name

    def _point(self, game: SimpleGame, mask: int, timeout: float | None) -> Point:
        domains, changes = self.problem.domains, contrast(game, game.names(mask), timeout=timeout).changes
        return tuple(
            domain.labels().index(changes[domain.name]) if domain.name in changes else seen
            for domain, seen in zip(domains, self.problem.x, strict=True)
        )

    def cheapest(self, box: Box, rival: int, budget: float) -> Relaxed | None:
        game, objective = contrast_game(self.problem, box)
        engine = engines.start(self._asked, game, self.clock)
        try:
            mask = engine.smallest(objective)
        except (Timeout, KeyboardInterrupt):
            bound = float(objective.in_users_terms(engine.incumbent.bound))
            self.so_far = Relaxed(bound, self.problem.x)
            raise
        if engine.name != "auto":
            self.name, self.family = engine.name, method_for(engine.name, game).family
        if mask is None:
            return None
        point = self._point(game, mask, self.clock.remaining)
        return Relaxed(self.problem.cost(point), point)
