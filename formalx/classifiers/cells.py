"""The features of an imported model. Each is cut into cells, of which the last is "missing".

An observation has a code for each: the bits of a number, or the cell of a category. Missing is a value like any other.
"""

from __future__ import annotations

import math
import numbers
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.features import OTHER, UNSEEN, Feature, Mark, Values, library_values
from formalx.classifiers.library_input import StoredInput
from formalx.core import doubles
from formalx.core.documents import Document, field, name_list, shaped
from formalx.core.exact import shown
from formalx.core.labels import LOOKS_MISSING, Gaps, label, quantity
from formalx.core.lazy import Mapped
from formalx.core.table import Column
from formalx.errors import InputError
from formalx.games.axes import Ends

if TYPE_CHECKING:
    import pandas as pd

Missing = Literal["refused", "accepted", "possible"]
"""Whether the library takes a gap; and if so, whether the feature ranges over it even where x has a value."""

MISSING = "?"
_FINITE = Ends(-doubles.LARGEST, doubles.LARGEST)


def _digits(number: Any) -> str:
    return "" if math.isnan(number) else doubles.text(float(number))


@dataclass(frozen=True, eq=False, kw_only=True)
class Cells(Feature):
    missing: Missing

    widens: ClassVar[bool] = True

    @property
    def size(self) -> int:
        raise NotImplementedError

    def cell(self, code: int) -> int:
        return code

    def cells(self, codes: NDArray[Any]) -> NDArray[Any]:
        return codes

    def near(self, cell: int, code: int) -> int:
        """The code of a plain value in a cell, close to this one."""
        return cell

    def domain(self, code: int | None) -> list[int]:
        """The cells that the feature ranges over, once they hold the observed value."""
        raise NotImplementedError

    def extent(self, code: int) -> tuple[Ends | None, tuple[int, ...]]:
        return None, (*self.domain(code),)

    @property
    def takes_gaps(self) -> bool:
        return self.missing != "refused"

    def _gap(self, code: int) -> int:
        if not self.takes_gaps:
            raise InputError(f"{self.name} is missing, and this model's library needs a value for it")
        return code

    def column(self, cells: pd.Series) -> Column | None:
        if (verbatim := super().column(cells)) is not None:
            return verbatim
        codes, values = cells.factorize()
        labels = [*(_digits(v) if self.exact and isinstance(v, float | np.floating) else label(v) for v in values), ""]
        return Column(labels, (codes % len(labels)).astype(np.int32)).relabelled(labels)

    def stored(self) -> Document:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Numbers(Cells):
    cuts: Sequence[float]
    """Rising. A number equal to a cut is in the cell below it."""
    accepts: Ends
    """The numbers that the library takes."""
    bounds: Ends
    """Those that the feature ranges over. An end is infinite where there is no bound."""

    exact: ClassVar[bool] = True

    @property
    def size(self) -> int:
        return len(self.cuts) + 2

    def labels(self) -> tuple[str, ...]:
        cuts = [*map(doubles.text, self.cuts)]
        ranges = [f"<= {cuts[0]}", *(f"({a}, {b}]" for a, b in pairwise(cuts)), f"> {cuts[-1]}"] if cuts else []
        return (*(ranges or ["any number"]), *[MISSING] * (self.missing == "possible"))

    def left_out(self) -> int:
        return self._gap(doubles.NAN)

    def code(self, value: object, gaps: Gaps) -> int:
        if not isinstance(value, float):
            if not isinstance(value, numbers.Real):
                return self._labelled(label(value), gaps)
            if isinstance(value, numbers.Rational) and abs(Fraction(value)) > doubles.LARGEST:
                raise InputError(f"{self.name} is too large for a double")
        if self.accepts[0] <= (number := float(value) + 0.0) <= self.accepts[1]:
            return doubles.bits(number)
        if math.isnan(number):
            return self.left_out()
        raise InputError(f"{self.name} = {doubles.text(number)} is too large for this model's library")

    def _labelled(self, text: str, gaps: Gaps) -> int:
        if gaps.hold(text, True) or LOOKS_MISSING.fullmatch(text):
            return self.left_out()
        if (number := quantity({"true": "1", "false": "0"}.get(text.lower(), text))) is None:
            raise InputError(f"{self.name} takes a number, not {shown(text)}")
        return self.code(float(number), gaps)

    def column(self, cells: pd.Series) -> Column | None:
        if cells.dtype.kind not in "biuf":
            return super().column(cells)
        codes, values = cells.astype(np.float64).factorize(use_na_sentinel=False)
        return Column(Mapped(_digits, np.asarray(values)), codes.astype(np.int32))

    def codes(self, labels: Sequence[str], gaps: Gaps) -> list[int] | None:
        if not isinstance(labels, Mapped) or gaps.labels:
            return None
        values, absent = labels.items + 0.0, np.isnan(labels.items)
        taken = np.where(absent, self.missing != "refused", (self.accepts[0] <= values) & (values <= self.accepts[1]))
        return np.where(absent, doubles.NAN, values.view(np.int64)).tolist() if taken.all() else None

    def cells(self, codes: NDArray[Any]) -> NDArray[Any]:
        return np.where(codes == doubles.NAN, self.size - 1, np.searchsorted(self.cuts, codes.view(np.float64)))

    def near(self, cell: int, code: int) -> int:
        if cell == self.cell(code) or cell == self.size - 1:
            return code if cell == self.cell(code) else doubles.NAN
        return doubles.bits(doubles.plain(*self.ends(cell, self.span(code)), doubles.from_bits(code)))

    def text(self, code: int) -> str:
        return MISSING if code == doubles.NAN else doubles.text(doubles.from_bits(code))

    def cell(self, code: int) -> int:
        return self.size - 1 if code == doubles.NAN else bisect_left(self.cuts, doubles.from_bits(code))

    def span(self, code: int | None) -> Ends:
        """The numbers that the feature ranges over, once they hold the observed one."""
        seen = [] if code in (None, doubles.NAN) else [doubles.from_bits(code or 0)]
        low, high = max(self.bounds[0], self.accepts[0], _FINITE[0]), min(self.bounds[1], self.accepts[1], _FINITE[1])
        return Ends(min([low, *seen]), max([high, *seen]))

    def extent(self, code: int) -> tuple[Ends | None, tuple[int, ...]]:
        return self.span(code), (doubles.NAN,) * (not self.outside(doubles.NAN, code))

    def outside(self, code: int, seen: int) -> bool:
        """Whether a value is outside the domain, even once that holds the observed one."""
        if code in (doubles.NAN, seen):
            return code != seen and self.missing != "possible"
        low, high = self.span(seen)
        return not low <= doubles.from_bits(code) <= high

    def ends(self, cell: int, span: Ends) -> Ends:
        """The part of a cell that lies in the span."""
        low = max(span.low, doubles.after(self.cuts[cell - 1])) if cell else span.low
        return Ends(low, min(span.high, self.cuts[cell]) if cell < len(self.cuts) else span.high)

    def shown(self, ends: Ends) -> Ends:
        """A range as a rule states it: open where only the library's own limit ends it."""
        low, high = self.span(None)
        return Ends(
            -math.inf if ends.low <= low and math.isinf(self.bounds.low) else ends.low,
            math.inf if ends.high >= high and math.isinf(self.bounds.high) else ends.high,
        )

    def domain(self, code: int | None) -> list[int]:
        low, high = (bisect_left(self.cuts, end) for end in self.span(code))
        return [*range(low, high + 1), *[self.size - 1] * (self.missing == "possible" or code == doubles.NAN)]

    def stored(self) -> Document:
        accepts, bounds = self.accepts.in_json(), self.bounds.in_json()
        return {"name": self.name, "cuts": [*self.cuts], "accepts": accepts, "bounds": bounds, "missing": self.missing}


