"""Random features of imported models, for campaigns."""

from __future__ import annotations

import math
from random import Random

from formalx.core.documents import Document

_CUTS = [-2, -1, -0.5, 0, 0.1, 1, 1.5, 3]


def _feature(random: Random, name: str, wide: bool, bounded: bool) -> tuple[Document, str | None]:
    missing = random.choice(["refused", "refused", "accepted"] + ["possible"] * (not wide))
    gap = [None] * (missing != "refused")
    if random.random() < 0.35:
        values = [f"v{k}" for k in range(random.randint(1, 2 if wide else 3))]
        unseen = random.choice(["refused", "accepted"])
        seen = random.choice([*values * 3, *gap, *["new"] * (unseen == "accepted")])
        return {"name": name, "values": values, "unseen": unseen, "missing": missing}, seen
    cuts = sorted(random.sample(_CUTS, random.randint(0, 1) if wide or bounded else random.randint(1, 3)))
    bounds = sorted(random.choices(_CUTS, k=2)) if bounded or random.random() < 0.3 else [None, None]
    feature = {"name": name, "cuts": cuts, "accepts": [-100, 100], "bounds": bounds, "missing": missing}
    return feature, random.choice([*map(str, [*_CUTS, *cuts * 2, 0.3, 7]), *gap])


def random_head(random: Random, width: int, bounded: bool) -> tuple[Document, Document, list[int]]:
    """The keys that all imported models have; an observation; and how many cells each feature has."""
    drawn = [_feature(random, f"f{place}", width > 7, bounded) for place in range(width)]
    classes, features = [f"c{y}" for y in range(random.choice([2, 2, 3, 4]))], [feature for feature, _ in drawn]
    head = {"classes": classes, "ties": random.choice(["first", "first", "last"]), "features": features}
    bounds = {feature["name"]: feature["bounds"] for feature in features if "bounds" in feature}
    roomy = [name for name, (low, high) in bounds.items() if low is None or math.ceil(low) <= high]
    if whole := [name for name in roomy if random.random() < 0.3]:
        head["whole"] = whole
    sizes = [len(feature["cuts" if "cuts" in feature else "values"]) + 2 for feature in features]
    return head, {feature["name"]: seen for feature, seen in drawn}, sizes
