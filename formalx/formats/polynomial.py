"""Pseudo-Boolean polynomials as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce

from lark import Token

from formalx.core import limits
from formalx.core.exact import rational
from formalx.errors import InputError
from formalx.functions.expressions import Evaluator, parse
from formalx.games.tabulated import Game
from formalx.games.terms import Terms

_GRAMMAR = r"""
    ?start: total
    ?total: term ("+" term | minus)*
    minus: "-" term
    ?term: factor ("*" factor | over)*
    over: "/" NUMBER
    ?factor: "-" factor -> minus
        | "~" factor -> complement
        | "(" total ")"
        | NUMBER -> number
        | variable
    NUMBER: /([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?/
"""

Monomials = dict[int, Fraction]
"""The bit mask of each product of variables -> its coefficient."""


class _Expander(Evaluator):
    products = 0

    def total(self, parts: list[Monomials]) -> Monomials:
        result: Monomials = defaultdict(Fraction)
        for terms in parts:
            for mask, coefficient in terms.items():
                result[mask] += coefficient
        return result

    def _times(self, left: Monomials, right: Monomials) -> Monomials:
        self.products += len(left) * len(right)
        if self.products > limits.POLYNOMIAL_TERMS:
            raise InputError(f"multiplied out, this is past the limit of {limits.POLYNOMIAL_TERMS:,} terms")
        result = self.total([{a | b: x * y} for a, x in left.items() for b, y in right.items()])
        if any(max(map(abs, x.as_integer_ratio())).bit_length() > 7 * limits.DIGITS for x in result.values()):
            raise InputError("a coefficient grows past the limit on digits")
        return result

    def term(self, parts: list[Monomials]) -> Monomials:
        return reduce(self._times, parts)

    def minus(self, parts: list[Monomials]) -> Monomials:
        return self._times({0: Fraction(-1)}, parts[0])

    def complement(self, parts: list[Monomials]) -> Monomials:
        return self.total([{0: Fraction(1)}, self.minus(parts)])

    def number(self, parts: list[Token]) -> Monomials:
        return {0: rational(str(parts[0]), f"column {parts[0].column}")}

    def over(self, parts: list[Token]) -> Monomials:
        if not (divisor := self.number(parts)[0]):
            raise InputError(f"column {parts[0].column}: division by zero")
        return {0: 1 / divisor}

    def variable(self, parts: list[Token]) -> Monomials:
        return {1 << self.position(parts[0]): Fraction(1)}


def polynomial(text: str, variables: Iterable[object] | None = None) -> Game:
    """The game of a polynomial in 0-1 variables, such as `3*a + b + 2*b*c`. Its numbers are exact.

    The worth of a coalition is the polynomial's value where its members are 1 and the other variables 0. The text
    takes `+`, `-`, `*`, parentheses, division by a number, and `~a` for 1 - a. Names and comments are as in
    `formula`. The players are in order of first use; `variables` sets another order, and may add null players.
    It is kept as its terms, so it may have any number of players.

    Every game is one such polynomial with no squares, and its coefficients are the Harsanyi dividends (Owen,
    "Multilinear extensions of games", Management Science, 1972).

    >>> game = fx.polynomial("3*a + b + 0.1*b*c")
    >>> game.players, game.worth({"b", "c"})
    (('a', 'b', 'c'), Fraction(11, 10))
    >>> fx.shapley(game)["c"]
    Fraction(1, 20)
    """
    tree, names = parse(_GRAMMAR, text, variables)
    terms = _Expander(names).evaluate(tree)
    return Game.from_worths(names, Terms.of({(mask, 0): coefficient for mask, coefficient in terms.items()}))
