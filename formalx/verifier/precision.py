"""The check of a precision: the table's own cells are read again, and put to the library or to the stored model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from formalx.queries.precision import Short
from formalx.verifier.proving.kernel import Refuted
from formalx.verifier.reading import Read, TableCells, as_printed, counted_as, satisfies
from formalx.verifier.report import Outcome
from formalx.verifier.rules import as_text
from formalx.verifier.words import Words


def _points(words: Words, short: Short, cells: TableCells) -> Iterator[tuple[Read, ...]]:
    """The players' values at each point that counts."""
    claim, domains, given = words.claim, words.domains, words.claim.stated_constraints().get("given")
    free = [name for name in claim.players if name not in short.features]
    held = {name: as_printed(domain, claim.at.get(name)) for name, domain in domains.items()}
    for row in range(cells.size):
        point = held | {name: counted_as(domains[name], cells.cell(domains[name], row)) for name in free}
        if all(words.sides[name].holds(value) for name, value in point.items() if name in claim.players):
            yield from [(*map(point.get, claim.players),)] * (not given or satisfies(given, point, domains))


def check_short(words: Words, short: Short, cells: TableCells) -> None:
    claim, counts = words.claim, Counter(_points(words, short, cells))
    points = [{n: as_text(words.domains[n], v) for n, v in zip(claim.players, own, strict=True)} for own in counts]
    answers: list[str | None] = [None] * len(points)
    if claim.model.library is not None and claim.assertion.kind in ("prediction", "not") and points:
        answers = claim.model.library([claim.at | point for point in points])
    kept = 0
    for point, answer, count in zip(points, answers, counts.values(), strict=True):
        words.clock.check()
        is_same = (answer,) == claim.classes
        kept += count * (words.source.holds(point) if answer is None else is_same != (claim.assertion.kind == "not"))
    if (kept, counts.total()) != (short.kept, short.counted):
        raise Refuted(f"the claim holds at {kept:,} of {counts.total():,} points")
    words.report.checks["precision"] = Outcome("agreed", "it was counted again, from the table's own cells")
