"""Random networks for campaigns, rich in zeros, ties and open features."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from random import Random

from formalx.core.documents import Document
from formalx.models.credal.cases import random_law
from formalx.models.networks.model import FORMAT


def random_model(random: Random, width: int) -> tuple[Document, Document]:
    """A stored model of so many features, and an observation."""
    names, zeros, precision = [f"f{k}" for k in range(width)], random.random() < 0.4, random.choice([0, 0.5, 1, 1])
    names.insert(random.choice([0, 0, random.randint(0, min(width, 3))]), "y")
    variables: Document = {}
    for place, name in enumerate(names):
        size = random.choice([2, 2, 3, 4] if name == "y" else [2] if width > 7 else [1, 2, 2, 2, 3])
        parents = {*random.sample(names[:place], min(place, random.choice([0, 1, 1, 2 - (width > 7)])))}
        parents |= {"y"} if "y" in variables and random.random() < 0.7 else set()
        laws = [random_law(random, size, zeros, random.random() < precision) for _ in range(random.choice([2, 9]))]
        settings = product(*(variables[parent]["values"] for parent in sorted(parents)))
        table = [{"given": [*given], "p": random.choice(laws)} for given in settings]
        variables[name] = {"values": [f"v{k}" for k in range(size)], "parents": sorted(parents), "table": table}
    seen = random.choice([0.6, 0.85, 1])
    x = {name: random.choice(v["values"]) for name, v in variables.items() if name != "y" and random.random() < seen}
    return FORMAT.document({"target": "y", "variables": variables}), x


def smaller(model: Document, x: Document) -> Iterator[tuple[Document, Document]]:
    """The same without a feature that has no child, or with one feature less observed."""
    variables = model["variables"]
    for name in variables:
        rest = {key: value for key, value in x.items() if key != name}
        if name != model["target"] and all(name not in v.get("parents", ()) for v in variables.values()):
            yield model | {"variables": {key: value for key, value in variables.items() if key != name}}, rest
        elif name in x:
            yield model, rest
