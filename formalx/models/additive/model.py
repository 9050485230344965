"""An additive model, with floats for many rows at once. `docs/imported.md` describes its file."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import compress
from operator import is_not
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.bands import Bands
from formalx.classifiers.imported import HEAD_KEYS, Imported, Ties, read_head
from formalx.core.clock import Clock
from formalx.core.documents import Document, Format, field, shaped, written
from formalx.core.exact import rational
from formalx.domains.boxes import Box, Codes, Point, Subset
from formalx.domains.cells import Cells, Numbers, cells_in
from formalx.domains.schema import Schema
from formalx.errors import InputError
from formalx.games.circuit import Builder, Circuit
from formalx.games.forests import Ints
from formalx.games.models import Assertion, Compiled, Fixes
from formalx.games.scores import Aimer, Estimates, Score, SummedMargins
from formalx.games.simple import Form, Offers
from formalx.games.terms import Terms
from formalx.models.additive.curves import MOST_EXPONENT, Curve
from formalx.models.additive.denial import AdditiveDenial
from formalx.models.additive.scores import Curves, Polynomial, Polynomials, Scores


class CompiledMargins(Compiled):
    """A claim: against each rival, the margin must stay up with every free feature at its worst."""

    form = Form.ADDITIVE

    def __init__(self, model: Imported, assertion: Assertion, x: Point, scores: Scores) -> None:
        super().__init__(model, assertion, x)
        self._scores, (self._winner, self._rivals) = scores, model.contest(assertion)

    @cached_property
    def _seen(self) -> list[list[int]]:
        """By feature and rival: what the observed value adds to the margin."""
        margin = self._scores.margin
        return [[margin(i, code, self._winner, rival) for rival in self._rivals] for i, code in enumerate(self.x)]

    def _worst(self, feature: int, side: Subset) -> list[tuple[int, int]]:
        """For each rival: the least that a value adds, and its code. On a tie, it is the observed value."""
        seen = self.x[feature]
        observed = [(margin, seen) for margin in self._seen[feature]]
        if side == ((seen,), None, False):
            return observed
        found = [self._scores.worst(feature, side, self._winner, rival) for rival in self._rivals]
        return [
            own if own[0] == least[0] and side.holds(seen) else least
            for own, least in zip(observed, found, strict=True)
        ]

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        return {Circuit: partial(self._circuit, boxes, fixes)}

    def _circuit(self, boxes: Sequence[Box], fixes: Fixes, clock: Clock) -> Circuit:
        """One weighted rule for each box and rival. A box cannot break the claim once a feature is held outside it."""
        builder, rules = Builder(len(fixes)), []
        for box in boxes:
            worst = [*map(self._worst, range(len(box)), box)]
            for k, rival in enumerate(self._rivals):
                clock.check()
                need = -self._scores.start(self._winner, rival) - sum(own[k][0] for own in worst)
                gains = (self._seen[i][k] - worst[i][k][0] if box[i].holds(code) else max(need, 0) for i, code in fixes)
                rules.append(builder.weighted(enumerate(gains, 1), need))
        return builder.finish(builder.all(rules))

    @cached_property
    def _latest(self) -> tuple[list[Subset], list[list[tuple[int, int]]], list[int]]:
        """The box that was asked about last, with each feature's worst against each rival, and each rival's sum.
        Rules and deletion ask about many boxes that differ in one feature."""
        starts = [self._scores.start(self._winner, rival) for rival in self._rivals]
        return [Subset()] * len(self.x), [[(0, 0)] * len(starts)] * len(self.x), starts

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        sides, worst, sums = self._latest
        for i in compress(range(len(box)), map(is_not, box, sides)):
            own = self._worst(i, box[i])
            sums[:] = [total + new - old for total, (new, _), (old, _) in zip(sums, own, worst[i], strict=True)]
            sides[i], worst[i] = box[i], own
        broken = next((k for k, total in enumerate(sums) if total < 0), None)
        return None if broken is None else tuple([own[broken][1] for own in worst])

    def candidates(self, feature: int, side: Subset) -> Sequence[int]:
        mixes = ({self._winner: 1, rival: -1} for rival in self._rivals)
        return [code for mix in mixes for code in self._scores.candidates(feature, side, mix)]


Floats = NDArray[np.float64]


_CHUNK = 8192


def _rounded(number: Fraction) -> float:
    """NaN for a number that a double does not hold to its full precision."""
    return float(number) if not number or 1e-100 < abs(number) < 1e100 else math.nan


class Additive(Imported):
    title = "additive model"

    def __init__(
        self, schema: Schema, ties: Ties, bands: Bands | None, base: Polynomial, terms: Polynomials, curves: Curves
    ) -> None:
        super().__init__(schema, ties, bands)
        self.exact_sums = self._scores = Scores(cells_in(schema.domains), ties, base, terms, curves, bands)
        self._base, self._terms = base, terms

    def scores_at(self, z: Point) -> Sequence[int | Fraction]:
        scores = self._scores.at(z)
        return [Fraction(scores[1], self._scores.one) + Fraction(self.bands.starts[0])] if self.bands else scores

    def score_at(self, z: Point) -> Score | None:
        if self.bands:
            return self.bands.in_users_terms(float(min(max(self.scores_at(z)[0], -1e308), 1e308)))
        first, second, *others = self._scores.at(z)
        return None if others else Score("score", (second - first) / self._scores.one, (0.0,))

    def score_terms(self, x: Point, baseline: Codes, y: int) -> Terms:
        scores, rows = self._scores, baseline.shape[1]
        firsts = [scores.base[0], *(number for table in scores.terms for row in table for number in row[0])]
        is_opposed = len(self.classes) == 2 and y == 0 and not any(firsts)
        y, unit = 1 if self.bands else y + is_opposed, Fraction(-1 if is_opposed else 1, rows * scores.one)
        products = {(0, 0): unit * rows * (self.scores_at(x)[0] * scores.one if self.bands else scores.at(x)[y])}
        for feature, (seen, others) in enumerate(zip(x, baseline.tolist(), strict=True)):
            own, *theirs = (next(scores.terms_at(feature, code, [y])) for code in [seen, *others])
            products[0, 1 << feature] = unit * (sum(theirs) - rows * own)
        return Terms.of(products)

    def is_flat(self, feature: int) -> bool:
        return self._scores.flat[feature]

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        return (AdditiveDenial if self.is_denial(assertion) else CompiledMargins)(self, assertion, x, self._scores)

    @cached_property
    def _floats(self) -> list[Floats]:
        """By feature, power, cell and class."""
        padded = ([[[*map(_rounded, p), 0, 0, 0][:3] for p in row] for row in table] for table in self._scores.terms)
        return [np.array(table, dtype=np.float64).transpose(2, 0, 1).copy() for table in padded]

    def _float_variables(self, feature: int, codes: Codes) -> tuple[Ints, Floats, Floats]:
        """By row: a feature's cell, what its terms are polynomials in, and a size that bounds the rounding of that."""
        cells, x = self._scores.domains[feature].cells(codes), np.nan_to_num(codes.view(np.float64))
        sizes, curves = np.abs(x), self._scores.curves.get(feature, ())
        for curve in filter(None, {*curves}):
            own = np.take([other == curve for other in curves], cells)
            x[own], sizes[own] = curve.in_floats(x[own])
        return cells, x[:, None], sizes[:, None]

    def _float_terms(self, feature: int, codes: Codes) -> tuple[Floats, Floats]:
        """By row and class: a feature's term, and the sum of the sizes of its parts."""
        terms, sizes = np.zeros((2, len(codes), len(self.classes)))
        with np.errstate(all="ignore"):
            cells, x, size = self._float_variables(feature, codes)
            for power, table in enumerate(self._floats[feature]):
                if table.any():
                    terms += (own := table.take(cells, axis=0)) * x**power
                    sizes += np.abs(own) * size**power
        return terms, sizes

    def _float_scores(self, codes: Codes, base: Polynomial) -> tuple[Floats, Floats]:
        """By row and class: the score in floats, and the sum of the sizes of what was added."""
        scores = np.tile([*map(_rounded, base)], (codes.shape[1], 1))
        sizes = np.abs(scores)
        with np.errstate(all="ignore"):
            for terms, more in map(self._float_terms, range(len(codes)), codes):
                scores += terms
                sizes += more
        return scores, sizes + 1e-100

    def _float_worst(self, feature: int, codes: Codes, y: int, rivals: Sequence[int]) -> Floats:
        """By row and rival. The values inside the domain all leave it as it is, and so share an answer."""
        domain, one = self.domains[feature], self._scores.one
        inside = domain.everything.holds_each(codes)
        distinct, inverse = np.unique(np.where(inside, codes[inside.argmax()], codes), return_inverse=True)
        least = [
            [self._scores.worst(feature, domain.extent(code), y, r)[0] for r in rivals] for code in distinct.tolist()
        ]
        return np.array([[n / one if abs(n) >> 300 < one else math.nan for n in own] for own in least])[inverse]

    def summed_margins(self, codes: Codes, y: int) -> SummedMargins:
        rivals, base = [k for k in range(len(self.classes)) if k != y], np.array([*map(_rounded, self._scores.base)])
        gains = np.empty((codes.shape[1], len(rivals), len(codes)))
        start, size = np.tile(base[y] - base[rivals], (len(gains), 1)), np.abs(base).max() + 1e-100
        with np.errstate(all="ignore"):
            for feature, own in enumerate(codes):
                (terms, sizes), worst = self._float_terms(feature, own), self._float_worst(feature, own, y, rivals)
                gains[:, :, feature], start = terms[:, y, None] - terms[:, rivals] - worst, start + worst
                size = size + sizes[:, y, None] + sizes[:, rivals] + np.abs(worst)
        return SummedMargins(gains, start, size * (len(codes) + 4) * 2.0**-48)

    def predict_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for start in range(0, len(kept), _CHUNK):
            clock.check()
            scores, sizes = self._float_scores(codes[:, start : start + _CHUNK], self._scores.base)
            with np.errstate(invalid="ignore"):
                beaten = (
                    scores.max(axis=1, keepdims=True) - scores
                    > sizes.max(axis=1, keepdims=True) * (len(codes) + 4) * 2.0**-49
                )
            kept[start : start + _CHUNK] = ~beaten
        close = np.flatnonzero(kept.sum(axis=1) != 1)
        kept[close] = super().predict_rows(codes[:, close], clock)
        return kept

    def _cancelled(self, feature: int, codes: Codes) -> Floats:
        """By row and class: how much of the sizes of a parabola's parts is due only to its being multiplied out.

        The library squares a distance. Its rounding is a share of that square, and of the slope times the numbers.
        """
        domain, tables = self._scores.domains[feature], self._floats[feature]
        if not tables[2].any() or not isinstance(domain, Numbers):
            return np.zeros((len(codes), 1))
        cells, x, size = self._float_variables(feature, codes)
        a, b, c = tables.take(cells, axis=1)
        needed = np.abs(a + x * (b + c * x)) + np.abs(b + 2 * c * x) * (size + max(map(abs, domain.bounds)))
        spare: Floats = np.maximum(np.abs(a) + np.abs(b) * size + np.abs(c) * size**2 - needed, 0)
        return spare

    def estimates(self, codes: Codes, single: bool, aimer: Aimer) -> Estimates:
        """The error is the library's rounding, and that of these floats."""
        base = [k * self._base[0] for k in range(len(self.classes))] if self.bands else self._base
        scores, sizes = self._float_scores(codes, base)
        with np.errstate(all="ignore"):
            theirs = sizes - sum(map(self._cancelled, range(len(codes)), codes))
            error = theirs * 2.0 ** (-18 if single else -32) + sizes * (len(codes) + 4) * 2.0 ** (
                -45 if single else -50
            )
        own = slice(1, 2) if self.bands else slice(None)
        return Estimates(scores[:, own], error[:, own] + 1e-30 * single)

    @cached_property
    def _document(self) -> Document:
        terms = [[[[*map(written, polynomial)] for polynomial in row] for row in table] for table in self._terms]
        body = self._head() | {"base": [*map(written, self._base)], "terms": terms}
        curves = {self.features[i]: [c and [*map(written, c)] for c in own] for i, own in self._scores.curves.items()}
        return FORMAT.document(body | ({"curves": curves} if curves else {}))


