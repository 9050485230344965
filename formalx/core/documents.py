"""What the JSON formats share: exact numbers, checked shapes and the version."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from formalx.core.exact import decimal, shown
from formalx.errors import DataWarning, InputError

Document = dict[str, Any]
T = TypeVar("T")

_SHAPES: dict[type, str] = {dict: "an object {...}", list: "a list [...]", str: "text"}

_SHAPE = bytes.maketrans(b"123456789E", b"000000000e")
_LONG_EXPONENT = re.compile(rb"e(?<=0e)[+-]?0{4,}+(?=[\s,\]}]|$)")


def json_object(pairs: list[tuple[str, Any]]) -> Document:
    result: Document = {}
    for key, value in pairs:
        if key in result:
            raise InputError(f"the key {shown(key)} is given twice in one object")
        result[key] = value
    return result


def _may_be_long(text: str) -> bool:
    """Whether some number may be past the limit on digits."""
    shape = text.encode(errors="replace").translate(_SHAPE)
    return b"0" * 401 in shape or bool(_LONG_EXPONENT.search(shape))


def parse(text: str) -> Any:
    """JSON with decimals kept exact. Equal ones mostly share an object."""
    try:
        if not _may_be_long(text):
            return json.loads(text, parse_float=lru_cache(2**12)(Decimal), object_pairs_hook=json_object)
        return json.loads(
            text,
            parse_float=lambda digits: decimal(digits, "a number"),
            parse_int=lambda digits: int(decimal(digits, "a number") or 0),
            object_pairs_hook=json_object,
        )
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: this is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None


@contextmanager
def damaged(what: str) -> Iterator[None]:
    """For another program's file. Whatever goes wrong in reading it is blamed on the file."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"{what} is damaged: {problem}") from None


def require_known(keys: Iterable[str], known: str, what: str) -> None:
    """For another program's file. A key that a later version added may change its predictions, so it is refused."""
    if unknown := {*keys} - {*known.split()}:
        raise InputError(
            f"{what} has the key {shown(min(unknown))}, which formalx does not know and which may bear on its "
            "predictions; use from_sklearn, which checks the import against the library"
        )


def require_counts(what: str, counts: dict[str, int]) -> None:
    """Inside `damaged`: all these ways of counting one thing must agree."""
    if len({*counts.values()}) > 1:
        raise ValueError(f"it miscounts {what}: {', '.join(f'{n:,} by {key}' for key, n in counts.items())}")


def shaped(value: object, shape: type[T], what: str) -> T:
    if not isinstance(value, shape):
        raise InputError(f"{what} must be {_SHAPES[shape]}, not {shown(value)}")
    return value


def field(document: object, key: str, what: str = "the file") -> Any:
    if key not in (fields := shaped(document, dict, what)):
        raise InputError(f'{what} has no "{key}"')
    return fields[key]


def name_list(value: object, what: str) -> list[str]:
    for name in (names := shaped(value, list, what)):
        if not isinstance(name, str | int | Decimal):
            raise InputError(f"{what} must be a list of names, and {shown(name)} is none")
    return names


class Format(NamedTuple, Generic[T]):
    """One JSON format. Its version rises whenever an older reader would misread a file."""

    name: str
    keys: tuple[str, ...]
    """For each version from 1, the keys that it adds, with spaces between them."""
    reader: Callable[[Document], T]

    def document(self, body: Document) -> Document:
        """A document of the lowest version that has all these keys."""
        needed = (version for version, keys in enumerate(self.keys, 1) if not body.keys().isdisjoint(keys.split()))
        return {"format": self.name, "version": max(needed, default=1), **body}

    def read(self, document: Document) -> T:
        version, latest = field(document, "version"), len(self.keys)
        if type(version) is not int or version < 1:
            raise InputError(f'"version" must be a whole number from 1 to {latest}, not {shown(version)}')
        if version > latest:
            raise InputError(
                f"this is version {version} of {self.name}, newer than this formalx reads ({latest}); upgrade formalx"
            )
        known = " ".join(["format version", *self.keys[:version]]).split()
        for key in document:
            if key not in known:
                problem = f"version {version} of {self.name} has no key {shown(key)}"
                if version > 1:
                    raise InputError(problem)
                warnings.warn(f"{problem}, so it is passed over", DataWarning, stacklevel=2)
        return self.reader({key: value for key, value in document.items() if key in known})


def dumps(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def written(number: Fraction) -> int | str:
    """A number as a document holds it, with no loss."""
    return number.numerator if number.denominator == 1 else str(number)


def origin_of(stored: Document) -> Document:
    """What a result cites of a stored model: its SHA-256, as a certificate gives it, and how it was fitted."""
    from formalx.checker import model_digest

    fit = {key: value for key, value in stored.get("fit", {}).items() if key != "counts"}
    return {"model_sha256": model_digest(stored)} | ({"fit": fit} if fit else {})


def origin_of_parts(*parts: object) -> Document:
    """The same for a model that has no file, from what it consists of."""
    import hashlib

    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return {"model_sha256": digest.hexdigest()}
