"""Checks of what is printed beside the primes: predictions, assumptions, changes, and a page's opening.

Each reads the printed text, and puts it to the stored model as the checker reads that. While the estimator that a model
was imported from is at hand, it is asked too.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import NamedTuple

from formalx import checker
from formalx.core.clock import Clock
from formalx.core.names import braced
from formalx.domains.boxes import GAP
from formalx.games.claims import Claim
from formalx.games.masks import mask_of, members
from formalx.games.models import Assertion
from formalx.queries.contrasts import Contrast, Lead
from formalx.verifier.proving import Refuted, prover_for
from formalx.verifier.reading import Read, as_printed
from formalx.verifier.report import Outcome, Report
from formalx.verifier.source import Source, source_of


class Side(NamedTuple):
    """Some values of a feature, as `reading` reads them."""

    singles: Collection[Read]
    span: tuple[float, float] | None = None
    whole: bool = False

    def holds(self, value: Read) -> bool:
        if value in self.singles or self.span is None or not isinstance(value, float):
            return value in self.singles
        return self.span[0] <= value <= self.span[1] and (value.is_integer() or not self.whole)


def _spelled(number: Fraction) -> str:
    return repr(float(checker.decimal(number))).removesuffix(".0")


class Words:
    """Each check raises `Refuted` if what is said is false."""

    def __init__(self, claim: Claim, report: Report, clock: Clock) -> None:
        self.claim, self.report, self.clock = claim, report, clock
        self.statement, self.x = claim.statement(), claim.observation
        self.domains = {domain.name: domain for domain in claim.model.domains}

    @cached_property
    def source(self) -> Source:
        return source_of(self.claim, self.clock)

    @cached_property
    def sides(self) -> dict[str, Side]:
        """What each feature ranges over. `assumptions` compares this with the checker's own reading."""
        found = {}
        for domain, side in zip(self.claim.model.domains, self.claim.box, strict=True):
            singles = [None if code == GAP else as_printed(domain, domain.text(code)) for code in side.codes]
            found[domain.name] = Side(singles, side.span, side.whole)
        return found

    def assumptions(self) -> None:
        if self.statement is None:
            return
        read, said = prover_for(self.statement, self.claim.players, self.clock).claim, self.claim.assumptions()
        true = checker.assumptions(read, str, _spelled)
        if true != said.clauses() or [*read.absent] != said.absent:
            raise Refuted(f"the claim assumes that {'; '.join(true) or 'nothing'}")
        if said.whole != [extent.column.name for extent in read.extents if extent.span and extent.column.whole]:
            raise Refuted("the features that are said to be whole are not those that are")
        for extent in read.extents:
            name, span = extent.column.name, extent.span and (float(extent.span[0]), float(extent.span[1]))
            singles = {as_printed(self.domains[name], value.name) for value in extent.singles}
            ends = zip(said.ranges.get(name, ()), span or (), strict=False)
            wrong = any(math.isfinite(end) and end != own for end, own in ends)
            if (
                wrong
                or (name in said.ranges) != bool(span and extent.in_words(_spelled))
                or (singles, span) != ({*self.sides[name].singles}, self.sides[name].span)
            ):
                raise Refuted(f"{name} ranges over other values than is said")

    def predicts(self, point: Mapping[str, str], classes: Collection[str]) -> bool:
        """`point` gives the players' values."""
        claim, at = self.claim, self.claim.at | {**point}
        if claim.assertion.kind == "value":
            return True  # there the claim itself says so
        if not classes:
            return False  # some class always remains possible
        if self.statement is None:
            numbers = tuple(sorted(map(claim.model.classes.index, classes)))
            return all(claim.model.confirms(Assertion("prediction", numbers), [claim.model.schema.point(at)]))
        said = {"model": self.statement["model"], "at": at, "claim": {"kind": "prediction", "classes": [*classes]}}
        return prover_for(said, [*at], self.clock).holds(at)

    def _dominates(self, point: Mapping[str, str], winner: str, rival: str) -> bool:
        at = self.claim.at | {**point}
        if self.statement is None:
            return self.predicts(point, [winner])
        said = {
            "model": self.statement["model"],
            "at": at,
            "claim": {"kind": "dominates", "winner": winner, "over": [rival]},
        }
        return prover_for(said, [*at], self.clock).holds(at)

    def library(self, points: Sequence[Mapping[str, str]], predictions: Sequence[Collection[str]]) -> None:
        if (library := self.claim.model.library) is None or not points:
            return
        answers = library([self.claim.at | {**point} for point in points])
        for point, answer, said in zip(points, answers, predictions, strict=True):
            if answer is not None and answer not in said:
                where = ", ".join(f"{name} = {point[name]}" for name in point if point[name] != self.x[name])
                raise Refuted(f"the library predicts {answer} at the observation{where and ' with '}{where}")
        if None in answers:
            self.report.leave("the library's own class at a near tie, or at a point that it cannot be given")
        if any(answers):
            self.report.checks.setdefault(
                "library", Outcome("agreed", "it predicts what is said at each printed point")
            )

    def _change(self, mask: int, change: Contrast) -> None:
        """A contrast is minimal, so every member must change, and nothing else may."""
        claim, point = self.claim, self.x | change.changes
        if [*change.changes] != claim.names(mask):
            raise Refuted(f"the contrast {claim.braces(mask)} is shown with changes of {braced(change.changes)}")
        for name, text in change.changes.items():
            value, seen = (as_printed(self.domains[name], own) for own in (text, self.x[name]))
            if value == seen or not self.sides[name].holds(value):
                raise Refuted(f"{name} = {text} is no change, or is outside what {name} ranges over")
        true = not self.source.holds(point) and self.predicts(point, change.prediction or ())
        pair = [claim.model.classes[y] for y in claim.assertion.classes] if claim.assertion.kind == "dominates" else []
        effect = None if len(pair) != 2 else "reverses" if self._dominates(point, *pair[::-1]) else "weakens"
        if not true or change.effect != effect:
            raise Refuted(f"the model does not bear out that {change.in_words()}")

    def _changes(self, changes: Sequence[tuple[int, Contrast]]) -> None:
        for mask, change in changes:
            self.clock.check()
            self._change(mask, change)
        self.library([self.x | c.changes for _, c in changes], [c.prediction or () for _, c in changes])

    def answer(self, prediction: Sequence[str], changes: Sequence[tuple[int, Contrast]]) -> None:
        value = self.claim.assertion.kind == "value" and [self.claim.model.classes[self.claim.assertion.classes[0]]]
        if not self.source.holds(self.x) or not self.predicts(self.x, prediction) or (value and value != [*prediction]):
            raise Refuted(f"the model does not bear out the claim, or the prediction {braced(prediction)}")
        self.library([self.x], [prediction])
        self._changes(changes)

    def lead(self, lead: Lead) -> None:
        claim, source = self.claim, self.source
        if flaw := source.flaw(lead.reason):
            raise Refuted(flaw)
        needed = mask_of(i for i in members(lead.reason) if not source.wins(claim.everyone ^ 1 << i))
        if needed != lead.vetoes:
            raise Refuted(f"every reason includes {claim.braces(needed)}, and not {claim.braces(lead.vetoes)}")
        if lead.changes is not None:
            if not lead.changes and not source.wins(0):
                raise Refuted("some change would alter the outcome")
            self._changes(lead.changes)
        if lead.more and (not lead.changes or self._all_contrasts([mask for mask, _ in lead.changes])):
            raise Refuted("there are no other ways to change the outcome")
        self.report.checks["page"] = Outcome("agreed", "the model bears out the sentences that open the page")

    def _all_contrasts(self, contrasts: Sequence[int]) -> bool:
        """Whether a few contrasts are all that there are: then every set that meets each of them wins."""
        return all(self.source.wins(mask_of(chosen)) for chosen in product(*map(members, contrasts)))
