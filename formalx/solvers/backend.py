"""What the engines need from a solver. Variables are Boolean and count from 1; -v is the negation of v."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

from formalx.core.clock import Clock

WeightedLiterals = Sequence[tuple[int, int]]
"""Pairs of a literal and its positive weight."""

Assignment = Callable[[int], bool]
"""The value of each literal in a solution."""


def linear_form(terms: WeightedLiterals) -> tuple[dict[int, int], int]:
    """The same sum as a coefficient for each variable and a constant."""
    coefficients: dict[int, int] = {}
    constant = 0
    for literal, weight in terms:
        coefficients[abs(literal)] = coefficients.get(abs(literal), 0) + (weight if literal > 0 else -weight)
        constant += weight if literal < 0 else 0
    return coefficients, constant


class Backend(ABC):
    """A solver for clauses and integer inequalities, to which constraints can be added between solves."""

    optimises: ClassVar[bool]
    """Whether `solve` minimises its objective. If not, it ignores it."""

    enumerates: ClassVar[bool] = False
    """Whether it offers `solutions`."""

    numbers: ClassVar[bool] = False
    """Whether it offers `number` and `mixed`."""

    exported: ClassVar[bool] = False
    """Whether the model goes to a file, where no solution is checked."""

    floor = 0
    """If it optimises: what the latest solve proved of its objective, even if it was cut short."""

    @abstractmethod
    def bits(self, terms: int) -> int:
        """How many bits a weight may have in a sum of so many terms."""

    @abstractmethod
    def variable(self) -> int:
        """A new variable."""

    @abstractmethod
    def clause(self, literals: Sequence[int]) -> None:
        """At least one of the literals is true."""

    def prefer(self, literals: Sequence[int]) -> None:
        """A hint to make these true, where the solver is free to."""
        return

    @abstractmethod
    def at_least(self, guard: int, terms: WeightedLiterals, need: int) -> None:
        """If `guard` is true, the weights of the true literals add up to `need` or more."""

    @abstractmethod
    def solve(self, assumptions: Sequence[int], objective: WeightedLiterals, clock: Clock) -> Assignment | None:
        """A solution in which the assumed literals are true, or None if there is none."""

    def number(self, low: int, high: int) -> int:
        """A new variable that takes any whole number in a range."""
        raise NotImplementedError

    def mixed(self, numbers: Sequence[tuple[int, int]], terms: WeightedLiterals, need: int) -> None:
        """Some numbers times their coefficients, and the weights of the true literals, add up to `need` or more."""
        raise NotImplementedError

    def solutions(self, shown: Sequence[int], clock: Clock) -> Iterator[int]:
        """Every solution in one run, as a bit mask over the `shown` variables."""
        raise NotImplementedError

    @classmethod
    def lightest(cls, groups: Sequence[Sequence[int]], clock: Clock) -> list[int]:
        """One position from each group of positive weights, such that the total weight is least."""
        solver = cls()
        choices = [[solver.variable() for _ in group] for group in groups]
        for choice in choices:
            solver.clause(choice)
        objective = [pair for both in zip(choices, groups, strict=True) for pair in zip(*both, strict=True)]
        value = solver.solve([], objective, clock)
        assert value is not None
        return [[*map(value, choice)].index(True) for choice in choices]
