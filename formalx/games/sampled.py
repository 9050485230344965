"""The worths of a model's features: its output at points that mix an observation with baselines."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from formalx.core import limits
from formalx.core.names import listed
from formalx.errors import InputError
from formalx.games import subsets
from formalx.games.masks import mask_of, members
from formalx.games.worths import Worths

_BATCH = 1 << 16


def _frame(rows: Any, what: str) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        frame = rows
    elif isinstance(rows, Mapping | pd.Series):
        frame = pd.DataFrame([dict(rows)])
    elif isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping):
        frame = pd.DataFrame(list(rows))
    elif np.ndim(rows) in (1, 2):
        frame = pd.DataFrame(np.atleast_2d(np.asarray(rows, dtype=object))).infer_objects()
    else:
        raise InputError(f"{what} must be a mapping, a Series, a DataFrame or an array")
    if frame.empty or not frame.columns.is_unique:
        raise InputError(f"{what} needs at least one row, and columns with distinct names")
    return frame


def _stacked(x: Any, baseline: Any) -> pd.DataFrame:
    """The observation, and under it the baseline rows."""
    point, others = _frame(x, "x"), _frame(baseline, "baseline")
    if len(point) != 1:
        raise InputError(f"x must be one row, not {len(point)}")
    if isinstance(baseline, np.ndarray | list | tuple) and others.columns.equals(pd.RangeIndex(point.shape[1])):
        others = others.set_axis(point.columns, axis=1)
    if unmatched := [str(name) for name in point.columns.symmetric_difference(others.columns, sort=False)]:
        raise InputError(f"x and the baseline must have the same features; only one has {listed(unmatched)}")
    return pd.DataFrame({name: _column(point[name], others[name]) for name in point.columns})


def _column(own: pd.Series, others: pd.Series) -> pd.Series:
    """The values in the baseline's type, or else in x's, where that changes none of them."""
    if own.dtype == others.dtype:
        return pd.concat([own, others], ignore_index=True)
    values = pd.concat([own.astype(object), others.astype(object)], ignore_index=True)
    for kind in (others.dtype, own.dtype, float):
        with suppress(TypeError, ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            cast = values.astype(kind)
            text = isinstance(kind, pd.StringDtype)
            if all(_unchanged(a, b, text) for a, b in zip(values, cast, strict=True)):
                return cast
    return values


def _unchanged(value: Any, cast: Any, text: bool) -> bool:
    if pd.isna(value) is True:
        return pd.isna(cast) is True and not (text and value is None)
    return bool(value == cast) and isinstance(value, bool | np.bool_) == isinstance(cast, bool | np.bool_)


def _codes(column: pd.Series) -> subsets.ByCoalition:
    """Equal values get equal codes. Lists and arrays all count as different."""
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:
        return np.arange(len(column))


def _submasks(mask: int) -> subsets.ByCoalition:
    result = np.zeros(1, dtype=np.int64)
    for bit in members(mask):
        result = np.concatenate([result, result | 1 << bit])
    return result


def _owners(codes: subsets.ByCoalition) -> subsets.ByCoalition:
    """For each baseline and each set of features taken from it, the first baseline that gives that point.

    Code 0 is the observation's value. A set that holds such a feature names no new point, and gets -1.
    """
    bits = 1 << np.arange(codes.shape[1])
    owners = np.full((len(codes), 1 << len(bits)), -1, dtype=np.int32)
    for number, row in enumerate(codes):
        agreements, earliest = np.unique(((codes[: number + 1] == row) & (row != 0)) @ bits, return_index=True)
        for place in np.argsort(-earliest):
            owners[number, _submasks(int(agreements[place]))] = earliest[place]
    return owners


def _outputs(predict: Callable[[pd.DataFrame], Any], points: pd.DataFrame) -> subsets.ByCoalition:
    outputs = np.asarray(predict(points))
    if outputs.shape not in ((len(points),), (len(points), 1)):
        raise InputError(
            f"predict must give one number per row, but gave shape {outputs.shape} for {len(points)} rows; "
            "with predict_proba, pick one class's column"
        )
    return outputs.ravel()


def model_worths(
    predict: Callable[[pd.DataFrame], Any], x: Any, baseline: Any, progress: bool | None
) -> tuple[list[Any], Worths]:
    """The features, and for each coalition the mean output over the baseline rows."""
    if not callable(predict):
        raise InputError("predict must be a function of a DataFrame, such as model.predict")
    rows = _stacked(x, baseline)
    players = rows.shape[1]
    subsets.check_width(players)
    codes = np.column_stack([_codes(rows[name]) for name in rows.columns])
    distinct, first, repeats = np.unique(codes[1:], axis=0, return_index=True, return_counts=True)
    if len(distinct) << players > limits.MODEL_POINTS:
        raise InputError(
            f"{len(distinct)} baseline rows of {players} features make {len(distinct) << players:,} points, "
            f"past the limit of {limits.MODEL_POINTS:,}; use fewer baseline rows"
        )
    owners = _owners(distinct)
    asked = np.flatnonzero(owners == np.arange(len(owners))[:, None])
    batches = []
    hidden = None if progress is None else not progress
    with tqdm(total=len(asked), unit=" points", disable=hidden, leave=False) as bar:
        for start in range(0, len(asked), _BATCH):
            batch = asked[start : start + _BATCH]
            source = first[batch >> players] + 1
            columns = {
                name: rows[name].take(source * (batch >> j & 1)).reset_index(drop=True) for j, name in enumerate(rows)
            }
            batches.append(_outputs(predict, pd.DataFrame(columns)))
            bar.update(len(batch))
    outputs = Worths.of(np.concatenate(batches))
    table = outputs.table
    if outputs.exact and outputs.largest * len(rows) >= 2**60:
        table = table.astype(object)
    left_out = np.arange(1 << players)[::-1]
    total: Any = 0
    for number, row in enumerate(distinct):
        taken = left_out & mask_of(np.flatnonzero(row).tolist())
        points = owners[number, taken].astype(np.int64) << players | taken
        total = total + int(repeats[number]) * table[np.searchsorted(asked, points)]
    count = len(rows) - 1
    return list(rows.columns), Worths(total, outputs.scale * count) if outputs.exact else outputs.like(total / count)
