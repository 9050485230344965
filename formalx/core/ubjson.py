"""Universal Binary JSON (ubjson.org, draft 12), in which XGBoost saves a model by default."""

from __future__ import annotations

from io import BytesIO
from typing import Any

import numpy as np

_NUMBERS = {b"i": "i1", b"U": "u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


class _Reader(BytesIO):
    def take(self, size: int) -> bytes:
        if len(data := self.read(size)) < size:
            raise ValueError("it is cut short")
        return data

    def took(self, marker: bytes) -> bool:
        """Whether this marker is next. If so, it is passed."""
        if not (found := self.take(1) == marker):
            self.seek(-1, 1)
        return found

    def numbers(self, marker: bytes, count: int) -> list[Any]:
        kind = np.dtype(_NUMBERS[marker])
        found: list[Any] = np.frombuffer(self.take(count * kind.itemsize), kind).tolist()
        return found

    def length(self) -> int:
        if (marker := self.take(1)) not in b"iUIlL" or (size := self.numbers(marker, 1)[0]) < 0:
            raise ValueError(f"byte {self.tell():,} is not part of a length")
        return int(size)

    def text(self) -> str:
        return self.take(self.length()).decode()

    def container(self, is_object: bool) -> Any:
        """It may state the type of its items, and then their number, in which case it has no closing marker."""
        marker = self.take(1) if self.took(b"$") else b""
        count = self.length() if self.took(b"#") else None
        if marker in _CONSTANTS:
            raise ValueError("it has a list of nothing but constants")  # its length would be limited by nothing
        if marker in _NUMBERS and count is not None and not is_object:
            return self.numbers(marker, count)
        items: list[Any] = []
        while not (self.took(b"}" if is_object else b"]") if count is None else len(items) == count):
            items.append((self.text(), self.value(marker)) if is_object else self.value(marker))
        return dict(items) if is_object else items

    def value(self, marker: bytes = b"") -> Any:
        if (marker := marker or self.take(1)) in _NUMBERS:
            return self.numbers(marker, 1)[0]
        if marker in b"[{":
            return self.container(marker == b"{")
        if marker != b"S" and marker not in _CONSTANTS:
            raise ValueError(f"byte {self.tell():,} is no marker of UBJSON")
        return self.text() if marker == b"S" else _CONSTANTS[marker]


def loads(data: bytes) -> Any:
    """What is not one whole value is a `ValueError`."""
    value = (reader := _Reader(data)).value()
    if reader.read().strip():
        raise ValueError("more follows its end")
    return value
