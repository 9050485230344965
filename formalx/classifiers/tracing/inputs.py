"""The user's columns, cut into the cells that an estimator can tell apart."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.classifiers.deciding import Decided, Decision, Outputs, decided
from formalx.classifiers.tracing.operations import (
    UNKNOWN,
    Admit,
    Array,
    Encode,
    Fill,
    Flag,
    Flags,
    Floats,
    Trace,
    floats,
    is_nan,
)
from formalx.core import doubles
from formalx.core.exact import shown
from formalx.core.labels import LOOKS_MISSING, label
from formalx.core.names import Names, listed, several
from formalx.core.table import Column, Table
from formalx.domains.boxes import Ends
from formalx.domains.cells import Cells, Missing, Numbers, Unseen, categories_of
from formalx.domains.domain import NONE, Domain, Verbatim
from formalx.domains.groups import Group, flag
from formalx.domains.library_input import LibraryInput, Stated, as_pandas, is_na, is_sparse
from formalx.domains.schema import Schema
from formalx.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_OPEN = Ends(-math.inf, math.inf)


def _ends(name: str, pair: Any) -> Ends:
    try:
        low, high = (end if given is None else float(given) for end, given in zip(_OPEN, pair, strict=True))
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if isinstance(pair, str) or not low <= high:
        raise InputError(f"the bounds of {name} must be (low, high), not {shown(pair)}")
    return Ends(low, high)


class Probe:
    """One value from each cell of a column, followed through the pipeline."""

    def __init__(self, values: Array) -> None:
        self._given, self._values = values, dict[Trace, Array]()
        self.refused: Flags = np.zeros(len(values), dtype=bool)

    def at(self, trace: Trace) -> Array:
        if trace.parent is None:
            return self._given
        if (found := self._values.get(trace)) is None:
            before = self.at(trace.parent)
            self.refused |= trace.operation.refuses(before)
            with np.errstate(all="ignore"):
                found = trace.operation(before)
            if not any(isinstance(step.operation, Flag) for step in trace.path()):  # one-hot columns are too many
                self._values[trace] = found
        return found

    def refusals(self, traces: Iterable[Trace]) -> Flags:
        for trace in traces:
            self.at(trace)
        return self.refused


def _typed(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """A column that holds nothing but numbers, or nothing but Booleans, gets that type. `names` are the model's
    own spellings."""
    import pandas as pd

    def cells(column: Column) -> Array:
        texts = [None if text in ("", "?") or LOOKS_MISSING.fullmatch(text) else text for text in column.labels]
        held = [texts[code] for code in np.unique(column.codes).tolist()]
        if all(text is None or not math.isnan(flag(text)) for text in held):
            is_boolean = all(text is not None and text.lower() in ("true", "false") for text in held)
            return np.take([*map(flag, texts)], column.codes).astype(bool if is_boolean else np.float64)
        return np.array(texts, dtype=object)[column.codes]

    spelled = {table.names.find(name): name for name in names}
    return pd.DataFrame({spelled.get(j, table.names[j]): cells(column) for j, column in enumerate(table.columns)})


def own_columns(data: Any, names: Sequence[str] | None, width: int) -> Any:
    """The model's columns of the user's data, as a DataFrame. A sparse matrix stays one, stored by column."""
    import pandas as pd

    if isinstance(data, Table):
        data = _typed(data, names or ())
    if not isinstance(data := as_pandas(data), pd.DataFrame):
        cells = data if is_sparse(data) else np.asarray(data, object if isinstance(data, list) else None)
        if cells.shape[1:] != (width,):
            raise InputError(f"data must be a DataFrame or an array of {width} columns, not of shape {cells.shape}")
        data = (
            data.tocsc()
            if is_sparse(data)
            else pd.DataFrame(cells, columns=[*(names or unnamed(width))]).infer_objects()
        )
    elif names is not None:
        given = {str(name).replace(" ", "_"): name for name in data} | {str(name): name for name in data}
        if absent := [name for name in names if name not in given]:
            raise InputError(f"data has no column for {listed(absent)}")
        data = data[[given[name] for name in names]]
    if data.shape[1] != width or not data.shape[0]:
        raise InputError(f"data must have some rows, and the model's {width} columns, but its shape is {data.shape}")
    return data


def real_names(names: Iterable[object]) -> list[str] | None:
    """A library's names for its columns. None if it has none, or only those that LightGBM makes up."""
    texts = [*map(str, names)]
    return None if all(re.fullmatch("Column_[0-9]+", name) for name in texts) else texts


def unnamed(width: int) -> list[str]:
    return [f"x{place}" for place in range(width)]


