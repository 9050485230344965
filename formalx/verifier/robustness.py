"""The check of critical values of s, from the definition.

The intervals at any s are worked out here from the stored counts, and the checker's reading of them says which sets
force the claim.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache

from formalx.classifiers.caution import Robustness
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.games.claims import Claim
from formalx.verifier.proving import Prover, prover_for

_PRIMES = 4
"""The critical s is checked for so many of the primes."""


def _law(counts: Mapping[str, object], s: Fraction, fit: Document) -> Document:
    rows, size = {name: Fraction(str(count)) for name, count in counts.items()}, len(counts)
    spread, share = (Fraction(str(fit.get(key, 0))) for key in ("smoothing", "epsilon"))
    if not (total := sum(rows.values()) + spread + s):
        return dict.fromkeys(rows, f"1/{size}")
    return {
        name: [str((1 - share) * (count + spread / size + unseen) / total + share / size) for unseen in (0, s)]
        for name, count in rows.items()
    }


def _refitted(stored: Document, s: Fraction) -> Document:
    fit, features = stored["fit"], {}
    for name, table in fit["counts"]["features"].items():
        laws = {y: _law({value: row[y] for value, row in table.items()}, s, fit) for y in stored["prior"]}
        features[name] = {value: {y: laws[y][value] for y in laws} for value in table}
    return stored | {"prior": _law(fit["counts"]["prior"], s, fit), "features": features}


def wrong_critical_values(claim: Claim, primes: Sequence[int], clock: Clock) -> Iterator[str]:
    """For a dominance in a fitted naive model, given all its primes: which of the answers about s are wrong."""
    statement = claim.statement()
    if claim.assertion.kind != "dominates" or not statement or statement["model"]["format"] != "formalx/ncc":
        return
    if "fit" not in statement["model"] or not primes:
        return

    @cache
    def at(s: Fraction) -> Prover:
        return prover_for(statement | {"model": _refitted(statement["model"], s)}, claim.players, clock)

    def is_last(s: float, holder: int, others: Sequence[int]) -> bool:
        """Whether one set forces the claim at s, and none of some sets at a millionth more."""
        if s == math.inf:
            return at(Fraction(10**9)).wins(holder)
        beyond = Fraction(s) * Fraction(1_000_001, 1_000_000) or Fraction(1, 10**300)
        return at(Fraction(s)).wins(holder) and not any(map(at(beyond).wins, others))

    robustness = Robustness(claim, clock)
    for mask in [claim.everyone, *primes[:_PRIMES]]:
        if not is_last(robustness.of(mask).low, mask, [mask]):
            yield f"the critical s of {claim.braces(mask)}"
    for engine in "elimination", "milp":
        prime, s = robustness.most_robust(engine)
        if prime not in primes or not is_last(s, prime, primes):
            yield f"the most robust prime, by the {engine} engine,"
