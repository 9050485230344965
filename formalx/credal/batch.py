"""A model at many rows at once, in fixed point. Exact arithmetic takes every row that the error bound leaves open."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from formalx.errors import DataWarning, InputError
from formalx.exact import log2_fixed
from formalx.games.masks import Block, pack
from formalx.names import MISSING, listed
from formalx.table import Table

if TYPE_CHECKING:
    from formalx.credal.model import CredalModel

CHUNK = 4096
"""Rows per pass: few enough that the arrays of one pass stay in the processor's cache."""

_SHIFT = 12
"""Logs lose this many bits, which leaves room in 64 for their sums."""


@dataclass(frozen=True)
class Rows:
    """A table in a model's terms."""

    codes: NDArray[np.int32]
    """By feature, then by row: the position of the value, or -1 where it is missing or unknown."""
    unknown: dict[int, dict[str, str]]
    """Row -> feature -> a value that the model never saw."""

    @classmethod
    def of(cls, model: CredalModel, table: Table, missing: Sequence[str] = (), lenient: bool = False) -> Rows:
        """Columns that are not features are passed over, and features that have no column are missing.

        A column of which no value is known is another variable, or another coding of it. It is refused unless
        `lenient`, which is for rows known to come from the same source as the model's.
        """
        missing = (*missing, *model.missing)
        if table.blank_line is not None and not lenient:
            message = f"{table.source}, line {table.blank_line}: a row of empty cells is not counted as a row"
            warnings.warn(f"{message}; put ? in a cell if it is an observation", DataWarning, stacklevel=3)
        codes = np.full((len(model.features), table.size), -1, dtype=np.int32)
        unknown: dict[int, dict[str, str]] = {}
        for feature, place in enumerate(matching_columns(model, table)):
            if place is None:
                continue
            column, known = table.columns[place], model.columns[feature]
            found = [None if text in missing else known.find(text) for text in column.labels]
            codes[feature] = np.array([-1 if f is None else f for f in found], dtype=np.int32)[column.codes]
            strange = [
                f is None and t not in MISSING and t not in missing for f, t in zip(found, column.labels, strict=True)
            ]
            for row in np.flatnonzero(np.array(strange)[column.codes]).tolist() if any(strange) else ():
                unknown.setdefault(row, {})[known.name] = column.labels[column.codes[row]]
        rows = cls(codes, unknown)
        if not lenient:
            rows._refuse_foreign_columns(model)
        return rows

    def only(self, row: int) -> Rows:
        return Rows(self.codes[:, row : row + 1], {0: self.unknown[row]} if row in self.unknown else {})

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    def observation(self, row: int) -> dict[int, int]:
        return {feature: value for feature, value in enumerate(self.codes[:, row].tolist()) if value >= 0}

    def _refuse_foreign_columns(self, model: CredalModel) -> None:
        for feature in np.flatnonzero((self.codes < 0).all(axis=1)).tolist():
            name = model.features[feature]
            if values := dict.fromkeys(cells[name] for cells in self.unknown.values() if name in cells):
                raise InputError(
                    f"no value in column {name} is known to the model: it has {listed(values, 5)}, "
                    f"and the model has {listed(model.values(name), 5)}"
                )


def matching_columns(model: CredalModel, table: Table) -> list[int | None]:
    """For each feature, the position of its column."""
    features = [model.feature_names.find(name) for name in table.names]
    places = [table.names.find(name) for name in model.features]
    places = [p if p is not None and features[p] == i else None for i, p in enumerate(places)]
    if model.features and all(place is None for place in places):
        raise InputError(
            f"{table.source} has none of the model's features: its columns are {listed(table.names, 5)}, "
            f"and the features are {listed(model.features, 5)}"
        )
    if absent := [name for name, place in zip(model.features, places, strict=True) if place is None]:
        warnings.warn(
            f"{table.source} has no column for {listed(absent)}, so they count as missing", DataWarning, stacklevel=4
        )
    return places


def _log(top: int, bottom: int) -> int:
    """Wrong by less than two units."""
    return log2_fixed(top, bottom) >> _SHIFT