class Inputs:
    """What the user said of the columns: their names, and perhaps some data and bounds."""

    def __init__(self, names: Sequence[str] | None, width: int, stated: Stated) -> None:
        """`names` are those that the library has for its columns, if it has any. Otherwise `data` may give some."""
        data, bounds, whole, threshold, groups = stated
        self.decision = Decision(threshold)
        self.decided: tuple[Outputs, Decided] | None = None
        """Importing fills this in, where the classes are bands."""
        self.data: Any = None if data is None else own_columns(data, names, width)
        self._is_file = isinstance(data, Table)
        self.sparse, self.named = is_sparse(data), names is not None
        self.library_names: Sequence[object] = [*getattr(self.data, "columns", names)] if names else range(width)
        self.column_names = Names(getattr(self.data, "columns", names or unnamed(width)), "column")
        owners = self._owners(groups)
        firsts = {owner.name if owner else self.column_names[j]: j for j, owner in reversed([*enumerate(owners)])}
        self._firsts = sorted(firsts.values())
        """Each feature's column, or the first of them."""
        self.names = Names(sorted(firsts, key=firsts.__getitem__), "feature")
        self.groups = {self.names.index(owner.name): owner for owner in owners if owner}
        if not isinstance(bounds := {} if bounds is None else bounds, Mapping):
            raise InputError(f"bounds must map features to (low, high), not {shown(bounds)}")
        self.bounds = {self.names.index(name): _ends(label(name), pair) for name, pair in bounds.items()}
        self.whole = None if whole is None else {*map(self.names.index, several(whole))}
        kinds = [*getattr(self.data, "dtypes", [getattr(data, "dtype", None)] * width)]
        plain = (kind if isinstance(kind, np.dtype) and kind.kind in "biuf" else np.dtype(float) for kind in kinds)
        types = [*plain]
        self.roots = [Trace(place, types[j]) for place, j in enumerate(self._firsts)]
        """By feature. That of a group holds the code of its value."""
        made = dict(zip(self._firsts, self.roots, strict=True))
        for place, group in self.groups.items():
            for code, j in enumerate(map(self.column_names.index, group.columns)):
                made[j] = self.roots[place].then(Flag(code), dtype=types[j])
        self.columns = [made[j] for j in range(width)]
        """Those that the library takes."""
        self.categories: dict[int, Sequence[object]] = {}
        """For each feature of categories, the library's own value of each. Importing fills this in."""
        self.pandas_categories: dict[int, Any] = {}
        """Likewise, the categories of each column that the library needs as a pandas Categorical."""

    def _group(self, name: str, places: Sequence[int]) -> Group:
        if not places or self.column_names.find(name) is not None:
            raise InputError(f"the group {name} needs some columns, and a name that no column has")
        cells, columns = self.data.iloc[:, places], [self.column_names[j] for j in places]
        coded = (cells.iloc[:, k].factorize(use_na_sentinel=False) for k in range(len(places)))
        flags = np.array([np.take([*map(flag, values)], codes) for codes, values in coded]).T
        none = [NONE] * bool((flags == 0).all(axis=1).any())
        group = Group.of(name, columns + none, all(kind.kind == "b" for kind in cells.dtypes))
        group.read(flags, lambda row: f"row {row + 1} of data")
        return group

    def _owners(self, groups: object) -> list[Group | None]:
        """The group of each column."""
        owners: list[Group | None] = [None] * len(self.column_names)
        if not isinstance(groups := {} if groups is None else groups, Mapping):
            raise InputError(f"groups must map each new feature to its columns, not {shown(groups)}")
        if groups and (self.data is None or self.sparse):
            raise InputError("groups needs data= (--trained-on), a dense table that shows if all the columns can be 0")
        for name, columns in zip(Names(groups, "group"), groups.values(), strict=True):
            group = self._group(name, places := [*map(self.column_names.index, several(columns))])
            for j in places:
                if owners[j]:
                    raise InputError(f"the column {self.column_names[j]} is in two groups")
                owners[j] = group
        return owners

    def decide(self, outputs: Outputs) -> Decided | None:
        if found := decided(outputs, self.decision):
            self.decided = outputs, found
        return found

    def cells(self, place: int) -> pd.Series | None:
        """The values that a column takes in the data. Of a sparse one, the zeros count as one."""
        if self.data is None or not self.sparse:
            return None if self.data is None else self.data.iloc[:, self._firsts[place]]
        import pandas as pd

        stored = self.data.data[slice(*self.data.indptr[place : place + 2])]
        return pd.Series(np.pad(stored, (0, int(len(stored) < self.data.shape[0]))))

    def data_categories(self, column: Trace) -> Any:
        """The categories of a column that reaches the estimator as a pandas Categorical in the data. Else None."""
        cells = None if column.stepped else self.cells(column.source)
        return cells.cat.categories if cells is not None and cells.dtype == "category" else None

    def encoders(self, place: int) -> list[Encode]:
        steps = (step.operation for end in self.roots[place].ends for step in end.path())
        return [*dict.fromkeys(step for step in steps if isinstance(step, Encode))]

    def schema(self, classes: Iterable[object], features: Sequence[Domain]) -> Schema:
        if categories := [features[place].name for place in sorted(self.whole or ()) if not features[place].is_numeric]:
            raise InputError(f"whole names {listed(categories)}, and only a numeric feature can be whole")
        return Schema(
            classes,
            features,
            case="keep",
            library=self._kind(features),
            columns=self.column_names if self.groups else None,
        )

    def _kind(self, features: Sequence[Domain]) -> LibraryInput:
        """What the library's way of finding a category asks of the input."""
        nan_only, types = [], dict[str, str]()
        for place, known in self.categories.items():
            feature, encoders = features[place], self.encoders(place)
            if not any(encoder.unknown is not None and not encoder.whole for encoder in encoders):
                continue  # the library raises an error at a value that it does not find
            if not isinstance(feature.values, Verbatim):
                types |= {feature.name: _type_of(known)} if not any(isinstance(v, str) for v in known) else {}
            elif feature.none is None and place not in self.pandas_categories and self._tells_none_from_nan(place):
                nan_only.append(feature.name)
        codes = any([*known] != [*range(len(known))] for known in self.pandas_categories.values())
        return LibraryInput(codes=codes, nan_only=(*nan_only,), types=types)

    def _tells_none_from_nan(self, place: int) -> bool:
        if any(is_na(value) for encoder in self.encoders(place) for value in encoder.categories):
            return False  # it was trained on pandas' NA, which is then how its users say that a value is missing
        probe = _probe([None, math.nan])
        return any(len(np.unique(floats(probe.at(end)))) > 1 for end in self.roots[place].ends)

    def cut(self, tested: Mapping[Trace, Floats], curved: Collection[int] = ()) -> tuple[list[Cells], list[Probe]]:
        """The features, given each column that the estimator reads and the thresholds that it has there. No operation
        may follow such a column.

        A score varies within the cells of the `curved` features, so these need bounds.
        """
        found = []
        for place, column in enumerate(self.roots):
            own = {trace: tested.get(trace, np.zeros(0)) for trace in column.ends}
            cells = self.cells(place)
            found.append(self._categories(place, [*own], cells) or self._numbers(place, own, cells, place in curved))
        unbounded = [self.names[place] for place in sorted(curved) if math.inf in map(abs, _bounds_of(found[place][0]))]
        if unbounded:
            raise InputError(
                f"a score grows without limit in {listed(unbounded, 5)}, so no other feature could force a decision; "
                "give data=, or bounds={name: (low, high)}, to say what numbers are possible"
            )
        return [feature for feature, _ in found], [probe for _, probe in found]

    def _categories(self, place: int, traces: Sequence[Trace], cells: pd.Series | None) -> tuple[Cells, Probe] | None:
        """A column is one of categories if an encoder reads it, and nothing takes it for any number."""
        if place in self.groups and place not in self.bounds:
            return self.groups[place], Probe(np.arange(self.groups[place].size, dtype=np.float64))
        name, encoders, marks, numeric = self.names[place], dict[Encode, None](), [], False
        for trace in traces:
            for step in (each.operation for each in trace.path()):
                marks += [step.mark] if isinstance(step, Fill | Flag) else []
                encoders |= {step: None} if isinstance(step, Encode) else {}
                if step.constant or (isinstance(step, Admit) and not step.text):
                    numeric |= isinstance(step, Admit)
                    break
        if not encoders and cells is not None and cells.dtype.kind == "b" and place not in self.bounds:
            probe = Probe(np.array([0.0, 1.0, 0.0, math.nan]))
            if not (refused := probe.refusals(traces))[:2].any():
                self.categories[place] = [False, True]
                return categories_of(name, [False, True], "refused", _missing(cells, refused[-1])), probe
        if not encoders and place not in self.groups and (numeric or (cells is not None and cells.dtype.kind in "iuf")):
            return None
        if numeric and all(encoder.unknown is not None for encoder in encoders):
            return None
        if place in self.bounds:
            raise InputError(f"{name} holds categories, so it takes no bounds")
        seen = [] if cells is None or any(not e.whole for e in encoders) else cells.dropna().unique().tolist()
        known = [*(value for encoder in encoders for value in encoder.categories), *marks, *seen]
        values = [value for value in dict.fromkeys(known) if not (is_nan(value) or is_na(value))]
        refused = _probe([*values, UNKNOWN, math.nan]).refusals(traces)
        self.categories[place] = values = [value for value, wrong in zip(values, refused, strict=False) if not wrong]
        if not values and refused[-2]:
            raise InputError(f"no value of {name} is known that the pipeline takes; give data=, or put it in bins")
        unseen: Unseen = "refused" if refused[-2] else "whole" if any(e.whole for e in encoders) else "accepted"
        if cells is not None and any(value is None for value in values):  # None is then a category, and no gap
            cells = cells[[value is not None for value in cells]]
        return categories_of(name, values, unseen, _missing(cells, refused[-1])), _probe([*values, UNKNOWN, math.nan])

    def _numbers(
        self, place: int, tested: Mapping[Trace, Floats], cells: pd.Series | None, curved: bool
    ) -> tuple[Cells, Probe]:
        name, found = self.names[place], [np.zeros(0)]
        with np.errstate(all="ignore"):
            for trace, cuts in tested.items():
                for step in reversed(trace.path()):
                    cuts = np.append(step.operation.cuts(cuts), step.operation.bends if curved else [])
                found.append(cuts)
        cuts = np.unique(np.concatenate(found)) + 0.0
        cuts = cuts[np.abs(cuts) < doubles.LARGEST]
        inner = [*cuts, doubles.after(cuts[-1]) if len(cuts) else 0.0]
        *refused, low, high, gap = Probe(np.array([*inner, *_OPEN, math.nan])).refusals(tested).tolist()
        taken = [cell for cell, wrong in enumerate(refused) if not wrong]
        if not taken or len(taken) <= taken[-1] - taken[0]:
            raise InputError(f"the pipeline refuses numbers in the midst of the range of {name}")
        first, last = taken[0], taken[-1]
        accepts = Ends(
            doubles.after(cuts[first - 1]) if first else -doubles.LARGEST if low else -math.inf,
            float(cuts[last]) if last < len(cuts) else doubles.LARGEST if high else math.inf,
        )
        bounds = self.bounds.get(place, _OPEN)
        numbers = np.zeros(0) if cells is None else _numbers_in(cells)
        if self._is_file and cells is not None and len(numbers) < cells.count():  # there is no library to refuse it
            word = next((cell for cell in cells.dropna() if math.isnan(flag(cell))), "true")
            raise InputError(f"the model takes numbers for {name}, and the data has {shown(word)}; leave a gap empty")
        if curved and len(numbers):
            seen = min(numbers.min(), bounds.high), max(numbers.max(), bounds.low)
            bounds = Ends(
                *(float(end if math.isinf(given) else given) for given, end in zip(bounds, seen, strict=True))
            )
        finite = numbers[np.isfinite(numbers)]
        whole = bool(len(finite)) and not (finite % 1).any() if self.whole is None else place in self.whole
        feature = Numbers(
            name,
            cuts=cuts[first:last].tolist(),
            accepts=accepts,
            bounds=bounds,
            missing=_missing(cells, gap),
            whole=whole,
            in_data=Ends(float(finite.min()) + 0.0, float(finite.max()) + 0.0) if len(finite) else None,
        )
        return feature, Probe(np.array([*inner[first : last + 1], math.nan]))


def _numbers_in(cells: pd.Series) -> Floats:
    """Without the gaps, and without any text, for which the library itself refuses the data."""
    import pandas as pd

    return (
        pd.to_numeric(cells.astype(object) if cells.dtype.kind == "O" else cells, errors="coerce")
        .dropna()
        .to_numpy(float)
    )


def _type_of(categories: Sequence[object]) -> str:
    """0.1 as a float32 and as a double have one label, and are two categories to a library."""
    fractions = [float(value) for value in categories if isinstance(value, float | np.floating)]
    if any(float(label(value)) != value for value in fractions):
        return "float32"
    with np.errstate(over="ignore"):
        return "double" if any(float(np.float32(value)) != value for value in fractions) else "other"


def _missing(cells: pd.Series | None, refused: bool) -> Missing:
    return "refused" if refused else "possible" if cells is not None and cells.hasnans else "accepted"


def _bounds_of(feature: Cells) -> Sequence[float]:
    return getattr(feature, "bounds", ())


def _probe(values: Sequence[object]) -> Probe:
    return Probe(np.fromiter(values, dtype=object, count=len(values)))
