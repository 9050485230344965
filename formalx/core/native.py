"""Functions that numba compiles. Import this late: numba takes half a second and 200 MB to load."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, typeof
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.progress import status

if hasattr(os, "register_at_fork"):
    # A fork waits for the compiler. Otherwise the child would inherit the lock of a thread that it does not have.
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator whose compiled code is kept on disk, if there is a folder that can be written."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(function, cache=True, error_model="numpy", **options)
        except RuntimeError:  # numba found no such folder
            return njit(function, error_model="numpy", **options)

    return decorate


# Nothing in these three allocates, and counting references to the arrays would take a third of the time.
compiled = _compiler(_nrt=False)
unlocked = _compiler(_nrt=False, nogil=True)
inlined: Callable[[Callable[..., Any]], Any] = njit(_nrt=False, error_model="numpy", forceinline=True)
allocating = _compiler()


@inlined
def sort_by(places: NDArray[np.int64], keys: NDArray[Any], sign: int) -> None:
    """Order some places by rising keys, or with a sign of -1 by falling ones. It is stable, allocates nothing, and is
    quick on places that are nearly in order."""
    for end in range(1, len(places)):
        own, spot = places[end], end
        while spot and sign * keys[places[spot - 1]] > sign * keys[own]:
            places[spot], spot = places[spot - 1], spot - 1
        places[spot] = own


def run(function: Any, clock: Clock, *arguments: Any) -> Any:
    """Call a compiled function. Its first call may have to compile it, and still heeds the clock and Ctrl-C."""
    if not function.overloads:
        once = "which is needed only once after installing"
        again = "as no folder can be written; set NUMBA_CACHE_DIR to one that keeps it for the next run"
        with status(lambda: f"compiling the search, {once if function.stats.cache_path else again}"):
            clock.watch(lambda: function.compile(tuple(map(typeof, arguments))), lambda: None)
    return function(*arguments)
