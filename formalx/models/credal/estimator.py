"""The naive credal classifier as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from formalx.classifiers.columns import Binning
from formalx.classifiers.preparing import Columns
from formalx.classifiers.rows import predictions
from formalx.core.clock import Clock
from formalx.core.labels import MISSING, Case, label
from formalx.core.names import Names
from formalx.core.table import Column, Table
from formalx.domains.boxes import point_in
from formalx.domains.rows import Rows
from formalx.errors import InputError
from formalx.models.credal.counts import Caution
from formalx.models.credal.fitting import fit_table


class NaiveCredalClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A cautious naive Bayes for text, categories, numbers and gaps. The parameters are those of `formalx.fit`.

    Attributes:
        model_: the fitted model, for `why` and `explain_rows`. The columns of an array are x0, x1, ...
        classes_: the labels, sorted.

    >>> X, y = [["u"], ["v"]] * 9, ["a", "b"] * 9
    >>> [sorted(classes) for classes in fx.NaiveCredalClassifier().fit(X, y).predict_set([["u"], [None]])]
    [['a'], ['a', 'b']]
    """

    def __init__(
        self,
        s: float = 1,
        epsilon: float | None = None,
        *,
        smoothing: float | None = None,
        structure: str = "naive",
        bins: Binning | None = None,
        drop: Iterable[object] = (),
        missing: Iterable[object] = (),
        keep: Iterable[object] = (),
        case: Case = None,
    ) -> None:
        self.s = s
        self.epsilon = epsilon
        self.smoothing = smoothing
        self.structure = structure
        self.keep = keep
        self.bins = bins
        self.drop = drop
        self.missing = missing
        self.case = case

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            # numpy would turn a list that mixes text and gaps into text, with "nan" as a value.
            cells = np.array(X, dtype=object) if isinstance(X, list) else X
            X = pd.DataFrame(validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False))
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])])
        return Table.from_frame(X.set_axis(names, axis=1))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight w counts w times."""
        table = self._table(X, reset=True)
        if y is None:
            raise InputError("NaiveCredalClassifier requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        check_consistent_length(np.empty(table.size), y)
        if any(label(value) in MISSING for value in pd.unique(y)):
            raise InputError("Input y contains NaN or a missing class; leave those rows out")
        check_classification_targets(y)
        weights = None
        if sample_weight is not None:
            given = _check_sample_weight(sample_weight, y, ensure_non_negative=True)
            if not given.any():
                raise InputError("every sample weight is zero")
            table, y = table.select(given > 0), y[given > 0]
            (weights,) = Table.from_frame(pd.DataFrame(given[given > 0])).columns
        self.classes_, codes = np.unique(y, return_inverse=True)
        classes = Column(Names(self.classes_, "class").names, codes.astype(np.int32), declared=True)
        target = next(name for n in count() if (name := "(y)" + "'" * n) not in table.names.names)
        table = Table(Names([*table.names, target], "column"), [*table.columns, classes], table.size, weights=weights)
        how = Columns(self.drop, self.bins, self.missing, self.case, self.keep, None, self.structure)
        self.model_ = fit_table(table, target, Caution.of(self.s, self.epsilon, self.smoothing), how)
        if len(self.model_.classes) != len(self.classes_):
            raise InputError("case or missing would merge or drop some classes; clean y first")
        return self

    def _rows(self, X: Any) -> Rows:
        check_is_fitted(self)
        return Rows.of(self.model_.schema, self._table(X, reset=False), lenient=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """One label per row: of the classes that remain possible, the one of highest lower probability."""
        rows = self._rows(X)
        kept = self.model_.predict_rows(rows.codes, Clock())
        return np.asarray(self.classes_[self.model_.likeliest_rows(rows.codes, kept)])

    def predict_set(self, X: Any) -> NDArray[np.object_]:
        """For each row, the frozenset of labels that remain possible."""
        rows = self._rows(X)
        return predictions(self.classes_.tolist(), self.model_.predict_rows(rows.codes, Clock()))

    def predict_intervals(self, X: Any) -> NDArray[np.float64]:
        """Posterior intervals, of shape (rows, classes, 2). NaN where a row is impossible, or has open features."""
        rows = self._rows(X)
        found = (self.model_.posterior_at(point_in(rows.codes, row)) for row in range(len(rows)))
        bounds = [
            [interval or (np.nan, np.nan) for interval in intervals or [None] * len(self.classes_)]
            for intervals in found
        ]
        return np.array(bounds, dtype=float).reshape(len(rows), len(self.classes_), 2)
