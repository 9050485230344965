"""A claim as a game: it is won by fixing enough features that the claim holds whatever the others are."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.names import braced
from formalx.core.text import joined, table_html
from formalx.domains.assumptions import Assumptions
from formalx.domains.boxes import GAP, Box, Codes, Point, Subset
from formalx.domains.cells import Numbers
from formalx.domains.logic import (
    Among,
    Compared,
    Formula,
    Gate,
    atoms,
    cover,
    in_json,
    meets,
    point_meeting,
    rows_meeting,
    simplified,
)
from formalx.games.masks import mask_of, members
from formalx.games.models import Assertion, Model
from formalx.games.oracle import Oracle
from formalx.games.simple import Form, SimpleGame

_COUNTLESS = 2**64


class Question(NamedTuple):
    """The observation and the constraints as the user gave them, for the verifier to read again."""

    x: Any
    fixed: Sequence[object] = ()
    allowed: Mapping[Any, Any] = {}
    given: str | None = None


class Constraints(NamedTuple):
    """What the user knows of the domain."""

    fixed: tuple[int, ...] = ()
    """The features that never change, and so are no players."""
    allowed: Mapping[int, Subset] = {}
    """What these features range over, in place of their own domains."""
    given: tuple[Formula, ...] = ()
    """Formulas that every point satisfies."""
    words: str = ""


UNCONSTRAINED = Constraints()


def in_words(kind: str, names: Sequence[str]) -> str:
    """An assertion about these classes."""
    return {
        "prediction": f"the prediction is exactly {braced(names)}",
        "value": f"the function is {names[0]}",
        "dominates": f"{names[0]} dominates {joined(names[1:]) or 'every other class'}",
        "does not dominate": " does not dominate ".join(names),
        "undecided": f"{' and '.join(names)} are undecided",
        "not": f"the prediction is not exactly {braced(names)}",
    }[kind]


class Claim(SimpleGame):
    """An assertion that is true of a model at an observation, within some constraints.

    The players are the observed features that are not fixed. A coalition wins if the assertion holds at every point of
    `box` that agrees with the observation on it, and that satisfies what is given.

    With `literals`, each variable of a Boolean function has two players, one for true and one for false. A coalition
    that holds both has no completion, so it wins, but it is never a prime.
    """

    question: Question | None = None

    def __init__(
        self,
        model: Model,
        x: Point,
        assertion: Assertion,
        constraints: Constraints = UNCONSTRAINED,
        literals: bool = False,
    ) -> None:
        self.model, self.x, self.assertion, self.constraints, self._literals = (
            model,
            x,
            assertion,
            constraints,
            literals,
        )
        self.box, self.fixes = model.schema.box(x), [*enumerate(x)]
        """`box` is what each feature ranges over. `fixes` has the feature and the code of each player."""
        players: Iterable[str] = model.schema.features
        if literals:
            self.fixes = [(feature, code) for feature in range(len(x)) for code in (1, 0)]
            self.conflicts = tuple((2 * feature, 2 * feature + 1) for feature in range(len(x)))
            players = [sign + name for name in players for sign in ("", "~")]
        elif constraints.fixed or GAP in x:
            self.fixes = [(i, code) for i, code in self.fixes if code != GAP and i not in constraints.fixed]
            self.absent = tuple(name for name, code in zip(players, x, strict=True) if code == GAP)
            players = [model.features[i] for i, _ in self.fixes]
        super().__init__(players, "feature")
        if replaced := {**constraints.allowed, **{i: Subset((x[i],)) for i in constraints.fixed}}:
            self.box = [replaced.get(i, side) for i, side in enumerate(self.box)]
        self._compiled = model.compile(assertion, x)
        self._boxes = cover(constraints.given, self.box) if constraints.given else [self.box]
        self.offers = self._compiled.offers(self._boxes, self.fixes) if self._boxes else {}
        self.form = self._compiled.form if self.offers else Form.NONE
        self._oracles: list[Oracle | None] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """What the searches have built is left out of a pickle."""
        arguments = self.model, self.x, self.assertion, self.constraints, self._literals
        return Claim, arguments, {"caveat": self.caveat, "fault_tree": self.fault_tree, "question": self.question}

    @cached_property
    def features(self) -> list[int]:
        """For each player, the index of its feature."""
        return [feature for feature, _ in self.fixes]

    # The claim at one point.

    def possible(self, z: Point) -> bool:
        """Whether a point satisfies what is given."""
        return meets(self.constraints.given, z)

    def holds(self, z: Point) -> bool:
        """A point that is ruled out by what is given counts as one where the claim holds."""
        return not self.possible(z) or self.model.is_true(self.assertion, z)

    def holds_at(self, points: Sequence[Point]) -> list[bool]:
        """The same at many points, for a check."""
        confirmed = self.model.confirms(self.assertion, points)
        return [true or not self.possible(z) for true, z in zip(confirmed, points, strict=True)]

    def true_in_bulk(self, codes: Codes, clock: Clock) -> NDArray[np.bool_] | None:
        """At which rows the assertion is true. None unless it is about the prediction, which a model gives in bulk."""
        kind, classes = self.assertion
        if kind not in ("prediction", "not"):
            return None
        same = self.model.predict_rows(codes, clock) == np.isin(range(len(self.model.classes)), classes)
        return np.asarray(same.all(axis=1) != (kind == "not"))

    def prediction_at(self, z: Point) -> list[str]:
        return [self.model.classes[y] for y in self.model.predict_at(z)]

    def agreeing(self, z: Point) -> int:
        """The players whose values the point has."""
        return mask_of(player for player, (feature, code) in enumerate(self.fixes) if z[feature] == code)

    def covered(self, codes: Codes) -> NDArray[np.bool_]:
        """Which rows of a table the claim speaks of."""
        return rows_meeting(self.constraints.given, self.box, codes)

    # The claim throughout a box.

    @cached_property
    def _held(self) -> list[Subset]:
        return [Subset((code,)) for _, code in self.fixes]

    def box_of(self, mask: int) -> Box:
        """The points that agree with a coalition."""
        box, features, held = [*self.box], self.features, self._held
        for player in members(mask):
            box[features[player]] = held[player]
        return box

    def counterexample_in(self, box: Box, clock: Clock) -> Point | None:
        """A point of the box at which the claim fails, or None if there is none."""
        if not self.constraints.given:
            return self._compiled.counterexample(box, clock)
        return point_meeting(
            self.constraints.given, box, lambda part: self._compiled.counterexample(part, clock), clock
        )

    def reverses(self, z: Point) -> bool:
        """For one pair: whether the claim fails at a point, and the rival dominates there."""
        return not self.holds(z) and self.model.dominates_at(z, *reversed(self.assertion.classes))

    def reversal_in(self, box: Box, clock: Clock) -> Point | None:
        """Such a point of a box. Where a formula is given, one may be missed."""
        searches = self.counterexample_in, self._compiled.reversal
        return next((z for search in searches if (z := search(box, clock)) and self.reverses(z)), None)

    def _comparisons(self, feature: int) -> list[Compared]:
        """Those that the given formulas make of a number."""
        every = atoms(Gate("and", self.constraints.given))
        return [atom for atom in every if isinstance(atom, Compared) and atom.feature == feature]

    def stops(self, feature: int) -> Sequence[float] | None:
        """The thresholds t of a feature such that the claim may differ at t and just above it. None if any may."""
        domain = self.model.domains[feature]
        if not isinstance(domain, Numbers):
            return range(len(domain.values))
        marks = {atom.cut for atom in self._comparisons(feature)}
        return None if not self.model.is_flat(feature) else sorted({*domain.cuts, *marks}) if marks else domain.cuts

    def candidates(self, feature: int) -> list[int] | None:
        """Values of a feature that are enough to decide every coalition, if some are known."""
        sides = [self.box[feature]]
        for atom in self._comparisons(feature):
            sides = [part for side in sides for part in atom.parts(side) if part]
        codes: list[int] = []
        for side in sides:
            if (own := self._compiled.candidates(feature, side)) is None:
                return None
            codes += own
        return [*dict.fromkeys([*codes, self.x[feature]])]

    def grid(self) -> list[list[int]]:
        """The candidates of every feature. Ask `points` first, whether each has some."""
        return [self.candidates(feature) or [] for feature in range(len(self.x))]

    def points(self) -> int:
        """How many points the grid has. It is 2^64 if they are more, or if there is no grid."""
        total = 1
        for codes in map(self.candidates, range(len(self.x))):
            if codes is None or (total := total * len(codes)) > _COUNTLESS:
                return _COUNTLESS
        return total

    # The claim as a game.

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        """A completion of the coalition that breaks the claim, or None if the coalition wins."""
        return None if self.contradictory(mask) else self.counterexample_in(self.box_of(mask), clock)

    def least_counterexample(self, mask: int, clock: Clock) -> Point | None:
        """One that changes a minimal set of the other players."""
        changed = self.contrast_outside(mask, clock)
        return None if changed is None else self.counterexample(self.everyone & ~changed, clock)

    def _oracle(self, clock: Clock) -> Oracle | None:
        if not self._oracles:
            boxes = self._boxes or []
            self._oracles = [self._compiled.oracle(boxes[0], self.fixes, clock) if len(boxes) == 1 else None]
        return self._oracles[0]

    def wins_mask(self, mask: int, clock: Clock) -> bool:
        oracle = self._oracle(clock)
        return oracle.wins_mask(mask, clock) if oracle else self.counterexample(mask, clock) is None

    def losing_cover(self, mask: int, clock: Clock) -> int | None:
        point = self.counterexample(mask, clock)
        return None if point is None else self.agreeing(point)

    def prime_inside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        oracle = self._oracle(clock)
        return oracle.prime_inside(mask, clock, order) if oracle else super().prime_inside(mask, clock, order)

    def contrast_outside(self, mask: int, clock: Clock, order: Sequence[int] | None = None) -> int | None:
        oracle = self._oracle(clock)
        return oracle.contrast_outside(mask, clock, order) if oracle else super().contrast_outside(mask, clock, order)

    def chance(self, player: int) -> Fraction:
        if not self.conflicts:
            return super().chance(player)
        variable, value = self.fixes[player]
        return self.model.chance(variable) if value else 1 - self.model.chance(variable)

    # The claim in words.

    @property
    def classes(self) -> tuple[str, ...]:
        """Those that the claim names, in its order: for a dominance, the winner and then its rivals."""
        return tuple(self.model.classes[y] for y in self.assertion.classes)

    @property
    def claim(self) -> str:
        words = in_words(self.assertion.kind, self.classes)
        return f"{words} ({self.constraints.words})" if self.constraints.words else words

    def named(self, z: Point) -> dict[str, str]:
        """The players' features at a point, as feature -> value."""
        domains = self.model.domains
        return {domains[i].name: domains[i].text(z[i]) for i in self.features}

    @property
    def observation(self) -> dict[str, str]:
        """The observed values of the players."""
        return self.named(self.x)

    @property
    def at(self) -> dict[str, str]:
        """The whole observation, with the features that are fixed."""
        return self.model.schema.texts(self.x)

    def assumptions(self, ruled: Collection[int] = ()) -> Assumptions:
        """What the claim is silent on, besides what its constraints say in words."""
        return Assumptions.of(self.model.domains, self.box, self.constraints.fixed, ruled)

    def stated_constraints(self) -> Document:
        """The constraints as a certificate holds them. What is allowed is written as a domain for a feature that has
        cells, and as part of the given formula for any other."""
        domains, (fixed, allowed, given, *_) = self.model.domains, self.constraints
        parts = [*(Among(i, frozenset(side.codes)) for i, side in allowed.items() if not domains[i].has_cells), *given]
        stated = {
            "fixed": [domains[i].name for i in fixed],
            "allowed": {
                domains[i].name: {"values": [*map(domains[i].text, side.codes)]}
                | ({"range": [*map(doubles.text, side.span)]} if side.span else {})
                for i, side in allowed.items()
                if domains[i].has_cells
            },
            "given": parts and in_json(simplified(Gate("and", tuple(parts))), domains),
        }
        return {key: value for key, value in stated.items() if value}

    def statement(self) -> Document | None:
        from formalx.checker import MODELS

        if (stored := self.model.stored()) is None or stored["format"] not in MODELS:
            return None
        kind, names = self.assertion.kind, [*self.classes]
        if kind == "value":
            at = {} if self.conflicts else {"at": dict(zip(self.players, map(bool, self.x), strict=True))}
            return {"model": stored, **at, "claim": {"kind": kind, "value": bool(self.assertion.classes[0])}}
        said = {"winner": names[0], "over": names[1:]} if kind == "dominates" else {"classes": names}
        return {"model": stored, "at": self.at, "claim": {"kind": kind, **said, **self.stated_constraints()}}

    def origin(self) -> Document:
        return self.model.origin()

    def describe(self) -> str:
        return f"game of the claim: {self.claim}"

    def _repr_html_(self) -> str | None:
        if self.conflicts:
            return None
        return table_html(f"Claim: {self.claim}", ["feature", "observed"], self.observation.items())


def claim_of(game: object) -> Claim | None:
    """The claim about one observation that a game stands for, or is the dual of."""
    primal = game.primal if isinstance(game, SimpleGame) else None
    return primal if isinstance(primal, Claim) and not primal.conflicts else None


def points(game: SimpleGame) -> int:
    """How many points, or coalitions, the definition of a game ranges over."""
    return game.primal.points() if isinstance(game.primal, Claim) else game.everyone + 1
