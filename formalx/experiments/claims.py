"""What is measured of an explained row: the size of a smallest prime, the number of primes, and each engine's time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from formalx import engines
from formalx.classifiers.base import Classifier
from formalx.core.clock import Clock
from formalx.core.names import Names
from formalx.domains.boxes import Point
from formalx.engines.base import Engine, Objective
from formalx.errors import Timeout, Unsupported
from formalx.games.claims import Claim
from formalx.games.models import Assertion
from formalx.games.simple import SimpleGame
from formalx.verifier.verification import Verification

CLAIMS = Names(["prediction", "pair", "contrastive", "undecided"], "claim")
TIMED_ENGINES: tuple[str, ...] = ("closed", "milp", "sat")

_LOADING = 5
"""Seconds. A search that takes longer is not done twice, as loading is then a small part of it."""

Explained = dict[str, Any]
"""One claim at one row. A search that ran out of time took infinitely many seconds, and has no result."""


@dataclass(frozen=True)
class Protocol:
    folds: int
    seed: int
    explain: int
    """Test rows explained per fold."""
    check: int
    """Of those, how many are verified."""
    timed: int
    """And how many are timed on each engine."""
    patience: float
    """Seconds that one search may take."""
    claims: tuple[str, ...]
    count: bool


def _pair(model: Classifier, x: Point, predicted: list[int]) -> Assertion | None:
    """A predicted class over its runner-up: of the classes that it dominates, the first that no other of them does."""
    for y in predicted:
        beaten = [
            rival for rival in range(len(model.classes)) if rival not in predicted and model.dominates_at(x, y, rival)
        ]
        for rival in beaten:
            if not any(model.dominates_at(x, z, rival) and not model.dominates_at(x, rival, z) for z in beaten):
                return Assertion("dominates", (y, rival))
    return None


def game_of(claim: str, model: Classifier, x: Point) -> SimpleGame | None:
    """None if the row has no claim of this kind."""
    predicted = model.predict_at(x)
    assertion: Assertion | None = Assertion("prediction", (*predicted,))
    if claim == "pair":
        assertion = _pair(model, x, predicted)
    elif claim == "undecided":
        pairs = (pair for pair in combinations(predicted, 2) if not model.dominates_at(x, *pair))
        assertion = next((Assertion("undecided", pair) for pair in pairs), None)
    game = assertion and Claim(model, x, assertion)
    return game.dual() if game and claim == "contrastive" else game or None


def _smallest(engine: Engine) -> int | None:
    return engine.smallest(Objective())


def _listed(engine: Engine) -> int:
    return sum(map(len, engine.family("stream").blocks(False)))


class Measurer:
    def __init__(self, protocol: Protocol, clock: Clock) -> None:
        self._protocol, self._clock = protocol, clock
        self._warm: set[object] = set()

    def _patience(self) -> Clock:
        self._clock.check()
        return self._clock.within(self._protocol.patience)

    def _timed(self, engine: str, game: SimpleGame, query: Callable[[Engine], int | None]) -> tuple[float, int | None]:
        """The first search of each kind is done twice, so that no import is timed, nor the preparing of the model."""
        assert isinstance(game.primal, Claim)
        key = (
            engine,
            query,
            game is game.primal,
            game.primal.assertion if engine == "auto" else game.primal.assertion.kind,
        )
        is_first, took, found = key not in self._warm, math.inf, None
        self._warm.add(key)
        for clock in (self._patience() for _ in range(1 + is_first)):
            start, took, found = time.perf_counter(), math.inf, None
            with suppress(Timeout):
                found = query(engines.start(engine, game, clock))
                took = time.perf_counter() - start
            if took > _LOADING:
                break
        return took, found

    def measured(self, game: SimpleGame, timed: bool, checked: bool) -> Explained:
        """Engines that give different sizes or numbers have disagreed."""
        seconds, prime = self._timed("auto", game, _smallest)
        record: Explained = {"size": None if prime is None else prime.bit_count(), "seconds_auto": seconds}
        sizes, counts = {record["size"]}, set[int | None]()
        if self._protocol.count:
            record["count"] = None
            with suppress(Timeout, Unsupported):
                record["count"] = engines.start("auto", game, self._patience()).family("count").count()
            counts.add(record["count"])
        for engine in TIMED_ENGINES if timed else ():
            with suppress(Unsupported):
                record[f"seconds_{engine}"], own = self._timed(engine, game, _smallest)
                sizes.add(None if own is None else own.bit_count())
        for engine in ("auto", *TIMED_ENGINES) if timed and self._protocol.count else ():
            with suppress(Unsupported):
                record[f"listing_{engine}"], own = self._timed(engine, game, _listed)
                counts.add(own)
        record["disagreed"] = len(sizes - {None}) > 1 or len(counts - {None}) > 1
        if checked and prime is not None:
            report = Verification(game, self._patience()).some([prime], Objective())
            record |= {"verified": report.ok, "disagreed": record["disagreed"] or bool(report.disagreements)}
        return record
