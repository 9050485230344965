"""From `fixed`, `allowed` and `given`, as a user writes them, to constraints on a model's own values."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from decimal import Context, Decimal
from itertools import pairwise, product
from typing import Any, NamedTuple, TypedDict

import numpy as np

from formalx.core import doubles, limits
from formalx.core.exact import shown
from formalx.core.labels import label, quantity
from formalx.core.names import braced, several
from formalx.core.text import fixing, visible
from formalx.domains.boxes import GAP, UNSEEN, Box, Point, Subset, box_at, with_side
from formalx.domains.cells import Cells, Numbers
from formalx.domains.logic import Among, Compared, Formula, Gate, evaluate, simplified
from formalx.domains.schema import Observation, Schema
from formalx.errors import Inapplicable, InputError
from formalx.games.claims import UNCONSTRAINED, Constraints, Question

_QUOTED = r""""[^"]*"|'[^']*'"""
_ATOM = re.compile(
    rf"""(?P<name>{_QUOTED}|\w(?:[\w./]|-(?!>))*) \s* (?P<sign>!=|≠|≤|≥|>=?|<=(?!>)|<(?![-=]>)|==?(?!>)) \s*
    (?P<value>{_QUOTED}|(?:(?!->)[^\s()&|^~!<>=,"∧∨→⇒↔⇔])+)""",  # noqa: RUF001
    re.VERBOSE,
)
_SIGNS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_WIDE = Context(5 * limits.DIGITS)


class Known(TypedDict, total=False):
    """What the user knows of the domain."""

    fixed: Iterable[object]
    allowed: Mapping[Any, Any] | None
    given: str | None


class Test(NamedTuple):
    """A comparison of the number behind a range. Only the user's formula has these."""

    feature: int
    sign: str
    number: Decimal


def _tests(formula: Any) -> Iterator[Test]:
    if isinstance(formula, Test):
        yield formula
    for part in formula.parts if isinstance(formula, Gate) else ():
        yield from _tests(part)


def _name_and_value(atom: re.Match[str]) -> list[str]:
    return [part[1:-1] if re.fullmatch(_QUOTED, part) else part for part in atom.group("name", "value")]


def reworded(given: str, rename: Callable[[str, str], tuple[str, str]]) -> str:
    """A formula as it was typed, with other words for its features, and for the values that they are equal to."""

    def quoted(text: str) -> str:
        return text if re.fullmatch(r"\w+", text) else f"“{text}”"

    def atom(match: re.Match[str]) -> str:
        (name, value), sign = _name_and_value(match), match["sign"]
        new_name, new_value = rename(name, value)
        renames_value = new_value != value and _SIGNS.get(sign, sign) in ("=", "!=")
        left = match["name"] if new_name == name else quoted(new_name)
        return f"{left} {sign} {quoted(new_value) if renames_value else match['value']}"

    return _ATOM.sub(atom, given)


def _is_range(values: object) -> bool:
    return isinstance(values, tuple) and len(values) == 2


