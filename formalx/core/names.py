"""Names are text. This is how they are listed and looked up."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from formalx.core.exact import shown
from formalx.core.labels import label, plain_number
from formalx.errors import InputError

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def several(names: object) -> Iterable[object]:
    """The names in an argument that may also be one name, or None."""
    if names is None:
        return []
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else names


def require_keywords(given: Iterable[str], known: type) -> None:
    """Python does not check `**keywords` against their `TypedDict`, so each function that takes some does."""
    if unknown := {*given} - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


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

    def _key(self, name: str) -> str:
        """What the spellings of one name share."""
        return plain_number(name).casefold()

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        loose: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            loose.setdefault(self._key(name), []).append(position)
        return loose

    def matches(self, value: object) -> Sequence[int]:
        """The exact match, or else the names that are the same but for their spelling."""
        name = label(value)
        if name in self._exact:
            return [self._exact[name]]
        return self._loose.get(self._key(name), [])

    def find(self, value: object) -> int | None:
        """The position of the one name that `value` means, or None."""
        matches = self.matches(value)
        return matches[0] if len(matches) == 1 else None

    def spelling(self, value: object) -> str:
        """The one name that `value` means, as it is written here."""
        return self.names[self.index(value)]

    def index(self, value: object) -> int:
        """The position of the one name that `value` means, or an error with the nearest names."""
        if (position := self.find(value)) is None:
            raise InputError(self.unknown(value))
        return position

    def unknown(self, value: object) -> str:
        """What to say of a value that means no one name."""
        name = label(value)
        if (matches := self.matches(value))[1:]:
            choices = " or ".join(self.names[position] for position in matches)
            return f"{shown(name)} is ambiguous as a {self.kind}: it could be {choices}"
        near = difflib.get_close_matches(name[:200], self.names[:10_000])
        hint = f"did you mean {' or '.join(near)}?" if near else f"known: {listed(self.names) or 'none'}"
        return f"unknown {self.kind}: {shown(name)}; {hint}"
