"""Random cases as documents, rich in ties, near ties, zeros, gaps, symmetric players and huge weights."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, permutations
from random import Random
from typing import cast

from formalx.classifiers.base import Classifier
from formalx.core.documents import Document
from formalx.core.lazy import imported
from formalx.core.names import Names
from formalx.domains.boxes import GAP
from formalx.errors import DataWarning, Inapplicable
from formalx.formats import case
from formalx.formats.case import read_stored
from formalx.games import game_file
from formalx.games.masks import mask_of
from formalx.games.players import Players
from formalx.games.terms import Terms
from formalx.models.boolean import voting
from formalx.models.catalogue import CASES

_WIDEST, _WIDE_SHARE = 16, 0.1
"""The most players, and the share of cases that have more than seven. Those take far longer."""
_ROUND, _POLYNOMIAL_AT, _GRAPH_AT = 25, 22, 24
"""In each round of cases, one is a polynomial and one a graph."""

_CREDAL = ("pair", "contrast", "rivals", "prediction", "undecided", "why_not", "reversal")
_MODELS = {"network": "formalx/network", "additive": "formalx/additive", "trees": "formalx/trees"}
KINDS = Names([*_CREDAL, *_MODELS, "vote", "formula", "graph", "polynomial"], "kind of case")


def _claims(model: Classifier, x: Document) -> dict[str, list[Document]]:
    """The claims that are true at x, by kind."""
    pairs, alone = [*permutations(model.classes, 2)], model.predict(x)
    beats = [pair for pair in pairs if model.dominates(x, *pair)]
    rivals = {y: [rival for winner, rival in beats if winner == y] for y in model.classes}
    return {
        "prediction": [{}],
        "pair": [{"prefer": y, "over": [rival]} for y, rival in beats],
        "rivals": [{"prefer": y, "over": over} for y, over in rivals.items() if len(over) > 1],
        "undecided": [
            {"undecided": [a, b]} for a, b in combinations(model.classes, 2) if not {(a, b), (b, a)} & {*beats}
        ],
        "why_not": [{"why_not": y} for y in model.classes if alone != {y}],
        "reversal": [{"why_not": y, "against": rival} for y, rival in pairs if (y, rival) not in beats],
    }


def _classifier(random: Random, wide: bool, only: str | None) -> Document:
    """`only` is a kind of claim about a naive credal model, or a kind of model. Then the claim has no constraints."""
    stored = _MODELS.get(only or "", "formalx/ncc")
    kinds = [kind for kind in CASES if only is None or kind.format == stored]
    (kind,) = random.choices(kinds, [kind.share for kind in kinds])
    width = random.randint(8, _WIDEST) if wide else random.randint(1, 6)
    document, x = imported(f"{kind.module}:random_model")(random, width)
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # bounds are loose on purpose
        model = cast(Classifier, read_stored(document, "the model", kind.format))
    wanted = "prediction" if only in _MODELS else "pair" if only == "contrast" else only
    if not (claims := [own for name, own in _claims(model, x).items() if own and wanted in (None, name)]):
        return _classifier(random, wide, only)
    known = _knowledge(random, model, x) if not (wide or only) and random.random() < 0.3 else {}
    return {"model": document, "at": x, **random.choice(random.choice(claims)), **known}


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


def _graph(random: Random) -> Document:
    edges = {f"e{k}": random.choices("stuvwx", k=2) for k in range(random.randint(1, 12))}
    return {"edges": edges, "directed": random.random() < 0.5}


def _function(random: Random, wide: bool, is_vote: bool, is_plain: bool) -> Document:
    """A plain one is monotone, and is not asked about at a point."""
    names = [f"p{k}" for k in range(random.randint(8, _WIDEST) if wide else random.randint(1, 7 if is_vote else 5))]
    if is_vote:
        body = _voting(random, names)
    else:
        text = _formula(random, names, random.randint(1, 3) + wide, is_plain or random.random() < 0.4)
        body = {"formula": text, "variables": names}
    is_asked = not is_plain and random.random() < 0.3
    return body | ({"at": {name: random.random() < 0.5 for name in names}} if is_asked else {})


def _polynomial(random: Random, wide: bool) -> Document:
    """A `formalx/game` of terms. The first is a constant that no others cancel, so it is never a game of 0s and 1s."""
    names = [f"p{k}" for k in range(random.randint(8, _WIDEST) if wide else random.randint(1, 7))]
    unit, products = random.choice([1, 1, 2**53, 10**25]), {(0, 0): Fraction(1, 7)}
    for _ in range(random.randint(1, random.choice([2, 10]) * len(names))):
        some = random.sample(range(len(names)), random.randint(1, min(len(names), 5)))
        lacked = mask_of(player for player in some if random.random() < 0.2)
        products[mask_of(some) ^ lacked, lacked] = Fraction(random.randint(-2, 2) * unit + random.randint(-1, 1), 6)
    return game_file.document_of(Players(names), Terms.of(products))


def _any_kind(number: int, way: float, with_polynomials: bool) -> str | None:
    """None stands for any classifier."""
    if number % _ROUND == _GRAPH_AT:
        return "graph"
    if number % _ROUND == _POLYNOMIAL_AT and with_polynomials:
        return "polynomial"
    return None if way < 0.6 else "vote" if way < 0.8 else "formula"


def random_case(seed: int, number: int, kinds: Sequence[str] = (), with_polynomials: bool = True) -> Document:
    """Case `number` of the campaign with this seed. It does not depend on the cases before it.

    With some `KINDS`, the cases go through those in turn. With none, they are of every kind, and may be duals.
    """
    random = Random(f"{seed}/{number}")
    wide, way = random.random() < _WIDE_SHARE, random.random()
    kind = kinds[(number - 1) % len(kinds)] if kinds else _any_kind(number, way, with_polynomials)
    if kind == "polynomial":
        return _polynomial(random, wide)
    if kind == "graph":
        body = _graph(random)
    elif kind in ("vote", "formula"):
        body = _function(random, wide, is_vote=kind == "vote", is_plain=bool(kinds))
    else:
        body = _classifier(random, wide, kind)
    return case.FORMAT.document(body | {"dual": kind == "contrast" if kinds else random.random() < 0.3})
