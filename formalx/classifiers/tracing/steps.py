"""scikit-learn's steps, as operations on single columns."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from formalx.classifiers.tracing.operations import (
    Admit,
    Arithmetic,
    Array,
    Encode,
    Fill,
    Flag,
    Knots,
    Operation,
    Power,
    Rank,
    Replace,
    Rising,
    Trace,
    is_nan,
    stranger,
)
from formalx.core import doubles
from formalx.domains.library_input import is_na
from formalx.errors import InputError

_WRAPPERS = {
    **dict.fromkeys(
        ["GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"], "best_estimator_"
    ),
    "FrozenEstimator": "estimator",
}

AFTER_THE_STEP = (
    "to explain the model by the columns that come out of its steps, use "
    "from_sklearn(pipeline[-1], pipeline[:-1].transform(data))"
)


class Matrix(NamedTuple):
    """What one step hands to the next."""

    columns: Sequence[Trace]
    sparse: bool = False

    @property
    def precision(self) -> type[np.floating[Any]]:
        """The type in which a step computes."""
        kinds = {column.dtype for column in self.columns}
        return np.float32 if kinds and np.result_type(*kinds) == np.float32 else np.float64


def kind_of(step: object) -> str:
    """The name of a library's own class. A user's subclass may compute anything, so it has its package before it,
    as has a Booster."""
    name, package = type(step).__name__, type(step).__module__.partition(".")[0]
    return (
        name
        if package in ("sklearn", "xgboost", "lightgbm", "imblearn", "builtins") and name != "Booster"
        else f"{package}.{name}"
    )


def flattened(step: Any) -> Iterator[Any]:
    """The fitted steps of a pipeline, however they are nested. A search stands for its best estimator, and a
    sampler of imbalanced-learn acts only in training."""
    if (kind := kind_of(step)) == "Pipeline":
        for _, inner in step.steps:
            yield from flattened(inner)
    elif kind in _WRAPPERS:
        if not hasattr(step, _WRAPPERS[kind]):
            raise InputError(f"the {kind} is not fitted, or has refit=False")
        yield from flattened(getattr(step, _WRAPPERS[kind]))
    elif not (step is None or hasattr(step, "fit_resample") or (isinstance(step, str) and step == "passthrough")):
        yield step


def require_fitted(step: Any) -> None:
    try:
        check_is_fitted(step)
    except NotFittedError:
        raise InputError(f"the {type(step).__name__} is not fitted") from None


@cache
def _rounds_its_constants() -> bool:
    """Whether this version's StandardScaler rounds its mean and scale to float32 before it uses them on such data."""
    scaler = StandardScaler().fit([[0.1]])
    return not scaler.transform(np.array([[0.1]], dtype=np.float32)).any()


def _scaled(step: Any, given: Matrix) -> Matrix:
    kind, dtype = kind_of(step), given.precision
    centre, scale, limits = None, step.scale_, (-1, 1) if getattr(step, "clip", False) else None
    if kind == "StandardScaler":
        centre = step.mean_ if step.with_mean else None
        if _rounds_its_constants() and not given.sparse:
            centre, scale = (None if constants is None else constants.astype(dtype) for constants in (centre, scale))
    elif kind == "RobustScaler":
        centre = step.center_
    terms: list[tuple[np.ufunc, Any]] = [(np.subtract, centre), (np.divide, scale)]
    meaning: list[tuple[np.ufunc, Any]] = []
    if kind == "MinMaxScaler":  # the least number must come out as exactly the low end, as it does in floats
        meaning = [(np.subtract, step.data_min_), (np.multiply, scale), (np.add, [step.feature_range[0]] * len(scale))]
        terms, limits = [(np.multiply, scale), (np.add, step.min_)], limits and step.feature_range
    elif given.sparse and scale is not None:
        terms = [(np.multiply, 1 / scale)]
    ends = [float(dtype(end)) for end in limits or ()]
    clip = [Replace(-math.inf, ends[0], ends[0]), Replace(ends[1], math.inf, ends[1])] if ends else []
    columns = []
    for j, column in enumerate(given.columns):
        computed, meant = ([(f, by[j]) for f, by in each if by is not None] for each in (terms, meaning))
        columns.append(column.then(Admit(), Arithmetic(computed, dtype, meant), *clip, dtype=dtype))
    return Matrix(columns, given.sparse)


