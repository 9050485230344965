"""Recourse as a task: the ways of one observation, or of each row of a table, as rows that can be written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from formalx.classifiers.base import Classifier
from formalx.classifiers.constraints import allowed_in_words
from formalx.core.clock import Clock
from formalx.core.documents import Document
from formalx.core.text import printable
from formalx.domains.schema import Observation
from formalx.errors import ClaimError, Inapplicable, InputError, Timeout
from formalx.queries.incumbent import row_clock
from formalx.recourse.moves import Moves, Problem, moves_in_words
from formalx.recourse.ways import DIFFERING, Way, Ways
from formalx.report.content import Batch, Record, Records, Section, checks
from formalx.report.result import Outputs, Result, run
from formalx.tasks.by_row import ByRow
from formalx.tasks.findings import Decision, Findings
from formalx.tasks.observations import Observations
from formalx.tasks.request import Request
from formalx.tasks.search import add_for_page
from formalx.tasks.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd

    from formalx.tasks.observations import Data

_NO_WAY = "there is no way"


def _ways(model: Classifier, x: Observation, request: Request) -> Ways:
    """Before any search."""
    claim = model.why_not(x, request.recourse, fixed=request.fixed, allowed=request.allowed, given=request.given)
    return Ways(Problem(claim, Moves.of(request.costs, request.up, request.down)))


def _verify(ways: Ways, clock: Clock) -> Record:
    from formalx.verifier.recourse import verify_ways

    report = ways.verification = verify_ways(ways, clock)
    return report.as_cells()


def _record(place: int, way: Way) -> Record:
    """A float32 is written as the decimal that it prints as."""
    changes = {name: float(str(new)) if isinstance(new, np.float32) else new for name, new in way.changes.items()}
    return {"way": place, "changes": changes, "cost": way.cost}


def _how_far(late: Timeout) -> str:
    best = f"the best way found is {late.best.in_words()}, at a cost of {late.best.cost:.6g}; " if late.best else ""
    return f"{best}no further way costs less than {late.bound * (1 - 1e-5):.6g}"


class _WayRecords(Records):
    key = "ways"


class Recourse(Result):
    """The ways of one observation."""

    columns, lists = ("way", "changes", "cost"), ("ways",)
    late: Timeout | None = None

    def __init__(self, ways: Ways, request: Request) -> None:
        self.ways, claim = ways, ways.problem.claim
        self.found = Findings(claim, Request(what="one"), decision=Decision(ways=[ways]))
        """What a page shows beside the ways."""
        self.settings, self.origin = {"at": claim.at} | request.settings(), claim.origin()
        self.judges, self.ok = request.verify, False if request.verify else None

    def extent(self) -> str:
        return printable(f"; {_how_far(self.late)}") if self.late else ""

    def shows(self, listing: bool) -> bool:
        return False

    def closing(self) -> list[str]:
        return [*[repr(self.ways)] * bool(self.ways or self.complete), *super().closing()]

    def parts(self, first: Sequence[Batch], note: Sequence[str]) -> list[Section]:
        rows = ([str(place), way.in_words(), f"{way.cost:.6g}"] for place, way in enumerate(self.ways, 1))
        return [Section(self.ways.heading(), self.ways.closing(), [[*self.columns], *rows])] * bool(
            self.ways or self.complete
        )

    def fields(self) -> Document:
        ways, claim = self.ways, self.ways.problem.claim
        fields = {"to": claim.classes[0], "prediction": claim.prediction_at(claim.x), "observation": claim.at}
        late = self.late and {
            "best": self.late.best and _record(len(ways) + 1, self.late.best),
            "bound": self.late.bound,
        }
        checked = {} if ways.verification is None else {"verification": ways.verification.as_dict()}
        return fields | {"assumes": ways.assumes, "engine": ways.engine} | (late or {}) | checked

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        from formalx.tasks.decision_page import DecisionPage

        top = DecisionPage(self.found, self.ways.problem.claim)
        costs = [["way", "cost"], *([str(place), f"{way.cost:.6g}"] for place, way in enumerate(self.ways, 1))]
        method = Section(
            "Method",
            [*self.ways.closing(), f"The ways are those of the {self.ways.engine} engine."],
            costs,
            folded=True,
        )
        return top.title(), [*top.sections(), method, *checks(self.ways.verification)]

    def judge(self) -> None:
        if (report := self.ways.verification) is not None:
            self.found.verification, self.ok, self.disagreed = report, report.ok, bool(report.disagreements)

    def add_for_page(self, table: Observations | None, clock: Clock) -> None:
        try:
            add_for_page(self.found, table, clock.seconds)
        finally:
            self.judge()


def _one(result: Recourse, request: Request, clock: Clock) -> Iterator[Batch]:
    try:
        result.ways.search(request.count, request.engine, clock)
    except Timeout as late:
        result.late = late
        raise
    finally:
        yield _WayRecords(result.columns, [_record(*pair) for pair in enumerate(result.ways, 1)])
    if request.verify:
        _verify(result.ways, clock)
        result.judge()


def explain_recourse(
    model: Classifier, x: Observation, request: Request, clock: Clock, output: Outputs, data: Data | None, names: Any
) -> Recourse:
    """What `formalx recourse` does for one observation. `data` and `names` are for its page, as in `explain`."""
    result = Recourse(_ways(model, x, request), request)
    result.found.vocabulary = Vocabulary(model.schema, names)
    result.for_page = partial(result.add_for_page, None if data is None else Observations(model, data), clock)
    return run(result, _one(result, request, clock), output)


def _limits(model: Classifier, request: Request) -> list[str]:
    """What limits the changes of every row, in words."""
    spelling = model.schema.features.spelling
    limits = moves_in_words(*([*map(spelling, names)] for names in (request.up, request.down, request.fixed)))
    limits += [allowed_in_words(spelling(name), values) for name, values in (request.allowed or {}).items()]
    limits += [f"given {request.given}"] * (request.given is not None)
    if any(domain.is_numeric for domain in model.domains):
        limits.append("a number with no other limit stays within the model's bounds, or else the range of its data")
    return [*limits, "no value becomes missing or unknown, and a missing one stays so"]


class RecourseByRow(ByRow):
    """A record for each way. A row that has none has one record, whose `changes` are None."""

    title = "Recourse"

    def __init__(self, seen: Observations, rows: int | None, request: Request) -> None:
        super().__init__(seen, rows)
        if not isinstance(seen.model, Classifier):
            raise InputError("recourse applies to a classifier only")
        self._seen, self._model, self._request = seen, seen.model, request
        self._wanted = seen.model.schema.classes.spelling(request.recourse)
        self.columns = ["row", "prediction", *["way"] * (request.count > 1), "changes", "cost", "unknown", "note"]
        self.columns += [*["complete"] * (request.patience is not None)]
        self.columns += ["verification", "level", "unchecked"] * request.verify
        self.judges, self.ok = request.verify, False if request.verify else None
        self.settings |= request.settings()
        self.assumed, self._is_doubted = _limits(seen.model, request), False

    def opening(self, listing: bool) -> list[str]:
        said = f"The cheapest changes after which the prediction is {self._wanted}."
        return [printable(" ".join([said, *[DIFFERING] * (self._request.count > 1)])), *super().opening(listing)]

    def fields(self) -> Document:
        return {"to": self._wanted} | super().fields()

    def to_frame(self) -> pd.DataFrame:
        """One row for each of the table's, with its cheapest way. With a `count`, `further` lists the other ways.

        `changes` is None where it is proved that there is no way, and NaN where a note says why nothing is known.
        """
        frame = super().to_frame()
        unknown = (record["changes"] is None and record["note"] != _NO_WAY for record in self.rows)
        frame["changes"] = frame["changes"].astype(object).mask(np.fromiter(unknown, bool), np.nan)
        if "way" not in frame:
            return frame
        further: list[Any] = []
        for record in self.rows:
            if is_further := (record["way"] or 1) > 1:
                further[-1].append({"changes": record["changes"], "cost": record["cost"]})
            further += [[]] * (not is_further)
        return frame[~(frame["way"] > 1)].drop(columns="way").assign(further=further)

    def _records(self, row: int, clock: Clock) -> list[Record]:
        request, x = self._request, self._seen.at(row)
        prediction = [self._model.classes[y] for y in self._model.predict_at(self._model.schema.point(x))]
        base: Record = {"row": row + 1, "prediction": prediction, "unknown": self._seen.unknown(row)}
        base |= {} if request.patience is None else {"complete": True}
        try:
            ways = _ways(self._model, x, request)
            ways.search(request.count, request.engine, row_clock(ways.problem.claim, clock, request.patience))
        except ClaimError:
            return [base | {"changes": {}, "cost": 0.0, "note": f"it already is {self._wanted}"}]
        except Inapplicable as error:
            return [base | {"note": str(error)}]
        except Timeout as late:
            if request.patience is None or clock.remaining == 0:
                raise
            self.unfinished, self._is_doubted, base["complete"] = self.unfinished + 1, True, False
            last = (_record(len(ways) + 1, late.best) if late.best else {}) | {"note": f"out of time; {_how_far(late)}"}
            return [base | own for own in (*(_record(*pair) for pair in enumerate(ways, 1)), last)]
        if request.verify:
            base |= _verify(ways, clock)
            self._is_doubted |= not ways.verification
            self.disagreed |= bool(ways.verification is not None and ways.verification.disagreements)
        return [base | _record(*pair) for pair in enumerate(ways, 1)] or [base | {"note": _NO_WAY}]

    def records(self, clock: Clock) -> Iterator[list[Record]]:
        for row in range(self.size):
            yield [{key: own[key] for key in self.columns if key in own} for own in self._records(row, clock)]
        self.stop = "timeout" if self.unfinished else self.stop
        self.ok = not self._is_doubted if self.judges else None
