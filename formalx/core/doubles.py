"""Doubles as they are: their bits, their order, and text that loses nothing."""

from __future__ import annotations

import math
import struct
import sys
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

LARGEST = sys.float_info.max

_DOUBLE, _LONG, _SINGLE = struct.Struct("d"), struct.Struct("q"), struct.Struct("f")


def bits(value: float) -> int:
    found: int = _LONG.unpack(_DOUBLE.pack(value))[0]
    return found


def from_bits(code: int) -> float:
    found: float = _DOUBLE.unpack(_LONG.pack(code))[0]
    return found


NAN = bits(math.nan)
"""The code of a missing number."""


def rank(value: float) -> int:
    """Neighbouring doubles have neighbouring ranks."""
    return bits(value + 0.0) if value >= 0 else -bits(-value)


def from_rank(place: int) -> float:
    return from_bits(place) if place >= 0 else -from_bits(-place)


def after(value: float) -> float:
    return math.nextafter(value, math.inf) + 0.0


def before(value: float) -> float:
    return math.nextafter(value, -math.inf)


def single(value: float) -> float:
    """The nearest float32."""
    found: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
    return found


def as_single(value: float) -> float:
    """What a column of float32 would hold. A number that is too large for one stays as it is."""
    return single(value) if abs(value) < 3.4e38 else value


def text(value: float) -> str:
    """The shortest text that reads back as this very double."""
    return repr(value + 0.0).removesuffix(".0")


def last(holds: Callable[[int], bool], good: int, bad: int) -> int:
    """By bisection, the last whole number from `good` towards `bad` that passes a test which then stays false."""
    while abs(bad - good) > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good


def short(end: float, limit: float) -> float:
    """Of the numbers from `end` to `limit` that have the fewest decimal places, the nearest to `end`.

    Digits before the point are kept, unless there are more than a double holds.
    """
    exact, context = Decimal(repr(end)), Context(40, ROUND_CEILING if limit > end else ROUND_FLOOR)
    size = exact.adjusted()
    for places in range(0 if size < 15 else -size, 17 - size) if math.isfinite(end) else ():
        if (
            min(end, limit)
            <= (rounded := float(context.quantize(exact, Decimal(1).scaleb(-places))))
            <= max(end, limit)
        ):
            return rounded + 0.0
    return end
