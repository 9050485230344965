"""A seeded campaign of random cases, in which a case that fails is made small."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.lazy import imported
from formalx.errors import ClaimError, DataWarning, InputError
from formalx.formats.case import read_case
from formalx.models.catalogue import CASES
from formalx.verifier.cases import random_case
from formalx.verifier.report import Level, Report
from formalx.verifier.verification import Verification


def _without(mapping: Document, key: str) -> Document:
    return {name: value for name, value in mapping.items() if name != key}


def _but(items: list[Any], place: int) -> list[Any]:
    return items[:place] + items[place + 1 :]


def _smaller_models(case: Document) -> Iterator[Document]:
    yield from (_without(case, key) for key in ("fixed", "allowed", "ranges", "reach", "given") if key in case)
    for place in range(len(case.get("over", ()))):
        yield case | {"over": _but(case["over"], place)}
    module = next(kind.module for kind in CASES if kind.format == case["model"]["format"])
    for model, x in imported(f"{module}:smaller")(case["model"], case["at"]):
        yield case | {"model": model, "at": x}


def _smaller_votes(case: Document) -> Iterator[Document]:
    body = case["voting"]
    for rule in body["rules"] if len(body["rules"]) > 1 else ():
        yield case | {"voting": _without(body, "any_of") | {"rules": [rule]}}
    for place, name in enumerate(body["players"]):
        for joins in (0, 1):
            rules = [
                {"weights": _but(rule["weights"], place), "quota": rule["quota"] - joins * rule["weights"][place]}
                for rule in body["rules"]
            ]
            yield _forgetting(case, name) | {"voting": body | {"players": _but(body["players"], place), "rules": rules}}


def _smaller_formulas(case: Document) -> Iterator[Document]:
    for place, name in enumerate(case["variables"]):
        for constant in "01":
            formula = re.sub(rf"\b{name}\b", constant, case["formula"])
            yield _forgetting(case, name) | {"formula": formula, "variables": _but(case["variables"], place)}


def _smaller_graphs(case: Document) -> Iterator[Document]:
    return (case | {"edges": _without(case["edges"], name)} for name in case["edges"])


def _forgetting(case: Document, name: str) -> Document:
    return case | {"at": _without(case["at"], name)} if "at" in case else case


def shrink(case: Document, fails: Callable[[Document], bool]) -> Document:
    """Take away features, classes, players and rules for as long as the case still fails."""
    ways = {"model": _smaller_models, "voting": _smaller_votes, "edges": _smaller_graphs, "formula": _smaller_formulas}
    smaller = next(way for key, way in ways.items() if key in case)
    if case.get("dual") and fails(primal := case | {"dual": False}):
        case = primal
    while (found := next(filter(fails, smaller(case)), None)) is not None:
        case = found
    return case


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
