"""`explain_table`: a claim about each row, explained and perhaps verified."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Unpack

from formalx.classifiers.base import Classifier
from formalx.classifiers.rows import TableExplainer
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.files import FilePath, keeping_inputs, refuse_input
from formalx.core.labels import label
from formalx.core.names import several
from formalx.core.text import printable
from formalx.domains.assumptions import Assumptions
from formalx.domains.boxes import outside, point_in
from formalx.errors import ClaimError, Inapplicable, InputError, Timeout
from formalx.games.masks import Spool, pack, unpack
from formalx.games.simple import SimpleGame
from formalx.queries.contrasts import Contrast, contrast
from formalx.queries.incumbent import row_clock
from formalx.report.content import Record
from formalx.report.result import Outputs, Result, run
from formalx.report.writers import MOST_ROWS
from formalx.tables.reading import Reading
from formalx.tasks.by_row import BULK, ByRow, batches
from formalx.tasks.findings import Findings
from formalx.tasks.observations import Observations
from formalx.tasks.recourse import RecourseByRow
from formalx.tasks.request import Explainable, Request, What
from formalx.tasks.search import judge, search

if TYPE_CHECKING:
    from formalx.tasks.observations import Data
    from formalx.verifier.report import Report


class Explanations(ByRow):
    judged = 0
    """How many rows had an answer to check."""

    title, claim, contrastive = "Explanations", "", False

    def opening(self, listing: bool) -> list[str]:
        lines = [printable(f"Claim in each row: {self.claim}.")] if self.claim else []
        lines += ["Each explanation is a contrast: features whose change can break the claim."] * self.contrastive
        short = "`short` need not force the claim. Put into each row of the table, it keeps it in that share of them."
        return [*lines, *[short] * ("short" in self.columns), *super().opening(listing)]

    def fields(self) -> Document:
        return ({"claim": self.claim, "contrastive": self.contrastive} if self.claim else {}) | super().fields()

    def closing(self) -> list[str]:
        return [
            *["Not verified: no row has an answer to check."] * (self.judges and not self.judged),
            *super().closing(),
        ]


class _Rows:
    """Makes the records of a table."""

    def __init__(
        self, result: Explanations, model: Explainable, seen: Observations, request: Request, clock: Clock
    ) -> None:
        self._result, self._model, self._seen, self._request, self._clock = result, model, seen, request, clock
        self._keep: Callable[[int, Report], None] | None = None
        """Adds a row's certificate to its file, while that is open."""
        self._doubted = False
        self.unusual = outside(model.schema.everything, seen.rows.codes[:, : result.size])
        """The rows that have a gap that stays, or a value that widens a domain."""

    def records(self, in_bulk: bool, n_jobs: int | None) -> Iterator[list[Record]]:
        result, model, path = self._result, self._model, self._request.certificate
        with ExitStack() as files:
            if path is not None:
                from formalx.verifier.certificates import certificate_lines

                lines = certificate_lines(
                    path, model.stored(), result.provenance(), lambda: result.judged == len(self._seen)
                )
                self._keep = files.enter_context(lines)
            if in_bulk:
                yield from self._in_bulk(n_jobs)
            else:
                yield from (records for row in range(result.size) for records in self._searched(row))
        result.stop = "timeout" if result.unfinished else result.stop
        result.ok = result.judged > 0 and not self._doubted if result.judges else None

    def _assumes(self, words: str, assumed: Assumptions) -> Record:
        """What a row assumes, as far as the table does not say it of all rows."""
        own = [*filter(None, [words]), *(text for text in assumed.clauses() if text not in self._result.assumed)]
        return {"assumes": "; ".join(own)} if own else {}

    def _ended(self, complete: bool) -> Record:
        self._result.unfinished += not complete
        self._doubted |= not complete
        return {} if self._request.patience is None else {"complete": complete}

    def _in_bulk(self, n_jobs: int | None) -> Iterator[list[Record]]:
        """The usual request, one explanation of each prediction."""
        model, rows, request = self._model, self._seen.rows.head(self._result.size), self._request
        smallest = request.what == "smallest"
        explainer = TableExplainer(model, rows, request.engine, self._clock, n_jobs, smallest, request.patience)
        places, domains = {name: place for place, name in enumerate(model.features)}, model.domains
        start, step = 0, 1 if request.judged else BULK

        def record(row: int) -> Record:
            x, prime = point_in(rows.codes, row), explainer.explanations[row]
            shown = {
                "row": row + 1,
                "prediction": [name for name in model.classes if name in explainer.predictions[row]],
                "unknown": self._seen.unknown(row),
            } | self._ended(bool(explainer.complete[row]))
            if prime is None:
                return shown
            held = sorted(map(places.__getitem__, prime))
            shown |= {"explanation": {domains[i].name: domains[i].text(x[i]) for i in held}, "size": len(held)}
            shown |= self._assumes("", Assumptions.of(domains, model.schema.box(x))) if self.unusual[row] else {}
            return shown | self._judged(model.why(self._seen.at(row)), shown) if request.judged else shown

        for done in explainer.run():
            yield from ([*map(record, range(first, min(first + step, done)))] for first in range(start, done, step))
            start = done

    def _judged(self, game: SimpleGame, record: Record, changes: Sequence[Contrast] = ()) -> Record:
        """The verdict on a record of one prime, as if it had been searched for alone. A late row claims no more."""
        if not self._request.judged:
            return {}
        found = Findings(game, self._request if record.get("complete", True) else self._request.for_any_prime())
        found.prediction, found.found, found.changes = record["prediction"], 1, [*changes]
        found.first = [game.mask(record["explanation"].keys() & game.players)]
        found.shown = Spool(len(game.players), [pack(found.first, len(game.players))])
        report = judge(found, self._clock)
        if found.request.what != self._request.what:
            report.leave("that no better one exists")
        return self._verdict(found, [record])

    def _searched(self, row: int) -> Iterator[list[Record]]:
        """Any other request, for one row. A claim that is false there is noted, and does not stop the run."""
        model, request, x = self._model, self._request, self._seen.at(row)
        plain, shown = model.why(x), list[Record]()
        base: Record = {"row": row + 1, "prediction": plain.prediction_at(plain.x), "unknown": self._seen.unknown(row)}
        try:
            found, values = Findings(game := request.game(model, x), request), plain.observation
            assert found.claim is not None
            base |= self._assumes(found.claim.constraints.words, found.claim.assumptions())
            clock = row_clock(game, self._clock, request.patience)
            for block, contrasts in search(found, clock, self._seen.rows.codes, unasked=False):
                notes = [contrast.in_words() for contrast in contrasts] or [""] * len(block)
                records = [
                    base
                    | {"explanation": {name: values[name] for name in names}, "size": len(names), "note": note or None}
                    for names, note in zip(map(game.names, unpack(block)), notes, strict=True)
                ]
                shown += records if request.single or (request.judged and len(shown) < MOST_ROWS) else []
                if not request.single:
                    yield records
        except (ClaimError, Inapplicable) as error:
            yield [base | {"note": str(error)} | self._ended(True)]
            return
        except Timeout:
            if request.patience is None or self._clock.remaining == 0:
                raise
            yield [self._late(found, base)]
            return
        if found.cut:
            self._result.stop = "limit"
        sizes = "".join(f" Of size {size}: {n:,}." for size, n in (found.by_size or {}).items())
        last = base | {"note": self._result.alert() if found.cut else found.outcome() + sizes}
        last = shown.pop() if request.single and shown else last
        last |= self._ended(True)
        last |= {"count": found.count} if request.what == "count" else {}
        if request.rule and found.rule is not None and found.covers:
            last |= {"rule": found.rule.conditions, "covers": found.covers[0]}
        if found.short is not None:
            last |= {"short": found.short.features, "precision": math.floor(found.short.precision * 10**4) / 10**4}
        if request.judged:
            judge(found, self._clock, table=self._seen)
            last |= self._verdict(found, [*shown, last])
        yield [last]

    def _late(self, found: Findings, base: Record) -> Record:
        """The last record of a row that ran out of patience, with the best prime if one was asked for and found."""
        game, record = found.game, base | {"note": "out of time"} | self._ended(False)
        best = found.first[0] if found.first else None if found.incumbent is None else found.incumbent.best
        if best is None or not self._request.single:
            return record
        assert found.claim is not None
        names, values = game.names(best), found.claim.observation
        changes = [contrast(game, names, timeout=self._clock.remaining)] if found.contrastive else []
        record |= {"explanation": {name: values[name] for name in names}, "size": len(names)}
        record["note"] = "; ".join([*(change.in_words() for change in changes), "out of time"])
        return record | self._judged(game, record, changes)

    def _verdict(self, found: Findings, records: Sequence[Record]) -> Record:
        """The records are judged too, as they will be printed, against the row's own cells."""
        from formalx.verifier.printed import check_claim, check_records

        result, report = self._result, found.verification
        assert report is not None
        check_records(report, found.checked(), records, result.assumed, self._seen.cells)
        check_claim(report, found.checked(), result.claim, result.contrastive)
        result.judged += 1
        result.disagreed |= bool(report.disagreements)
        self._doubted |= not report.ok or (self._keep is not None and report.certificate is None)
        if self._keep:
            self._keep(records[0]["row"], report)
        return report.as_cells()


