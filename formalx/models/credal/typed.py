"""A naive credal classifier from tables of intervals that someone typed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.labels import plain_number
from formalx.core.names import listed, require_keywords
from formalx.core.table import Table
from formalx.errors import InputError
from formalx.models.credal.model import CredalModel, read_typed
from formalx.tables.reading import Reading, as_table

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("feature", "value", "class", "lower", "upper")


def holds_intervals(table: Table) -> bool:
    return all(table.names.find(name) is not None for name in _COLUMNS)


def _nested(table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
    if not holds_intervals(table):
        raise InputError(f"a table of intervals has the columns {listed(_COLUMNS)}, not {listed(table.names)}")
    prior: dict[str, Any] = {}
    features: dict[str, Any] = {}
    columns = [table.columns[table.names.index(name)] for name in _COLUMNS]
    for row in range(table.size):
        feature, value, y, lower, upper = (column.labels[column.codes[row]] for column in columns)
        is_prior = not value and feature.lower() in ("", "prior")
        if not (y and lower and (is_prior or (feature and value))):
            raise InputError(
                f"{table.place(row)}: a row needs a class and a lower bound, and either a feature and a value or, "
                "for the prior, neither"
            )
        cells = prior if is_prior else features.setdefault(feature, {}).setdefault(value, {})
        if y in cells:
            raise InputError(
                f"{table.place(row)}: P({'' if is_prior else f'{feature} = {value} | '}{y}) is given twice"
            )
        cells[y] = [plain_number(lower), plain_number(upper or lower)]
    return prior, features


def _plain(tables: object) -> Any:
    return {key: _plain(value) for key, value in tables.items()} if isinstance(tables, Mapping) else tables


def credal_model(
    prior: Mapping[Any, object] | FilePath | pd.DataFrame | Table,
    features: Mapping[Any, Mapping[Any, Mapping[Any, object]]] | None = None,
    **reading: Unpack[Reading],
) -> CredalModel:
    """A naive credal classifier from its intervals, each a pair (lower, upper) or one number.

    Give `prior` as class -> interval, and `features` as feature -> value -> class -> interval. Or give one table,
    a file or a DataFrame, with the columns feature, value, class, lower and upper; the prior's rows have no
    feature or value. Bounds that no distribution attains are tightened, and a `DataWarning` names them.

    >>> model = fx.credal_model(
    ...     {"flu": (0.2, 0.3), "cold": (0.7, 0.8)},
    ...     {"fever": {"yes": {"flu": (0.8, 0.9), "cold": 0.1}, "no": {"flu": (0.1, 0.2), "cold": 0.9}}},
    ... )
    >>> model.predict({"fever": "yes"})
    frozenset({'flu'})
    """
    require_keywords(reading, Reading)
    if isinstance(prior, Mapping):
        tables = _plain(prior), _plain({} if features is None else features)
    elif features is None:
        tables = _nested(as_table(prior, **reading))
    else:
        raise InputError(f"with features given, the prior must map each class to an interval, not {shown(prior)}")
    return read_typed({"prior": tables[0], "features": tables[1]})
