"""A table of labels, whether it came from a file or a DataFrame."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.labels import MISSING, Gaps, label, settled
from formalx.core.names import Names
from formalx.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Places = NDArray[np.int32]


class Column(NamedTuple):
    """Row r holds `labels[codes[r]]`. The labels are distinct, and include any that mean a missing cell."""

    labels: Sequence[str]
    codes: Places
    declared: bool = False
    """Whether the format declares the values, so that those that no row holds count too, and so does "?"."""
    values: Sequence[object] | None = None
    """The Python value behind each label, for a feature that tells apart values which have one label."""

    def relabelled(self, labels: Iterable[str]) -> Column:
        """The column with a new label for each old one. Equal ones merge."""
        places: dict[str, int] = {}
        moves = np.array([places.setdefault(name, len(places)) for name in labels], dtype=np.int32)
        return Column([*places], self.codes if len(places) == len(moves) else moves[self.codes], self.declared)

    def counts(self) -> NDArray[np.intp]:
        """How many rows hold each label."""
        return np.bincount(self.codes, minlength=len(self.labels))


@dataclass(frozen=True)
class Table:
    names: Names
    columns: Sequence[Column]
    size: int
    lines: NDArray[np.int64] | None = None
    """For a file, the line on which each row starts."""
    source: str = "the table"
    blank_line: int | None = None
    """The first line among the rows that has cells, but nothing in any."""
    weights: Column | None = None
    """Each row's weight, as the text of a number, where the format gives one."""
    file_digest: str | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Table:
        import pandas as pd

        columns = []
        for position in range(frame.shape[1]):
            series: Any = frame.iloc[:, position]
            declared = isinstance(series.dtype, pd.CategoricalDtype)
            try:
                codes, values = (
                    (series.cat.codes.to_numpy(), series.cat.categories) if declared else pd.factorize(series)
                )
            except TypeError:
                raise InputError(f"column {frame.columns[position]} holds lists or other containers") from None
            if series.dtype == object and any(value in (0, 1) for value in values):  # True == 1 would merge
                codes, values = pd.factorize(series.map(label))
            labels = [*("" if text in MISSING else text for text in map(label, values.tolist())), ""]
            codes = codes.astype(np.int32)
            codes[codes < 0] = len(values)
            columns.append(Column(labels, codes, declared).relabelled(labels))
        return cls(Names(frame.columns, "column"), columns, len(frame))

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        cells = (
            np.array([text or None for text in settled(c.labels, Gaps(), c.declared)], dtype=object)[c.codes]
            for c in self.columns
        )
        return pd.DataFrame(dict(zip(self.names, cells, strict=True)), dtype=object)

    def digest(self) -> str:
        """The SHA-256 of the file or, for a DataFrame, of its names and cells."""
        if self.file_digest:
            return self.file_digest
        import hashlib

        digest = hashlib.sha256(json.dumps([self.names.names, [[*c.labels] for c in self.columns]]).encode())
        for column in self.columns:
            digest.update(column.codes.astype("<i4").tobytes())
        return digest.hexdigest()

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def select(self, rows: NDArray[Any]) -> Table:
        """Some of the rows, by position or by a mask."""
        columns = [column._replace(codes=column.codes[rows]) for column in self.columns]
        lines = None if self.lines is None else self.lines[rows]
        weights = self.weights and self.weights._replace(codes=self.weights.codes[rows])
        return replace(self, columns=columns, size=len(np.arange(self.size)[rows]), lines=lines, weights=weights)

    def first(self, column: Column, code: int) -> str:
        """Where a label first stands, for a message."""
        return f"{self.source}, {self.place(int((column.codes == code).argmax()))}"

    def position(self, row: int) -> int:
        """Of a row that the user counts from 1."""
        if not 1 <= row <= self.size:
            raise InputError(f"there is no row {row}: {self.source} has {self.size} data rows")
        return row - 1