@keeping_inputs()
def explain_table(
    model: Explainable,
    table: Data,
    what: What = "smallest",
    *,
    prefer: object = None,
    over: object = None,
    undecided: Sequence[object] | None = None,
    why_not: object = None,
    fixed: Iterable[object] = (),
    allowed: Mapping[Any, Any] | None = None,
    given: str | None = None,
    contrastive: bool = False,
    rows: int | None = None,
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
    recourse: object = None,
    up: Iterable[object] = (),
    down: Iterable[object] = (),
    count: int = 1,
    engine: str = "auto",
    timeout: float | None = None,
    patience: float | None = None,
    verify: bool = False,
    certificate: FilePath | None = None,
    missing: Iterable[object] = (),
    n_jobs: int | None = None,
    output: Outputs = None,
    progress: bool | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """What `formalx explain` does over a table: `explain` for each row, or for the first `rows`.

    The claim is the prediction, or that `prefer` dominates `over`, or that two classes are `undecided`, or that of
    `why_not`. `fixed`, `allowed` and `given` are as in `why`. With `contrastive`, its contrasts are found. A row where
    the claim is false gets a note. `rule` adds each row's rule, and how many rows it covers. `shorten` adds a `short`
    part of each explanation, as from `shorten` over this table, and its `precision`, rounded down.

    `verify` checks each row as it is shown, and `certificate` names a JSON Lines file for the proofs. `patience` is
    the seconds for one row's search; a row that runs out shows the best found, with `complete` false. `.to_frame()`
    gives a DataFrame.

    With a class as `recourse`, each row gets instead its cheapest `changes` and their `cost`, as from
    `Classifier.recourse`. The changes are empty where the row has that class, and None where there is no way.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> result = fx.explain_table(model, "instances/animals.csv", prefer="dog", over="cat", rows=1, verify=True)
    >>> result.rows[0]["explanation"], result.ok
    (['ears'], True)
    """
    request, clock, missing = Request.of(locals()), Clock(timeout), [*several(missing)]
    seen = Observations(model, table, missing, **reading)
    if recourse is not None:
        if n_jobs is not None:
            raise InputError("n_jobs does not go with recourse")
        ways = RecourseByRow(seen, rows, request)
        return run(ways, batches(ways, ways.records(clock), len(seen), clock, progress), output, streams=True)
    if request.up or request.down or (precision is not None and not shorten):
        raise InputError("up and down go only with recourse, and precision only with shorten")
    result = Explanations(seen, rows)
    if certificate is not None:
        refuse_input(certificate, output)
    usual = request.single and not (request.narrowed or rule or shorten or request.claim_settings())
    if not (in_bulk := usual and isinstance(model, Classifier)) and n_jobs is not None:
        raise InputError("several jobs serve one explanation of each prediction, with no other request")
    work, constrained = _Rows(result, model, seen, request, clock), request.fixed or allowed or given is not None
    result.assumed = [] if constrained else Assumptions.of(model.domains, model.schema.everything).clauses()
    result.claim, result.contrastive = request.claim_in_words(model), contrastive
    result.judges, result.ok = request.judged, False if request.judged else None
    result.settings |= result.fields() | request.settings() | {"missing": [*map(label, missing)]}
    result.columns = [
        *[
            "row",
            "prediction",
            *(["count"] if what == "count" else ["explanation", "size"]),
            *["rule", "covers"] * rule,
            *["short", "precision"] * shorten,
        ],
        *["unknown", *["note"] * (not in_bulk), *["assumes"] * bool(constrained or work.unusual.any())],
        *["complete"] * (patience is not None),
        *["verification", "level", "unchecked"] * request.judged,
    ]
    return run(result, batches(result, work.records(in_bulk, n_jobs), len(seen), clock, progress), output, streams=True)
