"""Checking someone else's explanations."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Literal, get_args

from formalx import engines
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.files import FilePath
from formalx.core.labels import label
from formalx.core.names import braced, several
from formalx.core.text import visible
from formalx.engines.base import Objective
from formalx.errors import InputError, Timeout
from formalx.formats.claims import read_claims
from formalx.games.claims import Claim, claim_of
from formalx.games.masks import mask_of
from formalx.games.oracle import shrunk
from formalx.games.simple import SimpleGame
from formalx.queries.searches import AnyGame, simple_game
from formalx.verifier.source import Source, source_of

Said = Literal["all", "one", "smallest"]
"""What is said of some sets: that they are all the primes, that each is a prime, or that each is a smallest."""


@dataclass(frozen=True)
class Finding:
    explanation: list[str]
    status: Literal["prime", "not minimal", "not a smallest", "not an implicant", "repeated", "contradictory"]
    removable: list[str] = field(default_factory=list)
    """Members that can all go together, which leaves a prime."""
    completion: dict[str, str] | None = None
    """A point that agrees with the explanation and breaks the claim."""
    smaller: list[str] | None = None
    """A prime of fewer members."""

    def __str__(self) -> str:
        text = f"{braced(self.explanation)}: {self.status}"
        if self.smaller is not None:
            return f"{text}; {braced(self.smaller)} is smaller"
        if self.removable:
            return f"{text}; {', '.join(self.removable)} can go"
        cells = ", ".join(f"{name} = {value}" for name, value in (self.completion or {}).items())
        return f"{text}; it fails at {cells}" if cells else text


@dataclass(repr=False)
class ClaimsReport:
    findings: list[Finding] = field(default_factory=list)
    unchecked: int = 0
    """How many explanations the time did not reach."""
    complete: bool | None = None
    """Whether the list lacks nothing that it is said to have. None if the time ran out first."""
    missing: list[str] | None = None
    """A prime that is not in the list."""
    caveat: str = ""
    what: Said = "all"

    @property
    def problems(self) -> list[str]:
        wrong = [str(finding) for finding in self.findings if finding.status != "prime"]
        return wrong + ([] if self.missing is None else [f"the prime {braced(self.missing)} is missing"])

    @property
    def ok(self) -> bool:
        """Whether all that is said of the list is true."""
        return bool(self.complete) and not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        if self.complete is None:
            rest = {"all": " and the list's completeness", "smallest": " and the least size", "one": ""}[self.what]
            last = f"Out of time: {self.unchecked} explanations{rest} were not checked."
        elif self.what != "all":
            right = (
                f"Each is a {'smallest ' * (self.what == 'smallest')}prime." if self.findings else "There is no prime."
            )
            last = f"Wrong: {self.problems[0]}." if self.problems else right
        else:
            last = "The list is complete." if self.complete else f"The list is not complete: {self.problems[-1]}."
        return "\n".join([*map(str, self.findings), last, *filter(None, [self.caveat])])


def _means(claim: Claim, player: int, text: str) -> bool:
    """Whether a text is some spelling of the player's observed value."""
    feature, code = claim.fixes[player]
    return claim.model.schema.code(feature, text) == code


def _player(game: SimpleGame, entry: object) -> int:
    """A name, or `feature = value` with the value that the feature is observed at."""
    name, equals, value = label(entry).partition("=")
    if not equals or game.roster.matches(entry) or (claim := claim_of(game)) is None:
        return game.roster.index(entry)
    player = game.roster.index(name)
    seen = claim.observation[game.players[player]]
    as_printed = label(value) in (label(seen), visible(seen))
    if claim is game and not as_printed and not _means(claim, player, label(value)):
        raise InputError(f"an explanation has {label(entry)}, but the observation has {visible(seen)}")
    return player


def _finding(game: SimpleGame, source: Source, mask: int) -> Finding:
    if game.contradictory(mask):
        return Finding(game.names(mask), "contradictory")
    if not source.wins(mask):
        completion = source.counterexample(mask) if isinstance(game, Claim) else None
        if not isinstance(game.primal, Claim):
            on = mask if game.primal is game else ~mask
            completion = {name: label(bool(on >> place & 1)) for place, name in enumerate(game.players)}
        return Finding(game.names(mask), "not an implicant", completion=completion)
    if source.flaw(mask) is None:
        return Finding(game.names(mask), "prime")
    prime = shrunk(mask, source.wins)
    if source.flaw(prime):  # it covers only points whose output does not matter
        return Finding(game.names(mask), "not an implicant")
    return Finding(game.names(mask), "not minimal", game.names(mask ^ prime))


def require_said(what: object) -> None:
    if what not in get_args(Said):
        raise InputError(f'what must be "all", "one" or "smallest", not {shown(what)}')


def _against_a_smallest(findings: list[Finding], game: SimpleGame, least: int | None) -> list[Finding]:
    smaller = game.names(least or 0)
    return [
        replace(own, status="not a smallest", smaller=smaller)
        if own.status == "prime" and len(own.explanation) > len(smaller)
        else own
        for own in findings
    ]


def check_claims(
    game: AnyGame,
    claims: FilePath | Iterable[Iterable[Any]],
    what: Said = "all",
    *,
    engine: str = "auto",
    timeout: float | None = None,
) -> ClaimsReport:
    """Judge each explanation of a list or file. `ok` says that they are "all" the primes, that each is "one", or that
    each is a "smallest".

    The model as it was written judges each one. `engine` looks for a prime that the list lacks, or for a smaller one.
    An empty list says that there is no prime.

    >>> fx.check_claims(fx.formula("a | b & c"), [["a", "b"], ["b", "c"]])
    {a, b}: not minimal; b can go
    {b, c}: prime
    The list is not complete: the prime {a} is missing.
    >>> fx.check_claims(fx.formula("a | b & c"), [["a"]], what="smallest").ok
    True
    """
    require_said(what)
    clock = Clock(timeout)
    if not isinstance(claims, str | PathLike | Iterable):
        raise InputError(f"claims must be a file or a list of explanations, not {shown(claims)}")
    entries = list(read_claims(claims) if isinstance(claims, str | PathLike) else claims)
    try:
        simple = simple_game(game, clock, literals=True)
    except Timeout:
        return ClaimsReport(unchecked=len(entries), what=what)
    masks = [mask_of(_player(simple, name) for name in several(names)) for names in entries]
    report, seen = ClaimsReport(caveat=simple.caveat, what=what), set()
    try:
        source = source_of(simple, clock)
        for mask in masks:
            report.findings.append(
                Finding(simple.names(mask), "repeated")
                if mask in seen and what == "all"
                else _finding(simple, source, mask)
            )
            seen.add(mask)
        working, missing = engines.start(engine, simple, clock), None
        if what == "all" or not masks:  # however many primes there are, a missing one is among the first len(seen) + 1
            missing = next((prime for prime in working.primes.masks(False) if prime not in seen), None)
        elif what == "smallest":
            report.findings = _against_a_smallest(report.findings, simple, working.smallest(Objective()))
        report.complete, report.missing = missing is None, None if missing is None else simple.names(missing)
    except Timeout:
        report.unchecked = len(masks) - len(report.findings)
    return report
