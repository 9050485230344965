"""Which features can rise and fall: numbers, a fitted model's ranges, labels that are numbers, and Booleans."""

from __future__ import annotations

from formalx.domains.domain import Domain

_BOOLEANS = {"false": 0.0, "true": 1.0}


def rank_of(domain: Domain, code: int) -> float | None:
    """Where a value lies in its feature's order. None for a value that lies nowhere, such as a gap."""
    if not domain.is_numeric and not 0 <= code < len(domain.values):
        return None
    number = domain.number(code)
    return _BOOLEANS.get(domain.text(code).lower()) if number is None else number


def is_ordered(domain: Domain) -> bool:
    codes = (code for code in range(len(domain.values)) if code not in (domain.other, domain.none))
    return all(rank_of(domain, code) is not None for code in codes)
