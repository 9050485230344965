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
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.documents import Document, origin_of_parts
from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import Names, listed
from formalx.core.progress import progress_bar
from formalx.domains.boxes import GAP, Box, Point
from formalx.domains.domain import Domain, Values
from formalx.domains.schema import Schema
from formalx.errors import InputError, Unsupported
from formalx.games.models import Assertion, Compiled, Model

_BATCH = 1 << 16


def _denied(assertion: Assertion) -> tuple[int, ...]:
    """The classes that an assertion rules out. With none, it says that its first class is the answer."""
    kind, classes = assertion
    return classes if kind == "undecided" else classes[:1] if kind in ("not", "does not dominate") else ()


class BlackBox(Classifier):
    """The predicted class dominates every other, and no other class dominates any."""

    title = "classifier given by a function"

    def __init__(self, predict: Callable[[pd.DataFrame], Any], domains: Mapping[Any, pd.Series], progress: bool | None):
        self._function, self._domains = predict, domains
        names = Names(domains, "feature")
        columns = [Domain(n, Values(d, f"value of {n}", "keep")) for n, d in zip(names, domains.values(), strict=True)]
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
        super().__init__(Schema(classes, columns, case="keep"))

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
            self.classes, [(f.name, *f.values) for f in self.domains], self.answers.astype("<i4").tobytes()
        )

    def predict_at(self, z: Point) -> list[int]:
        if absent := [name for name, code in zip(self.features, z, strict=True) if code == GAP]:
            raise InputError(
                f"a function needs a value from its domain for each feature, and has none for {listed(absent)}"
            )
        return [int(self.answers[sum(self._strides[place] * value for place, value in enumerate(z))])]

    def confirms(self, assertion: Assertion, points: Sequence[Point]) -> list[bool]:
        """It asks the function again, and so checks the table."""
        denied, answers = [self.classes[y] for y in _denied(assertion)], self.ask(np.array(points).T)
        return [answer not in denied if denied else answer == self.classes[assertion.classes[0]] for answer in answers]

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        return CompiledTable(self, assertion, x, self.answers)


class CompiledTable(Compiled):
    """It searches the table of answers, which has one axis for each feature that has several values."""

    def __init__(self, model: Model, assertion: Assertion, x: Point, answers: NDArray[Any]) -> None:
        super().__init__(model, assertion, x)
        self._varying = [feature for feature, domain in enumerate(model.domains) if len(domain.values) > 1]
        self._answers = answers.reshape([len(model.domains[feature].values) for feature in self._varying])

    @cached_property
    def _failing(self) -> NDArray[np.bool_]:
        denied = _denied(self.assertion)
        return np.isin(self._answers, denied) if denied else self._answers != self.assertion.classes[0]

    def _first(self, marked: NDArray[np.bool_], box: Box) -> Point | None:
        """The first marked point of a box."""
        sides = [box[feature].codes for feature in self._varying]
        hull: Any = (*(slice(min(side), max(side) + 1) for side in sides), ...)
        marked = marked[hull]
        for axis, side in enumerate(sides):
            if len(side) < marked.shape[axis]:
                marked = marked.take([code - min(side) for code in sorted(side)], axis)
        found, point = np.unravel_index(marked.argmax(), marked.shape), [*self.x]
        for feature, side, place in zip(self._varying, sides, found, strict=True):
            point[feature] = sorted(side)[place]
        return tuple(point) if marked[found] else None

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        return self._first(self._failing, box)

    def reversal(self, box: Box, clock: Clock) -> Point | None:
        return self._first(self._answers == self.assertion.classes[1], box)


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
