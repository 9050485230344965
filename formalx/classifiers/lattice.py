"""Where a model's whole domain is small, one table of its predictions explains every row."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.domains.boxes import Codes
from formalx.games.masks import Block, distinct_flags, members
from formalx.games.models import Model

_FEATURES, _CELLS, _POINTS_PER_ROW = 12, 2**23, 300


def explained(model: Model, codes: Codes, clock: Clock) -> Iterator[tuple[NDArray[np.intp], Block]]:
    """The rows that have no gap, with a smallest explanation of each. Nothing if the domain is too large to pay.

    The table of a set of features holds the prediction that their values force, or -1. It comes from that of a set
    with one feature more."""
    sizes, rows = [len(c.values) * (not c.has_cells) for c in model.domains], np.flatnonzero((codes >= 0).all(axis=0))
    if not (sizes and all(sizes)) or len(sizes) > _FEATURES or math.prod(size + 1 for size in sizes) > _CELLS:
        return
    if math.prod(sizes) + (100 << len(sizes)) > _POINTS_PER_ROW * len(rows):
        return
    points, everyone = np.indices(sizes, dtype=np.int32).reshape(len(sizes), -1), (1 << len(sizes)) - 1
    forced = {everyone: distinct_flags(model.predict_rows(points, clock))[1].astype(np.int32).reshape(sizes)}
    for mask in reversed(range(everyone)):
        wider = forced[mask | (free := ~mask & mask + 1)]
        least, most = (f(wider, axis=free.bit_length() - 1, keepdims=True) for f in (np.min, np.max))
        forced[mask] = np.where(least == most, least, -1)
    values, inverse = np.unique(np.ravel_multi_index(tuple(codes[:, rows]), sizes), return_inverse=True)
    waiting, cells, found = np.arange(len(values)), points[:, values], np.zeros(len(values), dtype=np.uint64)
    for mask in sorted(forced, key=int.bit_count):
        clock.check()
        if len(waiting) and forced[mask].max() >= 0:
            place = [np.zeros(len(waiting), dtype=np.intp)] * len(sizes)
            for feature in members(mask):
                place[feature] = cells[feature, waiting]
            done = forced[mask][tuple(place)] >= 0
            found[waiting[done]], waiting = mask, waiting[~done]
    yield rows, found[inverse, None]
