"""What an imported model's library was taken to be given, where that bears on its answers.

A scaler computes in float32 on float32 columns, XGBoost takes the zeros of a sparse matrix for missing, and LightGBM
rounds an array of integers to float32. An import follows the library on one kind of input, and refuses the others.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from formalx.classifiers.features import Feature, Values, Verbatim
from formalx.core.documents import Document, name_list, shaped
from formalx.core.exact import shown
from formalx.core.labels import Case
from formalx.core.names import listed
from formalx.errors import InputError

_IMPORT_AGAIN = "or import the model again with data= of the kind that you predict on"


def is_sparse(x: object) -> bool:
    """Whether it is a sparse matrix. This does not load scipy."""
    return hasattr(x, "nnz")


class LibraryInput(NamedTuple):
    """The kind of input that the import follows. None says that the library's answers do not depend on it."""

    float32: tuple[str, ...] | None = None
    """The numeric features that come as float32."""
    sparse: bool | None = None
    rounds_integers: bool = False
    """Whether the library rounds an array of integers to float32, which the import does not."""

    def require(self, x: Any, columns: Sequence[Feature], names: Iterable[int | None]) -> None:
        """Refuse an observation or a table of another kind. `names` has the feature of each of its columns."""
        if self.sparse is not None and hasattr(x, "shape") and is_sparse(x) != self.sparse:
            kind, other = ("sparse", "dense") if self.sparse else ("dense", "sparse")
            raise InputError(
                f"this model's library answers otherwise on {other} input than on {kind}, which the import follows; "
                f"give {kind} input, {_IMPORT_AGAIN}"
            )
        integers = self.rounds_integers and isinstance(x, np.ndarray) and x.dtype.kind in "iu"
        if integers and (x.astype(np.float32) != x).any():
            raise InputError(
                "this model's library rounds an array of integers to float32, which changes some of these; convert "
                "it with astype(float), here, for data= and for the library"
            )
        if self.float32 is None:
            return
        single = {*self.float32}
        for place, given in zip(names, _float32(x, mixed=0 < len(single) < len(columns)), strict=False):
            if place is not None and (column := columns[place]).exact and given not in (None, column.name in single):
                found = "is float32 here, unlike" if given else "is not float32 here, as it was"
                raise InputError(
                    f"this model's library answers otherwise on float32 than on doubles, and {column.name} {found} in "
                    f"the import; convert it, {_IMPORT_AGAIN}"
                )

    def stored(self, columns: Sequence[Feature]) -> Document:
        """The key "input" of a stored model, which also says how its categories are told apart."""
        keys = {
            "text": [column.name for column in columns if isinstance(column.values, Verbatim)] or None,
            "none": {column.name: column.text(column.none) for column in columns if column.none is not None} or None,
            "float32": None if self.float32 is None else [*self.float32],
            "sparse": self.sparse,
            "rounds_integers": self.rounds_integers or None,
        }
        return {key: value for key, value in keys.items() if value is not None}


def _float32(x: Any, mixed: bool) -> Iterable[bool | None]:
    """For each column, whether it is float32. None where that cannot be told, as for Python's own numbers.

    One row of a DataFrame has a single type, so it shows nothing where the columns are of `mixed` types.
    """
    if hasattr(x, "columns"):
        return [kind == np.float32 for kind in x.dtypes]
    if (kind := getattr(x, "dtype", np.dtype(object))).kind in "biuf":
        return [None if mixed and x.ndim == 1 else kind == np.float32] * x.shape[-1]
    return [isinstance(value, np.float32) or None for value in (x.values() if isinstance(x, dict) else x)]


class StoredInput:
    """The key "input" of a stored model. A model that lacks it reads its categories by the rule for labels."""

    def __init__(self, document: Document) -> None:
        stored = shaped(document.get("input", {}), dict, '"input"')
        if unknown := stored.keys() - {"text", "none", *LibraryInput._fields}:
            raise InputError(f'"input" has no key {shown(min(unknown))}')
        if any(not isinstance(stored.get(key, False), bool) for key in ("sparse", "rounds_integers")):
            raise InputError('"sparse" and "rounds_integers" of "input" must be true or false')
        self._text, self._none = (
            {*name_list(stored.get("text", []), '"text"')},
            shaped(stored.get("none", {}), dict, '"none"'),
        )
        single = (*name_list(stored["float32"], '"float32"'),) if "float32" in stored else None
        self._kind = LibraryInput(single, stored.get("sparse"), stored.get("rounds_integers", False))

    def values(self, feature: str, names: Iterable[object], case: Case) -> tuple[Values, int | None]:
        """The values of a feature, and the position of None among them."""
        kind = f"value of {feature}"
        values = Verbatim(names, kind) if feature in self._text else Values(names, kind, case)
        return values, values.index(self._none[feature]) if feature in self._none else None

    def kind(self, features: Iterable[str]) -> LibraryInput:
        if unknown := {*self._text, *self._none, *(self._kind.float32 or ())} - {*features}:
            raise InputError(f'"input" names {listed(sorted(map(str, unknown)))}, and the model has no such feature')
        return self._kind
