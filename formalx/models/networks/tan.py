"""Fitting a tree-augmented classifier (Friedman, Geiger and Goldszmidt, 1997), with Akaike's penalty on each arc."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.preparing import Columns, Sample
from formalx.core import limits
from formalx.core.documents import Document, written
from formalx.domains.domain import Domain, Values
from formalx.errors import Unsupported
from formalx.models.credal.counts import Caution
from formalx.models.networks.model import Network
from formalx.models.networks.views import CLASS, Variable

_CELLS = 2**21
"""Rows times features that are counted in one pass."""


def _entropic(counts: NDArray[Any]) -> NDArray[np.float64]:
    found: NDArray[np.float64] = counts * np.log(np.where(counts > 0, counts, 1))
    return found


def _weights(sample: Sample) -> Iterator[tuple[float, int, int]]:
    """For each pair of features: their mutual information given the class, in counts, less the penalty."""
    sizes, count, rows = np.array([len(c.labels) for c in sample.cells]), len(sample.classes), len(sample.labels)
    weights = None if sample.weights is None else (sample.weights / sample.scale).astype(np.float64)
    total, step = rows if weights is None else weights.sum(), max(1, _CELLS // rows)
    for i, size in enumerate(sizes.tolist()):
        penalties, own = count * (size - 1) * (sizes - 1), sample.labels * (size + 1) + sample.cells[i].codes
        hopeful = [j for j in range(i + 1, len(sizes)) if penalties[j] < total * math.log(min(size, sizes[j]))]
        for some in (hopeful[start : start + step] for start in range(0, len(hopeful), step)):
            *starts, width = np.cumsum([0, *(sizes[some] + 1)]).tolist()
            keys = np.array([sample.cells[j].codes for j in some]) + (own * width + np.array(starts)[:, None])
            tiled = None if weights is None else np.tile(weights, len(some))
            n = np.bincount(keys.ravel(), tiled, count * (size + 1) * width).reshape(count, size + 1, width)[:, :size]
            n[:, :, np.array([*starts[1:], width]) - 1] = 0  # a missing cell comes after the last value
            by_own = np.add.reduceat(n, starts, axis=2)
            information = np.add.reduceat(_entropic(n).sum(axis=(0, 1)) - _entropic(n.sum(axis=1)).sum(axis=0), starts)
            information += _entropic(by_own.sum(axis=1)).sum(axis=0) - _entropic(by_own).sum(axis=(0, 1))
            yield from (
                (round(w, 6), i, j) for w, j in zip((information - penalties[some]).tolist(), some, strict=True)
            )


def _relevance(sample: Sample, feature: int) -> float:
    """A feature's mutual information with the class, in counts over the rows that have it."""
    column, count = sample.cells[feature], len(sample.classes)
    width = len(column.labels) + 1
    n = np.array(sample.counts(sample.labels * width + column.codes, count * width), dtype=np.float64)
    n = n.reshape(count, width)[:, :-1]  # a missing cell comes after the last value
    joint, by_class, by_value, total = (_entropic(n.sum(axis)).sum() for axis in ((), 1, 0, None))
    return round(float(joint - by_class - by_value + total), 6)


def _parents(sample: Sample) -> dict[int, int]:
    """The heaviest forest, by Kruskal's algorithm. Each tree hangs from its feature that says least of the class.

    Ties go by the features' names, so the order of the columns plays no part.
    """
    import networkx as nx

    names = [feature.name for feature in sample.features]
    forest = nx.empty_graph(len(names))
    joined: Any = nx.utils.UnionFind()
    pairs = ((-weight, sorted([names[i], names[j]]), i, j) for weight, i, j in _weights(sample) if weight > 0)
    for _, _, i, j in sorted(pairs):
        if joined[i] != joined[j]:
            joined.union(i, j)
            forest.add_edge(i, j)
    roots = (min(tree, key=lambda i: (_relevance(sample, i), names[i])) for tree in nx.connected_components(forest))
    return {child: parent for root in roots for parent, child in nx.bfs_edges(forest, root)}


def fitted(sample: Sample, caution: Caution, source: Document, how: Columns) -> Network:
    parents, count, variables = _parents(sample), len(sample.classes), []
    sizes = [len(column.labels) for column in sample.cells]
    if (
        count * sum(size * (sizes[parents[i]] if i in parents else 1) for i, size in enumerate(sizes))
        > limits.NETWORK_CELLS
    ):
        raise Unsupported(f"this network's tables would have more than {limits.NETWORK_CELLS:,} cells")
    counts = {}
    for i, (feature, column) in enumerate(zip(sample.features, sample.cells, strict=True)):
        given, width = (sample.cells[parents[i]].codes, sizes[parents[i]]) if i in parents else (0, 1)
        keys = (sample.labels * (width + 1) + given) * (sizes[i] + 1) + column.codes
        cells = np.array(sample.counts(keys, count * (width + 1) * (sizes[i] + 1)), dtype=object)
        counts[feature.name] = rows = cells.reshape(count, width + 1, -1)[:, :-1, :-1].reshape(-1, sizes[i]).tolist()
        variables.append(
            Variable(feature, [CLASS, parents[i]] if i in parents else [CLASS], [*map(caution.intervals, rows)])
        )
    counts[sample.target] = [sample.counts(sample.labels, count)]
    target = Domain(sample.target, Values(sample.classes, "class", how.case))
    variables.append(Variable(target, [], [*map(caution.intervals, counts[sample.target])]))
    stored = {name: [[*map(written, row)] for row in rows] for name, rows in counts.items()}
    record = caution.settings() | source | {"structure": "tan", "counts": stored}
    return Network(sample.schema(how), variables, record)
