"""Truth tables: one column per variable, and then one per output."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import limits
from formalx.core.exact import shown
from formalx.core.labels import MISSING
from formalx.core.names import listed
from formalx.core.table import Column, Table
from formalx.errors import DataWarning, InputError
from formalx.functions.function import BooleanFunction
from formalx.functions.games import truth
from formalx.games import subsets
from formalx.games.gates import Gates

_EITHER, _NEITHER = 2, 3
_DONT_CARE = ("-", "\N{EN DASH}", "\N{EM DASH}", "\N{MINUS SIGN}", "x", "*", "d", "dc", "don't care")

_Cells = NDArray[np.int8]


def _value(cell: str) -> int:
    try:
        return _EITHER if cell.lower() in _DONT_CARE else truth(cell, "a cell")
    except InputError:
        return _NEITHER


def _cells(column: Column) -> _Cells:
    return np.array([*map(_value, column.labels)], dtype=np.int8)[column.codes]


def _holds_remarks(cells: _Cells) -> bool:
    return bool(cells.min() >= _EITHER and cells.max() == _NEITHER)


def _refuse_strays(table: Table, name: str, cells: _Cells) -> None:
    if cells[row := int(cells.argmax())] != _NEITHER:
        return
    column = table.columns[table.names.index(name)]
    cell = column.labels[column.codes[row]]
    hint = "write - for a don't-care; " * (cell in MISSING)
    hint += "to pass over a column of remarks, name the output with --top; " * _holds_remarks(cells)
    raise InputError(
        f"{table.place(row)}: in a truth table, {name} must be true or false (or 1 or 0), not {shown(cell)}; "
        f"{hint}to fit a classifier on a table, name its --target (fx.fit)"
    )


class _Points(NamedTuple):
    """Each point of the first `width` columns that a row stands for, as a bit mask, and that row."""

    width: int
    masks: NDArray[np.int32]
    rows: NDArray[np.int32]

    def widened(self, cells: _Cells) -> _Points:
        """With one more input. A dash in it stands for both values."""
        subsets.check_width(self.width + 1)
        bit, values = np.int32(1 << self.width), cells[self.rows]
        both = np.flatnonzero(values == _EITHER)
        if len(both) and len(both) + len(values) > 1 << limits.TABULATED_PLAYERS:
            raise InputError(f"written out, the dashes are past the limit of 2^{limits.TABULATED_PLAYERS} rows")
        masks = np.concatenate([self.masks | bit * (values == 1), self.masks[both] | bit])
        return _Points(self.width + 1, masks, np.concatenate([self.rows, self.rows[both]]))

    def table(self, cells: _Cells) -> _Cells:
        """A column's value at each point, or -1 where no row gives one."""
        table = np.full(1 << self.width, -1, dtype=np.int8)
        table[self.masks] = cells[self.rows]
        return table

    def clashes(self, cells: _Cells) -> NDArray[np.bool_]:
        """Some of the points at which rows disagree about a column, and none only if there are none."""
        clashing: NDArray[np.bool_] = self.table(cells)[self.masks] != cells[self.rows]
        return clashing


def _inputs(columns: list[_Cells], size: int) -> _Points:
    """The inputs end where they decide every later column. A column of nothing but dashes is an input."""
    points = _Points(0, np.zeros(size, dtype=np.int32), np.arange(size, dtype=np.int32))
    for place, cells in enumerate(columns[:-1]):
        if place and (cells != _EITHER).any() and not any(points.clashes(later).any() for later in columns[place:]):
            break
        points = points.widened(cells)
    return points


def _outputs(table: Table, variables: list[str], points: _Points, cells: _Cells) -> _Cells:
    if (clashes := points.clashes(cells)).any():
        rows = np.sort(points.rows[points.masks == points.masks[clashes.argmax()]])
        other = rows[(cells[rows] != cells[rows[0]]).argmax()]
        raise InputError(
            f"{table.place(other)}: the same inputs have another output on {table.place(rows[0])}; "
            "if the output is not the last column, name it with --top"
        )
    outputs = points.table(cells)
    if outputs[missing := int(outputs.argmin())] < 0:
        point = ", ".join(f"{name}={missing >> place & 1}" for place, name in enumerate(variables))
        raise InputError(f"the truth table has no row for {point}; where the output does not matter, write - for it")
    return outputs


def _columns(table: Table, top: str | None) -> dict[str, _Cells]:
    """The columns with the output last. Remarks go only if it is named, for they may be a table's classes."""
    columns = dict(zip(table.names, map(_cells, table.columns), strict=True))
    if top is not None:
        output = columns.pop(top)
        columns = {name: cells for name, cells in columns.items() if not _holds_remarks(cells)} | {top: output}
    for name, cells in columns.items():
        _refuse_strays(table, name, cells)
    return columns


def read_truth_table(table: Table, top: str | None) -> BooleanFunction:
    """The function of the column that `top` names, or else of the only output."""
    top = None if top is None else table.names.spelling(top)
    columns = _columns(table, top)
    points = _inputs([*columns.values()], table.size)
    variables, results = [*columns][: points.width], [*columns][points.width :]
    outputs = _outputs(table, variables, points, columns[results[-1]])
    if len(results) > 1 and top is None:
        raise InputError(
            f"there are several outputs: {listed(results)}; choose one with --top, "
            f"or add the missing rows if there are inputs besides {listed(variables)}"
        )
    if len(results) > 1 and table.names.index(top) < table.names.index(variables[-1]):
        raise InputError(f"it is not clear which columns besides {top} are outputs; put the inputs first")
    if unread := [name for name in table.names if name not in (*variables, results[-1])]:
        note = f"the inputs of {top} are read as {listed(variables)}, and not {listed(unread)}"
        warnings.warn(note, DataWarning, stacklevel=3)
    gates, inputs = Gates(points.width), range(1, points.width + 1)
    allowed = gates.table(inputs, outputs != 0)
    care = gates.table(inputs, outputs == 1) if _EITHER in outputs else None
    return BooleanFunction.from_gates(variables, gates, allowed, "Boolean function", care)
