"""Random naive credal classifiers for campaigns, rich in ties, near ties, zeros, gaps and symmetric features."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

from formalx.core.documents import Document
from formalx.models.credal import model as ncc
from formalx.models.credal.counts import Caution

_NONE, _NEAR = Fraction(0), Fraction(1, 10**15)
_WIDTHS = (_NONE, _NONE, _NEAR, *(Fraction(1, n) for n in (50, 20, 20, 3)))
"""The widest gives bounds that no distribution reaches."""


def random_law(random: Random, size: int, zeros: bool, precise: bool) -> list[list[str]]:
    weights = [random.choice([0, 0, 1, 1, 2, 4] if zeros else [1, 1, 2, 2, 3, 4, 8, 17]) for _ in range(size)]
    weights[random.randrange(size)] += not any(weights)
    intervals = []
    for point in (Fraction(weight, sum(weights)) for weight in weights):
        down, up = (_NONE, _NONE) if precise else random.choices(_WIDTHS, k=2)
        intervals.append([str(max(0, point - down) if zeros else point * (1 - down)), str(min(1, point + up))])
    return intervals


def _model(random: Random, width: int) -> Document:
    wide = width > 7
    classes = [f"c{y}" for y in range(random.choice([2, 3, 5, 8, 12] if wide else [2, 2, 3, 3, 4, 4, 9]))]
    zeros, precision = random.random() < 0.3, random.choice([0, 0, 0.5, 1])
    features: Document = {}
    for feature in range(width):
        if features and random.random() < 0.25:
            features[f"f{feature}"] = random.choice([*features.values()])
            continue
        size = random.choice([1, 2, 2, 2, 2, 3, 3])
        rows = {y: random_law(random, size, zeros, random.random() < precision) for y in classes}
        features[f"f{feature}"] = {f"v{value}": {y: rows[y][value] for y in classes} for value in range(size)}
    prior = random_law(random, len(classes), zeros and random.random() < 0.3, random.random() < precision)
    return ncc.FORMAT.document({"prior": dict(zip(classes, prior, strict=True)), "features": features})


def _plant_tie(random: Random, document: Document, x: dict[str, str]) -> None:
    """Choose the prior so that two classes tie, or nearly, at the worst completion of some coalition."""
    model = ncc.read_model(document)
    y, rival = random.sample(model.classes, 2)
    pairs = []
    for feature, seen in x.items():
        values = [seen] if random.random() < 0.6 else model.values(feature)
        options = [(model.likelihood(feature, v, y).lower, model.likelihood(feature, v, rival).upper) for v in values]
        pairs.append(min(options, key=lambda pair: pair[0] / pair[1] if pair[1] else math.inf))
    lower, upper = (math.prod((pair[side] for pair in pairs), start=Fraction(1)) for side in (0, 1))
    if lower and upper:
        weights = {name: min(lower, upper) / random.randint(1, 9) for name in model.classes}
        weights |= {y: upper, rival: lower * (1 + random.choice([_NONE, _NONE, _NEAR, -_NEAR]))}
        prior = {name: [weight / sum(weights.values())] * 2 for name, weight in weights.items()}
        width = prior[rival][0] * random.choice([_NONE, Fraction(1, 10)])
        prior[y][1] += width
        prior[rival][0] -= width
        document["prior"] = {name: [*map(str, bounds)] for name, bounds in prior.items()}


def _refitted(random: Random, document: Document) -> Document:
    """A model of the same shape, fitted to small random counts. Only such a model has a critical s."""
    regulariser: Document = dict([random.choice([("smoothing", "1"), ("smoothing", "0"), ("epsilon", "1/20")])])
    caution, classes = Caution.of(random.choice(["1/4", 1, 2]), **regulariser), [*document["prior"]]

    def drawn(names: Sequence[str]) -> tuple[Document, Document]:
        counts = [random.choice([0, 1, 2, 4, 9, 20, 40]) for _ in names]
        laws = ([*map(str, bounds)] for bounds in caution.intervals([*map(Fraction, counts)]))
        return dict(zip(names, counts, strict=True)), dict(zip(names, laws, strict=True))

    (sizes, prior), counts, features = drawn(classes), {}, {}
    for name, table in document["features"].items():
        rows = {y: drawn([*table]) for y in classes}
        counts[name], features[name] = ({v: {y: rows[y][k][v] for y in classes} for v in table} for k in (0, 1))
    fit = caution.settings() | {"counts": {"prior": sizes, "features": counts}}
    return ncc.FORMAT.document({"prior": prior, "features": features, "fit": fit})


def random_model(random: Random, width: int) -> tuple[Document, Document]:
    """A stored model of so many features, and an observation."""
    document = _model(random, width)
    x = {name: random.choice([*values]) for name, values in document["features"].items() if random.random() < 0.9}
    if (way := random.random()) > 0.75:
        return _refitted(random, document), x
    if way < 0.55:
        _plant_tie(random, document, x)
    return document, x


def _without(mapping: Document, key: str) -> Document:
    return {name: value for name, value in mapping.items() if name != key}


def smaller(model: Document, x: Document) -> Iterator[tuple[Document, Document]]:
    """The same with one feature or one class less."""
    for name in model["features"]:
        less = model | {"features": _without(model["features"], name)}
        if fit := model.get("fit"):
            less["fit"] = fit | {"counts": fit["counts"] | {"features": _without(fit["counts"]["features"], name)}}
        yield less, _without(x, name)
    model = _without(model, "fit")
    for y in model["prior"]:
        # The others' upper bounds must make up for the class that goes.
        prior = {name: [bounds[0], 1] for name, bounds in _without(model["prior"], y).items()}
        tables = {f: {v: _without(cells, y) for v, cells in table.items()} for f, table in model["features"].items()}
        yield model | {"prior": prior, "features": tables}, x
