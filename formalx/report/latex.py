"""Tables for a paper. They need only booktabs, compile with pdflatex, and fit the page of an article.

Widths are reckoned in characters. A table that is too wide gets a smaller font, then wrapped text, and is at last set
in parts that each repeat what names its rows. One that is too long goes on in a further part.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import wrap

from formalx.report.latex_text import escaped, width_of

__all__ = ["CLOSING", "OPENING", "escaped", "tabular"]

OPENING = (
    r"\expandafter\ifx\csname @nodocument\endcsname\relax \let\formalxEnd\relax \else",
    r"\documentclass{article}\usepackage{booktabs}\def\formalxEnd{\end{document}}\begin{document}\fi",
)
CLOSING = r"\formalxEnd"
"""Between these, a file can be given to \\input, and also compiles alone."""

_NORMAL, _SMALL = 58, 72
"""The characters in a line, in the normal font and in the small one."""

_GAP = 2
"""The characters between two columns."""

_NARROWEST = 14
"""Text is never wrapped to fewer characters than this."""

_WIDEST_NUMBER = 2 * _NARROWEST
"""Numbers up to this width are never wrapped. When columns are shared out among parts, none counts as wider."""

_LINES = 42
"""The lines in one part. A row may take two fewer, which leaves room for a tall heading."""

_NUMBER = re.compile(r"[-+0-9.,/e%\[\] ]*|inf|nan")
_NEW_LINE = r"\\"

Rows = Sequence[Sequence[str]]


@dataclass
class _Column:
    name: str
    cells: Sequence[str]
    is_numeric: bool
    natural: int
    """Its width if no cell is wrapped."""
    width: int
    """The width that it is given."""

    @classmethod
    def of(cls, name: str, *cells: str) -> _Column:
        longest_word = max(map(width_of, name.split()), default=0)
        natural = max(min(longest_word, _NARROWEST), *map(width_of, cells), 1)
        return cls(name, cells, all(map(_NUMBER.fullmatch, cells)), natural, natural)

    @property
    def least(self) -> int:
        """The width to which it may be wrapped."""
        return self.natural if self.is_numeric and self.natural <= _WIDEST_NUMBER else min(self.natural, _NARROWEST)

    @property
    def side(self) -> str:
        return "r" if self.is_numeric else "l"

    def specifier(self) -> str:
        return rf"p{{{self.width / (_SMALL + _GAP):.3f}\linewidth}}" if self.width < self.natural else self.side

    def heading(self) -> str:
        """A name that is wider than its column is stacked. A word that fits is not broken."""
        lines = [self.name]
        if width_of(self.name) > self.width:
            fitting = [len(word) for word in self.name.split() if width_of(word) <= self.width]
            lines = wrap(self.name, max(1, self.width * len(self.name) // width_of(self.name), *fitting))
        if len(lines) < 2:
            return escaped(self.name)
        return rf"\shortstack[{self.side}]{{{_NEW_LINE.join(map(escaped, lines))}}}"

    def lines_of(self, cell: str) -> list[str]:
        """About how LaTeX will wrap a cell, if it fills seven tenths of each line."""
        if width_of(cell) <= self.width:
            return [cell]
        return wrap(cell, max(1, int(0.7 * self.width * len(cell) / width_of(cell))))

    def typeset(self, cell: str) -> str:
        """Wrapped text is ragged on the right."""
        if self.width < self.natural:
            return rf"\rightskip=0pt plus 1fil\relax {escaped(cell, breakable=True)}"
        return escaped(cell)


def _columns_of(table: Rows) -> list[_Column]:
    return [_Column.of(*column) for column in zip(*table, strict=True)]


def _with_one_key(table: Rows) -> Rows:
    """The fewest leading columns that tell the rows apart are joined into one."""
    counts = range(1, len(table[0]) // 2 + 1)
    keys = next((count for count in counts if len({tuple(row[:count]) for row in table}) == len(table)), 1)
    return [[", ".join(row[:keys]), *row[keys:]] for row in table]


def _parts(columns: Sequence[_Column]) -> list[list[_Column]]:
    """The columns, shared out among parts that each fit a line and start with the first column."""
    key, *others = columns
    parts, used = [[key]], key.least + _GAP
    for column in others:
        needed = min(column.natural, _WIDEST_NUMBER) + _GAP
        if parts[-1][1:] and used + needed > _SMALL:
            parts.append([key])
            used = key.least + _GAP
        parts[-1].append(column)
        used += needed
    return parts


def _total_width(columns: Sequence[_Column]) -> int:
    return sum(column.width + _GAP for column in columns)


def _narrowed(columns: Sequence[_Column]) -> list[_Column]:
    """The widest column gives up a character, until they fit a line in the small font or none can give more."""
    columns = [replace(column) for column in columns]
    while _total_width(columns) > _SMALL and (roomy := [column for column in columns if column.width > column.least]):
        widest = max(roomy, key=lambda column: column.width)
        widest.width = min(widest.width - 1, _SMALL)
    return columns


def _rows(columns: Sequence[_Column]) -> Iterator[tuple[Sequence[str], int]]:
    """Each row, with how many lines it takes. One that is taller than a page goes on in further rows."""
    tallest = _LINES - 2
    for row in zip(*(column.cells for column in columns), strict=True):
        wrapped = [*map(_Column.lines_of, columns, row)]
        if (height := max(map(len, wrapped))) <= tallest:
            yield row, height
            continue
        for start in range(0, height, tallest):
            yield [" ".join(lines[start : start + tallest]) for lines in wrapped], min(height - start, tallest)


def _typeset(columns: Sequence[_Column], alert: str) -> Iterator[str]:
    """The lines of one part. When a page is full, the tabular ends and starts again with its headings."""
    font = r"\footnotesize" if _total_width(columns) > _NORMAL else ""
    columns = _narrowed(columns)
    specifiers = "".join(column.specifier() for column in columns)
    head = (
        rf"\par\noindent{{{font}\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{specifiers}}}",
        r"\toprule",
        f"{' & '.join(column.heading() for column in columns)} {_NEW_LINE}",
        r"\midrule",
    )
    yield from head
    room = _LINES
    for row, height in _rows(columns):
        if height > room:
            yield from (r"\bottomrule", r"\end{tabular}}\par\bigskip", *head)
            room = _LINES
        yield f"{' & '.join(map(_Column.typeset, columns, row))} {_NEW_LINE}"
        room -= height
    below = rf"\nopagebreak\noindent {escaped(alert)}\par" if alert else ""
    yield from (r"\bottomrule", rf"\end{{tabular}}}}\par{below}\bigskip")


def tabular(table: Rows, alert: str) -> Iterator[str]:
    """The first row has the headings. Numbers go right. An alert stands below each part, so that it is printed too."""
    parts = _parts(_columns_of(table))
    if len(parts) > 1:
        parts = _parts(_columns_of(_with_one_key(table)))
    for part in parts:
        yield from _typeset(part, alert)
