"""Classes that are bands of one score: a regressor's, or those of a classifier that has a threshold of its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.documents import Document, field, shaped
from formalx.core.exact import shown
from formalx.domains.stored import choice, double
from formalx.errors import InputError
from formalx.games.scores import Score

Steps = Sequence[Sequence[Any]]
"""A function of a score. Each step is the name of an operation, and then its constants."""


def _exp(x: NDArray[Any]) -> NDArray[Any]:
    """That of the C library, which the boosters call. numpy has one of its own on some processors."""
    return np.array([math.inf if n > 709.78 else math.exp(n) for n in x.tolist()]).astype(x.dtype)


_OPERATIONS: dict[str, tuple[int, Callable[..., NDArray[Any]]]] = {
    "times": (1, np.multiply),
    "plus": (1, np.add),
    "exp": (0, _exp),
    "logistic": (0, lambda x: 1 / (1 + _exp(-x))),
    "logit": (0, lambda x: np.log(x / (1 - x))),
    "interpolate": (2, np.interp),
}
"""The number of constants of each, and its function."""


def followed(steps: Steps, scores: NDArray[Any]) -> NDArray[Any]:
    """Each operation is rounded to the type of the scores."""
    with np.errstate(all="ignore"):
        for name, *constants in steps:
            scores = _OPERATIONS[name][1](scores, *constants)
    return scores


def pair_place(one: int, other: int) -> int:
    """Where the threshold between two classes is, once the rows of `Bands.thresholds` are joined."""
    return max(one, other) * (max(one, other) - 1) // 2 + min(one, other)


class Scale(NamedTuple):
    """The score and its thresholds as the user knows them. This is for a reader, and decides nothing."""

    name: Literal["score", "probability", "prediction"]
    thresholds: Sequence[float]
    link: Steps


class Bands(NamedTuple):
    thresholds: Sequence[Sequence[float]]
    """A row for each class but the first: for each earlier class, the least score at which it dominates that one. So
    a class's band starts at the end of its row. The numbers rise, or stay, along each row and down each column."""
    scale: Scale

    def between(self, one: int, other: int) -> float:
        return self.thresholds[max(one, other) - 1][min(one, other)]

    @property
    def starts(self) -> list[float]:
        return [row[-1] for row in self.thresholds]

    def dominates(self, score: float | Fraction, y: int, rival: int) -> bool:
        return y != rival and (score >= self.between(y, rival)) == (y > rival)

    def band(self, score: float | Fraction) -> int:
        return sum(score >= start for start in self.starts)

    def in_users_terms(self, score: float) -> Score:
        name, thresholds, link = self.scale
        return Score(name, float(followed(link, np.array([score]))[0]), (*thresholds,))

    def stored(self) -> Document:
        name, thresholds, link = self.scale
        scale = {"name": name, "thresholds": [*thresholds], "link": [*map(list, link)]}
        return {"thresholds": [*map(list, self.thresholds)], "scale": scale}


def _doubles(values: object, what: str) -> list[float]:
    return [double(value, f"each number of {what}") for value in shaped(values, list, what)]


def _read_step(step: object) -> list[Any]:
    name, *constants = shaped(step, list, 'a step of "link"') or [None]
    if isinstance(name, str) and name in _OPERATIONS and len(constants) == _OPERATIONS[name][0]:
        if name != "interpolate":
            return [name, *_doubles(constants, '"link"')]
        if len(xs := _doubles(constants[0], '"link"')) == len(ys := _doubles(constants[1], '"link"')) > 0:
            return [name, xs, ys]
    raise InputError(f'a step of "link" must be one of {", ".join(_OPERATIONS)} with its constants, not {shown(step)}')


def read_bands(document: Document, classes: int) -> Bands | None:
    if not document.keys() & {"thresholds", "scale"}:
        return None
    rows = [_doubles(row, '"thresholds"') for row in shaped(field(document, "thresholds"), list, '"thresholds"')]
    if [*map(len, rows)] != [*range(1, classes)]:
        raise InputError('"thresholds" must have a row for each class but the first, with one for each earlier class')
    if any(
        row != sorted(row) or any(map(float.__lt__, row, above)) for above, row in zip([[], *rows], rows, strict=False)
    ):
        raise InputError('"thresholds" must not fall along a row, or down a column')
    if document.get("ties") != "last":
        raise InputError('with "thresholds", "ties" must be last')
    scale, what = field(document, "scale"), '"scale"'
    if len(typed := _doubles(field(scale, "thresholds", what), what)) != len(rows):
        raise InputError('"scale" must have one threshold for each class but the first')
    link = [*map(_read_step, shaped(field(scale, "link", what), list, '"link"'))]
    return Bands(rows, Scale(choice(scale, "name", ("score", "probability", "prediction"), what), typed, link))
