"""A library's trees, which test the columns after the pipeline, as trees over the cells of the user's columns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.classifiers.bands import Bands
from formalx.classifiers.deciding import Outputs
from formalx.classifiers.imported import Ties
from formalx.classifiers.tracing.inputs import Inputs
from formalx.classifiers.tracing.operations import Arithmetic, Encode, Floats, Rising, Trace, last_below
from formalx.domains.cells import Cells
from formalx.errors import InputError
from formalx.games.forests import Ints, ranges
from formalx.models.trees.model import Ensemble
from formalx.models.trees.sums import Scoring, Splits, Tree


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
    if any(isinstance(step.operation, Arithmetic | Rising) for step in column.path()):
        raise InputError(f"{name} is scaled, and then taken for the codes of categories")
    known = [*codes]
    return column.then(Encode(known, known, -1.0, np.nan, whole=True))


def _odd(keys: Ints) -> Ints:
    """The keys that come an odd number of times, rising."""
    distinct, counts = np.unique(keys, return_counts=True)
    return np.compress(counts % 2 == 1, distinct)


class _Column:
    """The value that the trees see in each cell, in runs that rise or are all NaN."""

    def __init__(self, values: Floats) -> None:
        self._values, absent = values, np.isnan(values)
        starts = np.flatnonzero((absent[1:] != absent[:-1]) | (values[1:] < values[:-1])) + 1
        self._runs = [(a, b, bool(absent[a])) for a, b in pairwise([0, *starts.tolist(), len(values)])]

    def below(self, thresholds: Floats, gaps: NDArray[np.bool_]) -> Ints:
        """For each split, where the cells that go left start and stop in each run. Two equal edges cancel."""
        ends = np.empty((len(thresholds), len(self._runs), 2), dtype=np.int64)
        for run, (start, stop, is_gap) in enumerate(self._runs):
            taken = (stop - start) * gaps if is_gap else self._values[start:stop].searchsorted(thresholds, "right")
            ends[:, run, 0], ends[:, run, 1] = start, start + taken
        return ends.reshape(len(thresholds), -1)

    def among(self, codes: Collection[int], inside: bool, gaps: bool) -> Ints:
        left = np.where(np.isnan(self._values), gaps, np.isin(np.trunc(self._values), [*codes]) == inside)
        return np.flatnonzero(np.diff(left, prepend=False, append=False))


class _Nodes:
    """Those that hang from the roots, one tree after another. Within a tree they are in breadth-first order."""

    def __init__(self, grown: Sequence[Grown]) -> None:
        self._grown, sizes = grown, np.array([len(tree.left) for tree in grown], dtype=np.int64)
        self.firsts, owners = sizes.cumsum() - sizes, np.arange(len(grown)).repeat(sizes)
        children, columns = np.stack([self.all("left", int), self.all("right", int)], axis=1), self.all("column", int)
        levels, room = [self.firsts], int(sizes.sum() - len(grown))
        while len(splits := levels[-1][children[levels[-1], 0] >= 0]):
            own, room = children[splits], room - 2 * len(splits)
            if room < 0 or min(own.min(), columns[splits].min()) < 0 or (own >= sizes[owners[splits], None]).any():
                raise InputError("the nodes of a tree do not form a tree")
            levels.append((own + self.firsts[owners[splits], None]).ravel())
        order = (reached := np.concatenate(levels))[np.argsort(owners[reached], kind="stable")]
        self.is_split = children[order, 0] >= 0
        self.splits, self.leaves = order[self.is_split], order[~self.is_split]
        """As places among the nodes of all the library's trees."""
        self.counts = np.bincount(owners[self.splits], minlength=len(grown))
        """The splits of each tree."""

    def all(self, part: str, kind: type) -> NDArray[Any]:
        """One part of `Grown`, for all the trees."""
        parts = [np.zeros(0, kind), *(np.asarray(getattr(tree, part)) for tree in self._grown)]
        if any(own.shape != (len(tree.leaves),) for own, tree in zip(parts[1:], self._grown, strict=True)):
            raise InputError("the lists that describe a tree's nodes differ in length")
        return np.concatenate(parts, dtype=kind, casting="unsafe" if kind is bool else "same_kind")


