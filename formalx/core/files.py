"""Reading a file as text, and writing one so that a failure leaves the old one whole."""

from __future__ import annotations

import codecs
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path
from typing import IO, Any

from formalx.core import limits
from formalx.core.exact import DECIMAL, shown
from formalx.errors import InputError

FilePath = str | PathLike[str]

_INPUTS: ContextVar[list[FilePath] | None] = ContextVar("inputs", default=None)


def as_path(path: object) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(f"expected the path of a file, not {shown(path)}")
    return Path(path)


@contextmanager
def blaming(path: FilePath) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}{', ' if str(error).startswith('line ') else ': '}{error}") from None


def read_bytes(path: FilePath, limit: int = limits.MODEL_BYTES) -> bytes:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if (inputs := _INPUTS.get()) is not None:
                inputs.append(path)
            data = b"" if size > limit else file.read(size or limit + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if max(size, len(data)) > limit:
        raise InputError(f"the file is past the limit of {limit >> 20:,} MiB")
    if not data:
        raise InputError("the file is empty")
    return data


def decode(data: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    try:
        encodings = [codecs.lookup(encoding).name.removesuffix("-sig")] if encoding else ["utf_8", "utf_16", "cp1252"]
    except (LookupError, TypeError, ValueError):
        raise InputError(f"unknown encoding: {shown(encoding)}") from None
    # Scoring how natural the text looks misreads tables of codes and symbols. With these settings nothing is
    # scored, a "charset=" in the text is not heeded, and the first encoding that fits every byte wins.
    match = from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    refusal = f"this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}"
    if match is None:
        raise InputError(f"{refusal}; name its --encoding")
    text = str(match).removeprefix("\ufeff")
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(f"line {line}: there is a NUL character, so {refusal}; remove it, or name the --encoding")
    if not text.strip():
        raise InputError("the file is empty")
    return text


@contextmanager
def keeping_inputs() -> Iterator[None]:
    """Within this block, no file that has been read can be replaced."""
    outer = _INPUTS.get()
    token = _INPUTS.set([] if outer is None else outer)
    try:
        yield
    finally:
        _INPUTS.reset(token)


def refuse_input(path: FilePath, outputs: object = None) -> None:
    """Refuse to write to a file that was read, or that is among some other outputs."""
    for other in outputs if isinstance(outputs, list | tuple) else [outputs]:
        if isinstance(other, str | PathLike) and as_path(other).resolve() == as_path(path).resolve():
            raise InputError(f"{path} is named for two outputs; give each its own file")
    for read in _INPUTS.get() or ():
        if os.path.isfile(path) and os.path.exists(read) and os.path.samefile(read, path):
            raise InputError(f"{path} is also an input; write to another file")


@contextmanager
def replacing(path: FilePath, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` only once the block ends without an error."""
    target = as_path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    device = target.exists() and not target.is_file()  # such as a pipe, which is written to and not replaced
    text: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    refuse_input(path)
    try:
        with open(target if device else draft, ("w" if device else "x") + "b" * binary, **text) as file:
            yield file
        if not device:
            refuse_input(path)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft.parent.is_dir():
            draft.unlink(missing_ok=True)


def csv_cell(value: object) -> str:
    """One CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = "" if value is None else str(value)
    if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not DECIMAL.fullmatch(text):
        text = f"'{text}"
    # Semicolons and tabs are quoted too, as some spreadsheets split on them.
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;\t"\r\n') else text


def csv_line(*values: object) -> str:
    return ",".join(map(csv_cell, values)) + "\n"
