"""Progress, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from threading import Event, Thread

from formalx.core.text import printable

Progress = Callable[[str, int, int | None], None]
"""Takes the step, how much of it is done, and out of how much."""

_PAUSE = 3.0
"""The seconds for which a command may be silent."""


@dataclass
class _Board:
    """What `announcing` reads."""

    steps: list[Callable[[], str]] = field(default_factory=list)
    """Those that are under way, from the outermost."""
    advice: str = ""
    shown: float = 0
    """When the user last saw a bar move, or a result."""


_BOARD = _Board()


def silent(step: str, done: int, total: int | None) -> None:
    return


@contextmanager
def status(words: Callable[[], str]) -> Iterator[None]:
    """What `announcing` says while one long step runs."""
    _BOARD.steps.append(words)
    try:
        yield
    finally:
        _BOARD.steps.remove(words)


def advise(words: str) -> None:
    """What `announcing` says once, on how to get an answer sooner."""
    _BOARD.advice = words


@contextmanager
def _bar() -> Iterator[Progress]:
    from tqdm.auto import tqdm

    with tqdm(leave=False, unit="", miniters=1, delay=0.5) as bar:

        def show(step: str, done: int, total: int | None) -> None:
            bar.set_description_str(step, refresh=False)
            bar.total = total
            bar.update(done - bar.n)

        yield show


@contextmanager
def progress_bar(wanted: bool | None = None) -> Iterator[Progress]:
    """A bar, if it is wanted. With None it shows on a terminal only, and with False the results are taken to show."""
    latest: tuple[str, int, int | None] = "", 0, None
    drawn = sys.stderr is not None and sys.stderr.isatty() if wanted is None else wanted

    def words() -> str:
        step, done, total = latest
        return step + f", {done:,}" * bool(done) + (f" of {total:,}" if done and total else "")

    with status(words), _bar() if drawn else nullcontext(silent) as draw:

        def show(step: str, done: int, total: int | None) -> None:
            nonlocal latest
            latest = step, done, total
            draw(*latest)
            if drawn or wanted is False:
                _BOARD.shown = time.monotonic()

        yield show


@contextmanager
def announcing() -> Iterator[None]:
    """A line on standard error whenever the user has seen nothing new for a while."""
    done, stream, start = Event(), sys.stderr, time.monotonic()
    _BOARD.advice, _BOARD.shown = "", start

    def announce() -> None:
        while not done.wait(_PAUSE / 6):
            if (now := time.monotonic()) - _BOARD.shown < _PAUSE:
                continue
            steps = "; ".join(filter(None, (words() for words in [*_BOARD.steps])))
            line = f"Still working after {now - start:.0f} s{': ' * bool(steps)}{printable(steps)}. {_BOARD.advice}"
            _BOARD.advice, _BOARD.shown = "", now
            with suppress(OSError, ValueError):
                print("\r\x1b[K" * stream.isatty() + line.rstrip(), file=stream, flush=True)  # it wipes a bar

    with suppress(RuntimeError):  # with no room for a thread, the work goes on unannounced
        Thread(target=announce, daemon=True).start()
    try:
        yield
    finally:
        done.set()
