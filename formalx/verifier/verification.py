"""Which checks an answer gets: a certificate first, a check in bulk for a long list, and the engines compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

from formalx import engines as registry
from formalx.core.clock import Clock
from formalx.core.limits import CERTIFIED_PRIMES
from formalx.core.names import several
from formalx.core.progress import Progress, silent
from formalx.engines.base import Family, Objective
from formalx.engines.catalogue import NAMES, method_for
from formalx.errors import Timeout, Unsupported
from formalx.games.claims import claim_of
from formalx.games.masks import Spool, unpack
from formalx.games.oracle import shrunk
from formalx.games.simple import Form, SimpleGame
from formalx.games.tabulated import Game
from formalx.queries.contrasts import Contrast, Lead
from formalx.queries.precision import Short
from formalx.queries.rules import Rule
from formalx.queries.searches import AnyGame, simple_game
from formalx.verifier.certificates import certified
from formalx.verifier.comparison import SAMPLE, STEP_SECONDS, Comparison
from formalx.verifier.precision import check_short
from formalx.verifier.proving import Refuted, prover_for
from formalx.verifier.reading import TableCells, check_constraints, check_observation
from formalx.verifier.report import Outcome, Report
from formalx.verifier.rules import check_rule
from formalx.verifier.values import verify_values
from formalx.verifier.words import Words

_MOST_IN_BULK = 10**9


class Verification:
    """One verification. `named` is an engine that takes part, and must apply if `strict`.

    `only` limits it to comparing these. `thorough` is as in `verify`. It adds to `report`, if there is one."""

    def __init__(
        self,
        game: SimpleGame,
        clock: Clock,
        progress: Progress = silent,
        named: str = "auto",
        compare: bool = True,
        only: Iterable[str] | None = None,
        strict: bool = True,
        thorough: bool = False,
        report: Report | None = None,
    ) -> None:
        self.game, self.clock, self.progress, self.compare, self.strict = game, clock, progress, compare, strict
        self.report, self._named = (
            Report(caveat=game.caveat) if report is None else report,
            registry.ENGINES.spelling(named),
        )
        self._only = None if only is None else {*map(registry.ENGINES.spelling, several(only))}
        self.report.asked |= {self._named, *(self._only or ())}
        self._comparison = Comparison(game, clock, progress, self.report, thorough)
        if report is None:
            self._premises()

    def _engines(self) -> list[str]:
        if self._only is not None:
            return [name for name in NAMES if name in self._only]
        return [name for name in NAMES if name == self._named or method_for(name, self.game).checks(self.game)]

    @contextmanager
    def _attempt(self, check: str) -> Iterator[Clock]:
        """A check that may refute the answer, or may not be had. It gets half the time if another can follow."""
        self.progress(check, 0, None)
        then = "; the engines are compared instead" if self.compare else ""
        try:
            yield self._comparison.share(2 if self.compare else 1)
        except Refuted as error:
            self.report.disagree(check, str(error))
        except Unsupported as error:
            self.report.checks[check] = Outcome("skipped", f"{error}{then}")
        except Timeout:
            self.report.checks[check] = Outcome("out of time", f"it was not done in time{then}")

    def _certify(
        self, primes: Sequence[int], complete: bool, objective: Objective | None, most: int | None = None
    ) -> None:
        if self._only is None:
            with self._attempt("certificate") as clock:
                self.report.certificate = certified(self.game, primes, complete, objective, clock, most)
                proved = "the list is exactly the primes" if complete else "each set shown is a prime"
                proved = proved if primes or complete or objective is None else "there is no such prime"
                proved += "" if most is None else f" of size {most} or less"
                proved = "no better prime exists than the one shown" if objective and primes else proved
                self.report.checks["certificate"] = Outcome("agreed", f"the checker accepted a proof that {proved}")
                self._comparison.proved = primes

    def said(self, check: str, what: str, judge: Callable[[Words], object]) -> None:
        """Judge something that is said beside the primes. If that cannot be done, the report says so."""
        claim = claim_of(self.game)
        assert claim is not None
        self.progress(check, 0, None)
        left = self.clock.remaining
        try:
            judge(Words(claim, self.report, Clock(STEP_SECONDS if left is None else left / 2)))
        except Refuted as error:
            self.report.disagree(check, str(error))
        except (Timeout, Unsupported) as error:
            self.report.leave(f"{what} ({'out of time' if isinstance(error, Timeout) else error})")

    def words(self, prediction: Sequence[str], changes: Sequence[tuple[int, Contrast]]) -> None:
        """Judge the prediction, and the change behind each contrast."""
        if claim_of(self.game):
            self.said("words", "the prediction and the changes", lambda words: words.answer(prediction, changes))

    def rule(self, rule: Rule, prime: int, cells: TableCells | None) -> None:
        self.said("rule", "the rule", lambda words: check_rule(words, rule, prime, cells))

    def short(self, short: Short, cells: TableCells) -> None:
        self.said("precision", "the precision", lambda words: check_short(words, short, cells))

    def lead(self, lead: Lead) -> None:
        self.said("page", "the sentences that open the page", lambda words: words.lead(lead))

    def _premises(self) -> None:
        """Judge what the claim rests on: its constraints, and what it assumes."""
        if (claim := claim_of(self.game)) is None:
            return
        if (asked := claim.question) is not None:
            self.said("observation", "the reading of the observation", lambda _: check_observation(claim, asked))
        if asked is not None and (asked.fixed or asked.allowed or asked.given is not None):
            self.said("constraints", "the reading of the constraints", lambda _: check_constraints(claim, asked))
        if any(domain.has_cells for domain in claim.model.domains) or claim.absent or claim.assumptions().clauses():
            self.said("assumptions", "what is assumed", Words.assumptions)
        if claim.model.schema.input is not None and claim.model.library is None:
            self.report.leave("that the model was imported rightly, as its library is not at hand")
        if claim.model.unchecked:
            self.report.leave(claim.model.unchecked)

    def some(self, shown: Iterable[int], objective: Objective | None) -> Report:
        """Judge some primes. The first claims to be the best for any objective; an empty list, that none meets it."""
        primes = list(islice(shown, CERTIFIED_PRIMES + 1))
        if len(primes) > CERTIFIED_PRIMES:
            self.report.checks["certificate"] = Outcome("skipped", f"there are more than {CERTIFIED_PRIMES:,} primes")
            primes = primes if self.compare else []
        else:
            self._certify(primes, False, objective)
        if self.compare and self.report.certificate is not None:
            self._second_opinion(primes[:SAMPLE])
        if self.compare and self.report.level == "none" and not self.report.disagreements:
            self._comparison.smallest(self._engines(), primes, objective)
            if len(primes) > CERTIFIED_PRIMES and next(islice(shown, len(primes), None), None) is not None:
                self.report.checks["model"] = Outcome("skipped", f"only the first {len(primes):,} were confirmed")
        return self.report

    def _second_opinion(self, primes: Sequence[int]) -> None:
        """On trees, the MILP over the leaves judges the primes too."""
        if self.game.form is not Form.TREES:
            return
        try:
            engine = registry.start("milp", self.game, self._comparison.share(1))
            wrong = [prime for prime in primes if not engine.wins(prime) or shrunk(prime, engine.wins) != prime]
            self.report.engines["milp"] = Outcome("disagreed" if wrong else "agreed", "judged the sets shown")
            self.report.disagreements += [f"milp: finds that {self.game.braces(prime)} is no prime" for prime in wrong]
        except Timeout:
            self.report.engines["milp"] = Outcome("out of time", "did not judge every set shown")

    def all_primes(
        self,
        limit: int = CERTIFIED_PRIMES,
        shown: Spool | None = None,
        count: int | None = None,
        by: str = "",
        sizes: Mapping[int, int] | None = None,
    ) -> Report:
        """Judge a whole list or a count, found `by` an engine. With no list shown, that of `auto`."""
        self._comparison.required = self._named if self.strict else ""
        report, primes, family = self.report, None if shown is None else list(islice(shown, limit + 1)), None
        if shown is None and self._only is None:
            with suppress(Timeout):
                family = registry.start("auto", self.game, self._comparison.share(3)).primes
                by = family.engine.name
                primes = list(islice(family.masks(False), limit + 1))
        long, found = primes is not None and len(primes) > limit, None
        if long:
            report.checks["certificate"] = Outcome("skipped", f"there are more than {limit:,} primes")
            found = self._in_bulk(shown, family, by) if self.compare else None
        elif primes is not None:
            self._certify(primes, True, None)
            found = len(primes) if report.certificate else None
        elif self._only is None:
            report.checks["certificate"] = Outcome("out of time", "the primes were not listed in time")
        if self.compare and not (long and report.ok and self._named in ("auto", by)):
            first = primes and primes[: min(limit, SAMPLE) if long else None]
            found = self._comparison.everything(self._engines(), limit, first, whole=not long) or found
        if report.ok and count not in (None, found or 0):
            report.disagree("count", f"the count shown is {count}, but there are {found or 0} primes")
        if report.ok and sizes is not None and long:
            report.checks["model"] = Outcome("skipped", "the total was confirmed, but not the count of each size")
        elif report.ok and sizes is not None and sizes != Counter(map(int.bit_count, primes or ())):
            report.disagree("count", "the counts by size are not those of the primes")
        return report

    def up_to(self, most: int, shown: Spool | None, count: int | None, sizes: Mapping[int, int] | None) -> Report:
        """Judge the primes of at most so many players, or their count."""
        if shown is None:
            blocks = registry.start("auto", self.game, self.clock).primes.up_to(most, False)
            primes = [*islice((prime for block in blocks for prime in unpack(block)), CERTIFIED_PRIMES + 1)]
        else:
            primes = [*islice(shown, CERTIFIED_PRIMES + 1)]
        if len(primes) > CERTIFIED_PRIMES:
            self.report.checks["certificate"] = Outcome("skipped", f"there are more than {CERTIFIED_PRIMES:,} primes")
        elif count not in (None, len(primes)) or sizes not in (None, Counter(map(int.bit_count, primes))):
            self.report.disagree("count", f"the count shown is not that of the {len(primes):,} primes listed")
        else:
            self._certify(primes, True, None, most)
        return self.report

    def _in_bulk(self, shown: Spool | None, family: Family | None, by: str) -> int | None:
        with self._attempt("whole list") as clock:
            if (statement := self.game.statement()) is None:
                raise Unsupported("this model has no file to check a long list against")
            if family is not None:
                family.clock.follow(clock)
                if type(family).count is Family.count or family.count() > _MOST_IN_BULK:
                    raise Unsupported("the list is too long to go through")

            blocks = chain(shown.blocks() if shown else (), family.blocks(False) if family else ())
            method, count = prover_for(statement, self.game.players, clock).check_whole(blocks)
            self.report.engines[by] = Outcome("agreed", f"{count:,} in all")
            self.report.checks["model"] = Outcome(
                "agreed", f"confirmed all {count:,}, and that none lacks, by {method}"
            )
            self.report.families |= {method_for(by, self.game).family, method}
            return count
        return None


def verified(game: AnyGame, clock: Clock, limit: int = CERTIFIED_PRIMES, **options: Any) -> Report:
    """The report on a game's primes, or on its values if it has none. The `options` are those of `Verification`."""
    if isinstance(game, Game) and not game.is_boolean(clock):
        return verify_values(game, None, clock, options.get("named", "auto"))
    return Verification(simple_game(game, clock, literals=True), clock, **options).all_primes(limit)


