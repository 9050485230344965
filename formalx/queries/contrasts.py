"""What a contrastive explanation amounts to: the changed values, and what then holds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from formalx.core.clock import Clock
from formalx.core.names import braced
from formalx.core.text import fixing
from formalx.errors import ClaimError, InputError
from formalx.games.claims import claim_of
from formalx.games.simple import SimpleGame


@dataclass(frozen=True)
class Contrast:
    changes: dict[str, str]
    """New values that break the claim."""
    prediction: frozenset[str] | None
    """The classes that then remain possible. None for a Boolean function, which just flips."""
    effect: str | None
    """For one pair: "reverses" if the rival then dominates, and otherwise "weakens"."""

    def in_words(self) -> str:
        changes = ", ".join(map(fixing, self.changes, self.changes.values()))
        result = "function flips" if self.prediction is None else f"prediction is {braced(sorted(self.prediction))}"
        return f"with {changes}, the {result}" + (f"; this {self.effect} the claim" if self.effect else "")


def contrast(game: SimpleGame, features: Iterable[object], *, timeout: float | None = None) -> Contrast:
    """A change of these features that breaks the claim of a game, or of the game that it is the dual of.

    The minimal sets for which there is one are the contrastive explanations, the primes of `game.dual()` (Willot,
    Destercke and Belahcene, ISIPTA 2023). For one pair, the change reverses the claim if any change of these
    features does.

    >>> fx.contrast(fx.formula("a & b").why({"a": 1, "b": 1}), ["b"]).changes
    {'b': 'false'}
    """
    if (claim := claim_of(game)) is None:
        raise InputError("a contrast needs the game of a claim about one point, as `why` returns")
    changed, clock = claim.mask(features), Clock(timeout)
    kept = claim.everyone & ~changed
    if (point := claim.counterexample(kept, clock)) is None:
        raise ClaimError(f"no change of {claim.braces(changed)} breaks the claim that {claim.claim}")
    point, prediction, effect = claim.change(kept, point, clock)
    values = claim.named(point)
    return Contrast({name: values[name] for name in claim.names(changed & ~claim.agreeing(point))}, prediction, effect)
