"""The interfaces of an engine and of a family of primes. Questions are asked and answered in bit masks."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import ClassVar, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from formalx.core.clock import Clock
from formalx.core.progress import status
from formalx.errors import Timeout, Unsupported
from formalx.games.masks import Block, Spool, flags_of, members, pack, unpack
from formalx.games.simple import SimpleGame

Query = Literal[
    "smallest", "cheapest", "holding", "one", "stream", "list", "count", "veto", "nulls", "roles", "power", "chance"
]
"""`cheapest` is a smallest prime with costs, and `holding` one with a required player. `stream` is all primes in any
order, and `list` any other use of the list. `roles` are each player's smallest prime, for sigma01."""

FEW = 12
"""Up to this many players, any engine is quick, and what counts is the time to load it."""

Known = Mapping[int, int | None]
"""For some players, a smallest prime that holds each. A null player has None."""

Chances = tuple[Fraction, dict[int, tuple[Fraction, Fraction]]]
"""The chance that a function is true; and for the variables that it reads, their own chance and the slope in it."""


class Settings(NamedTuple):
    """How the plan, and each engine, goes about a game."""

    many: bool = False
    """Whether many such games are to come, so that the time to load an engine does not count."""
    short_cuts: bool = True
    """Whether a game of few players gets the ways that suit only such games. Without them, small games check the ways
    that wide ones take."""


USUAL = Settings()


@dataclass(frozen=True)
class Objective:
    """The cost of a prime, and the constraints on it: it holds none of `without`, and it holds `containing`."""

    costs: tuple[int, ...] | None = None
    without: int = 0
    containing: int | None = None
    unit: Fraction = Fraction(1)
    """What a cost of 1 is, in the user's terms."""

    @property
    def query(self) -> Query:
        return "holding" if self.containing is not None else "smallest" if self.costs is None else "cheapest"

    def cost(self, mask: int) -> int:
        return mask.bit_count() if self.costs is None else sum(self.costs[i] for i in members(mask))

    def in_users_terms(self, cost: int) -> int | Fraction:
        return cost if self.unit == 1 else cost * self.unit

    def allows(self, mask: int) -> bool:
        return not mask & self.without and (self.containing is None or bool(mask >> self.containing & 1))


@dataclass
class Incumbent:
    """How far the search for a smallest prime has come: the best prime so far, and a lower bound."""

    best: int | None = None
    """The cheapest prime found that meets the objective's constraints."""
    bound: int = 0
    """No such prime costs less."""

    def offer(self, prime: int, objective: Objective) -> None:
        if objective.allows(prime) and (self.best is None or objective.cost(prime) < objective.cost(self.best)):
            self.best = prime

    def is_proved(self, objective: Objective) -> bool:
        return self.best is not None and objective.cost(self.best) <= self.bound


def sizes_of(block: Block) -> NDArray[np.intp]:
    sizes: NDArray[np.intp] = np.bitwise_count(block).sum(axis=1, dtype=np.intp)
    return sizes


def least_in(blocks: Iterable[Block], width: int) -> list[int | None]:
    """For each player, the first of the smallest sets that hold it."""
    least: list[int | None] = [None] * width
    known = np.full(width, width + 1)
    for block in filter(len, blocks):
        block = block[np.argsort(sizes_of(block), kind="stable")]
        firsts = (flags := flags_of(block, width)).argmax(axis=0)
        sizes = np.where(flags.any(axis=0), sizes_of(block[firsts]), width + 1)
        for player in np.flatnonzero(sizes < known).tolist():
            (least[player],), known[player] = unpack(block[firsts[player], None]), sizes[player]
    return least


def nonzero(counts: Iterable[int]) -> dict[int, int]:
    return {size: count for size, count in enumerate(counts) if count}


def digits(number: int, base: int) -> dict[int, int]:
    """Counts by size, from a number that has a digit of `base` bits for each."""
    return nonzero(number >> shift & (1 << base) - 1 for shift in range(0, number.bit_length(), base))


