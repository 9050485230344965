"""What a kind of model fills in. Claims, contrasts, rules, tables and reports use this, and name no kind of model.

A model gives its `schema` and `predict_at`. Everything else has a default. To be fast, it also gives `compile`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.documents import Document, origin_of
from formalx.domains.boxes import GAP, Box, Codes, Point, Subset, point_in
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain
from formalx.domains.schema import Schema
from formalx.errors import InputError, Unsupported
from formalx.games.masks import Block
from formalx.games.oracle import Oracle
from formalx.games.scores import Aimer, ClauseLogs, Estimates, ExactSums, Score, SummedMargins
from formalx.games.simple import Form, Offers
from formalx.games.terms import Terms

if TYPE_CHECKING:
    import networkx as nx

Fixes = Sequence[tuple[int, int]]
"""For each player, its feature and the code of its value."""


class Assertion(NamedTuple):
    """What is claimed of some classes.

    - "prediction": they are the prediction. For a Boolean function this is called "value".
    - "dominates": the first dominates the others.
    - "does not dominate": the first does not dominate the second.
    - "undecided": neither of the two dominates the other.
    - "not": the prediction is not this one alone.
    - "bars": the first beats the second, so that the second is not the prediction. It is only ever compiled, as a
      step in the search for "not", and no claim has it.
    """

    kind: Literal["prediction", "value", "dominates", "does not dominate", "undecided", "not", "bars"]
    classes: tuple[int, ...]


class Compiled:
    """An assertion, made ready to be searched near one observation. This class tries each cell of a box."""

    form = Form.NONE

    def __init__(self, model: Model, assertion: Assertion, x: Point) -> None:
        self.model, self.assertion, self.x = model, assertion, x

    def counterexample(self, box: Box, clock: Clock) -> Point | None:
        """A point of the box at which the assertion fails, or None if there is none."""
        sides = [self.candidates(feature, side) for feature, side in enumerate(box)]
        if None in sides:
            raise Unsupported(f"this {self.model.title} varies within a range of numbers, and has no search of its own")
        for point in product(*(side or () for side in sides)):
            clock.check()
            if not self.model.is_true(self.assertion, point):
                return point
        return None

    def reversal(self, box: Box, clock: Clock) -> Point | None:
        """For one pair of classes: a point of the box at which the rival dominates and the assertion fails, if there is
        one. It may give any other point if there is none."""
        return self.counterexample(box, clock)

    def offers(self, boxes: Sequence[Box], fixes: Fixes) -> Offers:
        """Descriptions, for the engines, of the game in which the assertion must hold throughout these boxes."""
        return {}

    def oracle(self, box: Box, fixes: Fixes, clock: Clock) -> Oracle | None:
        """That game's oracle for one box, if there is a quicker one than a counterexample for each coalition."""
        return None

    def candidates(self, feature: int, side: Subset) -> Sequence[int] | None:
        """A few values of a subset, such that an assertion that fails anywhere also fails at one of them. None if no
        such list is known."""
        domain = self.model.domains[feature]
        if side.span is None or not isinstance(domain, Numbers):
            return side.codes
        if not self.model.is_flat(feature):
            return None
        return [*side.codes, *(domain.member(cell, part, self.x[feature]) for cell, part in domain.pieces(side))]


