"""The features of an imported model. Each is cut into cells, of which the last is "missing".

A number's code is its bits, and a category's is its cell. Missing is a value like any other.
"""

from __future__ import annotations

import math
import numbers
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from formalx.core import doubles
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.labels import LOOKS_MISSING, Gaps, label, quantity
from formalx.core.lazy import Mapped
from formalx.core.table import Column
from formalx.domains.boxes import UNSEEN, Ends, Subset
from formalx.domains.domain import OTHER, Domain, Mark, Values, library_values
from formalx.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Missing = Literal["refused", "accepted", "possible"]
"""A gap is an error; or it is accepted in an observation; or it is also possible in any completion."""

MISSING = "?"


def _digits(number: Any) -> str:
    return "" if math.isnan(number) else doubles.text(float(number))


@dataclass(frozen=True, eq=False, kw_only=True)
class Cells(Domain):
    missing: Missing

    has_cells: ClassVar[bool] = True

    @property
    def size(self) -> int:
        raise NotImplementedError

    def cells(self, codes: NDArray[Any]) -> NDArray[Any]:
        return codes

    def cells_of(self, side: Subset) -> int:
        """The cells that a subset meets, as a bit mask."""
        return sum({1 << self.cell(code) for code in side.codes})

    def member(self, cell: int, side: Subset, seen: int) -> int:
        """A value that a cell and a subset share: the observed one, or else one that is near it."""
        return cell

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
        labels = [
            *(_digits(v) if self.is_numeric and isinstance(v, float | np.floating) else label(v) for v in values),
            "",
        ]
        return Column(labels, (codes % len(labels)).astype(np.int32)).relabelled(labels)

    def stored(self) -> Document:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Numbers(Cells):
    values: Values = field(default=Values([], "number"))
    cuts: Sequence[float]
    """Rising. A number equal to a cut is in the cell below it."""
    accepts: Ends
    """The numbers that the library takes."""
    bounds: Ends
    """Those that the feature ranges over. An end is infinite where there is no bound."""

    whole: bool = False
    """Whether it ranges over whole numbers only."""
    in_data: Ends | None = None
    """The least and the greatest number in the data of the import. They bound nothing, and only guide choices."""
    is_numeric: ClassVar[bool] = True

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
        size = "small" if -1e25 < number < self.accepts.low else "large"  # as it can be for a logarithm
        raise InputError(f"{self.name} = {doubles.text(number)} is too {size} for this model's library")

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

    @cached_property
    def _cut_array(self) -> NDArray[np.float64]:
        return np.array(self.cuts, dtype=np.float64)

    def cells(self, codes: NDArray[Any]) -> NDArray[Any]:
        return np.where(codes == doubles.NAN, self.size - 1, np.searchsorted(self._cut_array, codes.view(np.float64)))

    def text(self, code: int) -> str:
        return MISSING if code == doubles.NAN else doubles.text(doubles.from_bits(code))

    def value(self, code: int) -> object:
        number = doubles.from_bits(code)
        return int(number) if self.whole and number.is_integer() else number

    def cell(self, code: int) -> int:
        return self.size - 1 if code == doubles.NAN else bisect_left(self.cuts, doubles.from_bits(code))

    def __post_init__(self) -> None:
        if not self.everything.span:
            raise InputError(f"the bounds of {self.name} hold no {'whole ' * self.whole}number that the model takes")

    def ranging(self, low: float, high: float) -> Subset:
        """The numbers between two ends that the library takes, or the whole ones among them."""
        return Subset.of_range(max(low, self.accepts.low), min(high, self.accepts.high), self.whole)

    @cached_property
    def everything(self) -> Subset:
        return self.ranging(*self.bounds)._replace(codes=(doubles.NAN,) * (self.missing == "possible"))

    def extent(self, seen: int) -> Subset:
        """The range widens to hold the observed number."""
        if (own := self.everything).holds(seen):
            return own
        if seen == doubles.NAN:
            return own.including(seen)
        numbers = [*(own.span or ()), doubles.from_bits(seen)]
        return self.ranging(min(numbers), max(numbers))._replace(codes=own.codes).including(seen)

    def pieces(self, side: Subset) -> Iterator[tuple[int, Subset]]:
        """Each cell that the range of a subset meets, with the part that lies in it."""
        first, last = (bisect_left(self.cuts, end) for end in side.span) if side.span else (0, -1)
        return ((cell, part) for cell in range(first, last + 1) if (part := self.part_in(cell, side)))

    def part_in(self, cell: int, side: Subset) -> Subset:
        """The part of a side's range that lies in one cell."""
        low = doubles.after(self.cuts[cell - 1]) if cell else -math.inf
        return side.between(low, self.cuts[cell] if cell < len(self.cuts) else math.inf)

    @cached_property
    def _with_whole_numbers(self) -> int:
        """The cells that hold a whole number, as a bit mask."""
        flags = np.concatenate([[True], np.diff(np.floor(self.cuts)) > 0, [True]])
        return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")

    def cells_of(self, side: Subset) -> int:
        first, last = (bisect_left(self.cuts, end) for end in side.span) if side.span else (0, -1)
        met = (1 << last + 1) - (1 << first)
        return super().cells_of(side) | (met & self._with_whole_numbers if side.whole else met)

    def member(self, cell: int, side: Subset, seen: int) -> int:
        if cell == self.cell(seen) and side.holds(seen):
            return seen
        if cell < self.size - 1 and (span := self.part_in(cell, side).span):
            return doubles.bits(
                span.nearest(0.0 if seen == doubles.NAN else span.low if cell > self.cell(seen) else span.high)
            )
        return next(code for code in side.codes if self.cell(code) == cell)

    def real(self, side: Subset) -> Subset:
        return side._replace(codes=tuple(code for code in side.codes if code != doubles.NAN))

    def usual(self, side: Subset) -> Subset:
        return side if self.in_data is None else side.between(*self.in_data)._replace(codes=side.codes)

    def number(self, code: int) -> float | None:
        return None if code == doubles.NAN else doubles.from_bits(code)

    def ends(self, side: Subset) -> Ends | None:
        """An end is infinite where only the library's own limit sets it."""
        if side.span is None:
            return None
        (low, high), (least, greatest) = side.span, self.ranging(-math.inf, math.inf).span or side.span
        if low == high:
            return side.span
        return Ends(-math.inf if low <= least else low, math.inf if high >= greatest else high)

    def width(self, side: Subset) -> float:
        """The scale on which a change of this number is small or large. It is infinite if nothing gives one."""
        low, high = self.in_data or self.ends(side) or (0, 0)
        return high - low or math.inf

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
        return tuple(map(self.text, self.everything.codes))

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

    def value(self, code: int) -> object:
        return math.nan if code == self.size - 1 else super().value(code)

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

    @cached_property
    def everything(self) -> Subset:
        return Subset((*range(len(self.values)), *[self.size - 1] * (self.missing == "possible")))

    def extent(self, seen: int) -> Subset:
        return self.everything.including(seen)

    def real(self, side: Subset) -> Subset:
        return Subset(tuple(code for code in side.codes if code < len(self.values)))

    def stored(self) -> Document:
        return {"name": self.name, "values": [*self.values], "unseen": self.unseen, "missing": self.missing}


def cells_in(domains: Sequence[Domain]) -> list[Cells]:
    """The domains of an imported model, as what they are."""
    return [domain for domain in domains if isinstance(domain, Cells)]


def categories_of(name: str, own: Sequence[object], unseen: Unseen, missing: Missing) -> Categories:
    """The feature that has a library's own categories."""
    values, none = library_values(name, own)
    return Categories(name, values, none=none, unseen=unseen, missing=missing)
