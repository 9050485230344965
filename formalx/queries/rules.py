"""A prime, widened into a rule."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from formalx.core import doubles
from formalx.core.clock import Budget, Clock, Work
from formalx.core.documents import Document
from formalx.core.names import braced
from formalx.core.text import fixing, table_html, visible
from formalx.domains.boxes import Codes, Ends, Subset
from formalx.domains.cells import Numbers
from formalx.domains.domain import Domain
from formalx.domains.rows import Rows
from formalx.domains.schema import Schema
from formalx.errors import InputError, OverBudget
from formalx.games.claims import Claim, claim_of
from formalx.games.simple import SimpleGame
from formalx.queries.widening import Widening

_UNASKED = Budget(200_000_000, Work.STEPS)
"""What the box search may spend on a rule that was not asked for: about two seconds."""


def _limit(end: float, limit: float, outwards: int) -> tuple[bool, str]:
    """An end of a range as a reader sees it: whether it is included, and its shortest spelling.

    It may move inwards as far as the limit. So what is printed is still true.
    """
    closed, beyond = doubles.short(end, limit), math.nextafter(end, outwards * math.inf)
    return min((True, doubles.text(closed)), (False, doubles.text(beyond)), key=lambda way: len(way[1]))


@dataclass(frozen=True, repr=False)
class Allowed:
    """The values that a rule lets one feature take. `value in allowed` tests one."""

    _schema: Schema
    _feature: int
    _side: Subset
    _kept: Ends | None
    """The numbers that must stay inside when the range is rounded for print."""

    @property
    def name(self) -> str:
        return self._schema.features[self._feature]

    @property
    def _domain(self) -> Domain:
        return self._schema.domains[self._feature]

    @property
    def range(self) -> Ends | None:
        """The `low` and `high` ends, both included, if there is a range of numbers."""
        return self._domain.ends(self._side)

    @property
    def whole(self) -> bool:
        """Whether only the whole numbers of the range count."""
        return self._side.whole

    @property
    def values(self) -> tuple[str, ...]:
        """The categories, any numbers that are not in the range, and "?" if the feature may be missing."""
        return tuple(map(self._domain.text, self._domain.singles(self._side)))

    def __contains__(self, value: object) -> bool:
        try:
            return self._side.holds(self._schema.code(self._feature, value))
        except InputError:
            return False

    def _inner(self, end: float, kept: float) -> float:
        """How far inwards an end may be rounded: by about a thousandth, and never past what is kept."""
        domain = self._domain
        if self.whole or not isinstance(domain, Numbers):
            return end
        slack = min(abs(end - kept), domain.width(domain.everything) * 1e-3, max(abs(end), abs(end - kept)) * 1e-3)
        return min(end + slack, kept) if end < kept else max(end - slack, kept)

    def printed_ends(self) -> tuple[tuple[str, str], tuple[str, str]]:
        """For each end of the range: the sign that a number inside has to it, and its text. An open end has neither."""
        assert self.range is not None
        (low, high), kept = self.range, self._kept or self.range
        if low == high:
            return (">=", doubles.text(low)), ("<=", doubles.text(low))

        def printed(end: float, kept: float, sign: str) -> tuple[str, str]:
            if math.isinf(end):
                return "", ""
            closed, text = _limit(end, self._inner(end, kept), 1 if sign == "<" else -1)
            return sign + "=" * closed, text

        return printed(low, kept.low, ">"), printed(high, kept.high, "<")

    def _range_in_words(self, low: float, high: float) -> str:
        if low == high:
            return fixing(self.name, doubles.text(low))
        (above, least), (below, most) = self.printed_ends()
        if not below:
            return f"{self.name} {above} {least}" if above else f"{self.name} is any number"
        return f"{least} {above.replace('>', '<')} " * bool(above) + f"{self.name} {below} {most}"

    def __repr__(self) -> str:
        ways, values = [self._range_in_words(*self.range)] if self.range else [], self.values
        ways += (
            [fixing(self.name, *values) if len(values) == 1 else f"{self.name} in {braced(map(visible, values))}"]
            if values
            else []
        )
        return ways[0] if len(ways) == 1 else f"({' or '.join(ways)})"


class Rule(Mapping[str, Allowed]):
    """For each member of a prime, the values that it may take. It prints as a sentence."""

    def __init__(self, parts: Iterable[Allowed], assumes: str = "", covers: tuple[int, int] | None = None) -> None:
        self._parts = {part.name: part for part in parts}
        self.assumes = assumes
        """What is fixed, allowed or given, and what the other features range over. It says nothing of other points."""
        self.covers = covers
        """With data: how many rows meet the rule and all that it assumes, and of how many."""

    def __getitem__(self, name: str) -> Allowed:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def conditions(self) -> str:
        """The rule in words, without what it assumes."""
        return " and ".join(map(repr, self.values())) or "always"

    def __repr__(self) -> str:
        return f"{self.conditions}, provided that: {self.assumes}" if self.assumes else self.conditions

    def _repr_html_(self) -> str:
        said = ["The claim holds wherever all of these do." if self else "The claim always holds."]
        said += [f"Assumed: {self.assumes}."] * bool(self.assumes)
        said += ["That covers {:,} of the {:,} rows.".format(*self.covers)] if self.covers else []
        return table_html(" ".join(said), ["feature", "condition"], ((name, repr(part)) for name, part in self.items()))

    def as_dict(self) -> Document:
        """As JSON: each feature's `range`, with null for an open end, its other `values`, and `whole` if it is."""
        return {
            name: {"range": part.range and part.range.in_json(), "values": [*part.values]}
            | ({"whole": True} if part.whole else {})
            for name, part in self.items()
        }


