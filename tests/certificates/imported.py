"""Stored ensembles and additive models, read by their definitions in the machine's own floats."""

import math
from fractions import Fraction

import numpy as np

from formalx.models.additive import cases as additive
from formalx.models.trees import cases as trees

FORMATS = ("formalx/trees", "formalx/additive")


def _cell(feature, value):
    if "values" in feature:
        return [*feature["values"], "(other)", "?"].index(value)
    return len(feature["cuts"]) + 1 if value == "?" else sum(float(value) > cut for cut in feature["cuts"])


def span(model, feature, seen, allowed):
    """The ends of a number's range, and whether it is whole."""
    observed = [] if seen == "?" else [float(seen)]
    low, high = (
        limit if end is None else end for limit, end in zip(feature["accepts"], feature["bounds"], strict=True)
    )
    low, high = min([low, *observed]), max([high, *observed])
    if allowed is not None:
        low, high = map(float, allowed.get("range", (1, 0)))
    return max(low, feature["accepts"][0]), min(high, feature["accepts"][1]), feature["name"] in model.get("whole", ())


def _numbers(model, place, seen, allowed, marks):
    """Both sides of every cut and mark, the ends, and the numbers around every turning point."""
    feature = model["features"][place]
    (low, high, whole), marks = span(model, feature, seen, allowed), [*feature["cuts"], *marks]
    for row in model["terms"][place] if "terms" in model else ():
        terms = [[*map(Fraction, polynomial), 0, 0, 0] for polynomial in row]
        marks += [float((b[1] - a[1]) / (a[2] - b[2]) / 2) for a in terms for b in terms if a[2] > b[2]]
    near = [math.nextafter(mark, side) for mark in marks for side in (mark, math.inf, -math.inf)]
    if whole and "terms" in model and high - low < 20:
        near += range(math.floor(low), math.ceil(high))
    numbers = {way(n) for n in (low, high, *near) for way in ((math.floor, math.ceil) if whole else (float,))}
    return [repr(float(n)) for n in sorted(numbers) if low <= n <= high]


def domains(model, at, allowed=None, marks=None):
    """Values that decide every claim, and every comparison of a feature with its `marks`."""
    found = {}
    for place, feature in enumerate(model["features"]):
        seen, own, marked = at[name := feature["name"]], (allowed or {}).get(name), (marks or {}).get(name, ())
        values = own["values"] if own else [*feature.get("values", ()), *["?"] * (feature["missing"] == "possible")]
        values = [*values, *(_numbers(model, place, seen, own, marked) if "cuts" in feature else ())]
        if "trees" in model and not marked:  # one number of each cell will do
            values = [*{_cell(feature, value): value for value in values}.values()]
        found[name] = [*dict.fromkeys([seen, *values])]
    return found


def _scores(model, z):
    values = [z[feature["name"]] for feature in model["features"]]
    cells = [*map(_cell, model["features"], values)]
    if "terms" in model:
        scores = [*map(Fraction, model["base"])]
        for table, cell, value in zip(model["terms"], cells, values, strict=True):
            for y, polynomial in enumerate(table[cell]):
                scores[y] += sum(
                    Fraction(c) * (Fraction(float(value)) ** k if k else 1) for k, c in enumerate(polynomial)
                )
        return scores
    kind = np.float32 if model["precision"] == "single" else np.float64
    scores = [*map(kind, model["base"])]
    for tree in model["trees"]:
        node = tree["nodes"][0]
        while isinstance(node[-1], list):
            feature, left, right, edges = node
            inside = any(start <= cells[feature] < stop for start, stop in zip(edges[::2], edges[1::2], strict=True))
            node = tree["nodes"][left if inside else right]
        for y, leaf in enumerate(node, tree["class"]):
            scores[y] += kind(leaf)
    return [score / kind(model["divisor"]) for score in scores]