def undominated(model: CredalModel, rows: Rows) -> NDArray[np.bool_]:
    """For each row and class, whether the class remains possible."""
    classes = len(model.classes)
    factors = [model.prior_factor, *model.factors]
    # The logs are whole numbers whose sums stay below 2**53, so floats add them exactly. Zero is -inf.
    shift = (sum(max(map(max, factor.upper)).bit_length() for factor in factors) >> 20).bit_length()
    tables = [
        np.array(
            [[_log(n, 1) >> shift if n else -np.inf for n in [*row, 1]] for row in [*f.lower, *f.upper]], dtype=float
        ).T.copy()
        for f in factors
    ]
    error = 4 * len(tables)
    kept = np.empty((len(rows), classes), dtype=bool)
    unsure: list[int] = []
    for start in range(0, len(rows), CHUNK):
        codes = rows.codes[:, start : start + CHUNK]
        sums = np.tile(tables[0][0], (codes.shape[1], 1))
        for table, values in zip(tables[1:], codes, strict=True):
            sums += table.take(values, axis=0)
        best = sums[:, :classes].max(axis=1, keepdims=True)
        margin = sums[:, classes:] - np.maximum(best, 0)
        kept[start : start + CHUNK] = possible = margin >= -error
        # The class of greatest lower bound is always possible, so if it stands alone, nothing is in doubt.
        close = (possible & (margin <= error)).any(axis=1) & (possible.sum(axis=1) > 1)
        unsure += (start + np.flatnonzero(close | np.isinf(best[:, 0]))).tolist()
    for row in unsure:
        kept[row] = False
        kept[row, model.undominated(rows.observation(row))] = True
    return kept


def best_guesses(model: CredalModel, rows: Rows) -> NDArray[np.intp]:
    """For each row, the possible class of highest lower posterior probability; on a tie, the first."""
    kept = undominated(model, rows)
    guesses: NDArray[np.intp] = kept.argmax(axis=1)
    for row in np.flatnonzero(kept.sum(axis=1) > 1).tolist():
        possible = np.flatnonzero(kept[row]).tolist()
        lowers = [p.lower if p else 0 for p in model.posterior_at(rows.observation(row), possible)]
        guesses[row] = possible[lowers.index(max(lowers))]
    return guesses


def smallest_of_two(model: CredalModel, codes: NDArray[np.int32], y: int) -> Iterator[tuple[Block, NDArray[np.bool_]]]:
    """The closed form on rows where class y strictly dominates the only other class, chunk by chunk.

    Gives each row's smallest explanation, and whether it is sure. A close call is not, nor is any row of a
    model with a zero bound.
    """
    width = len(model.features)
    pairs = [list(zip(f.lower[y], f.upper[1 - y], strict=True)) for f in [model.prior_factor, *model.factors]]
    if not width or not all(top and bottom for table in pairs for top, bottom in table):
        yield pack([0] * codes.shape[1], width), np.zeros(codes.shape[1], dtype=bool)
        return
    (prior,), *ratios = ([Fraction(*pair) for pair in table] for table in pairs)
    worst = [min(table) for table in ratios]
    # Every gain is ranked once, exactly. Sorting a row's ranks then puts its largest gains first.
    ranked = sorted((-ratio / worst[i], i, v) for i, table in enumerate(ratios) for v, ratio in enumerate(table))
    ranks = [np.full(len(table) + 1, len(ranked), dtype=np.int32) for table in ratios]
    for rank, (_, feature, value) in enumerate(ranked):
        ranks[feature][value] = rank
    gains = np.array([*(max(0, _log(*(-gain).as_integer_ratio())) for gain, _, _ in ranked), 0])
    floors = np.array([_log(*ratio.as_integer_ratio()) for ratio in worst])
    error = 4 * (width + 1)
    for start in range(0, codes.shape[1], CHUNK):
        chunk = codes[:, start : start + CHUNK]
        need = -_log(*prior.as_integer_ratio()) - floors @ (chunk >= 0)
        own = np.stack([table.take(values) for table, values in zip(ranks, chunk, strict=True)], axis=1)
        ordered = np.sort(own, axis=1)
        lacking = need[:, None] - gains.take(ordered).cumsum(axis=1)
        size = (need > error) + (lacking[:, :-1] > error).sum(axis=1)
        last = np.arange(len(need)), size - 1
        sure = np.where(size > 0, lacking[last], need) < -error
        chosen = np.zeros((len(need), -(-width // 64) * 64), dtype=bool)
        chosen[:, :width] = own <= np.where(size > 0, ordered[last], -1)[:, None]
        yield np.packbits(chosen, axis=1, bitorder="little").view(np.uint64), sure
