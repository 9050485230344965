"""Names are text: how a Python value becomes one, and how one is looked up."""

from __future__ import annotations

import difflib
import numbers
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from ctypes import c_float
from functools import cached_property

from formalx.errors import InputError
from formalx.exact import shown

MISSING = ("", "?")
"""The labels that stand for a missing cell."""

GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,.'\s][0-9]{3})+(?:[.,][0-9]+)?")
"""A number that may have thousands separators."""

_TRAILING_ZEROS = re.compile(r"([+-]?[0-9]+)[.,](?=[0-9]+$)([0-9]*[1-9])?0*")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NOT_A_VALUE = {"NAType", "NaTType", "NoneType"}


def _float_label(value: float) -> str:
    """pandas widens a float32 4.7 to 4.699999809265137 on some paths and not on others. Both are "4.7"."""
    text = repr(value)
    if len(text) > 13 and abs(value) < 2**24 and c_float(value).value == value:
        text = next(
            repr(short) for digits in range(1, 10) if c_float(short := float(f"{value:.{digits}g}")).value == value
        )
    return text.removesuffix(".0")


def label(value: object) -> str:
    """The text that `value` would be in a file: 4.0 is "4", True is "true", and None or NaN is ""."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip()
    kind = type(value).__name__  # by name, so that pandas and numpy need not be loaded
    if kind in _NOT_A_VALUE:
        return ""
    if kind == "bool":
        return "true" if value else "false"
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational):
        return "" if value != value else _float_label(float(value))
    return str(value).strip()


def plain_number(text: str) -> str:
    """One spelling for 1.50 and 1,5, and one for 4.0 and 4. Other text is unchanged, as are 007 and 1,500."""
    match = _TRAILING_ZEROS.fullmatch(text)
    if match is None or ("," in text and GROUPED.fullmatch(text)):
        return text
    return ".".join(filter(None, match.groups()))


def several(names: object) -> Iterable[object]:
    """The names in an argument that may also be one name, or None."""
    if names is None:
        return []
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else names


def braced(names: Iterable[str]) -> str:
    return "{" + ", ".join(names) + "}"


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names joined for a message."""
    items = list(names)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


class Names:
    """Distinct names in order. `kind` says what they name, such as "class" or "value of ears"."""

    def __init__(self, names: Iterable[object], kind: str) -> None:
        if isinstance(names, str) or not isinstance(names, Iterable):
            raise InputError(f"expected a list with the name of each {kind}, not {shown(names)}")
        self.kind = kind
        self.names = tuple(map(label, names))
        self._exact: dict[str, int] = {}
        for position, name in enumerate(self.names):
            if not name:
                raise InputError(f"a {kind} has an empty name")
            if _SURROGATE.search(name):
                raise InputError(f"the {kind} {shown(name)} is not valid Unicode")
            if self._exact.setdefault(name, position) != position:
                raise InputError(f"the {kind} {shown(name)} is given twice")

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, position: int) -> str:
        return self.names[position]

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        loose: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            loose.setdefault(plain_number(name).casefold(), []).append(position)
        return loose

    def matches(self, value: object) -> Sequence[int]:
        """The exact match, or else the names that differ only in letter case or trailing zeros."""
        name = label(value)
        if name in self._exact:
            return [self._exact[name]]
        return self._loose.get(plain_number(name).casefold(), [])

    def find(self, value: object) -> int | None:
        """The position of the one name that `value` means, or None."""
        matches = self.matches(value)
        return matches[0] if len(matches) == 1 else None

    def spelling(self, value: object) -> str:
        """The one name that `value` means, as it is written here."""
        return self.names[self.index(value)]

    def index(self, value: object) -> int:
        """The position of the one name that `value` means, or an error with the nearest names."""
        matches = self.matches(value)
        if len(matches) == 1:
            return matches[0]
        name = label(value)
        if matches:
            choices = " or ".join(self.names[position] for position in matches)
            raise InputError(f"{shown(name)} is ambiguous as a {self.kind}: it could be {choices}")
        near = difflib.get_close_matches(name[:200], self.names[:10_000])
        hint = f"did you mean {' or '.join(near)}?" if near else f"known: {listed(self.names) or 'none'}"
        raise InputError(f"unknown {self.kind}: {shown(name)}; {hint}")
