"""Making a failing case small."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from formalx.core.documents import Document
from formalx.core.lazy import imported
from formalx.models.catalogue import CASES


def _without(mapping: Document, key: str) -> Document:
    return {name: value for name, value in mapping.items() if name != key}


def _but(items: list[Any], place: int) -> list[Any]:
    return items[:place] + items[place + 1 :]


def _smaller_models(case: Document) -> Iterator[Document]:
    yield from (_without(case, key) for key in ("fixed", "allowed", "ranges", "reach", "given") if key in case)
    for place in range(len(case.get("over", ()))):
        yield case | {"over": _but(case["over"], place)}
    module = next(kind.module for kind in CASES if kind.format == case["model"]["format"])
    for model, x in imported(f"{module}:smaller")(case["model"], case["at"]):
        yield case | {"model": model, "at": x}


def _smaller_votes(case: Document) -> Iterator[Document]:
    body = case["voting"]
    for rule in body["rules"] if len(body["rules"]) > 1 else ():
        yield case | {"voting": _without(body, "any_of") | {"rules": [rule]}}
    for place, name in enumerate(body["players"]):
        for joins in (0, 1):
            rules = [
                {"weights": _but(rule["weights"], place), "quota": rule["quota"] - joins * rule["weights"][place]}
                for rule in body["rules"]
            ]
            yield _forgetting(case, name) | {"voting": body | {"players": _but(body["players"], place), "rules": rules}}


def _smaller_formulas(case: Document) -> Iterator[Document]:
    for place, name in enumerate(case["variables"]):
        for constant in "01":
            formula = re.sub(rf"\b{name}\b", constant, case["formula"])
            yield _forgetting(case, name) | {"formula": formula, "variables": _but(case["variables"], place)}


def _smaller_graphs(case: Document) -> Iterator[Document]:
    return (case | {"edges": _without(case["edges"], name)} for name in case["edges"])


def _forgetting(case: Document, name: str) -> Document:
    return case | {"at": _without(case["at"], name)} if "at" in case else case


def shrink(case: Document, fails: Callable[[Document], bool]) -> Document:
    """Take away features, classes, players and rules for as long as the case still fails."""
    ways = {"model": _smaller_models, "voting": _smaller_votes, "edges": _smaller_graphs, "formula": _smaller_formulas}
    smaller = next(way for key, way in ways.items() if key in case)
    if case.get("dual") and fails(primal := case | {"dual": False}):
        case = primal
    while (found := next(filter(fails, smaller(case)), None)) is not None:
        case = found
    return case
