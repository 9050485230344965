"""What imported models share: one predicted class, and features that are numbers or categories."""

from __future__ import annotations

import math
from abc import abstractmethod
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier, Observation
from formalx.classifiers.cells import Cells, Numbers, choice, read_feature
from formalx.classifiers.claims import ClassClaim, Coded
from formalx.classifiers.library_input import LibraryInput, StoredInput
from formalx.core import doubles
from formalx.core.documents import Document, field, name_list, shaped
from formalx.core.lazy import Mapped
from formalx.core.names import Names
from formalx.errors import InputError, Unsupported
from formalx.games.axes import Axis, Ends
from formalx.games.conditions import Point

Ties = Literal["first", "last"]
"""Which of the classes with the greatest score is predicted."""


class _Columns(Names):
    def _key(self, name: str) -> str:
        """LightGBM's files have underscores for spaces."""
        return super()._key(name).replace(" ", "_")


class Imported(Classifier):
    """Class a dominates b where the library, given only their two scores, would pick a."""

    _columns: Sequence[Cells]
    _code_type = np.int64
    _indent = None
    _input: LibraryInput

    def __init__(self, classes: Iterable[object], columns: Sequence[Cells], ties: Ties) -> None:
        super().__init__(classes, columns, case="keep")
        self._input = LibraryInput()
        self._feature_names, self._ties = _Columns(self.features, "feature"), ties
        if len(self.classes) < 2 or not columns:
            raise InputError("an imported model needs two or more classes, and a feature")

    @abstractmethod
    def _scores(self, z: Coded) -> Sequence[Any]: ...

    def _pick(self, scores: Sequence[Any]) -> int:
        """The place of the winner among some classes' scores."""
        return scores.index(max(scores)) if self._ties == "first" else len(scores) - 1 - scores[::-1].index(max(scores))

    def _keeps_ties(self, y: int, rival: int) -> bool:
        return (y < rival) == (self._ties == "first")

    def _predicted(self, z: Coded) -> list[int]:
        return [self._pick(self._scores(z))]

    def _dominates(self, z: Coded, y: int, rival: int) -> bool:
        scores, pair = self._scores(z), sorted([y, rival])
        return y != rival and pair[self._pick([scores[k] for k in pair])] == y

    @cached_property
    def _accepted(self) -> NDArray[np.float64]:
        """The least and the greatest number that each feature takes as it is."""
        return np.array([c.accepts if isinstance(c, Numbers) else (1, 0) for c in self._columns], dtype=float).T.copy()

    def _encode(self, x: Observation) -> dict[int, int]:
        """Values that come in the model's order need no look-up of their names, and numbers are coded all at once."""
        values: Any = x.values() if isinstance(x, dict) else x
        in_order = not hasattr(x, "keys") or (*x.keys(),) == self.features
        if not (in_order and (isinstance(x, dict | list | tuple) or getattr(x, "shape", ()) == (len(self.features),))):
            return super()._encode(x)
        with suppress(TypeError, OverflowError):
            numbers = np.frombuffer(array("d", values.tolist() if hasattr(values, "tolist") else values)) + 0.0
            low, high = self._accepted
            if len(numbers) == len(low) and ((low <= numbers) & (numbers <= high)).all():
                self._require_kind(x)
                return dict(enumerate(numbers.view(np.int64).tolist()))
        return super()._encode(x)

    def posterior(self, x: Observation) -> NoReturn:
        """An imported model is explained by its classes and scores, and has no posterior intervals."""
        raise Unsupported(f"this {self._title} has no posterior intervals; ask its library for probabilities")

    def _head(self) -> Document:
        head: Document = {
            "classes": [*self.classes],
            "ties": self._ties,
            "features": [c.stored() for c in self._columns],
        }
        return head | ({"input": taken} if (taken := self._input.stored(self._columns)) else {})


def read_head(document: Document) -> tuple[list[str], list[Cells], Ties, LibraryInput]:
    """The keys that the files of all imported models have."""
    classes, taken = name_list(field(document, "classes"), '"classes"'), StoredInput(document)
    columns = [read_feature(feature, taken) for feature in shaped(field(document, "features"), list, '"features"')]
    return classes, columns, choice(document, "ties", ("first", "last")), taken.kind(c.name for c in columns)


def _range_in_words(name: str, ends: Ends) -> str:
    words = (
        f"{word} {doubles.text(end)}" for word, end in zip(("from", "up to"), ends, strict=True) if math.isfinite(end)
    )
    return " ".join([name, *words])


class ImportedClaim(ClassClaim):
    """Each position of a feature's domain stands for one code."""

    model: Imported

    @cached_property
    def winner(self) -> int:
        """With two classes, to deny one is to predict the other."""
        kind, (first, *_) = self.assertion
        return 1 - first if kind == "not" and len(self.model.classes) == 2 else first

    @property
    def rivals(self) -> tuple[int, ...]:
        if self.assertion.kind in ("dominates", "bars"):
            return self.assertion.classes[1:]
        return tuple(y for y in range(len(self.model.classes)) if y != self.winner)

    @abstractmethod
    def codes(self, feature: int) -> Sequence[int]:
        """The observed code is among them."""

    @cached_property
    def _codes(self) -> list[Sequence[int]]:
        return [*map(self.codes, self.features)]

    @cached_property
    def domains(self) -> dict[str, Sequence[str]]:  # type: ignore[override]
        return {c.name: Mapped(c.text, codes) for c, codes in zip(self.model._columns, self._codes, strict=True)}

    @abstractmethod
    def position(self, feature: int, code: int) -> int | None:
        """None for a value outside the domain."""

    @cached_property
    def fixes(self) -> Sequence[tuple[int, int]]:  # type: ignore[override]
        return [(feature, self.position(feature, code) or 0) for feature, code in self.x.items()]

    @property
    def observation(self) -> dict[str, str]:
        return {
            column.name: column.text(code) for column, code in zip(self.model._columns, self.x.values(), strict=True)
        }

    @property
    def shown_as_rule(self) -> bool:  # type: ignore[override]
        return any(column.exact for column in self.model._columns)

    @cached_property
    def _assumed(self) -> dict[str, Ends]:
        """The range of each number that has bounds, from `bounds` or from the data. An open end is infinite."""
        numbers = (
            (c, code) for c, code in zip(self.model._columns, self.x.values(), strict=True) if isinstance(c, Numbers)
        )
        return {c.name: c.shown(c.span(code)) for c, code in numbers if any(map(math.isfinite, c.bounds))}

    def remarks(self) -> list[str]:
        ranges = "; ".join(_range_in_words(name, ends) for name, ends in self._assumed.items())
        return [f"Nothing is claimed outside these ranges: {ranges}."] if ranges else []

    def details(self) -> Document:
        ranges = {name: ends.in_json() for name, ends in self._assumed.items()}
        return super().details() | ({"ranges": ranges} if ranges else {})

    def coded(self, point: Point) -> Coded:
        return {feature: self._codes[feature][position] for feature, position in enumerate(point)}

    def value(self, player: int, value: object) -> int | None:
        return self.position(player, self.model._columns[player].known(value, self.model._gaps))

    def _axis(self, feature: int, others: Sequence[int], **ordered: Any) -> Axis:
        column = self.model._columns[feature]
        text, place = Mapped(column.text, self._codes[feature]).__getitem__, partial(self.place, feature)
        number = doubles.from_bits(self.x[feature]) if column.exact else math.nan
        return Axis(self.observed[feature], others, text, place, number=number, **ordered)
