"""How much imprecision a decision survives, and each of its explanations.

Intervals grow with s. So a set of features forces a dominance up to some s, its *critical s*, and never after.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from formalx import engines
from formalx.classifiers.base import Classifier
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.names import braced, several
from formalx.domains.schema import Observation
from formalx.engines.base import FEW
from formalx.errors import ClaimError, InputError
from formalx.games.claims import Claim
from formalx.games.models import Assertion
from formalx.games.simple import Form

_LEAST = Fraction(1, 2**1000)


class Bracket(NamedTuple):
    """Something holds at s = `low`, and fails at `high`, which is less than a millionth more."""

    low: float
    high: Fraction


def _bracket(holds: Callable[[Fraction], bool]) -> Bracket:
    """In the end, the prior alone breaks any dominance."""
    low, high = Fraction(1), Fraction(1)
    while holds(high):
        low, high = high, high * 16
    while not holds(low):
        if low < _LEAST:
            return Bracket(0.0, low)
        low, high = low**2 / 16, low
    while high - low > low / 2**21:
        middle = Fraction(math.sqrt(low) * math.sqrt(high) or low)
        if middle == low:
            break
        low, high = (middle, high) if holds(middle) else (low, middle)
    return Bracket(float(low), high)


class Robustness:
    """Of a claim that one class dominates some others, or that it is the prediction."""

    def __init__(self, claim: object, clock: Clock) -> None:
        if not (
            isinstance(claim, Claim)
            and claim.assertion.kind in ("prediction", "dominates")
            and isinstance(model := claim.model, Classifier)
        ):
            raise InputError("the critical s is that of a classifier's prediction, or of a dominance")
        self.claim, self._model, self._clock, (y, *others) = claim, model, clock, claim.assertion.classes
        self._is_endless = model.at_caution(Fraction(0))[1]
        if claim.assertion.kind == "prediction":
            if others:
                raise ClaimError(
                    f"no one class is predicted, but {braced(sorted(claim.classes))}; name one with prefer"
                )
            others = [rival for rival in range(len(model.classes)) if rival != y]
        self._dominance = Assertion("dominates", (y, *others))

    def at(self, s: Fraction) -> Claim:
        """The dominance, in the model as it would be fitted at s."""
        self._clock.check()
        return Claim(self._model.at_caution(s)[0], self.claim.x, self._dominance, self.claim.constraints)

    def of(self, mask: int) -> Bracket:
        """The critical s of a set of players. That of them all is the claim's own."""

        def forces(s: Fraction) -> bool:
            claim = self.at(s)
            return claim.holds(claim.x) if mask == claim.everyone else claim.wins_mask(mask, self._clock)

        if not forces(Fraction(0)):
            winner, *rivals = self.at(Fraction(0)).classes
            false = f"{winner} does not dominate {braced(rivals)}"
            unforced = f"{self.claim.braces(mask)} does not force {winner} to dominate {braced(rivals)}"
            raise ClaimError(f"{false if mask == self.claim.everyone else unforced} even at s = 0")
        endless = self._is_endless or not self._dominance.classes[1:]
        return Bracket(math.inf, Fraction(0)) if endless else _bracket(forces)

    def _finder(self, engine: str) -> tuple[int, Callable[[Claim], int | None]]:
        """A first prime, and a search for one that also wins a harder game.

        A solver is told both things. Any other engine goes on through its list, as the games only get harder.
        """
        claim, clock, engine = self.claim, self._clock, engines.ENGINES.spelling(engine)
        is_wide = engine == "auto" and len(claim.players) > FEW
        if claim.form is Form.NAIVE and (is_wide or engine in ("milp", "sat", "scip")):
            from formalx.engines.encoded.engine import SolverEngine

            solver = SolverEngine("milp" if is_wide else engine, claim, clock)
            first = (engines.start(engine, claim, clock) if is_wide else solver).one()
            assert first is not None
            return first, solver.prime_that_wins
        primes = engines.start(engine, claim, clock).family("stream").masks(False)
        return next(primes), lambda harder: next((prime for prime in primes if harder.wins_mask(prime, clock)), None)

    def most_robust(self, engine: str) -> tuple[int, float]:
        """Each round looks for a prime that still wins where the best so far has just failed."""
        best, find = self._finder(engine)
        while (found := self.of(best)).low < math.inf:
            harder = self.at(found.high)
            if not harder.holds(harder.x) or (better := find(harder)) is None:
                break
            best = better
        return best, found.low


def _asked(model: Classifier, x: Observation, prefer: object, over: object) -> Claim:
    """The claim, which need not be true at the model's own s."""
    if not isinstance(model, Classifier):
        raise InputError(f"expected a model from fit or load, not {shown(model)}")
    if prefer is None:
        return model.why(x, over=over)
    y, names = model.schema.classes.index(prefer), model.schema.classes
    rivals = [k for k in range(len(names)) if k != y] if over is None else [*map(names.index, several(over))]
    if y in rivals or (over is not None and not rivals):
        raise InputError(f"over must name one or more classes other than {model.classes[y]}")
    return Claim(model, model.schema.point(x), Assertion("dominates", (y, *rivals)))


def critical_s(
    model: Classifier,
    x: Observation,
    prefer: object = None,
    over: object = None,
    *,
    features: Iterable[object] | None = None,
    timeout: float | None = None,
) -> float:
    """The largest s at which `prefer` still dominates `over`, or at which some `features` still force that.

    The model must be one that formalx fitted. With no class named, the claim is that the one predicted class dominates
    all others. It holds at the s that is returned, and fails at a millionth more. It is `inf` if it holds at every s.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> x = {"ears": "long", "tail": "short", "hair": "long"}
    >>> 1 < fx.critical_s(model, x, "dog", "horse", features=["ears", "hair"]) < fx.critical_s(model, x, "dog", "horse")
    True
    """
    claim = _asked(model, x, prefer, over)
    return Robustness(claim, Clock(timeout)).of(claim.everyone if features is None else claim.mask(features)).low


def most_robust(
    model: Classifier,
    x: Observation,
    prefer: object = None,
    over: object = None,
    *,
    engine: str = "auto",
    timeout: float | None = None,
) -> tuple[frozenset[str], float]:
    """Of the claim's primes at the model's own s, one whose `critical_s` is greatest; and that s.

    No prime forces the claim at a millionth more.

    >>> model = fx.fit("instances/animals.csv", target="animal", s=2, epsilon=0.05)
    >>> prime, s = fx.most_robust(model, {"ears": "long", "tail": "short", "hair": "long"}, "dog", "horse")
    >>> sorted(prime), s > 2
    (['ears', 'hair'], True)
    """
    if not isinstance(model, Classifier):
        raise InputError(f"expected a model from fit or load, not {shown(model)}")
    prime, s = Robustness(claim := model.why(x, prefer, over), Clock(timeout)).most_robust(engine)
    return claim.coalition(prime), s
