"""Paths and small builders that tests and benchmarks share."""

import csv
import json
import random
import sys
from fractions import Fraction
from pathlib import Path

from formalx.models.credal.model import read_model

ROOT = Path(__file__).resolve().parents[1]
INSTANCES = ROOT / "instances"
ANIMALS = INSTANCES / "animals.csv"
SHARED = ROOT.parent / "shared" / "data"
FORMALX = [sys.executable, "-m", "formalx"]

X = {"ears": "long", "tail": "short", "hair": "long"}
TALK = {"s": 2, "epsilon": 0.05}
TABLE = [ANIMALS, "--target", "animal", "-s", 2, "--epsilon", 0.05]
AT = [*TABLE, "--at", "ears=long,tail=short,hair=long"]
SOLVERS = ["sat", "milp", "scip"]

# Published numbers of minimal cut sets of the Aralia fault trees.
CUT_SETS = {
    "chinese": 392,
    "baobab1": 46_188,
    "baobab2": 4_805,
    "das9201": 14_217,
    "das9209": 82_000_000_000,
    "edf9201": 579_720,
    "edf9203": 20_807_446,
    "isp9602": 5_197_647,
}


def sets(*words):
    """sets("a b", "c") is {{a, b}, {c}}."""
    return {frozenset(word.split()) for word in words}


def document(prior, features):
    body = {"format": "formalx/ncc", "version": 1, "prior": prior, "features": features}
    return json.loads(json.dumps(body, default=str))


def model_of(prior, features):
    return read_model(document(prior, features))


def ratio_document(gains, need):
    """Two precise classes, a and b. With every feature at "on", a coalition forces a over b exactly when its
    gains multiply to `need` or more."""
    features, odds = {}, 1 / Fraction(need)
    for place, gain in enumerate(gains):
        on = Fraction(gain) / (1 + gain)
        features[f"f{place}"] = {"on": {"a": on, "b": Fraction(1, 2)}, "off": {"a": 1 - on, "b": Fraction(1, 2)}}
        odds /= 2 * (1 - on)
    return document({"a": odds / (1 + odds), "b": 1 / (1 + odds)}, features)


def ratio_game(gains, need):
    model = read_model(ratio_document(gains, need))
    return model.why(dict.fromkeys(model.features, "on"), "a", over="b")


def wide_model(width, seed=0):
    """An imprecise two-class model, and an observation at which a dominates b with many primes."""
    generator, features = random.Random(seed), {}
    for place in range(width):
        a, b = Fraction(generator.randint(550, 900), 1000), Fraction(generator.randint(100, 450), 1000)
        step = Fraction(1, 1000)
        features[f"f{place}"] = {
            "on": {"a": [a, a + step], "b": [b, b + step]},
            "off": {"a": [1 - a - step, 1 - a], "b": [1 - b - step, 1 - b]},
        }
    return model_of({"a": [0.4, 0.6], "b": [0.4, 0.6]}, features), dict.fromkeys(features, "on")


def data_row(path, number=1):
    """A data row of a CSV file, counted from 1, without its class."""
    with open(path, newline="", encoding="utf-8") as file:
        row = list(csv.DictReader(file))[number - 1]
    return {name: value for name, value in row.items() if name != "class"}
