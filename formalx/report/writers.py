"""Any result as text, JSON, JSON Lines, CSV or a page. A list of any length streams through."""

from __future__ import annotations

import shutil
from tempfile import TemporaryFile
from typing import IO, Any, cast

from formalx.core.documents import dumps
from formalx.core.files import csv_cell, csv_line
from formalx.core.names import Names
from formalx.errors import InputError
from formalx.formats.claims import PROVENANCE_COLUMN
from formalx.report.content import Batch, Content, Section

MOST_ROWS = 1_000
"""Rows of a list on a page. The page says when there are more."""


class Writer:
    def __init__(self, result: Content, out: IO[str], listing: bool = True) -> None:
        self.result, self.out, self.listing = result, out, listing
        self.written = 0
        """Rows so far, not counting the batch in hand."""

    def begin(self) -> None:
        return

    def add(self, batch: Batch) -> None:
        raise NotImplementedError

    def end(self) -> None:
        raise NotImplementedError


class Text(Writer):
    def begin(self) -> None:
        self.out.writelines(f"{line}\n" for line in self.result.opening(self.listing))

    def add(self, batch: Batch) -> None:
        if self.result.shows(self.listing):
            self.out.write(batch.text())
        self.out.flush()

    def end(self) -> None:
        self.out.writelines(f"{line}\n" for line in self.result.closing())


class SavedText(Text):
    def begin(self) -> None:
        self.out.write(f"# {dumps(self.result.provenance())}\n")
        super().begin()


class Json(Writer):
    """The first list is written as it comes, and any other waits in a temporary file."""

    def begin(self) -> None:
        lists = self.result.lists
        self._files = {key: TemporaryFile("w+", encoding="utf-8") if key != lists[0] else self.out for key in lists}  # noqa: SIM115
        self.out.write("{" + "".join(f'"{key}": [' for key in lists[:1]))

    def add(self, batch: Batch) -> None:
        for key, items in batch.json_items().items() if self._files else ():
            self._files[key].write(", " * bool(self.written) + items)

    def end(self) -> None:
        for key in self.result.lists[1:]:
            with self._files[key] as waiting:
                self.out.write(f'], "{key}": [')
                waiting.seek(0)
                shutil.copyfileobj(waiting, self.out)
        fields = self.result.mark() | self.result.fields() | {"provenance": self.result.provenance()}
        self.out.write("], " * bool(self._files) + dumps(fields)[1:] + "\n")


class JsonLines(Writer):
    """The provenance joins the first line, so that every line of a whole result is a row."""

    def _cited(self, lines: str) -> str:
        if self.written:
            return lines
        return lines.replace("}\n", f', "provenance": {dumps(self.result.provenance())}}}\n', 1)

    def add(self, batch: Batch) -> None:
        self.out.write(self._cited(batch.json_lines()))

    def end(self) -> None:
        if self.result.stop:
            self.out.write(self._cited(dumps(self.result.mark()) + "\n"))
        elif not self.written:  # an empty file would look like a failure
            self.out.write(self._cited(dumps({"complete": True, "count": 0}) + "\n"))


class Csv(Writer):
    """The provenance has the last column, and stands in the first row. A line of its own would be read as a row."""

    def begin(self) -> None:
        self.out.write(csv_line(*self.result.columns, PROVENANCE_COLUMN))

    def add(self, batch: Batch) -> None:
        if self.written:
            self.out.write(batch.csv(",\n"))
        else:  # names cannot hold a lone surrogate, so it marks the ends of rows where they may hold line breaks
            lines = batch.csv("\ud800").replace("\ud800", f",{csv_cell(dumps(self.result.provenance()))}\n", 1)
            self.out.write(lines.replace("\ud800", ",\n"))

    def end(self) -> None:
        remarks = [] if self.written else [dumps(self.result.provenance()).replace(",", ";").replace('"', "")]
        self.out.writelines(f"# {remark}\n" for remark in [*remarks, self.result.alert().replace(",", "")] if remark)


class Page(Writer):
    def begin(self) -> None:
        self._first: list[Batch] = []

    def add(self, batch: Batch) -> None:
        if self.written < MOST_ROWS:
            self._first.append(batch)

    def end(self) -> None:
        from formalx.report.page import render

        result = self.result
        note = f"This page shows only the first {MOST_ROWS:,} of {self.written:,}; a .csv file holds them all."
        title, sections = result.page(self._first, [note] * (self.written > MOST_ROWS))
        banner = " ".join(filter(None, [result.alert(), result.warning()]))
        self.out.write(render(title, sections, banner, result.provenance()))


class Latex(Page):
    def end(self) -> None:
        from formalx.report.latex import CLOSING, OPENING, escaped, tabular

        result, cut = self.result, f"Only the first {MOST_ROWS:,} of {self.written:,} rows are shown."
        alert = " ".join(
            filter(None, [result.alert(), result.warning(), cut * (self.written > MOST_ROWS and result.cuts_pages)])
        )
        parts = [part for part in result.parts(self._first, ()) if part.table and not part.folded]
        self.out.write(f"% Needs \\usepackage{{booktabs}}. Made by {dumps(result.provenance())}\n")
        self.out.writelines(f"{line}\n" for line in OPENING)
        for part in parts or [Section("Result", table=[["result"], *([line] for line in result.closing() if line)])]:
            for_a_caption = (f"% {escaped(text)}" for text in (part.heading, *part.paragraphs))
            self.out.writelines(f"{line}\n" for line in [*for_a_caption, *tabular(part.table, alert), ""])
        self.out.write(f"{CLOSING}\n")


class Drawing(Page):
    name: str | None = None
    kind = "png"

    def end(self) -> None:
        from formalx.report.pictures import picture

        parts = self.result.parts(self._first, ())
        figures = {figure.name: figure for part in parts for figure in part.figures if figure.rows}
        if not figures:
            raise InputError("this result has no plot, so no picture is written")
        figure, alert = figures[Names(figures, "plot").spelling(self.name or next(iter(figures)))], self.result.alert()

        def draw(ax: Any) -> None:
            figure.draw(ax)
            ax.set_title(alert.replace("$", "") or ax.get_title(), fontsize="small")

        cast("IO[bytes]", self.out).write(picture(figure._replace(draw=draw), self.kind))


PICTURES = ("pdf", "svg", "png")
WRITERS: dict[str, type[Writer]] = {
    "txt": SavedText,
    "json": Json,
    "jsonl": JsonLines,
    "csv": Csv,
    "tex": Latex,
    "html": Page,
}
