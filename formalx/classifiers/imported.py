"""What imported models share: one predicted class, by the greatest score or by the band of one score."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NoReturn

from formalx.classifiers.bands import Bands, read_bands
from formalx.classifiers.base import Classifier
from formalx.core.documents import Document
from formalx.domains.boxes import Point
from formalx.domains.schema import Observation, Schema
from formalx.domains.stored import choice, imported_keys, imported_schema
from formalx.errors import InputError, Unsupported
from formalx.games.models import Assertion

Ties = Literal["first", "last"]
"""Which of the classes with the greatest score is predicted."""


def greatest(scores: Sequence[Any], ties: Ties) -> int:
    return scores.index(max(scores)) if ties == "first" else len(scores) - 1 - scores[::-1].index(max(scores))


def keeps_ties(y: int, rival: int, ties: Ties) -> bool:
    return (y < rival) == (ties == "first")


class Imported(Classifier):
    """Class a dominates b where the library, given only their two scores, would pick a. Of two bands, the one that is
    nearer to the prediction dominates."""

    _indent = None

    def __init__(self, schema: Schema, ties: Ties, bands: Bands | None) -> None:
        super().__init__(schema)
        self._ties, self.bands = ties, bands
        if len(self.classes) < 2 or not self.features:
            raise InputError("an imported model needs two or more classes, and a feature")

    def contest(self, assertion: Assertion) -> tuple[int, tuple[int, ...]]:
        """The class that an assertion is about, and the rivals that it must beat, or with `is_denial` need not.

        A band is predicted where it beats its neighbours. To deny a class that has one rival is to prefer that rival.
        """
        kind, (y, *others) = assertion
        if kind == "does not dominate":  # of any two classes, exactly one dominates the other
            return others[0], (y,)
        if kind == "bars" and self.bands:
            return others[0] + (1 if y > others[0] else -1), (*others,)
        if kind in ("dominates", "bars"):
            return y, (*others,)
        rivals = [k for k in range(len(self.classes)) if k != y and (not self.bands or abs(k - y) == 1)]
        return (rivals[0], (y,)) if kind == "not" and not rivals[1:] else (y, (*rivals,))

    def is_denial(self, assertion: Assertion) -> bool:
        """Whether the assertion is that any one of several rivals beats a class."""
        return assertion.kind == "not" and len(self.contest(assertion)[1]) > 1

    @abstractmethod
    def scores_at(self, z: Point) -> Sequence[Any]:
        """One for each class. With bands, the last is the one score."""

    def _pick(self, scores: Sequence[Any]) -> int:
        """The place of the winner among some classes' scores."""
        return greatest(scores, self._ties)

    def predict_at(self, z: Point) -> list[int]:
        scores = self.scores_at(z)
        return [self.bands.band(scores[-1]) if self.bands else self._pick(scores)]

    def dominates_at(self, z: Point, y: int, rival: int) -> bool:
        scores, pair = self.scores_at(z), sorted([y, rival])
        if self.bands:
            return self.bands.dominates(scores[-1], y, rival)
        return y != rival and pair[self._pick([scores[k] for k in pair])] == y

    def posterior(self, x: Observation) -> NoReturn:
        """An imported model is explained by its classes and scores, and has no posterior intervals."""
        raise Unsupported(f"this {self.title} has no posterior intervals; ask its library for probabilities")

    def origin(self) -> Document:
        """With any thresholds, in the user's own terms."""
        return super().origin() | ({"thresholds": [*self.bands.scale.thresholds]} if self.bands else {})

    def _head(self) -> Document:
        head = {"classes": [*self.classes], "ties": self._ties} | imported_keys(self.schema)
        return head | (self.bands.stored() if self.bands else {})


def read_head(document: Document) -> tuple[Schema, Ties, Bands | None]:
    """The keys that the files of all imported models have."""
    schema = imported_schema(document)
    return schema, choice(document, "ties", ("first", "last")), read_bands(document, len(schema.classes))


HEAD_KEYS = "input", "whole data", "thresholds scale columns groups"
"""Those that versions 2, 3 and 4 of both formats add."""
