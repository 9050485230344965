"""What is worked out, or imported, only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")


class Mapped(Sequence[T]):
    """`function` of each of `items`."""

    def __init__(self, function: Callable[[Any], T], items: Any) -> None:
        self.function, self.items = function, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        return (
            Mapped(self.function, self.items[index]) if isinstance(index, slice) else self.function(self.items[index])
        )


def imported(address: str) -> Any:
    """What "module:name" points to. Catalogues give addresses, so that nothing is loaded before it is used."""
    module, _, name = address.partition(":")
    return getattr(import_module(module), name)
