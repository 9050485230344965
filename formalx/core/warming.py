"""Loops that Python runs while their work is small, and numba once it pays to load it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from formalx.core.clock import Clock

_BUDGET = 100_000
"""Steps that take Python about half as long as loading numba."""


class Warming:
    """A function that numba can compile. Either way it does the same arithmetic, and so gives the same answers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain, self._steps = function, 0
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, steps: int, clock: Clock, *arguments: Any) -> Any:
        if self._compiled:
            return self._compiled(*arguments)
        self._steps += steps * (1 + 9 * ("numba" in sys.modules))
        if self._steps < _BUDGET:
            return self.plain(*arguments)
        from formalx.core.native import compiled, run

        result = run(function := compiled(self.plain), clock, *arguments)
        self._compiled = function
        return result
