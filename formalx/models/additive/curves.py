"""Logarithms and powers before a linear model. In a cell that has such a curve, a term is linear in the curve's value.

That value is defined by decimal arithmetic, in which each operation is correctly rounded, and is then rounded to a
double. So it is the same on every machine, it needs no library, and it never turns back: within a cell, a term is
still least at an end.
"""

from __future__ import annotations

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles

_DIGITS = Context(40, Emin=MIN_EMIN, Emax=MAX_EMAX)
_LEAST = doubles.after(0.0)

MOST_EXPONENT = 1000


def _decimal(number: Fraction) -> Decimal:
    return _DIGITS.divide(number.numerator, number.denominator)


class Curve(NamedTuple):
    """The transform of Box and Cox, (z ** exponent - 1) / exponent or at 0 the logarithm, of z = shift + slope * x.

    A z that is not positive counts as the least double that is."""

    shift: Fraction
    slope: Fraction
    exponent: Fraction

    @lru_cache(2**14)  # noqa: B019
    def at(self, x: float) -> float:
        value = _DIGITS.ln(_decimal(max(self.shift + self.slope * Fraction(x), Fraction(_LEAST))))
        if exponent := _decimal(self.exponent):
            value = _DIGITS.divide(_DIGITS.subtract(_DIGITS.exp(_DIGITS.multiply(exponent, value)), 1), exponent)
        return min(max(float(value), -doubles.LARGEST), doubles.LARGEST)

    def in_floats(self, x: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The values, and sizes of which a few units in the last place bound their errors. Where z has lost half of its
        digits or more, nothing is known."""
        shift, slope, exponent = map(float, self)
        z, parts = shift + slope * x, abs(shift) + np.abs(slope * x)
        log = np.log(np.where(z > 1e-8 * parts + 1e-300, z, math.nan))
        value = np.expm1(exponent * log) / exponent if exponent else log
        return value, np.abs(value) + np.exp(exponent * log) * (parts / z + np.abs(log))

    # What follows only steers searches.

    def _from_z(self, log: float) -> float:
        return (math.exp(min(log, 700)) - float(self.shift)) / float(self.slope)

    def inverse(self, value: float) -> float:
        exponent = float(self.exponent)
        return self._from_z(math.log1p(max(exponent * value, -1 + 1e-16)) / exponent if exponent else value)

    def derivative(self, x: float) -> float:
        z = max(float(self.shift + self.slope * Fraction(x)), _LEAST)
        return float(self.slope) * math.exp(min(float(self.exponent - 1) * math.log(z), 600))

    def with_derivative(self, derivative: Fraction) -> float:
        """The x at which the curve has this derivative, or NaN if there is none."""
        if (power := derivative / self.slope) <= 0 or self.exponent == 1:
            return math.nan
        return self._from_z((math.log(power.numerator) - math.log(power.denominator)) / float(self.exponent - 1))
