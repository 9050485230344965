"""One self-contained HTML page: sections of text, tables and pictures, with every name escaped."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Template
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from formalx import __version__

MOST_ROWS = 1_000
"""Rows of a list on a page. The page says when there are more."""

MOST_BARS = 70
"""Rows of a picture. A taller one is left out, as its table says the same."""


class Picture(NamedTuple):
    alt: str
    data: str
    wide: bool


class Section(NamedTuple):
    heading: str
    paragraphs: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    """The header, then the rows."""
    pictures: Sequence[Picture] = ()


def png(draw: Callable[[Axes], object], rows: float, wide: bool = False) -> bytes:
    figure, buffer = Figure((9 if wide else 5.6, 0.9 + 0.27 * rows), layout="constrained"), io.BytesIO()
    draw(figure.subplots())
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # glyphs that the font lacks
        figure.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    return buffer.getvalue()


def pictures(alt: str, draw: Callable[[Axes], object], rows: float, wide: bool = False) -> list[Picture]:
    return [Picture(alt, base64.b64encode(png(draw, rows, wide)).decode(), wide)] if 0 < rows <= MOST_BARS else []


def render(title: str, sections: Sequence[Section], alert: str = "") -> str:
    template = Template(
        files("formalx.report").joinpath("page.html").read_text("utf-8"), autoescape=True, trim_blocks=True
    )
    return str(template.render(title=title, sections=sections, alert=alert, version=__version__)) + "\n"
