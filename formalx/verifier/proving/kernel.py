"""The search that shows that a claim holds throughout a region, or finds a counterexample in it.

The method is branch and bound, and `search_from` is the mirror of the checker's `check_region`: one writes the steps
that the other reads. A strategy looks at one part at a time, and closes it, splits it or finds a counterexample.

The invariant is that the stack here is the one that the checker will have after the steps written so far. A strategy
closes a part only when the checker's own test passes, so a poor strategy costs time but writes no false step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from formalx import checker
from formalx.checker import Bound, Claim, Meter, Part, Point, Region
from formalx.core.clock import Clock
from formalx.errors import Unsupported


class Refuted(Exception):
    """The answer is wrong. The message names a counterexample."""


class Unlisted(Exception):
    """The search needs a number of each of some features that the claim does not list."""

    def __init__(self, marks: dict[str, str]) -> None:
        self.marks = marks


class TimedMeter(Meter):
    """The checker's meter, with a deadline. A search is charged at least what checking its proof will be."""

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.clock = clock

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise Unsupported("a proof would take more work than the checker allows")
        self.clock.check()

    @contextmanager
    def allowing(self, percent: int = 90) -> Iterator[None]:
        """Start again with a share of the checker's limit. A statement that it would not read is `Unsupported`."""
        self.left = checker.WORK * percent // 100
        try:
            yield
        except checker.Malformed as error:
            raise Unsupported(f"the checker cannot take this statement: {error}") from None


class Counterexample(NamedTuple):
    """The claim fails at this point, once the fixed features take their observed values."""

    point: Point
    clause: int = 0
    """For a claim of inequalities, a clause that fails there."""


class Split(NamedTuple):
    numbers: Sequence[int]
    """Those of the step: a feature, and then what the first branch keeps of it."""
    halves: Sequence[Any] = ()
    """What the bound's `halves` would give, if the strategy has computed that already."""


Evidence = Counterexample | list[str]
"""A counterexample, or the steps that show that there is none."""


def step(word: str, *numbers: int) -> str:
    return " ".join([word, *map(str, numbers)])


def search_from(bound: Bound[Any], root: Part, decide: Callable[[Part], Evidence | Split]) -> Evidence:
    """Split a part until `decide` has closed each part, or has found a counterexample in one."""
    steps, stack = [], [root]
    while stack:
        part = stack.pop()
        found = decide(part)
        if isinstance(found, Counterexample):
            return found
        if isinstance(found, Split):
            steps.append(step(bound.splits, *found.numbers))
            stack += found.halves or bound.halves(part, found.numbers)
        else:
            steps += found
    return steps


class Strategy:
    """How to search the bounds of one claim. There is a subclass for each kind of bound."""

    takes_hints = False
    """Whether its search is slow enough that an engine's guess at a counterexample is worth trying first."""

    def __init__(self, claim: Claim, meter: Meter) -> None:
        self.claim, self.meter = claim, meter

    def holds(self, point: Point) -> bool:
        self.meter.spend(self.claim.cost)
        return self.claim.holds(point)

    def search(self, region: Region) -> Evidence:
        steps = []
        for bound in self.claim.bounds:
            found = self.search_bound(bound, region)
            if isinstance(found, Counterexample):
                return found
            steps += found
        return steps

    def search_bound(self, bound: Any, region: Region) -> Evidence:
        return search_from(bound, bound.start(region), partial(self.decide, bound, region))

    def decide(self, bound: Any, region: Region, part: Any) -> Evidence | Split:
        """A counterexample in this part of the region, or the steps that close the part, or how to split it."""
        raise NotImplementedError

    def located(self, texts: Sequence[str]) -> Point | None:
        """The point that stands for a hint's values, if there is one."""
        return [values.index(text) for values, text in zip(self.claim.values.values(), texts, strict=True)]
