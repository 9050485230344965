"""The findings of some audits, as text, rows, JSON or one page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from formalx.audit.statements import Statement
from formalx.core.documents import Document
from formalx.core.names import braced
from formalx.core.text import aligned, joined, plural, printable
from formalx.domains.boxes import Point
from formalx.report.content import Batch, Record, Records, Section, checks
from formalx.report.result import Result
from formalx.tasks.vocabulary import Vocabulary
from formalx.verifier.report import Report


@dataclass
class Finding:
    statement: Statement
    holds: bool | None = None
    """None while it is not settled."""
    pair: tuple[Point, Point] | None = None
    positions: list[int] | None = None
    """Of the rows of the data that start a witness, from 0."""
    index: Sequence[Any] = ()
    covered: int = 0
    """How many rows of the data lie in the domain."""
    report: Report = field(default_factory=Report)
    is_judged: bool = False
    unsettled: str = "the time ran out"

    @property
    def verdict(self) -> str:
        return "not settled" if self.holds is None else "proved" if self.holds else "refuted"

    @property
    def points(self) -> Sequence[Point]:
        return () if self.pair is None else self.pair[: 1 + bool(self.statement.free)]

    def predictions(self) -> list[list[str]]:
        versions, classes = (self.statement.first, self.statement.counterpart), self.statement.model.classes
        return [[classes[y] for y in own.predict(z)] for own, z in zip(versions, self.pair or (), strict=False)]

    def sentences(self, words: Vocabulary | None = None) -> list[str]:
        said = {
            None: f"Nothing is claimed: {self.unsettled}.",
            True: "That holds at every point of the domain.",
            False: f"The case below is a witness{', and the library confirms it' * self._is_confirmed()}.",
        }[self.holds]
        rows = [] if self.positions is None else [self._rows_in_words(self.positions)]
        assumed = [f"Assumed: {'; '.join(own)}."] if (own := self.statement.assumes(words)) else []
        report = self.report
        judged = [f"{report.title}.", *report.disagreements, *report.left_unchecked()]
        return [said, *rows, *assumed, *judged * (self.is_judged or bool(report.disagreements))]

    def _is_confirmed(self) -> bool:
        return "library" in self.report.checks and not self.report.disagreements and not self.report.unchecked

    def _rows_in_words(self, positions: list[int]) -> str:
        left = len(self.index) - self.covered
        outside = f" {plural(left, 'more row')} {'lies' if left == 1 else 'lie'} outside the domain." * bool(left)
        return f"In the data, {len(positions):,} of {plural(self.covered, 'row')} can start a witness.{outside}"

    def table(self, words: Vocabulary) -> list[list[str]]:
        """The witness, with what differs first. Of the second point it shows only that."""
        if self.pair is None:
            return []
        one, other = map(self.statement.model.schema.texts, self.pair)
        predictions = [" or ".join(map(words.decision, own)) for own in self.predictions()]
        rows = [
            [
                words.feature(name),
                words.value(name, one[name]),
                words.value(name, other[name]) * (one[name] != other[name]),
            ]
            for name in sorted(one, key=lambda name: one[name] == other[name])
        ]
        if self.statement.free:
            return [["", "this case", "changed to"], ["prediction", *predictions], *rows]
        said = zip(["the first model predicts", "the second model predicts"], predictions, strict=True)
        return [["", "this case"], *map(list, said), *(row[:2] for row in rows)]

    def heading(self, words: Vocabulary | None = None) -> str:
        opening = {None: "It is not known whether", True: "It is proved that", False: "The audit fails:"}[self.holds]
        return f"{opening} {self.statement.in_words(words, self.holds is False)}"

    def record(self) -> Record:
        texts = [*map(self.statement.model.schema.texts, self.points)]
        rows = None if self.positions is None else [position + 1 for position in self.positions]
        found: Record = {"witness": texts or None, "predictions": self.predictions() or None, "rows": rows}
        found |= {} if rows is None else {"rows_outside_the_domain": len(self.index) - self.covered}
        judged = {"verification": self.report.as_dict()} if self.is_judged else {}
        return {
            "statement": self.statement.in_words(),
            "holds": self.holds,
            **found,
            "assumes": self.statement.assumes(),
            **judged,
        }


class _Findings(Records):
    key = "audits"

    def csv(self, end: str) -> str:
        def flat(row: Record) -> Record:
            points = [braced(f"{name} = {text}" for name, text in point.items()) for point in row["witness"] or ()]
            return row | {"witness": points, "predictions": [*map(braced, row["predictions"] or ())]}

        return Records(self.columns, [*map(flat, self.rows)]).csv(end)


class Audit(Result):
    """`holds` says whether every statement does. `witness` and `rows` are those of the first that fails."""

    kinds = ("csv", "jsonl", "json", "html", "txt", "tex")
    columns, lists = ("statement", "holds", "witness", "predictions", "rows", "assumes"), ("audits",)

    def __init__(self, findings: Sequence[Finding], names: Mapping[Any, str] | None = None) -> None:
        self.findings, model = findings, findings[0].statement.model
        self._words = Vocabulary(model.schema, names)
        self.settings, self.judges = {}, True

    @cached_property
    def origin(self) -> Document:  # type: ignore[override]
        others = [own.statement.counterpart.model.origin() for own in self.findings if not own.statement.free]
        return self.findings[0].statement.model.origin() | ({"compared_with": others} if others else {})

    def batches(self) -> Iterator[Batch]:
        """To be taken once the findings are filled in."""
        self.disagreed = any(own.report.disagreements for own in self.findings)
        judged = [own.report.ok for own in self.findings if own.is_judged]
        self.ok = all(judged) if judged else None
        self.stop = "timeout" if any(own.holds is None for own in self.findings) else None
        yield _Findings(self.columns, [own.record() for own in self.findings])

    @property
    def _decisive(self) -> Finding:
        return min(self.findings, key=lambda own: (own.holds is not False, own.positions is None))

    @property
    def holds(self) -> bool:
        return all(own.holds for own in self.findings)

    def __bool__(self) -> bool:
        return self.holds

    @property
    def witness(self) -> list[dict[str, object]] | None:
        """Observations in the user's own types."""
        return [*map(self._decisive.statement.model.schema.values, self._decisive.points)] or None

    @property
    def rows(self) -> list[Any] | None:  # type: ignore[override]
        """With `data`: the index of each row that can start a witness."""
        found = self._decisive
        return None if found.positions is None else [found.index[position] for position in found.positions]

    @property
    def verification(self) -> Report | None:
        return self._decisive.report if self._decisive.is_judged else None

    def shows(self, listing: bool) -> bool:
        return False

    def alert(self) -> str:
        unsettled = sum(own.holds is None for own in self.findings)
        return f"INCOMPLETE: {plural(unsettled, 'statement')} not settled." if unsettled else super().alert()

    def closing(self) -> list[str]:
        lines: list[str] = []
        for own in self.findings:
            lines += ["", *map(printable, [f"{own.heading()}.", *own.sentences()])]
            lines += [aligned(table)] if (table := own.table(Vocabulary(own.statement.model.schema))) else []
        return [*lines[1:], *super().closing()]

    def fields(self) -> Document:
        verdicts = {own.holds for own in self.findings}
        return {"holds": False if False in verdicts else None if None in verdicts else True}

    def page(self, first: Sequence[Batch], note: Sequence[str]) -> tuple[str, list[Section]]:
        words = self._words
        sections = [Section(own.heading(words), own.sentences(words), own.table(words)) for own in self.findings]
        experts = [section for own in self.findings if own.is_judged for section in checks(own.report)]
        verdicts = Counter(own.verdict for own in self.findings)
        tally = joined([f"{count} {verdict}" for verdict, count in verdicts.items()])
        return f"Audit of this {self.findings[0].statement.model.title}: {tally}", [*sections, *experts]
