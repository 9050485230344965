"""A smallest explanation of the prediction, for every row of a table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from formalx import engines
from formalx.classifiers import lattice, margins
from formalx.classifiers.base import Classifier
from formalx.core.clock import Clock, require_seconds
from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.progress import progress_bar
from formalx.core.signals import sigterm_as_interrupt
from formalx.domains.assumptions import of_rows
from formalx.domains.boxes import GAP, Point, point_in
from formalx.domains.rows import Rows
from formalx.engines.base import Incumbent, Objective, Settings
from formalx.errors import InputError, Timeout
from formalx.games.claims import Claim
from formalx.games.masks import Block, distinct_flags, distinct_rows, unpack
from formalx.games.models import Assertion, Model
from formalx.games.players import Players
from formalx.games.simple import Form
from formalx.queries.incumbent import row_clock, salvaged, watched
from formalx.tables.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

Objects = NDArray[np.object_]
Predicted = tuple[Point, tuple[int, ...]]
Explained = tuple[frozenset[str] | None, bool]
"""A prime, if one was found, and whether its search came to an end."""

_MANY = 200
"""Past so many rows, it pays to load the quickest engine."""

_TASK = 32
"""Rows that a worker takes at a time."""


def objects(items: Sequence[Any]) -> Objects:
    array = np.empty(len(items), dtype=object)
    array[:] = items
    return array


def predictions(labels: Sequence[Any], kept: NDArray[np.bool_]) -> Objects:
    """Rows of flags by class, as frozensets of their labels."""
    flags, inverse = distinct_flags(kept)
    return objects([frozenset(compress(labels, row)) for row in flags.tolist()])[inverse]


class _Search(NamedTuple):
    """All that a worker needs to explain a row."""

    model: Model
    engine: str
    settings: Settings
    smallest: bool
    clock: Clock
    patience: float | None

    def claim(self, row: Predicted) -> Claim:
        return Claim(self.model, row[0], Assertion("prediction", row[1]))

    def explained(self, row: Predicted) -> Explained:
        game, working = self.claim(row), None
        try:
            working = engines.start(self.engine, game, row_clock(game, self.clock, self.patience), self.settings)
            prime = watched(working, Objective()) if self.smallest else working.one()
        except Timeout:
            if self.patience is None or self.clock.remaining == 0:
                raise
            if (incumbent := working.incumbent if working else Incumbent()).best is None:
                incumbent = salvaged(game, Objective(), working, self.patience)
            complete = not self.smallest or incumbent.is_proved(Objective())
            return (None, False) if incumbent.best is None else (game.coalition(incumbent.best), complete)
        assert prime is not None  # the whole observation always forces its own prediction
        return game.coalition(prime), True

    def _together(self, rows: Sequence[Predicted]) -> Iterator[tuple[Predicted, Explained]]:
        """The rows that the model explains in one call for each class."""
        if self.smallest or self.patience is not None or self.engine not in ("auto", "boxes"):
            return
        schema, players = self.model.schema, Players(self.model.schema.features, "feature")
        usual = [(x, ys) for x, ys in rows if not ys[1:] and GAP not in x and schema.box(x) is schema.everything]
        for ys in dict.fromkeys(ys for _, ys in usual):
            xs = [x for x, own in usual if own == ys]
            if (block := self.model.primes_at(xs, ys[0], self.clock)) is not None:
                yield from (
                    ((x, ys), (players.coalition(mask), True)) for x, mask in zip(xs, unpack(block), strict=True)
                )

    def each(self, rows: Sequence[Predicted]) -> Iterator[Explained]:
        found = dict(self._together(rows))
        return (found.get(row) or self.explained(row) for row in rows)

    def task(self, rows: Sequence[Predicted]) -> list[Explained]:
        return [*self.each(rows)]


@dataclass
class TableExplainer:
    """Fills `explanations` in row order, as `run` is consumed."""

    model: Model
    rows: Rows
    engine: str
    clock: Clock
    n_jobs: int | None = None
    smallest: bool = True
    patience: float | None = None

    def __post_init__(self) -> None:
        require_seconds(self.patience, "patience")
        if self.n_jobs == 0:
            raise InputError("n_jobs must be 1 or more, or -1 for one per core")
        self.engine = engines.ENGINES.spelling(self.engine)
        self._kept = self.model.predict_rows(self.rows.codes, self.clock)
        self.predictions = predictions(self.model.classes, self._kept)
        self.explanations: Objects = np.full(len(self.rows), None, dtype=object)
        self._open, self.complete = np.ones((2, len(self.rows)), dtype=bool)

    def _settled(self) -> Iterator[tuple[NDArray[np.intp], Block]]:
        model, codes, auto = self.model, self.rows.codes, self.engine == "auto"
        whole = [*lattice.explained(model, codes, self.clock)] if auto else []
        yield from whole or model.explained_rows(codes, self._kept, self.engine)
        alone = self._kept & (self._open & (self._kept.sum(axis=1) == 1))[:, None]
        if auto and alone.sum() > (_MANY if self.smallest and len(model.classes) > 2 else _TASK):
            yield from margins.explained(model, codes, alone, self.smallest, self.clock)
        if auto and self._open.sum() > _TASK:
            places = np.flatnonzero(self._open)
            yield from margins.by_prediction(model, codes, self._kept, places, self.smallest, self.clock)

    def _in_bulk(self) -> None:
        players = Players(self.model.features)
        for places, block in self._settled():
            distinct, inverse = distinct_rows(block)
            self.explanations[places] = objects([*players.coalitions(distinct)])[inverse]
            self._open[places] = False
            self.clock.check()

    def _solved(self, xs: list[Predicted]) -> Iterator[Explained]:
        (clock := Clock()).follow(self.clock)
        search = _Search(self.model, self.engine, Settings(len(xs) > _MANY), self.smallest, clock, self.patience)
        parts = (xs[i : i + _TASK] for i in range(0, len(xs), _TASK))
        if self.n_jobs in (None, 1) or not xs:
            yield from chain.from_iterable(map(search.each, parts))
            return
        from joblib import Parallel, delayed

        # The box search lets go of Python's lock, and each process would have to prepare the trees again.
        threads = search.claim(xs[0]).form is Form.TREES and self.engine in ("auto", "boxes")
        workers = Parallel(self.n_jobs, return_as="generator", prefer="threads" if threads else "processes")
        try:
            for found in workers(map(delayed(search.task), parts)):
                yield from found
        finally:
            clock.expire()  # a thread cannot be killed, so it must stop by itself

    def _predicted(self, row: int) -> Predicted:
        return point_in(self.rows.codes, row), (*compress(count(), self._kept[row].tolist()),)

    def run(self) -> Iterator[int]:
        """Yields the number of leading rows that are done, as it grows."""
        self._in_bulk()
        places = np.flatnonzero(self._open).tolist()
        keys = [self.rows.codes[:, row].tobytes() for row in places]
        firsts: dict[bytes, int] = {}
        for key, row in zip(keys, places, strict=True):
            firsts.setdefault(key, row)
        solved = self._solved([*map(self._predicted, firsts.values())])
        for key, row in zip(keys, places, strict=True):
            yield row
            same = self.explanations[firsts[key]], self.complete[firsts[key]]
            self.explanations[row], self.complete[row] = next(solved) if firsts[key] == row else same
        next(solved, None)  # lets joblib see the end of its work
        yield len(self.rows)


def _frame(explainer: TableExplainer, index: pd.Index[Any]) -> pd.DataFrame:
    """The first rows, as many as the index has."""
    import pandas as pd

    rows, size = explainer.rows, len(index)
    unknown, found = np.full(len(rows), frozenset(), dtype=object), explainer.explanations[:size]
    for row, cells in rows.unknown.items():
        unknown[row] = frozenset(f"{feature}={value}" for feature, value in cells.items())
    columns: dict[str, Any] = {"prediction": explainer.predictions[:size], "explanation": found}
    if explainer.patience is None:
        columns |= {"size": np.fromiter(map(len, found), dtype=np.int64, count=size), "unknown": unknown[:size]}
    else:
        sizes = pd.array([None if own is None else len(own) for own in found], dtype="Int64")
        columns |= {"size": sizes, "unknown": unknown[:size], "complete": explainer.complete[:size]}
    frame = pd.DataFrame(columns, index=index)
    frame.attrs["assumes"] = of_rows(explainer.model.schema, rows.codes)
    return frame


def explain_rows(
    model: Classifier,
    table: FilePath | pd.DataFrame,
    *,
    smallest: bool = True,
    engine: str = "auto",
    timeout: float | None = None,
    patience: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    missing: Iterable[object] = (),
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """For each row: the `prediction`, a smallest `explanation` of it, and its `size`, as a DataFrame.

    With `smallest=False` it is any prime, which for a large forest is far quicker. `patience` is the seconds for one
    row. A row that runs out gets the best prime found, or None, and is marked in a further column, `complete`. After
    `timeout` seconds in all, the `Timeout` has the finished rows as `.best`.

    `attrs["assumes"]` says what the features range over.

    A value that the model never saw counts as missing, and is named in the column `unknown`. `missing` adds labels
    that mean a missing cell. Progress shows on a terminal unless `progress` says otherwise. The other keywords
    are those of `read_table`. For other claims, proofs and files, see `explain_table`.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> rows = fx.explain_rows(model, "instances/animals.csv")
    >>> list(rows.columns), len(rows)
    (['prediction', 'explanation', 'size', 'unknown'], 100)
    """
    import pandas as pd

    if not isinstance(model, Classifier):
        raise InputError(f"expected a model from fit or load, not {shown(model)}")
    clock, rows = Clock(timeout), Rows.read(model.schema, table, missing, **reading)
    explainer = TableExplainer(model, rows, engine, clock, n_jobs, smallest, patience)
    index, done = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(rows)), 0
    try:
        with sigterm_as_interrupt(), progress_bar(progress) as show:
            for done in explainer.run():
                show("rows", done, len(rows))
    except Timeout as late:
        late.best = _frame(explainer, index[:done])
        raise
    return _frame(explainer, index)
