"""A second reading of what the user wrote: an observation, a table, and what is fixed, allowed and given.

It shares no code with the first, and knows only the usual spellings. Where it cannot tell what is meant, it raises
`Unsupported`, and the report says that this was not checked. A value is read as a float for a numeric feature, and
otherwise as the label that is printed for it. A missing value is None.
"""

from __future__ import annotations

import math
import numbers
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from itertools import pairwise, product
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from formalx.core.documents import Document
from formalx.core.table import Column, Table
from formalx.domains.cells import Categories, Numbers
from formalx.domains.domain import Domain, Verbatim
from formalx.domains.groups import Group
from formalx.errors import Unsupported
from formalx.functions.games import Truth
from formalx.games.claims import Claim, Question
from formalx.verifier.proving import Refuted

Read = float | str | None
Named = Mapping[str, Any]
Test = Callable[[Named], bool]

UNKNOWN = "\0"
"""What a value is read as if it is none of the feature's labels."""

_POINTS = 5_000
"""Two readings of a formula are compared at every kind of point, or at a sample of this many."""

_SIGNS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
_SPELLINGS = {"≤": "<=", "≥": ">=", "==": "=", "≠": "!="}


def _number(value: object) -> Decimal | None:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        value = repr(float(value)) if not isinstance(value, numbers.Integral) else int(value)
    text = str(value).strip().lower()
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text, text.replace(",", ".")))
    except InvalidOperation:
        return None
    return None if number.is_nan() else number


def _plain(value: object) -> str:
    return unicodedata.normalize("NFC", str(value)).strip().casefold()


def in_range(label: str, number: Decimal) -> bool:
    """Whether a number lies in a fitted model's range, such as "< 30" or "[30, 40)"."""
    if ends := re.fullmatch(r"\[(\S+), (\S+)\)", label):
        return Decimal(ends[1]) <= number < Decimal(ends[2])
    sign, end = label.split()
    return bool(_SIGNS[sign](number, Decimal(end)))


def read(domain: Domain, value: object, marks: Collection[str] = ()) -> Read:
    """`marks` are further labels of a missing cell."""
    labels, text, number = domain.values.names, str(value).strip(), _number(value)
    marked = any(_plain(mark) == _plain(value) or (number is not None and _number(mark) == number) for mark in marks)
    if isinstance(value, str) and value in labels and not marked:
        return value
    if (
        marked
        or value is None
        or text in ("", "?")
        or (not isinstance(value, str) and text.lower() in ("nan", "<na>", "nat"))
    ):
        return None
    if isinstance(domain, Truth):
        return labels[text[0].lower() in "ty" if number is None else number != 0]
    if domain.is_numeric:
        return None if number is None else float(number)
    if domain.bins and number is not None:
        if labels == ("0", "1"):  # one cut, as BernoulliNB has it
            return labels[number > domain.bins.cuts[0]]
        return next(label for label in labels if in_range(label, number))
    for same in (str.strip, _plain, _number):
        if same(text) is not None and len(found := [label for label in labels if same(label) == same(text)]) == 1:
            return found[0]
    return UNKNOWN


def as_printed(domain: Domain, text: str | None) -> Read:
    """A value that an answer shows. One that is left out has no text."""
    if text is None or (text not in domain.values.names and re.fullmatch(r"\(*\?\)*", text)):
        return None
    return float(text) if domain.is_numeric else text


def counted_as(domain: Domain, value: Read) -> Read:
    """A value that the model never saw is "(other)" where it has such a one, and is otherwise missing."""
    other = len(domain.values) if isinstance(domain, Categories) and domain.unseen != "refused" else domain.other
    if value == UNKNOWN or (value is None and domain.gap == domain.other):
        return None if other is None else domain.text(other)
    return value


def find_name(name: object, names: Sequence[str]) -> str | None:
    for same in (str, lambda text: _plain(text).replace(" ", "_"), _number):
        if same(name) is not None and len(found := [own for own in names if same(own) == same(name)]) == 1:
            return found[0]
    return None


