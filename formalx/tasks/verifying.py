"""What `formalx verify` does beyond one game: a table, a campaign, and someone else's explanations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from formalx import engines
from formalx.core.clock import Clock
from formalx.core.documents import Document, dumps
from formalx.core.exact import shown
from formalx.core.files import FilePath, keeping_inputs, replacing
from formalx.core.limits import CERTIFIED_PRIMES
from formalx.core.names import several
from formalx.core.progress import Progress, progress_bar
from formalx.core.text import plural
from formalx.errors import ClaimError, Inapplicable, InputError
from formalx.games.claims import claim_of
from formalx.games.simple import SimpleGame
from formalx.queries.searches import AnyGame
from formalx.report.content import Batch
from formalx.report.result import Outputs, Result, run
from formalx.tables.reading import Reading
from formalx.tasks.observations import Observations
from formalx.tasks.request import Explainable, Request
from formalx.verifier.claims import Said, check_claims, require_said
from formalx.verifier.printed import check_row
from formalx.verifier.report import LEVELS, Level
from formalx.verifier.verification import Verification, verified

if TYPE_CHECKING:
    from formalx.tasks.observations import Data


class Tally(Result):
    """The verdict on some cases. `level` is that of the least well checked."""

    kinds, judges, ok = ("json", "txt"), True, False

    def __init__(self, total: int, settings: Document, origin: Document) -> None:
        self.total, self.settings, self.origin = total, settings, origin
        self.checked = 0
        """Cases that were checked in full, or in which a disagreement was found."""
        self.inapplicable = 0
        self.levels: Counter[Level] = Counter()
        self.disagreements: list[str] = []
        self.unfinished: dict[int, str] = {}
        """Of a campaign: by number, each case that was begun and not checked in full, with how to run it again."""
        self.details: Document = {}
        self.text = ""

    def add(self, level: Level, disagreements: Sequence[str]) -> None:
        self.levels[level] += 1
        self.checked += level in LEVELS[:2] or bool(disagreements)
        self.disagreements += disagreements
        self.disagreed = bool(self.disagreements)

    @property
    def level(self) -> Level:
        least = LEVELS[max(map(LEVELS.index, self.levels), default=-1)]
        return least if self.ok else "sampled" if not self.disagreed and self.levels.keys() - {"none"} else "none"

    def closing(self) -> list[str]:
        false = f" (in {self.inapplicable:,} the claim is false)" if self.inapplicable else ""
        verdict = "DISAGREEMENT" if self.disagreed else "Verified" if self.ok else "Not verified"
        counts = f"{plural(self.checked, 'case')} checked, {self.total - self.checked:,} skipped{false}"
        levels = ", ".join(f"{self.levels[level]:,} {level}" for level in LEVELS[:3] if self.levels[level])
        summary = f"{verdict}: {counts}, {plural(len(self.disagreements), 'disagreement')}{levels and '; '}{levels}."
        skipped = [f"case {number} was not checked in full ({how})" for number, how in self.unfinished.items()]
        if "seed" in self.settings and (done := self.levels.total()) < self.total:
            skipped.append(f"the cases from {done + 1} on were not reached")
        return [*([self.text] if self.text else [*self.disagreements, *skipped, summary]), *super().closing()]

    def fields(self) -> Document:
        counts: Document = {"checked": self.checked, "skipped": self.total - self.checked}
        counts |= {"unfinished": [*self.unfinished]} if self.unfinished else {}
        levels = {"level": self.level, "levels": self.levels} if "claims" not in self.details else {}
        return self.details | {"ok": self.ok, **levels, **counts, "disagreements": self.disagreements}


def _work(tally: Tally, job: Callable[[Tally, Progress], None], progress: bool | None) -> Iterator[Batch]:
    with progress_bar(progress) as show:
        job(tally, show)
    every = not tally.disagreed and 0 < tally.checked == tally.total - tally.inapplicable
    tally.ok = tally.details.get("ok", every)
    yield from ()


def verify_game(
    game: AnyGame,
    claims: FilePath | Iterable[Iterable[Any]] | None,
    engine: str,
    limit: int,
    thorough: bool,
    clock: Clock,
    output: Outputs,
    what: Said = "all",
) -> Tally:
    """`verify`, or `check_claims` if there are claims, as a result that can be written."""

    def job(tally: Tally, show: Progress) -> None:
        if claims is None:
            report = verified(game, clock, limit, progress=show, named=engine, thorough=thorough)
            tally.add(report.level, report.disagreements)
            tally.details, tally.text = report.as_dict(), repr(report)
            return
        found = check_claims(game, claims, what, engine=engine, timeout=clock.remaining)
        tally.total, tally.checked = len(found.findings) + found.unchecked, len(found.findings)
        tally.disagreements, tally.disagreed, tally.text = found.problems, bool(found.problems), repr(found)
        tally.details = {"claims": [*map(asdict, found.findings)], "missing": found.missing}
        tally.details |= {"complete": found.complete, "ok": found.ok}

    tally = Tally(1, {"game": game.describe(), "engine": engine, "limit": limit}, game.origin())
    tally.settings |= {} if claims is None else {"what": what}
    return run(tally, _work(tally, job, None), output)


@keeping_inputs()
def verify_table(
    model: Explainable,
    table: Data,
    *,
    prefer: object = None,
    over: object = None,
    undecided: Sequence[object] | None = None,
    why_not: object = None,
    fixed: Iterable[object] = (),
    allowed: Mapping[Any, Any] | None = None,
    given: str | None = None,
    contrastive: bool = False,
    engine: str = "auto",
    limit: int = CERTIFIED_PRIMES,
    missing: Iterable[object] = (),
    timeout: float | None = None,
    output: Outputs = None,
    progress: bool | None = None,
    **reading: Unpack[Reading],
) -> Tally:
    """What `formalx verify` does over a table: `verify` the whole list of primes of a claim, at each row.

    The claim is named as in `explain_table`. A named `engine` takes part in every comparison.

    >>> fx.verify_table(fx.formula("a | b"), pd.DataFrame({"a": [1, 0], "b": [1, 0]}))
    Verified: 2 cases checked, 0 skipped, 0 disagreements; 2 certified.
    """
    request, clock = Request.of(locals() | {"limit": None}), Clock(timeout)
    observations = Observations(model, table, missing, **reading)

    def job(tally: Tally, show: Progress) -> None:
        for row in range(len(observations)):
            clock.check()
            try:
                game = request.game(model, observations.at(row))
            except (ClaimError, Inapplicable):
                tally.inapplicable += 1
                continue
            report = Verification(game, clock, named=engine).all_primes(limit)
            check_row(report, claim_of(game), row, observations.cells)
            tally.add(report.level, [f"row {row + 1}: {problem}" for problem in report.disagreements])
            show("rows", row + 1, tally.total)

    tally = Tally(
        len(observations), request.claim_settings() | {"engine": engine, "limit": limit}, observations.origin()
    )
    return run(tally, _work(tally, job, progress), output)


def campaign(
    cases: int,
    seed: int = 0,
    *,
    algorithm: Callable[[SimpleGame], Any] | None = None,
    what: Said = "smallest",
    kinds: Iterable[str] = (),
    engine: str = "auto",
    folder: FilePath = ".",
    n_jobs: int | None = None,
    timeout: float | None = None,
    output: Outputs = None,
    progress: bool | None = None,
) -> Tally:
    """What `formalx verify --random` does: verify so many seeded random cases, rich in ties, zeros and gaps.

    A disagreement is shrunk and saved in `folder`, as a file that `load` replays. A case that could not be checked in
    full is named and saved too. SCIP sees one case in ten, or all with `engine="scip"`.

    With an `algorithm` of your own, that is what is checked. It takes a game, and gives a "smallest" prime, any "one",
    or a list of "all". `docs/verification.md` names the `kinds` of case, and by default there are all.

    >>> fx.campaign(3, seed=1).ok
    True
    >>> fx.campaign(10, algorithm=lambda game: next(fx.primes(game)), what="one", kinds=["pair"])
    Verified: 10 cases checked, 0 skipped, 0 disagreements; 10 certified.
    """
    from formalx.verifier.campaign import Algorithm, trials
    from formalx.verifier.cases import KINDS

    require_said(what)
    if algorithm is not None and not callable(algorithm):
        raise InputError(f"algorithm must be a function of a game, not {shown(algorithm)}")
    chosen, own = [*map(KINDS.spelling, several(kinds))], None if algorithm is None else Algorithm(algorithm, what)
    if own and "polynomial" in chosen:
        raise InputError("a polynomial has no primes, so that kind of case cannot check an algorithm")
    if not isinstance(cases, int) or cases < 1 or n_jobs == 0:
        raise InputError("a campaign needs at least one case, and n_jobs must be 1 or more, or -1 for one per core")
    clock, engine = Clock(timeout), engines.ENGINES.spelling(engine)

    def job(tally: Tally, show: Progress) -> None:
        for trial in trials(cases, seed, clock, n_jobs, engine, chosen, own):
            how = ""
            if trial.case is not None:
                with replacing(path := Path(folder, f"formalx-case-{seed}-{trial.number}.json")) as file:
                    file.write(dumps(trial.case, indent=1))
                replay = f"replay with: formalx verify {path} --engine {trial.engine} --thorough"
                how = f"fx.load({str(path)!r}) gives its game" if own else replay
                tally.unfinished |= {} if trial.disagreements else {trial.number: how}
            tally.add(trial.level, [f"case {trial.number} ({how}): {problem}" for problem in trial.disagreements[:1]])
            show("cases", trial.number, cases)

    settings: Document = {"cases": cases, "seed": seed, "engine": engine} | ({"kinds": chosen} if chosen else {})
    settings |= {"algorithm": getattr(algorithm, "__name__", "unnamed"), "what": what} if own else {}
    tally = Tally(cases, settings, {})
    return run(tally, _work(tally, job, progress), output)
