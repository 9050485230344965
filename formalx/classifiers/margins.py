"""Where a class's margin over each rival is a sum over the features, many rows are explained together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.domains.boxes import Codes
from formalx.engines.branching import many
from formalx.engines.branching.rows import TINY
from formalx.games.masks import Block, distinct_flags
from formalx.games.models import Model

_CELLS = 2**20
"""Floats in the gains of one pass, with their mixes."""


def explained(
    model: Model, codes: Codes, alone: NDArray[np.bool_], smallest: bool, clock: Clock
) -> Iterator[tuple[NDArray[np.intp], Block]]:
    """Of the rows marked by the class that they get `alone`, those that floats settle, with a prime of each."""
    step = max(1, _CELLS // (1 + len(codes) * (len(model.classes) + 16)))
    for y, marked in enumerate(alone.T if len(codes) and len(model.classes) > 1 else ()):
        places = np.flatnonzero(marked)
        for rows in (places[start : start + step] for start in range(0, len(places), step)):
            clock.check()
            if (margins := model.summed_margins(codes[:, rows], y)) is None:
                return
            with np.errstate(all="ignore"):
                finite = (np.abs(margins.gains).sum(axis=2) + np.abs(margins.start) + margins.error < 1e100).all(axis=1)
            gains, start, error = (array[finite] for array in margins)
            sums = np.maximum(gains, TINY), -start - 2 * error, -start + 2 * error
            block, sure = many.smallest(*sums, clock) if smallest else many.by_deletion(*sums)
            yield rows[finite][sure], block[sure]


def by_prediction(
    model: Model, codes: Codes, kept: NDArray[np.bool_], places: NDArray[np.intp], smallest: bool, clock: Clock
) -> Iterator[tuple[NDArray[np.intp], Block]]:
    """The same for the rows at these places, whatever their predictions. Rows of one prediction share its clauses."""
    flags, inverse = distinct_flags(kept[places])
    groups = np.split(places[np.argsort(inverse, kind="stable")], np.bincount(inverse).cumsum()[:-1])
    for classes, rows in zip(flags, groups, strict=True):
        if logs := model.clause_logs((*np.flatnonzero(classes).tolist(),)):
            block, sure = many.at_rows(logs, np.ascontiguousarray(codes[:, rows].T, np.int64), smallest, clock)
            yield rows[sure], block[sure]
