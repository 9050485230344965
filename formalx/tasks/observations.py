"""The rows of a table as observations of a classifier or a Boolean function."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.labels import label
from formalx.core.names import several
from formalx.core.table import Column, Table
from formalx.domains.boxes import GAP, UNSEEN
from formalx.domains.rows import Rows, cell_value, matching_columns, table_for
from formalx.errors import DataWarning, InputError
from formalx.games.models import Model
from formalx.tables.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

    from formalx.verifier.reading import TableCells

    Data = FilePath | pd.DataFrame | Table


class Observations:
    def __init__(self, model: Model, table: Data, missing: Iterable[object] = (), **reading: Unpack[Reading]) -> None:
        if not isinstance(model, Model):
            raise InputError(f"expected a classifier or a Boolean function, not {shown(model)}")
        self.model, self.table, self._missing = model, table_for(model.schema, table, **reading), [*several(missing)]
        self.rows, self._gaps = Rows.of(model.schema, self.table, self._missing), model.schema.gaps_with(self._missing)
        self.index: pd.Index[Any] | None = getattr(table, "index", None) if hasattr(table, "iloc") else None

    def __len__(self) -> int:
        return self.table.size

    def origin(self) -> Document:
        return self.model.origin() | {"data_sha256": self.table.digest()}

    def unknown(self, row: int) -> dict[str, str]:
        return self.rows.unknown.get(row, {})

    @cached_property
    def cells(self) -> TableCells:
        """The table as the verifier reads it, a second time."""
        from formalx.verifier.reading import TableCells

        return TableCells(self.table, self._gaps.labels)

    @cached_property
    def _columns(self) -> list[int | None]:
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # said when the rows were coded
            return matching_columns(self.model.schema, self.table)

    def _value(self, feature: int, column: Column, code: int) -> object:
        """What a label of a feature's column stands for. NaN for a missing cell, or a value that counts as one."""
        domain = self.model.domains[feature]
        value = cell_value(domain, column, code, self._gaps)
        if (coded := domain.code(value, self._gaps)) in (GAP, UNSEEN):
            return math.nan
        return domain.text(coded) if self._gaps.hold(label(value), True) else value

    def at(self, row: int) -> dict[str, object]:
        """A row as an observation. It keeps the very numbers of its cells, which a given formula may test."""
        columns = {i: self.table.columns[place] for i, place in enumerate(self._columns) if place is not None}
        return {self.model.features[i]: self._value(i, column, column.codes[row]) for i, column in columns.items()}
