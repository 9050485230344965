"""`predict_table`: the classes that remain possible for each row."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from formalx.classifiers.base import Classifier
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.files import keeping_inputs
from formalx.core.labels import label
from formalx.core.names import Names, require_keywords, several
from formalx.core.table import Column, Table
from formalx.domains.boxes import GAP, point_in
from formalx.errors import InputError
from formalx.games.models import Model
from formalx.report.content import Record
from formalx.report.result import Outputs, Result, run
from formalx.tables.reading import Reading
from formalx.tasks.by_row import BULK, ByRow, batches
from formalx.tasks.observations import Observations

if TYPE_CHECKING:
    from formalx.tasks.observations import Data


def _records(seen: Observations, rows: range, bounds: Sequence[str], clock: Clock) -> Iterator[list[Record]]:
    """`bounds` names the columns of the posterior intervals, if they are wanted."""
    model, codes, step = seen.model, seen.rows.codes, 1 if bounds else BULK

    def record(row: int, kept: list[bool]) -> Record:
        posterior = model.posterior_at(point_in(codes, row)) if bounds else ()
        ends = (end for interval in posterior for end in (map(float, interval) if interval else (None, None)))
        named = {"row": row + 1, "prediction": [*compress(model.classes, kept)]}
        return named | dict(zip(bounds, ends, strict=False)) | {"unknown": seen.unknown(row)}

    kept = model.predict_rows(codes[:, rows.start : rows.stop], clock)
    for start in range(0, len(rows), step):
        yield [*map(record, rows[start : start + step], kept[start : start + step].tolist())]


def _one_row(model: Classifier, x: Mapping[Any, object], missing: Iterable[object]) -> Table:
    z = model.schema.point(model.schema.without_gaps(x, missing))
    cells = [None if code == GAP else domain.text(code) for domain, code in zip(model.domains, z, strict=True)]
    columns = [
        Column([text or ""], np.zeros(1, np.int32), values=[math.nan if text is None else text]) for text in cells
    ]
    return Table(Names(model.features, "column"), columns, 1)


@keeping_inputs()
def predict_table(
    model: Classifier,
    table: Data | Mapping[Any, object],
    *,
    intervals: bool = False,
    rows: int | None = None,
    row: int | None = None,
    missing: Iterable[object] = (),
    timeout: float | None = None,
    output: Outputs = None,
    progress: bool | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """What `formalx predict` does: the classes that remain possible for each row of a table, or one observation.

    `intervals` adds each class's posterior interval. `rows` stops after so many, and `row` takes just that one,
    counted from 1.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> fx.predict_table(model, "instances/animals.csv", row=100)
    row 100: prediction {rabbit}
    """
    require_keywords(reading, Reading)
    if not isinstance(model, Classifier):
        raise InputError(f"expected a classifier, not {shown(model)}")
    clock = Clock(timeout)
    data = _one_row(model, table, missing) if isinstance(table, Mapping) else table
    if row is not None and rows is not None:
        raise InputError("one row takes no limit")
    if intervals and type(model).posterior_at is Model.posterior_at:
        raise InputError(f"this {model.title} has no posterior intervals")
    result = ByRow(seen := Observations(model, data, missing, **reading), rows)
    first = 0 if row is None else seen.table.position(row)
    bounds = [f"{name} {side}" for name in model.classes for side in ("lower", "upper")] if intervals else []
    result.columns = ["row", "prediction", *bounds, "unknown"]
    result.settings |= {"intervals": intervals, "missing": [*map(label, several(missing))]}
    records = _records(seen, range(result.size) if row is None else range(first, first + 1), bounds, clock)
    return run(result, batches(result, records, len(seen), clock, progress), output, streams=True)
