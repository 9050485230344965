"""From the options to a model, its rows, or a game."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from formalx.classifiers.base import Classifier
from formalx.cli.options import Given, items, pairs
from formalx.core.clock import Clock
from formalx.core.documents import parse, shaped
from formalx.core.files import blaming, decode, read_bytes
from formalx.core.labels import quantity
from formalx.core.names import Names
from formalx.core.table import Table
from formalx.errors import InputError
from formalx.formats.loading import Loaded, expression, load, names_a_model
from formalx.formats.votes import BRACKETS
from formalx.games.tabulated import Game
from formalx.models.credal.fitting import fit
from formalx.queries.searches import AnyGame, simple_game
from formalx.tables.reading import as_table
from formalx.tasks.observations import Observations
from formalx.tasks.request import Explainable, Request

T = TypeVar("T")

_OF_FILES = ("top", "quota", "mission_time")
_OF_IMPORTS = ("threshold", "trained_on", "group", "bounds", "whole")
_KNOWN = ("fixed", "allow", "given")


def names(known: Names, texts: Iterable[str], option: str) -> list[str]:
    """Each text is one name, or else a CSV line of them."""
    return [name for text in texts for name in ([text] if known.matches(text) else items([text], option))]


def _refuse_options_of_files(source: Given, what: str) -> None:
    """Loading may run in another thread, where `Given.refuse` has no command to look at."""
    for key in source.keys() & {*_OF_FILES, *_OF_IMPORTS}:
        raise InputError(f"--{key.replace('_', '-')} does not apply to {what}")


def _allowed(text: str) -> object:
    low, dots, high = map(str.strip, text.partition(".."))
    if dots and all(not end or quantity(end) is not None for end in (low, high)):
        return low or None, high or None
    return items([text], "--allow")


def _bounds(text: str) -> object:
    if not isinstance(ends := _allowed(text), tuple):
        raise InputError(f"--bounds takes NAME=LOW..HIGH, not {text}")
    return ends


def _threshold(text: str) -> float:
    if (number := quantity(text.strip())) is None or text.startswith("00"):
        raise InputError(f"--threshold takes numbers with commas between them, as in 0.3 or 100000,250000; not {text}")
    return float(number)


def import_keywords(source: Given) -> dict[str, Any]:
    """Those of `load` that the options for a booster's file stand for."""
    bounds, groups = (pairs(source.get(key, ()), f"--{key}") for key in ("bounds", "group"))
    return {
        "data": source.get("trained_on"),
        "bounds": {name: _bounds(text) for name, text in bounds.items()} or None,
        "whole": items(source["whole"], "--whole") if "whole" in source else None,
        "threshold": [*map(_threshold, items(source["threshold"], "--threshold"))] if "threshold" in source else None,
        "groups": {name: items([text], "--group") for name, text in groups.items()} or None,
    }


def in_time(clock: Clock, read: Callable[[], T]) -> T:
    """Readers know no clock. Under --timeout one runs aside, and is left behind if it takes too long."""
    return read() if clock.seconds is None else clock.watch(read, lambda: None)


def fit_keywords(fitting: Given, table: Table) -> dict[str, Any]:
    bins: dict[str, Any] = {}
    for name, how in pairs(fitting.get("bins", ()), "--bins").items():
        whole = how.isdecimal() and len(how) < 9
        bins[name] = None if how.lower() == "none" else int(how) if whole else items([how], "--bins")
    if "target" not in fitting:
        raise InputError("name the column of classes with --target")
    return fitting | {"bins": bins, "drop": names(table.names, fitting.get("drop", ()), "--drop")}