class TableCells:
    def __init__(self, table: Table, marks: Collection[str]) -> None:
        self.size, self._table, self._marks = table.size, table, marks
        self._read: dict[tuple[str, int], Read] = {}
        self._hot: dict[str, Column | None] = {}

    def _hot_column(self, group: Group) -> Column | None:
        """The name of the column that is 1 in each row, if the table has them all."""
        names, codes = self._table.names.names, np.full(self.size, len(group.columns), dtype=np.int32)
        for code, name in enumerate(group.columns):
            if (found := find_name(name, names)) is None:
                return None
            column = self._table.columns[names.index(found)]
            codes[np.isin(column.codes, [k for k, text in enumerate(column.labels) if _number(text) == 1])] = code
        return Column([*group.columns, "(none)"], codes)

    def _column(self, domain: Domain) -> Column | None:
        if isinstance(domain, Group) and domain.name not in self._hot:
            self._hot[domain.name] = self._hot_column(domain)
        if hot := self._hot.get(domain.name):
            return hot
        name = find_name(domain.name, self._table.names.names)
        return None if name is None else self._table.columns[self._table.names.names.index(name)]

    def _value(self, domain: Domain, column: Column, code: int) -> Read:
        if (domain.name, code) not in self._read:
            cell = (column.labels if column.values is None else column.values)[code]
            value = read(domain, cell, self._marks)
            if (
                isinstance(cell, str)
                and column.values is not None
                and value != cell
                and cell.strip() not in self._marks
            ):
                value = UNKNOWN  # a library tells its categories apart letter for letter
            self._read[domain.name, code] = (
                domain.values[domain.none] if cell is None and domain.none is not None else value
            )
        return self._read[domain.name, code]

    def cell(self, domain: Domain, row: int) -> Read:
        column = self._column(domain)
        return None if column is None else self._value(domain, column, int(column.codes[row]))

    def passing(self, domain: Domain, test: Callable[[Read], bool], rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Those of some rows whose cell passes a test."""
        if (column := self._column(domain)) is None:
            return rows if test(None) else rows[:0]
        codes = [code for code in np.unique(column.codes[rows]).tolist() if test(self._value(domain, column, code))]
        return rows[np.isin(column.codes[rows], codes)]


_WORDS = {"not": "~", "and": "&", "or": "|", "xor": "^", "true": "1", "false": "0"}
_OPERATORS = {
    "<->": "<->|<=>|[↔⇔⟷⟺≡]",
    "->": "->|=>|[→⇒⟶⟹]",
    "|": r"\|\|?|\u2228",
    "^": r"[\^⊕⊻]",
    "&": "&&?|∧",
    "~": "[~!¬]",
}
_TEXT = r""""[^"]*"|'[^']*'"""
_COMPARISON = re.compile(
    rf"({_TEXT}|\w(?:[\w./]|-(?!>))*)\s*(?!<->|<=>|=>)(<=|>=|!=|==|[<>=≤≥≠])\s*({_TEXT}|(?:(?!->)[^\s,()!~&|^<>=∧\u2228→⇒↔⇔])+)"
)


