"""From `allowed` and `given`, as a user writes them, to one formula over a model's own values."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterator, Mapping
from decimal import Context, Decimal
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any, NamedTuple

from formalx.classifiers.claims import Coded
from formalx.classifiers.features import GAP
from formalx.classifiers.knowledge.logic import Among, Compared, Formula, Gate, Side, truth
from formalx.core import doubles, limits
from formalx.core.exact import shown
from formalx.core.labels import label, quantity
from formalx.core.names import several
from formalx.errors import Inapplicable, InputError

if TYPE_CHECKING:
    from formalx.classifiers.base import Classifier, Observation

_QUOTED = r""""[^"]*"|'[^']*'"""
_ATOM = re.compile(
    rf"""(?P<name>{_QUOTED}|\w(?:[\w./]|-(?!>))*) \s* (?P<sign>!=|≠|≤|≥|>=?|<=(?!>)|<(?![-=]>)|==?(?!>)) \s*
    (?P<value>{_QUOTED}|(?:(?!->)[^\s()&|^~!<>=,"∧∨→⇒↔⇔])+)""",  # noqa: RUF001
    re.VERBOSE,
)
_SIGNS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_WIDE = Context(5 * limits.DIGITS)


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


class Reader:
    def __init__(self, model: Classifier, x: Observation, z: Coded) -> None:
        self.model, self.z = model, z
        self._typed = {model._feature_names.find(name): quantity(label(value)) for name, value in x.items()}

    def _atom(self, feature: int, sign: str, value: object) -> Any:
        column, number = self.model._columns[feature], quantity(label(value))
        if sign == "!=":
            return Gate("not", (self._atom(feature, "=", value),))
        if sign != "=" and (number is None or not number.is_finite()):
            raise InputError(f"{column.name} {sign} needs a number, not {shown(value)}")
        if column.bins and number is not None and number.is_finite():
            return Test(feature, sign, number)
        if column.exact and number is not None and math.isfinite(near := float(number) + 0.0):
            return Gate("and", tuple(Compared(feature, own, near) for own in ([sign] if sign != "=" else [">=", "<="])))
        if sign == "=":
            code = column.named(value, self.model._gaps)
            if code == GAP or (column.exact and not math.isnan(doubles.from_bits(code))):
                raise InputError(f"{column.name} cannot be set to {shown(value)}")
            if column.widens and not column.exact and code == len(column.values) and code != self.z[feature]:
                raise column.refusal(value)  # a misspelt category must not pass for a new one
            return Among(feature, frozenset([code]))
        if number is None or not column.values.numeric or column.exact:
            raise InputError(f"{column.name} does not hold such numbers, so it takes only = and !=")
        numbers = enumerate(map(quantity, column.values))
        return Among(feature, frozenset(k for k, own in numbers if own is not None and _TESTS[sign](own, number)))

    def _numbers(self, feature: int, tests: list[Test]) -> list[list[Decimal]]:
        """For each range of a feature, one number for each way in which the tests can come out there."""
        column = self.model._columns[feature]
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

    def _allowed(self, name: object, values: Any) -> Gate | None:
        feature = self.model._feature_names.index(name)
        column = self.model._columns[feature]
        ordered = column.exact or column.bins or column.values.numeric
        if feature not in self.z:
            return None
        if ordered and isinstance(values, tuple) and len(values) == 2:
            ends = [(sign, end) for sign, end in zip((">=", "<="), values, strict=True) if end is not None]
            ends = [(sign, end) for sign, end in ends if end != (-math.inf if sign == ">=" else math.inf)]
            stated = Gate("and", tuple(self._atom(feature, sign, end) for sign, end in ends))
            if len(ends) == 2 and (quantity(label(values[0])) or 0) > (quantity(label(values[1])) or 0):
                raise InputError(f"the range allowed for {column.name} ends below its start")
        else:
            stated = Gate("or", tuple(self._atom(feature, "=", value) for value in several(values)))
        code = self.z[feature]
        seen = doubles.from_bits(code) if column.exact else math.nan
        own: Formula = Among(feature, frozenset([code]))
        if not math.isnan(seen):
            own = Gate("and", (Compared(feature, ">=", seen), Compared(feature, "<=", seen)))
        return Gate("or", (stated, own))

    def _parsed(self, text: object) -> Any:
        from formalx.functions.formula import formula

        if not isinstance(text, str) or len(text) > limits.GIVEN_CHARACTERS:
            raise InputError(f"given must be a formula of up to {limits.GIVEN_CHARACTERS:,} characters")
        found = []

        def replaced(match: re.Match[str]) -> str:
            name, value = (part[1:-1] if re.fullmatch(_QUOTED, part) else part for part in match.group("name", "value"))
            if (feature := self.model._feature_names.index(name)) not in self.z:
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

    def _given(self, text: object) -> Any:
        """The observation must satisfy it, with the very numbers that it has."""
        stated, here = self._parsed(text), {feature: Side(None, (code,)) for feature, code in self.z.items()}
        typed = {t.feature: n for t in _tests(stated) if (n := self._typed.get(t.feature)) is not None}

        def at_typed(formula: Any) -> Any:
            if isinstance(formula, Test) and formula.feature in typed:
                return Gate("and" if _TESTS[formula.sign](typed[formula.feature], formula.number) else "or", ())
            return formula._replace(parts=(*map(at_typed, formula.parts),)) if isinstance(formula, Gate) else formula

        if truth(self._over_ranges(at_typed(stated)), here) is not True:
            raise Inapplicable(f"the observation breaks the formula that is given: {text}")
        return stated

    def parts(self, allowed: Mapping[Any, Any], given: object) -> list[Formula]:
        """All of these must hold. Those that compare one feature's number are joined, as one number must meet them."""
        parts = [part for name, values in allowed.items() if (part := self._allowed(name, values)) is not None]
        if given is not None:
            stated = self._given(given)
            compared = {test.feature for test in _tests(stated)}
            shared = [part for part in parts if any(test.feature in compared for test in _tests(part))]
            parts = [*(part for part in parts if part not in shared), Gate("and", (*shared, stated))]
        return [simplified(self._over_ranges(part)) for part in parts]


def simplified(formula: Formula) -> Formula:
    """Without gates of one part, and with the alternatives of one feature joined."""
    if not isinstance(formula, Gate):
        return formula
    parts = tuple(map(simplified, formula.parts))
    if formula.op == "or" and parts and all(isinstance(p, Among) and p[0] == parts[0][0] for p in parts):
        sets = [part for part in parts if isinstance(part, Among)]
        return Among(sets[0].feature, frozenset().union(*(part.codes for part in sets)))
    return parts[0] if len(parts) == 1 and formula.op in ("and", "or") else formula._replace(parts=parts)
