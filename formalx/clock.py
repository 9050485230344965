"""The deadline that every long computation checks."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from formalx.errors import InputError, Timeout

T = TypeVar("T")


class Clock:
    """A deadline `seconds` from now, or none."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds >= 0):
            raise InputError(f"timeout must be a number of seconds, 0 or more, not {seconds!r}")
        self.seconds = seconds
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def remaining(self) -> float | None:
        """The seconds left, in the form that a `timeout=` argument takes."""
        return None if self._end == math.inf else max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        """Raise `Timeout` if the deadline has passed."""
        if time.monotonic() >= self._end:
            raise Timeout(f"out of time after {self.seconds or 0:.3g} s")

    def expire(self) -> None:
        """Bring the deadline forward to now."""
        self._end = -math.inf

    def watch(self, work: Callable[[], T], stop: Callable[[], object]) -> T:
        """Run native code in a thread, so that the deadline and Ctrl-C are still heard.

        `stop` asks the work to end. Work that does not end within half a second is left behind.
        """
        self.check()
        future = in_thread(work)
        try:
            while not wait([future], timeout=0.05).done:
                self.check()
        finally:
            halt(future, stop)
        return future.result()


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Start `work` in a thread that cannot keep the process alive, as an executor's would."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def halt(future: Future[T], stop: Callable[[], object]) -> None:
    """Ask until the work ends: a solver that has not started yet misses the first request."""
    for _ in range(25):
        if future.done():
            return
        stop()
        wait([future], timeout=0.02)
