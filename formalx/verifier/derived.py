"""An engine's other answers, checked against what a confirmed list of primes implies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import comb
from random import Random

import numpy as np

from formalx.classifiers import margins
from formalx.core.clock import Clock
from formalx.engines import start
from formalx.engines.base import Engine, Family, Objective, Settings
from formalx.errors import Timeout, Unsupported
from formalx.games import subsets
from formalx.games.claims import Claim
from formalx.games.masks import members, unpack
from formalx.verifier.report import Outcome, Report
from formalx.verifier.robustness import wrong_critical_values

_RELISTED = 2_000
"""Queries that a solver answers by listing again are checked only on lists up to this long."""
_POWERED = 16


def _best(primes: Sequence[int], objective: Objective) -> int | None:
    return min(map(objective.cost, filter(objective.allows, primes)), default=None)


def _meets(prime: int | None, objective: Objective, primes: Sequence[int]) -> bool:
    if prime is None:
        return _best(primes, objective) is None
    return prime in primes and objective.allows(prime) and objective.cost(prime) == _best(primes, objective)


def _objectives(width: int, seed: int) -> Iterator[Objective]:
    random = Random(seed)
    if width:
        yield Objective(without=1 << random.randrange(width))
        base = random.choice([0, 10**15])  # huge costs that differ by little need exact arithmetic
        costs = tuple(base + random.randint(1, 4) for _ in range(width))
        yield Objective(costs, containing=random.choice([None, random.randrange(width)]))


def _powers(engine: Engine, primes: Sequence[int]) -> Iterator[tuple[str, list[Fraction]]]:
    """By the definitions, from the sizes of the coalitions that each player turns."""
    count, marked = engine.width, np.zeros(1 << engine.width, dtype=bool)
    marked[[*primes]] = True
    winning, sizes = subsets.max_over_subsets(marked), subsets.sizes(count)
    turned = [
        np.bincount(subsets.halves(sizes, i)[0][np.less(*subsets.halves(winning, i))]).tolist() for i in range(count)
    ]
    yield "banzhaf", [Fraction(2 * sum(own), 2**count) for own in turned]
    yield (
        "shapley",
        [sum((Fraction(n, count * comb(count - 1, k)) for k, n in enumerate(own)), Fraction()) for own in turned],
    )


def _wrong_answers(engine: Engine, primes: Sequence[int]) -> Iterator[str]:
    """The names of the queries that the engine gets wrong. Those that it refuses are passed over."""
    players = range(engine.width)
    held = [sum(prime >> player & 1 for prime in primes) for player in players]
    checks: dict[str, Callable[[], bool]] = {
        "costs, without or containing": lambda: all(
            _meets(engine.smallest(objective), objective, primes)
            for objective in _objectives(engine.width, sum(primes))
        )
    }
    if not engine.game.conflicts:
        checks["veto players"] = lambda: engine.vetoes() == [i for i in players if primes and held[i] == len(primes)]
        checks["null players"] = lambda: engine.nulls({}) == [i for i in players if not held[i]]
        checks["sigma01"] = lambda: all(
            _meets(prime, Objective(containing=player), primes) for player, prime in enumerate(engine.least_primes({}))
        )
        checks["easy primes"] = lambda: all(
            _meets(prime, Objective(containing=player), primes) for player, prime in engine.easy_primes().items()
        )
        if engine.width <= _POWERED:
            checks["power"] = lambda: all(engine.power(index) in (None, own) for index, own in _powers(engine, primes))
    with suppress(Unsupported):
        checks |= _of_the_family(engine, primes, held)
    for name, check in checks.items():
        try:
            if not check():
                yield name
        except Unsupported:
            continue


def _of_the_family(engine: Engine, primes: Sequence[int], held: list[int]) -> dict[str, Callable[[], bool]]:
    players, checks = range(engine.width), dict[str, Callable[[], bool]]()
    if type(engine.primes).count is not Family.count:
        checks["count"] = lambda: engine.primes.count() == len(primes)
        checks["count by size"] = lambda: engine.primes.count_by_size() == Counter(map(int.bit_count, primes))
        checks["bounds"] = lambda: engine.primes.bounds() == (len(primes), len(primes))
        checks["samples"] = lambda: {*engine.primes.sample(20, np.random.default_rng(0))} <= {*primes}
        checks["shares by size"] = lambda: (
            engine.primes.occurrences_by_size()
            == [Counter(prime.bit_count() for prime in primes if prime >> player & 1) for player in players]
        )
        checks["prime shares"] = lambda: engine.primes.occurrences() == (len(primes), held)
    if len(primes) <= _RELISTED:
        checks["order by size"] = lambda: (
            sorted(found := list(engine.primes.masks(True))) == sorted(primes)
            and found == sorted(found, key=int.bit_count)
        )
        most = sorted(map(int.bit_count, primes))[len(primes) // 2] if primes else 0
        checks["a limit on size"] = lambda: (
            sorted(p for b in engine.primes.up_to(most, False) for p in unpack(b))
            == sorted(prime for prime in primes if prime.bit_count() <= most)
        )
    return checks


def _wrong_rows(claim: Claim, primes: Sequence[int], clock: Clock) -> Iterator[str]:
    """The observation as one row of a table that is explained in bulk."""
    model, (kind, classes) = claim.model, claim.assertion
    if kind != "prediction" or claim.constraints.words:
        return
    codes = np.array([claim.x], dtype=np.int64).T
    kept = np.isin(np.arange(len(model.classes)), classes)[None]
    for smallest in False, True:
        together = margins.explained(model, codes, kept & (len(classes) == 1), smallest, clock)
        for _, block in [*together, *margins.by_prediction(model, codes, kept, np.arange(1), smallest, clock)]:
            for found in unpack(block):
                prime = claim.mask(model.features[i] for i in members(found))
                if not (_meets(prime, Objective(), primes) if smallest else prime in primes):
                    yield "a smallest prime" if smallest else "a prime"


def check_queries(
    report: Report, engines: Sequence[Engine], primes: Sequence[int], thorough: bool, clock: Clock
) -> None:
    """Add the result to the report. Running out of time here leaves the verdict as it is.

    If `thorough`, each engine answers once more without its short cuts, and the observation is explained as a row of a
    table. So a small game checks the ways that only wide games and long tables take.
    """
    outcome = Outcome("agreed", "count, shares, order, costs, veto and null players follow from the list")
    report.checks["queries"] = outcome
    try:
        for engine in engines:
            engine.clock.follow(clock)
            wrong = [*_wrong_answers(engine, primes)]
            if thorough and not wrong and engine.has_short_cuts:
                wrong = [*_wrong_answers(start(engine.name, engine.game, clock, Settings(short_cuts=False)), primes)]
            for query in wrong:
                outcome.status = report.engines[engine.name].status = "disagreed"
                report.disagreements.append(f"{engine.name}: its answer on {query} does not follow from the primes")
        if thorough and isinstance(claim := engines[0].game, Claim):
            for query in _wrong_rows(claim, primes, clock):
                report.disagree("queries", f"what a table's row gets is not {query}")
            for query in wrong_critical_values(claim, primes, clock):
                report.disagree("queries", f"{query} is not that of the definition")
    except Timeout:
        if outcome.status == "agreed":
            report.checks["queries"] = Outcome("out of time", "not every other query was compared with the list")