class _Parser:
    """By recursive descent. An atom is a test of a point that maps each feature to what was read for it."""

    def __init__(self, text: str, atom: Callable[[str, str, str], Test]) -> None:
        self._tokens: list[Any] = []
        while text := text.lstrip():
            if match := _COMPARISON.match(text):
                name, sign, value = (part[1:-1] if part[0] in "'\"" else part for part in match.groups())
                self._tokens.append(atom(name, _SPELLINGS.get(sign, sign), value))
            elif match := re.match("|".join([*_OPERATORS.values(), r"\w+", "[(),]"]), text):
                signs = (sign for sign, pattern in _OPERATORS.items() if re.fullmatch(pattern, match[0]))
                self._tokens.append(next(signs, _WORDS.get(match[0].lower(), match[0].lower())))
            else:
                raise Unsupported(f"the second reading does not know {text[0]!r}")
            text = text[match.end() :]
        self._tokens.reverse()
        self.test = self._level(0)
        if self._tokens:
            raise Unsupported("the second reading does not know this way of writing a formula")

    def _took(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _level(self, level: int) -> Test:
        """The operators come from the loosest to the tightest."""
        if (sign := [*_OPERATORS][level]) == "~":
            return self._factor()
        parts = [self._level(level + 1)]
        while self._took(sign):
            parts.append(self._level(level + 1))
        combine: Callable[[list[bool]], bool] = {
            "<->": lambda values: len({*values}) == 1,
            "->": lambda values: values[-1] or not all(values[:-1]),
            "|": any,
            "^": lambda values: sum(values) % 2 == 1,
            "&": all,
        }[sign]
        return (lambda point: combine([part(point) for part in parts])) if parts[1:] else parts[0]

    def _factor(self) -> Test:
        token = self._tokens.pop() if self._tokens else ""
        if token == "~":
            part = self._factor()
            return lambda point: not part(point)
        if token == "(":
            part = self._level(0)
            if self._took(")"):
                return part
        elif token == "atleast" and self._took("("):
            least, parts = int(self._tokens.pop()), []
            while self._took(","):
                parts.append(self._level(0))
            if self._took(")"):
                return lambda point: sum(part(point) for part in parts) >= least
        elif token in ("0", "1"):
            return lambda point: bool(token == "1")
        elif callable(token):
            test: Test = token
            return test
        raise Unsupported("the second reading does not know this way of writing a formula")


def satisfies(formula: Sequence[Any], point: Mapping[str, Read], domains: Mapping[str, Domain]) -> bool:
    """The value of a formula in the form that a certificate has."""
    op, *parts = formula
    if op == "in":
        return point[parts[0]] in [as_printed(domains[parts[0]], text) for text in parts[1]]
    if op in _SIGNS:
        return isinstance(number := point[parts[0]], float) and bool(_SIGNS[op](number, float(parts[1])))
    least = parts.pop(0) if op == "atleast" else len(parts) if op == "and" else 1
    count = sum(satisfies(part, point, domains) for part in parts)
    return not count if op == "not" else count % 2 == 1 if op == "xor" else bool(count >= least)


def _named_in(formula: Sequence[Any]) -> Iterator[tuple[str, str | None]]:
    """The features of a certificate's formula, each with any number that it is compared with."""
    if formula[0] == "in" or formula[0] in _SIGNS:
        yield formula[1], None if formula[0] == "in" else formula[2]
    else:
        yield from (found for part in formula[1:] if isinstance(part, list) for found in _named_in(part))


class _Constraints:
    """What the user typed, as tests of points. A fitted model's range is tested at the numbers inside it."""

    def __init__(self, claim: Claim, question: Question) -> None:
        self.domains = {domain.name: domain for domain in claim.model.domains}
        self.seen = {name: as_printed(self.domains[name], text) for name, text in claim.at.items()}
        self.marks: dict[str, set[Decimal]] = {}
        """For each feature that is tested, the numbers that it is compared with."""
        self.given = _Parser(question.given, self._atom).test if question.given is not None else None
        self.linked = {*self.marks}
        allowed = {self.feature(name): values for name, values in question.allowed.items()}
        self.allowed = {name: self._allowed(name, values) for name, values in allowed.items() if name in self.seen}

    def feature(self, typed: object) -> str:
        if (name := find_name(typed, [*self.domains])) is None:
            raise Unsupported(f"the second reading does not know the feature {typed}")
        return name

    def _atom(self, typed: str, sign: str, value: object) -> Test:
        name = self.feature(typed)
        domain, number, marks = self.domains[name], _number(value), self.marks.setdefault(name, set())
        if sign == "!=":
            equal = self._atom(typed, "=", value)
            return lambda point: not equal(point)
        if number is not None and (domain.is_numeric or domain.bins) and str(value).lower() not in ("true", "false"):
            mark = Decimal(float(number)) if domain.is_numeric else number
            marks.add(mark)
            return lambda point: point[name][1] is not None and _SIGNS[sign](point[name][1], mark)
        if sign != "=":
            return lambda point: (own := _number(point[name][0])) is not None and _SIGNS[sign](own, number)
        if (meant := read(domain, value)) == UNKNOWN or (value is None and domain.none is not None):
            meant = value if isinstance(value, str) and value == self.seen[name] else UNKNOWN
        if meant == UNKNOWN or (meant is None and not domain.has_cells):
            raise Unsupported(f"the second reading does not know the value {value!r} of {name}")
        return lambda point: bool(point[name][0] == meant)

    def _allowed(self, name: str, values: Any) -> Test:
        domain, seen = self.domains[name], self.seen[name]
        self.marks.setdefault(name, set())
        if (
            isinstance(values, tuple)
            and len(values) == 2
            and (domain.is_numeric or domain.bins or domain.values.numeric)
        ):
            if isinstance(domain, Numbers):  # an open end is the model's own, once that holds the observed number
                own = [*domain.bounds, *([seen] if isinstance(seen, float) else [])]
                values = [
                    end if given is None else given for given, end in zip(values, (min(own), max(own)), strict=True)
                ]
            ends = [
                self._atom(name, sign, end) for sign, end in zip((">=", "<="), values, strict=True) if end is not None
            ]

            def inside(point: Named) -> bool:
                whole = not getattr(domain, "whole", False) or (point[name][1] or 0) == round(point[name][1] or 0)
                return whole and all(end(point) for end in ends)

            tests: list[Test] = [inside]
        else:
            tests = [self._atom(name, "=", value) for value in values]
        return lambda point: point[name][0] == seen or any(test(point) for test in tests)

    def trials(self, name: str) -> dict[Read, list[Decimal | None]]:
        """Values that between them meet each test in every way, each with the numbers that it may stand for."""
        domain, seen, marks = self.domains[name], self.seen[name], sorted(filter(Decimal.is_finite, self.marks[name]))
        if isinstance(domain, Numbers):
            near = [n for n in [*map(float, marks), seen, 0.0] if isinstance(n, float) and math.isfinite(n)]
            numbers = [n for m in near for n in (math.nextafter(m, -math.inf), m, math.nextafter(m, math.inf))]
            numbers += [float(math.floor(m) + step) for m in near for step in (-1, 0, 1)]
            taken = (n for n in numbers if domain.accepts.low <= n <= domain.accepts.high and math.isfinite(n))
            return {**{n: [Decimal(n)] for n in taken}, **({None: [None]} if domain.takes_gaps else {})}
        if not domain.bins:
            return {
                value: [None] for value in [*domain.values, seen, *[None] * (domain.has_cells and domain.takes_gaps)]
            }
        marks, found = sorted({*marks, *domain.bins.cuts}), dict[Read, list[Decimal | None]]()
        for number in Decimal("-inf"), *marks, *((a + b) / 2 for a, b in pairwise(marks)), Decimal("inf"):
            found.setdefault(read(domain, str(number)), []).append(number)
        return found


def check_observation(claim: Claim, question: Question) -> None:
    """Raise `Refuted` if the claim is about another observation than the user gave."""
    schema, at, names = claim.model.schema, claim.at, {*claim.model.features, *claim.model.schema.columns}
    cells = {
        name if name in names else find_name(name, [*names]): v for name, v in schema.by_column(question.x).items()
    }
    for group in schema.groups:
        cells.setdefault(group.name, next((name for name in group.columns if _number(cells.get(name)) == 1), "(none)"))
    for domain in claim.model.domains:
        cell, said = cells.get(domain.name), as_printed(domain, at.get(domain.name))
        meant = read(domain, cell, schema.gaps.labels)
        # A library tells its categories apart letter for letter, so text that is none of them may be unseen.
        unseen = isinstance(domain.values, Verbatim) and isinstance(cell, str) and cell not in domain.values.names
        if counted_as(domain, meant) == said or (unseen and counted_as(domain, UNKNOWN) == said):
            continue
        # Only a float, a label letter for letter, or a gap leaves no doubt of what is meant.
        gap = (cell is None and None not in cells and domain.none is None) or (meant is None and str(cell) == "?")
        if gap or (meant != UNKNOWN and (isinstance(cell, float) or (isinstance(cell, str) and cell == meant))):
            raise Refuted(f"the observation has another value of {domain.name} than {at.get(domain.name, '?')}")
        raise Unsupported(f"the second reading does not know the value {cell!r} of {domain.name}")


def _stated(stated: Document, point: Mapping[str, Read], domains: Mapping[str, Domain], names: Iterable[str]) -> bool:
    """Whether a point is one of those of a certificate's claim, as far as some features decide that."""
    for name, own in ((name, stated["allowed"][name]) for name in names if name in stated.get("allowed", ())):
        value, (low, high) = point[name], map(float, own.get("range", ("inf", "-inf")))
        whole = not getattr(domains[name], "whole", False) or not isinstance(value, float) or value.is_integer()
        ranged = isinstance(value, float) and low <= value <= high and whole
        if not ranged and value not in [as_printed(domains[name], text) for text in own["values"]]:
            return False
    return satisfies(stated.get("given", ["and"]), point, domains)


def check_constraints(claim: Claim, question: Question) -> None:
    """Raise `Refuted` unless the claim, as a certificate states it, has the points that the user's words allow."""
    typed, stated = _Constraints(claim, question), claim.stated_constraints()
    if {*map(typed.feature, question.fixed)} & typed.seen.keys() != {*stated.get("fixed", ())}:
        raise Refuted("the features that are fixed are not those that were named")
    compared = [*_named_in(stated.get("given", ["and"]))]
    compared += [
        (name, text) for name, own in stated.get("allowed", {}).items() for text in [None, *own.get("range", ())]
    ]
    for name, text in compared:
        typed.marks.setdefault(name, set()).update([] if text is None else [Decimal(float(text))])
    trials, random = {name: typed.trials(name) for name in typed.marks}, Random(0)
    for names in [sorted(typed.linked), *([name] for name in typed.marks if name not in typed.linked)]:
        tests = [typed.allowed[name] for name in names if name in typed.allowed]
        tests += [typed.given] if typed.given and {*names} == typed.linked else []
        sides = [[*trials[name]] for name in names]
        few = math.prod(map(len, sides)) <= _POINTS
        for values in product(*sides) if few else ([*map(random.choice, sides)] for _ in range(_POINTS)):
            point = dict(zip(names, values, strict=True))
            behind = product(*([(value, number) for number in trials[name][value]] for name, value in point.items()))
            meant = any(all(test(dict(zip(names, own, strict=True))) for test in tests) for own in behind)
            if meant != _stated(stated, typed.seen | point, typed.domains, names):
                at = ", ".join(f"{name} = {'?' if value is None else value}" for name, value in point.items())
                raise Refuted(
                    f"the claim {'leaves out' if meant else 'takes in'} {at}, unlike what is allowed and given"
                )
