"""From rows of cells to columns of codes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice

import numpy as np
from numpy.typing import NDArray

from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import Names
from formalx.core.table import Column, Places
from formalx.errors import InputError
from formalx.tables.layout import SAY_COMMENTS

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

Lines = NDArray[np.int64]

SAMPLE = 200
"""How many of the first rows are looked at to learn how a file is laid out."""

_CELLS = 1 << 17


def filled(cells: Sequence[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if cell.strip()]


def _fitted(row: Row, width: int, named: int) -> list[str]:
    line, cells = row
    if len(cells) < named or filled(cells[width:]):
        remedy = SAY_COMMENTS if any(cell.lstrip().startswith("#") or " # " in cell for cell in cells) else ""
        raise InputError(
            f"line {line}: the row has {len(cells)} cell{'s' * (len(cells) != 1)}, but the header has {named}; "
            + (remedy or f"mend it, or leave it out with --skip-line {line} (skip_line= in Python)")
        )
    return [*cells, *[""] * width][:width]


def gather(rows: Iterator[Row], width: int, named: int) -> tuple[list[Column], Lines]:
    """The rows as columns of codes, a chunk at a time so that the cells never all sit in memory."""
    places: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    parts: list[list[Places]] = [[np.zeros(0, np.int32)] for _ in range(width)]
    lines = [np.zeros(0, np.int64)]
    while chunk := list(islice(rows, max(1, _CELLS // width))):
        lines.append(np.array([line for line, _ in chunk]))
        cells = list(
            chain.from_iterable(row[1] if len(row[1]) == width else _fitted(row, width, named) for row in chunk)
        )
        for column, (known, codes) in enumerate(zip(places, parts, strict=True)):
            codes.append(np.fromiter(map(known.__getitem__, cells[column::width]), np.int32, len(chunk)))
    columns = [Column([*known], np.concatenate(codes)) for known, codes in zip(places, parts, strict=True)]
    return [column.relabelled(map(label, column.labels)) for column in columns], np.concatenate(lines)


def first_line(column: Column, text: str, lines: Lines) -> int:
    """The line of the first row that holds a label."""
    return int(lines[(column.codes == column.labels.index(text)).argmax()])


def declared(name: str, column: Column, values: Sequence[str], lines: Lines) -> Column:
    """The column over the values that its file declares, in their order. Only an empty label is missing."""
    domain = Names(dict.fromkeys(filter(None, values)), f"value of {name}")
    found = [domain.find(text) if text else len(domain) for text in column.labels]
    if None in found:
        text = column.labels[found.index(None)]
        raise InputError(f"line {first_line(column, text, lines)}: {shown(text)} is not a declared value of {name}")
    return Column([*domain, ""], np.array(found, dtype=np.int32)[column.codes], declared=True)
