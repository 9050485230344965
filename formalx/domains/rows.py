"""A table in a model's terms."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from formalx.core import limits
from formalx.core.labels import Gaps
from formalx.core.names import Names, listed, several
from formalx.core.table import Column, Table
from formalx.domains.boxes import GAP, UNSEEN, Codes
from formalx.domains.domain import Domain
from formalx.domains.groups import flag
from formalx.domains.library_input import as_pandas, is_sparse
from formalx.domains.schema import Schema
from formalx.errors import DataWarning, InputError, Unsupported
from formalx.tables.reading import Reading, as_table

if TYPE_CHECKING:
    import pandas as pd


def _grouped(schema: Schema, table: Table) -> Table:
    """The table with a column for each group. One that it has already serves only if the group's own are absent."""
    if not schema.groups:
        return table
    columns = dict(zip(table.names, table.columns, strict=True))
    own = {
        schema.columns[i]: column for name, column in columns.items() if (i := schema.columns.find(name)) is not None
    }
    for group in schema.groups:
        if not (absent := [name for name in group.columns if name not in own]):
            flags = np.array([np.take([*map(flag, own[name].labels)], own[name].codes) for name in group.columns]).T
            codes = group.read(flags, lambda row: f"{table.source}, {table.place(row)}")
            columns[group.name] = Column(group.values.names, codes)
        elif table.names.find(group.name) is None:
            raise InputError(f"{table.source} has no column for {listed(absent)}, of the group {group.name}")
    return replace(table, names=Names(columns, "column"), columns=[*columns.values()])


def table_for(schema: Schema, table: Any, **reading: Unpack[Reading]) -> Table:
    """A table to ask a model about. An array has the model's columns, in order."""
    table = as_pandas(table)
    array = (isinstance(table, np.ndarray) or is_sparse(table)) and table.shape[1:] == (len(schema.columns),)
    if not array and not hasattr(table, "iloc"):
        return _grouped(schema, as_table(table, **reading))
    schema.require_kind(table)
    if is_sparse(table) and 8 * math.prod(table.shape) > limits.FILE_BYTES:
        raise Unsupported(f"made dense, this table is past the limit of {limits.FILE_BYTES >> 30} GiB; give fewer rows")
    if array:
        import pandas as pd

        table = pd.DataFrame(table.toarray() if is_sparse(table) else table, columns=schema.columns.names)
    return frame_for(schema, table, **reading)


def frame_for(schema: Schema, frame: pd.DataFrame, **reading: Unpack[Reading]) -> Table:
    """A DataFrame, of which each feature reads its own column."""
    places = enumerate(map(schema.features.find, getattr(frame, "columns", ())))
    own = {k: c for k, i in places if i is not None and (c := schema.domains[i].column(frame.iloc[:, k])) is not None}
    if own:
        frame = frame.copy(deep=False)
        frame.isetitem([*own], np.zeros((len(frame), len(own)), dtype=bool))
    read = as_table(frame, **reading)
    columns = [own.get(position, column) for position, column in enumerate(read.columns)]
    return _grouped(schema, replace(read, columns=columns))


def cell_value(feature: Domain, column: Column, code: int, gaps: Gaps) -> object:
    """The value that one label of a column stands for."""
    return feature.from_text(column.labels[code], gaps) if column.values is None else column.values[code]


def _codes(feature: Domain, table: Table, column: Column, gaps: Gaps) -> list[int]:
    """The code of each label. One that the model refuses is an error if some row holds it."""
    if (found := feature.codes(column.labels, gaps)) is not None:
        return found
    found = []
    for code in range(len(column.labels)):
        try:
            found.append(feature.code(cell_value(feature, column, code, gaps), gaps))
        except InputError as error:
            if (column.codes == code).any():
                raise InputError(f"{table.first(column, code)}: {error}") from None
            found.append(GAP)
    return found


