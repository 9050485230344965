"""The check of a general game's values: the closed form, branch and bound, a solver and the table must agree."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import cast

from formalx.core.clock import Clock
from formalx.engines import ENGINES
from formalx.errors import Timeout, Unsupported
from formalx.games.tabulated import Game
from formalx.values import classical
from formalx.values.attribution import Attribution
from formalx.values.catalogue import VALUES
from formalx.values.mobius import mobius, terms_of
from formalx.verifier.comparison import STEP_SECONDS
from formalx.verifier.report import Outcome, Report

BASES = ("shapley", "banzhaf")
CHECKED = (*BASES, *(f"sufficient-{base}" for base in BASES))

_FAMILIES = {
    "closed": "closed form",
    "branch": "branch and bound",
    "milp": "solver encoding",
    "scip": "solver encoding",
    "exhaustive": "definition",
    "dividends": "dividends",
}
_TABULATED, _DEFINED = 20, 8
"""The most players for the table of all coalitions, and for a coalition's value by the definition."""


def _by_definition(game: Game, base: str, player: str, coalition: frozenset[str]) -> Fraction:
    """The player's weighted mean contribution in the subgame on the coalition."""
    others, total = sorted(coalition - {player}), Fraction(0)
    for size in range(len(coalition)):
        ways = len(coalition) * math.comb(len(others), size) if base == "shapley" else 2 ** len(others)
        gains = (Fraction(game.worth({player, *some}) - game.worth(some)) for some in combinations(others, size))
        total += sum(gains, Fraction(0)) / ways
    return total


def _by_dividends(game: Game, base: str, clock: Clock) -> Attribution:
    """Each term of the Möbius transform is shared among its members."""
    values = dict.fromkeys(game.players, Fraction(0))
    for names, dividend in mobius(game, timeout=clock.remaining).items():
        for name in names:
            values[name] += Fraction(dividend) / (len(names) if base == "shapley" else 2 ** (len(names) - 1))
    return Attribution(game.players, values.values())


def _value(game: Game, name: str, engine: str, clock: Clock) -> Attribution:
    return cast(Attribution, VALUES[name](game, engine=engine, timeout=clock.remaining))


def _answers(game: Game, name: str, named: str, clock: Clock, report: Report) -> Iterator[tuple[str, Attribution]]:
    """What each engine that applies gives for a value. Each gets half of the time that is left, or else a minute."""
    base = name.removeprefix("sufficient-")
    if base == name:
        with suppress(Unsupported, Timeout):
            yield "dividends", _by_dividends(game, base, clock)
    engines = ["closed", *(["exhaustive"] if len(game.players) <= _TABULATED else [])]
    engines += ["branch", "milp"] if base != name else []
    for engine in dict.fromkeys([*engines, *({named} - {"auto"})]):
        try:
            share = clock.within(STEP_SECONDS if clock.remaining is None else clock.remaining / 2)
            yield engine, _value(game, name, engine, share)
        except Unsupported as error:
            report.engines.setdefault(engine, Outcome("skipped", str(error)))
        except Timeout:
            report.engines[engine] = Outcome("out of time", f"it did not give {name} in time")


def _unattained(game: Game, base: str, sigma: Attribution, clock: Clock) -> Iterator[str]:
    """A large coalition's value is taken from the closed form in its subgame."""
    for player, coalition in sigma.coalitions.items():
        clock.check()
        if len(coalition) <= _DEFINED:
            value = _by_definition(game, base, player, coalition)
        else:
            value = getattr(classical, base)(game.subgame(coalition))[player]
        if value != sigma[player]:
            yield f"{player} gets {value} in the coalition that is said to give it {sigma[player]}"


def verify_values(game: Game, shown: Mapping[str, Attribution] | None, clock: Clock, named: str = "auto") -> Report:
    """Judge the values that were `shown`, by name, or else those of `auto`. They are cross-checked if two families of
    method agree on each. A `named` engine takes part, if it serves such games."""
    if not (game.terms or game.worths(clock).exact):
        raise Unsupported("the values of a game of floats are measurements, which cannot be verified exactly")
    named = ENGINES.spelling(named)
    report, weakest = Report(caveat=game.caveat, asked={named}), len(_FAMILIES)
    termed = Game.from_worths(game.players, terms_of(game, clock))
    for name in CHECKED if shown is None else shown:
        if name not in CHECKED:
            report.leave(name)
            continue
        try:
            said = shown[name] if shown else _value(termed, name, "auto", clock)
        except (Unsupported, Timeout):
            report.leave(name)
            weakest = 0
            continue
        answers = dict(_answers(termed, name, named, clock, report))
        for engine, answer in answers.items():
            wrong = [f"{engine}: its {name} of {p} is {answer[p]}, not {said[p]}" for p in said if answer[p] != said[p]]
            report.disagreements += wrong[:1]
            known = report.engines.get(engine, Outcome("skipped", ""))
            before = f"{known.detail}, " * (known.status in ("agreed", "disagreed"))
            report.engines[engine] = Outcome(
                "disagreed" if wrong or known.status == "disagreed" else "agreed", before + name
            )
            report.families.add(_FAMILIES[engine])
        try:
            for problem in _unattained(game, name.removeprefix("sufficient-"), said, clock):
                report.disagree("model", problem)
        except Timeout:
            answers = {}
        report.confirmed, weakest = (
            report.confirmed + len(said.coalitions),
            min(weakest, len({*map(_FAMILIES.get, answers)})),
        )
    if weakest > 1 and report.families:
        report.checks.setdefault("model", Outcome("agreed", "each coalition shown gives its player that value"))
    report.checks.setdefault("model", Outcome("skipped", "some value was not reached by two families of method"))
    return report
