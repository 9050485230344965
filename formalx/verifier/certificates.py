"""Certificates: a statement about a model, with a proof that the stand-alone checker has accepted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal

from formalx import __version__, checker, engines
from formalx.core import limits
from formalx.core.clock import Clock
from formalx.core.documents import Document, dumps
from formalx.core.exact import shown
from formalx.core.files import FilePath, as_path, replacing
from formalx.engines.base import Objective
from formalx.errors import InputError, Timeout, Unsupported
from formalx.games.claims import claim_of
from formalx.games.simple import SimpleGame
from formalx.queries.searches import AnyGame, no_prime, objective_for, simple_game
from formalx.verifier.proving import Hint, Refuted, checker_for, first_line, last_line, prover_for, row_line
from formalx.verifier.report import Certificate, Report

_HEAD = ("format", "version", "model")


def _hint(game: SimpleGame, clock: Clock) -> Hint | None:
    if (claim := claim_of(game)) is None:
        return None

    def hint(mask: int, sparing: bool) -> list[str] | None:
        point = (claim.least_counterexample if sparing else claim.counterexample)(mask, clock)
        return None if point is None else [*claim.named(point).values()]

    return hint


def certified(
    game: SimpleGame,
    primes: Sequence[int],
    complete: bool,
    objective: Objective | None,
    clock: Clock,
    most: int | None = None,
) -> Certificate:
    """Find a proof, and have the checker accept it. `Refuted` says that the answer is wrong."""
    if (statement := game.statement()) is None:
        raise Unsupported("a certificate holds the model as a file, and this model has none that the checker reads")
    terms: dict[str, Any] = {}
    if objective is not None:
        costs = objective.costs and [cost * objective.unit for cost in objective.costs]
        terms = {"smallest": True, "costs": costs, "without": objective.without, "containing": objective.containing}
    certificate = Certificate(
        prover_for(statement, game.players, clock, _hint(game, clock)).certificate(
            primes, complete=complete, most=most, **terms
        )
    )
    try:
        judge = checker_for(statement["model"])
        verdict = judge.check({key: value for key, value in certificate.items() if key not in _HEAD})
    except checker.Malformed as error:
        raise Unsupported(f"the checker cannot take this proof: {error}") from None
    if not verdict.ok:
        raise Refuted(f"the checker refused the proof: {verdict.reason}")
    if [game.mask(names) for names in certificate["primes"]] != [*primes]:
        raise Refuted("the proof is about other sets than those shown")
    certificate.statement = verdict.statement
    certificate["provenance"] = {"formalx": __version__, "model_sha256": judge.digest}
    certificate["provenance"] |= {"caveat": game.caveat} if game.caveat else {}
    return certificate


def certify(
    game: AnyGame,
    what: Literal["all", "smallest", "one"] = "all",
    costs: Mapping[Any, object] | None = None,
    without: Iterable[object] = (),
    containing: object = None,
    *,
    engine: str = "auto",
    timeout: float | None = None,
) -> Certificate:
    """Find "all" primes, a "smallest" or any "one", with a proof that can be checked without formalx.

    `costs`, `without` and `containing` narrow the smallest, as in `smallest`. The checker has accepted the
    certificate that is returned. `Unsupported` says that the proof would be too large for it.

    >>> certificate = fx.certify(fx.formula("a | b & c"), "smallest")
    >>> certificate["primes"], certificate["smallest"]
    ([['a']], True)
    >>> certificate.save("why.json")
    """
    if what not in ("all", "smallest", "one"):
        raise InputError(f'what must be "all", "smallest" or "one", not {shown(what)}')
    clock = Clock(timeout)
    simple = simple_game(game, clock, literals=True)
    objective = objective_for(simple, costs, without, containing)
    if what == "smallest":
        prime = engines.start(engine, simple, clock).smallest(objective)
        if prime is None and (objective.without or objective.containing is not None):
            raise no_prime(simple, objective)
        primes = [] if prime is None else [prime]
    elif costs is not None or objective != Objective():
        raise InputError('costs, without and containing go with what="smallest"')
    elif what == "one":
        primes = [] if (prime := engines.start(engine, simple, clock).one()) is None else [prime]
    else:
        primes = list(islice(engines.start(engine, simple, clock).primes.masks(False), limits.CERTIFIED_PRIMES + 1))
    if len(primes) > limits.CERTIFIED_PRIMES:
        raise Unsupported(f"a certificate lists at most {limits.CERTIFIED_PRIMES:,} primes; verify checks longer lists")
    certificate = certified(
        simple, primes, what == "all" or not primes, objective if what == "smallest" else None, clock
    )
    certificate["provenance"]["settings"] = {"what": what, "engine": engine}
    return certificate


def check(certificate: FilePath | Mapping[str, Any]) -> checker.Verdict:
    """Check a certificate, or a table's file of them, with the stand-alone checker.

    The verdict has `ok`, the `statement` in words and, if it was not proved, the `reason`. What is not a
    certificate is an `InputError`.

    >>> verdict = fx.check(fx.certify(fx.formula("a | b & c")))
    >>> verdict.ok, "It has no other prime implicant." in verdict.statement
    (True, True)
    """
    try:
        return checker.check(dict(certificate) if isinstance(certificate, Mapping) else str(as_path(certificate)))
    except checker.Malformed as error:
        raise InputError(f"not a certificate: {error}") from None


@contextmanager
def certificate_lines(
    path: FilePath, model: Document | None, provenance: Document, whole: Callable[[], bool]
) -> Iterator[Callable[[int, Report], None]]:
    """A JSON Lines file that holds the model once, and a step that adds a row's certificate to it.

    At a timeout or Ctrl-C the file is still ended, and says that it is not the whole table.
    """
    if model is None:
        raise Unsupported("a certificate holds the model as a file, and this model has none that the checker reads")
    rows: list[bool] = []
    stopped: BaseException | None = None
    with replacing(path) as file:

        def add(row: int, report: Report) -> None:
            if report.certificate and report.ok:
                body = {key: value for key, value in report.certificate.items() if key != "provenance"}
                file.write(dumps(row_line(row, body)) + "\n")
            rows.append(bool(report.certificate and report.ok))

        file.write(dumps(first_line(model) | {"provenance": provenance}) + "\n")
        try:
            yield add
        except (Timeout, KeyboardInterrupt) as error:
            stopped = error
        file.write(dumps(last_line(sum(rows), not stopped and all(rows) and whole())) + "\n")
    if stopped:
        raise stopped
