"""`explain`: the answer to one question about one game."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_FLOOR, Context
from functools import cached_property
from typing import TYPE_CHECKING, Any

from formalx.classifiers.caution import critical_s_of
from formalx.classifiers.claims import ClassClaim
from formalx.classifiers.coding import table_for
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.files import FilePath, refuse_input
from formalx.core.names import braced, several
from formalx.core.progress import progress_bar
from formalx.core.table import Table
from formalx.core.text import aligned, fixing, interval, json_number, plural, printable, scientific
from formalx.engines.closed.inequality import Terms, terms
from formalx.errors import InputError
from formalx.formats.claims import CHANGE_COLUMN, SIZE_COLUMN
from formalx.games.conditions import Conditions
from formalx.games.masks import unpack
from formalx.queries.incumbent import in_words
from formalx.queries.rules import Rule
from formalx.queries.searches import AnyGame, simple_game
from formalx.report.primes import Primes, Wording
from formalx.report.result import Batch, Records, Result, Section
from formalx.report.running import Outputs, run
from formalx.tasks.observations import Observations
from formalx.tasks.search import Request, Search, What

if TYPE_CHECKING:
    from formalx.tasks.observations import Data
    from formalx.verifier.report import Report


class Answer(Result):
    cuts_pages = True
    data: Table | None = None
    """The rows that a rule may cover."""
    critical: float | None = None

    def __init__(
        self, search: Search, unknown: Mapping[str, str], certificate: FilePath | None, progress: bool | None
    ) -> None:
        self.search, self.unknown, self._certificate, self._progress = search, dict(unknown), certificate, progress
        self.game, self.claim, self.what = search.game, search.claim, search.request.what
        self.wording, self.settings = Wording(search.game, search.request.probability), search.request.settings()
        self.lists = [f"{self.wording.key}s", *["contrasts"] * search.contrastive]
        self.columns = [SIZE_COLUMN, *self.game.players, *[CHANGE_COLUMN] * search.contrastive]
        if search.request.probability:
            self.lists, self.columns = [*self.lists, "probabilities"], [*self.columns, "probability"]
        if self.what == "count":
            self.columns = [*["size"] * search.request.by_size, "count"]
        self.judges = search.shown is not None
        self.ok = False if self.judges else None
        self.verification: Report | None = None
        self.rule: Rule | None = None
        self.classifier = self.claim if isinstance(self.claim, ClassClaim) else None

    def work(self) -> Iterator[Batch]:
        search = self.search
        if "critical_s" in self.settings:
            self.critical = critical_s_of(self.claim, search.clock)
        with progress_bar(self._progress) as show:
            for block, contrasts in search.pieces():
                yield Primes(self.wording, block, contrasts)
                self.rule = search.rule(unpack(block[:1])[0]) if len(block) else None
                show("listing", search.found, search.request.limit)
            if self.what == "count":
                self.columns = [*next(iter(search.counted()), self.columns)]
                yield _Count(self.columns, search.counted())
            self.stop = "limit" if search.cut else None
            if self.judges:
                self.verification = report = search.checked(self.prediction, show)
                self.ok, self.disagreed = report.ok, bool(report.disagreements)
                if self._certificate is not None and report.certificate is not None:
                    report.certificate.save(self._certificate)
                elif self._certificate is not None:
                    self.ok = False

    def origin(self) -> Document:
        return self.game.origin() | ({"caveat": self.game.caveat} if self.game.caveat else {})

    def provenance(self) -> Document:
        asked = {"claim": self.claim.claim, "at": self.claim.observation} if self.claim else {}
        dual = {"contrastive": True} if self.game.primal is not self.game else {}
        return super().provenance() | {"settings": asked | dual | self.settings}

    @property
    def count(self) -> int | None:
        return self.search.count

    @cached_property
    def prediction(self) -> list[str]:
        return self.claim.prediction_at(self.claim.observed) if self.claim else []

    @cached_property
    def posterior(self) -> dict[str, Any]:
        if (claim := self.classifier) is None:
            return {}
        return dict(zip(claim.model.classes, claim.model._posterior(claim.coded(claim.observed)), strict=False))

    @cached_property
    def terms(self) -> Terms | None:
        """C, G and the worst values, for one pair or a two-class prediction."""
        if (claim := self.classifier) is None or claim.knowledge:
            return None
        pair = (claim.assertion.kind, len(claim.assertion.classes)) == ("dominates", 2) or len(claim.model.classes) == 2
        conditions = claim.description(Conditions, Clock()) if pair else None
        return terms(claim) if conditions and conditions.only else None

    def posterior_rows(self) -> list[list[str]]:
        rows = [[name, interval(p), "possible" * (name in self.prediction)] for name, p in self.posterior.items()]
        return [["class", "posterior", ""], *rows]

    def terms_rows(self) -> list[list[str]]:
        assert self.terms is not None
        players = zip(self.game.players, self.wording.values, strict=True)
        rows = [[name, seen, self.terms.worst[name], f"{self.terms.G[name]:.4f}"] for name, seen in players]
        return [["feature", "observed", "worst", "G"], *rows]

    def size_rows(self) -> list[list[str]]:
        return [
            [self.search.size, "count"],
            *([str(size), f"{n:,}"] for size, n in (self.search.by_size or {}).items()),
        ]

    def remarks(self) -> list[str]:
        unseen = ", ".join(map(fixing, self.unknown, self.unknown.values()))
        remarks = self.classifier.remarks() if self.classifier else []
        return remarks + ([f"Never seen by the model, so taken as missing: {unseen}."] if unseen else [])

    def heading(self) -> str:
        search = self.search
        one = f"A {'cheapest' if search.objective.costs else 'smallest'} {search.noun}"
        one = f"One {search.noun}" if self.what == "one" else one
        what = one if search.request.single else f"{search.noun.capitalize()}s"
        role = "features whose change can break" if search.contrastive else "values that are enough to force"
        return f"{what} ({role} the claim)" if self.claim else what

    def extent(self) -> str:
        """For a smallest prime, this is the best one found and the bound."""
        search, incumbent = self.search, self.search.incumbent
        if incumbent is None:
            if search.bounds:
                return f"; {search.between()}"
            return f" after {plural(search.found, search.noun)}" if self.what == "all" else ""
        return printable(f"; {in_words(incumbent, search.objective, self.wording.members, search.noun)}")

    def ending(self) -> list[str]:
        rule = (
            None
            if self.rule is None
            else printable(f"As a rule: the claim holds {'wherever ' * bool(self.rule)}{self.rule}.")
        )
        lines = [rule, self.covers and "That covers {:,} of the {:,} rows.".format(*self.covers)]
        if self.critical is not None:
            most = "at every s" if self.critical == math.inf else f"up to s = {_floored(self.critical)}"
            lines.append(f"The dominance holds {most}.")
        if self.search.top is not None:
            lines.append(f"The top event's probability is {scientific(self.search.top)}.")
        return [text for text in (*lines, self.game.caveat, self.alert() or self.search.ending()) if text]

    @cached_property
    def covers(self) -> tuple[int, int] | None:
        """How many rows meet the rule, and of how many."""
        if self.rule is None or self.data is None or self.classifier is None:
            return None
        seen = Observations(self.classifier.model, self.data)
        return seen.meeting(self.rule, self.classifier), len(seen)

    def shows(self, listing: bool) -> bool:
        return self.search.request.single or (listing and self.what in ("all", "sample"))

    def opening(self, listing: bool) -> list[str]:
        lines = []
        if self.claim:
            lines += [printable(f"Prediction: {braced(self.prediction)}")]
            lines += [aligned(self.posterior_rows())] if self.posterior else []
            lines += [*map(printable, self.remarks()), "", printable(f"Claim: {self.claim.claim}.")]
            if self.terms:
                climb = "Each fixed feature adds its G, and the claim is forced from 0 up."
                lines += [aligned(self.terms_rows()), f"  C = {self.terms.C:.4f}. {climb}"]
            lines.append("")
        return lines + [f"{self.heading()}:"] * (self.shows(listing) and self.search.incumbent is None)

    def closing(self) -> list[str]:
        sizes = [aligned(self.size_rows())] if self.search.by_size else []
        return [*sizes, *self.ending(), *([] if self.verification is None else ["", repr(self.verification)])]

    def fields(self) -> Document:
        search, found = self.search, {"engine": self.search.engine}
        fields: Document = found | ({"count": search.count} if self.what == "count" else {})
        fields |= {"bounds": search.bounds} if search.bounds else {}
        fields |= {} if search.by_size is None else {"count_by_size": search.by_size}
        if claim := self.claim:
            fields |= {"prediction": self.prediction, "claim": claim.claim, "contrastive": search.contrastive}
            fields["observation"] = self.classifier.at if self.classifier else claim.observation
        if self.classifier:
            fields["posterior"] = {name: p and [*map(float, p)] for name, p in self.posterior.items()}
            fields |= self.classifier.details() | {"unknown": self.unknown}
        if numbers := self.terms:
            gains = {name: json_number(gain) for name, gain in numbers.G.items()}
            fields |= {"C": json_number(numbers.C), "G": gains, "worst": numbers.worst}
        if (incumbent := search.incumbent) is not None:
            bound = search.objective.in_users_terms(incumbent.bound)
            fields["best"] = None if incumbent.best is None else self.game.names(incumbent.best)
            fields["bound"] = int(bound) if bound == int(bound) else json_number(bound)
        fields |= {} if self.rule is None else {"rule": self.rule.as_dict()}
        fields |= {"covers": self.covers[0], "of": self.covers[1]} if self.covers else {}
        fields |= {} if self.critical is None else {"critical_s": json_number(self.critical)}
        fields |= {} if search.top is None else {"probability": float(search.top)}
        fields |= {"caveat": self.game.caveat} if self.game.caveat else {}
        return fields | ({} if self.verification is None else {"verification": self.verification.as_dict()})

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        from formalx.tasks.answer_lead import title

        return title(self, self.claim) if self.claim else f"{self.search.noun.capitalize()}s", self.parts(
            first, note, True
        )

    def parts(self, first: Sequence[Batch], note: Sequence[str], whole: bool = False) -> list[Section]:
        from formalx.tasks.answer_page import sections

        return [*sections(self, [batch for batch in first if isinstance(batch, Primes)], note, whole)]


def _floored(s: float) -> str:
    return f"{float(Context(5, ROUND_FLOOR).create_decimal(s)):g}"


class _Count(Records):
    """It is a row in a table, and one of the fields in JSON."""

    def json_items(self) -> dict[str, str]:
        return {}


def explain(
    game: AnyGame,
    what: What = "smallest",
    *,
    by_size: bool = False,
    limit: int | None = None,
    max_size: int | None = None,
    seed: int | None = None,
    costs: Mapping[Any, object] | None = None,
    without: Iterable[object] = (),
    containing: object = None,
    rule: bool = False,
    data: Data | None = None,
    probability: bool = False,
    critical_s: bool = False,
    engine: str = "auto",
    timeout: float | None = None,
    verify: bool = False,
    certificate: FilePath | None = None,
    unknown: Mapping[str, str] | None = None,
    output: Outputs = None,
    progress: bool | None = None,
) -> Answer:
    """What `formalx explain` and `formalx primes` do: find primes, and report them as text, a table or a page.

    Args:
        what: a "smallest" prime, narrowed by `costs`, `without` and `containing` as in `smallest`; any "one";
            "all" of them, the smallest first if `by_size`, and up to `limit`; their "count", by size if `by_size`; or a
            "sample" of `limit` draws, from `seed`. Where a count is out of reach, its bounds are given.
        max_size: for a list or a count, the most players that a prime may have.
        rule: whether to widen the one explanation into a rule. With `data`, the rows that meet it are counted.
        probability: whether to give that of the top event and of each cut set, and to list the most probable first.
        critical_s: whether to give the largest s that the claim survives.
        verify: whether to check the very answer that is shown. The report is in `.verification`.
        certificate: a file for a proof of that answer. `.ok` is false if none could be made.
        unknown: values that were left out of the observation as never seen, for the report to name.
        output: a file of a kind that `Result.save` writes, or several.

    >>> fx.explain(fx.formula("a | b & c"))
    A smallest minimal winning coalition:
      {a}
    None is smaller (sat engine).
    """
    clock, certify = Clock(timeout), certificate is not None
    request = Request(
        what,
        by_size,
        limit,
        costs,
        [*several(without)],
        containing,
        engine,
        verify,
        certify,
        max_size,
        seed,
        rule,
        probability,
    )
    if certificate is not None:
        refuse_input(certificate, output)
    search = Search(simple_game(game, clock, literals=True), request, clock)
    answer = Answer(search, unknown or {}, certificate, progress)
    answer.settings |= {"critical_s": True} if critical_s else {}
    if data is not None:
        if answer.classifier is None or not rule:
            raise InputError("data is for counting the rows that a classifier's rule covers")
        answer.data = table_for(answer.classifier.model, data)
    return run(answer, output)
