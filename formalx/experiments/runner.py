"""Running the folds of an experiment, and keeping each finished one so that a run can resume."""

from __future__ import annotations

import hashlib
import json
import platform
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path
from typing import Any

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
from formalx.experiments.fold import Measures, Protocol, run_fold
from formalx.models.credal.counts import Caution


@dataclass(frozen=True)
class _Task:
    dataset: str
    s: str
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
        table, weights, scale = cleaned(given, target, how)
    if weights is not None:
        if scale != 1 or weights.sum() > limits.EXPERIMENT_ROWS:
            raise InputError(
                f"folds are made of whole rows, so the weights of {given.source} must be whole numbers "
                f"that add up to {limits.EXPERIMENT_ROWS:,} at most"
            )
        table = table.select(np.repeat(np.arange(table.size), weights.astype(np.intp)))
    return table, Columns(bins=bins, case="keep", keep=how.keep)


def _finished(task: _Task, *arguments: Any) -> tuple[_Task, Measures]:
    return task, run_fold(*arguments)


class Experiment:
    """A finished fold is reused only if the data, the settings and the versions are all the same."""

    def __init__(
        self,
        tables: Mapping[str, Table],
        target: str,
        cautions: Mapping[str, Caution],
        how: Columns,
        structures: Sequence[str],
        protocol: Protocol,
        folder: Path | None,
    ) -> None:
        self.target, self.cautions, self.protocol, self.folder = target, cautions, protocol, folder
        self.tables, self.digests = dict[str, tuple[Table, Columns]](), dict[str, str]()
        """Where structures are compared, each table is there once for each, with the structure in its name."""
        for name, given in tables.items():
            table, settled = _ready(given, target, how)
            for structure in structures:
                key = f"{name} ({structure})" if len(structures) > 1 else name
                self.tables[key], self.digests[key] = (table, settled._replace(structure=structure)), given.digest()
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
        self.constants |= {**asdict(protocol), "options": options, **versions()}
        self.tasks = [_Task(name, s, fold) for name in self.tables for s in cautions for fold in range(protocol.folds)]
        self.results: dict[_Task, Measures] = {}
        for task in self.tasks if folder else ():
            with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):  # a damaged fold is done again
                stored = json.loads(self._file(task).read_bytes())
                self.results[task] = {metric: (float(value), int(n)) for metric, (value, n) in stored.items()}

    def _file(self, task: _Task) -> Path:
        key = json.dumps(
            [self._contents[task.dataset], self.tables[task.dataset][1].structure, task.s, task.fold, self.constants]
        )
        return Path(self.folder or "", f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json")

    def run(self, clock: Clock, jobs: int | None) -> Iterator[int]:
        """Do the folds that are not finished yet. Yields how many are."""
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
        calls = [
            delayed(_finished)(task, table, self.target, self.cautions[task.s], how, self.protocol, task.fold, clock)
            for task in self.tasks
            if task not in self.results
            for table, how in [self.tables[task.dataset]]
        ]
        for task, measures in Parallel(jobs or 1, return_as="generator_unordered", batch_size=1)(calls):
            if self.folder:
                with replacing(self._file(task)) as file:
                    json.dump(measures, file)
            self.results[task] = measures
            yield len(self.results)

    def rows(self) -> list[dict[str, Any]]:
        """One row per data set, s, fold and metric. `n` is how many test rows the value is taken over."""
        return [
            {
                "dataset": t.dataset,
                "structure": self.tables[t.dataset][1].structure,
                "s": t.s,
                "fold": t.fold + 1,
                "metric": metric,
                "value": value,
                "n": n,
                "data": self.digests[t.dataset],
                **self.constants,
            }
            for t in self.tasks
            for metric, (value, n) in self.results.get(t, {}).items()
            if n
        ]
