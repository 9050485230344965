"""Ctrl-C and SIGTERM. Either one ends the work, and leaves what was found written whole."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def _in_main_thread() -> bool:
    """Only that thread may set a signal's handler."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """In this block, SIGTERM raises `KeyboardInterrupt`, so that workers are stopped and finished rows are written.

    If the block does not catch it, the process then exits, as SIGTERM asked. A program's own handler is left alone.
    """
    if not _in_main_thread() or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    received = False

    def interrupt(*_: object) -> None:
        nonlocal received
        if not received:  # `timeout` sends it twice, and the second must not cut the cleaning up short
            received = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        if received:
            raise SystemExit(128 + signal.SIGTERM) from None
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold both signals back until the block ends. A second Ctrl-C gets through."""
    held: set[int] = set()

    def hold(number: int, _: object) -> None:
        if number == signal.SIGINT and number in held:
            raise KeyboardInterrupt
        held.add(number)

    handled = [n for n in (signal.SIGINT, signal.SIGTERM) if _in_main_thread() and callable(signal.getsignal(n))]
    previous = {number: signal.signal(number, hold) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    for pending in held:
        signal.raise_signal(pending)