class Reader:
    """Where there is no observation, each code of `z` is UNSEEN."""

    def __init__(self, schema: Schema, x: Observation, z: Point) -> None:
        self.schema, self.z = schema, z
        self._typed = {schema.features.find(name): quantity(label(value)) for name, value in x.items()}

    def _atom(self, feature: int, sign: str, value: object) -> Any:
        column, number = self.schema.domains[feature], quantity(label(value))
        if sign == "!=":
            return Gate("not", (self._atom(feature, "=", value),))
        if sign != "=" and (number is None or not number.is_finite()):
            raise InputError(f"{column.name} {sign} needs a number, not {shown(value)}")
        if column.bins and number is not None and number.is_finite():
            return Test(feature, sign, number)
        if column.is_numeric and number is not None and math.isfinite(near := float(number) + 0.0):
            return Gate("and", tuple(Compared(feature, own, near) for own in ([sign] if sign != "=" else [">=", "<="])))
        if sign == "=":
            code = column.named(value, self.schema.gaps)
            if code == GAP or (column.is_numeric and not math.isnan(doubles.from_bits(code))):
                raise InputError(f"{column.name} cannot be set to {shown(value)}")
            if column.has_cells and not column.is_numeric and code == len(column.values) and code != self.z[feature]:
                raise column.refusal(value)  # a misspelt category must not pass for a new one
            return Among(feature, frozenset([code]))
        if number is None or not column.values.numeric or column.is_numeric:
            raise InputError(f"{column.name} does not hold such numbers, so it takes only = and !=")
        numbers = enumerate(map(quantity, column.values))
        return Among(feature, frozenset(k for k, own in numbers if own is not None and _TESTS[sign](own, number)))

    def _numbers(self, feature: int, tests: list[Test]) -> list[list[Decimal]]:
        """For each range of a feature, one number for each way in which the tests can come out there."""
        column = self.schema.domains[feature]
        assert column.bins is not None
        marks = sorted({*column.bins.cuts, *(test.number for test in tests)})
        between = (_WIDE.divide(_WIDE.add(a, b), 2) for a, b in pairwise(marks))
        found: list[dict[object, Decimal]] = [{} for _ in range(len(column.bins.cuts) + 1)]
        for number in Decimal("-inf"), *marks, *between, Decimal("inf"):
            found[column.bins.of(number)].setdefault((*(_TESTS[t.sign](number, t.number) for t in tests),), number)
        return [[*own.values()] for own in found]

    def _resolved(self, formula: Any, numbers: Mapping[int, list[Decimal]]) -> Formula:
        if isinstance(formula, Test):
            passing = (k for k, n in enumerate(numbers[formula.feature]) if _TESTS[formula.sign](n, formula.number))
            return Among(formula.feature, frozenset(passing))
        if isinstance(formula, Gate):
            return formula._replace(parts=tuple(self._resolved(part, numbers) for part in formula.parts))
        found: Formula = formula
        return found

    def _over_ranges(self, formula: Any) -> Formula:
        """A range is possible if any number in it is, so this is an "or" over the ways to pick the numbers."""
        tests, ways = [*_tests(formula)], {}
        for feature in dict.fromkeys(test.feature for test in tests):
            own = self._numbers(feature, [test for test in tests if test.feature == feature])
            ways[feature] = [[some[k % len(some)] for some in own] for k in range(max(map(len, own)))]
        if math.prod(map(len, ways.values())) > limits.GIVEN_WAYS:
            raise InputError(f"the formula cuts ranges in more than {limits.GIVEN_WAYS} ways; fit with its cut points")
        picks = (dict(zip(ways, way, strict=True)) for way in product(*ways.values()))
        return Gate("or", tuple(self._resolved(formula, pick) for pick in picks))

    def _number(self, domain: Numbers, value: object) -> float:
        if (number := quantity(label(value))) is None:
            raise InputError(f"the range allowed for {domain.name} needs numbers, not {shown(value)}")
        return float(value if isinstance(value, float | np.floating) else number) + 0.0

    def _allowed_numbers(self, domain: Numbers, seen: int, values: Any) -> Subset:
        """An end that is None is the model's own."""
        if not _is_range(values):
            return Subset(tuple(dict.fromkeys(domain.known(value, self.schema.gaps) for value in several(values))))
        own = (domain.everything if seen == UNSEEN else domain.extent(seen)).span
        assert own is not None
        low, high = (
            end if given is None else self._number(domain, given) for given, end in zip(values, own, strict=True)
        )
        if low > high:
            raise Inapplicable(
                f"the range allowed for {domain.name} lies outside the model's own, which is from "
                f"{doubles.text(own.low)} to {doubles.text(own.high)}, so it needs both of its ends"
            )
        return domain.ranging(low, high)

    def _allowed_labels(self, feature: int, values: Any) -> Any:
        """As a formula, which may test the number behind a range."""
        domain, seen = self.schema.domains[feature], Among(feature, frozenset([self.z[feature]]))
        if not ((domain.bins or domain.values.numeric) and _is_range(values)):
            return Gate("or", (*(self._atom(feature, "=", value) for value in several(values)), seen))
        ends = zip((">=", "<="), values, (-math.inf, math.inf), strict=True)
        atoms = (self._atom(feature, sign, end) for sign, end, infinity in ends if end not in (None, infinity))
        return Gate("or", (Gate("and", tuple(atoms)), seen))

    def allowed(self, feature: int, values: Any) -> Subset:
        """What a feature ranges over in place of its own domain. The observed value is always among it."""
        domain, seen = self.schema.domains[feature], self.z[feature]
        ends = [quantity(label(end)) for end in values] if _is_range(values) else [None, None]
        ordered = domain.is_numeric or domain.bins or domain.values.numeric
        if ordered and ends[0] is not None and ends[1] is not None and ends[0] > ends[1]:
            raise InputError(f"the range allowed for {domain.name} ends below its start")
        if isinstance(domain, Numbers):
            side = self._allowed_numbers(domain, seen, values)
            return side if seen == UNSEEN else side.including(seen)
        formula, box = self._over_ranges(self._allowed_labels(feature, values)), box_at(self.z)
        codes = range(domain.size if isinstance(domain, Cells) else len(domain.values))
        return Subset(
            tuple(code for code in codes if evaluate(formula, with_side(box, feature, Subset((code,)))) is True)
        )

    def _parsed(self, text: object) -> Any:
        from formalx.functions.formula import formula

        if not isinstance(text, str) or len(text) > limits.GIVEN_CHARACTERS:
            raise InputError(f"given must be a formula of up to {limits.GIVEN_CHARACTERS:,} characters")
        found = []

        def replaced(match: re.Match[str]) -> str:
            name, value = _name_and_value(match)
            if self.z[feature := self.schema.features.index(name)] == GAP:
                raise Inapplicable(f"the formula that is given names {name}, which is missing from the observation")
            found.append(self._atom(feature, _SIGNS.get(match["sign"], match["sign"]), value))
            return f" __{len(found)} "

        rest = _ATOM.sub(replaced, text)
        try:
            written = formula(rest, [f"__{k}" for k in range(1, len(found) + 1)]).stored() or {}
        except InputError:
            raise InputError(
                f"{shown(text)} is no formula over atoms such as size = small or age >= 30; "
                "put a name or value that has spaces or signs in quotes"
            ) from None
        size = 0

        def built(literal: int, depth: int) -> Any:
            nonlocal size
            if (size := size + 1) > limits.GIVEN_CHARACTERS or depth > limits.GIVEN_DEPTH:
                raise InputError(f"the formula that is given is too large, or nested past {limits.GIVEN_DEPTH} levels")
            if literal < 0:
                return Gate("not", (built(-literal, depth + 1),))
            if literal <= len(found):
                return found[literal - 1]
            gate = written["gates"][literal - len(found) - 1]
            return Gate(gate["op"], tuple(built(part, depth + 1) for part in gate["of"]), gate.get("min", 0))

        return built(written["output"], 0)

    def _satisfied(self, text: object) -> Any:
        """The observation must satisfy it, with the very numbers that it has."""
        stated, here = self._parsed(text), box_at(self.z)
        typed = {t.feature: n for t in _tests(stated) if (n := self._typed.get(t.feature)) is not None}

        def at_typed(formula: Any) -> Any:
            if isinstance(formula, Test) and formula.feature in typed:
                return Gate("and" if _TESTS[formula.sign](typed[formula.feature], formula.number) else "or", ())
            return formula._replace(parts=(*map(at_typed, formula.parts),)) if isinstance(formula, Gate) else formula

        if UNSEEN not in self.z and evaluate(self._over_ranges(at_typed(stated)), here) is not True:
            raise Inapplicable(f"the observation breaks the formula that is given: {text}")
        return stated

    def given(self, text: object, allowed: Mapping[int, Any]) -> Formula:
        """Where it tests the number behind a range, what is allowed joins it, as one number must meet both."""
        stated = self._satisfied(text)
        tested = sorted({test.feature for test in _tests(stated)} & allowed.keys())
        shared = (self._allowed_labels(feature, allowed[feature]) for feature in tested)
        return simplified(self._over_ranges(Gate("and", (*shared, stated))))


