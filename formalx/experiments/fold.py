"""Everything that is measured on one fold."""

from __future__ import annotations

import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from formalx import engines
from formalx.classifiers.base import Classifier
from formalx.classifiers.preparing import Columns
from formalx.classifiers.scores import mean, set_scores
from formalx.core.clock import Clock
from formalx.core.table import Table
from formalx.domains.boxes import Point, point_in
from formalx.domains.rows import Rows
from formalx.engines.base import Objective
from formalx.errors import DataWarning, Timeout, Unsupported
from formalx.games.claims import Claim
from formalx.games.models import Assertion
from formalx.games.simple import SimpleGame
from formalx.models.credal.counts import Caution
from formalx.models.credal.fitting import fit_table
from formalx.verifier.verification import Verification

TIMED_ENGINES = ("closed", "milp", "sat")

Measures = dict[str, tuple[float, int]]
"""Metric -> its value, and the number of rows that it is taken over."""


@dataclass(frozen=True)
class Protocol:
    folds: int
    seed: int
    explain: int
    """Test rows explained per fold."""
    check: int
    """Of those, how many are also timed on each engine and verified."""
    patience: float
    """Seconds that one search may take."""


def assign_folds(classes: NDArray[np.int32], protocol: Protocol) -> NDArray[np.intp]:
    """Each row's fold. Every class is dealt out evenly, however rare it is."""
    shuffled = np.random.default_rng(protocol.seed).permutation(len(classes))
    folds = np.empty(len(classes), dtype=np.intp)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % protocol.folds
    return folds


class _Sampler:
    def __init__(self, model: Classifier, protocol: Protocol, clock: Clock) -> None:
        self.model, self.protocol, self.clock = model, protocol, clock
        self.found: dict[str, list[float]] = defaultdict(list)

    def _patience(self) -> Clock:
        self.clock.check()
        return self.clock.within(self.protocol.patience)

    def size(self, kind: str, game: SimpleGame) -> int | None:
        prime, late = None, True
        with suppress(Timeout):
            prime, late = engines.start("auto", game, self._patience()).smallest(Objective()), False
            self.found[f"size_{kind}"] += [] if prime is None else [prime.bit_count()]
        self.found[f"timeouts_{kind}"].append(late)
        return prime

    def doubt(self, x: Point) -> None:
        for one, other in combinations(self.model.predict_at(x), 2):
            if not self.model.dominates_at(x, one, other):
                self.size("undecided", Claim(self.model, x, Assertion("undecided", (one, other))))
                return

    def timed(self, engine: str, game: SimpleGame) -> None:
        with suppress(Unsupported):
            late = True
            with suppress(Timeout):
                engines.start(engine, game, self._patience())  # so that no import is timed
                start = time.perf_counter()
                engines.start(engine, game, self._patience()).smallest(Objective())
                self.found[f"seconds_{engine}"].append(time.perf_counter() - start)
                late = False
            self.found[f"timeouts_{engine}"].append(late)

    def check(self, game: SimpleGame, prime: int) -> None:
        for engine in TIMED_ENGINES:
            self.timed(engine, game)
        report = Verification(game, self._patience()).some([prime], Objective())
        self.found["verified"].append(report.ok)
        self.found["disagreed"].append(bool(report.disagreements))


def _scores(
    kept: NDArray[np.bool_], truth: NDArray[np.intp], bayes: NDArray[np.intp]
) -> Iterator[tuple[str, tuple[float, int]]]:
    sizes, right = kept.sum(axis=1), bayes == truth
    one = sizes == 1
    counts = {"single_accuracy": int(one.sum()), "set_accuracy": int((~one).sum())}
    for name, value in set_scores(sizes, (truth >= 0) & kept[np.arange(len(truth)), truth]).items():
        yield name, (value, counts.get(name, len(truth)))
    for name, values in {
        "set_size": sizes[~one],
        "bayes_accuracy": right,
        "bayes_where_decided": right[one],
        "bayes_where_undecided": right[~one],
    }.items():
        yield name, (mean(values), len(values))


def run_fold(
    table: Table, target: str, caution: Caution, how: Columns, protocol: Protocol, fold: int, clock: Clock
) -> Measures:
    """Naive Bayes here is the same fit at s = 0, which lies inside the credal one."""
    clock.check()
    place = table.names.index(target)
    testing = assign_folds(table.columns[place].codes, protocol) == fold
    train, test = table.select(~testing), table.select(testing)
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # said once, for the whole table
        model, bayes = (fit_table(train, target, c, how) for c in (caution, caution._replace(s=Fraction(0))))
        rows, column = Rows.of(model.schema, test, lenient=True), test.columns[place]
    truth = np.array([model.classes.index(y) if y in model.classes else -1 for y in column.labels])[column.codes]
    kept = model.predict_rows(rows.codes, clock)
    measures = dict(_scores(kept, truth, bayes.predict_rows(rows.codes, clock).argmax(axis=1)))
    sampler, order = (
        _Sampler(model, protocol, clock),
        np.random.default_rng([protocol.seed, fold]).permutation(len(rows)),
    )
    for number, row in enumerate(order[: protocol.explain].tolist()):
        game = Claim(model, point_in(rows.codes, row), Assertion("prediction", (*np.flatnonzero(kept[row]).tolist(),)))
        prime = sampler.size("prediction", game)
        sampler.size("contrastive", game.dual())
        if number < protocol.check and prime is not None:
            sampler.check(game, prime)
    for row in order[kept.sum(axis=1)[order] > 1][: protocol.explain].tolist():
        sampler.doubt(point_in(rows.codes, row))
    clock.check()  # a fold that the run's own deadline cut into must not be saved as finished
    return measures | {name: (mean(np.array(values)), len(values)) for name, values in sorted(sampler.found.items())}
