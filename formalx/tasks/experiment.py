"""`experiment`: cross-validation, with its tables and plots."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Unpack

from formalx.classifiers.columns import Binning, note
from formalx.classifiers.preparing import Columns
from formalx.core.clock import Clock
from formalx.core.files import FilePath, keeping_inputs, refuse_input, replacing
from formalx.core.labels import Case, label
from formalx.core.names import several
from formalx.core.progress import progress_bar
from formalx.core.table import Table
from formalx.errors import InputError, Timeout, Unsupported
from formalx.experiments.claims import CLAIMS, Protocol
from formalx.experiments.runner import Experiment
from formalx.models.credal.counts import Caution
from formalx.report.content import Batch, Records
from formalx.report.pictures import picture
from formalx.report.result import Outputs, deliver, run
from formalx.tables.reading import Reading, as_table
from formalx.tasks.summary import PLOTS, Summary

if TYPE_CHECKING:
    from formalx.tasks.observations import Data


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
    values = defaultdict[tuple[str, str], dict[str, list[tuple[float, int]]]](lambda: defaultdict(list))
    for row in rows:
        values[row["dataset"], row["s"]][row["metric"]].append((row["value"], row["n"]))
    for key, metrics in values.items():
        result.means[key] = {name: fmean(*zip(*own, strict=True)) for name, own in metrics.items()}
    result.explained = folds.explained()
    result.disagreed = any(record["disagreed"] for record in result.explained)
    if folder:
        deliver(result, iter([Records(result.columns, rows)]), [folder / "results.csv"])
        frame, each_row = result.to_frame().astype(object), copy(result)
        each_row.columns, cells = [*map(str, frame)], frame.where(frame.notna(), None).to_numpy().tolist()
        records = Records(each_row.columns, [dict(zip(each_row.columns, own, strict=True)) for own in cells])
        deliver(each_row, iter([records]), [folder / "explanations.csv"])
        for plot in PLOTS:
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
    models: Mapping[str, Any] | None = None,
    claims: Iterable[str] | None = None,
    count: bool = False,
    folds: int = 10,
    seed: int = 0,
    explain: int = 10,
    check: int = 1,
    timed: int | None = None,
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
    `structure` may list several to compare. `models` names estimators to fit and import beside the credal models.

    In each fold, `explain` test rows are explained for each of the `claims`: by default "prediction", "pair",
    "contrastive" and "undecided". `count` also counts their explanations. Of those rows, `check` are verified, and
    `timed` are timed on each engine: by default as many, or all if `claims` are named. One search may take `patience`
    seconds. `folder` keeps the results, the plots and each finished fold, from which a run resumes.

    The result's `to_frame()` has a row for each explained row and claim.

    >>> result = fx.experiment("instances/animals.csv", "animal", s=[1, 1000], folds=2, explain=0)
    >>> result.means["animals", "1000"]["determinacy"]
    0.0
    """
    clock, home = Clock(timeout), None if folder is None else Path(folder)
    if not (folds >= 2 and min(seed, explain, check, timed or 0, patience) >= 0):
        raise InputError("folds must be 2 or more, and seed, explain, check, timed and patience 0 or more")
    tables = named_tables(data, **reading)
    if not tables or not (cautions := {label(x): Caution.of(x, epsilon, smoothing) for x in several(s)}):
        raise InputError("an experiment needs at least one table and one value of s")
    for name in ("results.csv", "explanations.csv", *(f"{plot}.png" for plot in PLOTS)) if home else ():
        refuse_input(Path(home or "", name))
    how = Columns([*several(drop)], bins, [*several(missing)], case, [*several(keep)], weights)
    structures = [*dict.fromkeys(map(label, several(structure)))] or ["naive"]
    if not isinstance(models, Mapping | None) or {*map(label, models or ())} & {*structures}:
        raise InputError("models must map names, other than those of the structures, to estimators")
    estimators = {label(name): estimator for name, estimator in (models or {}).items()}
    kinds = (*dict.fromkeys(map(CLAIMS.spelling, several(claims))),)
    timed = timed if timed is not None else explain if kinds else check
    protocol = Protocol(folds, seed, explain, check, timed, patience, kinds or CLAIMS.names, count)
    work = Experiment(tables, label(target), cautions, how, structures, estimators, protocol, home and home / "folds")
    if work.results:
        note(f"resuming, as {len(work.results)} of {len(work.tasks)} folds are finished")
    return run(result := Summary(work), _work(result, work, clock, n_jobs, home, progress), output)
