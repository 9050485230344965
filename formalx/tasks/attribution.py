"""`attribute`: several values of one game, side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import braced, several
from formalx.core.progress import status
from formalx.core.text import aligned, json_number, numbers, printable
from formalx.errors import InputError, Timeout
from formalx.games.claims import claim_of
from formalx.games.tabulated import Game
from formalx.games.worths import Worths
from formalx.queries.searches import AnyGame, veto_players
from formalx.report.content import Batch, Figure, Records, Section
from formalx.report.result import Outputs, Result, run
from formalx.values import mobius as transform
from formalx.values.attribution import Attribution
from formalx.values.axioms import Verdict, check_axioms
from formalx.values.catalogue import VALUES, value_name
from formalx.values.classical import BASES, tabulated
from formalx.values.reliability import MEASURES
from formalx.values.subgames import by_player
from formalx.values.sufficient import Value

if TYPE_CHECKING:
    from formalx.verifier.report import Report

_QUICK_PLAYERS = {True: 16, False: 100}
"""Up to this many players, of a claim (True) or a function (False), the power indices are shown unasked."""

_MEANINGS = {
    "sufficient": "1 / the size of the smallest deciding set that needs the player; 0 if none does.",
    "shapley": "the player's mean contribution, over all orders in which the players could arrive.",
    "banzhaf": "the player's mean contribution, over all sets of the other players.",
    "proportional": "the total, divided in proportion to what each player is worth alone.",
    **{f"sufficient-{base}": f"the most that {base} gives the player within any one set of players." for base in BASES},
    "share": "the fraction of the minimal deciding sets that hold the player.",
    "normalised-banzhaf": "Banzhaf power, scaled to a sum of 1.",
    "deegan-packel": "the player's mean part of a minimal deciding set, which its members share equally.",
    "holler": "in proportion to the number of minimal deciding sets that hold the player.",
    "birnbaum": "how much more likely the top event is with this event than without.",
    "criticality": "the fraction of the top event's probability that goes if this event never happens.",
    "raw": "risk achievement worth: the factor by which the risk grows if this event happens.",
    "rrw": "risk reduction worth: the factor by which the risk falls if this event never happens.",
}

_NOT_SHAP = (
    "Shapley values here are of the explanation game, in which a set of features is worth 1 if its observed values "
    "force the claim, and 0 if not. They are not SHAP values, which share out a model's score."
)


class Comparison(Result):
    verification: Report | None = None

    def __init__(self, game: AnyGame, names: Sequence[str], axioms: bool, engine: str) -> None:
        self.game, self.players = game, game.players
        self.origin = game.origin() | ({"caveat": game.caveat} if game.caveat else {})
        self.settings = {"game": game.describe(), "values": names, "axioms": axioms, "engine": engine}
        self.values: dict[str, Mapping[str, Any]] = {}
        self.roles: dict[str, str] = {}
        self.axioms: dict[str, dict[str, Verdict]] = {}
        self.of_sets: dict[str, Mapping[frozenset[str], Any]] = {}
        """The interaction index or the Möbius transform, if either was asked for."""

    def _notes(self) -> list[str]:
        """What a reader must know of these values."""
        named = (name.partition(",")[0] for name in self.values)  # after a timeout, a name goes on with ", at least"
        has_shapley = "interaction" in self.of_sets or any(name in ("shapley", "sufficient-shapley") for name in named)
        return [_NOT_SHAP] if has_shapley and claim_of(self.game) is not None else []

    def _set_rows(self, name: str) -> list[list[str]]:
        sets = (self.game.braces(self.game.mask(names)) for names in self.of_sets[name])
        return [["set", name], *map(list, zip(sets, numbers([*self.of_sets[name].values()]), strict=True))]

    def records(self) -> Records:
        self.columns, *rows = self._table(lambda column: [*map(json_number, column)])
        return Records(self.columns, [dict(zip(self.columns, row, strict=True)) for row in rows])

    def _coalitions(self) -> dict[str, dict[str, list[str]]]:
        """For each sufficient value and player, a coalition that attains it."""
        return {
            name: {player: self.game.names(self.game.mask(names)) for player, names in value.coalitions.items()}
            for name, value in self.values.items()
            if isinstance(value, Attribution) and value.coalitions
        }

    def _table(self, show: Callable[[list[Any]], list[Any]] = numbers) -> list[list[Any]]:
        columns = {"player": [*self.players]}
        for name, value in self.values.items():
            own = partial(numbers, fractions=False) if name in MEASURES and show is numbers else show
            columns[name] = own([value[p] for p in self.players])
        columns |= {"role": [self.roles.get(p, "") for p in self.players]} if self.roles else {}
        for name, found in self._coalitions().items():
            columns[f"{name} with"] = [braced(names) if self.values[name][p] else "" for p, names in found.items()]
        return [[*columns], *map(list, zip(*columns.values(), strict=True))]

    def _axiom_rows(self, name: str) -> list[list[str]]:
        return [[axiom, str(verdict)] for axiom, verdict in self.axioms[name].items()]

    def shows(self, listing: bool) -> bool:
        return False

    def closing(self) -> list[str]:
        parts = [
            printable(f"Values in the {self.game.describe()}:"),
            aligned(self._table()),
            *self._notes(),
            self.game.caveat,
        ]
        parts += [f"\nProperties of {name}:\n{aligned(self._axiom_rows(name))}" for name in self.axioms]
        parts += [f"\n{aligned(self._set_rows(name))}" for name in self.of_sets]
        parts += [f"\n{self.verification!r}"] if self.verification is not None else []
        return [*filter(None, parts), *super().closing()]

    def fields(self) -> Document:
        values = self.values.items()
        exact = [(name, value) for name, value in values if all(isinstance(x, Fraction) for x in value.values())]
        return {
            "values": {name: {p: json_number(x) for p, x in value.items()} for name, value in values},
            "exact": {name: {p: str(x) for p, x in value.items()} for name, value in exact},
            "coalitions": self._coalitions(),
            "roles": self.roles,
            **({"notes": notes} if (notes := self._notes()) else {}),
            "axioms": {name: {axiom: vars(v) for axiom, v in found.items()} for name, found in self.axioms.items()},
            **{
                name: [
                    {"set": self.game.names(self.game.mask(names)), "value": json_number(x), "exact": str(x)}
                    for names, x in found.items()
                ]
                for name, found in self.of_sets.items()
            },
            **({} if self.verification is None else {"verification": self.verification.as_dict()}),
        }

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        from formalx.report.plots import plot_values

        meanings = [f"{name}: {_MEANINGS[name]}" for name in self.values if name in _MEANINGS]
        meanings += filter(None, [*self._notes(), self.game.caveat])
        if self._coalitions():
            meanings.append('A "with" column shows a set of players in which that value is reached.')
        if self.roles:
            meanings.append("A veto player is in every minimal deciding set, and a null player in none.")
        drawable = all(abs(x) < 1e300 for value in self.values.values() for x in value.values())
        rows = len(self.players) * (0.5 + 0.5 * len(self.values)) if self.values and drawable else 0
        figure = Figure("values", "The values side by side", partial(plot_values, self.values), rows, wide=True)
        reports = [] if self.verification is None else [self.verification]
        return f"Values in the {self.game.describe()}", [
            Section("What each player counts for", meanings, self._table(), [figure]),
            *(Section(f"Properties of {n}", table=[["property", "result"], *self._axiom_rows(n)]) for n in self.axioms),
            *(Section(f"Sets of players: {name}", table=self._set_rows(name)) for name in self.of_sets),
            *(Section(own.title, table=[["check", "status", "detail"], *own.rows()], folded=True) for own in reports),
        ]


def _defaults(game: AnyGame, engine: str, clock: Clock) -> list[str]:
    if isinstance(game, Game) and len(game.players) > limits.TABULATED_PLAYERS and game.terms:
        return ["shapley", "sufficient-shapley"]
    if isinstance(game, Game) and not (game.is_boolean(clock) and game.is_monotone()):
        return ["shapley", "sufficient-shapley", *(["sufficient-proportional"] if game.is_monotone() else [])]
    quick = len(game.players) <= _QUICK_PLAYERS[claim_of(game) is not None] and engine == "auto"
    return ["sufficient", "shapley", "banzhaf"] if quick else ["sufficient"]


def _own(value: Value, game: AnyGame, engine: str, timeout: float | None) -> Attribution:
    """A user's own value, as exact numbers or as floats. As in `check_axioms`, it is given a `Game`."""
    numbers = Worths.of(by_player(game, value(tabulated(game, "auto", Clock(timeout)))))
    return Attribution(game.players, map(numbers.__getitem__, range(len(game.players))))


