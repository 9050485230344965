"""A classifier's feature, and which of its values a label means."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from formalx.classifiers.bins import Bins
from formalx.core.exact import shown
from formalx.core.labels import Case, Gaps, all_numbers, label, number, plain_number, sense
from formalx.core.names import Names, listed
from formalx.core.table import Column
from formalx.errors import InputError
from formalx.games.axes import Ends

if TYPE_CHECKING:
    import pandas as pd

GAP, UNSEEN = -1, -2
"""In place of a value's position: the cell is missing, or holds a value that the model never saw."""

_SYNONYMS = {"true": "1", "false": "0", "1": "true", "0": "false"}


class Values(Names):
    """The values of a column, looked up by the rule of `formalx.core.labels`."""

    def __init__(self, names: Iterable[object], kind: str, case: Case = None) -> None:
        super().__init__(names, kind)
        folded = {name.casefold() for name in self.names}
        self._fold = len(folded) == len(self.names) and (case != "keep" or folded <= {"true", "false"})

    @cached_property
    def numeric(self) -> bool:
        return all_numbers(name for name in self.names if not name.startswith(("(other)", "(unseen ")))

    def _key(self, name: str) -> str:
        return sense(name, self.numeric, self._fold)


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    values: Values
    bins: Bins | None = None
    other: int | None = None
    """The value that stands for every label that is none of the rest, where the model has one."""

    widens: ClassVar[bool] = False
    """Whether its domain depends on the observed value."""
    exact: ClassVar[bool] = False
    """Whether a code is the bits of a number, and not the position of a value."""

    def labels(self) -> tuple[str, ...]:
        return self.values.names

    def text(self, code: int) -> str:
        return self.values[code]

    def extent(self, code: int) -> tuple[Ends | None, tuple[int, ...]]:
        """The doubles and the other codes that the feature ranges over, once they hold the observed value."""
        return None, tuple(range(len(self.values)))

    def shown(self, ends: Ends) -> Ends:
        return ends

    def shown_ranks(self, run: range) -> Ends:
        """The doubles that have these ranks, as a rule states them."""
        return self.shown(Ends.of_ranks(run))

    def left_out(self) -> int:
        """The code of a missing cell."""
        return GAP

    def column(self, cells: pd.Series) -> Column | None:
        """A DataFrame's column, if the usual labels would lose something that this feature tells apart."""
        return None

    def codes(self, labels: Sequence[str], gaps: Gaps) -> list[int] | None:
        """The code of each label, if there is a quicker way than one at a time."""
        return None

    def code(self, text: str, gaps: Gaps) -> int:
        """The position of the value that a label means, or GAP, or UNSEEN."""
        found: Sequence[int] = self.values.matches(text)
        named = len(found) == 1 and self.values[found[0]] == text and text not in gaps.labels
        if not named and gaps.hold(text, bool(self.bins) or self.values.numeric):
            return GAP
        if self.bins and (place := self.bins.place(text)) is not None:
            return place
        if not found and len(self.values) <= 2:
            found = self.values.matches(_SYNONYMS.get(plain_number(text).lower()))
        return found[0] if len(found) == 1 else UNSEEN if self.other is None else self.other

    def known(self, value: object, gaps: Gaps) -> int:
        """The same for one observation, where a value that the model never saw is an error."""
        if (code := self.code(text := label(value), gaps)) != UNSEEN:
            return code
        if self.bins:
            raise InputError(f"{self.name} takes a number, not {shown(text)}")
        if advice := self.uncut(text):
            raise InputError(advice)
        return self.values.index(text)

    def uncut(self, text: str) -> str:
        """What to say of a new number in a numeric feature that has no ranges. Empty for any other label."""
        if not self.values.numeric or number(text) is None:
            return ""
        return (
            f"{self.name} = {text} is new to the model, which knows only the numbers {listed(self.values)}; to take "
            f"any number, fit with ranges, as in --bins {self.name}=3 (bins= in Python)"
        )
