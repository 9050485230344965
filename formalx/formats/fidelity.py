"""The check of an import: the model must score and classify as its library does, on the data and at `probes`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from formalx.classifiers.base import Classifier
from formalx.classifiers.tracing.inputs import Inputs
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.names import listed
from formalx.core.text import fixing
from formalx.domains.boxes import Codes, point_in
from formalx.domains.rows import Rows, frame_for
from formalx.errors import DataWarning, InputError
from formalx.formats.library import Library, Refused
from formalx.formats.probes import CHUNK, Layout, Points, Probes, coded
from formalx.games.scores import Aimer, Estimates

_CLASSES = 250
"""Of the points that are compared at a time, the library gives the class of so many close ones, and so many others."""

_OTHER_TYPE, _OTHER_LAYOUT = 4_000, 500
"""Points at cuts, for input that differs from the import's in being float32, or in being sparse."""

_DOUBLE, _SINGLE = np.dtype(np.float64), np.dtype(np.float32)


def _some(rows: Any, which: slice | NDArray[np.intp]) -> Any:
    return rows.iloc[which] if isinstance(rows, pd.DataFrame) else rows[which]


class _Check:
    def __init__(self, model: Classifier, library: Library, inputs: Inputs) -> None:
        self.model, self.library, self.inputs = model, library, inputs
        types = [column.dtype for column in inputs.roots]
        self._half = np.dtype(np.float16) in types
        self.layout = Layout(types if _SINGLE in types else [_DOUBLE] * len(types), inputs.sparse, inputs.sparse)
        """That of the data. Integers are tried as doubles, since the features range over those, unless their type
        can decide whether a step computes in float32."""

    def _is_single(self, layout: Layout) -> bool:
        return self.library.single or _SINGLE in layout.types

    def _estimates(self, points: Points, layout: Layout) -> Estimates:
        """With an error for each score."""
        ours = self.model.estimates(points.codes, self._is_single(layout), points.aimer)
        return ours._replace(error=np.broadcast_to(ours.error.reshape(len(ours.scores), -1), ours.scores.shape))

    def _compared(self, points: Points, layout: Layout) -> tuple[Estimates, NDArray[np.float64], NDArray[np.bool_]]:
        """Our scores, the library's, and where they differ by more than rounding."""
        ours, theirs = self._estimates(points, layout), self.library.scores(points.given)
        with np.errstate(all="ignore"):
            if self.library.decided:  # the one score may be a difference, in which the library's rounding stays
                rounding = np.abs(theirs).sum(axis=1, keepdims=True) * 2.0 ** (-20 if self._is_single(layout) else -46)
                ours = ours._replace(error=ours.error + rounding * (theirs.shape[1] > 1))
                theirs = theirs @ np.array(self.library.decided[1].weights)[-theirs.shape[1] :, None]
            own, error = (part[:, -theirs.shape[1] :] for part in (ours.scores, ours.error))
            return ours, theirs, np.isfinite(own) & ~(np.abs(own - theirs) <= error)

    def _by_class(self, ours: Estimates) -> Estimates:
        """With bands, a class is scored by how far inside its band the one score lies."""
        if (bands := getattr(self.model, "bands", None)) is None:
            return ours
        with np.errstate(all="ignore"):
            inside = np.minimum(ours.scores - [-np.inf, *bands.starts], [*bands.starts, np.inf] - ours.scores)
        return Estimates(np.clip(inside, -1e300, 1e300), np.broadcast_to(ours.error, inside.shape), ours.replayed)

    def _agree(self, points: Points, where: Callable[[int], str]) -> NDArray[np.intp]:
        """Refuse the import if it differs at a point. Returns the near ties that the library's rounding breaks."""
        (ours, theirs, differing), classes = self._compared(points, self.layout), self.model.classes
        own = ours.scores[:, -theirs.shape[1] :]
        for row, k in np.argwhere(differing)[:1].tolist():
            whose = "" if self.library.decided else f" for {classes[k - theirs.shape[1]]}"
            raise InputError(
                f"the import is refused: at {where(row)}, the library's score{whose} is "
                f"{theirs[row, k]:.9g}, and the imported model's is {own[row, k]:.9g}"
                + "; data in float16 must first be converted to float32 or doubles"
                * self._half
            )
        if not self.library.follows_link(_some(points.given, slice(_CLASSES))):
            raise InputError(
                "the import is refused: the library's probability or prediction does not follow from its score"
            )
        return self._same_classes(points, self._by_class(ours), (own == theirs).all(axis=1), where)

    def _same_classes(
        self, points: Points, ours: Estimates, identical: NDArray[np.bool_], where: Callable[[int], str]
    ) -> NDArray[np.intp]:
        """Equal scores leave the class open only near a tie, so the library is asked for it at each near tie, at the
        next closest points, and at a few others. `identical` says where its scores are ours to the last bit."""
        ranked, classes = np.sort(ours.scores, axis=1), self.model.classes
        best, second = ranked[:, -1], ranked[:, -2:][:, 0]
        with np.errstate(invalid="ignore"):
            asked = ~(best - second > np.maximum(1e-5, 2 * ours.error.max(axis=1)))
            asked[np.argsort(best - second)[:_CLASSES]] = asked[:_CLASSES] = True
        rows = np.flatnonzero(asked)
        places, labels = pd.factorize(self.library.labels(_some(points.given, rows)))
        picked = np.array([*map(self.model.schema.classes.index, labels)])[places]
        differing = ~self.model.predict_rows(points.codes[:, rows], Clock())[np.arange(len(rows)), picked]
        for row, y in zip(rows[differing].tolist(), picked[differing].tolist(), strict=True):
            beaten = ours.scores[row] - ours.scores[row, y] > ours.error[row] + ours.error[row, y]
            if (ours.replayed and identical[row]) or beaten.any() or ours.scores[row, y] == -np.inf:
                raise InputError(
                    f"the import is refused: at {where(row)}, the library predicts {classes[y]}, and the imported "
                    f"model {classes[self.model.predict_at(point_in(points.codes, row))[0]]}"
                )
        return np.compress(differing, rows)

    def _data(self, given: Any) -> Iterator[tuple[NDArray[np.intp], Points]]:
        """Some rows of the data at a time. A seeded sample is taken of a sparse matrix that would be huge if
        dense, and of many rows for a model that replays its library's arithmetic, as that has no near tie to report."""
        data, model = self.inputs.data, self.model
        size, width = data.shape
        rows, step = np.arange(size), max(1, CHUNK // width)
        if self.inputs.sparse:
            rows, given = np.sort(np.random.default_rng(0).permutation(size)[:step]), data.tocsr()
        else:
            codes = Rows.of(
                model.schema, frame_for(model.schema, data.set_axis([*model.schema.columns], axis=1)), lenient=True
            ).codes
            given = given if isinstance(given, np.ndarray) and not self.inputs.named else data
            if size > limits.CHECKED_ROWS and model.estimates(codes[:, :1], False, Aimer()).replayed:
                rows = np.sort(np.random.default_rng(0).permutation(size)[: limits.CHECKED_ROWS])
        for start in range(0, len(rows), step):
            some = _some(given, own := rows[start : start + step])
            yield own, Points(some, self._coded(some.toarray()) if self.inputs.sparse else codes[:, own])

    def _coded(self, rows: NDArray[Any]) -> Codes:
        columns = (np.unique(column, return_inverse=True) for column in rows.T)
        return np.array([coded(self.model, place, values)[inverse] for place, (values, inverse) in enumerate(columns)])

    def on_data(self, given: Any) -> None:
        near_ties: list[int] = []
        try:
            for rows, points in self._data(given):
                near_ties += rows[self._agree(points, lambda k: f"row {rows[k] + 1} of data")].tolist()  # noqa: B023
        except Refused as error:
            raise InputError(f"the estimator itself refuses the data: {error}") from None
        if near_ties:
            named = listed(str(row + 1) for row in near_ties)
            message = (
                f"the library's rounding picks another class than exact arithmetic does, at a near tie in row {named}"
            )
            warnings.warn(message, DataWarning, stacklevel=4)

    def _in_words(self, points: Points, row: int) -> str:
        pairs = zip(self.model.domains, points.codes[:, row].tolist(), strict=True)
        return listed((fixing(column.name, column.text(code)) for column, code in pairs), 100)

    def _first_refused(self, given: Any) -> int:
        """By bisection, a row that the library refuses."""
        start, stop = 0, given.shape[0]
        while stop - start > 1:
            try:
                self.library.scores(_some(given, slice(start, middle := (start + stop) // 2)))
                start = middle
            except Refused:
                stop = middle
        return start

    def at_probes(self) -> None:
        for points in Probes(self.model, self.inputs, self.layout).points(limits.CHECKED_CUTS, limits.CHECKED_LEAVES):
            try:
                self._agree(points, lambda row: self._in_words(points, row))  # noqa: B023
            except Refused as error:
                point = self._in_words(points, self._first_refused(points.given))
                raise InputError(
                    f"the import is refused: the imported model takes {point}, and the library does not ({error})"
                    + "; try giving data=" * (self.inputs.data is None)
                ) from None

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self.model, self.inputs, self.layout)

    def classes_at(self, points: Sequence[Mapping[str, str]]) -> list[str | None]:
        """For the verifier: the library's class at each of some printed points."""
        return [*map(self._class_at, points)]

    def _class_at(self, point: Mapping[str, str]) -> str | None:
        if (given := self._probes.at(point, self.model.domains)) is None:
            return None
        try:
            name = self.model.schema.classes.spelling(self.library.labels(given)[0])
        except Refused as error:
            return f"an error ({error})"
        codes = np.array([self.model.schema.point(point)], dtype=np.int64).T
        (scores,), (errors,), replayed = self._by_class(self._estimates(Points(given, codes), self.layout))
        with np.errstate(invalid="ignore"):
            is_clear = np.count_nonzero(~(scores.max() - scores > errors + errors[scores.argmax()])) == 1
        return name if replayed or is_clear else None

    def differs_on(self, layout: Layout, cuts: int) -> bool:
        """Whether the library takes input of another layout, and then scores otherwise."""
        probes = Probes(self.model, self.inputs, layout)
        with suppress(Refused):
            return (probes.numeric or not layout.sparse) and any(
                self._compared(p, layout)[2].any() for p in probes.points(cuts, 0)
            )
        return False


def check(model: Classifier, library: Library, inputs: Inputs, data: Any) -> None:
    """Refuse an import that differs from its library. Otherwise, tell the model which kinds of input it must refuse."""
    own = _Check(model, library, inputs)
    numeric = [column.is_numeric for column in model.domains]
    if data is not None:
        model.schema.require_kind(data if isinstance(data, np.ndarray) else ())
        own.on_data(data)
    own.at_probes()
    model.library = own.classes_at
    if not any(numeric):
        return
    typings = ([kind if exact else _DOUBLE for exact in numeric] for kind in (_SINGLE, _DOUBLE))
    others = (own.layout._replace(types=types) for types in typings if types != own.layout.types)
    if library.steps and any(
        own.differs_on(layout, _OTHER_TYPE) for layout in others
    ):  # only a step computes in float32
        single = (
            column.name
            for column, kind in zip(model.domains, own.layout.types, strict=True)
            if column.is_numeric and kind == _SINGLE
        )
        model.schema.restrict(float32=(*single,))
    if own.differs_on(Layout(own.layout.types, not inputs.sparse, zeros=True), _OTHER_LAYOUT):
        model.schema.restrict(sparse=inputs.sparse)