def _on_sums(bands: Bands, trees: Sequence[Tree], scoring: Scoring) -> Bands:
    """Each threshold as the sum that gives it, in the precision of the sums. One that no sum reaches comes nearer."""
    far = 2 * (abs(scoring.base[0]) + sum(float(np.abs(tree.leaves).max()) for tree in trees)) + 1
    with np.errstate(over="ignore"):
        below = np.nextafter(np.concatenate([*bands.thresholds]), -np.inf)
        sums = np.clip(np.nextafter(last_below(lambda own: own / scoring.divisor, below), np.inf), -far, far)
    short = sums.astype(np.float32).astype(np.float64)  # a tie of votes with a short threshold needs no replay
    sums = np.where((short / scoring.divisor == sums / scoring.divisor) | (scoring.precision == "single"), short, sums)
    rows = np.split(sums + 0.0, np.arange(1, len(bands.thresholds)).cumsum())
    return bands._replace(thresholds=[row.tolist() for row in rows])


def _finished(
    outputs: Outputs,
    inputs: Inputs,
    features: Sequence[Cells],
    trees: Sequence[Tree],
    splits: Splits,
    scoring: Scoring,
    ties: Ties,
) -> Ensemble:
    if (decided := inputs.decide(outputs)) is None:
        return Ensemble(inputs.schema(outputs.classes or (), features), ties, None, trees, splits, scoring)
    ((y, sign),) = ((y, weight) for y, weight in enumerate(decided.weights) if weight)
    trees = [Tree(0, sign * tree.column(y)[:, None] + 0.0) for tree in trees]
    scoring = scoring._replace(base=[sign * scoring.base[y] + 0.0])
    bands = _on_sums(decided.bands, trees, scoring)
    return Ensemble(inputs.schema(decided.classes, features), "last", bands, trees, splits, scoring)


def ensemble(
    outputs: Outputs,
    inputs: Inputs,
    columns: Sequence[Trace],
    grown: Sequence[Grown],
    scoring: Scoring,
    ties: Ties = "first",
) -> Ensemble:
    nodes = _Nodes(grown)
    places, thresholds, gaps = (
        nodes.all(part, kind)[nodes.splits]
        for part, kind in [("column", int), ("threshold", float), ("gaps_left", bool)]
    )
    listed = {
        first + k: own
        for first, tree in zip(nodes.firsts.tolist(), grown, strict=True)
        for k, own in tree.listed.items()
    }
    is_listed = np.isin(nodes.splits, [*listed])
    plain = np.flatnonzero(~is_listed)[np.argsort(places[~is_listed], kind="stable")]
    tested, starts = np.unique(places[plain], return_index=True)
    by_column = dict(zip(tested.tolist(), np.split(plain, starts[1:]), strict=False))
    features, probes = inputs.cut({columns[place]: np.unique(thresholds[own]) for place, own in by_column.items()})
    seen = {place: _Column(probes[columns[place].source].at(columns[place])) for place in np.unique(places).tolist()}

    # An edge and its split are one key, so that one sort puts all the edges in order.
    span, keys = max((feature.size for feature in features), default=0) + 1, [np.zeros(0, dtype=np.int64)]
    for place, own in by_column.items():
        keys.append(_odd(own[:, None] * span + seen[place].below(thresholds[own], gaps[own])))
    for split in np.flatnonzero(is_listed).tolist():
        keys.append(split * span + seen[places[split]].among(*listed[nodes.splits[split]], gaps[split]))
    owners, edges = np.divmod(np.sort(np.concatenate(keys)), span)

    children = np.arange(1, 3) + 2 * ranges(np.zeros_like(nodes.counts), nodes.counts)[:, None]
    sources = np.array([column.source for column in columns], dtype=np.int64)[places]
    splits = Splits(nodes.is_split, sources, children, np.bincount(owners, minlength=len(places)), edges)
    leaves = np.split(nodes.leaves - nodes.firsts.repeat(nodes.counts + 1), (nodes.counts + 1).cumsum())
    trees = [
        Tree(tree.first, tree.leaves[own].astype(np.float64, copy=False))
        for tree, own in zip(grown, leaves, strict=False)
    ]
    return _finished(outputs, inputs, features, trees, splits, scoring, ties)
