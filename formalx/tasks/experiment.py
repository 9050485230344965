"""`experiment`: cross-validation, with its tables and plots."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from formalx.classifiers.columns import Binning, note
from formalx.classifiers.preparing import Columns
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.files import FilePath, keeping_inputs, refuse_input, replacing
from formalx.core.labels import Case, label
from formalx.core.names import several
from formalx.core.progress import progress_bar
from formalx.core.table import Table
from formalx.core.text import aligned
from formalx.errors import InputError, Timeout, Unsupported
from formalx.experiments.fold import Protocol
from formalx.experiments.runner import Experiment
from formalx.models.credal.counts import Caution
from formalx.report.content import Batch, Figure, Records, Section
from formalx.report.pictures import picture
from formalx.report.plots import draw_curves, plot_values
from formalx.report.result import Outputs, Result, deliver, run
from formalx.tables.reading import Reading, as_table

if TYPE_CHECKING:
    from formalx.tasks.observations import Data

_SCORES = {
    "determinacy": "determinacy",
    "single_accuracy": "single acc.",
    "set_accuracy": "set acc.",
    "u65": "u65",
    "u80": "u80",
    "bayes_where_decided": "Bayes, decided",
    "bayes_where_undecided": "Bayes, undecided",
}
_SIZES = {f"size_{kind}": kind for kind in ("prediction", "contrastive", "undecided")}
_TIMES = {f"seconds_{engine}": f"{engine} ms" for engine in ("closed", "milp", "sat")}
_PLOTS = {"scores": ["determinacy", "single_accuracy", "bayes_where_undecided"], "sizes": [*_SIZES]}
_CURVES = {
    "accuracy": ("single_accuracy", "accuracy where one class is given"),
    "determinacy": ("determinacy", "determinacy"),
    "u65": ("u65", "u65"),
    "size": ("size_prediction", "mean size of a smallest explanation"),
}


class Summary(Result):
    """Its rows are tidy: one for each data set, s, fold and metric. `means` are over all test rows."""

    def __init__(self, folds: Experiment) -> None:
        self.settings, self.origin = folds.constants | {"s": [*folds.cautions]}, {"data_sha256": folds.digests}
        self.judges, self.done, self._total, self._constants = True, 0, len(folds.tasks), folds.constants
        self.sums: dict[tuple[str, str], dict[str, list[float]]] = {}
        """By data set and s, and then by metric: its total, and the number of rows."""
        self.means: dict[tuple[str, str], dict[str, float]] = {}

    def extent(self) -> str:
        return f" after {self.done} of {self._total} folds"

    def fields(self) -> Document:
        results = [{"dataset": name, "s": s, **means} for (name, s), means in self.means.items()]
        return {"results": results, "settings": self._constants}

    def shows(self, listing: bool) -> bool:
        return False

    def _cells(self, key: tuple[str, str], metrics: Mapping[str, str], factor: float) -> list[str]:
        return [f"{self.means[key][name] * factor:.1f}" if name in self.means[key] else "-" for name in metrics]

    def scores(self) -> list[list[str]]:
        return [["data set", "s", *_SCORES.values()], *([*key, *self._cells(key, _SCORES, 100)] for key in self.means)]

    def explanations(self) -> list[list[str]]:
        rows = [["data set", "s", *_SIZES.values(), *_TIMES.values(), "verified", "disagreed", "timeouts"]]
        for key, sums in self.sums.items():
            late = sum(total for name, (total, _) in sums.items() if name.startswith("timeouts"))
            (verified, checked), (disagreed, _) = (sums.get(name, [0, 0]) for name in ("verified", "disagreed"))
            checks = [f"{verified:.0f} of {checked}", f"{disagreed:.0f}", f"{late:.0f}"]
            rows.append([*key, *self._cells(key, _SIZES, 1), *self._cells(key, _TIMES, 1000), *checks])
        return rows

    def closing(self) -> list[str]:
        sizes = ["", "Smallest explanations (mean size, time):", aligned(self.explanations())]
        return ["Scores (%):", aligned(self.scores()), *sizes, *super().closing()]

    def figure(self, plot: str) -> Figure:
        if plot in _CURVES:
            (metric, title), curves = _CURVES[plot], defaultdict[str, dict[str, float]](dict)
            for (name, s), means in self.means.items():
                curves[name] |= {s: means[metric]} if metric in means else {}
            rows = max(10, len(curves)) * (max(map(len, curves.values()), default=0) > 1)
            return Figure(plot, f"Against s: {title}", partial(draw_curves, curves=curves, measure=title), rows)
        titles = _SCORES | _SIZES
        values = {
            titles[m]: {f"{name}, s = {s}": means.get(m, 0) for (name, s), means in self.means.items()}
            for m in _PLOTS[plot]
        }
        return Figure(
            plot, plot.capitalize(), partial(plot_values, values), min(200, 2 * len(self.means) + 1), wide=True
        )

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        scores = [
            "In percent, over all test rows. Determinacy is the share of rows that get one class, and single accuracy "
            "how often that class is right. Set accuracy is how often a larger set holds the true class. u65 and u80 "
            "give partial credit for such sets.",
            "The Bayes columns are naive Bayes' accuracy where the credal classifier decides and where it does not.",
        ]
        sizes = [
            "The mean number of features that force the prediction, that must change to alter it, and that keep two "
            "classes undecided, on a sample of test rows. Times are for one smallest explanation of the prediction. "
            "A search that ran out of time is counted as a timeout and left out of the means."
        ]
        return "Cross-validation of the credal classifier", [
            Section("How often it decides, and how often it is right", scores, self.scores(), [self.figure("scores")]),
            Section("How large the explanations are", sizes, self.explanations(), [self.figure("sizes")]),
            *[Section("Against s", figures=[*map(self.figure, _CURVES)])] * (len(self.settings["s"]) > 1),
        ]


def _work(
    result: Summary, folds: Experiment, clock: Clock, n_jobs: int | None, folder: Path | None, progress: bool | None
) -> Iterator[Batch]:
    try:
        with progress_bar(progress) as show:
            for done in folds.run(clock, n_jobs):
                show("folds", done, len(folds.tasks))
    except (Timeout, KeyboardInterrupt) as error:
        result.stop = "timeout" if isinstance(error, Timeout) else "interrupt"
    rows, result.done = folds.rows(), len(folds.results)
    result.columns = [*rows[0]] if rows else []
    for row in rows:
        total = result.sums.setdefault((row["dataset"], row["s"]), {}).setdefault(row["metric"], [0, 0])
        total[0] += row["value"] * row["n"]
        total[1] += row["n"]
    result.means = {key: {name: total / n for name, (total, n) in sums.items()} for key, sums in result.sums.items()}
    result.disagreed = any(means.get("disagreed") for means in result.means.values())
    if folder:
        deliver(result, iter([Records(result.columns, rows)]), [folder / "results.csv"])
        for plot in *_PLOTS, *_CURVES:
            (folder / f"{plot}.png").unlink(missing_ok=True)
            if result.complete and result.figure(plot).rows:
                with suppress(Unsupported), replacing(folder / f"{plot}.png", binary=True) as file:
                    file.write(picture(result.figure(plot)))
    yield Records(result.columns, rows)


def named_tables(data: Data | Sequence[FilePath] | Mapping[str, Data], **reading: Unpack[Reading]) -> dict[str, Table]:
    if isinstance(data, Mapping):
        return {name: as_table(source, **reading) for name, source in data.items()}
    if not isinstance(data, str | PathLike | Sequence):
        return {"data": as_table(data, **reading)}
    files = [*map(str, several(data))]
    stems = [Path(file).stem for file in files]
    return {stem if stems.count(stem) == 1 else f: as_table(f, **reading) for stem, f in zip(stems, files, strict=True)}


@keeping_inputs()
def experiment(
    data: Data | Sequence[FilePath] | Mapping[str, Data],
    target: object,
    s: object = 1,
    *,
    epsilon: object = None,
    smoothing: object = None,
    weights: object = None,
    structure: str | Iterable[str] = "naive",
    drop: Iterable[object] = (),
    bins: Binning | None = None,
    missing: Iterable[object] = (),
    keep: Iterable[object] = (),
    case: Case = None,
    folds: int = 10,
    seed: int = 0,
    explain: int = 10,
    check: int = 1,
    patience: float = 10,
    folder: FilePath | None = None,
    n_jobs: int | None = None,
    timeout: float | None = None,
    output: Outputs = None,
    progress: bool | None = None,
    **reading: Unpack[Reading],
) -> Summary:
    """What `formalx experiment` does: stratified cross-validation, over data sets and one or more values of s.

    `data` is a table, a list of files, or name -> table. The keywords up to `case` are those of `fit`, but
    `structure` may list several to compare. In each fold,
    `explain` test rows are explained, and `check` of those are timed and verified; one search may take `patience`
    seconds. `folder` keeps the tidy results, the plots and each finished fold, from which a run resumes.

    >>> result = fx.experiment("instances/animals.csv", "animal", s=[1, 1000], folds=2, explain=0)
    >>> result.means["animals", "1000"]["determinacy"]
    0.0
    """
    clock, home = Clock(timeout), None if folder is None else Path(folder)
    if not (folds >= 2 and min(seed, explain, check, patience) >= 0):
        raise InputError("folds must be 2 or more, and seed, explain, check and patience 0 or more")
    tables = named_tables(data, **reading)
    if not tables or not (cautions := {label(x): Caution.of(x, epsilon, smoothing) for x in several(s)}):
        raise InputError("an experiment needs at least one table and one value of s")
    for name in ("results.csv", *(f"{plot}.png" for plot in (*_PLOTS, *_CURVES))) if home else ():
        refuse_input(Path(home or "", name))
    how = Columns([*several(drop)], bins, [*several(missing)], case, [*several(keep)], weights)
    structures = [*dict.fromkeys(map(label, several(structure)))] or ["naive"]
    protocol = Protocol(folds, seed, explain, check, patience)
    work = Experiment(tables, label(target), cautions, how, structures, protocol, home and home / "folds")
    if work.results:
        note(f"resuming, as {len(work.results)} of {len(work.tasks)} folds are finished")
    return run(result := Summary(work), _work(result, work, clock, n_jobs, home, progress), output)
