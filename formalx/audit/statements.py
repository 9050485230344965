"""What an audit states. Each says that no two points of a certain kind exist.

The first point is put to the model, and the second to its *counterpart*: the same model, or another version of it.
They agree on all but the `free` features. They are a witness if their predictions differ.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from formalx.classifiers.base import Classifier
from formalx.classifiers.constraints import allowed_in_words, read_limits
from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.names import listed
from formalx.core.text import joined
from formalx.domains.assumptions import Assumptions
from formalx.domains.boxes import Box, Codes, Point, Subset, box_at, with_side
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain
from formalx.domains.logic import Compared, Formula, Gate, atoms, meets, point_meeting, rows_meeting
from formalx.domains.order import is_ordered, rank_of
from formalx.errors import InputError, Unsupported
from formalx.games.claims import Claim
from formalx.games.models import Assertion
from formalx.tasks.vocabulary import Vocabulary

Prediction = tuple[int, ...]
Pair = tuple[Point, Point]


def _translation(domain: Domain, theirs: Domain) -> dict[int, int] | None:
    """For each code of a feature, that of the same value in another model, if it has it. Numbers need none.

    Libraries tell the number 1 from the text "1", and a gap from the text "?". A fitted model knows only labels.
    """
    cuts = [own.bins and own.bins.cuts for own in (domain, theirs)]
    if domain.is_numeric != theirs.is_numeric or cuts[0] != cuts[1]:
        raise Unsupported(f"the two models must both take {domain.name} as a number, or have the same ranges for it")
    if domain.is_numeric:
        return None

    def meaning(own: Domain, code: int) -> object:
        if own.has_cells and code >= len(own.values):
            return ("missing",)
        return own.value(code) if domain.has_cells and theirs.has_cells else own.text(code)

    codes = {meaning(theirs, code): code for code in theirs.everything.codes}
    return {code: codes[key] for code in domain.everything.codes if (key := meaning(domain, code)) in codes}


class Version:
    """A model that is asked about points, and answers, in the codes and classes of a first one."""

    def __init__(self, model: Classifier, first: Classifier, given: tuple[Formula, ...]) -> None:
        for what, own, theirs in (
            ("features", first.features, model.features),
            ("classes", first.classes, model.classes),
        ):
            if unshared := sorted({*own} ^ {*theirs}):
                raise InputError(f"the two models have different {what}: only one has {listed(unshared)}")
        self.model, self._given, self._claims = model, given, dict[Assertion, Claim]()
        self.places = [*map(model.features.index, first.features)]
        self._classes = [*map(first.classes.index, model.classes)]
        self.domains = [model.domains[place] for place in self.places]
        self._codes = [
            None if model is first else _translation(*pair) for pair in zip(first.domains, self.domains, strict=True)
        ]
        self._order = np.argsort(self.places).tolist()

    def own(self, z: Point) -> Point:
        return tuple(z[i] if (codes := self._codes[i]) is None else codes[z[i]] for i in self._order)

    def _own_box(self, box: Box) -> Box:
        sides = ((box[i], self._codes[i]) for i in self._order)
        return [side if codes is None else Subset(tuple(codes[code] for code in side.codes)) for side, codes in sides]

    def _first(self, z: Point) -> Point:
        pairs = zip(self._codes, map(z.__getitem__, self.places), strict=True)
        return tuple(code if codes is None else next(k for k in codes if codes[k] == code) for codes, code in pairs)

    def common(self, box: Box, own: Box) -> Box:
        """The part of a box that also lies in a box of this model's own."""

        def shared(side: Subset, other: Subset, codes: Mapping[int, int] | None) -> Subset:
            if codes is not None:
                return Subset(tuple(code for code in side.codes if codes.get(code) in other.codes))
            singles = tuple(
                code for code in dict.fromkeys([*side.codes, *other.codes]) if side.holds(code) and other.holds(code)
            )
            if side.span is None or other.span is None:
                return Subset(singles)
            low, high = max(side.span.low, other.span.low), min(side.span.high, other.span.high)
            return Subset.of_range(low, high, side.whole or other.whole, singles)

        return [*map(shared, box, map(own.__getitem__, self.places), self._codes)]

    def predict(self, z: Point) -> Prediction:
        return tuple(sorted(self._classes[y] for y in self.model.predict_at(self.own(z))))

    def predict_rows(self, codes: Codes, clock: Clock) -> Any:
        own = codes.copy()
        for i, table in ((i, table) for i, table in enumerate(self._codes) if table):
            own[i] = np.array([table.get(code, 0) for code in range(max(table) + 1)])[codes[i]]
        return self.model.predict_rows(own[self._order], clock)[:, np.argsort(self._classes)]

    def _breaking(self, assertion: Assertion, near: Point, box: Box, clock: Clock) -> Point | None:
        own = Assertion(assertion.kind, tuple(sorted(map(self._classes.index, assertion.classes))))
        if (claim := self._claims.get(own)) is None:
            claim = self._claims[own] = Claim(self.model, self.own(near), own)

        def search(part: Box) -> Point | None:
            z = claim.counterexample_in(self._own_box(part), clock)
            return None if z is None else self._first(z)

        return point_meeting(self._given, box, search, clock) if all(box) else None

    def other_than(self, prediction: Prediction, near: Point, box: Box, clock: Clock) -> Point | None:
        """A point of a box that meets what is given, and has another prediction."""
        return self._breaking(Assertion("prediction", prediction), near, box, clock)

    def predicting(self, y: int, near: Point, box: Box, clock: Clock) -> Point | None:
        return self._breaking(Assertion("not", (y,)), near, box, clock)


