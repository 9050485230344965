"""What one feature ranges over, and which of its values is meant by a Python value, or by the text in a file."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from formalx.core import doubles
from formalx.core.exact import shown
from formalx.core.labels import Case, Gaps, all_numbers, label, number, plain_number, sense
from formalx.core.names import Names, listed
from formalx.core.table import Column
from formalx.core.text import visible
from formalx.domains.bins import Bins
from formalx.domains.boxes import GAP, UNSEEN, Ends, Subset
from formalx.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


NONE, OTHER = "(none)", "(other)"
"""The names of None, where a library was trained on it as a category, and of any category that it never saw."""

_SYNONYMS = {"true": "1", "false": "0", "1": "true", "0": "false"}


class Mark(str):
    """The "?" that an answer shows for a missing value. Given back to the model, it still means missing, whereas a
    user's own text "?" is a category to a library."""

    __slots__ = ()


class Values(Names):
    """The values of a column, looked up by the rule of `formalx.core.labels`."""

    def __init__(self, names: Iterable[object], kind: str, case: Case = None) -> None:
        super().__init__(names, kind)
        folded = {name.casefold() for name in self.names}
        self._fold = len(folded) == len(self.names) and (case != "keep" or folded <= {"true", "false"})

    @cached_property
    def numeric(self) -> bool:
        return all_numbers(name for name in self.names if not name.startswith((NONE, OTHER, "(unseen ")))

    def _key(self, name: str) -> str:
        return sense(name, self.numeric, self._fold)


class Verbatim(Values):
    """Categories that a library holds as text, and tells apart letter for letter. So " a" is not "a", and both "" and
    "?" can be among them."""

    def __init__(self, names: Iterable[object], kind: str) -> None:
        exact = [*map(str, names)]
        super().__init__(map(repr, exact), kind, "keep")  # for its checks
        self.names, self._exact = tuple(exact), {name: place for place, name in enumerate(exact)}
        self._fold = len({name.casefold() for name in exact} & {"true", "false"}) == len(exact)

    def _key(self, name: str) -> str:
        return super()._key(label(name))

    def exactly(self, value: object) -> int | None:
        return self._exact.get(value) if isinstance(value, str) else None

    def matches(self, value: object) -> Sequence[int]:
        return self.written_as(label(value)) if (place := self.exactly(value)) is None else [place]

    @cached_property
    def _quoted(self) -> dict[str, int]:
        return {repr(name): place for name, place in self._exact.items()}

    def written_as(self, text: str) -> Sequence[int]:
        """Those that a cell of a file can mean, which has lost the spaces around it unless it is in quotes."""
        alike = self._loose.get(self._key(text), [])
        same = [place for place in alike if label(self.names[place]) == text]
        return same or ([self._quoted[text]] if text in self._quoted else alike)


