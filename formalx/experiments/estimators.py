"""Fitting another library's estimator on a fold, and importing it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.classifiers.base import Classifier
from formalx.core.labels import number
from formalx.core.table import Column, Table
from formalx.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def _cells(column: Column) -> Any:
    """Numbers if every cell is one, and else text. A gap is NaN."""
    numbers = [number(text) if text else np.nan for text in column.labels]
    if None not in numbers and not column.declared:
        return np.array(numbers, dtype=float)[column.codes]
    return np.array([text or np.nan for text in column.labels], dtype=object)[column.codes]


def features_of(table: Table, target: str) -> pd.DataFrame:
    import pandas as pd

    cells = {name: _cells(column) for name, column in zip(table.names, table.columns, strict=True) if name != target}
    return pd.DataFrame({name: pd.Series(own, dtype=own.dtype) for name, own in cells.items()})


def imported_fit(name: str, estimator: Any, x: pd.DataFrame, y: Any) -> Classifier:
    """An estimator that is no pipeline gets its categories one-hot. `y` numbers the classes from 0."""
    from sklearn.base import clone
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import Pipeline, make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    from formalx.formats.estimators import from_sklearn

    categories = [column for column in x if x[column].dtype == object]
    try:
        own = clone(estimator)
        if categories and not isinstance(own, Pipeline):
            encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            own = make_pipeline(make_column_transformer((encoder, categories), remainder="passthrough"), own)
        return from_sklearn(own.fit(x, y), x)
    except (ValueError, TypeError) as error:
        raise InputError(f"the model {name} cannot be fitted and imported: {str(error).splitlines()[0]}") from None