def _binned(step: Any, given: Matrix) -> Matrix:
    columns, dtype = [], step.dtype or given.precision
    rounding = [] if step.dtype is None else [Arithmetic([], step.dtype)]
    for column, edges in zip(given.columns, step.bin_edges_, strict=True):
        below = np.nextafter(edges[1:-1].astype(np.float64), -math.inf)  # an edge belongs to the bin above
        rank = column.then(Admit(gaps=False), *rounding, Rank(below), dtype=dtype)
        columns += [rank] if step.encode == "ordinal" else [rank.then(Flag(k)) for k in range(len(edges) - 1)]
    return Matrix(columns, step.encode == "onehot")


def _binarized(step: Any, given: Matrix) -> Matrix:
    rank = Rank(np.array([given.precision(step.threshold)], dtype=np.float64))
    return given._replace(columns=[column.then(Admit(gaps=False), rank) for column in given.columns])


def _indicated(step: Any, given: Matrix) -> Matrix:
    columns = [given.columns[j].then(Flag(step.missing_values), dtype=bool) for j in step.features_]
    if step.error_on_new and is_nan(step.missing_values):  # it refuses a gap in a column that had none
        for j in {*range(len(given.columns))} - {*step.features_}:
            given.columns[j].then(Admit(gaps=False, text=True))
    return Matrix(columns, given.sparse if step.sparse == "auto" else step.sparse)


def _imputed(step: Any, given: Matrix) -> Matrix:
    takes_nan = is_nan(step.missing_values) or is_na(step.missing_values)
    admit, columns = Admit(gaps=takes_nan, text=True), []
    dtype = given.precision if step._fit_dtype.kind == "f" else step._fit_dtype
    for j, column in enumerate([column.then(admit) for column in given.columns]):
        if step.keep_empty_features or (statistic := step.statistics_[j]) == statistic:  # an empty column is dropped
            by = step.statistics_[j : j + 1].astype(getattr(step, "_fill_dtype", dtype)).astype(dtype).tolist()[0]
            columns.append(column.then(Fill(step.missing_values, by), dtype=dtype))
    flags = _indicated(step.indicator_, given).columns if step.add_indicator else ()
    return Matrix([*columns, *flags], given.sparse)


def _outputs(step: Any, unknown: bool) -> Any:
    """The encoder's own output for each category of each column, and in a last row for an unknown one."""
    rows = max(map(len, step.categories_))
    columns = [
        pd.Series(
            [*np.resize(known, rows), *[stranger(known.tolist())] * unknown],
            dtype=None if known.dtype.kind in "iuf" else object,
        )
        for known in step.categories_
    ]
    frame = pd.concat(columns, axis=1, keys=getattr(step, "feature_names_in_", None))
    with warnings.catch_warnings(action="ignore"):
        output = step.transform(frame)
    return output if sparse.issparse(output) else np.asarray(output)


def _encoding(known: Any, codes: list[float], takes_unknown: bool) -> Encode:
    """`codes` has one for each known category, and last one for any other."""
    return Encode([*known], codes[: len(known)], codes[-1] if takes_unknown else None, objects=known.dtype == object)


def _ordinal(step: Any, given: Matrix) -> Matrix:
    codes, columns = _outputs(step, unknown := step.handle_unknown != "error").astype(np.float64), []
    for column, known, own in zip(given.columns, step.categories_, codes.T.tolist(), strict=True):
        columns.append(column.then(_encoding(known, own, unknown), dtype=step.dtype))
    return Matrix(columns)


def _one_hot(step: Any, given: Matrix) -> Matrix:
    hot, start, columns = sparse.csc_array(_outputs(step, unknown := step.handle_unknown != "error")), 0, []
    for column, known, width in zip(given.columns, step.categories_, step._n_features_outs, strict=True):
        own = (hot[:, start : start + width] @ np.arange(1.0, width + 1)).tolist()  # 0 where no column is hot
        code = column.then(_encoding(known, own, unknown), dtype=step.dtype)
        columns += [code.then(Flag(k + 1)) for k in range(width)]
        start += width
    return Matrix(columns, step.sparse_output)