class Source:
    """SOURCE or --formula, loaded, with the observations that the options point to."""

    def __init__(
        self,
        source: Given,
        where: Given,
        fitting: Given,
        reading: Given,
        timeout: float | None,
        covering: bool = False,
        of_games: bool = False,
    ) -> None:
        self.where, self._reading, self.clock = where, reading, Clock(timeout)
        self.missing = fitting.get("missing", ())
        self._fitted_on: Table | None = None
        where.at_most_one("at", "row")
        if not covering:
            where.at_most_one("at", "data")
        if ("files" in source) == ("formula" in source):
            raise InputError("give either a file or --formula")
        contamination = fitting.pop("contaminate", None)
        self.loaded = in_time(self.clock, lambda: self._load(source, fitting))
        if contamination is not None:
            if not isinstance(self.loaded, Classifier):
                raise InputError("--contaminate applies to a classifier only")
            self.loaded = self.loaded.contaminated(contamination)
        if not isinstance(self.loaded, Explainable) and not of_games:
            where.refuse("applies to a classifier or a Boolean function only")

    def _load(self, source: Given, fitting: Given) -> Loaded:
        files = source.get("files", ())
        if len(files) == 1 and "target" in fitting and not names_a_model(files[0]):
            _refuse_options_of_files(source, "a table that is fitted")
            self._fitted_on = table = as_table(files[0], **self._reading)
            model: Classifier = fit(table, **fit_keywords(fitting, table))
            return model
        if unused := [f"-{'-' * (name != 's')}{name}" for name in fitting if name not in ("target", "missing")]:
            raise InputError(f"{unused[0]} applies only when a table is fitted, with --target")
        if files and not (len(files) == 1 and BRACKETS.fullmatch(files[0])):
            own: dict[str, Any] = {key: source.get(key) for key in _OF_FILES}
            return load(files, **import_keywords(source), **own, target=fitting.get("target"), **self._reading)
        _refuse_options_of_files(source, "a formula")
        return expression(source["formula"] if "formula" in source else files[0])

    @property
    def model(self) -> Explainable:
        if not isinstance(self.loaded, Explainable):
            raise InputError("this takes a classifier or a Boolean function; for a game, use attribute or primes")
        return self.loaded

    @property
    def single(self) -> bool:
        """Whether the options name one observation."""
        return "at" in self.where or "row" in self.where

    @property
    def has_rows(self) -> bool:
        """Whether they name a table of observations, or need one."""
        return not self.single and (isinstance(self.loaded, Classifier) or "data" in self.where)

    @property
    def has_table(self) -> bool:
        return "data" in self.where or self._fitted_on is not None

    @cached_property
    def table(self) -> Table:
        """The table that holds the observations."""
        if "data" in self.where:
            return in_time(self.clock, lambda: as_table(self.where["data"], **self._reading))
        if self._fitted_on is None:
            raise InputError("say what to explain: --at FEATURE=VALUE,... or --data FILE")
        return self._fitted_on

    @cached_property
    def point(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The one observation, and its values that the model never saw."""
        if "at" in self.where:
            x = pairs(items(self.where["at"], "--at"), "--at")
            return self.model.schema.from_texts(x, self.missing) if isinstance(self.model, Classifier) else x, {}
        if self.has_rows and not ("data" in self.where and self.table.size == 1):
            raise InputError("name one observation, with --at FEATURE=VALUE,... or --row N")
        row = self.table.position(self.where.get("row", 1))
        observations = Observations(self.model, self.table, self.missing)
        return observations.at(row), observations.unknown(row)

    def question(self, claim: Given) -> dict[str, Any]:
        """The claim, as the keywords of a `Request`."""
        claim.at_most_one("prefer", "undecided", "why_not")
        if "over" in claim and not claim.typed("prefer", "why_not"):
            raise InputError("--over needs --prefer or --why-not")
        if not isinstance(model := self.loaded, Classifier):
            claim.refuse("applies to a classifier only", "prefer", "over", "undecided", "why_not", *_KNOWN)
            return claim
        asked = {key: value for key, value in claim.items() if key not in _KNOWN}
        asked |= {"over": names(model.schema.classes, claim["over"], "--over")} if "over" in claim else {}
        asked["fixed"] = names(model.schema.features, claim.get("fixed", ()), "--fixed")
        asked["allowed"] = {n: _allowed(text) for n, text in pairs(claim.get("allow", ()), "--allow").items()} or None
        given = claim.get("given", ())
        return asked | {"given": " & ".join(f"({text})" for text in given) if given[1:] else next(iter(given), None)}

    def moves(self, given: Given) -> dict[str, Any]:
        """The options of `MOVES`, as keywords. They are taken out of `given`."""
        asked: dict[str, Any] = {}
        for key in given.keys() & {"up", "down"}:
            asked[key] = names(self.model.schema.features, given.pop(key), f"--{key}")
        if (path := given.pop("names", None)) is not None:
            with blaming(path):
                asked["names"] = shaped(parse(decode(read_bytes(path), None)), dict, "the names")
        return asked

    def game(self, claim: Given, change: Callable[[AnyGame], AnyGame] = lambda game: game) -> AnyGame:
        """The one game that the options name. `change` comes before any --contrastive."""
        question = Request(**self.question(claim))
        if isinstance(self.loaded, Classifier) or self.where:
            game = change(question.claim(self.model, self.point[0]))
        else:
            game = change(self.loaded)
        if not question.contrastive:
            return game
        return game.dual() if isinstance(game, Game) else simple_game(game, self.clock).dual()
