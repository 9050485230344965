"""The classes and features of a model, and the reading of an observation as a point."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from operator import is_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.exact import shown
from formalx.core.labels import Case, Gaps, label
from formalx.core.names import Names, listed, several
from formalx.domains.boxes import GAP, Box, Codes, Point
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain, Values
from formalx.domains.groups import Group, flag
from formalx.domains.library_input import LibraryInput, as_pandas, is_sparse
from formalx.errors import InputError

Observation = Mapping[Any, object]
"""Feature -> value, or a Series, or a DataFrame of one row. An imported model also takes the values in order."""


class _Columns(Names):
    def _key(self, name: str) -> str:
        """LightGBM's files have underscores for spaces."""
        return super()._key(name).replace(" ", "_")


class Schema:
    def __init__(
        self,
        classes: Iterable[object],
        domains: Sequence[Domain],
        missing: Iterable[object] = (),
        ignored: Iterable[object] = (),
        case: Case = None,
        library: LibraryInput | None = None,
        columns: Iterable[object] | None = None,
    ) -> None:
        self.classes, self.domains, self.case = Values(classes, "class", case), domains, case
        names = _Columns if any(domain.has_cells for domain in domains) else Names
        self.features = names((domain.name for domain in domains), "feature")
        self.groups = [domain for domain in domains if isinstance(domain, Group)]
        self.columns = self.features if columns is None else names(columns, "column")
        """The library's, in its order. They are the features, but for each of the `groups`, which is several."""
        self.gaps = Gaps(missing, case)
        self.ignored = Names(ignored, "column")
        """Columns that fitting left out. An observation may hold them."""
        self.input = library
        """For an imported model, the kind of input on which it follows its library."""
        if not self.classes:
            raise InputError("a model needs at least one class")

    @cached_property
    def everything(self) -> Box:
        return tuple(domain.everything for domain in self.domains)

    @cached_property
    def _spans(self) -> NDArray[np.float64] | None:
        """Where every feature is a number: the ends of each one's range, and whether it is whole."""
        spans = [(*side.span, side.whole) for side in self.everything if side.span]
        return np.array(spans).T.copy() if len(spans) == len(self.domains) > 0 else None

    def box(self, x: Point) -> Box:
        """What each feature ranges over at an observation. Mostly this is `everything` itself, on which caches rely."""
        if self._spans is not None:
            numbers, (low, high, whole) = np.frombuffer(array("q", x)), self._spans
            if ((low <= numbers) & (numbers <= high) & ((np.rint(numbers) == numbers) >= whole)).all():
                return self.everything
        box = [domain.extent(code) for domain, code in zip(self.domains, x, strict=True)]
        return self.everything if all(map(is_, box, self.everything)) else box

    def code(self, feature: int, value: object) -> int:
        return self.domains[feature].known(value, self.gaps)

    def texts(self, point: Point) -> dict[str, str]:
        """A point as feature -> value, without the features that are left out."""
        return {d.name: d.text(code) for d, code in zip(self.domains, point, strict=True) if code != GAP}

    def values(self, point: Point) -> dict[str, object]:
        """A point as an observation in the user's own types, which an imported model's library takes too."""
        found = {d.name: d.value(code) for d, code in zip(self.domains, point, strict=True) if code != GAP}
        if self.groups:
            for group in self.groups:
                found |= group.cells_at(point[self.features.index(group.name)])
            found = {name: found[name] for name in self.columns}
        types = (self.input and self.input.types) or {}
        singles = (name for name, kind in types.items() if kind == "float32" and isinstance(found.get(name), float))
        return found | {name: np.array(found[name], np.float32)[()] for name in singles}

    def gaps_with(self, missing: Iterable[object]) -> Gaps:
        """The model's marks for a missing cell, and some more."""
        return Gaps([*several(missing), *self.gaps.labels], self.case)

    def restrict(self, **kinds: Any) -> None:
        """For an importer, which finds out that the library's answers depend on these kinds of input."""
        self.input = (self.input or LibraryInput())._replace(**kinds)

    def require_kind(self, x: Any) -> None:
        """Refuse an observation or a table on which an imported model's library would compute in another way."""
        if self.input is not None:
            named = hasattr(x, "items") and not is_sparse(x)
            places = map(self.features.find, x.keys() if named else self.columns) if named or self.groups else None
            self.input.require(x, self.domains, places or range(len(self.domains)))

    def named(self, x: Any) -> Observation:
        """An observation of any form, as feature -> value. A group that it names overrides that group's columns."""
        if not self.groups:
            return self.by_column(x)
        named = {
            self.columns[i] if (i := self.columns.find(n)) is not None else n: v for n, v in self.by_column(x).items()
        }
        given = {*map(self.features.find, named)}
        for group in self.groups:
            cells = {name: named.pop(name) for name in group.columns if name in named}
            if self.features.index(group.name) not in given:
                if absent := [name for name in group.columns if name not in cells]:
                    raise InputError(f"the observation leaves out {listed(absent)}, of the group {group.name}")
                (code,) = group.read(np.array([[*map(flag, cells.values())]]), lambda _: "the observation")
                named[group.name] = group.text(code)
        return named

    def by_column(self, x: Any) -> Observation:
        """An observation of any form, as a mapping."""
        if getattr(x := as_pandas(x), "ndim", 1) == 2:
            if x.shape[0] != 1:
                raise InputError(f"an observation is one row, and this has {x.shape[0]:,}; for many, see explain_rows")
            if hasattr(x, "iloc"):
                return {name: cells.iloc[0] for name, cells in x.items()}
        if is_sparse(x) or isinstance(x, np.ndarray):
            x = [*np.ravel(x.toarray() if is_sparse(x) else x)]
        if self.input is not None and isinstance(x, list | tuple):
            if len(x) != len(self.columns):
                raise InputError(
                    f"the observation has {len(x):,} values, and the model {len(self.columns):,} {self.columns.kind}s"
                )
            return dict(zip(self.columns, x, strict=True))
        if not hasattr(x, "items"):
            raise InputError(f"an observation must map features to values, not {shown(x)}")
        named: Observation = x
        return named

    @cached_property
    def _accepted(self) -> NDArray[np.float64] | None:
        """Where every feature is a number: the least and the greatest that each takes as it is."""
        ends = [domain.accepts for domain in self.domains if isinstance(domain, Numbers)]
        return np.array(ends).T.copy() if len(ends) == len(self.domains) > 0 else None

    def _all_at_once(self, x: Observation) -> Point | None:
        """Numbers that come in the model's order need no look-up of their names."""
        in_a_row = isinstance(x, dict | list | tuple) or getattr(x, "shape", ()) == (len(self.domains),)
        if self._accepted is None or not in_a_row or (hasattr(x, "keys") and (*x.keys(),) != self.features.names):
            return None
        values: Any = x.values() if isinstance(x, dict) else x
        with suppress(TypeError, OverflowError):
            numbers = np.frombuffer(array("d", values.tolist() if hasattr(values, "tolist") else values)) + 0.0
            low, high = self._accepted
            if len(numbers) == len(low) and ((low <= numbers) & (numbers <= high)).all():
                return tuple(numbers.view(np.int64).tolist())
        return None

    def numbers_at_once(self, table: Any) -> Codes | None:
        """The codes of an array or a DataFrame that holds nothing but numbers that are taken as they are, in order."""
        if self._accepted is None or getattr(table, "shape", ())[1:] != (len(self.domains),) or is_sparse(table):
            return None
        if hasattr(table, "columns") and (*table.columns,) != self.features.names:
            return None
        numbers = np.asanyarray(table)
        if type(numbers) is not np.ndarray or numbers.dtype.kind != "f":  # a masked array has gaps of its own
            return None
        self.require_kind(table)
        numbers = numbers.astype(np.float64) + 0.0
        return (
            numbers.view(np.int64).T
            if ((self._accepted[0] <= numbers) & (numbers <= self._accepted[1])).all()
            else None
        )

    def _one_by_one(self, x: Observation) -> Point:
        found: dict[int, int] = {}
        for name, value in self.named(x).items():
            if label(name) in self.ignored.names:
                continue
            if (feature := self.features.index(name)) in found:
                raise InputError(f"the feature {self.features[feature]} is given twice")
            found[feature] = self.code(feature, value)
        if self.input is not None and len(found) < len(self.features):
            absent = listed(name for feature, name in enumerate(self.features) if feature not in found)
            raise InputError(
                f"the observation leaves out {absent}, and an imported model needs every feature; if one is missing, "
                "give it as NaN, or on the command line as ?"
            )
        found |= {i: domain.left_out() for i, domain in enumerate(self.domains) if i not in found and domain.has_cells}
        return tuple(found.get(feature, GAP) for feature in range(len(self.domains)))

    def point(self, x: Observation) -> Point:
        point = self._all_at_once(x := as_pandas(x)) or self._one_by_one(x)
        self.require_kind(x)
        return point

    def without_gaps(self, x: Observation, missing: Iterable[object]) -> dict[Any, object]:
        """One observation, with NaN wherever it holds one of these further marks for a missing cell."""
        gaps = self.gaps_with(missing)
        domains = {name: self.domains[i] for name in x if (i := self.features.find(name)) is not None}
        marked = [name for name in domains if (text := label(x[name])) and text in gaps.labels]
        marked += [name for name, domain in domains.items() if domain.code(x[name], gaps) == GAP]
        return {**x, **dict.fromkeys(marked, math.nan)}

    def from_texts(self, texts: Mapping[str, str], missing: Iterable[object]) -> dict[Any, object]:
        """One observation that was typed as text, which is read as the cells of a file are."""
        gaps, found = self.gaps_with(missing), {name: self.features.find(name) for name in texts}
        read = {name: self.domains[i].from_text(label(texts[name]), gaps) for name, i in found.items() if i is not None}
        return self.without_gaps({**texts, **read}, missing)
