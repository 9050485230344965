"""A figure as the bytes of a file."""

from __future__ import annotations

import io

import matplotlib
import matplotlib.figure

from formalx.errors import Unsupported
from formalx.report.content import Figure
from formalx.report.lettering import lettered

_UNDATED = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def picture(figure: Figure, kind: str = "png") -> bytes:
    canvas, buffer = matplotlib.figure.Figure(layout="constrained"), io.BytesIO()
    figure.draw(ax := canvas.subplots())
    if lacking := lettered(canvas):
        raise Unsupported(f"no installed font has the letters {lacking[:10]}; install one, such as Noto Sans")
    lines = max((text.get_text().count("\n") for text in ax.get_yticklabels()), default=0)
    canvas.set_size_inches(9 if figure.wide else 6.4, min(200, 1 + (0.27 + 0.17 * lines) * figure.rows))
    with matplotlib.rc_context({"svg.hashsalt": "formalx"}):
        canvas.savefig(buffer, format=kind, dpi=130, metadata=_UNDATED[kind], bbox_inches="tight")
    return buffer.getvalue()
