"""What one column seems to be: a measurement to cut into ranges, an identifier, or labels that look alike."""

from __future__ import annotations

import numbers
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.exact import shown
from formalx.core.labels import GROUPED, number
from formalx.core.names import listed
from formalx.core.table import Column
from formalx.domains.bins import Bins
from formalx.errors import DataWarning, InputError

Binning = Mapping[Any, int | Sequence[object] | None]
"""Column -> a number of ranges, a list of cut points, or None to keep the values as they are."""

AUTOMATIC = object()

MOST_UNBINNED = 10
"""A numeric column with more distinct values than this is binned."""

DEFAULT_BINS = 5


def note(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=2)


def tally(keys: NDArray[Any], size: int, weights: NDArray[Any] | None) -> list[int]:
    """The total weight of the rows that have each key."""
    if weights is None:
        return list(np.bincount(keys, minlength=size).tolist())
    totals = np.zeros(size, dtype=weights.dtype)
    np.add.at(totals, keys, weights)
    return list(totals.tolist())


def choose_bins(name: str, column: Column, choice: Any, weights: NDArray[Any] | None) -> Bins | None:
    totals = tally(column.codes, len(column.labels), weights)
    seen = {text: n for text, n in zip(column.labels, totals, strict=True) if text and n}
    if choice is None or (choice is AUTOMATIC and (column.declared or len(seen) <= MOST_UNBINNED)):
        return None
    counts: Counter[Decimal] = Counter()
    others = []
    for text, n in seen.items():
        if (value := number(text)) is None:
            others.append(text)
        else:
            counts[value] += n
    if choice is AUTOMATIC:
        if any(map(str.isdecimal, others)) and all(map(str.isascii, others)):  # such as 007: these are codes
            return None
        if others and all(map(GROUPED.fullmatch, others)):
            raise InputError(
                f"column {name} has numbers such as {shown(others[0])}, whose separator may mark thousands or "
                f"decimals; save them without thousands separators, or keep each value apart with --bins {name}=none"
            )
        if others and len(others) <= 3 and len(counts) > MOST_UNBINNED:
            raise InputError(
                f"column {name} is numeric but for {listed(map(shown, others))}; if that marks a missing cell, say "
                f"--missing {others[0]} (missing= in Python), or keep each value apart with --bins {name}=none"
            )
        if others and len(counts) > MOST_UNBINNED and 2 * counts.total() > sum(seen.values()):
            note(f"column {name} is mostly numbers, but is not binned because it has {listed(map(shown, others), 4)}")
        return Bins.even(counts, DEFAULT_BINS) if not others and len(counts) > MOST_UNBINNED else None
    if others:
        raise InputError(f"column {name} cannot be binned: {shown(others[0])} is not a number")
    if not isinstance(choice, numbers.Integral):
        return Bins.at(choice, name)
    if int(choice) < 2:
        raise InputError(f"column {name} needs at least 2 bins, not {choice}")
    return Bins.even(counts, int(choice)) if counts else None


def lookalikes(values: Iterable[str]) -> tuple[str, str] | None:
    """Two values that differ only in spacing, a final full stop or the width of their letters."""
    seen: dict[str, str] = {}
    for value in values:
        bare = "".join(unicodedata.normalize("NFKC", value).split()).rstrip(".")
        if (earlier := seen.setdefault(bare, value)) != value:
            return earlier, value
    return None


def is_identifier(column: Column) -> bool:
    """Whether nearly every row has a value of its own that is no measurement: text, or a running number."""
    names = [name for name, n in zip(column.labels, column.counts(), strict=True) if name and n]
    if len(names) <= MOST_UNBINNED or len(names) < 0.95 * len(column.codes):
        return False
    if all(name.isdecimal() and len(name) < 19 for name in names):
        return max(map(int, names)) - min(map(int, names)) < 2 * len(names) or names[0].startswith("0")
    return any(number(name) is None for name in names)
