"""Numeric columns, cut into ranges."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Self

from formalx.core import doubles
from formalx.core.exact import shown
from formalx.core.labels import label, quantity
from formalx.domains.boxes import Ends
from formalx.errors import InputError


@dataclass(frozen=True)
class Bins:
    """Rising cut points. A number equal to a cut falls in the range above it."""

    cuts: tuple[Decimal, ...]

    @classmethod
    def at(cls, cuts: Iterable[object], feature: str) -> Self:
        what = f"the cut points of {feature}"
        if isinstance(cuts, str | Mapping) or not isinstance(cuts, Iterable):
            raise InputError(f"{what} must be a list of numbers, not {shown(cuts)}")
        read = [quantity(label(cut)) for cut in cuts]
        points = [point for point in read if point is not None and point.is_finite()]
        if not points or len(points) < len(read) or any(a >= b for a, b in pairwise(points)):
            raise InputError(f"{what} must be one or more decimal numbers in rising order")
        return cls(tuple(points))

    @classmethod
    def even(cls, counts: Mapping[Decimal, int], bins: int) -> Bins | None:
        """Up to `bins` ranges with about as many rows each. None if there is only one value."""
        values = sorted(counts)
        below = [*accumulate((counts[value] for value in values), initial=0)]
        finite = [place for place, value in enumerate(values) if value.is_finite()]
        if len(values) < 2 or not finite:
            return None
        # A value is a cut if one of the even marks falls among its rows. No cut is the least value, or infinite.
        marks = [max(1, -(-rows * bins // below[-1])) for rows in below]
        places = {min(max(1, place), finite[-1]) for place in range(len(values)) if marks[place] < marks[place + 1]}
        return cls(tuple(values[place] for place in sorted(places)))

    @property
    def labels(self) -> Sequence[str]:
        # Stored models hold these labels, so their spelling cannot change.
        cuts = [f"{cut:f}" if abs(cut.adjusted()) < 16 else str(cut) for cut in self.cuts]
        cuts = [text.rstrip("0").rstrip(".") if "." in text and "E" not in text else text for text in cuts]
        return [f"< {cuts[0]}", *(f"[{low}, {high})" for low, high in pairwise(cuts)), f">= {cuts[-1]}"]

    def place(self, text: str) -> int | None:
        """The range that a cell falls in, or None if it is not a number."""
        return None if (value := quantity(text)) is None else self.of(value)

    def of(self, number: Decimal) -> int:
        return bisect_right(self.cuts, number)

    def ends(self, run: range) -> Ends:
        """The least and greatest double in some adjoining ranges."""
        cuts = [-math.inf, *map(float, self.cuts), math.inf]
        return Ends(cuts[run.start], math.inf if run.stop > len(self.cuts) else doubles.before(cuts[run.stop]))


@dataclass(frozen=True)
class Cutoff(Bins):
    """One cut with a number equal to it below, as BernoulliNB reads its inputs."""

    @property
    def labels(self) -> Sequence[str]:
        (cut,) = self.cuts
        return ["0", "1"] if 0 <= cut < 1 else [f"<= {cut}", f"> {cut}"]

    def place(self, text: str) -> int | None:
        value = quantity({"true": "1", "false": "0"}.get(text.lower(), text))
        return None if value is None else self.of(value)

    def of(self, number: Decimal) -> int:
        return int(number > self.cuts[0])

    def ends(self, run: range) -> Ends:
        cut = float(self.cuts[0])
        return Ends(doubles.after(cut) if run.start else -math.inf, cut if run.stop == 1 else math.inf)