Unseen = Literal["refused", "accepted", "whole"]
"""Whether the library takes a category that it does not know. With "whole", it takes any whole number."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Categories(Cells):
    """The cells are the known categories, then any other, then missing."""

    unseen: Unseen

    @property
    def size(self) -> int:
        return len(self.values) + 2

    def labels(self) -> tuple[str, ...]:
        return tuple(map(self.text, self.domain(None)))

    def left_out(self) -> int:
        return self._gap(self.size - 1)

    @cached_property
    def _texts(self) -> list[str]:
        """The last two are marked until they differ from every category."""
        texts = [*self.values.names]
        for text in (OTHER, MISSING):
            while text in texts:
                text = f"({text})"
            texts.append(text)
        return [*texts[:-1], Mark(texts[-1])]

    @cached_property
    def _cells(self) -> dict[str, int]:
        return {text: cell for cell, text in enumerate(self._texts)}

    def text(self, code: int) -> str:
        return self._texts[code]

    def code(self, value: object, gaps: Gaps) -> int:
        """A table too is refused for a category that the library refuses."""
        if (code := super().code(value, gaps)) == UNSEEN:
            raise self.refusal(value)
        return code

    def from_text(self, text: str, gaps: Gaps) -> object:
        return math.nan if text == self._texts[-1] != MISSING else super().from_text(text, gaps)

    def _unseen(self) -> int:
        return len(self.values) if self.unseen == "accepted" else UNSEEN

    def _labelled(self, text: str, gaps: Gaps) -> int:
        cell = None if text in gaps.labels else self._cells.get(text)
        if cell == self.size - 1 or (cell is None and gaps.hold(text, self.values.numeric)):
            return self.left_out()
        if cell is None and (cell := self.values.find(text)) is None and self.values.numeric:
            cell = self.values.find({"true": "1", "false": "0"}.get(text.lower()))
        if cell is None and self.values.names in (("false", "true"), ("false",), ("true",)):
            cell = self.values.find({"1": "true", "0": "false"}.get(text))
        if cell is not None and cell < len(self.values):
            return cell
        whole = cell is not None or ((n := quantity(text)) is not None and n.is_finite() and n == int(n))
        return len(self.values) if self.unseen == "whole" and whole else self._unseen()

    def domain(self, code: int | None) -> list[int]:
        extra = {*([] if code is None else [code]), *[self.size - 1] * (self.missing == "possible")}
        return sorted({*range(len(self.values)), *extra})

    def stored(self) -> Document:
        return {"name": self.name, "values": [*self.values], "unseen": self.unseen, "missing": self.missing}


def numbers_of(name: str, cuts: Sequence[float], accepts: Ends, bounds: Ends, missing: Missing) -> Numbers:
    if bounds.low > bounds.high or max(bounds.low, accepts.low) > min(bounds.high, accepts.high):
        raise InputError(f"the bounds of {name} hold no number that the model takes")
    return Numbers(name, Values([], f"value of {name}"), cuts=cuts, accepts=accepts, bounds=bounds, missing=missing)


def categories_of(name: str, own: Sequence[object], unseen: Unseen, missing: Missing) -> Categories:
    """The feature that has a library's own categories."""
    values, none = library_values(name, own)
    return Categories(name, values, none=none, unseen=unseen, missing=missing)


