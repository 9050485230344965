"""A library's trees, which test the columns after the pipeline, as trees over the cells of the user's columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.imported import Ties
from formalx.classifiers.tracing.inputs import Inputs
from formalx.classifiers.tracing.operations import Arithmetic, Encode, Floats, Trace
from formalx.errors import InputError
from formalx.games.forests import Split
from formalx.models.trees.model import Ensemble
from formalx.models.trees.sums import Scoring, Tree


class Grown(NamedTuple):
    """A tree as a library holds it, by node. The root is node 0, and a leaf has a negative `left`."""

    first: int
    left: Sequence[int]
    right: Sequence[int]
    column: Sequence[int]
    threshold: Sequence[float]
    """A value up to this goes left."""
    gaps_left: Sequence[Any]
    leaves: NDArray[Any]
    """By node, and then by class from the `first`."""
    listed: Mapping[int, tuple[Collection[int], bool]] = {}
    """For a split on categories: some codes, and whether those go left and the others right, or the reverse."""


def coded(column: Trace, codes: Iterable[int], name: str) -> Trace:
    """A column that a library takes as the codes of categories. Any other whole number is a category too."""
    if column.stepped:
        return column
    if any(isinstance(step.operation, Arithmetic) for step in column.path()):
        raise InputError(f"{name} is scaled, and then taken for the codes of categories")
    known = [*codes]
    return column.then(Encode(known, known, -1.0, np.nan, whole=True))


def _edges(runs: Iterable[tuple[int, int]]) -> tuple[int, ...]:
    edges: list[int] = []
    for start, stop in runs:
        if start < stop:
            edges[-1:] = [stop] if edges and edges[-1] == start else [*edges[-1:], start, stop]
    return (*edges,)


class _Column:
    """The value that the trees see in each cell, in runs that rise or are all NaN."""

    def __init__(self, values: Floats) -> None:
        self._values, absent = values, np.isnan(values)
        starts = np.flatnonzero((absent[1:] != absent[:-1]) | (values[1:] < values[:-1])) + 1
        self._runs = [(a, b, bool(absent[a])) for a, b in pairwise([0, *starts.tolist(), len(values)])]
        self._known: dict[tuple[float, bool], tuple[int, ...]] = {}

    def below(self, threshold: float, gaps: bool) -> tuple[int, ...]:
        if (edges := self._known.get((threshold, gaps))) is None:
            edges = self._known[threshold, gaps] = _edges(
                (a, a + ((b - a) * gaps if gap else int(self._values[a:b].searchsorted(threshold, "right"))))
                for a, b, gap in self._runs
            )
        return edges

    def among(self, codes: Collection[int], inside: bool, gaps: bool) -> tuple[int, ...]:
        left = np.where(np.isnan(self._values), gaps, np.isin(np.trunc(self._values), [*codes]) == inside)
        return _edges((cell, cell + 1) for cell in np.flatnonzero(left).tolist())


def _reached(tree: Grown) -> list[int]:
    """The nodes that hang from the root, each before its children."""
    order = [0]
    for node in order:
        order += (tree.left[node], tree.right[node]) if tree.left[node] >= 0 else ()
        if len(order) > len(tree.left) or (tree.left[node] >= 0 and min(tree.right[node], tree.column[node]) < 0):
            raise InputError("the nodes of a tree do not form a tree")
    return order


def ensemble(
    classes: Iterable[object],
    inputs: Inputs,
    columns: Sequence[Trace],
    grown: Sequence[Grown],
    scoring: Scoring,
    ties: Ties = "first",
) -> Ensemble:
    orders, thresholds = [*map(_reached, grown)], defaultdict[int, set[float]](set)
    for tree, order in zip(grown, orders, strict=True):
        for node in order:
            if tree.left[node] >= 0 and node not in tree.listed:
                thresholds[tree.column[node]].add(tree.threshold[node])
    features, probes = inputs.cut({columns[place]: np.array([*own]) for place, own in thresholds.items()})
    seen: dict[int, _Column] = {}
    trees = []
    for tree, order in zip(grown, orders, strict=True):
        splits: list[Split | None] = []
        child = 1
        for node in order:
            if tree.left[node] < 0:
                splits.append(None)
                continue
            trace, gaps = columns[place := tree.column[node]], bool(tree.gaps_left[node])
            column = seen.get(place) or seen.setdefault(place, _Column(probes[trace.source].at(trace)))
            listed = tree.listed.get(node)
            edges = column.among(*listed, gaps) if listed else column.below(tree.threshold[node], gaps)
            splits.append(Split(trace.source, child, child + 1, edges))
            child += 2
        leaves = np.where(np.array(tree.left)[order, None] < 0, tree.leaves[order], 0).astype(np.float64)
        trees.append(Tree(tree.first, splits, leaves))
    return Ensemble(inputs.schema(classes, features), ties, trees, scoring)
