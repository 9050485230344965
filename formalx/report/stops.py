"""Why a result was cut short, and how each kind of output says so."""

from __future__ import annotations

from typing import Literal

Stop = Literal["limit", "timeout", "interrupt"]

_REASONS: dict[Stop, str] = {"limit": "stopped at --limit", "timeout": "out of time", "interrupt": "interrupted"}


def incomplete(stop: Stop | None, so_far: str = "") -> str:
    """The sentence for text and pages. It is empty for a whole result."""
    return f"INCOMPLETE: {_REASONS[stop]}{so_far}." if stop else ""


def csv_mark(stop: Stop | None) -> str:
    """The last line of a list in CSV. It is empty for a whole list."""
    return f"# INCOMPLETE: {_REASONS[stop]}\n" if stop else ""


def json_mark(stop: Stop | None) -> dict[str, object]:
    return {"complete": False, "stopped": stop} if stop else {"complete": True}
