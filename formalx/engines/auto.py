"""`auto`: the engine that answers each query by following the plan. It is the only one that starts others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import count, groupby
from typing import TypeVar

from formalx.core.clock import Budget, Clock
from formalx.engines import catalogue, plan
from formalx.engines.base import Chances, Engine, Family, Incumbent, Known, Objective, Query, Settings
from formalx.engines.shape import Shape
from formalx.errors import Unsupported
from formalx.games.simple import SimpleGame

T = TypeVar("T")


def _tries(steps: Sequence[plan.Step], shape: Shape, latest: str) -> Iterator[tuple[str, Budget | None]]:
    """The engines to try, with their budgets. A condition is tested only when its step is reached.

    Of those that take turns, the one that gave the `latest` answer goes first, as searches in one game are alike."""
    for in_turns, run in groupby(steps, lambda step: step.in_turns):
        fitting = (step for step in run if all(condition.holds(shape) for condition in step.when))
        if not in_turns:
            yield from ((step.engine, step.budget) for step in fitting)
        elif turns := sorted(fitting, key=lambda step: step.engine != latest):
            for doubling in count():
                for name, budget, *_ in turns:
                    yield name, budget and budget._replace(amount=budget.amount * 2**doubling)


class Auto(Engine):
    """Its `name` becomes that of the engine which is at work, or which answered last."""

    def __init__(
        self, game: SimpleGame, clock: Clock, settings: Settings, started: dict[str, Engine] | None = None
    ) -> None:
        self.settings, self._started = settings, {} if started is None else started
        self._objective, self._searching = Objective(), list[Engine]()
        super().__init__("auto", game, clock)

    def _engine(self, name: str) -> Engine:
        """An engine is started once, and keeps what it has built for the next query."""
        if name not in self._started:
            self._started[name] = engine = catalogue.started(name, self.game, self.clock, self.settings)
            engine.most_counted = plan.MOST_COUNTED.get(name, math.inf)
            engine.join(Auto(self.game, self.clock, self.settings, self._started))
        return self._started[name]

    def _answer(self, query: Query, ask: Callable[[Engine], T]) -> T:
        shape = Shape(self.game, query, self.clock, self.settings.many)
        refusal = Unsupported(f"no engine finds this game's {query} without a table")
        tries = _tries(plan.steps(shape.form, query), shape, self.name)
        for self.name, budget in tries:
            self.clock.check()
            try:
                with self.clock.limited(None):
                    engine = self._engine(self.name)
                with self.clock.limited(budget):
                    return ask(engine)
            except Unsupported as error:
                refusal = error
        raise refusal

    @property
    def incumbent(self) -> Incumbent:
        """The best that any engine has reached in the latest search."""
        merged = Incumbent(None, max((engine.incumbent.bound for engine in self._searching), default=0))
        for best in (engine.incumbent.best for engine in self._searching if engine.incumbent.best is not None):
            merged.offer(best, self._objective)
        return merged

    @incumbent.setter
    def incumbent(self, _: Incumbent) -> None:
        self._searching = []

    def smallest(self, objective: Objective) -> int | None:
        def search(engine: Engine) -> int | None:
            if engine not in self._searching:
                engine.incumbent = Incumbent()
                self._searching.append(engine)
            engine.bounded_by = None
            prime = engine.smallest(objective)
            self.name = engine.bounded_by or engine.name
            return prime

        self._objective, self._searching = objective, []
        return self._answer(objective.query, search)

    def wins(self, mask: int) -> bool:
        return self.game.wins_mask(mask, self.clock)

    def one(self) -> int | None:
        return self._answer("one", lambda engine: engine.one())

    def family(self, query: Query) -> Family:
        return self._answer(query, lambda engine: engine.family(query))

    @cached_property
    def primes(self) -> Family:
        return self.family("list")

    def vetoes(self) -> list[int]:
        return self._answer("veto", lambda engine: engine.vetoes())

    def easy_primes(self) -> Known:
        """Where the closed form gives a smallest prime, it also settles most players' roles with no search."""
        with suppress(Unsupported):
            if plan.steps(self.game.form, "smallest")[0].engine == "closed":
                return self._engine("closed").easy_primes()
        return {}

    def least_primes(self, known: Known) -> list[int | None]:
        if len(known := {**self.easy_primes(), **known}) == self.width:
            return super().least_primes(known)
        return self._answer("roles", lambda engine: engine.least_primes(known))

    def nulls(self, known: Known) -> list[int]:
        if len(known := {**self.easy_primes(), **known}) == self.width:
            return super().nulls(known)
        return self._answer("nulls", lambda engine: engine.nulls(known))

    def chance(self, slopes: bool) -> Chances:
        return self._answer("chance", lambda engine: engine.chance(slopes))

    def power(self, index: str) -> list[Fraction] | None:
        with suppress(Unsupported):
            return self._answer("power", lambda engine: engine.power(index))
        return None
