"""A classifier that is known only by its answers. Its claims have no description, just counterexamples."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier
from formalx.classifiers.claims import Assertion, ClassClaim, Coded
from formalx.classifiers.features import Feature, Values
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.documents import Document, origin_of_parts
from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import Names, listed
from formalx.core.progress import progress_bar
from formalx.errors import InputError, Unsupported
from formalx.games.conditions import Point

_BATCH = 1 << 16


_DENYING = ("undecided", "not")


class BlackBox(Classifier):
    """The predicted class dominates every other, and no other class dominates any."""

    _title = "classifier given by a function"

    def __init__(self, predict: Callable[[pd.DataFrame], Any], domains: Mapping[Any, pd.Series], progress: bool | None):
        self._function, self._domains = predict, domains
        names = Names(domains, "feature")
        columns = [Feature(n, Values(d, f"value of {n}", "keep")) for n, d in zip(names, domains.values(), strict=True)]
        self._sizes = [len(domain) for domain in domains.values()]
        self._strides = [math.prod(self._sizes[place + 1 :]) for place in range(len(columns))]
        if (total := math.prod(self._sizes)) > limits.FUNCTION_POINTS:
            raise Unsupported(
                f"these domains make about 10^{math.log10(total):.0f} points, past the limit of "
                f"{limits.FUNCTION_POINTS:,} at which a function is asked"
            )
        answers: list[str] = []
        with progress_bar(progress) as show:
            for start in range(0, total, _BATCH):
                flat = np.arange(start, min(total, start + _BATCH))
                answers += self.ask(
                    [flat // stride % size for stride, size in zip(self._strides, self._sizes, strict=True)]
                )
                show("points", len(answers), total)
        self.answers, classes = pd.factorize(np.array(answers, dtype=object), sort=True)
        """The class at every point, the last feature changing fastest."""
        super().__init__(classes, columns, case="keep")

    def ask(self, values: Iterable[Any]) -> list[str]:
        """The function's own labels at some points, which are given feature by feature."""
        pairs = zip(self._domains.items(), values, strict=True)
        frame = pd.DataFrame({name: domain.take(places).reset_index(drop=True) for (name, domain), places in pairs})
        outputs = self._function(frame)
        outputs = np.asarray(outputs, dtype=None if isinstance(outputs, np.ndarray) else object)
        if outputs.shape not in ((len(frame),), (len(frame), 1)):
            raise InputError(
                f"predict must give one label per row, but gave shape {outputs.shape} for {len(frame)} rows"
            )
        try:
            codes, distinct = pd.factorize(outputs.ravel())
        except TypeError:
            raise InputError(f"predict must give one label per row, not {shown(outputs.ravel()[0])}") from None
        labels = np.array([*map(label, distinct.tolist()), ""], dtype=object)[codes].tolist()
        if "" in labels:
            raise InputError(f"predict gave no label at {frame.iloc[labels.index('')].to_dict()}")
        return list(labels)

    def origin(self) -> Document:
        return origin_of_parts(
            self.classes, [(f.name, *f.values) for f in self._columns], self.answers.astype("<i4").tobytes()
        )

    def _predicted(self, z: Coded) -> list[int]:
        if absent := [name for place, name in enumerate(self.features) if place not in z]:
            raise InputError(
                f"a function needs a value from its domain for each feature, and has none for {listed(absent)}"
            )
        return [int(self.answers[sum(self._strides[place] * value for place, value in z.items())])]

    def _dominates(self, z: Coded, y: int, rival: int) -> bool:
        return y != rival and self._predicted(z) == [y]

    def _claim(self, x: Coded, assertion: Assertion) -> BlackBoxClaim:
        return BlackBoxClaim(self, x, assertion)


class BlackBoxClaim(ClassClaim):
    """`counterexample` searches the table of answers. `holds` asks the function again, and so checks the table."""

    model: BlackBox

    def holds(self, point: Point) -> bool:
        return all(self.holds_at([point]))

    def holds_at(self, points: Sequence[Point]) -> list[bool]:
        named = [self.model.classes[y] for y in self.assertion.classes]
        answers = self.model.ask(np.array(points).T)
        return [answer not in named if self.assertion.kind in _DENYING else answer == named[0] for answer in answers]

    @cached_property
    def _failing(self) -> NDArray[np.bool_]:
        kind, classes = self.assertion
        return np.isin(self.model.answers, classes) if kind in _DENYING else self.model.answers != classes[0]

    def _first(self, marked: NDArray[np.bool_], mask: int) -> Point | None:
        """The first marked completion."""
        point = [*self.observed]
        varying = [place for place, size in enumerate(self.model._sizes) if size > 1]
        box = marked.reshape([self.model._sizes[place] for place in varying])
        box = box[(*(point[place] if mask >> place & 1 else slice(None) for place in varying), ...)]
        found = np.unravel_index(box.argmax(), box.shape)
        for place, value in zip((place for place in varying if not mask >> place & 1), found, strict=True):
            point[place] = int(value)
        return tuple(point) if box[found] else None

    def counterexample(self, mask: int, clock: Clock) -> Point | None:
        return self._first(self._failing, mask)

    def counterexample_in(self, box: Sequence[Sequence[int]], clock: Clock) -> Point | None:
        flat, sides = np.zeros(1, dtype=np.intp), [[*side] for side in box]
        for side, stride in zip(sides, self.model._strides, strict=True):
            flat = (flat[:, None] + stride * np.array(side, dtype=np.intp)).ravel()
        if not len(found := flat[self._failing[flat]]):
            return None
        return tuple(int(found[0]) // s % size for s, size in zip(self.model._strides, self.model._sizes, strict=True))

    def _reversal(self, kept: int, clock: Clock) -> Point | None:
        return self._first(self.model.answers == self.assertion.classes[1], kept)


def classifier(
    predict: Callable[[pd.DataFrame], Any], domains: Mapping[Any, Iterable[object]], *, progress: bool | None = None
) -> Classifier:
    """Any function from a DataFrame to one label per row, as a classifier over these values of each feature.

    The function is asked at every point, in large batches. So its explanations hold at every completion, where
    those of `Game.from_model` hold against a baseline.

    >>> model = fx.classifier(
    ...     lambda rows: (rows["rooms"] > 2) | (rows["garden"] == "yes"), {"rooms": [1, 2, 3], "garden": ["yes", "no"]}
    ... )
    >>> sorted(map(sorted, fx.primes(model.why({"rooms": 3, "garden": "yes"}))))
    [['garden'], ['rooms']]
    """
    if not callable(predict):
        raise InputError("predict must be a function of a DataFrame, such as model.predict")
    if not isinstance(domains, Mapping) or not domains:
        raise InputError(f"domains must map each feature to its values, not {shown(domains)}")
    columns = {}
    for name, values in domains.items():
        if (
            isinstance(values, str)
            or not isinstance(values, Collection)
            or not 0 < len(values) <= limits.FUNCTION_POINTS
        ):
            raise InputError(f"the domain of {name} must be a short list of values, not {shown(values)}")
        ordered = sorted(values, key=label) if isinstance(values, Set) else values  # for the same answers on every run
        columns[name] = pd.Series(ordered if hasattr(ordered, "dtype") else list(ordered))
    return BlackBox(predict, columns, progress)
