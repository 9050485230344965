"""Random additive models for campaigns, rich in ties, near ties and turning points."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from formalx.classifiers.samples import random_head
from formalx.core.documents import Document
from formalx.models.additive.model import FORMAT

_NUMBERS = [0, 0, 1, 1, -1, 2, -2, "1/3", "-2/3", "1/10", "1.000000000000000000001"]


def random_model(random: Random, width: int) -> tuple[Document, Document]:
    """A stored model of so many features, and an observation."""
    head, x, sizes = random_head(random, width, bounded=True)
    terms = []
    for feature, size in zip(head["features"], sizes, strict=True):
        length = random.randint(1, 3) if "cuts" in feature else 1
        lengths = [length] * (size - 1) + [1]
        terms.append([[random.choices(_NUMBERS, k=k) for _ in head["classes"]] for k in lengths])
    return FORMAT.document(head | {"base": random.choices(_NUMBERS, k=len(head["classes"])), "terms": terms}), x


def smaller(model: Document, x: Document) -> Iterator[tuple[Document, Document]]:
    """The same with one feature less."""
    for place, feature in enumerate(model["features"]):
        rest = {key: model[key][:place] + model[key][place + 1 :] for key in ("features", "terms")}
        rest |= {"whole": [name for name in model["whole"] if name != feature["name"]]} if "whole" in model else {}
        yield model | rest, {name: value for name, value in x.items() if name != feature["name"]}
