"""Whether a set of players wins, with a counterexample or the steps that show that there is none.

The oracle picks the strategy for the claim's kind of bound, and has the kernel search the points that agree with the
set. It may first try an engine's guess at a counterexample, which it keeps only if the stored model fails there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from formalx.checker import (
    Beats,
    Claim,
    Clause,
    Dominances,
    Game,
    Gates,
    Knowledge,
    Meter,
    Outscored,
    completed,
    members,
)
from formalx.verifier.proving.clauses import ClauseStrategy
from formalx.verifier.proving.ensembles import EnsembleStrategy
from formalx.verifier.proving.gates import GateStrategy
from formalx.verifier.proving.kernel import Counterexample, Evidence, Strategy
from formalx.verifier.proving.knowledge import KnowledgeStrategy
from formalx.verifier.proving.networks import NetworkStrategy
from formalx.verifier.proving.outscored import OutscoredStrategy

Hint = Callable[[int, bool], Sequence[str] | None]
"""An engine's guess at a counterexample that agrees with some players; if the flag is set, one with few changes.
It only saves time. A guess that there is no counterexample counts for nothing."""

_STRATEGIES: dict[type, type[Strategy]] = {
    Clause: ClauseStrategy,
    Gates: GateStrategy,
    Outscored: OutscoredStrategy,
    Beats: EnsembleStrategy,
    Dominances: NetworkStrategy,
}


def _strategy(claim: Claim, meter: Meter) -> Strategy:
    if not claim.bounds:  # the claim holds everywhere, and there is nothing to decide
        return Strategy(claim, meter)
    if isinstance(bound := claim.bounds[0], Knowledge):
        return KnowledgeStrategy(claim, meter, bound, _strategy)
    return _STRATEGIES[type(bound)](claim, meter)


class Oracle:
    def __init__(self, game: Game, hint: Hint | None = None) -> None:
        self.game, self.strategy = game, _strategy(game.claim, game.meter)
        self._hint = hint if self.strategy.takes_hints else None

    def search(
        self, mask: int, prices: dict[int, int] | None = None, budget: int = 1, few_changes: bool = False
    ) -> Evidence:
        """A counterexample that agrees with a set, or the steps that show that the set forces the claim.

        With prices, the steps cover only changes that cost less than the budget. Some strategies ignore prices, so a
        counterexample may cost more.
        """
        region = self.game.region(mask, prices, budget)
        guess = self._hint and self._hint(region.fixed, few_changes or bool(prices))
        if guess and (point := self.strategy.located(guess)):
            point = completed(region.x, region.fixed, point)
            if not self.game.holds(point):
                return Counterexample(point)
        return self.strategy.search(region)

    def play(self, mask: int) -> tuple[bool, Evidence]:
        """Whether a set wins, and the evidence."""
        found = self.search(self.game.everyone & ~mask if self.game.dual else mask)
        return isinstance(found, Counterexample) == self.game.dual, found

    def shrunk(self, mask: int) -> int:
        """A prime within a winning set, by deletion."""
        for i in members(mask):
            if self.play(mask ^ 1 << i)[0]:
                mask ^= 1 << i
        return mask

    def named(self, mask: int, counterexample: Counterexample) -> dict[str, str]:
        """The name of each feature's value at a counterexample that was found for this set."""
        point = completed(*self.game.fixing(mask), counterexample.point)
        return {name: values[v] for (name, values), v in zip(self.game.claim.values.items(), point, strict=True)}
