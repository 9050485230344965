"""The scores of an additive model, exactly. In each cell of a feature, each class's term is a polynomial of degree
at most 2, or is linear in a curve. Scores are whole numbers, on a scale that makes every term whole at every double."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, permutations

from formalx.classifiers.bands import Bands
from formalx.classifiers.imported import Ties, keeps_ties
from formalx.core import doubles, limits
from formalx.domains.boxes import Point, Subset
from formalx.domains.cells import Cells, Numbers
from formalx.errors import InputError, Unsupported
from formalx.models.additive.curves import Curve

Polynomial = Sequence[Fraction]
"""Its coefficients, from the constant up."""

Polynomials = Sequence[Sequence[Sequence[Polynomial]]]
"""By feature, then by cell, then by class."""

Curves = Mapping[int, Sequence[Curve | None]]
"""For the features that have any, by cell."""

_LEAST = 1074
"""Every double is a whole multiple of two to minus this."""

_KEPT_VALUES = 1000


class Scores:
    def __init__(
        self,
        domains: Sequence[Cells],
        ties: Ties,
        base: Polynomial,
        terms: Polynomials,
        curves: Curves,
        bands: Bands | None,
    ) -> None:
        """With bands, `base` and `terms` are those of the one score. Class k then has k times that, less the starts of
        the bands up to its own, so that the greatest is the band's. Only `start` tells other pairs from neighbours."""
        self._leads, self.curves = {}, curves
        if bands:
            count, (own,) = len(bands.thresholds) + 1, base
            self._leads = {
                (y, r): (y - r) * (own - Fraction(bands.between(y, r))) for y, r in permutations(range(count), 2)
            }
            base = [*accumulate((self._leads[y, y - 1] for y in range(1, count)), initial=Fraction(0))]
            terms = [[[[k * n for n in p if k] for k in range(count)] for (p,) in table] for table in terms]
        self.domains, self.ties, self.base, self.terms = domains, ties, base, terms
        self.flat = [all(len(polynomial) < 2 for row in table for polynomial in row) for table in terms]
        for domain, table in (
            pair for pair, flat in zip(zip(domains, terms, strict=True), self.flat, strict=True) if not flat
        ):
            if not isinstance(domain, Numbers) or max(map(len, table[-1])) > 1:
                raise InputError(f"a term of {domain.name} varies where the feature is no number")
            if math.inf in map(abs, (*domain.bounds, *domain.accepts)):
                raise InputError(f"a term varies with {domain.name}, so its bounds and what it accepts must be finite")
        polynomials = [
            *([number] for number in [*base, *self._leads.values()]),
            *(p for table in terms for row in table for p in row),
        ]
        self._degree, self._unit = max(1, *map(len, polynomials)) - 1, 1
        for denominator in {number.denominator for polynomial in polynomials for number in polynomial}:
            self._unit = math.lcm(self._unit, denominator)
            if self._unit.bit_length() * len(polynomials) > limits.SCORE_BITS:
                raise Unsupported(f"this model is too large for exact scores: it has {len(polynomials):,} terms")
        self.one = self._unit << _LEAST * self._degree
        """What a score of 1 is on this scale."""
        self._known: dict[tuple[int, int], tuple[int, ...]] = {}
        self._worst: dict[object, tuple[int, int]] = {}

    @property
    def is_curved(self) -> bool:
        return self._degree > 1 or bool(self.curves)

    def _whole(self, polynomial: Polynomial) -> list[int]:
        return [number.numerator * (self._unit // number.denominator) for number in polynomial]

    @cached_property
    def _tables(self) -> list[list[list[list[int]]]]:
        return [[[*map(self._whole, row)] for row in table] for table in self.terms]

    @cached_property
    def _constants(self) -> list[int]:
        return [number << _LEAST * self._degree for number in self._whole(self.base)]

    def curve(self, feature: int, code: int) -> Curve | None:
        return self.curves[feature][self.domains[feature].cell(code)] if feature in self.curves else None

    def variable(self, feature: int, code: int) -> float:
        """What the terms of a number's cell are polynomials in."""
        curve = self.curves and self.curve(feature, code)
        return curve.at(doubles.from_bits(code)) if curve else doubles.from_bits(code)

    def terms_at(self, feature: int, code: int, classes: Iterable[int]) -> Iterator[int]:
        row, top, shift = self._tables[feature][self.domains[feature].cell(code)], 0, 0
        for y in classes:
            total = 0
            if len(row[y]) > 1:
                top, bottom = self.variable(feature, code).as_integer_ratio()
                shift = bottom.bit_length() - 1
            for power, number in enumerate(row[y]):
                total += number * top**power << _LEAST * self._degree - shift * power
            yield total

    def margin(self, feature: int, code: int, y: int, rival: int) -> int:
        """What a value adds to the margin of a class over a rival."""
        own, theirs = self.terms_at(feature, code, (y, rival))
        return own - theirs

    def at(self, z: Point) -> list[int]:
        """Searches ask about many points that share most of their values, so each value's terms are kept."""
        known, classes = self._known, range(len(self.base))
        terms = [known.get(key) or known.setdefault(key, (*self.terms_at(*key, classes),)) for key in enumerate(z)]
        if len(known) > _KEPT_VALUES + len(z):
            known.clear()
        return [*map(sum, zip(self._constants, *terms, strict=True))]

    def start(self, y: int, rival: int) -> int:
        """The margin before any feature, less 1 if a tie is lost. The class then wins with a sum of 0 or more."""
        lead = int(self._leads[y, rival] * self.one) if self._leads else self._constants[y] - self._constants[rival]
        return lead - (not keeps_ties(y, rival, self.ties))

    def _sag_of_curve(self, curve: Curve, ends: Sequence[float], weight: int) -> int:
        """A curve lies between its chord and its tangents. One that is nearly upright counts as a little less so."""
        low, high = sorted(ends)
        rise = curve.at(high) - curve.at(low)
        gaps = curve.derivative(low) * (high - low) - rise, rise - curve.derivative(high) * (high - low)
        gap = min(max(max(gaps, key=abs), -1e4 * abs(rise)), 1e4 * abs(rise))
        return math.ceil((weight << _LEAST * self._degree) * Fraction(gap) / 2)

    def sag(self, feature: int, one: int, other: int, y: int, rival: int) -> int:
        row = self._tables[feature][self.domains[feature].cell(one)]
        if curve := self.curve(feature, one):
            weight = [*row[y], 0, 0][1] - [*row[rival], 0, 0][1]
            return self._sag_of_curve(curve, [*map(doubles.from_bits, (one, other))], weight)
        own, theirs = ([*row[k], 0, 0, 0][2] for k in (y, rival))
        width = Fraction(doubles.from_bits(one)) - Fraction(doubles.from_bits(other)) if own != theirs else 0
        return math.ceil(((theirs - own) << _LEAST * self._degree) * Fraction(width**2, 2))

    def candidates(self, feature: int, side: Subset, mix: Mapping[int, int], tilt: Fraction | int = 0) -> Iterator[int]:
        """The values at which a weighted sum of some classes' terms, plus `tilt` times the number, can be least: the
        single ones, the ends of each cell, and the numbers around a turning point."""
        yield from side.codes
        domain = self.domains[feature]
        for cell, part in domain.pieces(side) if isinstance(domain, Numbers) else ():
            assert part.span is not None
            row = self._tables[feature][cell]
            slope, bend = (sum(k * [*row[y], 0, 0, 0][power] for y, k in mix.items()) for power in (1, 2))
            numbers = [*part.span] if slope or bend or tilt else [part.span.nearest(0.0)]
            if bend > 0:
                turn = -(slope + Fraction(tilt * self._unit, self.one)) / (2 * bend)
                numbers += part.around(turn) if part.span.low < turn < part.span.high else []
            elif tilt and slope and feature in self.curves and (curve := self.curves[feature][cell]):
                near = curve.with_derivative(-Fraction(tilt * self._unit, self.one) / slope)
                numbers += part.around(Fraction(near)) if part.span.low < near < part.span.high else []
            yield from map(doubles.bits, numbers)

    def worst(self, feature: int, side: Subset, y: int, rival: int) -> tuple[int, int]:
        """The least that a value of a subset adds to a margin, and the code of that value."""
        if side.span is None and len(side.codes) == 1:
            return self.margin(feature, side.codes[0], y, rival), side.codes[0]
        if (found := self._worst.get(key := (feature, side, y, rival))) is None:
            if len(self._worst) * (self._unit.bit_length() + 4096) > 2**30:
                self._worst.clear()
            codes = self.candidates(feature, side, {y: 1, rival: -1})
            found = self._worst[key] = min((self.margin(feature, code, y, rival), code) for code in codes)
        return found
