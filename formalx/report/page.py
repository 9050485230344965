"""One self-contained HTML page: sections of text, tables and pictures, with every name escaped."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

from jinja2 import Template

from formalx.core.documents import Document, dumps
from formalx.errors import Unsupported
from formalx.report.content import Figure, Section
from formalx.report.pictures import picture


def _distinct(table: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Without the columns that are empty. Those that repeat one another are joined."""
    headers: dict[tuple[str, ...], list[str]] = {}
    for header, *cells in zip(*table, strict=True):
        headers.setdefault((*cells,), []).append(header)
    if len(table) < 3:
        return table
    return [*zip(*((", ".join(names), *cells) for cells, names in headers.items() if any(cells)), strict=True)]


def render(title: str, sections: Sequence[Section], alert: str, provenance: Document) -> str:
    def pictures(section: Section) -> list[tuple[Figure, str]]:
        drawn = []
        for figure in (figure for figure in section.figures if figure.rows):
            with suppress(Unsupported):  # no font has its letters, and the table says the same
                drawn.append((figure, base64.b64encode(picture(figure)).decode()))
        return drawn

    sections = [section._replace(table=_distinct(section.table)) for section in sections]
    text = files("formalx.report").joinpath("page.html").read_text("utf-8")
    made = {key: value if isinstance(value, str) else dumps(value) for key, value in provenance.items()}
    template = Template(text, autoescape=True, trim_blocks=True)
    return str(template.render(title=title, sections=sections, alert=alert, pictures=pictures, made=made)) + "\n"
