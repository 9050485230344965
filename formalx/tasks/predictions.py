"""`predict_table`: the classes that remain possible for each row."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from formalx.classifiers.base import Classifier, observation
from formalx.classifiers.coding import table_for
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.files import keeping_inputs
from formalx.core.labels import label
from formalx.core.names import Names, require_keywords, several
from formalx.core.table import Column, Table
from formalx.errors import InputError
from formalx.report.result import Record, Result
from formalx.report.running import Outputs, run
from formalx.tables.reading import Reading
from formalx.tasks.by_row import BULK, ByRow
from formalx.tasks.observations import Observations, without_gaps

if TYPE_CHECKING:
    from formalx.tasks.observations import Data


class Predictions(ByRow):
    model: Classifier
    bounds: list[str]
    only: int | None = None

    def records(self) -> Iterator[list[Record]]:
        codes, step = self.observations.rows.codes, 1 if self.bounds else BULK
        rows = range(self.size) if self.only is None else range(self.only, self.only + 1)
        kept = self.model._predicted_rows(codes[:, rows.start : rows.stop], self.clock)
        for start in range(0, len(rows), step):
            yield [*map(self._record, rows[start : start + step], kept[start : start + step].tolist())]

    def _record(self, row: int, kept: list[bool]) -> Record:
        record = {"row": row + 1, "prediction": [*compress(self.model.classes, kept)]}
        posterior = self.model._posterior(observation(self.observations.rows.codes, row)) if self.bounds else ()
        ends = (end for interval in posterior for end in (map(float, interval) if interval else (None, None)))
        return record | dict(zip(self.bounds, ends, strict=False)) | {"unknown": self.observations.unknown(row)}


def _one_row(model: Classifier, x: Mapping[Any, object], missing: Iterable[object]) -> Table:
    z = model._encode(without_gaps(model, x, missing))
    cells = [feature.text(z[place]) if place in z else None for place, feature in enumerate(model._columns)]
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
    data = _one_row(model, table, missing) if isinstance(table, Mapping) else table_for(model, table, **reading)
    if row is not None and rows is not None:
        raise InputError("one row takes no limit")
    if intervals and type(model)._posterior is Classifier._posterior:
        raise InputError(f"this {model._title} has no posterior intervals")
    result = Predictions(Observations(model, data, missing), rows, clock, progress)
    result.model, result.only = model, None if row is None else data.position(row)
    result.bounds = [f"{name} {side}" for name in model.classes for side in ("lower", "upper")] if intervals else []
    result.columns = ["row", "prediction", *result.bounds, "unknown"]
    result.settings |= {"intervals": intervals, "missing": [*map(label, several(missing))]}
    return run(result, output)
