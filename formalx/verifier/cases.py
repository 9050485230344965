"""Random `formalx/case` documents, rich in ties, near ties, zeros, gaps, symmetric players and huge weights."""

from __future__ import annotations

import warnings
from contextlib import suppress
from itertools import combinations, permutations
from random import Random
from typing import Any, cast

from formalx.classifiers.base import Classifier
from formalx.core.documents import Document
from formalx.core.lazy import imported
from formalx.domains.boxes import GAP
from formalx.errors import DataWarning, Inapplicable
from formalx.formats import case
from formalx.formats.case import read_stored
from formalx.models.boolean import voting
from formalx.models.catalogue import CASES

_WIDEST, _WIDE_SHARE = 16, 0.1
"""The most players, and the share of cases that have more than seven. Those take far longer."""
_GRAPH_EVERY = 25


def _claims(model: Classifier, x: Document) -> list[list[Document]]:
    """The claims that are true at x, by kind."""
    beats = [pair for pair in permutations(model.classes, 2) if model.dominates(x, *pair)]
    rivals = {y: [rival for winner, rival in beats if winner == y] for y in model.classes}
    return [
        [{}],
        [{"prefer": y, "over": [rival]} for y, rival in beats],
        [{"prefer": y, "over": over} for y, over in rivals.items() if len(over) > 1],
        [{"undecided": [a, b]} for a, b in combinations(model.classes, 2) if b not in rivals[a] and a not in rivals[b]],
    ]


def _classifier(random: Random, wide: bool) -> Document:
    (kind,) = random.choices(CASES, [kind.share for kind in CASES])
    width = random.randint(8, _WIDEST) if wide else random.randint(1, 6)
    document, x = imported(f"{kind.module}:random_model")(random, width)
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # bounds are loose on purpose
        model = cast(Classifier, read_stored(document, "the model", kind.format))
    kinds = [claims for claims in _claims(model, x) if claims]
    claim, others = random.choice(random.choice(kinds)), [y for y in model.classes if model.predict(x) != {y}]
    if others and random.random() < 0.2:
        claim = {"why_not": random.choice(others)}
    known = _knowledge(random, model, x) if not wide and random.random() < 0.3 else {}
    return {"model": document, "at": x, **claim, **known}


def _knowledge(random: Random, model: Classifier, x: Document) -> Document:
    """Something fixed, allowed or given, that the observation satisfies."""
    columns = {d.name: d for d, code in zip(model.domains, model.schema.point(x), strict=True) if code != GAP}
    if not columns:
        return {}

    def atom(name: str) -> str:
        if columns[name].is_numeric:
            return f'"{name}" {random.choice(["<", "<=", ">", ">=", "=", "!="])} {random.randint(-8, 8) / 4}'
        return f'"{name}" {random.choice(["=", "!="])} "{random.choice(columns[name].labels())}"'

    name, low = random.choice([*columns]), random.randint(-8, 8) / 4
    known: Document = {"fixed": [name for name in columns if random.random() < 0.2]}
    if random.random() < 0.5 and columns[name].is_numeric:
        ends = random.choice([(low, None), (None, low), (low, low), (low, low + 1.25), (low, low + 9)])
        with suppress(Inapplicable):  # an open end can leave no number
            model.why(x, allowed={name: ends})
            known["reach"] = {name: [*ends]}
    elif random.random() < 0.5 and not columns[name].is_numeric:
        known["allowed"] = {name: [value for value in columns[name].labels() if random.random() < 0.5]}
    if random.random() < 0.6:
        text = f" {random.choice(['|', '->', '^', '&'])} ".join(
            map(atom, random.choices([*columns], k=random.randint(1, 3)))
        )
        try:
            model.why(x, given=text)
        except Inapplicable:
            text = f"~({text})"
        known["given"] = text
    return known


def _voting(random: Random, players: list[str]) -> Document:
    rules = []
    for _ in range(random.choice([1, 1, 2, 3])):
        unit = random.choice([1, 1, 2**29, 10**9, 10**25])
        weights = [random.randint(0, 4) * unit + (unit > 1) * random.randint(0, 2) for _ in players]
        rules.append(
            {"weights": weights, "quota": sum(w for w in weights if random.random() < 0.6) + random.randint(-1, 1)}
        )
    body: Document = voting.FORMAT.document({"players": players, "rules": rules})
    if len(rules) > 1 and random.random() < 0.6:
        body["any_of"] = [random.sample(range(len(rules)), random.randint(1, 2)) for _ in range(2)]
    return {"voting": body}


def _formula(random: Random, names: list[str], depth: int, monotone: bool) -> str:
    if not depth or random.random() < 0.1:
        return random.choice(names * 10 + ["0", "1"])
    parts = [_formula(random, names, depth - 1, monotone) for _ in range(random.randint(2, 3))]
    operator = random.choice(["&", "|", "atleast"] + ([] if monotone else ["^", "->", "~", "& ~"]))
    if operator == "atleast":
        return f"atleast({random.randint(1, len(parts))}, {', '.join(parts)})"
    return f"~({parts[0]})" if operator == "~" else f"({f' {operator} '.join(parts)})"


def random_case(seed: int, number: int) -> Document:
    """Case `number` of the campaign with this seed. It does not depend on the cases before it."""
    random = Random(f"{seed}/{number}")
    body: dict[str, Any]
    wide = random.random() < _WIDE_SHARE
    if number % _GRAPH_EVERY == _GRAPH_EVERY - 1:
        edges = {f"e{k}": random.choices("stuvwx", k=2) for k in range(random.randint(1, 12))}
        body = {"edges": edges, "directed": random.random() < 0.5}
    elif (kind := random.random()) < 0.6:
        body = _classifier(random, wide)
    else:
        width = random.randint(8, _WIDEST) if wide else random.randint(1, 7 if kind < 0.8 else 5)
        names = [f"p{player}" for player in range(width)]
        if kind < 0.8:
            body = _voting(random, names)
        else:
            body = {
                "formula": _formula(random, names, random.randint(1, 3) + wide, random.random() < 0.4),
                "variables": names,
            }
        if random.random() < 0.3:
            body["at"] = {name: random.random() < 0.5 for name in names}
    return case.FORMAT.document(body | {"dual": random.random() < 0.3})
