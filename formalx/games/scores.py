"""What a model may say of its scores: to explain many rows at once, to check an import, to move a number by just
enough, and to show a reader."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from formalx.domains.boxes import Subset


class Score(NamedTuple):
    """The one number that decides a class. The class is the first below all the thresholds, the second past the first
    of them, and so on. It is for a reader: at a threshold, only the model can say which class it gives."""

    name: Literal["score", "probability", "prediction"]
    value: float
    thresholds: tuple[float, ...]


class ExactSums(Protocol):
    """Scores that are sums over the features, in whole numbers. A class beats a rival where `start` and the `margin` of
    each feature add up to 0 or more."""

    one: int
    """What a score of 1 is on this scale."""

    @property
    def is_curved(self) -> bool:
        """Whether some term is not linear within a cell."""

    def start(self, y: int, rival: int) -> int: ...

    def margin(self, feature: int, code: int, y: int, rival: int) -> int: ...

    def sag(self, feature: int, one: int, other: int, y: int, rival: int) -> int:
        """For two numbers of one cell: twice the most by which a margin between them lies above its chord. It is
        negative if the margin lies below, and 0 if the margin is linear. For a curve that is no parabola, it is enough
        that the margin stays within the triangle of its two ends and the point so far above the chord's middle."""

    def candidates(self, feature: int, side: Subset, mix: Mapping[int, int], tilt: Fraction | int = 0) -> Iterator[int]:
        """The values at which a weighted sum of some classes' terms, plus `tilt` times the number, can be least."""


class SummedMargins(NamedTuple):
    """A class's margin over each rival at many rows, in floats. It alone is predicted while all are positive."""

    gains: NDArray[np.float64]
    """By row, rival and feature: what the observed value adds to the worst."""
    start: NDArray[np.float64]
    """The margin with every feature at its worst."""
    error: NDArray[np.float64]
    """No sum of these, in any order, is further from the true margin."""


class ClauseLogs(NamedTuple):
    """A claim as an "and" of clauses, each an "or" of conditions, in floats. A condition is a sum of one logarithm for
    each feature, and a prior. It holds if the sum is above `error`, and fails if it is below minus that."""

    values: NDArray[np.float64]
    """By condition, feature and value. A feature with fewer values than the others repeats its last."""
    least: NDArray[np.float64]
    """By condition and feature."""
    priors: NDArray[np.float64]
    starts: NDArray[np.int64]
    """The first condition of each clause, and last the number of conditions."""
    sizes: NDArray[np.int64]
    """How many values each feature has."""
    error: float


class Estimates(NamedTuple):
    """An imported model's scores at many rows, in floats."""

    scores: NDArray[np.float64]
    """By row and class."""
    error: NDArray[np.float64]
    """By row, and perhaps by class: how far rounding can take the library's scores from these."""
    replayed: bool = False
    """Whether these floats decide the class, as the library's do. Otherwise exact numbers decide it."""


class Aims(NamedTuple):
    """Points that are only partly settled: point `point[k]` gives `feature[k]` its trial value number `value[k]`."""

    size: int
    """How many points there are."""
    point: NDArray[np.intp] = np.zeros(0, dtype=np.intp)
    feature: NDArray[np.intp] = np.zeros(0, dtype=np.intp)
    value: NDArray[np.intp] = np.zeros(0, dtype=np.intp)


class Aimer:
    """Aims points at the parts of a model that random ones would miss. This one is for a model that has none."""

    settled: NDArray[np.bool_] = np.zeros(0, dtype=bool)
    """For each part, whether it needs no point. `Model.estimates` marks those that its rows reach."""

    def at_cuts(self, most: int, random: np.random.Generator) -> Aims:
        return Aims(0)

    def in_leaves(self, most: int, random: np.random.Generator) -> Aims:
        """In leaves that no point has reached so far."""
        return Aims(0)
