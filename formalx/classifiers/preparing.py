"""A table made ready to be counted, for any model that formalx fits: labels, gaps, weights and ranges."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.columns import AUTOMATIC, Binning, choose_bins, is_identifier, lookalikes, note, tally
from formalx.core.exact import integers, rational, shown
from formalx.core.labels import ERROR_CELL, LOOKS_MISSING, Case, Gaps, label, plain_number, settled
from formalx.core.names import Names, listed, several
from formalx.core.table import Column, Table
from formalx.domains.domain import Domain, Values
from formalx.domains.schema import Schema
from formalx.errors import InputError


class Columns(NamedTuple):
    """What the columns of a table mean. `formalx.fit` describes each."""

    drop: Iterable[object] = ()
    bins: Binning | None = None
    missing: Iterable[object] = ()
    case: Case = None
    keep: Iterable[object] = ()
    weights: object = None
    structure: str = "naive"


class Sample(NamedTuple):
    """Rows by position. A missing cell comes after the last value."""

    target: str
    classes: list[str]
    labels: NDArray[np.intp]
    """Each row's class."""
    weights: NDArray[Any] | None
    """Each row's weight, times `scale`."""
    scale: int
    features: list[Domain]
    cells: list[Column]
    """For each feature, a column whose codes are the positions of its values."""
    ignored: list[str]

    def schema(self, how: Columns) -> Schema:
        return Schema(self.classes, self.features, several(how.missing), self.ignored, how.case)

    def counts(self, keys: NDArray[Any], size: int) -> list[Fraction]:
        """The total weight of the rows that have each key."""
        totals = tally(keys, size, self.weights)
        exact = {total: Fraction(total, self.scale) for total in set(totals)}
        return [exact[total] for total in totals]


def _one_case(table: Table, name: str, column: Column, case: Case) -> Column:
    """Yes and yes are one value, AA and Aa are two. A file cannot say which it means, so the user must."""
    first: dict[str, str] = {}
    folded = [first.setdefault(text.casefold(), text) for text in column.labels]
    if case == "fold":
        return column.relabelled(folded)
    if case is None and table.lines is not None and not column.declared:
        for code, (text, earlier) in enumerate(zip(column.labels, folded, strict=True)):
            if text != earlier:
                raise InputError(
                    f"{table.first(column, code)}: column {name} has both {shown(earlier)} and {shown(text)}, which "
                    "differ only in letter case; say whether they are one value (--case fold) or two (--case keep); "
                    'in Python, case="fold" or case="keep"'
                )
    return column


def _question_gaps(table: Table, name: str, column: Column, keep: Sequence[str], is_class: bool) -> None:
    """An error cell is never a value. A class of NA is ambiguous in a file, where nobody chose its type."""
    suspects = [
        code
        for code, text in enumerate(column.labels)
        if ERROR_CELL.fullmatch(text) or (LOOKS_MISSING.fullmatch(text) and text not in keep and not column.declared)
    ]
    texts = [column.labels[code] for code in suspects if (column.codes == code).any()]
    if not texts:
        return
    marks, errors = [*filter(LOOKS_MISSING.fullmatch, texts)], [*filter(ERROR_CELL.fullmatch, texts)]
    advice = [f"{shown(text)} is a spreadsheet's error, so mend it or say --missing {text!r}" for text in errors]
    advice += [f"if {text} marks a gap say --missing {text}, and if it is a value say --keep {text}" for text in marks]
    message = (
        f"{table.first(column, column.labels.index(texts[0]))}: column {name} has {listed(map(shown, texts))}; "
        f"{'; '.join(advice)} (missing={' and keep=' * bool(marks)} in Python)"
    )
    if errors or (is_class and table.lines is not None):
        raise InputError(message)
    note(f"{message}. It counts as a value")


def _weights(table: Table, column: Column) -> tuple[NDArray[Any], int]:
    values = []
    for code, (text, used) in enumerate(zip(column.labels, column.counts().tolist(), strict=True)):
        try:
            values.append(rational(plain_number(text), "a weight") if used else Fraction(0))
        except InputError as error:
            raise InputError(f"{table.first(column, code)}: {error}") from None
        if values[-1] < 0:
            raise InputError(f"{table.first(column, code)}: the weight {text} is negative")
    whole, scale = integers(values)
    return np.array(whole, dtype=np.int64 if max(whole, default=0) * table.size < 2**63 else object)[
        column.codes
    ], scale


