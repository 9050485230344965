"""Weka's ARFF files. The values that a nominal attribute declares are its domain."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from formalx.core import limits
from formalx.core.exact import DECIMAL, shown
from formalx.core.labels import label, quantity
from formalx.core.names import Names
from formalx.core.table import Column, Table
from formalx.errors import InputError
from formalx.tables.columns import Lines, Row, declared, first_line, gather
from formalx.tables.header import is_gap
from formalx.tables.layout import Layout

# Dates in the patterns of Java's SimpleDateFormat, which ARFF uses.


ISO = "yyyy-MM-dd'T'HH:mm:ss"

_ISO_LIKE = re.compile(r"yyyy-MM-dd(('T'| )HH:mm(:ss)?)?")
_PART = re.compile(r"([A-Za-z])\1*|'((?:[^']|'')*)'|.")
_FIELDS = {"d": "%d", "D": "%j", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"}
_FIELDS |= {"Z": "%z", "X": "%z", "z": "%z"}
_BY_LENGTH = {"y": ("%Y", "%y", "%Y"), "M": ("%m", "%m", "%b", "%B"), "E": ("%a", "%a", "%a", "%A")}


def _directive(part: re.Match[str]) -> str:
    if (letter := part[1]) is None:
        text = part[0] if part[2] is None else part[2].replace("''", "'") or "'"
        return text.replace("%", "%%")
    if letter in _BY_LENGTH:
        return _BY_LENGTH[letter][: len(part[0])][-1]
    if letter not in _FIELDS:
        raise InputError(f"the letter {letter} of the date format {shown(part.string)} is not supported")
    return _FIELDS[letter]


def date_parser(pattern: str) -> Callable[[str], datetime]:
    """A function that reads a date in this pattern, and raises ValueError for other text."""
    directives, iso = _PART.sub(_directive, pattern), _ISO_LIKE.fullmatch(pattern)
    fields = re.findall(r"%[^%]", directives.replace("%%", ""))
    if len(set(fields)) < len(fields):
        raise InputError(f"the date format {shown(pattern)} has a field twice")

    def parse(text: str) -> datetime:
        if iso:
            with suppress(ValueError):  # far quicker, but it wants every leading zero
                return datetime.fromisoformat(text)
        if "%z" in fields:
            text = re.sub(r"(?:GMT|UTC)([+-][0-9:]+)?", lambda zone: zone[1] or "Z", text)
        if "%Y" in fields or "%y" in fields:
            return datetime.strptime(text, directives)
        return datetime.strptime(f"1970 {text}", f"%Y {directives}")  # the year that Java assumes

    return parse


# A token keeps its quotes until the rows are gathered, since '?' is a value and ? is not.
_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_CELL = rf"""[ ]*+({_QUOTED}|(?!['"])[^,\t]*+)[ ]*+"""
_CELLS, _ROW = re.compile(rf"{_CELL}(?:\t*+,\t*+|\t++)"), re.compile(rf"(?:{_CELL}[,\t])*+")
_WORD = re.compile(rf"""{_QUOTED}|[^\s,'"][^\s,]*+|['"]""")
_COMMENT = {
    glued: re.compile(rf"(?<![^\s,{{])(?:{_QUOTED})|({mark})")
    for glued, mark in ((True, "%"), (False, r"(?<=[\s'\"}])%"))
}
_WEIGHT = re.compile(r"(?<=[\s,}])\{([^{}'\"]*+)\}$")
_ENTRY = re.compile(rf"""\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,'"][^,]*+)\s*+(?:,|$)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_KIND = re.compile(r"(numeric|real|integer|string|date)\b\s*+(.*)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_EPOCH = "\0"
"""Stands for the date that a sparse row leaves out. No text file holds this character."""
_SPECIAL = re.compile(r"""['"%{\t]""")


class _Attribute(NamedTuple):
    name: str
    kind: str
    tokens: Sequence[str] = ()
    """The values of a nominal attribute."""
    pattern: str = ""
    parse: Callable[[str], datetime] | None = None

    @property
    def omitted(self) -> str | None:
        """The token that a sparse row leaves out."""
        return {"numeric": "0", "date": _EPOCH}.get(self.kind) or next(iter(self.tokens), None)


def _escaped(match: re.Match[str]) -> str:
    code = match[1]
    return _CONTROLS.get(code, code) if len(code) == 1 else chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))


def _unquoted(token: str) -> str:
    if token[:1] not in ("'", '"'):
        return token
    if "\\" not in token:
        return label(token[1:-1])
    # Java spells a character past U+FFFF as two escapes.
    return label(_ESCAPE.sub(_escaped, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _uncommented(text: str, glued: bool) -> str:
    """The text before its comment. `glued` is whether a % that touches a bare value starts one, as it does in Weka."""
    marks = _COMMENT[glued].finditer(text) if "%" in text else ()
    return next((text[: mark.start()].rstrip() for mark in marks if mark[1]), text)


def _cells(text: str) -> list[str]:
    """The tokens between commas or tabs, which may hold spaces. There are none if a quote is out of place."""
    return _CELLS.findall(text + ",") if _ROW.fullmatch(text + ",") else []


def _words(text: str) -> list[str]:
    """The tokens as Weka splits them, at spaces too."""
    words = _WORD.findall(text)
    if "'" in words or '"' in words:
        raise InputError("a quote is not closed")
    return words


def _weighed(text: str) -> tuple[str, str]:
    """The text before a final {weight}, and that weight."""
    if not text.endswith("}") or (match := _WEIGHT.search(text)) is None:
        return text, "1"
    if not DECIMAL.fullmatch(weight := match[1].strip()) or float(weight) < 0:
        raise InputError(f"a weight is a number, 0 or more, not {shown(weight)}")
    return text[: match.start()].rstrip().removesuffix(","), weight


def _attribute(text: str, layout: Layout) -> _Attribute:
    if (match := _ATTRIBUTE.fullmatch(text)) is None:
        raise InputError(f"expected @attribute NAME TYPE, or @data, not {shown(text)}")
    name, kind = _unquoted(match[1]), match[2]
    kind, weight = _weighed(_uncommented(kind, glued=not kind.startswith("{")))
    if float(weight) != 1:
        layout.note(f"the weight of the attribute {name} is passed over")
    if kind.startswith("{") and kind.endswith("}"):
        values = kind[1:-1].strip()
        tokens = ("," in values and _cells(values)) or _words(values)
        return _Attribute(name, "nominal", [*map(label, tokens)])
    if (match := _KIND.fullmatch(kind)) is None:
        raise InputError(f"the attribute type {shown(kind)} is not supported")
    if (kind := match[1].lower()) == "date":
        pattern = _unquoted(match[2]) or ISO
        return _Attribute(name, kind, (), pattern, date_parser(pattern))
    return _Attribute(name, "string" if kind == "string" else "numeric")


def _sparse(text: str, attributes: Sequence[_Attribute], omitted: Sequence[str | None]) -> list[str]:
    cells, position, given = [*omitted], 0, set()
    body = text[1:-1].strip()
    while position < len(body) or not text.endswith("}"):
        if (match := _ENTRY.match(body, position)) is None:
            raise InputError("a sparse row is written {INDEX VALUE, INDEX VALUE, ...}")
        if (index := int(match[1])) >= len(cells) or index in given:
            raise InputError(f"the index {index} is given twice, or is past the last one, {len(cells) - 1}")
        given.add(index)
        cells[index], position = match[2], match.end()
    if None in cells:
        raise InputError(f"the row leaves out {attributes[cells.index(None)].name}, which declares no first value")
    return cells  # type: ignore[return-value]


def _data(lines: Iterator[tuple[int, str]], attributes: Sequence[_Attribute], weighted: bool) -> Iterator[Row]:
    """The rows' tokens, and last their weights if `weighted`."""
    width, omitted = len(attributes), [attribute.omitted for attribute in attributes]
    percents = any("%" in token and token == _unquoted(token) for each in attributes for token in each.tokens)

    def split(text: str) -> tuple[list[str], str]:
        cells: list[str] = []
        for glued in (not percents, percents):
            body, weight = _weighed(_uncommented(text, glued))
            if body.startswith("{"):
                return _sparse(body, attributes, omitted), weight
            cells = _cells(body)
            if len(cells) >= width and not any(cells[width:]):
                return cells[:width], weight
            if len(words := _words(body)) == width and not re.search(r",\s*,", body):
                return words, weight
        raise InputError(f"the row has {len(cells or words)} cells, but there are {width} attributes")

    for line, text in lines:
        weight = "1"
        if _SPECIAL.search(text) or len(cells := text.split(",")) != width:
            try:
                cells, weight = split(text)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
        yield line, [*cells, weight] if weighted else cells


def _dates(attribute: _Attribute, column: Column, lines: Lines) -> Iterator[str]:
    assert attribute.parse
    for text in column.labels:
        try:
            yield text and label(datetime(1970, 1, 1) if text == _EPOCH else attribute.parse(text))
        except ValueError:
            raise InputError(
                f"line {first_line(column, text, lines)}: {shown(text)} is not a date in the format of "
                f"{attribute.name}, {attribute.pattern}"
            ) from None


def _column(attribute: _Attribute, column: Column, lines: Lines, layout: Layout) -> Column:
    values = [_unquoted(token) for token in attribute.tokens if token != "?"]
    gaps = ("?",) if attribute.kind == "string" or "?" in values else ("?", "'?'", '"?"')
    column = column.relabelled("" if token in gaps else _unquoted(token) for token in column.labels)
    if attribute.kind == "nominal":
        return declared(attribute.name, column, values, lines)
    if attribute.kind == "string":
        return column._replace(declared=True)
    if attribute.kind == "date":
        return column.relabelled(_dates(attribute, column, lines))
    for text in column.labels:
        if not DECIMAL.fullmatch(text) and not is_gap(text) and quantity(text) is None:
            line = first_line(column, text, lines)
            layout.note(f"{attribute.name} is declared numeric, but has {shown(text)} on line {line}")
            break
    return column


def read_arff(text: str, layout: Layout) -> Table:
    contents = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    numbered = enumerate(map(str.strip, contents), 1)
    lines: Iterator[tuple[int, str]] = (
        pair for pair in numbered if pair[1] and pair[1][0] != "%" and pair[0] not in layout.skip
    )
    attributes, line = [], 0
    for line, content in lines:
        if content.lower().startswith("@data"):
            if (rest := content[len("@data") :].strip()) and rest[0] != "%":
                lines = chain([(line, rest)], lines)
            break
        try:
            if not content.lower().startswith("@relation"):
                attributes.append(_attribute(content, layout))
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
    if not attributes:
        raise InputError("there is no @attribute")
    braced = sum("{" in content for content in contents[line - 1 :])
    if 2 * braced * len(attributes) > limits.FILE_BYTES:
        raise InputError(f"with its sparse rows written out, it is past the limit of {limits.FILE_BYTES >> 20:,} MiB")
    width = len(attributes) + bool(braced)
    columns, starts = gather(_data(lines, attributes, bool(braced)), width, width)
    if not len(starts):
        raise InputError("there are no data rows")
    weights = columns.pop() if braced else None
    return Table(
        Names((attribute.name for attribute in attributes), "column"),
        [_column(attribute, column, starts, layout) for attribute, column in zip(attributes, columns, strict=True)],
        len(starts),
        starts,
        layout.source,
        weights=weights if weights and weights.labels != ["1"] else None,
    )
