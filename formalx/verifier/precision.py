"""The check of a precision: the table's own cells are read again, and put to the stored model."""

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
    counts, kept = Counter(_points(words, short, cells)), 0
    for values, count in counts.items():
        words.clock.check()
        pairs = zip(words.claim.players, values, strict=True)
        kept += count * words.source.holds({name: as_text(words.domains[name], value) for name, value in pairs})
    if (kept, counts.total()) != (short.kept, short.counted):
        raise Refuted(f"the claim holds at {kept:,} of {counts.total():,} points")
    words.report.checks["precision"] = Outcome("agreed", "it was counted again, from the table's own cells")
