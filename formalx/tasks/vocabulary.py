"""Features, values and classes in the user's own words, and ranges in plain ones."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from formalx.classifiers.constraints import allowed_in_words, reworded
from formalx.core.exact import shown
from formalx.core.labels import label
from formalx.core.names import listed
from formalx.core.text import joined, visible
from formalx.domains.domain import OTHER, Domain, Mark
from formalx.domains.schema import Schema
from formalx.errors import DataWarning, InputError
from formalx.queries.rules import Allowed

_SIGNS = {"<=": "at most", ">=": "at least", "<": "under", ">": "over"}


def _plain(text: str) -> str:
    """A fitted model's range, such as "< 30" or "[30, 40)", in words."""
    if match := re.fullmatch(r"([<>]=?) (\S+)", text):
        return f"{_SIGNS[match[1]]} {match[2]}"
    return re.sub(r"^\[(\S+), (\S+)\)$", r"from \1 to under \2", visible(text))


class Vocabulary:
    """`names` maps a feature, a class, a value or "feature=value" to what a page calls it.

    A key that is a feature or a class renames no value, so that {"1": "granted"} leaves a category 1 as it is.
    """

    def __init__(self, schema: Schema, names: Mapping[Any, object] | None = None) -> None:
        self._schema, self._features, self._classes = schema, dict[str, str](), dict[str, str]()
        self._values: dict[tuple[str, str], str] = {}
        if names is not None and not hasattr(names, "items"):
            raise InputError(f"names must map features, values and classes to text, not {shown(names)}")
        pairs = sorted(() if names is None else names.items(), key=lambda pair: "=" in label(pair[0]))
        if unused := [label(key) for key, text in pairs if not self._take(key, text)]:
            warnings.warn(f"names has {listed(unused)}, which the model does not", DataWarning, stacklevel=3)
        self._require_distinct("features", map(self.feature, schema.features))
        self._require_distinct("classes", map(self.decision, schema.classes))
        for domain in (domain for domain in schema.domains if self._values):
            self._require_distinct(f"values of {domain.name}", (self.value(domain.name, own) for own in domain.values))

    def _take(self, key: object, text: object) -> bool:
        """Whether the key names anything."""
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"the name for {label(key)} must be some text, not {shown(text)}")
        schema, is_taken = self._schema, False
        for known, own in (schema.features, self._features), (schema.classes, self._classes):
            if (place := known.find(key)) is not None:
                own[known[place]], is_taken = text, True
        feature, _, value = map(str.strip, label(key).partition("="))
        only = schema.features.find(feature)
        domains, meant = (schema.domains, key) if only is None else ([schema.domains[only]], value)
        values = [] if is_taken else [(d.name, d.values[k]) for d in domains if (k := d.values.find(meant)) is not None]
        self._values |= dict.fromkeys(values, text)
        return is_taken or bool(values)

    def _require_distinct(self, what: str, texts: Iterable[str]) -> None:
        seen: set[str] = set()
        for text in texts:
            if text in seen:
                raise InputError(f"names would call two {what} {shown(text)}")
            seen.add(text)

    def feature(self, name: str) -> str:
        return self._features.get(name, name)

    def decision(self, name: str) -> str:
        return self._classes.get(name) or _plain(name)

    def value(self, feature: str, text: str) -> str:
        domain = self._domain(feature)
        if isinstance(text, Mark) or (domain.is_numeric and text == "?"):
            return "missing"
        if text == OTHER and text not in domain.values.names:
            return "an unknown category"
        return self._values.get((feature, text)) or _plain(text)

    def _domain(self, feature: str) -> Domain:
        return self._schema.domains[self._schema.features.index(feature)]

    def domains(self) -> list[Domain]:
        """Those of the model, under the user's names."""
        return [replace(domain, name=self.feature(domain.name)) for domain in self._schema.domains]

    def allowed(self, feature: str, values: Any, verb: str = "may change only to") -> str:
        """One entry of `allowed`, as `as_question` keeps it: a range is a tuple."""
        own = values if isinstance(values, tuple) else [self.value(feature, str(value)) for value in values]
        return allowed_in_words(self.feature(feature), own, verb)

    def formula(self, given: str) -> str:
        def rename(typed: str, value: str) -> tuple[str, str]:
            domain = self._domain(typed)
            spelt = value if (place := domain.values.find(value)) is None else domain.values[place]
            return self._features.get(domain.name, typed), self._values.get((domain.name, spelt), value)

        return reworded(given, rename)

    def range(self, part: Allowed, among: Sequence[str] = ()) -> str:
        """What a rule lets a feature take. If that is most of the labels `among`, it names those that are left out."""
        ways, others = [], [text for text in among if text not in part.values]
        if part.range is not None:
            (low_sign, low), (high_sign, high) = part.printed_ends()
            ways.append(_between(low_sign, low, high_sign, high))
        elif others and len(others) + 2 < len(part.values):
            return f"anything but {joined([self.value(part.name, text) for text in others], 'or')}"
        return joined([*ways, *(self.value(part.name, text) for text in part.values)], "or")


def _between(low_sign: str, low: str, high_sign: str, high: str) -> str:
    if not (low and high):
        return f"{_SIGNS[low_sign or high_sign]} {low or high}" if low or high else "any number"
    if low == high:
        return low
    return f"{'from' if low_sign == '>=' else 'over'} {low} {'to' if high_sign == '<=' else 'to under'} {high}"
