"""Tables for a paper. They need only booktabs, compile with pdflatex, and fit the page of an article.

Widths are reckoned in characters. A table that is too wide gets a smaller font, then wrapped text, and is at last set
in parts that each repeat what names its rows. One that is too long goes on in a further part.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from textwrap import wrap

from formalx.core.text import printable

OPENING = (
    r"\expandafter\ifx\csname @nodocument\endcsname\relax \let\formalxEnd\relax \else",
    r"\documentclass{article}\usepackage{booktabs}\def\formalxEnd{\end{document}}\begin{document}\fi",
)
CLOSING = r"\formalxEnd"
"""Between these, a file can be given to \\input, and also compiles alone."""

_TEXT = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
)
_SYMBOLS = dict(
    zip(
        "≥≤≠≈∞∈∧∨⊂⊆∪∩∅→←↔⇒−′·√∑",  # noqa: RUF001
        "geq leq neq approx infty in wedge vee subset subseteq cup cap emptyset to gets leftrightarrow Rightarrow "  # noqa: SIM905
        "relax- prime cdot surd Sigma".split(),
        strict=True,
    )
)
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_CAPITALS = {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"}
_LIKE_LATIN = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo")  # noqa: RUF001
_KNOWN = re.compile("[ -~¡-ª¬®-º¼-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-žȘ-ț–—‘’“”…€™]")  # noqa: RUF001
"""The letters and signs that pdflatex sets with no further package."""

_NUMBER = re.compile(r"[-+0-9.,/e%\[\] ]*|inf|nan")
_NORMAL, _SMALL, _GAP = 58, 72, 2
"""The characters in a line at the two sizes of font, and between two columns."""
_NARROWEST, _LINES = 14, 42


def _letter(letter: str) -> str:
    """A letter that pdflatex lacks is shown by its code point, so that two names never look alike."""
    if letter in _SYMBOLS:
        return f"$\\{_SYMBOLS[letter]}$"
    if greek := _GREEK.fullmatch(unicodedata.name(letter, "").replace("LAMDA", "LAMBDA")):
        name = greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
        if "α" <= letter <= "ω" or name in _CAPITALS:  # noqa: RUF001
            return f"$\\{name}$"
    return _TEXT.get(letter, letter) if _KNOWN.match(letter) else f"{{[}}U+{ord(letter):04X}{{]}}"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text)).translate(_LIKE_LATIN)


def escaped(text: str, breakable: bool = False) -> str:
    """If it is `breakable`, a line may end inside a long word."""
    letters, run = [], 0
    for letter in _plain(text):
        letters.append(_letter(letter))
        run = 0 if letter == " " else run + _width(letter)
        if breakable and run >= _NARROWEST - 4:
            letters[-1], run = letters[-1] + r"\hspace{0pt}", 0
    return re.sub("-(?=-)", "-{}", "".join(letters))


def _width(text: str) -> int:
    """Capitals and signs count for more than one character."""
    return round(
        sum(
            10 if "U+" in _letter(c) else 1 if (c.islower() and c not in "mw") or c in "0123456789 .,/-[]()" else 1.7
            for c in _plain(text)
        )
        + 0.3
    )


def _groups(widths: Sequence[int]) -> Iterator[list[int]]:
    """The columns of each part, were all text wrapped as narrowly as it may be."""
    group = [0]
    for column in range(1, len(widths)):
        if group[1:] and sum(widths[own] + _GAP for own in [*group, column]) > _SMALL:
            yield group
            group = [0]
        group.append(column)
    yield group


def _pieces(row: Sequence[str], widths: Sequence[int]) -> Iterator[tuple[list[str], int]]:
    """A row with how many lines it takes. One that is taller than a page goes on in further rows."""
    cells = [
        wrap(cell, max(1, int(0.7 * width * len(cell) / _width(cell)))) if _width(cell) > width else [cell]
        for cell, width in zip(row, widths, strict=True)
    ]
    if (height := max(map(len, cells))) <= _LINES - 2:
        yield [*row], height
        return
    for start in range(0, height, _LINES - 2):
        yield [" ".join(lines[start : start + _LINES - 2]) for lines in cells], min(height - start, _LINES - 2)


def _part(table: Sequence[Sequence[str]], natural: Sequence[int], least: Sequence[int], alert: str) -> Iterator[str]:
    widths = [*natural]
    while sum(widths) + _GAP * len(widths) > _SMALL and (
        roomy := [k for k, own in enumerate(widths) if own > least[k]]
    ):
        widest = max(roomy, key=widths.__getitem__)
        widths[widest] = min(widths[widest] - 1, _SMALL)
    wraps = [own < whole for own, whole in zip(widths, natural, strict=True)]
    sides = ["r" if all(map(_NUMBER.fullmatch, cells)) else "l" for _, *cells in zip(*table, strict=True)]
    kinds = (
        f"p{{{own / (_SMALL + 2):.3f}\\linewidth}}" if wrapped else side
        for own, wrapped, side in zip(widths, wraps, sides, strict=True)
    )
    size = r"\footnotesize" if sum(natural) + _GAP * len(natural) > _NORMAL else ""
    opening = rf"\par\noindent{{{size}\setlength{{\tabcolsep}}{{4pt}}\begin{{tabular}}{{{''.join(kinds)}}}"

    def line(row: Sequence[str]) -> str:
        cells = (
            rf"\rightskip=0pt plus 1fil\relax {escaped(cell, True)}" if own else escaped(cell)
            for cell, own in zip(row, wraps, strict=True)
        )
        return " & ".join(cells) + r" \\"

    def heading(name: str, width: int, side: str) -> str:
        words = [len(word) for word in name.split() if _width(word) <= width]
        lines = wrap(name, max(1, width * len(name) // _width(name), *words)) if _width(name) > width else [name]
        return escaped(name) if len(lines) < 2 else rf"\shortstack[{side}]{{{(chr(92) * 2).join(map(escaped, lines))}}}"

    head = opening, r"\toprule", " & ".join(map(heading, table[0], widths, sides)) + r" \\", r"\midrule"
    yield from head
    room = _LINES
    for row, height in (piece for whole in table[1:] for piece in _pieces(whole, widths)):
        if height > room:
            yield from (r"\bottomrule", r"\end{tabular}}\par\bigskip", *head)
            room = _LINES
        yield line(row)
        room -= height
    yield r"\bottomrule"
    yield r"\end{tabular}}\par" + (rf"\nopagebreak\noindent {escaped(alert)}\par" if alert else "") + r"\bigskip"


def _layout(table: Sequence[Sequence[str]]) -> tuple[list[int], list[int], list[list[int]]]:
    """Each column's natural and least width, and the columns of each part."""
    natural, least = [], []
    for name, *cells in zip(*table, strict=True):
        title = min(_NARROWEST, max(map(_width, name.split()), default=0))
        natural.append(width := max(title, *map(_width, cells), 1))
        is_short_number = width <= 2 * _NARROWEST and all(map(_NUMBER.fullmatch, cells))
        least.append(width if is_short_number else min(width, _NARROWEST))
    return natural, least, [*_groups([least[0], *(min(width, 2 * _NARROWEST) for width in natural[1:])])]


def _with_one_key(table: Sequence[Sequence[str]]) -> list[list[str]]:
    """The fewest leading columns that tell the rows apart are joined into one."""
    counts = range(1, len(table[0]) // 2 + 1)
    keys = next((count for count in counts if len({tuple(row[:count]) for row in table}) == len(table)), 1)
    return [[", ".join(row[:keys]), *row[keys:]] for row in table]


def tabular(table: Sequence[Sequence[str]], alert: str) -> Iterator[str]:
    """Numbers go right. An alert stands below each part, so that it is printed too."""
    natural, least, groups = _layout(table)
    if len(groups) > 1:
        natural, least, groups = _layout(table := _with_one_key(table))
    for group in groups:
        columns = [[row[k] for k in group] for row in table]
        yield from _part(columns, [natural[k] for k in group], [least[k] for k in group], alert)
