"""Proofs with Lagrangian charges, on ensembles that are deep enough to need them, against every point."""

import copy
import random

import numpy as np
import pytest

import formalx as fx
from formalx import checker
from formalx.formats.case import read_stored
from tests.engines.test_boxes import POINTS, VALUES, claim_at, ensemble, feature, true_primes


@pytest.fixture(autouse=True, params=[0, 10**5], ids=["as if large", "small"])
def charging_at_once(request, monkeypatch):
    monkeypatch.setattr("formalx.verifier.proving.ensembles._PLAIN_WORK", 0)
    monkeypatch.setattr("formalx.verifier.proving.ensembles._SMALL_MODEL", request.param)


def certificates(what):
    for seed in range(12):
        model, labels = ensemble(seed)
        for row in random.Random(seed).sample(range(len(POINTS)), 2):
            yield labels, row, fx.certify(claim_at(model, row), what)


def is_charged(certificate):
    return any(step.startswith("charged") for step in certificate["proof"]["steps"])


def test_whole_lists_are_certified():
    found = [*certificates("all")]
    assert all({*map(frozenset, own["primes"])} == true_primes(labels, row) for labels, row, own in found)
    assert sum(is_charged(own) for _, _, own in found) > 10


def test_many_boxes_that_each_reach_most_leaves_share_one_margin():
    """Any two of the forty stumps settle the class, and leave every leaf of the other trees in reach."""
    names = [f"x{i}" for i in range(40)]
    deep = [[k % 40, 2 * k + 1, 2 * k + 2, [0, 1]] for k in range(255)] + [[k % 7 / 1024] for k in range(256)]
    trees = [{"class": 1, "nodes": nodes} for nodes in [*([[i, 1, 2, [0, 1]], [0], [1]] for i in range(40)), deep]]
    document = {"format": "formalx/trees", "classes": ["n", "y"], "ties": "first", "base": [1.5, 0], "divisor": 1}
    document |= {"features": [feature(name, range(2)) for name in names], "precision": "double", "softmax": False}
    certificate = fx.certify(read_stored(document | {"trees": trees}, "the model", "").why(dict.fromkeys(names, 1)))
    assert len(certificate["primes"]) == 780 and certificate["proof"]["steps"].count("cut") < 10


def test_charges_prove_nothing_once_a_rival_just_wins():
    """Each rival's base is raised by the least step of a hundredth at which it wins somewhere in the prime's box."""
    refused = 0
    for labels, row, certificate in certificates("one"):
        fixed = [name in certificate["primes"][0] for name in VALUES]
        box = POINTS[(POINTS[row] == POINTS)[:, fixed].all(axis=1)]
        for rival in {*range(len(certificate["model"]["classes"]))} - {labels[row]} if is_charged(certificate) else ():
            forged = copy.deepcopy(dict(certificate))
            scores = scores_at(forged["model"], box)
            forged["model"]["base"][rival] += float((scores[:, labels[row]] - scores[:, rival]).min()) + 0.01
            verdict = checker.check(forged)
            assert not verdict.ok
            refused += verdict.reason == "a rival is not beaten in a box"
    assert refused > 5


def scores_at(model, points):
    scores = np.tile(np.array(model["base"], dtype=float), (len(points), 1))
    for nodes in (tree["nodes"] for tree in model["trees"]):
        for own, point in zip(scores, points.tolist(), strict=True):
            node = nodes[0]
            while isinstance(node[-1], list):
                node = nodes[node[2 - sum(edge <= point[node[0]] for edge in node[3]) % 2]]
            own += node
    return scores


@pytest.mark.parametrize("step", ["charged", "charged 0 0", "charged 2000", "charged 0 99999 1", "charged 0 LEAF 1"])
def test_a_step_that_names_no_charges_is_refused(step):
    certificate = copy.deepcopy(next(dict(own) for _, _, own in certificates("one") if is_charged(own)))
    steps, leaf = certificate["proof"]["steps"], len(certificate["model"]["trees"][0]["nodes"]) - 1
    steps[next(k for k, own in enumerate(steps) if own.startswith("charged"))] = step.replace("LEAF", str(2 * leaf))
    assert not checker.check(certificate).ok