def cleaned(table: Table, target: object, how: Columns) -> tuple[Table, NDArray[Any] | None, int]:
    """The rows that count and the columns that stay, with every label settled and every gap empty; then each
    row's weight, as a whole number over a scale."""
    if how.case not in (None, "fold", "keep"):
        raise InputError(f'case must be "fold" or "keep", not {shown(how.case)}')
    target, gaps, keep = (
        table.names.spelling(target),
        Gaps(several(how.missing), how.case),
        [*map(label, several(how.keep))],
    )
    dropped, weighing = {*map(table.names.spelling, several(how.drop))}, table.weights
    if how.weights is not None:
        if weighing is not None:
            raise InputError(f"{table.source} gives its rows weights already, so it takes no column of weights")
        dropped.add(table.names.spelling(how.weights))
        weighing = table.columns[table.names.index(how.weights)]
    if target in dropped:
        raise InputError(f"the target {target} cannot be dropped, or hold the weights")
    weights, scale = (None, 1) if weighing is None else _weights(table, weighing)
    if weights is not None and not weights.all():
        if not weights.any():
            raise InputError(f"every weight in {table.source} is zero")
        table, weights = table.select(weights != 0), weights[weights != 0]
    columns = {}
    for name, column in zip(table.names, table.columns, strict=True):
        if name not in dropped:
            used = column.counts().tolist() if weights is not None and not column.declared else [1] * len(column.labels)
            column = column.relabelled(text if n else "" for text, n in zip(column.labels, used, strict=True))
            column = _one_case(table, name, column.relabelled(settled(column.labels, gaps, column.declared)), how.case)
            _question_gaps(table, name, column, keep, name == target)
            columns[name] = column
    table = replace(table, names=Names(columns, "column"), columns=[*columns.values()], weights=None)
    labelled = np.array([*map(bool, columns[target].labels)], dtype=bool)[columns[target].codes]
    if not labelled.any():
        raise InputError(f"{table.source} has no row with a class in column {target}")
    if labelled.all():
        return table, weights, scale
    note(
        f"rows with no class are left out: {int((~labelled).sum())}, the first on {table.place(int(labelled.argmin()))}"
    )
    return table.select(labelled), None if weights is None else weights[labelled], scale


def _by_position(column: Column, values: Sequence[str], places: Iterable[int | None]) -> Column:
    moves = np.array([len(values) if place is None else place for place in places], dtype=np.int32)
    same = np.array_equal(moves, np.arange(len(moves)))
    return Column(values, column.codes if same else moves[column.codes])


def _domain(column: Column) -> Column:
    counts = column.counts().tolist()
    values = [text for text, n in zip(column.labels, counts, strict=True) if text and (n or column.declared)]
    return _by_position(column, values, map({text: place for place, text in enumerate(values)}.get, column.labels))


def prepared(given: Table, target: object, how: Columns) -> Sample:
    if how.bins is not None and not isinstance(how.bins, Mapping):
        raise InputError("bins must map column names to a number of ranges, a list of cut points or None")
    choices = {given.names.spelling(name): choice for name, choice in (how.bins or {}).items()}
    target, (table, weights, scale) = given.names.spelling(target), cleaned(given, target, how)
    features, cells = [], []
    for name, column in zip(table.names, table.columns, strict=True):
        if alike := lookalikes(filter(None, column.labels)):
            note(f"column {name} has both {shown(alike[0])} and {shown(alike[1])}, which count as two values")
        if name == target:
            continue
        if name not in choices and is_identifier(column):
            note(f"column {name} looks like an identifier; leave it out with --drop {name} (drop= in Python)")
        bins = choose_bins(name, column, choices.get(name, AUTOMATIC), weights)
        column = _by_position(column, bins.labels, map(bins.place, column.labels)) if bins else _domain(column)
        if not column.labels:
            note(f"column {name} is empty, and is left out")
            continue
        features.append(Domain(name, Values(column.labels, f"value of {name}", how.case), bins))
        cells.append(column)
    classes, used = _domain(table.columns[table.names.index(target)]), {target, *(f.name for f in features)}
    ignored = [name for name in given.names if name not in used]
    return Sample(target, [*classes.labels], classes.codes.astype(np.intp), weights, scale, features, cells, ignored)
