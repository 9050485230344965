"""A claim that need hold only where the user's knowledge does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from formalx.classifiers.claims import ClassClaim, Coded
from formalx.classifiers.knowledge.logic import (
    Among,
    Box,
    Compared,
    Formula,
    Gate,
    Side,
    atoms,
    cover,
    joined,
    meeting,
    truth,
)
from formalx.classifiers.knowledge.reading import Reader, simplified
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.labels import label, quantity
from formalx.core.lazy import EVERY, Mapped
from formalx.core.names import braced, several
from formalx.core.text import fixing, visible
from formalx.errors import InputError
from formalx.games.axes import Axis, Ends, Positions
from formalx.games.conditions import Point
from formalx.games.masks import members

if TYPE_CHECKING:
    import networkx as nx

    from formalx.classifiers.base import Observation

A = TypeVar("A")
B = TypeVar("B")

_SPLITS = 64


def _in_words(name: str, values: Any) -> str:
    if (
        isinstance(values, tuple)
        and len(values) == 2
        and all(v is None or quantity(label(v)) is not None for v in values)
    ):
        ends = [f"{word} {label(end)}" for word, end in zip(("at least", "at most"), values, strict=True) if label(end)]
        return f"{name} may change only to {' and '.join(ends) or 'a number'}"
    texts = (visible(value) if isinstance(value, str) else label(value) or str(value) for value in several(values))
    return f"{name} may change only to {braced(texts)}"


def restricted(
    claim: ClassClaim, x: Observation, fixed: Iterable[object], allowed: Mapping[Any, Any] | None, given: str | None
) -> ClassClaim:
    model, reader = claim.model, Reader(claim.model, x, claim.x)
    if allowed is not None and not hasattr(allowed, "items"):
        raise InputError(f"allowed must map features to their values, not {shown(allowed)}")
    held = sorted({*map(model._feature_names.index, several(fixed))} & claim.x.keys())
    parts, seen = reader.parts(allowed or {}, given), claim.observation
    words = [f"{fixing(name, seen[name])} is fixed" for name in map(model.features.__getitem__, held)]
    named = {model._feature_names.spelling(name): values for name, values in (allowed or {}).items()}
    words += [_in_words(name, values) for name, values in named.items() if name in seen]
    return Within(claim, held, parts, "; ".join(words + [f"given {given}"] * (given is not None)))


class Within(ClassClaim):
    """A point that the knowledge rules out counts as one where the claim holds.

    A position is a value's code, except that a double's is its rank. So a number may end where the formula does.
    """

    def __init__(self, whole: ClassClaim, fixed: Sequence[int], parts: Sequence[Formula], words: str) -> None:
        super().__init__(whole.model, {i: code for i, code in whole.x.items() if i not in fixed}, whole.assertion)
        self.whole, self.absent, self.knowledge = whole, whole.absent, words
        self.claim, self.shown_as_rule = f"{whole.claim} ({words})" if words else whole.claim, whole.shown_as_rule
        self._fixed, self._parts, self._fine = fixed, parts, whole.finest()
        self._given, self._exact = Gate("and", tuple(parts)), [column.exact for column in whole.model._columns]
        self._asked: dict[int, tuple[Sequence[int], Side]] = {}
        self._passed: dict[int, tuple[Side, Positions]] = {}
        """Each feature's latest side, in both forms. A rule asks about many boxes that differ in one."""
        if not fixed and not parts:
            self.offers = whole.offers
        elif whole.offers and (boxes := self._boxes()):
            self.offers = whole.narrowed(boxes, self.features)

    def _code(self, feature: int, position: int) -> int:
        return doubles.code_of_rank(position) if self._exact[feature] else position

    def _position(self, feature: int, code: int) -> int:
        return doubles.rank_of_code(code) if self._exact[feature] else code

    def _text(self, feature: int, position: int) -> str:
        return self.model._columns[feature].text(self._code(feature, position))

    @cached_property
    def domains(self) -> dict[str, Sequence[str]]:  # type: ignore[override]
        columns = {i: self.model._columns[i] for i in self.features}
        return {c.name: Mapped(partial(self._text, i), EVERY) if c.widens else c.labels() for i, c in columns.items()}

    def points(self) -> int:
        return 2**64 if any(column.widens for column in self.model._columns) else super().points()

    @cached_property
    def fixes(self) -> Sequence[tuple[int, int]]:  # type: ignore[override]
        return [*enumerate(map(self._position, self.x, self.x.values()))]

    @property
    def at(self) -> dict[str, str]:
        return self.whole.observation

    def coded(self, point: Point) -> Coded:
        return {**self.whole.x, **{i: self._code(i, position) for i, position in zip(self.x, point, strict=True)}}

    def _point(self, z: Coded | None) -> Point | None:
        return None if z is None else tuple(self._position(i, z[i]) for i in self.x)

    def _possible(self, z: Coded) -> bool:
        return truth(self._given, _single(z)) is True

    def admits(self, z: Coded) -> bool:
        named = {atom.feature for atom in atoms(self._given)}
        return all(z.get(i) == self.whole.x[i] for i in self._fixed) and named <= z.keys() and self._possible(z)

    def holds(self, point: Point) -> bool:
        return not self._possible(z := self.coded(point)) or self.whole.true_of(z)

    def holds_at(self, points: Sequence[Point]) -> Iterable[bool]:
        if self.points() == 2**64:
            return map(self.holds, points)
        coded = [*map(self.coded, points)]
        held = self.whole.holds_at([(*z.values(),) for z in coded])
        return [holds or not self._possible(z) for holds, z in zip(held, coded, strict=True)]

    def value(self, player: int, value: object) -> int | None:
        feature = self.features[player]
        code = self.model._columns[feature].known(value, self.model._gaps)
        return self._position(feature, code) if self._sides[feature].holds(code) else None

    @cached_property
    def _sides(self) -> dict[int, Side]:
        """All the values of each feature."""
        return {i: Side(*self.model._columns[i].extent(code)) for i, code in self.whole.x.items()}

    def _boxes(self) -> list[Box] | None:
        """Where the knowledge holds, if that is few boxes. A part that is one box by itself costs no split."""
        box, others = self._start, []
        for part in self._parts:
            own, named = cover(part, box, _SPLITS) or [], [*{atom.feature for atom in atoms(part)}]
            if len(own) == 1:
                box = own[0]
            elif own and len(named) == 1 and (side := joined([each[named[0]] for each in own])):
                box = {**box, named[0]: side}
            else:
                others.append(part)
        return cover(Gate("and", tuple(others)), box, _SPLITS)

    def _as_positions(self, place: int, side: Side) -> Positions:
        """Those of the whole claim."""
        position = partial(self._fine.position, place)
        low, high = (position(doubles.bits(end)) or 0 for end in side.span) if side.span else (0, -1)
        return Positions(range(low, high + 1), tuple(position(code) or 0 for code in side.codes))

    def _failing(self, box: Box, located: bool, clock: Clock) -> Coded | None:
        """A point of the box at which the whole claim fails, whatever the knowledge says of it. Unless `located`, it
        is empty."""
        fine, sides = self._fine, [_latest(self._passed, self._as_positions, *pair) for pair in enumerate(box.values())]
        if (point := fine.counterexample_in(sides, clock)) is None or not located:
            return None if point is None else {}
        found = dict(fine.coded(point))
        for (i, (span, codes)), side, position in zip(box.items(), sides, point, strict=True):
            if position in side.others:
                found[i] = codes[side.others.index(position)]
            elif span:  # the position may stand for more numbers than the side has
                found[i] = doubles.bits(min(max(doubles.from_bits(found[i]), span.low), span.high))
        return found

    def _search(self, box: Box, clock: Clock, located: bool = True) -> Coded | None:
        stack = [box]
        while stack:
            clock.check()
            verdict = truth(self._given, box := stack.pop())
            if verdict is False or (z := self._failing(box, located or verdict is not True, clock)) is None:
                continue
            if verdict is True or self._possible(z):
                return z
            broken = next(part for part in self._parts if truth(part, _single(z)) is not True)
            atom = truth(broken, box)
            assert not isinstance(atom, bool)
            stack += [{**box, atom.feature: side} for side in atom.parts(box[atom.feature])]
        return None

    @cached_property
    def _start(self) -> Box:
        """The values of each feature, less the single ones that are ruled out whatever the others are."""
        box = {**self._sides, **_single({i: self.whole.x[i] for i in self._fixed})}
        for i in {atom.feature for atom in atoms(self._given)}:
            codes = (code for code in box[i].codes if truth(self._given, {**box, i: Side(None, (code,))}) is not False)
            box[i] = Side(box[i].span, tuple(codes))
        return box

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        kept = {i: self.x[i] for i in map(self.features.__getitem__, members(mask))}
        return self._point(self._search({**self._start, **_single(kept)}, clock))

    def _as_side(self, feature: int, own: Sequence[int]) -> Side:
        if not (self._exact[feature] and isinstance(own, Positions) and own.run):
            return Side(None, tuple(self._code(feature, position) for position in own))
        return Side(Ends.of_ranks(own.run), tuple(self._code(feature, position) for position in own.others))

    def _box(self, box: Sequence[Sequence[int]]) -> Box:
        sides = {i: _latest(self._asked, self._as_side, i, own) for i, own in zip(self.x, box, strict=True)}
        return {**self._start, **sides}

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        return self._point(self._search(self._box(box), clock))

    def holds_in(self, box: Sequence[Sequence[int]], clock: Clock) -> bool:
        return self._search(self._box(box), clock, located=False) is None

    def axis(self, feature: int) -> Axis:
        i = self.features[feature]
        (span, codes), whole = self._sides[i], self._fine.axis([*self.whole.x].index(i))
        if not self.model._columns[i].widens:
            return whole

        place = partial(self.place, feature)
        axis = Axis(self.observed[feature], codes, partial(self._text, i), place, number=whole.number)
        if span is None:
            return axis
        ordered = span.ranks()
        return replace(axis, ordered=ordered, ends=self.model._columns[i].shown_ranks, seeds=[ordered[0], ordered[-1]])

    def _nearest_number(self, z: Coded, i: int, clock: Clock) -> Coded:
        seen, span, found = doubles.from_bits(self.x[i]), self._sides[i].span, []
        assert span is not None

        def between(one: float, other: float) -> Coded | None:
            part = meeting(span, Ends(min(one, other), max(one, other)))
            return part and self._search({**_single(z), i: Side(part, ())}, clock)

        for end in (end for end in span if between(seen, end)):
            way = 1 if end > seen else -1
            clear = doubles.last(lambda k: not between(seen, doubles.from_rank(k)), *map(doubles.rank, (seen, end)))
            first = doubles.from_rank(clear + way)
            short = doubles.plain(*sorted([first, first + way * max(abs(first) * 1e-3, 1e-6)]), seen)  # type: ignore[call-arg]
            found.append((abs(first - seen), between(short, short) or between(first, first) or z))
        return min(found, key=lambda pair: pair[0], default=(0, z))[1]

    def _nearest_value(self, z: Coded, i: int) -> Coded:
        column, codes = self.model._columns[i], self._sides[i].codes
        if column.bins:
            places: dict[int, Any] = {k: k for k in range(len(column.bins.cuts) + 1)}
        else:
            places = {k: n for k in codes if column.values.numeric and (n := quantity(column.text(k))) is not None}
        if self.x[i] not in places or not places[self.x[i]] - 1 < places[self.x[i]]:
            return z
        tried = ({**z, i: k} for k in sorted(places, key=lambda k: abs(places[k] - places[self.x[i]])))
        return next((own for own in tried if self._possible(own) and not self.whole.true_of(own)), z)

    def change(self, kept: int, point: Point, clock: Clock) -> tuple[Point, frozenset[str] | None, str | None]:
        """Each ordered feature in turn goes as near to its observed value as the others let it."""
        z = self.coded(point)
        for i in (i for i, code in self.x.items() if z[i] != code):
            if not self._exact[i]:
                z = self._nearest_value(z, i)
            elif self.x[i] != doubles.NAN:
                z = self._nearest_number(z, i, clock)
        return self._point(z) or point, frozenset(self.model.classes[y] for y in self.model._predicted(z)), None

    def _written(self, formula: Formula) -> list[Any]:
        if isinstance(formula, Gate):
            return [formula.op, *[formula.least] * (formula.op == "atleast"), *map(self._written, formula.parts)]
        column = self.model._columns[formula.feature]
        if isinstance(formula, Compared):
            return [formula.sign, column.name, doubles.text(formula.number)]
        assert isinstance(formula, Among)
        return ["in", column.name, [*map(column.text, sorted(formula.codes))]]

    def statement(self) -> Document | None:
        statement = self.whole.statement()
        known: Document = {"fixed": [self.model.features[i] for i in self._fixed]} if self._fixed else {}
        known |= {"given": self._written(simplified(self._given))} if self._parts else {}
        return statement and statement | {"claim": statement["claim"] | known}

    def remarks(self) -> list[str]:
        return self.whole.remarks()

    def details(self) -> Document:
        return self.whole.details() | {"fixed": [self.model.features[i] for i in self._fixed]}

    def graph(self) -> nx.DiGraph[str] | None:
        return self.whole.graph()


def _latest(known: dict[int, tuple[A, B]], convert: Callable[[int, A], B], place: int, side: A) -> B:
    if place not in known or known[place][0] is not side:
        known[place] = side, convert(place, side)
    return known[place][1]


def _single(z: Coded) -> dict[int, Side]:
    return {feature: Side(None, (code,)) for feature, code in z.items()}