def _allowed(claim: Claim, feature: int, side: Subset, met: Codes) -> Allowed:
    """`met` has the feature's values in the observation, and in the rows that meet the rule."""
    numbers = met[side._replace(codes=()).holds_each(met)].view(np.float64) if side.span else ()
    if side.span is None and claim.model.domains[feature].is_numeric and claim.x[feature] != doubles.NAN:
        seen = doubles.from_bits(claim.x[feature])  # a number alone is a range too
        side = Subset(tuple(code for code in side.codes if code != claim.x[feature]), Ends(seen, seen))
    kept = Ends(float(np.min(numbers)), float(np.max(numbers))) if len(numbers) else None
    return Allowed(claim.model.schema, feature, side, kept)


def rule_of(claim: Claim, mask: int, codes: Codes | None, clock: Clock) -> Rule:
    """`codes` are those of a table, of which the rule is to cover many rows."""
    widening = Widening(claim, mask, clock)
    rows = np.zeros((len(claim.x), 0), dtype=np.int64) if codes is None else codes[:, claim.covered(codes)]
    if rows.size and mask:
        widening.take_in(rows)
    widening.share()
    widening.finish(widening.members)
    for i in widening.members:
        rows = rows[:, widening.box[i].holds_each(rows[i])]
    parts = (_allowed(claim, i, widening.box[i], np.append(rows[i], claim.x[i])) for i in widening.members)
    assumes = filter(None, [claim.constraints.words, *claim.assumptions(widening.members).clauses()])
    return Rule(parts, "; ".join(assumes), None if codes is None else (rows.shape[1], codes.shape[1]))


def quick_rule(claim: Claim, mask: int, codes: Codes | None, clock: Clock) -> Rule | None:
    """A rule that was not asked for, or None if it may be slow. All machines agree on that: it depends on the kind of
    claim, and on a count of work."""
    if claim.assertion.kind == "not" and claim.model.classes[2:]:
        return None
    try:
        with clock.limited(_UNASKED):
            return rule_of(claim, mask, codes, clock)
    except OverBudget:
        return None


def widen(game: SimpleGame, prime: Iterable[object], *, data: Any = None, timeout: float | None = None) -> Rule:
    """A rule: for each member of a prime, the values that it may take while the claim still holds.

    Every point inside keeps the claim, and no further value, or adjoining range of numbers, can join. With `data`,
    the rule is chosen to cover many of its rows, and `covers` counts them. These are the inflated
    explanations of Izza, Ignatiev, Stuckey and Marques-Silva (AAAI 2024).

    >>> from sklearn.ensemble import HistGradientBoostingClassifier
    >>> rooms = pd.DataFrame({"rooms": [1, 2, 3, 4] * 20})
    >>> model = fx.from_sklearn(HistGradientBoostingClassifier().fit(rooms, rooms["rooms"] > 2))
    >>> rule = fx.widen(model.why({"rooms": 4}), ["rooms"])
    >>> rule, 2.6 in rule["rooms"]
    (rooms > 2.5, True)
    """
    if (stated := claim_of(game)) is None or stated is not game:
        raise InputError("a rule needs the game of a claim about one point, as `why` returns, and not its dual")
    schema, clock = stated.model.schema, Clock(timeout)
    codes = None if data is None else Rows.read(schema, data).codes
    return rule_of(stated, stated.mask(prime), codes, clock)
