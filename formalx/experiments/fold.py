"""Everything that is measured on one fold."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier
from formalx.classifiers.preparing import Columns
from formalx.classifiers.scores import mean, set_scores
from formalx.core.clock import Clock
from formalx.core.table import Table
from formalx.domains.boxes import Codes, point_in
from formalx.domains.rows import Rows, table_for
from formalx.errors import DataWarning
from formalx.experiments.claims import Explained, Measurer, Protocol, game_of
from formalx.experiments.estimators import features_of, imported_fit
from formalx.models.credal.counts import Caution
from formalx.models.credal.fitting import fit_table

Measures = dict[str, tuple[float, int]]
"""Metric -> its value, and the number of rows that it is taken over."""


class Fold(NamedTuple):
    scores: Measures
    explained: list[Explained]


class Learner(NamedTuple):
    """A credal structure at one s, or an estimator."""

    name: str
    caution: Caution | None
    estimator: Any = None


def assign_folds(classes: NDArray[np.int32], protocol: Protocol) -> NDArray[np.intp]:
    """Each row's fold. Every class is dealt out evenly, however rare it is."""
    shuffled = np.random.default_rng(protocol.seed).permutation(len(classes))
    folds = np.empty(len(classes), dtype=np.intp)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % protocol.folds
    return folds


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


def _fitted(
    table: Table, target: str, learner: Learner, how: Columns, testing: NDArray[np.bool_]
) -> tuple[Classifier, Classifier, Codes, NDArray[np.intp]]:
    """The model, its precise version, the test rows, and their true classes, with -1 for one that it never saw.

    Naive Bayes here is the same fit at s = 0, which lies inside the credal one.
    """
    column = table.columns[table.names.index(target)]
    if learner.caution is None:
        x, (seen, y) = features_of(table, target), np.unique(column.codes[~testing], return_inverse=True)
        precise = model = imported_fit(learner.name, learner.estimator, x[~testing], y)
        test, classes = table_for(model.schema, x[testing]), [column.labels[code] for code in seen]
    else:
        train, cautions = table.select(~testing), (learner.caution, learner.caution._replace(s=Fraction(0)))
        model, precise = (fit_table(train, target, own, how._replace(structure=learner.name)) for own in cautions)
        test, classes = table.select(testing), [*model.classes]
    truth = np.array([classes.index(y) if y in classes else -1 for y in column.labels])[column.codes[testing]]
    return model, precise, Rows.of(model.schema, test, lenient=True).codes, truth


def run_fold(
    table: Table, target: str, learner: Learner, how: Columns, protocol: Protocol, fold: int, clock: Clock
) -> Fold:
    """The table's `lines` are the numbers of its rows in the data. Every model explains the same rows, but for the
    claim "undecided", which takes the first rows that are so."""
    clock.check()
    testing = assign_folds(table.columns[table.names.index(target)].codes, protocol) == fold
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # said once, for the whole table
        model, precise, codes, truth = _fitted(table, target, learner, how, testing)
    kept, measurer, explained = model.predict_rows(codes, clock), Measurer(protocol, clock), []
    scores = dict(_scores(kept, truth, precise.predict_rows(codes, clock).argmax(axis=1)))
    order, decided = np.random.default_rng([protocol.seed, fold]).permutation(len(truth)), kept.sum(axis=1) == 1
    assert table.lines is not None
    lines = table.lines[testing]
    for claim in protocol.claims:
        rows = (order[~decided[order]] if claim == "undecided" else order)[: protocol.explain].tolist()
        games = ((row, game) for row in rows if (game := game_of(claim, model, point_in(codes, row))))
        for place, (row, game) in enumerate(games):
            right = bool(truth[row] >= 0 and kept[row, truth[row]])
            about = {"row": int(lines[row]), "claim": claim, "decided": bool(decided[row]), "right": right}
            explained.append(about | measurer.measured(game, place < protocol.timed, place < protocol.check))
    clock.check()  # a fold that the run's own deadline cut into must not be saved as finished
    return Fold({name: own for name, own in scores.items() if learner.caution or "bayes" not in name}, explained)
