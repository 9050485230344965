"""How much imprecision a decision survives."""

from __future__ import annotations

import math
from fractions import Fraction

from formalx.classifiers.base import Classifier
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.names import braced, several
from formalx.domains.boxes import Point
from formalx.domains.schema import Observation
from formalx.errors import ClaimError, InputError
from formalx.games.claims import Claim

_LEAST = Fraction(1, 2**1000)


def _limit(model: Classifier, x: Point, y: int, rivals: list[int], clock: Clock) -> float:
    """Intervals grow with s, so the claim holds up to some s. In the end the prior alone breaks it."""

    def holds(s: Fraction) -> bool:
        clock.check()
        other = model.at_caution(s)[0]
        return all(other.dominates_at(x, y, rival) for rival in rivals)

    low, high = Fraction(1), Fraction(1)
    while holds(high):
        low, high = high, high * 16
    while not holds(low):
        if low < _LEAST:
            return 0.0
        low, high = low**2 / 16, low
    while high - low > low / 2**21:
        middle = Fraction(math.sqrt(low) * math.sqrt(high) or low)
        if middle == low:
            break
        low, high = (middle, high) if holds(middle) else (low, middle)
    return float(low)


def critical_s_of(claim: object, clock: Clock) -> float:
    model = claim.model if isinstance(claim, Claim) and claim.assertion.kind in ("prediction", "dominates") else None
    if not isinstance(model, Classifier) or not isinstance(claim, Claim):
        raise InputError("the critical s is that of a classifier's prediction, or of a dominance")
    return critical_s(model, claim.at, *_named(claim), timeout=clock.remaining)


def _named(claim: Claim) -> tuple[object, ...]:
    first, *others = (claim.model.classes[y] for y in claim.assertion.classes)
    return (first, others or None) if claim.assertion.kind == "dominates" else ()


def critical_s(
    model: Classifier, x: Observation, prefer: object = None, over: object = None, *, timeout: float | None = None
) -> float:
    """The largest s at which `prefer` still dominates `over`, for a model that formalx fitted.

    With no class named, the claim is that the one predicted class dominates all others. The claim holds at the s that
    is returned, and fails at a millionth more. It is `inf` if the claim holds at every s.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> round(fx.critical_s(model, {"ears": "long", "tail": "short", "hair": "long"}, "dog", "horse"), 1) > 1
    True
    """
    if not isinstance(model, Classifier):
        raise InputError(f"expected a model from fit or load, not {shown(model)}")
    z, names = model.schema.point(x), model.schema.classes
    precise, endless = model.at_caution(Fraction(0))
    if prefer is None and over is not None:
        raise InputError("over needs the class that is preferred to it")
    y, *others = model.predict_at(z) if prefer is None else [names.index(prefer)]
    if others:
        raise ClaimError(f"no one class is predicted, but {braced(sorted(model.predict(x)))}; name one with prefer")
    rivals = [k for k in range(len(names)) if k != y] if over is None else [*map(names.index, several(over))]
    if y in rivals or (over is not None and not rivals):
        raise InputError(f"over must name one or more classes other than {model.classes[y]}")
    (clock := Clock(timeout)).check()
    if not all(precise.dominates_at(z, y, rival) for rival in rivals):
        beaten = braced(model.classes[rival] for rival in rivals)
        raise ClaimError(f"{model.classes[y]} does not dominate {beaten} even at s = 0")
    return math.inf if endless or not rivals else _limit(model, z, y, rivals, clock)
