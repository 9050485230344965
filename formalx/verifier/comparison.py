"""Every engine answers, and the model judges each answer."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from formalx import engines as registry
from formalx.core.clock import Clock
from formalx.core.progress import Progress
from formalx.engines.base import Engine, Objective
from formalx.engines.catalogue import method_for
from formalx.errors import Timeout, Unsupported
from formalx.games.simple import SimpleGame
from formalx.verifier.derived import check_queries
from formalx.verifier.duality import check_duality
from formalx.verifier.proving import Refuted
from formalx.verifier.report import Outcome, Report, Status
from formalx.verifier.source import source_of

SAMPLE = 100
STEP_SECONDS = 60
"""With no timeout, what each engine gets for each step."""
_CERTIFIED_SECONDS = 10
"""The most that it gets once the answer is certified, and the comparison only tests the engines."""
_EXTRA_SECONDS = 5


@dataclass
class _Run:
    """One engine's answers."""

    smallest: int | None
    primes: list[int] = field(default_factory=list)
    finished: bool = False
    refusal: str = ""
    """Why it does not list."""


class Comparison:
    def __init__(self, game: SimpleGame, clock: Clock, progress: Progress, report: Report, thorough: bool) -> None:
        self.game, self.clock, self.progress, self.report, self._thorough = game, clock, progress, report, thorough
        self.required = ""
        """An engine whose refusal is an error."""
        self.proved: Sequence[int] = ()
        """Primes that a certificate covers."""
        self._engines: dict[str, Engine] = {}
        self._runs: dict[str, _Run] = {}

    def share(self, steps_left: float, default: float = STEP_SECONDS) -> Clock:
        remaining = self.clock.remaining
        seconds = default if remaining is None else remaining / steps_left
        return Clock(seconds if self.report.certificate is None else min(seconds, _CERTIFIED_SECONDS))

    def _start(self, names: Sequence[str], objective: Objective, later_steps: float) -> None:
        """Each engine finds a smallest prime."""
        for place, name in enumerate(names):
            self.progress(f"{name}: smallest", 0, None)
            try:
                engine = registry.start(name, self.game, self.share(len(names) - place + later_steps))
                self._runs[name] = _Run(engine.smallest(objective))
                self._engines[name] = engine
                self.report.engines[name] = Outcome("agreed", "")
            except Unsupported as error:
                if name == self.required:
                    raise
                self.report.engines[name] = Outcome("skipped", str(error).removeprefix(f"the {name} engine "))
            except Timeout:
                self.report.engines[name] = Outcome("out of time", "found no smallest prime")

    def _list(self, name: str, run: _Run, most: int, expected: int | None, clock: Clock) -> None:
        """Stops early once its pace shows that it cannot finish."""
        engine = self._engines[name]
        engine.clock.follow(clock)
        started, allowed = time.monotonic(), clock.seconds or 0
        try:
            for prime in islice(engine.primes.masks(False), most + 1):
                run.primes.append(prime)
                self.progress(f"{name}: all primes", len(run.primes), expected)
                spent = time.monotonic() - started
                if expected and spent > allowed / 10 and spent * expected > 2 * allowed * len(run.primes):
                    return
            run.finished = len(run.primes) <= most
        except Unsupported as error:
            if name == self.required:
                raise
            run.refusal = str(error).removeprefix(f"the {name} engine ")
        except Timeout:
            pass

    def _list_all(self, limit: int, expected: int | None) -> bool:
        """Returns whether the list is too long."""
        too_long = (expected or 0) > limit
        for place, (name, run) in enumerate(self._runs.items()):
            steps = len(self._runs) - place + 0.5
            self._list(name, run, min(limit, SAMPLE) if too_long else limit, expected, self.share(steps))
            if len(run.primes) > limit or too_long:
                too_long, run.finished = True, False
                del run.primes[min(limit, SAMPLE) :]
            expected = len(run.primes) if run.finished else expected
        return too_long

    def _judge(self, shown: Iterable[int]) -> dict[int, str | None]:
        """The model's word on each prime that anyone gave. Those in dispute go first."""
        votes = Counter(prime for run in self._runs.values() for prime in set(run.primes))
        first = [*(run.smallest for run in self._runs.values() if run.smallest is not None), *shown]
        asked = list(dict.fromkeys([*first, *sorted(votes, key=votes.__getitem__)]))
        flaws: dict[int, str | None] = dict.fromkeys(self.proved)
        asked = [*dict.fromkeys([*asked, *flaws])]
        status: Status = "agreed"
        try:
            source = source_of(self.game, self.share(1))
            for prime in asked:
                flaws[prime] = flaws[prime] if prime in flaws else source.flaw(prime)
                self.progress("model: each prime", len(flaws), len(asked))
        except Refuted as error:
            self.report.disagree("source", str(error))
        except (Timeout, Unsupported) as error:
            status = "out of time" if isinstance(error, Timeout) else "skipped"
        wrong = sum(flaw is not None for flaw in flaws.values())
        self.report.confirmed = len(flaws) - wrong
        self.report.checks["model"] = Outcome(
            "disagreed" if wrong else status,
            f"confirmed {len(flaws) - wrong:,} of {len(asked):,} as implicants from which no member can go",
        )
        return flaws

    def _faults(self, run: _Run, flaws: dict[int, str | None], objective: Objective | None) -> list[str]:
        braces, listed = self.game.braces, Counter(run.primes)
        true = [prime for prime, flaw in flaws.items() if flaw is None]
        given = dict.fromkeys([*([] if run.smallest is None else [run.smallest]), *listed])
        faults = [f"{flaws[prime]}" for prime in given if flaws.get(prime)][:3]
        faults += [f"lists {braces(prime)} more than once" for prime, times in listed.items() if times > 1][:3]
        if run.finished:
            faults += [f"misses the prime {braces(prime)}" for prime in true if prime not in listed][:3]
        if objective is None:
            return faults
        best = min(filter(objective.allows, true), key=objective.cost, default=None)
        if run.smallest is not None and not objective.allows(run.smallest):
            faults.append(f"gives {braces(run.smallest)}, which is not what was asked for")
        elif best is not None and (run.smallest is None or objective.cost(run.smallest) > objective.cost(best)):
            gave = "no prime" if run.smallest is None else braces(run.smallest)
            faults.append(f"gives {gave} as the smallest, but {braces(best)} is a prime")
        return faults

    def _conclude(
        self, flaws: dict[int, str | None], objective: Objective | None, listing: bool, too_long: str
    ) -> None:
        """Without an objective, the answer claims only that each set is a prime, which no shared loop decides."""
        for name, run in self._runs.items():
            faults, method = self._faults(run, flaws, objective or Objective()), method_for(name, self.game)
            self.report.disagreements += [f"{name}: {fault}" for fault in faults]
            detail = "no prime" if run.smallest is None else f"smallest has {run.smallest.bit_count()}"
            status: Status = "agreed"
            if listing and run.finished:
                detail += f"; {len(run.primes):,} in all"
            elif run.refusal:
                status, detail = "skipped", f"{detail}; {run.refusal}"
            elif listing:
                status = "skipped" if too_long else "out of time"
                detail += f"; {too_long}only the first {len(run.primes):,} were listed"
            self.report.engines[name] = Outcome("disagreed" if faults else status, detail)
            self.report.families |= (
                {(objective and self._engines[name].algorithms) or method.family} if status == "agreed" else set()
            )

    def smallest(self, names: Sequence[str], shown: Sequence[int], objective: Objective | None) -> None:
        """Compare the engines on a smallest prime, and judge those `shown`. The first must meet any objective."""
        self._start(names, objective or Objective(), later_steps=0.25)
        flaws = self._judge(shown)
        self._conclude(flaws, objective, listing=False, too_long="")
        self._check_shown(shown, flaws, objective, whole=False)

    def everything(self, names: Sequence[str], limit: int, shown: Sequence[int] | None, whole: bool) -> int | None:
        """Compare the engines on the smallest size and on all primes, and with the list shown, which may be only
        the start of it. Returns the count, if an engine reached it."""
        self._start(names, Objective(), later_steps=2)
        too_long = self._list_all(limit, None if shown is None else len(shown) if whole else limit + 1)
        flaws = self._judge(shown or ())
        self._conclude(
            flaws, Objective(), listing=True, too_long=f"there are more than {limit:,}, so " if too_long else ""
        )
        if shown is not None:
            self._check_shown(shown, flaws, None, whole)
        finished = [self._engines[name] for name, run in self._runs.items() if run.finished]
        if self.report.ok and finished:
            self.progress("other queries", 0, None)
            others = [self._engines[name] for name, run in self._runs.items() if run.refusal]
            check_queries(self.report, finished + others, [*flaws], self._thorough, self.share(2, _EXTRA_SECONDS))
            check_duality(self.report, self.game, [*flaws], limit, self.share(1, _EXTRA_SECONDS))
        return len(flaws) if finished else None

    def _check_shown(
        self, shown: Sequence[int], flaws: dict[int, str | None], objective: Objective | None, whole: bool
    ) -> None:
        run = _Run(shown[0] if shown and objective else None, list(shown), whole)
        self.report.disagreements += [f"the answer shown: {fault}" for fault in self._faults(run, flaws, objective)]
