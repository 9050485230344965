"""A result with one record for each row of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.progress import progress_bar
from formalx.core.text import plural, printable
from formalx.errors import InputError
from formalx.report.content import Batch, Record, Records, Section, cell
from formalx.report.result import Result
from formalx.report.writers import MOST_ROWS
from formalx.tasks.observations import Observations

if TYPE_CHECKING:
    import pandas as pd

BULK = 256
"""Rows written at a time, where they are ready together."""


def _on_a_page(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else cell(value)


class ByRow(Result):
    lists, cuts_pages = ("rows",), True
    title = "Predictions"
    unfinished = 0
    """How many rows ran out of patience."""
    left_out = 0
    """How many rows of the table come after the last that was written."""

    def __init__(self, observations: Observations, rows: int | None) -> None:
        if rows is not None and not (isinstance(rows, int) and rows >= 0):
            raise InputError(f"rows must be a whole number, 0 or more, not {shown(rows)}")
        self.size = len(observations) if rows is None else min(rows, len(observations))
        self.settings, self.origin = {} if rows is None else {"rows": rows}, observations.origin()
        self._index = observations.index
        self.assumed: list[str] = []
        """What holds for every row that does not say otherwise."""

    def to_frame(self) -> pd.DataFrame:
        """The rows, with the index of the table that they are about."""
        import pandas as pd

        frame = pd.DataFrame(rows := self.rows, columns=[*dict.fromkeys([*self.columns, *chain(*rows)])])
        places = pd.Index(frame.pop("row"), dtype=int).rename(None) - 1
        frame.index = places if self._index is None else self._index[places]
        frame.attrs.update(self.fields().items())
        return frame

    def opening(self, listing: bool) -> list[str]:
        return [printable(f"Assumed, unless a row says otherwise: {'; '.join(self.assumed)}.")] if self.assumed else []

    def fields(self) -> Document:
        return {"assumes": self.assumed} if self.assumed else {}

    def extent(self) -> str:
        if self.unfinished:
            rest = f"; the table has {plural(self.left_out, 'more row')}" * bool(self.left_out)
            return f"; patience ran out on {plural(self.unfinished, 'row')}, where `complete` is false{rest}"
        return "".join(f"; for the next row, {printable(note)}" for note in self.notes)

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        rows = [row for batch in first if isinstance(batch, Records) for row in batch.rows][:MOST_ROWS]
        table = [self.columns, *([_on_a_page(row[name]) for name in self.columns] for row in rows)]
        return f"{self.title} for a table", [Section("Row by row", [*self.opening(True), *note], table)]


def batches(
    result: ByRow, records: Iterator[list[Record]], total: int, clock: Clock, progress: bool | None
) -> Iterator[Batch]:
    """`total` is the number of the table's rows, of which the result may have only the first."""
    with progress_bar(progress) as show:
        for some in records:
            yield Records(result.columns, [dict.fromkeys(result.columns) | record for record in some])
            result.left_out = total - some[-1]["row"]
            show("rows", min(some[-1]["row"], result.size), result.size)
            if some[-1]["row"] < result.size:
                clock.check()
    result.stop = result.stop or ("limit" if result.size < total else None)