def _add(result: Comparison, name: str, value: str | Value, engine: str, clock: Clock) -> None:
    game, find = result.game, VALUES[value] if isinstance(value, str) else partial(_own, value)
    try:
        with status(partial("the value {}".format, name)):
            result.values[name] = values = find(game, engine=engine, timeout=clock.remaining)
    except Timeout as late:
        if isinstance(late.best, Attribution):
            result.values |= {f"{name}, at least": late.best, f"{name}, at most": late.bound}
        raise
    if value == "sufficient":
        result.roles = dict.fromkeys((player for player in result.players if not values[player]), "null")
        vetoes = veto_players(game, engine=engine, timeout=clock.remaining)
        result.roles |= dict.fromkeys(filter(vetoes.__contains__, result.players), "veto")
    if result.settings["axioms"]:
        result.axioms[name] = check_axioms(game, value, timeout=clock.remaining)


def _judge(result: Comparison, clock: Clock) -> None:
    from formalx.verifier.values import verify_values

    values = {name: own for name, own in result.values.items() if isinstance(own, Attribution)}
    result.verification = report = verify_values(tabulated(result.game, "auto", clock), values, clock)
    report.unchecked += result.of_sets
    result.ok, result.disagreed = report.ok, bool(report.disagreements)


def _work(result: Comparison, values: Mapping[str, str | Value], engine: str, clock: Clock) -> Iterator[Batch]:
    game, asked = result.game, result.settings
    try:
        for name, value in (values or {name: name for name in _defaults(game, engine, clock)}).items():
            _add(result, name, value, engine, clock)
        if "interactions" in asked:
            result.of_sets["interaction"] = transform.interactions(game, asked["interactions"], timeout=clock.remaining)
        if "mobius" in asked:
            result.of_sets["mobius"] = transform.mobius(game, timeout=clock.remaining)
        if "verify" in asked:
            _judge(result, clock)
    except (Timeout, KeyboardInterrupt):
        yield result.records()
        raise
    yield result.records()


