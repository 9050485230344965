"""What a box leaves out of all that a model could be given. A claim says nothing of such points, so each answer says
what they are."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from formalx.core import doubles
from formalx.core.documents import Document
from formalx.core.names import listed
from formalx.core.text import joined
from formalx.domains.boxes import GAP, Box, Codes, Ends, Subset, outside
from formalx.domains.cells import MISSING, Categories, Cells, Numbers
from formalx.domains.domain import Domain
from formalx.domains.schema import Schema


def _range_in_words(ends: Ends) -> str:
    low, high = map(doubles.text, ends)
    if math.isinf(ends.low) or math.isinf(ends.high):
        return f"at least {low}" if math.isfinite(ends.low) else f"at most {high}"
    return low if low == high else f"from {low} to {high}"


def _numbers_in_words(domain: Numbers, side: Subset) -> str:
    """Empty where no number is left out for being too large or too small."""
    if (ends := domain.ends(side)) == (-math.inf, math.inf):
        return ""
    ways = [*([_range_in_words(ends)] if ends else []), *map(domain.text, side.codes)]
    return f"{domain.name} is {' or '.join('missing' if way == MISSING else way for way in ways)}"


def extent_in_words(domain: Domain) -> str:
    """What a feature ranges over."""
    if not isinstance(domain, Numbers):
        return listed(domain.labels())
    ends, kind = domain.ends(domain.everything), "whole numbers" if domain.whole else "numbers"
    limits = f", {_range_in_words(ends)}" if ends and any(map(math.isfinite, ends)) else ""
    return kind + limits + ", or missing" * (domain.missing == "possible")


def _are(names: Sequence[str], one: str, several: str) -> list[str]:
    return [f"{joined(names)} {several if names[1:] else one}"] if names else []


class Assumptions(NamedTuple):
    ranges: dict[str, Ends]
    """Those that have an end."""
    whole: list[str]
    absent: list[str]
    """The features that are missing, and stay so."""
    limits: list[str]
    """In words: the ranges, the whole numbers, and the gaps and unknown categories that are not counted."""

    @classmethod
    def of(
        cls, domains: Sequence[Domain], box: Box, fixed: Collection[int] = (), ruled: Collection[int] = ()
    ) -> Assumptions:
        """Nothing is said of the `fixed` features, and of a rule's members only whether they are whole."""
        sides = [(i, domains[i], side) for i, side in enumerate(box) if i not in fixed]
        free = [(domain, side) for i, domain, side in sides if i not in ruled and isinstance(domain, Cells)]
        numbers = [(domain, side) for domain, side in free if isinstance(domain, Numbers)]
        ranges = {d.name: ends for d, side in numbers if (ends := d.ends(side)) and any(map(math.isfinite, ends))}
        whole = [domain.name for _, domain, side in sides if side.whole]
        limits = [words for domain, side in numbers if (words := _numbers_in_words(domain, side))]
        singles = ((d, code) for _, d, side in sides if side.whole for code in side.codes)
        fractions = [f"{d.name} = {d.text(code)}" for d, code in singles if not (d.number(code) or 0.0).is_integer()]
        but = f", apart from {joined(fractions)}" if fractions else ""
        limits += _are(whole, f"is a whole number{but}", f"are whole numbers{but}")
        gaps = {d.name: side.holds(d.left_out()) for d, side in free if d.takes_gaps}
        if not all(gaps.values()):
            but = joined([name for name, possible in gaps.items() if possible])
            limits.append(f"no value goes missing{but and ', except that of '}{but}")
        if any(isinstance(d, Categories) and d.unseen != "refused" and not s.holds(len(d.values)) for d, s in free):
            limits.append("no category changes to an unknown one")
        return cls(ranges, whole, [domain.name for _, domain, side in sides if side.codes == (GAP,)], limits)

    def clauses(self) -> list[str]:
        return [*self.limits, *_are(self.absent, "stays missing", "stay missing")]

    def in_brief(self, most: int) -> list[str]:
        """The clauses, without naming more than so many ranges, or whole numbers."""
        clauses = self.clauses()
        if len(self.ranges) > most:
            about = tuple(f"{name} is {word} " for name in self.ranges for word in ("from", "at"))
            clauses = ["numbers stay within the model's bounds", *(own for own in clauses if not own.startswith(about))]
        if len(self.whole) > most:
            clauses = [
                own.replace(f"{joined(self.whole)} are whole numbers", "whole numbers stay whole") for own in clauses
            ]
        return clauses

    def in_json(self) -> Document:
        ranges = {name: ends.in_json() for name, ends in self.ranges.items()}
        return {key: value for key, value in {"ranges": ranges, "whole": self.whole}.items() if value}


def of_rows(schema: Schema, codes: Codes) -> list[str]:
    """What the explanations of all these rows assume, for a result that does not say it row by row."""
    clauses = Assumptions.of(schema.domains, schema.everything).clauses()
    if any(domain.has_cells for domain in schema.domains) and outside(schema.everything, codes).any():
        clauses.append("what a feature ranges over is widened to hold a row's own value")
    return clauses + ["a missing feature stays missing"] * bool((codes == GAP).any())
