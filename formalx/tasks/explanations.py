"""`explain_table`: a claim about each row, explained and perhaps verified."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Unpack

from formalx.classifiers.base import Classifier
from formalx.classifiers.coding import table_for
from formalx.classifiers.rows import TableExplainer
from formalx.core.clock import Clock
from formalx.core.files import FilePath, keeping_inputs, refuse_input
from formalx.core.labels import label
from formalx.core.names import several
from formalx.errors import ClaimError, Inapplicable, InputError
from formalx.games.masks import unpack
from formalx.report.result import Record, Result
from formalx.report.running import Outputs, run
from formalx.tables.reading import Reading
from formalx.tasks.by_row import BULK, ByRow
from formalx.tasks.observations import Model, Observations, Question
from formalx.tasks.search import Request, Search, What

if TYPE_CHECKING:
    from formalx.tasks.observations import Data
    from formalx.verifier.report import Report


class Explanations(ByRow):
    question: Question
    request: Request
    n_jobs: int | None
    certificate: FilePath | None
    _keep: Callable[[int, Report], None] | None = None
    """Adds a row's certificate to its file, while that is open."""
    _doubted, _judged = False, 0

    def records(self) -> Iterator[list[Record]]:
        model, usual = (
            self.observations.model,
            self.request.single and not self.request.narrowed and not self.request.rule,
        )
        in_bulk = usual and self.question == Question() and isinstance(model, Classifier)
        if self.n_jobs is not None and not in_bulk:
            raise InputError("several jobs serve one explanation of each prediction, with no other request")
        self.columns = ["row", "prediction", *(["count"] if self.request.what == "count" else ["explanation", "size"])]
        self.columns += ["rule", "covers"] * self.request.rule
        self.columns += ["unknown", *["note"] * (not in_bulk), *["verification", "level"] * self.judges]
        with ExitStack() as files:
            if self.certificate is not None:
                from formalx.verifier.certificates import certificate_lines

                lines = certificate_lines(self.certificate, model.stored(), self.provenance(), self._whole)
                self._keep = files.enter_context(lines)
                files.callback(delattr, self, "_keep")
            if in_bulk and isinstance(model, Classifier):
                yield from self._in_bulk(model)
            else:
                yield from (records for row in range(self.size) for records in self._searched(row))
        self.ok = self._judged > 0 and not self._doubted if self.judges else None

    def closing(self) -> list[str]:
        return [
            *["Not verified: no row has an answer to check."] * (self.judges and not self._judged),
            *super().closing(),
        ]

    def _whole(self) -> bool:
        return self._judged == len(self.observations)

    def _in_bulk(self, model: Classifier) -> Iterator[list[Record]]:
        """The usual request, one explanation of each prediction."""
        rows = self.observations.rows.head(self.size)
        smallest, start = self.request.what == "smallest", 0
        explainer = TableExplainer(model, rows, self.request.engine, self.clock, self.n_jobs, smallest)
        places, step = {name: place for place, name in enumerate(model.features)}, 1 if self.judges else BULK

        def record(row: int) -> Record:
            codes, held = rows.codes[:, row].tolist(), sorted(map(places.__getitem__, explainer.explanations[row]))
            shown = {
                "row": row + 1,
                "prediction": [name for name in model.classes if name in explainer.predictions[row]],
                "explanation": {model.features[i]: model._columns[i].text(codes[i]) for i in held},
                "size": len(held),
                "unknown": self.observations.unknown(row),
            }
            return shown | self._verdict(row, self._checked(shown)) if self.judges else shown

        for done in explainer.run():
            yield from ([*map(record, range(first, min(first + step, done)))] for first in range(start, done, step))
            start = done

    def _checked(self, record: Record) -> Report:
        """Judge a record as it will be printed, against the row's own cells."""
        from formalx.verifier.verification import Verification

        claim = self.observations.model.why(self.observations.at(record["row"] - 1))
        check = Verification(claim, self.clock, named=self.request.engine, compare=self.request.verify)
        return check.record(
            record["prediction"], record["explanation"], record["size"], self.request.what == "smallest"
        )

    def _searched(self, row: int) -> Iterator[list[Record]]:
        """Any other request, for one row. A claim that is false there is noted, and does not stop the run."""
        model, x = self.observations.model, self.observations.at(row)
        plain = model.why(x)
        base: Record = {"row": row + 1, "prediction": plain.prediction_at(plain.observed)}
        base["unknown"], last, values = self.observations.unknown(row), None, plain.observation
        try:
            search = Search(game := self.question.game(model, x), self.request, self.clock)
            for block, contrasts in search.pieces():
                notes = [contrast.in_words() for contrast in contrasts] or [""] * len(block)
                records = [
                    base
                    | {"explanation": {name: values[name] for name in names}, "size": len(names), "note": note or None}
                    for names, note in zip(map(game.names, unpack(block)), notes, strict=True)
                ]
                if self.request.single:
                    (last,) = records
                    if self.request.rule and (rule := search.rule(unpack(block)[0])) is not None:
                        last |= {"rule": repr(rule), "covers": self.observations.meeting(rule, game)}
                else:
                    yield records
        except (ClaimError, Inapplicable) as error:
            yield [base | {"note": str(error)}]
            return
        if search.cut:
            self.stop = "limit"
        sizes = "".join(f" Of size {size}: {n:,}." for size, n in (search.by_size or {}).items())
        last = last or base | {"note": self.alert() if search.cut else search.ending() + sizes}
        last |= {"count": search.count} if self.request.what == "count" else {}
        yield [last | self._verdict(row, search.checked(base["prediction"])) if self.judges else last]

    def _verdict(self, row: int, report: Report) -> Record:
        self._judged += 1
        self.disagreed |= bool(report.disagreements)
        self._doubted |= not report.ok or (self._keep is not None and report.certificate is None)
        if self._keep:
            self._keep(row + 1, report)
        return {"verification": "; ".join([report.verdict, *report.disagreements]), "level": report.level}


@keeping_inputs()
def explain_table(
    model: Model,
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
    engine: str = "auto",
    timeout: float | None = None,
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
    the claim is false gets a note. `rule` adds each row's rule, and how many rows it covers. `verify` checks each row
    as it is shown, and `certificate` names a JSON Lines file for the proofs.

    >>> model = fx.fit("instances/animals.csv", target="animal")
    >>> result = fx.explain_table(model, "instances/animals.csv", prefer="dog", over="cat", rows=1, verify=True)
    >>> result.rows[0]["explanation"], result.ok
    (['ears'], True)
    """
    clock, certify = Clock(timeout), certificate is not None
    request = Request(
        what, by_size, limit, costs, [*several(without)], containing, engine, verify, certify, max_size, seed, rule
    )
    result = Explanations(Observations(model, table_for(model, table, **reading), missing), rows, clock, progress)
    if certificate is not None:
        refuse_input(certificate, output)
    result.question, result.request = (
        Question(prefer, over, undecided, contrastive, why_not, (*several(fixed),), allowed, given),
        request,
    )
    result.n_jobs, result.certificate, result.judges = n_jobs, certificate, verify or certify
    result.ok = False if result.judges else None
    result.settings |= result.question.settings() | request.settings() | {"missing": [*map(label, several(missing))]}
    return run(result, output)