@dataclass(frozen=True, eq=False)
class Domain:
    """A feature whose values are labels. The numbers and categories of an imported model are subclasses."""

    name: str
    values: Values
    bins: Bins | None = None
    other: int | None = None
    """The value that stands for every label that is none of the rest, where the model has one."""
    none: int | None = None
    """The value that None stands for, where a library was trained on it as a category."""
    gap: int = GAP
    """The code of a missing cell. A library may take that for one more category that it never saw."""

    has_cells: ClassVar[bool] = False
    """Whether it is one of the `Cells`, for which a gap is a value, and which widen to hold an observed value."""
    is_numeric: ClassVar[bool] = False
    """Whether a code is the bits of a number, and not the position of a value."""

    def labels(self) -> tuple[str, ...]:
        return self.values.names

    def text(self, code: int) -> str:
        return self.values[code]

    def value(self, code: int) -> object:
        """As a user would give it in Python. That is text, unless the feature holds numbers or Booleans."""
        if code in (self.none, GAP):
            return None if code == self.none else math.nan
        text = self.text(code)
        if isinstance(self.values, Verbatim) or self.bins:
            return text
        if {*self.values.names} <= {"true", "false"} and text in self.values.names:
            return text == "true"
        own = number(text) if self.values.numeric else None
        return text if own is None else int(own) if own.is_finite() and own == int(own) else float(own)

    @cached_property
    def everything(self) -> Subset:
        """What the feature ranges over."""
        return Subset(tuple(range(len(self.values))))

    def extent(self, seen: int) -> Subset:
        """The same, at an observation that has this value. A feature that is left out stays so."""
        return Subset((GAP,)) if seen == GAP else self.everything

    def cell(self, code: int) -> int:
        return code

    def survives_float32(self, code: int) -> bool:
        """Whether a value stays in its cell when the user's column rounds it to float32."""
        return not self.is_numeric or self.cell(code) == self.cell(
            doubles.bits(doubles.as_single(doubles.from_bits(code)))
        )

    def real(self, side: Subset) -> Subset:
        """Without the codes that stand for no value that a user could give: a gap, or any unknown category."""
        return side._replace(codes=tuple(code for code in side.codes if code != self.other))

    def usual(self, side: Subset) -> Subset:
        """Without the numbers that lie outside those of the data."""
        return side

    def number(self, code: int) -> float | None:
        """Where a value lies on a line, if it does: its number, or the position of a range among the bins."""
        if self.bins:
            return code
        own = number(self.values[code]) if self.values.numeric and code < len(self.values) else None
        return None if own is None else float(own)

    def line(self, side: Subset) -> Ends | None:
        """The first and last of the values that a rule gives as one range, in the terms of `number`."""
        return Ends(min(side.codes), max(side.codes)) if self.bins and side else side.span

    def between(self, side: Subset, low: float, high: float) -> Subset:
        """The part of a subset's `line` that lies from low to high."""
        return (
            Subset(tuple(code for code in side.codes if low <= code <= high)) if self.bins else side.between(low, high)
        )

    def singles(self, side: Subset) -> tuple[int, ...]:
        """The values that a rule names one by one."""
        return () if self.bins else side.codes

    def ends(self, side: Subset) -> Ends | None:
        """The range of numbers in a subset, as a reader is given it."""
        return self.bins.ends(range(min(side.codes), max(side.codes) + 1)) if self.bins and side else None

    @property
    def takes_gaps(self) -> bool:
        return True

    def left_out(self) -> int:
        """The code of a missing cell."""
        return self.gap

    def column(self, cells: pd.Series) -> Column | None:
        """A DataFrame's column, if the usual labels would lose something that this feature tells apart."""
        if self.none is None and not isinstance(self.values, Verbatim):
            return None
        codes, distinct = cells.factorize()
        values, gaps = [*distinct, math.nan, None], np.flatnonzero(codes < 0)
        codes[gaps] = [len(distinct) + (value is None) for value in cells.to_numpy(object)[gaps]]
        return Column(
            [visible(v) if isinstance(v, str) else repr(v) for v in values], codes.astype(np.int32), values=values
        )

    def codes(self, labels: Sequence[str], gaps: Gaps) -> list[int] | None:
        """The code of each label, if there is a quicker way than one at a time."""
        return None

    def from_text(self, text: str, gaps: Gaps) -> object:
        """The value that is meant by a cell of a file, or by a word of a command."""
        if self.none is None and not isinstance(self.values, Verbatim):
            return text
        if text in gaps.labels:
            return math.nan
        meant = [*self.values.written_as(text)] if isinstance(self.values, Verbatim) else []
        meant += [self.none] if self.none is not None and not text else []
        if meant and not text and self.takes_gaps:
            raise InputError(
                f"an empty cell of {self.name} may be missing, or the category {self.values[meant[0]]!r}; say "
                f"--missing '' (missing=[''] in Python), or write the category in the cell, with its quotes"
            )
        if meant[1:]:
            choices = " or ".join(repr(self.values[place]) for place in meant)
            raise InputError(
                f"{shown(text)} in {self.name} may be {choices}; write the one that is meant, with its quotes"
            )
        if not meant and self.none is not None and text == repr(self.values[self.none]):
            return None
        return self.values[meant[0]] if meant else math.nan if gaps.hold(text, self.values.numeric) else text

    def named(self, value: object, gaps: Gaps) -> int:
        """The code of a value that a constraint names. Unlike an observation, it may be spelled as in a file."""
        if isinstance(self.values, Verbatim) and label(value) and self.values.exactly(value) is None:
            value = self.from_text(label(value), gaps)
        return self.known(value, gaps)

    def _unseen(self) -> int:
        return UNSEEN if self.other is None else self.other

    def _verbatim(self, values: Verbatim, value: object, gaps: Gaps) -> int:
        """The code as the library sees the value. Only where it would refuse a "?" does that mean missing."""
        text = label(value)
        if isinstance(value, Mark) or (text in gaps.labels if text else not isinstance(value, str)):
            return self.left_out()
        if (place := values.exactly(value)) is not None:
            return place
        return self.left_out() if value == "?" and self._unseen() == UNSEEN else self._unseen()

    def _labelled(self, text: str, gaps: Gaps) -> int:
        """The code by the rule for labels."""
        found: Sequence[int] = self.values.matches(text)
        named = len(found) == 1 and self.values[found[0]] == text and text not in gaps.labels
        if not named and gaps.hold(text, bool(self.bins) or self.values.numeric):
            return self.left_out()
        if self.bins and (place := self.bins.place(text)) is not None:
            return place
        if not found and len(self.values) <= 2:
            found = self.values.matches(_SYNONYMS.get(plain_number(text).lower()))
        return found[0] if len(found) == 1 else self._unseen()

    def code(self, value: object, gaps: Gaps) -> int:
        """The position of a value, or GAP, or UNSEEN."""
        if value is None and self.none is not None:
            return self.none
        if isinstance(self.values, Verbatim):
            return self._verbatim(self.values, value, gaps)
        return self._labelled(label(value), gaps)

    def known(self, value: object, gaps: Gaps) -> int:
        """The same for one observation, where a value that the model never saw is an error."""
        if (code := self.code(value, gaps)) == UNSEEN:
            raise self.refusal(value)
        return code

    def refusal(self, value: object) -> InputError:
        """What to say of a value that the model never saw."""
        if self.bins:
            return InputError(f"{self.name} takes a number, not {shown(label(value))}")
        if not isinstance(self.values, Verbatim):
            return InputError(self.uncut(label(value)) or self.values.unknown(value))
        alike = " or ".join(repr(self.values[place]) for place in self.values.written_as(label(value)))
        spelled = f"unknown {self.values.kind}: {value!r:.60}; the model's library knows it only as {alike}"
        return InputError(spelled if alike else self.values.unknown(value))

    def uncut(self, text: str) -> str:
        """What to say of a new number in a numeric feature that has no ranges. Empty for any other label."""
        if self.has_cells or not self.values.numeric or number(text) is None:
            return ""
        return (
            f"{self.name} = {text} is new to the model, which knows only the numbers {listed(self.values)}; to take "
            f"any number, fit with ranges, as in --bins {self.name}=3 (bins= in Python)"
        )


def library_values(name: str, categories: Sequence[object]) -> tuple[Values, int | None]:
    """The values that stand for a library's own categories, and the position of None among them."""
    texts, kind = {value for value in categories if isinstance(value, str)}, f"value of {name}"
    none = NONE
    while none in texts:
        none = f"({none})"
    names = [none if value is None else value for value in categories]
    place = next((place for place, value in enumerate(categories) if value is None), None)
    if texts and len(texts) == len(categories) - (place is not None):
        return Verbatim(names, kind), place
    if len({*map(label, names)} - {""}) < len(names):
        raise InputError(f"the categories of {name} are of mixed types, and two have one label or one has none")
    return Values(names, kind, "keep"), place