class Model(ABC):
    title: str
    """As in "this naive credal classifier"."""
    schema: Schema
    library: Callable[[Sequence[Mapping[str, str]]], list[str | None]] | None = None
    """While the estimator that it was imported from is at hand: that one's class at points that are given as they are
    printed. It is None for a point that the estimator cannot be given, or that its rounding decides."""
    exact_sums: ExactSums | None = None
    """For a model whose scores are sums over the features."""
    unchecked = ""
    """What no verification can check of how the model was made."""

    def __getstate__(self) -> dict[str, Any]:
        """The estimator is left out of a pickle."""
        return {name: value for name, value in vars(self).items() if name != "library"}

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.classes.names

    @property
    def features(self) -> tuple[str, ...]:
        return self.schema.features.names

    @property
    def domains(self) -> Sequence[Domain]:
        return self.schema.domains

    # What it predicts at one point.

    @abstractmethod
    def predict_at(self, z: Point) -> list[int]:
        """The classes that remain possible, rising."""

    def dominates_at(self, z: Point, y: int, rival: int) -> bool:
        return y != rival and self.predict_at(z) == [y]

    def is_true(self, assertion: Assertion, z: Point) -> bool:
        kind, (y, *others) = assertion
        if kind == "dominates":
            return all(self.dominates_at(z, y, rival) for rival in others)
        if kind == "does not dominate":
            return not self.dominates_at(z, y, others[0])
        if kind == "undecided":
            return not self.dominates_at(z, y, others[0]) and not self.dominates_at(z, others[0], y)
        return (self.predict_at(z) == [y, *others]) != (kind == "not")

    def confirms(self, assertion: Assertion, points: Sequence[Point]) -> Iterable[bool]:
        """`is_true` at many points, for a check. A black box overrides this, to go round its cache."""
        return map(partial(self.is_true, assertion), points)

    def posterior_at(self, z: Point) -> Sequence[tuple[Fraction, Fraction] | None]:
        """The least and greatest probability of each class. Empty for a model that has none."""
        return ()

    def leanings_at(self, z: Point) -> Sequence[Any]:
        """A score for each class, which picks among the possible classes where one label is needed."""
        return [bounds[0] if bounds else 0 for bounds in self.posterior_at(z)]

    def score_at(self, z: Point) -> Score | None:
        """None unless one number decides the class."""
        return None

    # What a search needs.

    def compile(self, assertion: Assertion, x: Point) -> Compiled:
        return Compiled(self, assertion, x)

    def is_flat(self, feature: int) -> bool:
        """Whether the model answers alike at all the values of one cell of this feature."""
        return True

    def is_steady(self, y: int | None, feature: int, steps: Sequence[tuple[int, int]], box: Box, clock: Clock) -> bool:
        """Whether it is sure that no such step of a feature, from one value to another, turns the prediction y into
        another anywhere in a box. With None, that is of every prediction. False says nothing."""
        if (sums := self.exact_sums) is None:
            return not steps
        classes = range(len(self.classes))
        pairs = product(classes if y is None else [y], classes, steps)
        return all(
            sums.margin(feature, old, k, rival) <= sums.margin(feature, new, k, rival) for k, rival, (old, new) in pairs
        )

    # The same for many rows at once.

    def predict_rows(self, codes: Codes, clock: Clock) -> NDArray[np.bool_]:
        """For each row and class, whether the class remains possible."""
        kept = np.zeros((codes.shape[1], len(self.classes)), dtype=bool)
        for row in range(len(kept)):
            clock.check()
            kept[row, self.predict_at(point_in(codes, row))] = True
        return kept

    def likeliest_rows(self, codes: Codes, kept: NDArray[np.bool_]) -> NDArray[np.intp]:
        guesses: NDArray[np.intp] = kept.argmax(axis=1)
        for row in np.flatnonzero(kept.sum(axis=1) > 1).tolist():
            guesses[row] = max(
                np.flatnonzero(kept[row]).tolist(), key=self.leanings_at(point_in(codes, row)).__getitem__
            )
        return guesses

    def explained_rows(
        self, codes: Codes, kept: NDArray[np.bool_], engine: str
    ) -> Iterator[tuple[NDArray[np.intp], Block]]:
        """Rows that this engine settles in bulk, with a smallest explanation of each over all the features."""
        return iter(())

    def primes_at(self, xs: Sequence[Point], y: int, clock: Clock) -> Block | None:
        """Any one explanation at each of some points of the domain, where y is predicted. None if that is no quicker
        than one at a time."""
        return None

    def summed_margins(self, codes: Codes, y: int) -> SummedMargins | None:
        """For a model whose margins are sums over the features."""
        return None

    def clause_logs(self, classes: tuple[int, ...]) -> ClauseLogs | None:
        """For a naive model: the claim that the prediction is these classes, at any observation."""
        return None

    def score_terms(self, x: Point, baseline: Codes, y: int) -> Terms:
        """A class's raw score, with x on a coalition and the baseline elsewhere, as its mean over the baseline's rows.
        Where two classes have one score, that of the first is minus that of the second."""
        raise Unsupported(f"this {self.title} has no raw score; for any function of the rows, see Game.from_model")

    # For the check of an import.

    def estimates(self, codes: Codes, single: bool, aimer: Aimer) -> Estimates:
        """`single` says that the library may compute in float32. The `aimer` is told what the rows reach."""
        raise NotImplementedError

    def aimer(self, codes: Sequence[Codes]) -> Aimer:
        """`codes` has each feature's trial values, in the order of its cells."""
        return Aimer()

    # What an answer says of it.

    def stored(self) -> Document | None:
        """The model as its file holds it, if it has a format."""
        return None

    def origin(self) -> Document:
        """Without a file, nothing is known to tell this model from another, so there is no SHA-256."""
        return origin_of(stored) if (stored := self.stored()) else {}

    def left_out(self, x: Point) -> dict[str, list[str]]:
        """The features that an observation lacks, by what is done with them."""
        return {"left out": [name for name, code in zip(self.features, x, strict=True) if code == GAP]}

    def details(self, x: Point) -> Document:
        """Further keys of an answer in JSON."""
        return {}

    def graph(self, x: Point) -> nx.DiGraph[str] | None:
        """For a network: the class and the features that a claim rests on, with their arcs."""
        return None

    def chance(self, feature: int) -> Fraction:
        """For a Boolean function: the probability that a variable is true."""
        raise InputError("probabilities go with the primes of a fault tree or other Boolean function")
