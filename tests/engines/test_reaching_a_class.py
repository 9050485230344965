"""The contrasts of `why_not` among three or more classes of an additive model."""

from itertools import product
from random import Random

import numpy as np
import pytest

import formalx as fx
from formalx import engines
from formalx.core.clock import Clock
from formalx.engines.base import Objective
from formalx.formats.case import read_stored


def additive(base, terms, high, whole):
    """`terms` has, for each feature, the polynomial of each class. The features range from 0 to `high`."""
    names = [f"x{i}" for i in range(len(terms))]
    features = [{"name": n, "cuts": [], "accepts": [-99, 99], "bounds": [0, high], "missing": "refused"} for n in names]
    document = {"format": "formalx/additive", "version": 3, "classes": [f"c{k}" for k in range(len(base))]}
    document |= {"ties": "first", "base": base, "features": features, "whole": names[-whole:]}
    return read_stored(document | {"terms": [[own, [[]] * len(base)] for own in terms]}, "the model", "")


@pytest.mark.parametrize("seed", range(12))
def test_cutting_planes_give_the_cheapest_change_among_all_points(seed):
    random, points = Random(seed), np.array([*product(range(3), repeat=6)])
    base, slopes = np.random.default_rng(seed).integers(-5, 6, 4), np.random.default_rng(seed).integers(-4, 5, (6, 4))
    model = additive(base.tolist(), [[[0, slope] for slope in own] for own in slopes.tolist()], 2, 6)
    labels, x, costs = (base + points @ slopes).argmax(axis=1), random.choice(points), random.choices([1, 2, 7], k=6)
    for wanted in {*range(4)} - {int((base + x @ slopes).argmax())}:
        game = model.why_not(dict(zip(model.features, x.tolist(), strict=True)), f"c{wanted}").dual()
        changes = {*((points[labels == wanted] != x) @ (1 << np.arange(6))).tolist()}
        for objective, name in product([Objective(), Objective((*costs,), without=1)], ["milp", "scip"]):
            allowed, found = (
                [*filter(objective.allows, changes)],
                engines.start(name, game, Clock(30)).smallest(objective),
            )
            assert found in (allowed or [None])
            assert not allowed or objective.cost(found) == min(map(objective.cost, allowed))


def test_a_class_between_two_rivals_is_reached_among_many_features():
    """It needs the sums of the even and of the odd features each to pass 4.5, and each feature adds at most 1."""
    terms = [[[0, -1], [], []] if i % 2 else [[], [0, -1], []] for i in range(120)]
    model = additive(["9/2", "9/2", 0], terms, 1, 1)
    changed = fx.smallest(model.why_not(dict.fromkeys(model.features, 0), "c2").dual(), timeout=60)
    assert sorted(int(name[1:]) % 2 for name in changed) == [0] * 5 + [1] * 5


def test_the_search_splits_the_feature_whose_mix_is_no_value():
    """Class 2 needs x1 strictly between its only two values. Halving x0 around its best number settles nothing."""
    terms = [[[0, -1, 1], [0, -2, 3], []], [[0, 10], [0, -10], []]]
    game = additive([-5, 4, 0], terms, 1, 1).why_not({"x0": 0, "x1": 0}, "c2")
    assert game.wins_mask(0, Clock(20))