def _by_target(step: Any, given: Matrix) -> Matrix:
    """Each column has one output, or one for each of three or more classes."""
    means = np.split(_outputs(step, True).astype(np.float64).T, len(given.columns))
    parts = zip(given.columns, step.categories_, means, strict=True)
    return Matrix(
        [
            column.then(_encoding(known, own, True), dtype=float)
            for column, known, table in parts
            for own in table.tolist()
        ]
    )


_ABOVE_ZERO = doubles.after(0.0)
_FUNCTIONS: dict[Any, tuple[float, Power | None]] = {
    np.log: (_ABOVE_ZERO, Power(0)),
    np.log2: (_ABOVE_ZERO, Power(0, factor=1 / math.log(2))),
    np.log10: (_ABOVE_ZERO, Power(0, factor=1 / math.log(10))),
    np.log1p: (doubles.after(-1.0), Power(0, shift=1)),
    np.sqrt: (0.0, Power(0.5, factor=0.5, offset=1)),
    **dict.fromkeys([np.cbrt, np.exp, np.exp2, np.expm1, np.sinh, np.arcsinh, np.tanh, np.arctan], (-math.inf, None)),
    **dict.fromkeys([np.floor, np.ceil, np.rint, np.trunc, np.sign], (-math.inf, None)),
}
"""numpy's rising functions: the least number that each takes, and what it is without rounding."""


def _by_function(step: Any, given: Matrix) -> Matrix:
    if not isinstance(step.func, np.ufunc) or step.func not in _FUNCTIONS or step.kw_args:
        raise InputError(
            f"from_sklearn cannot import a FunctionTransformer of {getattr(step.func, '__name__', 'this function')}: "
            f"it takes numpy's {', '.join(function.__name__ for function in _FUNCTIONS)}; {AFTER_THE_STEP}"
        )
    columns = []
    for column in given.columns:
        own = given.precision if step.validate or column.parent else np.result_type(column.dtype, np.float16).type
        if own != np.float64 and column.dtype.kind != "f" and not column.parent:
            raise InputError(f"numpy's {step.func.__name__} loses digits on {column.dtype}; convert the data to floats")
        rising = Rising(f"numpy's {step.func.__name__}", step.func, own, *_FUNCTIONS[step.func])
        columns.append(column.then(Admit(gaps=not step.validate), rising, dtype=own))
    return given._replace(columns=columns)


def _one_column(step: Any, **own: Any) -> Callable[[Array], Any]:
    """A step's own `transform`, with the attributes that it would have on one of its columns."""
    alone = copy(step)
    vars(alone).pop("feature_names_in_", None)
    vars(alone).update(own, n_features_in_=1, copy=True, _sklearn_output_config={"transform": "default"})
    return lambda numbers: alone.transform(numbers[:, None])[:, 0]


def _powered(step: Any, given: Matrix) -> Matrix:
    columns, dtype, any_sign = [], given.precision, step.method == "yeo-johnson"
    for j, column in enumerate(given.columns):
        function = _one_column(step, lambdas_=step.lambdas_[j : j + 1], standardize=False)
        meaning = Power(
            float(step.lambdas_[j]), shift=any_sign, mirrored=float(2 - step.lambdas_[j]) if any_sign else None
        )
        rising = Rising("a PowerTransformer", function, dtype, -math.inf if any_sign else _ABOVE_ZERO, meaning)
        columns.append(column.then(Admit(), rising, dtype=dtype))
    return _scaled(step._scaler, Matrix(columns)) if step.standardize else Matrix(columns)


_EDGE = 1e-7
"""For a normal output, a number within this of the least or the greatest quantile counts as that one."""


def _snapped(uniform: Callable[[Array], Any], quantiles: Array, numbers: Array) -> Any:
    return np.select([numbers - _EDGE < quantiles[0], numbers + _EDGE > quantiles[-1]], [0, 1], uniform(numbers))