def _by_name(values: object) -> dict[str, str | Value]:
    """A value of the user's own may not pass for one of ours, nor for another of theirs."""
    given: list[tuple[object, Any]] = (
        [*values.items()] if isinstance(values, Mapping) else [(None, v) for v in several(values)]
    )
    found: dict[str, str | Value] = {}
    for key, value in given:
        value = next((name for name, own in VALUES.items() if own is value), value)
        value = value if callable(value) else value_name(value)
        name = label(key or (value if isinstance(value, str) else getattr(value, "__name__", "own").strip("<>")))
        if found.setdefault(name, value) != value or (name in (*VALUES, "player", "role") and value != name):
            raise InputError(f"the name {name} is taken; give values as a mapping from names of your own")
    return found


def attribute(
    game: AnyGame,
    values: Iterable[str | Value] | Mapping[str, str | Value] | Value = (),
    *,
    axioms: bool = False,
    interactions: int | None = None,
    mobius: bool = False,
    verify: bool = False,
    engine: str = "auto",
    timeout: float | None = None,
    output: Outputs = None,
) -> Comparison:
    """What `formalx attribute` does: some values of a game side by side, or a few that suit it.

    `values` are names that `--value` takes, or functions of your own from a `Game` to a number for each player. A
    mapping names the columns. `axioms` checks each value against the properties of `check_axioms`. `interactions` adds
    the interaction index up to that order, and `mobius` the Möbius transform. `verify` sets the engines against one
    another on Shapley's and Banzhaf's values, and on the sufficient values over them.

    Of a claim, such as `model.why(x)`, Shapley's value is that of the explanation game: a set of features is worth 1 if
    it forces the claim, and else 0. That is not SHAP. For interventional SHAP values, pass `model.score_game`.

    >>> fx.attribute(fx.formula("a | b"), ["shapley", "sufficient"])
    Values in the formula:
      player  shapley  sufficient  sufficient with
      a       1/2      1           {a}
      b       1/2      1           {b}
    """
    if not isinstance(game, AnyGame):
        raise InputError(f"expected a game or a Boolean function, not {shown(game)}; for a model, use model.why(x)")
    clock, named = Clock(timeout), _by_name(values)
    result, more = Comparison(game, [*named], axioms, engine), {"mobius": mobius, "verify": verify}
    result.settings |= {key: True for key, wanted in more.items() if wanted}
    result.settings |= {} if interactions is None else {"interactions": interactions}
    return run(result, _work(result, named, engine, clock), output)