def _sized(value: object, size: int, what: str, each: str) -> list[Any]:
    if len(items := shaped(value, list, what)) != size:
        raise InputError(f"{what} must hold one item for each {each}: {size}, and not {len(items)}")
    return items


def _polynomial(value: object, what: str) -> list[Fraction]:
    if len(numbers := shaped(value, list, what)) > 3:
        raise InputError(f"{what} must have at most three coefficients")
    return [rational(number, what) for number in numbers]


def _curves(stored: object, domain: Cells, table: Sequence[Sequence[Polynomial]]) -> list[Curve | None]:
    what, curves = f"the curves of {domain.name}", list[Curve | None]()
    for cell, (own, row) in enumerate(zip(_sized(stored, domain.size, what, "cell"), table, strict=True)):
        curves.append(curve := None if own is None else Curve(*_polynomial(_sized(own, 3, what, "parameter"), what)))
        if curve and (not domain.is_numeric or cell == domain.size - 1 or max(map(len, row)) > 2):
            raise InputError(f"only a cell of numbers whose terms are linear can have one of {what}")
        if curve and not (
            1e-300 < abs(curve.slope) < 1e300 > abs(curve.shift) and abs(curve.exponent) <= MOST_EXPONENT
        ):
            raise InputError(f"{what} need a slope, and an exponent from -{MOST_EXPONENT} to {MOST_EXPONENT}")
    return curves


def read_model(document: Document) -> Additive:
    schema, ties, bands = read_head(document)
    count, domains = 1 if bands else len(schema.classes), cells_in(schema.domains)
    base = [rational(number, '"base"') for number in _sized(field(document, "base"), count, '"base"', "class")]
    terms = []
    for domain, table in zip(
        domains, _sized(field(document, "terms"), len(domains), '"terms"', "feature"), strict=True
    ):
        what = f"the terms of {domain.name}"
        rows = (_sized(row, count, what, "class") for row in _sized(table, domain.size, what, "cell"))
        terms.append([[_polynomial(polynomial, what) for polynomial in row] for row in rows])
    stored = {
        schema.features.index(name): own for name, own in shaped(document.get("curves", {}), dict, '"curves"').items()
    }
    return Additive(
        schema, ties, bands, base, terms, {i: _curves(own, domains[i], terms[i]) for i, own in stored.items()}
    )


FORMAT = Format(
    "formalx/additive", ("classes ties features base terms", *HEAD_KEYS[:2], f"{HEAD_KEYS[2]} curves"), read_model
)
