"""One worth for each coalition, exact or measured."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from formalx.core.exact import integers, rational, shown
from formalx.errors import InputError
from formalx.games import subsets

Number = Fraction | float

TOLERANCE = 1e-9
"""Float worths are measurements. They count as equal within this share of the game's largest relative worth."""

_LAST_PLACES = 2
"""They also count as equal within so many units in the last place of the type that they came in, such as float32."""

_FLOAT_LIMIT = 1e300


@dataclass(frozen=True, eq=False)
class Worths:
    """One worth per coalition: floats, or integers to be divided by `scale`."""

    table: subsets.ByCoalition
    scale: int = 1
    noise: float = 0
    """How far the precision of the floats that were given may have moved a worth."""

    @classmethod
    def of(cls, values: Iterable[object]) -> Worths:
        """Exact worths if all the values are exact, and floats otherwise."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            return cls._measured(values, values.dtype) if values.dtype.kind == "f" else cls(_integer_table(values))
        items = [_number(value) for value in values]
        if kinds := {type(item) for item in items} - {int, Fraction}:
            return cls._measured(np.array(items, dtype=object), min(map(np.dtype, kinds), key=lambda k: k.itemsize))
        numerators, scale = integers(items)
        return cls(_integer_table(np.array(numerators, dtype=object)), scale)

    @classmethod
    def _measured(cls, values: subsets.ByCoalition, kind: np.dtype[Any]) -> Worths:
        values = values if values.dtype == object else values.astype(float)
        largest = np.abs(values).max()
        if not (largest.item() if isinstance(largest, np.generic) else largest) < _FLOAT_LIMIT:
            raise InputError(f"a float worth must be a finite number below {_FLOAT_LIMIT}, not {shown(largest)}")
        unit = math.ldexp(float(np.finfo(kind).eps), math.frexp(largest)[1] - 1) if largest else 0
        return cls(values.astype(float, copy=False), 1, _LAST_PLACES * unit)

    def like(self, table: subsets.ByCoalition) -> Worths:
        """Other worths made from these, with the same scale and precision."""
        return Worths(table, self.scale, self.noise)

    @property
    def exact(self) -> bool:
        return self.table.dtype.kind != "f"

    @property
    def largest(self) -> Any:
        """The largest magnitude in the table."""
        return np.abs(self.table).max(keepdims=True).item()

    @property
    def float_tolerance(self) -> float:
        """How far apart two floats made from these worths can be, and still count as equal."""
        return max(self.noise, TOLERANCE * float(self.relative().largest / self.scale))

    @property
    def tolerance(self) -> float:
        return 0 if self.exact else self.float_tolerance

    def relative(self) -> Worths:
        """The worths less that of the empty coalition."""
        return self.like(self.table - self.table[0]) if self.table[0] else self

    def __getitem__(self, mask: int) -> Number:
        value = self.table[mask]
        return Fraction(int(value), self.scale) if self.exact else np.float64(value)


def _integer_table(values: subsets.ByCoalition) -> subsets.ByCoalition:
    """Machine integers where differences of them cannot overflow, and Python's otherwise."""
    fits = values.size == 0 or max(int(values.max()), -int(values.min())) < 2**60
    return values.astype(np.int64 if fits else object)


def _number(value: object) -> Any:
    if isinstance(value, int | np.integer | np.bool_):
        return int(value)
    if isinstance(value, numbers.Rational | Decimal | str):
        return rational(value, "a worth")
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return value if isinstance(value, np.floating) else float(value)
    raise InputError(f"a worth must be a finite number, not {shown(value)}")
