"""Plain text for a person."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from itertools import islice
from typing import Any

_NOTEBOOK_ROWS = 60
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"
"""These classes keep MathJax from reading dollar signs in names as formulas."""
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that a name cannot break a line or steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Rows as indented columns."""
    cells = [[*map(printable, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: Any) -> str:
    """A short fraction as it is, and anything else to six digits."""
    if isinstance(value, Fraction) and (value.denominator < 10_000 or abs(value) > 10**300):
        return str(value)
    return f"{float(value):.6g}"


def numbers(column: Sequence[Any], fractions: bool = True) -> list[str]:
    """A column in one style: as fractions if all are short, and else with the same decimals or all with exponents."""
    if fractions and all(
        isinstance(x, int | Fraction) and (x.denominator < 10_000 or abs(int(x)) > 10**300) for x in column
    ):
        return [*map(str, column)]
    sizes = [size for size in map(abs, column) if 0 < size < math.inf]
    if sizes and not (Fraction(1, 10**4) <= max(sizes) < 10**6 and max(sizes) <= min(sizes) * 10**4):
        return [_with_exponent(x) for x in column]
    places = 5 - math.floor(math.log10(max(sizes, default=1)))
    return [f"{float(x):.{places}f}" for x in column]


def _with_exponent(value: Fraction | float) -> str:
    """It is rounded from the exact value, however small that is."""
    if isinstance(value, float) or not value:
        return f"{float(value):.5e}"
    digits, exponent = (
        f"{Context(6, Emin=MIN_EMIN, Emax=MAX_EMAX).divide(value.numerator, value.denominator):.5e}".split("e")
    )
    return f"{digits}e{int(exponent):+03d}"


def interval(bounds: tuple[Fraction, Fraction] | None) -> str:
    return "undefined" if bounds is None else f"[{float(bounds[0]):.4f}, {float(bounds[1]):.4f}]"


def visible(value: str) -> str:
    """A library's category may be empty, or have spaces around it. It is then shown in quotes."""
    return value if value and value == value.strip() else repr(value)


def fixing(feature: str, value: str) -> str:
    """`ears = long`; for a range, `age < 30` or `age in [30, 40)`."""
    value = visible(value)
    if re.fullmatch(r"[<>]=? \S+", value):
        return f"{feature} {value}"
    return f"{feature} in {value}" if re.fullmatch(r"\[\S+, \S+\)", value) else f"{feature} = {value}"


def json_number(value: Any) -> float | str:
    """JSON has no infinities, so they are text, as is a fraction too large for a float."""
    return float(value) if abs(value) < 1e308 else str(value if abs(value) < math.inf else float(value))


def text_html(text: str, tag: str = "p") -> str:
    """A paragraph as a notebook shows it. Aligned lines keep their spaces."""
    from html import escape

    tag = "pre" if "\n" in text else tag
    return f'<{tag} class="{_NO_FORMULAS}">{escape(text)}</{tag}>'


def table_html(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table as a notebook shows it."""
    from html import escape

    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    shown = [row("td", cells) for cells in islice(rows, _NOTEBOOK_ROWS + 1)]
    if len(shown) > _NOTEBOOK_ROWS:
        shown[-1] = row("td", ["more rows are not shown"])
    opening = f'<table class="{_NO_FORMULAS}"><caption>{escape(caption)}</caption>'
    return f"{opening}{row('th', header)}{''.join(shown)}</table>"


def scientific(value: Fraction | float) -> str:
    """Six significant digits, rounded from the exact value however small it is."""
    if isinstance(value, float) or not value:
        return f"{float(value):g}"
    rounded = Context(6, Emin=MIN_EMIN, Emax=MAX_EMAX).divide(value.numerator, value.denominator)
    return f"{rounded.normalize():{'f' if -2 <= rounded.adjusted() < 6 else 'e'}}"


def joined(words: Sequence[str], conjunction: str = "and") -> str:
    """As in "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
