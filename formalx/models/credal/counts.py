"""From counts to intervals: the local imprecise Dirichlet model."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from formalx.core.documents import Document, written
from formalx.core.exact import integers, rational
from formalx.errors import InputError
from formalx.models.credal.intervals import Interval


class Caution(NamedTuple):
    """s unseen rows, and either `smoothing` fictitious ones spread evenly or a share `epsilon` of the uniform law."""

    s: Fraction
    smoothing: Fraction
    epsilon: Fraction | None

    @classmethod
    def of(cls, s: object = 1, epsilon: object = None, smoothing: object = None) -> Caution:
        if epsilon is not None and smoothing is not None:
            raise InputError("smoothing and epsilon are two ways to do one thing; give only one of them")
        share = None if epsilon is None else rational(epsilon, "epsilon")
        rows = rational(int(share is None) if smoothing is None else smoothing, "smoothing")
        caution = cls(rational(s, "s"), rows, share)
        if caution.s < 0 or rows < 0:
            raise InputError(
                f"{'s' if caution.s < 0 else 'smoothing'} must be 0 or more, not {s if caution.s < 0 else smoothing}"
            )
        if not 0 <= (share or 0) <= 1:
            raise InputError(f"epsilon must be between 0 and 1, not {epsilon}")
        return caution

    def intervals(self, counts: Sequence[Fraction]) -> list[Interval]:
        """In whole numbers, which are several times quicker than fractions."""
        (s, smoothing, *whole), size = integers([self.s, self.smoothing, *counts])[0], len(counts)
        (share, one), total = (self.epsilon or 0).as_integer_ratio(), sum(whole) + smoothing + s
        if not total:
            return [Interval(Fraction(1, size), Fraction(1, size))] * size

        def bound(rows: int) -> Fraction:
            return Fraction((one - share) * (rows * size + smoothing) + share * total, one * total * size)

        by_count = {n: Interval(bound(n), bound(n + s)) for n in set(whole)}
        return [by_count[n] for n in whole]

    def settings(self) -> Document:
        other = {"smoothing": self.smoothing} if self.epsilon is None else {"epsilon": self.epsilon}
        return {key: written(value) for key, value in ({"s": self.s} | other).items()}


class Fit(NamedTuple):
    """How a model was fitted."""

    caution: Caution
    source: Document
    """The `target`, the number of `rows`, any column of `weights`, and the `data_sha256`."""
    classes: Sequence[Fraction]
    """The weight of the rows of each class."""
    counts: Sequence[Sequence[Sequence[Fraction]]]
    """The same by feature, then by class, then by value."""

    def tables(self) -> tuple[list[Interval], list[list[list[Interval]]]]:
        return self.caution.intervals(self.classes), [[*map(self.caution.intervals, table)] for table in self.counts]
