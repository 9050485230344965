"""Trees over cells: the plain description of an ensemble's claim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock

Ints = NDArray[np.int64]


def ranges(starts: Ints, counts: Ints) -> Ints:
    """So many numbers from each start on, one range after another."""
    found: Ints = np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
    return found


class Split(NamedTuple):
    feature: int
    left: int
    right: int
    edges: Sequence[int]
    """The cells that go left: from the first edge up to, but without, the second; from the third to the fourth..."""

    @property
    def cells(self) -> int:
        """The cells that go left, as a bit mask."""
        return sum((1 << stop) - (1 << start) for start, stop in zip(self.edges[::2], self.edges[1::2], strict=True))


@dataclass(frozen=True, eq=False)
class Trees:
    """Nodes are numbered through all the trees, each before its children."""

    sizes: Sequence[int]
    """How many cells each feature has."""
    roots: Sequence[int]
    """And last, the number of nodes."""
    nodes: Ints
    """Of a split: its feature, its left and right child, and where its edges start and end. A leaf's feature is -1."""
    edges: Ints
    compiled: dict[object, Any] = field(default_factory=dict)
    """What engines have made of these trees, for the next claim to use."""

    def split(self, node: int) -> Split | None:
        """None at a leaf."""
        feature, left, right, start, end = self.nodes[node].tolist()
        return None if feature < 0 else Split(feature, left, right, self.edges[start:end].tolist())

    def __getstate__(self) -> dict[str, Any]:
        """That can be far larger than the trees, so it is left out of a pickle."""
        return vars(self) | {"compiled": {}}


@dataclass(frozen=True, eq=False)
class Margin:
    """By how much a rival's score is above the winner's: a constant plus the values of the leaves that a point reaches.

    Below 0, the rival is beaten. From `error_bound` up, the claim fails. In between, the library's rounding decides.
    """

    rival: int
    trees: Sequence[int]
    values: Callable[[], Ints]
    """It gives them by node, with 0 at a split. They are not kept, as many classes have too many margins."""
    constant: int
    error_bound: int
    winner: int = -1
    """This and the rival are places among the model's scores, and are for the judge."""


class Forest(NamedTuple):
    """A claim that holds wherever every rival is beaten."""

    trees: Trees
    margins: tuple[Margin, ...]
    observed: Ints
    """The cell of each feature."""
    domain: tuple[int, ...]
    """The cells that each feature may take, as a bit mask."""
    players: Ints
    """The feature of each. Any other has one cell in its domain."""
    judge: Callable[[Margin, Sequence[int], Clock], Sequence[int] | None]
    """For a box in which the margin is close throughout: cells at which its rival breaks the claim, or None."""
