"""The check of a rule: it is sound, nothing can join it, its print lies inside it, and it covers the rows that it says.

A rule is sound if the claim holds with each member kept to the rule's values and no feature fixed. That is itself a
statement for the prover. It is widest if each value outside it, and each number just past an end, has a counterexample.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product

import numpy as np

from formalx.core import doubles
from formalx.core.names import braced
from formalx.core.text import fixing, visible
from formalx.domains.boxes import Subset
from formalx.domains.domain import Domain
from formalx.queries.rules import Allowed, Rule
from formalx.verifier.proving import Refuted, prover_for
from formalx.verifier.reading import Read, TableCells, as_printed, counted_as, read, satisfies
from formalx.verifier.report import Outcome
from formalx.verifier.words import Side, Words

_NUMBER = r"-?[0-9][0-9.e+-]*"


def _side(words: Words, name: str, part: Allowed) -> Side:
    """What a rule's data allows a member. A fitted model's range stands for the labels that lie in it."""
    domain, every = words.domains[name], words.sides[name]
    singles = [as_printed(domain, text) for text in part.values]
    if part.range is None:
        return Side(singles)
    if not domain.bins:
        low, high = part.range
        return Side(singles, (max(low, -doubles.LARGEST), min(high, doubles.LARGEST)), part.whole)
    labels = domain.values.names
    first, last = (labels.index(str(read(domain, repr(end)))) for end in part.range)
    for place, end, step in zip((first, last), part.range, (-math.inf, math.inf), strict=True):
        if math.isfinite(end) and read(domain, repr(math.nextafter(end, step))) == labels[place]:
            raise Refuted(f"the range of {name} ends inside one of the model's own")
    return Side([label for label in labels[first : last + 1] if label in every.singles])


def _printed(name: str, part: Allowed) -> tuple[float, float] | None:
    """The least and the greatest number of the range that is printed for a member."""
    text, own = repr(part), re.escape(name)
    if part.range is None:
        return None
    if found := re.match(rf"\(?{own} = ({_NUMBER})", text):
        return float(found[1]), float(found[1])
    found = re.match(rf"\(?(?:({_NUMBER}) (<=?) )?{own}(?: ([<>]=?) ({_NUMBER})| is any number)", text)
    if found is None:
        raise Refuted(f"{text} cannot be read as a range of {name}")
    low, high = -math.inf, math.inf
    for sign, number in ((found[2] or "").replace("<", ">"), found[1]), (found[3], found[4]):
        if sign and ">" in sign:
            low = float(number) if "=" in sign else math.nextafter(float(number), math.inf)
        elif sign:
            high = float(number) if "=" in sign else math.nextafter(float(number), -math.inf)
    return low, high


def _names_values(name: str, part: Allowed) -> bool:
    """Whether the print ends with exactly the single values, or has none where there are none."""
    text, values = repr(part), part.values
    if not values:
        return part.range is not None
    named = fixing(name, values[0]) if len(values) == 1 else f"{name} in {braced(map(visible, values))}"
    return text.endswith(f" or {named})") if part.range else text == named


def as_text(domain: Domain, value: Read) -> str:
    return domain.text(domain.left_out()) if value is None else repr(value) if isinstance(value, float) else value


def _fails_in(words: Words, sides: Mapping[str, Side]) -> bool:
    """Whether the claim fails at some point whose members have these values. It may also take their observed ones."""
    claim, statement = words.claim, words.statement
    if statement is None:
        named = [[*(sides.get(name) or side).singles] for name, side in words.sides.items()]
        points = [claim.model.schema.point(dict(zip(words.sides, own, strict=True))) for own in product(*named)]
        return not all(claim.holds_at(points))
    stated = {**statement["claim"]}
    for name, side in sides.items():
        texts = [*{as_text(words.domains[name], value): None for value in side.singles}]
        if words.domains[name].has_cells:
            own = {"values": texts} | ({"range": [*map(repr, side.span)]} if side.span else {})
            stated["allowed"] = stated.get("allowed", {}) | {name: own}
        else:
            stated["given"] = ["and", stated.get("given", ["and"]), ["in", name, [*{*texts, words.x[name]}]]]
    return not prover_for(statement | {"claim": stated}, claim.players, words.clock).wins(0)


def _outside(words: Words, name: str, side: Side) -> Iterator[Read]:
    """The values that could join a member: the single ones, and those that adjoin its range."""
    every, domain = words.sides[name], words.domains[name]
    if domain.bins:
        inside = [place for place, label in enumerate(domain.values) if label in side.singles]
        beside: list[Read] = [domain.values[k] for k in (inside[0] - 1, inside[-1] + 1) if 0 <= k < len(domain.values)]
    else:
        numbers = [math.nextafter(end, way) for end, way in zip(side.span or (), (-math.inf, math.inf), strict=False)]
        pairs = zip(numbers, (math.floor, math.ceil), strict=False)
        beside = [*(float(way(n)) if every.whole and math.isfinite(n) else n for n, way in pairs), *every.singles]
    return (value for value in beside if every.holds(value) and not side.holds(value))


def _witnessed(words: Words, sides: Mapping[str, Side], name: str, value: Read) -> bool:
    """Whether the engines' search gives a point that the stored model confirms: one at which the claim fails, with
    this value, and otherwise inside the rule. It only saves time."""
    claim, schema, box = words.claim, words.claim.model.schema, [*words.claim.box]
    for own, side in (sides | {name: Side([value])}).items():  # type: ignore[operator]
        i = schema.features.index(own)
        codes = tuple(schema.code(i, as_text(words.domains[own], each)) for each in side.singles)
        box[i] = (box[i].between(*side.span) if side.span else Subset())._replace(codes=codes)
    if not all(box) or (point := claim.counterexample_in(box, words.clock)) is None:
        return False
    named = claim.named(point)
    wanted = words.sides | {**sides} | {name: Side([value])}
    inside = all(wanted[own].holds(as_printed(words.domains[own], text)) for own, text in named.items())
    return inside and not words.source.holds(named)


def _covered(words: Words, sides: Mapping[str, Side], cells: TableCells) -> int:
    rows = np.arange(cells.size)

    def inside(name: str, cell: Read) -> bool:
        value, every = counted_as(words.domains[name], cell), words.sides[name]
        return every.holds(value) and sides.get(name, every).holds(value)

    for name, domain in words.domains.items():
        rows = cells.passing(domain, partial(inside, name), rows)
    given = words.claim.stated_constraints().get("given")
    points = ({name: counted_as(d, cells.cell(d, row)) for name, d in words.domains.items()} for row in rows.tolist())
    return sum(satisfies(given, point, words.domains) for point in points) if given else len(rows)


def check_rule(words: Words, rule: Rule, prime: int, cells: TableCells | None) -> None:
    claim = words.claim
    if [*rule] != claim.names(prime):
        raise Refuted(f"the rule is about {braced(rule)}, and not about {claim.braces(prime)}")
    assumed = [claim.constraints.words, *claim.assumptions().clauses()]
    about = ("no ", *(f"{name} is " for name in rule))  # the rule gives its members' values itself
    if any(text not in rule.assumes for text in assumed if not text.startswith(about) or "whole number" in text):
        raise Refuted("the rule does not say all that it assumes")
    if repr(rule).removesuffix(f", provided that: {rule.assumes}") != (
        " and ".join(map(repr, rule.values())) or "always"
    ):
        raise Refuted("the rule is not printed as its parts are")
    sides = {name: _side(words, name, part) for name, part in rule.items()}
    printed = dict(sides)
    for name, part in rule.items():
        if (ends := _printed(name, part)) and part.range:
            if ends[0] < part.range.low or ends[1] > part.range.high:
                raise Refuted(f"{part!r} goes past the rule's own range")
            printed[name] = sides[name] if words.domains[name].bins else sides[name]._replace(span=ends)
        if not _names_values(name, part):
            raise Refuted(f"{part!r} does not name the rule's own values")
        if not printed[name].holds(as_printed(words.domains[name], words.x[name])):
            raise Refuted(f"{part!r} leaves out the observed value")
        if (
            part.whole != (words.sides[name].whole and bool(part.range))
            and part.range
            and part.range[0] < part.range[1]
        ):
            raise Refuted(f"the rule is wrong on whether {name} is whole")
    if claim.assertion.kind == "value":  # a member of a prime cannot take both of its two values
        if any(side.singles != [words.x[name]] for name, side in sides.items()):
            raise Refuted("a variable of the rule takes another value than its own")
    elif _fails_in(words, sides):
        raise Refuted(f"the claim does not hold wherever {rule.conditions}")
    for name, side in sides.items() if claim.assertion.kind != "value" else ():
        for value in _outside(words, name, side):
            if not _witnessed(words, sides, name, value) and not _fails_in(words, sides | {name: Side([value])}):
                raise Refuted(f"the rule is not widest: {name} = {as_text(words.domains[name], value)} can join it")
    if rule.covers and cells is not None and rule.covers != (count := _covered(words, printed, cells), cells.size):
        raise Refuted(f"the rule covers {count:,} of {cells.size:,} rows")
    words.report.checks["rule"] = Outcome("agreed", "the claim holds throughout it, and no value can join it")
