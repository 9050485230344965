"""What can be claimed of a classifier at an observation. Each claim is a game on the observed features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.names import braced
from formalx.core.text import joined
from formalx.errors import ClaimError
from formalx.games.axes import Axis
from formalx.games.claims import Claim
from formalx.games.conditions import Point
from formalx.games.simple import Offers

if TYPE_CHECKING:
    import networkx as nx

    from formalx.classifiers.base import Classifier
    from formalx.classifiers.knowledge.logic import Box

Coded = Mapping[int, int]
"""The position of each observed feature -> the code of its value, which for a category is its position."""


class Assertion(NamedTuple):
    """What is claimed of the classes: that these are the prediction, that the first dominates the others, that the two
    are undecided, or that the prediction is not this one alone. Users cannot ask for the last kind,
    "bars": it says that the first class beats the second, so that the second is not the prediction."""

    kind: Literal["prediction", "dominates", "undecided", "not", "bars"]
    classes: tuple[int, ...]


class ClassClaim(Claim):
    """An assertion that is true of a classifier at an observation. A kind of model adds `counterexample`."""

    def __init__(self, model: Classifier, x: Coded, assertion: Assertion) -> None:
        self.model, self.assertion, self.features = model, assertion, tuple(x)
        self.x, whole = x, self.features == model._places
        self.absent = () if whole else tuple(name for feature, name in enumerate(model.features) if feature not in x)
        names = [model.classes[y] for y in assertion.classes]
        beaten = joined(names[1:]) or "every other class"
        words = {
            "prediction": f"the prediction is exactly {braced(names)}",
            "dominates": f"{names[0]} dominates {beaten}",
            "undecided": f"{' and '.join(names)} are undecided",
            "not": f"the prediction is not exactly {braced(names)}",
            "bars": f"{names[0]} bars {beaten}",
        }
        players = model._feature_names if whole else [model.features[feature] for feature in x]
        super().__init__(players, None, None, words[assertion.kind])

    def require_true(self) -> None:
        model, x, (kind, classes) = self.model, self.x, self.assertion
        if kind == "not" and not self.true_of(x):
            raise ClaimError(f"the prediction already is exactly {braced([model.classes[classes[0]]])}")
        if kind in ("dominates", "undecided") and (rival := self._objector(x)) is not None:
            raise ClaimError(
                f'the claim "{self.claim}" is false here: {self._relation(x, classes[0], rival)}, '
                f"and the prediction is {braced(model.classes[y] for y in model._predicted(x))}"
            )

    @property
    def at(self) -> dict[str, str]:
        """The observation, with any features that are fixed and so are no players."""
        return self.observation

    def admits(self, z: Coded) -> bool:
        """Whether another observation meets what is fixed, allowed and given."""
        return True

    def narrowed(self, boxes: Sequence[Box], kept: Sequence[int]) -> Offers:
        """Descriptions of the claim where it need hold only in these boxes, and only these features are players."""
        return {}

    def finest(self) -> ClassClaim:
        return self

    def position(self, feature: int, code: int) -> int | None:
        """That of a value of the feature at this place among the players."""
        return code

    @cached_property
    def domains(self) -> dict[str, Sequence[str]]:  # type: ignore[override]
        return {self.model.features[i]: self.model._columns[i].values.names for i in self.features}

    @cached_property
    def fixes(self) -> Sequence[tuple[int, int]]:  # type: ignore[override]
        return list(enumerate(self.x.values()))

    def axis(self, feature: int) -> Axis:
        axis, bins = super().axis(feature), self.model._columns[self.features[feature]].bins
        if bins is None:
            return axis
        ranges = len(bins.cuts) + 1
        return replace(axis, others=axis.others[ranges:], ordered=range(ranges), ends=bins.ends, seeds=range(ranges))

    def remarks(self) -> list[str]:
        """What an answer says of how the observation was read."""
        return [f"Missing, and left out: {', '.join(self.absent)}."] if self.absent else []

    def details(self) -> Document:
        """The same, as keys of an answer in JSON."""
        return {"missing": self.absent}

    def graph(self) -> nx.DiGraph[str] | None:
        """For a network: the class and the features that the claim rests on, with their arcs."""
        return None

    def coded(self, point: Point) -> Coded:
        return dict(zip(self.features, point, strict=True))

    def _objector(self, z: Coded) -> int | None:
        """The first of the other classes that does not stand to the first as is claimed."""
        (y, *others), dominates = self.assertion.classes, self.model._dominates
        if self.assertion.kind == "dominates":
            return next((rival for rival in others if not dominates(z, y, rival)), None)
        return others[0] if dominates(z, y, others[0]) or dominates(z, others[0], y) else None

    def _relation(self, z: Coded, y: int, rival: int) -> str:
        one, other = self.model.classes[y], self.model.classes[rival]
        forwards, backwards = self.model._dominates(z, y, rival), self.model._dominates(z, rival, y)
        if forwards == backwards:
            return f"{one} and {other} {'tie, so each dominates the other' if forwards else 'are undecided'}"
        return f"{one} dominates {other}" if forwards else f"{other} dominates {one}"

    def true_of(self, z: Coded) -> bool:
        if (kind := self.assertion.kind) in ("prediction", "not"):
            return (tuple(self.model._predicted(z)) == self.assertion.classes) == (kind == "prediction")
        return self._objector(z) is None

    def holds(self, point: Point) -> bool:
        return self.true_of(self.coded(point))

    def prediction_at(self, point: Point) -> list[str]:
        return [self.model.classes[y] for y in self.model._predicted(self.coded(point))]

    def value(self, player: int, value: object) -> int | None:
        return self.model._columns[self.features[player]].known(value, self.model._gaps)

    def _reversal(self, kept: int, clock: Clock) -> Point | None:
        """For one pair: a completion at which the rival dominates and the claim fails, if there is one."""
        return None

    def change(self, kept: int, point: Point, clock: Clock) -> tuple[Point, frozenset[str] | None, str | None]:
        effect = None
        if self.assertion.kind == "dominates" and len(self.assertion.classes) == 2:
            reversed_ = self.model._dominates(self.coded(point), *reversed(self.assertion.classes))
            found = point if reversed_ else self._reversal(kept, clock)
            effect, point = ("weakens", point) if found is None else ("reverses", found)
        return point, frozenset(self.prediction_at(point)), effect

    def origin(self) -> Document:
        return self.model.origin()

    def statement(self) -> Document | None:
        kind, names = self.assertion.kind, [self.model.classes[y] for y in self.assertion.classes]
        said = {"winner": names[0], "over": names[1:]} if kind == "dominates" else {"classes": names}
        stored = self.model.stored()
        return stored and {"model": stored, "at": self.observation, "claim": {"kind": kind, **said}}
