"""The box search on ensembles that are deep enough to need its bound and its branching, against every point."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import formalx as fx
from formalx.core.clock import Clock
from formalx.engines.algorithms import hitting_kernel
from formalx.formats.case import read_stored
from tests import definitions

VALUES = {"a": [*range(6), None], "b": range(5), "c": "pqrst", "d": [*range(3), None], "e": "uvw", "f": range(4)}
POINTS = np.array([*product(*(range(len(values)) for values in VALUES.values()))])


def feature(name, values):
    if isinstance(values, str):
        return {"name": name, "values": [*values], "unseen": "refused", "missing": "refused"}
    cuts = [value + 0.5 for value in values if value is not None][:-1]
    missing = "possible" if None in values else "refused"
    return {"name": name, "cuts": cuts, "accepts": [None, None], "bounds": [None, None], "missing": missing}


def tree(rng, leaves, classes):
    """Its nodes, and its leaf at every point. A split is a threshold that sends a gap either way, or any set."""
    nodes, waiting, scores = [], [(0, np.arange(len(POINTS)))], np.zeros((len(POINTS), classes))
    for depth, rows in waiting:
        if depth == 5 or rng.random() < 0.1:
            nodes.append(rng.choices(leaves, k=classes))
            scores[rows] = nodes[-1]
            continue
        place, values = rng.choice([*enumerate(VALUES.values())])
        left = [rng.random() < 0.5 for _ in values]
        if not isinstance(values, str) and rng.random() < 0.8:
            cut = rng.randrange(len(values))
            left = [own if value is None else value < cut for own, value in zip(left, values, strict=True)]
        edges = np.flatnonzero(np.diff([False, *left, False])).tolist()
        nodes.append([place, len(waiting), len(waiting) + 1, edges])
        goes_left = np.array(left)[POINTS[rows, place]]
        waiting += [(depth + 1, rows[goes_left]), (depth + 1, rows[~goes_left])]
    return {"class": 0, "nodes": nodes}, scores


def ensemble(seed):
    """A model, and the class at every point, by adding doubles in the order of the trees."""
    rng = random.Random(seed)
    classes, leaves = rng.choice([2, 2, 3]), rng.choice([[0, 1], [0, 0.1, 0.2, 0.3], [rng.random() for _ in range(50)]])
    trees, scores = zip(*(tree(rng, leaves, classes) for _ in range(rng.choice([8, 30]))), strict=True)
    base = [rng.choice([1, 3, 5]) * max(leaves), 0, 0][:classes]
    document = {"format": "formalx/trees", "classes": [*"xyz"][:classes], "ties": "first", "base": base, "divisor": 1}
    document |= {"features": [*map(feature, VALUES, VALUES.values())], "precision": "double", "softmax": False}
    return read_stored(document | {"trees": [*trees]}, "the model", ""), sum(scores, np.array(base)).argmax(axis=1)


def true_primes(labels, row):
    """The contrasts are the least sets in which a point of another class differs from this one."""
    differences = np.unique(POINTS[labels != labels[row]] != POINTS[row], axis=0)
    return definitions.blockers([*VALUES], [frozenset(np.array([*VALUES])[own].tolist()) for own in differences])


def claim_at(model, row):
    return model.why({name: values[k] for (name, values), k in zip(VALUES.items(), POINTS[row], strict=True)})


@pytest.mark.parametrize(("budget", "contrasts"), [(0, 0), (10**6, 2), (10**6, 1000)])
def test_every_answer_is_that_of_the_points(budget, contrasts, monkeypatch):
    """With no budget, the kernel pauses at every node. After so many contrasts the compiled start of a search hands
    over to the general one, which uses inequalities."""
    monkeypatch.setattr("formalx.oracles.boxes.search._BUDGET", budget)
    monkeypatch.setattr(hitting_kernel, "PLAIN_CONTRASTS", contrasts)
    for seed in range(20):
        model, labels = ensemble(seed)
        for row in random.Random(seed).sample(range(len(POINTS)), 3):
            game, primes = claim_at(model, row), true_primes(labels, row)
            assert {*fx.primes(game, engine="boxes")} == primes, seed
            assert {*fx.primes(game.dual(), engine="boxes")} == definitions.blockers([*VALUES], primes), seed
            assert len(fx.smallest(game, engine="boxes")) == min(map(len, primes)), seed
            assert fx.null_players(game) == fx.null_players(game.dual()) == {*VALUES}.difference(*primes), seed
            for mask in range(64):
                assert game.wins_mask(mask, Clock()) == any(prime <= game.coalition(mask) for prime in primes), seed


@pytest.mark.parametrize("nodes", [1, 200])
def test_inequalities_lose_no_smallest_prime(nodes, monkeypatch):
    monkeypatch.setattr(hitting_kernel, "PLAIN_CONTRASTS", 0)
    monkeypatch.setattr(hitting_kernel, "_NODES", nodes)
    x, y = make_classification(400, 11, n_informative=8, random_state=nodes)
    forest, every = RandomForestClassifier(20, max_depth=5, random_state=0).fit(x > 0, y), np.indices([2] * 11)
    points = every.reshape(11, -1).T.astype(bool)
    model, labels, bits = fx.from_sklearn(forest, points), forest.predict(points), 1 << np.arange(11)
    sets = np.arange(2**11)
    for row in range(0, len(points), 41):
        changes = (points[labels != labels[row]] != points[row]) @ bits
        winners = sets[(sets[:, None] & changes).all(axis=1)]
        for without, allowed in ([], winners), (["x3"], winners[winners & 8 == 0]):
            if len(allowed):
                found = (game := model.why(points[row])).mask(fx.smallest(game, without=without, engine="boxes"))
                assert found in allowed and found.bit_count() == np.bitwise_count(allowed).min()


def test_the_bound_and_the_branching_need_no_local_search():
    """The one point of class y is reached by no path of gaining moves, as any other that is near it scores less."""
    names = [f"x{i}" for i in range(8)]
    chain = [node for i in range(8) for node in ([i, 2 * i + 1, 2 * i + 2, [0, 1]], [0])]
    stumps = [{"class": 1, "nodes": [[i, 1, 2, [0, 1]], [0], [-1]]} for i in range(8)]
    document = {"format": "formalx/trees", "classes": ["x", "y"], "ties": "first", "base": [0, -1], "divisor": 1}
    document |= {"features": [feature(name, range(2)) for name in names], "precision": "double", "softmax": False}
    model = read_stored(document | {"trees": [{"class": 1, "nodes": [*chain, [9.5]]}, *stumps]}, "the model", "")
    assert {*fx.primes(model.why(dict.fromkeys(names, 0)), engine="boxes")} == {frozenset([name]) for name in names}


def test_threads_may_share_a_model():
    (model, labels), rows = ensemble(1), range(0, len(POINTS), 200)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda row: next(fx.primes(claim_at(model, row))), rows)
    assert all(prime in true_primes(labels, row) for row, prime in zip(rows, found, strict=True))
