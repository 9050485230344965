"""A figure as the bytes of a file.

Users' names are its labels. They are shown whole, on several lines if long, and in fonts that have their letters.
"""

from __future__ import annotations

import io
from functools import cache
from textwrap import wrap
from unicodedata import east_asian_width

import matplotlib
import matplotlib.figure
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from formalx.core.text import printable
from formalx.errors import Unsupported
from formalx.report.content import Figure

MOST_ROWS, _MOST_INCHES = 40, 13
"""Of one picture. A table has the rest."""

_COLUMNS = 40


def literal(name: str) -> str:
    """Dollar signs do not start a formula."""
    text = printable(name)
    wide = 1 + sum(east_asian_width(letter) in "WF" for letter in text) / max(1, len(text))
    return "\n".join(wrap(text, int(_COLUMNS / wide))).replace("$", r"\$")


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


def lettered(picture: Artist) -> str:
    """Give each text the installed fonts that it needs. Returns the letters that none has."""
    texts = picture.findobj(Text)
    needed = {ord(letter) for text in texts for letter in text.get_text() if not letter.isspace()}
    lacking, families = needed - _letters(str(font_manager.findfont(font_manager.FontProperties()))), list[str]()
    if not lacking:
        return ""
    installed = font_manager.fontManager.ttflist
    for font in sorted(installed, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name)):
        if lacking and "Last Resort" not in font.name and not lacking.isdisjoint(own := _letters(font.fname)):
            lacking, families = lacking - own, [*families, font.name]
    for text in texts:
        text.set_fontfamily([*rcParams["font.family"], *families])
    return "".join(map(chr, sorted(lacking)))


_UNDATED = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def picture(figure: Figure, kind: str = "png") -> bytes:
    canvas, buffer = matplotlib.figure.Figure(layout="constrained"), io.BytesIO()
    figure.draw(ax := canvas.subplots())
    if lacking := lettered(canvas):
        raise Unsupported(f"no installed font has the letters {lacking[:10]}; install one, such as Noto Sans")
    lines = max((text.get_text().count("\n") for text in ax.get_yticklabels()), default=0)
    canvas.set_size_inches(9 if figure.wide else 6.4, min(_MOST_INCHES, 1 + (0.27 + 0.17 * lines) * figure.rows))
    with matplotlib.rc_context({"svg.hashsalt": "formalx"}):
        canvas.savefig(buffer, format=kind, dpi=130, metadata=_UNDATED[kind], bbox_inches="tight")
    return buffer.getvalue()
