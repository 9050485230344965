"""A seeded campaign of random cases, in which a case that fails is made small."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.lazy import imported
from formalx.core.names import several
from formalx.engines.base import Objective
from formalx.errors import ClaimError, DataWarning, InputError, Unsupported
from formalx.formats.case import read_case
from formalx.formats.game import read_game
from formalx.games.simple import SimpleGame
from formalx.models.catalogue import CASES
from formalx.verifier.cases import random_case
from formalx.verifier.certificates import certified
from formalx.verifier.claims import Said, check_claims
from formalx.verifier.proving import Refuted
from formalx.verifier.report import LEVELS, Level
from formalx.verifier.verification import verified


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


def _smaller_polynomials(case: Document) -> Iterator[Document]:
    """The first term, which is the constant, stays."""
    for place, name in enumerate(case["players"] if len(case["players"]) > 1 else ()):
        terms = [term for term in case["terms"] if name not in (*term["coalition"], *term.get("without", ()))]
        yield case | {"players": _but(case["players"], place), "terms": terms}
    for place in range(1, len(case["terms"])):
        yield case | {"terms": _but(case["terms"], place)}


def _forgetting(case: Document, name: str) -> Document:
    return case | {"at": _without(case["at"], name)} if "at" in case else case


_SMALLER = {
    "model": _smaller_models,
    "voting": _smaller_votes,
    "edges": _smaller_graphs,
    "formula": _smaller_formulas,
    "terms": _smaller_polynomials,
}


def shrink(case: Document, fails: Callable[[Document], bool]) -> Document:
    """Take away features, classes, players, rules and terms for as long as the case still fails."""
    smaller = next(way for key, way in _SMALLER.items() if key in case)
    if case.get("dual") and fails(primal := case | {"dual": False}):
        case = primal
    while (found := next(filter(fails, smaller(case)), None)) is not None:
        case = found
    return case


_SCIP_EVERY = 10
"""SCIP takes longer than the other engines together, so it sees one case in this many."""


Judged = tuple[Level, list[str]]
"""How well a case was checked, and what was wrong."""


class Trial(NamedTuple):
    number: int
    engine: str
    level: Level
    disagreements: list[str]
    case: Document | None
    """If engines disagreed, the case shrunk; and if it was not checked in full, the case as it is."""


def _game_of(case: Document) -> SimpleGame:
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # bounds are loose on purpose
        return read_case(case)


def _verified(case: Document, clock: Clock, named: str) -> Judged:
    game = read_game(case) if "terms" in case else _game_of(case)
    try:
        report = verified(game, Clock(clock.remaining), named=named, strict=False, thorough=True)
    except Exception as error:  # a crash is a finding like any other, and deserves a small case
        return "none", [f"an engine crashed: {error!r}"]
    return report.level, report.disagreements


class Algorithm(NamedTuple):
    """A user's own, which gives one set for a game, or for "all" the sets."""

    function: Callable[[SimpleGame], Any]
    what: Said

    def judged(self, case: Document, clock: Clock, engine: str) -> Judged:
        """It gets a game of its own, so that nothing that it does to that game can reach the check."""
        game, own = _game_of(case), _game_of(case)
        try:
            answer = self.function(own)
            sets = [*map(several, answer)] if self.what == "all" else [] if answer is None else [several(answer)]
            sets = [[*names] for names in sets]
        except ClaimError:  # as from `smallest`, it says that there is no prime
            sets = []
        except Exception as error:
            return "none", [f"the algorithm raised {error!r}"]
        try:
            report = check_claims(game, sets, self.what, engine=engine, timeout=clock.remaining)
        except InputError as error:
            return "none", [f"the algorithm's answer is no set of players: {error}"]
        if not report.ok:
            return "none", report.problems
        masks, objective = [game.mask(found.explanation) for found in report.findings], Objective()
        try:
            certified(
                game, masks, self.what == "all" or not masks, objective if self.what == "smallest" else None, clock
            )
        except Refuted as error:
            return "none", [str(error)]
        except Unsupported:
            return "cross-checked", []
        return "certified", []


def trial(
    seed: int, number: int, clock: Clock, engine: str, kinds: Sequence[str] = (), algorithm: Algorithm | None = None
) -> Trial:
    clock.check()
    case, judge = (
        random_case(seed, number, kinds, with_polynomials=not algorithm),
        algorithm.judged if algorithm else _verified,
    )
    named = "scip" if number % _SCIP_EVERY == 0 and engine == "auto" and not algorithm else engine
    level, problems = judge(case, clock, named)
    if not problems and level in LEVELS[:2]:
        return Trial(number, named, level, [], None)
    if not problems:
        clock.check()  # if the campaign's own time ran out, the case is not to blame
        return Trial(number, named, level, [], case)

    def fails(candidate: Document) -> bool:
        """A user's algorithm may be meant for duals only, so its case stays one."""
        with suppress(InputError, ClaimError):
            return not (algorithm and candidate["dual"] != case["dual"]) and bool(judge(candidate, clock, named)[1])
        return False

    small = shrink(case, fails)
    return Trial(number, named, "none", judge(small, Clock(), named)[1] or problems, small)


def trials(
    cases: int,
    seed: int,
    clock: Clock,
    jobs: int | None = None,
    engine: str = "auto",
    kinds: Sequence[str] = (),
    algorithm: Algorithm | None = None,
) -> Iterator[Trial]:
    """Verify so many cases, in order; or judge an algorithm on them."""
    tasks = (delayed(trial)(seed, number, clock, engine, kinds, algorithm) for number in range(1, cases + 1))
    warnings.filterwarnings("ignore", "A worker stopped while")  # joblib replaces one that has loaded the solvers
    yield from Parallel(jobs or 1, return_as="generator")(tasks)
