"""Running the folds of an experiment, and keeping each finished one so that a run can resume."""

from __future__ import annotations

import hashlib
import json
import math
import platform
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

import joblib
import numpy as np
from joblib import Parallel, delayed

from formalx import __version__
from formalx.classifiers.columns import DEFAULT_BINS
from formalx.classifiers.preparing import Columns, cleaned, prepared
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.files import replacing
from formalx.core.table import Table
from formalx.errors import DataWarning, InputError
from formalx.experiments.claims import Explained, Protocol
from formalx.experiments.fold import Fold, Learner, Measures, run_fold
from formalx.models.credal.counts import Caution


@dataclass(frozen=True)
class _Task:
    data: str
    model: str
    s: str
    """It is empty for an estimator."""
    fold: int


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "ortools", "python-sat")}
    return {"formalx": __version__, "python": platform.python_version(), **libraries}


def _ready(given: Table, target: str, how: Columns) -> tuple[Table, Columns]:
    """The table with its labels settled and each row once for each unit of its weight, and how to fit a fold.

    Whether a column is numeric is settled once. Its cut points come from each fold's training rows.
    """
    bins: dict[str, Any] = {f.name: DEFAULT_BINS if f.bins else None for f in prepared(given, target, how).features}
    bins |= {name: choice for key, choice in (how.bins or {}).items() if (name := given.names.spelling(key)) in bins}
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        table, weights, scale = cleaned(replace(given, lines=np.arange(1, given.size + 1)), target, how)
    if weights is not None:
        if scale != 1 or weights.sum() > limits.EXPERIMENT_ROWS:
            raise InputError(
                f"folds are made of whole rows, so the weights of {given.source} must be whole numbers "
                f"that add up to {limits.EXPERIMENT_ROWS:,} at most"
            )
        table = table.select(np.repeat(np.arange(table.size), weights.astype(np.intp)))
    return table, Columns(bins=bins, case="keep", keep=how.keep)


def _finished(task: _Task, *arguments: Any) -> tuple[_Task, Fold]:
    return task, run_fold(*arguments)


def _means(explained: Sequence[Explained]) -> Measures:
    """Rows that are not decided have metrics of their own. A search that ran out of time counts only as a timeout."""
    found = defaultdict[str, list[float]](list)
    for record in explained:
        claim = record["claim"]
        apart = "" if record["decided"] or claim == "undecided" else "_undecided"
        found[f"timeouts_{claim}"].append(record["seconds_auto"] == math.inf)
        for key in "size", "count":
            found[f"{key}_{claim}{apart}"] += [] if record.get(key) is None else [record[key]]
        for key in (key for key in record if key.startswith(("seconds", "listing")) and record[key] < math.inf):
            found[key + f"_{claim}" * (claim != "prediction") + apart].append(record[key])
        for key in record.keys() & {"verified", "disagreed"}:
            found[key].append(record[key])
    return {name: (fmean(values), len(values)) for name, values in sorted(found.items()) if values}


class Experiment:
    """A finished fold is reused only if the data, the model, the settings and the versions are all the same."""

    def __init__(
        self,
        tables: Mapping[str, Table],
        target: str,
        cautions: Mapping[str, Caution],
        how: Columns,
        structures: Sequence[str],
        estimators: Mapping[str, Any],
        protocol: Protocol,
        folder: Path | None,
    ) -> None:
        self.target, self.cautions, self.protocol, self.folder = target, cautions, protocol, folder
        self.tables = {name: _ready(given, target, how) for name, given in tables.items()}
        self._learners = {(name, s): Learner(name, caution) for name in structures for s, caution in cautions.items()}
        self._learners |= {(name, ""): Learner(name, None, estimator) for name, estimator in estimators.items()}
        self._structures = structures
        for table, _ in self.tables.values():
            if table.size < protocol.folds:
                raise InputError(
                    f"{table.source} has {table.size} rows with a class, too few for {protocol.folds} folds"
                )
        self._contents = {name: replace(table, file_digest=None).digest() for name, (table, _) in self.tables.items()}
        regularised = {key: value for key, value in next(iter(cautions.values())).settings().items() if key != "s"}
        options = json.dumps(
            {key: value for key, value in how._replace(structure="")._asdict().items() if value}, default=str
        )
        self.constants = {"target": target, **{key: float(Fraction(x)) for key, x in regularised.items()}}
        self.constants |= {**asdict(protocol), "claims": " ".join(protocol.claims), "options": options, **versions()}
        self.tasks = [
            _Task(name, *key, fold) for name in tables for key in self._learners for fold in range(protocol.folds)
        ]
        self.digests = {self.dataset(task): tables[task.data].digest() for task in self.tasks if not task.fold}
        self.results: dict[_Task, Fold] = {}
        for task in self.tasks if folder else ():
            with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):  # a damaged fold is done again
                scores, explained = json.loads(self._file(task).read_bytes())
                self.results[task] = Fold(
                    {key: (float(x), int(n)) for key, (x, n) in scores.items()}, [*map(dict, explained)]
                )

    def dataset(self, task: _Task) -> str:
        """What tables call the data. Where there are several models, it names the model too."""
        return task.data if task.s and len(self._structures) == 1 else f"{task.data} ({task.model})"

    def _file(self, task: _Task) -> Path:
        estimator, lines = self._learners[task.model, task.s].estimator, self.tables[task.data][0].lines
        key = json.dumps(
            [self._contents[task.data], task.model, task.s, task.fold, self.constants, joblib.hash((estimator, lines))]
        )
        return Path(self.folder or "", f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json")

    def run(self, clock: Clock, jobs: int | None) -> Iterator[int]:
        """Do the folds that are not finished yet. Yields how many are."""
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
        calls = [
            delayed(_finished)(task, table, self.target, learner, how, self.protocol, task.fold, clock)
            for task in self.tasks
            if task not in self.results
            for (table, how), learner in [(self.tables[task.data], self._learners[task.model, task.s])]
        ]
        for task, fold in Parallel(jobs or 1, return_as="generator_unordered", batch_size=1)(calls):
            if self.folder:
                with replacing(self._file(task)) as file:
                    json.dump(fold, file)
            self.results[task] = fold
            yield len(self.results)

    def _finished_folds(self) -> Iterator[tuple[_Task, Fold]]:
        return ((task, self.results[task]) for task in self.tasks if task in self.results)

    def explained(self) -> list[Explained]:
        """One record for each explained row and claim."""
        return [
            {"dataset": self.dataset(t), "data": t.data, "model": t.model, "s": t.s, "fold": t.fold + 1} | record
            for t, fold in self._finished_folds()
            for record in fold.explained
        ]

    def rows(self) -> list[dict[str, Any]]:
        """One row per data set, s, fold and metric. `n` is how many test rows the value is taken over."""
        return [
            {
                "dataset": self.dataset(t),
                "structure": t.model,
                "s": t.s,
                "fold": t.fold + 1,
                "metric": metric,
                "value": value,
                "n": n,
                "data": self.digests[self.dataset(t)],
                **self.constants,
            }
            for t, fold in self._finished_folds()
            for metric, (value, n) in (fold.scores | _means(fold.explained)).items()
            if n
        ]