def _classifier(model: object) -> Classifier:
    if not isinstance(model, Classifier):
        raise InputError(f"an audit needs a classifier, not {shown(model)}")
    return model


class Statement:
    """With a `wanted` class, the first point has it, and the one free feature of the second lies further in the
    `direction`, which is 1 or -1."""

    wanted: int | None = None
    direction = 0

    def __init__(self, model: Classifier, other: object, allowed: Any, given: str | None) -> None:
        self.model, self.free = _classifier(model), list[int]()
        self.box, self.given, self._allowed = read_limits(model.schema, allowed, given)
        self._given_as_typed, self._shared = given, dict[str, list[str]]()
        self.first = self.counterpart = Version(model, model, self.given)
        if other is not model:
            self.counterpart = version = Version(_classifier(other), model, self.given)
            try:
                theirs = read_limits(version.model.schema, allowed, None)[0]
            except InputError as error:
                raise InputError(f"in the second model: {error}") from None
            own, self.box = self.box, version.common(self.box, theirs)
            for domain, side, one, place in zip(model.domains, self.box, own, version.places, strict=True):
                if not domain.is_numeric and len(side.codes) < max(len(one.codes), len(theirs[place].codes)):
                    self._shared[domain.name] = [*map(domain.text, side.codes)]
        if empty := [name for name, side in zip(model.features, self.box, strict=True) if not side]:
            both = " in both models" * (other is not model)
            raise InputError(f"the domain is empty, as no value of {listed(empty)} is allowed{both}")

    def rise(self, name: object, wanted: object, decreasing: bool) -> None:
        schema = self.model.schema
        self.free, self.wanted = [schema.features.index(name)], schema.classes.index(wanted)
        if not is_ordered(domain := schema.domains[self.free[0]]):
            raise InputError(f"the values of {domain.name} have no order, so it cannot rise or fall")
        side, self.direction = self.box[self.free[0]], -1 if decreasing else 1
        ranked = side._replace(codes=tuple(code for code in side.codes if rank_of(domain, code) is not None))
        if not ranked:
            raise InputError(f"the domain is empty, as no number is allowed for {domain.name}")
        self.box = with_side(self.box, self.free[0], ranked)

    def rank(self, code: int) -> float:
        """Of a value of the one free feature. It rises in the direction."""
        return self.direction * (rank_of(self.model.domains[self.free[0]], code) or 0.0)

    def is_possible(self, z: Point) -> bool:
        return all(map(Subset.holds, self.box, z)) and meets(self.given, z)

    def possible_rows(self, codes: Codes) -> Any:
        return rows_meeting(self.given, self.box, codes)

    def is_witness(self, one: Point, other: Point) -> bool:
        if self.direction and not self.rank(one[self.free[0]]) < self.rank(other[self.free[0]]):
            return False
        if any(one[i] != other[i] for i in range(len(one)) if i not in self.free):
            return False
        prediction, is_possible = self.first.predict(one), self.is_possible(one) and self.is_possible(other)
        is_start = self.wanted is None or prediction == (self.wanted,)
        return is_possible and is_start and prediction != self.counterpart.predict(other)

    def beyond(self, side: Subset, code: int) -> Subset:
        """The part of the free feature's side that lies further in the direction than a value."""
        number, singles = doubles.from_bits(code), tuple(own for own in side.codes if self.rank(own) > self.rank(code))
        ends = (doubles.after(number), math.inf) if self.direction > 0 else (-math.inf, doubles.before(number))
        return side.between(*ends)._replace(codes=singles)

    def partner(self, one: Point, box: Box, clock: Clock) -> Point | None:
        """A second point that makes a witness with this one, and whose free features lie in a box."""
        prediction, part = self.first.predict(one), [*box_at(one)]
        if self.wanted is not None and prediction != (self.wanted,):
            return None
        for i in self.free:
            part[i] = self.beyond(box[i], one[i]) if self.direction else box[i]
        return self.counterpart.other_than(prediction, one, part, clock)

    def values(self, feature: int, side: Subset) -> list[int] | None:
        """One value of each part of a side in which nothing can tell values apart. None if every number counts."""
        versions, sides = dict.fromkeys([self.first, self.counterpart]), [side]
        if side.span is None:
            return [*side.codes]
        if not all(own.model.is_flat(own.places[feature]) for own in versions):
            return None
        for atom in atoms(Gate("and", self.given)):
            sides = (
                [part for own in sides for part in atom.parts(own) if part]
                if isinstance(atom, Compared) and atom.feature == feature
                else sides
            )
        for domain in (own.domains[feature] for own in versions):
            assert isinstance(domain, Numbers)
            sides = [part for own in sides for _, part in domain.pieces(own)]
        return [*dict.fromkeys([*side.codes, *(plain_value(self.model.domains[feature], own) for own in sides)])]

    def in_words(self, words: Vocabulary | None = None, is_denied: bool = False) -> str:
        """The statement, or its denial."""
        words = words or Vocabulary(self.model.schema)
        names = joined([words.feature(self.model.features[i]) for i in self.free])
        if self.wanted is not None:
            move, wanted = "raising" if self.direction > 0 else "lowering", self.model.classes[self.wanted]
            turns = "can turn" if is_denied else "never turns"
            return f"{move} {names} alone {turns} the prediction {words.decision(wanted)} into another"
        if self.free:
            return f"changing only {names} {'can change' if is_denied else 'never changes'} the prediction"
        return f"the two models {'can give different predictions' if is_denied else 'always give the same prediction'}"

    def any_point(self, box: Box, clock: Clock) -> Point | None:
        """A plain point of a box that meets what is given."""

        def plain(part: Box) -> Point:
            return tuple(map(plain_value, self.model.domains, part))

        return point_meeting(self.given, box, plain, clock) if all(box) else None

    def assumes(self, words: Vocabulary | None = None) -> list[str]:
        """In the model's own words, unless those of a page are given. The box says what each number ranges over."""
        limit, domains = (words.allowed, words.domains()) if words else (allowed_in_words, self.model.domains)
        given = self._given_as_typed
        numbers = {domain.name for domain in self.model.domains if domain.is_numeric}
        shared = (limit(name, values, "is") for name, values in self._shared.items())
        return [
            *(limit(name, values, "is") for name, values in self._allowed.items() if name not in numbers),
            *([] if given is None else [f"given {words.formula(given) if words else given}"]),
            *(f"{clause}, as only these values are in both models" for clause in shared),
            *Assumptions.of(domains, self.box).clauses(),
        ]


def plain_value(domain: Domain, side: Subset) -> int:
    """A value of a side that a reader finds plain: a short number, in the range of the data if the side reaches it."""
    if side.span is None:
        return (domain.real(side).codes or side.codes)[0]
    low, high = domain.usual(side).span or side.span
    middle = side.span.nearest(0.0) if high - low > 1e30 else low / 2 + high / 2
    return doubles.bits(
        doubles.short(middle, high if high > middle else low) if not side.whole else float(math.floor(middle)) + 0.0
    )
