"""A seeded campaign of random cases."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import NamedTuple

from joblib import Parallel, delayed

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.errors import ClaimError, DataWarning, InputError
from formalx.formats.case import read_case
from formalx.verifier.cases import random_case
from formalx.verifier.report import Level, Report
from formalx.verifier.shrinking import shrink
from formalx.verifier.verification import Verification

_SCIP_EVERY = 10
"""SCIP takes longer than the other engines together, so it sees one case in this many."""


class Trial(NamedTuple):
    number: int
    engine: str
    level: Level
    disagreements: list[str]
    case: Document | None
    """If engines disagreed, the case shrunk."""


def _verified(case: Document, clock: Clock, named: str) -> Report:
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # bounds are loose on purpose
        game = read_case(case)
    try:
        return Verification(game, Clock(clock.remaining), named=named, strict=False, thorough=True).all_primes()
    except Exception as error:  # a crash is a finding like any other, and deserves a small case
        return Report(disagreements=[f"an engine crashed: {error!r}"])


def trial(seed: int, number: int, clock: Clock, engine: str) -> Trial:
    clock.check()
    case = random_case(seed, number)
    named = "scip" if number % _SCIP_EVERY == 0 and engine == "auto" else engine
    report = _verified(case, clock, named)
    if not report.disagreements:
        return Trial(number, named, report.level, [], None)

    def fails(candidate: Document) -> bool:
        try:
            return bool(_verified(candidate, clock, named).disagreements)
        except (InputError, ClaimError):
            return False

    small = shrink(case, fails)
    return Trial(number, named, "none", _verified(small, Clock(), named).disagreements or report.disagreements, small)


def trials(cases: int, seed: int, clock: Clock, jobs: int | None = None, engine: str = "auto") -> Iterator[Trial]:
    """Verify so many cases, in order."""
    tasks = (delayed(trial)(seed, number, clock, engine) for number in range(1, cases + 1))
    warnings.filterwarnings("ignore", "A worker stopped while")  # joblib replaces one that has loaded the solvers
    yield from Parallel(jobs or 1, return_as="generator")(tasks)