def verify(
    game: AnyGame,
    *,
    engines: Iterable[str] | None = None,
    timeout: float | None = None,
    limit: int = CERTIFIED_PRIMES,
    thorough: bool = False,
) -> Report:
    """Verify the whole list of primes, and compare the engines on it.

    The report's `level` is "certified" if the stand-alone checker accepted a proof; "cross-checked" if two families
    of method agree and the model confirmed every prime; "sampled" if only a part was checked; and otherwise "none".
    It is `ok` for the first two. A list longer than `limit` is checked in bulk where that can be done.

    Naming `engines` asks for a comparison of just those, with no certificate. `timeout` is shared among the steps;
    without one, each gets a minute. With `thorough`, as in a campaign, the engines also answer in the ways that they
    otherwise keep for wide games and long tables.

    A game of other worths than 0 and 1 has no primes. Its Shapley, Banzhaf and sufficient values are verified instead.

    >>> report = fx.verify(fx.formula("a & (b | c)"))
    >>> report.ok, report.level
    (True, 'certified')
    >>> fx.verify(fx.formula("a & (b | c)"), engines=["sat", "milp"]).level
    'sampled'
    """
    try:
        return verified(game, Clock(timeout), limit, only=engines, thorough=thorough)
    except Timeout:  # each later step reports its own
        return Report(checks={"model": Outcome("out of time", "could not decide whether the function is monotone")})
