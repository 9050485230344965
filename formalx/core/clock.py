"""The deadline that every long computation checks."""

from __future__ import annotations

import atexit
import math
import numbers
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from enum import Enum
from threading import Thread
from typing import Any, Generic, NamedTuple, TypeVar

from formalx.errors import InputError, OverBudget, Timeout

T = TypeVar("T")


class Work(Enum):
    """What an engine counts of its own work. Unlike time, that is the same on every run and machine."""

    NODES = "nodes"
    STEPS = "steps"
    PROPAGATIONS = "propagations"
    DETERMINISTIC_TIME = "units of deterministic time"
    HITTING_SETS = "searches by hitting sets"


class Budget(NamedTuple):
    amount: float
    of: Work


def require_seconds(seconds: float | None, name: str) -> None:
    if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds >= 0):
        raise InputError(f"{name} must be a number of seconds, 0 or more, not {seconds!r}")


class Clock:
    """A deadline `seconds` from now, or none. For a while it may also limit one kind of work."""

    _budget: Budget | None = None
    """What is left."""

    def __init__(self, seconds: float | None = None) -> None:
        require_seconds(seconds, "timeout")
        self.seconds: float | None = seconds
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def remaining(self) -> float | None:
        """The seconds left, in the form that a `timeout=` argument takes."""
        return None if self._end == math.inf else max(0.0, self._end - time.monotonic())

    def within(self, seconds: float | None) -> Clock:
        """A clock that ends with this one, or after so many seconds if that is sooner."""
        return self if seconds is None else _Inner(self, max(0.0, min(seconds, self._end - time.monotonic())))

    def check(self) -> None:
        """Raise `Timeout` if the deadline has passed."""
        if time.monotonic() >= self._end:
            raise Timeout(f"out of time after {self.seconds or 0:.3g} s")

    @contextmanager
    def limited(self, budget: Budget | None) -> Iterator[None]:
        """In this block, that is the only budget."""
        outer, self._budget = self._budget, budget
        try:
            yield
        finally:
            self._budget = outer

    def allowance(self, kind: Work) -> float:
        """How much of this kind of work may still be done."""
        return self._budget.amount if self._budget and self._budget.of is kind else math.inf

    def spend(self, amount: float, kind: Work) -> None:
        """Count some work, and raise `OverBudget` if that is more than was left."""
        if (left := self.allowance(kind) - amount) < math.inf:
            self._budget = Budget(left, kind)
        if left < 0:
            raise OverBudget(f"its budget of {kind.value} is spent")

    def __getstate__(self) -> tuple[float | None, float]:
        """A worker on another machine shares the time of day, but not the monotonic clock."""
        return self.seconds, self._end - time.monotonic() + time.time()

    def __setstate__(self, state: tuple[float | None, float]) -> None:
        self.seconds, self._end = state[0], state[1] - time.time() + time.monotonic()

    def follow(self, other: Clock) -> None:
        """Take over another clock's deadline."""
        self.seconds, self._end = other.seconds, other._end

    def expire(self) -> None:
        """Bring the deadline forward to now."""
        self._end = -math.inf

    def watch(self, work: Callable[[], T], stop: Callable[[], object]) -> T:
        """Run native code in a thread, so that the deadline and Ctrl-C are still heard.

        `stop` asks the work to end. Work that does not end within half a second is left behind.
        """
        self.check()
        with Background(work, stop) as future:
            while not wait([future], timeout=0.05).done:
                self.check()
        return future.result()


class _Inner(Clock):
    """It also ends if the outer one is made to expire."""

    def __init__(self, outer: Clock, seconds: float) -> None:
        super().__init__(seconds)
        self._outer = outer

    def check(self) -> None:
        self._outer.check()
        super().check()

    def __reduce__(self) -> tuple[type[Clock], tuple[float | None]]:
        return Clock, (self.remaining,)


class Background(Generic[T]):
    """Native work in a thread that cannot keep the process alive, as an executor's would."""

    def __init__(self, work: Callable[[], T], stop: Callable[[], object]) -> None:
        self._work, self._stop = work, stop
        self._future: Future[T] = Future()

    def _run(self) -> None:
        try:
            self._future.set_result(self._work())
        except BaseException as error:
            self._future.set_exception(error)

    def __enter__(self) -> Future[T]:
        _RUNNING.add(self)
        try:
            Thread(target=copy_context().run, args=[self._run], daemon=True).start()
        except RuntimeError:  # there is no room for its stack
            _RUNNING.discard(self)
            raise MemoryError from None
        return self._future

    def __exit__(self, *_: object) -> None:
        """Ask until the work ends: a solver that has not started yet misses the first request."""
        _RUNNING.discard(self)
        for _attempt in range(25):
            if self._future.done():
                return
            self._stop()
            wait([self._future], timeout=0.02)


_RUNNING: set[Background[Any]] = set()


@atexit.register
def _stop_all() -> None:
    """A solver that calls back into Python during shutdown aborts the process."""
    for background in list(_RUNNING):
        background.__exit__()
