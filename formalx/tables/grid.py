"""From rows of cells, as people lay them out, to a table: titles, empty rows and empty columns go."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import Names
from formalx.core.table import Column, Table
from formalx.errors import InputError
from formalx.tables import header, orange, strays
from formalx.tables.columns import SAMPLE, Lines, Row, filled, first_line, gather
from formalx.tables.header import is_gap
from formalx.tables.layout import Layout

# Decimal commas and thousands separators, which only the whole file can tell apart.


_OTHER = {".": ",", ",": "."}
_SPACES = "\u00a0\u202f\u2009"
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
        rf"|[+-]?[1-9][0-9]{{0,2}}([{other}'\u2019 {_SPACES}])[0-9]{{3}}(?:\1[0-9]{{3}})*(?:[{mark}][0-9]+)?"
    )
    for mark, other in _OTHER.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", f"{other}'\u2019 {_SPACES}") for mark, other in _OTHER.items()}


def _marks(column: Column) -> str:
    """The decimal marks under which a column is one of numbers."""
    return "".join(m for m, number in _NUMBER.items() if all(number.fullmatch(t) or is_gap(t) for t in column.labels))


def _pointed(column: Column, mark: str) -> Column:
    return column.relabelled(text if is_gap(text) else text.translate(_PLAIN[mark]) for text in column.labels)


def _doubt_thousands(name: str, column: Column, used: str, certain: set[str], lines: Lines) -> None:
    """Where the comma is the usual decimal mark, 1.200 is in doubt beside 950, or beside a column that has 1,5."""
    whole = used == "." and any(text.lstrip("+-").isdecimal() for text in column.labels)
    if used not in certain and (certain or whole):
        text = next(text for text in column.labels if used in text)
        raise InputError(
            f"line {first_line(column, text, lines)}: in column {name}, {shown(text)} may have decimals or "
            'thousands; name the decimal mark with --decimal "," or --decimal "." (decimal= in Python)'
        )


def with_points(columns: Mapping[str, Column], lines: Lines, layout: Layout) -> dict[str, Column]:
    """The columns, with a decimal point and no thousands separators in those that hold numbers.

    Alone, 1,200 may be either. It stays as it is, unless semicolons or another column speak for a decimal comma.
    """
    if said := layout.decimal:
        return {name: _pointed(column, said) if said in _marks(column) else column for name, column in columns.items()}
    texts = {name: "".join(column.labels) for name, column in columns.items()}
    marks = {name: _marks(columns[name]) for name, text in texts.items() if any(sign in text for sign in "," + _SPACES)}
    commas = layout.separator == ";" or (layout.separator != "," and "," in marks.values())
    pointed = [name for name, text in texts.items() if commas and "." in text and name not in marks]
    others = {name: _marks(columns[name]) for name in pointed}
    certain = {mark for mark in (marks | others).values() if len(mark) == 1}
    for name in others:
        if len(others[name]) == 2:
            _doubt_thousands(name, columns[name], ".", certain, lines)
    result = dict(columns)
    for name, possible in marks.items():
        if len(possible) == 2 and "," in texts[name]:
            if commas:
                _doubt_thousands(name, columns[name], ",", certain, lines)
                result[name] = _pointed(columns[name], ",")
        elif possible and (possible[0] in texts[name] or "," not in texts[name]):  # 100,200,300 may be a list
            result[name] = _pointed(columns[name], possible[0])
    return result


_IF_DATA = "if this line is data, say --no-header, and if it is above the header, --skip-line"


def _without_blanks(rows: Iterator[Row], blanks: list[int]) -> Iterator[Row]:
    """The rows that hold something. `blanks` gets the line of each other row that has several cells."""
    for row in rows:
        line, cells = row
        if cells and (cells[0].strip() or filled(cells)):
            yield row
        elif len(cells) > 1:
            blanks.append(line)


def _named(line: int, names: Sequence[str], columns: Sequence[Column], layout: Layout) -> dict[str, Column]:
    kept = {}
    for place, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not any(column.labels) and not (name and layout.header is not False):
            continue
        if name:
            kept[name] = column
        elif place or len(column.labels) < len(column.codes):  # pandas and R put row labels in an unnamed first column
            raise InputError(f"line {line}: column {place + 1} has values but no name; {_IF_DATA} {line}")
    return kept


def to_table(rows: Iterator[Row], layout: Layout) -> Table:
    """The rows of a text file come with the separator that split them, and those of a workbook with none."""
    blanks: list[int] = []
    rows = _without_blanks(rows, blanks)
    if not (sample := [(line, [*map(label, cells)]) for line, cells in islice(rows, SAMPLE)]):
        raise InputError("the file is empty")
    if layout.comments is None:
        del sample[: header.after_remarks(sample)]
    variables: dict[str, orange.Variable] = {}
    if layout.header is False:
        line, named = sample[0][0], filled(sample[0][1])[-1] + 1
        names = [str(place) for place in range(1, len(sample[0][1]) + 1)]
    else:
        del sample[: header.find_header(sample, layout, ragged=bool(layout.separator))]
        row_names = bool(layout.separator) and header.has_row_names(sample)
        line, names = sample.pop(0)
        if row_names:
            names = ["", *names]
            layout.note(f"the header on line {line} is one cell short, so each row's first cell is read as its name")
        names, variables, taken = orange.read_header((line, names), sample, layout)
        named = filled(names)[-1] + 1
        del sample[:taken]
    if repeated := [name for name, n in Counter(names).items() if name and n > 1]:
        raise InputError(f"line {line}: the column name {shown(repeated[0])} is repeated; {_IF_DATA} {line}")
    columns, lines = gather(chain(sample, rows), len(names), named)
    if not len(lines):
        raise InputError("there is a header but no data rows; if the one row is data, say --no-header")
    if layout.comments is None:
        strays.doubt_comments(columns[:named], lines, layout)
    kept = _named(line, names, columns, layout)
    if layout.header is not False:
        strays.doubt_repeated_header([*kept], [*kept.values()], lines, layout)
        if not variables:
            header.doubt_header((line, names), sample, layout)
            header.doubt_first_rows(sample, len(names), layout)
    strays.doubt_last_row(columns, lines, layout)
    kept, weights = with_points(kept, lines, layout), None
    if variables:
        kept, weights = orange.apply_roles(kept, variables, lines, layout)
    above = lines[0] if variables else line  # Orange's row of roles may be empty
    blank = next((place for place in blanks if above < place < lines[-1]), None)
    return Table(Names(kept, "column"), [*kept.values()], len(lines), lines, layout.source, blank, weights)
