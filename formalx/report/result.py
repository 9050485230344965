"""A task's result, and its way to the outputs. A timeout or Ctrl-C still leaves whole output, which says so.

A task is a generator that fills in a result and yields its rows. It has done all its work, checks included, before
anything is written. Only a list of all primes and a table are written as they come, since they may not fit in memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import IO, NamedTuple, TypeVar

from formalx.core.files import FilePath, as_path, refuse_input, replacing
from formalx.core.signals import sigterm_as_interrupt, uninterrupted
from formalx.core.text import joined, table_html, text_html
from formalx.errors import InputError, Timeout
from formalx.report.content import Batch, Content, Record
from formalx.report.writers import PICTURES, WRITERS, Drawing, Json, Page, Text, Writer


class Screen(NamedTuple):
    """A stream that a person or a pipe reads."""

    stream: IO[str]
    json: bool
    gone: Callable[[], bool]
    """Whether the reader has left."""


class Plot(NamedTuple):
    """A file for the plot of this name."""

    path: FilePath
    name: str | None


Output = FilePath | Screen | Plot
Outputs = Output | Sequence[Output] | None


class Result(Content):
    """What `explain`, `explain_table`, `attribute` and the other tasks return. It prints as the command does.

    A task that is given `output=` streams its rows there and does not keep them. Otherwise they are in `rows`, and
    `save` writes them. A task that runs out of time returns what it found, with `complete` false.

    >>> result = fx.explain(fx.formula("a & (b | c)"), "all", by_size=True)
    >>> result.complete, sorted(row["prime"] for row in result.rows)
    (True, [['a', 'b'], ['a', 'c']])
    >>> result.save("primes.html")
    """

    judges = False
    """Whether there will be a verdict, which is then worth reaching even if nobody reads the output."""
    kept: list[Batch] | None = None
    for_page: Callable[[], None] | None = None
    """A step that finds and checks what only a page shows. It is taken once, before the first page is written."""

    @property
    def rows(self) -> list[Record]:
        """The rows, as a JSON Lines file has them."""
        return [record for batch in self._replay() for record in batch.records()]

    def _replay(self) -> list[Batch]:
        if self.kept is None:
            raise InputError("the rows of this result went to its output and were not kept; leave output= out")
        return self.kept

    def save(self, path: FilePath, plot: str | None = None) -> None:
        """Write a .csv, .jsonl, .json, .html, .txt or .tex file; or a plot, as .pdf, .svg or .png."""
        deliver(self, iter(self._replay()), [path if plot is None else Plot(path, plot)])

    def __repr__(self) -> str:
        listing = self.kept is not None
        rows = "".join(batch.text() for batch in self.kept or ()).splitlines() if self.shows(listing) else []
        return "\n".join([*self.opening(listing), *rows, *self.closing()])

    def _repr_html_(self) -> str | None:
        """The tables of its page, with all that the text says around them. It starts no search."""
        if self.kept is None or "html" not in self.kinds:
            return None
        sections = [section for section in self.parts(self.kept, ()) if not section.folded]
        said = {text for section in sections for text in (*section.paragraphs, f"{section.heading}:")}
        opening = self.alert(), self.warning(), *self.opening(False)
        pieces = [text_html(text) for text in opening if text and text not in said]
        for heading, paragraphs, table, *_ in sections:
            pieces += [text_html(heading, "h4"), *map(text_html, paragraphs)]
            pieces += [table_html("", table[0], table[1:])] if table else []
        return "".join(pieces)


R = TypeVar("R", bound=Result)


def _writer(result: Result, output: Output, alone: bool, files: ExitStack) -> Writer:
    if isinstance(output, Screen):
        return Json(result, output.stream) if output.json else Text(result, output.stream, listing=alone)
    output, plot = output if isinstance(output, Plot) else (output, None)
    if (kind := as_path(output).suffix.lower()[1:]) not in result.kinds:
        raise InputError(f"the output must be a file that ends in .{', .'.join(result.kinds)}, not {output}")
    if kind in PICTURES:
        drawing = Drawing(result, files.enter_context(replacing(output, binary=True)))
        drawing.kind, drawing.name = kind, plot
        return drawing
    if plot is not None:
        raise InputError(f"a plot goes into a .pdf, .svg or .png file, not {output}")
    return WRITERS[kind](result, files.enter_context(replacing(output)))


def _paths(outputs: Sequence[Output]) -> list[FilePath]:
    return [own.path if isinstance(own, Plot) else own for own in outputs if not isinstance(own, Screen)]


def _close(opened: Sequence[tuple[Writer, Output, ExitStack]]) -> None:
    """Pictures come last, so that one which cannot be drawn loses no other file."""
    done: list[Output] = []
    for writer, output, file in sorted(opened, key=lambda own: type(own[0]) is Drawing):
        try:
            if not writer.written:
                writer.begin()
            writer.end()
            file.close()
        except InputError as error:
            if saved := _paths(done):
                raise InputError(f"{error} (written all the same: {joined([*map(str, saved)])})") from None
            raise
        done.append(output)


def deliver(result: Result, batches: Iterator[Batch], outputs: Sequence[Output]) -> list[Batch]:
    """Write the batches to the outputs or, if there are none, return them. A refusal comes before any output."""
    kept = []
    for place, path in enumerate(paths := _paths(outputs)):
        refuse_input(path, paths[:place])
    with ExitStack() as files:
        opened = [files.enter_context(ExitStack()) for _ in outputs]
        writers = [_writer(result, output, len(outputs) == 1, own) for output, own in zip(outputs, opened, strict=True)]
        try:
            for batch in filter(None, batches):
                with uninterrupted():
                    for writer in writers:
                        if not writer.written:
                            writer.begin()
                        writer.add(batch)
                        writer.written += len(batch)
                    kept += [] if outputs else [batch]
                if outputs and not result.judges and all(isinstance(o, Screen) and o.gone() for o in outputs):
                    break
        except (Timeout, KeyboardInterrupt) as error:
            result.stop = "timeout" if isinstance(error, Timeout) else "interrupt"
            result.notes = getattr(error, "__notes__", ())
        if result.for_page and any(type(writer) is Page for writer in writers):
            step, result.for_page = result.for_page, None
            try:
                step()
            except Timeout:
                result.stop = "timeout"
        _close([*zip(writers, outputs, opened, strict=True)])
    return kept


def _finished(work: Iterator[Batch]) -> Iterator[Batch]:
    batches: list[Batch] = []
    try:
        batches.extend(work)
    except (Timeout, KeyboardInterrupt):
        yield from batches
        raise
    yield from batches


def run(result: R, work: Iterator[Batch], output: Outputs, streams: bool = False) -> R:
    """Do a task. Ctrl-C goes on to the caller once the output is whole."""
    outputs = [output] if isinstance(output, str | PathLike | Screen | Plot) else [*(output or ())]
    with sigterm_as_interrupt():
        kept = deliver(result, work if streams else _finished(work), outputs)
        result.kept = None if outputs else kept
        if result.stop == "interrupt":
            raise KeyboardInterrupt("the result so far was written")
    return result
