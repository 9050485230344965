"""Cutting a box in two between two of its points."""

from __future__ import annotations

import math

from formalx.core import doubles
from formalx.domains.boxes import Subset
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain


def halves(domain: Domain, side: Subset, one: int, other: int) -> list[Subset]:
    """Two parts of a side, each with one of two different values. A range is cut between cells wherever it can be."""
    if not isinstance(domain, Numbers) or one in side.codes or other in side.codes:
        single = one if one in side.codes else other
        rest = side._replace(codes=tuple(code for code in side.codes if code != single))
        return [rest, Subset((single,))]
    one, other = sorted([one, other], key=doubles.from_bits)
    first, last, low, high = domain.cell(one), domain.cell(other), doubles.from_bits(one), doubles.from_bits(other)
    middle = min(max(low / 2 + high / 2, low), doubles.before(high))
    cut = domain.cuts[(first + last - 1) // 2] if first < last else middle
    return [side.between(-math.inf, cut)._replace(codes=side.codes), side.between(doubles.after(cut), math.inf)]
