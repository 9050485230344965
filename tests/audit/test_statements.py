"""Audits against their definitions, on a grid, for random models that are rich in ties."""

import copy
import math
import os
import warnings
from itertools import permutations, product
from random import Random

import pytest

import formalx as fx
from formalx.errors import Inapplicable
from formalx.formats.case import read_stored
from formalx.verifier.cases import _knowledge, random_case

CASES = int(os.environ.get("AUDIT_CASES", "25"))
KINDS = ["trees", "additive", "prediction", "network"]


def read(document):
    with warnings.catch_warnings(action="ignore"):
        return read_stored(document, "the model", document["format"])


class Case:
    def __init__(self, kind, number):
        self.random = random = Random(f"{kind} {number}")
        while len((model := read((case := random_case(random.getrandbits(30), 0, [kind]))["model"])).features) > 3:
            pass
        self.model, self.stored, self.limits = model, case["model"], {"allowed": {}}
        if random.random() < 0.3:
            self.limits["given"] = _knowledge(random, model, case["at"]).get("given")
        self.grid = {name: self._values(name) for name in model.features}
        points = (dict(zip(self.grid, own, strict=True)) for own in product(*self.grid.values()))
        self.points = [z for z in points if self.is_possible(z)]

    def _values(self, name):
        stored = next((own for own in self.stored.get("features", ()) if "cuts" in own and own["name"] == name), None)
        if stored is None:
            return self.model.values(name)
        low, high = self.limits["allowed"][name] = tuple(sorted(self.random.sample([-3, -1, 0, 1, 2, 4], 2)))
        numbers = {low, high, *stored["cuts"], *(math.nextafter(cut, 9) for cut in stored["cuts"]), (low + high) / 2}
        numbers = range(-3, 5) if name in self.stored.get("whole", ()) else numbers
        return [float(n) for n in numbers if low <= n <= high]

    def is_possible(self, z):
        try:
            self.model.why(z, given=self.limits.get("given"))
        except Inapplicable:
            return False
        return all(low <= z[name] <= high for name, (low, high) in self.limits["allowed"].items())

    def judge(self, audit, refutes):
        """A witness must refute the statement, and a proof must leave no two points of the grid that do."""
        for engine in "auto", "exhaustive":
            try:
                with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                    found = audit(**self.limits, engine=engine, timeout=10, verify=True)
            except fx.Unsupported:
                assert engine == "exhaustive" and self.stored["format"] == "formalx/additive"
                continue
            except fx.InputError as error:
                assert "the domain is empty" in str(error) and not self.points
                continue
            assert not found.verification.disagreements
            assert found.verification.ok or self.stored["format"] == "formalx/additive"
            if found.holds:
                assert not any(refutes(*pair) for pair in self.pairs)
            else:
                assert all(map(self.is_possible, found.witness)) and refutes(found.witness[0], found.witness[-1])

    def pairs_in(self, free):
        groups = {}
        for z in self.points:
            groups.setdefault(tuple(value for name, value in z.items() if name not in free), []).append(z)
        self.pairs = [pair for group in groups.values() for pair in permutations(group, 2)]


def agree_outside(one, other, free):
    return all(repr(one[name]) == repr(other[name]) for name in one if name not in free)


@pytest.mark.parametrize("number", range(CASES))
@pytest.mark.parametrize("kind", KINDS)
def test_independent(kind, number):
    case = Case(kind, number)
    predict, free = case.model.predict, case.random.sample([*case.grid], case.random.randint(1, min(2, len(case.grid))))
    case.pairs_in(free)
    case.judge(
        lambda **how: fx.audit.independent(case.model, free, **how),
        lambda one, other: agree_outside(one, other, free) and predict(one) != predict(other),
    )


@pytest.mark.parametrize("number", range(2 * CASES))
@pytest.mark.parametrize("kind", KINDS[:2])
def test_monotone(kind, number):
    while not (case := Case(kind, number)).limits["allowed"]:
        number += 10**6
    name, wanted = case.random.choice([*case.limits["allowed"]]), case.random.choice(case.model.classes)
    predict, sign = case.model.predict, case.random.choice([1, -1])
    case.pairs_in([name])
    case.judge(
        lambda **how: fx.audit.monotone(case.model, name, wanted, decreasing=sign < 0, **how),
        lambda one, other: (
            agree_outside(one, other, [name])
            and sign * one[name] < sign * other[name]
            and predict(one) == {wanted} != predict(other)
        ),
    )


@pytest.mark.parametrize("number", range(CASES))
@pytest.mark.parametrize("kind", KINDS[:2])
def test_equivalent(kind, number):
    case = Case(kind, number)
    stored = copy.deepcopy(case.stored)
    stored["base"][0] = case.random.choice([0, 1, -1])
    for feature in (own for own in stored["features"] if own.get("cuts") and case.random.random() < 0.3):
        feature["cuts"][0] -= 0.25
    other, case.pairs = read(stored), [(z, z) for z in case.points]
    case.judge(
        lambda **how: fx.audit.equivalent(case.model, other, **how),
        lambda z, _: case.model.predict(z) != other.predict(z),
    )