def _normal(shares: Array) -> Any:
    least = _EDGE - np.spacing(1)
    return np.clip(stats.norm.ppf(np.clip(shares, 0, 1)), *stats.norm.ppf([least, 1 - least]))


def _ranked(step: Any, given: Matrix) -> Matrix:
    """The normal law's quantiles wobble with the last digits of the share, so they are an operation of their own."""
    if given.sparse:
        raise InputError(f"from_sklearn cannot import a QuantileTransformer of sparse input; {AFTER_THE_STEP}")
    columns, dtype, name = [], given.precision, "a QuantileTransformer"
    for j, column in enumerate(given.columns):
        uniform = _one_column(step, quantiles_=step.quantiles_[:, j : j + 1], output_distribution="uniform")
        operations = [
            Rising(name, uniform, dtype, meaning=Knots(step.quantiles_[:, j].astype(np.float64), step.references_))
        ]
        if step.output_distribution == "normal":
            name = "a QuantileTransformer to the normal law"
            snapped = Rising(name, partial(_snapped, uniform, step.quantiles_[:, j]), dtype)
            operations = [snapped, Rising(name, _normal, dtype, wobble=256)]
        columns.append(column.then(Admit(), *operations, dtype=dtype))
    return Matrix(columns)


def _selected(step: Any, given: Matrix) -> Matrix:
    admit = Admit(gaps=get_tags(step).input_tags.allow_nan, text=True)
    admitted = [column.then(admit) for column in given.columns]
    return given._replace(columns=[admitted[j] for j in step.get_support(indices=True)])


def _side_by_side(step: Any, parts: Sequence[tuple[str, Any, Matrix]]) -> Matrix:
    columns, any_sparse = [], False
    for name, inner, given in parts:
        if given.columns and not (isinstance(inner, str) and inner == "drop"):
            part, weight = through(inner, given), (step.transformer_weights or {}).get(name)
            if weight is not None and not weight > 0:
                raise InputError(f"from_sklearn takes positive transformer_weights only, and {name} has {weight}")
            times: list[Operation] = [Admit(), Arithmetic([(np.multiply, weight)], part.precision)] if weight else []
            columns += [column.then(*times) for column in part.columns]
            any_sparse |= part.sparse
    return Matrix(columns, getattr(step, "sparse_output_", any_sparse))


def _by_columns(step: Any, given: Matrix) -> Matrix:
    chosen = step._transformer_to_input_indices
    parts = [(n, t, given._replace(columns=[given.columns[j] for j in chosen[n]])) for n, t, _ in step.transformers_]
    return _side_by_side(step, parts)


_STEPS: dict[str, Callable[[Any, Matrix], Matrix]] = {
    **dict.fromkeys(["StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"], _scaled),
    "KBinsDiscretizer": _binned,
    "Binarizer": _binarized,
    "SimpleImputer": _imputed,
    "MissingIndicator": _indicated,
    "OrdinalEncoder": _ordinal,
    "OneHotEncoder": _one_hot,
    "TargetEncoder": _by_target,
    "FunctionTransformer": _by_function,
    "PowerTransformer": _powered,
    "QuantileTransformer": _ranked,
    "ColumnTransformer": _by_columns,
    "FeatureUnion": lambda step, given: _side_by_side(step, [(n, t, given) for n, t in step.transformer_list]),
}


def through(pipeline: Any, given: Matrix) -> Matrix:
    """The columns after a step or a pipeline. One that is not covered is refused by name."""
    for step in flattened(pipeline):
        kind = kind_of(step)
        if kind == "FunctionTransformer" and step.func is None:
            continue
        read = _selected if isinstance(step, SelectorMixin) and "." not in kind else _STEPS.get(kind)
        if read is None:
            raise InputError(
                f"from_sklearn cannot import the step {type(step).__name__}: it takes encoders, scalers, bins, "
                f"SimpleImputer and column selectors, which read one column at a time; {AFTER_THE_STEP}"
            )
        require_fitted(step)
        given = read(step, given)
    return given
