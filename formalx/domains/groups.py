"""Several columns of a library that are the one-hot code of one feature, as `pandas.get_dummies` makes them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from formalx.core.labels import label, quantity
from formalx.core.names import listed
from formalx.domains.cells import Categories
from formalx.domains.domain import NONE, Values
from formalx.errors import InputError


def flag(cell: object) -> float:
    """A cell of such a column as a number. NaN if it is none."""
    number = quantity({"true": "1", "false": "0"}.get((text := label(cell)).lower(), text))
    return math.nan if number is None else float(number)


@dataclass(frozen=True, eq=False, kw_only=True)
class Group(Categories):
    """Its values are the names of its columns, and then "(none)" if all of them may be 0."""

    boolean: bool
    """Whether the user's columns hold Booleans, and not numbers."""

    @classmethod
    def of(cls, name: str, values: Sequence[object], boolean: bool) -> Group:
        named = Values(values, f"value of {name}", "keep")
        return cls(name, named, unseen="refused", missing="refused", boolean=boolean)

    @property
    def columns(self) -> Sequence[str]:
        return [value for value in self.values if value != NONE]

    def read(self, flags: NDArray[np.float64], where: Callable[[int], str]) -> NDArray[np.int32]:
        """The code of each row of `flag`s. `where` names a row in a message."""
        counts = np.where((flags == 0) | (flags == 1), flags, np.inf).sum(axis=1)
        for row in np.flatnonzero((counts > 1) | (counts < (NONE not in self.values.names)))[:1].tolist():
            if not counts[row]:
                raise InputError(
                    f"{where(row)} has 0 in every column of {self.name}, and no row had that when the model was "
                    "imported; import it with data that has such a row"
                )
            wrong = listed(name for name, own in zip(self.columns, flags[row], strict=True) if own != 0)
            raise InputError(
                f"at most one column of {self.name} can be 1, and the rest 0; but see {wrong} in {where(row)}"
            )
        return np.where(counts, flags.argmax(axis=1), len(self.columns)).astype(np.int32)

    def cells_at(self, code: int) -> dict[str, object]:
        """A value as the library's columns hold it."""
        return {name: (k == code) if self.boolean else int(k == code) for k, name in enumerate(self.columns)}
