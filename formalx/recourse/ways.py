"""The answer: ways with their numbers rounded for a reader."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from formalx.core import doubles
from formalx.core.clock import Clock
from formalx.core.exact import shown
from formalx.core.text import printable, table_html, visible
from formalx.domains.boxes import Point, with_value
from formalx.errors import InputError, Timeout
from formalx.recourse.engines import relaxation_for
from formalx.recourse.moves import Problem
from formalx.recourse.search import Search

DIFFERING = "Each further way is the cheapest that does not change all the features of an earlier one."

_GRACE = 1.0
"""Seconds in which to round the best way of a search that ran out of time."""


@dataclass(frozen=True, repr=False)
class Way:
    """Changes after which the wanted class alone is predicted."""

    changes: dict[str, object] = field(hash=False)
    """The new values, in the user's own types, and for an imported model under its library's columns."""
    cost: float
    steps: dict[str, tuple[str, str]] = field(hash=False)
    """For each feature that changes, the old value and the new one, as they are printed."""
    point: Point

    def in_words(self) -> str:
        return ", ".join(f"{name} from {visible(old)} to {visible(new)}" for name, (old, new) in self.steps.items())

    def __repr__(self) -> str:
        return printable(f"<Way: {self.in_words()}; cost {self.cost:.6g}>")


def _shorts(problem: Problem, feature: int, number: float) -> Iterator[float]:
    """Short decimals near a number, the shortest first. In a cell they lie past it, or past the next float32."""
    span, is_flat = problem.box[feature].span, problem.model.is_flat(feature)
    assert span is not None
    reach = math.copysign(problem.leeway(feature), number - doubles.from_bits(problem.x[feature]))
    singles = (
        doubles.as_single(number),
        doubles.as_single(number + math.copysign(abs(number) * 2**-23 + 2**-149, reach)),
    )
    beyond = next(single for single in singles if (single - number) * reach >= 0 or single is singles[1])
    for part in (reach / 10**k for k in range(13)):
        far = number + part * (0.99 if is_flat else 0.49)
        nears = (number, *[beyond] * (abs(beyond - number) < abs(far - number))) if is_flat else (number - part * 0.4,)
        yield from (doubles.short(span.nearest(near), span.nearest(far)) for near in nears)


def _rounded(problem: Problem, point: Point, clock: Clock) -> Point:
    """The same way in short decimals, which if they can also win once a column of float32 has rounded them.

    Numbers that add to a score first go half their leeway into the winning side, so that no rounding, here or in the
    model's library, takes the point back over the boundary.
    """
    changed = problem.changed(point)

    def serves(z: Point) -> bool:
        inside = all(problem.box[i].holds(z[i]) for i in changed) and problem.changed(z) == changed
        return inside and problem.claim.possible(z) and problem.wins(z)

    fine = [i for i in changed if problem.leeway(i) and point[i] not in problem.box[i].codes]
    sloped = [i for i in fine if not problem.model.is_flat(i)]
    if sloped and (inner := problem.winner_near(problem.box, point, sloped, 0.49, clock)) and serves(inner):
        point = inner
    for i in fine:
        domain, shorts = problem.domains[i], dict.fromkeys(_shorts(problem, i, doubles.from_bits(point[i])))
        safe = (n for n in shorts if domain.survives_float32(doubles.bits(n)))
        point = next(
            filter(serves, (with_value(point, i, doubles.bits(short + 0.0)) for short in chain(safe, shorts))), point
        )
    return point


def _way(problem: Problem, point: Point, clock: Clock) -> Way:
    point, schema = _rounded(problem, point, clock), problem.model.schema
    domains = [(problem.domains[i], problem.x[i], point[i]) for i in problem.changed(point)]
    steps = {domain.name: (domain.text(old), domain.text(new)) for domain, old, new in domains}
    old, new = schema.values(problem.x), schema.values(point)
    changes = {name: value for name, value in new.items() if name in steps or repr(value) != repr(old[name])}
    return Way(changes, float(problem.exact_cost(point)), steps, point)


class Ways(list[Way]):
    """The list that `Classifier.recourse` returns, cheapest first. It is empty only where there is no way."""

    verification: Any = None
    """The verifier's report, if one was asked for."""
    engine = family = "none"
    is_all = False
    """Whether it is proved that no further way differs from these."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @property
    def wanted(self) -> str:
        return self.problem.model.classes[self.problem.wanted]

    @property
    def assumes(self) -> list[str]:
        """All that limits the changes, in words."""
        return self.problem.assumes

    def search(self, count: int, engine: str, clock: Clock) -> None:
        """Search for so many ways, and keep each. A `Timeout` has the next one's `best` and `bound`."""
        if not isinstance(count, int) or count < 1:
            raise InputError(f"count must be a whole number, 1 or more, not {shown(count)}")
        search = Search(relaxation := relaxation_for(self.problem, engine, clock))
        try:
            for point in islice(search.ways(), count):
                self.append(_way(self.problem, point, clock))
            self.is_all = len(self) < count
        except Timeout as late:
            late.best, late.bound = search.best and _way(self.problem, search.best, Clock(_GRACE)), search.bound
            raise
        finally:
            self.engine, self.family = relaxation.name, relaxation.family

    def heading(self) -> str:
        return f"{'The cheapest' if self else 'There is no'} way{'s' * (len(self) > 1)} to {self.wanted}"

    def closing(self) -> list[str]:
        notes = [DIFFERING] * (len(self) > 1)
        notes += ["Any other way changes all the features of one that is listed."] * (self.is_all and bool(self))
        return [*notes, f"Assumed: {'; '.join(self.assumes)}."]

    def __repr__(self) -> str:
        ways = [f"  {k}. {way.in_words()} (cost {way.cost:.6g})" for k, way in enumerate(self, 1)]
        lines = [f"{self.heading()}{':' if self else '.'}", *ways, *self.closing()]
        return "\n".join([*map(printable, lines), *([] if self.verification is None else [repr(self.verification)])])

    def _repr_html_(self) -> str:
        rows = [[str(k), way.in_words(), f"{way.cost:.6g}"] for k, way in enumerate(self, 1)]
        checked = "" if self.verification is None else self.verification._repr_html_()
        return table_html(" ".join([f"{self.heading()}.", *self.closing()]), ["way", "changes", "cost"], rows) + checked
