"""An additive model. In each cell of a feature, each class's term is a polynomial of degree at most 2."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Codes, SummedMargins
from formalx.classifiers.cells import Cells, Numbers
from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.comparing import Estimates
from formalx.classifiers.imported import Imported, Ties
from formalx.core import doubles, limits
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.errors import InputError, Unsupported
from formalx.games.axes import Ends

Polynomial = Sequence[Fraction]
"""Its coefficients, from the constant up."""

Polynomials = Sequence[Sequence[Sequence[Polynomial]]]
"""By feature, then by cell, then by class."""

Floats = NDArray[np.float64]

_LEAST = 1074
"""Every double is a whole multiple of two to minus this."""
_CHUNK = 8192


def _rounded(number: Fraction) -> float:
    """NaN for a number that a double does not hold to its full precision."""
    return float(number) if not number or 1e-100 < abs(number) < 1e100 else math.nan


class Additive(Imported):
    """Scores are whole numbers, on a scale that makes every term whole at every double."""

    _title = "additive model"

    def __init__(
        self, classes: Iterable[object], columns: Sequence[Cells], ties: Ties, base: Polynomial, terms: Polynomials
    ) -> None:
        super().__init__(classes, columns, ties)
        self._base, self._terms = base, terms
        for column, table in zip(columns, terms, strict=True):
            varying = [cell for cell, row in enumerate(table) if max(map(len, row)) > 1]
            if varying and not (isinstance(column, Numbers) and varying[-1] < column.size - 1):
                raise InputError(f"a term of {column.name} varies where the feature is no number")
            if varying and isinstance(column, Numbers) and math.inf in map(abs, (*column.bounds, *column.accepts)):
                raise InputError(f"a term varies with {column.name}, so its bounds and what it accepts must be finite")
        polynomials = [*([number] for number in base), *(p for table in terms for row in table for p in row)]
        self._degree, self._unit = max(1, *map(len, polynomials)) - 1, 1
        for denominator in {number.denominator for polynomial in polynomials for number in polynomial}:
            self._unit = math.lcm(self._unit, denominator)
            if self._unit.bit_length() * len(polynomials) > limits.SCORE_BITS:
                raise Unsupported(f"this model is too large for exact scores: it has {len(polynomials):,} terms")
        self._least: dict[object, tuple[int, int]] = {}

    def _whole(self, polynomial: Polynomial) -> list[int]:
        return [number.numerator * (self._unit // number.denominator) for number in polynomial]

    @cached_property
    def _tables(self) -> list[list[list[list[int]]]]:
        return [[[*map(self._whole, row)] for row in table] for table in self._terms]

    @cached_property
    def _constants(self) -> list[int]:
        return [number << _LEAST * self._degree for number in self._whole(self._base)]

    def _terms_at(self, feature: int, code: int, classes: Iterable[int]) -> Iterator[int]:
        row, top, shift = self._tables[feature][self._columns[feature].cell(code)], 0, 0
        for y in classes:
            total = 0
            if len(row[y]) > 1:
                top, bottom = doubles.from_bits(code).as_integer_ratio()
                shift = bottom.bit_length() - 1
            for power, number in enumerate(row[y]):
                total += number * top**power << _LEAST * self._degree - shift * power
            yield total

    def _lead(self, feature: int, code: int, y: int, rival: int) -> int:
        own, theirs = self._terms_at(feature, code, (y, rival))
        return own - theirs

    def _candidates(self, feature: int, span: Ends, y: int, rival: int) -> Iterator[float]:
        """The numbers at which a lead can be least: each cell's ends, and the doubles around its turning point."""
        column = self._columns[feature]
        assert isinstance(column, Numbers)
        for cell in range(column.cell(doubles.bits(span.low)), column.cell(doubles.bits(span.high)) + 1):
            (low, high), row = column.ends(cell, span), self._tables[feature][cell]
            if max(len(row[y]), len(row[rival])) < 2:
                yield doubles.plain(low, high, 0.0)
                continue
            yield from (low, high)
            _, slope, bend = (a - b for a, b in zip(*([*row[k], 0, 0, 0][:3] for k in (y, rival)), strict=True))
            if bend > 0 and low < (turn := Fraction(-slope, 2 * bend)) < high:
                around = doubles.before(float(turn)), float(turn) + 0.0, doubles.after(float(turn))
                yield from (number + 0.0 for number in around if low <= number <= high)

    def _worst(self, feature: int, span: Ends | None, others: Sequence[int], y: int, rival: int) -> tuple[int, int]:
        """The least lead over a range of numbers and some other codes, and the code at which it is reached."""
        if (found := self._least.get(key := (feature, span, others, y, rival))) is None:
            codes = [*others, *map(doubles.bits, self._candidates(feature, span, y, rival) if span else ())]
            if len(self._least) * (self._unit.bit_length() + 4096) > 2**30:
                self._least.clear()
            found = self._least[key] = min((self._lead(feature, code, y, rival), code) for code in codes)
        return found

    def _scores(self, z: Coded) -> list[int]:
        classes = range(len(self.classes))
        return [
            *map(sum, zip(self._constants, *(self._terms_at(i, code, classes) for i, code in z.items()), strict=True))
        ]

    @cached_property
    def _floats(self) -> list[Floats]:
        """By feature, power, cell and class."""
        padded = ([[[*map(_rounded, p), 0, 0, 0][:3] for p in row] for row in table] for table in self._terms)
        return [np.array(table, dtype=np.float64).transpose(2, 0, 1).copy() for table in padded]

    def _float_terms(self, feature: int, codes: Codes) -> tuple[Floats, Floats]:
        """By row and class: a feature's term, and the sum of the sizes of its parts."""
        cells, x = self._columns[feature].cells(codes), np.nan_to_num(codes.view(np.float64))[:, None]
        terms, sizes = np.zeros((2, len(codes), len(self.classes)))
        with np.errstate(all="ignore"):
            for power, table in enumerate(self._floats[feature]):
                if table.any():
                    terms += (part := table.take(cells, axis=0) * x**power)
                    sizes += np.abs(part)
        return terms, sizes

    def _float_scores(self, codes: Codes) -> tuple[Floats, Floats]:
        """Each row's scores in floats, and the sum of the sizes of what was added."""
        scores = np.tile([*map(_rounded, self._base)], (codes.shape[1], 1))
        sizes = np.abs(scores)
        with np.errstate(all="ignore"):
            for terms, more in map(self._float_terms, self._places, codes):
                scores += terms
                sizes += more
        return scores, sizes.max(axis=1, keepdims=True) + 1e-100

    def _float_worst(self, feature: int, codes: Codes, y: int, rivals: Sequence[int]) -> Floats:
        """By row and rival. The numbers inside the bounds all have one range, and so share an answer."""
        if isinstance(column := self._columns[feature], Numbers):
            (low, high), x = column.span(None), codes.view(np.float64)
            codes = np.where((low <= x) & (x <= high), doubles.bits(low), codes)
        (distinct, inverse), one = np.unique(codes, return_inverse=True), self._unit << _LEAST * self._degree
        least = [[self._worst(feature, *column.extent(code), y, r)[0] for r in rivals] for code in distinct.tolist()]
        return np.array([[n / one if abs(n) >> 300 < one else math.nan for n in own] for own in least])[inverse]

    def _summed_margins(self, codes: Codes, y: int) -> SummedMargins:
        rivals, base = [k for k in range(len(self.classes)) if k != y], np.array([*map(_rounded, self._base)])
        gains = np.empty((codes.shape[1], len(rivals), len(codes)))
        start, size = np.tile(base[y] - base[rivals], (len(gains), 1)), np.abs(base).max() + 1e-100
        with np.errstate(all="ignore"):
            for feature, own in enumerate(codes):
                (terms, sizes), worst = self._float_terms(feature, own), self._float_worst(feature, own, y, rivals)
                gains[:, :, feature], start = terms[:, y, None] - terms[:, rivals] - worst, start + worst
                size = size + sizes[:, y, None] + sizes[:, rivals] + np.abs(worst)
        return SummedMargins(gains, start, size * (len(codes) + 4) * 2.0**-48)

    def _predicted_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for start in range(0, len(kept), _CHUNK):
            clock.check()
            scores, sizes = self._float_scores(codes[:, start : start + _CHUNK])
            with np.errstate(invalid="ignore"):
                beaten = scores.max(axis=1, keepdims=True) - scores > sizes * (len(codes) + 4) * 2.0**-49
            kept[start : start + _CHUNK] = ~beaten
        close = np.flatnonzero(kept.sum(axis=1) != 1)
        kept[close] = super()._predicted_rows(codes[:, close], clock)
        return kept

    def _estimates(self, codes: Codes, single: bool) -> Estimates:
        scores, sizes = self._float_scores(codes)
        return Estimates(scores, sizes[:, 0] * 2.0 ** (-18 if single else -32) + 1e-30 * single)

    def _claim(self, x: Coded, assertion: Assertion) -> ClassClaim:
        from formalx.models.additive.claims import AdditiveClaim
        from formalx.models.additive.denial import AdditiveDenial

        return (AdditiveDenial if assertion.kind == "not" and self.classes[2:] else AdditiveClaim)(self, x, assertion)

    def _stored(self) -> Document:
        from formalx.models.additive.stored import model_document

        return model_document(self)
