"""Points of our own making, at which an imported model is compared with its library.

Rows of data mostly have wide margins, and so hide a misreading. These points take each feature's trial values: both
ends and the middle of each range between two cuts, zero, each category, an unseen one, and NaN. A model may aim some
points at its parts. All else is drawn at random, from a fixed seed.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from formalx.classifiers.base import Classifier
from formalx.classifiers.tracing.inputs import Inputs
from formalx.classifiers.tracing.operations import stranger
from formalx.core import doubles, limits
from formalx.domains.boxes import Codes
from formalx.domains.cells import Categories, Numbers
from formalx.domains.domain import Domain
from formalx.domains.groups import Group
from formalx.games.scores import Aimer, Aims

_RANDOM = 500
"""Points that aim at nothing. There are more if a feature has more categories than this."""

CHUNK = 2**23
"""Rows times features that are compared at a time."""


class Layout(NamedTuple):
    """How the points are handed to the library."""

    types: Sequence[np.dtype[Any]]
    """Of each column that holds numbers."""
    sparse: bool
    zeros: bool = False
    """Whether half of the values that are drawn at random are zero."""


class Points(NamedTuple):
    given: Any
    """As the library takes them."""
    codes: Codes
    """As the model reads them."""
    aimer: Aimer = Aimer()
    """It must be told what they reach before further points are asked for."""


def _numbers(column: Numbers, kind: np.dtype[Any]) -> NDArray[Any]:
    """The trial values of a numeric feature that this type holds, rising."""
    cuts = np.array(column.cuts)
    marks = np.array([*cuts[:1], *cuts[-1:], *filter(math.isfinite, column.bounds)] or [0.0])
    width = min(1 + np.abs(marks).max(), 1e30)
    outer = marks.min() - width * np.array([1, 0.1, 0]), marks.max() + width * np.array([0, 0.1, 1])
    ends = np.unique([0.0, *outer[0], *cuts, *outer[1]])
    wanted = np.concatenate([ends, ends[1:] / 2 + ends[:-1] / 2])
    if kind.kind == "f":
        held = wanted.astype(kind)  # it may round either way, so both neighbours come too
        held = np.concatenate([held, *(np.nextafter(held, kind.type(end)) for end in (-math.inf, math.inf))])
    else:
        least, greatest = (0, 1) if kind.kind == "b" else (np.iinfo(kind).min // 2, np.iinfo(kind).max // 2)
        held = np.clip([*np.floor(wanted), *np.floor(wanted) + 1], least, greatest).astype(kind)
    exact = held.astype(np.float64)
    return np.unique(held[np.isfinite(exact) & (column.accepts.low <= exact) & (exact <= column.accepts.high)])


def _categories(column: Domain, inputs: Inputs, place: int, gaps: bool) -> Any:
    """The trial values of a feature of categories, in the order of its cells."""
    known = [*inputs.categories[place]]
    numeric, text = (all(isinstance(v, kind) or v is None for v in known) for kind in (numbers.Real | np.bool_, str))
    takes_unseen = column.unseen != "refused" if isinstance(column, Categories) else column.other is not None
    values = known + [stranger(known)] * (takes_unseen and (numeric or text))
    if place in inputs.pandas_categories:
        categories = pd.Index(inputs.pandas_categories[place])
        values = known if categories.dtype == bool else values  # pandas 2 matches no Boolean beside a number
        categories = categories.append(pd.Index(values[len(known) :])) if values[len(known) :] else categories
        return pd.Categorical(values + [math.nan] * gaps, categories)
    plain = numeric and None not in known and not any(encoder.objects for encoder in inputs.encoders(place))
    if plain and any(float(value) != int(value) for value in known if isinstance(value, numbers.Integral)):
        return np.array(values)  # integers that no double holds, so there can be no NaN beside them
    values += [math.nan] * (gaps and (numeric or text))
    return (
        np.array(values, dtype=np.float64)
        if plain
        else pd.Series(values, dtype=object if numeric or text else None).to_numpy()
    )


def _trials(column: Domain, inputs: Inputs, place: int, layout: Layout) -> Any:
    if place in inputs.groups:
        return np.arange(len(column.values), dtype=np.float64)
    kind = layout.types[place]
    gaps = column.takes_gaps and (column.has_cells or column.gap == column.other)  # a credal model leaves NaN out
    if isinstance(column, Numbers):
        values = _numbers(column, kind)
        return np.append(values, kind.type(math.nan)) if gaps and kind.kind == "f" and not layout.sparse else values
    values = _categories(column, inputs, place, gaps)
    if not isinstance(values, np.ndarray) or values.dtype != np.float64 or kind == np.float64:
        return values
    held = values[(values.astype(kind) == values) | (np.isnan(values) & (kind.kind == "f"))]
    return held.astype(kind) if len(held) else values


def coded(model: Classifier, place: int, values: Any) -> Codes:
    """The model's code for each of a feature's values."""
    if (column := model.domains[place]).is_numeric:
        exact = np.asarray(values, dtype=np.float64) + 0.0
        return np.where(np.isnan(exact), doubles.NAN, exact.view(np.int64))
    if isinstance(column, Group):  # its trial values are its codes
        return np.asarray(values, dtype=np.int64)
    return np.array([column.known(value, model.schema.gaps) for value in values], dtype=np.int64)


class Probes:
    """Points in one form."""

    def __init__(self, model: Classifier, inputs: Inputs, layout: Layout) -> None:
        self._inputs, self._layout, self._random = inputs, layout, np.random.default_rng(0)
        with np.errstate(all="ignore"):
            self._values = [_trials(column, inputs, place, layout) for place, column in enumerate(model.domains)]
        self._codes = [coded(model, place, values) for place, values in enumerate(self._values)]
        self._model, self._most = model, limits.CHECKED_CELLS // len(self._codes)
        self._categories = [
            len(own) for own, column in zip(self._codes, model.domains, strict=True) if not column.is_numeric
        ]

    @cached_property
    def _aimer(self) -> Aimer:
        return self._model.aimer(self._codes)

    @property
    def numeric(self) -> bool:
        """Whether an array of numbers can hold the points."""
        return all(isinstance(values, np.ndarray) and values.dtype.kind in "biuf" for values in self._values)

    def _drawn(self, values: Any, size: int) -> NDArray[np.intp]:
        """A trial value for each of some points. Each comes once before any comes twice."""
        once = self._random.choice(len(values), min(size, len(values)), replace=False)
        drawn = self._random.permutation(np.resize(once, size))
        if self._layout.zeros and len(zero := np.flatnonzero(values == 0)):
            drawn[self._random.random(size) < 0.5] = zero[0]
        return drawn

    def _given(self, features: list[Any]) -> Any:
        columns = [
            features[j] if trace.parent is None else trace.operation(features[j]).astype(self._layout.types[j])
            for trace in self._inputs.columns
            for j in [trace.source]
        ]
        if self._layout.sparse:
            return sparse.csr_matrix(np.stack(columns, axis=1))
        if not self._inputs.named and self.numeric and len({column.dtype for column in columns}) == 1:
            return np.stack(columns, axis=1)
        names = self._inputs.library_names
        return pd.DataFrame({name: pd.Series(own, dtype=own.dtype) for name, own in zip(names, columns, strict=True)})

    def at(self, point: Mapping[str, str], domains: Sequence[Domain]) -> Any:
        """A point that is given as it is printed, as the library takes it. None if its types cannot hold the point."""
        columns = []
        for domain, values, codes in zip(domains, self._values, self._codes, strict=True):
            if (text := point.get(domain.name)) is None:
                return None
            if domain.is_numeric:
                number = math.nan if text == "?" else float(text)
                with np.errstate(all="ignore"):
                    columns.append(own := np.array([number]).astype(values.dtype))
                if own.dtype.kind != "f" and own[0] != number:
                    return None
            elif places := [place for place, code in enumerate(codes.tolist()) if domain.text(code) == text]:
                columns.append(values[places[:1]])
            else:
                return None
        return self._given(columns)

    def _completed(self, aims: Aims) -> Iterator[Points]:
        step = max(1, CHUNK // len(self._codes))
        for start in range(0, aims.size, step):
            chosen = np.array([self._drawn(values, min(step, aims.size - start)) for values in self._values])
            own = (start <= aims.point) & (aims.point < start + step)
            chosen[aims.feature[own], aims.point[own] - start] = aims.value[own]
            given = self._given([values[own] for values, own in zip(self._values, chosen, strict=True)])
            yield Points(
                given, np.array([codes[own] for codes, own in zip(self._codes, chosen, strict=True)]), self._aimer
            )

    def points(self, cuts: int, leaves: int) -> Iterator[Points]:
        """Some at random, up to so many at cuts, and then up to so many in leaves, until each leaf has one."""
        at_random = Aims(min(max([_RANDOM, *self._categories]), cuts, self._most // 4))
        for aims in at_random, self._aimer.at_cuts(min(cuts, self._most // 4), self._random):
            yield from self._completed(aims)
        left, size = min(leaves, self._most // 2), 1_000
        while (aims := self._aimer.in_leaves(min(left, size), self._random)).size:
            yield from self._completed(aims)
            left, size = left - aims.size, 2 * size