def double(value: object, what: str) -> float:
    """A finite number of a stored model."""
    if type(value) not in (float, Decimal, int) or not math.isfinite(number := float(Decimal(value))):  # type: ignore[arg-type]
        raise InputError(f"{what} must be a finite number, not {shown(value)}")
    return number


def choice(document: object, key: str, options: Sequence[object], what: str = "the file") -> Any:
    if (value := field(document, key, what)) not in options:
        raise InputError(f'"{key}" of {what} must be one of {", ".join(map(str, options))}, not {shown(value)}')
    return options[options.index(value)]


def _read_ends(document: Document, key: str, what: str) -> Ends:
    if len(ends := shaped(field(document, key, what), list, f'"{key}" of {what}')) != 2:
        raise InputError(f'"{key}" of {what} must be [low, high]')
    low, high = (None if end is None else double(end, f'"{key}" of {what}') for end in ends)
    return Ends(-math.inf if low is None else low, math.inf if high is None else high)


def read_feature(document: object, taken: StoredInput) -> Cells:
    name = shaped(field(document, "name", "a feature"), str, "a feature's name")
    stored, what = shaped(document, dict, "a feature"), f"the feature {name}"
    missing = choice(stored, "missing", ("refused", "accepted", "possible"), what)
    if "values" in stored:
        unseen = choice(stored, "unseen", ("refused", "accepted", "whole"), what)
        values, none = taken.values(name, name_list(stored["values"], f"the values of {name}"), "keep")
        return Categories(name, values, none=none, unseen=unseen, missing=missing)
    cuts = [double(cut, f"a cut of {name}") for cut in shaped(field(stored, "cuts", what), list, f"the cuts of {name}")]
    if any(a >= b for a, b in pairwise(cuts)):
        raise InputError(f"the cuts of {name} must rise")
    return numbers_of(name, cuts, _read_ends(stored, "accepts", what), _read_ends(stored, "bounds", what), missing)
