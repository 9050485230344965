"""Labreuche's properties of values, checked on one game and one value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from formalx import engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.games import subsets
from formalx.games.tabulated import Game
from formalx.games.worths import TOLERANCE, Number, Worths
from formalx.queries.searches import AnyGame, simple_game
from formalx.values.catalogue import VALUES, value_name
from formalx.values.classical import BASES, tabulated
from formalx.values.subgames import by_player
from formalx.values.sufficient import Value, built_in, in_subgames

_RECOMPUTED = 10
"""Up to this many players, a built-in value with no table of subgames is recomputed on each subgame."""

_GENERAL = (
    "null player",
    "efficiency",
    "super efficiency",
    "essential singleton",
    "equal treatment",
    "subset dominance",
)


@dataclass(frozen=True)
class Verdict:
    """`holds` is None for a property that was not checked. `detail` is the counterexample, or the reason."""

    holds: bool | None
    detail: str = ""

    def __bool__(self) -> bool:
        return self.holds is True

    def __str__(self) -> str:
        word = {True: "holds", False: "fails", None: "not checked"}[self.holds]
        return f"{word}: {self.detail}" if self.detail else word


def _verdict(counterexamples: Iterator[str]) -> Verdict:
    found = next(counterexamples, None)
    return Verdict(found is None, found or "")


class _Checker:
    def __init__(self, game: AnyGame, values: list[Number], tolerance: float, clock: Clock) -> None:
        self.game, self.values, self.tolerance, self.clock = game, values, tolerance, clock
        self.players = range(len(values))

    def gets(self, player: int) -> str:
        return f"{self.game.players[player]} gets {self.values[player]}"

    def differ(self, one: Number, other: Number) -> bool:
        return bool(max(one - other, other - one) > self.tolerance)

    def above(self, one: int, other: int) -> bool:
        return bool(self.values[one] - self.values[other] > self.tolerance)

    def sufficiency(self) -> dict[str, Verdict]:
        """The four properties of a value on 0-1 games."""
        simple = simple_game(self.game, self.clock)
        engine = engines.start("auto", simple, self.clock)
        sizes, vetoes = [p and p.bit_count() for p in engine.least_primes({})], engine.vetoes()
        pairs = [(i, j) for i, j in permutations(self.players, 2) if self.above(i, j)]
        checks = {
            "(i)": (
                f"{self.gets(i)}, but is null" for i in self.players if not sizes[i] and self.differ(self.values[i], 0)
            ),
            "(ii)a": (
                f"{self.gets(i)}, but wins alone"
                for i in self.players
                if sizes[i] == 1 and self.differ(self.values[i], 1)
            ),
            "(ii)b": (f"{self.gets(i)} and the veto player {self.gets(j)}" for i, j in pairs if j in vetoes),
            "(iii)": (
                f"{self.gets(i)} and {self.gets(j)}, though no prime of the first is smaller than the second's smallest"
                for i, j in pairs
                if (sizes[i] or np.inf) >= (sizes[j] or np.inf)
            ),
        }
        return {f"sufficiency {name}": _verdict(found) for name, found in checks.items()}

    def _same(self, one: subsets.ByCoalition, other: subsets.ByCoalition, tolerance: float) -> bool:
        self.clock.check()
        return bool((abs(one - other) <= tolerance).all())

    def _symmetric(self, worths: Worths, one: int, other: int) -> bool:
        view = worths.table.reshape(-1, 2, 1 << other - one - 1, 2, 1 << one)
        return self._same(view[:, 0, :, 1], view[:, 1, :, 0], worths.tolerance)

    def general(self, worths: Worths) -> list[Verdict]:
        total, whole = sum(self.values), worths[-1]
        sums = f"the values add up to {total}, and all together are worth {whole}"
        checks = [
            (
                f"{self.gets(i)}, but is null"
                for i in self.players
                if self.differ(self.values[i], 0) and self._same(*subsets.halves(worths.table, i), worths.tolerance)
            ),
            iter([sums] if self.differ(total, whole) else []),
            iter([sums] if whole - total > self.tolerance else []),
            (
                f"{self.gets(i)}, but alone it is worth as much as all together, {whole}"
                for i in self.players
                if not self.differ(worths[1 << i], whole) and self.differ(self.values[i], whole)
            ),
            (
                f"{self.gets(i)} and {self.gets(j)}, but they are interchangeable"
                for i, j in combinations(self.players, 2)
                if self.differ(self.values[i], self.values[j]) and self._symmetric(worths, i, j)
            ),
        ]
        return [*map(_verdict, checks)]


def _drops(game: Game, value: str | Value, clock: Clock) -> Iterator[str]:
    subgames = in_subgames(game, value, clock)
    for player, name in enumerate(game.players):
        shares = subgames.shares(player)
        if (drop := shares.first_drop(subgames.tolerance)) is not None:
            before, after = (f"{shares.at(p)} in {game.braces(subsets.joined(p, player))}" for p in drop)
            yield f"{name} gets {before}, but {after}"


def _subset_dominance(game: Game, value: str | Value, clock: Clock) -> Verdict:
    width = len(game.players)
    if isinstance(value, str) and value not in BASES:
        if width <= _RECOMPUTED:
            return _verdict(_drops(game, VALUES[value], clock))
        if value != "share":
            return Verdict(True, "by its definition, as a maximum over subgames")
        return Verdict(None, f"the limit for this value is {_RECOMPUTED} players")
    if built_in(value) is None and width > limits.SUPPLIED_PLAYERS:
        return Verdict(None, f"the limit for a value of your own is {limits.SUPPLIED_PLAYERS} players")
    return _verdict(_drops(game, value, clock))


def check_axioms(game: AnyGame, value: str | Value, *, timeout: float | None = None) -> dict[str, Verdict]:
    """Each of Labreuche's properties, for a value given by name (as `--value` takes it) or as a function of a game.

    The four sufficiency properties are checked on monotone games of 0s and 1s only. `docs/values.md` defines them all.

    >>> print(fx.check_axioms(fx.formula("a | b"), "shapley")["subset dominance"])
    fails: a gets 1 in {a}, but 1/2 in {a, b}
    """
    clock = Clock(timeout)
    if callable(value):
        given = value(game if isinstance(game, Game) or built_in(value) else tabulated(game, "auto", clock))  # type: ignore[arg-type]
    else:
        given = VALUES[value := value_name(value)](game, timeout=clock.remaining)
    numbers = Worths.of(by_player(game, given))
    wide = len(game.players) > limits.TABULATED_PLAYERS
    table = None if wide else tabulated(game, "auto", clock)
    worths = None if table is None else table.worths(clock).relative()
    exact = numbers.exact and (worths is None or worths.exact)
    tolerance = 0 if exact else TOLERANCE if worths is None else worths.float_tolerance
    checker = _Checker(game, [numbers[i] for i in range(len(game.players))], tolerance, clock)
    verdicts = checker.sufficiency() if table is None or (table.is_boolean() and table.is_monotone()) else {}
    if table is None or worths is None:
        return verdicts | dict.fromkeys(_GENERAL, Verdict(None, "the game is too wide to tabulate"))
    return verdicts | dict(
        zip(_GENERAL, [*checker.general(worths), _subset_dominance(table, value, clock)], strict=True)
    )
