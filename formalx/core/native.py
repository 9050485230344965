"""Functions that numba compiles. Import this late: numba takes half a second and 200 MB to load."""

from __future__ import annotations

from typing import Any

from numba import njit, typeof

from formalx.core.clock import Clock
from formalx.core.progress import status

# Nothing in them allocates, and counting references to the arrays would take a third of the time.
compiled = njit(cache=True, _nrt=False, error_model="numpy")
inlined = njit(_nrt=False, error_model="numpy", forceinline=True)
unlocked = njit(cache=True, _nrt=False, error_model="numpy", nogil=True)
allocating = njit(cache=True, error_model="numpy")


def run(function: Any, clock: Clock, *arguments: Any) -> Any:
    """Call a compiled function. Its first call may have to compile it, and still heeds the clock and Ctrl-C."""
    if not function.overloads:
        with status(lambda: "compiling the search, which is needed only once after installing"):
            clock.watch(lambda: function.compile(tuple(map(typeof, arguments))), lambda: None)
    return function(*arguments)