class Family:
    """The primes of one game. This class answers by listing them, and a subclass may know a quicker way.

    A subclass gives `masks` or `blocks`, and gets the other.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine, self.width, self.clock = engine, engine.width, engine.clock
        self._listed = 0

    def masks(self, by_size: bool) -> Iterator[int]:
        """Every prime, once."""
        for block in self.blocks(by_size):
            yield from unpack(block)

    def blocks(self, by_size: bool) -> Iterator[Block]:
        """The primes in bulk, in the same order. A slow engine sends small blocks, so that none waits long."""
        found: list[int] = []
        due = 0.0
        try:
            for prime in self.masks(by_size):
                found.append(prime)
                if len(found) >= 4096 or time.monotonic() > due:
                    ready, found = found, []
                    yield pack(ready, self.width)
                    due = time.monotonic() + 0.1
        except (Timeout, KeyboardInterrupt):
            if found:
                yield pack(found, self.width)
            raise
        if found:
            yield pack(found, self.width)

    def _counted_blocks(self, size: int | None = None) -> Iterator[Block]:
        self._listed, most = 0, self.engine.most_counted
        for block in filter(len, self.up_to(size, False)):
            self._listed += len(block)
            if self._listed > most:
                raise Unsupported(
                    f"the exact count is out of reach: there are more than {most:,} primes, and this game "
                    f"can only be counted by listing them; name the {self.engine.name} engine to go on regardless"
                )
            yield block

    def up_to(self, most: int | None, by_size: bool) -> Iterator[Block]:
        """The primes of at most so many players. With a limit, they come by size."""
        if most is None:
            yield from self.blocks(by_size)
            return
        for block in self.blocks(True):
            yield block[: np.count_nonzero(sizes_of(block) <= most)]
            if sizes_of(block[-1:]).sum() > most:
                return

    def likeliest(self) -> Iterator[int]:
        """The primes, from the greatest product of their players' chances down."""
        primes = [prime for block in self._counted_blocks() for prime in unpack(block)]
        return iter(sorted(primes, key=self.engine.game.joint_chance, reverse=True))

    def by_chance(self, most: int | None) -> Iterator[Block]:
        def kept(by_size: bool) -> Iterator[int]:
            return (prime for prime in self.likeliest() if most is None or prime.bit_count() <= most)

        return Listed(self.engine, kept).blocks(False)

    def count_by_size(self, most: int | None = None) -> dict[int, int]:
        """Size -> the number of primes of that size, without the zeros."""
        counts = np.zeros(self.width + 1, dtype=np.int64)
        for block in self._counted_blocks(most):
            counts += np.bincount(sizes_of(block), minlength=len(counts))
        return nonzero(counts.tolist())

    def rough_bounds(self, clock: Clock) -> tuple[int, int]:
        """After a count that failed: the number listed, and Sperner's bound, as no prime holds another."""
        return self._listed, math.comb(self.width, self.width // 2)

    def at_least(self, clock: Clock) -> int:
        """There are this many primes or more. It takes no listing."""
        return 0

    def bounds(self) -> tuple[int, int]:
        """The count is between these, which are what could be proven in the time."""
        try:
            return (count := self.count()), count
        except (Timeout, Unsupported):
            return self.rough_bounds(self.clock)

    def sample(self, size: int, random: np.random.Generator) -> list[int]:
        """Primes drawn independently and uniformly. Empty if there is none."""
        spool = Spool(self.width)
        for block in self._counted_blocks():
            spool.add(block)
        places, drawn, start = random.integers(len(spool) or 1, size=size), pack([0] * size, self.width), 0
        for block in spool.blocks():
            inside = (start <= places) & (places < start + len(block))
            drawn[inside], start = block[places[inside] - start], start + len(block)
        return unpack(drawn) if start else []

    def occurrences_by_size(self) -> list[dict[int, int]]:
        """For each player, `count_by_size` of the primes that hold it."""
        held = np.zeros((self.width + 1, self.width), dtype=np.int64)
        for block in self._counted_blocks():
            sizes, bits = sizes_of(block), flags_of(block, self.width)
            for size in np.unique(sizes).tolist():
                held[size] += bits[sizes == size].sum(axis=0, dtype=np.int64)
        return [*map(nonzero, held.T.tolist())]

    def count(self) -> int:
        """The number of primes."""
        return sum(map(len, self._counted_blocks()))

    def occurrences(self) -> tuple[int, list[int]]:
        """The number of primes, and for each player the number that hold it."""
        total, held = 0, np.zeros(self.width, dtype=np.int64)
        for block in self._counted_blocks():
            total += len(block)
            held += flags_of(block, self.width).sum(axis=0, dtype=np.int64)
        return total, list(held.tolist())


class Listed(Family):
    """The primes that a function lists."""

    def __init__(self, engine: Engine, lister: Callable[[bool], Iterable[int]]) -> None:
        super().__init__(engine)
        self._lister = lister

    def masks(self, by_size: bool) -> Iterator[int]:
        for prime in self._lister(by_size):
            yield prime
            self.clock.check()


class Engine(ABC):
    """One way to find the primes of a game. It raises `Unsupported` for a game or query that it cannot do."""

    settings = USUAL
    has_short_cuts: ClassVar[bool] = False
    """Whether it goes another way on a game of few players."""
    most_counted: float = math.inf
    """Counting by listing gives up past this many primes."""
    algorithms: ClassVar[str | None] = None
    """The general algorithms that it uses, if it does. Engines that share these are one opinion on whether a prime is
    a smallest, and on whether a list is complete."""
    bounded_by: str | None = None
    """Another engine, if a call of `smallest` rested on that one's search. `auto` clears it before each call."""

    def __init__(self, name: str, game: SimpleGame, clock: Clock) -> None:
        self.name, self.game, self.clock = name, game, clock
        self.width = len(game.players)
        self.incumbent = Incumbent()
        """That of the latest call of `smallest`."""
        self._plan: Engine | None = None

    def refuse(self, reason: str) -> NoReturn:
        raise Unsupported(f"the {self.name} engine {reason}")

    def join(self, plan: Engine) -> None:
        """Work as a step of `auto`, and not as an engine that was asked for by name."""
        self._plan = plan

    @property
    def searcher(self) -> Engine:
        """Who finds the smallest primes that a larger query needs. In `auto`, each such search follows the plan."""
        return self._plan or self

    @abstractmethod
    def wins(self, mask: int) -> bool:
        """Whether a coalition wins, by this engine's own means."""

    @abstractmethod
    def smallest(self, objective: Objective) -> int | None:
        """The best prime for the objective, or None if none qualifies."""

    @cached_property
    @abstractmethod
    def primes(self) -> Family: ...

    def family(self, query: Query) -> Family:
        """The primes, for a `stream`, a `list` or a `count`. It is now that an engine runs out of its budget."""
        return self.primes

    def one(self) -> int | None:
        """Any prime, by the quickest way. None if there is none."""
        return next(self.primes.masks(False), None)

    def vetoes(self) -> list[int]:
        """The players that are in every prime. A game that nobody wins has none."""
        everyone = self.game.everyone
        if not self.wins(everyone):
            return []
        return [player for player in range(self.width) if not self.wins(everyone ^ 1 << player)]

    def least_primes(self, known: Known) -> list[int | None]:
        """For each player, a smallest prime that holds it. A null player has None. Some may be `known` already.

        A prime of the least size of all serves each of its members, and symmetric players share an answer.
        """
        if len(known) == self.width:
            return [known[player] for player in range(self.width)]
        if not (overall := self.searcher.smallest(Objective())):
            return [None] * self.width
        least: dict[int, int | None] = {**dict.fromkeys(members(overall), overall), **known}
        first: dict[Hashable, int] = {}
        for player, signature in enumerate(self.signatures):
            other = first.setdefault(signature, player)
            if player in least:
                continue
            if other != player:
                prime = least[other]
                least[player] = prime and (prime if prime >> player & 1 else prime ^ 1 << other ^ 1 << player)
                continue
            with status(partial("{:,} of {:,} players are done".format, len(least), self.width)):
                least[player] = prime = self.searcher.smallest(Objective(containing=player))
            if prime and prime.bit_count() == overall.bit_count():
                least = dict.fromkeys(members(prime), prime) | least
        return [least[player] for player in range(self.width)]

    @cached_property
    def signatures(self) -> Sequence[Hashable]:
        """One key for each player. Players with equal keys are symmetric: they can be swapped in any coalition."""
        return range(self.width)

    def nulls(self, known: Known) -> list[int]:
        """The players that are in no prime."""
        return [player for player, prime in enumerate(self.least_primes(known)) if prime is None]

    def easy_primes(self) -> Known:
        """Those answers of `least_primes` that take no search."""
        return {}

    def power(self, index: str) -> list[Fraction] | None:
        """The `"shapley"` or `"banzhaf"` power of each player, or None if it takes a table of all coalitions."""
        return None

    def chance(self, slopes: bool) -> Chances:
        """Its variables are independent. Those of the second part may be left out unless `slopes` are asked for."""
        self.refuse("does not find probabilities; use diagram")
