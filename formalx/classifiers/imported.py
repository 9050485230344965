"""What imported models share: one predicted class, by the greatest score."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NoReturn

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


def contest(assertion: Assertion, classes: int) -> tuple[int, tuple[int, ...]]:
    """The class that an assertion is about, and its rivals. With two classes, to deny one is to predict the other."""
    kind, (y, *others) = assertion
    if kind == "does not dominate":  # of any two classes, exactly one dominates the other
        return others[0], (y,)
    y = 1 - y if kind == "not" and classes == 2 else y
    return y, tuple(others if kind in ("dominates", "bars") else (k for k in range(classes) if k != y))


class Imported(Classifier):
    """Class a dominates b where the library, given only their two scores, would pick a."""

    _indent = None

    def __init__(self, schema: Schema, ties: Ties) -> None:
        super().__init__(schema)
        self._ties = ties
        if len(self.classes) < 2 or not self.features:
            raise InputError("an imported model needs two or more classes, and a feature")

    @abstractmethod
    def scores_at(self, z: Point) -> Sequence[Any]: ...

    def _pick(self, scores: Sequence[Any]) -> int:
        """The place of the winner among some classes' scores."""
        return greatest(scores, self._ties)

    def predict_at(self, z: Point) -> list[int]:
        return [self._pick(self.scores_at(z))]

    def dominates_at(self, z: Point, y: int, rival: int) -> bool:
        scores, pair = self.scores_at(z), sorted([y, rival])
        return y != rival and pair[self._pick([scores[k] for k in pair])] == y

    def posterior(self, x: Observation) -> NoReturn:
        """An imported model is explained by its classes and scores, and has no posterior intervals."""
        raise Unsupported(f"this {self.title} has no posterior intervals; ask its library for probabilities")

    def _head(self) -> Document:
        return {"classes": [*self.classes], "ties": self._ties} | imported_keys(self.schema)


def read_head(document: Document) -> tuple[Schema, Ties]:
    """The keys that the files of all imported models have."""
    return imported_schema(document), choice(document, "ties", ("first", "last"))
