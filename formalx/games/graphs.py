"""Edges that must lead from one node to another: the plain description of a connectivity game."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple


class Links(NamedTuple):
    edges: Sequence[tuple[Hashable, Hashable]]
    """One for each player."""
    directed: bool
    source: Hashable
    target: Hashable
