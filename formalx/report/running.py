"""Running a task while its result is written, so that a timeout or Ctrl-C leaves whole output that says so."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import IO, NamedTuple, TypeVar

from formalx.core.files import FilePath, as_path, replacing
from formalx.core.signals import sigterm_as_interrupt, uninterrupted
from formalx.errors import InputError, Timeout
from formalx.report.result import Batch, Result
from formalx.report.writers import PICTURES, WRITERS, Drawing, Json, Text, Writer

R = TypeVar("R", bound=Result)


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


def deliver(result: Result, batches: Iterator[Batch], outputs: Sequence[Output]) -> list[Batch]:
    """Write the batches to the outputs or, if there are none, return them. A refusal comes before any output."""
    kept, written = [], 0
    with ExitStack() as files:
        writers = [_writer(result, output, len(outputs) == 1, files) for output in outputs]
        try:
            for batch in filter(None, batches):
                with uninterrupted():
                    for writer in writers:
                        if not written:
                            writer.begin()
                        writer.add(batch)
                        writer.written += len(batch)
                    written += len(batch)
                    kept += [] if outputs else [batch]
                if outputs and not result.judges and all(isinstance(o, Screen) and o.gone() for o in outputs):
                    break
        except (Timeout, KeyboardInterrupt) as error:
            result.stop = "timeout" if isinstance(error, Timeout) else "interrupt"
            result.notes = getattr(error, "__notes__", ())
        for writer in writers:
            if not written:
                writer.begin()
            writer.end()
    return kept


def run(result: R, output: Outputs) -> R:
    """Do the task. Ctrl-C goes on to the caller once the output is whole."""
    outputs = [output] if isinstance(output, str | PathLike | Screen | Plot) else [*(output or ())]
    with sigterm_as_interrupt():
        kept = deliver(result, result.work(), outputs)
        result.kept = None if outputs else kept
        if result.stop == "interrupt":
            raise KeyboardInterrupt("the result so far was written")
    return result
