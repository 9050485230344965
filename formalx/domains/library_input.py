"""What an imported model's library was taken to be given, where that bears on its answers.

A scaler computes in float32 on float32 columns, XGBoost takes what a sparse matrix does not store for missing, and an
imputer fills NaN but not None. An import follows the library on one kind of input, and refuses the others. A mapping is
not judged in this way, as no library takes one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from formalx.core.documents import Document, name_list, shaped
from formalx.core.exact import shown
from formalx.core.labels import Case
from formalx.core.names import listed
from formalx.core.table import Table
from formalx.domains.domain import Domain, Values, Verbatim
from formalx.errors import InputError

_IMPORT_AGAIN = "or import the model again with data= of the kind that you predict on"


def is_sparse(x: object) -> bool:
    """Whether it is a sparse matrix. This does not load scipy."""
    return hasattr(x, "nnz")


def is_na(value: object) -> bool:
    return type(value).__name__ in ("NAType", "NaTType")  # by name, so that pandas need not be loaded


def as_pandas(table: Any) -> Any:
    """A data frame of another library, such as Polars, as one of pandas. Anything else is unchanged."""
    if not hasattr(table, "columns") or hasattr(table, "iloc") or isinstance(table, Table):
        return table
    import narwhals.stable.v1 as nw
    import pandas as pd

    if not isinstance(frame := nw.from_native(table, eager_only=True, pass_through=True), nw.DataFrame):
        return table
    coded = {name: "category" for name, kind in frame.schema.items() if kind in (nw.Categorical, nw.Enum)}
    return pd.DataFrame({name: frame[name].to_numpy() for name in frame.columns}).astype(coded)


class LibraryInput(NamedTuple):
    """The kind of input that the import follows. None says that the library's answers do not depend on it."""

    float32: tuple[str, ...] | None = None
    """The numeric features that come as float32."""
    sparse: bool | None = None
    rounds_integers: bool = False
    """Whether the library rounds an array of integers to float32, which the import does not."""
    codes: bool = False
    """Whether the library takes an array of numbers for the codes of categories, and a DataFrame for their values."""
    nan_only: tuple[str, ...] = ()
    """The features of text in which the library takes NaN for missing, but None for a category that it never saw."""
    types: Mapping[str, str] | None = None
    """The type of the categories, where they are not text and the library takes others too: it is "float32" or "double"
    where a category differs between the two, and else "other"."""

    def require(self, x: Any, columns: Sequence[Domain], places: Iterable[int | None]) -> None:
        """Refuse an observation or a table of another kind. `places` has the feature of each of its columns."""
        self._require_layout(x)
        if self.float32 is None and not self.nan_only and not self.types:
            return
        single, types = {*(self.float32 or ())}, self.types or {}
        singles = _float32(x, mixed=0 < len(single) < len(columns))
        for position, (place, given) in enumerate(zip(places, singles, strict=False)):
            if place is None:
                continue
            kind = types.get(name := columns[place].name)
            if kind is not None or name in self.nan_only:
                self._require_cells(name, x, position)
            matters = self.float32 is not None if columns[place].is_numeric else kind in ("float32", "double")
            if matters and given not in (None, name in single or kind == "float32"):
                found = "is float32 here, unlike" if given else "is not float32 here, as it was"
                raise InputError(
                    f"this model's library answers otherwise on float32 than on doubles, and {name} {found} in the "
                    f"import; convert it, {_IMPORT_AGAIN}"
                )

    def _require_layout(self, x: Any) -> None:
        if self.sparse is not None and hasattr(x, "shape") and is_sparse(x) != self.sparse:
            kind, other = ("sparse", "dense") if self.sparse else ("dense", "sparse")
            raise InputError(
                f"this model's library answers otherwise on {other} input than on {kind}, which the import follows; "
                f"give {kind} input, {_IMPORT_AGAIN}"
            )
        if self.sparse and is_sparse(x) and not x.tocoo().data.all():
            raise InputError(
                "this matrix stores a zero, which the model's library takes for the number, unlike the zeros that are "
                "not stored; call eliminate_zeros() on it, here, for data= and for the library"
            )
        kind = x.dtype.kind if isinstance(x, np.ndarray) or is_sparse(x) else "O"
        if self.codes and kind in "biuf":
            raise InputError(
                "this model's library takes the numbers of an array for the codes of its categories, and the import "
                "takes their values; give a DataFrame"
            )
        if self.rounds_integers and kind in "iu" and not is_sparse(x) and (x.astype(np.float32) != x).any():
            raise InputError(
                "this model's library rounds an array of integers to float32, which changes some of these; convert "
                "it with astype(float), here, for data= and for the library"
            )

    def _require_cells(self, name: str, x: Any, position: int) -> None:
        """Refuse None or text in one column of a DataFrame or an array. The values of an answer are text, and may be
        put into a Series, so there only None is refused."""
        if hasattr(x, "iloc"):
            cells = x.iloc[:, position].drop_duplicates() if x.ndim == 2 else x.iloc[position : position + 1]
        elif isinstance(x, np.ndarray) and x.dtype.kind in "OU":
            cells = np.atleast_2d(x)[:, position]
        else:
            return
        if name in self.nan_only and any(cell is None or is_na(cell) for cell in cells):
            raise InputError(
                f"this model's library takes None or pandas' NA in {name} for a category that it never saw, and only "
                "NaN for missing; give NaN, here and to the library"
            )
        if name not in self.nan_only and x.ndim == 2 and any(isinstance(cell, str) for cell in cells):
            raise InputError(
                f"{name} holds text here, which this model's library takes for a category that it never saw; give its "
                "values in the type that they had in training"
            )

    def stored(self, columns: Sequence[Domain]) -> Document:
        """The key "input" of a stored model, which also says how its categories are told apart."""
        keys = {
            "text": [column.name for column in columns if isinstance(column.values, Verbatim)] or None,
            "none": {column.name: column.text(column.none) for column in columns if column.none is not None} or None,
            "float32": None if self.float32 is None else [*self.float32],
            "sparse": self.sparse,
            "rounds_integers": self.rounds_integers or None,
            "codes": self.codes or None,
            "nan_only": [*self.nan_only] or None,
            "types": self.types or None,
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
        if any(not isinstance(stored.get(key, False), bool) for key in ("sparse", "rounds_integers", "codes")):
            raise InputError('"sparse", "rounds_integers" and "codes" of "input" must be true or false')
        self._text, self._none = (
            {*name_list(stored.get("text", []), '"text"')},
            shaped(stored.get("none", {}), dict, '"none"'),
        )
        single = (*name_list(stored["float32"], '"float32"'),) if "float32" in stored else None
        types = shaped(stored.get("types", {}), dict, '"types"')
        if any(kind not in ("float32", "double", "other") for kind in types.values()):
            raise InputError('each of "types" must be float32, double or other')
        self._kind = LibraryInput(
            single,
            stored.get("sparse"),
            stored.get("rounds_integers", False),
            stored.get("codes", False),
            (*name_list(stored.get("nan_only", []), '"nan_only"'),),
            types,
        )

    def values(self, feature: str, names: Iterable[object], case: Case) -> tuple[Values, int | None]:
        """The values of a feature, and the position of None among them."""
        kind = f"value of {feature}"
        values = Verbatim(names, kind) if feature in self._text else Values(names, kind, case)
        return values, values.index(self._none[feature]) if feature in self._none else None

    def kind(self, features: Iterable[str]) -> LibraryInput:
        named = {*self._text, *self._none, *(self._kind.float32 or ()), *self._kind.nan_only, *(self._kind.types or ())}
        if unknown := named - {*features}:
            raise InputError(f'"input" names {listed(sorted(map(str, unknown)))}, and the model has no such feature')
        return self._kind


class Stated(NamedTuple):
    """What the user said of the columns. `from_sklearn` describes each."""

    data: Any = None
    bounds: object = None
    whole: Iterable[object] | None = None
    threshold: object = None
    groups: object = None
