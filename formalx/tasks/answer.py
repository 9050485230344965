"""`explain`: the answer to one question about one game."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_FLOOR, Context
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from formalx.classifiers.caution import Robustness
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.files import FilePath, refuse_input
from formalx.core.names import braced
from formalx.core.progress import progress_bar
from formalx.core.text import aligned, json_number, plural, printable, scientific
from formalx.errors import InputError
from formalx.formats.claims import CHANGE_COLUMN, SIZE_COLUMN
from formalx.games.masks import pack
from formalx.games.simple import SimpleGame
from formalx.queries.incumbent import in_words
from formalx.queries.searches import AnyGame, simple_game
from formalx.recourse.moves import Moves, directions
from formalx.report.content import Batch, Records, Section
from formalx.report.primes import Primes, Wording
from formalx.report.result import Outputs, Result, run
from formalx.tasks.findings import Findings
from formalx.tasks.observations import Observations
from formalx.tasks.request import Request, What
from formalx.tasks.search import add_for_page, describe, judge, search
from formalx.tasks.vocabulary import Vocabulary

if TYPE_CHECKING:
    from formalx.tasks.observations import Data
    from formalx.verifier.report import Report


class Answer(Findings, Result):
    cuts_pages = True

    def __init__(self, game: SimpleGame, request: Request) -> None:
        super().__init__(game, request)
        claim = self.claim
        self.wording = Wording(game, request.probability)
        self.lists = [
            f"{self.wording.key}s",
            *["contrasts"] * self.contrastive,
            *["probabilities"] * request.probability,
        ]
        self.columns = [
            SIZE_COLUMN,
            *game.players,
            *[CHANGE_COLUMN] * self.contrastive,
            *["probability"] * request.probability,
        ]
        if request.what == "count":
            self.columns = [*["size"] * request.by_size, "count"]
        asked = {"claim": claim.claim, "at": claim.at} if claim else {}
        assumes = claim.assumptions().clauses() if claim else []
        dual = {"contrastive": True} if game.primal is not game else {}
        self.settings = asked | ({"assumes": assumes} if assumes else {}) | dual | request.settings()
        self.judges, self.ok = request.judged, False if request.judged else None

    @cached_property
    def origin(self) -> Document:  # type: ignore[override]
        return self.game.origin() | ({"caveat": self.game.caveat} if self.game.caveat else {})

    def extent(self) -> str:
        """For a smallest prime, this is the best one found and the bound."""
        incumbent = self.incumbent
        if incumbent is None:
            if self.bounds:
                return f"; {self.between()}"
            return f" after {plural(self.found, self.noun)}" if self.request.what == "all" else ""
        return printable(f"; {in_words(incumbent, self.objective, self.wording.members, self.noun)}")

    def ending(self) -> list[str]:
        assumed = ", within what is assumed above" * bool(self.rule is not None and self.rule.assumes)
        rule = (
            None
            if self.rule is None
            else printable(
                f"As a rule: the claim holds {'wherever ' * bool(self.rule)}{self.rule.conditions}{assumed}."
            )
        )
        slow = "No rule is given, as one may be slow to find. To wait for it, use --rule or rule=True."
        lines = [
            rule,
            slow * self.rule_is_slow,
            self.covers and "That covers {:,} of the {:,} rows.".format(*self.covers),
        ]
        return [*filter(None, lines), *self._conclusions(), *map(printable, self.short_reason())]

    def _conclusions(self) -> list[str]:
        lines = []
        if self.critical is not None:
            lines.append(f"The dominance holds {_up_to(self.critical)}.")
        if self.holds_to is not None:
            longest = ", and no other forces it longer" * self.request.most_robust
            lines.append(f"This explanation forces the dominance {_up_to(self.holds_to)}{longest}.")
        if self.top is not None:
            lines.append(f"The top event's probability is {scientific(self.top)}.")
        return [text for text in (*lines, self.game.caveat, self.alert() or self.outcome()) if text]

    def shows(self, listing: bool) -> bool:
        return self.request.single or (listing and self.request.what in ("all", "sample"))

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
        return lines + [f"{self.heading()}:"] * (self.shows(listing) and self.incumbent is None)

    def closing(self) -> list[str]:
        sizes = [aligned(self.size_rows())] if self.by_size else []
        return [*sizes, *self.ending(), *([] if self.verification is None else ["", repr(self.verification)])]

    def fields(self) -> Document:
        found = {"engine": self.engine}
        fields: Document = found | ({"count": self.count} if self.request.what == "count" else {})
        fields |= {"bounds": self.bounds} if self.bounds else {}
        fields |= {} if self.by_size is None else {"count_by_size": self.by_size}
        if claim := self.claim:
            fields |= {"prediction": self.prediction, "claim": claim.claim, "contrastive": self.contrastive}
            fields["observation"] = claim.at
        if claim := self.classifier:
            assumed, fixed = claim.assumptions(), [claim.model.features[i] for i in claim.constraints.fixed]
            fields["posterior"] = {name: p and [*map(float, p)] for name, p in self.posterior.items()}
            fields |= (
                {"missing": assumed.absent}
                | claim.model.details(claim.x)
                | assumed.in_json()
                | {"unknown": self.unknown}
            )
            fields |= {"fixed": fixed} if claim.constraints.words or claim.assertion.kind == "not" else {}
            fields |= {"assumes": assumed.clauses()} if assumed.clauses() else {}
        if numbers := self.terms:
            gains = {name: json_number(gain) for name, gain in numbers.G.items()}
            fields |= {"C": json_number(numbers.C), "G": gains, "worst": numbers.worst}
        if (incumbent := self.incumbent) is not None:
            bound = self.objective.in_users_terms(incumbent.bound)
            fields["best"] = None if incumbent.best is None else self.game.names(incumbent.best)
            fields["bound"] = int(bound) if bound == int(bound) else json_number(bound)
        fields |= {} if self.rule is None else {"rule": self.rule.as_dict()}
        fields |= {"rule_left_out": True} if self.rule_is_slow else {}
        fields |= {"covers": self.covers[0], "of": self.covers[1]} if self.covers else {}
        if (short := self.short) is not None:
            fields["short"] = short._asdict() | {"precision": float(short.precision)}
        fields |= {} if self.critical is None else {"critical_s": json_number(self.critical)}
        fields |= {} if self.holds_to is None else {"explanation_critical_s": json_number(self.holds_to)}
        fields |= {} if self.top is None else {"probability": float(self.top)}
        fields |= {"caveat": self.game.caveat} if self.game.caveat else {}
        return fields | ({} if self.verification is None else {"verification": self.verification.as_dict()})

    def _on_a_page(self, lines: Sequence[str]) -> list[str]:
        return [text.replace(f" ({self.engine} engine)", "") for text in lines]

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        from formalx.tasks.answer_page import page

        asked = self.short_reason() if self.request.precision_of is not None else []
        return page(self, self._on_a_page([*asked, *self._conclusions(), *note]), self.complete)

    def parts(self, first: Sequence[Batch], note: Sequence[str]) -> list[Section]:
        from formalx.tasks.answer_page import parts

        return parts(self, self._on_a_page([*self.ending(), *note]), self.complete)


def _up_to(s: float) -> str:
    return "at every s" if s == math.inf else f"up to s = {_floored(s)}"


def _floored(s: float) -> str:
    return f"{float(Context(5, ROUND_FLOOR).create_decimal(s)):g}"


class _Count(Records):
    """It is a row in a table, and one of the fields in JSON."""

    def json_items(self) -> dict[str, str]:
        return {}


def _judge(answer: Answer) -> None:
    if (report := answer.verification) is not None:
        proved = answer.request.certificate is None or report.certificate is not None
        answer.ok, answer.disagreed = report.ok and proved, bool(report.disagreements)


def _read_back(answer: Answer, report: Report) -> None:
    from formalx.verifier.printed import check_answer

    checked = answer.checked()
    primes = Primes(answer.wording, pack(checked.primes, len(answer.game.players)), checked.changes)
    lines, records = (primes.text().split("\n")[:-1], primes.records()) if checked.primes else ([], [])
    lines = lines if answer.shows(True) else []
    check_answer(report, checked, "\n".join([*answer.opening(True), *answer.ending()]), lines, records, answer.fields())


def _work(answer: Answer, table: Observations | None, clock: Clock, progress: bool | None) -> Iterator[Batch]:
    request = answer.request
    describe(answer)
    if request.critical_s:
        robustness = Robustness(answer.claim, clock)
        answer.critical = robustness.of(answer.game.everyone).low
    with progress_bar(progress) as show:
        for block, contrasts in search(answer, clock, None if table is None else table.rows.codes):
            yield Primes(answer.wording, block, contrasts)
            show("listing", answer.found, request.limit)
        if (
            request.critical_s
            and request.single
            and answer.first
            and answer.claim is answer.game
            and not request.most_robust
        ):
            answer.holds_to = robustness.of(answer.first[0]).low
        if request.what == "count":
            answer.columns = [*next(iter(answer.counted()), answer.columns)]
            yield _Count(answer.columns, answer.counted())
        answer.stop = "limit" if answer.cut else None
        if request.judged:
            report = judge(answer, clock, show, table)
            _read_back(answer, report)
            _judge(answer)
            if request.certificate is not None and report.certificate is not None and report.ok:
                report.certificate.save(request.certificate)


def _for_page(answer: Answer, table: Observations | None, clock: Clock) -> None:
    try:
        add_for_page(answer, table, clock.seconds)
    finally:
        _judge(answer)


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
    shorten: bool = False,
    precision: object = None,
    precision_of: Iterable[object] | None = None,
    data: Data | None = None,
    names: Mapping[Any, str] | None = None,
    up: Iterable[object] = (),
    down: Iterable[object] = (),
    probability: bool = False,
    critical_s: bool = False,
    most_robust: bool = False,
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
        rule: whether to widen the one explanation into a rule. With `data`, it is chosen to cover many rows, which
            are counted.
        shorten: whether to add a short part of the one explanation, as from `shorten` over `data`, with this
            `precision`: by default 0.95.
        precision_of: some features, whose `precision` over `data` is to be added.
        data: a table. Even alone, it gives a page its main reasons.
        names: what a page calls features, values and classes. A key may also be "feature=value".
        up: features that may only rise in a page's ways. Those in `down` may only fall.
        probability: whether to give that of the top event and of each cut set, and to list the most probable first.
        critical_s: whether to give the largest s that the claim survives, and that its one explanation does.
        most_robust: with `what="one"`, whether to find the explanation that survives the largest s.
        verify: whether to check the very answer that is shown. The report is in `.verification`.
        certificate: a file for a proof of that answer. `.ok` is false if none could be made.
        unknown: values that were left out of the observation as never seen, for the report to name.
        output: a file of a kind that `Result.save` writes, or several.

    >>> fx.explain(fx.formula("a | b & c"))
    A smallest minimal winning coalition:
      {a}
    None is smaller (sat engine).
    """
    request, clock, table = Request.of(locals()), Clock(timeout), None
    if certificate is not None:
        refuse_input(certificate, output)
    answer = Answer(simple_game(game, clock, literals=True), request)
    if data is not None or request.counts_rows:
        if answer.classifier is None or data is None:
            raise InputError("data goes with a classifier's claim, and a precision is counted over data")
        table = Observations(answer.classifier.model, data)
    if names is not None or request.up or request.down:
        if answer.claim is None:
            raise InputError("names, up and down are for the page of a claim about one observation")
        answer.vocabulary = Vocabulary(answer.claim.model.schema, names)
        if (request.up or request.down) and answer.claim.assertion.kind not in ("prediction", "not"):
            raise InputError("up and down are for the ways to a class, so they go with a prediction or with why_not")
        directions(answer.claim.model.schema, Moves.of(None, request.up, request.down))
    answer.unknown, answer.for_page = dict(unknown or {}), partial(_for_page, answer, table, clock)
    return run(answer, _work(answer, table, clock, progress), output, streams=what == "all")
