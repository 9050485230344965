"""How the values of a feature lie, for a rule that widens over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from formalx.core import doubles


class Ends(NamedTuple):
    """A range of numbers, ends included. It may be infinite."""

    low: float
    high: float

    @classmethod
    def of_ranks(cls, run: range) -> Ends:
        return cls(doubles.from_rank(run.start), doubles.from_rank(run.stop - 1))

    def in_json(self) -> list[float | None]:
        """An infinite end is null."""
        return [None if math.isinf(end) else end for end in self]

    def ranks(self) -> range:
        """Those of the doubles in the range."""
        return range(doubles.rank(self.low), doubles.rank(self.high) + 1)


@dataclass(frozen=True)
class Axis:
    """The positions of a feature's values: adjoining ranges of numbers, in order, and then values with no order."""

    seen: int
    others: Sequence[int]
    label: Callable[[int], str]
    """Of one of the others."""
    place: Callable[[object], int | None]
    """The position of a value, or None if the feature cannot take it."""
    ordered: range = range(0)
    ends: Callable[[range], Ends] | None = None
    seeds: Sequence[int] = ()
    """Where a range may start, if the observed value is none of the ordered ones."""
    number: float = math.nan
    """The observed number, where the model computes in doubles."""


@dataclass(frozen=True)
class Positions(Sequence[int]):
    """A run of positions, which may be too long to go through, and some more."""

    run: range
    others: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.run) + len(self.others)

    def __getitem__(self, index: Any) -> Any:
        return [*self][index]

    def __iter__(self) -> Iterator[int]:
        yield from self.run
        yield from self.others

    def __contains__(self, position: object) -> bool:
        return position is not None and (position in self.others or position in self.run)
