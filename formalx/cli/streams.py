"""Standard output and error, made such that a failed write loses nothing else."""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from typing import Any


class _Patient(io.FileIO):
    """Remembers a failed write and drops the rest, so that the verdict is still reached and the files written."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def prepare() -> None:
    """UTF-8, and always buffered: under `python -u`, a write that a signal cuts short loses the rest."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not getattr(sys, f"__{name}__"):  # a test's or a notebook's
            continue
        if stream is None:  # it was closed, so it becomes a file that refuses every write
            number = os.open(os.devnull, os.O_RDONLY)
        else:
            number = stream.fileno()
            with suppress(OSError):
                stream.flush()
        raw = io.BufferedWriter(_Patient(number, "w", closefd=False))
        by_line = name == "stderr" or raw.isatty()
        setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "backslashreplace", line_buffering=by_line))


def failure() -> OSError | None:
    """What went wrong with standard output, if anything."""
    return getattr(getattr(getattr(sys.stdout, "buffer", None), "raw", None), "failure", None)