def winner(model, z, among=None):
    scores = {y: s for y, s in zip(model["classes"], _scores(model, z), strict=True) if among is None or y in among}
    if model.get("softmax"):
        kind, best = type(next(iter(scores.values()))), max(scores.values())
        powers = {y: kind(math.exp(score - best)) for y, score in scores.items()}
        total = kind(np.cumsum([*map(float, powers.values())])[-1])
        scores = {y: power / total for y, power in powers.items()}
    return [y for y in scores if scores[y] == max(scores.values())][0 if model["ties"] == "first" else -1]


def holds(model, claim, z):
    if claim["kind"] == "dominates":
        return all(winner(model, z, {claim["winner"], rival}) == claim["winner"] for rival in claim["over"])
    return claim["kind"] != "undecided" and (claim["classes"] == [winner(model, z)]) == (claim["kind"] == "prediction")


def random_allowed(rng, feature):
    gap = ["?"] * (feature["missing"] != "refused" and rng.random() < 0.3)
    if "values" in feature:
        return {"values": [value for value in feature["values"] if rng.random() < 0.6] + gap}
    low = rng.randint(-16, 16) / 4
    if rng.random() < 0.7:
        return {"values": [], "range": [repr(low), repr(low + rng.choice([0, 0.5, 1.25, 6]))]}
    return {"values": [repr(low), *gap]}


def statement(rng, most=4):
    kind = rng.choice([trees, trees, additive])
    model, x = kind.random_model(rng, rng.randint(1, most if kind is trees else min(most, 2)))
    at = {name: {None: "?", "new": "(other)"}.get(value, value) for name, value in x.items()}
    claim = {"kind": "prediction", "classes": [winner(model, at)]}
    if rng.random() < 0.4 and winner(model, at, pair := rng.sample(model["classes"], 2)) == pair[0]:
        claim = {"kind": "dominates", "winner": pair[0], "over": pair[1:]}
    elif rng.random() < 0.4:
        if "terms" in model:
            numbers = [feature for feature in model["features"] if "cuts" in feature]
            model |= {"version": 3, "whole": [feature["name"] for feature in numbers]}
            for feature in numbers:
                feature["bounds"] = [feature["bounds"][0] - 1, feature["bounds"][1] + 1]
        claim = {"kind": "not", "classes": [rng.choice([y for y in model["classes"] if [y] != claim["classes"]])]}
    if rng.random() < 0.4:
        claim["allowed"] = {(feature := rng.choice(model["features"]))["name"]: random_allowed(rng, feature)}
    return {"model": model, "at": at, "claim": claim | ({"contrastive": True} if rng.random() < 0.35 else {})}


def mutate(rng, model, claim):
    feature, way = rng.choice(model["features"]), rng.randrange(7)
    if way == 5 and "cuts" in feature and (claim["kind"] != "not" or "trees" in model):
        model |= {"version": 3, "whole": sorted({*model.get("whole", ())} ^ {feature["name"]})}
    elif way >= 5:
        claim["allowed"] = {} if rng.random() < 0.3 else {feature["name"]: random_allowed(rng, feature)}
    elif way == 0:
        model["ties"] = "last" if model["ties"] == "first" else "first"
    elif way == 1:
        feature |= {"missing": "possible"} | ({"bounds": [-3, 4]} if "bounds" in feature else {})
    elif "terms" in model:
        polynomial = rng.choice(rng.choice(rng.choice(model["terms"])))
        k, change = rng.randrange(len(polynomial)), Fraction(rng.choice([-1, 1]), rng.choice([1, 3, 10**30]))
        polynomial[k] = str(Fraction(polynomial[k]) + change)
    elif way == 2:
        model["softmax"] ^= True
    elif isinstance((node := rng.choice(rng.choice(model["trees"])["nodes"]))[-1], list):
        node[1:3] = node[2], node[1]
    else:
        kind = np.float32 if model["precision"] == "single" else np.float64
        old = kind(node[k := rng.randrange(len(node))])
        node[k] = float(rng.choice([old + 1, old - 1, np.nextafter(old, kind(9)), np.nextafter(old, kind(-9))]))
