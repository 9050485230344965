"""Random ensembles for campaigns, rich in tied votes and in sums that only rounding decides."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import Any

from formalx.classifiers.samples import random_head
from formalx.core import doubles
from formalx.core.documents import Document
from formalx.games.masks import members
from formalx.models.trees.model import FORMAT

_LEAVES: list[list[float]] = [
    [0, 1],
    [0, 0.5, 1, 1 / 3, 2 / 3],
    [0.1, 0.2, 0.3, -0.1, -0.3],
    [0.25, 0.25 + 3e-8, -0.25, 1e-17, 2e-8],
]


def _nodes(random: Random, sizes: list[int], leaves: list[float], width: int) -> list[Any]:
    nodes: list[Any] = []
    depths = [random.randint(1, 3)]
    for depth in depths:
        if depth and random.random() < 0.9:
            feature = random.randrange(len(sizes))
            cells = random.randrange(1 << sizes[feature])
            nodes.append([feature, len(depths), len(depths) + 1, members(cells ^ cells << 1)])
            depths += [depth - 1] * 2
        else:
            nodes.append(random.choices(leaves, k=width))
    return nodes


def random_model(random: Random, width: int) -> tuple[Document, Document]:
    """A stored model of so many features, and an observation."""
    head, x, sizes = random_head(random, width, bounded=False)
    single, count = random.random() < 0.4, len(head["classes"])
    leaves = [doubles.single(leaf) if single else float(leaf) for leaf in random.choice(_LEAVES)]
    trees = []
    for _ in range(random.randint(1, 2 + width)):
        first = random.choice([None, random.randrange(count)])
        trees.append({"class": first or 0, "nodes": _nodes(random, sizes, leaves, count if first is None else 1)})
    scoring = {
        "base": random.choices([0.0, 0.0, *leaves], k=count),
        "precision": "single" if single else "double",
        "divisor": 1.0 if single else random.choice([1.0, 3.0, 0.7]),
        "softmax": random.random() < 0.3,
    }
    return FORMAT.document(head | scoring | {"trees": trees}), x


def smaller(model: Document, x: Document) -> Iterator[tuple[Document, Document]]:
    """The same with one tree less."""
    for place in range(len(trees := model["trees"])):
        yield model | {"trees": trees[:place] + trees[place + 1 :]}, x