@dataclass(frozen=True)
class Rows:
    codes: Codes
    unknown: dict[int, dict[str, str]]
    """Row -> feature -> a value that the model never saw, which counts as missing."""

    @classmethod
    def of(cls, schema: Schema, table: Table, missing: Iterable[object] = (), lenient: bool = False) -> Rows:
        """Columns that are not features are passed over, and features that have no column are missing.

        A column of which no value is known is another variable, or another coding of it. It is refused unless
        `lenient`, which is for rows known to come from the same source as the model's.
        """
        if table.blank_line is not None and not lenient:
            message = f"{table.source}, line {table.blank_line}: a row of empty cells is not counted as a row"
            warnings.warn(f"{message}; put ? in a cell if it is an observation", DataWarning, stacklevel=3)
        imported = any(domain.has_cells for domain in schema.domains)
        codes = np.full((len(schema.features), table.size), GAP, dtype=np.int64 if imported else np.int32)
        gaps = schema.gaps_with(missing)
        unknown: dict[int, dict[str, str]] = {}
        for place, (feature, position) in enumerate(zip(schema.domains, matching_columns(schema, table), strict=True)):
            if position is None:
                codes[place] = feature.left_out()
                continue
            column = table.columns[position]
            found = _codes(feature, table, column, gaps)
            codes[place] = np.array(found, dtype=codes.dtype)[column.codes]
            if UNSEEN not in found or not len(rows := np.flatnonzero(codes[place] == UNSEEN)):
                continue
            codes[place, rows] = GAP
            texts = [column.labels[code] for code in column.codes[rows].tolist()]
            for row, text in zip(rows.tolist(), texts, strict=True):
                unknown.setdefault(row, {})[feature.name] = text
            advice = next(filter(None, map(feature.uncut, dict.fromkeys(texts))), "")
            if not lenient and (codes[place] == GAP).all():
                raise InputError(
                    f"no value in column {feature.name} is known to the model: "
                    + (
                        advice
                        or f"it has {listed(dict.fromkeys(texts), 5)}, and the model has {listed(feature.values, 5)}"
                    )
                )
            if advice:
                warnings.warn(f"{advice}; here such cells count as missing", DataWarning, stacklevel=3)
        return cls(codes, unknown)

    @classmethod
    def read(cls, schema: Schema, table: Any, missing: Iterable[object] = (), **reading: Unpack[Reading]) -> Rows:
        """The same from a file, an array or a DataFrame, for a caller that needs none of its cells as they were."""
        missing = [*several(missing)]
        if not (missing or reading) and (codes := schema.numbers_at_once(table)) is not None:
            return cls(codes, {})
        return cls.of(schema, table_for(schema, table, **reading), missing)

    def head(self, size: int) -> Rows:
        return Rows(self.codes[:, :size], self.unknown)

    def __len__(self) -> int:
        return int(self.codes.shape[1])


def matching_columns(schema: Schema, table: Table) -> list[int | None]:
    """For each feature, the position of its column."""
    features = [schema.features.find(name) for name in table.names]
    places = [table.names.find(name) for name in schema.features]
    spelled = (
        {i: p for p, i in enumerate(features) if i is not None and features.count(i) == 1} if None in places else {}
    )
    places = [p if p is not None and features[p] == i else spelled.get(i) for i, p in enumerate(places)]
    if schema.features and all(place is None for place in places):
        raise InputError(
            f"{table.source} has none of the model's features: its columns are {listed(table.names, 5)}, "
            f"and the features are {listed(schema.features, 5)}"
        )
    if absent := [name for name, place in zip(schema.features, places, strict=True) if place is None]:
        problem = f"{table.source} has no column for {listed(absent)}"
        if schema.input is None and not all(domain.takes_gaps for domain in schema.domains):
            raise InputError(problem)
        if schema.input is not None:
            raise InputError(f"{problem}, and an imported model needs each; add an empty column if it is missing")
        counts = "they count" if absent[1:] else "it counts"
        warnings.warn(f"{problem}, so {counts} as missing", DataWarning, stacklevel=4)
    return places