def allowed_in_words(name: str, values: Any, verb: str = "may change only to") -> str:
    if _is_range(values) and all(end is None or quantity(label(end)) is not None for end in values):
        limits = zip(("at least", "at most"), map(label, values), ("-inf", "inf"), strict=True)
        ends = [f"{word} {end}" for word, end, infinite in limits if end not in ("", infinite)]
        return f"{name} {verb} {' and '.join(ends) or 'a number'}"
    texts = [visible(value) if isinstance(value, str) else label(value) or str(value) for value in several(values)]
    return f"{name} {verb.replace('is', 'is in')} {braced(texts)}" if texts else f"{name} may not change"


def as_question(x: Observation, known: Known) -> Question:
    """Copies, since the user may change the originals, and an iterator could be read only once."""
    kept = dict(x) if isinstance(x, Mapping) else copy(x)
    if not known:
        return Question(kept)
    allowed = {} if known.get("allowed") is None else known["allowed"]
    if allowed is None or not hasattr(allowed, "items"):
        raise InputError(f"allowed must map features to their values, not {shown(allowed)}")
    lists = {name: own if isinstance(own, tuple) else [*several(own)] for name, own in allowed.items()}
    return Question(kept, [*several(known.get("fixed", ()))], lists, known.get("given"))


def read_constraints(schema: Schema, question: Question, z: Point) -> Constraints:
    """`z` is the point of the observation. What is said of a feature that it lacks is passed over, except in a
    formula."""
    given, features = question.given, schema.features
    fixed = [i for i in sorted({*map(features.index, question.fixed)}) if z[i] != GAP]
    typed = {features.index(name): values for name, values in question.allowed.items()}
    typed = {i: values for i, values in typed.items() if z[i] != GAP}
    if not fixed and not typed and given is None:
        return UNCONSTRAINED
    reader = Reader(schema, schema.named(question.x), z)
    allowed = {i: reader.allowed(i, values) for i, values in typed.items()}
    words = [f"{fixing(features[i], schema.domains[i].text(z[i]))} is fixed" for i in fixed]
    words += [allowed_in_words(features[i], values) for i, values in typed.items()]
    words += [f"given {given}"] * (given is not None)
    formulas = () if given is None else (reader.given(given, typed),)
    return Constraints((*fixed,), allowed, formulas, "; ".join(words))


def read_limits(schema: Schema, allowed: Any, given: str | None) -> tuple[Box, tuple[Formula, ...], dict[str, Any]]:
    """The same for a statement about a whole domain: its box, what is given, and `allowed` by the model's own names."""
    typed = as_question({}, {"allowed": allowed}).allowed
    typed = {schema.features.index(name): values for name, values in typed.items()}
    reader, box = Reader(schema, {}, (UNSEEN,) * len(schema.features)), [*schema.everything]
    for i, values in typed.items():
        box[i] = reader.allowed(i, values)
    formulas = () if given is None else (reader.given(given, typed),)
    return box, formulas, {schema.features[i]: values for i, values in typed.items()}
