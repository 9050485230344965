"""The interface between a task and the writers: some rows, and what is said around them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from formalx import __version__
from formalx.core.documents import Document, dumps
from formalx.core.files import csv_line
from formalx.core.labels import label
from formalx.core.text import fixing, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from formalx.verifier.report import Report

Stop = Literal["limit", "timeout", "interrupt"]

Record = dict[str, Any]
"""Column -> a number, text, None, a list of names, or a mapping from features to values."""

_REASONS: dict[Stop, str] = {"limit": "stopped at --limit", "timeout": "out of time", "interrupt": "interrupted"}


class Figure(NamedTuple):
    name: str
    """What `--plot` calls it."""
    alt: str
    draw: Callable[[Axes], object]
    rows: float
    """How many rows of labels it has. One of 0 is left out."""
    wide: bool = False


class Section(NamedTuple):
    """A part of a page."""

    heading: str
    paragraphs: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    """The header, then the rows."""
    figures: Sequence[Figure] = ()
    folded: bool = False
    """Whether it is for experts."""
    minor: bool = False
    """Whether it is a part of the section before it."""


class Batch(ABC):
    """Some rows of a result. In each form, every row is one line."""

    key = "rows"
    """Of their list in the JSON document."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def records(self) -> list[Record]: ...

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def csv(self, end: str) -> str:
        """Each line ends with `end`."""

    def json_lines(self) -> str:
        return "".join(f"{dumps(record)}\n" for record in self.records())

    def json_items(self) -> dict[str, str]:
        """For each list of the JSON document, the items that these rows add."""
        return {self.key: dumps(self.records())[1:-1]}


def cell(value: Any, separator: str = ", ") -> str:
    if isinstance(value, dict):
        return separator.join(fixing(name, own if isinstance(own, str) else label(own)) for name, own in value.items())
    return separator.join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


class Records(Batch):
    """Rows as mappings from the columns."""

    def __init__(self, columns: Sequence[str], rows: list[Record]) -> None:
        self.columns, self.rows = columns, rows

    def __len__(self) -> int:
        return len(self.rows)

    def records(self) -> list[Record]:
        """`explanation` is a list of names here as everywhere, so its values go beside it."""
        return [
            row if (values := row.get("explanation")) is None else row | {"explanation": [*values], "values": values}
            for row in self.rows
        ]

    def _line(self, row: Record) -> str:
        parts = []
        for name in self.columns[1:]:
            if name in ("prediction", "explanation") and row[name] is not None:
                parts.append(f"{name} {{{cell(row[name])}}}")
            elif isinstance(row[name], float):
                parts.append(f"{name} {row[name]:{'.6g' if name == 'cost' else '.4f'}}")
            elif name != "size" and (text := cell(row[name])):
                parts.append(text if name == "note" else f"{name}: {text}")
        return printable(f"{self.columns[0]} {row[self.columns[0]]}: {'; '.join(parts)}") + "\n"

    def text(self) -> str:
        return "".join(map(self._line, self.rows))

    def csv(self, end: str) -> str:
        return "".join(csv_line(*(cell(row[name], "; ") for name in self.columns))[:-1] + end for row in self.rows)


class Content:
    """What the writers read of a result. It is data: these methods only put it into words."""

    kinds: ClassVar[tuple[str, ...]] = ("csv", "jsonl", "json", "html", "txt", "tex", "pdf", "svg", "png")
    columns: Sequence[str] = ()
    lists: Sequence[str] = ()
    """The keys under which the JSON document has the rows."""
    stop: Stop | None = None
    notes: Sequence[str] = ()
    """What the step that was cut short had to say."""
    ok: bool | None = None
    """The verdict, where something was verified."""
    disagreed = False
    cuts_pages = False
    """Whether a page shows only its first rows."""

    settings: Document
    origin: Document
    """What identifies the model and the data."""

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        """The title and sections of a page, given the first rows and a note if there are more."""
        raise NotImplementedError

    def parts(self, first: Sequence[Batch], note: Sequence[str]) -> list[Section]:
        """The sections whose tables and figures may go into a paper."""
        return self.page(first, note)[1]

    def opening(self, listing: bool) -> list[str]:
        """The text above the rows. `listing` says whether these follow."""
        return []

    def shows(self, listing: bool) -> bool:
        """Whether the text has a line for each row. `listing` is false where the rows go to a file."""
        return listing

    def closing(self) -> list[str]:
        """The text below the rows."""
        return [self.alert()] if self.stop else []

    def fields(self) -> Document:
        """The other keys of the JSON document."""
        return {}

    def extent(self) -> str:
        """How far a result that was cut short had come, as in " after 3 rows"."""
        return ""

    @property
    def complete(self) -> bool:
        return self.stop is None

    def alert(self) -> str:
        """The sentence that says that the result was cut short. It is empty for a whole one."""
        return f"INCOMPLETE: {_REASONS[self.stop]}{self.extent()}." if self.stop else ""

    def warning(self) -> str:
        """What a reader must be told of a check that failed. It is empty if none did."""
        return "DISAGREEMENT: see the verification." if self.disagreed else "Not verified." * (self.ok is False)

    def mark(self) -> Document:
        return {"complete": False, "stopped": self.stop} if self.stop else {"complete": True}

    def provenance(self) -> Document:
        """What produced the result: the version, the settings, and the SHA-256 of the model or the data."""
        return {"formalx": __version__, "settings": self.settings, **self.origin}


def checks(report: Report | None) -> list[Section]:
    """For experts: each check of a verification, if there was one."""
    return (
        []
        if report is None
        else [Section(report.title, table=[["check", "status", "detail"], *report.rows()], folded=True)]
    )
